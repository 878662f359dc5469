"""From the rows of a file to named columns. A small file is kept as text, and pandas parses a large one."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from rankwise.checks import casefold
from rankwise.tables.body import parse_body
from rankwise.tables.cells import as_typed, decimal_mark, marks, parse_cells, tidy
from rankwise.tables.header import HEADER_WITHIN, find_header
from rankwise.tables.headings import kind
from rankwise.tables.source import Row, Source
from rankwise.tables.table import Table

SMALL_ROWS, SMALL_BYTES = 2000, 2**18
_TOO_LONG = (
    "{}, line {} has more cells than the header. Name every column, and put quotes around text or numbers "
    "that hold the separator."
)


class NoTable(ValueError):
    """A file or worksheet is empty, or holds only a remark."""


def make_table(source: Source, header_line: int, decimal: str, as_text: Collection[str]) -> Table:
    """The table under the header, with all its rows. The arguments are those of `read`."""
    rows = (row for row in source.rows() if row.line >= header_line)
    head = _head(rows)
    at = find_header(source, head) if head[1:] and not header_line else 0
    if not head[at + 1 :]:
        raise NoTable(f"{source.name} holds no table: it has no rows under a header.")
    width = max(len(row.cells) for row in head[at:])
    source.check_size(source.content.count(b"\n") * width)
    header, later = head[at], source.later_rows(head[-1].end) if is_large(head) else []
    first = as_frame(head[at:] + later, width).to_numpy().T  # some cells of each column, under its heading
    # The first rows have the first say, so that a later row with the other mark is the one that is refused.
    evidence = (
        cells[1:end] for end in (len(head) - at, None) for cells in first[1:500] if not kind(cells[0])
    )
    mark, ambiguous = decimal_mark(evidence, source.separator, [] if decimal else source.notes)
    if source.worksheet and "," not in ambiguous:  # the true numbers of a worksheet always have a point
        decimal = mark
    mark, wanted = decimal or mark, set(map(casefold, as_text))
    parsed = None
    if is_large(head):
        text = [0, *(place for place in range(1, width) if _is_text(first[place], wanted))]
        parsed = _parse_large(source, head[at:], width, text, mark)
    body, words = parsed or (as_frame([*head[at:], *rows], width)[1:], as_frame([], width))
    places, headings = _name_columns(source, header.cells, body, keep_empty=bool(header_line))
    body, words = (part.iloc[:, places].set_axis(list(headings), axis=1) for part in (body, words))
    above = [row.cells for row in head[:at]]
    return Table(source.path, body, words, headings, above, source.notes, mark, "" if decimal else ambiguous)


def _parse_large(
    source: Source, head: list[Row], width: int, text: list[int], mark: str
) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    """The `cells` and `words` of a Table, or None if pandas cannot split the rows."""
    header, content = head[0], source.content
    # A row of classes or units would turn every column into text, so pandas starts below such rows.
    numeric = np.delete(np.arange(width), text)
    start = header.end
    worded = []
    for row in head[1:HEADER_WITHIN]:
        cells = as_frame([row], width).to_numpy()[0, numeric]
        if any(map(marks, cells)) or not np.isnan(parse_cells(cells)[0]).all():
            break
        worded.append(row)
        start = row.end
    spaced = source.separator != " " and b'"' in content
    try:
        body = parse_body(
            content, start, source.separator, width, text, len(worded), decimal=mark, skipinitialspace=spaced
        )
    except pd.errors.ParserError:
        for row in source.rows():  # find the line at fault, without holding every cell in memory
            if row.line > header.line and "".join(row.cells[width:]).strip():
                raise ValueError(_TOO_LONG.format(source.name, row.line)) from None
        return None
    words, line = as_frame(worded, width), content.count(b"\n", 0, start) + 1
    body.index = np.r_[words.index.to_numpy(int), line : line + len(body) - len(words)]
    if worded:
        body.loc[words.index, text] = words[text]
    return body, words


def as_frame(rows: list[Row], width: int) -> pd.DataFrame:
    """The text of some rows, indexed by line. Short rows are filled with blanks."""
    cells = np.array([(row.cells + [""] * width)[:width] for row in rows], object).reshape(-1, width)
    return pd.DataFrame(cells, [row.line for row in rows], dtype=object)


def is_large(head: list[Row]) -> bool:
    return len(head) > (HEADER_WITHIN if head[-1].end > SMALL_BYTES else SMALL_ROWS)


def _head(rows: Iterator[Row]) -> list[Row]:
    """All the rows of a small file, or the first rows of a large one."""
    head = []
    for row in rows:
        head.append(row)
        if is_large(head):
            break
    return head


def _is_text(cells: np.ndarray, wanted: set[str]) -> bool:
    """Whether a column of a large file is kept as text, judging by its heading and its first cells."""
    return bool(kind(cells[0])) or cells[0].strip().casefold() in wanted or not any(map(marks, cells[1:]))


def _name_columns(
    source: Source, header: list[str], body: pd.DataFrame, keep_empty: bool
) -> tuple[list[int], dict[str, str]]:
    """The places of the columns that are kept, and a name of its own for each, with its heading."""
    places, headings = [], dict[str, str]()
    for place in range(body.shape[1]):
        heading = " ".join(as_typed(header[place]).split()) if place < len(header) else ""
        filled = [] if heading else body.index[tidy(body[place].to_numpy()) != ""]
        if len(filled) and place >= len(header) and not source.worksheet:
            raise ValueError(_TOO_LONG.format(source.name, filled[0]))
        if heading or len(filled) or keep_empty:
            name = heading or f"column {place + 1}"
            while name in headings:
                name += f" ({place + 1})"
            headings[name] = heading
            places.append(place)
    return places, headings
