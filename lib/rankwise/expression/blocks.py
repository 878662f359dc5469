"""Split a table into its block of numbers, and the text beside and above that block."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankwise.checks import casefold
from rankwise.tables import Table
from rankwise.tables.cells import tidy
from rankwise.tables.header import GCT
from rankwise.tables.headings import kind

UNIT_KINDS = {"counts", "tpm", "other_unit"}  # the columns of a file that holds one sample in several units
_DATA_KINDS = {"", "subject", "target", "statistic", *UNIT_KINDS}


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
        return np.array([settled.get(name.casefold(), kind(name) in _DATA_KINDS) for name in names], bool)

    names, others = table.text(corner).to_numpy(), table.cells.columns.drop([corner, *table.row_numbers()])
    n_beside, n_above = _check_gct(table)
    is_data, is_column = (
        may_be_data(names),
        may_be_data(others) | (len(others) == 1),
    )  # it may be headed "patient"
    is_data[:n_above] = is_column[:n_beside] = False
    values, unread = table.parsed(others[is_column])
    if unread.any():
        # A few numbers among words are part of the words, but a few words among numbers are a fault.
        is_kept = unread[is_data].sum(axis=0) <= 10 * (~np.isnan(values[is_data])).sum(axis=0)
        is_column[is_column], values, unread = is_kept, values[:, is_kept], unread[:, is_kept]
        is_data &= ~unread.any(axis=1) | ~np.isnan(values).all(axis=1) | (is_kept.sum() == 1)
    columns = table.headed(list(others[is_column]))
    if not columns or not any(names[is_data]):
        raise ValueError(f"{table.name} has no named rows and columns of numbers.")
    table.check_numbers(
        unread & is_data[:, None], columns, " If the column is not data, add it to `not_genes`."
    )
    index, across = pd.Index(names[is_data]), pd.Index(map(table.headings.get, columns))
    beside = table.texts(others[~is_column])[is_data].set_axis(index)
    above = pd.DataFrame(
        tidy(table.cells[~is_data][columns].to_numpy(object)), names[~is_data], across, object
    ).T
    numbers = pd.DataFrame(values if is_data.all() else values[is_data], index, across, copy=False)
    return Block(numbers, beside, above.loc[:, above.any()])


def _check_gct(table: Table) -> list[int]:
    """A GCT file's numbers of columns about the genes and of rows about the samples. Other files have 0."""
    if len(table.above) != 2 or table.above[0][0] not in GCT:
        return [0, 0]
    n_genes, n_samples, n_beside, n_above, *_ = [*map(int, filter(str.isdecimal, table.above[1])), 1, 0, 0, 0]
    if table.cells.shape != (n_above + n_genes, 1 + n_beside + n_samples):
        raise ValueError(
            f"{table.name}: line 2 declares {n_genes:,} genes and {n_samples:,} samples, but the table has "
            "another size. The file was cut short or edited."
        )
    return [n_beside, n_above]
