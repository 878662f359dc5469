"""Rows that are not data: units, summaries, a repeated header, and notes under the table."""

import re
from collections.abc import Collection
from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankwise.checks import listing
from rankwise.tables.cells import parse_cells
from rankwise.tables.headings import key, kind
from rankwise.tables.table import Table

_FOOTNOTE = re.compile(r"[#*†`].*|[A-Za-z ]+(:| =) .+|(\S+ ){3,}\S+\.|(\S+ ){7,}.+")
_SOURCE = re.compile("(?i)(source|notes?):")
_UNITS_LABEL = re.compile(r"(?i)-?|units?:?|\([^()]*\)|\[[^][]*\]")  # in the column of names
# Words that may name a summary, as in "Control total". Each group has the name of its method in pandas.
_STATISTIC = re.compile(
    r"(?i)\b(?:(?P<sum>(?:sub)?totals?|sum)|(?P<mean>mean|average|avg)|(?P<median>median)|(?P<min>min)"
    r"|(?P<max>max)|(?P<std>sd|std|stdev)|(?P<sem>sem?)|(?P<var>var)|(?P<count>^n$|count))\b"
)


def leave_out_other_rows(table: Table, header: str, keep: Collection[str]) -> None:
    """Leave out every row that is not data, with a note. Rows named in `keep` stay."""

    def filled(row: str) -> list[str]:
        return [cell.strip() for cell in row.split(table.separator) if cell.strip()]

    names, rows = table.text(table.label_column()), table.rows.to_numpy()
    labels = names.to_numpy(copy=True)
    # A row with no name goes by its first word, since Total may be in another column.
    labels[names == ""] = [filled(row)[0] for row in rows[names == ""]]
    other, headings = _summaries(table, labels, keep), filled(header)
    for at in np.flatnonzero(pd.Index(labels, object).isin(headings)):  # the header may be repeated
        other[at] |= filled(rows[at]) == headings
    for row in range(len(table) - 1, 0, -1):
        is_alone = len(filled(rows[row])) == 1 < len(table.columns)
        if not (other[row] or _SOURCE.match(labels[row]) or (is_alone and _FOOTNOTE.fullmatch(labels[row]))):
            break
        other[row] = True
    if other.any():
        table.notes.append(f"Left out of {table.name} as summaries or notes: {listing(labels[other], 10)}.")
    if _UNITS_LABEL.fullmatch(names[0]):
        first = table.texts(table.columns, [0]).iloc[0]
        if np.isnan(parse_cells(first.to_numpy())[0]).all():
            other[0], table.units = True, first[first != ""].to_dict()
            table.notes.append(f"Line {table.line(0)} of {table.name} was left out as a row of units.")
    table.rows = table.rows[~other]


def _summaries(table: Table, labels: NDArray, keep: Collection[str]) -> NDArray:
    """A row such as Total is a summary wherever it stands. One such as MAX or "Xylenes, total" may be data.

    That is a summary only in a block with other summaries, or if the arithmetic shows it to be one.
    """
    found = np.zeros(len(labels), bool)
    if 2 * len(set(labels[:1000])) <= len(labels[:1000]):  # these are classes, and "average" may be one
        return found
    claims, doubtful, kept = {}, [], set(map(key, keep))
    for row, name in enumerate(labels):
        if name[-1:].isdigit() or (kept and key(name) in kept):  # most genes end in a digit
            continue
        known = kind(name)
        if known in ("summary", "summary_row"):
            found[row] = True
        elif word := _STATISTIC.search(name):
            claims[row] = word.lastgroup
        if known == "statistic":
            doubtful.append(row)
    if claims:
        found[_proven(table, pd.Series(claims), found)] = True
    for row in doubtful + doubtful[::-1]:
        found[row] = found[max(row - 1, 0) : row + 2].any()
    return found


def _proven(table: Table, claims: pd.Series, summaries: NDArray) -> list[int]:
    """The rows that hold the statistic that they claim, of all the data or of the block above them."""
    unknown = (name for name in table.columns[len(table.row_numbers()) : 20] if not kind(name))
    enough = max(2, 40_000 // len(table))  # in a long table, a few columns are proof enough
    cells = table.texts(list(islice(filter(table.has_numbers, unknown), enough))).to_numpy()
    values, is_other = (
        pd.DataFrame(parse_cells(cells, table.mark, table.gaps)[0]),
        pd.Series(summaries, copy=True),
    )
    is_other[claims.index] = True
    # A block ends with a row that is not data.
    block, data = is_other.cumsum().shift(fill_value=0), values[np.isfinite(values)].mask(is_other)
    proven = []
    for statistic, rows in claims.groupby(claims).groups.items():
        stated = values.loc[rows]
        for expected in data.agg(statistic), data.groupby(block).transform(statistic).loc[rows]:
            agrees = np.isclose(stated, expected, rtol=0.01)  # which allows for rounding
            proven += list(rows[(agrees | stated.isna()).all(axis=1) & (agrees & (stated != 0)).any(axis=1)])
    return proven
