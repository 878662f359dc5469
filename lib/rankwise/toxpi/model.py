"""A ToxPi model: inputs grouped into slices, their weights, and the scores that follow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from rankwise.checks import did_you_mean, listing
from rankwise.toxpi.ranking import rank_scores, weighted_scores
from rankwise.toxpi.transforms import scale_slices, transformed

MAX_SLICES = 500
Weights: TypeAlias = pd.Series | Mapping[Any, float] | Sequence[float]


@dataclass(frozen=True)
class Recipe:
    """How one slice is made from input columns."""

    columns: tuple[str, ...]
    transform: str = "linear(x)"
    lower_is_worse: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Slice scores, a row a sample in the file's order, and weights that sum to 1."""

    slices: pd.DataFrame
    weights: pd.Series
    missing: pd.DataFrame  # like `slices`: the share of the slice's inputs that gave no value
    details: pd.DataFrame  # a row a sample: columns of text that feed no slice
    inputs: pd.DataFrame | None = None  # None where only slice scores are known, as in a results file
    recipes: dict[str, Recipe] = field(default_factory=dict)
    negatives_missing: bool = False  # the GUI's rule
    colours: tuple[str, ...] = ()  # "#rrggbb" or "#rrggbbaa" for each slice, where a file gave them

    @classmethod
    def from_slices(cls, slices: pd.DataFrame, weights: Weights | None = None) -> Self:
        """A model of ready slice scores, taken as they are. A gap scores 0."""
        if len(outside := slices.columns[((slices < -1e-9) | (slices > 1 + 1e-9)).any()]):
            raise ValueError(f"Slice scores must be in [0, 1]; put {listing(outside)} through scale_slices.")
        shares = _check_weights(weights, slices.columns)
        return cls(slices.fillna(0.0), shares, slices.isna().astype(float), slices[[]])

    @classmethod
    def from_inputs(
        cls, inputs: pd.DataFrame, recipes: dict[str, Recipe], negatives_missing: bool = False
    ) -> Self:
        """A model with equal weights: transform each column, sum a slice's columns, and scale."""
        usable = inputs.where(inputs >= 0) if negatives_missing else inputs
        sums, missing = {}, {}
        for name, recipe in recipes.items():
            values = transformed(usable[list(recipe.columns)], recipe.transform)
            if values.abs().max(axis=None) > 1e300:
                raise ValueError(f"Slice {name!r} has values too large to add; rescale its columns.")
            sums[name] = values.sum(axis=1, min_count=1) * (-1 if recipe.lower_is_worse else 1)
            missing[name] = values.isna().mean(axis=1)
        slices = scale_slices(pd.DataFrame(sums))
        equal = _check_weights(None, slices.columns)
        return cls(slices, equal, pd.DataFrame(missing), slices[[]], inputs, recipes, negatives_missing)

    def __repr__(self) -> str:
        return f"Model({len(self.slices):,} samples; slices {listing(self.slices.columns, 20)})"

    def with_weights(self, weights: Weights) -> Self:
        """The same slices under other weights, such as `fit.weights`, on any scale."""
        return replace(self, weights=_check_weights(weights, self.slices.columns))

    @cached_property
    def scores(self) -> pd.Series:
        scores = weighted_scores(self.slices.to_numpy(), self.weights.to_numpy())
        return pd.Series(scores, self.slices.index, name="score")

    @cached_property
    def ranks(self) -> pd.Series:
        """Rank 1 is the highest. Scores that are equal to twelve decimals share their average rank."""
        return pd.Series(rank_scores(self.scores.to_numpy().round(12)), self.slices.index, name="rank")


def sample_names(names: pd.Series, file: str) -> pd.Index:
    """An index from a column of names, itself indexed by line, in which each must be filled and unique."""
    if (blank := names.isna() | (names == "")).any():
        raise ValueError(f"{file}, line {names.index[blank][0]}: the sample has no name; give it one.")
    if names.duplicated().any():
        name = names[names.duplicated()].iloc[0]
        lines = " and ".join(map(str, names.index[names == name][:2]))
        raise ValueError(f"{file} repeats the sample {name!r}, on lines {lines}; rename or remove one.")
    return pd.Index(names.tolist(), name="sample")


def check_slice_count(count: int, file: str) -> None:
    if not 0 < count <= MAX_SLICES:
        remedy = "Check that a row is a sample, and group columns into slices." if count else ""
        raise ValueError(
            f"{file} gives {count:,} slices, and a model has 1 to {MAX_SLICES}. "
            f"{remedy or 'It needs a column of names and at least one of numbers.'}"
        )


def _check_weights(weights: Weights | None, names: pd.Index) -> pd.Series:
    if isinstance(weights, Mapping | pd.Series):
        given = dict(weights.items())
        if odd := [name for name in given if name not in names]:
            raise ValueError(
                f"There is a weight for {odd[0]!r}, which is no slice.{did_you_mean(odd[0], names)}"
            )
        if absent := [name for name in names if name not in given]:
            raise ValueError(f"Each slice needs a weight; there is none for {listing(absent)}.")
        weights = [given[name] for name in names]
    values = np.ones(len(names)) if weights is None else np.asarray(weights, dtype=float)
    if values.shape != (len(names),) or not ((values >= 0).all() and 0 < values.sum() < np.inf):
        raise ValueError(
            f"weights must be {len(names)} numbers, none negative and not all 0; "
            f"got {listing(values.ravel(), 8)}."
        )
    return pd.Series(values / values.sum(), names, name="weight")
