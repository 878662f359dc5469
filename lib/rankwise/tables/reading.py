"""From a path to a Table: find the file, choose the worksheet, and read it."""

from collections.abc import Callable, Collection
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rankwise.checks import check_choice, did_you_mean, find_name, listing, repeats
from rankwise.files import PathLike
from rankwise.tables.body import text_at
from rankwise.tables.cells import GAPS, NO_CT
from rankwise.tables.columns import name_columns, note_dates, set_decimal_mark
from rankwise.tables.header import find_header
from rankwise.tables.rows import leave_out_other_rows
from rankwise.tables.source import Source
from rankwise.tables.table import Table
from rankwise.tables.workbook import split_worksheet, worksheets

MAX_CELLS, MAX_MATRIX_CELLS = 30_000_000, 250_000_000


class NoTable(ValueError):
    """A file or worksheet is empty, or holds only a remark."""


def _has_numbers(table: Table) -> bool:
    return np.isfinite(table.parsed(table.columns[1:])[0]).any()


def read(
    path: PathLike,
    *,
    decimal: str = "",
    header_line: int = 0,
    prefer: Callable[[Table], object] = _has_numbers,
    max_rows: int | None = None,
    keep_rows: Collection[str] = (),
    is_matrix: bool = False,
) -> Table:
    """Read the table in a CSV, TSV or Excel file.

    Parameters
    ----------
    path
        The file, which may be gzipped. `book.xlsx#data` names a worksheet.
    decimal
        The decimal mark, "." or ",". It is needed only if numbers such as 2.298 leave it in doubt.
    header_line
        The line of the header, if it is known. Every column is then kept, and headings may repeat.
    prefer
        A test that picks the worksheet if none is named. By default it is the one that holds numbers.
    max_rows
        Read only this many rows, for a quick look at the columns.
    keep_rows
        The names of rows that are data, although they are named like summaries.
    is_matrix
        Whether this is an expression matrix. A matrix may be larger and may repeat a heading, and in it
        "Undetermined" is a non-detect and not a gap.

    Returns
    -------
    Table

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("metals.csv").write_text("My assays\\nname;Lead\\n;mg/kg\\nsoil;1,5\\nsand;2,5\\nTotal;4\\n")
    >>> table = read("metals.csv")
    >>> table.numbers(["Lead"])["Lead"].tolist(), table.units
    ([1.5, 2.5], {'Lead': 'mg/kg'})
    """
    check_choice("decimal", decimal or ".", ".,")
    file, sheets = _locate(path)
    notes: list[str] = []
    sheet = _choose_worksheet(file, sheets, prefer, notes, header_line=header_line, is_matrix=is_matrix)
    source = Source(file, sheet, MAX_MATRIX_CELLS if is_matrix else MAX_CELLS, max_rows, notes)
    line = header_line or (find_header(source) if len(source.rows) > 1 else 1)
    rows = source.rows.loc[line:]
    if len(rows) < 2:
        raise NoTable(f"{file.name} holds no table: it has no rows under a header.")
    places, headings = name_columns(source, rows, keep_empty=bool(header_line))
    above = [row.split(source.separator) for row in source.rows.loc[: line - 1]]
    table = Table(
        file, file.name, rows.iloc[1:], source.separator, list(places), places, headings, above, notes
    )
    repeated = repeats(pd.Index(filter(None, headings.values())))
    if is_matrix:
        table.gaps = GAPS - NO_CT
    elif repeated and not header_line:
        raise ValueError(f"{file.name} repeats the column name {repeated}. Give each column its own name.")
    set_decimal_mark(table, source, decimal)
    leave_out_other_rows(table, rows.iloc[0], keep_rows)
    if not len(table):
        raise NoTable(f"{file.name} has no rows of data under its header.")
    note_dates(table)
    if not sheet and table.line(-1) == rows.index[-1]:
        _check_end(table)
    return table


def read_head(path: PathLike, max_rows: int | None = 1000) -> pd.DataFrame:
    """The first rows as text, indexed by line, with no search for a header. None gives all the rows."""
    file, sheets = _locate(path)
    for sheet in sheets:
        source = Source(file, sheet, MAX_CELLS, max_rows, [])
        if source.width:
            cells = text_at(source.rows, source.separator, range(source.width))
            return pd.DataFrame(cells, source.rows.index, dtype=object)
    raise NoTable(f"{file.name} holds no table.")


def _check_end(table: Table) -> None:
    """A file that was cut short ends in its only short row."""
    lengths = (row.count(table.separator) + 1 for row in table.rows.iloc[::-1])
    width, last = len(table.columns), next(lengths)
    if width > max(2, last) and min(lengths, default=width) >= width:
        raise ValueError(
            f"{table.name} ends on line {table.line(-1)} with {last} of {width} cells. "
            "It was cut short, or it has a note under the table."
        )


def _locate(path: PathLike) -> tuple[Path, list[str]]:
    """The file, and the worksheets that may be meant. A text file has one, with no name."""
    file, sheet = split_worksheet(path)
    if not file.is_file():
        beside = (other.name for other in islice(file.parent.glob("*"), 2000))
        raise FileNotFoundError(f"There is no file {str(path)!r}.{did_you_mean(file.name, beside)}")
    sheets = worksheets(file) or [""]
    return file, [find_name(sheet, sheets, f"worksheet of {file.name} called")] if sheet else sheets


def _choose_worksheet(
    file: Path, sheets: list[str], prefer: Callable, notes: list[str], **options: Any
) -> str:
    """The one worksheet whose first rows pass the test `prefer`, or else the only one that holds a table."""
    heads = {}
    for sheet in sheets if len(sheets) > 1 else ():
        try:
            heads[sheet] = read(f"{file}#{sheet}", max_rows=100, **options)
        except NoTable:
            continue
        except ValueError as error:  # this may be the worksheet that is meant
            raise ValueError(
                f"{error} That is in {sheet!r}. Name another sheet as {file.name}#NAME."
            ) from None
    sheets = [sheet for sheet, head in heads.items() if prefer(head)] or list(heads) or sheets[:1]
    if len(sheets) > 1:
        raise ValueError(
            f"{file.name} has tables on several sheets ({listing(sheets, 20)}). "
            f"Choose a worksheet. In a command or in Python, write '{file.name}#{sheets[0]}'."
        )
    if len(heads) > 1:
        notes.append(f"Of the worksheets of {file.name}, {sheets[0]!r} was read.")
    return sheets[0]
