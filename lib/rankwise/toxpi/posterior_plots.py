"""Figures of a user's model and its uncertainty, and of the posterior's trials against the GA."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from rankwise import drawing
from rankwise.drawing import COLOURS
from rankwise.toxpi.assessment import Assessment
from rankwise.toxpi.model import Model
from rankwise.toxpi.plots import GAP_COLOUR, short

MOST_POINTS = 1500


def gaps(model: Model) -> Figure:
    """For each slice, the samples that score 0 for lack of data, and those that truly are the lowest."""
    figure, axes = drawing.figure(size=(7.5, _height(model)))
    absent = model.missing == 1
    zero = "Scored 0: the file does not say why" if model.inputs is None else "Complete, and scored 0"
    parts = {
        "No input: scored 0": (absent, GAP_COLOUR),
        "Some inputs missing": ((model.missing > 0) & ~absent, COLOURS[3]),
        zero: ((model.missing == 0) & (model.slices == 0), COLOURS[5]),
    }
    left = np.zeros(len(model.weights))
    for label, (cells, colour) in parts.items():
        axes.barh(range(len(left)), cells.mean(), 0.7, left=left, color=colour, label=label)
        left = left + cells.mean().to_numpy()
    _name_slices(axes, model)
    axes.set(xlabel="Share of samples", xlim=(0, max(0.1, 1.05 * left.max())))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def weight_intervals(result: Assessment) -> Figure:
    """Each weight with its 90 % interval."""
    figure, axes = drawing.figure(size=(7, _height(result.model)))
    _draw_weights(axes, result)
    return figure


def rank_plot(result: Assessment, suggested: Sequence[object] = ()) -> Figure:
    """Score against rank, with 90 % rank intervals, the references by level, and suggested samples."""
    figure, axes = drawing.figure(size=(7, 4.2))
    _draw_ranks(axes, result, suggested)
    return figure


def overview(result: Assessment, suggested: Sequence[object] = (), title: str = "") -> Figure:
    """The weights beside the rank plot, laid out by hand so that a widget redraws quickly."""
    figure, (left, right) = drawing.figure(1, 2, (9, max(3.4, _height(result.model))), width_ratios=(2, 3))
    figure.set_layout_engine(None)
    figure.subplots_adjust(0.21, 0.5 / figure.get_figheight(), 0.98, 0.93, 0.25)
    right.set_title(title, loc="right", color=COLOURS[1], weight="bold", fontsize=9)
    _draw_weights(left, result, 26)
    _draw_ranks(right, result, suggested)
    return figure


def gains(trials: Mapping[str, pd.DataFrame]) -> Figure:
    """The posterior's error against the GA's, trial by trial. Each table has columns `ga` and `posterior`."""
    figure, axes = drawing.figure(1, len(trials), (2.3 * len(trials) + 0.4, 2.9), squeeze=False)
    for ax, (name, table) in zip(axes[0], trials.items(), strict=True):
        top = 105 * table[["ga", "posterior"]].max(axis=None)
        ax.plot([0, top], [0, top], color="#999999", lw=0.8)
        ax.plot(100 * table["ga"], 100 * table["posterior"], "o", ms=3.5, alpha=0.7)
        ax.set(title=name, xlabel="GA's error (%)", xlim=(0, top), ylim=(0, top), aspect="equal")
    axes[0, 0].set_ylabel("Posterior's error (%)")
    return figure


def label_curves(curves: Mapping[str, pd.DataFrame]) -> Figure:
    """Mean rank error against the number of labels: a row for each table from `trials.label_curves`."""
    columns = max(table["wrong"].nunique() for table in curves.values())
    size = (3.8 * columns, 2.6 * len(curves) + 0.4)
    figure, axes = drawing.figure(len(curves), columns, size, sharey="row", squeeze=False)
    for row, (name, table) in zip(axes, curves.items(), strict=True):
        for ax, (wrong, part) in zip(row, table.groupby("wrong"), strict=False):
            for (strategy, own), marker in zip(part.groupby("strategy"), "s^o", strict=False):
                ax.plot(100 * own.groupby("labels")["error"].mean(), marker=marker, ms=4, label=strategy)
            ax.set(title=f"{name}, {wrong:.0%} of labels wrong", xlabel="Labelled samples")
        row[0].set(ylabel="Rank error (%)", ylim=(0, None))
    figure.legend(handles=axes[0, 0].lines, loc="outside lower center", ncols=3)
    return figure


def _height(model: Model) -> float:
    return 1.1 + 0.25 * min(len(model.weights), 100)


def _name_slices(axes: Axes, model: Model, length: int = 44) -> None:
    axes.set_yticks(range(len(model.weights)), [short(name, length) for name in model.weights.index])
    axes.set_ylim(len(model.weights) - 0.5, -0.5)


def _draw_weights(axes: Axes, result: Assessment, length: int = 44) -> None:
    table = result.weights()
    places, colours = range(len(table)), result.model.colours or drawing.colours(len(table))
    axes.axvline(1 / len(table), color="#999999", ls="--", lw=0.8)
    if result.fit:
        axes.hlines(places, table["low"], table["high"], colors=colours, lw=3)
    axes.scatter(table["weight"], places, 40, colours, edgecolors="black", zorder=3)
    _name_slices(axes, result.model, length)
    axes.set(xlabel="Weight, with 90 % interval" if result.fit else "Weight (not fitted)", xlim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(4))


def _draw_ranks(axes: Axes, result: Assessment, suggested: Sequence[object]) -> None:
    ranks, scores = result.model.ranks, result.model.scores
    shown = ranks.sort_values().index[np.unique(np.linspace(0, len(ranks) - 1, MOST_POINTS).astype(int))]
    if result.fit:
        low, high = result.fit.rank_interval().loc[shown].T.to_numpy()
        axes.hlines(scores[shown], low, high, color="#c4c4c4", lw=1, label="90 % of ranks")
    axes.plot(ranks[shown], scores[shown], ".", color="#555555", ms=2)
    known = result.fit.references if result.fit else result.references
    for at, level in enumerate((result.fit.level_names if result.fit else known.unique())[:20]):
        own, colour = known.index[known == level], COLOURS[(1, 3, 0, 2, 4, 5, 8)[at % 7]]
        label = f"Level {short(level)}"
        axes.plot(ranks[own], scores[own], "^sovDP"[at % 6], color=colour, mec="white", ms=7, label=label)
    if picked := list(suggested):
        axes.plot(ranks[picked], scores[picked], "o", mfc="none", mec="black", ms=10, label="Label next")
    axes.set(xlabel="Rank (1 is the highest)", ylabel="ToxPi score")
    axes.locator_params(nbins=5)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper right", fontsize=8)
