"""The tables inside GEO files."""

import io

import numpy as np
import pandas as pd

from rankwise.geo.layout import heading, recoded
from rankwise.tables.body import cells_at, numbers_at
from rankwise.tables.names import distinct_names

SYMBOL_COLUMNS = ("gene symbol", "gene_symbol", "genesymbol", "symbol", "ilmn_gene", "identifier")


def read_values(table: bytes, columns: list[str], notes: list[str]) -> pd.DataFrame:
    """The numbers in some columns of a table, with one row per probe."""
    names = heading(table)
    places = list(map(names.index, columns))
    # A short row may have lost the value of any sample.
    probes, rows = _rows(table, notes, may_be_short=len(columns) == 1 or names[-1] not in columns)
    values, unread = numbers_at(rows, "\t", places)
    if unread.any():
        row, at = np.argwhere(unread)[0]
        cell = rows[row].split("\t")[places[at]]
        raise ValueError(f"{cell!r} is not a number (probe {probes[row]!r}, column {columns[at]!r})")
    return pd.DataFrame(values, probes, columns, copy=False)


def read_symbols(table: bytes) -> pd.Series:
    """The gene symbol of each probe that has one, from the first of SYMBOL_COLUMNS that the table has."""
    names = list(map(str.casefold, heading(table)))
    for column in SYMBOL_COLUMNS:
        if column in names[1:]:
            probes, rows = _rows(table, [])
            cells = cells_at(rows, "\t", [names.index(column)])
            symbols = pd.Series(cells, probes, str, "symbol").str.strip(' "')
            return symbols[~symbols.isin(["", "---", "--Control"]) & (symbols != probes)]
    return pd.Series(dtype=str, name="symbol")


def _rows(table: bytes, notes: list[str], may_be_short: bool = True) -> tuple[pd.Index, list[str]]:
    """The probes and their rows. GEO leaves quotes open inside cells, so they mean nothing."""
    if b"\0" in table:
        raise ValueError("the table holds zero bytes. Delete the damaged file, and download it again")
    lines = map(bytes.decode, io.BytesIO(recoded(table)))
    _, *rows = (line.rstrip("\n") for line in lines if line != "\n")
    width = len(heading(table))
    widths = {row.count("\t") + 1 for row in rows}
    if any(found > width or (found < width and not may_be_short) for found in widths):
        raise ValueError(f"a row of the table has more or fewer fields than the {width} in its heading")
    probes = distinct_names([row.partition("\t")[0].strip(' "') for row in rows], notes)
    return pd.Index(probes, name="probe"), rows
