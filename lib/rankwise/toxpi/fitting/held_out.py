"""Checks of a fit on statements that it was not given."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rankwise.checks import check_number
from rankwise.kernels import Floats, Ints
from rankwise.runs import run_units
from rankwise.toxpi.fitting.fit import Fit, ReversedLevels, solve
from rankwise.toxpi.fitting.posterior import Posterior, between_cuts
from rankwise.toxpi.ranking import rank_scores, weighted_scores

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
    known, posterior = fit.evidence, fit.sampled()
    n, n_levels = len(known.rows), max(len(known.level_names), 1)
    chances, effective = np.empty((n, n_levels)), np.empty(n)
    for at, (row, level) in enumerate(zip(known.rows, known.levels, strict=True)):
        by_draw = _level_chances(posterior, row)
        ratios = 1 / ((1 - posterior.wrong) * by_draw[level] + posterior.wrong / n_levels)
        chances[at], effective[at] = by_draw @ ratios / ratios.sum(), ratios.sum() ** 2 / (ratios @ ratios)
    labelled = np.arange(n), known.levels
    least_likely = np.argsort(chances[labelled])[: min(MOST_REFITS, MANY_REFERENCES // (n + 1))]
    weak = [at for at in least_likely if effective[at] < ENOUGH_DRAWS]
    shared = (replace(fit, seed=check_number("seed", seed, 0)),)
    refits = run_units(_chances_without, weak, label="Leaving references out", shared=shared, cache=False)
    chances[weak] = np.reshape(refits, (-1, n_levels))
    best, chance = chances.argmax(axis=1), chances[labelled]
    table = fit.references.to_frame("label").rename_axis("sample")
    return table.assign(
        predicted=[known.level_names[level] for level in best],
        chance=chance,
        agrees=best == known.levels,
        doubtful=chance < min(DOUBTFUL, 1 / (n + 1)),
    )


def _level_chances(posterior: Posterior, row: int) -> Floats:
    """One sample's chance of each level (a row) under each draw (a column)."""
    return between_cuts(posterior.above(slice(row, row + 1))[:, 0])


def _solve_without(fit: Fit, references: Any, comparisons: Any) -> tuple[Floats, dict[str, Any]]:
    """Fit again, with short chains, without the references and comparisons at some positions."""
    known = fit.evidence
    rows, levels = np.delete(known.rows, references), np.delete(known.levels, references)
    rest = replace(known, rows=rows, levels=levels, pairs=np.delete(known.pairs, comparisons, axis=0))
    return solve(replace(fit, evidence=rest, sweeps=SHORT_CHAINS))


def _chances_without(fit: Fit, at: int) -> Floats:
    _, details = _solve_without(fit, [at], [])
    return _level_chances(details["posterior"], fit.evidence.rows[at]).mean(axis=1)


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
    known, folds = fit.evidence, check_number("folds", folds, 2)
    if len(known.rows) * known.has_two_levels + len(known.pairs) < LEAST_STATEMENTS:
        return None
    start = fit.model.with_weights(fit.prior_weights).ranks.to_numpy()
    references = np.lexsort((start[known.rows], known.levels))
    comparisons = np.argsort(start[known.pairs] @ [1, -1], kind="stable")
    parts = [(references[fold::folds], comparisons[fold::folds]) for fold in range(folds)]
    refits = run_units(_ranks_without, parts, label="Cross-validating", shared=(fit,), cache=False)

    held_out, held_out_pairs = np.empty(len(known.rows)), np.empty(known.pairs.shape)
    for (part, pairs), ranks in zip(parts, refits, strict=True):
        held_out[part], held_out_pairs[pairs] = ranks[known.rows[part]], ranks[known.pairs[pairs]]
    fitted = _marks(known.levels, held_out, held_out_pairs)
    starting = _marks(known.levels, start[known.rows], start[known.pairs])
    # As in DeLong's test, a reference moves the mean by its share of the pairs, and each pair has two.
    partners = (len(known.rows) - np.bincount(known.levels))[known.levels]
    partners = partners[partners > 0] * len(partners) / max(partners.sum(), 1)
    influence, gains = np.r_[2 * partners, np.ones(len(comparisons))] / len(fitted), fitted - starting
    # By chance, a reference's mark is uniform between 0 and 1, and a comparison's is either 0 or 1.
    by_chance = np.sqrt(partners @ partners / 3 + len(comparisons) / 4) / len(fitted)
    error = np.linalg.norm(influence * (gains - gains.mean()))
    return Agreement(*map(float, (fitted.mean(), starting.mean(), error, by_chance)))


def _ranks_without(fit: Fit, part: tuple[Ints, Ints]) -> Floats:
    try:
        weights, _ = _solve_without(fit, *part)
    except ReversedLevels:  # the other statements say nothing, so the starting weights stand
        weights = fit.prior_weights.to_numpy()
    return rank_scores(weighted_scores(fit.model.x, weights))


def _marks(levels: Ints, ranks: Floats, pairs: Floats) -> Floats:
    """For each reference, the share of its pairs that are in the right order; for a comparison, 1 or 0."""
    signs = []
    if len(set(levels)) > 1:
        for level, rank in zip(levels, ranks, strict=True):
            signs.append(np.sign((levels - level) * (ranks - rank)).sum() / (levels != level).sum())
    return (1 + np.r_[signs, np.sign(pairs[:, 1] - pairs[:, 0])]) / 2
