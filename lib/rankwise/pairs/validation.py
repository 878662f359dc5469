"""How far to trust a classifier: cross-validation, a permutation test, and which genes keep returning."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import joblib
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.utils import get_tags

from rankwise.checks import check_choice, check_number
from rankwise.pairs.cohorts import batch_warning
from rankwise.pairs.folds import CrossValidation, Trial, cross_validate, make_folds
from rankwise.pairs.genes import Symbols, gene_label
from rankwise.pairs.inputs import aligned
from rankwise.pairs.performance import performance
from rankwise.pairs.svm import RankSVM

SVM, MAJORITY = "SVM on all genes", "Always the largest class"
MAX_PERMUTATIONS, PERMUTATION_FOLDS = 10_000, 5
CELLS_AT_ONCE = 30_000_000  # each worker copies its training fold, so a large study gets fewer workers


@dataclass(frozen=True)
class Validation:
    """One cross-validation of the classifier `name`, of the SVM and of other `sizes`, on the same folds.

    If each fold is a cohort, `cohorts` names them in order. `notes` holds any warning about them.
    """

    name: str
    run: CrossValidation = field(repr=False)
    sizes: dict[int, str]  # each one's method in `run`
    has_probabilities: bool
    people: NDArray = field(repr=False)  # of each row of `predictions`
    cohorts: list
    notes: list[str]

    @property
    def predictions(self) -> pd.DataFrame:
        """The classifier's own rows of `run.predictions`."""
        return self.run.predictions[self.run.predictions["method"] == self.name]

    def summary(self) -> pd.DataFrame:
        """Mean accuracy and balanced accuracy in percent, the latter's deviation over repeats, and genes."""
        scores = self.run.scores().groupby("method")
        table = scores[["accuracy", "balanced", "genes"]].mean().loc[[self.name, SVM]]
        shares = self.predictions["truth"].value_counts(normalize=True)
        table.loc[MAJORITY] = 100 * shares.max(), 100 / len(shares), 0
        table.insert(2, "deviation", scores["balanced"].std())
        return table

    def performance(self, **settings: Any) -> pd.DataFrame:
        """The table of an external validation, for the held-out samples. See `performance`."""
        rows = self.predictions
        return performance(rows["truth"], rows["predicted"], self.confidence(), self.people, **settings)

    def by_size(self) -> pd.DataFrame:
        """The mean, least and greatest balanced accuracy over the repeats, for each `max_genes`."""
        spread = self.run.scores().groupby("method")["balanced"].agg(["mean", "min", "max"])
        spread = spread.loc[list(self.sizes.values())]
        return spread.set_axis(pd.Index(list(self.sizes), name="max_genes"))

    def by_cohort(self) -> pd.DataFrame:
        """Balanced accuracy in percent on each cohort when it was left out, over the classes that it has."""
        if not self.cohorts:
            raise ValueError(
                f"No cohort was left out. {' '.join(self.notes) or 'Give validate the cohorts.'}"
            )
        rows = self.run.predictions
        recall = (
            (rows["truth"] == rows["predicted"]).groupby([rows["fold"], rows["method"], rows["truth"]]).mean()
        )
        table = 100 * recall.groupby(["fold", "method"]).mean().unstack()[[self.name, SVM]]
        table.insert(0, "samples", self.predictions.groupby("fold").size())
        return table.set_axis(pd.Index(self.cohorts, name="cohort")).rename_axis(columns=None)

    def by_sample(self) -> pd.DataFrame:
        """A row a sample: its class, commonest call, share of right calls and any mean probabilities."""
        rows = self.predictions.set_index("sample")
        calls = rows.groupby(["sample", "predicted"]).size().unstack(fill_value=0)
        table = rows.loc[~rows.index.duplicated(), ["truth"]].assign(predicted=calls.idxmax(axis=1))
        table["right (%)"] = 100 * (rows["truth"] == rows["predicted"]).groupby("sample").mean()
        if self.has_probabilities:
            table = table.join(self.confidence().groupby("sample").mean().rename(columns="P({})".format))
        return table

    def confusion(self) -> pd.DataFrame:
        """Samples by true class (rows) and predicted class, as a mean over the repeats."""
        rows = self.predictions
        counts = pd.crosstab(rows["truth"], rows["predicted"])
        counts = counts.reindex(columns=counts.index.rename("predicted"), fill_value=0)
        return counts / rows["repeat"].nunique()

    def confidence(self) -> pd.DataFrame:
        """The held-out probability or lead in votes of each class, a row for each row of `predictions`."""
        rows = self.predictions
        return pd.DataFrame(rows["score"].tolist(), rows["sample"], np.unique(rows["truth"]))

    def probabilities(self) -> pd.DataFrame:
        """The held-out probability of each class, a row for each row of `predictions`."""
        if not self.has_probabilities:
            raise ValueError(f"{self.name} gives no probabilities; confidence() has its lead in votes.")
        return self.confidence()

    def recurrence(self, of: str = "genes", symbols: Symbols = None) -> pd.Series:
        """The percentage of training folds whose rules have each of the "genes" or "pairs"."""
        chosen = self.run.fits.loc[
            self.run.fits["method"] == self.name, check_choice("of", of, ("genes", "pairs"))
        ]
        counts = Counter(chain.from_iterable(chosen)).most_common()
        items = ([item] if of == "genes" else item for item, _ in counts)
        names = [" above ".join(gene_label(gene, symbols) for gene in item) for item in items]
        shares = [100 * count / len(chosen) for _, count in counts]
        return pd.Series(shares, pd.Index(names, name=of[:-1]), name="percent of folds")


