"""From a path to a Table: choose the worksheet, name the columns, and leave out rows that are no data."""

import re
from collections.abc import Callable, Collection
from itertools import islice

import numpy as np
import pandas as pd

from rankwise.checks import did_you_mean, find_name, listing
from rankwise.files import PathLike
from rankwise.tables import headings
from rankwise.tables.layout import HEAD_ROWS, NoTable, find_layout, head
from rankwise.tables.source import Source
from rankwise.tables.summaries import leave_out_other_rows
from rankwise.tables.table import Table
from rankwise.tables.workbook import split_worksheet, worksheets

MAX_CELLS = 30_000_000
_DATE = re.compile(r"\d\d?[/.]\d\d?[/.]\d{2,4}|\d{4}-\d\d-\d\d")


def read(
    path: PathLike,
    as_text: Collection[str] = (),
    header_line: int | None = None,
    serves: Callable[[Table], object] | None = None,
    max_cells: int | None = None,
    repeats: bool = False,
) -> Table:
    """The table in a CSV, TSV or Excel file. `book.xlsx#data` names a worksheet.

    as_text: columns that will be wanted as text although they may hold numbers; this only saves time.
    header_line: where the header is. Every column is then kept, and repeated names get a number.
    serves: picks the worksheet if none is named. By default it is the one that holds numbers.
    repeats: whether columns may share a name.
    """
    file, sheets = _locate(path)
    options = as_text, header_line, repeats or bool(header_line)
    if len(sheets) == 1:
        return _read(Source(file, sheets[0], max_cells or MAX_CELLS), *options)
    heads = {}
    for sheet in sheets:
        try:
            heads[sheet] = _read(Source(file, sheet, MAX_CELLS, n_lines=100), *options)
        except NoTable:
            continue
        except ValueError as error:  # this may be the one that is meant
            raise ValueError(f"{error}. That is sheet {sheet!r}; name another as {file.name}#NAME") from None
    choices = [sheet for sheet, table in heads.items() if (serves or _has_numbers)(table)] or list(heads)
    if len(choices) > 1:
        raise ValueError(
            f"{file.name} has tables on several sheets ({listing(choices, 20)}); "
            f"name the one that you want, as in '{file.name}#{choices[0]}'"
        )
    table = _read(Source(file, [*choices, *sheets][0], max_cells or MAX_CELLS), *options)
    if len(heads) > 1:
        table.notes.append(f"Of the worksheets of {file.name}, {choices[0]!r} was read.")
    return table


def read_head(path: PathLike) -> pd.DataFrame:
    """The first 1,000 rows that are not empty, as text, indexed by line. Of a workbook, the first sheet's."""
    file, sheets = _locate(path)
    sources = (Source(file, sheet, MAX_CELLS, n_lines=HEAD_ROWS) for sheet in sheets)
    rows = next(filter(None, (head(source, max_cells=10**6) for source in sources)), None)
    if not rows:
        raise NoTable(f"{file.name} holds no table")
    width = max(len(cells) for _, cells in rows)
    padded = [cells + [""] * (width - len(cells)) for _, cells in rows]
    frame = pd.DataFrame(padded, index=pd.Index([line for line, _ in rows], name="line"), dtype=object)
    frame.attrs["file"] = file.name
    return frame


def _locate(path: PathLike) -> tuple:
    """The file, and the worksheets that may be meant. A text file has one, with no name."""
    file, sheet = split_worksheet(path)
    if not file.is_file():
        beside = (other.name for other in islice(file.parent.glob("*"), 2000))
        raise FileNotFoundError(f"there is no file {str(path)!r}.{did_you_mean(file.name, beside)}")
    sheets = worksheets(file) or [""]
    return file, [find_name(sheet, sheets, f"worksheet of {file.name} called")] if sheet else sheets


def _has_numbers(table: Table) -> bool:
    return bool(np.isfinite(table.values).any())


def _read(source: Source, as_text: Collection[str], header_line: int | None, repeats: bool) -> Table:
    layout = find_layout(source, header_line)
    if source.worksheet:  # a row of a worksheet ends at its last value
        width = max(len(cells) for _, cells in layout.below)
        layout = layout._replace(names=layout.names + [""] * (width - len(layout.names)))
    source.check_size((source.n_lines - layout.line) * len(layout.names))
    columns: dict[str, None] = {}
    for number, heading in enumerate(layout.names, 1):
        name = heading or f"column {number}"
        if name in columns and not repeats:
            raise ValueError(f"{source.name} repeats the column name {name!r}; give each its own")
        while name in columns:
            name = f"{name} ({number})"
        columns[name] = None
    wanted = {name.strip().lower() for name in as_text}
    worded = {at for at, name in enumerate(columns) if not at or name.lower() in wanted}
    worded |= {at for at, name in enumerate(layout.names[:20]) if headings.is_naming(name)}
    table = Table(source, layout, list(columns), worded)
    if not header_line:
        table.columns = [column for column in columns if table.heading(column) or not table.is_empty(column)]
    leave_out_other_rows(table)
    _check_last_row(table)
    _note_dates(table)
    return table


def _check_last_row(table: Table) -> None:
    """A file that was cut ends in its only short row."""
    source, width = table.source, table.position[table.columns[-1]] + 1
    last_line = source.tail.rstrip(b"\r\n").rpartition(b"\n")[2]
    if source.worksheet or width <= 2 or last_line.count(source.separator.encode()) >= width - 1:
        return
    rows = source.rows(table.layout.line)
    short = [(line, len(cells)) for line, cells in rows if len(cells) < width and any(cells)]
    if short and short[0][0] == table.typed_rows([len(table) - 1])[0][0]:
        raise ValueError(
            f"{table.name} ends on line {short[0][0]} with {short[0][1]} of {width} cells: "
            "it was cut short, or has a note under the table"
        )


def _note_dates(table: Table) -> None:
    """A workbook's dates are noted as it is read; in text, only a column of CAS numbers shows them."""
    for column in table.columns[:20]:
        if column.lower().startswith("cas") and headings.is_identifier(column) and not table.source.worksheet:
            dates = listing(cell for cell in table.text(column) if _DATE.fullmatch(cell))
            if dates:
                table.notes.append(f"In the column {column!r}, {dates} may be CAS numbers turned into dates.")
