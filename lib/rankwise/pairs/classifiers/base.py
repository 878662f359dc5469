"""What the rule classifiers share: fitting, inner folds, genes by name, and rules in words."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from rankwise.checks import check_choice, check_number, listing
from rankwise.pairs.folds import make_folds
from rankwise.pairs.genes import Symbols, gene_key, gene_label, match_genes
from rankwise.pairs.inputs import aligned, numbers, refuse_repeats
from rankwise.pairs.ranks import within_sample_ranks
from rankwise.pairs.rules.votes import Rules, Vote

MAX_SAMPLES, MAX_GENES = 20_000, 2_000_000


def inner_folds(codes: NDArray, count: int = 5, groups: NDArray | None = None) -> list[NDArray[np.bool_]]:
    """Masks of held-out samples that keep groups whole. There are none if one would take a whole class."""
    people = np.arange(len(codes)) if groups is None else groups
    classes = np.unique(codes)
    if any(len(np.unique(people[codes == code])) < 2 for code in classes):
        return []
    fold_of = make_folds(codes, people, count)[0]
    folds = [fold_of == fold for fold in np.unique(fold_of)]
    return folds if all(np.isin(classes, codes[~held]).all() for held in folds) else []


class RuleClassifier(ClassifierMixin, BaseEstimator, Rules):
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
    needs_values = False  # whether ranks are too little to learn from

    def fit(self, X: ArrayLike, y: ArrayLike, *, groups: ArrayLike | None = None) -> Self:
        """Learn rules from expression values and their classes. Inner folds keep `groups` (people) whole."""
        values, codes, people = self._training_data(X, y, groups)
        self._learn(within_sample_ranks(values), codes, people)
        return self

    def fit_ranked(self, ranks: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """As `fit`, on rows of `within_sample_ranks(X)`, so that many folds can share one ranking."""
        values, codes, people = self._training_data(ranks, y, groups)
        self._learn(self._as_ranks(values), codes, people)
        return self

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of samples that are classified rightly. `y` goes with X as in `fit`."""
        weights = None if sample_weight is None else aligned(X, sample_weight, "sample_weight")
        return super().score(X, aligned(X, y, "y"), weights)

    def _learn(self, ranks: NDArray[np.float32], codes: NDArray[np.intp], people: NDArray[np.intp]) -> None:
        """Choose the rules and keep them. `codes` are places in `classes_`; `people` numbers the groups."""
        raise NotImplementedError

    def _check_search(self, n_samples: int, n_candidates: int) -> None:
        """Refuse bad settings, and a search that is too large, before any work is done."""

    def _training_data(self, X: Any, y: Any, groups: Any, checked: bool = False) -> tuple[NDArray, ...]:
        """The values, and each sample's numbered class and group. A `checked` X is an array of floats."""
        check_choice("missing", self.missing, ("refuse", "abstain"))
        if self.candidates is not None:
            check_number("candidates", self.candidates, 2)
        values = X if checked else self._numbers(X, fewest_genes=2)
        n_samples, n_genes = values.shape
        if n_samples > MAX_SAMPLES or n_genes > MAX_GENES:
            raise ValueError(
                f"X has {n_samples:,} samples (rows) and {n_genes:,} genes; the limits are "
                f"{MAX_SAMPLES:,} and {MAX_GENES:,}. If its rows are genes, pass X.T; else pass a part of it."
            )
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        table = X if isinstance(X, pd.DataFrame) else values
        codes = self._encode(aligned(table, y, "y"))
        people = np.arange(n_samples) if groups is None else pd.factorize(aligned(table, groups, "groups"))[0]
        self._check_search(n_samples, min(self.candidates or n_genes, n_genes))
        self.n_features_in_ = n_genes
        self._columns = X.columns if isinstance(X, pd.DataFrame) else None
        self.__dict__.pop("feature_names_in_", None)
        if self._columns is not None:
            refuse_repeats(self._columns)
            if self._columns.inferred_type == "string":
                self.feature_names_in_ = np.asarray(self._columns, dtype=object)
        return values, codes, people

    def _encode(self, labels: NDArray) -> NDArray[np.intp]:
        name = type(self).__name__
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
        return numbers(X, self.missing == "abstain", ensure_min_features=fewest_genes, estimator=self)

    def _as_ranks(self, values: NDArray) -> NDArray[np.float32]:
        if np.fmin.reduce(values, axis=None) < 1:
            raise ValueError("fit_ranked takes ranks from 1, as within_sample_ranks gives; else use fit.")
        return np.ascontiguousarray(values, np.float32)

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
            return self._numbers(self._own_columns(X))
        values = self._numbers(X)
        if values.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {values.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input. To match genes by name, use DataFrames throughout."
            )
        return values[:, self._positions]

    def _own_columns(self, X: pd.DataFrame) -> pd.DataFrame:
        if all(gene in X.columns for gene in self.genes_):
            own = X[self.genes_]
            refuse_repeats(own.columns)
            return own
        keys = X.columns.map(gene_key)  # letter case and Ensembl versions may differ
        absent = [gene for gene in self.genes_ if gene_key(gene) not in keys]
        if absent:
            hint = " X must be samples by genes: pass X.T." if absent[0] in X.index else ""
            raise ValueError(f"X lacks genes that the rules need: {listing(absent, limit=50)}.{hint}")
        return match_genes(self.genes_, X.loc[:, keys.isin(map(gene_key, self.genes_))])[0]

    def _label(self, gene: Any, symbols: Symbols) -> str:
        return gene_label(gene, getattr(self, "symbols_", None) if symbols is None else symbols)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.missing == "abstain"
        tags.classifier_tags.multi_class = self.many_classes
        # scikit-learn's test of accuracy has two features, whose order alone cannot tell its blobs apart.
        tags.classifier_tags.poor_score = True
        return tags


