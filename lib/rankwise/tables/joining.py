"""Join a table to samples by name. Where two columns could name them, a heading decides or reading stops."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

import pandas as pd

from rankwise.checks import casefold, listing
from rankwise.files import PathLike
from rankwise.tables import headings
from rankwise.tables.reading import read
from rankwise.tables.table import Table

_FILE = re.compile(
    r"(?:.*[/\\])?((?!aligned\.).+?)([._/]?(aligned|sortedbycoord|sorted|out|markdup|dedup))*\.(bam|sam|cram|cel)(\.gz)?",
    re.IGNORECASE,
)


def file_stem(name: str) -> str:
    """`aligned/S1.sorted.bam` as `S1`. Other names stay as they are."""
    found = _FILE.fullmatch(name)
    return found[1] if found else name


def r_name(name: str) -> str:
    """What R's `read.table` makes of a column name: `T-1` becomes `T.1`, and `1` becomes `X1`."""
    dotted = re.sub(r"[^\w.]", ".", name)
    return dotted if re.match(r"[^\W\d_]|\.(?!\d)", name) else f"X{dotted}"


def match_names(names: Iterable[Any], samples: Collection[Any]) -> list[Any]:
    """Each name in the samples' spelling, if it means just one of them; other names stay as they are."""
    matched, exact = list(names), set(samples)
    # Only one side is renamed at a time, or (+)-limonene would match (-)-limonene.
    for of_name, of_sample in ((str, str), (r_name, str), (str, r_name), (file_stem, file_stem)):
        if exact.issuperset(matched):
            break
        keys = [_key(of_sample(str(sample))) for sample in samples]
        counts = Counter(keys)
        spelling = {key: sample for key, sample in zip(keys, samples, strict=True) if counts[key] == 1}
        matched = [
            name if name in exact or name == "" else spelling.get(_key(of_name(str(name))), name)
            for name in matched
        ]
    return matched


def _key(name: str) -> str:
    return casefold(name).removesuffix(".0")  # pandas writes whole numbers so in a column with a gap


def read_about(path: PathLike, samples: Collection[Any]) -> Table:
    """A table about these samples. Of a workbook, the worksheet that names them."""

    def names_them(table: Table) -> bool:
        words = table.texts([column for column in table.columns if column not in table.slot])
        return not set(samples).isdisjoint(match_names(words.to_numpy().ravel(), samples))

    return read(path, serves=names_them)


def join(table: Table, samples: pd.Index, besides: Collection[str] = ()) -> tuple[str, pd.Series]:
    """The column that names the samples, and its names in their spelling. `besides` cannot be that column."""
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
    claim = {column: _claim(table, column, samples) for column in typed}
    rivals = [column for column in typed if 2 * counts[column] >= counts.max()]
    column = max(rivals, key=lambda rival: (claim[rival], counts[rival]))
    for rival in rivals:
        disagrees = (hits[rival].notna() & (hits[rival] != hits[column])).any()
        if disagrees and claim[rival] == claim[column] and counts[rival] >= 0.8 * counts[column]:
            raise ValueError(
                f"In {table.name}, both {column!r} and {rival!r} could name the samples, and they disagree. "
                "Call the right one 'sample', or remove the other."
            )
    better = [name for name in typed if headings.is_naming(name) and typed[name].is_unique]
    if better and column in table.row_numbers():
        raise ValueError(
            f"In {table.name}, {better[0]!r} holds {listing(typed[better[0]], 3)}, but the samples are "
            f"{listing(samples, 3)}. Samples are joined by name, never by row number."
        )
    if not claim[column] and match_names([column], samples)[0] in samples:
        raise ValueError(f"{table.name} starts with the sample {column!r}; add a header above it.")
    if len(rivals) > 1 or column in table.row_numbers():
        table.notes.append(f"The column {column!r} of {table.name} was taken to name the samples.")
    respelt = [f"{name} is {spelling[name]}" for name in typed[column] if spelling[name] != name]
    if respelt:
        table.notes.append(f"Names in {table.name} were matched to another spelling: {listing(respelt, 3)}.")
    return column, names[column]


def _claim(table: Table, column: str, samples: pd.Index) -> int:
    """How strongly a heading says that its column names the samples."""
    heading = table.heading(column)
    if headings.names_samples(heading):
        return 2
    if headings.is_identifier(heading) and not headings.names_people(heading):
        return 2 if casefold(heading) == casefold(samples.name) else 1
    return 0
