"""The tables inside GEO files."""

import io

import numpy as np
import pandas as pd

from rankwise.geo.layout import heading, recoded
from rankwise.tables.body import numbers_at
from rankwise.tables.names import distinct_names

SYMBOL_COLUMNS = ("gene symbol", "gene_symbol", "genesymbol", "symbol", "ilmn_gene", "identifier")


def read_values(table: bytes, columns: list[str], notes: list[str]) -> pd.DataFrame:
    """The numbers in some columns of a table, with one row per probe."""
    names = heading(table)
    places = list(map(names.index, columns))
    # A row that is short of a sample's value may have lost that of any other sample.
    probes, rows = _rows(table, notes, shortest=max(places) + 1 if len(places) > 1 else 1)
    values, unread = numbers_at(rows, places, separator="\t")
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
            place = names.index(column)
            cells = [(row + "\t" * place).split("\t")[place].strip(' "') for row in rows]
            symbols = pd.Series(cells, probes, str, "symbol")
            return symbols[~symbols.isin(["", "---", "--Control"]) & (symbols != probes)]
    return pd.Series(dtype=str, name="symbol")


def _rows(table: bytes, notes: list[str], shortest: int = 1) -> tuple[pd.Index, list[str]]:
    """The probes and their rows. GEO leaves quotes open inside cells, so they mean nothing."""
    if b"\0" in table:
        raise ValueError("the table holds zero bytes. Delete the damaged file, and download it again")
    lines = map(bytes.decode, io.BytesIO(recoded(table)))
    _, *rows = (line.rstrip("\n") for line in lines if line != "\n")
    width = len(heading(table))
    if not all(shortest <= row.count("\t") + 1 <= width for row in rows):
        raise ValueError(f"a row of the table has more or fewer fields than the {width} in its heading")
    probes = distinct_names([row.partition("\t")[0].strip(' "') for row in rows], notes)
    return pd.Index(probes, name="probe"), rows
