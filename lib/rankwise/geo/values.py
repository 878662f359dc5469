"""The tables inside GEO files, through pandas' parser."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rankwise.geo.layout import text, unquote
from rankwise.runs import progress

GAPS = [
    "",
    '""',
    "null",
    "NULL",
    "Null",
    "NA",
    "N/A",
    "n/a",
    "NaN",
    "nan",
    "#N/A",
    "#NUM!",
    "#DIV/0!",
    "#VALUE!",
]
COMMON_GAPS = ("", "null", "NA")  # left to the parser; the others take a slower way
UNEVEN = "a row of the table has more or fewer fields than the {} in its heading"
BLOCK_BYTES = 2**24
NEWLINE = re.compile(rb"\n")
SYMBOL_COLUMNS = ("gene symbol", "gene_symbol", "genesymbol", "symbol", "ilmn_gene")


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
        probes += frame[0].tolist()
        filled = values[len(probes) - len(frame) : len(probes)]
        filled[:] = _numbers(frame[columns], names, probes)
        # pandas pads a short row with gaps, though the lost field may have been any of them.
        padded = len(columns) > 1 and columns[-1] == len(names) - 1 and np.isnan(filled[:, -1]).any()
        if padded and _count(block, "\t") < len(frame) * columns[-1]:
            raise ValueError(UNEVEN.format(len(names)))
    return probes, values[: len(probes)]


def read_symbols(table: memoryview, candidates: tuple[str, ...] = SYMBOL_COLUMNS) -> pd.Series:
    """Gene symbol by probe, from the first of the candidate columns that the table has."""
    names = [name.casefold() for name in heading(table)]
    column = next((names.index(name) for name in candidates if name in names), None)
    if not column or _line_end(table, 0) == len(table):
        return pd.Series(dtype=str, name="symbol")
    frame = _parse(table[_line_end(table, 0) :], len(names), usecols=[0, column], dtype=str, na_filter=False)
    symbols = pd.Series(frame[column].str.strip().to_numpy(), probe_index(frame[0].tolist()), name="symbol")
    return symbols[~symbols.isin(["", "---", "--Control"]) & (symbols != symbols.index)]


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
        cells = frame[column].dropna().map(str).map(unquote)
        cells = cells[~cells.isin(GAPS)]
        numbers = pd.to_numeric(cells, errors="coerce")
        if numbers.isna().any():
            row = numbers.isna().idxmax()
            probe = unquote(probes[row - len(frame)])
            raise ValueError(f"{cells[row]!r} is not a number (probe {probe!r}, column {names[column]!r})")
        frame = frame.copy(deep=False)
        frame[column] = numbers.astype(float)
    return frame.to_numpy(dtype=float)


def probe_index(probes: list[str]) -> pd.Index:
    """Every row keeps its values: a blank name becomes "(blank)", and repeats become "name#2" and so on."""
    names = [probe.strip(' "') or "(blank)" for probe in probes]
    taken = set(names)
    if len(taken) < len(names):
        seen: Counter[str] = Counter()
        for row, name in enumerate(names):
            seen[name] += 1
            if seen[name] > 1:
                while f"{name}#{seen[name]}" in taken:
                    seen[name] += 1
                names[row] = f"{name}#{seen[name]}"
    return pd.Index(names, name="probe", dtype=str)
