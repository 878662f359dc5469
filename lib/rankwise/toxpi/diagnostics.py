"""Reasons to doubt a fit: references that the others contradict, and slices that they cannot weigh."""

import numpy as np
import pandas as pd

from rankwise.checks import listing
from rankwise.runs import run_units
from rankwise.toxpi.fit import NOT_CONVERGED, REVERSED, Fit, level_trends, seems_reversed
from rankwise.toxpi.inputs import Problem
from rankwise.toxpi.posterior import sample_posterior
from rankwise.toxpi.ranking import Floats

DOUBTFUL = 0.1  # a label looks wrong if the other references give it less chance than this
ENOUGH_DRAWS = 500  # of the thousand
MOST_REFITS = 40


def leave_one_out(fit: Fit, seed: int = 0) -> pd.DataFrame:
    """For each reference: the level that the others predict, their chance of its label, and the verdicts.

    Dividing each draw by a reference's likelihood removes that reference. Where this leaves few effective
    draws, the chains are run again without it.
    """
    problem, posterior = fit.problem, fit.sampled()
    n, n_levels = len(problem.rows), len(problem.level_names)
    chances, effective = np.empty((n, n_levels)), np.empty(n)
    for at, (row, level) in enumerate(zip(problem.rows, problem.levels, strict=True)):
        own = posterior.chances(row)
        ratios = 1 / ((1 - posterior.wrong) * own[level] + posterior.wrong / n_levels)
        chances[at], effective[at] = own @ ratios / ratios.sum(), ratios.sum() ** 2 / (ratios @ ratios)
    weak = [
        at for at in np.argsort(effective)[: MOST_REFITS if n < 1000 else 0] if effective[at] < ENOUGH_DRAWS
    ]
    refits = run_units(_without, weak, label="Leaving references out", shared=(problem, seed), cache=False)
    for at, refit in zip(weak, refits, strict=True):
        chances[at] = refit
    best, chance = chances.argmax(axis=1), chances[np.arange(n), problem.levels]
    table = fit.references.to_frame("label").rename_axis("sample")
    table["predicted"] = [problem.level_names[level] for level in best]
    return table.assign(
        chance=chance, agrees=best == problem.levels, doubtful=(chance < DOUBTFUL) & (best != problem.levels)
    )


def _without(problem: Problem, seed: int, at: int) -> Floats:
    rows, levels = np.delete(problem.rows, at), np.delete(problem.levels, at)
    refit = sample_posterior(problem.x, rows, levels, len(problem.level_names), problem.sizes, seed)
    return refit.chances(problem.rows[at]).mean(axis=1)


def ranking_table(fit: Fit, mass: float = 0.9) -> pd.DataFrame:
    """Every sample from rank 1: score, rank with its interval, label, and the probability of each level."""
    parts = [
        fit.ranks,
        fit.rank_interval(mass).add_prefix("rank "),
        fit.scores,
        fit.references.astype(object).reindex(fit.ranks.index, fill_value="").rename("label"),
        fit.level_probabilities().round(3).rename(columns="P({})".format),
    ]
    return pd.concat(parts, axis=1).rename_axis("sample").sort_values("rank", kind="stable")


def grave_notes(fit: Fit) -> list[str]:
    """Reasons not to use this fit as it stands."""
    unsettled = fit.posterior is not None and not fit.converged
    return [REVERSED] * seems_reversed(fit.problem) + [NOT_CONVERGED] * unsettled


def fit_notes(fit: Fit) -> list[str]:
    """What a reader of this fit should know, in plain sentences."""
    problem, notes = fit.problem, grave_notes(fit)
    x, names = problem.x[problem.rows], problem.slice_names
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
    if twins := [
        f"{names[b]} duplicates {names[a]}" for a, b in np.argwhere(np.triu(z.T @ z / len(z), 1) > 0.995)
    ]:
        notes.append(
            f"Over the references, {listing(twins)}. Only the sum of such a pair's weights is learnt, and "
            "the pair counts twice in the prior; merge them, or label samples in which they differ."
        )
    if (against := level_trends(x, problem.levels) < -2).any():
        notes.append(
            f"Lower for references of a higher level: {listing(names[against])}. A weight cannot be "
            "negative; if low values are the worrying ones, mark the slice as lower is worse."
        )
    if fit.posterior is not None and fit.shares is not None:
        above = (fit.scores.to_numpy()[:, None] > fit.posterior.cuts.mean(axis=0)).mean(axis=0)
        found = np.diff(above, prepend=0, append=1)
        if np.abs(found - fit.shares).max() > 0.05 + 1 / np.sqrt(len(fit.scores)):
            notes.append(
                f"The references, or tied scores, overrule the shares: the levels hold "
                f"{', '.join(f'{share:.0%}' for share in found)} of the samples. "
                "Revise or omit the shares."
            )
    if empty := [name for at, name in enumerate(problem.level_names) if at not in problem.levels]:
        notes.append(f"No reference has the level {listing(empty)}, so its probabilities are a guess.")
    if len(x) < 3 * len(names):
        notes.append(
            f"{len(x)} references for {len(names)} slices is few: the weights owe much to the prior. "
            "Aim for five or more a slice."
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
