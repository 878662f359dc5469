"""The top-scoring triplet."""

from math import comb
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from rankwise.kernels import kernel
from rankwise.pairs.base import RuleClassifier, Symbols, gene_label
from rankwise.pairs.ranks import best_genes, spans
from rankwise.pairs.search import rank_shifts
from rankwise.pairs.votes import Orders

MAX_TRIPLET_WORDS = 10**10  # triplets times words of 64 samples; under a minute
# The six orders of three genes, highest first.
ORDERS = ((0, 1, 2), (0, 2, 1), (1, 0, 2), (1, 2, 0), (2, 0, 1), (2, 1, 0))


class TST(RuleClassifier, Orders):
    """The three genes whose six orders differ most between two classes (Lin et al. 2009).

    `distance_` is the L1 distance between the classes' frequencies of the orders, which are in `orders_`.
    Ties go to the triplet whose mean rank gaps differ most between the classes. A sample gets the class in
    which its order is more frequent. Of two equal values, the one later in `genes_` counts as higher.
    `RuleClassifier` explains `candidates` and `missing`.
    """

    def __init__(self, candidates: int | None = 100, missing: str = "refuse"):
        self.candidates = candidates
        self.missing = missing

    def _check_search(self, n_samples: int, n_candidates: int) -> None:
        allowed = MAX_TRIPLET_WORDS // (n_samples // 64 + 2)
        if comb(n_candidates, 3) > allowed:
            raise ValueError(
                f"{n_candidates:,} genes make {comb(n_candidates, 3):,} triplets, too many to search. Filter "
                f"them: candidates=200 is quick, and {int((6 * allowed) ** (1 / 3))} is the limit here."
            )

    def _learn(self, ranks: NDArray, codes: NDArray, people: NDArray) -> None:
        genes = best_genes(ranks, codes, self.candidates)
        if len(genes) < 3:
            raise ValueError(f"TST needs 3 genes, but has {len(genes)} feature(s) to search. Use TSP.")
        ranks = ranks[:, genes]
        above, seen, word_class = _bits(ranks, codes)
        shifts, sizes = rank_shifts(ranks, codes == 1), np.bincount(codes)
        best, triplet = np.array([-1.0, 0.0]), np.zeros(3, np.intp)
        for firsts in spans(len(genes), 10**8 // above.size, "Searching triplets"):
            _scan(above, seen, word_class, sizes, shifts, firsts.start, firsts.stop, best, triplet)
        self._keep_genes(genes[triplet])
        self.distance_ = best[0]
        orders = _order_numbers(ranks[:, triplet])
        counts = np.column_stack([np.bincount(orders[codes == code], minlength=7)[:6] for code in (0, 1)])
        self.orders_ = pd.DataFrame(
            counts / counts.sum(axis=0).clip(1), index=self._order_names(" > "), columns=self.classes_
        )

    def _order_names(self, joint: str, symbols: Symbols = None) -> list[str]:
        return [joint.join(gene_label(self.genes_[at], symbols) for at in order) for order in ORDERS]

    def predict(self, X: Any) -> NDArray:
        """The class in which each sample's order is more frequent; `fallback_` for a draw or a gap."""
        orders = _order_numbers(self.gene_values(X))
        return self.winners(np.vstack([self.orders_.to_numpy(), [0, 0]])[orders])

    def rules(self, symbols: Symbols = None) -> list[str]:
        """The six orders in words. `symbols` maps probes to the gene symbols shown beside them."""
        check_is_fitted(self, "orders_")
        verdicts = zip(self._order_names(" > ", symbols), self.winners(self.orders_.to_numpy()), strict=True)
        return [f"If {order}, predict {winner}." for order, winner in verdicts]


def _order_numbers(values: NDArray) -> NDArray[np.intp]:
    """Each row's place in ORDERS, or 6 if it has a gap."""
    _, middle, top = np.argsort(values, axis=1, kind="stable").T
    return np.where(np.isnan(values).any(axis=1), 6, 2 * top + (middle > 3 - top - middle))


def _bits(ranks: NDArray, codes: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Words of 64 samples of one class: above[word, a, b] and seen[word, a], and each word's class."""
    words = [
        rows[start : start + 64]
        for rows in (np.flatnonzero(codes == 0), np.flatnonzero(codes == 1))
        for start in range(0, len(rows), 64)
    ]
    above = np.zeros((len(words), ranks.shape[1], ranks.shape[1]), np.uint64)
    seen = np.zeros(above.shape[:2], np.uint64)
    for word, rows in enumerate(words):
        _fill_word(np.ascontiguousarray(ranks[rows]), above[word], seen[word])
    return above, seen, codes[[rows[0] for rows in words]]


@kernel
def _fill_word(ranks: NDArray, above: NDArray, seen: NDArray) -> None:
    for a in range(len(seen)):
        for sample in range(len(ranks)):
            bit, own = np.uint64(sample), ranks[sample, a]
            seen[a] |= np.uint64(own == own) << bit
            for b in range(len(seen)):
                above[a, b] |= np.uint64(own > ranks[sample, b]) << bit


@kernel
def _count(word: np.uint64) -> np.int64:
    """The number of set bits, in a form that the compiler turns into one instruction."""
    word = word - ((word >> np.uint64(1)) & np.uint64(0x5555555555555555))
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))


