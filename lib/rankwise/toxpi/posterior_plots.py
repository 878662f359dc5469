"""Figures of a user's model and its uncertainty."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from rankwise import drawing
from rankwise.drawing import COLOURS, short
from rankwise.toxpi.assessment import Assessment
from rankwise.toxpi.model import Model
from rankwise.toxpi.plots import GAP_COLOUR

MOST_POINTS = 1500
LEVEL_COLOURS = [COLOURS[at] for at in (1, 3, 0, 2, 4, 5, 8)]


def gaps(model: Model) -> Figure:
    """For each slice, the samples that lack its inputs, and those that truly are the lowest."""
    figure, axes = _named_rows(model.weights.index)
    zero = "Scored 0: the file does not say why" if model.inputs is None else "Complete, and scored 0"
    parts = {
        "No input measured": (model.missing == 1, GAP_COLOUR),
        "Some inputs missing": ((model.missing > 0) & (model.missing < 1), COLOURS[3]),
        zero: ((model.missing == 0) & (model.slices == 0), COLOURS[5]),
    }
    left = np.zeros(len(model.weights))
    for label, (cells, colour) in parts.items():
        axes.barh(range(len(left)), cells.mean(), 0.7, left=left, color=colour, label=label)
        left = left + cells.mean().to_numpy()
    axes.set(xlabel="Share of samples", xlim=(0, max(0.1, 1.05 * left.max())))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def weight_intervals(result: Assessment) -> Figure:
    """Each weight before the fit, and after it with its 90 % interval."""
    weights, fit = result.model.weights, result.fit
    figure, axes = _named_rows(weights.index)
    places = np.arange(len(weights))
    if fit:
        axes.hlines(
            places, *fit.weight_interval().T.to_numpy(), color=COLOURS[5], lw=4, label="90 % interval"
        )
        axes.plot(fit.prior_weights, places, "o", mfc="none", mec="black", ms=8, label="Before the fit")
    axes.plot(weights, places, "o", color=COLOURS[0], label="After the fit" if fit else "Not fitted")
    axes.set(xlabel="Weight", xlim=(0, None))
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def top_ranks(ranking: pd.DataFrame, top: int = 20) -> Figure:
    """The highest samples by name, with their intervals, from `result.ranking()` or `saved.score(...)`."""
    shown = ranking.nsmallest(top, "rank")
    figure, axes = _named_rows(shown.index)
    places, has_gaps = np.arange(len(shown)), shown["missing"].to_numpy() > 0
    if "rank low" in shown:
        axes.hlines(
            places, shown["rank low"], shown["rank high"], color=COLOURS[5], lw=4, label="90 % interval"
        )
    for rows, face, label in ((~has_gaps, COLOURS[0], "Fully measured"), (has_gaps, "white", "Has gaps")):
        if rows.any():
            axes.plot(shown["rank"][rows], places[rows], "o", mec=COLOURS[0], mfc=face, label=label)
    axes.set(xlabel="Rank (1 is the highest)", xlim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def rank_plot(result: Assessment, suggested: Sequence[object] = ()) -> Figure:
    """Score against rank, with 90 % rank intervals, the references by level, and suggested samples."""
    figure, axes = drawing.figure(size=(7, 4.2))
    ranks, scores = result.model.ranks, result.model.scores
    shown = ranks.sort_values().index[np.unique(np.linspace(0, len(ranks) - 1, MOST_POINTS).astype(int))]
    if result.fit:
        low, high = result.fit.rank_interval().loc[shown].T.to_numpy()
        axes.hlines(scores[shown], low, high, color="#c4c4c4", lw=1, label="90 % of ranks")
    axes.plot(ranks[shown], scores[shown], ".", color="#555555", ms=2, label="Samples")
    known = result.fit.references if result.fit else result.references
    for at, level in enumerate((result.fit.level_names if result.fit else known.unique())[:20]):
        own, colour = known.index[known == level], LEVEL_COLOURS[at % len(LEVEL_COLOURS)]
        label = f"Level {short(level)}"
        axes.plot(ranks[own], scores[own], "^sovDP"[at % 6], color=colour, mec="white", ms=7, label=label)
    if picked := list(suggested):
        axes.plot(ranks[picked], scores[picked], "o", mfc="none", mec="black", ms=10, label="Label next")
    axes.set(xlabel="Rank (1 is the highest)", ylabel="ToxPi score")
    axes.locator_params(nbins=5)
    axes.legend(loc="upper right", fontsize=8)
    return figure


def _named_rows(names: pd.Index) -> tuple[Figure, Axes]:
    """A figure that grows by a line for each name, so that all stay legible."""
    figure, axes = drawing.figure(size=(7.5, 1.2 + 0.21 * len(names)))
    axes.set_yticks(range(len(names)), [short(name, 44) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    return figure, axes
