"""Figures of a PairPanel and of its validation."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import ArrayLike
from sklearn.metrics import auc, roc_curve

from rankwise import drawing
from rankwise.drawing import COLOURS
from rankwise.pairs.classifiers.panel import PairPanel
from rankwise.pairs.genes import Symbols
from rankwise.pairs.inputs import aligned
from rankwise.pairs.validation import MAJORITY, SVM, Permutations, Validation

MOST_RULES, MOST_BARS, MOST_LABELLED_CLASSES = 60, 12, 12


def _short(names: Iterable, length: int = 50) -> list[str]:
    return [drawing.short(name, length) for name in names]


def rule_map(panel: PairPanel, X: pd.DataFrame, y: ArrayLike, symbols: Symbols = None) -> Figure:
    """Rules by samples. Samples go by class, then by the points that they earn on their class's card."""
    names, codes = np.unique(aligned(X, y, "y"), return_inverse=True)
    card = panel.score_card(symbols)
    if len(card) > MOST_RULES:
        card = card.groupby("toward").head(max(MOST_RULES // len(panel.cards_), 1))
    own_card = panel.cards_.index.get_indexer(names).clip(0)[codes]
    order = np.lexsort((panel.points(X)[np.arange(len(codes)), own_card], codes))
    figure, axes = drawing.figure(size=(7.5, 1.3 + 0.2 * len(card)))
    shades = ListedColormap(["#F3E6C4", "0.65", COLOURS[0]])
    outcomes = panel.outcomes(X)[np.ix_(order, card.index)].T
    axes.imshow(outcomes, shades, vmin=-1, vmax=1, aspect="auto", interpolation="nearest")
    sizes = np.bincount(codes)
    edges = np.cumsum(sizes) - 0.5
    axes.vlines(edges[:-1], -0.5, len(card) - 0.5, "black")
    axes.set_xticks(
        edges - sizes / 2,
        _short(names, 24),
        rotation=0 if len(names) < 3 else 30,
        ha="center" if len(names) < 3 else "right",
    )
    rows = zip(_short(card["rule"], 46), card["points"], _short(card["toward"], 14), strict=True)
    axes.set_yticks(range(len(card)), [f"{rule}: {n} to {to}" for rule, n, to in rows], fontsize=8)
    axes.set_xlabel("samples, by true class and then by points")
    keys = [Patch(color=shades(at)) for at in (2, 0, 1)]
    figure.legend(keys, ["rule holds", "rule fails", "tie or gap"], loc="outside upper right", ncols=3)
    if len(card) < len(panel.pairs_):
        axes.set_title(f"Each card's first rules: {len(card)} of {len(panel.pairs_)}")
    return figure


def confusion_and_roc(result: Validation) -> Figure:
    """The held-out predictions by true class, and each class's ROC curve against the rest."""
    figure, (left, right) = drawing.figure(1, 2, (7.5, 3.7))
    counts = result.confusion()
    shares, names = counts.div(counts.sum(axis=1), axis=0).to_numpy(), _short(counts.index, 24)
    left.imshow(shares, "Blues", vmin=0, vmax=1)
    if len(counts) <= MOST_LABELLED_CLASSES:
        for (row, column), count in np.ndenumerate(counts):
            ink = "white" if shares[row, column] > 0.55 else "black"
            left.text(column, row, f"{round(count, 1):g}", ha="center", va="center", color=ink)
    left.set_xticks(range(len(names)), names, rotation=30, ha="right")
    left.set_yticks(range(len(names)), names)
    left.set(xlabel="predicted class", ylabel="true class", title="Mean count over repeats")
    chances, labels = result.confidence(), []
    for name in chances.columns[1:] if len(counts) == 2 else chances.columns[:MOST_LABELLED_CLASSES]:
        false, true, _ = roc_curve(result.predictions["truth"] == name, chances[name])
        right.plot(false, true)
        labels.append(f"{_short([name], 24)[0]} (area {auc(false, true):.2f})")
    figure.legend(list(right.lines), labels, loc="outside lower right", ncols=2)
    figure.set_figheight(3.7 + 0.1 * len(labels))
    right.plot([0, 1], [0, 1], ":", color="0.5")
    right.set(xlabel="false positive rate", ylabel="true positive rate", title="ROC", box_aspect=1)
    return figure


def accuracy_by_size(result: Validation) -> Figure:
    """Balanced accuracy against `max_genes`, between chance and the SVM."""
    figure, axes = drawing.figure(size=(7, 3.4))
    curve, balanced = result.by_size(), result.summary()["balanced"]
    axes.plot(curve["mean"], "o-", label=result.name)
    axes.fill_between(curve.index, curve["min"], curve["max"], alpha=0.2, label="its range over repeats")
    axes.axhline(balanced[SVM], color=COLOURS[1], linestyle="--", label=SVM)
    axes.axhline(balanced[MAJORITY], color="0.4", linestyle=":", label="chance")
    axes.set(xlabel="most genes allowed (max_genes)", ylabel="balanced accuracy (%)", xticks=curve.index)
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def shuffles(test: Permutations) -> Figure:
    """Balanced accuracy with shuffled classes, and with the true ones."""
    figure, axes = drawing.figure(size=(7, 2.8))
    axes.hist(test.shuffled, np.arange(0, 101, 2), color="0.6", label="shuffled classes")
    axes.axvline(test.observed, linewidth=2, label=f"true classes (p = {test.p_value:.2g})")
    axes.set(xlabel="balanced accuracy on held-out samples (%)", ylabel="shuffles", xlim=(0, 101))
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def recurrence(result: Validation, symbols: Symbols = None) -> Figure:
    """The genes and the pairs that most training folds choose."""
    figure, panels = drawing.figure(2, 1, (7.5, 5.2), sharex=True)
    for axes, of in zip(panels, ("genes", "pairs"), strict=True):
        shares = result.recurrence(of, symbols)
        _bars(axes, shares.head(MOST_BARS))
        axes.set_title(f"The commonest of {len(shares):,} {of} that any fold chose")
    axes.set(xlabel="training folds that chose it (%)", xlim=(0, 100))
    return figure


def _bars(axes: Axes, values: pd.Series) -> None:
    axes.barh(range(len(values)), values)
    axes.set_yticks(range(len(values)), _short(values.index), fontsize=8)
    axes.invert_yaxis()
