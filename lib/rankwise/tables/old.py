"""A user's table as a DataFrame of text, and CSV output in which text stays text."""

from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from rankwise.cells import NotANumber, as_floats, as_typed, decimal_mark, fold, spreadsheet_safe
from rankwise.checks import did_you_mean, listing
from rankwise.files import PathLike
from rankwise.rows import Row, open_rows, split_header

MAX_TEXT_CELLS = 30_000_000


def read_cells(path: PathLike) -> pd.DataFrame:
    """Every row that is not empty, as stripped text, indexed by line number."""
    path, separator, rows = open_rows(path, MAX_TEXT_CELLS)
    return _text_frame(list(rows), path, separator)


def read_table(path: PathLike) -> pd.DataFrame:
    """The text under the header, indexed by line number. Title rows and empty columns are left out."""
    path, separator, rows = open_rows(path, MAX_TEXT_CELLS)
    names, body = split_header(rows, path, separator)
    table = _text_frame(list(body), path, separator)
    table.columns = pd.Index([name or f"column {at + 1}" for at, name in enumerate(names)])
    table = table.loc[:, np.array([bool(name) for name in names]) | (table != "").any().to_numpy()]
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()].unique()
        raise ValueError(f"{path.name} repeats the column name {listing(repeated)}; give each its own")
    return table


def to_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """Columns of `read_table` or `read_cells` as floats, with NaN for gaps."""
    file = table.attrs.get("file", "the table")
    columns = table.to_numpy(dtype=object).T.tolist()
    mark = decimal_mark(chain(*columns), file, table.attrs.get("separator", ","))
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


def unify_case(labels: pd.Series) -> pd.Series:
    """Labels that differ only in letter case or spaces, all under their commonest spelling."""
    spelling: dict[str, str] = {}
    for label, _ in Counter(" ".join(str(label).split()) for label in labels.dropna()).most_common():
        spelling.setdefault(fold(label), label)
    return labels.map(lambda label: spelling[fold(label)], na_action="ignore")


def csv_text(table: pd.DataFrame, index: bool = True) -> str:
    safe = table.map(spreadsheet_safe).rename(index=spreadsheet_safe, columns=spreadsheet_safe)
    safe = safe.rename_axis(index=spreadsheet_safe, columns=spreadsheet_safe)
    return safe.to_csv(index=index, lineterminator="\n")


def _text_frame(rows: list[Row], path: Path, separator: str) -> pd.DataFrame:
    width = max(len(cells) for _, cells in rows)
    text = [[*map(as_typed, cells), *[""] * (width - len(cells))] for _, cells in rows]
    table = pd.DataFrame(text, index=pd.Index([line for line, _ in rows], name="line"), dtype=object)
    table.attrs = {"file": path.name, "separator": separator}
    return table
