"""A file or worksheet as rows."""

import csv
import gzip
import io
import re
import zlib
from array import array
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice, repeat
from pathlib import Path

import numpy as np
import pandas as pd

from rankwise.tables.body import UNIT_SEPARATOR
from rankwise.tables.workbook import worksheet_rows

BYTES_PER_CELL = 20  # turns a limit on cells into a limit on size, which can be checked before reading
MAX_COLUMNS = 2_000_000


class Source:
    """The `rows` of a file or worksheet that are not empty, indexed by the line on which each starts.

    `delimiter` is the file's separator. It is also the `separator` of the rows, unless the file has quotes.
    `width` is the number of cells in the longest row, and `quoted` has the lines that start with a quote.
    """

    def __init__(
        self, path: Path, worksheet: str, max_cells: int, max_rows: int | None, notes: list[str]
    ) -> None:
        self.path, self.worksheet, self.notes = path, worksheet, notes
        self.delimiter = self.separator = UNIT_SEPARATOR
        self.quoted: set[int] = set()
        found = worksheet_rows(path, worksheet, notes) if worksheet else self._text_rows(max_cells)
        has_content = re.compile(rf"[^\s{self.separator}]").search
        rows, lines, self.width = [], array("q"), 0  # a list of numbers would scatter the memory of the rows
        for line, row in islice(found, max_rows):
            if has_content(row):
                rows.append(row)
                lines.append(line)
                self.width = max(self.width, row.count(self.separator) + 1)
            if self.width > MAX_COLUMNS or self.width * len(rows) > max_cells:
                raise ValueError(
                    f"{path.name} is past the limit of {max_cells:,} cells, or has a line past the limit of "
                    f"{MAX_COLUMNS:,}. Keep only the rows and columns that you need."
                )
        self.rows = pd.Series(rows, np.array(lines), object)

    def _text_rows(self, max_cells: int) -> Iterator[tuple[int, str]]:
        content = as_utf8(unpack(self.path, max_cells * BYTES_PER_CELL))
        if b"\0" in content:
            raise ValueError(
                f"{self.path.name} is not a text table or an .xlsx workbook. Save it as one of those."
            )
        self.delimiter = _delimiter(content[: 2**18].decode(errors="ignore"))
        file = io.TextIOWrapper(io.BytesIO(content), "utf-8")  # which knows every kind of line end
        lines = enumerate(map(str.rstrip, file, repeat("\n")), 1)
        if b'"' in content:
            return self._unquoted(lines)
        self.separator = self.delimiter
        return lines

    def _unquoted(self, lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
        """The csv module is slow, so it gets only the part of each line that has quotes."""
        split = partial(
            csv.reader, delimiter=self.delimiter, skipinitialspace=self.delimiter != " ", strict=True
        )
        try:
            for number, line in lines:
                start, quote, rest = line.rpartition('"')
                row = rest.replace(self.delimiter, UNIT_SEPARATOR)
                if start.count('"') % 2 and rest[:1] in f" {self.delimiter}":  # the last quote closes a cell
                    row = UNIT_SEPARATOR.join(next(split([start + quote]))) + row
                elif quote:  # it opens one, which may go on in the next lines, or it is misplaced
                    row = UNIT_SEPARATOR.join(next(split(chain([line], ("\n" + more for _, more in lines)))))
                if line.startswith('"'):
                    self.quoted.add(number)
                yield number, row
        except csv.Error as error:
            raise ValueError(f"{self.path.name}, line {number}: look for an open quote ({error}).") from None


def blocks(path: Path, size: int = 2**20) -> Iterator[bytes]:
    """The bytes of a file, unpacked if it is gzipped."""
    try:
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek().startswith(b"\x1f\x8b") else file
            while block := stream.read(size):
                yield block
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{path.name} is cut short or damaged: {error}") from None


def unpack(path: Path, max_bytes: int) -> bytes:
    """The whole of a file, unpacked if it is gzipped. Reading stops as soon as it passes the limit."""
    size, parts = path.stat().st_size, []
    for block in blocks(path, min(size, max_bytes) + 2**20):  # a plain file arrives in one piece
        parts.append(block)
        if sum(map(len, parts)) > max_bytes:
            raise ValueError(
                f"{path.name} is past the limit of {max_bytes // 10**6:,} MB. Read a part of it."
            )
    return b"".join(parts)


def as_utf8(content: bytes) -> bytes:
    """Recode text from the encoding that its byte-order mark gives, or else from UTF-8 or Windows-1252."""
    if content.isascii():
        return content
    from bs4 import UnicodeDammit  # slow to import

    return str(UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup).encode()


def _delimiter(start: str) -> str:
    """The one that gives most rows the same width. On a draw the comma loses, as it is a decimal mark too."""
    agreeing = {}
    for separator in "\t;,| ":
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            rows = csv.reader(io.StringIO(start, newline=None), delimiter=separator)
            widths.update(len(row) for row in islice(rows, 200) if len(row) > 1 and row[0][:1] != "#")
        agreeing[separator] = max(widths.values(), default=0)
    agreeing[" "] //= 2  # ordinary text has spaces too
    return max(agreeing, key=agreeing.__getitem__)
