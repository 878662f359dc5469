"""A ToxPi model: inputs grouped into slices, their weights, and the scores that follow."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from rankwise.checks import check_choice, listing
from rankwise.toxpi.inputs import Measured
from rankwise.toxpi.ranking import Floats, Weights, check_weights, rank_scores, weighted_scores
from rankwise.toxpi.transforms import Input, Scaling, describe

GAP_RULES = ("unknown", "zero")


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Slice scores, a row a sample in the file's order, and weights that sum to 1."""

    slices: pd.DataFrame  # NaN where a slice has no measured input
    weights: pd.Series
    details: pd.DataFrame  # a row a sample: the columns that feed no slice
    gaps: str = "unknown"  # how `scores` treats NaN
    weighted: bool = False  # whether someone chose the weights; if so, a fit starts from them
    inputs: pd.DataFrame | None = None  # None where only slice scores are known, as in a results file
    scalings: dict[str, Scaling] = field(default_factory=dict)
    colours: tuple[str, ...] = ()  # "#rrggbb" or "#rrggbbaa" for each slice, where a file gave them
    notes: tuple[str, ...] = ()  # what reading left out, renamed or assumed
    name_column: str = ""  # the heading over the names in a plain table
    as_in_gui: "Model | None" = None  # a GUI file under the GUI's own rule, which gives its `scores`

    @classmethod
    def from_slices(cls, slices: pd.DataFrame, weights: Weights | None = None, gaps: str = "unknown") -> Self:
        """A model of ready slice scores, taken as they are."""
        if len(outside := slices.columns[((slices < -1e-9) | (slices > 1 + 1e-9)).any()]):
            raise ValueError(f"Slice scores must be in [0, 1]; put {listing(outside)} through scale_slices.")
        check_choice("gaps", gaps, GAP_RULES)
        shares = check_weights(weights, slices.columns)
        return cls(slices.astype(float), shares, slices[[]], gaps, weighted=weights is not None)

    @classmethod
    def from_inputs(
        cls,
        inputs: pd.DataFrame,
        recipes: Mapping[str, tuple[Input, ...]],
        gaps: str = "unknown",
        negatives_missing: bool = False,
    ) -> Self:
        """A model with equal weights: transform each column, sum a slice's columns, and scale."""
        check_choice("gaps", gaps, GAP_RULES)
        scalings = {
            name: Scaling.learn(inputs, own, gaps, negatives_missing) for name, own in recipes.items()
        }
        slices = each_slice(Scaling.scores, scalings, inputs)
        equal = check_weights(None, slices.columns)
        return cls(slices, equal, slices[[]], gaps, inputs=inputs, scalings=scalings)

    def __repr__(self) -> str:
        return f"Model({len(self.slices):,} samples; slices {listing(self.slices.columns, 20)})"

    def with_weights(self, weights: Weights) -> Self:
        """The same slices under other weights, on any scale. `fit.weights` bring the fit's rule for gaps."""
        model = replace(self, weights=check_weights(weights, self.slices.columns), weighted=True)
        if isinstance(weights, pd.Series) and "gaps" in weights.attrs:
            return replace(model, gaps=weights.attrs["gaps"], as_in_gui=None)
        return replace(model, as_in_gui=self.as_in_gui and self.as_in_gui.with_weights(weights))

    def recipes(self) -> pd.DataFrame:
        """What each slice is made of, and the percentage of its inputs that are missing."""
        missing = (100 * self.missing.mean()).round(1).rename("missing (%)").rename_axis("slice")
        return describe(self.scalings).join(missing) if self.scalings else missing.to_frame()

    @cached_property
    def missing(self) -> pd.DataFrame:
        """Like `slices`: the share of the slice's inputs that gave no value."""
        if self.inputs is None:
            return self.slices.isna().astype(float)
        return each_slice(Scaling.missing, self.scalings, self.inputs)

    @cached_property
    def doubt(self) -> pd.DataFrame | None:
        """Like `slices`: the standard deviation of scores that lack some inputs. None if none can."""
        if self.inputs is None or all(scaling.gap_model is None for scaling in self.scalings.values()):
            return None
        return each_slice(Scaling.doubt, self.scalings, self.inputs)

    @cached_property
    def filled(self) -> pd.DataFrame:
        """The slice scores behind `scores`. A gap has its expected value, or 0 under the GUI's rule."""
        if self.as_in_gui:
            return self.as_in_gui.filled
        filled = Measured(np.ascontiguousarray(self.slices), self.gaps).filled
        return pd.DataFrame(filled, self.slices.index, self.slices.columns, copy=False)

    @cached_property
    def scores(self) -> pd.Series:
        scores = weighted_scores(self.filled.to_numpy(), self.weights.to_numpy())
        return pd.Series(scores, self.slices.index, name="score")

    @cached_property
    def ranks(self) -> pd.Series:
        """Rank 1 is the highest. Equal scores share their average rank."""
        return pd.Series(rank_scores(self.scores.to_numpy()), self.slices.index, name="rank")


def each_slice(
    step: Callable[[Scaling, pd.DataFrame], Floats], scalings: Mapping[str, Scaling], inputs: pd.DataFrame
) -> pd.DataFrame:
    """A column a slice of what a method of `Scaling` gives for these inputs."""
    table = np.empty((len(inputs), len(scalings)), order="F")
    for at, scaling in enumerate(scalings.values()):
        table[:, at] = step(scaling, inputs)
    return pd.DataFrame(table, inputs.index, list(scalings), copy=False)
