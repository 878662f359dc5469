"""Which samples to label next."""

import numpy as np

from rankwise.checks import check_number
from rankwise.toxpi.fit import Fit

MAX_BATCH = 500
SHORTLIST = 1000
NEAR_COPY = 0.02  # no slice score differs by more


def suggest_references(fit: Fit, n: int = 5) -> list:
    """The `n` unlabelled samples most worth labelling, best first; fewer if fewer are left.

    The first is the one on whose level the posterior's draws disagree most. Each later one has the most
    disagreement that the earlier ones would leave, so a batch asks different questions.
    """
    n, posterior = check_number("n", n, 0, MAX_BATCH), fit.sampled()
    doubt = np.concatenate([block.sum(axis=0).var(axis=1) for block in posterior.above_in_blocks()])
    order = np.argsort(-doubt, kind="stable")
    order = order[~np.isin(order, fit.problem.rows)]
    # Exact copies go last, or a sample with thousands of them would fill the shortlist.
    first = np.isin(np.arange(len(order)), np.unique(posterior.x[order], axis=0, return_index=True)[1])
    rows = np.r_[order[first], order[~first]][:SHORTLIST]
    left = posterior.above(rows).sum(axis=0)  # the expected level, counted from the lowest
    left -= left.mean(axis=1, keepdims=True)
    x, penalty, chosen = posterior.x[rows], np.zeros(len(rows)), []
    for _ in range(min(n, len(rows))):
        gain = np.einsum("ij,ij->i", left, left)
        best = int(np.argmax(gain / (1e-30 + gain.max()) - penalty))
        chosen.append(rows[best])
        penalty[np.abs(x - x[best]).max(axis=1) <= NEAR_COPY] += 2
        penalty[best] = np.inf
        left -= np.outer(left @ left[best] / (1e-30 + gain[best]), left[best])
    return fit.problem.samples[chosen].tolist()
