"""A parsed table, whose columns can each be had as numbers or as text."""

import csv
from collections.abc import Collection, Sequence
from itertools import islice, zip_longest
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankwise.checks import casefold, listing
from rankwise.tables import headings
from rankwise.tables.body import Cells, Parser
from rankwise.tables.cells import GAPS, as_numbers, as_typed, decimal_mark, is_amount, is_number
from rankwise.tables.layout import Layout
from rankwise.tables.source import Row, Source


class Table:
    """The rows under a header, numbered from 0. `notes` says what was left out, renamed or assumed.

    Columns that look like numbers are parsed straight into `values`, with `unread` marking cells of other
    text. The rest are kept as text. Asking for a column in its other form gives the same, more slowly.
    """

    def __init__(self, source: Source, layout: Layout, columns: list[str], as_text: set[int]) -> None:
        self.source, self.layout, self.columns = source, layout, columns
        self.name, self.path, self.notes = source.name, source.path, source.notes
        self.position = {column: at for at, column in enumerate(columns)}
        widest = max(len(columns), *(len(cells) for _, cells in layout.below))
        self._width = widest + 1  # later rows may end in a separator
        head = list(zip_longest(*(cells for _, cells in layout.below), fillvalue=""))[: len(columns)]
        self._has_amounts = {at for at, cells in enumerate(head) if any(map(is_amount, cells))}
        worded = {at for at, cells in enumerate(head) if at not in self._has_amounts and _has_words(cells)}
        numeric = [at for at in range(len(columns)) if at not in worded and at not in as_text]
        separator = "" if source.worksheet else source.separator
        evidence = [head[at] for at in numeric if at < len(head)] or head[:1]
        self.mark = decimal_mark(evidence, self.name, separator, self.notes)
        self.slot = {columns[at]: slot for slot, at in enumerate(numeric)}
        self._worded = sorted(set(range(len(columns))) - set(numeric))
        spare = list(range(len(columns), self._width))
        self.values, self.unread, words = self._parse(numeric, self._worded + spare)
        if any(map(str.strip, set(words[:, len(self._worded) :].ravel()))):
            self._refuse_long_row("")
        self._records = np.arange(len(words))  # each row's place among the rows of `Source.rows`
        self._text: dict[int, NDArray] = {}
        self._keep_text(self._worded, words[:, : len(self._worded)])
        if self.mark == "." and separator not in ("", ","):
            self._check_late_points(evidence, separator)

    def __len__(self) -> int:
        return len(self._records)

    def heading(self, column: str) -> str:
        """As in the file, so blank for a column that was given a name here."""
        return self.layout.names[self.position[column]]

    def text(self, column: str) -> pd.Series:
        """A column as it was typed, with "" for a blank."""
        return self.texts([column])[column]

    def texts(self, columns: Sequence[str]) -> pd.DataFrame:
        wanted = [self.position[column] for column in columns]
        absent = [at for at in wanted if at not in self._text]
        if absent:
            self._keep_text(absent, self._parse([], absent).words[self._records])
        held = {column: self._text[at] for column, at in zip(columns, wanted, strict=True)}
        return pd.DataFrame(held, index=pd.RangeIndex(len(self)), dtype=object)

    def numbers(self, columns: Sequence[str]) -> pd.DataFrame:
        """Floats: NaN for a gap, -inf below a limit (ND, <0.1), and inf above one (Inf, >100)."""
        values, unread = self.parsed(columns)
        self.refuse_text(unread, columns)
        return pd.DataFrame(values, columns=list(columns), copy=False)

    def parsed(self, columns: Sequence[str]) -> tuple[NDArray, NDArray]:
        """The numbers of some columns, and where they hold other text."""
        slots = [self.slot.get(column, -1) for column in columns]
        if slots and slots[0] >= 0 and slots == list(range(slots[0], slots[-1] + 1)):  # no copy is needed
            return self.values[:, slots[0] : slots[-1] + 1], self.unread[:, slots[0] : slots[-1] + 1]
        values = np.empty((len(self), len(slots)), order="F")
        unread = np.empty(values.shape, bool, order="F")
        for at, (column, slot) in enumerate(zip(columns, slots, strict=True)):
            if slot >= 0:
                values[:, at], unread[:, at] = self.values[:, slot], self.unread[:, slot]
            else:
                values[:, at], unread[:, at] = as_numbers(self._text[self.position[column]], self.mark)
        return values, unread

    def refuse_text(self, unread: NDArray, columns: Sequence[str]) -> None:
        if not unread.any():
            return
        row = int(unread.any(axis=1).argmax())
        column = columns[unread[row].argmax()]
        cell = self.typed_rows([row])[0][1][self.position[column]]
        reason = "is not a number; leave the cell empty if it is missing"
        if is_number(cell):
            reason = f"does not use {self.mark!r} as its decimal mark, as the others do"
        raise ValueError(f"{self.where(row, column)}: {cell!r} {reason}")

    def where(self, row: int, column: str | None = None) -> str:
        """The file, line and column of a cell, for an error message."""
        place = f"{self.name}, line {self.typed_rows([row])[0][0]}"
        return place if column is None else f"{place}, column {column!r}"

    def typed_rows(self, rows: Sequence[int]) -> list[Row]:
        """The line and the cells of some rows, found by reading the file again as far as the last."""
        wanted = set(self._records[list(rows)].tolist())
        body = islice(self.source.rows(self.layout.line), max(wanted, default=-1) + 1)
        return [
            (line, [*map(as_typed, cells), *[""] * (self._width - len(cells))])
            for record, (line, cells) in enumerate(body)
            if record in wanted
        ]

    def row_numbers(self) -> list[str]:
        """The columns at the left that only number the rows, as R and pandas write them."""
        found = []
        for column in self.columns:
            heading = self.heading(column)
            may_be_data = not headings.is_numbering(heading) or heading == "NO"  # nitric oxide
            if headings.is_naming(heading) or not self._is_whole(column):
                break
            values = self.parsed([column])[0][:, 0]
            counts_up = len(values) >= 10 and values[0] in (0, 1) and (np.diff(values) == 1).all()
            if not pd.Index(values).is_unique or (may_be_data and not counts_up):
                break
            found.append(column)
        return found

    def names_at(self) -> str:
        """The column that most likely names the rows."""
        numbering = self.row_numbers()
        others = [column for column in self.columns[:100] if column not in numbering]
        by_words = {casefold(column): column for column in reversed(others)}
        for word in headings.NAMES:
            if word in by_words:
                return by_words[word]
        called_names = [column for column in others if casefold(column).endswith("name")]
        for column in [*called_names, *others[:1]]:
            if column not in self.slot and self.text(column).is_unique:
                return column
        return others[0] if others and headings.is_naming(others[0]) else self.columns[0]

    def name_column(self) -> str:
        """The column that names the samples. One that may hold measurements is not taken for it."""
        column = self.names_at()
        heading = self.heading(column)
        if headings.is_naming(heading) or headings.is_numbering(heading):
            return column
        if 2 * sum(map(is_number, self.columns)) >= len(self.columns):
            raise ValueError(
                f"{self.name} seems to have no header: it starts {listing(self.columns, 3)}. Add one; "
                f"or if those are the columns' names, give {column!r} as name_column."
            )
        if all(map(is_number, self.text(column))):
            raise ValueError(
                f"{self.name}: the first column, {column!r}, holds numbers. If they name the samples, "
                "give it as name_column; otherwise add a column of names."
            )
        return column

    def has_amounts(self, column: str) -> bool:
        """One is enough, so that a column of '5 mg' is refused and not quietly dropped."""
        if self.position[column] in self._has_amounts:
            return True
        if column in self.slot:
            return not np.isnan(self.values[:, self.slot[column]]).all()
        return any(map(is_amount, self.text(column).unique()[:1000]))  # under a head of "not tested"

    def measurements(self, besides: Collection[str] = ()) -> list[str]:
        """The columns that hold amounts, and are not row numbers, identifiers or summaries."""
        numbering, kept, left = self.row_numbers(), [], []
        for column in (column for column in self.columns if column not in besides):
            heading = self.heading(column)
            naming = headings.is_naming(heading) or headings.is_bookkeeping(heading)
            is_label = column in numbering or heading in ("#", "No", "No.", "no.")
            is_label |= headings.is_summary(heading) or (naming and not self.has_fractions(column))
            if is_label or not self.has_amounts(column):
                left.append(column)
            elif not heading and column != self.columns[0]:
                raise ValueError(f"{self.name}: {column} has values but no heading; is the header shifted?")
            else:
                kept.append(column)
        note = f"Not counted as measurements in {self.name}: {listing(left, 20)}."
        if left and note not in self.notes:
            self.notes.append(note)
        return kept

    def keep_rows(self, kept: NDArray) -> None:
        last = np.count_nonzero(kept)
        rows: Any = slice(last) if kept[:last].all() else kept  # a slice saves a copy
        self.values, self.unread, self._records = self.values[rows], self.unread[rows], self._records[rows]
        self._text = {at: cells[rows] for at, cells in self._text.items()}

    def filled(self, rows: NDArray) -> NDArray:
        """For some rows, how many of their cells hold something."""
        counts = (~np.isnan(self.values[rows]) | self.unread[rows]).sum(axis=1)
        return counts + sum(self._text[at][rows] != "" for at in self._worded)

    def is_empty(self, column: str) -> bool:
        if column not in self.slot:
            return not any(self.text(column))
        values, unread = self.parsed([column])
        return bool(np.isnan(values).all() and not unread.any())

    def _check_late_points(self, head: Sequence[Sequence[str]], separator: str) -> None:
        """Under a head of whole numbers, points may yet turn out to mark thousands."""
        if any("." in "".join(cells) for cells in head) or (self.values >= 1000).any():
            return
        rows = np.flatnonzero((np.modf(self.values)[0] > 0).any(axis=1))[:50]
        typed = [cells for _, cells in self.typed_rows(rows.tolist())]
        late = ([cells[self.position[column]] for cells in typed] for column in self.slot)
        columns = [[*early, *more] for early, more in zip(head, late, strict=False)]
        decimal_mark(columns, self.name, separator, notes=[])

    def _is_whole(self, column: str) -> bool:
        at = self.position[column]
        if not any("".join(cells[at : at + 1]).isdigit() for _, cells in self.layout.below[:3]):
            return False
        values = self.parsed([column])[0]
        values = values[np.isfinite(values)]
        return 2 * len(values) > len(self) and bool((values % 1 == 0).all())

    def has_fractions(self, column: str) -> bool:
        values = self.parsed([column])[0]
        return bool((values[np.isfinite(values)] % 1).any())

    def _parse(self, numeric: list[int], worded: list[int]) -> Cells:
        source, n_lines = self.source, self.source.n_lines - self.layout.line
        parser = Parser(self._width, numeric, worded, source.separator, self.mark)
        try:
            with source.open(self.layout.line) as file:
                return parser.parse(file, n_lines, source.n_bytes, f"Reading {self.name}")
        except (pd.errors.ParserError, csv.Error) as error:
            self._refuse_long_row(str(error))

    def _keep_text(self, positions: list[int], cells: NDArray) -> None:
        for at, column in zip(positions, cells.T, strict=True):
            self._text[at] = np.array(list(map(as_typed, column.tolist())), object)

    def _refuse_long_row(self, otherwise: str) -> NoReturn:
        """Reading row by row names the line of an open quote, too."""
        for line, cells in self.source.rows(self.layout.line):
            if len(cells) > self._width or any(map(str.strip, cells[len(self.columns) :])):
                raise ValueError(
                    f"{self.name}, line {line} has more cells than the {len(self.columns)} of the header; "
                    "name every column, and put quotes around text or numbers that hold the separator"
                )
        raise ValueError(f"{self.name} cannot be read as a table. {otherwise}")


def _has_words(cells: Sequence[str]) -> bool:
    return any(cell.lower() not in GAPS for cell in cells)
