"""Top-scoring pairs: the best one (TSP), or the best k by majority vote (k-TSP)."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankwise.checks import check_choice, check_number
from rankwise.pairs.base import PairClassifier, inner_folds
from rankwise.pairs.ranks import best_genes
from rankwise.pairs.search import Pairs, top_pairs

MAX_COMPARISONS = 2 * 10**13  # pairs times samples; a few minutes on one core
MAX_K = 99


class _TopPairs(PairClassifier):
    n_jobs: int | None

    def _check_search(self, n_samples: int, n_candidates: int) -> None:
        if (n_pairs := n_candidates * (n_candidates - 1) // 2) * n_samples > MAX_COMPARISONS:
            raise ValueError(
                f"{n_pairs:,} pairs in {n_samples:,} samples are too many to search. Filter the genes: "
                f"candidates={int((2 * MAX_COMPARISONS / n_samples) ** 0.5)} is the most allowed here."
            )

    def _search(self, ranks: NDArray, codes: NDArray, k: int, rows: NDArray) -> Pairs:
        """Filter and search on the samples that `rows` marks."""
        genes = best_genes(ranks, codes, self.candidates, rows)
        if len(genes) < ranks.shape[1]:
            ranks = ranks.take(genes, axis=1)
        found = top_pairs(ranks if rows.all() else ranks[rows], codes[rows] == 1, k, self.n_jobs)
        return found._replace(higher=genes[found.higher], lower=genes[found.lower])

    def _keep_best(self, found: Pairs, k: int) -> None:
        votes = found.votes_in[:k].astype(int)
        self._keep_pairs(found.higher[:k], found.lower[:k], np.ones(k), votes)
        self.deltas_ = found.delta[:k]


class TSP(_TopPairs):
    """The pair whose order differs most between two classes (Geman et al. 2004).

    It has the greatest delta = |P(a > b | one class) - P(a > b | the other)|, kept in `deltas_`. Ties go to
    the pair whose mean rank gap differs most between the classes (Tan et al. 2005). The search is exact, on
    `n_jobs` threads. `RuleClassifier` explains `candidates` and `missing`.
    """

    def __init__(self, candidates: int | None = None, missing: str = "refuse", n_jobs: int | None = -1):
        self.candidates = candidates
        self.missing = missing
        self.n_jobs = n_jobs

    def _learn(self, ranks: NDArray, codes: NDArray, people: NDArray) -> None:
        self._keep_best(self._search(ranks, codes, 1, np.ones(len(codes), bool)), 1)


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
        everyone = np.ones(len(codes), bool)
        found = self._search(ranks, codes, self.k or self.max_k, everyone)
        if self.k is None:
            most = len(found.delta)
            folds = inner_folds(codes, groups=people) if self.choose_k == "cv" else []
            trials = [(self._search(ranks, codes, most, ~held), held) for held in folds] or [
                (found, everyone)
            ]
            hits = [self._hits_by_k(pairs, ranks, codes, held) for pairs, held in trials]
            accuracy = np.sum([row[: min(map(len, hits)) : 2] for row in hits], axis=0) / len(codes)
            self.k_accuracy_ = pd.Series(accuracy, index=pd.RangeIndex(1, 2 * len(accuracy), 2, name="k"))
        elif len(found.delta) < self.k:
            raise ValueError(
                f"k={self.k} needs {2 * self.k} genes, but those searched make only {len(found.delta)} "
                "pairs that share none. Lower k or raise candidates."
            )
        self.k_ = self.k or int(self.k_accuracy_.idxmax())
        self._keep_best(found, self.k_)

    def _hits_by_k(self, pairs: Pairs, ranks: NDArray, codes: NDArray, rows: NDArray) -> NDArray:
        """How many of the marked samples the first 1, 2, 3... pairs classify correctly."""
        higher, lower = ranks[:, pairs.higher][rows], ranks[:, pairs.lower][rows]
        lead = (((higher > lower).astype(int) - (higher <= lower)) * np.where(pairs.votes_in, 1, -1)).cumsum(
            1
        )
        predicted = np.where(lead == 0, self.fallback_ == self.classes_[1], lead > 0)
        return (predicted == codes[rows, None]).sum(axis=0)
