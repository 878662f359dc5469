"""From input columns to slice scores: the ToxPi GUI's transforms, the sum and the min-max scaling.

Whatever a step learns from the table is kept in a `Scaling`, so that a new sample is scored on the old scale.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from rankwise.checks import casefold, did_you_mean, listing
from rankwise.kernels.toxpi.gaps import GapModel
from rankwise.toxpi.ranking import Floats, Ints

LINEAR = "linear(x)"
LARGEST = 1e150  # squares of larger values overflow
BLOCK_CELLS = 4_000_000


class Input(NamedTuple):
    """A column that feeds a slice."""

    column: str
    transform: str = LINEAR
    lower_is_worse: bool = False

    @property
    def takes_logarithm(self) -> bool:
        return "log10" in self.transform or "ln(" in self.transform

    @property
    def falls(self) -> bool:
        """Whether concern falls as the amount rises."""
        return self.transform.startswith("-") != self.lower_is_worse


class Amounts(NamedTuple):
    """What an input column held when the model was made."""

    below: float = 0.0  # stands for "below the limit": the lowest amount
    above: float = 0.0  # stands for "above the limit", or "no response up to the top dose": the highest
    zero: float = 1.0  # stands for 0 under a logarithm: half of the smallest positive amount
    mean: float = 0.0  # this and the deviation serve zscore(x) alone
    deviation: float = 0.0

    @classmethod
    def of(cls, column: Floats, own: Input) -> Self:
        finite = column[np.isfinite(column)]
        if not len(finite):
            return cls()
        below, above = finite.min(), finite.max()
        if max(-below, above) > LARGEST:
            raise ValueError(
                f"A value of {max(below, above, key=abs):g} is too large to add; rescale its column."
            )
        if below == above:  # a lone amount must not tie with the samples that gave no response
            below -= abs(below) / 2 if np.isneginf(column).any() else 0
            above += (abs(above) or 1) if np.isposinf(column).any() else 0
        seen = cls(below, above)
        if own.takes_logarithm and above > 0:
            seen = seen._replace(zero=finite[finite > 0].min(initial=above) / 2)
        if own.transform == "zscore(x)" and len(finite) > 1:
            seen = seen._replace(mean=finite.mean(), deviation=finite.std(ddof=1))
        return seen


# Keyed by the names that GUI files use. A name is only ever looked up here.
TRANSFORMS: dict[str, Callable[[Floats, Amounts], Floats]] = {
    LINEAR: lambda x, seen: x,
    "hit count": lambda x, seen: np.abs(np.sign(x)),
    "-log10(x)": lambda x, seen: -np.log10(x),
    "-log10(x)+log10(max(x))": lambda x, seen: np.log10(seen.above or 1) - np.log10(x),
    "-log10(x)+6": lambda x, seen: 6 - np.log10(x),
    "-ln(x)": lambda x, seen: -np.log(x),
    "log10(x)": lambda x, seen: np.log10(x),
    "sqrt(x)": lambda x, seen: np.sqrt(x),
    "zscore(x)": lambda x, seen: (x - seen.mean) / (seen.deviation or 1),
    "uniform(x)": lambda x, seen: (x - seen.below) / (seen.above - seen.below or 1),
}


def transform_name(typed: str) -> str:
    """The GUI's spelling of a transform. Case, spaces and the `(x)` are optional."""

    def plain(name: str) -> str:
        return casefold(name).replace(" ", "").replace("(x)", "")

    for name in TRANSFORMS:
        if plain(name) == plain(typed):
            return name
    hint = did_you_mean(typed, TRANSFORMS) or f" The transforms are {listing(TRANSFORMS, len(TRANSFORMS))}."
    raise ValueError(f"{typed!r} is not a transform.{hint}")


