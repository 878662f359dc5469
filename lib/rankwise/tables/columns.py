"""The columns under a header: their names, and the decimal mark of their numbers."""

import re
from itertools import islice

import pandas as pd

from rankwise.checks import listing
from rankwise.tables.body import text_at
from rankwise.tables.cells import as_typed, decimal_mark, marks
from rankwise.tables.headings import key, kind
from rankwise.tables.source import Source
from rankwise.tables.table import Table

_DATE = re.compile(r"\d\d?[/.]\d\d?[/.]\d{2,4}|\d{4}-\d\d-\d\d")


def name_columns(source: Source, rows: pd.Series, keep_empty: bool) -> tuple[dict[str, int], dict[str, str]]:
    """Give a name of its own to each column that is kept. Return the place and the heading of each name."""
    header = [" ".join(as_typed(cell).split()) for cell in rows.iloc[0].split(source.separator)]
    if source.worksheet:
        header += [""] * (source.width - len(header))
    empty = {place for place, heading in enumerate(header) if not (heading or keep_empty)}
    for line, row in rows.items():
        if not empty and source.width <= len(header):
            break  # nothing is left to find out, which saves splitting every row
        cells = row.split(source.separator)
        empty = {place for place in empty if place >= len(cells) or not cells[place].strip()}
        if "".join(cells[len(header) :]).strip():
            raise ValueError(
                f"{source.path.name}, line {line} has more cells than the header. Name every column, and put "
                "quotes around text or numbers that hold the separator."
            )
    places, headings = {}, {}
    for place, heading in enumerate(header):
        if place not in empty:
            name = heading or f"column {place + 1}"
            while name in places:
                name += f" ({place + 1})"
            places[name], headings[name] = place, heading
    return places, headings


def set_decimal_mark(table: Table, source: Source, decimal: str) -> None:
    """Use `decimal` if it is given. Otherwise judge by the first rows that have a mark, and some others."""
    places = [table.places[name] for name in table.columns[1:500] if not kind(name)]
    n_rows = 5 + 5000 // len(table.columns)
    signs = ".,".replace(source.separator, "")
    marked = (row for row in table.rows if any(sign in row.partition(source.separator)[2] for sign in signs))
    rows = [*islice(marked, n_rows), *table.rows.iloc[:: 1 + len(table) // n_rows]]
    cells = text_at(rows, source.separator, places)
    if source.worksheet and any("." in cell and "." in marks(cell) for cell in cells.flat):
        return  # the true numbers of a worksheet always have a point
    usual = "," if source.delimiter == ";" else "."
    table.mark, table.ambiguous = (decimal, "") if decimal else decimal_mark(cells, usual, table.notes)


def note_dates(table: Table) -> None:
    """Excel makes dates of some CAS numbers, and a CSV file that it saves keeps them so."""
    for name in table.columns[:20]:
        cells = table.text(name) if key(name).startswith("cas") else []
        if dates := listing(cell for cell in cells if _DATE.fullmatch(cell)):
            table.notes.append(f"In {name!r}, {dates} may be CAS numbers that Excel made into dates.")
