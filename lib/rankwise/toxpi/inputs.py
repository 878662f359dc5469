"""Checks of what a user gives `fit_weights`, and its conversion to the arrays that kernels trust."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from rankwise.checks import casefold, check_choice, did_you_mean, listing
from rankwise.kernels.toxpi.gaps import BLOCK, GapModel
from rankwise.toxpi.ranking import Floats, Ints, apportion, by_slice

References: TypeAlias = pd.Series | Mapping[Any, Any]
Shares: TypeAlias = Sequence[float] | Mapping[Any, float] | pd.Series

LIMITS = {"samples": 2_000_000, "slices": 100, "references": 20_000, "comparisons": 20_000, "levels": 20}
ROUNDING = 1e-9
LEVEL_WORDS = (  # words whose order needs no telling, from the highest
    ("high", "moderate", "low"),
    ("high", "medium", "low"),
    ("very high", "high", "moderate", "low", "very low", "none"),
    ("very high", "high", "medium", "low", "very low", "none"),
    ("positive", "negative"),
    ("active", "inactive"),
    ("1a", "1b", "nc"),  # the GHS classes of skin sensitisers
)


class Measured:
    """Slice scores in which NaN is a gap, with a rule for gaps and the `doubt` of partly measured cells."""

    def __init__(
        self, values: Floats, gaps: str, doubt: Floats | None = None, gap_model: GapModel | None = None
    ) -> None:
        self.gaps, self._learnt = gaps, gap_model
        self.values = np.nan_to_num(values) if gaps == "zero" else values
        self.missing = np.isnan(self.values)
        self.doubt = (
            None if gaps == "zero" or doubt is None else np.where(self.missing, 0, np.nan_to_num(doubt))
        )
        self.filled = self.gap_model.fill(values) if self.missing.any() and self.gap_model else self.values

    @cached_property
    def gap_model(self) -> GapModel | None:
        return None if self.gaps == "zero" else self._learnt or GapModel.learn(self.values)

    def errors(self, rows: Ints) -> tuple[Ints, Floats]:
        """The ways in which some filled rows may be off, as `GapModel.errors` gives them."""
        owners, vectors = rows[:0], self.values[:0]
        if self.missing[rows].any() and self.gap_model:
            owners, vectors = self.gap_model.errors(self.values[rows])
        if self.doubt is not None:
            at, column = self.doubt[rows].nonzero()
            own = np.eye(vectors.shape[1])[column] * self.doubt[rows[at], column, None]
            owners, vectors = np.concatenate([owners, at]), np.vstack([vectors, own])
        return owners, vectors

    def spread(self, draws: Floats) -> Floats:
        """The standard deviation that its gaps give each sample's score, over some draws of the weights."""
        products, variances = draws.T @ draws / len(draws), []
        for rows in np.split(np.arange(len(self.values)), range(BLOCK, len(self.values), BLOCK)):
            owners, vectors = self.errors(rows)
            variances.append(np.bincount(owners, (vectors @ products * vectors).sum(axis=1), len(rows)))
        return np.sqrt(np.concatenate(variances).clip(0))


@dataclass(frozen=True, eq=False)
class Problem:
    """Slices and statements that passed every check."""

    samples: pd.Index
    slice_names: pd.Index
    measured: Measured
    rows: Ints  # the references' positions among the samples
    levels: Ints  # their levels; 0 is the highest
    level_names: tuple[Hashable, ...]
    shares: tuple[float, ...] | None
    sizes: Ints | None  # how many ranks each level owns
    pairs: Ints  # a row a comparison: the position of the higher sample, then of the lower

    @property
    def x(self) -> Floats:
        """Samples by slices, with the gaps filled."""
        return self.measured.filled


def check_problem(
    slices: pd.DataFrame,
    measured: Measured,
    references: References | None,
    shares: Shares | None,
    levels: Sequence[Hashable] | None,
    above: Iterable[Any] | None,
) -> Problem:
    """Check the arguments of `fit_weights` that speak of samples."""
    names, labels = _split_references({} if references is None else references)
    rows = _find_rows(slices.index, names, "Each reference")
    if isinstance(shares, Mapping | pd.Series) and list(shares.keys()) != list(range(len(shares))):
        levels = order_levels(shares.keys(), levels, len(shares)) if _absent(levels) else levels
        shares = _shares_by_name(shares, levels)
    checked = None if _absent(shares) else check_shares(shares, len(slices))
    level_names, codes = _code_levels(names, labels, levels, None if checked is None else len(checked))
    sizes = None if checked is None else apportion(checked, len(slices))
    pairs = _check_comparisons(above, slices.index)
    return Problem(slices.index, slices.columns, measured, rows, codes, level_names, checked, sizes, pairs)


