"""How far to trust a PairPanel: cross-validation, a permutation test, and which genes keep returning."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain
from typing import Any

import joblib
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone

from rankwise.checks import check_number
from rankwise.pairs.base import Symbols, gene_label
from rankwise.pairs.folds import CrossValidation, cross_validate, make_folds
from rankwise.pairs.panel import PairPanel
from rankwise.pairs.ranks import within_sample_ranks
from rankwise.pairs.svm import RankSVM
from rankwise.runs import run_units
from rankwise.threads import one_blas_thread

PANEL, SVM, MAJORITY = "PairPanel", "SVM on all genes", "Always the largest class"
MAX_PERMUTATIONS = 10_000
CELLS_AT_ONCE = 100_000_000  # each worker copies its training fold, so a large study gets fewer workers


@dataclass(frozen=True)
class Validation:
    """One cross-validation of a panel, of the SVM, and of panels of other `sizes`, on the same folds."""

    run: CrossValidation
    sizes: list[int]

    @property
    def predictions(self) -> pd.DataFrame:
        """The panel's rows of `run.predictions`."""
        return self.run.predictions[self.run.predictions["method"] == PANEL]

    def summary(self) -> pd.DataFrame:
        """Mean accuracy and balanced accuracy in percent, the latter's deviation over repeats, and genes."""
        scores = self.run.scores().groupby("method")
        table = scores[["accuracy", "balanced", "genes"]].mean().loc[[PANEL, SVM]]
        shares = self.predictions["truth"].value_counts(normalize=True)
        table.loc[MAJORITY] = 100 * shares.max(), 100 / len(shares), 0
        table.insert(2, "deviation", scores["balanced"].std())
        return table

    def by_size(self) -> pd.DataFrame:
        """The mean, least and greatest balanced accuracy over the repeats, for each `max_genes`."""
        spread = self.run.scores().groupby("method")["balanced"].agg(["mean", "min", "max"])
        return spread.loc[[f"{size} genes" for size in self.sizes]].set_axis(
            pd.Index(self.sizes, name="max_genes")
        )

    def confusion(self) -> pd.DataFrame:
        """Samples by true class (rows) and predicted class, as a mean over the repeats."""
        rows = self.predictions
        counts = pd.crosstab(rows["truth"], rows["predicted"])
        return (
            counts.reindex(columns=counts.index.rename("predicted"), fill_value=0) / rows["repeat"].nunique()
        )

    def probabilities(self) -> pd.DataFrame:
        """The held-out probability of each class, a row for each row of `predictions`."""
        rows = self.predictions
        return pd.DataFrame(rows["score"].tolist(), rows["sample"], np.unique(rows["truth"]))

    def recurrence(self, of: str = "genes", symbols: Symbols = None) -> pd.Series:
        """The percentage of training folds whose panel has each of the "genes" or "pairs"."""
        chosen = self.run.fits.loc[self.run.fits["method"] == PANEL, of]
        counts = Counter(chain.from_iterable(map(dict.fromkeys, chosen))).most_common()
        items = ([item] if of == "genes" else item for item, _ in counts)
        names = [" above ".join(gene_label(gene, symbols) for gene in item) for item in items]
        shares = [100 * count / len(chosen) for _, count in counts]
        return pd.Series(shares, pd.Index(names, name=of[:-1]), name="percent of folds")


def validate(
    panel: PairPanel,
    expression: pd.DataFrame,
    classes: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    sizes: tuple[int, ...] = (),
    folds: int = 10,
    repeats: int = 3,
    seed: int = 0,
) -> Validation:
    """Nested cross-validation: genes, rules, points and calibration are all learnt without the test fold."""
    methods: dict[str, Any] = {PANEL: panel, SVM: RankSVM(panel.missing)}
    methods |= {f"{size} genes": clone(panel).set_params(max_genes=size, calibrate=False) for size in sizes}
    split = make_folds(classes, groups, folds, repeats, seed)
    workers = int(np.clip(CELLS_AT_ONCE // max(expression.size, 1), 1, joblib.cpu_count()))
    run = cross_validate(methods, expression, classes, split, seed=seed, n_jobs=workers)
    return Validation(run, sorted(set(sizes)))


@dataclass(frozen=True)
class Permutations:
    """Balanced accuracy in percent with the true classes, and with each shuffle of them."""

    observed: float
    shuffled: NDArray[np.float64]

    @property
    def p_value(self) -> float:
        """The true classes count as one of the shuffles, so this is never 0."""
        return float((1 + np.sum(self.shuffled >= self.observed - 1e-9)) / (1 + len(self.shuffled)))


@one_blas_thread()
def permutation_test(
    panel: PairPanel,
    expression: pd.DataFrame,
    classes: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    permutations: int = 99,
    seed: int = 0,
) -> Permutations:
    """Repeat a whole five-fold cross-validation, the choice of genes included, on shuffled classes."""
    check_number("permutations", permutations, 1, MAX_PERMUTATIONS)
    clone(panel).set_params(calibrate=False).fit(expression, classes)  # the folds below check nothing
    codes = np.unique(np.asarray(classes), return_inverse=True)[1]
    make_folds(classes, groups, 5, seed=seed)  # and this names a class that is too small
    people = np.arange(len(codes)) if groups is None else pd.factorize(np.asarray(groups, object))[0]
    shared = (clone(panel), within_sample_ranks(expression), codes, people, seed)
    observed, *shuffled = run_units(_score_shuffle, range(permutations + 1), label="Shuffling", shared=shared)
    return Permutations(observed, np.array(shuffled))


def shuffle_classes(codes: NDArray, people: NDArray, rng: np.random.Generator) -> NDArray:
    """People of one class trade classes whole; a person with several has them shuffled among their own."""
    members = [np.flatnonzero(people == person) for person in np.unique(people)]
    pure = [rows for rows in members if np.ptp(codes[rows]) == 0]
    shuffled = codes.copy()
    for rows in members:
        shuffled[rows] = rng.permutation(codes[rows])
    for rows, donor in zip(pure, rng.permutation(len(pure)), strict=True):
        shuffled[rows] = codes[pure[donor][0]]
    return shuffled


def _score_shuffle(
    panel: PairPanel, ranks: NDArray, codes: NDArray, people: NDArray, seed: int, at: int
) -> float:
    rng = np.random.default_rng(np.random.SeedSequence([seed, at]))
    codes = shuffle_classes(codes, people, rng) if at else codes
    folds = make_folds(codes, people, 5, seed=int(rng.integers(2**31)))[0]
    tests = [folds == fold for fold in np.unique(folds)]
    right = panel.held_out_log_odds(ranks, codes, tests, rng).argmax(axis=1) == codes
    return float(100 * np.mean(np.bincount(codes, right) / np.bincount(codes)))


def predictions(model: Any, expression: pd.DataFrame) -> pd.DataFrame:
    """A row a sample: its class, any probabilities, and how many of the model's genes it has no value for."""
    table = pd.DataFrame({"predicted": model.predict(expression)}, expression.index.rename("sample"))
    if hasattr(model, "predict_proba"):
        table[[f"P({name})" for name in model.classes_]] = model.predict_proba(expression)
    return table.assign(gaps=np.isnan(model.gene_values(expression)).sum(axis=1))
