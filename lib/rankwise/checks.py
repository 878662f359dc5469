"""Checks of settings and names, and pieces of error messages."""

import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from math import inf
from numbers import Integral, Real
from typing import Any


def check_number(name: str, value: Any, low: float, high: float = inf, whole: bool = True) -> Any:
    """Return a setting that must be a number from `low` to `high`."""
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high and value < inf):
        bounds = f"from {low:,} to {high:,}" if high < inf else f"of at least {low:,}"
        raise ValueError(f"{name} must be a {'whole ' * whole}number {bounds}; got {value!r}.")
    return int(value) if whole else float(value)


def check_choice(name: str, value: Any, choices: Sequence[str]) -> str:
    """Return a setting that must be one of a few words."""
    if not isinstance(value, str) or value not in choices:
        hint = did_you_mean(value, choices)
        raise ValueError(f"{name} must be one of {listing(choices, len(choices))}; got {value!r}.{hint}")
    return value


def casefold(text: object) -> str:
    """The form in which two spellings of one word are equal."""
    return " ".join(unicodedata.normalize("NFC", str(text)).split()).casefold()


def find_name(name: object, known: Iterable[Any], kind: str) -> Any:
    """The one of `known` that `name` means, whatever its letter case and spaces. `kind` is for errors."""
    known = list(known)
    matches = [item for item in known if item == name] or [
        item for item in known if casefold(item) == casefold(name)
    ]
    if not matches:
        raise ValueError(
            f"there is no {kind} {name!r} among {listing(known, 12)}.{did_you_mean(name, known)}"
        )
    if len(set(matches)) > 1:
        raise ValueError(f"the {kind} {name!r} could be any of {listing(matches)}; spell it exactly.")
    return matches[0]


def listing(items: Iterable[object], limit: int = 5) -> str:
    """Quote the first few items and count the rest."""
    names = [repr(str(item)) for item in items]
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def did_you_mean(name: object, known: Iterable[object]) -> str:
    """A sentence, with a leading space, that offers the nearest known names; empty if none is near."""
    spelling = {str(item).casefold(): item for item in known}
    nearest = get_close_matches(str(name).casefold(), spelling, n=3, cutoff=0.5)
    return f" Did you mean {listing(spelling[near] for near in nearest)}?" if nearest else ""
