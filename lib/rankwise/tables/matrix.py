"""A large table of numbers with named rows. Words may stand beside them and above them."""

import re
from collections.abc import Collection, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankwise.checks import listing
from rankwise.files import PathLike
from rankwise.tables import headings
from rankwise.tables.cells import is_number
from rankwise.tables.layout import GCT
from rankwise.tables.reading import read
from rankwise.tables.table import Table

MAX_CELLS = 250_000_000
_NO_MEASUREMENT = (
    headings.names_people,
    headings.describes_genes,
    headings.describes_samples,
    headings.is_summary,
)
# The tallies that HTSeq and STAR put among the genes.
_COUNTER = re.compile(
    r"__\w+|N_(unmapped|multimapping|noFeature|ambiguous)"
    r"|no_feature|too_low_aQual|not_aligned|alignment_not_unique"
)


class Matrix(NamedTuple):
    """`beside` describes the rows of `numbers`, and `above` its columns. `corner` heads the rows' names."""

    numbers: pd.DataFrame
    beside: pd.DataFrame
    above: pd.DataFrame
    corner: str
    notes: list[str]

    def turned(self) -> "Matrix":
        return self._replace(numbers=self.numbers.T, beside=self.above, above=self.beside)


def read_matrix(path: PathLike, as_text: Collection[str] = ()) -> Matrix:
    """Split a table into its numbers and its words. Rows and columns named in `as_text` count as words."""
    table = read(path, as_text, serves=_is_mostly_numbers, max_cells=MAX_CELLS, repeats=True)
    wanted = {name.strip().lower() for name in as_text} - {""}
    n_rows, n_beside, n_above = _declared_size(table)
    numbering = table.row_numbers()
    worded = _worded_columns(table, wanted) | {*numbering, *table.columns[1 : n_beside + 1]}
    corner = _corner(table, [column for column in table.columns if column in worded], numbering)
    numeric = [column for column in table.columns if column not in worded and column != corner]
    if not numeric:
        raise ValueError(f"{table.name} has no column of numbers; separate columns by commas or tabs")
    for column in numeric:
        if not table.heading(column):
            raise ValueError(f"{table.name}: {column} has values but no heading; is the header shifted?")

    names = table.text(corner).to_numpy()
    values, unread = table.parsed(numeric)
    is_words = _are_no_data(names.tolist(), wanted)
    is_words[:n_above] = True
    has_text = unread.any()
    if has_text and len(numeric) > 1:
        with_text = np.flatnonzero(unread.any(axis=1))
        is_words[with_text] |= ~np.isfinite(values[with_text]).any(axis=1)
    is_counter = np.array(["_" in name and bool(_COUNTER.fullmatch(name)) for name in names.tolist()])
    is_data, heading = ~is_words & ~is_counter, table.heading(corner)
    first = is_data.argmax()
    if headings.is_naming(names[first]) and np.isnan(values[first]).all():  # as pandas writes two headers
        is_data[first], heading = False, names[first]
    if has_text:
        table.refuse_text(unread & is_data[:, None], numeric)
    if not any(names[is_data]):
        raise ValueError(f"{table.name} has no named row of numbers")
    if n_rows is not None and n_rows != len(table) - n_above:
        raise ValueError(
            f"{table.name}: line 2 declares {n_rows:,} genes, but there are {len(table) - n_above:,}; "
            "the file was cut short or edited"
        )
    if is_counter.any():
        table.notes.append(f"Left out as an aligner's counters: {listing(names[is_counter])}.")

    beside = table.texts([column for column in table.columns if column in worded - {corner, *numbering}])
    typed = [cells for _, cells in table.typed_rows(np.flatnonzero(is_words).tolist())]
    above = [[cells[table.position[column]] for column in numeric] for cells in typed]
    index, columns = pd.Index(names[is_data]), pd.Index(map(table.heading, numeric))
    return Matrix(
        pd.DataFrame(values if is_data.all() else values[is_data], index, columns, copy=False),
        beside[is_data].set_axis(index),
        pd.DataFrame(above, names[is_words], columns, dtype=object).T,
        heading,
        table.notes,
    )


