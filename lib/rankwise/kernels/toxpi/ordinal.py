"""Ordinal regression with non-negative coefficients (Fleming et al. 2024, section 2.3).

    P(level <= l) = F(a[l] + x.b), where F is the logistic function and b >= 0
    loss = -sum over references of log P(level = l), at the reference's level l

The probability of level l factors into

    F(a[l] + x.b) * F(-a[l-1] - x.b) * (1 - exp(a[l-1] - a[l]))

which is a term for each of its two thresholds and one for their distance. The loss is convex in
theta = (a, b), so Newton steps that stop where a coefficient reaches 0 minimise it.
"""

import math

import numpy as np

from rankwise.kernels import Floats, Ints, kernel
from rankwise.kernels.toxpi.ordinal_net import ordinal_net

SOLVERS = ("newton", "ordinalNet")
RIDGE = 1e-8  # the loss gains RIDGE * b.b / 2, since separable references give it no minimum otherwise
MAX_STEPS = 200
SURE = 36  # past this margin F is 1 to the last bit; most references of a separable set end there


def fit_ordinal(
    x: Floats, levels: Ints, ridge: float = RIDGE, solver: str = "newton"
) -> tuple[Floats, Floats, Floats]:
    """Fit several sets of references that have the same `levels`. `x` is sets by references by slices.

    Returns the coefficients, the thresholds between the levels that occur, and the log-likelihoods.
    """
    _, levels, counts = np.unique(levels, return_inverse=True, return_counts=True)
    cuts, above = len(counts) - 1, counts.cumsum()[:-1]
    theta = np.zeros((len(x), cuts + x.shape[2]))
    theta[:, :cuts] = np.log(above / (len(levels) - above))  # the best thresholds while b is 0
    losses = [
        _newton(known, levels, counts, ridge, fit) if solver == "newton" else ordinal_net(known, levels, fit)
        for known, fit in zip(x, theta, strict=True)
    ]
    return theta[:, cuts:].clip(0), theta[:, :cuts], np.negative(losses)


@kernel
def _newton(x: Floats, levels: Ints, counts: Ints, ridge: float, theta: Floats) -> float:
    """Move `theta` from its start to the fit, and return the loss without the ridge's part."""
    cuts, stride = len(counts) - 1, 1.0
    loss, gradient, hessian = _loss(x, levels, counts, ridge, theta)
    for _ in range(MAX_STEPS):
        step = _newton_step(cuts, theta, gradient, hessian)
        slope, before = gradient @ step, loss
        length = stride if -slope > 1e-13 * loss else 0.0
        while length > 1e-9:  # halve the step until the loss falls enough (Armijo's rule)
            trial = theta + length * step
            for j in range(cuts, len(trial)):
                trial[j] = max(trial[j], 0.0)
            loss, gradient, hessian = _loss(x, levels, counts, ridge, trial)
            if loss < before + 1e-4 * length * slope:
                break
            length /= 2
        else:
            loss = before  # no step helps, so this is the minimum
            break
        stride = 2.0 if loss < 0.8 * before else 1.0  # on separable references, steps fall short
        for j in range(len(trial)):
            theta[j] = trial[j]
    return loss - ridge * (theta[cuts:] @ theta[cuts:]) / 2


@kernel(fastmath={"reassoc", "contract"})
def _loss(x: Floats, levels: Ints, counts: Ints, ridge: float, theta: Floats) -> tuple[float, Floats, Floats]:
    """The loss with the ridge, its gradient and its Hessian."""
    cuts, size = max(len(counts) - 1, 0), len(theta)  # indices that cannot be negative compile to faster code
    loss, gradient, hessian = 0.0, np.zeros(size), np.zeros((size, size))
    for j in range(size):
        penalty = ridge * (j >= cuts)
        loss += penalty * theta[j] ** 2 / 2
        gradient[j] = penalty * theta[j]
        hessian[j, j] = penalty + 1e-13  # a threshold in a wide empty margin has no curvature

    for a in range(1, cuts):  # the terms for the distances between thresholds
        if theta[a] <= theta[a - 1]:
            return math.inf, gradient, hessian
        odds = 1 / math.expm1(theta[a] - theta[a - 1])
        loss += counts[a] * math.log1p(odds)
        pull = counts[a] * odds
        curve = pull * (1 + odds)
        gradient[a] -= pull
        gradient[a - 1] += pull
        hessian[a, a] += curve
        hessian[a - 1, a - 1] += curve
        hessian[a, a - 1] -= curve

    for i, score in enumerate(x @ theta[cuts:]):  # the logistic terms
        level = levels[i]
        for a in range(max(level - 1, 0), min(level + 1, cuts)):  # the outer levels have one threshold
            sign = 1 if a == level else -1
            margin = sign * (theta[a] + score)
            if margin > SURE:
                continue
            small = math.exp(-abs(margin))
            loss += math.log1p(small) - min(margin, 0.0)
            slope = -sign * (small if margin > 0 else 1.0) / (1 + small)
            curve = small / (1 + small) ** 2
            gradient[a] += slope
            hessian[a, a] += curve
            for j in range(x.shape[1]):
                scaled = curve * x[i, j]
                gradient[cuts + j] += slope * x[i, j]
                hessian[cuts + j, a] += scaled
                for k in range(j + 1):
                    hessian[cuts + j, cuts + k] += scaled * x[i, k]
    for j in range(size):
        for k in range(j):
            hessian[k, j] = hessian[j, k]
    return loss, gradient, hessian


@kernel
def _newton_step(cuts: int, theta: Floats, gradient: Floats, hessian: Floats) -> Floats:
    """Descend the quadratic model. A coefficient that reaches 0 is held there, and the rest go on."""
    step = np.zeros(len(theta))
    held = [j >= cuts and theta[j] <= 0 and gradient[j] >= 0 for j in range(len(theta))]
    while True:
        move = _solve(hessian.copy(), -gradient - hessian @ step, held)
        reach, blocked = 1.0, -1
        for j in range(cuts, len(theta)):
            if move[j] < 0 and theta[j] + step[j] + reach * move[j] < 0:
                reach, blocked = -(theta[j] + step[j]) / move[j], j
        step += reach * move
        if blocked < 0:
            return step
        held[blocked], step[blocked] = True, -theta[blocked]


@kernel
def _solve(matrix: Floats, vector: Floats, held: list[bool]) -> Floats:
    """Gaussian elimination, in which the parameters that are held get 0. It overwrites both arrays."""
    size = len(vector)
    for j in range(size):
        if held[j] or matrix[j, j] <= 0:  # rounding can use up the curvature of a repeated slice
            matrix[j, j] = math.inf
        for row in range(j + 1, size):
            factor = matrix[j, row] / matrix[j, j]
            vector[row] -= factor * vector[j]
            for k in range(row, size):
                matrix[row, k] -= factor * matrix[j, k]
    for j in range(size - 1, -1, -1):
        for k in range(j + 1, size):
            vector[j] -= matrix[j, k] * vector[k]
        vector[j] /= matrix[j, j]
    return vector
