"""Figures of a user's model and its uncertainty."""

from collections.abc import Sequence
from itertools import islice

import pandas as pd
from matplotlib.figure import Figure

from rankwise import drawing
from rankwise.toxpi.fitting.assessment import Assessment
from rankwise.toxpi.model import Model
from rankwise.toxpi.plots import GAP_COLOUR

MOST_POINTS = 1500
RANK = "Rank (1 is the highest)"


def gaps(model: Model) -> Figure:
    """Draw, for each slice of a `model`, the share of samples with gaps and the share that truly score 0.

    Examples
    --------
    >>> figure = gaps(Model.from_slices(pd.DataFrame({"Liver": [1, None, 0]})))
    """
    zero = "Scored 0: the file does not say why" if model.inputs is None else "Complete, and scored 0"
    axes, left = drawing.panel(0.9, xlabel="Share of the samples (%)"), 0
    rows = drawing.name_rows(axes, model.weights.index)
    for label, cells, colour in (
        ("No input measured", model.missing == 1, GAP_COLOUR),
        ("Some inputs missing", model.missing % 1 > 0, "C3"),
        (zero, model.missing + model.slices == 0, "C5"),
    ):
        shares = 100 * cells.mean()
        axes.barh(rows, shares, left=left, color=colour, label=label)
        left += shares
    return drawing.with_legend(axes)


def weight_intervals(result: Assessment) -> Figure:
    """Draw each weight in the `result` of `assess`: before the fit, and after it with its 90 % interval.

    Examples
    --------
    >>> from rankwise import toxpi
    >>> figure = weight_intervals(toxpi.assess(Model.from_slices(pd.DataFrame({"Liver": [1, 0]}))))
    """
    weights, fit, axes = result.model.weights, result.fit, drawing.panel(0.9, xlabel="Weight")
    rows = drawing.name_rows(axes, weights.index)
    if fit:
        axes.hlines(rows, "low", "high", "C5", lw=4, label="90 % interval", data=fit.weight_interval())
        axes.plot(fit.prior_weights, rows, "k|", label="Before the fit")
    axes.plot(weights, rows, "o", label="After the fit" if fit else "Not fitted")
    axes.set_xlim(0)
    return drawing.with_legend(axes)


def top_ranks(ranking: pd.DataFrame, top: int = 20, *, sensitivity: pd.DataFrame | None = None) -> Figure:
    """Draw the highest samples by name, with their intervals and any starting rank or GUI rank.

    Parameters
    ----------
    ranking : DataFrame
        The result of `result.ranking()` or of `saved.score(...)`.
    top : int
        How many samples to draw.
    sensitivity : DataFrame, optional
        The result of `rank_sensitivity`, which is drawn as a wide bar behind each sample.

    Examples
    --------
    >>> figure = top_ranks(pd.DataFrame({"rank": [1, 2], "missing": [0, 0.5]}, ["A", "B"]))
    """
    shown, axes = ranking.nsmallest(top, "rank"), drawing.panel(0.9, xlabel=RANK)
    rows = drawing.name_rows(axes, shown.index)
    if sensitivity is not None:
        moved = sensitivity.reindex(shown.index)
        axes.hlines(rows, "low", "high", "#f3d48f", lw=11, label="With other weights", data=moved)
    if "rank low" in shown:
        axes.hlines(rows, "rank low", "rank high", "C5", lw=4, label="90 % interval", data=shown)
    if "starting rank" in shown:
        axes.plot(shown["starting rank"], rows, "k|", label="Starting rank")
    if "GUI rank" in shown:
        axes.plot(shown["GUI rank"], rows, "rx", label="GUI rank")
    axes.plot(shown["rank"], rows, "o", label="Fully measured")
    if shown["missing"].any():
        axes.plot(shown["rank"].where(shown["missing"] > 0), rows, "C0o", mfc="white", label="Has gaps")
    axes.locator_params("x", integer=True)
    axes.set_xlim(0)
    return drawing.with_legend(axes)


def rank_plot(
    result: Assessment, suggested: Sequence[object] = (), *, new: pd.DataFrame | None = None
) -> Figure:
    """Draw score against rank. Underneath, each level has a row of its own that marks its references.

    Parameters
    ----------
    result : Assessment
        The result of `assess`. After a fit, the ranks have their 90 % intervals.
    suggested : list
        Samples to mark as the next to label.
    new : DataFrame, optional
        New samples to mark, from `saved.score(...)`.

    Examples
    --------
    >>> from rankwise import toxpi
    >>> figure = rank_plot(toxpi.assess(Model.from_slices(pd.DataFrame({"Liver": [1, 0]}))), [0])
    """
    fit, ranks, scores, known = result.fit, result.model.ranks, result.model.scores, result.references
    axes = drawing.panel(3.8, ylabel="ToxPi score")
    shown = ranks.sort_values().index[:: 1 + len(ranks) // MOST_POINTS]
    axes.plot(ranks[shown], scores[shown], ".", ms=4, zorder=3)
    if fit:
        ends = fit.rank_interval().loc[shown]
        axes.hlines(scores[shown], ends.low, ends.high, "0.8", lw=1, label="90 % interval of the rank")
        axes.legend(loc="upper right")
    levels = fit.references.groupby(fit.level_codes) if fit else known.groupby(known)
    marks = {f"Level {members.iloc[0]}": ranks[members.index] for _, members in islice(levels, 20)}
    if len(suggested):
        marks["Label next"] = ranks[list(suggested)]
    if new is not None:
        marks["New samples"] = new["rank"]
    if marks:
        axes.tick_params(labelbottom=False)
        height = 0.07 * len(marks)
        axes = axes.inset_axes((0, -0.03 - height, 1, height), sharex=axes)
        rows = drawing.name_rows(axes, marks, 24)
        axes.eventplot(list(marks.values()), lineoffsets=rows, linelengths=0.7, colors="C1", lw=1)
    axes.set_xlabel(RANK)
    return axes.figure