class TiesAbstain(Rules):
    """A tie, such as two zero counts, casts no vote.

    The papers' scores read a tie as "not above", so a rule may rest on a gene that is off in one class. A
    sample that is left without evidence still needs a class, and for that sample alone ties are read so.
    """

    ties_abstain = True

    def judge(self, values: NDArray) -> tuple[NDArray, NDArray]:
        outcomes, (higher, lower) = self.compare(values), self.sides(values)
        confidence = self.confidence(self.support(outcomes))
        undecided = self.evidence(outcomes)[:, None] == 0
        outcomes[undecided & (outcomes == 0) & (higher == lower)] = -1
        return self.winners(self.support(outcomes)), confidence


class PairClassifier(RuleClassifier, Vote):
    """A weighted vote of rules "higher above lower".

    `pairs_` has a row a rule: `higher`, `lower`, `weight`, `votes` (the class that it supports when it holds)
    and `otherwise` (the class that it supports when it fails, or None among many classes).
    """

    def _keep_pairs(self, higher: Any, lower: Any, weight: Any, votes: Any) -> None:
        """Set `genes_` and `pairs_` from arrays of training columns, weights and class codes."""
        self._keep_genes(np.column_stack([higher, lower]))
        self.pairs_ = pd.DataFrame(
            {
                "higher": self._names(higher),
                "lower": self._names(lower),
                "weight": np.asarray(weight, float),
                "votes": self.classes_[votes],
                "otherwise": self.classes_[1 - np.asarray(votes)] if len(self.classes_) == 2 else None,
            }
        )

    def rules(self, symbols: Symbols = None) -> list[str]:
        """The rules in words, a sentence each. `symbols` maps probes to gene symbols."""
        check_is_fitted(self, "pairs_")
        sentences = []
        for rule in self.pairs_.itertuples():
            times = f"{rule.ratio:.4g} × " if "ratio" in self.pairs_ else ""
            test = f"{self._label(rule.higher, symbols)} is above {times}{self._label(rule.lower, symbols)}"
            otherwise = "against it" if pd.isna(rule.otherwise) else rule.otherwise
            weight = f" (weight {rule.weight:.3g})" if self.pairs_["weight"].nunique() > 1 else ""
            sentences.append(f"If {test}, vote {rule.votes}; otherwise {otherwise}{weight}.")
        return sentences
