"""Rows that are not data: empty rows, units, summaries, a repeated header, and notes under the table."""

import re
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from rankwise.checks import listing
from rankwise.tables.cells import marks, tidy
from rankwise.tables.headings import key, kind
from rankwise.tables.table import Table

_FOOTNOTE = re.compile(r"[#*†`].*|[A-Za-z ]+(:| =) .+|(\S+ ){3,}\S+\.|(\S+ ){7,}.+")
_UNITS_LABEL = re.compile(r"(?i)-?|units?:?|\([^()]*\)|\[[^][]*\]")  # in the column of names
_DATE = re.compile(r"\d\d?[/.]\d\d?[/.]\d{2,4}|\d{4}-\d\d-\d\d")


def leave_out_other_rows(table: Table, keep: Collection[str]) -> None:
    """Leave out every row that is not data, with a note. Rows named in `keep` stay."""

    def filled(row: int) -> dict[str, str]:
        return {name: cell for name, cell in tidy(table.cells.iloc[row]).items() if cell}

    column = table.label_column()
    labels = table.text(column).to_numpy(copy=True)
    has_units = _UNITS_LABEL.fullmatch(labels[0]) and not any(map(marks, filled(0).values()))
    unnamed = tidy(table.cells[labels == ""].to_numpy(object))
    labels[labels == ""] = [next(filter(None, cells), "") for cells in unnamed]  # Total may be elsewhere
    other = _summaries(labels, keep) | (labels == "")
    for row in np.flatnonzero(labels == column).tolist():  # the header again, or a sample of that name
        other[row] = set(filled(row).values()).issubset(table.columns)
    for row in range(len(table) - 1, 0, -1):
        is_note = _FOOTNOTE.fullmatch(labels[row]) and len(filled(row)) == 1 < len(table.columns)
        if not (other[row] or is_note or re.match("(?i)(source|notes?):", labels[row])):
            break
        other[row] = True
    if named := listing(filter(None, labels[other]), 10):
        table.notes.append(f"Left out of {table.name} as summaries or notes: {named}.")
    if has_units:
        other[0], table.units = True, filled(0)
        table.notes.append(f"Line {table.line(0)} of {table.name} was left out as a row of units.")
    for name in table.columns[:20]:
        if key(name).startswith("cas") and (
            dates := listing(x for x in table.text(name) if _DATE.fullmatch(x))
        ):
            table.notes.append(
                f"In the column {name!r}, {dates} may be CAS numbers that Excel made into dates."
            )
    if other.any():
        table.cells = table.cells[~other]


def _summaries(labels: NDArray, keep: Collection[str]) -> NDArray:
    """A row such as Total is a summary wherever it stands. One such as MAX must be in a block with those."""
    kinds, kept = list(map(kind, labels)), set(map(key, keep))
    rows = [row for row, known in enumerate(kinds) if known and key(labels[row]) not in kept]
    found = np.zeros(len(labels), bool)
    for row in rows + rows[::-1]:
        beside = found[max(row - 1, 0) : row + 2].any()
        found[row] = kinds[row] in ("summary", "summary_row") or (kinds[row] == "statistic" and beside)
    # A column that repeats its values holds classes, and "average" may be one of them.
    return found & (2 * len(set(labels[:1000])) > len(labels[:1000]))
