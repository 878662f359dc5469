"""ToxPi profiles, in which a slice's angle is its weight and its radius is its score."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch, Wedge
from scipy.cluster import hierarchy

from rankwise import drawing
from rankwise.checks import check_number
from rankwise.palette import COLOURS
from rankwise.toxpi.clusters import tree
from rankwise.toxpi.model import Model

GAP_COLOUR = "#444444"
CELL = 2.6  # the distance between two profiles, in units of their radius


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
    model = Model.from_slices(scores.to_frame().T, weights, "zero")
    label = drawing.wrap(scores.name, 40)
    if scores.notna().all():  # with a gap, the score would depend on the rest of the table
        label += f"\nscore {model.scores.item():.3f}"
    return profile_grid(_with_marks(model, missing, colours), [(model.slices.index, label)])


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
    model = _with_marks(Model.from_slices(slices, weights), missing, colours)
    ranks = model.ranks.nsmallest(top) if samples is None else model.ranks.loc[list(samples)].sort_values()
    cells = [
        ([name], f"{drawing.wrap(name, 22)}\nrank {rank:.10g}, score {model.scores[name]:.2f}")
        for name, rank in ranks.items()
    ]
    return profile_grid(model, cells, columns)


def cluster_means(model: Model, clusters: pd.Series) -> Figure:
    """Draw the mean profile of each cluster, with its size and its highest sample.

    A dark rim marks the share of a slice's inputs that are missing in the cluster.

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
    cells = [(scores.index, _label(clusters, scores)) for _, scores in model.scores.groupby(clusters)]
    return profile_grid(model, cells)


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
    layout = hierarchy.dendrogram(merges, check_number("leaves", leaves, 2), "lastp", no_plot=True)
    _, nodes = hierarchy.to_tree(merges, rd=True)
    axes = _over_legend(model)
    size = 8 * drawing.grow(axes, 0.55 * len(layout["leaves"]))
    # SciPy puts the leaves at 5, 15, 25 and so on. Here they are 2.5 apart, and the root is at the left.
    depths = np.transpose(layout["dcoord"])
    axes.plot(-1.3 - 12 * depths / (depths.max() or 1), np.transpose(layout["icoord"]) / -4, "0.4", lw=1)
    for place, leaf in enumerate(layout["leaves"]):
        scores, y = model.scores.iloc[rows[nodes[leaf].pre_order()]], -1.25 - 2.5 * place
        _draw(axes, model, scores.index, (0, y))
        axes.text(1.5, y, _label(clusters, scores, 60), va="center", size=size)
    axes.set(xlim=(-14, 19), ylim=(y - 1.25, 0))
    return axes.figure


def profile_grid(model: Model, cells: list[tuple], columns: int = 4, size: float = 8) -> Figure:
    """Draw a grid of `cells`, each of which is some samples and the label under their mean profile.

    The text has this `size` at four columns, and keeps its proportion to the profiles.
    """
    if not cells:
        raise ValueError("There are no profiles to draw. Raise `top`, or name some `samples`.")
    if len(cells) > 16:
        columns = max(columns, ceil(len(cells) ** 0.5))
    axes = _over_legend(model)
    height = CELL + size / 40 * max(len(label.splitlines()) for _, label in cells)
    scale = 4 / max(columns, 4)
    scale *= drawing.grow(axes, 0.66 * scale * height * ceil(len(cells) / columns))
    for at, (samples, label) in enumerate(cells):
        x, y = CELL * (at % columns), -height * (at // columns)
        _draw(axes, model, samples, (x, y))
        axes.text(x, y - 1.18, label, ha="center", va="top", size=scale * size)
    axes.set_ylim(y + 1.2 - height, 1.2)
    return axes.figure


def _draw(axes: Axes, model: Model, samples: Any, centre: tuple[float, float]) -> None:
    """Draw the mean profile of some samples, with radius 1. The slices go clockwise from the top."""
    parts: list[Patch] = [Circle(centre, 1, fc="#f0f0f0", lw=0)]
    scores, gaps, start = model.filled.loc[samples].mean(), model.missing.loc[samples].mean(), 90
    for angle, score, gap, colour in zip(360 * model.weights, scores, gaps, cycle(model.colours or COLOURS)):
        edge = min(0.5, angle / 60)  # a full edge would hide a thin slice
        parts.append(Wedge(centre, score, start - angle, start, fc=colour, ec="white", lw=edge))
        if gap:
            parts.append(Wedge(centre, 1.12, start - angle * gap, start, width=0.09, fc=GAP_COLOUR, lw=0))
        start -= angle
    axes.add_collection(PatchCollection(parts, match_original=True))


def _over_legend(model: Model) -> Any:
    """Bare axes with no height yet, over a legend of the slices."""
    axes = drawing.panel(0.3, aspect="equal", xticks=[], yticks=[], frame_on=False, xmargin=0.03)
    keys = {
        f"{weight:.0%} {name}": Patch(color=colour)
        for (name, weight), colour in zip(model.weights.items(), cycle(model.colours or COLOURS))
    }
    if model.missing.any(axis=None):
        keys["Rim: share of inputs missing"] = Patch(color=GAP_COLOUR)
    drawing.with_legend(axes, keys, "Weight and slice, clockwise from the top")
    return axes


def _with_marks(model: Model, missing: pd.DataFrame | None, colours: Any) -> Model:
    """The model with the caller's rims and colours."""
    return replace(model, missing=model.missing if missing is None else missing, colours=colours)


def _label(clusters: pd.Series, scores: pd.Series, width: int = 22) -> str:
    """The cluster and the size of a group of samples, over the name of its highest."""
    numbers = ", ".join(map(str, np.unique(clusters.loc[scores.index])))
    place = f"{len(scores):,} samples in cluster" if len(scores) > 1 else "Cluster"
    return f"{place} {numbers}\n{drawing.wrap(scores.idxmax(), width)}"
