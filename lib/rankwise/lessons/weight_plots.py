"""Figures of ToxPi weights: what they do to a ranking, how the GA changes them, and how far they vary."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from rankwise import drawing
from rankwise.drawing import COLOURS
from rankwise.toxpi.fit import Fit
from rankwise.toxpi.model import Model
from rankwise.toxpi.plots import draw_profiles

CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])


def profiles_and_ranks(model: Model, before: pd.Series) -> Figure:
    """All profiles of a small model in its row order, each with its rank now and its rank `before`."""
    labels = [
        f"{name}, rank {rank:g}" + ("" if rank == before[name] else f"\n(was {before[name]:g})")
        for name, rank in model.ranks.items()
    ]
    figure, axes = drawing.figure(size=(7, 1.9), margins=(0, 0))
    axes.set(xticks=[], yticks=[])  # even hidden ticks take a millisecond each
    keys = draw_profiles(axes, model.slices, model.weights, labels, len(labels))
    figure.legend(handles=keys, loc="upper left", ncols=len(keys), fontsize=8)
    return figure


def children(tried: pd.DataFrame) -> Figure:
    """Figure 4: a bar of weights for each row of `tried`, whose last columns are `fitness` and `kept`."""
    figure, axes = drawing.figure(size=(7.5, 1.2 + 0.27 * len(tried)))
    weights = tried.drop(columns=["fitness", "kept"])
    for name, left in (weights.cumsum(axis=1) - weights).items():
        bars = axes.barh(tried.index, weights[name], 0.75, left=left, label=name)
        for bar, kept in zip(bars, tried["kept"], strict=True):
            bar.set_alpha(1 if kept else 0.3)
    for step, fitness, kept in tried[["fitness", "kept"]].itertuples():
        fate = "start" if step == 0 else "kept" if kept else "dropped"
        axes.text(1.02, step, f"fitness {fitness:g}, {fate}", va="center", weight="bold" if kept else None)
    axes.set(xlabel="Weights, end to end", ylabel="Child", yticks=tried.index, xlim=(0, 1))
    axes.invert_yaxis()
    figure.legend(loc="outside lower center", ncols=weights.shape[1])
    return figure


def triangle_grid(steps: int = 80) -> NDArray:
    """Every three weights that are multiples of 1 / steps and sum to 1."""
    return np.array([(a, b, steps - a - b) for a in range(steps + 1) for b in range(steps + 1 - a)]) / steps


def weight_triangle(ga: Fit, posterior: Fit, true_weights: ArrayLike) -> Figure:
    """The fitness of all weights of three slices: with the GA's path, and with the posterior's draws."""
    figure, (left, right) = drawing.figure(1, 2, (7.5, 3.9))
    grid = triangle_grid()
    fitness, places = ga.fitness_of(grid), (grid @ CORNERS).T
    shading = PowerNorm(0.5, 0, 1.3 * fitness.max() + 1)
    for axes in left, right:
        field = axes.tripcolor(*places, fitness, cmap="Greys", norm=shading)
        axes.fill(*CORNERS.T, fill=False, lw=0.8)
        for (x, y), name, side in zip(CORNERS, ga.weights.index, ("left", "right", "center"), strict=True):
            axes.text(x, y + (0.02 if y else -0.06), f"all on {name}", ha=side)
        axes.set(aspect="equal", ylim=(-0.08, 0.94))
        axes.set_axis_off()
    left.plot(*places[:, fitness == 0], "h", color=COLOURS[2], ms=3.6, mew=0, label="Fitness 0")
    path = (ga.path.to_numpy() @ CORNERS).T
    left.plot(*path, ".-", color=COLOURS[0], label="GA's path")
    left.plot(*path[:, 0], "s", color=COLOURS[3], mec="black", label="Ordinal")
    left.plot(*path[:, -1], "o", color=COLOURS[0], mec="black", label="GA's end")
    cloud = (posterior.sampled().draws @ CORNERS).T
    right.plot(*cloud, ".", color=COLOURS[4], ms=2.5, alpha=0.6, mew=0, label="Posterior's draws")
    right.plot(*cloud.mean(axis=1), "D", color=COLOURS[14], mec="white", label="Their mean")
    for axes, label in (left, None), (right, "True weights"):
        axes.plot(*np.asarray(true_weights) @ CORNERS, "*", color=COLOURS[6], mec="black", ms=11, label=label)
    figure.colorbar(field, ax=right, label="Fitness (0 is perfect)", shrink=0.7)
    figure.legend(loc="outside lower center", ncols=4)
    return figure


def spread(runs: Mapping[str, pd.DataFrame], marks: Mapping[str, float]) -> Figure:
    """The errors and weights of repeated fits, from `Substances.measure`. `marks` are errors to compare."""
    figure, (top, bottom) = drawing.figure(2, 1, (7.5, 5))
    for row, ((name, table), colour) in enumerate(zip(runs.items(), COLOURS, strict=False)):
        jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(table))
        top.plot(table["error (%)"], row + jitter, ".", color=colour, alpha=0.5)
        top.vlines(table["error (%)"].median(), row - 0.4, row + 0.4, color="black", zorder=3)
        weights = table.filter(like="rings")
        low, middle, high = weights.quantile([0.05, 0.5, 0.95]).to_numpy()
        places = np.arange(len(middle)) + 0.2 * (row - (len(runs) - 1) / 2)
        bottom.errorbar(
            places, middle, [middle - low, high - middle], fmt="o", ms=4, color=colour, label=name
        )
        bottom.set_xticks(range(len(middle)), weights.columns)
    for name, error in marks.items():
        top.axvline(error, color="0.6", ls="--", lw=1)
        top.text(error, 1.02, name, ha="center", size=8, transform=top.get_xaxis_transform())
    top.set(yticks=range(len(runs)), yticklabels=list(runs), xlabel="Rank error (%); the bar is the median")
    top.invert_yaxis()
    bottom.set_ylabel("Weight: median, and\n5 % to 95 % of fits")
    bottom.legend(loc="upper right", fontsize=8)
    return figure
