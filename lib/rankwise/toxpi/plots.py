"""ToxPi profiles, in which a slice's angle is its weight and its radius is its score."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from math import ceil
from typing import Any
from unicodedata import east_asian_width

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch, Wedge
from scipy.cluster import hierarchy

from rankwise import drawing
from rankwise.palette import COLOURS
from rankwise.toxpi.clusters import tree
from rankwise.toxpi.model import Model

GAP_COLOUR = "#444444"
WIDTH, TALLEST = 7.5, 9  # inches; a taller figure would not fit a printed page
CELL = 2.6  # the width of a profile's cell, in units of its radius
LINE = 0.2  # the height of a line of text, in the same units


def profile(
    scores: pd.Series,
    weights: pd.Series,
    missing: pd.DataFrame | None = None,
    colours: Sequence[str] | None = None,
) -> Figure:
    """Draw the profile of one sample.

    Parameters
    ----------
    scores : Series
        The sample's slice scores, such as `model.filled.loc[name]`.
    weights, missing, colours
        These mean the same as in `ranked_profiles`.

    Examples
    --------
    >>> scores = pd.Series({"Liver": 1, "Kidney": 0.4}, name="A")
    >>> figure = profile(scores, pd.Series({"Liver": 3, "Kidney": 1}))
    """
    score = scores @ weights / weights.sum()  # with a gap, it would depend on the rest of the table
    label = drawing.wrap(scores.name, 40) + ("" if np.isnan(score) else f"\nscore {score:.3f}")
    return _grid(_part(scores.to_frame().T, weights, colours, missing), [label], 1)


def ranked_profiles(
    slices: pd.DataFrame,
    weights: pd.Series,
    top: int = 12,
    columns: int = 4,
    samples: Sequence[object] | None = None,
    missing: pd.DataFrame | None = None,
    colours: Sequence[str] | None = None,
) -> Figure:
    """Draw a grid of profiles in order of rank, with a legend. A gap is drawn as it is scored.

    Parameters
    ----------
    slices : DataFrame
        The slice scores of all the samples.
    weights : Series
        The weight of each slice.
    top : int
        How many of the highest samples to draw.
    columns : int
        How many profiles stand side by side. Past 16 profiles there may be more, so that they fit a page.
    samples : list, optional
        The samples to draw, in place of the highest.
    missing : DataFrame, optional
        The share of each slice's inputs that are missing, as in `model.missing`. A dark rim marks it.
    colours : list of str, optional
        A colour for each slice.

    Examples
    --------
    >>> slices = pd.DataFrame({"Liver": [1, 0.2], "Kidney": [0, 1]}, index=["A", "B"])
    >>> figure = ranked_profiles(slices, pd.Series({"Liver": 3, "Kidney": 1}))
    """
    model = Model.from_slices(slices, weights)
    ranks = model.ranks.nsmallest(top) if samples is None else model.ranks.loc[list(samples)].sort_values()
    labels = [
        f"{_name(name)}\nrank {rank:.10g}, score {model.scores[name]:.2f}" for name, rank in ranks.items()
    ]
    shown = _part(
        model.filled.loc[ranks.index], weights, colours, model.missing if missing is None else missing
    )
    return _grid(shown, labels, columns)


def cluster_means(model: Model, clusters: pd.Series) -> Figure:
    """Draw the mean profile of each cluster, with its size and its highest sample.

    Parameters
    ----------
    model : Model
        The samples and their weights.
    clusters : Series
        Each sample's cluster, from `cluster_profiles`.

    Examples
    --------
    >>> model = Model.from_slices(pd.DataFrame({"Liver": [1, 0.2, 0], "Kidney": [0, 1, 1]}))
    >>> figure = cluster_means(model, pd.Series([1, 2, 2]))
    """
    labels = [_group_label(clusters, scores, 22) for _, scores in model.scores.groupby(clusters)]
    return _grid(_part(model.filled.groupby(clusters).mean(), model.weights, model.colours), labels, 4)


def dendrogram(model: Model, clusters: pd.Series, leaves: int = 12, seed: int = 0) -> Figure:
    """Draw the tree of complete linkage on slice scores times weights, with a profile at each leaf.

    Parameters
    ----------
    model : Model
        The samples and their weights. Past 5,000 samples, the tree is that of a random 5,000.
    clusters : Series
        Each sample's cluster, from `cluster_profiles` with the method "complete". It labels the leaves.
    leaves : int
        The most leaves to draw. With more samples, a leaf is a group of them and shows their mean profile.
    seed : int
        The seed that was given to `cluster_profiles`.

    Examples
    --------
    >>> model = Model.from_slices(pd.DataFrame({"Liver": [1, 0.2, 0], "Kidney": [0, 1, 1]}))
    >>> figure = dendrogram(model, pd.Series([1, 2, 2]))
    """
    rows, merges = tree(model.x * model.weights.to_numpy(), "complete", seed)
    drawn = hierarchy.dendrogram(merges, leaves, "lastp", no_plot=True)
    sizes = np.r_[np.ones(len(rows)), merges[:, 3]].astype(int)[drawn["leaves"]]
    groups = np.split(rows[hierarchy.leaves_list(merges)], sizes.cumsum()[:-1])
    means = _part(
        pd.DataFrame([model.filled.iloc[group].mean() for group in groups]), model.weights, model.colours
    )
    axes, size = _with_legend(means, 0.55 * len(groups))
    # SciPy puts the leaves at 5, 15, 25 and so on. Here they are 2.5 apart, and the root is at the left.
    depths = np.array(drawn["dcoord"]).T
    axes.plot(-1.3 - 12 * depths / (depths.max() or 1), np.array(drawn["icoord"]).T / -4 + 1.25, "0.4", lw=1)
    for place, group in enumerate(groups):
        label = _group_label(clusters, model.scores.iloc[group], 60)
        axes.text(1.5, -2.5 * place, label, va="center", fontsize=size)
        _draw(axes, means, place, (0, -2.5 * place))
    axes.set(xlim=(-14, 19), ylim=(1.25 - 2.5 * len(groups), 1.25))
    return axes.figure


def draw_profiles(axes: Axes, model: Model, labels: Sequence[str], columns: int, size: float = 8) -> None:
    """Draw the profile of each sample in a grid, with its label underneath."""
    height = _cell_height(labels)
    for at, label in enumerate(labels):
        x, y = CELL * (at % columns), -height * (at // columns)
        _draw(axes, model, at, (x, y))
        axes.text(x, y - 1.18, label, ha="center", va="top", fontsize=size)
    axes.set(xlim=(-CELL / 2, CELL * (columns - 0.5)), ylim=(y + 1.2 - height, 1.2))


def legend_entries(model: Model, width: int = 46) -> list[Patch]:
    """Each slice's colour, weight and name, and the meaning of a rim if any profile has one."""
    entries = [
        Patch(color=colour, label=drawing.wrap(f"{weight:.0%} {name}", width))
        for (name, weight), colour in zip(model.weights.items(), cycle(model.colours or COLOURS))
    ]
    return entries + [Patch(color=GAP_COLOUR, label="Rim: share of inputs missing")] * int(
        model.missing.any(axis=None)
    )


