"""What the values of a matrix mean: their unit, and the cells that lie beyond a limit of detection."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

UNITS = ("ct", "counts", "tpm", "array")
_NO_REACTION = [-1, 0, 50, 99, 100, 999]  # what qPCR machines write if the threshold was never crossed
_CT_HEADING = re.compile(r"(?<![A-Za-z])(d|dd|[Dd]elta)?C[tq](?![A-Za-z\d])|(?<![A-Za-z])(d|Δ|[Dd]elta.?)CT")


def as_amounts(expression: pd.DataFrame, unit: str, name: str, notes: list[str]) -> pd.DataFrame:
    """Finite values in which higher means more. Ct values are negated, and refused if `unit` is unknown."""
    values = expression.to_numpy()
    headed_ct = any(all(map(_CT_HEADING.search, names)) for names in expression.axes)
    if not unit and (headed_ct or _looks_like_ct(values)):
        raise ValueError(
            f"The values of {name} look like Ct values from qPCR, where a lower number means more. "
            "Set `unit` to ct if they are, or else to array, counts or tpm."
        )
    if unit == "ct":
        # A reaction that never crossed the threshold is written as a word, as >40, or as 0 or -1.
        values = np.where(np.isinf(values) | ((values <= 0) & _looks_like_ct(values)), -np.inf, -values)
        notes.append("Ct values were negated, so that a higher value means more of the gene.")
    if np.isinf(values).any():
        notes.append(
            "A cell such as ND or Undetermined counts as the lowest value, and one such as Inf as the "
            f"highest. This affects {np.isinf(values).sum():,} of the cells."
        )
        measured = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
        lowest = measured.min()
        values = values.clip(lowest / 2 if lowest >= 0 else lowest - 1, measured.max() + 1)
    elif unit != "ct":
        return expression
    return pd.DataFrame(values, *expression.axes, copy=False)


def _looks_like_ct(values: NDArray) -> bool:
    """Ct values lie from 5 to 45 and are not whole. Many are above 16, where log2 intensities end."""
    some = values.ravel("K")[:: 1 + values.size // 100_000]
    some = some[np.isfinite(some) & ~np.isin(some, _NO_REACTION)]
    return bool((some % 1).any() and np.mean(some > 16) > 0.2 and np.mean((some > 5) & (some <= 45)) > 0.9)
