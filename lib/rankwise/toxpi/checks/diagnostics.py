"""A fit laid out for its reader: tables, the statements that it does not meet, and notes."""

import numpy as np
import pandas as pd

from rankwise.checks import check_number, listing
from rankwise.toxpi import fit as fitting
from rankwise.toxpi.fit import Fit
from rankwise.toxpi.inputs import Problem, check_slices
from rankwise.toxpi.ranking import (
    Ints,
    Weights,
    check_weights,
    level_of_rank,
    rank_scores,
    weighted_scores,
)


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
    """The references' levels: by the posterior's cuts, or else the shares, or else their own order."""
    problem = fit.problem
    if fit.posterior is not None:
        return (fit.scores.to_numpy()[problem.rows, None] < fit.posterior.cuts.mean(axis=0)).sum(axis=1)
    if problem.sizes is not None:
        return level_of_rank(fit.ranks.to_numpy()[problem.rows], problem.sizes)
    return level_of_rank(rank_scores(fit.scores.to_numpy()[problem.rows]), np.bincount(problem.levels))


def slice_influence(slices: pd.DataFrame, weights: Weights, top: int = 10) -> pd.DataFrame:
    """How the `top` samples move when each slice is dropped and the other weights keep their ratios."""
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
    unmet = unmet_statements(fit).query("kind == 'comparison'")["statement"]
    if len(unmet):
        notes.append(
            f"The fit does not meet {len(unmet):,} of {len(problem.pairs):,} comparisons: {listing(unmet)}."
        )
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
