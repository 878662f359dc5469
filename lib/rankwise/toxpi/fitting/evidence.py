"""What a user knows about the samples and the weights, checked and turned into arrays."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from rankwise.checks import did_you_mean, listing
from rankwise.kernels import Floats, Ints
from rankwise.toxpi.fitting.levels import check_shares, code_levels
from rankwise.toxpi.ranking import ROUNDING, apportion, by_slice, check_unique, rank_scores

References: TypeAlias = pd.Series | Mapping[Any, Any]
Shares: TypeAlias = Sequence[float] | Mapping[Any, float] | pd.Series


@dataclass(frozen=True, eq=False)
class Evidence:
    """The statements about samples: references, the shares of their levels, and comparisons."""

    rows: Ints  # the references' positions among the samples
    levels: Ints  # their levels, where 0 is the highest
    level_names: tuple[Hashable, ...]
    shares: tuple[float, ...] | None
    sizes: Ints | None  # how many samples each level holds, by the shares
    pairs: Ints  # one row per comparison: the position of the higher sample, then of the lower

    @classmethod
    def check(cls, samples: pd.Index, references: Any, shares: Any, levels: Any, above: Any) -> Self:
        """Check the arguments of `fit_weights` that have these names."""
        if isinstance(references, pd.Series):
            check_unique(references.index, "References")
            references = references.to_dict()
        if not isinstance(references, Mapping | None):
            raise ValueError("`references` must be a Series or dict from sample to level.")
        references = references or {}
        if isinstance(shares, Mapping | pd.Series) and list(shares.keys()) != list(range(len(shares))):
            levels, positions = code_levels({name: name for name in shares.keys()}, levels, len(shares))  # noqa: SIM118
            shares = pd.Series(shares).iloc[positions.argsort()]
        shares = None if shares is None or not np.size(shares) else check_shares(shares, len(samples))
        return cls(
            _find_rows(samples, list(references), "references"),
            *code_levels(references, levels, shares and len(shares))[::-1],
            shares,
            shares and apportion(shares, len(samples)),
            _find_rows(samples, _compared(above), "above").reshape(-1, 2),
        )

    @property
    def has_two_levels(self) -> bool:
        return len(set(self.levels.tolist())) > 1

    def trend(self, values: Floats) -> float:
        """How strongly the samples' values rise with the references' level of concern, in standard errors.

        It uses the values' ranks, since a few huge amounts would hide a trend in the others.
        """
        ranks, levels = rank_scores(values[self.rows]), self.levels - self.levels.mean()
        return round(ranks @ levels / math.sqrt(len(ranks)) / (ranks.std() * levels.std() or np.inf), 9)

    def trends(self, x: Floats) -> Floats:
        return np.apply_along_axis(self.trend, 0, x)


def _compared(above: Any) -> list[Any]:
    """The names in the comparisons, two by two."""
    names = []
    for pair in above.to_numpy() if isinstance(above, pd.DataFrame) else () if above is None else above:
        if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
            raise ValueError(f"`above` must list pairs, such as [('A', 'B')] for A above B; it has {pair!r}.")
        if pair[0] == pair[1]:
            raise ValueError(
                f"A comparison needs two samples, but `above` puts {str(pair[0])!r} above itself."
            )
        names += list(pair)
    return names


def _find_rows(samples: pd.Index, names: list[Any], setting: str) -> Ints:
    position = {name: at for at, name in enumerate(samples.tolist())} if names else {}
    if unknown := [name for name in names if name not in position]:
        hint = did_you_mean(unknown[0], samples)
        if str(unknown[0]) in map(str, position):
            hint = " One side names its samples with numbers and the other with text; make both text."
        raise ValueError(f"`{setting}` names samples that are not in the table: {listing(unknown)}.{hint}")
    return np.array([position[name] for name in names], dtype=np.int64)


def check_bounds(bounds: Mapping[Any, Any] | None, names: pd.Index) -> Floats:
    """Return the least and the most that each weight may be, with one row per slice."""
    limits = np.tile([0.0, 1.0], (len(names), 1))
    if not isinstance(bounds, Mapping | None):
        raise ValueError(f"`bounds` must be a dict such as {{'Liver': (0.1, 0.3)}}; got {bounds!r}.")
    for name, given in by_slice(bounds or {}, names, "bounds").items():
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
            f"The weights must sum to 1, but the `bounds` of {listing(bounds or {}, 20)} make them sum to "
            f"between {least:g} and {most:g}. Widen one of the bounds."
        )
    return limits
