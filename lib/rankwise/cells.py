"""A CSV, TSV or Excel file as a stream of rows of text, and text as numbers. `tables` builds on it."""

import csv
import gzip
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from rankwise.messages import listing

Row = tuple[int, list[str]]  # line number, cells

GAPS = {"", "na", "n/a", "nan", "null", "#n/a"}
_NUMBER = r"[+-]?(\d+(D\d*)?|D\d+|[1-9]\d{0,2}([G \u00a0\u202f]\d{3})+(D\d*)?)([eE][+-]?\d+)?"
_WITH_MARK = {
    mark: re.compile(_NUMBER.replace("D", re.escape(mark)).replace("G", grouping))
    for mark, grouping in (".,", ",.")
}
_USUAL_GAPS = {spelling: "nan" for gap in GAPS for spelling in (gap, gap.upper())}


def read_rows(path: Path) -> tuple[str, Iterator[Row]]:
    """The separator (empty for Excel) and the rows that are not empty."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return "", _excel_rows(path)
    with closing(_lines(path)) as lines:
        head = list(islice(filter(str.strip, lines), 50))
    if any("\0" in line for line in head):
        raise ValueError(f"{path.name} is not UTF-8 text; save it as CSV UTF-8 or as .xlsx")
    # On a draw the rarer separator wins, since commas also serve as decimal marks.
    separator = max("\t;,|", key=lambda candidate: (_agreeing_rows(head, candidate), candidate != "|"))
    return separator, _text_rows(path, separator)


def _lines(path: Path) -> Any:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            yield from file
    except UnicodeDecodeError:
        raise ValueError(f"{path.name} is not UTF-8 text; save it as CSV UTF-8 or as .xlsx") from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{path.name} is cut short or is not a gzip file: {error}") from None


def _agreeing_rows(lines: list[str], separator: str) -> int:
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        widths.update(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
    return max(widths.values(), default=0)


def _text_rows(path: Path, separator: str) -> Iterator[Row]:
    reader = csv.reader(_lines(path), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"{path.name}, line {line}: look for a quote that is not closed ({error})") from None


def _excel_rows(path: Path) -> Iterator[Row]:
    from openpyxl import load_workbook  # slow to import, and only Excel files need it

    try:
        with path.open("rb") as file:
            tables = {}
            for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs store wrong ones, which would cut the table
                texts = enumerate(([_as_shown(cell) for cell in row] for row in sheet.iter_rows()), 1)
                rows = (row for row in texts if any(map(str.strip, row[1])))
                head = list(islice(rows, 50))
                if sum(sum(map(bool, cells)) > 1 for _, cells in head) > 1:
                    tables[sheet.title] = chain(head, rows)
            if len(tables) > 1:
                raise ValueError(
                    f"{path.name} has tables on several sheets ({listing(tables)}); "
                    "save the one that you want as a file of its own"
                )
            yield from chain(*tables.values())
    except (BadZipFile, KeyError, SyntaxError, zlib.error) as error:  # XML errors are SyntaxErrors
        raise ValueError(f"{path.name} is cut short or is not an Excel workbook: {error}") from None


def _as_shown(cell: Any) -> str:
    """Excel stores the names 1-Mar and 007 as a date and a number; their formats bring them back."""
    value, style = cell.value, cell.number_format or ""
    if isinstance(value, datetime):
        return f"{value.day}-{value:%b}" if style == "d-mmm" else str(value).removesuffix(" 00:00:00")
    if isinstance(value, int) and set(style) == {"0"}:
        return str(value).zfill(len(style))
    return "" if value is None else str(value)


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _WITH_MARK.values())


def decimal_mark(cells: Iterable[str], separator: str) -> str:
    """The decimal mark that these cells use. `1,234` alone could be either, and is then refused."""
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
            f"cannot tell whether {doubtful!r} has decimals or a thousands separator; "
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
        with suppress(ValueError):
            values = np.fromiter(map(float, map(_USUAL_GAPS.get, plain, plain)), float, len(cells))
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
