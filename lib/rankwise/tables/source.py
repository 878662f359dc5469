"""A file as text: unpacked, measured against the limits, and decoded."""

import csv
import gzip
import io
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TextIO

import numpy as np

from rankwise.tables import workbook

BYTES_A_CELL = 20  # turns a limit on cells into one on size, which can be refused without reading
MAX_LINE_BYTES = 50 * 10**6
BLOCK = 2**20
Row = tuple[int, list[str]]  # line number, cells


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

    def __init__(self, path: Path, worksheet: str, max_cells: int) -> None:
        self.path, self.worksheet, self.max_cells = path, worksheet, max_cells
        self.name = path.name
        self.notes: list[str] = []
        self.check_size(0, path.stat().st_size)
        self._survey()
        with self.open() as file:
            head = [line for line in file.readlines(BLOCK) + [file.readline()] if line.strip()][:50]
        if any("\0" in line for line in head):
            raise ValueError(f"{self.name} is not a text table or an .xlsx workbook; save it as one")
        self.separator = "," if worksheet else _separator(head)

    def check_size(self, n_cells: int, n_bytes: int = 0) -> None:
        max_bytes = self.max_cells * BYTES_A_CELL
        if n_cells > self.max_cells or n_bytes > max_bytes:
            raise ValueError(
                f"{self.name} is past the limit of {self.max_cells:,} cells or {max_bytes // 10**6:,} MB; "
                "keep only the rows and columns that you need"
            )

    def _survey(self) -> None:
        """One quick pass for the size and the encoding. What had to be unpacked is kept."""
        keep = bool(self.worksheet) or is_packed(self.path)
        parts = (
            workbook.as_csv(self.path, self.worksheet, self.notes) if self.worksheet else blocks(self.path)
        )
        unpacked, counts, sample, self.tail = io.BytesIO(), np.zeros(5, int), b"", b""
        n_bytes = 0
        for block in parts:
            codes = np.frombuffer(block, np.uint8)
            counts += [np.count_nonzero(codes == code) for code in b"\n\r\t,;"]
            n_bytes += len(block)
            self.check_size(counts[:2].max() + counts[2:].max(), n_bytes)
            if not sample and not block.isascii():
                sample = block
            self.tail = self.tail[-BLOCK:] + block if len(block) < BLOCK else block
            if keep:
                unpacked.write(block)
        if len(sample) == BLOCK:  # it may end in the middle of a character
            sample = sample.rstrip(bytes(range(128, 256)))
        self.encoding = encoding_of(sample) if sample else "utf-8"
        self.max_rows = int(counts[:2].sum() if counts[0] != counts[1] else counts[0]) + 1
        self.n_lines = int(counts[:2].max())
        self._unpacked = unpacked.getvalue() if keep else None

    def open(self, after_line: int = 0) -> TextIO:
        raw = self.path.open("rb") if self._unpacked is None else io.BytesIO(self._unpacked)
        file = io.TextIOWrapper(raw, self.encoding, errors="backslashreplace")
        if file.read(1) != "\ufeff":
            file.seek(0)
        for _ in range(after_line):
            file.readline()
        return file

    def rows(self, after_line: int = 0) -> Iterator[Row]:
        """Row by row, empty ones too. This is slow: it is for the head, and for finding a fault's line."""
        with self.open(after_line) as file:
            spaced = self.separator != " "
            reader = csv.reader(file, delimiter=self.separator, skipinitialspace=spaced, strict=True)
            line = after_line + 1
            try:
                for cells in reader:
                    yield line, cells
                    line = after_line + reader.line_num + 1
            except csv.Error as error:
                raise ValueError(
                    f"{self.name}, line {line}: look for a quote that is not closed ({error})"
                ) from None


def _separator(lines: list[str]) -> str:
    """The one that gives most rows the same width. On a draw the comma loses, being a decimal mark too."""
    lines = [line for line in lines if not line.startswith("#")] or lines
    agreeing = {}
    for separator in "\t;,| ":
        widths: Counter[int] = Counter()
        for line in lines:
            with suppress(csv.Error):
                widths[len(next(csv.reader([line], delimiter=separator, strict=True)))] += 1
        agreeing[separator] = max((count for width, count in widths.items() if width > 1), default=0)
    best = max("\t;,|", key=agreeing.__getitem__)
    return " " if agreeing[" "] > 2 * agreeing[best] else best
