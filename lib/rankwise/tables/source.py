"""A file or worksheet as UTF-8 text, and that text as rows of cells."""

import csv
import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rankwise.tables.workbook import as_csv

BYTES_PER_CELL = 20  # turns a limit on cells into a limit on size, which can be checked before reading
MAX_COLUMNS = 2_000_000
# The mark in a cell that starts as 2.2, 22.2 or 222.2. Starting with the mark makes the search quick.
_MARK_IN_NUMBER = r"\M(?:(?<=B\d.)|(?<=B\d\d.)|(?<=B\d{3}.))\d".replace("B", r'[\t;,| "]')


class Row(NamedTuple):
    """The cells of a row, the line on which it starts, and the byte at which it ends."""

    cells: list[str]
    line: int
    end: int


class Source:
    """The content of a file or worksheet that is within the limits, as UTF-8 with one kind of line end."""

    def __init__(
        self, path: Path, worksheet: str, max_cells: int, max_rows: int | None, notes: list[str]
    ) -> None:
        self.path, self.name, self.worksheet, self.notes = path, path.name, worksheet, notes
        self.max_cells = max_cells
        if worksheet:
            content = as_csv(path, worksheet, max_rows, notes, self.check_size)
        else:
            content = as_utf8(unpack(path, max_cells * BYTES_PER_CELL))
        if b"\0" in content:
            raise ValueError(
                f"{path.name} is not a text table or an .xlsx workbook. Save it as one of those."
            )
        self.content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content
        self.separator = "," if worksheet else _separator(self.content)
        if max_rows:
            self.content = self.content[: max((row.end for row in islice(self.rows(), max_rows)), default=0)]
        first_lines = islice(io.BytesIO(self.content), 60)  # which will be split however long they are
        widths = [line.count(self.separator.encode()) for line in first_lines]
        if max(widths, default=0) > MAX_COLUMNS:
            raise ValueError(
                f"{self.name} has a line past the limit of {MAX_COLUMNS:,} cells. Give each row a line."
            )
        self.check_size(sum(widths))

    def check_size(self, n_cells: int) -> None:
        if n_cells > self.max_cells:
            raise ValueError(
                f"{self.name} is past the limit of {self.max_cells:,} cells. "
                "Keep only the rows and columns that you need."
            )

    def rows(self) -> Iterator[Row]:
        """The rows that are not empty. This gives exact text and lines, but it is slower than pandas."""
        file, line, spaced = io.BytesIO(self.content), 1, self.separator != " "
        reader = csv.reader(
            map(bytes.decode, file), delimiter=self.separator, skipinitialspace=spaced, strict=True
        )
        try:
            for cells in reader:
                if any(map(str.strip, cells)):
                    yield Row(cells, line, file.tell())
                line = reader.line_num + 1
        except csv.Error as error:
            raise ValueError(f"{self.name}, line {line}: look for an open quote ({error}).") from None

    def later_rows(self, start: int) -> list[Row]:
        """Rows that may show the decimal mark: the first that hold one, and a few from all over the file."""
        content = self.content
        places = list(range(len(content) - 1, start, -1 - len(content) // 8))
        for mark in ".,".replace(self.separator, ""):
            found = re.compile(_MARK_IN_NUMBER.replace("M", mark).encode()).finditer(content, start)
            places += (match.start() for match in islice(found, 200))
        file, rows = io.BytesIO(content), list[list[str]]()
        for first in sorted({content.rfind(b"\n", 0, place) + 1 for place in places}):
            file.seek(first)
            with suppress(csv.Error):  # the line may be a part of a quoted cell
                rows += csv.reader([file.readline().decode()], delimiter=self.separator, strict=True)
        return [Row(cells, 0, 0) for cells in rows]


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


def _separator(content: bytes) -> str:
    """The one that gives most rows the same width. On a draw the comma loses, as it is a decimal mark too."""
    agreeing = {}
    for separator in "\t;,| ":
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            rows = csv.reader(io.StringIO(content[: 2**18].decode(errors="ignore")), delimiter=separator)
            widths.update(len(row) for row in islice(rows, 200) if len(row) > 1 and row[0][:1] != "#")
        agreeing[separator] = max(widths.values(), default=0)
    agreeing[" "] //= 2  # ordinary text has spaces too
    return max(agreeing, key=agreeing.__getitem__)
