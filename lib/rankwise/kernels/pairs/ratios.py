"""Weight k-TSP's score: the best threshold on the ratio of two genes (EvoTSP paper, section 2).

    delta(a, b) = max over r of | P(a > r b | in the class) - P(a > r b | outside it) |

The shortcut: with the samples sorted by their ratio, running sums give every threshold at once.
"""

import numpy as np
from numpy.typing import NDArray


def best_ratios(a: NDArray, b: NDArray, in_class: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """For pairs by samples: delta (positive if a high ratio means the class), r, and a tie-break.

    It works on a / (a + b), which rises with the ratio and allows a zero; two zeros count as a gap. r lies
    halfway between two samples. The tie-break is the distance between the classes' means.
    """
    with np.errstate(invalid="ignore"):
        parts = (a / (a + b)).round(12)  # so that ratios stay tied when a sample is rescaled
    order = np.argsort(parts, axis=1)
    ascending = np.take_along_axis(parts, order, axis=1)
    n_in, n_out = (np.isfinite(parts[:, side]).sum(axis=1) for side in (in_class, ~in_class))
    steps = np.where(in_class, -n_out[:, None], n_in[:, None])  # each class adds up to n_in × n_out
    # A threshold can only stand between two samples that differ.
    sums = np.where(
        np.diff(ascending) > 0, np.take_along_axis(steps, order, axis=1).cumsum(axis=1)[:, :-1], 0
    )
    rows, cut = np.arange(len(parts)), abs(sums).argmax(axis=1)
    # With gaps, delta shrinks as TSP's does.
    delta = sums[rows, cut] / np.maximum(n_in * np.sum(~in_class), n_out * in_class.sum()).clip(1)
    middle = np.where(delta == 0, 0.5, (ascending[rows, cut] + ascending[rows, cut + 1]) / 2)
    return delta, middle / (1 - middle), abs(np.nansum(steps * parts, axis=1)) / (n_in * n_out).clip(1)
