"""The posterior of ToxPi weights, written from its formula."""

import numpy as np


def log_density(state, x, rows, levels, n_levels, sizes):
    p = x.shape[1]
    weights, cuts, log_noise, logit = state[:p], state[p:-2], state[-2], state[-1]
    inside = np.log(0.002) < log_noise < np.log(2) and -7 < logit < -0.5
    if (weights < 0).any() or (np.diff(cuts) >= 0).any() or not inside:
        return -np.inf
    wrong = 1 / (1 + np.exp(-logit))
    total = -50 * (weights.sum() - 1) ** 2 - 2 * np.log(1 + cuts**2 / 12).sum()
    total += np.log(wrong) + 19 * np.log(1 - wrong)
    scores = x @ weights
    scores = (scores - scores.mean()) / scores.std()
    for row, level in zip(rows, levels, strict=True):
        z = (scores[row] - cuts) / np.exp(log_noise)
        chance = np.diff([0, *(0.5 + z / (2 * np.sqrt(1 + z**2))), 1])[level]
        total += np.log((1 - wrong) * chance + wrong / n_levels)
    if sizes is not None:
        for cut, count in zip(cuts, np.cumsum(sizes), strict=False):
            slack = 0.5 + 0.5 * np.sqrt(count * (1 - count / len(x)))
            total -= 2.5 * np.log(1 + (((scores > cut).sum() - count) / slack) ** 2 / 4)
    return total


def metropolis(state, moves, steps, thresholds, *problem):
    """The state after each sweep. The very first step is skipped."""
    states = []
    for sweep in range(len(steps)):
        for move in range(0 if sweep else 1, len(moves)):
            trial = state + steps[sweep, move] * moves[move]
            if log_density(trial, *problem) > log_density(state, *problem) - thresholds[sweep, move]:
                state = trial
        states.append(state)
    return np.array(states)


def mean_weights(x, rows, levels, draws=400_000):
    """For two levels and no shares: draws from the prior, weighted by their likelihood."""
    rng = np.random.default_rng(0)
    weights = rng.dirichlet(np.ones(x.shape[1]), draws)
    cut, wrong = 2 * rng.standard_t(3, draws), rng.beta(1, 19, draws)
    noise = np.exp(rng.uniform(np.log(0.002), np.log(2), draws))
    scores = x @ weights.T
    z = ((scores[rows] - scores.mean(axis=0)) / scores.std(axis=0) - cut) / noise
    high = 0.5 + z / (2 * np.sqrt(1 + z**2))
    likelihood = ((1 - wrong) * np.where(levels[:, None] == 0, high, 1 - high) + wrong / 2).prod(axis=0)
    likelihood *= (1 / (1 + np.exp(7)) < wrong) & (wrong < 1 / (1 + np.exp(0.5)))
    return likelihood @ weights / likelihood.sum()
