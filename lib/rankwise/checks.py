"""Checks of settings and names, and pieces of error messages."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from math import inf
from numbers import Integral, Real
from typing import Any


def check_number(name: str, value: Any, low: float, high: float = inf, whole: bool = True) -> Any:
    """Return the `value` of the setting `name`, or refuse it unless it is from `low` to `high`.

    With `whole=False`, it may be a fraction.

    >>> check_number("folds", 1, low=2)
    Traceback (most recent call last):
    ValueError: `folds` must be a whole number of at least 2; got 1.
    """
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high and value < inf):
        bounds = f"from {low:,} to {high:,}" if high < inf else f"of at least {low:,}"
        kind = "whole number" if whole else "number"
        raise ValueError(f"`{name}` must be a {kind} {bounds}; got {value!r}.")
    return int(value) if whole else float(value)


def check_choice(name: str, value: Any, choices: Sequence[str]) -> str:
    """Return the `value` of the setting `name`, or refuse it unless it is one of the `choices`.

    >>> check_choice("ties", "first", ["first", "average"])
    'first'
    """
    if not isinstance(value, str) or value not in choices:
        hint = did_you_mean(value, choices)
        raise ValueError(f"`{name}` must be one of {listing(choices, len(choices))}; got {value!r}.{hint}")
    return value


@contextmanager
def about(place: str) -> Iterator[None]:
    """Begin any refusal with a file, a line or a `setting`, unless it names that file or some setting."""
    try:
        yield
    except (ValueError, FileNotFoundError) as error:
        if ("`" if "`" in place else place) not in str(error):
            error.args = (f"{place}: {error}",)
        raise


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
    """Quote the first `limit` of the `items` and count the rest, for use in a message.

    >>> print(listing(["a", "b", "c"], limit=2))
    'a', 'b' and 1 more
    """
    names = [repr(str(item)) for item in items]
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def repeats(names: Any) -> str:
    """The names that a pandas Index holds more than once, listed for a message."""
    return listing(names[names.duplicated()].unique())


def did_you_mean(name: object, known: Iterable[object]) -> str:
    """A sentence, with a leading space, that offers the nearest known names; empty if none is near."""
    spelling = {str(item).casefold(): item for item in known}
    nearest = get_close_matches(str(name).casefold(), spelling, n=3, cutoff=0.5)
    return f" Did you mean {listing(spelling[near] for near in nearest)}?" if nearest else ""
