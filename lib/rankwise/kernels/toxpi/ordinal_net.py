"""Ordinal regression by the steps of R's ordinalNet, the solver that Fleming et al. (2024) used.

The model is P(level <= l) = logistic(a[l] + x.b) with b >= 0, and the loss is minus the log-likelihood.
When some weights separate the levels perfectly, the loss has no minimum, and the answer depends on the path
that the solver takes. So these are ordinalNet's steps, with its default limits and no penalty:

1. Standardise each slice over the references, and start from b = 0.
2. Let p be the probability of a level, raised to at least FLOOR, and p' its gradient in theta = (a, b).

       score       = sum over references of p' / p, at the reference's level
       information = sum over references and levels of outer(p', p') / p

3. Solve information . step = score roughly, by at most SWEEPS sweeps of coordinate descent.
4. Halve the step while it raises the loss, and then take it. Repeat from 2, at most STEPS times.
"""

import math

import numpy as np

from rankwise.kernels import Floats, Ints, kernel

STEPS, SWEEPS, HALVINGS = 100, 100, 10
FLOOR = 1e-8
TOLERANCE = 1e-8  # the steps, and the sweeps of one step, end when one of them gains less than this share


def ordinal_net(x: Floats, levels: Ints, theta: Floats) -> float:
    """Move `theta` from its start to the fit, and return the loss."""
    cuts, mean = levels.max(), x.mean(axis=0)
    deviation = np.where(np.ptp(x, axis=0), x.std(axis=0), np.inf)  # a constant slice gets no weight
    loss = _fisher_scoring((x - mean) / deviation, levels, cuts, theta)
    theta[cuts:] /= deviation
    theta[:cuts] -= mean @ theta[cuts:]
    return loss


@kernel
def _fisher_scoring(x: Floats, levels: Ints, cuts: int, theta: Floats) -> float:
    p = np.empty((len(x), cuts + 1))
    loss = _loss(x, levels, theta, p)
    for _ in range(STEPS):
        step, before = _coordinate_descent(*_score_and_information(x, levels, p), theta, cuts), loss
        for _ in range(HALVINGS + 1):
            loss = _loss(x, levels, theta + step, p)
            if loss <= before:
                break
            step /= 2
        else:
            return before
        theta += step
        if before - loss < TOLERANCE * before:
            break
    return loss


@kernel
def _loss(x: Floats, levels: Ints, theta: Floats, p: Floats) -> float:
    """Return the true loss. Fill `p` with each reference's floored probability of each level."""
    cuts, loss = p.shape[1] - 1, 0.0
    for i, score in enumerate(x @ theta[cuts:]):
        higher = total = 0.0
        for level in range(cuts + 1):
            at_most = 1 / (1 + math.exp(-theta[level] - score)) if level < cuts else 1.0
            if level == levels[i]:
                loss -= math.log(at_most - higher)
            p[i, level], higher = max(at_most - higher, FLOOR), at_most
            total += p[i, level]
        for level in range(cuts + 1):
            p[i, level] /= total
    return loss


@kernel(fastmath={"contract", "arcp"})
def _score_and_information(x: Floats, levels: Ints, p: Floats) -> tuple[Floats, Floats]:
    """The sums of step 2.

    A threshold moves only the two levels beside it. A coefficient moves all thresholds at once, by x. So a
    reference's terms for b are its terms for a times x, and one matrix product sums them.
    """
    cuts = max(p.shape[1] - 1, 0)  # indices that cannot be negative compile to faster code
    size = cuts + x.shape[1]
    sums = np.zeros((size, size + 1))  # the information, with the score as a last column
    terms = np.zeros((len(x), size + 1))
    for i, level in enumerate(levels):
        at_most = slope = curvature = 0.0
        for cut in range(cuts):
            above, below = 1 / p[i, cut], 1 / p[i, cut + 1]
            at_most += p[i, cut]
            previous, slope = slope, at_most * (1 - at_most)  # the logistic's derivative
            pull = slope * ((level == cut) * above - (level == cut + 1) * below)
            diagonal, coupling = slope**2 * (above + below), previous * slope * above
            sums[cut, size] += pull
            sums[cut, cut] += diagonal
            sums[cut, cut - 1] -= coupling  # 0 at the first threshold
            terms[i, size] += pull
            terms[i, cut] = diagonal - coupling
            terms[i, cut - 1] -= coupling
            curvature += diagonal - 2 * coupling
        for j in range(x.shape[1]):
            terms[i, cuts + j] = curvature * x[i, j]
    np.dot(x.T, terms, sums[cuts:])
    for j in range(size):
        for k in range(j):
            sums[k, j] = sums[j, k]
    return sums[:, size].copy(), sums


@kernel(fastmath={"contract"})
def _coordinate_descent(score: Floats, information: Floats, theta: Floats, cuts: int) -> Floats:
    """Step 3: move each parameter in turn to its best value, and keep `score` up to date.

    Each move waits for the one before it. Carrying the next score in `slope` shortens that wait by a quarter.
    """
    size = len(theta)
    step, gained, slope = np.zeros(size), 0.0, score[0]
    for _ in range(SWEEPS):
        before = gained
        for j in range(size):
            move, least = slope * (1 / (information[j, j] + 1e-300)), -theta[j] - step[j]
            if j >= cuts and move < least:
                move = least
            step[j] += move
            gained += move * (slope - move * information[j, j] / 2)
            following = j + 1 if j + 1 < size else 0
            slope = score[following] - move * information[j, following]
            for k in range(size):
                score[k] -= move * information[j, k]
        if gained - before <= TOLERANCE * before:
            break
    return step
