"""The top-scoring N genes (TSN), of which the top-scoring triplet (TST) is the case N = 3."""

from dataclasses import dataclass
from itertools import combinations, permutations
from operator import itemgetter

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankwise.checks import check_number
from rankwise.kernels.pairs.orders import best_group, comparison_bits
from rankwise.kernels.pairs.tsp import lay_out
from rankwise.pairs.classifiers.base import Candidates, RuleClassifier
from rankwise.pairs.genes import Symbols
from rankwise.pairs.inputs import Training
from rankwise.pairs.ranks import spans
from rankwise.pairs.rules.votes import Orders

MOST_GENES = 4
MAX_COUNTS = 6 * 10**10  # groups of genes times their orders times words of 64 samples; about two minutes
COMPARISONS_PER_CALL = 300_000_000


@dataclass(repr=False, eq=False)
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
        The n in use, and the accuracy of each n (None if n was given).

    Examples
    --------
    >>> X = pd.DataFrame({"A": [9, 8, 1, 2], "B": [5, 5, 5, 5]})
    >>> TSN(2).fit(X, ["tumour", "tumour", "normal", "normal"]).rules()
    ['If A > B, predict tumour.', 'If B > A, predict normal.']
    """

    n: int | None = None
    candidates: Candidates = 20
    missing: str = "refuse"

    def _check_search(self, data: Training) -> int:
        n = MOST_GENES if self.n is None else check_number("n", self.n, 2, MOST_GENES)
        # Pairs are few, but the table of their comparisons is as large as that of triplets.
        return int((MAX_COUNTS // (len(data.codes) // 64 + 2)) ** (1 / max(n, 3)))

    def _learn(self, data: Training) -> None:
        sizes = pd.Index(np.arange(2, min(MOST_GENES, self._n_searched(data)) + 1), name="n")
        self.n_accuracy_ = self._tune(data, self.n, sizes, untested=2)  # training would favour the largest

    def _search(self, data: Training, genes: NDArray, n: int) -> None:
        """Keep the best n of some genes. A stem is a group without its last gene."""
        if self.n and len(genes) < n:
            raise ValueError(f"{type(self).__name__} needs {n} genes, but has {len(genes)} feature(s).")
        self.n_ = n = min(n, len(genes))
        ranks, codes = data.ranks.take(genes, axis=1)[data.rows], data.codes[data.rows]
        above = [comparison_bits(ranks[codes == code]) for code in (0, 1)]
        sizes, shifts = np.bincount(codes), lay_out(ranks, codes == 1).shifts
        stems = np.fromiter(combinations(range(len(genes) - 1), n - 1), (np.intp, (n - 1,)))
        found = (
            best_group(*above, sizes, shifts, stems[span], tuple(permutations(range(n))))
            for span in spans(len(stems), COMPARISONS_PER_CALL // ranks.size, "Searching orders")
        )
        (self.distance_, _), best, counts = max(found, key=itemgetter(0))
        self.delta_ = self.distance_ / 2
        self._keep_genes(data, genes[best])
        self.orders_ = pd.DataFrame(
            counts.T / counts.sum(axis=1).clip(1), self._order_names({}), self.classes_
        )

    def _order_names(self, symbols: Symbols) -> list[str]:
        return [" > ".join(order) for order in permutations(self._labels(symbols).values())]

    def rules(self, symbols: Symbols = None) -> list[str]:
        """One sentence for each order. `symbols` maps probes to gene symbols."""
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
