"""Ranks within a sample, and the Wilcoxon statistic that filters genes (EvoTSP paper, section 5.1).

statistic = sum of sign(x - x') over all samples x in the class and x' outside it
"""

import numpy as np
from numpy.typing import NDArray

from rankwise.kernels import kernel


@kernel
def average_ranks(values: NDArray, order: NDArray[np.uint64], ranks: NDArray) -> None:
    """Rank each row of `values`, which `order` sorts. Equal values get the mean of their first and last rank.

    A gap comes as infinity and gets no rank. The other ranks are stretched to those of a complete sample.
    """
    for sample in range(len(values)):
        row, genes, first = values[sample], order[sample], 0
        n_measured = np.count_nonzero(row < np.inf)
        stretch = (len(row) + 1) / (n_measured + 1)
        for last in range(n_measured):
            if last + 1 == n_measured or row[genes[last + 1]] != row[genes[last]]:
                for place in range(first, last + 1):
                    ranks[sample, genes[place]] = (first + last + 2) * (stretch / 2)
                first = last + 1


@kernel
def net_wins(
    ranks: NDArray, inside: NDArray, outside: NDArray, weights: NDArray, folds: NDArray, n_folds: int
) -> NDArray:
    """Each gene's weighted sum of signs, by the fold of x in the rows `inside` and that of x' in `outside`.

    Comparing every two samples vectorises, and beats sorting.
    """
    n_genes, draw = ranks.shape[1], np.float32(0)
    wins = np.zeros((n_folds, n_folds, n_genes))
    for one in inside:
        tallies = np.zeros((n_folds, n_genes), np.float32)
        for other in outside:
            win, tally = np.float32(weights[other]), tallies[folds[other]]
            for gene in range(n_genes):
                loss = -win if ranks[one, gene] < ranks[other, gene] else draw
                tally[gene] += win if ranks[one, gene] > ranks[other, gene] else loss
        for fold in range(n_folds):
            total, weight = wins[folds[one], fold], weights[one]
            for gene in range(n_genes):
                total[gene] += weight * tallies[fold, gene]
    return wins
