"""Whether methods differ over several studies: Friedman's test, then Dunn's (Demšar 2006)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from rankwise.checks import check_number

FEWEST_STUDIES, FEWEST_METHODS = 5, 3  # below these, the tests' approximations mean little


@dataclass(frozen=True)
class RankTest:
    """The result of `rank_test`, which explains its fields."""

    n_studies: int
    mean_ranks: pd.Series
    statistic: float
    p: float
    dunn: pd.DataFrame
    level: float
    critical_difference: float


def why_untestable(scores: pd.DataFrame) -> str:
    """Say in a sentence why the table of `scores` is too small for `rank_test`. It is empty if it is not.

    >>> why_untestable(pd.DataFrame(np.eye(2, 4)))
    "There are too few results for Friedman's and Dunn's tests. ..."
    """
    n_studies, n_methods = scores.dropna().shape
    if n_studies >= FEWEST_STUDIES and n_methods >= FEWEST_METHODS:
        return ""
    return (
        f"There are too few results for Friedman's and Dunn's tests. They need at least {FEWEST_STUDIES} "
        f"studies and {FEWEST_METHODS} methods, and this run has {n_studies} and {n_methods}."
    )


def rank_test(scores: pd.DataFrame, level: float = 0.05) -> RankTest:
    """Test whether methods differ over five or more studies, by Friedman's test and then Dunn's.

    Parameters
    ----------
    scores : DataFrame
        Studies by three or more methods, as `by_study` gives. Higher is better. Rows with a gap are left out.
    level : float
        The significance level.

    Returns
    -------
    RankTest
        `mean_ranks` has each method's mean rank over the `n_studies`, where 1 is the best. `statistic` and
        `p` are Friedman's. `dunn` has a Bonferroni-corrected p value for every two methods. Two mean ranks
        differ at the `level` if they are further apart than `critical_difference`.

    Examples
    --------
    >>> rank_test(pd.DataFrame([[90, 80, 70]] * 5, columns=["A", "B", "C"])).statistic
    10.0
    """
    if reason := why_untestable(scores):
        raise ValueError(reason)
    check_number("level", level, 0, 1, whole=False)
    # Rounding keeps equal accuracies tied, whatever order their sums were taken in.
    ranks = scores.dropna().round(9).rank(axis=1, ascending=False)
    n, k = ranks.shape
    statistic, p = stats.friedmanchisquare(*ranks.to_numpy().T) if ranks.var(axis=1).any() else (0.0, 1.0)
    means = ranks.mean().sort_values(kind="stable")
    # Under the null hypothesis the difference of two mean ranks is normal, and each has two tails to test.
    difference, tails = stats.norm(scale=np.sqrt(k * (k + 1) / (6 * n))), k * (k - 1)
    apart = means.apply(means.sub).abs()
    dunn = (tails * apart.apply(difference.sf)).clip(upper=1)
    return RankTest(n, means, float(statistic), float(p), dunn, level, difference.isf(level / tails))
