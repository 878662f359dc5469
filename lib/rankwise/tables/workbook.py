"""Excel workbooks. A worksheet becomes CSV, and is then read like any other table."""

import csv
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from rankwise.checks import listing
from rankwise.files import PathLike
from rankwise.runs import progress

MAX_UNPACKED_BYTES = 10**9
_SUFFIXES = (".xlsx", ".xlsm")


def split_worksheet(path: PathLike) -> tuple[Path, str]:
    """`book.xlsx#data` as the file and the worksheet. For any other path the second is empty."""
    named = re.fullmatch(r"(.+\.xls[xm])#(.+)", str(path), re.IGNORECASE)
    if named and not Path(path).expanduser().is_file():
        return Path(named[1]).expanduser(), named[2]
    return Path(path).expanduser(), ""


def worksheets(path: PathLike) -> list[str]:
    """The names of a workbook's worksheets; none for any other file."""
    file, _ = split_worksheet(path)
    if file.suffix.lower() not in _SUFFIXES:
        return []
    with _workbook(file) as book:
        return [sheet.title for sheet in book.worksheets]


def as_csv(path: Path, worksheet: str, notes: list[str], n_lines: int | None) -> Iterator[bytes]:
    """The lines of a worksheet, a row at a time so that the caller can stop at its limit."""
    dates, dated_columns = [], set()
    with _workbook(path) as book:
        sheet = book[worksheet]
        sheet.reset_dimensions()  # some programs store wrong ones, which would cut the table
        for row in progress(islice(sheet.iter_rows(), n_lines), f"Reading {path.name}"):
            texts = [_as_shown(cell) for cell in row]
            for at, cell in enumerate(row):
                if isinstance(cell.value, str) and re.search("date|time|day", cell.value, re.IGNORECASE):
                    dated_columns.add(at)
                elif isinstance(cell.value, datetime) and at not in dated_columns:
                    dates.append(f"{cell.coordinate}: {texts[at]}")
            line = io.StringIO()
            csv.writer(line).writerow(texts)
            yield line.getvalue().encode()
    if dates:
        notes.append(
            f"Excel holds dates in the cells {listing(dates)} of {path.name}. It makes dates of some CAS "
            "numbers and gene names; if these are such, type them again as text."
        )


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    from openpyxl import load_workbook  # slow to import, and only Excel files need it

    try:
        with path.open("rb") as file:
            if sum(part.file_size for part in ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError(f"{path.name} unpacks past the limit of 1 GB for a workbook; save it as CSV")
            yield load_workbook(file, read_only=True, data_only=True)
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
