"""Weight k-TSP: k-TSP on ratios of genes."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags

from rankwise.checks import check_number
from rankwise.kernels.pairs.ratios import best_ratios
from rankwise.pairs.classifiers.search import Pairs, disjoint
from rankwise.pairs.classifiers.tsp import KTSP
from rankwise.pairs.ranks import VALUES_IN_CACHE, spans, within_sample_ranks

MAX_CANDIDATES = 1000


class WeightKTSP(KTSP):
    """A `KTSP` whose rules are "higher above ratio × lower", with `pairs_.ratio` learnt for each pair.

    Values may not be negative. The rules survive a rescaling of a sample, but not a logarithm.
    """

    needs_values = True

    def __init__(
        self,
        k: int | None = None,
        candidates: int | None = 50,
        max_k: int = 9,
        choose_k: str = "cv",
        missing: str = "refuse",
    ):
        super().__init__(k, candidates, max_k, choose_k, missing)

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """As `RuleClassifier.fit`."""
        values, codes, people = self._training_data(X, y, groups)
        self._choose(_not_negative(values), within_sample_ranks(values), codes, people)
        return self

    def fit_ranked(self, ranks: Any, y: Any, groups: Any = None, values: Any = None) -> Self:
        """As `fit` on `values`, given their ranks for the gene filter."""
        if values is None:
            raise ValueError("WeightKTSP learns ratios of values, which ranks do not keep. Use fit.")
        values, codes, people = self._training_data(values, y, groups)
        self._choose(_not_negative(values), np.asarray(ranks), codes, people)
        return self

    def gene_values(self, X: Any) -> NDArray:
        return _not_negative(super().gene_values(X))

    def _check_search(self, n_samples: int, n_candidates: int) -> None:
        check_number("candidates", n_candidates, 2, MAX_CANDIDATES)
        super()._check_search(n_samples, n_candidates)

    def _search(self, values: NDArray, codes: NDArray, k: int, rows: NDArray, genes: NDArray) -> Pairs:
        by_gene, (one, other) = values[:, genes][rows].T.astype(float), np.triu_indices(len(genes), 1)
        scores = [
            best_ratios(by_gene[one[span]], by_gene[other[span]], codes[rows] == 1)
            for span in spans(len(one), VALUES_IN_CACHE // len(codes), "Searching ratios")
        ]
        delta, ratio, tie_break = np.hstack(scores)
        best = disjoint(one, other, np.lexsort((-tie_break, -np.abs(delta))), k)
        votes = (delta[best] >= 0).astype(int)
        return Pairs(genes[one[best]], genes[other[best]], votes, np.abs(delta[best]), ratio[best])

    def _keep_best(self, found: Pairs, k: int) -> None:
        super()._keep_best(found, k)
        self.pairs_["ratio"] = found.ratio[:k]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags


def _not_negative(values: NDArray) -> NDArray:
    if (values < 0).any():
        raise ValueError(
            f"Negative values in data passed to WeightKTSP ({(values < 0).sum():,} of them) have no useful "
            "ratio. If they are logarithms, pass 2**X; else use KTSP."
        )
    return values
