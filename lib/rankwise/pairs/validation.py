"""How far to trust a classifier: cross-validation, a permutation test, and which genes keep returning."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone

from rankwise.checks import check_choice, check_number
from rankwise.pairs.cohorts import batch_warning
from rankwise.pairs.comparison import can_learn, classifier
from rankwise.pairs.folds import CrossValidation, Trial, make_folds, read_study
from rankwise.pairs.genes import Symbols, gene_label, pair_label
from rankwise.pairs.rules.performance import performance

SVM, MAJORITY = "SVM on all genes", "Always the largest class"
PERMUTATION_FOLDS = 5
WIDENING = 1.7  # of a cross-validation's intervals; benchmarks/measure_intervals.py measures their coverage
CELLS_AT_ONCE = 30_000_000  # the SVM copies its training fold, so a large study gets fewer workers


class CohortWarning(UserWarning):
    """The cohorts cannot check the rules as they should. `validate` gives it, and keeps it in its notes.

    >>> warnings.simplefilter("ignore", CohortWarning)
    """


@dataclass(frozen=True)
class Validation:
    """The result of `validate`.

    Attributes
    ----------
    name : str
        The classifier's name in the tables.
    predictions : DataFrame
        Every held-out call: its `repeat`, `fold`, `sample`, `truth`, `predicted`, `score` and any `cohort`.
    cohorts : list
        The cohorts in the order of the folds, if each was left out in turn.
    notes, warnings : list of str
        All that was noticed, such as near copies; and those notes that warn about the cohorts.

    Methods
    -------
    summary(), performance(positive=None, prevalence=None, seed=0), confusion()
        Accuracy beside the yardsticks; a diagnostic test's measures with intervals; true by predicted class.
    by_sample(), by_size(), by_cohort()
        The results for each sample, for each of `sizes`, and for each cohort that was left out.
    probabilities(), confidence()
        The held-out probabilities; the same, or the lead in votes for a classifier that has none.
    recurrence(of="genes", symbols=None)
        The percentage of folds that chose each of the "genes" or "pairs".

    Examples
    --------
    >>> result = validate("TSP", [[9, 5], [8, 5], [1, 5], [2, 5]], ["ill", "ill", "well", "well"])
    >>> result.recurrence("pairs").to_dict()
    {'gene 1 above gene 0': 100.0}
    """

    name: str
    predictions: pd.DataFrame
    places: NDArray  # of each row of `predictions` among the samples, whose names may repeat
    people: NDArray  # of each row
    run: CrossValidation  # of the classifier, its other sizes and the yardsticks
    shown: list[str]  # the methods of `run` that the tables show
    sizes: dict[int, str]  # the method of `run` that has each value of max_genes
    has_probabilities: bool
    cohorts: list
    notes: list[str]
    warnings: list[str]

    def summary(self) -> pd.DataFrame:
        """Accuracy and balanced accuracy in percent, the latter's deviation over repeats, and mean genes.

        The rows are the classifier's `name`, any yardsticks, `SVM` and `MAJORITY`.
        """
        table = self.run.means("balanced").loc[self.shown, ["accuracy", "balanced", "deviation", "genes"]]
        shares = self.predictions["truth"].value_counts(normalize=True)
        table.loc[MAJORITY] = 100 * shares.max(), 100 / len(shares), np.nan, 0
        return table

    def performance(
        self, positive: Any = None, prevalence: float | None = None, seed: int = 0
    ) -> pd.DataFrame:
        """Sensitivity, specificity, predictive values, AUC and balanced accuracy, with 95 % intervals.

        The measures are in percent, for the `positive` class or for each against the rest. Predictive values
        hold at `prevalence`, or else at the class's share of the samples. The intervals resample people, as
        in an external validation. But the held-out calls are not independent, since their models share
        training samples. So each interval is widened 1.7 times, which in simulated studies is enough to hold
        the true accuracy of the rules that are fitted to all samples.
        """
        truth, predicted = self.predictions["truth"], self.predictions["predicted"]
        return performance(
            truth, predicted, self.confidence(), self.people, positive, prevalence, seed, WIDENING
        )

    def by_size(self) -> pd.DataFrame:
        """For each `max_genes`: the `mean`, `min` and `max` balanced accuracy over repeats, and `genes`.

        `genes` is the mean number that the cards use in all. With many classes it exceeds `max_genes`.
        """
        table = self.run.means("balanced").loc[self.sizes.values(), ["balanced", "min", "max", "genes"]]
        return table.rename(columns={"balanced": "mean"}).set_axis(pd.Index(self.sizes, name="max_genes"))

    def by_cohort(self) -> pd.DataFrame:
        """Balanced accuracy in percent on each cohort when it was left out, over the classes that it has."""
        if not self.cohorts:
            raise ValueError(
                f"No cohort was left out. {' '.join(self.warnings) or 'Give validate the cohorts.'}"
            )
        table = self.run.scores("fold").pivot_table("balanced", "fold", "method")[self.shown]
        table.insert(0, "samples", self.predictions["fold"].value_counts())
        return table.set_axis(self.cohorts).rename_axis(index="cohort", columns=None)

    def by_sample(self) -> pd.DataFrame:
        """One row per sample: its class, commonest call, share of right calls and any mean probabilities."""
        rows, places = self.predictions, self.places
        table = rows[["sample", "truth"]].groupby(places, sort=False).first()
        table["predicted"] = pd.crosstab(places, rows["predicted"]).idxmax(axis=1)
        table["right (%)"] = 100 * (rows["truth"] == rows["predicted"]).groupby(places).mean()
        if self.has_probabilities:
            table = table.join(self.confidence().groupby(places).mean().rename(columns="P({})".format))
        return table.set_index("sample")

    def confusion(self) -> pd.DataFrame:
        """Samples by true class (rows) and predicted class, as a mean over the repeats."""
        rows = self.predictions
        counts = pd.crosstab(rows["truth"], rows["predicted"])
        counts = counts.reindex(columns=counts.index.rename("predicted"), fill_value=0)
        return counts / rows["repeat"].nunique()

    def confidence(self) -> pd.DataFrame:
        """The held-out probability or lead in votes of each class, for each row of `predictions`."""
        rows = self.predictions
        return pd.DataFrame(rows["score"].tolist(), rows["sample"], np.unique(rows["truth"]))

    def probabilities(self) -> pd.DataFrame:
        """The held-out probability of each class, with a row for each row of `predictions`."""
        if not self.has_probabilities:
            raise ValueError(f"{self.name} gives no probabilities; confidence() has its lead in votes.")
        return self.confidence()

    def recurrence(self, of: str = "genes", symbols: Symbols = None) -> pd.Series:
        """The percentage of training folds whose rules have each of the "genes" or "pairs"."""
        label = gene_label if check_choice("of", of, ("genes", "pairs")) == "genes" else pair_label
        chosen = self.run.fits.groupby("method")[of].get_group(self.name)
        counts = Counter(label(item, symbols) for items in chosen for item in items).most_common()
        shares = 100 * pd.Series(dict(counts), dtype=float, name="percent of folds") / len(chosen)
        return shares.rename_axis(of[:-1])


def validate(
    panel: Any,
    expression: Any,
    classes: ArrayLike,
    groups: ArrayLike | None = None,
    cohorts: ArrayLike | None = None,
    sizes: Sequence[int] = (),
    folds: int = 10,
    repeats: int = 3,
    seed: int = 0,
    *,
    yardsticks: Sequence[str] = (),
    target: Any = None,
    name: str = "",
) -> Validation:
    """Cross-validate a classifier beside an SVM. Genes, rules and settings are learnt without the test fold.

    A person's samples stay in one fold, and so do near copies (see `near_copies`).

    Parameters
    ----------
    panel : classifier or str
        Any classifier that `folds.cross_validate` takes, or the name of a method of `compare`.
    expression : DataFrame or array
        Samples by genes.
    classes, groups : sequence
        Each sample's class and, optionally, its person. A Series is matched by its index.
    cohorts : sequence, optional
        Each sample's cohort. Each cohort is then left out once, in place of `folds` and `repeats`. If that
        would leave a class with nothing to learn from, ordinary folds are used, with a `CohortWarning`.
    sizes : list of int
        Further values of a PairPanel's `max_genes` to try. Other classifiers ignore them.
    folds, repeats, seed : int
        The number of folds, how often to split the samples, and the seed.
    yardsticks : list of str
        Methods of `compare` to run on the same folds, such as "k-TSP". One that cannot run is left out.
    target : DataFrame, optional
        As in `PairPanel.fit`. Each fold's card is adapted to it, and all methods use only its genes.
    name : str, optional
        The classifier's name in the tables.

    Returns
    -------
    Validation

    Examples
    --------
    >>> from rankwise import datasets
    >>> study = datasets.load_study("ALL")
    >>> result = validate("PairPanel", study.expression, study.classes, repeats=1, yardsticks=["k-TSP"])
    >>> result.summary().index.tolist()
    ['PairPanel', 'k-TSP', 'SVM on all genes', 'Always the largest class']
    """
    model = classifier(panel, calibrate=True) if isinstance(panel, str) else panel
    name = name or (panel if isinstance(panel, str) else type(model).__name__)
    methods = {name: model}
    for other in yardsticks:
        if can_learn(yardstick := classifier(other), expression, classes):
            methods.setdefault(other, yardstick)
    methods[SVM] = classifier("SVM")
    shown, by_size = list(methods), {}
    for size in sorted(sizes) if hasattr(model, "max_genes") else ():
        by_size[size] = name if size == model.max_genes else f"{size} genes"
        methods.setdefault(by_size[size], _uncalibrated(model).set_params(max_genes=size))

    data = read_study(methods, expression, classes, groups, cohorts)
    labels, people = data.labels, data.people
    split, left_out, cautions = make_folds(labels, people, folds, repeats, seed), [], []
    if cohorts is not None:
        if caution := batch_warning(labels, data.cohorts, "cohort"):
            cautions.append(caution)
        cohort_of, names = pd.factorize(data.cohorts)
        if any({*labels[~np.isin(people, people[cohort_of == at])]} < {*labels} for at in set(cohort_of)):
            cautions.append("A class is in only one cohort, so ordinary folds replace leaving cohorts out.")
        else:
            split, left_out = cohort_of[None], names.tolist()
    for caution in cautions:
        warnings.warn(caution, CohortWarning, stacklevel=2)
    workers = int(np.clip(CELLS_AT_ONCE // data.values.size, 1, joblib.cpu_count()))
    run = Trial(methods, data.for_target(target), seed).cross_validate(split, n_jobs=workers)
    held_out = split.argsort(kind="stable").ravel()  # the sample of each row
    rows = run.predictions.head(split.size)  # the classifier is the first method
    if cohorts is not None:
        rows = rows.assign(cohort=data.cohorts[held_out])
    return Validation(
        name=name,
        predictions=rows,
        places=held_out,
        people=people[held_out],
        run=run,
        shown=shown,
        sizes=by_size,
        has_probabilities=hasattr(model, "predict_proba"),
        cohorts=left_out,
        notes=data.notes + cautions,
        warnings=cautions,
    )


def _uncalibrated(model: Any) -> Any:
    """A copy that predicts the same classes, without the cost of probabilities."""
    return clone(model).set_params(calibrate=False) if hasattr(model, "calibrate") else model


@dataclass(frozen=True)
class Permutations:
    """The result of `permutation_test`, which explains its fields."""

    observed: float
    shuffled: NDArray[np.float64]
    notes: Sequence[str] = ()

    @property
    def p_value(self) -> float:
        """The true classes count as one of the shuffles, so this is never 0."""
        return float(np.mean(np.append(self.shuffled, self.observed) >= self.observed - 1e-9))


def permutation_test(
    panel: Any,
    expression: Any,
    classes: ArrayLike,
    groups: ArrayLike | None = None,
    cohorts: ArrayLike | None = None,
    permutations: int = 99,
    seed: int = 0,
) -> Permutations:
    """Repeat a whole five-fold cross-validation, the choice of genes included, on shuffled classes.

    A person of one class trades it whole, and near copies count as one person. A person with samples of
    several classes has those shuffled among their own samples.

    Parameters
    ----------
    panel, expression, classes, groups, seed
        As in `validate`.
    cohorts : sequence, optional
        Classes are shuffled within each cohort, so knowing a sample's cohort counts as no skill.
    permutations : int
        The number of shuffles. The least possible p value is 1 / (permutations + 1).

    Returns
    -------
    Permutations
        `observed` and `shuffled` are the balanced accuracies in percent with the true classes and with each
        shuffle. It also has the `p_value`, and `notes` on any near copies.

    Examples
    --------
    >>> from rankwise import datasets
    >>> study = datasets.load_study("ALL")
    >>> permutation_test("PairPanel", study.expression, study.classes, permutations=4).p_value
    0.2
    """
    check_number("permutations", permutations, 1)
    methods = {"tested": classifier(panel) if isinstance(panel, str) else _uncalibrated(panel)}
    data = read_study(methods, expression, classes, groups, cohorts)
    make_folds(data.labels, data.people)  # names a class that is too small
    observed, *shuffled = Trial(methods, data, seed).run(_score_shuffle, range(permutations + 1), "Shuffling")
    return Permutations(observed, np.array(shuffled), data.notes)


def shuffle_classes(classes: NDArray, people: NDArray, cohorts: NDArray, rng: np.random.Generator) -> NDArray:
    """People of one class trade it, within a cohort. A person with several classes has those shuffled."""
    shuffled = classes.copy()
    shuffled[np.argsort(people, kind="stable")] = classes[np.lexsort((rng.random(len(people)), people))]
    first = np.unique(people, return_index=True)[1]
    is_mixed = np.bincount(people, classes != classes[first][people]) > 0
    donor = np.arange(len(first))
    for cohort in pd.unique(cohorts):
        traders = np.flatnonzero(~is_mixed & (cohorts[first] == cohort))
        donor[traders] = rng.permutation(traders)
    return np.where(is_mixed[people], shuffled, classes[first][donor][people])


def _score_shuffle(trial: Trial, number: int) -> float:
    """Balanced accuracy in one cross-validation. Shuffle 0 has the true classes."""
    rng, data = np.random.default_rng([trial.seed, number]), trial.data
    codes = shuffle_classes(data.codes, data.people, data.cohorts, rng) if number else data.codes
    (fold_of,) = make_folds(codes, data.people, PERMUTATION_FOLDS, seed=int(rng.integers(2**31)))
    right = np.zeros(len(codes))
    for fold in np.unique(fold_of):
        test = fold_of == fold
        (row,) = trial.hold_out((number, fold, test, codes))
        right[test] = row["predicted"] == row["truth"]
    return float(100 * np.mean(np.bincount(codes, right) / np.bincount(codes)))
