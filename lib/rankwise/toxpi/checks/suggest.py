"""What to find out next: which samples to label, and which gaps to measure."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtri, owens_t

from rankwise.checks import check_number
from rankwise.toxpi.fit import Fit

MAX_BATCH = 500
SHORTLIST = 1000
NEAR_COPY = 0.02  # no slice score differs by more


def suggest_references(fit: Fit, n: int = 5) -> list:
    """The `n` unlabelled samples most worth labelling, best first; fewer if fewer are left.

    The first is the one on whose level the posterior's draws disagree most. Each later one has the most
    disagreement that the earlier ones would leave, so a batch asks different questions. Gaps blur what a
    label says about the weights, so they count against a sample.
    """
    n, posterior = check_number("n", n, 0, MAX_BATCH), fit.sampled()
    if len(fit.level_names) < 2:  # with no cuts yet, ask which samples are above the average
        posterior = replace(posterior, cuts=(posterior.draws @ posterior.x.mean(axis=0))[:, None])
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


def suggest_measurements(fit: Fit, n: int = 5, top: int = 10) -> pd.DataFrame:
    """The `n` gaps whose measurement would most settle who is in the `top`: best first, one a sample.

    `chance` is the sample's probability p of ranking there. `gain` is the expected fall of its doubt, taken
    as 4 p (1 - p): 1 means that a toss-up would become certain.
    """
    n, top, posterior = check_number("n", n, 0, MAX_BATCH), check_number("top", top, 1), fit.sampled()
    ranks, gappy = posterior.sorted_ranks, np.flatnonzero(posterior.spread)
    chance = (ranks <= top).mean(axis=1)
    rows = gappy[np.lexsort((ranks[gappy, 0], np.abs(chance[gappy] - 0.5)))[:SHORTLIST]]

    # Measuring slice j removes cov(score, x[j])^2 / var(x[j]) from the variance of the sample's score.
    owners, vectors = fit.problem.measured.errors(rows)
    covariance, variance = np.zeros((2, len(rows), len(fit.weights)))
    np.add.at(covariance, owners, vectors * (vectors @ fit.weights.to_numpy())[:, None])
    np.add.at(variance, owners, vectors**2)
    removed = covariance**2 / (variance + 1e-30)
    leaders = posterior.x[np.argsort(fit.ranks.to_numpy())[: 2 * top]].mean(axis=0)
    whole = posterior.spread[rows] ** 2 + ((posterior.x[rows] - leaders) @ posterior.draws.T).var(axis=1)
    share = (removed.max(axis=1) / whole).clip(0, 1)

    # For a normal score, p (1 - p) is 2 T(z, 1) in Owen's function, and this is what is expected to remain.
    z = ndtri(chance[rows].clip(0.5 / ranks.shape[1], 1 - 0.5 / ranks.shape[1]))
    gain = 8 * (owens_t(z, 1) - owens_t(z, np.sqrt((1 - share) / (1 + share))))
    names = {"sample": fit.ranks.index[rows], "slice": fit.weights.index[removed.argmax(axis=1)]}
    table = pd.DataFrame(names | {"chance": chance[rows], "gain": gain})
    in_doubt = table[(table["chance"] > 0) & (table["chance"] < 1)]
    return in_doubt.sort_values("gain", ascending=False, kind="stable", ignore_index=True).head(n)
