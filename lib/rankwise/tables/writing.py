"""CSV output in which text stays text."""

import re

import pandas as pd

from rankwise.tables.cells import FORMULA

_NUMBERS = re.compile(r"([-+]?[\d.]+([eE][-+]?\d+)?(, ?|$))+")  # such as -5, or the coordinates -86.6,32.5


def csv_text(table: pd.DataFrame, index: bool = True) -> str:
    """A table as CSV. Text that a spreadsheet would run gets an apostrophe, which `read` takes off again."""
    safe = table.copy(deep=False)
    for at, dtype in enumerate(table.dtypes):
        if dtype.kind == "O":
            safe.isetitem(at, table.iloc[:, at].astype(object).map(_spreadsheet_safe))
    safe = safe.rename(columns=_spreadsheet_safe).rename_axis(columns=_spreadsheet_safe)
    if index and table.index.dtype.kind == "O":
        safe = safe.rename(index=_spreadsheet_safe)
    return safe.rename_axis(index=_spreadsheet_safe).to_csv(index=index, lineterminator="\n")


def _spreadsheet_safe(text: object) -> object:
    runs = isinstance(text, str) and FORMULA.match(text) and not _NUMBERS.fullmatch(text)
    return f"'{text}" if runs else text
