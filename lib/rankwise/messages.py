"""Pieces of error messages."""

from collections.abc import Iterable
from difflib import get_close_matches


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
