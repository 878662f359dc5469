"""A file as text: unpacked, measured against the limits, and decoded."""

import csv
import gzip
import io
import zlib
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TextIO

import numpy as np

from rankwise.tables import workbook

BYTES_A_CELL = 20  # turns a limit on cells into one on size, which can be refused without reading
MAX_LINE_BYTES = 50 * 10**6
BLOCK = 2**20
_PARTS_OF_CHARACTERS = bytes(range(128, 256))  # a block of UTF-8 may end in the middle of one
Row = tuple[int, list[str]]  # line number, cells


def count_bytes(data: bytes | memoryview, byte: bytes) -> int:
    """Several times faster than `bytes.count`."""
    codes = np.frombuffer(data, np.uint8)
    return sum(int(np.count_nonzero(codes[at : at + BLOCK] == byte[0])) for at in range(0, len(codes), BLOCK))


def is_packed(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def blocks(path: Path) -> Iterator[bytes]:
    """The bytes of a file, unpacked if it is gzipped."""
    unbroken = 0
    try:
        with gzip.open(path) if is_packed(path) else path.open("rb") as file:
            while block := file.read(BLOCK):
                unbroken = 0 if b"\n" in block or b"\r" in block else unbroken + len(block)
                if unbroken > MAX_LINE_BYTES:
                    raise ValueError(f"{path.name} has a line past the limit of {MAX_LINE_BYTES // 10**6} MB")
                yield block
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{path.name} is cut short or damaged: {error}") from None


def encoding_of(sample: bytes) -> str:
    """The encoding that a byte-order mark gives, else UTF-8 if it fits, else Excel's Windows-1252."""
    from bs4 import UnicodeDammit  # slow to import, and most tables are ASCII

    return UnicodeDammit(sample, user_encodings=["utf-8", "windows-1252"]).original_encoding or "utf-8"


class Source:
    """A file or worksheet that is within the limits, and can be read from its start any number of times."""

    def __init__(self, path: Path, worksheet: str, max_cells: int, n_lines: int | None = None) -> None:
        """`n_lines` stops a worksheet short, as worksheets are slow to read."""
        self.path, self.name, self.worksheet, self.max_cells = path, path.name, worksheet, max_cells
        self.notes: list[str] = []
        self.check_size(0, path.stat().st_size)
        self._survey(workbook.as_csv(path, worksheet, self.notes, n_lines) if worksheet else blocks(path))
        with self.open_text() as file:
            lines = list(islice(filter(str.strip, file), 50))
        if any("\0" in line for line in lines):
            raise ValueError(f"{self.name} is not a text table or an .xlsx workbook; save it as one")
        self.separator = "," if worksheet else _separator(lines)

    def check_size(self, n_cells: int, n_bytes: int = 0) -> None:
        max_bytes = self.max_cells * BYTES_A_CELL
        if n_cells > self.max_cells or n_bytes > max_bytes:
            raise ValueError(
                f"{self.name} is past the limit of {self.max_cells:,} cells or {max_bytes // 10**6:,} MB; "
                "keep only the rows and columns that you need"
            )

    def _survey(self, parts: Iterator[bytes]) -> None:
        """One quick pass for the size and the encoding. What had to be unpacked or decoded is kept."""
        keep = bool(self.worksheet) or is_packed(self.path)
        unpacked, sample, self.tail = io.BytesIO(), b"", b""
        self.n_bytes = self.n_lines = n_cells = 0
        for block in parts:
            self.n_bytes += len(block)
            self.n_lines += count_bytes(block, b"\n")
            if b"\r" in block:
                self.n_lines += count_bytes(block, b"\r") - block.count(b"\r\n")
            if keep:  # a rough count, so that unpacking stops in time
                n_cells += max(count_bytes(block, separator) for separator in (b"\n", b"\t", b",", b";"))
            self.check_size(n_cells, self.n_bytes)
            if not sample and not block.isascii():
                sample = block.rstrip(_PARTS_OF_CHARACTERS) if len(block) == BLOCK else block
            self.tail = self.tail[-BLOCK:] + block if len(block) < BLOCK and not self.worksheet else block
            if keep:
                unpacked.write(block)
        self.n_lines += not self.tail.endswith((b"\n", b"\r"))
        self._content = unpacked.getvalue() if keep else None
        encoding = encoding_of(sample) if sample else "utf-8"
        if encoding != "utf-8":
            with self.open() as file:
                self._content = file.read().decode(encoding, "backslashreplace").encode()
            self.n_lines, self.tail = len(self._content.splitlines()), self._content[-BLOCK:]

    def open(self, after_line: int = 0) -> BinaryIO:
        """The content as UTF-8, from the start of a line."""
        file = self.path.open("rb") if self._content is None else io.BytesIO(self._content)
        start = len(BOM_UTF8) if file.read(len(BOM_UTF8)) == BOM_UTF8 else 0
        file.seek(start)
        lines = io.TextIOWrapper(file, "latin-1", newline="")  # a character a byte, and any line ends
        start += sum(len(lines.readline()) for _ in range(after_line))
        lines.detach().seek(start)
        return file

    def open_text(self, after_line: int = 0) -> TextIO:
        return io.TextIOWrapper(self.open(after_line), "utf-8", errors="backslashreplace")

    def rows(self, after_line: int = 0) -> Iterator[Row]:
        """Row by row, empty ones too. This is slow: it is for the head, and for finding a fault's line."""
        with self.open_text(after_line) as file:
            spaced = self.separator != " "
            reader = csv.reader(file, delimiter=self.separator, skipinitialspace=spaced, strict=True)
            line = after_line + 1
            try:
                for cells in reader:
                    yield line, cells
                    line = after_line + reader.line_num + 1
            except csv.Error as error:
                raise ValueError(f"{self.name}, line {line}: look for an open quote ({error})") from None


def _separator(lines: list[str]) -> str:
    """The one that gives most rows the same width. On a draw the comma loses, being a decimal mark too."""
    lines = [line for line in lines if not line.startswith("#")] or lines
    agreeing = {}
    for separator in "\t;,| ":
        widths: Counter[int] = Counter()
        for line in (line for line in lines if separator in line):
            with suppress(csv.Error):
                widths[len(next(csv.reader([line], delimiter=separator, strict=True)))] += 1
        agreeing[separator] = max((count for width, count in widths.items() if width > 1), default=0)
    best = max("\t;,|", key=agreeing.__getitem__)
    return " " if agreeing[" "] > 2 * agreeing[best] else best
