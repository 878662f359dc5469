"""The levels of concern: their order, their spelling, and the share of the samples in each."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rankwise.checks import casefold, did_you_mean, listing
from rankwise.kernels import Ints
from rankwise.toxpi.ranking import apportion

LEVEL_WORDS = (  # words whose order is known, from the highest
    ("high", "moderate", "low"),
    ("high", "medium", "low"),
    ("very high", "high", "moderate", "low", "very low", "none"),
    ("very high", "high", "medium", "low", "very low", "none"),
    ("positive", "negative"),
    ("active", "inactive"),
    ("1a", "1b", "nc"),  # the GHS classes of skin sensitisers
)


def order_levels(
    labels: Iterable[Any], levels: Sequence[Hashable] | None = None, n_levels: int | None = None
) -> tuple[Hashable, ...]:
    """Put levels in the order that a fit would use, from the highest.

    Whole numbers count from 1, the highest. These words also have a known order: very high, high, moderate
    or medium, low, very low, none; positive, negative; active, inactive; and 1A, 1B, NC. Letter case and
    stray spaces are ignored.

    Parameters
    ----------
    labels : iterable
        The levels of the references.
    levels : sequence, optional
        The order, from the highest. It is needed for any other words.
    n_levels : int, optional
        How many levels there are, if some have no reference.

    Returns
    -------
    tuple
        The levels, from the highest.

    Examples
    --------
    >>> order_levels(["low", "High", "low"])
    ('High', 'low')
    """
    named = labels.to_dict() if isinstance(labels, pd.Series) else dict(enumerate(labels))
    return code_levels(named, levels, n_levels)[0]


def code_levels(references: Mapping, levels: Any, n_levels: int | None) -> tuple[tuple[Hashable, ...], Ints]:
    """Return the levels from the highest, and the position of each reference's level among them."""
    keys = [spelling(label) for label in references.values()]
    typed = {key: label for key, label in zip(keys, references.values(), strict=True) if key != ""}
    known = tuple(() if levels is None else levels) or _known_order(typed, n_levels)
    position = {spelling(level): at for at, level in enumerate(known)}
    if isinstance(levels, str | set) or len(position) < len(known):
        raise ValueError(f"`levels` must list each level once, from the highest; got {levels!r}.")
    for (name, label), key in zip(references.items(), keys, strict=True):
        if key == "":
            raise ValueError(f"Reference {str(name)!r} has no level. Give it one, or leave it out.")
        if key not in position:
            among = f", which is not among {listing(known)}" if known else ""
            raise ValueError(
                f"Reference {str(name)!r} has level {label!r}{among}.{did_you_mean(label, known)} "
                "Levels are whole numbers from 1, or words. Set `levels` to list them all from the highest, "
                "such as severe, mild, safe."
            )
    if n_levels not in (None, len(known)):
        raise ValueError(
            f"There are {len(known)} levels ({listing(known)}), but {n_levels} `shares`. "
            "Give one share for each level, and name every level in `levels`."
        )
    return known, np.array([position[key] for key in keys], dtype=np.int64)


def _known_order(typed: dict, n_levels: int | None) -> tuple[Hashable, ...]:
    """Order the labels, which are keyed by their `spelling`, as familiar words or else as numbers."""
    for words in LEVEL_WORDS:
        if typed and set(typed) <= set(words):
            return tuple(typed.get(word, word) for word in words if word in typed or len(words) == n_levels)
    numbers = sorted(key for key in typed if isinstance(key, int) and key > 0)
    return tuple(range(1, n_levels + 1) if n_levels else numbers)


def spelling(label: Any) -> Hashable:
    """One key for 'High' and ' high', one for 1, 1.0 and '1', and '' for a blank."""
    text = "" if pd.isna(label) is True else casefold(label)
    whole = text.removesuffix(".0")
    return int(whole) if whole.isdecimal() else text


def check_shares(shares: Any, n_samples: int) -> tuple[float, ...]:
    """Return the shares of the levels, each of which must be large enough to hold a sample."""
    values = tuple(pd.to_numeric(np.ravel(shares), errors="coerce").astype(float).tolist())
    if len(values) < 2 or not (min(values) > 0 and abs(sum(values) - 1) < 1e-6):
        raise ValueError(
            f"`shares` must be two or more positive numbers that sum to 1, such as 0.2, 0.8; got {shares}."
        )
    sizes = apportion(values, n_samples)
    if sizes.min() < 1:
        raise ValueError(
            f"With `shares` of {values}, level {sizes.argmin() + 1} holds none of the {n_samples} samples. "
            "Raise its share, or merge it with its neighbour."
        )
    return values