def check_slices(slices: pd.DataFrame, gaps: str, doubt: pd.DataFrame | None) -> Measured:
    """Return a copy of the slice scores."""
    check_choice("gaps", gaps, ("unknown", "zero"))
    if not isinstance(slices, pd.DataFrame):
        raise ValueError(f"slices must be a DataFrame with a row a sample; got {type(slices).__name__}.")
    if slices.empty:
        raise ValueError(f"slices is empty: it has {len(slices)} samples and {slices.shape[1]} slices.")
    _check_unique(slices.index, "Sample names")
    _check_unique(slices.columns, "Slice names")
    try:
        x = np.array(slices.to_numpy(), dtype=float, order="C")
    except (TypeError, ValueError):
        x = np.array(slices.apply(pd.to_numeric, errors="coerce").astype(float), order="C")
        _refuse(slices, np.isnan(x) & slices.notna().to_numpy(), "numbers", "Keep names in the index.")
    outside = (x < -ROUNDING) | (x > 1 + ROUNDING)
    _refuse(slices, outside, "in [0, 1]", "Scale each slice by its minimum and maximum.")
    if doubt is None:
        return Measured(x, gaps)
    if not (isinstance(doubt, pd.DataFrame) and set(doubt.columns) <= set(slices.columns)):
        raise ValueError(
            "doubt must be a DataFrame of standard deviations, with the slices' rows and columns."
        )
    return Measured(x, gaps, doubt.reindex_like(slices).to_numpy(float))


def check_bounds(bounds: Mapping[Any, Any] | None, names: pd.Index) -> Floats:
    """A row a slice: the least and the most that its weight may be."""
    limits = np.tile([0.0, 1.0], (len(names), 1))
    if not isinstance(bounds, Mapping | None):
        raise ValueError(f"bounds must be a dict such as {{'Liver': (0.1, 0.3)}}; got {bounds!r}.")
    for name, given in by_slice(bounds or {}, names, "bounds").items():
        try:
            low, high = given
            low, high = float(0 if low is None else low), float(1 if high is None else high)
        except (TypeError, ValueError):
            raise ValueError(
                f"The bounds of {name!r} must be two numbers, low and high; got {given!r}."
            ) from None
        if not 0 <= low <= high <= 1:
            raise ValueError(
                f"The bounds of {name!r} are impossible: {low:g} to {high:g}. "
                "They are shares of the whole weight, from 0 to 1, and the lower comes first."
            )
        limits[names.get_loc(name)] = low, high
    least, most = limits.sum(axis=0)
    if least > 1 + ROUNDING:
        culprits = listing(names[limits[:, 0] > 0], len(names))
        raise ValueError(f"Weights sum to 1, but the lower bounds of {culprits} sum to {least:g}. Lower one.")
    if most < 1 - ROUNDING:
        culprits = listing(names, len(names))
        raise ValueError(f"Weights sum to 1, but the upper bounds of {culprits} sum to {most:g}. Raise one.")
    return limits


def check_shares(shares: Any, n_samples: int) -> tuple[float, ...]:
    """Return the shares of the levels, each of which must own at least one rank."""
    try:
        values = tuple(float(share) for share in np.asarray(shares, dtype=float))
    except (TypeError, ValueError):
        raise ValueError(f"shares must be a list of numbers such as (0.2, 0.8); got {shares!r}.") from None
    if len(values) < 2 or not all(share > 0 for share in values):
        raise ValueError(f"shares must be two or more positive numbers, one a level; got {values}.")
    if abs(sum(values) - 1) > 1e-6:
        raise ValueError(f"shares must sum to 1; {values} sum to {sum(values):.7g}.")
    sizes = apportion(values, n_samples)
    if sizes.min() < 1:
        level = int(sizes.argmin())
        raise ValueError(
            f"With shares {values}, level {level + 1} owns none of the {n_samples} ranks. "
            "Raise its share or merge it with its neighbour."
        )
    return values


def check_limit(what: str, count: int, remedy: str) -> None:
    if count > LIMITS[what]:
        raise ValueError(f"There are {count:,} {what}, and the limit is {LIMITS[what]:,}. {remedy}")


def _check_unique(names: pd.Index, what: str) -> None:
    if not names.is_unique:
        repeated = listing(names[names.duplicated()].unique())
        raise ValueError(f"{what} must be unique; repeated: {repeated}. Rename or remove the repeats.")


def _refuse(slices: pd.DataFrame, bad: np.ndarray, rule: str, remedy: str) -> None:
    if bad.any():
        row, column = np.argwhere(bad)[0]
        raise ValueError(
            f"Slice scores must be {rule}, but sample {str(slices.index[row])!r} has "
            f"{slices.iat[row, column]} in slice {str(slices.columns[column])!r} "
            f"({bad.sum():,} such in all). {remedy}"
        )


def _absent(setting: Any) -> bool:
    return setting is None or (isinstance(setting, list | tuple | dict) and not setting)


def _split_references(references: References) -> tuple[list[Any], list[Any]]:
    if not isinstance(references, pd.Series | Mapping):
        kind = type(references).__name__
        raise ValueError(f"references must be a Series or dict from sample to level; got {kind}.")
    check_limit("references", len(references), "Use a random part of them.")
    if isinstance(references, Mapping):
        return list(references), list(references.values())
    _check_unique(references.index, "References")
    return references.index.tolist(), references.tolist()


