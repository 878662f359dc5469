"""The rows under a header, parsed by pandas in blocks, several at once."""

import csv
import io
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate, islice
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.errors import ParserError

from rankwise.runs import progress
from rankwise.tables.cells import as_numbers
from rankwise.tables.source import count_bytes

BLOCK_BYTES, BLOCK_ROWS = 2**23, 250  # a block has about this many of one, and more of the other
WORKERS = min(4, os.cpu_count() or 1)
VERY_WIDE = 500  # columns a row, past which pandas spends longer on the columns than on their cells
_USUAL_GAPS = ["", "NA", "NaN", "nan", "null"]  # other words take a slower way


class Cells(NamedTuple):
    """The numeric columns, with `unread` marking other text in them; and the worded ones, unstripped."""

    values: NDArray
    unread: NDArray
    words: NDArray


@dataclass
class Parser:
    """`numeric` and `worded` are the positions of columns to keep. A row past `width` is a ParserError."""

    width: int
    numeric: list[int]
    worded: list[int]
    separator: str
    mark: str = "."
    is_geo: bool = False  # GEO leaves quotes open and carriage returns in cells, so neither means anything

    def parse(self, file: BinaryIO, n_lines: int, n_bytes: int, label: str) -> Cells:
        """The rest of a UTF-8 file, which has at most `n_lines`."""
        values = np.empty((n_lines, len(self.numeric)), order="F")
        unread, words = np.zeros(values.shape, bool), np.empty((n_lines, len(self.worded)), object)
        size = max(BLOCK_BYTES, BLOCK_ROWS * n_bytes // max(n_lines, 1))
        if size < n_bytes:  # the same number of equal blocks for each worker
            size = n_bytes // (WORKERS * max(1, round(n_bytes / size / WORKERS))) or 1
        blocks = iter(lambda: self._next_block(file, size), b"")
        batches = iter(lambda: list(islice(blocks, WORKERS)), [])  # so that the file is never all in memory

        def store(part: Cells, start: int, end: int) -> None:
            values[start:end], words[start:end] = part.values, part.words
            if part.unread.any():
                unread[start:end] = part.unread

        ends = [0]
        with ThreadPoolExecutor(WORKERS) as pool:
            for batch in progress(batches, label, max(1, n_bytes // size // WORKERS)):
                parts = list(pool.map(self._parse_block, batch))
                ends = list(accumulate((len(part.values) for part in parts), initial=ends[-1]))
                list(pool.map(store, parts, ends, ends[1:]))
        return Cells(values[: ends[-1]], unread[: ends[-1]], words[: ends[-1]])

    def _next_block(self, file: BinaryIO, size: int) -> bytes:
        """Whole rows. After an odd number of quotes, a line break may lie inside a cell."""
        start = file.tell()
        file.seek(start + size)
        length = size + len(file.readline())
        file.seek(start)
        lines = [file.read(length)]
        n_quotes = count_bytes(lines[0], b'"') if b'"' in lines[0] and not self.is_geo else 0
        while n_quotes % 2 and lines[-1]:
            lines.append(file.readline())
            n_quotes += lines[-1].count(b'"')
        return b"".join(lines)

    def _parse_block(self, block: bytes) -> Cells:
        if not block.isascii():  # a stray byte stays legible, as an escape
            block = block.decode(errors="backslashreplace").encode()
        dialect: dict[str, Any] = {
            "delimiter": self.separator,
            "quoting": csv.QUOTE_NONE if self.is_geo else csv.QUOTE_MINIMAL,
            "skipinitialspace": self.separator != " "
            and not self.is_geo
            and b'"' in block
            and b' "' in block,
        }
        if not self.is_geo and self.width > VERY_WIDE and block.count(b"\n") < self.width / VERY_WIDE:
            rows = list(csv.reader(io.StringIO(block.decode(), None), **dialect))
            if max(map(len, rows)) > self.width:
                raise ParserError("a row is too long")
            cells = np.array([row + [""] * (self.width - len(row)) for row in rows], object)
            return Cells(*as_numbers(cells[:, self.numeric], self.mark), cells[:, self.worded])
        frame = pd.read_csv(
            io.BytesIO(block),
            names=range(self.width),
            converters=dict.fromkeys(
                self.worded, " ".__add__
            ),  # the space keeps the name NA from being a gap
            decimal=self.mark,
            na_values=_USUAL_GAPS,
            keep_default_na=False,
            skip_blank_lines=self.is_geo,
            low_memory=False,
            lineterminator="\n" if self.is_geo else None,
            **dialect,
        )
        if not isinstance(frame.index, pd.RangeIndex):  # pandas takes a long first row's surplus for an index
            raise ParserError("a row is too long")
        return Cells(*self._numbers(frame[self.numeric]), frame[self.worded].to_numpy(object))

    def _numbers(self, frame: pd.DataFrame) -> tuple[NDArray, NDArray]:
        """pandas leaves a column as text if any of its cells is not a plain number."""
        is_text = np.array([dtype.kind not in "fiu" for dtype in frame.dtypes], bool)
        unread = np.zeros(frame.shape, bool)
        if not is_text.any():
            return frame.to_numpy(float), unread
        values = np.empty(frame.shape, order="F")
        values[:, ~is_text] = frame.loc[:, ~is_text].to_numpy(float)
        cells = np.frompyfunc(str, 1, 1)(frame.loc[:, is_text].to_numpy(object, na_value=""))
        values[:, is_text], unread[:, is_text] = as_numbers(cells, self.mark)
        return values, unread
