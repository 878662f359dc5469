"""Figures of a user's model and its uncertainty."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from rankwise import drawing
from rankwise.palette import COLOURS
from rankwise.toxpi.fitting.assessment import Assessment
from rankwise.toxpi.model import Model
from rankwise.toxpi.plots import GAP_COLOUR, TALLEST, WIDTH

MOST_POINTS = 1500
BLUE, RED, ORANGE, SKY = (COLOURS[at] for at in (0, 1, 3, 5))
RANK = "Rank (1 is the highest)"


def gaps(model: Model) -> Figure:
    """Draw, for each slice of a `model`, the share of samples with gaps and the share that truly score 0.

    Examples
    --------
    >>> figure = gaps(Model.from_slices(pd.DataFrame({"Liver": [1, np.nan, 0]})))
    """
    axes = _named_rows(model.weights.index)
    zero = "Scored 0: the file does not say why" if model.inputs is None else "Complete, and scored 0"
    parts = (
        ("No input measured", model.missing == 1, GAP_COLOUR),
        ("Some inputs missing", model.missing % 1 > 0, ORANGE),
        (zero, (model.missing == 0) & (model.slices == 0), SKY),
    )
    left = 0 * model.weights
    for label, cells, colour in parts:
        axes.barh(range(len(left)), cells.mean(), 0.7, left=left, color=colour, label=label)
        left += cells.mean()
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return _finished(axes, "Share of samples")


def weight_intervals(result: Assessment) -> Figure:
    """Draw each weight in the `result` of `assess`: before the fit, and after it with its 90 % interval.

    Examples
    --------
    >>> from rankwise import toxpi
    >>> figure = weight_intervals(toxpi.assess(Model.from_slices(pd.DataFrame({"Liver": [1, 0]}))))
    """
    weights, fit = result.model.weights, result.fit
    axes, places = _named_rows(weights.index), range(len(weights))
    if fit:
        axes.hlines(places, *fit.weight_interval().to_numpy().T, SKY, lw=4, label="90 % interval")
        axes.plot(fit.prior_weights, places, "ko", mfc="none", ms=8, label="Before the fit")
    axes.plot(weights, places, "o", color=BLUE, label="After the fit" if fit else "Not fitted")
    return _finished(axes, "Weight")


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
    shown = ranking.nsmallest(top, "rank")
    axes, places = _named_rows(shown.index), np.arange(len(shown))
    if sensitivity is not None:
        low, high = sensitivity.reindex(shown.index)[["low", "high"]].to_numpy().T
        axes.barh(places, high - low + 0.3, 0.7, left=low - 0.15, color="#f3d48f", label="With other weights")
    if "rank low" in shown:
        label = "90 % interval" if sensitivity is None else "90 % interval from gaps"
        axes.hlines(places, shown["rank low"], shown["rank high"], SKY, lw=4, label=label)
    for column, marker in ("starting rank", "k|"), ("GUI rank", "rx"):
        if column in shown:
            axes.plot(shown[column], places, marker, label=column[0].upper() + column[1:])
    for rows, face, label in (
        (shown["missing"] == 0, BLUE, "Fully measured"),
        (shown["missing"] > 0, "w", "Has gaps"),
    ):
        if rows.any():
            axes.plot(shown["rank"][rows], places[rows], "o", mec=BLUE, mfc=face, label=label)
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    return _finished(axes, RANK)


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
    shown = ranks.sort_values().index[:: 1 + len(ranks) // MOST_POINTS]
    levels = fit.references.groupby(fit.evidence.levels) if fit else known.groupby(known)
    rows = {f"Level {members.iloc[0]}": ranks[members.index] for _, members in islice(levels, 20)}
    rows |= {"Label next": ranks[list(suggested)], "New samples": [] if new is None else new["rank"]}
    rows = {drawing.wrap(label): list(marks) for label, marks in rows.items() if len(marks)}
    figure, axes = drawing.figure(size=(7, 3.8 + 0.22 * len(rows)))
    if fit:
        low, high = fit.rank_interval().loc[shown].to_numpy().T
        axes.hlines(scores[shown], low, high, "0.8", lw=1, label="90 % interval of the rank")
        axes.legend(loc="upper right")
    axes.plot(ranks[shown], scores[shown], ".", color=BLUE, ms=4)
    axes.set_ylabel("ToxPi score")
    if rows:
        axes.tick_params(labelbottom=False)
        axes = axes.inset_axes((0, -0.03 - 0.07 * len(rows), 1, 0.07 * len(rows)), sharex=axes)
        axes.eventplot(list(rows.values()), lineoffsets=range(len(rows)), linelengths=0.7, colors=RED, lw=1)
        axes.set(yticks=range(len(rows)), yticklabels=list(rows), ylim=(len(rows) - 0.5, -0.5))
    axes.set_xlabel(RANK)
    return figure


def _named_rows(names: pd.Index) -> Any:
    """A figure with a row for each name. It grows up to the height of a page, and then the names shrink."""
    labels = [drawing.wrap(name, 44) for name in names]
    height = len(labels) * (0.08 + 0.14 * max(label.count("\n") + 1 for label in labels))
    _, axes = drawing.figure(size=(WIDTH, min(height + 1.2, TALLEST)))
    axes.set_yticks(range(len(labels)), labels, fontsize=9 * min(1, (TALLEST - 1.2) / height))
    axes.set_ylim(len(labels) - 0.5, -0.5)
    return axes


def _finished(axes: Any, label: str) -> Figure:
    axes.set(xlabel=label, xlim=(0, None))
    axes.figure.legend(loc="outside lower center", ncols=3)
    return axes.figure
