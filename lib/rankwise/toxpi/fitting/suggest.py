"""What to find out next: which samples to label, and which gaps to measure."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtri, owens_t

from rankwise.checks import check_number
from rankwise.toxpi.fitting.fit import Fit

SHORTLIST = 1000  # of the most promising samples, which are then compared in full
NEAR_COPY = 0.02  # two samples are near copies if no slice score differs by more


def suggest_references(fit: Fit, n: int = 5) -> list:
    """Choose the unlabelled samples whose levels would teach the fit the most.

    The first is the sample on whose level the posterior's draws disagree most. Each later one has the most
    disagreement that the earlier ones would leave, so that a batch asks different questions. Gaps count
    against a sample, because they blur what its label says about the weights.

    Parameters
    ----------
    fit : Fit
        A fit by the method "posterior".
    n : int
        How many samples to suggest.

    Returns
    -------
    list
        The samples' names, best first. There are fewer than `n` if fewer are unlabelled.

    Examples
    --------
    >>> from rankwise import toxpi
    >>> data = toxpi.simulate(slices=3, samples=100)
    >>> toxpi.suggest_references(toxpi.fit_weights(data.slices, data.references()), n=2)
    ['sample ...', 'sample ...']
    """
    n, posterior = check_number("n", n, 0), fit.sampled()
    if len(fit.level_names) < 2:  # with no cuts yet, ask which samples are above the average
        posterior = replace(posterior, cuts=(posterior.draws @ posterior.x.mean(axis=0))[:, None])
    disagreement = np.concatenate(
        [block.sum(axis=0).var(axis=1) for block in posterior.above_in_blocks(step=5)]
    )
    order = np.argsort(-disagreement, kind="stable")
    order = order[~np.isin(order, fit.rows)]
    # Exact copies go last, or a sample with thousands of them would fill the shortlist.
    copies = pd.DataFrame(posterior.x[order]).duplicated()
    rows = np.r_[order[~copies], order[copies]][: max(n, SHORTLIST)]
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
    return fit.slices.index[chosen].tolist()


def suggest_measurements(fit: Fit, n: int = 5, top: int = 10) -> pd.DataFrame:
    """Choose the gaps whose measurement would do most to settle which samples rank at the top.

    Parameters
    ----------
    fit : Fit
        A fit by the method "posterior".
    n : int
        How many measurements to suggest, with at most one per sample.
    top : int
        How many of the highest ranks count as the top.

    Returns
    -------
    DataFrame
        The `sample` and `slice` to measure, best first. `chance` is the sample's probability p of ranking in
        the top. `gain` is the expected fall in 4 p (1 - p), so it is 1 if an even chance would become a
        certainty. The table is empty if no sample with a gap is in doubt.

    Examples
    --------
    >>> from rankwise import toxpi
    >>> data = toxpi.simulate(slices=3, samples=100)
    >>> slices = data.slices.copy()
    >>> slices.loc["sample 9", "slice 1"] = float("nan")
    >>> fit = toxpi.fit_weights(slices, data.references())
    >>> toxpi.suggest_measurements(fit)[["sample", "slice"]].to_numpy().tolist()
    [['sample 9', 'slice 1']]
    """
    n, top, posterior = check_number("n", n, 0), check_number("top", top, 1), fit.sampled()
    ranks, with_gaps = posterior.sorted_ranks, np.flatnonzero(posterior.spread)
    chance = (ranks <= top).mean(axis=1)
    rows = with_gaps[np.lexsort((ranks[with_gaps, 0], np.abs(chance[with_gaps] - 0.5)))[:SHORTLIST]]

    # Measuring slice j removes cov(score, x[j])^2 / var(x[j]) from the variance of the sample's score.
    owners, vectors = fit.model.errors(rows)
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
    undecided = table[(table["chance"] > 0) & (table["chance"] < 1)]
    return undecided.sort_values("gain", ascending=False, kind="stable", ignore_index=True).head(n)
