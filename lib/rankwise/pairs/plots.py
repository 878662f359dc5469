"""Figures of pair rules and of EvoTSP's search."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from rankwise import drawing
from rankwise.pairs.genes import Symbols, gene_label
from rankwise.pairs.inputs import aligned

MOST_PANELS = 12


def pair_scatter(X: Any, y: ArrayLike, higher: Any, lower: Any, symbols: Symbols = None) -> Figure:
    """Plot one gene against another, with one point per sample and the diagonal.

    Parameters
    ----------
    X : DataFrame or array
        Samples by genes.
    y : array-like
        The class of each sample.
    higher, lower
        Two columns of `X`. The rule "`higher` is above `lower`" holds above the diagonal.
    symbols : mapping, optional
        The gene symbol of each probe, for the labels.

    Returns
    -------
    Figure

    Examples
    --------
    >>> X = pd.DataFrame({"A": [5, 6, 1, 2], "B": [3, 4, 3, 4]})
    >>> pair_scatter(X, ["ill", "ill", "well", "well"], "A", "B").axes[0].get_ylabel()
    'A'
    """
    _, axes = drawing.figure(size=(5.5, 4.2), margins=(0.1, 0.22))
    return drawing.with_legend(axes, _draw_pair(axes, X, y, higher, lower, symbols))


def rule_scatters(model: Any, X: Any, y: ArrayLike, symbols: Symbols = None) -> Figure:
    """Draw a `pair_scatter` for each of the first twelve rules of a model.

    Parameters
    ----------
    model
        A fitted classifier whose pairs vote, such as KTSP or EvoTSP.
    X, y, symbols
        As for `pair_scatter`.

    Returns
    -------
    Figure

    Examples
    --------
    >>> from rankwise.pairs import TSP
    >>> X, y = pd.DataFrame({"A": [5, 6, 1, 2], "B": [3, 4, 3, 4]}), ["ill", "ill", "well", "well"]
    >>> len(rule_scatters(TSP().fit(X, y), X, y).axes)
    1
    """
    for axes, rule in drawing.panels(model.pairs_.head(MOST_PANELS).to_dict("records"), 2.1):
        keys = _draw_pair(axes, X, y, rule["higher"], rule["lower"], symbols, rule.get("ratio", 1))
        axes.set_title(drawing.wrap("Above: {votes}, weight {weight:.3g}".format_map(rule), 22), size=9)
    if len(model.pairs_) > MOST_PANELS:
        axes.figure.suptitle(f"The first {MOST_PANELS} of {len(model.pairs_)} rules")
    return drawing.with_legend(axes, keys)


def before_and_after(
    tables: dict[str, Any], y: ArrayLike, higher: Any, lower: Any, symbols: Symbols = None
) -> Figure:
    """Draw a `pair_scatter` of one pair in several versions of a study, side by side.

    Parameters
    ----------
    tables : dict
        The title of each panel, and its table of samples by genes.
    y, higher, lower, symbols
        As for `pair_scatter`.

    Returns
    -------
    Figure

    Examples
    --------
    >>> X, y = pd.DataFrame({"A": [5, 6, 1, 2], "B": [3, 4, 3, 4]}), ["ill", "ill", "well", "well"]
    >>> len(before_and_after({"Amounts": X, "Logarithms": np.log2(X)}, y, "A", "B").axes)
    2
    """
    for axes, title in drawing.panels(tables, 3.1):
        keys = _draw_pair(axes, tables[title], y, higher, lower, symbols)
        axes.set_title(title)
    return drawing.with_legend(axes, keys)


def _draw_pair(
    axes: Axes, X: Any, y: ArrayLike, higher: Any, lower: Any, symbols: Symbols, ratio: float = 1
) -> dict:
    """Returns the points of each class, for the legend."""
    values, keys = pd.DataFrame(X)[[lower, higher]].astype(float), {}
    for (name, members), marker in zip(values.groupby(aligned(X, y, "y")), cycle("o^sDvPX")):
        keys[str(name)] = axes.plot(*members.to_numpy().T, marker, markersize=4, alpha=0.8)[0]
    low, high = ends = np.nanquantile(values, [0, 1])
    axes.plot(ends, ratio * ends, "0.3", linewidth=1)
    if 0 < 50 * low < high:  # The same scale on both axes keeps the diagonal, and so the rule.
        axes.loglog()
        axes.locator_params(numticks=5)
        axes.minorticks_off()
    xlabel, ylabel = (drawing.wrap(gene_label(gene, symbols), 28) for gene in values)
    axes.set(xlabel=xlabel, ylabel=ylabel, box_aspect=1)
    return keys


def fitness_by_generation(model: Any, mark: int | None = None) -> Figure:
    """Plot the best and the mean fitness of each generation.

    Parameters
    ----------
    model : EvoTSP
        A fitted model.
    mark : int, optional
        A generation to mark with a dashed line.

    Returns
    -------
    Figure

    Examples
    --------
    >>> from rankwise.pairs import EvoTSP
    >>> X, y = pd.DataFrame({"A": [5, 6, 1, 2], "B": [3, 4, 3, 4]}), ["ill", "ill", "well", "well"]
    >>> fitness_by_generation(EvoTSP(max_generations=5).fit(X, y)).axes[0].get_xlabel()
    'Generation'
    """
    history = model.history_
    axes = drawing.panel(3.2, (0.1, 0.15), xlabel="Generation", ylabel="Fitness", xlim=(0, len(history)))
    axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    axes.plot(history["best"], drawstyle="steps-post", linewidth=2, label="best individual")
    axes.plot(history["mean"], linewidth=0.7, label="population mean")
    if mark is not None:
        axes.axvline(min(mark, len(history) - 1), color="0.5", linestyle="--")
    axes.legend(loc="lower right")
    return axes.figure
