"""Top-scoring pairs: the best one (TSP), or the best k by majority vote (k-TSP)."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isqrt
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankwise.checks import check_choice, check_number
from rankwise.pairs.classifiers.base import Candidates, VoteClassifier
from rankwise.pairs.classifiers.search import Pairs, top_pairs
from rankwise.pairs.inputs import Training

MAX_COMPARISONS = 2 * 10**13  # pairs times samples; a few minutes on one core
MAX_K = 99  # the search keeps 2k - 1 partners of every gene


@dataclass(repr=False, eq=False)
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
        The k in use, and the accuracy of each k (None if k was given).

    Examples
    --------
    >>> from rankwise import datasets
    >>> study = datasets.load_study("ALL")
    >>> model = KTSP(k=3).fit(study.expression, study.classes)
    >>> len(model.rules(study.symbols)), len(model.genes_)
    (3, 6)
    """

    k: int | None = None
    candidates: Candidates = 100
    max_k: int = 9
    choose_k: str = "cv"
    missing: str = "refuse"
    n_jobs: int | None = -1

    def _check_search(self, data: Training) -> int:
        check_number("max_k", self.max_k, 1, MAX_K)
        check_choice("choose_k", self.choose_k, ("cv", "training"))
        if self.k is not None and check_number("k", self.k, 1, MAX_K) % 2 == 0:
            raise ValueError(f"k must be odd, so that the vote has a winner; got {self.k}.")
        return isqrt(2 * MAX_COMPARISONS // len(data.codes))

    def _learn(self, data: Training) -> None:
        odd = pd.Index(np.arange(1, min(self.max_k, self._n_searched(data) // 2) + 1, 2), name="k")
        self.k_accuracy_ = self._tune(data, self.k, odd, self.choose_k == "cv")

    def _search(self, data: Training, genes: NDArray, k: int) -> None:
        self.k_ = range(1, min(k, len(genes) // 2) + 1, 2)[-1]  # it stays odd if the genes run out
        if self.k and self.k_ < k:
            raise ValueError(f"k={k} needs {2 * k} genes, but only {len(genes)} are candidates.")
        found = self._top_pairs(data, genes, data.codes[data.rows] == 1)
        self.deltas_ = found.pop("delta")
        self._keep_pairs(
            data, genes[found.pop("higher")], genes[found.pop("lower")], np.ones(self.k_), **found
        )

    def _top_pairs(self, data: Training, genes: NDArray, in_class: NDArray) -> Pairs:
        return top_pairs(data.ranks.take(genes, axis=1)[data.rows], in_class, self.k_, self.n_jobs)

    def _try(self, data: Training, genes: NDArray, options: pd.Index) -> Iterator[Self]:
        """One search serves every k, since the later pairs can be given no weight."""
        self._search(data, genes, self.max_k)
        for k in options:
            self.pairs_["weight"] = np.where(np.arange(self.k_) < k, 1, 0)
            yield self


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
