"""A large table of numbers, read row by row. It may also have words, such as classes or gene symbols."""

from collections.abc import Collection, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rankwise.cells import GAPS, NotANumber, as_floats, as_typed, decimal_mark, fold, is_number
from rankwise.files import PathLike
from rankwise.rows import open_rows, split_header
from rankwise.runs import progress

MAX_CELLS = 250_000_000


class Matrix(NamedTuple):
    """`beside` describes the rows of `numbers`, and `above` its columns."""

    numbers: pd.DataFrame
    beside: pd.DataFrame
    above: pd.DataFrame

    def turned(self) -> "Matrix":
        return Matrix(self.numbers.T, self.above, self.beside)


def read_matrix(path: PathLike, as_text: Collection[str] = ()) -> Matrix:
    """Split a table whose first column holds names. Rows and columns named in `as_text` count as words."""
    path, separator, rows = open_rows(path, MAX_CELLS)
    names, body = split_header(rows, path, separator)
    head = list(islice(body, max(20, 200_000 // len(names))))
    as_text = {fold(name) for name in as_text if name}
    first = min(next(at for at, cell in enumerate(cells) if cell.strip()) for _, cells in head)
    leading = [cells[first].strip() for _, cells in head]
    if not _count(leading)[0] and any(is_number(cell) and not cell.isdigit() for cell in leading):
        raise ValueError(f"{path.name} starts with a column of values; put the names of the rows first")
    unnamed = [at for at in range(len(names)) if at != first and not names[at]]
    worded: list[int] = []
    numeric: list[int] = []
    for at in (at for at in range(first + 1, len(names)) if names[at]):
        words, numbers = _count([cells[at] for _, cells in head[:200]])
        (worded if words > numbers or fold(names[at]) in as_text else numeric).append(at)
    if not numeric:
        raise ValueError(
            f"{path.name} has no column of numbers; separate columns by commas, semicolons or tabs"
        )
    in_one_run = numeric[-1] - numeric[0] == len(numeric) - 1  # the usual case, in which a slice is quicker
    numbers_of: Any = itemgetter(slice(numeric[0], numeric[-1] + 1)) if in_one_run else itemgetter(*numeric)
    mark = decimal_mark(chain(*(numbers_of(cells) for _, cells in head)), path.name, separator)
    index, beside, above = [], [], []
    values = bytearray()  # grows in place, where a list of rows would need the memory twice
    for line, cells in progress(chain(head, body), f"Reading {path.name}"):
        if stray := [at for at in unnamed if cells[at].strip()]:
            raise ValueError(f"{path.name}, line {line}: column {stray[0] + 1} has a value but no name")
        name, own = as_typed(cells[first]), numbers_of(cells)
        if not name:
            raise ValueError(f"{path.name}, line {line} has no name in its first column")
        try:
            row = None if fold(name) in as_text else as_floats(own, mark)
        except NotANumber as error:
            if _count(own)[1] or len(own) == 1 or own == numbers_of(names):
                column = names[numeric[error.position]]
                raise ValueError(f"{path.name}, line {line}, column {column!r}: {error}") from None
            row = None
        if row is None:
            above.append([name, *map(as_typed, own)])
        else:
            index.append(name)
            values += row.tobytes()
            beside.append([as_typed(cells[at]) for at in worded])
    if not values:
        raise ValueError(f"{path.name} has no row of numbers")
    columns, headings = [names[at] for at in numeric], [names[at] for at in worded]
    counted = not names[first] and index[1:] == [str(n + (index[0] == "1")) for n in range(1, len(index))]
    if counted and worded[:1] == [first + 1] and len({row[0] for row in beside}) == len(index) > 1:
        # R and pandas number the rows in a column of their own, before the real names.
        index, headings = [row.pop(0) for row in beside], headings[1:]
    return Matrix(
        pd.DataFrame(np.frombuffer(values).reshape(len(index), -1), index, columns, copy=False),
        pd.DataFrame(beside, index, headings, dtype=object),
        pd.DataFrame([row[1:] for row in above], [row[0] for row in above], columns, dtype=object).T,
    )


def _count(cells: Sequence[str]) -> tuple[int, int]:
    """How many cells are words, and how many are numbers."""
    filled = [text for text in map(str.strip, cells) if text.casefold() not in GAPS]
    numbers = sum(map(is_number, filled))
    return len(filled) - numbers, numbers
