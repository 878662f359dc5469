"""Ranks within a sample, and the Wilcoxon statistic that filters genes (EvoTSP paper, section 5.1).

statistic = mean of sign(x - x') over all samples x in the class and x' outside it
"""

import numpy as np
from numpy.typing import NDArray

from rankwise.kernels import kernel


@kernel
def average_ranks(values: NDArray, order: NDArray[np.uint64], ranks: NDArray) -> None:
    """Rank each row of `values`, which `order` sorts. Equal values get the mean of their first and last rank.

    A gap comes as infinity and leaves as NaN. The other ranks are stretched to those of a complete sample.
    """
    n_genes = values.shape[1]
    first = np.empty(n_genes, np.int64)  # for each place, the first that has the same value
    for sample in range(len(values)):
        row, genes = values[sample], order[sample]
        # Among many ties an `if` would be mispredicted, so a running maximum and minimum find their ends.
        start, previous, n_measured = 0, np.nan, 0
        for place in range(n_genes):
            value = row[genes[place]]
            start = max(start, place * (value != previous))
            first[place], previous = start, value
            n_measured += value < np.inf
        last, stretch = n_genes - 1, (n_genes + 1) / (n_measured + 1)
        for place in range(n_genes - 1, -1, -1):
            rank = (first[place] + last + 2) * (stretch / 2)
            ranks[sample, genes[place]] = rank if place < n_measured else np.nan
            last = min(last, place - 1 + n_genes * (first[place] < place))


@kernel
def net_wins(inside: tuple, outside: tuple, n_folds: int) -> NDArray:
    """Each gene's weighted sum of signs, by the fold of x and that of x'. A side is (ranks, weights, folds).

    Comparing every two samples vectorises, and beats sorting.
    """
    (ranks_in, weights_in, folds_in), (ranks_out, weights_out, folds_out) = inside, outside
    n_genes, draw = ranks_in.shape[1], np.float32(0)
    wins, sample_wins = np.zeros((n_folds, n_folds, n_genes)), np.empty((n_folds, n_genes), np.float32)
    for one in range(len(ranks_in)):
        sample_wins[:] = 0
        for other in range(len(ranks_out)):
            win, tally = np.float32(weights_out[other]), sample_wins[folds_out[other]]
            for gene in range(n_genes):
                loss = -win if ranks_in[one, gene] < ranks_out[other, gene] else draw
                tally[gene] += win if ranks_in[one, gene] > ranks_out[other, gene] else loss
        for fold in range(n_folds):
            total, tally = wins[folds_in[one], fold], sample_wins[fold]
            for gene in range(n_genes):
                total[gene] += weights_in[one] * tally[gene]
    return wins
