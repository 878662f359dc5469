"""Teaching figures: the pipeline, ordinal curves, the GA's children, and the triangle of three weights."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from rankwise import drawing
from rankwise.drawing import COLOURS
from rankwise.toxpi.fit import Fit

CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])


def pipeline(steps: Sequence[tuple[str, str]]) -> Figure:
    """Boxes joined by arrows. Each step is its name, and what the user gives it."""
    boxes = {name: (at, 1) for at, (name, _) in enumerate(steps)}
    arrows = [(at, at + 1, "") for at in range(len(steps) - 1)]
    for at, (_, given) in enumerate(steps):
        if given:
            arrows.append((len(boxes), at, ""))
            boxes[given] = (at, 0)
    figure, axes = drawing.figure(size=(8.6, 2.1))
    drawing.diagram(axes, boxes, arrows)
    return figure


def level_curves(fit: Fit) -> Figure:
    """An ordinal fit's probability of each level along the score, over the references' own scores."""
    if fit.coefficients is None or fit.thresholds is None:
        raise ValueError(f"This figure needs method='ordinal'; this fit used {fit.method!r}.")
    figure, (top, bottom) = drawing.figure(2, 1, (7, 3.8), sharex=True, height_ratios=(3, 1))
    scores = np.linspace(fit.scores.min(), fit.scores.max(), 400)
    at_most = 0.5 + 0.5 * np.tanh((fit.thresholds[:, None] + fit.coefficients.sum() * scores) / 2)
    chances = np.diff(at_most, axis=0, prepend=0, append=1)
    for at, (level, own) in enumerate(fit.scores.groupby(fit.references)):
        top.plot(scores, chances[at], color=COLOURS[at], label=f"Level {level}")
        bottom.plot(own, np.full(len(own), level), "o", color=COLOURS[at], mec="white")
    top.set(ylabel="Probability")
    bottom.set(xlabel="ToxPi score", ylabel="Label", yticks=fit.level_names, ylim=(len(chances) + 0.6, 0.4))
    figure.legend(loc="outside right center")
    return figure


def children(tried: pd.DataFrame) -> Figure:
    """Figure 4: a bar of weights for each row of `tried`, whose last columns are `fitness` and `kept`."""
    figure, axes = drawing.figure(size=(7.5, 1 + 0.3 * len(tried)))
    weights = tried.drop(columns=["fitness", "kept"])
    for name, left in (weights.cumsum(axis=1) - weights).items():
        bars = axes.barh(tried.index, weights[name], 0.75, left=left, label=name)
        for bar, kept in zip(bars, tried["kept"], strict=True):
            bar.set_alpha(1 if kept else 0.3)
    for step, fitness, kept in tried[["fitness", "kept"]].itertuples():
        verdict = "start" if step == 0 else "kept" if kept else "dropped"
        axes.text(1.02, step, f"fitness {fitness:g}, {verdict}", va="center", weight="bold" if kept else None)
    axes.set(xlabel="Weights, end to end", ylabel="Child", yticks=tried.index, xlim=(0, 1))
    axes.invert_yaxis()
    figure.legend(loc="outside lower center", ncols=weights.shape[1])
    return figure


def triangle_grid(steps: int = 80) -> NDArray:
    """Every three weights that are multiples of 1 / steps and sum to 1."""
    return np.array([(a, b, steps - a - b) for a in range(steps + 1) for b in range(steps + 1 - a)]) / steps


def weight_triangle(ga: Fit, posterior: Fit, true_weights: ArrayLike) -> Figure:
    """The fitness of all weights of three slices: with the GA's path, and with the posterior's draws."""
    if len(ga.weights) != 3:
        raise ValueError(f"The triangle shows three slices; this fit has {len(ga.weights)}.")
    figure, (left, right) = drawing.figure(1, 2, (9, 4.6))
    grid = triangle_grid()
    fitness, places = ga.fitness_of(grid), (grid @ CORNERS).T
    for axes in left, right:
        field = axes.tripcolor(
            *places, fitness, cmap="Greys", norm=PowerNorm(0.5, 0, 1.3 * fitness.max() + 1)
        )
        axes.fill(*CORNERS.T, fill=False, lw=0.8)
        for (x, y), name, side in zip(CORNERS, ga.weights.index, ("left", "right", "center"), strict=True):
            axes.text(x, y + (0.02 if y else -0.05), f"all on {name}", ha=side)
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
