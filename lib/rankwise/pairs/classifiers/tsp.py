"""Top-scoring pairs: the best one (TSP), or the best k by majority vote (k-TSP)."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankwise.checks import check_choice, check_number
from rankwise.pairs.classifiers.base import Candidates, VoteClassifier
from rankwise.pairs.classifiers.search import Pairs, top_pairs
from rankwise.pairs.folds import inner_folds
from rankwise.pairs.inputs import Training

MAX_COMPARISONS = 2 * 10**13  # pairs times samples; a few minutes on one core
MAX_K = 99  # the search keeps 2k - 1 partners of every gene


class KTSP(VoteClassifier, built_in=True):
    """k-TSP (Tan et al. 2005): a majority vote of the k best pairs that share no gene, for two classes.

    Pairs are scored as in `TSP`. `RuleClassifier` explains what all classifiers share.

    Parameters
    ----------
    k : odd int or None
        The number of pairs. None chooses the smallest k with the best accuracy.
    candidates : int, list or None
        The number of genes to search, or a list of them. None searches all.
    max_k : int
        The largest k to try.
    choose_k : "cv" or "training"
        Whether that accuracy comes from five inner folds, each with its own filter and search, or from the
        training samples themselves, as in AUREA.
    missing : "refuse" or "abstain"
        Whether NaN is an error or a gap.
    n_jobs : int
        The number of threads of the search; -1 uses all cores.

    Attributes
    ----------
    pairs_, deltas_
        The rules, best first, and their scores.
    k_, k_accuracy_
        The k in use and, if it was chosen, the accuracy of each k.

    Examples
    --------
    >>> from rankwise import datasets
    >>> study = datasets.load_study("ALL")
    >>> model = KTSP(k=3).fit(study.expression, study.classes)
    >>> len(model.rules(study.symbols)), len(model.genes_)
    (3, 6)
    """

    def __init__(
        self,
        k: int | None = None,
        candidates: Candidates = 100,
        max_k: int = 9,
        choose_k: str = "cv",
        missing: str = "refuse",
        n_jobs: int | None = -1,
    ):
        self.k = k
        self.candidates = candidates
        self.max_k = max_k
        self.choose_k = choose_k
        self.missing = missing
        self.n_jobs = n_jobs

    def _check_search(self, data: Training, n_candidates: int) -> None:
        allowed = int((2 * MAX_COMPARISONS / len(data.codes)) ** 0.5)
        if n_candidates > allowed:
            raise ValueError(
                f"{n_candidates:,} genes are too many to search. Use at most candidates={allowed}."
            )
        check_number("max_k", self.max_k, 1, MAX_K)
        check_choice("choose_k", self.choose_k, ("cv", "training"))
        if self.k is not None and check_number("k", self.k, 1, MAX_K) % 2 == 0:
            raise ValueError(f"k must be odd, so that the vote has a winner; got {self.k}.")

    def _learn(self, data: Training) -> None:
        folds = inner_folds(data) if self.k is None and self.choose_k == "cv" else []
        genes, *fold_genes = data.best_genes(self._count, folds)
        found = self._search(data, genes, self.k or self.max_k)
        if self.k is None:
            odd, searches = np.arange(1, len(found.delta) + 1, 2), zip(folds, fold_genes, strict=True)
            trials = [(self._search(data.without(held), kept, self.max_k), held) for held, kept in searches]
            hits = sum(self._hits_by_k(data, *trial, odd) for trial in trials or [(found, data.rows)])
            self.k_accuracy_ = pd.Series(hits / data.rows.sum(), pd.Index(odd, name="k"))
        elif len(found.delta) < self.k:
            raise ValueError(f"k={self.k} needs {2 * self.k} genes, but only {len(genes)} are candidates.")
        self.k_ = self.k or int(self.k_accuracy_.idxmax())
        self._keep(data, found, self.k_)

    def _search(self, data: Training, genes: NDArray, k: int) -> Pairs:
        found = top_pairs(
            data.ranks.take(genes, axis=1)[data.rows], data.codes[data.rows] == 1, k, self.n_jobs
        )
        return found._replace(higher=genes[found.higher], lower=genes[found.lower])

    def _keep(self, data: Training, found: Pairs, k: int) -> None:
        higher, lower, votes, self.deltas_, _ = (part[:k] for part in found)
        self._keep_pairs(data, higher, lower, np.ones(len(votes)), votes)

    def _hits_by_k(self, data: Training, found: Pairs, rows: NDArray, odd: NDArray) -> NDArray:
        """How many of the samples the first k pairs get right, for each k. Gaps silence the later pairs."""
        self._keep(data, found, self.max_k)
        values = data.values[np.ix_(rows, self._positions)]
        shown = np.where(np.arange(values.shape[1]) < 2 * odd[:, None, None], values, np.nan)
        return np.sum(
            self.classify(np.concatenate(shown))[0].reshape(len(odd), -1) == data.labels[rows], axis=1
        )


class TSP(KTSP, built_in=True):
    """The top-scoring pair (Geman et al. 2004): the two genes whose order differs most between two classes.

    The search is exact. It finds the greatest delta = |P(a > b | one class) - P(a > b | the other)|. Of equal
    pairs it takes the one whose distance in rank differs most between the classes (Tan et al. 2005).
    `RuleClassifier` explains what all classifiers share.

    Parameters
    ----------
    candidates : int, list or None
        The number of genes to search, or a list of them. None searches all.
    missing : "refuse" or "abstain"
        Whether NaN is an error or a gap.
    n_jobs : int
        The number of threads of the search; -1 uses all cores.

    Attributes
    ----------
    pairs_, deltas_
        The rule and its delta.

    Examples
    --------
    >>> X = pd.DataFrame({"A": [9, 8, 1, 2], "B": [5, 5, 5, 5]})
    >>> TSP().fit(X, ["tumour", "tumour", "normal", "normal"]).rules()
    ['If A is above B, vote tumour; otherwise normal.']
    """

    def __init__(self, candidates: Candidates = None, missing: str = "refuse", n_jobs: int | None = -1):
        super().__init__(1, candidates, missing=missing, n_jobs=n_jobs)
