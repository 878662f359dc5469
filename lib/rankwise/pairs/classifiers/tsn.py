"""The top-scoring N genes (TSN), of which the top-scoring triplet (TST) is the case N = 3."""

from itertools import chain, combinations, permutations

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from rankwise.checks import check_number
from rankwise.kernels.pairs.orders import best_group, comparison_bits
from rankwise.kernels.pairs.tsp import lay_out
from rankwise.pairs.classifiers.base import Candidates, RuleClassifier
from rankwise.pairs.folds import inner_folds
from rankwise.pairs.genes import Symbols
from rankwise.pairs.inputs import Training
from rankwise.pairs.ranks import spans
from rankwise.pairs.rules.votes import Orders

MOST_GENES = 4
MAX_COUNTS = 6 * 10**10  # groups of genes times their orders times words of 64 samples; about a minute
WORDS_PER_CALL = 10_000_000


class TSN(RuleClassifier, Orders, built_in=True):
    """The top-scoring N genes: those whose N! orders differ most between two classes.

    A sample gets the class in which its order is more frequent. Of equal groups, the search takes the one
    whose distances in rank differ most between the classes. Where a tie must be read, the gene that is later
    in `genes_` counts as higher. `RuleClassifier` explains what all classifiers share.

    Parameters
    ----------
    n : int or None
        The number of genes, from 2 to 4. None chooses the smallest n with the best accuracy in five inner
        folds, each with its own filter and search.
    candidates : int, list or None
        The number of genes to search, or a list of them. None searches all.
    missing : "refuse" or "abstain"
        Whether NaN is an error or a gap.

    Attributes
    ----------
    orders_ : DataFrame
        The frequency of each order in each class.
    distance_, delta_ : float
        The sum of the absolute differences between those frequencies, and half of it. For two genes,
        `delta_` is TSP's score.
    n_, n_accuracy_
        The n in use and, if it was chosen, the accuracy of each n.

    Examples
    --------
    >>> X = pd.DataFrame({"A": [9, 8, 1, 2], "B": [5, 5, 5, 5]})
    >>> TSN(2).fit(X, ["tumour", "tumour", "normal", "normal"]).rules()
    ['If A > B, predict tumour.', 'If B > A, predict normal.']
    """

    def __init__(self, n: int | None = None, candidates: Candidates = 20, missing: str = "refuse"):
        self.n = n
        self.candidates = candidates
        self.missing = missing

    def _check_search(self, data: Training, n_candidates: int) -> None:
        n = MOST_GENES if self.n is None else check_number("n", self.n, 2, MOST_GENES)
        # Pairs are few, but the table of their comparisons is as large as that of triplets.
        allowed = int((MAX_COUNTS // (len(data.codes) // 64 + 2)) ** (1 / max(n, 3)))
        if n_candidates > allowed:
            raise ValueError(
                f"{n_candidates:,} genes make groups of {n}, too many to search. The limit here is "
                f"{allowed:,} genes, and candidates=100 is quick."
            )

    def _learn(self, data: Training) -> None:
        folds = inner_folds(data) if self.n is None else []
        genes, *fold_genes = data.best_genes(self._count, folds)
        if self.n is None:  # with no inner folds, or too few genes, an n gets no hits
            hits = dict.fromkeys(range(2, MOST_GENES + 1), 0.0)
            for held, kept in zip(folds, fold_genes, strict=True):
                for n in range(2, min(MOST_GENES, len(kept)) + 1):
                    self._search(data.without(held), kept, n)
                    hits[n] += self._hits(data, held)
            self.n_accuracy_ = pd.Series(hits).rename_axis("n") / data.rows.sum()
        self._search(data, genes, self.n or int(self.n_accuracy_.idxmax()))

    def _search(self, data: Training, genes: NDArray, n: int) -> None:
        """Keep the best n of some genes. A stem is a group without its last gene."""
        if len(genes) < n:
            raise ValueError(f"{type(self).__name__} needs {n} genes, but has {len(genes)} feature(s).")
        ranks, codes = data.ranks.take(genes, axis=1)[data.rows], data.codes[data.rows]
        bits, shifts = comparison_bits(ranks, codes), lay_out(ranks, codes == 1).shifts
        stems = np.fromiter(chain.from_iterable(combinations(range(len(genes) - 1), n - 1)), np.intp)
        stems, orders = stems.reshape(-1, n - 1), np.array(list(permutations(range(n - 1))))
        found = [
            best_group(*bits, np.bincount(codes), shifts, stems[span], orders)
            for span in spans(len(stems), WORDS_PER_CALL // bits[0][:, 0].size, "Searching orders")
        ]
        self.distance_, _, stem, last = max(found, key=lambda group: group[:2])
        self.n_, self.delta_, best = n, self.distance_ / 2, [*stem, last]
        self._keep_genes(data, genes[best])
        counts = self.matches(self.compare(ranks[:, best], ties_fail=True)).T @ np.eye(2)[codes]
        self.orders_ = pd.DataFrame(counts / counts.sum(axis=0).clip(1), self._order_names({}), self.classes_)

    def _order_names(self, symbols: Symbols) -> list[str]:
        return [" > ".join(order) for order in permutations(self._label(g, symbols) for g in self.genes_)]

    def rules(self, symbols: Symbols = None) -> list[str]:
        """One sentence for each order. `symbols` maps probes to gene symbols."""
        check_is_fitted(self, "orders_")
        verdicts = zip(self._order_names(symbols), self.winners(self.orders_.to_numpy()), strict=True)
        return [f"If {order}, predict {winner}." for order, winner in verdicts]


class TST(TSN, built_in=True):
    """The top-scoring triplet (Lin et al. 2009), which is `TSN` with three genes.

    Parameters
    ----------
    candidates : int, list or None
        The number of genes to search, or a list of them. None searches all.
    missing : "refuse" or "abstain"
        Whether NaN is an error or a gap.

    Attributes
    ----------
    orders_, distance_
        The frequency of each of the six orders in each class, and the sum of their absolute differences.

    Examples
    --------
    >>> X = pd.DataFrame({"A": [9, 8, 1, 2], "B": [5, 5, 5, 5], "C": [3, 3, 3, 3]})
    >>> TST().fit(X, ["tumour", "tumour", "normal", "normal"]).distance_
    2.0
    """

    def __init__(self, candidates: Candidates = 100, missing: str = "refuse"):
        super().__init__(3, candidates, missing)
