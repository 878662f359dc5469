"""The check of the exercise in the lesson on a new platform."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from rankwise.lessons.exercises import check_arrays


def check_resemblance(function: Callable[[NDArray, NDArray], float]) -> None:
    """Check a `function(training, sample)` that correlates a sample's ranks with the mean training ranks.

    Examples
    --------
    >>> check_resemblance(lambda training, sample: 1.0)
    Not right yet. With training = ... we expected -1.
    """
    rng = np.random.default_rng(0)
    rows = [(rng.choice(99, (3, n), False), rng.choice(99, n, False)) for n in (4, 5, 6)]
    check_arrays(function, _resemblance, ([[1, 2, 3], [10, 20, 30]], [9, 5, 4]), *rows)


def _resemblance(training: NDArray, sample: NDArray) -> float:
    return np.corrcoef(rankdata(training, axis=1).mean(axis=0), rankdata(sample))[0, 1]
