"""Ranks, fitness, the genetic algorithm and ordinal regression, written straight from their definitions."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import rankdata


def ranks(x, weights, ties="average"):
    scores = [sum(weight * value for weight, value in zip(weights, row, strict=True)) for row in x]
    return rankdata(np.negative(scores), "ordinal" if ties == "first" else "average")


def fitness(all_ranks, rows, levels, sizes):
    total = 0
    for row, level in zip(rows, levels, strict=True):
        rank, first, last = all_ranks[row], sum(sizes[:level]) + 1, sum(sizes[: level + 1])
        found = next(at for at in range(len(sizes)) if rank <= sum(sizes[: at + 1]))
        total += abs(level - found) * min(abs(rank - first), abs(rank - last))
    return total


def splitmix(seed):
    """Uniform numbers from SplitMix64 (Steele, Lea and Flood 2014)."""
    state = int(seed)
    while True:
        z = state = (state + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        yield ((z ^ z >> 31) >> 11) / 2**53


def climb(fitness_of, weights, patience, seed):
    """The step, fitness and weights of the start and of each child that is kept."""
    uniform, p = splitmix(seed), len(weights)
    next(uniform), next(uniform)  # step s uses numbers 3s to 3s + 2, counted from 1
    step, failures, path = 0, 0, [(0, fitness_of(weights), *weights)]
    while path[-1][1] > 0 and failures < patience:
        step, failures, child = step + 1, failures + 1, list(path[-1][2:])
        a = int(next(uniform) * p)
        b = (a + 1 + int(next(uniform) * (p - 1))) % p
        total = child[a] + child[b]
        child[a] = total * next(uniform)
        child[b] = total - child[a]
        if (value := fitness_of(child)) < path[-1][1]:
            path.append((step, value, *child))
            failures = 0
    return np.array(path)


def log_likelihood(x, levels, b, a):
    cuts, scores = np.array([-np.inf, *a, np.inf]), x @ b
    return np.log(expit(cuts[levels + 1] + scores) - expit(cuts[levels] + scores) + 1e-300).sum()


def ordinal(x, levels):
    """The coefficients and log-likelihood that a general bounded optimiser finds."""
    p, cuts = x.shape[1], levels.max()
    found = minimize(
        lambda theta: -log_likelihood(x, levels, theta[:p], theta[p:].cumsum()),
        np.r_[np.zeros(p), -1, np.ones(cuts - 1)],
        bounds=[(0, None)] * p + [(None, None)] + [(1e-6, None)] * (cuts - 1),
        options={"ftol": 1e-14, "gtol": 1e-8},
    )
    return found.x[:p], -found.fun
