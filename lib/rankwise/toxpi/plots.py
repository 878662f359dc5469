"""ToxPi profiles, in which a slice's angle is its weight and its radius is its score."""

from collections.abc import Sequence
from math import ceil, sqrt
from unicodedata import east_asian_width

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy.cluster import hierarchy

from rankwise import drawing
from rankwise.kernels import Floats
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
    return _grid(scores.to_frame().T, weights, [label], 1, missing, colours)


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
    ranks = model.ranks.nsmallest(top) if samples is None else model.ranks.loc[list(samples)]
    ranks = ranks.sort_values(kind="stable")
    labels = [
        f"{_name(name)}\nrank {rank:.10g}, score {model.scores[name]:.2f}" for name, rank in ranks.items()
    ]
    missing = model.missing if missing is None else missing
    return _grid(model.filled.loc[ranks.index], model.weights, labels, columns, missing, colours)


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
    labels = [
        f"Cluster {number}\n{_members(scores, 22)}" for number, scores in model.scores.groupby(clusters)
    ]
    return _grid(model.filled.groupby(clusters).mean(), model.weights, labels, 4, None, model.colours)


def dendrogram(model: Model, clusters: pd.Series, leaves: int = 16, seed: int = 0) -> Figure:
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
    figure, axes, size = _figure(model.weights, 0.42 * len(groups))
    # SciPy puts the leaves at 5, 15, 25 and so on. Here they are 2.4 apart, and the root is at the left.
    depths = np.array(drawn["dcoord"]).T
    axes.plot(-1.3 - 16 * depths / (depths.max() or 1), 1.2 - 0.24 * np.array(drawn["icoord"]).T, "0.4", lw=1)
    for place, group in enumerate(groups):
        numbers = ", ".join(map(str, np.unique(clusters.iloc[group])))
        label = f"Cluster {numbers}\n{_members(model.scores.iloc[group], 64)}"
        axes.text(1.5, -2.4 * place, label, va="center", fontsize=size)
    means = pd.DataFrame([model.filled.iloc[group].mean() for group in groups])
    _legend(figure, _wedges(axes, -2.4j * np.arange(len(groups)), means, model.weights, None, model.colours))
    axes.set(xlim=(-18, 24), ylim=(1.2 - 2.4 * len(groups), 1.2))
    return figure


def draw_profiles(
    axes: Axes,
    slices: pd.DataFrame,
    weights: pd.Series,
    labels: Sequence[str],
    columns: int,
    missing: pd.DataFrame | None = None,
    colours: Sequence[str] | None = None,
    size: float = 8,
) -> list[Patch]:
    """Draw a labelled profile for each row of `slices`, and return the entries of their legend."""
    height = _cell_height(labels)
    row, column = np.divmod(range(len(slices)), columns)
    centres = CELL * column - 1j * height * row
    for centre, label in zip(centres, labels, strict=True):
        axes.text(centre.real, centre.imag - 1.18, label, ha="center", va="top", fontsize=size)
    axes.set(xlim=(-CELL / 2, CELL * (columns - 0.5)), ylim=(1.2 - height * (row[-1] + 1), 1.2))
    return _wedges(axes, centres, slices, weights, missing, colours)


