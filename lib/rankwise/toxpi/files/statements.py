"""What a user knows, from files and typed text: levels, comparisons, prior weights and bounds."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rankwise import tables
from rankwise.checks import casefold, did_you_mean, find_name, listing
from rankwise.files import PathLike
from rankwise.toxpi.files.gui import gui_model
from rankwise.toxpi.model import Model
from rankwise.toxpi.ranking import by_slice

NO_LEVEL = {*tables.GAPS, "-", "?"}
COMPARISON_HEADINGS = (("higher", "lower"), ("above", "below"), ("more", "less"), ("worse", "better"))
_BOUNDS = re.compile(r"\s*(\d*\.?\d+)?\s*(?::|\.\.|to|-|–)\s*(\d*\.?\d+)?\s*")


class Statements(NamedTuple):
    """The arguments of `assess` and `fit_weights` that hold an expert's statements."""

    above: list[tuple[Any, Any]]
    bounds: dict[str, Any]
    prior_weights: dict[str, float] | None


def read_references(
    model: Model,
    column: str = "level",
    file: PathLike = "",
    given: Mapping[Any, Any] | None = None,
    labels: PathLike = "",
) -> pd.Series:
    """Sample -> level, from a column of the model's file and a second file; `labels` and `given` override.

    A blank or NA level means unlabelled. The default column may be absent. Notes are in `attrs["notes"]`.
    """
    samples, found, notes = model.slices.index, [], list[str]()
    in_table = casefold(column) in map(casefold, model.details.columns)
    if column and (in_table or (column != "level" and not file)):
        found.append(_labelled(model.details[find_name(column, model.details.columns, "column of levels")]))
    if file:
        found.append(_reference_file(file, column or "level", samples, notes))
    known = tables.unify_case(pd.concat(found)) if found else pd.Series([], dtype=object)
    disputed = known.groupby(level=0).nunique() > 1
    if disputed.any():
        name = disputed.idxmax()
        raise ValueError(f"Reference {name!r} has the levels {listing(known[name].unique())}; give it one.")
    levels = known.to_dict()
    entered = {name: level for name, level in read_labels(labels).items() if level}
    for name, level in zip(tables.match_names(entered, samples), entered.values(), strict=True):
        if name in samples:
            levels[name] = level
        else:  # the table may have been corrected since, and the label is kept for its return
            notes.append(f"The label of {name!r} is not used, since the table has no such sample.")
    given = dict(given.items()) if given is not None else {}
    levels.update(zip(samples_named(given, samples, "reference"), given.values(), strict=True))
    references = tables.unify_case(_labelled(pd.Series(levels, dtype=object, name="level")))
    references.attrs["notes"] = notes
    return references


def read_labels(path: PathLike) -> dict[str, str]:
    """The form's labels.csv. A sample that awaits its level has a blank, and "?" withdraws the table's."""
    if not path:
        return {}
    table = tables.read(path, as_text=["level"], header_line=1)
    names, levels = (table.text(find_name(name, table.columns, "column")) for name in ("name", "level"))
    return dict(zip(names, levels, strict=True))


def read_statements(
    model: Model,
    above: Iterable[str | Sequence[Any]] = (),
    above_file: PathLike = "",
    bounds: Mapping[str, Any] | None = None,
    prior_weights: Mapping[str, float] | None = None,
    weights_file: PathLike = "",
) -> Statements:
    """Comparisons such as "A > B" join a file's. Weights, and bounds such as "0.1:0.3", override a file's."""
    pairs = _comparison_file(above_file) if above_file else []
    for statement in above:
        chain = [name.strip() for name in statement.split(">")] if isinstance(statement, str) else statement
        if len(chain) < 2:
            raise ValueError(f"Write a comparison as 'A > B', where A is of more concern; got {statement!r}.")
        pairs.extend(pairwise(chain))
    names = samples_named([name for pair in pairs for name in pair], model.slices.index, "compared sample")
    filed_weights, filed_bounds = _weights_file(weights_file) if weights_file else ({}, {})
    slices, typed_bounds = model.slices.columns, {name: _ends(own) for name, own in (bounds or {}).items()}
    weights = by_slice(filed_weights, slices, "weights_file") | by_slice(
        prior_weights or {}, slices, "prior_weights"
    )
    limits = by_slice(filed_bounds, slices, "weights_file") | by_slice(typed_bounds, slices, "bounds")
    return Statements(list(zip(names[::2], names[1::2], strict=True)), limits, weights or None)


