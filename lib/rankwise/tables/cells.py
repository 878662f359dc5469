"""The text of a cell: how it is read as a number, and how it is written so that it stays text."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence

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


def as_typed(cell: str | float) -> str:
    """A cell without stray spaces, or the apostrophe that `csv_text` puts before a formula."""
    if not isinstance(cell, str):  # a number in a large table
        return "" if np.isnan(cell) else str(cell).removesuffix(".0")
    cell = cell.strip()
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).replace("\u00a0", " ")
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


tidy = np.frompyfunc(as_typed, 1, 1)  # the same for each cell of an array


def marks(cell: str) -> list[str]:
    """The decimal marks under which a cell is a number. Text has none, and `1,234` has both."""
    return [mark for mark, pattern in _WITH_MARK.items() if pattern.fullmatch(cell.strip())]


def parse_cells(cells: NDArray, mark: str = ".", gaps: Collection[str] = GAPS) -> tuple[NDArray, ...]:
    """Turn an array of text into three arrays of the same shape: values, limits and a mask of other text.

    A value is NaN for a gap, -inf below a limit (ND, <10) and inf above one (Inf, >100). The limit is the 10
    of "<10", and NaN for a cell that states none.
    """
    flat = cells.ravel("F")
    values, limits, unread = np.full(flat.size, np.nan), np.full(flat.size, np.nan), np.zeros(flat.size, bool)
    if mark == ".":
        values[:] = pd.to_numeric(flat, errors="coerce")
    others = np.isnan(values)
    codes, distinct = pd.factorize(flat[others], use_na_sentinel=False)
    parsed = np.array([_parse(cell, mark, gaps) for cell in distinct], float).reshape(-1, 3)
    values[others], limits[others], unread[others] = parsed[codes].T
    return tuple(part.reshape(cells.shape, order="F") for part in (values, limits, unread))


def _parse(cell: str | float, mark: str, gaps: Collection[str]) -> tuple[float, float, bool]:
    if not isinstance(cell, str):
        return cell, np.nan, False
    text = as_typed(cell).strip('"').lower()
    if _WITH_MARK[mark].fullmatch(text):
        return (
            float(re.sub(rf"[^\d{mark}e+-]", "", text.replace("\u2212", "-")).replace(",", ".")),
            np.nan,
            False,
        )
    if censored := _CENSORED.fullmatch(text):
        limit, _, unread = _parse(censored[2] or "", mark, gaps)
        return -np.inf if censored[1] in "<≤" else np.inf, limit, unread
    if text in gaps:
        return np.nan, np.nan, False
    if text in NO_CT or _BELOW.fullmatch(text):
        return -np.inf, np.nan, False
    if _ABOVE.fullmatch(text):
        return np.inf, np.nan, False
    return 0 if marks(text) else np.nan, np.nan, True  # a number with the other mark is not a word


def parse_frame(
    cells: pd.DataFrame, mark: str = ".", gaps: Collection[str] = GAPS
) -> tuple[NDArray, NDArray]:
    """The values of a DataFrame whose columns hold numbers or text, and a mask of the other text."""
    is_text, unread = [dtype.kind not in "fiu" for dtype in cells.dtypes], np.zeros(cells.shape, bool)
    if not any(is_text):
        values = cells.to_numpy(float)
        values.flags.writeable = True  # pandas lends its own array, which saves a copy of a large matrix
        return values, unread
    values, plain = np.empty(cells.shape, order="F"), np.logical_not(is_text)
    values[:, plain] = cells.loc[:, plain]
    values[:, is_text], _, unread[:, is_text] = parse_cells(
        cells.loc[:, is_text].to_numpy(object), mark, gaps
    )
    return values, unread


def decimal_mark(columns: Iterable[Sequence[str]], separator: str, notes: list[str]) -> tuple[str, str]:
    """The decimal mark of these columns, and a number such as `2.298` if it leaves the mark in doubt.

    Such a number is in doubt when it stands among whole numbers such as 738, which hint at thousands, or when
    its mark is not the usual one for the separator.
    """
    usual, example, among_whole = "," if separator == ";" else ".", "", False
    for cells in columns:
        if not re.search("[.,]", "".join(cells)):
            continue
        marked = []
        for cell in cells:
            fitting = marks(cell) if "," in cell or "." in cell else []
            if len(fitting) == 1:
                return fitting[0], ""
            marked += [cell] if fitting else []
        whole = [cell for cell in cells if cell.isdigit() and len(cell) > 1] if marked else []
        if whole and max(map(len, whole)) > 3:  # thousands are not marked, so these are decimals
            return "," if "," in marked[0] else ".", ""
        example, among_whole = example or "".join(marked[:1]), among_whole or bool(whole)
    if among_whole and "," in example and separator != ";":
        notes.append(f"The comma in numbers such as {example!r} was read as a thousands separator.")
        return ".", ""
    return usual, example if among_whole or usual not in example else ""


def csv_text(table: pd.DataFrame, index: bool = True) -> str:
    """A table as CSV. Text that a spreadsheet would run gets an apostrophe, which `read` takes off again."""
    safe = table.apply(lambda cells: cells.astype(object).map(_escape) if cells.dtype.kind == "O" else cells)
    safe = safe.rename(index=_escape, columns=_escape).rename_axis(index=_escape, columns=_escape)
    return safe.to_csv(index=index, lineterminator="\n")


def _escape(text: object) -> object:
    runs = isinstance(text, str) and _FORMULA.match(text) and not _HARMLESS.fullmatch(text)
    return f"'{text}" if runs else text
