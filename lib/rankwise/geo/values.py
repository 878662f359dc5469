"""The tables inside GEO files."""

import io
import re

import numpy as np
import pandas as pd

from rankwise.geo.layout import text, unquote
from rankwise.tables.body import Cells, Parser
from rankwise.tables.cells import distinct_names
from rankwise.tables.source import count_bytes

SYMBOL_COLUMNS = ("gene symbol", "gene_symbol", "genesymbol", "symbol", "ilmn_gene", "identifier")
UNEVEN = "a row of the table has more or fewer fields than the {} in its heading"
LINE = re.compile(rb".*")


def heading(table: memoryview) -> list[str]:
    return [unquote(name) for name in text(next(LINE.finditer(table))[0]).rstrip().split("\t")]


def read_values(table: memoryview, columns: list[int]) -> tuple[list[str], np.ndarray]:
    """The probes as written, and the numbers in the given columns as probes by columns."""
    names = heading(table)
    probes, (values, unread, _) = _parse(table, columns, [0])
    if unread.any():
        row, at = np.unravel_index(unread.argmax(), unread.shape)
        cell = _parse(table, [], [0, columns[at]])[1].words[row, 1].strip()
        raise ValueError(f"{cell!r} is not a number (probe {probes[row]!r}, column {names[columns[at]]!r})")
    # pandas pads a short row with gaps, though the lost field may have been any of them.
    padded = len(columns) > 1 and columns[-1] == len(names) - 1 and np.isnan(values[:, -1]).any()
    if padded and count_bytes(table, b"\t") < (len(probes) + 1) * columns[-1]:
        raise ValueError(UNEVEN.format(len(names)))
    return probes, values


def read_symbols(table: memoryview) -> pd.Series:
    """Gene symbol by probe, from the first of SYMBOL_COLUMNS that the table has."""
    names = [name.casefold() for name in heading(table)]
    column = next((names.index(name) for name in SYMBOL_COLUMNS if name in names), None)
    if not column:
        return pd.Series(dtype=str, name="symbol")
    probes, cells = _parse(table, [], [0, column])
    index = pd.Index(distinct_names(probes, notes=[]), name="probe")
    symbols = pd.Series([symbol.strip() for symbol in cells.words[:, 1]], index, name="symbol", dtype=str)
    return symbols[~symbols.isin(["", "---", "--Control"]) & (symbols != symbols.index)]


def _parse(table: memoryview, numeric: list[int], worded: list[int]) -> tuple[list[str], Cells]:
    if not np.frombuffer(table, np.uint8).min(initial=1):
        raise ValueError("the table holds zero bytes. Delete the damaged file, and download it again")
    width, file = len(heading(table)), io.BytesIO(table)
    file.readline()
    parser = Parser(width, numeric, worded, "\t", is_geo=True)
    try:
        cells = parser.parse(file, count_bytes(table, b"\n"), len(table), "Reading the table")
    except pd.errors.ParserError:
        raise ValueError(UNEVEN.format(width)) from None
    return [probe.strip(' "') for probe in cells.words[:, 0]], cells
