"""The text of a cell: how it is read as a number, and how it is written so that it stays text."""

import re
import unicodedata
from collections.abc import Collection
from statistics import mode

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# In a qPCR matrix these words mean that a gene was not detected. In any other table they are gaps.
NO_CT = frozenset(["undetermined", "undet.", "undet", "no ct", "no cq", "noct", "no amp"])
GAPS = NO_CT | {"", "na", "n/a", "nan", "null", "n.a.", "#n/a", "#num!", "#div/0!", "#value!", "#null!"}
_FORMULA = re.compile(r"'*[=+\-@\t\r]")  # how text starts that a spreadsheet would run
_HARMLESS = re.compile(r"([-+]?[\d.]+([eE][-+]?\d+)?(, ?|$))+")  # such as -5, or the coordinates -86.6,32.5

_BELOW = re.compile(r"n[./]?d\.?|not detected|undetected|b[dq]l|bl?lo[dq]|below lo[dq]|oor ?<|-inf(inity)?")
_ABOVE = re.compile(r"\+?inf(inity)?|oor ?>")
_CENSORED = re.compile(r"([<≤>≥])[= ]*(?:([-\d.,].*?)\D*|.+)")  # <10, > 100 µM and <LOD
_AMOUNT = re.compile(r"\W*\d([\d.,\s±]|\+/?-)*([eE][+-]?\d+)?[^\d-]{0,12}")  # 5, $3, 12 mg/kg and 3 ± 1
_NUMBER = r"[+\u2212-]?(\d+(D\d*)?|D\d+|[1-9]\d{0,2}([G '\u2019\u00a0\u202f]\d{3})+(D\d*)?)([eE][+-]?\d+)?"
_WITH_MARK = {
    mark: re.compile(_NUMBER.replace("D", f"[{mark}]").replace("G", thousands))
    for mark, thousands in (".,", ",.")
}
is_amount = _AMOUNT.fullmatch  # whether a cell was meant as a measurement, even if it cannot be read as one


def as_typed(cell: str) -> str:
    """A cell without stray spaces, or the apostrophe that `csv_text` puts before a formula."""
    cell = cell.strip()
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).replace("\u00a0", " ")
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def marks(cell: str) -> str:
    """The decimal marks under which a cell is a number. Text has none, and `1,234` has both."""
    return "".join([mark for mark, pattern in _WITH_MARK.items() if pattern.fullmatch(cell)])


def parse_cells(cells: NDArray, mark: str = ".", gaps: Collection[str] = GAPS) -> tuple[NDArray, ...]:
    """Turn an array of text into three arrays of the same shape: values, limits and a mask of other text.

    A value is NaN for a gap, -inf below a limit (ND, <10) and inf above one (Inf, >100). The limit is the 10
    of "<10", and NaN for a cell that states none.
    """
    values, limits = np.full((2, *cells.shape), np.nan)
    if mark == ".":
        values.flat = pd.to_numeric(cells.ravel(), errors="coerce")
    others, unread = np.isnan(values), np.zeros(cells.shape, bool)
    codes, distinct = pd.factorize(cells[others], use_na_sentinel=False)
    parsed = np.array([_parse(cell, mark, gaps) for cell in distinct], float).reshape(-1, 3)
    values[others], limits[others], unread[others] = parsed[codes].T
    return values, limits, unread


def _parse(cell: str | float, mark: str, gaps: Collection[str]) -> tuple[float, float, bool]:
    if not isinstance(cell, str):
        return cell, np.nan, False
    text = as_typed(cell).strip('"').lower()
    if censored := _CENSORED.fullmatch(text):
        limit, _, unread = _parse(censored[2] or "", mark, gaps)
        return -np.inf if censored[1] in "<≤" else np.inf, limit, unread
    if mark in marks(text):
        value = float(re.sub(rf"[^\d{mark}e+-]", "", text.replace("\u2212", "-")).replace(",", "."))
    elif text in gaps:
        value = np.nan
    elif text in NO_CT or _BELOW.fullmatch(text):
        value = -np.inf
    elif _ABOVE.fullmatch(text):
        value = np.inf
    else:
        return 0 if marks(text) else np.nan, np.nan, True  # a number with the other mark is not a word
    return value, np.nan, False


def decimal_mark(cells: NDArray, usual: str, notes: list[str]) -> tuple[str, str]:
    """The decimal mark of a table's cells, and a number such as `2.298` if it leaves the mark in doubt.

    Such a number is in doubt when its column has whole numbers such as 738, which hint at thousands, or when
    its mark is not the `usual` one for the file's separator.
    """
    fitting = {cell: marks(cell) for cell in dict.fromkeys(cells.flat) if "." in cell or "," in cell}
    votes = [mark for mark in fitting.values() if len(mark) == 1]
    unclear = [cell for cell in fitting if len(fitting[cell]) == 2]
    if not unclear:
        return mode(votes) if votes else usual, ""
    example = unclear[0]
    shown = "," if "," in example else "."
    alike = [cell for cell in unclear if shown in cell]
    beside = cells[:, pd.DataFrame(cells, dtype=object).isin(alike).any()]
    digits = max(map(len, filter(str.isdigit, beside.flat)), default=0)
    if digits > 3 or (votes and mode(votes) == shown):  # with 7380 in the column, thousands are not marked
        return shown, ""
    # A text such as "2,4" may vote too, so a vote alone does not make 1125 out of 1.125.
    if len(set(votes)) == 1 and (digits > 1 or shown != usual):
        return votes[0], ""
    if digits > 1 and shown == "," and usual == ".":
        notes.append(f"The comma in numbers such as {example!r} was read as a thousands separator.")
        return ".", ""
    return usual, example if digits > 1 or shown != usual else ""


def csv_text(table: pd.DataFrame, index: bool = True) -> str:
    """A table as CSV. Text that a spreadsheet would run gets an apostrophe, which `read` takes off again."""
    safe = table.apply(lambda cells: cells.astype(object).map(_escape) if cells.dtype.kind == "O" else cells)
    safe = safe.rename(index=_escape, columns=_escape).rename_axis(index=_escape, columns=_escape)
    return safe.to_csv(index=index, lineterminator="\n")


def _escape(text: object) -> object:
    runs = isinstance(text, str) and _FORMULA.match(text) and not _HARMLESS.fullmatch(text)
    return f"'{text}" if runs else text
