"""Figures of fitted rules and of their validation."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import ArrayLike, NDArray
from sklearn.calibration import calibration_curve
from sklearn.metrics import auc, roc_curve

from rankwise import drawing
from rankwise.drawing import COLOURS, wrap
from rankwise.pairs.genes import Symbols, gene_label
from rankwise.pairs.inputs import aligned
from rankwise.pairs.validation import MAJORITY, SVM, Permutations, Validation

MOST_LINES, MOST_NAMED = 40, 12  # of a rule map's labels; of the bars, classes or cohorts in one figure


def rule_map(panel: Any, X: pd.DataFrame, y: ArrayLike, symbols: Symbols = None) -> Figure:
    """Draw which rules hold in which samples. If the rules would not fit on a page, each class's first do.

    Parameters
    ----------
    panel : classifier
        Any of our fitted classifiers but the SVM.
    X, y : DataFrame and array
        Samples by genes, and the samples' classes.
    symbols : dict or Series, optional
        The gene symbol of each probe.

    Examples
    --------
    >>> from rankwise.pairs import TSP
    >>> X, y = pd.DataFrame({"a": [1, 1, 3, 3], "b": [2, 2, 2, 2]}), ["well", "well", "ill", "ill"]
    >>> figure = rule_map(TSP().fit(X, y), X, y)
    """
    names, codes = np.unique(aligned(X, y, "y"), return_inverse=True)
    rules, outcomes = panel.comparisons(), panel.outcomes(X)
    genes = rules[["higher", "lower"]].map(gene_label, symbols=panel.symbols_ if symbols is None else symbols)
    toward = (", for " + rules["votes"].astype(str)) if "votes" in rules else pd.Series("", rules.index)
    labels = (genes["higher"] + " above " + genes["lower"] + toward).apply(wrap, width=56)
    lines = 1 + labels.str.count("\n").max()
    shown = labels[sorted(toward.groupby(toward).cumcount().nsmallest(MOST_LINES // lines).index)]
    figure, axes = drawing.figure(size=(7, 2 + 0.17 * lines * len(shown)))
    shades = ListedColormap(["#F3E6C4", "0.65", COLOURS[0]])
    cells = outcomes[np.lexsort((outcomes.sum(axis=1), codes))][:, shown.index].T
    axes.imshow(cells, shades, vmin=-1, vmax=1, aspect="auto", interpolation="nearest")
    sizes = np.bincount(codes)
    edges = np.cumsum(sizes) - 0.5
    axes.vlines(edges[:-1], -0.5, len(shown) - 0.5, "black")
    axes.set_xticks(edges - sizes / 2, [wrap(name, 32) for name in names], rotation=90 * (len(names) > 2))
    axes.set_yticks(range(len(shown)), shown, fontsize=8)
    axes.set(xlabel="samples, by true class", title=f"{len(shown)} of the {len(rules)} comparisons")
    keys = [Patch(color=shade) for shade in shades(range(3))]
    figure.legend(keys, ["fails", "tie or gap", "holds"], loc="outside upper right", ncols=3)
    return figure


def confusion_and_roc(result: Validation) -> Figure:
    """Draw the held-out calls by true class, and each class's ROC curve against the rest.

    `result` is what `validate` returned, here and in the figures below.

    Examples
    --------
    >>> from rankwise.pairs import TSP, validation
    >>> X = np.random.default_rng(0).normal(size=(12, 5))
    >>> figure = confusion_and_roc(validation.validate(TSP(), X, ["ill", "well"] * 6, folds=2, repeats=1))
    """
    figure, (left, right) = drawing.figure(1, 2, (7, 4.4))
    counts = result.confusion()
    shares, names = (
        counts.div(counts.sum(axis=1), axis=0).to_numpy(),
        [wrap(name, 32) for name in counts.index],
    )
    left.imshow(shares, "Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts) if len(counts) <= MOST_NAMED else ():
        ink = "white" if shares[row, column] > 0.55 else "black"
        left.text(column, row, f"{round(count, 1):g}", ha="center", va="center", color=ink, size=8)
    left.set_xticks(range(len(names)), names, rotation=90 * (len(names) > 2))
    left.set_yticks(range(len(names)), names)
    left.set(xlabel="predicted class", ylabel="true class", title="Mean count over repeats")
    is_class, chances = _against_the_rest(result.confidence().set_axis(result.predictions["truth"]))
    _roc(
        right,
        dict(zip(counts.index[len(names) == 2 :], zip(is_class.T, chances.T, strict=True), strict=True)),
    )
    return figure


def roc_by_cohort(scores: dict[str, pd.DataFrame]) -> Figure:
    """Draw a ROC curve for each cohort. With many classes, it pools each class against the rest.

    Parameters
    ----------
    scores : dict of DataFrame
        For each cohort's name, a table with one row per sample and the confidence in each class. Its index
        holds the true classes. A cohort that has only one of two classes has no curve.

    Examples
    --------
    >>> scores = pd.DataFrame({"ill": [0.9, 0.2], "well": [0.1, 0.8]}, index=["ill", "well"])
    >>> roc_by_cohort({"Oslo": scores}).legends[0].get_texts()[0].get_text()
    'Oslo (area 1.00)'
    """
    figure, axes = drawing.figure(size=(7, 4.4))
    _roc(axes, {name: _against_the_rest(table) for name, table in scores.items()})
    return figure


def calibration(scores: dict[str, pd.DataFrame]) -> Figure:
    """Draw how often a class is the true one against its predicted probability, in five bins.

    `scores` holds probabilities, laid out as for `roc_by_cohort`. The legend gives each Brier score.

    Examples
    --------
    >>> scores = pd.DataFrame({"ill": [0.9, 0.3], "well": [0.1, 0.7]}, index=["ill", "well"])
    >>> calibration({"Oslo": scores}).legends[0].get_texts()[0].get_text()
    'Oslo (Brier score 0.050)'
    """
    figure, axes = drawing.figure(size=(7, 4.4))
    curves = {
        f"{name} (Brier score {brier_score(table):.3f})": calibration_curve(
            *map(np.ravel, _against_the_rest(table))
        )[::-1]
        for name, table in scores.items()
    }
    _unit_square(
        axes, curves, "o-", xlabel="predicted probability", ylabel="observed share", title="Calibration"
    )
    return figure


def brier_score(probabilities: pd.DataFrame) -> float:
    """Give the mean squared error of probabilities. It is 0 at best, and 0.25 for always saying one half.

    `probabilities` has one column per class, and its index holds the true classes. With more than two classes
    the errors of all classes are added up, so the score can reach 2.

    Examples
    --------
    >>> brier_score(pd.DataFrame({"ill": [0.5, 0.0], "well": [0.5, 1.0]}, index=["ill", "well"]))
    0.125
    """
    is_class, chances = _against_the_rest(probabilities)
    return float(np.square(chances - is_class).sum(axis=1).mean())


def _against_the_rest(scores: pd.DataFrame) -> tuple[NDArray, NDArray]:
    """Samples by classes: whether it is the true class, and its score. Of two classes, only the second."""
    scores = scores.iloc[:, int(scores.shape[1] == 2) :]
    return scores.index.to_numpy()[:, None] == scores.columns.to_numpy(), scores.to_numpy()


def _roc(axes: Any, cases: dict[str, tuple[NDArray, NDArray]]) -> None:
    curves = {}
    for name, (is_class, chances) in cases.items():
        if 0 < is_class.mean() < 1:
            false, true, _ = roc_curve(is_class.ravel(), chances.ravel())
            curves[f"{name} (area {auc(false, true):.2f})"] = false, true
    _unit_square(axes, curves, "-", xlabel="false positive rate", ylabel="true positive rate", title="ROC")


def _unit_square(axes: Any, curves: dict[str, Any], style: str, **labels: str) -> None:
    names = list(curves)[:MOST_NAMED]
    lines = [axes.plot(*curves[name], style)[0] for name in names]
    axes.figure.legend(lines, [wrap(name, 48) for name in names], loc="outside lower center", ncols=2)
    axes.figure.set_figheight(4.2 + 0.25 * len(names))
    axes.plot([0, 1], [0, 1], ":", color="0.5")
    axes.set(box_aspect=1, **labels)


def accuracy_by_size(result: Validation) -> Figure:
    """Draw balanced accuracy against the number of genes on all cards together, between chance and the SVM.

    `result` is what `validate` returned for a PairPanel with some `sizes`.

    Examples
    --------
    >>> from rankwise.pairs import PairPanel, validation
    >>> X, y = np.random.default_rng(0).normal(size=(12, 9)), ["ill", "well"] * 6
    >>> figure = accuracy_by_size(validation.validate(PairPanel(4), X, y, sizes=[2, 4], folds=2, repeats=1))
    """
    figure, axes = drawing.figure(size=(7, 3.4))
    curve, balanced = result.by_size().set_index("genes"), result.summary()["balanced"]
    axes.plot(curve["mean"], "o-", label=result.name)
    axes.fill_between(curve.index, curve["min"], curve["max"], alpha=0.2, label="its range over repeats")
    axes.axhline(balanced[SVM], color=COLOURS[1], linestyle="--", label=SVM)
    axes.axhline(balanced[MAJORITY], color="0.4", linestyle=":", label="chance")
    axes.set(
        xlabel="genes used in all", ylabel="balanced accuracy (%)", xticks=curve.index.to_numpy().round()
    )
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def shuffles(test: Permutations) -> Figure:
    """Draw the balanced accuracy with shuffled classes and with the true ones, from a `permutation_test`.

    Examples
    --------
    >>> figure = shuffles(Permutations(90.0, np.array([45.0, 50.0, 58.0])))
    """
    figure, axes = drawing.figure(size=(7, 2.8))
    axes.hist(
        test.shuffled, np.arange(0, 101, 2), color="0.6", label="shuffled classes", histtype="stepfilled"
    )
    axes.axvline(test.observed, linewidth=2, label=f"true classes (p = {test.p_value:.2g})")
    axes.set(xlabel="balanced accuracy on held-out samples (%)", ylabel="shuffles", xlim=(0, 101))
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def recurrence(result: Validation, symbols: Symbols = None) -> Figure:
    """Draw the genes and pairs that most folds of a `result` chose. `symbols` has the probes' symbols.

    Examples
    --------
    >>> from rankwise.pairs import TSP, validation
    >>> X = np.random.default_rng(0).normal(size=(12, 5))
    >>> figure = recurrence(validation.validate(TSP(), X, ["ill", "well"] * 6, folds=2, repeats=1))
    """
    figure, panels = drawing.figure(2, 1, (7, 6.5), sharex=True)
    for axes, of in zip(panels, ("genes", "pairs"), strict=True):
        shares = result.recurrence(of, symbols)
        most = shares.head(MOST_NAMED)[::-1]
        axes.barh(range(len(most)), most)
        axes.set_yticks(range(len(most)), [wrap(name, 56) for name in most.index], fontsize=8)
        axes.set_title(f"The commonest of {len(shares):,} {of} that any fold chose")
    axes.set(xlabel="training folds that chose it (%)", xlim=(0, 100))
    return figure
