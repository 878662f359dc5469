"""The top-scoring triplet (TST), and the top-scoring N genes (TSN)."""

from itertools import chain, combinations, permutations
from math import comb, factorial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from rankwise.checks import check_number
from rankwise.kernels.pairs.orders import best_group, comparison_bits
from rankwise.kernels.pairs.tsp import lay_out
from rankwise.pairs.classifiers.base import RuleClassifier, TiesAbstain, inner_folds
from rankwise.pairs.genes import Symbols
from rankwise.pairs.ranks import best_genes, best_genes_by_fold, spans
from rankwise.pairs.rules.votes import Orders

SIZES = (2, 3, 4)
MAX_COUNTS = 6 * 10**10  # groups of genes times their orders times words of 64 samples; about a minute
WORDS_A_CALL = 10_000_000


def best_orders(ranks: NDArray, codes: NDArray, n: int) -> tuple[list[int], float, NDArray]:
    """The best n genes, their L1 distance, and the frequency of each of their orders in each class."""
    above, word_class = comparison_bits(ranks, codes)
    sizes, shifts = np.bincount(codes), lay_out(ranks, codes == 1).shifts
    members = chain.from_iterable(combinations(range(ranks.shape[1] - 1), n - 1))
    stems = np.fromiter(members, np.intp).reshape(-1, n - 1)
    orders, found = np.array(list(permutations(range(n - 1)))), []
    for span in spans(len(stems), WORDS_A_CALL // above[:, 0].size, "Searching orders"):
        distance, spread, stem, last = best_group(above, word_class, sizes, shifts, stems[span], orders)
        found.append((distance, spread, [*stems[span][stem], last]))
    distance, _, genes = max(found, key=lambda group: group[:2])
    shown = _orders_shown(ranks[:, genes])
    counts = np.column_stack([shown[codes == code].sum(axis=0) for code in (0, 1)])
    return genes, distance, counts / counts.sum(axis=0).clip(1)


def _orders_shown(values: NDArray) -> NDArray[np.bool_]:
    """Samples by orders, as `predict` sees them."""
    reader = Orders()
    reader.genes_ = list(range(values.shape[1]))
    return reader.matches(reader.compare(values))


class _TopOrders(TiesAbstain, RuleClassifier, Orders):
    def _check_size(self, n: int, n_samples: int, n_candidates: int) -> None:
        allowed = MAX_COUNTS // (n_samples // 64 + 2)
        if comb(n_candidates, n) * factorial(n) > allowed:
            raise ValueError(
                f"{n_candidates:,} genes make {comb(n_candidates, n):,} groups of {n}, too many to search. "
                f"Filter them: candidates=100 is quick, and {int(allowed ** (1 / n))} is the limit here."
            )

    def _search(self, ranks: NDArray, codes: NDArray, n: int, genes: NDArray) -> float:
        """Keep the best n of some genes and their `orders_`, and return their L1 distance."""
        if len(genes) < n:
            raise ValueError(f"{type(self).__name__} needs {n} genes, but has {len(genes)} feature(s).")
        best, distance, frequencies = best_orders(ranks.take(genes, axis=1), codes, n)
        self._keep_genes(genes[best])
        self.orders_ = pd.DataFrame(frequencies, self._order_names({}), self.classes_)
        return distance

    def _order_names(self, symbols: Symbols) -> list[str]:
        labels = [self._label(gene, symbols) for gene in self.genes_]
        return [" > ".join(order) for order in permutations(labels)]

    def rules(self, symbols: Symbols = None) -> list[str]:
        """The orders in words. `symbols` maps probes to the gene symbols shown beside them."""
        check_is_fitted(self, "orders_")
        verdicts = zip(self._order_names(symbols), self.winners(self.orders_.to_numpy()), strict=True)
        return [f"If {order}, predict {winner}." for order, winner in verdicts]


class TST(_TopOrders):
    """The three genes whose six orders differ most between two classes (Lin et al. 2009).

    `distance_` is the L1 distance between the classes' frequencies of the orders, which are in `orders_`.
    Ties go to the triplet whose distances in rank differ most between the classes. A sample gets the class
    in which its order is more frequent. Of two equal values, the one later in `genes_` counts as higher.
    `RuleClassifier` explains `candidates` and `missing`.
    """

    def __init__(self, candidates: int | None = 100, missing: str = "refuse"):
        self.candidates = candidates
        self.missing = missing

    def _check_search(self, n_samples: int, n_candidates: int) -> None:
        self._check_size(3, n_samples, n_candidates)

    def _learn(self, ranks: NDArray, codes: NDArray, people: NDArray) -> None:
        self.distance_ = self._search(ranks, codes, 3, best_genes(ranks, codes, self.candidates))


class TSN(_TopOrders):
    """As `TST`, for n genes, from 2 to 4. `delta_` is half the L1 distance, which for two genes is TSP's.

    With n=None it is the smallest with the best accuracy in five inner folds, each with its own filter and
    search. The choice is kept in `n_` and its evidence in `n_accuracy_`.
    """

    def __init__(self, n: int | None = None, candidates: int | None = 20, missing: str = "refuse"):
        self.n = n
        self.candidates = candidates
        self.missing = missing

    def _check_search(self, n_samples: int, n_candidates: int) -> None:
        if self.n is not None:
            check_number("n", self.n, SIZES[0], SIZES[-1])
        # Pairs are few, but the table of their comparisons is as large as the triplets'.
        self._check_size(max(self.n or SIZES[-1], 3), n_samples, n_candidates)

    def _learn(self, ranks: NDArray, codes: NDArray, people: NDArray) -> None:
        folds = inner_folds(codes, groups=people) if self.n is None else []
        genes, *without = best_genes_by_fold(ranks, codes, self.candidates, folds)
        if self.n is None:
            self.n_accuracy_ = self._accuracy_by_n(ranks, codes, folds, without)
        self.n_ = self.n or int(self.n_accuracy_.idxmax())
        self.delta_ = self._search(ranks, codes, self.n_, genes) / 2

    def _accuracy_by_n(self, ranks: NDArray, codes: NDArray, folds: list, filtered: list) -> pd.Series:
        """With no inner folds, or too few genes, an n gets no hits."""
        hits = dict.fromkeys(SIZES, 0)
        for held, genes in zip(folds, filtered, strict=True):
            few = ranks.take(genes, axis=1)
            for n in range(SIZES[0], min(SIZES[-1], few.shape[1]) + 1):
                best, _, frequencies = best_orders(few[~held], codes[~held], n)
                predicted = self.winners(_orders_shown(few[held][:, best]) @ frequencies)
                hits[n] += np.sum(predicted == self.classes_[codes[held]])
        return pd.Series(hits).rename_axis("n") / len(codes)
