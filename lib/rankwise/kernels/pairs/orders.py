"""The top-scoring N genes: those whose N! orders differ most between the classes (EvoTSP paper, section 2).

    distance = sum over the orders of | P(order | class 0) - P(order | class 1) |

Samples are bits of 64-bit words, so the samples that show an order are an AND of comparisons.
"""

import numpy as np
from numpy.typing import NDArray

from rankwise.kernels import inner, kernel


def comparison_bits(ranks: NDArray, codes: NDArray) -> tuple[NDArray, NDArray]:
    """Words of samples of one class, and each word's class. `above[word, a, b]` marks where a is above b.

    One more row follows the genes, for the top, which is above every gene that is measured.
    """
    members = (np.flatnonzero(codes == 0), np.flatnonzero(codes == 1))
    words = [rows[start : start + 64] for rows in members for start in range(0, len(rows), 64)]
    above = np.zeros((len(words), ranks.shape[1] + 1, ranks.shape[1]), np.uint64)
    for word, rows in enumerate(words):
        _fill_word(np.ascontiguousarray(ranks[rows]), above[word])
    return above, codes[[rows[0] for rows in words]]


@kernel
def _fill_word(ranks: NDArray, above: NDArray) -> None:
    n_genes = ranks.shape[1]
    for a in range(n_genes):
        for sample in range(len(ranks)):
            bit, own = np.uint64(sample), ranks[sample, a]
            above[n_genes, a] |= np.uint64(not np.isnan(own)) << bit
            for b in range(n_genes):
                tie_won = (own == ranks[sample, b]) & (a > b)  # of equal values, the later is higher
                above[a, b] |= np.uint64((own > ranks[sample, b]) | tie_won) << bit


@kernel
def _count(word: np.uint64) -> np.int32:
    """The number of set bits, in a form that the compiler turns into one instruction."""
    word = word - ((word >> np.uint64(1)) & np.uint64(0x5555555555555555))
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int32((word * np.uint64(0x0101010101010101)) >> np.uint64(56))


@inner
def _tally(above: NDArray, word_class: NDArray, stem: NDArray, orders: NDArray, under: NDArray) -> None:
    """Count by class, order of the stem, place and later gene the samples with that gene under that place.

    Place 0 is above the whole stem, so it counts all the samples that show the order.
    """
    first, top = stem[-1] + 1, above.shape[2]
    for word in range(len(above)):
        starts_class = word == 0 or word_class[word] != word_class[word - 1]
        for at in range(len(orders)):
            showing, previous = ~np.uint64(0), top
            for member in orders[at]:
                showing &= above[word, previous, stem[member]]
                previous = stem[member]
            for place in range(len(stem) + 1):
                later = above[word, stem[orders[at, place - 1]] if place else top, first:]
                counts = under[word_class[word], at, place]
                for gene in range(len(later)):
                    counts[gene] = (0 if starts_class else counts[gene]) + _count(showing & later[gene])


@kernel
def best_group(
    above: NDArray, word_class: NDArray, sizes: NDArray, shifts: NDArray, stems: NDArray, orders: NDArray
) -> tuple[float, float, NDArray, int]:
    """Try each stem of N - 1 genes with each later gene. `orders` lists the permutations of a stem.

    Returns the best distance, its tie-break (the spread of the genes' `shifts`), its stem and its last gene.
    With gaps the distance shrinks as a pair's delta does.
    """
    n_genes, n_places, best = len(shifts), stems.shape[1] + 1, (-1.0, 0.0, stems[0], 0)
    under = np.zeros((2, len(orders), n_places + 1, n_genes), np.int32)  # nothing is under the last place
    seen_0, seen_1, totals = np.empty((3, n_genes), np.int32)
    distances, size_0, size_1 = np.empty(n_genes), float(sizes[0]), float(sizes[1])
    for stem in stems:
        first = stem[-1] + 1
        n_later = n_genes - first
        _tally(above, word_class, stem, orders, under)
        for gene in range(n_later):
            seen_0[gene] = seen_1[gene] = totals[gene] = 0
        for order in range(len(orders)):
            for gene in range(n_later):
                seen_0[gene] += under[0, order, 0, gene]
                seen_1[gene] += under[1, order, 0, gene]
        for order in range(len(orders)):
            for place in range(n_places):
                for gene in range(n_later):
                    count_0 = under[0, order, place, gene] - under[0, order, place + 1, gene]
                    count_1 = under[1, order, place, gene] - under[1, order, place + 1, gene]
                    totals[gene] += abs(np.int32(count_0 * seen_1[gene] - count_1 * seen_0[gene]))
        for gene in range(n_later):
            distances[gene] = totals[gene] / max(seen_0[gene] * size_1, seen_1[gene] * size_0, 1.0)
        for gene, distance in enumerate(distances[:n_later]):
            if distance >= best[0]:
                low = high = shifts[first + gene]
                for member in stem:
                    low, high = min(low, shifts[member]), max(high, shifts[member])
                if (distance, high - low) > best[:2]:
                    best = (distance, high - low, stem, first + gene)
    return best
