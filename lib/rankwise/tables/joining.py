"""Join a table to samples by name. If two columns could name them, a heading decides or reading stops."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from rankwise.checks import listing
from rankwise.files import PathLike
from rankwise.tables.headings import NAMING, kind
from rankwise.tables.names import match_names
from rankwise.tables.reading import read
from rankwise.tables.table import Table


def read_about(path: PathLike, samples: Collection[Any]) -> Table:
    """Read a table about these samples. Of a workbook, the worksheet that names them is read."""

    def names_them(table: Table) -> bool:
        words = [
            column for column in table.columns if kind(column) in NAMING or not table.has_numbers(column)
        ]
        cells = table.texts(words or table.columns[:1]).to_numpy().ravel()
        return not set(samples).isdisjoint(match_names(cells, samples))

    return read(path, prefer=names_them)


def join(table: Table, samples: pd.Index, besides: Collection[str] = ()) -> tuple[str, pd.Series]:
    """The column that names the samples, and its names in their spelling. It is not one of `besides`."""
    typed = table.texts([column for column in table.columns if column not in besides])
    distinct = pd.unique(typed.to_numpy().ravel())
    spelling = dict(zip(distinct, match_names(distinct, samples), strict=True))
    names = typed.map(spelling.get).astype(object)
    hits = names.where(names.isin(set(samples)))
    counts = hits.nunique()
    if not counts.any():
        raise ValueError(
            f"No column of {table.name} names the samples, such as {listing(samples, 3)}. "
            "Samples are joined by name, never by position."
        )
    # A heading such as "sample" has the strongest claim, and then one such as "id".
    claim = {column: {"name": 2, "identifier": 1}.get(kind(column), 0) for column in typed}
    rivals = counts.index[2 * counts >= counts.max()]
    column = max(rivals, key=lambda rival: (claim[rival], counts[rival]))
    for rival in rivals:
        disagrees = (hits[rival].notna() & (hits[rival] != hits[column])).any()
        if disagrees and claim[rival] == claim[column] and counts[rival] >= 0.8 * counts[column]:
            raise ValueError(
                f"In {table.name}, both {column!r} and {rival!r} could name the samples, and they disagree. "
                "Call the right one 'sample', or remove the other."
            )
    is_numbering, label = column in table.row_numbers(), table.label_column()
    if is_numbering and kind(label) in NAMING and table.text(label).is_unique:
        raise ValueError(
            f"In {table.name}, {label!r} holds {listing(table.text(label), 3)}, but the samples are "
            f"{listing(samples, 3)}. Samples are joined by name, never by row number."
        )
    if not claim[column] and match_names([column], samples)[0] in samples:
        raise ValueError(f"{table.name} starts with the sample {column!r}, so add a header above it.")
    if len(rivals) > 1 or is_numbering:
        table.notes.append(f"The column {column!r} of {table.name} was taken to name the samples.")
    if respelt := [f"{name} is {spelling[name]}" for name in typed[column] if spelling[name] != name]:
        table.notes.append(f"Names in {table.name} were matched to another spelling: {listing(respelt, 3)}.")
    return column, names[column]
