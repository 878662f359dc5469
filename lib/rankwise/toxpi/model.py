"""A ToxPi model: slice scores, their weights, the rule for gaps, and the scores that follow."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from rankwise.checks import check_choice, listing
from rankwise.kernels import Floats, Ints
from rankwise.kernels.toxpi.gaps import BLOCK, GapModel
from rankwise.toxpi.ranking import (
    ROUNDING,
    Weights,
    check_unique,
    check_weights,
    rank_scores,
    weighted_scores,
)
from rankwise.toxpi.transforms import Cells, Input, Scaling, describe

GAP_RULES = ("unknown", "zero")


@dataclass(eq=False, repr=False)
class Model:
    """A table of slice scores with a weight for each slice.

    Make one with `read_model`, `read_gui` or `Model.from_slices`. To change the weights, call
    `with_weights`, which returns a new model.

    Attributes
    ----------
    slices : DataFrame
        Scores from 0 to 1, with one row per sample in the file's order. A slice with no measured input is
        NaN.
    weights, scores, ranks : Series
        The weights sum to 1. Rank 1 is the highest score, and equal scores share their average rank.
    gaps : {"unknown", "zero"}
        The rule for gaps. An unknown gap takes its median value, judged from the sample's other slices and
        from how the slices go together in the table. "zero" is the rule of the ToxPi GUI, and suits data in
        which a blank means inactive. Neither new weights nor a fit changes the rule.
    filled : DataFrame
        The slice scores after that rule has filled the gaps.
    missing : DataFrame
        For each sample and slice, the share of the inputs that are gaps.
    doubt : DataFrame or None
        The standard deviation of each slice score that lacks some of its inputs, and 0 for the others.
    inputs : DataFrame or None
        The columns that feed the slices, if they are known.
    details : DataFrame
        The other columns of the file, such as identifiers and levels, as text.
    gui_ranks : Series or None
        For a GUI file with gaps, the ranks that the ToxPi GUI gives.
    notes : tuple of str
        What reading the file left out or assumed.

    Methods
    -------
    from_slices(slices, weights=None, gaps="unknown")
        Make a model of ready slice scores.
    with_weights(weights)
        Return the same model with other weights.
    recipes()
        Describe what each slice is made of.

    Examples
    --------
    >>> slices = pd.DataFrame({"Liver": [1, 0.2], "Kidney": [0, 1]}, index=["A", "B"])
    >>> model = Model.from_slices(slices)
    >>> model.ranks.to_dict()
    {'A': 2.0, 'B': 1.0}
    >>> model.with_weights({"Liver": 3, "Kidney": 1}).ranks.to_dict()
    {'A': 1.0, 'B': 2.0}
    """

    slices: pd.DataFrame
    weights: pd.Series
    gaps: str
    missing: pd.DataFrame
    details: pd.DataFrame
    doubt: pd.DataFrame | None = None
    outside: pd.DataFrame | None = None  # which scores of new samples lie beyond the range that was learnt
    weighted: bool = False  # whether someone chose the weights; if so, a fit starts from them
    gap_model: GapModel | None = None  # fills unknown gaps; learnt from the slices unless it is given
    cells: Cells | None = None
    scalings: dict[str, Scaling] = field(default_factory=dict)
    colours: tuple[str, ...] = ()  # "#rrggbb" or "#rrggbbaa" for each slice, where a file gave them
    notes: tuple[str, ...] = ()
    name_column: str = ""  # the heading over the names in a plain table
    gui_ranks: pd.Series | None = None
    gui_total: float = 1.0  # the sum of the weights as a GUI file typed them

    def __post_init__(self) -> None:
        check_choice("gaps", self.gaps, GAP_RULES)
        if self.gaps == "unknown" and self.gap_model is None and np.isnan(self.slices.to_numpy()).any():
            self.gap_model = GapModel.learn(self.slices.to_numpy())

    @classmethod
    def from_slices(cls, slices: pd.DataFrame, weights: Weights | None = None, gaps: str = "unknown") -> Self:
        """Make a model from a DataFrame of scores between 0 and 1. The weights are equal unless given."""
        if not isinstance(slices, pd.DataFrame) or slices.empty:
            raise ValueError(
                "`slices` must be a DataFrame with one row per sample, and it must not be empty."
            )
        check_unique(slices.index, "Sample names")
        check_unique(slices.columns, "Slice names")
        cells = slices.to_numpy()
        values = pd.to_numeric(cells.ravel(), errors="coerce").astype(float).reshape(cells.shape)
        wrong = pd.notna(cells) & ~(abs(values - 0.5) <= 0.5 + ROUNDING)
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            raise ValueError(
                f"Slice scores must be numbers in [0, 1], but sample '{slices.index[row]}' has "
                f"{cells[row, column]} in slice '{slices.columns[column]}'. "
                "Keep names in the index, and put amounts through scale_slices."
            )
        slices = pd.DataFrame(values, slices.index, slices.columns, copy=False)
        shares, missing = check_weights(weights, slices.columns), slices.isna().astype(float)
        return cls(
            slices, shares, gaps, missing, pd.DataFrame(index=slices.index), weighted=weights is not None
        )

    @classmethod
    def from_inputs(cls, cells: Cells, recipes: Mapping[str, list[Input]], gaps: str = "unknown") -> Self:
        """Make a model with equal weights: transform each column, sum each slice's columns, and scale."""
        scalings = {name: Scaling.learn(cells, recipe, gaps) for name, recipe in recipes.items()}
        return cls.from_scalings(cells, scalings, check_weights(None, pd.Index(scalings)), gaps)

    @classmethod
    def from_scalings(
        cls,
        cells: Cells,
        scalings: dict[str, Scaling],
        weights: pd.Series,
        gaps: str,
        gap_model: GapModel | None = None,
    ) -> Self:
        """Make a model on scales that were already learnt, from these cells or from others."""
        parts = [np.zeros((len(scalings), len(cells.amounts)), kind) for kind in (float, float, float, bool)]
        for at, scaling in enumerate(scalings.values()):
            for part, values in zip(parts, scaling.apply(cells), strict=True):
                if values.any():  # zeros that are never written take no memory, and most tables have few gaps
                    part[at] = values
        slices, doubt, missing, outside = (
            pd.DataFrame(part.T, cells.amounts.index, list(scalings), copy=False) for part in parts
        )
        return cls(
            slices,
            weights,
            gaps,
            missing,
            slices[[]],
            doubt,
            outside,
            gap_model=gap_model,
            cells=cells,
            scalings=scalings,
            notes=_notes(cells, scalings),
        )

    def __repr__(self) -> str:
        return f"Model({len(self.slices):,} samples; slices {listing(self.slices.columns, 20)})"

    def with_weights(self, weights: Weights) -> Self:
        """Return the same model with other weights: a list, or a dict or Series by slice, on any scale."""
        return self.reweighted(check_weights(weights, self.slices.columns).to_numpy())

    def reweighted(self, weights: Floats) -> Self:
        """`with_weights` for an array that is already checked and sums to 1."""
        model = replace(
            self, weights=pd.Series(weights, self.slices.columns, name="weight", copy=True), weighted=True
        )
        model.x = self.x  # the gaps need not be filled again
        return model

    def recipes(self) -> pd.DataFrame:
        """Describe what each slice is made of, with the percentage of its inputs that are missing."""
        missing = (100 * self.missing.mean()).round(1).rename("missing (%)").rename_axis("slice")
        return describe(self.scalings).join(missing) if self.scalings else missing.to_frame()

    @property
    def inputs(self) -> pd.DataFrame | None:
        return self.cells and self.cells.amounts

    @cached_property
    def x(self) -> Floats:
        """`filled` as the array that the kernels take."""
        values = np.array(self.slices.to_numpy(), order="C")
        return self.gap_model.fill(values) if self.gap_model else np.nan_to_num(values, copy=False)

    @cached_property
    def filled(self) -> pd.DataFrame:
        return pd.DataFrame(self.x, self.slices.index, self.slices.columns, copy=True)

    @cached_property
    def scores(self) -> pd.Series:
        return pd.Series(weighted_scores(self.x, self.weights.to_numpy()), self.slices.index, name="score")

    @cached_property
    def ranks(self) -> pd.Series:
        return pd.Series(rank_scores(self.scores.to_numpy()), self.slices.index, name="rank")

    def errors(self, rows: Ints) -> tuple[Ints, Floats]:
        """The ways in which some rows of `x` may be off, in the form that `GapModel.errors` gives."""
        owners, vectors = rows[:0], self.x[:0]
        if self.gap_model:
            owners, vectors = self.gap_model.errors(self.slices.iloc[rows].to_numpy())
        if self.doubt is not None and self.gaps == "unknown":
            deviations = self.doubt.iloc[rows].to_numpy()
            at, column = (deviations > 0).nonzero()
            partial = np.eye(len(self.weights))[column] * deviations[at, column, None]
            owners, vectors = np.concatenate([owners, at]), np.vstack([vectors, partial])
        return owners, vectors

    def spread(self, draws: Floats) -> Floats:
        """The standard deviation that gaps give each sample's score, over some draws of the weights."""
        products, variances = draws.T @ draws / len(draws), []
        for rows in np.array_split(np.arange(len(self.x)), 1 + len(self.x) // BLOCK):
            owners, vectors = self.errors(rows)
            variances.append(np.bincount(owners, (vectors @ products * vectors).sum(axis=1), len(rows)))
        return np.sqrt(np.concatenate(variances).clip(0))


def _notes(cells: Cells, scalings: dict[str, Scaling]) -> tuple[str, ...]:
    """The notes from reading a table, and what its unusual cells count as."""
    amounts, sides = cells.amounts, cells.sides
    logged = [
        source.column
        for scaling in scalings.values()
        for source in scaling.inputs
        if source.takes_logarithm and scaling.gaps == "unknown"
    ]
    censored = amounts.loc[:, amounts.columns.isin(sides.columns)]  # no other column has a limit, ND or Inf
    unusual = {
        "A cell such as <10 or >100 counts as its own limit.": np.isinf(sides) & np.isfinite(censored),
        "ND counts as less than any amount that was measured.": censored == -np.inf,
        "Inf counts as more than any dose that was measured, so it is of the least concern wherever lower is "
        "worse.": censored == np.inf,
        "Under a logarithm, 0 counts as half of the smallest positive amount, and so ranks highest wherever "
        "lower is worse. If it means no response, write Inf instead.": amounts.filter(logged) == 0,
    }
    if cells.negatives_missing:
        unusual["A negative input is a gap, as in the ToxPi GUI."] = np.isfinite(amounts) & (amounts < 0)
    return *cells.notes, *(
        f"{rule} This applies to {count:,} of the cells in {listing(found.columns[found.any()])}."
        for rule, found in unusual.items()
        if (count := np.count_nonzero(found))
    )
