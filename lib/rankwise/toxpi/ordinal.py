"""Ordinal regression with non-negative coefficients (Fleming et al. 2024, section 2.3).

With P(level <= l) = F(a[l] + x.b), the probability of level l factors into
F(a[l] + x.b) * F(-a[l-1] - x.b) * (1 - exp(a[l-1] - a[l])): two logistic terms and one for the gap between
thresholds. The loss is convex, and Newton steps that stop at the bounds minimise it.
"""

import math

import numpy as np

from rankwise.kernels import kernel
from rankwise.toxpi.ranking import Floats, Ints

RIDGE = 1e-8  # separable references have no maximum without it


def fit_ordinal(x: Floats, rows: Ints, levels: Ints) -> tuple[Floats, Floats, Floats]:
    """Fit once for each row of `rows`, a set of references whose levels (from 0) are `levels`.

    Returns the coefficients, the thresholds between the levels that occur, and the log-likelihoods.
    """
    counts = np.bincount(levels)
    present = counts > 0
    fitted = np.zeros((len(rows), x.shape[1] + present.sum() - 1))
    log_likelihood = np.empty(len(rows))
    _fit_each(x[rows], (present.cumsum() - 1)[levels], counts[present], fitted, log_likelihood)
    return fitted[:, : x.shape[1]], fitted[:, x.shape[1] :], log_likelihood


@kernel(fastmath={"reassoc", "contract"})
def _loss(x: Floats, levels: Ints, counts: Ints, theta: Floats, gradient: Floats, hessian: Floats) -> float:
    """The penalised loss at theta = (b, a). Fills in its gradient and the lower triangle of its Hessian."""
    p, size = x.shape[1], len(theta)
    loss = 0.0
    for j in range(size):
        for k in range(size):
            hessian[j, k] = 0.0
        ridge = RIDGE if j < p else 0.0
        loss += ridge * theta[j] * theta[j] / 2
        gradient[j] = ridge * theta[j]
        hessian[j, j] = ridge + 1e-13  # a threshold in a wide empty margin has no curvature
    for j in range(p + 1, size):
        gap, count = theta[j] - theta[j - 1], counts[j - p]
        if not gap > 0:
            return math.inf
        odds = 1 / math.expm1(gap)
        loss += count * math.log1p(odds)
        gradient[j] -= count * odds
        gradient[j - 1] += count * odds
        curve = count * odds * (1 + odds)
        hessian[j, j] += curve
        hessian[j - 1, j - 1] += curve
        hessian[j, j - 1] -= curve
    for i in range(len(x)):
        score = 0.0
        for j in range(p):
            score += x[i, j] * theta[j]
        for side in range(2):
            a, sign = p + levels[i] - side, 1.0 - 2.0 * side
            if a < p or a == size:
                continue
            margin = sign * (theta[a] + score)
            if margin > 36:  # below rounding; most references of a separable set end here
                continue
            small = math.exp(-abs(margin))
            loss += math.log1p(small) - (margin if margin < 0 else 0.0)
            slope = -sign * (small if margin > 0 else 1.0) / (1 + small)
            curve = small / ((1 + small) * (1 + small))
            gradient[a] += slope
            hessian[a, a] += curve
            for j in range(p):
                gradient[j] += slope * x[i, j]
                scaled = curve * x[i, j]
                hessian[a, j] += scaled
                for k in range(j + 1):
                    hessian[j, k] += scaled * x[i, k]
    return loss


@kernel
def _solve(hessian: Floats, free: Floats, vector: Floats, factor: Floats) -> None:
    """Replace `vector` with the solution over the free parameters, by Cholesky; the others get 0."""
    size = len(vector)
    for j in range(size):
        for k in range(j + 1):
            value = hessian[j, k] * free[j] * free[k]
            for m in range(k):
                value -= factor[j, m] * factor[k, m]
            if k < j:
                factor[j, k] = value * factor[k, k]
                vector[j] -= factor[j, k] * vector[k]
            else:  # the diagonal holds reciprocals; a slice that repeats others stays where it is
                factor[j, j] = 1 / math.sqrt(value) if value > 1e-15 * hessian[j, j] else 0.0
        vector[j] *= factor[j, j]
    for j in range(size - 1, -1, -1):
        for k in range(j + 1, size):
            vector[j] -= factor[k, j] * vector[k]
        vector[j] *= factor[j, j]


@kernel
def _newton_step(
    p: int, theta: Floats, gradient: Floats, hessian: Floats, step: Floats, work: Floats, factor: Floats
) -> None:
    """Descend the quadratic model. A coefficient that reaches 0 is held there, and the rest go on."""
    size = len(theta)
    free, move = work[0], work[1]
    for j in range(size):
        step[j] = 0.0
        free[j] = 0.0 if j < p and theta[j] <= 0 and gradient[j] >= 0 else 1.0
    while True:
        for j in range(size):
            move[j] = -gradient[j]
            for k in range(size):
                move[j] -= (hessian[j, k] if k < j else hessian[k, j]) * step[k]
        _solve(hessian, free, move, factor)
        reach, blocked = 1.0, -1
        for j in range(p):
            if move[j] < 0 and theta[j] + step[j] + reach * move[j] < 0:
                reach, blocked = -(theta[j] + step[j]) / move[j], j
        for j in range(size):
            step[j] += reach * move[j]
        if blocked < 0:
            return
        free[blocked], step[blocked] = 0.0, -theta[blocked]


@kernel
def _fit_each(sets: Floats, levels: Ints, counts: Ints, fitted: Floats, log_likelihood: Floats) -> None:
    n, p, size = sets.shape[1], sets.shape[2], fitted.shape[1]
    hessian, factor, work = np.empty((size, size)), np.empty((size, size)), np.empty((5, size))
    gradient, step, trial = work[2], work[3], work[4]
    for s in range(len(sets)):
        x, theta = sets[s], fitted[s]
        above = 0
        for a in range(p, size):  # the best thresholds while every coefficient is 0
            above += counts[a - p]
            theta[a] = math.log(above / (n - above))
        loss = _loss(x, levels, counts, theta, gradient, hessian)
        for _ in range(200):
            _newton_step(p, theta, gradient, hessian, step, work, factor)
            slope = 0.0
            for j in range(size):
                slope += gradient[j] * step[j]
            if not -slope > 1e-13 * loss:
                break
            length = 1.0
            while length > 1e-9:
                for j in range(size):
                    value = theta[j] + length * step[j]
                    trial[j] = 0.0 if j < p and value < 0 else value
                new_loss = _loss(x, levels, counts, trial, gradient, hessian)
                if new_loss < loss + 1e-4 * length * slope:
                    break
                length /= 2
            else:
                break
            loss = new_loss
            for j in range(size):
                theta[j] = trial[j]
        for j in range(p):
            loss -= RIDGE * theta[j] * theta[j] / 2
        log_likelihood[s] = -loss
