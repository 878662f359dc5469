"""Figures of pair rules and of EvoTSP's search."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from rankwise import drawing
from rankwise.pairs.classifiers.base import PairClassifier
from rankwise.pairs.classifiers.evotsp import EvoTSP
from rankwise.pairs.genes import Symbols, gene_label
from rankwise.pairs.inputs import aligned

MARKERS = "o^sDvPX"
MOST_PANELS = 12


def pair_scatter(X: Any, y: ArrayLike, higher: Any, lower: Any, symbols: Symbols = None) -> Figure:
    """Two genes, a point a sample, with the diagonal above which `higher` > `lower`."""
    figure, axes = drawing.figure(size=(4.8, 4.4), margins=(0.16, 0.2))
    figure.legend(*_draw_pair(axes, X, y, higher, lower, symbols), loc="lower center", ncols=4)
    return figure


def rule_scatters(model: PairClassifier, X: Any, y: ArrayLike, symbols: Symbols = None) -> Figure:
    """`pair_scatter` for each rule of a fitted model, up to the first twelve."""
    rules = model.pairs_.head(MOST_PANELS)
    columns = min(len(rules), 3)
    rows = -(-len(rules) // columns)
    figure, panels = drawing.figure(rows, columns, (max(2.5 * columns, 4.4), 2.6 * rows + 0.5), squeeze=False)
    for axes, rule in zip(panels.flat, rules.itertuples(), strict=False):
        key = _draw_pair(axes, X, y, rule.higher, rule.lower, symbols, getattr(rule, "ratio", 1))
        axes.set_title(f"Above: {drawing.short(rule.votes, 14)}, weight {rule.weight:.3g}", size=9)
    for axes in panels.flat[len(rules) :]:
        axes.remove()
    figure.get_layout_engine().set(wspace=0.08)
    figure.legend(*key, loc="outside lower center", ncols=4)
    if len(model.pairs_) > MOST_PANELS:
        figure.suptitle(f"The first {MOST_PANELS} of {len(model.pairs_)} rules")
    return figure


def before_and_after(
    tables: dict[str, Any], y: ArrayLike, higher: Any, lower: Any, symbols: Symbols = None
) -> Figure:
    """`pair_scatter` of one pair in several versions of a study, side by side under their titles."""
    figure, panels = drawing.figure(1, len(tables), (3.7 * len(tables), 3.7), squeeze=False)
    for axes, (title, X) in zip(panels.flat, tables.items(), strict=True):
        key = _draw_pair(axes, X, y, higher, lower, symbols)
        axes.set_title(title)
    panels[0, 0].legend(*key)
    return figure


def _draw_pair(
    axes: Axes, X: Any, y: ArrayLike, higher: Any, lower: Any, symbols: Symbols, ratio: float = 1
) -> tuple:
    """Returns the legend's entries, since matplotlib would not collect a class whose name starts with _."""
    values, classes = pd.DataFrame(X)[[lower, higher]].to_numpy(float), aligned(X, y, "y")
    names = np.unique(classes)
    for at, (name, colour) in enumerate(zip(names, drawing.colours(len(names)), strict=True)):
        marker = MARKERS[at % len(MARKERS)]
        axes.plot(*values[classes == name].T, marker, color=colour, markersize=4, alpha=0.8)
    low, high = np.nanmin(values), np.nanmax(values)
    axes.plot([low, high], [ratio * low, ratio * high], color="0.3", linewidth=1)
    if 0 < 50 * low < high:  # The same scale on both axes keeps the diagonal, and so the rule.
        axes.set(xscale="log", yscale="log")
        axes.locator_params(numticks=5)
        axes.minorticks_off()
    else:
        axes.locator_params(nbins=4)
    xlabel, ylabel = (drawing.short(gene_label(gene, symbols)) for gene in (lower, higher))
    axes.set(xlabel=xlabel, ylabel=ylabel, box_aspect=1)
    return axes.lines[: len(names)], [drawing.short(name) for name in names]


def fitness_by_generation(model: EvoTSP, mark: int | None = None) -> Figure:
    """The best and mean fitness of each generation, with a line at the generation `mark`."""
    history = model.history_
    figure, axes = drawing.figure(size=(7, 3.2), margins=(0.1, 0.15))
    axes.plot(history["best"], drawstyle="steps-post", linewidth=2, label="best individual", zorder=3)
    axes.plot(history["mean"], linewidth=0.7, label="population mean")
    if mark is not None:
        axes.axvline(min(mark, history.index[-1]), color="0.3", linestyle="--", linewidth=1)
    axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    axes.minorticks_off()
    axes.set(xlabel="generation", ylabel="fitness: accuracy less the price of size", xlim=(0, len(history)))
    axes.legend(loc="lower right")
    return figure
