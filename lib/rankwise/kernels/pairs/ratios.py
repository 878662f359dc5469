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
    below, means, shares = [], [], []
    for side in (in_class, ~in_class):
        n_measured = np.isfinite(parts[:, side]).sum(axis=1)
        below.append(side[order].cumsum(axis=1)[:, :-1] / n_measured.clip(1)[:, None])
        means.append(np.nansum(parts[:, side], axis=1) / n_measured.clip(1))
        shares.append(n_measured / side.sum())
    # A threshold can only stand between two samples that differ. With gaps, delta shrinks as TSP's does.
    deltas = ((below[1] - below[0]) * (np.diff(ascending) > 0) * np.minimum(*shares)[:, None]).round(12)
    rows, cut = np.arange(len(parts)), np.abs(deltas).argmax(axis=1)
    delta = deltas[rows, cut]
    middle = np.where(delta == 0, 0.5, (ascending[rows, cut] + ascending[rows, cut + 1]) / 2)
    return delta, middle / (1 - middle), np.abs(means[0] - means[1])
