"""Weight k-TSP: k-TSP on ratios of genes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags

from rankwise.kernels.pairs.ratios import best_ratios
from rankwise.pairs.classifiers.base import Candidates
from rankwise.pairs.classifiers.search import Pairs, disjoint
from rankwise.pairs.classifiers.tsp import KTSP
from rankwise.pairs.inputs import Training
from rankwise.pairs.ranks import VALUES_IN_CACHE, spans

MAX_CANDIDATES = 1000  # every pair's ratios are sorted


class WeightKTSP(KTSP, built_in=True):
    """Weight k-TSP: a `KTSP` whose rules are "higher above ratio × lower", with a ratio learnt for each pair.

    Values may not be negative. The rules survive a rescaling of a sample, but not a logarithm, and they
    cannot be learnt from ranks.

    Parameters
    ----------
    k, candidates, max_k, choose_k, missing
        As in `KTSP`, with at most 1,000 candidates.

    Attributes
    ----------
    pairs_, deltas_, k_, k_accuracy_
        As in `KTSP`. `pairs_` also has the column `ratio`.

    Examples
    --------
    >>> WeightKTSP().fit([[4, 1], [8, 2], [2, 1], [6, 3]], ["ill", "ill", "well", "well"]).rules()
    ['If gene 0 is above 2.75 × gene 1, vote ill; otherwise well.']
    """

    def __init__(
        self,
        k: int | None = None,
        candidates: Candidates = 50,
        max_k: int = 9,
        choose_k: str = "cv",
        missing: str = "refuse",
    ):
        super().__init__(k, candidates, max_k, choose_k, missing)

    def fit_ranked(self, *given: Any, **named: Any) -> Any:
        raise ValueError("WeightKTSP learns ratios of values, which ranks do not keep. Use fit.")

    def gene_values(self, X: Any) -> NDArray:
        return _not_negative(super().gene_values(X))

    def _check_search(self, data: Training) -> int:
        _not_negative(data.values)
        return min(super()._check_search(data), MAX_CANDIDATES)

    def _top_pairs(self, data: Training, genes: NDArray, in_class: NDArray) -> Pairs:
        by_gene = data.values[np.ix_(data.rows, genes)].T.astype(float)
        higher, lower = np.triu_indices(len(genes), 1)
        scores = [
            best_ratios(by_gene[higher[span]], by_gene[lower[span]], in_class)
            for span in spans(len(higher), VALUES_IN_CACHE // len(in_class), "Searching ratios")
        ]
        delta, ratio, tie_break = np.hstack(scores)
        votes, delta = np.where(delta >= 0, 1, 0), abs(delta)
        pairs = {"higher": higher, "lower": lower, "votes": votes, "delta": delta, "ratio": ratio}
        return disjoint(pairs, np.lexsort((-tie_break, -delta)), self.k_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags


def _not_negative(values: NDArray) -> NDArray:
    if (values < 0).any():
        raise ValueError(
            "Negative values in data passed to WeightKTSP have no useful ratio. If they are logarithms, "
            "pass 2**X. Otherwise use KTSP."
        )
    return values