@dataclass(frozen=True, eq=False)
class Scaling:
    """How one slice's score follows from a sample's inputs.

    With `gaps="unknown"`, a missing input takes the value that the slice's other inputs lead one to expect.
    With "zero", the GUI's rule, it adds nothing to the sum, and neither does the logarithm of 0.
    """

    inputs: tuple[Input, ...]
    amounts: tuple[Amounts, ...]
    gaps: str = "unknown"
    negatives_missing: bool = False  # as in a GUI data file
    gap_model: GapModel | None = None  # of the transformed inputs, if there are several
    low: float = 0.0  # the sum that scores 0
    spread: float = 1.0  # how far above it is the sum that scores 1; 0 for a constant slice

    @classmethod
    def learn(
        cls, table: pd.DataFrame, inputs: tuple[Input, ...], gaps: str, negatives_missing: bool
    ) -> Self:
        amounts = tuple(Amounts.of(_column(table, own, negatives_missing), own) for own in inputs)
        scaling = cls(inputs, amounts, gaps, negatives_missing)
        if len(inputs) > 1 and gaps == "unknown":
            scaling = replace(scaling, gap_model=GapModel.learn(scaling.values(table)))
        low, spread = _range(scaling.sums(table))
        return replace(scaling, low=low, spread=spread)

    def values(self, table: pd.DataFrame) -> Floats:
        """The transformed inputs, turned so that higher is worse: a row a sample, with NaN for gaps."""
        values = np.empty((len(table), len(self.inputs)), order="F")
        for at, (own, seen) in enumerate(zip(self.inputs, self.amounts, strict=True)):
            x = _column(table, own, self.negatives_missing)
            if own.transform == "hit count":
                x = np.nan_to_num(x, nan=np.nan, neginf=0, posinf=0)  # no response is no hit
            elif np.isinf(x).any():
                x = np.nan_to_num(x, nan=np.nan, neginf=seen.below, posinf=seen.above)
            if (own.takes_logarithm or own.transform == "sqrt(x)") and (x < 0).any():
                raise ValueError(
                    f"{own.column!r} is negative for sample {str(table.index[(x < 0).argmax()])!r}, where "
                    f"{own.transform} has no value. Choose another transform, or leave the cell empty."
                )
            if own.takes_logarithm:
                x = np.where(x == 0, np.nan if self.gaps == "zero" else seen.zero, x)
            x = TRANSFORMS[own.transform](x, seen)
            values[:, at] = -x if own.lower_is_worse else x
        return values

    def sums(self, table: pd.DataFrame) -> Floats:
        """Each sample's sum of transformed inputs; NaN where none is measured."""
        values = self.values(table)
        if len(self.inputs) == 1:
            return values[:, 0]
        if self.gap_model is not None:
            for rows in _partly_measured(values):
                values[rows] = self.gap_model.fill(values[rows])
        return np.where(np.isnan(values).all(axis=1), np.nan, np.nansum(values, axis=1))

    def scores(self, table: pd.DataFrame) -> Floats:
        """Slice scores. A new sample beyond the range that was learnt gets the score of its end."""
        return _scaled(self.sums(table), self.low, self.spread).clip(0, 1)

    def outside(self, table: pd.DataFrame) -> Floats:
        """1 for each sample that lies beyond that range by more than rounding, else 0."""
        distance = np.abs(self.sums(table) - self.low - self.spread / 2) - self.spread / 2
        return (distance > 1e-9 * (abs(self.low) + self.spread)).astype(float)

    def missing(self, table: pd.DataFrame) -> Floats:
        """The share of each sample's inputs that are gaps."""
        return np.isnan(self.values(table)).mean(axis=1)

    def doubt(self, table: pd.DataFrame) -> Floats:
        """The standard deviation of each score that rests on some of the inputs only; 0 for the others."""
        variance = np.zeros(len(table))
        if self.gap_model is not None:
            values = self.values(table)
            for rows in _partly_measured(values):
                owners, errors = self.gap_model.errors(values[rows])
                variance[rows] = np.bincount(owners, errors.sum(axis=1) ** 2, len(rows))
        return _scaled(np.sqrt(variance), 0, self.spread)


def describe(scalings: Mapping[str, Scaling]) -> pd.DataFrame:
    """What each slice is made of, in words. Inputs that are treated alike share a row."""
    rows = [
        (name, own.column, own.transform, "lower" if own.falls else "higher")
        for name, scaling in scalings.items()
        for own in scaling.inputs
    ]
    inputs = pd.DataFrame(rows, columns=["slice", "columns", "transform", "worse when"])
    alike = inputs.groupby(["slice", "transform", "worse when"], sort=False)["columns"].agg(" + ".join)
    return alike.reset_index().set_index("slice")[["columns", "transform", "worse when"]]


def scale_slices(sums: pd.DataFrame) -> pd.DataFrame:
    """Scale each column to [0, 1] by its minimum and maximum. A constant becomes 0, and a gap stays NaN."""
    values = sums.to_numpy(dtype=float)
    if np.isinf(values).any():
        raise ValueError("scale_slices needs finite numbers or NaN; read_model also takes Inf.")
    low, spread = np.array([_range(column) for column in values.T]).T
    return pd.DataFrame(_scaled(values, low, spread), sums.index, sums.columns)


def _column(table: pd.DataFrame, own: Input, negatives_missing: bool) -> Floats:
    x = table[own.column].to_numpy(dtype=float)
    return np.where(np.isfinite(x) & (x < 0), np.nan, x) if negatives_missing else x


def _partly_measured(values: Floats) -> list[Ints]:
    """The rows that have some inputs and lack others, in blocks whose covariances take little memory."""
    absent = np.isnan(values)
    rows = np.flatnonzero(absent.any(axis=1) & ~absent.all(axis=1))
    size = 1 + BLOCK_CELLS // values.shape[1] ** 2
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _range(column: Floats) -> tuple[float, float]:
    """The least value and the spread. Sums that differ by rounding, like 0.1 + 0.2 and 0.3, have none."""
    low, high = np.nan_to_num([np.fmin.reduce(column), np.fmax.reduce(column)]).tolist()
    return low, high - low if high - low > 1e-14 * max(abs(low), abs(high)) else 0.0


def _scaled(values: Floats, low: float | Floats, spread: float | Floats) -> Floats:
    return (values - low) / np.where(spread, spread, np.inf)
