"""The tables inside GEO files, through pandas' parser."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rankwise.geo.layout import text, unquote
from rankwise.runs import progress
from rankwise.tables.cells import as_numbers, distinct_names

ERROR_CODES = ("#NUM!", "#DIV/0!", "#VALUE!")  # a submitter's spreadsheet left these, and they are gaps
COMMON_GAPS = ("", "null", "NA")  # left to the parser; the others take a slower way
UNEVEN = "a row of the table has more or fewer fields than the {} in its heading"
BLOCK_BYTES = 2**24
NEWLINE = re.compile(rb"\n")
SYMBOL_COLUMNS = ("gene symbol", "gene_symbol", "genesymbol", "symbol", "ilmn_gene", "identifier")


def heading(table: memoryview) -> list[str]:
    return [unquote(name) for name in text(table[: _line_end(table, 0)]).rstrip().split("\t")]


def read_values(table: memoryview, columns: list[int]) -> tuple[list[str], np.ndarray]:
    """The probes as written, and the numbers in the given columns as probes by columns."""
    names = heading(table)
    probes: list[str] = []
    blocks = list(_blocks(table))
    values = np.empty((sum(_count(block, "\n") for block in blocks), len(columns)), order="F")
    for block in progress(blocks, "Reading the table"):
        # Only columns of values have gaps, so a probe called NA keeps its name.
        frame = _parse(block, len(names), dtype={0: object}, na_values=dict.fromkeys(columns, COMMON_GAPS))
        probes += _probes(frame)
        filled = values[len(probes) - len(frame) : len(probes)]
        filled[:] = _numbers(frame[columns].copy(deep=False), names, probes)
        # pandas pads a short row with gaps, though the lost field may have been any of them.
        padded = len(columns) > 1 and columns[-1] == len(names) - 1 and np.isnan(filled[:, -1]).any()
        if padded and _count(block, "\t") < len(frame) * columns[-1]:
            raise ValueError(UNEVEN.format(len(names)))
    return probes, values[: len(probes)]


def read_symbols(table: memoryview) -> pd.Series:
    """Gene symbol by probe, from the first of SYMBOL_COLUMNS that the table has."""
    names = [name.casefold() for name in heading(table)]
    column = next((names.index(name) for name in SYMBOL_COLUMNS if name in names), None)
    if not column or _line_end(table, 0) == len(table):
        return pd.Series(dtype=str, name="symbol")
    frame = _parse(table[_line_end(table, 0) :], len(names), usecols=[0, column], dtype=str, na_filter=False)
    probes = pd.Index(distinct_names(_probes(frame), notes=[]), name="probe")
    symbols = pd.Series(frame[column].str.strip().to_numpy(), probes, name="symbol")
    return symbols[~symbols.isin(["", "---", "--Control"]) & (symbols != symbols.index)]


def _probes(frame: pd.DataFrame) -> list[str]:
    return [probe.strip(' "') for probe in frame[0].tolist()]


def _count(rows: memoryview, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(rows, np.uint8) == ord(character)))


def _line_end(table: memoryview, start: int) -> int:
    found = NEWLINE.search(table, start)
    return found.end() if found else len(table)


def _blocks(table: memoryview) -> Iterator[memoryview]:
    """Whole rows, a block at a time, so that a long read shows progress and can be stopped."""
    start = _line_end(table, 0)
    while start < len(table):
        end = _line_end(table, start + BLOCK_BYTES)
        yield table[start:end]
        start = end


def _parse(rows: memoryview, width: int, **options: Any) -> pd.DataFrame:
    if not np.frombuffer(rows, np.uint8).min(initial=1):
        raise ValueError("the table holds zero bytes, so the file is damaged. Download it again")
    try:
        frame = pd.read_csv(
            io.BytesIO(rows),
            sep="\t",
            names=range(width),
            lineterminator="\n",
            quoting=csv.QUOTE_NONE,
            keep_default_na=False,
            low_memory=False,
            encoding_errors="backslashreplace",
            **options,
        )
    except pd.errors.ParserError:
        raise ValueError(UNEVEN.format(width)) from None
    if not isinstance(frame.index, pd.RangeIndex):  # pandas takes a long first row's surplus for an index
        raise ValueError(UNEVEN.format(width))
    return frame


def _numbers(frame: pd.DataFrame, names: list[str], probes: list[str]) -> np.ndarray:
    for column in [column for column, dtype in frame.dtypes.items() if dtype.kind not in "fi"]:
        cells = np.array([unquote(str(cell)) for cell in frame[column]], object)
        numbers, unread = as_numbers(cells, ".")
        for row in np.flatnonzero(unread):
            if cells[row] not in ERROR_CODES:
                probe = probes[row - len(frame)]
                raise ValueError(
                    f"{cells[row]!r} is not a number (probe {probe!r}, column {names[column]!r})"
                )
        frame[column] = numbers
    return frame.to_numpy(dtype=float)
