"""Figures of a user's model and its uncertainty."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rankwise import drawing
from rankwise.palette import COLOURS
from rankwise.toxpi.fitting.assessment import Assessment
from rankwise.toxpi.model import Model
from rankwise.toxpi.plots import GAP_COLOUR, TALLEST, WIDTH

MOST_POINTS = 1500
BLUE, RED, ORANGE, SKY = (COLOURS[at] for at in (0, 1, 3, 5))
MARKERS = {"Before the fit": "k|", "Starting rank": "k|", "GUI rank": "rx"}  # the others are blue dots
RANK = "Rank (1 is the highest)"


def gaps(model: Model) -> Figure:
    """Draw, for each slice of a `model`, the share of samples with gaps and the share that truly score 0.

    Examples
    --------
    >>> figure = gaps(Model.from_slices(pd.DataFrame({"Liver": [1, np.nan, 0]})))
    """
    zero = "Scored 0: the file does not say why" if model.inputs is None else "Complete, and scored 0"
    axes, left = _named_rows(model.weights.index), 0 * model.weights
    for label, cells, colour in (
        ("No input measured", model.missing == 1, GAP_COLOUR),
        ("Some inputs missing", model.missing % 1 > 0, ORANGE),
        (zero, model.missing + model.slices == 0, SKY),
    ):
        axes.barh(range(len(left)), 100 * cells.mean(), left=left, color=colour, label=label)
        left += 100 * cells.mean()
    return _finished(axes, "Share of the samples (%)")


def weight_intervals(result: Assessment) -> Figure:
    """Draw each weight in the `result` of `assess`: before the fit, and after it with its 90 % interval.

    Examples
    --------
    >>> from rankwise import toxpi
    >>> figure = weight_intervals(toxpi.assess(Model.from_slices(pd.DataFrame({"Liver": [1, 0]}))))
    """
    weights, fit = result.model.weights, result.fit
    axes = _named_rows(weights.index)
    if not fit:
        return _finished(axes, "Weight", {"Not fitted": weights})
    _intervals(axes, fit.weight_interval())
    return _finished(axes, "Weight", {"Before the fit": fit.prior_weights, "After the fit": weights})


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
    axes, complete = _named_rows(shown.index), shown["missing"] == 0
    if sensitivity is not None:
        _intervals(
            axes, sensitivity.reindex(shown.index)[["low", "high"]], "With other weights", "#f3d48f", 11
        )
    if "rank low" in shown:
        _intervals(axes, shown[["rank low", "rank high"]])
    axes.xaxis.get_major_locator().set_params(integer=True)
    points = {"Starting rank": shown.get("starting rank"), "GUI rank": shown.get("GUI rank")}
    points |= {"Fully measured": shown["rank"].where(complete), "Has gaps": shown["rank"].mask(complete)}
    return _finished(axes, RANK, points)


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


def _intervals(
    axes: Any, ends: pd.DataFrame, label: str = "90 % interval", colour: str = SKY, width: int = 4
) -> None:
    axes.hlines(range(len(ends)), *ends.to_numpy().T, colour, lw=width, label=label)


def _finished(axes: Any, name: str, points: dict[str, Any] | None = None) -> Figure:
    """Add each kind of point that has any values, the name of the axis, and the legend."""
    for label, values in (points or {}).items():
        if np.any(pd.notna(values)):
            axes.plot(
                values,
                range(len(values)),
                MARKERS.get(label, "oC0"),
                label=label,
                mfc="w" if label == "Has gaps" else None,
            )
    axes.set(xlabel=name, xlim=(0, None))
    axes.figure.legend(loc="outside lower center", ncols=3)
    return axes.figure
