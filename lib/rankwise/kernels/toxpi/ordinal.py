"""Ordinal regression with non-negative coefficients (Fleming et al. 2024, section 2.3).

    P(level <= l) = logistic(a[l] + x.b), with b >= 0
    loss = -sum over references of log P(level = l), at the reference's level l

Both solvers use Fisher scoring, which is Newton's method with the expected curvature of the loss.

1. Standardise each slice over the references, and start from b = 0.
2. Let p be the probability of a level, and p' its gradient in theta = (a, b).

       score       = sum over references of p' / p, at the reference's level
       information = sum over references and levels of outer(p', p') / p

3. Solve information . step = score, as nearly as b >= 0 allows.
4. Halve the step while it raises the loss, and then take it. Repeat from 2, at most STEPS times.

When some weights separate the levels perfectly, the loss has no minimum, and the solvers differ. "newton"
adds ridge * b.b / 2 to the loss, which then has one, and solves step 3 exactly. "ordinalNet" follows the R
package that the paper used, so its answer depends on its path. It raises every p to at least 1e-8, and solves
step 3 roughly, by coordinate descent.
"""

import math

import numpy as np

from rankwise.kernels import Floats, Ints, kernel

SOLVERS = ("newton", "ordinalNet")
RIDGE = 1e-8
FAR = 18
DAMPING = 1e-13  # a threshold in a wide empty margin has no curvature
STEPS, SWEEPS, HALVINGS = 100, 100, 10  # ordinalNet's limits


def fit_ordinal(
    x: Floats, levels: Ints, ridge: float = RIDGE, solver: str = "newton"
) -> tuple[Floats, Floats, Floats]:
    """Fit several sets of references that have the same `levels`. `x` is sets by references by slices.

    Returns the coefficients, the thresholds between the levels that occur, and the log-likelihoods.
    """
    _, levels, counts = np.unique(levels, return_inverse=True, return_counts=True)
    cuts, above = len(counts) - 1, counts.cumsum()[:-1]
    mean = x.mean(axis=1, keepdims=True)
    deviation = np.where(np.ptp(x, axis=1), x.std(axis=1), np.inf)  # a constant slice gets no weight
    theta, ridges = np.zeros((2, len(x), cuts + x.shape[2]))
    theta[:, :cuts] = np.log(above / (len(levels) - above))  # the best thresholds while b is 0
    if solver == "newton":
        ridges[:, cuts:] = ridge / deviation**2
    losses = [
        _fisher_scoring(known, levels, start, penalty, solver == "newton")
        for known, start, penalty in zip((x - mean) / deviation[:, None], theta, ridges, strict=True)
    ]
    b = theta[:, cuts:].clip(0) / deviation
    return b, theta[:, :cuts] - np.einsum("ikj,ij->ik", mean, b), np.negative(losses)


@kernel
def _fisher_scoring(x: Floats, levels: Ints, theta: Floats, ridges: Floats, exact: bool) -> float:
    """Move `theta` from its start to the fit, and return the loss without the ridge's part."""
    cuts, stride, tolerance = levels.max(), 1.0, 1e-13 if exact else 1e-8
    p = np.empty((len(x), cuts + 1))
    loss = _loss(x, levels, theta, ridges, exact, p)
    for _ in range(STEPS):
        score, information = _score_and_information(x, levels, p)
        if exact:
            step = _exact_step(score, information / stride, ridges, theta, cuts)
        else:
            step = _coordinate_descent(score, information, theta, cuts)
        before = loss
        for _ in range(HALVINGS + 1):
            loss = _loss(x, levels, theta + step, ridges, exact, p)
            if loss <= before:
                theta += step
                break
            step /= 2
        else:
            loss = before
            break
        if before - loss < tolerance * before:  # so ordinalNet goes on when its loss has rounded to 0
            break
        stride = 3.0 if loss < 0.8 * before else 1.0  # on separable references, exact steps fall short
    return float(loss - ridges @ theta**2 / 2)


