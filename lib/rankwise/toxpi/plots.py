"""ToxPi profiles: a slice's angle is its weight and its radius is its score."""

from collections.abc import Sequence
from math import ceil
from textwrap import fill, wrap
from unicodedata import east_asian_width

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from rankwise import drawing
from rankwise.drawing import short
from rankwise.toxpi.model import Model

GAP_COLOUR = "#444444"
CELL_WIDTH, CELL_HEIGHT = 2.6, 3.1
NAME_WIDTH = 22  # letters on a line under a profile


def _sector(centre: NDArray, start: float, turn: float, outer: float, inner: float = 0.0) -> NDArray:
    """The outline of a sector. Angles are shares of a circle, clockwise from the top."""
    angles = 2 * np.pi * np.linspace(start, start + turn, 3 + int(60 * turn))
    arc = np.column_stack([np.sin(angles), np.cos(angles)])
    return centre + np.vstack([outer * arc, inner * arc[::-1]])


def draw_profiles(
    axes: Axes,
    slices: pd.DataFrame,
    weights: pd.Series,
    labels: Sequence[str],
    columns: int,
    missing: pd.DataFrame | None = None,
    colours: Sequence[str] | None = None,
) -> list[Patch]:
    """Draw a labelled profile for each row of `slices`, and return the entries of their legend."""
    turns = (weights[slices.columns] / weights.sum()).to_numpy()
    starts = np.cumsum(turns) - turns
    palette = list(colours or drawing.colours(len(turns)))
    gaps = (slices.isna() if missing is None else missing.loc[slices.index]).to_numpy(float)
    discs, sectors, rims = [], [], []
    for place, (scores, label) in enumerate(zip(slices.fillna(0.0).to_numpy(), labels, strict=True)):
        centre = np.array([place % columns * CELL_WIDTH, -(place // columns) * CELL_HEIGHT])
        discs.append(_sector(centre, 0, 1, 1))
        for start, turn, score, gap in zip(starts, turns, scores, gaps[place], strict=True):
            sectors.append(_sector(centre, start, turn, score))
            if gap:
                rims.append(_sector(centre, start, turn * gap, 1.12, 1.03))
        axes.text(centre[0], centre[1] - 1.18, label, ha="center", va="top", fontsize=8)
    axes.add_collection(PolyCollection(discs, facecolors="#f0f0f0", linewidths=0))
    axes.add_collection(PolyCollection(sectors, facecolors=palette, edgecolors="white", linewidths=0.6))
    axes.add_collection(PolyCollection(rims, facecolors=GAP_COLOUR, linewidths=0))
    bottom = -((len(slices) - 1) // columns) * CELL_HEIGHT - 1.9
    axes.set(xlim=(-1.3, columns * CELL_WIDTH - 1.3), ylim=(bottom, 1.2), aspect="equal")
    axes.set_axis_off()
    legend = [
        Patch(color=colour, label=f"{turn:.0%}  {short(name, 44 if len(turns) < 9 else 28)}")
        for name, turn, colour in zip(slices.columns, turns, palette, strict=True)
    ]
    if rims:
        legend.append(Patch(color=GAP_COLOUR, label="Rim: share of inputs missing"))
    return legend


def profile(
    scores: pd.Series,
    weights: pd.Series,
    missing: pd.DataFrame | None = None,
    colours: Sequence[str] | None = None,
) -> Figure:
    """The profile of one sample, from its row of slice scores, such as `slices.loc[name]`."""
    label = fill(str(scores.name), 40)
    if scores.notna().all():  # with a gap, the score depends on the rest of the table
        label += f"\nscore {scores @ weights / weights.sum():.3f}"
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
    """A grid of the `top` profiles, or of the named `samples`, in order of rank.

    A gap is drawn as it is scored. A dark rim marks the share of each slice's inputs that are `missing`.
    """
    model = Model.from_slices(slices).with_weights(weights)
    scores, ranks = model.scores, model.ranks
    shown = ranks.nsmallest(top) if samples is None else ranks.loc[list(samples)].sort_values(kind="stable")
    labels = [f"{_wrapped(name)}\nrank {rank:.10g}, score {scores[name]:.2f}" for name, rank in shown.items()]
    missing = model.missing if missing is None else missing
    return _grid(model.filled.loc[shown.index], model.weights, labels, columns, missing, colours)


def cluster_means(model: Model, clusters: pd.Series) -> Figure:
    """The mean profile of each cluster from `cluster_profiles`, with its size and its highest sample."""
    sizes, highest = clusters.value_counts(), model.scores.groupby(clusters).idxmax()
    labels = [
        f"{number}: {sizes[number]:,} samples, led by\n{_wrapped(name)}" for number, name in highest.items()
    ]
    return _grid(model.filled.groupby(clusters).mean(), model.weights, labels, 4, None, model.colours)


def _wrapped(name: object) -> str:
    """A name on at most two lines. Chinese and Japanese letters are twice as wide as ours."""
    width = NAME_WIDTH // 2 if "W" in map(east_asian_width, str(name)) else NAME_WIDTH
    text = short(name, 2 * width)
    lines = wrap(text, width)
    return "\n".join(lines if len(lines) < 3 else (text[:width], text[width:]))


def _grid(
    slices: pd.DataFrame,
    weights: pd.Series,
    labels: list[str],
    columns: int,
    missing: pd.DataFrame | None,
    colours: Sequence[str] | None,
) -> Figure:
    """The legend lies underneath, so that long slice names take no room from the profiles."""
    columns, legend_columns = min(columns, len(slices)), 2 if len(weights) < 9 else 3
    legend_height = 0.19 * ceil((len(weights) + 1) / legend_columns) + 0.4
    figure, axes = drawing.figure(size=(7.5, 2.1 * ceil(len(slices) / columns) + legend_height))
    entries = draw_profiles(axes, slices, weights, labels, columns, missing, colours)
    title = "Weight and slice, clockwise from the top"
    figure.legend(handles=entries, loc="outside lower center", title=title, ncols=legend_columns, fontsize=8)
    return figure
