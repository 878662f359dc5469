"""The top-scoring N genes: those whose N! orders differ most between the classes (EvoTSP paper, section 2).

    distance = sum over the orders of | P(order | class 0) - P(order | class 1) |

The shortcut: samples are bits of 64-bit words, so an AND of comparisons marks those with an order.
"""

import numpy as np
from numpy.typing import NDArray

from rankwise.kernels import kernel


@kernel
def best_group(
    above: NDArray, word_class: NDArray, sizes: NDArray, shifts: NDArray, stems: NDArray, orders: NDArray
) -> tuple[float, float, NDArray, int]:
    """Try each stem of N - 1 genes with each later gene. `orders` lists the permutations of a stem.

    Returns the best distance, its tie-break (the spread of the genes' `shifts`), its stem and its last gene.
    With gaps the distance shrinks as a pair's delta does.
    """
    n_places, best = stems.shape[1] + 1, (-1.0, 0.0, stems[0], 0)
    under = np.zeros((2, len(orders), n_places + 1, len(shifts)), np.int32)  # nothing is under the last place
    for stem in stems:
        _tally(above, word_class, stem, orders, under)
        for at, gene in enumerate(range(stem[-1] + 1, len(shifts))):
            seen_0 = seen_1 = total = 0
            for order in range(len(orders)):
                seen_0, seen_1 = seen_0 + under[0, order, 0, at], seen_1 + under[1, order, 0, at]
            for order in range(len(orders)):
                for place in range(n_places):
                    count_0 = under[0, order, place, at] - under[0, order, place + 1, at]
                    count_1 = under[1, order, place, at] - under[1, order, place + 1, at]
                    total += abs(count_0 * seen_1 - count_1 * seen_0)
            distance = total / max(seen_0 * sizes[1], seen_1 * sizes[0], 1)
            if distance >= best[0]:
                low = high = shifts[gene]
                for member in stem:
                    low, high = min(low, shifts[member]), max(high, shifts[member])
                if (distance, high - low) > best[:2]:
                    best = (distance, high - low, stem, gene)
    return best


def comparison_bits(ranks: NDArray, codes: NDArray) -> tuple[NDArray, NDArray]:
    """Words of samples of one class, and each word's class. `above[word, a, b]` marks where a is above b.

    One more row follows the genes, for the top, which is above every gene that is measured.
    """
    members = (np.flatnonzero(codes == 0), np.flatnonzero(codes == 1))
    words = [rows[start : start + 64] for rows in members for start in range(0, len(rows), 64)]
    above = np.zeros((len(words), ranks.shape[1] + 1, ranks.shape[1]), np.int64)
    for word, rows in enumerate(words):
        _fill_word(np.ascontiguousarray(ranks[rows]), above[word])
    return above, codes[[rows[0] for rows in words]]


@kernel
def _fill_word(ranks: NDArray, above: NDArray) -> None:
    n_genes = ranks.shape[1]
    for a in range(n_genes):
        for sample, rank in enumerate(ranks[:, a]):
            above[n_genes, a] |= (not np.isnan(rank)) << sample
            for b in range(n_genes):
                tie_won = (rank == ranks[sample, b]) & (a > b)  # of equal values, the later is higher
                above[a, b] |= ((rank > ranks[sample, b]) | tie_won) << sample


@kernel
def _count(word: int) -> int:
    """The number of set bits, in a form that the compiler turns into one instruction."""
    word -= (word >> 1) & 0x5555555555555555
    word = (word & 0x3333333333333333) + ((word >> 2) & 0x3333333333333333)
    return ((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56


@kernel(forceinline=True)
def _tally(above: NDArray, word_class: NDArray, stem: NDArray, orders: NDArray, under: NDArray) -> None:
    """Count the samples in which a later gene is under each place of each order of the stem, by class.

    Place 0 is above the whole stem, so it counts all the samples that show the order.
    """
    first, top = stem[-1] + 1, above.shape[2]
    for word in range(len(above)):
        starts_class = word == 0 or word_class[word] != word_class[word - 1]
        for at in range(len(orders)):
            showing, previous = -1, top
            for member in orders[at]:
                showing &= above[word, previous, stem[member]]
                previous = stem[member]
            for place in range(len(stem) + 1):
                later = above[word, stem[orders[at, place - 1]] if place else top, first:]
                counts = under[word_class[word], at, place]
                for gene in range(len(later)):
                    counts[gene] = (0 if starts_class else counts[gene]) + _count(showing & later[gene])