@kernel
def _scan(
    above: NDArray,
    seen: NDArray,
    word_class: NDArray,
    sizes: NDArray,
    shifts: NDArray,
    start: int,
    stop: int,
    best: NDArray,
    triplet: NDArray,
) -> None:
    """Improve `best` (distance, tie-break) with triplets a < b < c for a from `start` to `stop`.

    With gaps the distance shrinks as a pair's delta does.
    """
    n_genes = len(shifts)
    counts = np.empty((2, 2, n_genes), np.int64)  # class; a above b or not; c. Three 16-bit counts each.
    distances = np.empty(n_genes)
    for a in range(start, stop):
        for b in range(a + 1, n_genes - 1):
            later = n_genes - b - 1
            for side in range(4):
                counts[side // 2, side % 2, :later] = 0
            for word in range(len(above)):
                both, seen_c = seen[word, a] & seen[word, b], seen[word, b + 1 :]
                for side in range(2):
                    high, low = (b, a) if side else (a, b)
                    samples = both & (~above[word, a, b] if side else above[word, a, b])
                    over, under = above[word, high, b + 1 :], above[word, low, b + 1 :]
                    tally = counts[word_class[word], side]
                    for c in range(later):
                        here = samples & seen_c[c]
                        tally[c] += (
                            _count(here & under[c]) | _count(here & over[c]) << 16 | _count(here) << 32
                        )
            for c in range(later):
                n_0, n_1 = (
                    (counts[0, 0, c] + counts[0, 1, c]) >> 32,
                    (counts[1, 0, c] + counts[1, 1, c]) >> 32,
                )
                total = 0
                for side in range(2):
                    one, other = counts[0, side, c], counts[1, side, c]
                    c_last = (one & 0xFFFF) * n_1 - (other & 0xFFFF) * n_0
                    c_not_first = (one >> 16 & 0xFFFF) * n_1 - (other >> 16 & 0xFFFF) * n_0
                    c_anywhere = (one >> 32) * n_1 - (other >> 32) * n_0
                    total += abs(c_last) + abs(c_not_first - c_last) + abs(c_anywhere - c_not_first)
                distances[c] = total / max(n_0 * sizes[1], n_1 * sizes[0], 1)
            for c in range(b + 1, n_genes):
                distance = distances[c - b - 1]
                if distance >= best[0]:
                    spread = max(shifts[a], shifts[b], shifts[c]) - min(shifts[a], shifts[b], shifts[c])
                    if distance > best[0] or spread > best[1]:
                        best[0], best[1], triplet[0], triplet[1], triplet[2] = distance, spread, a, b, c