def _draw(axes: Axes, model: Model, row: int, centre: tuple[float, float]) -> None:
    """Draw one profile of radius 1. The slices go clockwise from the top."""
    angles = 360 * model.weights.to_numpy()
    starts = 90 + angles - angles.cumsum()
    parts: list[Patch] = [Circle(centre, 1, fc="#f0f0f0", lw=0)]
    slices = zip(starts, angles, model.x[row], model.missing.iloc[row], cycle(model.colours or COLOURS))
    for start, angle, score, gap, colour in slices:
        edge = min(0.5, angle / 60)  # a full edge would hide a thin slice
        parts.append(Wedge(centre, score, start - angle, start, fc=colour, ec="white", lw=edge))
        if gap:
            parts.append(Wedge(centre, 1.12, start - angle * gap, start, width=0.09, fc=GAP_COLOUR, lw=0))
    axes.add_collection(PatchCollection(parts, match_original=True), autolim=False)
    axes.set_aspect("equal")
    axes.set_axis_off()


def _part(
    slices: pd.DataFrame, weights: pd.Series, colours: Any, missing: pd.DataFrame | None = None
) -> Model:
    """A model of just the profiles that are to be drawn."""
    model = replace(Model.from_slices(slices, weights, "zero"), colours=tuple(colours or ()))
    return model if missing is None else replace(model, missing=missing.loc[slices.index])


def _grid(model: Model, labels: list[str], columns: int) -> Figure:
    columns = min(columns, len(labels)) if len(labels) <= 16 else max(columns, ceil(len(labels) ** 0.5))
    scale = 4 / max(columns, 4)  # the text keeps its proportion to the profiles
    axes, size = _with_legend(model, 0.7 * scale * _cell_height(labels) * ceil(len(labels) / columns))
    draw_profiles(axes, model, labels, columns, scale * size)
    return axes.figure


def _cell_height(labels: Sequence[str]) -> float:
    return CELL + LINE * max(len(label.splitlines()) for label in labels)


def _with_legend(model: Model, inches: float) -> tuple[Any, float]:
    """Axes of this height over a legend, and the size of text. Both shrink if they would not fit a page."""
    figure, axes = drawing.figure()
    columns = max(2, ceil((len(model.weights) / 12) ** 0.5))
    for size in 8 * 0.9 ** np.arange(16):  # smaller text also puts more letters on each line of the legend
        entries = legend_entries(model, int(780 / columns / size) - 4)
        lines = sum(1.5 + 1.2 * str(entry.get_label()).count("\n") for entry in entries)
        below = 0.5 + lines / columns * size / 72
        if below < 0.4 * TALLEST:
            break
    figure.legend(
        handles=entries,
        loc="outside lower center",
        title="Weight and slice, clockwise from the top",
        ncols=columns,
        fontsize=size,
    )
    figure.set_size_inches(WIDTH, min(inches + below, TALLEST))
    return axes, 8 * min(1, (TALLEST - below) / inches)


def _group_label(clusters: pd.Series, scores: pd.Series, width: int) -> str:
    """The cluster and the size of a group of samples, over the name of its highest."""
    numbers = ", ".join(map(str, np.unique(clusters.loc[scores.index])))
    place = f"{len(scores):,} samples in cluster" if len(scores) > 1 else "Cluster"
    return f"{place} {numbers}\n{_name(scores.idxmax(), width)}"


def _name(name: object, width: int = 22) -> str:
    """A name on several lines. Chinese and Japanese letters are twice as wide as Latin ones."""
    return drawing.wrap(name, width // 2 if "W" in map(east_asian_width, str(name)) else width)
