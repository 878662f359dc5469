"""What a user knows about the samples and the weights, checked and turned into arrays."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from rankwise.checks import check_number, did_you_mean, listing
from rankwise.kernels import Floats, Ints
from rankwise.toxpi.fitting.levels import check_shares, code_levels
from rankwise.toxpi.model import Model
from rankwise.toxpi.ranking import ROUNDING, apportion, by_slice, check_unique, check_weights, rank_scores

References: TypeAlias = pd.Series | Mapping[Any, Any]
Shares: TypeAlias = Sequence[float] | Mapping[Any, float] | pd.Series

FIRMNESS = 5.0
LEAST_CONCENTRATION = 0.1  # lets evidence revive a prior weight of 0


class Evidence:
    """A model, and the statements about it. This checks the arguments of `fit_weights` that hold them."""

    def __init__(
        self,
        model: Model,
        references: Any,
        *,
        shares: Any = None,
        levels: Any = None,
        above: Any = None,
        bounds: Any = None,
        prior_weights: Any = None,
        firmness: Any = None,
    ) -> None:
        self.model, self.slices, self.gaps = model, model.slices, model.gaps
        samples, slice_names = model.slices.axes
        if isinstance(references, pd.Series):
            check_unique(references.index, "References")
            references = references.to_dict()
        if not isinstance(references, Mapping):
            raise ValueError("`references` must be a Series or dict from sample to level.")
        self.rows = _find_rows(samples, list(references), "references")
        # One row per comparison: the position of the higher sample, then of the lower.
        self.pairs = _find_rows(samples, [] if above is None else _compared(above), "above").reshape(-1, 2)

        if isinstance(shares, Mapping | pd.Series) and list(shares.keys()) != list(range(len(shares))):
            levels, positions = code_levels({name: name for name in shares.keys()}, levels, len(shares))  # noqa: SIM118
            shares = pd.Series(shares).iloc[positions.argsort()]
        self.shares = self.sizes = n_levels = None
        if shares is not None and np.size(shares):
            self.shares = check_shares(shares, len(samples))
            self.sizes = apportion(self.shares, len(samples))  # how many samples each level holds
            n_levels = len(shares)
        # The codes are the references' levels, where 0 is the highest.
        self.level_names, self.level_codes = code_levels(references, levels, n_levels)

        self.bounds = _check_bounds(bounds, slice_names)
        self.prior_weights = check_weights(prior_weights, slice_names, "prior_weights")
        self.prior = None  # the parameters of a Dirichlet distribution around any prior weights
        if prior_weights is not None:
            firmness = check_number(
                "firmness", FIRMNESS if firmness is None else firmness, 1, 10**6, whole=False
            )
            self.prior = (firmness * len(slice_names) * self.prior_weights.to_numpy()).clip(
                LEAST_CONCENTRATION
            )
        elif firmness is not None:
            raise ValueError(
                "`firmness` says how firmly `prior_weights` are held. Give those too, or leave it out."
            )

    @property
    def references(self) -> pd.Series:
        names = [self.level_names[level] for level in self.level_codes]
        return pd.Series(names, self.slices.index[self.rows], name="level")

    @property
    def above(self) -> list[tuple]:
        return [tuple(self.slices.index[pair]) for pair in self.pairs]

    @property
    def has_two_levels(self) -> bool:
        return len(set(self.level_codes)) > 1

    def trend(self, values: Floats) -> float:
        """How strongly the samples' values rise with the references' level of concern, in standard errors.

        It uses the values' ranks, since a few huge amounts would hide a trend in the others.
        """
        ranks, levels = rank_scores(values[self.rows]), self.level_codes - self.level_codes.mean()
        return round(ranks @ levels / math.sqrt(len(ranks)) / (ranks.std() * levels.std() or np.inf), 9)

    def trends(self) -> Floats:
        """The `trend` of each slice."""
        return np.apply_along_axis(self.trend, 0, self.model.x)

    def reversal(self) -> str:
        """Say which slices run against the levels."""
        against = self.slices.columns[self.trends() < 0]
        if against.empty:
            return "No slice tells the references' levels apart. Label samples whose measurements differ."
        return (
            f"The levels run against the slices {listing(against, 12)}: references of more concern have "
            "lower scores there. If low values are the worrying ones, as for an AC50 or an LD50, name those "
            f"slices in `lower_is_worse`. Otherwise, check that {str(self.level_names[0])!r} is the level "
            "of most concern."
        )


def _compared(above: Any) -> list[Any]:
    """The names in the comparisons, two by two."""
    names = []
    for pair in above.to_numpy() if isinstance(above, pd.DataFrame) else above:
        if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
            raise ValueError(f"`above` must list pairs, such as [('A', 'B')] for A above B; it has {pair!r}.")
        if pair[0] == pair[1]:
            raise ValueError(
                f"A comparison needs two samples, but `above` puts {str(pair[0])!r} above itself."
            )
        names += list(pair)
    return names


def _find_rows(samples: pd.Index, names: list[Any], setting: str) -> Ints:
    if unknown := [name for name in names if name not in samples]:
        hint = did_you_mean(unknown[0], samples)
        if str(unknown[0]) in map(str, samples):
            hint = " One side names its samples with numbers and the other with text; make both text."
        raise ValueError(f"`{setting}` names samples that are not in the table: {listing(unknown)}.{hint}")
    return np.array([samples.get_loc(name) for name in names], dtype=np.int64)


def _check_bounds(bounds: Mapping | None, names: pd.Index) -> Floats:
    """Return the least and the most that each weight may be, with one row per slice."""
    limits = np.tile([0.0, 1.0], (len(names), 1))
    if not isinstance(bounds, Mapping | None):
        raise ValueError(f"`bounds` must be a dict such as {{'Liver': (0.1, 0.3)}}; got {bounds!r}.")
    named = by_slice(bounds or {}, names, "bounds")
    for name, given in named.items():
        try:
            low, high = given
            low, high = float(low or 0), float(1 if high is None else high)
        except (TypeError, ValueError):
            low = high = np.nan
        if not 0 <= low <= high <= 1:
            raise ValueError(
                f"The `bounds` of {name!r} must be two shares of the whole weight, from 0 to 1, with the "
                f"lower one first; got {given!r}."
            )
        limits[names.get_loc(name)] = low, high
    least, most = limits.sum(axis=0)
    if least > 1 + ROUNDING or most < 1 - ROUNDING:
        raise ValueError(
            f"The weights must sum to 1, but the `bounds` of {listing(named, 20)} make them sum to "
            f"between {least:g} and {most:g}. Widen one of the bounds."
        )
    return limits
