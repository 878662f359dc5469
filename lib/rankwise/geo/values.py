"""The tables inside GEO files."""

import numpy as np
import pandas as pd

from rankwise.geo.layout import heading, text
from rankwise.tables.body import SEPARATOR, cells_at, count_cells, numbers_at
from rankwise.tables.names import distinct_names

SYMBOL_COLUMNS = ("gene symbol", "gene_symbol", "genesymbol", "symbol", "ilmn_gene", "identifier")


def read_values(table: bytes, columns: list[str], notes: list[str]) -> pd.DataFrame:
    """The numbers in some columns of a table, with one row per probe."""
    names = heading(table)
    places = list(map(names.index, columns))
    # A row that is short of a sample's value may have lost that of any other sample.
    probes, rows = _rows(table, notes, shortest=max(places) + 1 if len(places) > 1 else 1)
    values, unread = numbers_at(rows, places)
    if unread.any():
        row, at = np.argwhere(unread)[0]
        cell = rows[row].split(SEPARATOR)[places[at]]
        raise ValueError(f"{cell!r} is not a number (probe {probes[row]!r}, column {columns[at]!r})")
    return pd.DataFrame(values, probes, columns, copy=False)


def read_symbols(table: bytes) -> pd.Series:
    """The gene symbol of each probe that has one, from the first of SYMBOL_COLUMNS that the table has."""
    names = list(map(str.casefold, heading(table)))
    for column in SYMBOL_COLUMNS:
        if column in names[1:]:
            probes, rows = _rows(table, [])
            symbols = pd.Series(cells_at(rows, [names.index(column)]), probes, str, "symbol").str.strip(' "')
            return symbols[~symbols.isin(["", "---", "--Control"]) & (symbols != probes)]
    return pd.Series(dtype=str, name="symbol")


def _rows(table: bytes, notes: list[str], shortest: int = 1) -> tuple[pd.Index, list[str]]:
    """The probes and their rows. GEO leaves quotes open inside cells, so they mean nothing."""
    if b"\0" in table:
        raise ValueError("the table holds zero bytes. Delete the damaged file, and download it again")
    _, *rows = (row.replace("\t", SEPARATOR) for row in text(table).split("\n") if row)
    width = len(heading(table))
    if not all(shortest <= length <= width for length in map(count_cells, rows)):
        raise ValueError(f"a row of the table has more or fewer fields than the {width} in its heading")
    probes = distinct_names([row.partition(SEPARATOR)[0].strip(' "') for row in rows], notes)
    return pd.Index(probes, name="probe"), rows
