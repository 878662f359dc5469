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
from rankwise.pairs.genes import Symbols, pair_label
from rankwise.pairs.inputs import aligned
from rankwise.pairs.validation import MAJORITY, SVM, Permutations, Validation

MOST_LINES = 40  # of the labels of a rule map
MOST_NAMED = 12  # bars in one panel, or classes whose counts are printed
OUTCOMES = {"fails": "#F3E6C4", "tie or gap": "0.65", "holds": "C0"}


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
    names, codes, sizes = np.unique(aligned(X, y, "y"), return_inverse=True, return_counts=True)
    rules, outcomes = panel.comparisons(), panel.outcomes(X)
    symbols = panel.symbols_ if symbols is None else symbols
    toward = (", for " + rules["votes"].astype(str)) if "votes" in rules else pd.Series("", rules.index)
    labels = rules[["higher", "lower"]].apply(pair_label, axis=1, symbols=symbols) + toward
    most = MOST_LINES // (1 + labels.str.len().max() // 56)
    shown = sorted(toward.groupby(toward).cumcount().nsmallest(most).index)
    axes = drawing.panel(
        1.6, xlabel="samples, by true class", title=f"{len(shown)} of the {len(rules)} comparisons"
    )
    cells = outcomes[np.lexsort((outcomes.sum(axis=1), codes))].T[shown]
    axes.imshow(
        cells,
        ListedColormap(list(OUTCOMES.values())),
        vmin=-1,
        vmax=1,
        aspect="auto",
        interpolation="nearest",
    )
    drawing.name_rows(axes, labels[shown], 56)
    edges = sizes.cumsum() - 0.5
    axes.vlines(edges[:-1], -1, len(shown), "black")
    _name_classes(axes, edges - sizes / 2, names)
    return drawing.with_legend(axes, {word: Patch(color=shade) for word, shade in OUTCOMES.items()})


def confusion_and_roc(result: Validation) -> Figure:
    """Draw the held-out calls by true class, and each class's ROC curve against the rest.

    `result` is what `validate` returned, here and in the figures below.

    Examples
    --------
    >>> from rankwise.pairs import TSP, validation
    >>> X = np.random.default_rng(0).normal(size=(12, 5))
    >>> figure = confusion_and_roc(validation.validate(TSP(), X, ["ill", "well"] * 6, folds=2, repeats=1))
    """
    _, (left, right) = drawing.figure(1, 2, (7, 3.3))
    counts = result.confusion()
    left.imshow(counts.div(counts.sum(axis=1), axis=0), "Blues", vmin=0, vmax=1.6)  # pale enough for text
    if len(counts) <= MOST_NAMED:
        for (row, column), count in np.ndenumerate(counts.round(1)):
            left.text(column, row, f"{count:g}", ha="center", va="center", size=8)
    _name_classes(left, drawing.name_rows(left, counts.index, 32), counts.index)
    left.set(xlabel="predicted class", ylabel="true class", title="Mean count over repeats")
    scores = _positive(result.confidence().set_axis(result.predictions["truth"]))
    return _roc(right, {name: scores[[name]] for name in scores})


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
    return _roc(drawing.panel(4.2), scores)


def calibration(scores: dict[str, pd.DataFrame]) -> Figure:
    """Draw how often a class is the true one against its predicted probability, in five bins.

    `scores` holds probabilities, laid out as for `roc_by_cohort`. The legend gives each Brier score.

    Examples
    --------
    >>> scores = pd.DataFrame({"ill": [0.9, 0.3], "well": [0.1, 0.7]}, index=["ill", "well"])
    >>> calibration({"Oslo": scores}).legends[0].get_texts()[0].get_text()
    'Oslo (Brier score 0.050)'
    """
    axes = drawing.panel(4.2, xlabel="predicted probability", ylabel="observed share", title="Calibration")
    curves = {}
    for name, table in scores.items():
        observed, predicted = calibration_curve(*_against_the_rest(table))
        curves[f"{name} (Brier score {brier_score(table):.3f})"] = predicted, observed, "o-"
    return _unit_square(axes, curves)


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
    return float(np.square(chances - is_class).sum() / len(probabilities))


def _positive(scores: pd.DataFrame) -> pd.DataFrame:
    """The columns of the classes that are tested against the rest. Of two classes, that is the second."""
    return scores.iloc[:, 1:] if len(scores.columns) == 2 else scores