def _wedges(
    axes: Axes,
    centres: np.ndarray,
    slices: pd.DataFrame,
    weights: pd.Series,
    missing: pd.DataFrame | None,
    colours: Sequence[str] | None,
) -> list[Patch]:
    """Draw a profile of radius 1 at each centre, which is a complex number x + iy."""
    turns = (weights[slices.columns] / weights.sum()).to_numpy()
    palette = list(colours or drawing.colours(len(turns)))
    gaps = (slices.isna() if missing is None else missing.loc[slices.index]).to_numpy(float)
    wedges, rims = [], []
    for centre, scores, shares in zip(centres, slices.fillna(0.0).to_numpy(), gaps, strict=True):
        for start, turn, score, gap in zip(turns.cumsum() - turns, turns, scores, shares, strict=True):
            wedges.append(_sector(centre, start, turn, score))
            rims += [_sector(centre, start, turn * gap, 1.12, 1.03)] if gap else []
    axes.add_collection(PolyCollection([_sector(centre, 0, 1, 1) for centre in centres], fc="#f0f0f0", lw=0))
    axes.add_collection(PolyCollection(wedges, fc=palette, ec="white", lw=0.5))
    axes.add_collection(PolyCollection(rims, fc=GAP_COLOUR, lw=0))
    axes.set_aspect("equal")
    axes.set_axis_off()
    labels, _, _ = _legend_layout(weights[slices.columns])
    entries = [Patch(color=colour, label=label) for label, colour in zip(labels, palette, strict=True)]
    return entries + [Patch(color=GAP_COLOUR, label="Rim: share of inputs missing")] * bool(rims)


def _sector(centre: complex, start: float, turn: float, outer: float, inner: float = 0.0) -> Floats:
    """The outline of a sector. Angles are shares of a circle, clockwise from the top."""
    arc = 1j * np.exp(-2j * np.pi * np.linspace(start, start + turn, 3 + int(60 * turn)))
    points = centre + np.r_[outer * arc, inner * arc[::-1]]
    return np.c_[points.real, points.imag]


def _grid(
    slices: pd.DataFrame,
    weights: pd.Series,
    labels: list[str],
    columns: int,
    missing: pd.DataFrame | None,
    colours: Sequence[str] | None,
) -> Figure:
    columns = min(columns, len(slices)) if len(slices) <= 16 else max(columns, ceil(sqrt(len(slices))))
    scale = 4 / max(columns, 4)  # text keeps its proportion to the profiles
    figure, axes, size = _figure(weights, 0.7 * scale * _cell_height(labels) * ceil(len(slices) / columns))
    _legend(figure, draw_profiles(axes, slices, weights, labels, columns, missing, colours, scale * size))
    return figure


def _cell_height(labels: Sequence[str]) -> float:
    return 2.6 + LINE * max(len(label.splitlines()) for label in labels)


def _legend_layout(weights: pd.Series) -> tuple[list[str], int, float]:
    """The legend's labels, its number of columns, and the size of its text."""
    columns = max(2, ceil(sqrt(len(weights) / 5)))
    width = 46 if columns == 2 else 26
    labels = [
        drawing.wrap(f"{weight:.0%} {name}", width) for name, weight in (weights / weights.sum()).items()
    ]
    return labels, columns, min(8, 24 / columns)


def _figure(weights: pd.Series, height: float) -> tuple[Figure, Axes, float]:
    """A figure with a legend under a drawing of this height, and the size of text that lets both fit."""
    labels, columns, size = _legend_layout(weights)
    legend = 0.5 + sum(1.2 * label.count("\n") + 1.5 for label in labels) / columns * size / 72
    figure, axes = drawing.figure(size=(WIDTH, min(height + legend, TALLEST)))
    return figure, axes, 8 * min(1, (TALLEST - legend) / height)


def _legend(figure: Figure, entries: list[Patch]) -> None:
    columns = max(2, ceil(sqrt(len(entries) / 5)))
    title = "Weight and slice, clockwise from the top"
    figure.legend(
        handles=entries, loc="outside lower center", title=title, ncols=columns, fontsize=min(8, 24 / columns)
    )


def _members(scores: pd.Series, width: int) -> str:
    """The name of one sample, or the size of a group and its highest sample."""
    return _name(f"{len(scores):,} samples, led by " * (len(scores) > 1) + str(scores.idxmax()), width)


def _name(name: object, width: int = 22) -> str:
    """A name on several lines. Chinese and Japanese letters are twice as wide as Latin ones."""
    return drawing.wrap(name, width // 2 if "W" in map(east_asian_width, str(name)) else width)
