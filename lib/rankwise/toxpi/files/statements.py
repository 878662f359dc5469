"""What a user knows, from files and typed text: levels, comparisons, starting weights and bounds."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rankwise import tables
from rankwise.checks import about, casefold, did_you_mean, find_name, listing
from rankwise.files import PathLike
from rankwise.tables import called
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
    """Collect the known levels of a model's samples. A blank, NA, "-" or "?" means that a level is unknown.

    Parameters
    ----------
    model : Model
        The model whose samples are meant.
    column : str
        The column that holds the levels, in the model's own file or in `file`. "level" may be absent.
    file : path, optional
        A second table, with a header, a column of names and a column of levels. It must agree with the first.
    given : dict, optional
        Levels by sample, which override all the others.
    labels : path, optional
        The form's labels.csv, with the columns name and level, which overrides both files. A blank waits for
        its result, and "?" withdraws a level that a file gives.

    Returns
    -------
    Series
        The level of each reference. Notes are in `attrs["notes"]`.

    Examples
    --------
    >>> from rankwise import files, toxpi
    >>> model = toxpi.read_model(files.shipped("data") / "toxpi_example.csv")
    >>> read_references(model, given={"chem01": "low"})[["chem01", "chem02"]].tolist()
    ['low', 'moderate']
    """
    samples, notes, found = model.slices.index, list[str](), [pd.Series([], dtype=object)]
    with about("`reference_column`"):
        if called(model.details, column) or not (file or column in ("", "level")):
            found.append(model.details[find_name(column, model.details, "column of levels")])
    with about("`reference_file`"):
        if file:
            found.append(_reference_file(file, column or "level", samples, notes))
        levels: dict = {}
        for name, level in _labelled(pd.concat(found)).items():
            if levels.setdefault(name, level) != level:
                raise ValueError(
                    f"Reference {name!r} has the levels {levels[name]!r} and {level!r}. Give it one."
                )
    with about("`labels`"):
        entered = read_labels(labels)
    for name, level in zip(tables.match_names(entered, samples), entered.values(), strict=True):
        if level and name in samples:
            levels[name] = level
        elif level:  # the table may have been corrected since, and the label is kept for its return
            notes.append(f"The label of {name!r} is not used, since the table has no such sample.")
    with about("`references`"):
        given = dict({} if given is None else given)
        levels.update(zip(samples_named(given, samples), given.values(), strict=True))
    references = _labelled(pd.Series(levels, dtype=object, name="level"))
    references.attrs["notes"] = notes
    return references


def read_labels(path: PathLike) -> dict[str, str]:
    """The level of each sample in the form's labels.csv."""
    if not path:
        return {}
    table = tables.read(path, header_line=1)
    return dict(
        table.texts([find_name(name, table.columns, "column") for name in ("name", "level")]).to_numpy()
    )


def read_statements(
    model: Model,
    above: Iterable[str | Sequence[Any]] = (),
    above_file: PathLike = "",
    bounds: Mapping[str, Any] | None = None,
    prior_weights: Mapping[str, float] | None = None,
    weights_file: PathLike = "",
) -> Statements:
    """Collect comparisons, bounds and starting weights for a fit, from typed text and from files.

    Parameters
    ----------
    model : Model
        The model whose samples and slices are meant.
    above : list
        Comparisons, as "A > B", "A > B > C" or ("A", "B"). The first sample is of more concern.
    above_file : path, optional
        More comparisons, under the headings higher and lower, above and below, more and less, or worse and
        better.
    bounds : dict, optional
        Limits on a slice's share of the weight, as "0.1:0.3", ":0.3" or (0.1, None).
    prior_weights : dict, optional
        A starting weight for every slice, on any scale.
    weights_file : path, optional
        A GUI file, for its weights, or a table with the column slice and any of weight, low and high.
        `bounds` and `prior_weights` override it.

    Returns
    -------
    Statements
        A named tuple of `above`, `bounds` and `prior_weights`, as `assess` and `fit_weights` take them.

    Examples
    --------
    >>> from rankwise import files, toxpi
    >>> model = toxpi.read_model(files.shipped("data") / "toxpi_example.csv")
    >>> read_statements(model, ["chem02 > chem03"], bounds={"exposure": ":0.3"})
    Statements(above=[('chem02', 'chem03')], bounds={'Exposure': (None, 0.3)}, prior_weights=None)
    """
    samples, slices = model.slices.index, model.slices.columns
    with about("`above_file`"):
        names = samples_named(_comparison_file(above_file) if above_file else [], samples)
    with about("`above`"):
        names += samples_named([name for one in above for pair in _pairs(one) for name in pair], samples)
    with about("`weights_file`"):
        weights, limits = (by_slice(part, slices, "weights_file") for part in _weights_file(weights_file))
    weights |= by_slice(prior_weights or {}, slices, "prior_weights")
    limits |= by_slice(
        {name: bound_ends(ends) for name, ends in (bounds or {}).items() if ends}, slices, "bounds"
    )
    return Statements(list(zip(names[::2], names[1::2], strict=True)), limits, weights or None)


