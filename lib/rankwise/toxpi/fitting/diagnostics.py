"""A fit laid out for its reader: its tables, the statements that it does not meet, and notes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rankwise.checks import check_number, listing
from rankwise.kernels import Floats, Ints
from rankwise.toxpi.fitting.fit import Fit, unmeasured_notes
from rankwise.toxpi.fitting.posterior import between_cuts
from rankwise.toxpi.model import Model
from rankwise.toxpi.ranking import Weights, level_of_rank, rank_scores


def weight_table(fit: Fit, mass: float = 0.9) -> pd.DataFrame:
    """Tabulate each weight before and after a fit, rounded to `fit.digits` decimals.

    Parameters
    ----------
    fit : Fit
        The result of `fit_weights`.
    mass : float
        The share of the posterior that each interval holds.

    Returns
    -------
    DataFrame
        One row per slice, with the columns `start` and `weight`. A posterior adds `low` and `high`.

    Examples
    --------
    >>> from rankwise import toxpi
    >>> data = toxpi.simulate(slices=4, samples=100)
    >>> toxpi.weight_table(toxpi.fit_weights(data.slices, data.references()))["start"].tolist()
    [0.25, 0.25, 0.25, 0.25]
    """
    parts = [fit.prior_weights.rename("start"), fit.weights, fit.posterior and fit.weight_interval(mass)]
    return pd.concat(parts, axis=1).rename_axis("slice").round(fit.digits)


def ranking_table(fit: Fit, mass: float = 0.9) -> pd.DataFrame:
    """Tabulate every sample, starting from rank 1.

    Parameters
    ----------
    fit : Fit
        A fit by the method "posterior".
    mass : float
        The share of the posterior that each interval holds.

    Returns
    -------
    DataFrame
        Each sample's rank with its interval, score, label, probability of each level, and number of gaps.

    Examples
    --------
    >>> from rankwise import toxpi
    >>> data = toxpi.simulate(slices=3, samples=100, levels=2)
    >>> toxpi.ranking_table(toxpi.fit_weights(data.slices, data.references())).columns.tolist()
    ['rank', 'rank low', 'rank high', 'score', 'label', 'P(1)', 'P(2)', 'gaps']
    """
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
    """List the comparisons that a fit breaks, and the references that it puts in another level.

    Parameters
    ----------
    fit : Fit
        The result of `fit_weights`.

    Returns
    -------
    DataFrame
        One row per unmet statement: its `kind`, the `statement` in words, and what the `fit` gives instead.

    Examples
    --------
    >>> slices = pd.DataFrame({"Liver": [1, 0.5, 0]}, index=["A", "B", "C"])
    >>> from rankwise import toxpi
    >>> toxpi.unmet_statements(toxpi.fit_weights(slices, above=[("A", "B"), ("C", "B")]))
             kind  statement            fit
    0  comparison  C above B  ranks 3 and 2
    """
    ranks, names = fit.model.ranks.to_numpy(), fit.ranks.index
    unmet = [
        ("comparison", f"{names[a]} above {names[b]}", f"ranks {ranks[a]:.10g} and {ranks[b]:.10g}")
        for a, b in fit.pairs
        if ranks[a] >= ranks[b]
    ]
    for row, level, found in zip(fit.rows, fit.level_codes, _fitted_levels(fit), strict=True):
        if found != level:
            outcome = f"rank {ranks[row]:.10g}, in level {fit.level_names[found]}"
            unmet.append(("reference", f"{names[row]} in level {fit.level_names[level]}", outcome))
    return pd.DataFrame(unmet, columns=["kind", "statement", "fit"])


def _fitted_levels(fit: Fit) -> Ints:
    """The references' levels: by the posterior's cuts, or else by the shares, or else by their order."""
    scores = fit.scores.to_numpy()[fit.rows]
    if fit.posterior:
        return (scores[:, None] < fit.posterior.cuts.mean(axis=0)).sum(axis=1)
    if fit.sizes is not None:
        return level_of_rank(fit.ranks.iloc[fit.rows], fit.sizes)
    return level_of_rank(rank_scores(scores), np.bincount(fit.level_codes))


def slice_influence(slices: pd.DataFrame, weights: Weights, top: int = 10) -> pd.DataFrame:
    """Show how the highest samples move when each slice is dropped. Nothing is refitted.

    Parameters
    ----------
    slices : DataFrame
        The slice scores, such as `fit.filled`.
    weights : sequence or dict
        The slices' weights. Those that remain keep their ratios.
    top : int
        How many of the highest samples to follow.

    Returns
    -------
    DataFrame
        One row per slice: how many of the top samples stay there without it, how many ranks they move, and
        which sample then comes first.

    Examples
    --------
    >>> slices = pd.DataFrame({"Liver": [1, 0], "Kidney": [0, 1]}, index=["A", "B"])
    >>> slice_influence(slices, [3, 1], top=1)["then first"].to_dict()
    {'Liver': 'B', 'Kidney': 'A'}
    """
    model = Model.from_slices(slices, weights)
    ranks, rows = model.ranks.to_numpy(), []
    leaders = np.argsort(ranks, kind="stable")[: check_number("top", top, 1)]
    for column, weight in zip(model.x.T, model.weights, strict=True):
        after = rank_scores(model.scores.to_numpy() - weight * column)
        new_leaders, moves = np.argsort(after, kind="stable")[:top], np.abs(after - ranks)[leaders]
        rows.append(
            (np.isin(leaders, new_leaders).sum(), moves.mean(), moves.max(), slices.index[new_leaders[0]])
        )
    table = pd.DataFrame(rows, slices.columns, ["stay in the top", "mean move", "largest move", "then first"])
    return table.rename_axis("slice").sort_values("mean move", ascending=False, kind="stable")


def fit_notes(fit: Fit) -> list[str]:
    """Say what a reader of a fit should know.

    The notes cover slices that run against the levels, chains that did not converge, unmet comparisons,
    unmeasured samples and slices, perfect separation, constant or duplicate slices, overruled shares, and
    too little evidence.

    Parameters
    ----------
    fit : Fit
        The result of `fit_weights`.

    Returns
    -------
    list of str
        Plain sentences, with the most serious first.

    Examples
    --------
    >>> from rankwise import toxpi
    >>> data = toxpi.simulate(slices=3, samples=100)
    >>> toxpi.fit_notes(toxpi.fit_weights(data.slices, data.references()))
    ['The references separate perfectly: ...']
    """
    return [*fit.cautions(), *unmeasured_notes(fit.model), *_slice_notes(fit), *_statement_notes(fit)]


def _slice_notes(fit: Fit) -> Iterator[str]:
    names = fit.weights.index
    if len(empty := names[(fit.model.missing == 1).all()]):
        yield f"No sample has a measurement of {listing(empty)}, which therefore changes no rank."
    if not fit.has_two_levels:
        return
    if len(against := names[fit.trends() < -2]):
        yield (
            f"References of more concern have lower scores in {listing(against, 12)}. A weight cannot be "
            "negative, so if low values are the worrying ones there, name the slice in `lower_is_worse`."
        )
    x = fit.model.x[fit.rows]
    if _separable(x, fit.level_codes):
        yield (
            "The references separate perfectly: some weights put all of them in order, and then many "
            "others do too. Trust the intervals more than any one set of weights."
        )
    if len(constant := names[np.ptp(x, axis=0) == 0]):
        yield (
            f"All references have the same score in {listing(constant)}, so their labels say nothing "
            "directly about the weight of such a slice. Label a sample that differs in it."
        )
    alike = np.argwhere(np.triu(pd.DataFrame(x).corr(), 1) > 0.995)
    if twins := [f"{names[b]} duplicates {names[a]}" for a, b in alike]:
        yield (
            f"Among the references, {listing(twins)}. Only the sum of such a pair's weights is learnt, and "
            "the pair counts twice in the prior. Merge them, or label samples in which they differ."
        )


def _statement_notes(fit: Fit) -> Iterator[str]:
    if len(unmet := unmet_statements(fit).query("kind == 'comparison'")["statement"]):
        yield f"The fit does not meet {len(unmet):,} of {len(fit.pairs):,} comparisons: {listing(unmet)}."
    if fit.posterior and fit.shares:
        scores = next(fit.posterior.drawn_scores(fit.weights.to_numpy()[None]))
        found = between_cuts((scores[:, None] > fit.posterior.cuts.mean(axis=0)).mean(axis=0))
        if np.abs(found - fit.shares).max() > 0.05 + 1 / np.sqrt(len(scores)):
            yield (
                "The references, or tied scores, overrule the shares: the levels hold "
                f"{', '.join(f'{share:.0%}' for share in found)} of the samples. Revise or omit `shares`."
            )
    if unused := [name for at, name in enumerate(fit.level_names) if at not in fit.level_codes]:
        yield f"No reference has the level {listing(unused)}, so its probabilities are a guess."
    if (count := len(fit.rows) + len(fit.pairs)) < 3 * len(fit.weights):
        yield (
            f"With {len(fit.weights)} slices, {count} is a small number of references and comparisons, so "
            "the weights owe much to the prior. Aim for five or more per slice."
        )


def _separable(x: Floats, levels: Ints) -> bool:
    """Whether some weights put every reference above all those of lower levels, by a linear programme."""
    from scipy.optimize import linprog  # slow to import

    levels = np.unique(levels, return_inverse=True)[1]
    cuts = np.eye(levels.max() + 2)  # one above each level, and one below the lowest
    # The unknowns are weights of any size and the cuts. Each score must be 1 or more below its upper cut.
    rows = np.block([[x, -cuts[levels]], [-x, cuts[levels + 1]]])
    return bool(linprog(np.ones(rows.shape[1]), rows, np.repeat([-1, 0], len(x))).success)
