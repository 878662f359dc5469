"""From rows to columns, as text or as numbers.

A row is one string, with a separator between its cells and no quotes. That is as compact as the file, and it
keeps every cell as it was typed. Columns are known by their places, counted from 0.
"""

import csv
import io
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankwise.runs import progress
from rankwise.tables.cells import GAPS, as_typed, parse_cells

UNIT_SEPARATOR = "\x1f"  # an ASCII control character, for cells that may hold any other separator
BLOCK_CELLS, BLOCK_ROWS = 2**20, 300  # pandas parses about this many cells at once, or this many wide rows


def cells_at(rows: Iterable[str], separator: str, places: Sequence[int]) -> Iterator[str]:
    """The cells at these places, row by row. A short row has blanks at its end."""
    reach = max(places, default=0) + 1
    for row in rows:
        cells = row.split(separator, reach)
        for place in places:
            yield as_typed(cells[place]) if place < len(cells) else ""


def text_at(rows: Collection[str], separator: str, places: Sequence[int]) -> NDArray:
    """The same cells as an array."""
    return np.fromiter(cells_at(rows, separator, places), object).reshape(len(rows), len(places))


def numbers_at(
    rows: Sequence[str], separator: str, places: list[int], mark: str = ".", gaps: Collection[str] = GAPS
) -> tuple[NDArray, NDArray]:
    """The values that `parse_cells` would find in `text_at`, and its mask of other text, but faster.

    pandas parses blocks of rows, on every core. Only a column of a block that has words is left as text.
    """
    values = np.empty((len(rows), len(places)), order="F")
    unread = np.zeros(values.shape, bool)
    reach = max(places, default=0) + 1

    def parse(start: int, end: int) -> None:
        # A first row of zeros gives pandas the width, and keeps it from reading True and False as numbers.
        lines = [separator.join("0" * reach), *(row.replace("\n", " ") for row in rows[start:end])]
        block = pd.read_csv(
            io.BytesIO("\n".join(lines).encode()),
            sep=separator,
            lineterminator="\n",
            quoting=csv.QUOTE_NONE,
            header=None,
            usecols=places or [0],
            decimal=mark,
            na_values=["", "NA", "NaN", "nan", "null"],
            keep_default_na=False,
            skip_blank_lines=False,
            low_memory=False,
        ).copy()[places][1:]  # the copy joins the columns into one array, which makes the next steps quick
        is_text = np.array([dtype.kind == "O" for dtype in block.dtypes], bool)
        values[start:end, ~is_text] = block.loc[:, ~is_text]
        text = block.loc[:, is_text].to_numpy(object)
        values[start:end, is_text], _, unread[start:end, is_text] = parse_cells(text, mark, gaps)

    # The first block is small, since a row of classes at its top turns all its columns into text.
    step = max(BLOCK_ROWS, BLOCK_CELLS // reach)
    edges = [0, *range(BLOCK_CELLS // 200 // reach or step, len(rows), step), len(rows)]
    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        list(progress(pool.map(parse, edges, edges[1:]), "Reading the table", len(edges) - 1))
    return values, unread
