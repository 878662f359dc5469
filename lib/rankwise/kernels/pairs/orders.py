"""The top-scoring N genes: those whose N! orders differ most between the classes (EvoTSP paper, section 2).

    distance = sum over the orders of | P(order | class 0) - P(order | class 1) |

The shortcut: samples are bits of 64-bit words, so an AND of comparisons marks those with an order.
"""

import numpy as np
from numpy.typing import NDArray

from rankwise.kernels import kernel


@kernel
def best_group(
    above_0: NDArray, above_1: NDArray, sizes: NDArray, shifts: NDArray, stems: NDArray, orders: tuple
) -> tuple:
    """Try each stem of N - 1 genes with each later gene. Each class has its `comparison_bits`.

    Returns the best distance and its tie-break (the spread of the genes' `shifts`), the genes, and the counts
    of their `orders` in each class. With gaps the distance shrinks as a pair's delta does.
    """
    group, counts = np.empty(len(orders[0]), np.uint32), np.empty((2, len(orders)), np.int64)
    counts_0, counts_1 = counts[0], counts[1]
    score, leaders = (-1.0, 0.0), []  # each group that was the best so far
    for stem in stems:
        for place, gene in enumerate(stem):
            group[place] = gene
        for last in range(stem[-1] + 1, len(shifts)):
            group[-1] = last
            seen_0 = _tally(above_0, group, orders, counts_0)
            seen_1 = _tally(above_1, group, orders, counts_1)
            total = 0
            for at in range(len(orders)):
                total += abs(counts_0[at] * seen_1 - counts_1[at] * seen_0)
            distance = total / max(seen_0 * sizes[1], seen_1 * sizes[0], 1)
            if distance >= score[0]:
                found = distance, np.ptp(shifts[group])
                if found > score:
                    score = found
                    leaders.append((score, group.copy(), counts.copy()))
    return leaders[-1]


def comparison_bits(ranks: NDArray) -> NDArray[np.int64]:
    """Genes by genes by words: the bits of `above[a, b]` mark the samples in which a is above b."""
    untied = ranks + np.linspace(0, 0.1, ranks.shape[1])  # of equal values, the later is higher
    genes = np.pad(untied, [(0, -len(ranks) % 64), (0, 0)], constant_values=np.nan).T.copy()
    return np.array([np.packbits(gene > genes, axis=1) for gene in genes]).view(np.int64)


@kernel(forceinline=True)
def _tally(above: NDArray, group: NDArray, orders: tuple, counts: NDArray) -> int:
    """Count the samples that show each order of the group, and return the sum. A gap shows no order."""
    seen = 0
    for at, order in enumerate(orders):
        count = 0
        for word in range(above.shape[2]):
            showing = -1
            for place in range(1, len(order)):
                showing &= above[group[order[place - 1]], group[order[place]], word]
            while showing:  # this counts the bits, and the compiler turns it into one instruction
                showing &= showing - 1
                count += 1
        counts[at] = count
        seen += count
    return seen
