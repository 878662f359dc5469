"""What plain tables and GUI files share: the samples' names, their inputs, and notes on unusual cells."""

import numpy as np
import pandas as pd

from rankwise.checks import listing
from rankwise.tables import Table

MAX_SLICES = 500  # the time that gaps take grows with the cube of this


def sample_names(table: Table, column: str) -> pd.Index:
    """An index from a column in which each name must be filled in and unique."""
    names = pd.Index(table.text(column).to_numpy(), name="sample")
    if (names == "").any():
        raise ValueError(f"{table.where((names == '').argmax())}: the sample has no name. Give it one.")
    if not names.is_unique:
        name = names[names.duplicated()][0]
        first, second = map(table.line, np.flatnonzero(names == name)[:2])
        raise ValueError(
            f"{table.name} repeats the sample {name!r}, on lines {first} and {second}. Rename or remove one."
        )
    return names


def read_inputs(table: Table, columns: list[str], samples: pd.Index) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The numbers in some columns, and the limits in those of them that have cells such as ">100"."""
    inputs = table.numbers(columns).set_axis(samples)
    censored = [column for column in columns if np.isinf(inputs[column]).any()]
    return inputs, table.limits(censored).set_axis(samples)


def check_slice_count(count: int) -> None:
    if not 0 < count <= MAX_SLICES:
        raise ValueError(
            f"The table gives {count:,} slices, but a model needs from 1 to {MAX_SLICES}. Check that each "
            "row is a sample and that its measurements are numbers, and choose the `columns` to use."
        )


def limit_notes(inputs: pd.DataFrame, limits: pd.DataFrame | None = None) -> list[str]:
    """Say what the cells count as that are neither numbers nor gaps."""
    inputs = inputs.loc[:, np.isinf(inputs).any()]
    has_limit = pd.DataFrame(limits).reindex_like(inputs).notna()
    rules = {
        "A cell such as <10 or >100 counts as its own limit": has_limit,
        "ND counts as less than any amount that was measured": (inputs == -np.inf) & ~has_limit,
        "Inf counts as more than any dose that was measured, so it is of the least concern wherever lower is "
        "worse": (inputs == np.inf) & ~has_limit,
    }
    return [
        f"{rule}. This applies to {count:,} of the cells in {listing(inputs.columns[cells.any()])}."
        for rule, cells in rules.items()
        if (count := cells.sum().sum())
    ]
