"""How far to trust a fit: its tables, the statements that it cannot meet, and checks by leaving some out."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rankwise.checks import check_number, listing
from rankwise.runs import run_units
from rankwise.toxpi import fit as fitting
from rankwise.toxpi.fit import Fit, Settings
from rankwise.toxpi.inputs import Problem, check_slices
from rankwise.toxpi.ranking import (
    Floats,
    Ints,
    Weights,
    check_weights,
    level_of_rank,
    rank_scores,
    weighted_scores,
)

FALSE_ALARMS = 0.3
ENOUGH_DRAWS = 500  # of the thousand
MOST_REFITS = 40
LEAST_STATEMENTS = 6  # for cross-validation


def weight_table(fit: Fit, mass: float = 0.9) -> pd.DataFrame:
    """Each weight before and after the evidence, with its interval, to the digits that the chains support."""
    parts = [fit.prior_weights.rename("start"), fit.weights]
    if fit.posterior is not None:
        parts.append(fit.weight_interval(mass))
    return pd.concat(parts, axis=1).rename_axis("slice").round(fit.digits)


def ranking_table(fit: Fit, mass: float = 0.9) -> pd.DataFrame:
    """Every sample from rank 1: score, rank with its interval, label, level probabilities and gaps."""
    parts = [
        fit.ranks,
        fit.rank_interval(mass).add_prefix("rank "),
        fit.scores,
        fit.references.astype(object).reindex(fit.ranks.index, fill_value="").rename("label"),
        fit.level_probabilities().round(3).rename(columns="P({})".format),
        fit.slices.isna().sum(axis=1).rename("gaps"),
    ]
    return pd.concat(parts, axis=1).rename_axis("sample").sort_values("rank", kind="stable")


def unmet_statements(fit: Fit) -> pd.DataFrame:
    """The comparisons that the fitted ranking breaks, and the references that it puts in another level."""
    problem, ranks, names = fit.problem, rank_scores(fit.scores.to_numpy()), fit.ranks.index
    unmet = [
        ("comparison", f"{names[a]} above {names[b]}", f"ranks {ranks[a]:.10g} and {ranks[b]:.10g}")
        for a, b in problem.pairs
        if ranks[a] >= ranks[b]
    ]
    for row, level, found in zip(problem.rows, problem.levels, _fitted_levels(fit), strict=True):
        if found != level:
            outcome = f"rank {ranks[row]:.10g}, in level {fit.level_names[found]}"
            unmet.append(("reference", f"{names[row]} in level {fit.level_names[level]}", outcome))
    return pd.DataFrame(unmet, columns=["kind", "statement", "fit"])


def _fitted_levels(fit: Fit) -> Ints:
    """The references' levels by the method's own cuts."""
    problem = fit.problem
    if fit.posterior is not None:
        margins = (problem.x[problem.rows] @ fit.posterior.draws.mean(axis=0))[:, None]
        return (margins < fit.posterior.cuts.mean(axis=0)).sum(axis=1)
    if problem.sizes is not None:
        return level_of_rank(fit.ranks.to_numpy()[problem.rows], problem.sizes)
    margins = (problem.x[problem.rows] @ fit.coefficients)[:, None] + fit.thresholds
    return np.unique(problem.levels)[(margins < 0).sum(axis=1)]


def slice_influence(slices: pd.DataFrame, weights: Weights, top: int = 10) -> pd.DataFrame:
    """What happens to the `top` samples when each slice is dropped and the other weights keep their ratios."""
    x, shares = (
        check_slices(slices, "unknown", None).filled,
        check_weights(weights, slices.columns).to_numpy(),
    )
    scores = weighted_scores(x, shares)
    ranks = rank_scores(scores)
    leaders = np.argsort(ranks, kind="stable")[: check_number("top", top, 1)]
    rows = []
    for column, weight in zip(x.T, shares, strict=True):
        after = rank_scores(scores - weight * column)
        new_leaders = np.argsort(after, kind="stable")[:top]
        moves = np.abs(after - ranks)[leaders]
        rows.append(
            (np.isin(leaders, new_leaders).sum(), moves.mean(), moves.max(), slices.index[new_leaders[0]])
        )
    table = pd.DataFrame(rows, slices.columns, ["stay in the top", "mean move", "largest move", "then first"])
    return table.rename_axis("slice").sort_values("mean move", ascending=False, kind="stable")


def leave_one_out(fit: Fit, seed: int = 0) -> pd.DataFrame:
    """For each reference: the level that the others predict, their chance of its label, and the verdicts.

    Dividing each draw by a reference's likelihood removes that reference. Where this leaves few effective
    draws, the chains are run again without it.
    """
    problem, posterior = fit.problem, fit.sampled()
    n, n_levels = len(problem.rows), max(len(problem.level_names), 1)
    chances, effective = np.empty((n, n_levels)), np.empty(n)
    for at, (row, level) in enumerate(zip(problem.rows, problem.levels, strict=True)):
        own = posterior.chances(row)
        ratios = 1 / ((1 - posterior.wrong) * own[level] + posterior.wrong / n_levels)
        chances[at], effective[at] = own @ ratios / ratios.sum(), ratios.sum() ** 2 / (ratios @ ratios)
    weakest = np.argsort(effective)[: MOST_REFITS if n < 1000 else 0]
    weak = [at for at in weakest if effective[at] < ENOUGH_DRAWS]
    shared = problem, replace(fit.settings, seed=check_number("seed", seed, 0))
    refits = run_units(_chances_without, weak, label="Leaving references out", shared=shared, cache=False)
    for at, refit in zip(weak, refits, strict=True):
        chances[at] = refit
    best, chance = chances.argmax(axis=1), chances[np.arange(n), problem.levels]
    table = fit.references.to_frame("label").rename_axis("sample")
    table["predicted"] = [problem.level_names[level] for level in best]
    return table.assign(
        chance=chance, agrees=best == problem.levels, doubtful=chance < FALSE_ALARMS / max(n, 10)
    )


def _chances_without(problem: Problem, settings: Settings, at: int) -> Floats:
    refit = fitting.solve(fitting.without(problem, [at], []), settings, rough=True)[1]["posterior"]
    return refit.chances(problem.rows[at]).mean(axis=1)


@dataclass(frozen=True)
class Agreement:
    """The share of held-out pairs that are put in the right order, by the fit and by its starting weights."""

    fitted: float
    starting: float
    error: float  # the standard error of their difference

    @property
    def helped(self) -> bool:
        return self.fitted - self.starting > self.error

    @property
    def sentence(self) -> str:
        if self.helped:
            verdict = "Fitting helped."
        elif self.fitted > self.starting:
            verdict = "Fitting did not help by more than chance would: the starting weights do about as well."
        else:
            verdict = "Fitting did not help: the starting weights do at least as well."
        return (
            f"In cross-validation the fit puts {self.fitted:.1%} of the known pairs in the right order, and the "
            f"starting weights {self.starting:.1%} (standard error of the difference: {self.error:.1%}). {verdict}"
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
        weights = fitting.solve(fitting.without(problem, *part), settings, rough=True)[0]
    except fitting.ReversedLevels:  # the rest say nothing, so the start stands
        weights = start
    return rank_scores(weighted_scores(problem.x, weights))


def _marks(levels: Ints, ranks: Floats, pairs: Floats) -> Floats:
    """For each reference, the share of its pairs that are in the right order; then 1 or 0 for each comparison."""
    signs = []
    if len(set(levels)) > 1:
        for level, rank in zip(levels, ranks, strict=True):
            signs.append(np.sign((levels - level) * (ranks - rank)).sum() / (levels != level).sum())
    return (1 + np.r_[signs, np.sign(pairs[:, 1] - pairs[:, 0])]) / 2


def grave_notes(fit: Fit) -> list[str]:
    """Reasons not to use this fit as it stands."""
    notes = []
    if fitting.seems_reversed(fit.problem):
        notes.append(fitting.REVERSED)
    if fit.posterior is not None and not fit.converged:
        notes.append(fitting.NOT_CONVERGED)
    return notes


def fit_notes(fit: Fit) -> list[str]:
    """What a reader of this fit should know, in plain sentences."""
    problem, notes, names = fit.problem, grave_notes(fit), fit.weights.index
    unmet = unmet_statements(fit)
    for kind, own in unmet.groupby("kind"):
        given = len(problem.pairs if kind == "comparison" else problem.rows)
        notes.append(f"The fit does not meet {len(own):,} of {given:,} {kind}s: {listing(own['statement'])}.")
    if fitting.unmeasured_note(problem):
        notes.append(fitting.unmeasured_note(problem))
    empty = problem.measured.missing.all(axis=0)
    if empty.any():
        notes.append(
            f"No sample has a measurement of {listing(names[empty])}, which therefore changes no rank."
        )
    if len(set(problem.levels)) > 1:
        notes += _reference_notes(problem)
    if fit.posterior is not None and fit.shares is not None:
        found = fit.posterior.level_shares()
        if np.abs(found - fit.shares).max() > 0.05 + 1 / np.sqrt(len(fit.scores)):
            notes.append(
                f"The references, or tied scores, overrule the shares: the levels hold "
                f"{', '.join(f'{share:.0%}' for share in found)} of the samples. "
                "Revise or omit the shares."
            )
    if unused := [name for at, name in enumerate(problem.level_names) if at not in problem.levels]:
        notes.append(f"No reference has the level {listing(unused)}, so its probabilities are a guess.")
    count = len(problem.rows) + len(problem.pairs)
    if count < 3 * len(names):
        kind = "references and comparisons" if len(problem.pairs) else "references"
        notes.append(
            f"{count} {kind} for {len(names)} slices is few: the weights owe much to the prior. "
            "Aim for five or more a slice."
        )
    return notes


def _reference_notes(problem: Problem) -> list[str]:
    x, names, notes = problem.x[problem.rows], problem.slice_names, []
    if separates(problem):
        notes.append(
            "The references separate perfectly: some weights put all of them in order, and then many "
            "others do too. Trust the intervals more than any one set of weights."
        )
    constant = np.ptp(x, axis=0) == 0
    if constant.any():
        notes.append(
            f"Constant over the references: {listing(names[constant])}. The labels say nothing directly "
            "about such a slice's weight; label a sample that differs in it."
        )
    z = (x - x.mean(axis=0)) / np.where(constant, np.inf, x.std(axis=0))
    alike = np.argwhere(np.triu(z.T @ z / len(z), 1) > 0.995)
    if twins := [f"{names[b]} duplicates {names[a]}" for a, b in alike]:
        notes.append(
            f"Over the references, {listing(twins)}. Only the sum of such a pair's weights is learnt, and "
            "the pair counts twice in the prior; merge them, or label samples in which they differ."
        )
    against = fitting.level_trends(x, problem.levels) < -2
    if against.any():
        notes.append(
            f"Lower for references of a higher level: {listing(names[against])}. A weight cannot be "
            "negative; if low values are the worrying ones, mark the slice as lower is worse."
        )
    return notes


def separates(problem: Problem) -> bool:
    """Whether some weights put every reference above all those of lower levels, by a linear programme."""
    from scipy.optimize import linprog  # slow to import

    x, levels = problem.x[problem.rows], np.unique(problem.levels, return_inverse=True)[1]
    n_slices, n_cuts = x.shape[1], levels.max()
    # The unknowns are the weights, the cuts, and the margin that each reference keeps from its cuts.
    over, under, cut = levels < n_cuts, levels > 0, np.eye(n_cuts)
    rows = np.vstack(
        [np.hstack([-x[over], cut[levels[over]]]), np.hstack([x[under], -cut[levels[under] - 1]])]
    )
    cost, total = np.r_[np.zeros(n_slices + n_cuts), -1], np.r_[np.ones(n_slices), np.zeros(n_cuts + 1)]
    best = linprog(cost, np.c_[rows, np.ones(len(rows))], np.zeros(len(rows)), total[None], [1])
    return bool(best.success and -best.fun > 1e-7)
