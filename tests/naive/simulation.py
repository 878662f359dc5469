"""The error of a simulated trial, from its definition."""

from scipy.stats import rankdata


def rank_error(x, weights):
    """Sample i, counted from 1, has the true rank i."""
    ranks = rankdata([-sum(weight * value for weight, value in zip(weights, row, strict=True)) for row in x])
    return sum(abs(rank - true) for true, rank in enumerate(ranks, 1)) / len(x) ** 2
