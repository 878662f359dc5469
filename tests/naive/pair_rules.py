"""Pair classifiers written straight from their formulas, with exact fractions. y holds 0, 1, 2..."""

from fractions import Fraction
from itertools import combinations, permutations

import numpy as np
from scipy.stats import rankdata


def ranks(X):
    measured = (~np.isnan(X)).sum(axis=1, keepdims=True)
    return rankdata(X, axis=1, nan_policy="omit") * (X.shape[1] + 1) / (measured + 1)


def wilcoxon(values, in_class):
    signs = np.sign(values[in_class, None, :] - values[None, ~in_class, :])
    return np.nan_to_num(signs).mean(axis=(0, 1))


def usable(X, y):
    return [g for g in range(X.shape[1]) if all(np.isnan(X[y == c, g]).mean() <= 0.5 for c in set(y))]


def filtered(X, y, count):
    strength = np.abs(wilcoxon(ranks(X), y == 1))
    return sorted(sorted(usable(X, y), key=lambda gene: -strength[gene])[:count])


def shifts(X, y):
    """Each gene's mean rank in class 1 less that in class 0."""
    return np.nanmean(ranks(X)[y == 1], axis=0) - np.nanmean(ranks(X)[y == 0], axis=0)


def difference(event, seen, y):
    """P(event | class 1) - P(event | class 0) where seen, times the smaller share of a class that is seen."""
    counts = [
        (int((event & seen)[y == c].sum()), int(seen[y == c].sum()), int((y == c).sum())) for c in (0, 1)
    ]
    if min(n_seen for _, n_seen, _ in counts) == 0:
        return Fraction(0)
    frequency = [Fraction(n_events, n_seen) for n_events, n_seen, _ in counts]
    return (frequency[1] - frequency[0]) * min(Fraction(n_seen, n) for _, n_seen, n in counts)


def delta(X, y, higher, lower):
    return difference(X[:, higher] > X[:, lower], ~np.isnan(X[:, higher] - X[:, lower]), y)


def pair_scores(X, y, genes):
    """(delta, tie-break) of every ordered pair."""
    shift = shifts(X, y)
    return {
        (a, b): (abs(delta(X, y, a, b)), round(abs(shift[a] - shift[b]), 4))
        for a, b in permutations(genes, 2)
    }


def all_deltas(X, y):
    """Every ordered pair's delta at once, for complete data with more genes than loops can take."""
    share = [sum(row[:, None] > row for row in X[y == c]) / (y == c).sum() for c in (0, 1)]
    return np.abs(share[1] - share[0])


def group_scores(X, y, genes, n):
    """(L1 distance, tie-break) of every group of n genes. Of two equal values the later gene's is higher."""
    shift, scores = shifts(X, y), {}
    for group in combinations(genes, n):
        orders = [tuple(sorted(group, key=lambda gene: (row[gene], gene))) for row in X]  # noqa: B023
        seen = ~np.isnan(X[:, group]).any(axis=1)
        events = [np.array([order == wanted for order in orders]) for wanted in permutations(group)]
        spread = max(abs(shift[a] - shift[b]) for a, b in combinations(group, 2))
        scores[group] = (sum(abs(difference(event, seen, y)) for event in events), round(spread, 4))
    return scores


def ratio_delta(X, y, a, b, ratio):
    """The delta of "a > ratio b", positive if it means class 1. Two zeros have no ratio."""
    return difference(X[:, a] > ratio * X[:, b], X[:, a] + X[:, b] > 0, y)


def best_ratio_delta(X, y, a, b):
    """The greatest delta of any threshold, by trying one just above each sample's ratio."""
    ratios = {one / other for one, other in X[:, [a, b]] if other > 0 and one >= 0}
    return max((abs(ratio_delta(X, y, a, b, ratio * (1 + 1e-9))) for ratio in ratios), default=0)


def tree(X, y, fit_test, depth, min_samples, label=0, root=True):
    """A function from a sample to its class, grown by recursion. `fit_test(X, y)` gives a two-way test."""
    counts = [sum(y == 0), sum(y == 1)]
    label = label if counts[0] == counts[1] else int(counts[1] > counts[0])
    if not root and (depth == 0 or min(counts) < min_samples):
        return lambda row: label
    test = fit_test(X, y)
    sides = test(X)
    if not root and sum(sides != y) >= min(counts):
        return lambda row: label
    children = [
        tree(X[sides == c], y[sides == c], fit_test, depth - 1, min_samples, c, False) for c in (0, 1)
    ]
    return lambda row: children[test(row[None])[0]](row)


def vote(row, rules, n_classes, fallback):
    """The winner among rules (higher, lower, class, weight), and whether any of them voted."""
    support, voted = [0] * n_classes, False
    for higher, lower, votes, weight in rules:
        if row[higher] > row[lower] or row[higher] < row[lower]:
            support[votes] += weight if row[higher] > row[lower] else -weight
            voted = True
    return (fallback if support[fallback] == max(support) else support.index(max(support))), voted


def fitness(X, y, rules, alpha, weights, fallback):
    right = [vote(row, rules, max(y) + 1, fallback) == (truth, True) for row, truth in zip(X, y, strict=True)]
    genes = {gene for rule in rules for gene in rule[:2]}
    return np.average(right, weights=weights) - alpha * (2 * len(rules) + len(genes))


def numpy_scan(int16_ranks, y, every=1, dtype=None):
    """The best delta by a vectorised scan, a gene against all later ones; `every` thins it for timing."""
    one, other, best = np.ascontiguousarray(int16_ranks[y == 0]), np.ascontiguousarray(int16_ranks[y == 1]), 0
    for gene in range(0, int16_ranks.shape[1] - 1, every):
        a, b = ((c[:, gene, None] < c[:, gene + 1 :]).sum(axis=0, dtype=dtype) / len(c) for c in (one, other))
        best = max(best, np.abs(a - b).max())
    return best
