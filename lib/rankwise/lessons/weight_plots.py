"""Figures of ToxPi weights: what they do to a ranking, how the GA changes them, and how far they vary."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from rankwise import drawing
from rankwise.kernels import Floats
from rankwise.toxpi import Fit, Model
from rankwise.toxpi.plots import profile_grid

CORNERS = np.array([[0, 1, 0.5], [0, 0, 0.866]])  # the x and y of an equilateral triangle


def profiles_and_ranks(model: Model, before: pd.Series) -> Figure:
    """Draw every profile of a small `model` in a row, with its rank now and its rank `before`.

    >>> model = Model.from_slices(pd.DataFrame({"liver": [1, 0], "skin": [0, 0.5]}, index=["A", "B"]))
    >>> figure = profiles_and_ranks(model.with_weights([1, 3]), before=model.ranks)
    """
    cells = [
        ([name], f"{name}, rank {rank:g}\n" + (" " if rank == before[name] else f"(was {before[name]:g})"))
        for name, rank in model.ranks.items()
    ]
    return profile_grid(model, cells, len(cells), size=12)


def children(tried: pd.DataFrame) -> Figure:
    """Draw the paper's Figure 4: a bar of weights for the GA's start and for each of its children.

    `tried` has one row for each of them, with a column per slice and the columns `fitness` and `kept`.

    >>> figure = children(pd.DataFrame({"A": [0.5, 0.7], "B": [0.5, 0.3], "fitness": [4, 1], "kept": True}))
    """
    axes = drawing.panel(1, xlabel="Weights, end to end", ylabel="Child", xlim=(0, 1))
    tried.drop(columns=["fitness", "kept"]).plot.barh(stacked=True, width=0.75, legend=False, ax=axes)
    labels = [
        f"{step}: fitness {fitness:g}, {'start' if step == 0 else 'kept' if kept else 'dropped'}"
        for step, fitness, kept in tried[["fitness", "kept"]].itertuples()
    ]
    axes.barh(drawing.name_rows(axes, labels), ~tried.kept, color="white", alpha=0.7)  # fades those dropped
    return drawing.with_legend(axes)


def triangle_grid(steps: int = 80) -> Floats:
    """List every three weights that are multiples of 1 / `steps` and sum to 1, one set per row.

    >>> triangle_grid(steps=1).tolist()
    [[0.0, 0.0, 1.0], [0.0, 1.0, 0.0], [1.0, 0.0, 0.0]]
    """
    return np.array([(a, b, steps - a - b) for a in range(steps + 1) for b in range(steps + 1 - a)]) / steps


def weight_triangle(ga: Fit, posterior: Fit, true_weights: ArrayLike) -> Figure:
    """Draw the fitness of all weights of three slices, twice, with a star at the `true_weights`.

    The left triangle shows the path of the fit `ga`, and the right one the draws of the fit `posterior`.

    >>> from rankwise import toxpi
    >>> data = toxpi.simulate(slices=3, samples=100)
    >>> known = data.references()
    >>> fits = [toxpi.fit_weights(data.slices, known, data.shares, method) for method in ("ga", "posterior")]
    >>> figure = weight_triangle(*fits, data.weights)
    """
    figure, (left, right) = drawing.figure(1, 2, (7.5, 3.4))
    grid = triangle_grid()
    fitness, places = ga.fitness_of(grid), CORNERS @ grid.T
    for axes in left, right:
        field = axes.tripcolor(
            *places, fitness, cmap="Greys", norm=PowerNorm(0.5, 0, 1.3 * fitness.max() + 1)
        )
        axes.fill(*CORNERS, fill=False, lw=0.8)
        for x, y, name in zip(*CORNERS, ga.weights.index, strict=True):
            axes.text(0.75 * x + 0.125, 1.1 * y - 0.06, f"all on {name}", ha="center")
        axes.plot(*CORNERS @ true_weights, "C6*", mec="black", ms=11, zorder=3, label="True weights")
        axes.axis("scaled")
        axes.set_axis_off()
    path = CORNERS @ ga.path.to_numpy().T
    left.plot(*places[:, fitness == 0], "C2h", ms=3.6, mew=0, label="Fitness 0")
    left.plot(*path, "C0.-", label="GA's path")
    left.plot(*path[:, 0], "C3s", mec="black", label="Ordinal")
    left.plot(*path[:, -1], "C0o", mec="black", label="GA's end")
    right.plot(*CORNERS @ posterior.sampled().draws.T, "C4.", ms=2.5, mew=0, label="Posterior's draws")
    right.plot(*CORNERS @ posterior.weights, "C14D", mec="white", label="Their mean")
    figure.colorbar(field, label="Fitness (0 is perfect)", shrink=0.7)
    return drawing.with_legend(left)


def spread(runs: Mapping[str, pd.DataFrame], marks: Mapping[str, float]) -> Figure:
    """Draw how far the errors and the weights of repeated fits to the UVCB data vary.

    `runs` maps each kind of repeat to its table from `measure`. `marks` names errors to draw as lines.

    >>> repeats = pd.DataFrame({"3 rings": [0.2, 0.3], "4 rings": [0.8, 0.7], "error (%)": [9, 10]})
    >>> figure = spread({"Other seeds": repeats}, marks={"equal weights": 15})
    """
    _, (top, bottom) = drawing.figure(2, 1, (7.5, 4.8))
    for row, (name, table) in enumerate(runs.items()):
        errors = table["error (%)"]
        top.plot(errors, np.linspace(-0.3, 0.3, len(table)) - row, ".", alpha=0.5)
        top.plot(errors.median(), -row, "k|", ms=30)
        weights = table.filter(like="rings").quantile([0.05, 0.5, 0.95])
        places = np.arange(weights.shape[1]) + row / 5
        bottom.errorbar(places, weights.loc[0.5], weights.diff().dropna(), fmt="o", label=name)
    for name, error in marks.items():
        top.axvline(error, color="0.6", ls="--")
        top.text(error, 0.5, name, ha="center")
    top.set(yticks=[], xlabel="Rank error (%); the bar is the median")
    bottom.set(
        xticks=places - row / 10, xticklabels=weights, ylabel="Weight: median, and\n5 % to 95 % of fits"
    )
    return drawing.with_legend(bottom)
