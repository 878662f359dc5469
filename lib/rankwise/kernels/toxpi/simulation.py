"""The references of a simulated trial, and its error (Fleming et al. 2024, sections 2.2 and 2.5).

    error = mean over samples of |rank - true rank| / number of samples

Samples are listed from true rank 1, so each level is a run of rows and sample i has the true rank i + 1.
"""

import numpy as np
from numpy.typing import NDArray

from rankwise.kernels import Floats, Ints, kernel

ROW_BITS = 20  # enough for a million samples
SCORE_BITS = 42  # scores lie in [0, 1], and are told apart down to 2e-13


def rank_errors(x: Floats, weights: Floats) -> Floats:
    """The error of each row of weights.

    Sorting integers takes a third of the time of an argsort, so each key holds a score above its row.
    """
    rows = np.arange(len(x))
    keys = (weights * -(2.0**SCORE_BITS) @ x.T).astype(np.int64)
    keys <<= ROW_BITS
    keys |= rows
    keys.sort(axis=1)
    keys &= 2**ROW_BITS - 1  # now the rows in their fitted order
    keys -= rows
    return np.abs(keys, out=keys).sum(axis=1) / len(x) ** 2


@kernel
def draw_references(numbers: NDArray[np.uint64], sizes: Ints, drawn: Ints) -> Ints:
    """For each row of random `numbers`, draw drawn[l] different samples from each level l, by Floyd's method.

    It spends exactly one number on each reference, so a trial can be drawn without those before it.
    """
    rows, taken_in = np.empty((len(numbers), drawn.sum()), np.int64), np.zeros(sizes.sum(), np.int64)
    for trial in range(len(rows)):
        k, top = 0, np.int64(0)
        for level, size in enumerate(sizes):
            for last in range(size - drawn[level], size):
                row = top + np.int64(numbers[trial, k] % np.uint64(last + 1))
                if taken_in[row] == trial + 1:
                    row = top + last
                taken_in[row], rows[trial, k] = trial + 1, row
                k += 1
            top += size
    return rows