def _against_the_rest(scores: pd.DataFrame) -> tuple[NDArray, NDArray]:
    """For each sample and class, whether it is the true class, and its score."""
    scores = _positive(scores)
    return np.equal.outer(scores.index.to_numpy(), scores.columns.to_numpy()).ravel(), np.ravel(scores)


def _roc(axes: Any, scores: dict[str, pd.DataFrame]) -> Figure:
    axes.set(xlabel="false positive rate", ylabel="true positive rate", title="ROC")
    curves = {}
    for name, table in scores.items():
        is_class, chances = _against_the_rest(table)
        if 0 < is_class.mean() < 1:
            false, true, _ = roc_curve(is_class, chances)
            curves[f"{name} (area {auc(false, true):.2f})"] = false, true
    return _unit_square(axes, curves)


def _unit_square(axes: Any, curves: dict[str, Any]) -> Figure:
    keys = {name: axes.plot(*curve)[0] for name, curve in curves.items()}
    axes.plot([0, 1], "k:")
    axes.set_box_aspect(1)
    return drawing.with_legend(axes, keys)


def _name_classes(axes: Any, places: Any, names: Any) -> None:
    axes.set_xticks(places, [drawing.wrap(name, 32) for name in names], rotation=90 if len(names) > 2 else 0)


def accuracy_by_size(result: Validation) -> Figure:
    """Draw balanced accuracy against the number of genes on all cards together, between chance and the SVM.

    `result` is what `validate` returned for a PairPanel with some `sizes`.

    Examples
    --------
    >>> from rankwise.pairs import PairPanel, validation
    >>> X, y = np.random.default_rng(0).normal(size=(12, 9)), ["ill", "well"] * 6
    >>> figure = accuracy_by_size(validation.validate(PairPanel(4), X, y, sizes=[2, 4], folds=2, repeats=1))
    """
    curve, balanced = result.by_size(), result.summary().balanced
    axes = drawing.panel(
        3.2, xlabel="genes used in all", ylabel="balanced accuracy (%)", xticks=curve.genes.round()
    )
    axes.plot("genes", "mean", "o-", label=result.name, data=curve)
    axes.fill_between("genes", "min", "max", alpha=0.2, label="its range over repeats", data=curve)
    axes.axhline(balanced[SVM], color="C1", linestyle="--", label=SVM)
    axes.axhline(balanced[MAJORITY], color="0.4", linestyle=":", label="chance")
    return drawing.with_legend(axes)


def shuffles(test: Permutations) -> Figure:
    """Draw the balanced accuracy with shuffled classes and with the true ones, from a `permutation_test`.

    Examples
    --------
    >>> figure = shuffles(Permutations(90.0, np.array([45.0, 50.0, 58.0])))
    """
    axes = drawing.panel(
        2.6, xlabel="balanced accuracy on held-out samples (%)", ylabel="shuffles", xmargin=0.01
    )
    axes.hist(test.shuffled, range(0, 101, 2), color="0.6", label="shuffled classes", histtype="stepfilled")
    axes.axvline(test.observed, linewidth=2, label=f"true classes (p = {test.p_value:.2g})")
    return drawing.with_legend(axes)


def recurrence(result: Validation, symbols: Symbols = None) -> Figure:
    """Draw the genes and pairs that most folds of a `result` chose. `symbols` has the probes' symbols.

    Examples
    --------
    >>> from rankwise.pairs import TSP, validation
    >>> X = np.random.default_rng(0).normal(size=(12, 5))
    >>> figure = recurrence(validation.validate(TSP(), X, ["ill", "well"] * 6, folds=2, repeats=1))
    """
    chosen = {of: result.recurrence(of, symbols) for of in ("genes", "pairs")}
    if chosen["pairs"].empty:  # TSN has no pairs
        del chosen["pairs"]
    for axes, (of, shares) in drawing.panels(chosen.items(), 0.4, 1, xlim=(0, 100)):
        most = shares.head(MOST_NAMED)
        axes.barh(drawing.name_rows(axes, most.index, 50), most)
        axes.set_title(f"The commonest of {len(shares):,} {of} that any fold chose")
    axes.set_xlabel("training folds that chose it (%)")
    return axes.figure
