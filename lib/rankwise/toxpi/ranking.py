"""From weights to scores and ranks, and from ranks to levels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rankwise.checks import check_choice

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


def weighted_scores(x: Floats, weights: Floats) -> Floats:
    """Add the slices one at a time. A matrix product may round equal rows differently and so break a tie."""
    scores = np.zeros(len(x))
    for column, weight in zip(x.T, weights, strict=True):
        scores += weight * column
    return scores


def rank_scores(scores: Floats, ties: str = "average") -> Floats:
    """Rank 1 is the highest score. Ties share their "average" rank, or the "first" row comes first."""
    check_choice("ties", ties, ("average", "first"))
    order = np.argsort(-scores, kind="stable" if ties == "first" else None)
    ranks = np.empty(len(scores))
    if ties == "first":
        ranks[order] = np.arange(1, len(scores) + 1)
    else:
        rising = -scores[order]
        ranks[order] = (rising.searchsorted(rising, "left") + rising.searchsorted(rising, "right") + 1) / 2
    return ranks


def rank_error(ranks: ArrayLike, true_ranks: ArrayLike) -> float:
    """Mean |rank - true rank| as a fraction of the number of samples. Two Series are matched by name."""
    if isinstance(ranks, pd.Series) and isinstance(true_ranks, pd.Series):
        true_ranks = true_ranks.reindex(ranks.index) if len(ranks) == len(true_ranks) else true_ranks
    found, true = np.asarray(ranks, dtype=float), np.asarray(true_ranks, dtype=float)
    if found.shape != true.shape or np.isnan(found - true).any():
        raise ValueError(f"The two rankings must rank the same samples; got {found.size} and {true.size}.")
    return float(np.abs(found - true).mean() / len(found))


def apportion(shares: Sequence[float], total: int) -> Ints:
    """Split a count among the levels: each gets its rounded share, and the last takes the rest."""
    sizes = [round(share * total) for share in shares[:-1]]
    return np.array([*sizes, total - sum(sizes)], dtype=np.int64)


def level_of_rank(ranks: ArrayLike, sizes: Ints) -> Ints:
    """The level, counted from 0, that owns each rank."""
    return np.cumsum(sizes).searchsorted(np.asarray(ranks))
