"""Checks of what a user gives `fit_weights`, and its conversion to the arrays that kernels trust."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rankwise.cells import fold
from rankwise.checks import did_you_mean, listing
from rankwise.toxpi.ranking import Floats, Ints, apportion

LIMITS = {"samples": 2_000_000, "slices": 100, "references": 20_000, "levels": 20}
ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Problem:
    """Slices and references that passed every check."""

    samples: pd.Index
    slice_names: pd.Index
    x: Floats  # samples by slices
    rows: Ints  # the references' positions in x
    levels: Ints  # their levels; 0 is the highest
    level_names: tuple[Hashable, ...]
    shares: tuple[float, ...] | None
    sizes: Ints | None  # how many ranks each level owns


def check_problem(
    slices: pd.DataFrame,
    references: pd.Series | Mapping[Any, Any],
    shares: Sequence[float] | None = None,
    levels: Sequence[Hashable] | None = None,
) -> Problem:
    """Check the arguments of `fit_weights` that describe the data."""
    x = check_slices(slices)
    names, labels = _split_references(references)
    rows = _find_rows(slices.index, names)
    if isinstance(shares, Mapping | pd.Series) and list(shares.keys()) != list(range(len(shares))):
        shares = _shares_by_name(shares, range(1, len(shares) + 1) if levels is None else list(levels))
    checked = None if shares is None else check_shares(shares, len(x))
    level_names, codes = _code_levels(names, labels, levels, checked)
    sizes = None if checked is None else apportion(checked, len(x))
    return Problem(slices.index, slices.columns, x, rows, codes, level_names, checked, sizes)


def check_slices(slices: pd.DataFrame) -> Floats:
    """Return a copy of the slice scores as an array."""
    if not isinstance(slices, pd.DataFrame):
        raise ValueError(f"slices must be a DataFrame with a row a sample; got {type(slices).__name__}.")
    if slices.empty:
        raise ValueError(f"slices is empty: it has {len(slices)} samples and {slices.shape[1]} slices.")
    _check_limit("samples", len(slices), "Fit on a random part of them, and apply the weights to all.")
    _check_limit("slices", slices.shape[1], "Merge related slices, or check that a row is a sample.")
    _check_unique(slices.index, "Sample names")
    _check_unique(slices.columns, "Slice names")
    try:
        x = np.array(slices.to_numpy(), dtype=float, order="C")
    except (TypeError, ValueError):
        x = np.array(slices.apply(pd.to_numeric, errors="coerce").astype(float), order="C")
    if not (x.min() >= -ROUNDING and x.max() <= 1 + ROUNDING):
        _refuse(
            slices, ~np.isfinite(x), "finite numbers", "Keep names in the index; ToxPi scores a gap as 0."
        )
        outside = (x < -ROUNDING) | (x > 1 + ROUNDING)
        _refuse(slices, outside, "in [0, 1]", "Scale each slice by its minimum and maximum.")
    return x


def check_shares(shares: Sequence[float], n_samples: int) -> tuple[float, ...]:
    """Return the shares of the levels, each of which must own at least one rank."""
    try:
        values = tuple(float(share) for share in np.asarray(shares, dtype=float))
    except (TypeError, ValueError):
        raise ValueError(f"shares must be a list of numbers such as (0.2, 0.8); got {shares!r}.") from None
    if len(values) < 2 or not all(share > 0 for share in values):
        raise ValueError(f"shares must be two or more positive numbers, one a level; got {values}.")
    if abs(sum(values) - 1) > 1e-6:
        raise ValueError(f"shares must sum to 1; {values} sum to {sum(values):.7g}.")
    if (sizes := apportion(values, n_samples)).min() < 1:
        level = int(sizes.argmin())
        raise ValueError(
            f"With shares {values}, level {level + 1} owns none of the {n_samples} ranks. "
            "Raise its share or merge it with its neighbour."
        )
    return values


def _check_limit(what: str, count: int, remedy: str) -> None:
    if count > LIMITS[what]:
        raise ValueError(f"There are {count:,} {what}, and the limit is {LIMITS[what]:,}. {remedy}")


def _check_unique(names: pd.Index, what: str) -> None:
    if not names.is_unique:
        repeated = listing(names[names.duplicated()].unique())
        raise ValueError(f"{what} must be unique; repeated: {repeated}. Rename or remove the repeats.")


def _refuse(slices: pd.DataFrame, bad: np.ndarray, rule: str, remedy: str) -> None:
    if bad.any():
        row, column = np.argwhere(bad)[0]
        value = slices.iat[row, column]
        raise ValueError(
            f"Slice scores must be {rule}, but sample {str(slices.index[row])!r} has "
            f"{'NaN (missing)' if pd.isna(value) else value} in slice {str(slices.columns[column])!r} "
            f"({bad.sum():,} such in all). {remedy}"
        )


def _split_references(references: pd.Series | Mapping[Any, Any]) -> tuple[list[Any], list[Any]]:
    if isinstance(references, pd.Series):
        _check_unique(references.index, "References")
        names, labels = references.index.tolist(), references.tolist()
    elif isinstance(references, Mapping):
        names, labels = list(references), list(references.values())
    else:
        kind = type(references).__name__
        raise ValueError(f"references must be a Series or dict from sample to level; got {kind}.")
    if not names:
        raise ValueError("There are no references. Give the level of a few samples, in two or more levels.")
    _check_limit("references", len(names), "Use a random part of them.")
    return names, labels


def _find_rows(samples: pd.Index, names: list[Any]) -> Ints:
    position = dict(zip(samples.tolist(), range(len(samples)), strict=True))
    if unknown := [name for name in names if name not in position]:
        hint = did_you_mean(unknown[0], samples)
        if str(unknown[0]) in map(str, position):
            hint = " One side names its samples with numbers and the other with text; make both text."
        raise ValueError(
            f"Each reference must be a sample of the slices; not found: {listing(unknown)}.{hint}"
        )
    return np.array([position[name] for name in names], dtype=np.int64)


def _spelling(label: Any) -> Hashable:
    """One key for 'High' and ' high', and one for 1, 1.0 and '1'."""
    text = fold(label)
    whole = text.removesuffix(".0")
    return int(whole) if whole.isdecimal() else text


def _shares_by_name(shares: Any, levels: Sequence[Hashable]) -> list[float]:
    given = {_spelling(name): share for name, share in shares.items()}
    if set(given) != set(map(_spelling, levels)):
        raise ValueError(f"shares names {listing(given)}, but the levels are {listing(levels)}.")
    return [given[_spelling(level)] for level in levels]


def _code_levels(
    names: list[Any], labels: list[Any], levels: Sequence[Hashable] | None, shares: Sequence[float] | None
) -> tuple[tuple[Hashable, ...], Ints]:
    """Return the levels from the highest, and each reference's position among them."""
    try:
        keys = {label: _spelling(label) for label in dict.fromkeys(labels)}
    except TypeError:
        raise ValueError("Each reference's level must be one number or word, not a list.") from None
    if levels is None:
        numbers = sorted({key for key in keys.values() if isinstance(key, int) and key > 0})
        known: tuple[Hashable, ...] = tuple(numbers if shares is None else range(1, len(shares) + 1))
    else:
        known = tuple(levels)
        if isinstance(levels, str | set) or len(set(map(_spelling, known))) < len(known):
            raise ValueError(f"levels must list each level once, from the highest; got {levels!r}.")
        if shares is not None and len(shares) != len(known):
            raise ValueError(f"There are {len(known)} levels ({listing(known)}) but {len(shares)} shares.")
    _check_limit("levels", len(known), "Group them into a few, such as high, moderate and low.")
    code = {_spelling(level): position for position, level in enumerate(known)}
    for label, key in keys.items():
        if key not in code:
            name = next(name for name, own in zip(names, labels, strict=True) if own is label)
            raise ValueError(f"Reference {str(name)!r} {_level_fault(label, known, levels is not None)}")
    codes = [code[keys[label]] for label in labels]
    if len(set(codes)) < 2:
        raise ValueError(
            f"The references have one level only ({str(known[codes[0]])!r}). "
            "Weights need references from at least two levels."
        )
    return known, np.array(codes, dtype=np.int64)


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
        "words need their order, as in levels=('high', 'moderate', 'low')."
    )
