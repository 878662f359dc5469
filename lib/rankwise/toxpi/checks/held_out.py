"""Checks of a fit on statements that it was not given."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rankwise.checks import check_number
from rankwise.runs import run_units
from rankwise.toxpi.fit import Fit, ReversedLevels, Settings, solve
from rankwise.toxpi.inputs import Problem
from rankwise.toxpi.ranking import Floats, Ints, rank_scores, weighted_scores

DOUBTFUL = 0.05  # no label with a better chance than this looks wrong
ENOUGH_DRAWS = 500  # of the thousand
MOST_REFITS = 8
MANY_REFERENCES = 400  # the nearer to this, the less one of them matters, and the fewer are refitted
LEAST_STATEMENTS = 6  # for cross-validation


def leave_one_out(fit: Fit, seed: int = 0) -> pd.DataFrame:
    """For each reference: the level that the others predict, their chance of its label, and the verdicts.

    Dividing each draw by a reference's likelihood removes that reference. Where this leaves few effective
    draws for one of the least likely labels, the chains are run again without it.
    """
    problem, posterior = fit.problem, fit.sampled()
    n, n_levels = len(problem.rows), max(len(problem.level_names), 1)
    chances, effective = np.empty((n, n_levels)), np.empty(n)
    for at, (row, level) in enumerate(zip(problem.rows, problem.levels, strict=True)):
        own = posterior.chances(row)
        ratios = 1 / ((1 - posterior.wrong) * own[level] + posterior.wrong / n_levels)
        chances[at], effective[at] = own @ ratios / ratios.sum(), ratios.sum() ** 2 / (ratios @ ratios)
    chance = chances[np.arange(n), problem.levels]
    least_likely = np.argsort(chance)[: min(MOST_REFITS, MANY_REFERENCES // (n + 1))]
    weak = [at for at in least_likely if effective[at] < ENOUGH_DRAWS]
    shared = problem, replace(fit.settings, seed=check_number("seed", seed, 0))
    refits = run_units(_chances_without, weak, label="Leaving references out", shared=shared, cache=False)
    for at, refit in zip(weak, refits, strict=True):
        chances[at] = refit
    best, chance = chances.argmax(axis=1), chances[np.arange(n), problem.levels]
    table = fit.references.to_frame("label").rename_axis("sample")
    table["predicted"] = [problem.level_names[level] for level in best]
    # Among n correct labels, the least likely is unlikely too; so the bar falls as n grows.
    return table.assign(
        chance=chance, agrees=best == problem.levels, doubtful=chance < min(DOUBTFUL, 1 / (n + 1))
    )


def _chances_without(problem: Problem, settings: Settings, at: int) -> Floats:
    refit = solve(_without(problem, [at], []), settings, rough=True)[1]["posterior"]
    return refit.chances(problem.rows[at]).mean(axis=1)


@dataclass(frozen=True)
class Agreement:
    """The share of held-out pairs that are put in the right order, by the fit and by its starting weights."""

    fitted: float
    starting: float
    error: float  # the standard error of their difference

    @property
    def helped(self) -> bool:
        return self.fitted - self.starting > 2 * self.error

    @property
    def sentence(self) -> str:
        if self.helped:
            verdict = "Fitting helped."
        elif self.fitted > self.starting:
            verdict = "Fitting did not help clearly: a lead of this size could be chance."
        else:
            verdict = "Fitting did not help: the starting weights do at least as well."
        return (
            f"In cross-validation the fit puts {self.fitted:.1%} of the known pairs in the right order, "
            f"and the starting weights {self.starting:.1%} (standard error of the difference: "
            f"{self.error:.1%}). {verdict}"
        )


def cross_validate(fit: Fit, folds: int = 5) -> Agreement | None:
    """Refit without each part of the statements, and judge those. None if there are too few.

    The known pairs are the comparisons, and any two references of different levels. A tie counts half.
    """
    problem, folds = fit.problem, check_number("folds", folds, 2, 100)
    n_references, n_comparisons = len(problem.rows), len(problem.pairs)
    if n_references * (len(set(problem.levels)) > 1) + n_comparisons < LEAST_STATEMENTS:
        return None
    rng = np.random.default_rng(fit.settings.seed)
    references = np.lexsort((rng.random(n_references), problem.levels))  # dealt out level by level
    comparisons = rng.permutation(n_comparisons)
    parts = [(references[fold::folds], comparisons[fold::folds]) for fold in range(folds)]
    start = fit.prior_weights.to_numpy()
    shared = problem, fit.settings, start
    refits = run_units(_ranks_without, parts, label="Cross-validating", shared=shared, cache=False)

    held_out, held_out_pairs = np.empty(n_references), np.empty((n_comparisons, 2))
    for (own, own_pairs), ranks in zip(parts, refits, strict=True):
        held_out[own], held_out_pairs[own_pairs] = ranks[problem.rows[own]], ranks[problem.pairs[own_pairs]]
    ranks = rank_scores(weighted_scores(problem.x, start))
    fitted = _marks(problem.levels, held_out, held_out_pairs)
    starting = _marks(problem.levels, ranks[problem.rows], ranks[problem.pairs])
    # Each statement counts once. A reference is in many pairs and each pair has two, which doubles its sway.
    sway = np.where(np.arange(len(fitted)) < len(fitted) - n_comparisons, 2, 1)
    gains = fitted - starting
    error = np.linalg.norm(sway * (gains - gains.mean())) / len(gains)
    return Agreement(float(fitted.mean()), float(starting.mean()), float(error))


def _ranks_without(problem: Problem, settings: Settings, start: Floats, part: tuple[Ints, Ints]) -> Floats:
    try:
        weights = solve(_without(problem, *part), settings, rough=True)[0]
    except ReversedLevels:  # the rest say nothing, so the start stands
        weights = start
    return rank_scores(weighted_scores(problem.x, weights))


def _marks(levels: Ints, ranks: Floats, pairs: Floats) -> Floats:
    """For each reference, the share of its pairs that are in the right order; for a comparison, 1 or 0."""
    signs = []
    if len(set(levels)) > 1:
        for level, rank in zip(levels, ranks, strict=True):
            signs.append(np.sign((levels - level) * (ranks - rank)).sum() / (levels != level).sum())
    return (1 + np.r_[signs, np.sign(pairs[:, 1] - pairs[:, 0])]) / 2


def _without(problem: Problem, references: Ints | list, comparisons: Ints | list) -> Problem:
    """The problem without the references and comparisons at some positions."""
    rows, levels = np.delete(problem.rows, references), np.delete(problem.levels, references)
    return replace(problem, rows=rows, levels=levels, pairs=np.delete(problem.pairs, comparisons, axis=0))
