"""What plain tables and GUI files share: the samples' names, and the cells that feed slices."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from rankwise.tables import Table
from rankwise.toxpi.transforms import Cells

MAX_SLICES = 500  # the time that gaps take grows with the cube of this


def read_cells(table: Table, name_column: str, used: Collection[str], advice: str = "") -> Cells:
    """The `used` columns in the table's order, by the samples' names. Each name must be there, and unique."""
    names = pd.Index(table.text(name_column).to_numpy(), name="sample")
    if (names == "").any():
        raise ValueError(f"{table.where((names == '').argmax())}: the sample has no name. Give it one.")
    if not names.is_unique:
        name = names[names.duplicated()][0]
        first, second = map(table.line, np.flatnonzero(names == name)[:2])
        raise ValueError(
            f"{table.name} repeats the sample {name!r}, on lines {first} and {second}. Rename or remove one."
        )
    values = table.numbers([column for column in table.columns if column in used], advice).set_axis(names)
    sides = values.loc[:, np.isinf(values).any()]
    values.update(table.limits(list(sides)).set_axis(names))
    return Cells(values, sides, table.notes)


def read_details(table: Table, name_column: str, cells: Cells) -> pd.DataFrame:
    """The other columns, as text."""
    others = [column for column in table.columns if column not in (name_column, *cells.amounts)]
    return table.texts(others).set_axis(cells.amounts.index)


def check_slice_count(count: int) -> None:
    if not 0 < count <= MAX_SLICES:
        raise ValueError(
            f"The table gives {count:,} slices, but a model needs from 1 to {MAX_SLICES}. Check that each "
            "row is a sample and that its measurements are numbers, and choose the `columns` to use."
        )