def _is_mostly_numbers(table: Table) -> bool:
    return 2 * np.isfinite(table.values).sum() >= len(table) * len(table.columns)


def _are_no_data(names: Sequence[str], wanted: set[str]) -> NDArray:
    """Which rows or columns have a heading that says that their numbers are no measurements."""
    found = np.array([name.lower() in wanted for name in names])
    for at in headings.may_be_words(names):
        if len(names[at]) > 2:
            is_identifier = len(names[at]) > 3 and headings.is_identifier(names[at])  # cid is a fly's gene
            found[at] |= is_identifier or any(test(names[at]) for test in _NO_MEASUREMENT)
    return found


def _declared_size(table: Table) -> tuple[int | None, int, int]:
    """A GCT file's numbers of genes, of columns about the genes, and of rows about the samples."""
    above = [cells for _, cells in table.layout.above]
    if len(above) != 2 or not GCT.fullmatch(above[0][0]):
        return None, 0, 0
    sizes = [int(cell) for cell in above[1] if cell.isdecimal()]
    if len(sizes) not in (2, 4):
        raise ValueError(f"{table.name}: line 2 of a GCT file must give its numbers of genes and samples")
    n_rows, n_columns, n_beside, n_above = [*sizes, 1, 0][:4]
    if len(table.columns) != 1 + n_beside + n_columns:
        found = len(table.columns) - 1 - n_beside
        raise ValueError(f"{table.name}: line 2 declares {n_columns:,} samples, but there are {found:,}")
    return n_rows, n_beside, n_above


def _worded_columns(table: Table, wanted: set[str]) -> set[str]:
    """Columns of mostly words, and columns whose heading says that their numbers are no measurements."""
    doubtful = [column for column in table.columns if column not in table.slot]
    if table.unread.any():
        # Rows of words, such as classes, cross every column and say nothing about any one.
        n_words = table.unread.sum(axis=0) - table.unread.all(axis=1).sum()
        doubtful += compress(table.slot, n_words > (~np.isnan(table.values)).sum(axis=0))
    worded = set()
    for column, cells in table.texts(doubtful).items():
        distinct = cells.unique()[:1000]
        n_amounts = sum(map(is_number, distinct))
        # Numbers among a few words, such as "failed", are a sample with faults and must not vanish.
        is_name = column.lower() in headings.NAMES and not headings.names_genes(table.columns[0])
        if is_name or headings.names_genes(column) or not n_amounts or len(distinct) - n_amounts > 3:
            worded.add(column)
    if len(table.columns) == 2:  # one sample, which may be headed "patient"
        return set() if table.has_amounts(table.columns[1]) else worded
    return worded | set(compress(table.columns, _are_no_data(table.columns, wanted)))


def _corner(table: Table, worded: list[str], numbering: list[str]) -> str:
    """The column that names the rows: the first, unless it holds their numbers, values or classes."""
    first = table.columns[0]
    leading = table.text(first).head(1000)
    later = [column for column in worded if column not in (first, *numbering)]
    later = [column for column in later if not headings.names_people(column)]
    naming = [column for column in later if headings.is_naming(column)]
    naming += [column for column in later if not table.has_amounts(column) and table.text(column).is_unique]
    if not numbering and (headings.is_naming(table.heading(first)) or not table.heading(first)):
        is_repeated_person = headings.names_people(first) and not leading.is_unique
        return naming[0] if naming and is_repeated_person else first
    are_values = headings.describes_genes(first) or all(is_number(cell) for cell in leading if cell)
    if naming and (are_values or 2 * leading.nunique() <= len(leading)):
        return naming[0]
    if are_values and not (leading.str.isdigit().all() and leading.is_unique):
        raise ValueError(f"{table.name} starts with a column of values; put the names of the rows first")
    return first
