"""From weights to scores and ranks, and from ranks to levels."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rankwise.checks import about, find_name, listing, repeats
from rankwise.kernels import Floats, Ints

Weights: TypeAlias = pd.Series | Mapping[Any, float] | Sequence[float]

TIE = 1e-12  # scores this close differ by rounding alone, as 0.1 + 0.2 and 0.3 do
ROUNDING = 1e-9  # how far a sum of shares or a scaled value may stray from its exact limit


def check_weights(weights: Weights | None, names: pd.Index, what: str = "weights") -> pd.Series:
    """Return a weight for each slice, scaled to sum to 1. `None` gives equal weights."""
    if isinstance(weights, Mapping | pd.Series):
        given = by_slice(weights, names, what)
        if absent := [name for name in names if name not in given]:
            raise ValueError(f"Each slice needs a weight, but `{what}` has none for {listing(absent)}.")
        weights = [given[name] for name in names]
    typed = np.ones(len(names)) if weights is None else np.ravel(weights)
    values = np.asarray(pd.to_numeric(typed, errors="coerce"), dtype=float)
    if len(values) != len(names) or not ((values >= 0).all() and 0 < values.sum() < np.inf):
        raise ValueError(
            f"`{what}` must be {len(names)} numbers, none negative and not all 0; got {listing(typed, 8)}."
        )
    return pd.Series(values / values.sum(), names, name="weight")


def by_slice(given: pd.Series | Mapping[Any, Any], names: pd.Index, what: str) -> dict[Any, Any]:
    """Return the same values, with each name spelt as the slices spell it."""
    with about(f"In `{what}`"):
        found = {find_name(name, names, "slice"): value for name, value in given.items()}
    if len(found) < len(given):
        raise ValueError(f"`{what}` names a slice twice: {listing(given.keys(), 20)}.")
    return found


def check_unique(names: pd.Index, what: str) -> None:
    if not names.is_unique:
        raise ValueError(f"{what} must be unique. Rename or remove the repeats of {repeats(names)}.")


def weighted_scores(x: Floats, weights: Floats) -> Floats:
    """Add the slices one at a time. A matrix product may round equal rows differently and so break a tie."""
    scores = np.zeros(len(x))
    for column, weight in zip(x.T, weights, strict=True):
        scores += weight * column
    return scores


def rank_scores(scores: Floats, ties: str = "average") -> Floats:
    """Rank 1 is the highest score. Ties share their "average" rank, or the "first" row comes first."""
    order = np.argsort(-scores)
    ranks = np.empty(len(scores))
    ranks[order] = rank_among(scores[order], scores[order])
    if ties == "first":
        ranks[np.argsort(ranks, kind="stable")] = np.arange(1, len(scores) + 1)
    return ranks


def rank_among(scores: Floats, falling: Floats) -> Floats:
    """The rank that each score would take among scores that are sorted from the highest."""
    rising = -falling
    above, not_below = rising.searchsorted(-scores - TIE), rising.searchsorted(-scores + TIE, "right")
    return np.maximum((above + not_below + 1) / 2, above + 1)


def rank_error(ranks: ArrayLike, true_ranks: ArrayLike) -> float:
    """Measure how far a ranking is from the true one.

    Parameters
    ----------
    ranks, true_ranks : Series or sequence of numbers
        Two rankings of the same samples. Two Series are matched by the samples' names.

    Returns
    -------
    float
        The mean absolute difference in rank, divided by the number of samples.

    Examples
    --------
    >>> rank_error([2, 1, 3, 4], [1, 2, 3, 4])
    0.125
    """
    if isinstance(ranks, pd.Series) and isinstance(true_ranks, pd.Series):
        true_ranks = true_ranks.reindex(ranks.index) if len(ranks) == len(true_ranks) else true_ranks
    found, true = np.asarray(ranks, dtype=float), np.asarray(true_ranks, dtype=float)
    if found.shape != true.shape or np.isnan(found - true).any():
        raise ValueError("`ranks` and `true_ranks` must rank the same samples.")
    return float(np.abs(found - true).mean() / len(found))


def apportion(shares: Sequence[float], total: int) -> Ints:
    """Split a count among the levels: each gets its rounded share, and the last takes the rest."""
    sizes = [round(share * total) for share in shares[:-1]]
    return np.array([*sizes, total - sum(sizes)], dtype=np.int64)


def level_of_rank(ranks: ArrayLike, sizes: Ints) -> Ints:
    """The level, counted from 0, that owns each rank."""
    return np.cumsum(sizes).searchsorted(np.asarray(ranks))
