"""Plain twins of PairPanel's kernels, and of its score card."""

from itertools import permutations

import numpy as np


def moments(ranks, rows, table):
    """Count, sum and sum of squares of each gene's scores."""
    columns = [[float(table[int(2 * rank)]) for rank in gene if not np.isnan(rank)] for gene in ranks[rows].T]
    return np.array([[len(scores), sum(scores), sum(s * s for s in scores)] for scores in columns]).T


def best_pair(copies, residual):
    pairs = permutations(range(len(copies)), 2)
    return max(pairs, key=lambda pair: residual[copies[pair[0]] > copies[pair[1]]].sum())


def points(sample, rules):
    """`rules` holds (higher, lower, points); a tie or a gap earns half."""
    total = 0
    for higher, lower, worth in rules:
        if sample[higher] > sample[lower]:
            total += worth
        elif not sample[higher] < sample[lower]:
            total += worth / 2
    return total
