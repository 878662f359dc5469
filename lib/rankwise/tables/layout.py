"""From the rows of a file to named columns. A small file is kept as text, and pandas parses a large one."""

from collections.abc import Collection
from contextlib import suppress
from itertools import zip_longest

import numpy as np
import pandas as pd

from rankwise.checks import casefold
from rankwise.tables.body import parse_body
from rankwise.tables.cells import as_typed, decimal_mark, marks
from rankwise.tables.header import HEADER_WITHIN, find_header
from rankwise.tables.headings import kind
from rankwise.tables.source import Row, Source
from rankwise.tables.table import Table, tidy

SMALL_BYTES = 2**18


class NoTable(ValueError):
    """A file or worksheet is empty, or holds only a remark."""


def is_large(head: list[Row]) -> bool:
    return len(head) > HEADER_WITHIN and head[-1].end > SMALL_BYTES


def as_frame(rows: list[Row]) -> pd.DataFrame:
    """The text of some rows, indexed by line. Short rows are filled with blanks."""
    columns = list(zip_longest(*(row.cells for row in rows), fillvalue=""))
    return pd.DataFrame(np.array(columns, object).T, [row.line for row in rows], dtype=object)


def make_table(source: Source, header_line: int | None, decimal: str, as_text: Collection[str]) -> Table:
    name, rows, head = source.path.name, (row for row in source.rows() if row.line >= (header_line or 0)), []
    for row in rows:
        head.append(row)
        if is_large(head) and not source.max_rows:
            break
    if not head:
        raise NoTable(f"{name} holds no table.")
    at = 0 if header_line else find_header(source, head)
    header = head[at]
    if header is head[-1]:
        raise NoTable(f"{name} has no rows under its header on line {header.line}.")
    source.check_size("\n", max(len(row.cells) for row in head))
    columns = list(zip_longest(*(row.cells for row in head[at:]), fillvalue=""))  # each with its heading
    evidence = (column[1:] for column in columns[1:500] if not kind(column[0]))
    mark, ambiguous = decimal_mark(evidence, source.separator)
    if source.worksheet and "," not in ambiguous:  # the true numbers of a worksheet always have a point
        decimal = mark
    cells = None
    if is_large(head) and not source.max_rows:
        wanted = set(map(casefold, as_text))
        words = {
            place
            for place, column in enumerate(columns)
            if not place
            or kind(column[0])
            or casefold(column[0]) in wanted
            or not any(map(marks, column[1:]))
        }
        with suppress(pd.errors.ParserError):
            cells = parse_body(
                source.content, header.end, source.separator, len(columns), words, decimal or mark
            )
            cells.index += source.content.count(b"\n", 0, header.end) + 1
    if cells is None:
        # A large file that pandas refuses is read in this way too, which finds the line at fault.
        cells = as_frame([*head[at:], *rows]).iloc[1:]
    headings: dict[str, str] = {}
    for place, typed in zip_longest(cells.columns, header.cells, fillvalue=""):
        heading = " ".join(as_typed(typed).split())
        filled = [] if heading else cells.index[tidy(cells[place].to_numpy()) != ""]
        if len(filled) and place >= len(header.cells) and not source.worksheet:
            raise ValueError(
                f"{name}, line {filled[0]} has more cells than the header. Name every column, and put quotes "
                "around text or numbers that hold the separator."
            )
        if not (heading or len(filled) or header_line):
            del cells[place]
            continue
        label = heading or f"column {place + 1}"
        while label in headings:
            label += f" ({place + 1})"
        headings[label] = heading
    above = [row.cells for row in head[:at]]
    cells = cells.set_axis(list(headings), axis=1)
    return Table(
        source.path, cells, headings, above, source.notes, decimal or mark, "" if decimal else ambiguous
    )
