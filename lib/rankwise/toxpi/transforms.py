"""From input columns to slice scores: the ToxPi GUI's transforms, the sum and the min-max scaling."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from rankwise.checks import did_you_mean, listing

# Keyed by the names that GUI files use. A name is only ever looked up here.
TRANSFORMS: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "linear(x)": lambda x: x,
    "hit count": lambda x: np.sign(x).abs(),
    "-log10(x)": lambda x: -np.log10(x),
    "-log10(x)+log10(max(x))": lambda x: np.log10(x.max()) - np.log10(x),
    "-log10(x)+6": lambda x: 6 - np.log10(x),
    "-ln(x)": lambda x: -np.log(x),
    "log10(x)": np.log10,
    "sqrt(x)": np.sqrt,
    "zscore(x)": lambda x: (x - x.mean()) / x.std(),
    "uniform(x)": lambda x: (x - x.min()) / (x.max() - x.min()),
}


def transform_name(typed: str) -> str:
    """The GUI's spelling of a transform. Case, spaces and the `(x)` are optional."""

    def plain(name: str) -> str:
        return "".join(name.split()).casefold().replace("(x)", "")

    for name in TRANSFORMS:
        if plain(name) == plain(typed):
            return name
    hint = did_you_mean(typed, TRANSFORMS) or f" The transforms are {listing(TRANSFORMS, len(TRANSFORMS))}."
    raise ValueError(f"{typed!r} is not a transform.{hint}")


def transformed(inputs: pd.DataFrame, transform: str) -> pd.DataFrame:
    """Apply a transform to each column. What it leaves undefined, such as the logarithm of 0, is missing."""
    with np.errstate(all="ignore"):
        values = TRANSFORMS[transform](inputs)
    return values.where(np.isfinite(values))


def scale_slices(sums: pd.DataFrame) -> pd.DataFrame:
    """Scale each column to [0, 1] by its minimum and maximum. Gaps and constant columns become 0."""
    low, spread = sums.min(), sums.max() - sums.min()
    # Sums that differ by rounding alone, like 0.1 + 0.2 and 0.3, must not be stretched to 0 and 1.
    varies = spread > 1e-14 * sums.abs().max()
    return ((sums - low) / spread.where(varies)).fillna(0.0)
