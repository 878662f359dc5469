"""The tables inside GEO files."""

import csv

import numpy as np
import pandas as pd

from rankwise.geo.layout import text
from rankwise.tables.body import parse_body
from rankwise.tables.cells import parse_frame
from rankwise.tables.names import distinct_names

SYMBOL_COLUMNS = ("gene symbol", "gene_symbol", "genesymbol", "symbol", "ilmn_gene", "identifier")
UNEVEN = "a row of the table has more or fewer fields than the {} in its heading"


def heading(table: bytes) -> list[str]:
    """The names of a table's columns."""
    return [name.strip(' "') for name in text(table[: table.find(b"\n")]).rstrip().split("\t")]


def read_values(table: bytes, columns: list[str], notes: list[str]) -> pd.DataFrame:
    """The numbers in some columns of a table, with one row per probe."""
    names = heading(table)
    cells = _parse(table, [name for name in names if name not in columns], notes)[columns]
    values, unread = parse_frame(cells)
    if unread.any():
        row, at = np.argwhere(unread)[0]
        raise ValueError(
            f"{cells.iloc[row, at]!r} is not a number (probe {cells.index[row]!r}, column {columns[at]!r})"
        )
    # pandas fills a short row with gaps at its end, although the lost field may have been any of them.
    padded = columns[1:] and names[-1] in columns and cells[names[-1]].hasnans
    if padded and table.count(b"\t") < (len(cells) + 1) * (len(names) - 1):
        raise ValueError(UNEVEN.format(len(names)))
    return pd.DataFrame(values, *cells.axes, copy=False)


def read_symbols(table: bytes) -> pd.Series:
    """The gene symbol of each probe that has one, from the first of SYMBOL_COLUMNS that the table has."""
    names = {name.casefold(): name for name in heading(table)[1:]}
    for column in (names[name] for name in SYMBOL_COLUMNS if name in names):
        symbols = _parse(table, [column], [])[column].str.strip(' "').rename("symbol")
        return symbols[~symbols.isin(["", "---", "--Control"]) & (symbols != symbols.index)]
    return pd.Series(dtype=str, name="symbol")


def _parse(table: bytes, as_text: list[str], notes: list[str]) -> pd.DataFrame:
    if b"\0" in table:
        raise ValueError("the table holds zero bytes. Delete the damaged file, and download it again")
    names, table = heading(table), table if table.isascii() else text(table).encode()
    start, places = table.find(b"\n") + 1, {0, *map(names.index, as_text)}
    try:
        # GEO leaves quotes open and carriage returns inside cells, so neither means anything.
        cells = parse_body(
            table, start, "\t", len(names), places, quoting=csv.QUOTE_NONE, lineterminator="\n"
        )
    except pd.errors.ParserError:
        raise ValueError(UNEVEN.format(len(names))) from None
    probes = distinct_names([probe.strip(' "') for probe in cells[0].tolist()], notes)
    return cells.set_axis(pd.Index(probes, name="probe")).set_axis(names, axis=1)
