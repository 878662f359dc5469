"""What the rule classifiers share: checks of their input, genes by name, voting and rules in words."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from rankwise.checks import check_choice, check_number, listing
from rankwise.pairs.ranks import within_sample_ranks

MAX_SAMPLES, MAX_GENES = 20_000, 2_000_000
Symbols: TypeAlias = Mapping[Any, str] | pd.Series | None


def inner_folds(codes: NDArray, count: int = 5) -> list[NDArray[np.bool_]]:
    """Masks of held-out samples, dealt class by class. There are none if a class has only one sample."""
    turn = np.argsort(np.argsort(codes, kind="stable")) % count
    smallest = np.unique(codes, return_counts=True)[1].min()
    return [turn == fold for fold in range(min(count, len(codes)))] if smallest > 1 else []


def gene_label(gene: Any, symbols: Symbols = None) -> str:
    """A gene as people read it: `1636_g_at (ABL1)`, or `gene 7` for a position."""
    name = f"gene {gene}" if isinstance(gene, Integral) else str(gene)
    symbol = None if symbols is None else symbols.get(gene)
    return f"{name} ({symbol})" if isinstance(symbol, str) and symbol not in ("", name) else name


class RuleClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that only compares genes within a sample. X is samples by genes.

    Settings of every subclass:
        candidates: search only this many genes, the best by Wilcoxon; None searches all.
        missing: "refuse" makes NaN an error. With "abstain", a comparison that involves a gap casts no
            vote, and fit leaves out the genes that are missing in more than half of any class.

    After fit, `genes_` lists the genes in use and `fallback_` is the class that wins a draw.
    """

    candidates: int | None
    missing: str
    many_classes = False

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn rules from expression values and their classes, which are matched by position."""
        values, codes = self._training_data(X, y)
        self._learn(within_sample_ranks(values), codes)
        return self

    def fit_ranked(self, ranks: ArrayLike, y: ArrayLike) -> Self:
        """As `fit`, on rows of `within_sample_ranks(X)`, so that many folds can share one ranking."""
        values, codes = self._training_data(ranks, y)
        if np.fmin.reduce(values, axis=None) < 1:
            raise ValueError(
                "fit_ranked takes ranks from 1, as within_sample_ranks gives them; else use fit."
            )
        self._learn(np.ascontiguousarray(values, np.float32), codes)
        return self

    def _learn(self, ranks: NDArray[np.float32], codes: NDArray[np.intp]) -> None:
        """Choose the rules and keep them. `codes` are positions in `classes_`; a gap is NaN."""
        raise NotImplementedError

    def _check_search(self, n_samples: int, n_candidates: int) -> None:
        """Refuse bad settings, and a search that is too large, before any work is done."""

    def _training_data(self, X: Any, y: Any) -> tuple[NDArray, NDArray[np.intp]]:
        check_choice("missing", self.missing, ("refuse", "abstain"))
        if self.candidates is not None:
            check_number("candidates", self.candidates, 2)
        values = self._numbers(X, fewest_genes=2)
        if len(values) > MAX_SAMPLES or values.shape[1] > MAX_GENES:
            raise ValueError(
                f"X has {len(values):,} samples (rows) and {values.shape[1]:,} genes; the limits are "
                f"{MAX_SAMPLES:,} and {MAX_GENES:,}. If its rows are genes, pass X.T; else pass a part of it."
            )
        codes = self._encode(y, values.shape)
        self._check_search(len(values), min(self.candidates or MAX_GENES, values.shape[1]))
        self.n_features_in_ = values.shape[1]
        self._columns = X.columns if isinstance(X, pd.DataFrame) else None
        self.__dict__.pop("feature_names_in_", None)
        if self._columns is not None:
            _refuse_repeats(self._columns)
            if self._columns.inferred_type == "string":
                self.feature_names_in_ = np.asarray(self._columns, dtype=object)
        return values, codes

    def _encode(self, y: Any, shape: tuple[int, ...]) -> NDArray[np.intp]:
        name = type(self).__name__
        if y is None:
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        labels = column_or_1d(y, warn=True)
        if len(labels) != shape[0]:
            hint = " X must be samples by genes: pass X.T." if len(labels) == shape[1] else ""
            raise ValueError(f"X has {shape[0]:,} samples (rows) but y has {len(labels):,} classes.{hint}")
        if len(unlabelled := np.flatnonzero(pd.isna(labels))):
            where = y.index[unlabelled] if isinstance(y, pd.Series) else unlabelled
            raise ValueError(f"y is NaN for samples {listing(where)}. Give them a class or remove them.")
        if labels.dtype == object and len({isinstance(label, str) for label in labels}) > 1:
            raise ValueError(f"y mixes text and numbers: {listing(pd.unique(labels))}. Use y.astype(str).")
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"y has one class only, {listing(self.classes_)}; {name} needs two.")
        if len(self.classes_) > 2 and not self.many_classes:
            raise ValueError(
                f"Only binary classification is supported by {name}, and y has {len(self.classes_)} classes: "
                f"{listing(self.classes_)}. Keep two of them, or use EvoTSP or PairPanel."
            )
        self.fallback_ = self.classes_[np.bincount(codes).argmax()]
        return codes

    def _numbers(self, X: Any, fewest_genes: int = 1) -> NDArray:
        """X as floats. scikit-learn's check of a DataFrame visits each column, which outlasts most fits."""
        frame = X if isinstance(X, pd.DataFrame) else None
        values = check_array(
            X if frame is None else _frame_values(frame),
            dtype=[np.float64, np.float32],
            ensure_all_finite=False,
            ensure_min_features=fewest_genes,
            estimator=self,
        )
        bad = np.isinf(values) if self.missing == "abstain" else ~np.isfinite(values)
        if bad.any():
            row, column = np.unravel_index(bad.argmax(), bad.shape)
            sample, gene = (row, column) if frame is None else (frame.index[row], frame.columns[column])
            remedy = (
                'Pass missing="abstain", so that a comparison with a gap casts no vote.'
                if np.isnan(values[row, column])
                else "The logarithm of 0 is a common cause, and ranks need no logarithm."
            )
            raise ValueError(
                f"X has {'a missing value (NaN)' if np.isnan(values[row, column]) else 'an infinite value'} "
                f"at sample {listing([sample])}, gene {listing([gene])} ({bad.sum():,} bad in all). {remedy}"
            )
        return values

    def _keep_genes(self, positions: ArrayLike) -> None:
        """Set `genes_` from columns of the training data, each once, in order of first use."""
        self._positions = list(dict.fromkeys(np.ravel(positions).tolist()))
        self.genes_ = self._names(self._positions)

    def _names(self, positions: Any) -> list:
        positions = np.asarray(positions, np.intp)
        return (positions if self._columns is None else self._columns[positions]).tolist()

    def gene_values(self, X: Any) -> NDArray:
        """The values of `genes_`, a row a sample.

        A model that was fitted on a DataFrame finds its genes by name, in a DataFrame or in the Series of
        one sample, and ignores all others. An array must have the training columns.
        """
        check_is_fitted(self, "genes_")
        if isinstance(X, pd.Series):
            X = X.to_frame().T
        if isinstance(X, pd.DataFrame) and self._columns is not None:
            if absent := [gene for gene in self.genes_ if gene not in X.columns]:
                hint = " X must be samples by genes: pass X.T." if absent[0] in X.index else ""
                raise ValueError(f"X lacks genes that the rules need: {listing(absent, limit=50)}.{hint}")
            own = X[self.genes_]
            _refuse_repeats(own.columns)
            return self._numbers(own)
        values = self._numbers(X)
        if values.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {values.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input. To match genes by name, use DataFrames throughout."
            )
        return values[:, self._positions]

    def _winners(self, support: NDArray) -> NDArray:
        """The class with the most support in each row; `fallback_` wins any draw that it is in."""
        fallback = np.flatnonzero(self.classes_ == self.fallback_)[0]
        leads = support[:, fallback] == support.max(axis=1)
        return self.classes_[np.where(leads, fallback, support.argmax(axis=1))]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.missing == "abstain"
        tags.classifier_tags.multi_class = self.many_classes
        # scikit-learn's test of accuracy has two features, whose order alone cannot tell its blobs apart.
        tags.classifier_tags.poor_score = True
        return tags


