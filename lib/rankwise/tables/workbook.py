"""Excel workbooks. A worksheet becomes CSV, and is then read like any other table."""

import csv
import io
import re
import zlib
from collections.abc import Callable, Iterator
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


def split_worksheet(path: PathLike) -> tuple[Path, str]:
    """Split `book.xlsx#data` into the file and the worksheet. For any other path the worksheet is ""."""
    file = Path(path).expanduser()
    named = re.fullmatch(r"(?i)(.+\.xls[xm])#(.+)", str(file))
    return (Path(named[1]), named[2]) if named and not file.is_file() else (file, "")


def worksheets(path: PathLike) -> list[str]:
    """The names of a workbook's worksheets. Any other file has none."""
    file, _ = split_worksheet(path)
    if file.suffix.lower() not in (".xlsx", ".xlsm"):
        return []
    with _workbook(file) as book:
        return [sheet.title for sheet in book.worksheets]


def as_csv(path: Path, worksheet: str, max_rows: int | None, notes: list[str], check_size: Callable) -> bytes:
    """A worksheet as CSV. A note names its dates, since Excel makes dates of some names."""
    text, dates, date_columns, n_cells = io.StringIO(), [], set(), 0
    writer = csv.writer(text, lineterminator="\n")
    with _workbook(path) as book:
        sheet = book[worksheet]
        sheet.reset_dimensions()  # some programs store wrong ones, which would cut the table
        for row in progress(islice(sheet.iter_rows(), max_rows), f"Reading {path.name}"):
            writer.writerow(map(_as_shown, row))
            check_size(n_cells := n_cells + len(row))
            for cell in row:
                if cell.data_type == "s" and re.search("(?i)date|time|day", str(cell.value)):
                    date_columns.add(cell.column)
                elif isinstance(cell.value, datetime) and cell.column not in date_columns:
                    dates.append(f"{cell.coordinate}: {_as_shown(cell)}")
    if dates:
        notes.append(
            f"Excel holds dates in the cells {listing(dates)} of {path.name}. If they were CAS numbers or "
            "gene names, type them again as text."
        )
    return text.getvalue().encode()


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    from openpyxl import load_workbook  # slow to import

    try:
        with path.open("rb") as file:
            if sum(part.file_size for part in ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError(
                    f"{path.name} unpacks past the limit of 1 GB for a workbook. Save it as CSV."
                )
            yield load_workbook(file, read_only=True, data_only=True)
    except (BadZipFile, KeyError, SyntaxError, zlib.error) as error:  # XML errors are SyntaxErrors
        raise ValueError(f"{path.name} is cut short or is not an Excel workbook: {error}") from None


def _as_shown(cell: Any) -> str:
    """Excel stores the names 1-Mar and 007 as a date and a number. Their formats bring them back."""
    value, style = cell.value, cell.number_format or ""
    if isinstance(value, datetime):
        return f"{value.day}-{value:%b}" if style == "d-mmm" else str(value).removesuffix(" 00:00:00")
    if isinstance(value, int) and set(style) == {"0"}:
        return str(value).zfill(len(style))
    return "" if value is None else str(value)
