"""Ordinal regression with non-negative coefficients (Fleming et al. 2024, section 2.3).

With P(level <= l) = F(a[l] + x.b) and F logistic, the probability of level l factors into

    F(a[l] + x.b) * F(-a[l-1] - x.b) * (1 - exp(a[l-1] - a[l]))

which is a term for each of its two thresholds and one for their distance. The loss, minus the logarithm of
this, is convex in theta = (b, a). Newton steps that stop where a coefficient reaches 0 minimise it.
"""

import math

import numpy as np

from rankwise.kernels import Floats, Ints, kernel

RIDGE = 1e-8  # separable references have no maximum without it
MAX_STEPS = 200
SURE = 36  # past this margin F is 1 to the last bit; most references of a separable set end there


def fit_ordinal(x: Floats, rows: Ints, levels: Ints, ridge: float = RIDGE) -> tuple[Floats, Floats, Floats]:
    """Fit once for each row of `rows`, a set of references whose levels (from 0) are `levels`.

    Returns the coefficients, the thresholds between the levels that occur, and the log-likelihoods.
    """
    counts = np.bincount(levels)
    present = counts > 0
    theta = np.zeros((len(rows), x.shape[1] + present.sum() - 1))
    log_likelihood = np.empty(len(rows))
    _fit_each(x[rows], (present.cumsum() - 1)[levels], counts[present], ridge, theta, log_likelihood)
    return theta[:, : x.shape[1]], theta[:, x.shape[1] :], log_likelihood


@kernel
def _fit_each(sets: Floats, levels: Ints, counts: Ints, ridge: float, fitted: Floats, out: Floats) -> None:
    """Newton's method on each set of references. Fills in `fitted`, and the log-likelihoods in `out`."""
    n, p, size = sets.shape[1], sets.shape[2], fitted.shape[1]
    gradient, hessian, trial = np.empty(size), np.empty((size, size)), np.empty(size)
    for at in range(len(sets)):
        x, theta = sets[at], fitted[at]
        above = 0
        for a in range(p, size):  # the best thresholds while every coefficient is 0
            above += counts[a - p]
            theta[a] = math.log(above / (n - above))
        loss = _loss(x, levels, counts, ridge, theta, gradient, hessian)
        stride = 1.0
        for _ in range(MAX_STEPS):
            step = _newton_step(p, theta, gradient, hessian)
            slope = 0.0
            for j in range(size):
                slope += gradient[j] * step[j]
            length = stride if -slope > 1e-13 * loss else 0.0
            while length > 1e-9:  # halve the step until the loss falls enough (Armijo's rule)
                for j in range(size):
                    trial[j] = theta[j] + length * step[j]
                    if j < p and trial[j] < 0:
                        trial[j] = 0.0
                new_loss = _loss(x, levels, counts, ridge, trial, gradient, hessian)
                if new_loss < loss + 1e-4 * length * slope:
                    break
                length /= 2
            else:
                break  # no step helps, so this is the minimum
            stride = 2.0 if new_loss < 0.8 * loss else 1.0  # on separable references, steps fall short
            loss = new_loss
            for j in range(size):
                theta[j] = trial[j]
        out[at] = -loss
        for j in range(p):
            out[at] += ridge * theta[j] ** 2 / 2


@kernel(fastmath={"reassoc", "contract"})
def _loss(
    x: Floats, levels: Ints, counts: Ints, ridge: float, theta: Floats, gradient: Floats, hessian: Floats
) -> float:
    """The penalised loss. Fills in its gradient and the lower triangle of its Hessian."""
    p, size = x.shape[1], len(theta)
    loss = 0.0
    gradient.fill(0.0)
    hessian.fill(0.0)
    for j in range(size):
        penalty = ridge if j < p else 0.0
        loss += penalty * theta[j] ** 2 / 2
        gradient[j] = penalty * theta[j]
        hessian[j, j] = penalty + 1e-13  # a threshold in a wide empty margin has no curvature

    for a in range(p + 1, size):  # the terms for the distances between thresholds
        if not theta[a] > theta[a - 1]:
            return math.inf
        count, odds = counts[a - p], 1 / math.expm1(theta[a] - theta[a - 1])
        loss += count * math.log1p(odds)
        gradient[a] -= count * odds
        gradient[a - 1] += count * odds
        curve = count * odds * (1 + odds)
        hessian[a, a] += curve
        hessian[a - 1, a - 1] += curve
        hessian[a, a - 1] -= curve

    for i in range(len(x)):  # the logistic terms
        score = 0.0
        for j in range(p):
            score += x[i, j] * theta[j]
        own = p + levels[i]
        for a in range(max(own - 1, p), min(own + 1, size)):  # the outer levels have one threshold
            sign = 1.0 if a == own else -1.0
            margin = sign * (theta[a] + score)
            if margin > SURE:
                continue
            small = math.exp(-abs(margin))
            loss += math.log1p(small) - min(margin, 0.0)
            slope = -sign * (small if margin > 0 else 1.0) / (1 + small)
            curve = small / (1 + small) ** 2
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
def _newton_step(p: int, theta: Floats, gradient: Floats, hessian: Floats) -> Floats:
    """Descend the quadratic model. A coefficient that reaches 0 is held there, and the rest go on."""
    size = len(theta)
    step, move, free = np.empty(size), np.empty(size), np.empty(size)
    for j in range(size):
        step[j] = 0.0
        free[j] = 0.0 if j < p and theta[j] <= 0 and gradient[j] >= 0 else 1.0
    while True:
        for j in range(size):
            move[j] = -gradient[j]
            for k in range(size):
                move[j] -= (hessian[j, k] if k < j else hessian[k, j]) * step[k]
        _solve(hessian, free, move)
        reach, blocked = 1.0, -1
        for j in range(p):
            if move[j] < 0 and theta[j] + step[j] + reach * move[j] < 0:
                reach, blocked = -(theta[j] + step[j]) / move[j], j
        for j in range(size):
            step[j] += reach * move[j]
        if blocked < 0:
            return step
        free[blocked], step[blocked] = 0.0, -theta[blocked]


@kernel
def _solve(hessian: Floats, free: Floats, vector: Floats) -> None:
    """Replace `vector` with the solution over the free parameters, by Cholesky; the others get 0."""
    size = len(vector)
    factor = np.empty((size, size))  # its diagonal holds reciprocals
    for j in range(size):
        for k in range(j + 1):
            value = hessian[j, k] * free[j] * free[k]
            for m in range(k):
                value -= factor[j, m] * factor[k, m]
            if k < j:
                factor[j, k] = value * factor[k, k]
                vector[j] -= factor[j, k] * vector[k]
            else:  # a slice that repeats others stays where it is
                factor[j, j] = 1 / math.sqrt(value) if value > 1e-15 * hessian[j, j] else 0.0
        vector[j] *= factor[j, j]
    for j in range(size - 1, -1, -1):
        for k in range(j + 1, size):
            vector[j] -= factor[k, j] * vector[k]
        vector[j] *= factor[j, j]
