"""What plain tables and GUI files share: the samples' names, their inputs, and their other columns."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from rankwise.tables import Table

MAX_SLICES = 500


def sample_names(table: Table, column: str) -> pd.Index:
    """An index from a column in which each name must be filled and unique."""
    names = pd.Index(table.text(column).to_numpy(), name="sample")
    if (names == "").any():
        raise ValueError(f"{table.where((names == '').argmax())}: the sample has no name; give it one.")
    if not names.is_unique:
        name = names[names.duplicated()][0]
        (first, _), (second, _) = table.typed_rows(np.flatnonzero(names == name)[:2].tolist())
        raise ValueError(
            f"{table.name} repeats the sample {name!r}, on lines {first} and {second}; rename or remove one."
        )
    return names


def other_columns(table: Table, used: Collection[str], samples: pd.Index) -> pd.DataFrame:
    """The columns that feed no slice, as text. Those that hold fractions are neither labels nor levels."""
    unused = [column for column in table.columns if column not in used]
    labels = [name for name in unused if name not in table.slot or not table.has_fractions(name)]
    return table.texts(labels).set_axis(samples)


def check_slice_count(count: int, file: str) -> None:
    if not 0 < count <= MAX_SLICES:
        remedy = "Check that a row is a sample, and group columns into slices." if count else ""
        raise ValueError(
            f"{file} gives {count:,} slices, and a model has 1 to {MAX_SLICES}. "
            f"{remedy or 'It needs a column of names and at least one of numbers.'}"
        )