class PairClassifier(RuleClassifier):
    """A weighted vote of rules "higher above lower".

    `pairs_` has a row a rule: `higher`, `lower`, `weight`, `votes` (the class that it supports when
    higher > lower) and `otherwise` (the class that it supports when not, a tie included). Among many
    classes `otherwise` may be None: a rule that fails then takes its weight away from its own class.
    """

    def _keep_pairs(self, higher: Any, lower: Any, weight: Any, votes: Any, otherwise: Any = None) -> None:
        """Set `genes_` and `pairs_` from arrays of training columns, weights and class codes."""
        if otherwise is None and len(self.classes_) == 2:
            otherwise = 1 - np.asarray(votes)
        self._keep_genes(np.column_stack([higher, lower]))
        self.pairs_ = pd.DataFrame(
            {
                "higher": self._names(higher),
                "lower": self._names(lower),
                "weight": np.asarray(weight, float),
                "votes": self.classes_[votes],
                "otherwise": None if otherwise is None else self.classes_[otherwise],
            }
        )

    def outcomes(self, X: Any) -> NDArray[np.int8]:
        """Samples by rules: 1 where higher > lower, -1 where not, and 0 where either is missing."""
        values = self.gene_values(X)
        higher, lower = (
            values[:, [self.genes_.index(gene) for gene in self.pairs_[side]]] for side in ("higher", "lower")
        )
        return (higher > lower).astype(np.int8) - (higher <= lower)

    def predict(self, X: Any) -> NDArray:
        """The class with the greatest total weight of votes."""
        outcomes = self.outcomes(X)
        weights = self.pairs_["weight"].to_numpy()
        votes, otherwise = (
            self.pairs_[side].to_numpy()[:, None] == self.classes_ for side in ("votes", "otherwise")
        )
        if_not = np.where(otherwise.any(axis=1, keepdims=True), otherwise, -1 * votes)
        return self._winners((outcomes > 0) * weights @ votes + (outcomes < 0) * weights @ if_not)

    def rules(self, symbols: Symbols = None) -> list[str]:
        """The rules in words, a sentence each. `symbols` maps probes to gene symbols."""
        check_is_fitted(self, "pairs_")
        weighted = self.pairs_["weight"].nunique() > 1
        return [
            f"If {gene_label(rule.higher, symbols)} is above {gene_label(rule.lower, symbols)}, vote "
            f"{rule.votes}; otherwise {'against it' if pd.isna(rule.otherwise) else rule.otherwise}"
            + (f" (weight {rule.weight:.3g})." if weighted else ".")
            for rule in self.pairs_.itertuples()
        ]


def _frame_values(frame: pd.DataFrame) -> NDArray:
    values = frame.to_numpy()
    if values.dtype.kind in "fiubc":
        return values
    try:
        return np.where(pd.isna(values), np.nan, values).astype(float)
    except (TypeError, ValueError) as error:
        text = listing(frame.select_dtypes(exclude="number").columns)
        raise ValueError(f"X must hold numbers only, but has other values in {text}: {error}.") from None


def _refuse_repeats(genes: pd.Index) -> None:
    if not genes.is_unique:
        raise ValueError(
            f"X repeats the gene names {listing(genes[genes.duplicated()].unique())}, so a rule could not "
            "say which column it means. Keep one column a name, or use probe names."
        )
