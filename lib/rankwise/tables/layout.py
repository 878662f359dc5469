"""Where the header is and what it names, as the head of a file shows."""

import re
from statistics import median_high
from typing import NamedTuple

from rankwise.checks import listing
from rankwise.tables.cells import as_typed, is_number
from rankwise.tables.headings import is_naming, names_people
from rankwise.tables.source import Row, Source

HEAD_ROWS, HEAD_CELLS = 1000, 5000
HEADER_WITHIN = 50  # rows
GCT = re.compile(r"#1\.[23]")  # the first line of a GCT file; the second gives its size


class NoTable(ValueError):
    """A file or worksheet is empty, or holds only a remark."""


class Layout(NamedTuple):
    """The column names, blank where there is none; the rows above them; and the first rows below."""

    names: list[str]
    above: list[Row]
    line: int
    below: list[Row]


def head(source: Source, after_line: int = 0, max_cells: int = HEAD_CELLS) -> list[Row]:
    """The first rows that are not empty."""
    rows, n_cells = [], 0
    for line, cells in source.rows(after_line):
        if any(map(str.strip, cells)):
            rows.append((line, [as_typed(cell) for cell in cells]))
            n_cells += len(cells)
        if len(rows) == HEAD_ROWS or (
            n_cells > max_cells and len(rows) >= (8 if is_number(cells[-1]) else 50)
        ):
            break
    return rows


def find_layout(source: Source, header_line: int | None) -> Layout:
    rows, notes = head(source, (header_line or 1) - 1), source.notes
    if not rows:
        raise NoTable(f"{source.name} holds no table")
    is_gct = bool(GCT.fullmatch(rows[0][1][0])) and len(rows) > 2
    at = 0 if header_line else 2 if is_gct else _header_at([cells for _, cells in rows[:HEADER_WITHIN]])
    layout = Layout(rows[at][1], rows[:at], rows[at][0], rows[at + 1 :])
    if not layout.below:
        raise NoTable(f"{source.name} has no rows under its header on line {layout.line}")
    if header_line or is_gct:
        return layout
    if layout.above:
        titles = listing((" ".join(cells).strip()[:40] for _, cells in layout.above), 3)
        notes.append(f"The header of {source.name} is on line {layout.line}. Left out above it: {titles}.")
    if not source.worksheet and _lacks_first_name(source, layout):
        notes.append(f"The header of {source.name} is one cell short, as R writes it over row names.")
        return layout._replace(names=["", *layout.names])
    if _holds_values(layout.names):
        raise ValueError(
            f"{source.name}, line {layout.line} holds values; add a header that names the columns, "
            "or if this is the header, call its first column 'name'"
        )
    return layout


def _header_at(rows: list[list[str]]) -> int:
    """Titles stop short of the last column, and comments start with #."""
    reach = [next(n for n in range(len(cells), 0, -1) if cells[n - 1]) for cells in rows]
    plain = [at for at, cells in enumerate(rows) if not cells[0].startswith("#")] or [0]
    width = median_high([reach[at] for at in plain if reach[at] > 1] or [1])
    at = next(at for at in plain if reach[at] >= width)
    has_numbers = any(map(is_number, rows[at][1:]))
    wide_comments = [n for n in range(at) if reach[n] >= width]
    is_lone = len(wide_comments) == 1 and not rows[at - 1][0].startswith("# ")
    if at - 1 in wide_comments and (has_numbers or is_lone):
        return at - 1  # some programs start the header itself with #
    first, *others = rows[at]
    if not first or is_naming(first):
        return at
    below = rows[at + 1 :]
    heads_names = len(below) > 1 and is_naming(below[0][0]) and not names_people(below[0][0])
    if heads_names and not any(map(is_number, below[0])):
        return at + 1  # a title that happens to be as wide as the table
    if at - 1 in plain and reach[at - 1] == width - 1:
        recurs = any(cell in cells for cell in others[:1] for cells in below)
        if has_numbers or recurs or len(rows[at - 1]) == width - 1 > 1:
            return at - 1  # this row holds data, so the one above is a header that lacks a name
    return at


def _lacks_first_name(source: Source, layout: Layout) -> bool:
    """R writes no heading over its row names. Rows that end in a separator are one cell longer too."""
    names, rows = layout.names, [cells for _, cells in layout.below if len(cells) > 1]
    if not rows or not names[0] or any(len(cells) != len(names) + 1 for cells in rows):
        return False
    if any(cells[-1] for cells in rows):
        return True
    with source.open(layout.below[0][0] - 1) as file:
        quoted = file.read(1) == b'"'
    if is_naming(names[0]):
        return quoted and rows[0][0] == "1" and not is_number(rows[0][1])
    if not quoted and source.separator in "\t ":
        raise ValueError(
            f"{source.name}: the rows have one cell more than the header on line {layout.line}, and their "
            "last is empty. Give the first column a heading, or remove the separator that ends each row"
        )
    return quoted


def _holds_values(names: list[str]) -> bool:
    """Whole numbers are common as sample names. Decimals are names only beside a heading such as "name"."""
    first, others = names[0], [name for name in names[1:] if name]
    if not first or is_naming(first):
        return False
    numbers = list(filter(is_number, others))
    are_names = all(map(str.isdigit, numbers)) and len(set(numbers)) == len(numbers) > 1
    return 2 * len(numbers) > len(others) and not are_names