@kernel
def _loss(x: Floats, levels: Ints, theta: Floats, ridges: Floats, exact: bool, p: Floats) -> float:
    """Return the loss. Fill `p` with each reference's probability of each level.

    Far outside its level, a reference's probability would round to 0. But its loss grows there just as its
    distance does, so "newton" brings it to within FAR of its level, and adds the rest of the distance.
    """
    cuts, loss, floor = p.shape[1] - 1, ridges @ theta**2 / 2, 1e-15 if exact else 1e-8
    for i, score in enumerate(x @ theta[cuts:]):
        label, near = levels[i], score
        if exact and label < cuts:
            near = max(near, -theta[label] - FAR)
        if exact and label > 0:
            near = min(near, FAR - theta[label - 1])
        higher = total = 0.0
        for level in range(cuts + 1):
            at_most = 1 / (1 + math.exp(-theta[level] - near)) if level < cuts else 1.0
            if level == label:
                loss += abs(score - near) - math.log(at_most - higher)
            p[i, level], higher = max(at_most - higher, floor), at_most
            total += p[i, level]
        for level in range(cuts + 1):
            p[i, level] /= total
    return float(loss)


@kernel(fastmath={"contract", "arcp"})
def _score_and_information(x: Floats, levels: Ints, p: Floats) -> tuple[Floats, Floats]:
    """The sums of step 2.

    A threshold moves only the two levels beside it. A coefficient moves all thresholds at once, by x. So a
    reference's terms for b are its terms for a times x, and one matrix product sums them.
    """
    cuts = max(p.shape[1] - 1, 0)  # indices that cannot be negative compile to faster code
    size = cuts + x.shape[1]
    score, information, terms = np.zeros(size), np.zeros((size, size)), np.zeros((len(x), size))
    for i, level in enumerate(levels):
        at_most = slope = pulls = curvature = 0.0
        for cut in range(cuts):
            above, below = 1 / p[i, cut], 1 / p[i, cut + 1]
            at_most += p[i, cut]
            previous, slope = slope, at_most * (1 - at_most)  # the logistic's derivative
            pull = slope * (above if level == cut else -below if level == cut + 1 else 0.0)
            diagonal, coupling = slope**2 * (above + below), previous * slope * above
            score[cut] += pull
            information[cut, cut] += diagonal
            information[cut, cut - 1] -= coupling  # 0 at the first threshold
            terms[i, cut] = diagonal - coupling
            terms[i, cut - 1] -= coupling
            pulls += pull
            curvature += diagonal - 2 * coupling
        for j, value in enumerate(x[i]):
            score[cuts + j] += pulls * value
            terms[i, cuts + j] = curvature * value
    np.dot(x.T, terms, information[cuts:])
    for j in range(size):
        for k in range(j):
            information[k, j] = information[j, k]
    return score, information


@kernel
def _exact_step(score: Floats, information: Floats, ridges: Floats, theta: Floats, cuts: int) -> Floats:
    """Step 3 for "newton", by Murty's method: hold or free the first coefficient that needs it, and repeat.

    A huge ridge holds a coefficient next to 0, on the side to which it is pulled.
    """
    held = (theta == 0) & (score <= 0)
    held[:cuts] = False
    target = score + information @ theta + DAMPING * theta
    for _ in range(STEPS * len(theta)):
        new = np.linalg.inv(information + np.diag(DAMPING + ridges + 1e100 * held)) @ target
        for j in range(cuts, len(theta)):
            if held[j] != (new[j] <= 0):
                held[j] = not held[j]
                break
        else:
            break
    return new * ~held - theta


@kernel(fastmath={"contract"})
def _coordinate_descent(score: Floats, information: Floats, theta: Floats, cuts: int) -> Floats:
    """Step 3 for "ordinalNet": move each parameter in turn to its best value, and keep `score` up to date.

    Each move waits for the one before it. Carrying the next score in `slope` halves that wait.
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
        if gained - before <= 1e-8 * before:
            break
    return step
