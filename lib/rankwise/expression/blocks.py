"""Split a table into its block of numbers, and the text beside and above that block."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankwise.checks import casefold
from rankwise.tables import Table
from rankwise.tables.header import GCT
from rankwise.tables.headings import kind

UNIT_KINDS = {"counts", "tpm", "other_unit"}
DATA_KINDS = {"", "subject", "target", "statistic", *UNIT_KINDS}


class Block(NamedTuple):
    """`beside` describes the rows of `numbers`, and `above` describes its columns."""

    numbers: pd.DataFrame
    beside: pd.DataFrame
    above: pd.DataFrame

    def turned(self) -> "Block":
        return Block(self.numbers.T, self.above, self.beside)


def split(table: Table, corner: str, not_genes: Collection[str], also_genes: Collection[str]) -> Block:
    """The block whose rows are named by the column `corner`."""
    settled = dict.fromkeys(map(casefold, also_genes), True) | dict.fromkeys(map(casefold, not_genes), False)

    def may_be_data(names: Collection[str]) -> NDArray:
        return np.array([settled.get(name.casefold(), kind(name) in DATA_KINDS) for name in names], bool)

    names, others = (
        table.text(corner).to_numpy(),
        pd.Index(table.columns).drop([corner, *table.row_numbers()]),
    )
    n_beside, n_above = _check_gct(table)
    is_data = may_be_data(names)
    is_column = may_be_data(others) | (len(others) == 1)  # a lone sample may be headed "patient"
    is_data[:n_above] = is_column[:n_beside] = False
    values, unread = table.parsed(others[is_column])
    if unread.any():
        # A few numbers among words are part of the words, but a few words among numbers are a fault.
        has_value = ~np.isnan(values)
        is_kept = unread[is_data].sum(axis=0) <= 10 * has_value[is_data].sum(axis=0)
        if not is_kept.all():
            is_column[is_column] = is_kept
            values, unread, has_value = values[:, is_kept], unread[:, is_kept], has_value[:, is_kept]
        is_data &= ~unread.any(axis=1) | has_value.any(axis=1) | (is_kept.sum() == 1)
    columns = table.headed(list(others[is_column]))
    if not columns or not any(names[is_data]):
        raise ValueError(f"{table.name} has no named rows and columns of numbers.")
    unread[~is_data] = False
    table.check_numbers(unread, columns, " If the column is not data, add it to `not_genes`.")
    index, across = pd.Index(names[is_data]), pd.Index(map(table.headings.get, columns))
    beside = table.texts(others[~is_column])[is_data].set_axis(index)
    above = table.texts(columns, ~is_data).set_axis(names[~is_data]).T.set_axis(across)
    numbers = pd.DataFrame(values if is_data.all() else values[is_data], index, across, copy=False)
    return Block(numbers, beside, above.loc[:, above.any()])


def _check_gct(table: Table) -> list[int]:
    """A GCT file's numbers of columns about the genes and of rows about the samples. Other files have 0."""
    if len(table.above) != 2 or table.above[0][0] not in GCT:
        return [0, 0]
    # Version 1.2 gives only the first two counts. It has one column about the genes, and no such row.
    n_genes, n_samples, n_beside, n_above, *_ = [*map(int, filter(str.isdecimal, table.above[1])), 1, 0, 0, 0]
    if (len(table), len(table.columns)) != (n_above + n_genes, 1 + n_beside + n_samples):
        raise ValueError(
            f"{table.name}: line 2 declares {n_genes:,} genes and {n_samples:,} samples, but the table has "
            "another size. The file was cut short or edited."
        )
    return [n_beside, n_above]
