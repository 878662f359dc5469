"""Find the header among the first rows of a file."""

from statistics import median_high

from rankwise.checks import listing
from rankwise.tables.cells import marks
from rankwise.tables.headings import NAMING, kind
from rankwise.tables.source import Source

HEADER_WITHIN = 50  # rows
GCT = ("#1.2", "#1.3")  # the first line of a GCT file; the second gives its size


def find_header(source: Source) -> int:
    """The line of the header. If R wrote it one cell short, it gains a blank first cell."""
    rows = [list(map(str.strip, row.split(source.separator))) for row in source.rows.iloc[:HEADER_WITHIN]]
    at = _header_at(rows)
    header, line = rows[at], source.rows.index[at]
    place = f"{source.path.name}, line {line}"
    if at and rows[0][0] not in GCT:
        titles = listing((" ".join(cells).strip()[:40] for cells in rows[:at]), 3)
        source.notes.append(f"The header is at {place}. Left out above it: {titles}.")
    if _lacks_first_heading(source, header, rows[at + 1 :], line):
        source.notes.append(f"The header at {place} is one cell short, as R writes it over row names.")
        source.rows[line] = source.separator + source.rows[line]
    else:
        _check_header(header, place)
    return line


def _header_at(rows: list[list[str]]) -> int:
    """The header is the first row that reaches as far as most rows do, and that is not a comment."""
    if rows[0][0] in GCT:
        return min(2, len(rows) - 1)
    reach = [next(n for n in range(len(cells), 0, -1) if cells[n - 1]) for cells in rows]
    plain = [at for at, cells in enumerate(rows) if not cells[0].startswith("#")] or [0]
    width = median_high([reach[at] for at in plain if reach[at] > 1] or [1])
    at = next(at for at in plain if reach[at] >= width)
    first, *others = rows[at]
    if kind(first) in NAMING:
        return at
    for second in rows[at + 1 : at + 2]:
        if kind(second[0]) in ("name", "gene", "symbol") and all(second) and not any(map(marks, second)):
            return at + 1  # this row is a wide title, or it names groups of columns
    # If this row holds data, then the header is above it. It starts with #, or R wrote it one cell short.
    is_data = any(map(marks, others)) or any(cell in row for cell in others[:1] for row in rows[at + 1 :])
    return at - 1 if at and first and reach[at - 1] >= width - 1 and is_data else at


def _lacks_first_heading(source: Source, header: list[str], below: list[list[str]], line: int) -> bool:
    """R writes no heading over its row names. But rows that end in a separator are one cell longer too."""
    below = [cells for cells in below if len(cells) > 1]
    if source.worksheet or not header[0] or set(map(len, below)) != {len(header) + 1}:
        return False
    if any(cells[-1] for cells in below):
        return True
    quoted = line + 1 in source.quoted  # as R's row names are
    if kind(header[0]) in NAMING:
        return quoted and below[0][0] == "1" and not marks(below[0][1])
    if not quoted and source.delimiter in "\t ":
        raise ValueError(
            f"{source.path.name}: the rows have one cell more than the header on line {line}, "
            "and their last is empty. Give the first column a heading, or remove the separator that ends "
            "each row."
        )
    return quoted


def _check_header(header: list[str], place: str) -> None:
    """Numbers are names if they follow a heading such as "name", or if five or more count upwards."""
    if header[0] and kind(header[0]) not in {*NAMING, "target"}:
        numbers = list(filter(marks, header[1:]))
        are_names = numbers[4:] and numbers == sorted(filter(str.isdecimal, set(numbers)), key=int)
        if 2 * len(numbers) > sum(map(bool, header[1:])) and not are_names:
            raise ValueError(
                f"{place} holds values ({listing(header, 3)}). If the file has no header, add a header. "
                "If this is the header, call its first column 'name'."
            )