def _labelled(labels: pd.Series) -> pd.Series:
    return labels[labels.notna() & ~labels.map(casefold).isin(NO_LEVEL)]


def samples_named(names: Iterable[Any], samples: pd.Index, what: str) -> list[Any]:
    matched = tables.match_names(names, samples)
    if unknown := [name for name in matched if name not in samples]:
        hint = did_you_mean(unknown[0], samples)
        raise ValueError(f"Each {what} must be in the table; not found: {listing(unknown)}.{hint}")
    return matched


def _reference_file(path: PathLike, column: str, samples: pd.Index, notes: list[str]) -> pd.Series:
    table = tables.read_about(path, samples)
    if len(table.columns) < 2:
        raise ValueError(f"{table.name} has one column; it needs the samples' names and their levels.")
    called_so = [name for name in table.columns if casefold(name) == casefold(column)]
    name_column, names = tables.join(table, samples, besides=called_so)
    others = [name for name in table.columns if name != name_column and name not in table.row_numbers()]
    if len(table.columns) == 2:
        others = [name for name in table.columns if name != name_column]
    if called_so or len(others) != 1:
        others = [find_name(column, table.columns, "column")]
    levels = _labelled(table.text(others[0]))
    notes.extend(table.notes)
    return levels.set_axis(samples_named(names[levels.index], samples, f"reference of {table.name}"))


def _comparison_file(path: PathLike) -> list[tuple[Any, Any]]:
    """The headings must say which way round a row reads, since a guess would reverse every statement."""

    def columns(table: tables.Table) -> list[str]:
        by_key = {casefold(column): column for column in table.columns}
        return next(([by_key[a], by_key[b]] for a, b in COMPARISON_HEADINGS if {a, b} <= set(by_key)), [])

    table = tables.read(path, serves=lambda table: bool(columns(table)))
    if not columns(table):
        raise ValueError(
            f"{table.name} needs the columns 'higher' and 'lower'; it has {listing(table.columns)}."
        )
    return list(table.texts(columns(table)).itertuples(index=False, name=None))


def _weights_file(path: PathLike) -> tuple[dict[str, float], dict[str, Any]]:
    """The weights of a GUI file; or a table with a column of slices and any of weight, low and high."""
    if published := gui_model(path):
        return published.weights.to_dict(), {}
    table = tables.read(path, serves=lambda table: "slice" in map(casefold, table.columns))
    names = table.text(find_name("slice", table.columns, f"column of {table.name} called"))
    wanted = [column for column in table.columns if casefold(column) in ("weight", "low", "high")]
    if not wanted or not names.is_unique:
        raise ValueError(f"{table.name} needs one row a slice, and a column 'weight', 'low' or 'high'.")
    values = (
        table.numbers(wanted)
        .rename(columns=casefold)
        .set_axis(names)
        .reindex(columns=["weight", "low", "high"])
    )
    limits = values[["low", "high"]].dropna(how="all").replace(np.nan, None)
    return values["weight"].dropna().to_dict(), {name: tuple(ends) for name, ends in limits.iterrows()}


def _ends(bounds: Any) -> Any:
    if not isinstance(bounds, str):
        return bounds
    found = _BOUNDS.fullmatch(bounds)
    if not found:
        raise ValueError(f"Write bounds as low:high, such as 0.1:0.3, 0.1: or :0.3; got {bounds!r}.")
    return tuple(float(end) if end else None for end in found.groups())
