"""One cell of a table: as a name, as a word whose spelling may vary, or as a number."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

GAPS = {"", "na", "n/a", "nan", "null", "#n/a"}
_NUMBER = r"[+-]?(\d+(D\d*)?|D\d+|[1-9]\d{0,2}([G \u00a0\u202f]\d{3})+(D\d*)?)([eE][+-]?\d+)?"
_WITH_MARK = {
    mark: re.compile(_NUMBER.replace("D", re.escape(mark)).replace("G", grouping))
    for mark, grouping in (".,", ",.")
}
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_USUAL_GAPS = {spelling: "nan" for gap in GAPS for spelling in (gap, gap.upper())}


def as_typed(cell: str) -> str:
    """Without stray spaces, or the apostrophe of `spreadsheet_safe`."""
    cell = cell.strip().replace("\u00a0", " ")
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def spreadsheet_safe(text: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run. The readers here take it off again."""
    runs = isinstance(text, str) and _FORMULA.match(text) and not is_number(text)
    return f"'{text}" if runs else text


def fold(text: object) -> str:
    """The form in which two spellings of one word are equal."""
    return " ".join(unicodedata.normalize("NFC", str(text)).split()).casefold()


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _WITH_MARK.values())


def decimal_mark(cells: Iterable[str], file: str, separator: str) -> str:
    """The decimal mark that these cells use. `1,234` alone could be either, and is then refused."""
    cells = list(cells)
    if separator != ";" and "," not in "".join(cells):
        return "."
    doubtful, has_whole_numbers = "", False
    for cell in map(str.strip, cells):
        fits = [mark for mark, pattern in _WITH_MARK.items() if pattern.fullmatch(cell)]
        if len(fits) == 1:
            return fits[0]
        if fits and ("," in cell or "." in cell):
            doubtful = doubtful if "," in doubtful else cell
        elif fits:
            has_whole_numbers = True
    if doubtful and (has_whole_numbers if separator == ";" else "," in doubtful):
        raise ValueError(
            f"{file}: cannot tell whether {doubtful!r} has decimals or a thousands separator; "
            "save the numbers with a decimal point and commas between the columns"
        )
    return "," if "," in doubtful or (separator == ";" and not doubtful) else "."


class NotANumber(ValueError):
    """Carries the position of the cell, for the caller to name its line and column."""

    def __init__(self, position: int, reason: str) -> None:
        super().__init__(reason)
        self.position = position


def as_floats(cells: Sequence[str], mark: str) -> NDArray[np.float64]:
    """Finite numbers, with NaN for gaps."""
    joined = "\0".join(cells)
    if "_" not in joined and (mark == "." or "." not in joined):  # Python reads 1_2 as 12
        plain = cells if mark == "." else joined.replace(",", ".").split("\0")
        for texts in (plain, map(_USUAL_GAPS.get, plain, plain)):  # most rows have no gap to look up
            with suppress(ValueError):
                values = np.fromiter(map(float, texts), float, len(cells))
                if not np.isinf(values).any():
                    return values
    return np.array([_as_float(cell.strip(), mark, position) for position, cell in enumerate(cells)])


def _as_float(cell: str, mark: str, position: int) -> float:
    if cell.casefold() in GAPS:
        return np.nan
    text = cell.replace("\u2212", "-")
    if _WITH_MARK[mark].fullmatch(text):
        value = float(re.sub(rf"[^\d{mark}eE+-]", "", text).replace(",", "."))
        if np.isfinite(value):
            return value
    elif is_number(text):
        raise NotANumber(position, f"{cell!r} does not use {mark!r} as its decimal mark, as the others do")
    raise NotANumber(position, f"{cell!r} is not a finite number; leave the cell empty if it is missing")
