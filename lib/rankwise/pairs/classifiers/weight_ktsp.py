"""Weight k-TSP: k-TSP on ratios of genes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags

from rankwise.checks import check_number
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

    def _check_search(self, data: Training, n_candidates: int) -> None:
        _not_negative(data.values)
        check_number("candidates", n_candidates, 2, MAX_CANDIDATES)
        super()._check_search(data, n_candidates)

    def _search(self, data: Training, genes: NDArray, k: int) -> Pairs:
        by_gene, (one, other) = (
            data.values[:, genes][data.rows].T.astype(float),
            np.triu_indices(len(genes), 1),
        )
        scores = [
            best_ratios(by_gene[one[span]], by_gene[other[span]], data.codes[data.rows] == 1)
            for span in spans(len(one), VALUES_IN_CACHE // len(data.codes), "Searching ratios")
        ]
        delta, ratio, tie_break = np.hstack(scores)
        best = disjoint(one, other, np.lexsort((-tie_break, -abs(delta))), k)
        return Pairs(
            genes[one[best]], genes[other[best]], 1 * (delta[best] >= 0), abs(delta[best]), ratio[best]
        )

    def _keep(self, data: Training, found: Pairs, k: int) -> None:
        super()._keep(data, found, k)
        self.pairs_["ratio"] = found.ratio[:k]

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
