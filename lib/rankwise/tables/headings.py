"""The kind of a heading, from the plain list in headings.toml. The values under a heading never count."""

import re
import tomllib
from pathlib import Path

_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_PUNCTUATION = str.maketrans("[", "(", " _.,:-/*")
_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")

# The kinds of column that can name the rows, and those that are never measurements.
NAMING = {"name", "identifier", "person", "gene", "symbol"}
NOT_MEASURED = NAMING | {"bookkeeping", "grouping", "summary"}


def key(heading: str) -> str:
    """A heading without its letter case, its punctuation and any unit in brackets."""
    return heading.lower().translate(_PUNCTUATION).partition("(")[0].lstrip("#").replace("#", "no")


NAMES = list(map(key, _LISTS["name"]))
_KINDS = {
    key(name): kind for kind, names in _LISTS.items() if kind != "data" for name in names if "*" not in name
}
_STARRED = {key(name): kind for kind, names in _LISTS.items() for name in names if "*" in name}
_ENDINGS = tuple(_STARRED)


def kind(heading: str) -> str:
    """The name of the list that holds a heading, or "" if it is not a well-known one."""
    if heading[-1:].isdigit() or heading.partition(" (")[0] in _LISTS["data"]:  # most genes end in a digit
        return ""
    whole = key(heading)
    if whole in _KINDS or not whole.endswith(_ENDINGS):
        return _KINDS.get(whole, "")
    words = _BETWEEN_WORDS.split(heading.partition("(")[0].strip(" ."))
    endings = whole, key("".join(words[-2:])), key(words[-1])
    return next(filter(None, map(_STARRED.get, endings)), "")
