"""Excel workbooks. A worksheet becomes rows of text, and is then read like any other table."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from rankwise.checks import listing
from rankwise.files import PathLike
from rankwise.runs import progress
from rankwise.tables.body import UNIT_SEPARATOR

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


def worksheet_rows(path: Path, worksheet: str, notes: list[str]) -> Iterator[tuple[int, str]]:
    """The rows of a worksheet, with their numbers. A note names its dates, as Excel makes dates of names."""
    dates, date_columns = [], set()
    with _workbook(path) as book:
        sheet = book[worksheet]
        sheet.reset_dimensions()  # some programs store wrong ones, which would cut the table
        for number, row in enumerate(progress(sheet.iter_rows(), f"Reading {path.name}"), 1):
            yield number, UNIT_SEPARATOR.join(map(_as_shown, row))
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