def validate(
    panel: Any,
    expression: Any,
    classes: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    cohorts: ArrayLike | None = None,
    sizes: Sequence[int] = (),
    folds: int = 10,
    repeats: int = 3,
    seed: int = 0,
) -> Validation:
    """Nested cross-validation of any classifier: genes, rules and settings are learnt without the test fold.

    With `cohorts`, each is left out once in place of `folds` and `repeats`, unless that would lose a class.
    """
    name = type(panel).__name__
    if len(sizes) and "max_genes" not in panel.get_params():
        raise ValueError(f"sizes are values of max_genes, which {name} does not have.")
    methods = {name: panel, SVM: RankSVM("abstain" if get_tags(panel).input_tags.allow_nan else "refuse")}
    by_size = {size: name if size == panel.max_genes else f"{size} genes" for size in sorted(sizes)}
    for size, label in by_size.items():
        methods.setdefault(label, _uncalibrated(panel).set_params(max_genes=size))
    classes = aligned(expression, classes, "classes")
    groups = None if groups is None else aligned(expression, groups, "groups")
    people = np.arange(len(classes)) if groups is None else groups
    split, left_out, notes = make_folds(classes, groups, folds, repeats, seed), [], []
    if cohorts is not None:
        cohorts = aligned(expression, cohorts, "cohorts")
        cohort_of, names = pd.factorize(cohorts)
        if warning := batch_warning(classes, cohorts, "cohort"):
            notes.append(warning)
        if all({*classes[~np.isin(people, people[cohorts == one])]} == {*classes} for one in names):
            split, left_out = cohort_of[None], names.tolist()
        else:
            notes.append(
                "A class is in one cohort alone, so ordinary folds stand in for leaving cohorts out."
            )
    for note in notes:
        warnings.warn(note, CohortWarning, stacklevel=2)
    workers = int(np.clip(CELLS_AT_ONCE // np.size(expression), 1, joblib.cpu_count()))
    run = cross_validate(
        methods, expression, classes, split, groups=groups, cohorts=cohorts, seed=seed, n_jobs=workers
    )
    held_out = np.argsort(split, axis=1, kind="stable").ravel()
    return Validation(name, run, by_size, hasattr(panel, "predict_proba"), people[held_out], left_out, notes)


class CohortWarning(UserWarning):
    """The cohorts cannot check the rules as they should."""


def _uncalibrated(model: Any) -> Any:
    """A copy that predicts the same classes, without the cost of probabilities."""
    return clone(model).set_params(calibrate=False) if "calibrate" in model.get_params() else clone(model)


@dataclass(frozen=True)
class Permutations:
    """Balanced accuracy in percent with the true classes, and with each shuffle of them."""

    observed: float
    shuffled: NDArray[np.float64]

    @property
    def p_value(self) -> float:
        """The true classes count as one of the shuffles, so this is never 0."""
        return float((1 + np.sum(self.shuffled >= self.observed - 1e-9)) / (1 + len(self.shuffled)))


def permutation_test(
    panel: Any,
    expression: Any,
    classes: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    cohorts: ArrayLike | None = None,
    permutations: int = 99,
    seed: int = 0,
) -> Permutations:
    """Repeat a whole five-fold cross-validation, the choice of genes included, on shuffled classes.

    Classes are shuffled within `cohorts`, so that knowing a sample's cohort counts as no skill.
    """
    check_number("permutations", permutations, 1, MAX_PERMUTATIONS)
    trial = Trial.of({"tested": _uncalibrated(panel)}, expression, classes, groups, cohorts, seed)
    make_folds(trial.classes, trial.people)  # names a class that is too small
    observed, *shuffled = trial.run(_score_shuffle, range(permutations + 1), "Shuffling")
    return Permutations(observed, np.array(shuffled))


def shuffle_classes(classes: NDArray, people: NDArray, cohorts: NDArray, rng: np.random.Generator) -> NDArray:
    """People of one class trade it, within a cohort. A person with several shuffles them among their own."""
    shuffled = classes.copy()
    shuffled[np.argsort(people, kind="stable")] = classes[np.lexsort((rng.random(len(people)), people))]
    first = np.unique(people, return_index=True)[1]
    is_mixed = np.bincount(people, classes != classes[first][people]) > 0
    donor = np.arange(len(first))
    for cohort in pd.unique(cohorts):
        traders = np.flatnonzero(~is_mixed & (cohorts[first] == cohort))
        donor[traders] = rng.permutation(traders)
    return np.where(is_mixed[people], shuffled, classes[first][donor][people])


def _score_shuffle(trial: Trial, at: int) -> float:
    """Balanced accuracy in one cross-validation. Shuffle 0 has the true classes."""
    rng, n_samples = np.random.default_rng([trial.seed, at]), len(trial.classes)
    if at:
        people = np.arange(n_samples) if trial.people is None else trial.people
        cohorts = np.zeros(n_samples) if trial.cohorts is None else trial.cohorts
        trial = replace(trial, classes=shuffle_classes(trial.classes, people, cohorts, rng))
    fold_of = make_folds(trial.classes, trial.people, PERMUTATION_FOLDS, seed=int(rng.integers(2**31)))[0]
    right = np.zeros(n_samples)
    for fold in np.unique(fold_of):
        test = np.flatnonzero(fold_of == fold)
        right[test] = trial.hold_out((at, fold, test))["tested"].predicted == trial.classes[test]
    codes = pd.factorize(trial.classes)[0]
    return float(100 * np.mean(np.bincount(codes, right) / np.bincount(codes)))
