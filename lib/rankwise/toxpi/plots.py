"""ToxPi profiles: a slice's angle is its weight and its radius is its score."""

from collections.abc import Sequence
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from rankwise import drawing
from rankwise.toxpi.model import Model

GAP_COLOUR = "#444444"
CELL_WIDTH, CELL_HEIGHT = 2.6, 3.1


def short(name: object, length: int = 24) -> str:
    """A name cut in the middle to fit a label, since names often differ only at one end."""
    text = " ".join(str(name).split())
    return text if len(text) <= length else f"{text[: length // 2 - 1]}…{text[-(length // 2) :]}"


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
    gaps = np.zeros(slices.shape) if missing is None else missing.loc[slices.index].to_numpy()
    discs, sectors, rims = [], [], []
    for place, (scores, label) in enumerate(zip(slices.to_numpy(), labels, strict=True)):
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
        Patch(color=colour, label=f"{turn:.0%}  {short(name, 44)}")
        for name, turn, colour in zip(slices.columns, turns, palette, strict=True)
    ]
    return legend + [Patch(color=GAP_COLOUR, label="Rim: share of inputs missing")] * bool(rims)


def add_legend(figure: Figure, entries: list[Patch]) -> None:
    title, columns = "Weight and slice,\nclockwise from the top", 1 + len(entries) // 25
    figure.legend(handles=entries, loc="outside right center", title=title, ncols=columns, fontsize=8)


def profile(
    scores: pd.Series,
    weights: pd.Series,
    missing: pd.DataFrame | None = None,
    colours: Sequence[str] | None = None,
) -> Figure:
    """The profile of one sample, from its row of slice scores, such as `slices.loc[name]`."""
    figure, axes = drawing.figure(size=(6.5, max(3.2, 0.2 * min(len(weights), 25) + 0.8)))
    label = f"{fill(str(scores.name), 40)}\nscore {scores @ weights / weights.sum():.3f}"
    add_legend(figure, draw_profiles(axes, scores.to_frame().T, weights, [label], 1, missing, colours))
    return figure


def profiles_and_ranks(model: Model, before: pd.Series) -> Figure:
    """All profiles of a small model in its row order, each with its rank now and its rank `before`."""
    labels = [
        f"{short(name, 18)}\nrank {rank:g}" + f" (was {before[name]:g})" * bool(rank != before[name])
        for name, rank in model.ranks.items()
    ]
    figure, axes = drawing.figure(size=(1.15 * len(labels) + 2, 1.9))
    add_legend(figure, draw_profiles(axes, model.slices, model.weights, labels, len(labels), model.missing))
    return figure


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

    With `missing`, a dark rim marks the share of each slice's inputs that the sample lacks.
    """
    model = Model.from_slices(slices, weights)
    scores, ranks = model.scores, model.ranks
    shown = ranks.nsmallest(top) if samples is None else ranks.loc[list(samples)].sort_values(kind="stable")
    labels = [
        f"{short(name, 20)}\nrank {rank:.10g}, score {scores[name]:.2f}" for name, rank in shown.items()
    ]
    columns = min(columns, len(shown))
    height = max(1.75 * -(-len(shown) // columns), 0.2 * min(len(weights), 25) + 0.8)
    figure, axes = drawing.figure(size=(1.5 * columns + 3, height))
    add_legend(
        figure, draw_profiles(axes, slices.loc[shown.index], weights, labels, columns, missing, colours)
    )
    return figure
