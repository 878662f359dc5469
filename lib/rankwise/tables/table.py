"""A table whose columns can each be had as numbers or as text."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankwise.checks import listing
from rankwise.tables.body import cells_at, numbers_at, text_at
from rankwise.tables.cells import GAPS, is_amount, marks, parse_cells
from rankwise.tables.headings import NAMES, NAMING, NOT_MEASURED, key, kind

# What R, pandas and people write over a column that numbers the rows. NO is nitric oxide.
_ROW_NUMBERS = re.compile(
    r"(?!NO$)(?i:|#|(unnamed|column|level)\W*_?\d+\S*|\.*[xv]?\.?1|x|row|index|(s\W*)?n[or]\.?|sort|order)"
)


@dataclass(eq=False)
class Table:
    """The rows under a header, numbered from 0. `read` makes one.

    Its methods `text` and `texts` give columns as they were typed, and `numbers` and `limits` give them as
    numbers. `name_column`, `measurements`, `row_numbers` and `has_numbers` tell the columns apart. `line`
    and `where` find a row in the file.

    Attributes
    ----------
    path, name
        The file, and its name.
    columns : list of str
        The names of the columns. A column with no heading is named after its place, as in "column 3".
    rows, separator
        The text of each row, indexed by line, and what divides its cells. `cells` gives them as a DataFrame.
    places : dict
        The place of each column in the rows, counted from 0.
    headings : dict
        The heading of each column, as it is in the file.
    above : list
        The cells of the rows above the header.
    units : dict
        The unit of each column, if the header has a row of units under it.
    notes : list of str
        Sentences that say what was left out, renamed or assumed.
    mark, gaps, ambiguous
        The decimal mark, the words that stand for a gap, and a number that leaves the mark in doubt, if any.

    Examples
    --------
    >>> from pathlib import Path
    >>> from rankwise import tables
    >>> _ = Path("assays.csv").write_text("name,CASRN,AC50\\nbenzene,71-43-2,>100\\nphenol,108-95-2,12")
    >>> table = tables.read("assays.csv")
    >>> table.name_column(), table.measurements()
    ('name', ['AC50'])
    >>> table.numbers(["AC50"])["AC50"].tolist(), table.limits(["AC50"])["AC50"].tolist()
    ([inf, 12.0], [100.0, nan])
    """

    path: Path
    name: str
    rows: pd.Series = field(repr=False)
    separator: str
    columns: list[str]
    places: dict[str, int]
    headings: dict[str, str]
    above: list[list[str]]
    notes: list[str]
    mark: str = "."
    ambiguous: str = ""
    gaps: Collection[str] = GAPS
    units: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def cells(self) -> pd.DataFrame:
        return self.texts(self.columns).set_axis(self.rows.index)

    def text(self, column: str) -> pd.Series:
        """A column as it was typed, with "" for an empty cell."""
        return self.texts([column])[column]

    def texts(self, columns: Sequence[str], rows: NDArray | list[int] | None = None) -> pd.DataFrame:
        """Several columns as they were typed, for all rows or for some."""
        chosen = self.rows if rows is None else self.rows.iloc[rows]
        return pd.DataFrame(
            text_at(chosen.tolist(), self.separator, self._places(columns)), columns=columns, dtype=object
        )

    def numbers(self, columns: Sequence[str], advice: str = "") -> pd.DataFrame:
        """Columns as floats: NaN for a gap, -inf below a limit (ND, <10) and inf above one (Inf, >100).

        Other text is refused, and the `advice` is added to that message.
        """
        values, unread = self.parsed(columns)
        self.check_numbers(unread, columns, advice)
        return pd.DataFrame(values, columns=columns, copy=False)

    def limits(self, columns: Sequence[str]) -> pd.DataFrame:
        """The limit that each cell states, such as the 10 of "<10". It is NaN for every other cell."""
        return pd.DataFrame(parse_cells(self.texts(columns).to_numpy(), self.mark)[1], columns=columns)

    def parsed(self, columns: Sequence[str]) -> tuple[NDArray, NDArray]:
        """The numbers of some columns, and a mask of the cells that hold other text."""
        return numbers_at(self.rows.tolist(), self.separator, self._places(columns), self.mark, self.gaps)

    def _places(self, columns: Sequence[str]) -> list[int]:
        return [self.places[column] for column in columns]

    def _filled(self, column: str, most: int) -> Iterator[str]:
        """The first cells of a column that are not gaps."""
        cells = cells_at(self.rows, self.separator, self._places([column]))
        return islice((cell for cell in cells if cell.lower() not in GAPS), most)

    def check_numbers(self, unread: NDArray, columns: Sequence[str], advice: str = "") -> None:
        """Refuse these columns if the decimal mark is in doubt, or if the mask `unread` marks any cell."""
        if self.ambiguous:
            raise ValueError(
                f"{self.name}: cannot tell whether {self.ambiguous!r} has decimals or a thousands separator. "
                "Set `decimal` to the mark that this file uses for decimals, which is a point or a comma."
            )
        if unread.any():
            row, at = np.argwhere(unread)[0]
            cell = self.text(columns[at])[row]
            reason = "is not a number. Leave the cell empty if it is missing"
            if marks(cell):
                reason = f"does not use {self.mark!r} as its decimal mark. Correct it, or set `decimal`"
            raise ValueError(f"{self.where(row, columns[at])}: {cell!r} {reason}.{advice}")

    def line(self, row: int) -> int:
        """The line of the file on which a row starts."""
        return self.rows.index[row]

    def where(self, row: int, column: str | None = None) -> str:
        """The file, line and column of a cell, for an error message."""
        return f"{self.name}, line {self.line(row)}" + (f", column {column!r}" if column else "")

    def has_numbers(self, column: str) -> bool:
        """Whether a column holds any amount. Even "5 mg" counts, so that it is refused and not dropped."""
        if any(map(is_amount, self._filled(column, 10_000))):
            return True
        values, _, unread = parse_cells(np.fromiter(self._filled(column, 10_000), object))
        return np.isinf(values).any() and not unread.any()  # such as a column of ND

    def row_numbers(self) -> list[str]:
        """The columns at the left that only number the rows, as R and pandas write them."""

        def numbers_the_rows(column: str) -> bool:
            cells = list(self._filled(column, 1000)) if _ROW_NUMBERS.fullmatch(self.headings[column]) else []
            return len(set(cells)) == len(cells) and sum(map(str.isdigit, cells)) > len(cells) / 2

        return list(takewhile(numbers_the_rows, self.columns))

    def label_column(self) -> str:
        """The column that best names the rows, by its heading or else by its place."""
        others = self.columns[len(self.row_numbers()) :] or self.columns
        first, naming = others[0], [column for column in others if kind(column) in NAMING]
        if kind(first) in ("gene", "symbol"):
            return first
        if names := [column for column in naming if key(column) in NAMES]:
            return min(names, key=lambda column: NAMES.index(key(column)))
        if not self.headings[first]:
            return first
        leading = [first] if first in naming or not self.has_numbers(first) else []
        candidates = [column for column in naming if key(column).endswith("name")] + leading + naming
        distinct = (column for column in candidates if self.text(column).is_unique)
        return next(distinct, [*leading, *naming, *self.columns][0])

    def name_column(self) -> str:
        """The column that names the samples. One that may hold measurements is refused."""
        column = self.label_column()
        is_named = kind(column) in {*NAMING, "subject", "target"} or _ROW_NUMBERS.fullmatch(
            self.headings[column]
        )
        if not is_named and all(map(marks, self.text(column))):
            raise ValueError(
                f"{self.name}: the first column, {column!r}, holds numbers. If they name the samples, "
                "set `name_column` to it or call it 'name'. Otherwise add a column of names."
            )
        return column

    def measurements(self, besides: Collection[str] = ()) -> list[str]:
        """The columns that hold numbers, except row numbers and well-known headings such as CASRN."""
        others, numbering = [column for column in self.columns if column not in besides], self.row_numbers()
        measured = [
            name
            for name in others
            if not (name in numbering or kind(name) in NOT_MEASURED) and self.has_numbers(name)
        ]
        if left := listing((name for name in others if name not in measured), 20):
            self.notes.append(f"Not counted as measurements in {self.name}: {left}.")
        return self.headed(measured)

    def headed(self, columns: list[str]) -> list[str]:
        """The same columns, after a check that each has a heading."""
        for column in columns:
            if not self.headings[column]:
                raise ValueError(f"{self.name}: {column} has values but no heading. Is the header shifted?")
        return columns
