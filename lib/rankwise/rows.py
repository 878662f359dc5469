"""A CSV, TSV or Excel file as a stream of rows of text, and where its header is. Every table is read so."""

import csv
import gzip
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from statistics import median_high
from typing import Any
from zipfile import BadZipFile

from rankwise.cells import as_typed, fold, is_number
from rankwise.checks import did_you_mean, listing
from rankwise.files import PathLike

Row = tuple[int, list[str]]  # line number, cells

_BYTES_A_CELL = 20  # turns a limit on cells into a file size, which can be refused without reading
_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}


def open_rows(path: PathLike, max_cells: int) -> tuple[Path, str, Iterator[Row]]:
    """The file, its separator (empty for Excel) and its rows that are not empty."""
    file = Path(path).expanduser()
    if not file.is_file():
        beside = (other.name for other in islice(file.parent.glob("*"), 2000))
        raise FileNotFoundError(f"there is no file {str(path)!r}.{did_you_mean(file.name, beside)}")
    too_large = (
        f"{file.name} is past the limit of {max_cells:,} cells or {max_cells * _BYTES_A_CELL // 10**6:,} MB; "
        "keep only the rows and columns that you need"
    )
    if file.stat().st_size > max_cells * _BYTES_A_CELL:
        raise ValueError(too_large)
    separator, rows = _read_rows(file)

    def counted() -> Iterator[Row]:
        n_cells = 0
        for row in rows:
            if (n_cells := n_cells + len(row[1])) > max_cells:
                raise ValueError(too_large)
            yield row
        if not n_cells:
            raise ValueError(f"{file.name} holds no table")

    return file, separator, counted()


def _read_rows(path: Path) -> tuple[str, Iterator[Row]]:
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return "", _excel_rows(path)
    with closing(_lines(path)) as lines:
        head = list(islice(filter(str.strip, lines), 50))
    if any("\0" in line for line in head):
        raise ValueError(f"{path.name} is not UTF-8 text; save it as CSV UTF-8 or as .xlsx")
    # On a draw the rarer separator wins, since commas also serve as decimal marks.
    separator = max("\t;,|", key=lambda candidate: (_agreeing_rows(head, candidate), candidate != "|"))
    return separator, _text_rows(path, separator)


def split_header(rows: Iterator[Row], path: Path, separator: str) -> tuple[list[str], Iterator[Row]]:
    """The column names, and the rows below them at the same width."""
    head = list(islice(rows, 50))
    texts = [[as_typed(cell) for cell in cells] for _, cells in head]
    reach = [max(at for at, cell in enumerate(cells) if cell) + 1 for cells in texts]
    width = median_high([n for n in reach if n > 1] or [1])
    at = next(at for at, n in enumerate(reach) if n >= width)  # a title stops short of the last column
    if at and reach[at - 1] == width - 1 > 1 and any(map(is_number, texts[at][1:])):
        at -= 1  # that row holds data, so the one above is a header that lacks a name:
        if separator and len(texts[at]) == len(texts[at + 1]) - 1:
            texts[at] = ["", *texts[at]]  # R's lacks the first, over its row names; others the last
    names, below = texts[at], texts[at + 1 :]
    if not below:
        raise ValueError(f"{path.name} has no rows under its header on line {head[at][0]}")
    if _holds_values(names, below):
        raise ValueError(f"{path.name}, line {head[at][0]} holds values; add a header that names the columns")
    return names, _at_width(chain(head[at + 1 :], rows), len(names), path, separator)


def _holds_values(names: list[str], below: list[list[str]]) -> bool:
    """Whole numbers are common as sample names; decimals, and words that recur below, are not names."""
    cells = {at: cell for at, cell in enumerate(names) if at and cell}
    if all(map(is_number, cells.values())) and not all(map(str.isdigit, cells.values())):
        return True
    recurs = [any(row[at : at + 1] == [cell] for row in below if row != names) for at, cell in cells.items()]
    return bool(recurs) and all(recurs)


def _at_width(rows: Iterable[Row], width: int, path: Path, separator: str) -> Iterator[Row]:
    short_lines = []
    for line, cells in rows:
        if any(map(str.strip, cells[width:])):
            raise ValueError(
                f"{path.name}, line {line} has more cells than the {width} of the header; "
                "name every column, and put quotes around text or numbers that hold the separator"
            )
        if len(cells) < width:
            short_lines.append(line)
        yield line, cells if len(cells) == width else (cells + [""] * width)[:width]
    label = next(filter(None, map(fold, cells))).rstrip(":")
    if label in _SUMMARIES:  # as a sample it would stretch every column's range
        raise ValueError(
            f"{path.name}, line {line} is a summary row ({label!r}); delete it, or rename the sample"
        )
    if separator and short_lines == [line] and width > 2:
        raise ValueError(
            f"{path.name} ends on line {line} with {len(cells)} of {width} cells: "
            "it was cut short, or has a note under the table"
        )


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
