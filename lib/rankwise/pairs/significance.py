"""Whether methods differ over several studies: Friedman's test, then Dunn's (Demšar 2006)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

FEWEST_STUDIES, FEWEST_METHODS = 5, 3  # below these, the tests' approximations mean little


@dataclass(frozen=True)
class RankTest:
    """Rank 1 is the best. `dunn` has Bonferroni-corrected p values for every two methods, and two mean
    ranks differ significantly at `level` when they are further apart than `critical_difference`."""

    n_studies: int
    mean_ranks: pd.Series
    statistic: float
    p: float
    dunn: pd.DataFrame
    level: float
    critical_difference: float


def why_untestable(scores: pd.DataFrame) -> str:
    """A sentence if the table is too small for `rank_test`, else nothing."""
    n_studies, n_methods = scores.dropna().shape
    if n_studies >= FEWEST_STUDIES and n_methods >= FEWEST_METHODS:
        return ""
    return (
        f"Too few for Friedman's and Dunn's tests: they need {FEWEST_STUDIES} studies that "
        f"{FEWEST_METHODS} or more methods all ran on, and this run has {n_studies} with {n_methods}."
    )


def rank_test(scores: pd.DataFrame, level: float = 0.05) -> RankTest:
    """Test a table of studies by methods, in which higher is better. Rows with a gap are left out."""
    if reason := why_untestable(scores):
        raise ValueError(reason)
    if not 0 < level < 1:
        raise ValueError(f"level must be between 0 and 1; got {level!r}.")
    # Rounding keeps equal accuracies tied, whatever order their sums were taken in.
    ranks = scores.dropna().round(9).rank(axis=1, ascending=False)
    n, k = ranks.shape
    all_tied = (ranks == (k + 1) / 2).all(axis=None)
    statistic, p = (0, 1) if all_tied else stats.friedmanchisquare(*ranks.to_numpy().T)
    means = ranks.mean().sort_values(kind="stable")
    error, comparisons = np.sqrt(k * (k + 1) / (6 * n)), k * (k - 1) / 2
    z = np.abs(np.subtract.outer(means.to_numpy(), means.to_numpy())) / error
    dunn = pd.DataFrame(np.minimum(2 * stats.norm.sf(z) * comparisons, 1), means.index, means.index)
    critical = float(stats.norm.isf(level / 2 / comparisons) * error)
    return RankTest(n, means, float(statistic), float(p), dunn, level, critical)
