"""Checks of a fit on statements that it was not given."""

from copy import copy
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rankwise.checks import check_number
from rankwise.kernels import Floats, Ints
from rankwise.runs import run_units
from rankwise.toxpi.fitting.fit import Fit, ReversedLevels

SHORT_CHAINS = 1000  # sweeps
DOUBTFUL = 0.05  # no label with a better chance than this looks wrong
ENOUGH_DRAWS = 500  # of the thousand
MOST_REFITS = 8
MANY_REFERENCES = 400  # the nearer to this, the less one of them matters, and the fewer are refitted
LEAST_STATEMENTS = 6  # for cross-validation


def leave_one_out(fit: Fit, seed: int = 0) -> pd.DataFrame:
    """Predict each reference's level from the other references, to find labels that look wrong.

    A reference is removed by dividing each draw's weight by that reference's likelihood. If this leaves few
    effective draws for one of the least likely labels, the chains are run again without it.

    Parameters
    ----------
    fit : Fit
        A fit by the method "posterior".
    seed : int
        The seed of any chains that are run again.

    Returns
    -------
    DataFrame
        One row per reference: its `label`, the `predicted` level, the `chance` that the others give its
        label, and whether the prediction `agrees`. Among n references, a label is `doubtful` if its chance
        is under both 5 % and 1 / (n + 1), since the least likely of many correct labels is unlikely too.

    Examples
    --------
    >>> from rankwise import toxpi
    >>> data = toxpi.simulate(slices=3, references_per_slice=10, samples=100)
    >>> known = {**data.references(), "sample 1": 3}  # the highest sample is given the lowest level
    >>> toxpi.leave_one_out(toxpi.fit_weights(data.slices, known)).query("doubtful").index.tolist()
    ['sample 1']
    """
    posterior, n, n_levels = fit.sampled(), len(fit.rows), max(len(fit.level_names), 1)
    chances, effective = np.empty((n, n_levels)), np.empty(n)
    for at, (row, level) in enumerate(zip(fit.rows, fit.level_codes, strict=True)):
        by_draw = posterior.level_chances(row)
        ratios = 1 / ((1 - posterior.wrong) * by_draw[level] + posterior.wrong / n_levels)
        chances[at], effective[at] = by_draw @ ratios / ratios.sum(), ratios.sum() ** 2 / (ratios @ ratios)
    labelled = np.arange(n), fit.level_codes
    least_likely = np.argsort(chances[labelled])[: min(MOST_REFITS, MANY_REFERENCES // (n + 1))]
    weak = [at for at in least_likely if effective[at] < ENOUGH_DRAWS]
    parts, shared = [(at, slice(0)) for at in weak], (fit, check_number("seed", seed, 0))
    refits = run_units(_refit, parts, label="Leaving references out", shared=shared, cache=False)
    for at, refit in zip(weak, refits, strict=True):
        chances[at] = refit.posterior.level_chances(fit.rows[at]).mean(axis=1)
    best, chance = chances.argmax(axis=1), chances[labelled]
    table = fit.references.to_frame("label").rename_axis("sample")
    return table.assign(
        predicted=[fit.level_names[level] for level in best],
        chance=chance,
        agrees=best == fit.level_codes,
        doubtful=chance < min(DOUBTFUL, 1 / (n + 1)),
    )


def _refit(fit: Fit, seed: int, left_out: tuple) -> Fit:
    """Fit again, with short chains, without some of the references and some of the comparisons."""
    rest, (references, comparisons) = copy(fit), left_out
    rest.rows, rest.level_codes = np.delete([fit.rows, fit.level_codes], references, axis=1)
    rest.pairs = np.delete(fit.pairs, comparisons, axis=0)
    rest.seed, rest.sweeps = seed, SHORT_CHAINS
    try:
        return rest.solve()
    except ReversedLevels:  # the other statements say nothing, so the starting weights stand
        rest.model = fit.model.with_weights(fit.prior_weights)
        return rest


@dataclass(frozen=True)
class Agreement:
    """The result of `cross_validate`."""

    fitted: float
    starting: float
    error: float
    chance_error: float  # the standard error of `fitted` if the statements were random

    @property
    def helped(self) -> bool:
        return self.fitted > max(self.starting + 2 * self.error, 0.5 + 2 * self.chance_error)

    @property
    def sentence(self) -> str:
        if self.helped:
            verdict = "Fitting helped."
        elif self.fitted > self.starting:
            verdict = "Fitting did not help clearly: a result like this could be chance."
        else:
            verdict = "Fitting did not help: the starting weights do at least as well."
        return (
            f"In cross-validation the fit puts {self.fitted:.1%} of the known pairs in the right order, "
            f"and the starting weights {self.starting:.1%} (standard error of the difference: "
            f"{self.error:.1%}). {verdict}"
        )


def cross_validate(fit: Fit, folds: int = 5) -> Agreement | None:
    """Test whether fitted weights rank better than the starting weights, on statements that they never saw.

    The statements are split into folds, and the fit is repeated without each fold in turn. The known pairs
    are the comparisons, and any two references of different levels. A tied pair counts as half right.

    The split is not random. The statements are sorted by level and by starting rank, and go to the folds in
    turn, so each fold is like the whole and the result hardly depends on the seed.

    Parameters
    ----------
    fit : Fit
        The result of `fit_weights`.
    folds : int
        How many parts to split the statements into.

    Returns
    -------
    Agreement or None
        `fitted` and `starting` are the shares of the known pairs that are put in the right order, and
        `error` is the standard error of their difference. `helped` is true if the fit beats both the
        starting weights and guessing by two standard errors, and `sentence` says so in words. With fewer
        than six statements, the result is None.

    Examples
    --------
    >>> from rankwise import toxpi
    >>> data = toxpi.simulate(4, references_per_slice=10, true_weights="dirichlet", seed=1)
    >>> toxpi.cross_validate(toxpi.fit_weights(data.slices, data.references())).helped
    True
    """
    folds, rows, levels, pairs = check_number("folds", folds, 2), fit.rows, fit.level_codes, fit.pairs
    if (len(rows) if fit.has_two_levels else 0) + len(pairs) < LEAST_STATEMENTS:
        return None
    start = fit.model.with_weights(fit.prior_weights).ranks.to_numpy()
    row_folds = np.lexsort((start[rows], levels)).argsort() % folds
    pair_folds = np.argsort(start[pairs] @ [1, -1], kind="stable").argsort() % folds
    parts = [(row_folds == fold, pair_folds == fold) for fold in range(folds)]
    refits = run_units(_refit, parts, label="Cross-validating", shared=(fit, fit.seed), cache=False)
    ranks = np.array([refit.model.ranks for refit in refits])
    fitted = _marks(levels, ranks[row_folds, rows], ranks[pair_folds[:, None], pairs])
    starting = _marks(levels, start[rows], start[pairs])

    # As in DeLong's test, a reference moves the mean by its share of the pairs, and each pair has two.
    partners = len(rows) - np.bincount(levels)[levels]
    partners = partners[partners > 0] * len(partners) / max(partners.sum(), 1)
    influence, gains = np.r_[2 * partners, np.ones(len(pairs))] / len(fitted), fitted - starting
    # By chance, a reference's mark is uniform between 0 and 1, and a comparison's is either 0 or 1.
    by_chance = np.sqrt(partners @ partners / 3 + len(pairs) / 4) / len(fitted)
    error = np.linalg.norm(influence * (gains - gains.mean()))
    return Agreement(*map(float, (fitted.mean(), starting.mean(), error, by_chance)))


def _marks(levels: Ints, ranks: Floats, pairs: Floats) -> Floats:
    """For each reference, the share of its pairs that are in the right order; for a comparison, 1 or 0."""
    signs = [
        np.sign((levels - level) * (ranks - rank))[levels != level].mean()
        for level, rank in zip(levels, ranks, strict=True)
        if np.ptp(levels)
    ]
    return (1 + np.r_[signs, np.sign(pairs[:, 1] - pairs[:, 0])]) / 2
