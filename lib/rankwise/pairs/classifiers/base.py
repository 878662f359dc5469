"""What the classifiers share: fitting, finding genes by name, and rules in words."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pandas.api.types import is_list_like
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from rankwise.checks import check_choice, check_number, listing
from rankwise.pairs.folds import inner_folds
from rankwise.pairs.genes import Symbols, find_candidates, find_genes, gene_label, match_genes
from rankwise.pairs.inputs import Training, aligned, numbers, refuse_repeats
from rankwise.pairs.rules.profile import Profile
from rankwise.pairs.rules.votes import Rules, Vote
from rankwise.runs import progress

Candidates: TypeAlias = int | ArrayLike | None


class RuleClassifier(ClassifierMixin, BaseEstimator, Rules):
    """What every classifier of rankwise has. They follow scikit-learn, and X is samples by genes.

    A model that was fitted on a DataFrame finds its genes by name, in a DataFrame or in the Series of one
    sample. Letter case and Ensembl versions may differ. An array must have the training columns.

    Parameters
    ----------
    candidates : int, list or None
        The genes to search. A number keeps that many, the best by Wilcoxon's statistic on within-sample
        ranks. A list of column names (positions, for an array) fits the model as if X had only those
        columns; names that X lacks are skipped with a warning. None searches all genes.
    missing : "refuse" or "abstain"
        Whether NaN is an error or a gap. An infinite value is always an error.

    Attributes
    ----------
    genes_ : list
        The genes in use: column names, or positions for an array.
    pairs_ : DataFrame
        One row per rule: `higher`, `lower`, `weight`, `votes` (the class that it supports when higher is
        above lower) and `otherwise` (the class that it supports when higher is below; None if there are
        more than two classes). TST and TSN have none.
    fallback_
        The class that wins a draw, which is the largest in training.
    notes_ : list of str
        What the fit assumed or noticed.

    Methods
    -------
    fit(X, y, groups=None, target=None), fit_ranked(ranks, y, groups=None), predict(X), score(X, y)
    rules(symbols=None)
        The rules in words. `symbols` maps probes to the gene symbols that are shown beside them.
    outcomes(X)
        Samples by comparisons: 1 where one holds, -1 where it fails, and 0 where it abstains.

    Notes
    -----
    Ties. A comparison of two equal values, such as two zero counts, casts no vote. But the searches of TSP,
    KTSP, TST and TSN keep their papers' scores, in which a tie is "not above". So they can pair a gene that
    is 0 in one class with a gene that is always 0. `predict` must name a class, so it reads ties in that
    way for a sample that has no other vote. `predict_samples` gives such a sample no call.

    Gaps. A comparison with a gap casts no vote, and a sample with only gaps gets `fallback_`. A fit leaves
    out the genes that are missing in more than half of any class. The exact searches take frequencies over
    the samples in which the genes are measured, and multiply the score by the smaller of the two classes'
    measured shares.

    Tuning. If a class has only one person, there can be no inner folds. Then k, n and alpha are chosen by
    their accuracy in training.

    The classifiers pass scikit-learn's estimator checks, except that TST cannot run those whose data have
    two features. They declare `poor_score`, because the order of two features cannot pass the accuracy check.

    Examples
    --------
    >>> from rankwise.pairs import TSP
    >>> X = pd.DataFrame({"ESR1": [9, 8, 1, 2], "GATA3": [5, 5, 5, 5], "MYC": [0, 0, 9, 9]})
    >>> model = TSP(candidates=["ESR1", "GATA3"]).fit(X, ["ER+", "ER+", "ER-", "ER-"])
    >>> model.genes_, model.predict(pd.Series({"gata3": 40, "esr1": 700})).tolist()
    (['GATA3', 'ESR1'], ['ER+'])
    """

    candidates: Any
    missing: str
    many_classes = False
    needs_ranks = True
    built_in: bool

    def __init_subclass__(cls, built_in: bool = False, **options: Any) -> None:
        """`built_in` is not inherited, because a user's subclass may change `fit` or `predict`."""
        super().__init_subclass__(**options)
        cls.built_in = built_in

    def fit(self, X: Any, y: Any, groups: Any = None, cohorts: Any = None, target: Any = None) -> Self:
        """Learn rules from expression values X (samples by genes) and their classes y.

        A Series with the same sample names as X is matched to it by name, in any order. Arrays, lists and a
        Series with an unrelated index are matched by position. An index with only some of the names is
        refused. So is a reordering of 0, 1, 2..., which could mean either.

        Parameters
        ----------
        groups : sequence, optional
            Each sample's person. Inner folds keep a person's samples, and any near copies, in one fold.
        cohorts : sequence, optional
            Each sample's study or batch. Only `PairPanel` uses them.
        target : DataFrame, Series or array, optional
            Unlabelled samples from the platform on which the rules will be used. Its genes are found by name,
            and an array must have the training columns. If the platforms' probes differ, match them by symbol
            first, with `genes.match_genes`. The rules leave out the genes that the target lacks, that have a
            gap in most of its samples, or that never rise above a sample's least value. Empty samples are
            left out too. `PairPanel` also adapts its card to the target.
        """
        return self._fit(X, Training.of(X, y, groups, cohorts, self.missing == "abstain"), target)

    def fit_ranked(
        self, ranks: Any, y: Any, groups: Any = None, cohorts: Any = None, rows: Any = None
    ) -> Self:
        """As `fit`, on `within_sample_ranks(X)`, so that many fits can share one ranking.

        `rows` is a mask of the samples to learn from.
        """
        data = Training.of(ranks, y, groups, cohorts, self.missing == "abstain")
        if np.nanmin(data.values) < 1:
            raise ValueError(
                "fit_ranked takes ranks from 1, as within_sample_ranks gives. Otherwise use fit."
            )
        data = replace(data, ranks=data.values.astype(np.float32, "C"))
        return self._fit(ranks, data if rows is None else data.without(~np.asarray(rows)), None)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of samples that are classified correctly. y is matched to X as in `fit`."""
        weights = None if sample_weight is None else aligned(X, sample_weight, "sample_weight")
        return super().score(X, aligned(X, y, "y"), weights)

    # These three steps are what `folds.Trial` asks of a built-in classifier.

    def prepare(self, data: Training) -> Training:
        """Check the settings, and do the work that all folds of a study can share."""
        check_choice("missing", self.missing, ("refuse", "abstain"))
        if len(data.classes) > 2 and not self.many_classes:
            raise ValueError(
                f"Only binary classification is supported by {type(self).__name__}, but the classes are "
                f"{listing(data.classes)}. Keep two of them, or use EvoTSP or PairPanel."
            )
        if is_list_like(self.candidates):
            genes, absent = find_candidates(list(self.candidates), data.names, "candidates")
            data = data.with_genes(genes)
            if absent:
                warnings.warn(
                    f"X lacks these candidates, so they are skipped: {listing(absent)}.", stacklevel=4
                )
        elif self.candidates is not None:
            check_number("candidates", self.candidates, 2)
        most = self._check_search(data)
        if most and self._n_searched(data) > most:
            raise ValueError(
                f"The genes are too many to search. The limit on `candidates` here is {most:,}, and "
                "candidates=100 is quick."
            )
        return data.ranked() if self.needs_ranks or self._count else data

    def learn(self, data: Training) -> Self:
        """Choose the rules from prepared data."""
        self.classes_, self.fallback_, self.notes_ = data.classes, data.largest_class, list(data.notes)
        self._learn(data)
        return self

    def test(self, data: Training, rows: NDArray) -> tuple[NDArray, NDArray]:
        """`classify` some samples of the data from which the rules were learnt."""
        return self.classify(data.values[np.ix_(rows, self._positions)])

    def _check_search(self, data: Training) -> int | None:
        """Refuse bad settings before any work is done. Return the limit on the genes to search, if any."""

    def _learn(self, data: Training) -> None:
        raise NotImplementedError

    @property
    def _count(self) -> Any:
        """How many genes the filter keeps, or None if there is no filter."""
        return None if is_list_like(self.candidates) else self.candidates

    def _n_searched(self, data: Training) -> int:
        return min(self._count or len(data.names), len(data.names))

    def _search(self, data: Training, genes: NDArray, setting: Any) -> None:
        """Keep the best rules on some genes, for one value of the setting that `_tune` can choose."""
        raise NotImplementedError

    def _try(self, data: Training, genes: NDArray, options: pd.Index) -> Iterator[Self]:
        """Yield the model with the rules for each value of that setting in turn."""
        for option in options:
            self._search(data, genes, option)
            yield self

    def _tune(
        self, data: Training, setting: Any, options: pd.Index, cv: bool = True, untested: Any = None
    ) -> pd.Series | None:
        """Filter the genes and search them. If the `setting` is None, return the accuracy of its `options`.

        The first of the best options is then used. The accuracy comes from inner folds, each with its own
        filter and search. Without `cv`, or if a class has only one person, there are none. The setting is
        then `untested` if that is given, and otherwise the accuracy is that in training.
        """
        folds, accuracy = inner_folds(data) if setting is None and cv else [], None
        genes, *fold_genes = data.best_genes(self._count, folds)
        if setting is None and not folds:
            setting = untested
        if setting is None:
            trials = list(zip(map(data.without, folds), fold_genes, folds, strict=True))
            hits, label = np.zeros(len(options)), f"Choosing {options.name}"
            for part, kept, held in progress(trials or [(data, genes, data.rows)], label):
                calls = [model.test(data, held)[0] for model in self._try(part, kept, options)]
                hits += (calls == data.labels[held]) @ data.weights[held]
            accuracy = pd.Series(hits / data.weights.sum(), options)
            setting = options[hits.round(9).argmax()].item()
        self._search(data, genes, setting)
        return accuracy

    def _fit(self, X: Any, data: Training, target: Any) -> Self:
        """Learn, and keep what is needed to find the genes in new samples and to judge those samples."""
        shared = data.for_target(target)
        self.learn(self.prepare(shared))
        if hasattr(self, "pairs_"):
            self.pairs_ = pd.DataFrame(self.pairs_)
        self.profile_ = Profile.of(shared, self.genes_)
        self.n_features_in_, self._columns = len(data.names), getattr(X, "columns", None)
        self._positions = data.names.get_indexer(self.genes_).tolist()  # in X, and not among the candidates
        self.__dict__.pop("feature_names_in_", None)
        if data.names.inferred_type == "string":
            self.feature_names_in_ = data.names.to_numpy()
        return self

    def _keep_genes(self, data: Training, positions: ArrayLike) -> None:
        """Set `genes_` from columns of the data, each once, in order of first use."""
        self._positions = pd.unique(np.ravel(positions))
        self.genes_ = data.names[self._positions].tolist()

    def _keep_pairs(
        self,
        data: Training,
        higher: NDArray,
        lower: NDArray,
        weight: NDArray,
        votes: NDArray,
        **more: NDArray,
    ) -> None:
        """Set `genes_` and `pairs_` from columns of the data, weights, class codes and any `ratio`."""
        self._keep_genes(data, np.column_stack([higher, lower]))
        self.pairs_ = {
            "higher": data.names[higher].tolist(),
            "lower": data.names[lower].tolist(),
            "weight": weight,
            "votes": data.classes[votes],
            "otherwise": data.classes[1 - votes] if len(data.classes) == 2 else [None] * len(votes),
            **more,
        }

    def gene_values(self, X: Any) -> NDArray:
        check_is_fitted(self, "genes_")
        X = X.to_frame().T if isinstance(X, pd.Series) else X
        if isinstance(X, pd.DataFrame) and self._columns is not None:
            places = find_genes(self.genes_, X.columns)
            if absent := [gene for gene, found in zip(self.genes_, places, strict=True) if not found]:
                hint = " X must be samples by genes: pass X.T." if absent[0] in X.index else ""
                raise ValueError(f"X lacks genes that the rules need: {listing(absent, limit=50)}.{hint}")
            X = X.iloc[:, sorted({*chain(*places)})]
            refuse_repeats(X.columns)
            numbers(X, self.missing == "abstain")
            return match_genes(self.genes_, X)[0].to_numpy()
        return self.by_position(numbers(X, self.missing == "abstain"))

    def _labels(self, symbols: Symbols) -> dict[Any, str]:
        """How each of `genes_` is shown."""
        check_is_fitted(self, "genes_")
        return {gene: gene_label(gene, self.symbols_ if symbols is None else symbols) for gene in self.genes_}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.missing == "abstain"
        tags.classifier_tags.multi_class = self.many_classes
        tags.classifier_tags.poor_score = True
        return tags


class VoteClassifier(RuleClassifier, Vote):
    """A weighted vote of pairs."""

    def rules(self, symbols: Symbols = None) -> list[str]:
        """One sentence for each rule. `symbols` maps probes to gene symbols."""
        labels, sentences = self._labels(symbols), []
        for rule in self.pairs_.itertuples():
            times = f"{rule.ratio:.4g} × " if "ratio" in self.pairs_ else ""
            otherwise = "against it" if pd.isna(rule.otherwise) else rule.otherwise
            weight = f" (weight {rule.weight:.3g})" if self.pairs_["weight"].nunique() > 1 else ""
            sentences.append(
                f"If {labels[rule.higher]} is above {times}{labels[rule.lower]}, vote {rule.votes}; "
                f"otherwise {otherwise}{weight}."
            )
        return sentences
