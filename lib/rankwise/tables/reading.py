"""From a path to a Table: choose the worksheet, name the columns, and leave out rows that are no data."""

import re
from collections.abc import Callable, Collection
from itertools import groupby, islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankwise.checks import did_you_mean, find_name, fold, listing
from rankwise.files import PathLike
from rankwise.tables import headings
from rankwise.tables.layout import find_layout, head
from rankwise.tables.source import Source
from rankwise.tables.table import Table
from rankwise.tables.workbook import split_worksheet, worksheets

MAX_CELLS = 30_000_000
_FOOTNOTE = re.compile(r"[#*†].*|(sources?|notes?)\b.*|.+: .+|(\S+ ){4,}.+", re.IGNORECASE)
_DATE = re.compile(r"\d\d?[/.]\d\d?[/.]\d{2,4}|\d{4}-\d\d-\d\d")
_STATISTICS = {"min": np.min, "max": np.max, "n": len, "count": len}
_STATISTICS |= dict.fromkeys(["sd", "std"], lambda values: np.std(values, ddof=1))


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
    tables, faults = {}, []
    for sheet in sheets:
        try:
            source = Source(file, sheet, max_cells or MAX_CELLS)
            tables[sheet] = _read(source, as_text, header_line, repeats)
        except ValueError as error:
            faults.append(error)
    if len(sheets) == 1 and tables:
        return tables[sheets[0]]
    serving = [sheet for sheet, table in tables.items() if (serves or _has_numbers)(table)]
    # A worksheet that is only empty or a remark is passed over, but a faulty table may be the one meant.
    faults.sort(key=lambda error: bool(re.search("holds no table|no rows under", str(error))))
    if faults and (not tables or not re.search("holds no table|no rows under", str(faults[0]))):
        hint = f". To read one worksheet only, give {file.name}#NAME" if len(sheets) > 1 else ""
        raise ValueError(f"{faults[0]}{hint}")
    choices = serving or list(tables)
    if len(choices) > 1:
        raise ValueError(
            f"{file.name} has tables on several sheets ({listing(choices, 20)}); "
            f"name the one that you want, as in '{file.name}#{choices[0]}'"
        )
    if len(tables) > 1:
        tables[choices[0]].notes.append(f"Of the worksheets of {file.name}, {choices[0]!r} was read.")
    return tables[choices[0]]


def read_head(path: PathLike) -> pd.DataFrame:
    """The first 1,000 rows that are not empty, as text, indexed by line. Of a workbook, the first sheet's."""
    file, sheets = _locate(path)
    for sheet in sheets:
        try:
            rows = head(Source(file, sheet, MAX_CELLS), max_cells=10**6)
            break
        except ValueError:
            if sheet == sheets[-1]:
                raise
    lines = pd.Index([line for line, _ in rows], name="line")
    frame = pd.DataFrame([cells for _, cells in rows], index=lines, dtype=object).fillna("")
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
    layout = find_layout(source, header_line, source.notes)
    if source.worksheet:  # a row of a worksheet ends at its last value
        width = max(len(cells) for _, cells in layout.below)
        layout = layout._replace(names=layout.names + [""] * (width - len(layout.names)))
    source.check_size((source.n_lines - layout.line) * len(layout.names))
    columns: dict[str, None] = {}
    for number, heading in enumerate(layout.names, 1):
        name = heading or f"column {number}"
        if name in columns and not (header_line or repeats):
            raise ValueError(f"{source.name} repeats the column name {name!r}; give each its own")
        while name in columns:
            name = f"{name} ({number})"
        columns[name] = None
    wanted = {name.strip().lower() for name in as_text}
    worded = {at for at, name in enumerate(columns) if not at or name.lower() in wanted}
    worded |= {at for at, name in enumerate(layout.names[:20]) if headings.is_naming(name)}
    table = Table(source, layout, list(columns), worded)
    if not header_line:
        blank = [column for column, name in zip(columns, layout.names, strict=True) if not name]
        empty = {column for column in blank if _is_empty(table, column)}
        table.columns = [column for column in columns if column not in empty]
    _leave_out_other_rows(table)
    _check_last_row(table)
    _note_dates(table)
    return table


def _is_empty(table: Table, column: str) -> bool:
    if column not in table.slot:
        return not any(table.text(column))
    values, unread = table.parsed([column])
    return bool(np.isnan(values).all() and not unread.any())


def _leave_out_other_rows(table: Table) -> None:
    """Empty rows, summary rows wherever they stand, the header again, and notes under the table."""
    kept = table.text(next(iter(table.position))).to_numpy() != ""
    kept[~kept] = table.filled(np.flatnonzero(~kept)) > 0
    table.keep_rows(kept)
    if not len(table) or not table.columns:
        raise ValueError(f"{table.name} has no rows under its header on line {table.layout.line}")
    column = table.names_at()
    labels = table.text(column).to_numpy()
    labels = np.where(labels == "", table.text(table.columns[0]).to_numpy(), labels)
    other = _summary_rows(table, labels)
    for row in np.flatnonzero(labels == column):
        other[row] = table.unread[row].any()
    for row in reversed(range(len(table)) if len(table.columns) > 1 else ()):
        if not other[row] and not (_FOOTNOTE.fullmatch(labels[row]) and table.filled(np.array([row])) == 1):
            break
        other[row] = True
    if other.all():
        raise ValueError(f"{table.name} has only summary rows and notes: {listing(labels)}")
    if other.any():
        table.notes.append(
            f"Left out of {table.name} as summary rows or notes: {listing(labels[other], 10)}."
        )
        table.keep_rows(~other)


def _summary_rows(table: Table, labels: NDArray) -> NDArray:
    """A label such as MAX or SD may be a name. It counts beside another such row, or if its values fit."""
    found = np.zeros(len(labels), bool)
    if not table.slot or 2 * len(set(labels[:1000])) <= len(labels[:1000]):  # classes, and not names
        return found
    rows = headings.may_be_words(labels)
    sure = {row for row in rows if headings.is_summary(labels[row])}
    rows = [row for row in rows if row in sure or headings.may_be_summary(labels[row])]
    for _, pairs in groupby(enumerate(rows), lambda pair: pair[1] - pair[0]):
        run = [row for _, row in pairs]
        found[run] = bool(sure.intersection(run)) or any(
            _is_statistic(table, labels, run, row) for row in run
        )
    return found


def _is_statistic(table: Table, labels: NDArray, run: list[int], row: int) -> bool:
    statistic = _STATISTICS.get(fold(labels[row]))
    others = [column[np.isfinite(column)] for column in np.delete(table.values[:, :20], run, axis=0).T]
    stated = zip(others, table.values[row], strict=False)
    checks = [(column, value) for column, value in stated if len(column) > 1 and np.isfinite(value)]
    if statistic is None or len(checks) < 2:
        return False
    return all(np.isclose(statistic(column), value, rtol=0.05) for column, value in checks)


def _check_last_row(table: Table) -> None:
    """A file that was cut ends in its only short row."""
    source, width = table.source, table.position[table.columns[-1]] + 1
    last_line = source.tail.rstrip(b"\r\n\0").rpartition(b"\n")[2]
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
    for column in table.columns[:20] if not table.source.worksheet else []:
        dates = list(filter(_DATE.fullmatch, table.text(column))) if re.match("(?i)cas", column) else []
        if dates:
            table.notes.append(
                f"{listing(dates)} in the column {column!r} may be CAS numbers turned into dates."
            )