def _check_comparisons(above: Any, samples: pd.Index) -> Ints:
    if _absent(above):
        return np.empty((0, 2), dtype=np.int64)
    given = above.to_numpy() if isinstance(above, pd.DataFrame) else above
    names = []
    for pair in given if isinstance(given, Iterable) else [given]:
        if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
            raise ValueError(f"above must list pairs, such as [('A', 'B')] for A above B; it has {pair!r}.")
        if pair[0] == pair[1]:
            raise ValueError(f"A comparison needs two samples, but one puts {str(pair[0])!r} above itself.")
        names += list(pair)
    check_limit("comparisons", len(names) // 2, "Use a random part of them.")
    return _find_rows(samples, names, "Each name in a comparison").reshape(-1, 2)


def _find_rows(samples: pd.Index, names: list[Any], what: str) -> Ints:
    position = dict(zip(samples.tolist(), range(len(samples)), strict=True))
    if unknown := [name for name in names if name not in position]:
        hint = did_you_mean(unknown[0], samples)
        if str(unknown[0]) in map(str, position):
            hint = " One side names its samples with numbers and the other with text; make both text."
        raise ValueError(f"{what} must be a sample of the slices; not found: {listing(unknown)}.{hint}")
    return np.array([position[name] for name in names], dtype=np.int64)


def order_levels(
    labels: Iterable[Any], levels: Sequence[Hashable] | None = None, n_levels: int | None = None
) -> tuple[Hashable, ...]:
    """The levels from the highest: `levels` if given, else the labels' whole numbers or familiar words."""
    named = labels if isinstance(labels, pd.Series) else pd.Series(list(labels), dtype=object)
    return _code_levels(named.index.tolist(), named.tolist(), levels, n_levels)[0]


def _code_levels(
    names: list[Any], labels: list[Any], levels: Any, n_levels: int | None
) -> tuple[tuple[Hashable, ...], Ints]:
    """Return the levels from the highest, and each reference's position among them."""
    try:
        keys = {label: _spelling(label) for label in dict.fromkeys(labels)}
    except TypeError:
        raise ValueError("Each reference's level must be one number or word, not a list.") from None
    known = _evident_levels(keys, n_levels) if _absent(levels) else tuple(levels)
    code = {_spelling(level): position for position, level in enumerate(known)}
    if isinstance(levels, str | set) or len(code) < len(known):
        raise ValueError(f"levels must list each level once, from the highest; got {levels!r}.")
    if n_levels not in (None, len(known)):
        raise ValueError(
            f"There are {len(known)} levels ({listing(known)}) but {n_levels} shares. "
            "Give one share a level, and name every level in levels=(...)."
        )
    check_limit("levels", len(known), "Group them into a few, such as high, moderate and low.")
    for label, key in keys.items():
        if key not in code:
            name = next(name for name, own in zip(names, labels, strict=True) if own is label)
            raise ValueError(f"Reference {str(name)!r} {_level_fault(label, known, not _absent(levels))}")
    return known, np.array([code[keys[label]] for label in labels], dtype=np.int64)


def _evident_levels(keys: dict[Any, Hashable], n_levels: int | None) -> tuple[Hashable, ...]:
    typed = {key: label for label, key in keys.items() if not pd.isna(label)}
    for ladder in LEVEL_WORDS:
        if typed and set(typed) <= set(ladder):
            return tuple(typed.get(word, word) for word in ladder if word in typed or len(ladder) == n_levels)
    numbers = sorted(key for key in typed if isinstance(key, int) and key > 0)
    return tuple(numbers if n_levels is None else range(1, n_levels + 1))


def _spelling(label: Any) -> Hashable:
    """One key for 'High' and ' high', and one for 1, 1.0 and '1'."""
    text = casefold(label)
    whole = text.removesuffix(".0")
    return int(whole) if whole.isdecimal() else text


def _shares_by_name(shares: Any, levels: Any) -> list[float]:
    given = {_spelling(name): share for name, share in shares.items()}
    if set(given) != set(map(_spelling, levels)):
        raise ValueError(f"shares names {listing(given)}, but the levels are {listing(levels)}.")
    return [given[_spelling(level)] for level in levels]


def _level_fault(label: Any, known: Sequence[Hashable], named: bool) -> str:
    key = _spelling(label)
    if pd.isna(label) or key == "":
        return "has no level (NaN or blank). Give it one, or leave it out of the references."
    if named:
        return f"has level {label!r}, which is not among {listing(known)}.{did_you_mean(label, known)}"
    if isinstance(key, int) and key > 0:
        return f"has level {key}, but there are only {len(known)} shares. Give one share a level."
    return (
        f"has level {label!r}. Levels are whole numbers from 1, the highest; "
        "unfamiliar words need their order, as in levels=('severe', 'mild', 'safe')."
    )