def samples_named(names: Iterable[Any], samples: pd.Index) -> list[Any]:
    """The same names, as the samples spell them."""
    matched = tables.match_names(names, samples)
    if unknown := [name for name in matched if name not in samples]:
        raise ValueError(f"The table has no sample {listing(unknown)}.{did_you_mean(unknown[0], samples)}")
    return matched


def _labelled(labels: pd.Series) -> pd.Series:
    return tables.unify_case(labels[labels.notna() & ~labels.map(casefold).isin(NO_LEVEL)])


def _reference_file(path: PathLike, column: str, samples: pd.Index, notes: list[str]) -> pd.Series:
    """The levels are in the column that is called so, or else in the only one that could hold them."""
    table = tables.read_about(path, samples)
    name_column, names = tables.join(table, samples, besides=called(table.columns, column))
    ignored = [name_column, *(table.row_numbers() if len(table.columns) > 2 else ())]
    others = [name for name in table.columns if name not in ignored]
    levels = _labelled(
        table.text(others[0] if len(others) == 1 else find_name(column, table.columns, "column"))
    )
    notes += table.notes
    return levels.set_axis(samples_named(names[levels.index], samples))


def _pairs(statement: str | Sequence[Any]) -> Iterable[tuple[Any, Any]]:
    chain = [name.strip() for name in statement.split(">")] if isinstance(statement, str) else statement
    if len(chain) < 2:
        raise ValueError(f"Write a comparison as 'A > B', where A is of more concern; got {statement!r}.")
    return pairwise(chain)


def _comparison_file(path: PathLike) -> list[Any]:
    """The names in pairs. The headings must say which is higher, since a guess could reverse them all."""

    def columns(table: tables.Table) -> list[str]:
        for higher, lower in COMPARISON_HEADINGS:
            if len(found := called(table.columns, higher) + called(table.columns, lower)) == 2:
                return found
        return []

    table = tables.read(path, prefer=columns)
    if not columns(table):
        raise ValueError(
            f"{table.name} needs the columns 'higher' and 'lower'; it has {listing(table.columns)}."
        )
    return table.texts(columns(table)).to_numpy().ravel().tolist()


def _weights_file(path: PathLike) -> tuple[dict[str, float], dict[str, Any]]:
    """The weights and the bounds in a file."""
    if not path:
        return {}, {}
    if published := gui_model(path):
        return published.weights.to_dict(), {}
    table = tables.read(path, prefer=lambda table: called(table.columns, "slice"))
    names, known = table.text(find_name("slice", table.columns, "column")), ["weight", "low", "high"]
    values = table.numbers(called(table.columns, *known))
    if values.empty or not names.is_unique:
        raise ValueError(f"{table.name} needs one row per slice, and a column 'weight', 'low' or 'high'.")
    values = values.rename(columns=casefold).set_axis(names).reindex(columns=known)
    limits = values[["low", "high"]].dropna(how="all").replace(np.nan, None)
    return values["weight"].dropna().to_dict(), {name: tuple(ends) for name, ends in limits.iterrows()}


def bound_ends(bounds: Any) -> Any:
    """The low and the high end, from text or from a list. An open end is None."""
    if not isinstance(bounds, str):
        return tuple(bounds) if isinstance(bounds, list) else bounds
    if not (found := _BOUNDS.fullmatch(bounds)):
        raise ValueError(f"Write `bounds` as low:high, such as 0.1:0.3, 0.1: or :0.3; got {bounds!r}.")
    return tuple(end and float(end) for end in found.groups())
