"""The one reader of users' tables, and CSV output in which text stays text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from statistics import median_high

import numpy as np
import pandas as pd

from rankwise.cells import NotANumber, Row, as_floats, decimal_mark, is_number, read_rows
from rankwise.files import PathLike
from rankwise.messages import did_you_mean, listing
from rankwise.runs import progress

MAX_TEXT_CELLS = 30_000_000
MAX_MATRIX_CELLS = 250_000_000
_BYTES_A_CELL = 20  # turns those limits into file sizes, which can be refused without reading

_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def read_cells(path: PathLike) -> pd.DataFrame:
    """Every row that is not empty, as stripped text, indexed by line number."""
    path, separator, rows = _open(path, MAX_TEXT_CELLS)
    return _text_frame(list(rows), path, separator)


def read_table(path: PathLike) -> pd.DataFrame:
    """The text under the header, indexed by line number. Title rows and empty columns are left out."""
    path, separator, rows = _open(path, MAX_TEXT_CELLS)
    names, body = _split_header(rows, path, separator)
    table = _text_frame(list(body), path, separator)
    table.columns = pd.Index([name or f"column {at + 1}" for at, name in enumerate(names)])
    table = table.loc[:, np.array([bool(name) for name in names]) | (table != "").any().to_numpy()]
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()].unique()
        raise ValueError(f"{path.name} repeats the column name {listing(repeated)}; give each its own")
    return table


def read_matrix(path: PathLike) -> pd.DataFrame:
    """A table of numbers, indexed by the names in its first column. Its text is never held whole."""
    path, separator, rows = _open(path, MAX_MATRIX_CELLS)
    names, body = _split_header(rows, path, separator)
    head = list(islice(body, 100))
    first = min(next(at for at, cell in enumerate(cells) if cell.strip()) for _, cells in head)
    named = [at for at in range(first + 1, len(names)) if names[at]]
    unnamed = [at for at in range(len(names)) if at != first and not names[at]]
    if not named:
        raise ValueError(f"{path.name} has one column; separate columns with commas, semicolons or tabs")
    mark = _mark((cells[at] for _, cells in head for at in named), path.name, separator)
    index, values = [], []
    for line, cells in progress(chain(head, body), f"Reading {path.name}"):
        if stray := [at for at in unnamed if cells[at].strip()]:
            raise ValueError(f"{path.name}, line {line}: column {stray[0] + 1} has a value but no name")
        try:
            numbers = [cells[at] for at in named] if unnamed else cells[first + 1 :]
            values.append(as_floats(numbers, mark))
        except NotANumber as error:
            column = names[named[error.position]]
            raise ValueError(f"{path.name}, line {line}, column {column!r}: {error}") from None
        index.append(_as_typed(cells[first]))
    labels = pd.Index(index, name=names[first] or None)
    return pd.DataFrame(np.vstack(values), labels, [names[at] for at in named], copy=False)


def to_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """Columns of `read_table` or `read_cells` as floats, with NaN for gaps."""
    file = table.attrs.get("file", "the table")
    columns = table.to_numpy(dtype=object).T.tolist()
    mark = _mark(chain(*columns), file, table.attrs.get("separator", ","))
    values = np.empty(table.shape)
    for at, cells in enumerate(columns):
        try:
            values[:, at] = as_floats(cells, mark)
        except NotANumber as error:
            place = f"line {table.index[error.position]}, column {table.columns[at]!r}"
            raise ValueError(f"{file}, {place}: {error}") from None
    return pd.DataFrame(values, table.index, table.columns)


def find_column(table: pd.DataFrame, name: str) -> str:
    """The column called `name`, whatever its letter case and spaces."""
    if name in table.columns:
        return name
    matches = [column for column in table.columns if fold(column) == fold(name)]
    if len(matches) > 1:
        raise ValueError(f"{name!r} could be any of the columns {listing(matches)}; spell it exactly")
    if not matches:
        known = listing(table.columns, 12)
        raise ValueError(f"there is no column {name!r} among {known}.{did_you_mean(name, table.columns)}")
    return matches[0]


def fold(text: object) -> str:
    """The form in which two spellings of one word are equal."""
    return " ".join(str(text).split()).casefold()


def unify_case(labels: pd.Series) -> pd.Series:
    """Labels that differ only in letter case or spaces, all under their commonest spelling."""
    spelling: dict[str, str] = {}
    for label, _ in Counter(" ".join(str(label).split()) for label in labels.dropna()).most_common():
        spelling.setdefault(fold(label), label)
    return labels.map(lambda label: spelling[fold(label)], na_action="ignore")


def spreadsheet_safe(text: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run. The readers here take it off again."""
    runs = isinstance(text, str) and _FORMULA.match(text) and not is_number(text)
    return f"'{text}" if runs else text


def csv_text(table: pd.DataFrame, index: bool = True) -> str:
    safe = table.map(spreadsheet_safe).rename(index=spreadsheet_safe, columns=spreadsheet_safe)
    safe = safe.rename_axis(index=spreadsheet_safe, columns=spreadsheet_safe)
    return safe.to_csv(index=index, lineterminator="\n")


def _as_typed(cell: str) -> str:
    cell = cell.strip().replace("\u00a0", " ")
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def _mark(cells: Iterable[str], file: str, separator: str) -> str:
    try:
        return decimal_mark(cells, separator)
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from None


def _open(path: PathLike, max_cells: int) -> tuple[Path, str, Iterator[Row]]:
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
    separator, rows = read_rows(file)

    def counted() -> Iterator[Row]:
        n_cells = 0
        for row in rows:
            if (n_cells := n_cells + len(row[1])) > max_cells:
                raise ValueError(too_large)
            yield row
        if not n_cells:
            raise ValueError(f"{file.name} holds no table")

    return file, separator, counted()


def _text_frame(rows: list[Row], path: Path, separator: str) -> pd.DataFrame:
    width = max(len(cells) for _, cells in rows)
    text = [[*map(_as_typed, cells), *[""] * (width - len(cells))] for _, cells in rows]
    table = pd.DataFrame(text, index=pd.Index([line for line, _ in rows], name="line"), dtype=object)
    table.attrs = {"file": path.name, "separator": separator}
    return table


def _split_header(rows: Iterator[Row], path: Path, separator: str) -> tuple[list[str], Iterator[Row]]:
    """The column names, and the rows below them at the same width."""
    head = list(islice(rows, 50))
    texts = [[_as_typed(cell) for cell in cells] for _, cells in head]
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
