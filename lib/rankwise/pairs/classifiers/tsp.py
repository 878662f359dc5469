"""Top-scoring pairs: the best one (TSP), or the best k by majority vote (k-TSP)."""

from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankwise.checks import check_choice, check_number
from rankwise.pairs.classifiers.base import PairClassifier, TiesAbstain, inner_folds
from rankwise.pairs.classifiers.search import Pairs, top_pairs
from rankwise.pairs.ranks import best_genes, best_genes_by_fold

MAX_COMPARISONS = 2 * 10**13  # pairs times samples; a few minutes on one core
MAX_K = 99


class _TopPairs(TiesAbstain, PairClassifier):
    n_jobs: int | None

    def _check_search(self, n_samples: int, n_candidates: int) -> None:
        n_pairs = n_candidates * (n_candidates - 1) // 2
        if n_pairs * n_samples > MAX_COMPARISONS:
            raise ValueError(
                f"{n_pairs:,} pairs in {n_samples:,} samples are too many to search. Filter the genes: "
                f"candidates={int((2 * MAX_COMPARISONS / n_samples) ** 0.5)} is the most allowed here."
            )

    def _search(self, values: NDArray, codes: NDArray, k: int, rows: NDArray, genes: NDArray) -> Pairs:
        """The k best pairs of some genes, on the samples that `rows` marks."""
        if len(genes) < values.shape[1] or not rows.all():
            values = values.take(genes, axis=1)[rows]
        found = top_pairs(values, codes[rows] == 1, k, self.n_jobs)
        return found._replace(higher=genes[found.higher], lower=genes[found.lower])

    def _keep_best(self, found: Pairs, k: int) -> None:
        self._keep_pairs(found.higher[:k], found.lower[:k], np.ones(k), found.votes[:k])
        self.deltas_ = found.delta[:k]


class TSP(_TopPairs):
    """The pair whose order differs most between two classes (Geman et al. 2004).

    It has the greatest delta = |P(a > b | one class) - P(a > b | the other)|, kept in `deltas_`. Ties go to
    the pair whose distance in rank differs most between the classes (Tan et al. 2005). The search is exact,
    on `n_jobs` threads. `RuleClassifier` explains `candidates` and `missing`.
    """

    def __init__(self, candidates: int | None = None, missing: str = "refuse", n_jobs: int | None = -1):
        self.candidates = candidates
        self.missing = missing
        self.n_jobs = n_jobs

    def _learn(self, ranks: NDArray, codes: NDArray, people: NDArray) -> None:
        genes = best_genes(ranks, codes, self.candidates)
        self._keep_best(self._search(ranks, codes, 1, np.ones(len(codes), bool), genes), 1)


class KTSP(_TopPairs):
    """The k best pairs that share no gene, by majority vote (Tan et al. 2005). See `TSP`.

    k is odd. With k=None it is the smallest, up to `max_k`, with the best accuracy. `choose_k="cv"` measures
    that by five inner folds, each with its own filter and search; "training" measures it on the training
    samples themselves, as AUREA does. The choice is kept in `k_` and its evidence in `k_accuracy_`.
    """

    def __init__(
        self,
        k: int | None = None,
        candidates: int | None = 100,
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

    def _check_search(self, n_samples: int, n_candidates: int) -> None:
        super()._check_search(n_samples, n_candidates)
        check_number("max_k", self.max_k, 1, MAX_K)
        if self.k is not None:
            check_number("k", self.k, 1, MAX_K)
            if self.k % 2 == 0:
                raise ValueError(f"k must be odd, so that the vote has a winner; got {self.k}.")
        check_choice("choose_k", self.choose_k, ("cv", "training"))

    def _learn(self, ranks: NDArray, codes: NDArray, people: NDArray) -> None:
        self._choose(ranks, ranks, codes, people)

    def _choose(self, values: NDArray, ranks: NDArray, codes: NDArray, people: NDArray) -> None:
        """Keep the first k of the pairs that `_search` finds in `values`. The filter works on `ranks`."""
        folds = inner_folds(codes, groups=people) if self.k is None and self.choose_k == "cv" else []
        genes, *without = best_genes_by_fold(ranks, codes, self.candidates, folds)
        search, everyone = partial(self._search, values, codes), np.ones(len(codes), bool)
        found = search(self.k or self.max_k, everyone, genes)
        most = len(found.delta)
        if self.k is None:
            trials = [(search(most, ~held, own), held) for held, own in zip(folds, without, strict=True)]
            trials = trials or [(found, everyone)]
            hits = [self._hits_by_k(pairs, values, codes, held) for pairs, held in trials]
            odd = range(1, min(map(len, hits)) + 1, 2)
            accuracy = [sum(row[k - 1] for row in hits) / len(codes) for k in odd]
            self.k_accuracy_ = pd.Series(accuracy, pd.Index(odd, name="k"))
        elif most < self.k:
            raise ValueError(
                f"k={self.k} needs {2 * self.k} genes, but those searched make only {most} "
                "pairs that share none. Lower k or raise candidates."
            )
        self.k_ = self.k or int(self.k_accuracy_.idxmax())
        self._keep_best(found, self.k_)

    def _hits_by_k(self, pairs: Pairs, values: NDArray, codes: NDArray, rows: NDArray) -> NDArray:
        """How many of the marked samples `predict` would get right with the first 1, 2, 3... pairs."""
        higher, lower = values[:, pairs.higher][rows], values[:, pairs.lower][rows] * pairs.ratio
        outcomes, toward = (higher > lower).astype(int) - (higher < lower), 2 * pairs.votes - 1
        by_votes, by_ties = (outcomes * toward).cumsum(axis=1), ((higher == lower) * -toward).cumsum(axis=1)
        lead = np.where(np.abs(outcomes).cumsum(axis=1) > 0, by_votes, by_ties)
        predicted = np.where(lead == 0, self.fallback_ == self.classes_[1], lead > 0)
        return (predicted == codes[rows, None]).sum(axis=0)
