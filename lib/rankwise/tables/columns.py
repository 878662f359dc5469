"""The columns under a header: their names, and the decimal mark of their numbers."""

import re
from itertools import islice

import pandas as pd

from rankwise.checks import listing
from rankwise.tables.body import cells_at, text_at
from rankwise.tables.cells import as_typed, decimal_mark
from rankwise.tables.headings import key, kind
from rankwise.tables.source import Source
from rankwise.tables.table import Table

_DATE = re.compile(r"\d\d?[/.]\d\d?[/.]\d{2,4}|\d{4}-\d\d-\d\d")


def name_columns(source: Source, rows: pd.Series, keep_empty: bool) -> tuple[dict[str, int], dict[str, str]]:
    """Give a name of its own to each column that is kept. Return the place and the heading of each name."""
    header = [" ".join(as_typed(cell).split()) for cell in rows.iloc[0].split(source.separator)]
    if source.worksheet:
        header += [""] * (source.width - len(header))
    for line, row in rows.items() if source.width > len(header) else ():
        if "".join(row.split(source.separator)[len(header) :]).strip():
            raise ValueError(
                f"{source.path.name}, line {line} has more cells than the header. Name every column, and put "
                "quotes around text or numbers that hold the separator."
            )
    places, headings = {}, {}
    for place, heading in enumerate(header):
        if heading or keep_empty or any(cells_at(rows, source.separator, [place])):
            name = heading or f"column {place + 1}"
            while name in places:
                name += f" ({place + 1})"
            places[name], headings[name] = place, heading
    return places, headings


def set_decimal_mark(table: Table, source: Source, decimal: str) -> None:
    """Use `decimal` if it is given. Otherwise judge by the first rows that have a mark, and some others."""
    places = [table.places[name] for name in table.columns[1:500] if not kind(name)]
    n_rows = 5 + 5000 // len(table.columns)
    marks = ".,".replace(source.separator, "")
    marked = (row for row in table.rows if any(mark in row.partition(source.separator)[2] for mark in marks))
    rows = [*islice(marked, n_rows), *table.rows.iloc[:: 1 + len(table) // n_rows]]
    cells = text_at(rows, source.separator, places)
    usual = "," if source.delimiter == ";" else "."
    table.mark, ambiguous = decimal_mark(cells, usual, [] if decimal else table.notes)
    if not source.worksheet or "," in ambiguous:  # the true numbers of a worksheet always have a point
        table.mark = decimal or table.mark
        table.ambiguous = "" if decimal else ambiguous


def note_dates(table: Table) -> None:
    """Excel makes dates of some CAS numbers, and a CSV file that it saves keeps them so."""
    for name in table.columns[:20]:
        cells = table.text(name) if key(name).startswith("cas") else []
        if dates := listing(cell for cell in cells if _DATE.fullmatch(cell)):
            table.notes.append(f"In {name!r}, {dates} may be CAS numbers that Excel made into dates.")
