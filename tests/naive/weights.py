"""Ranks, fitness, the genetic algorithm and ordinal regression, written straight from their definitions."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import rankdata


def ranks(x, weights, ties="average"):
    scores = [sum(weight * value for weight, value in zip(weights, row, strict=True)) for row in x]
    return rankdata(np.negative(scores).round(11), "ordinal" if ties == "first" else "average")


def fitness(all_ranks, rows, levels, sizes):
    total = 0
    for row, level in zip(rows, levels, strict=True):
        rank, first, last = all_ranks[row], sum(sizes[:level]) + 1, sum(sizes[: level + 1])
        found = next(at for at in range(len(sizes)) if rank <= sum(sizes[: at + 1]))
        total += abs(level - found) * min(abs(rank - first), abs(rank - last))
    return total


def climb(fitness_of, weights, patience, rng):
    """The step, fitness and weights of the start and of each child that is kept."""
    step, failures, path = 0, 0, [(0, fitness_of(weights), *weights)]
    while path[-1][1] > 0 and failures < patience:
        step, failures, child = step + 1, failures + 1, np.array(path[-1][2:])
        pair, draws = rng.choice(len(child), 2, replace=False), rng.gamma(1, size=2)
        child[pair] = child[pair].sum() * draws / draws.sum()
        if fitness_of(child) < path[-1][1]:
            path.append((step, fitness_of(child), *child))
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


def ordinal_net(x, levels):
    """The weights that R's ordinalNet finds with its defaults and no penalty, one formula at a time."""
    cuts, z = levels.max(), (x - x.mean(axis=0)) / x.std(axis=0)
    shares = np.bincount(levels).cumsum()[:-1] / len(levels)
    theta = np.r_[np.log(shares / (1 - shares)), np.zeros(x.shape[1])]

    def probabilities(theta):
        return np.diff(expit(np.add.outer(z @ theta[cuts:], theta[:cuts])), prepend=0, append=1)

    def loss(theta):
        with np.errstate(all="ignore"):
            return -np.log(probabilities(theta)[range(len(z)), levels]).sum()

    for _ in range(100):
        score, information = 0, 0
        for row, level, p in zip(z, levels, probabilities(theta).clip(1e-8), strict=True):
            p = p / p.sum()
            at_most = p.cumsum()[:-1, None]
            slopes = at_most * (1 - at_most) * np.c_[np.eye(cuts), np.tile(row, (cuts, 1))]
            gradients = np.diff(slopes, axis=0, prepend=0, append=0)
            score = score + gradients[level] / p[level]
            information = information + gradients.T @ (gradients / p[:, None])
        new = theta.copy()
        for _ in range(100):
            for j in range(len(new)):
                new[j] += (score[j] - information[j] @ (new - theta)) / information[j, j]
                new[j] = new[j] if j < cuts else max(new[j], 0)
        tries = (theta + (new - theta) / 2**halvings for halvings in range(11))
        before, theta = loss(theta), next((tried for tried in tries if loss(tried) <= loss(theta)), theta)
        if before - loss(theta) < 1e-8 * before:
            break
    b = theta[cuts:] / x.std(axis=0)
    return b / b.sum()
