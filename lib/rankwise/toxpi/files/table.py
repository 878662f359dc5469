"""A model from a user's own table, a row a sample."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from rankwise import tables
from rankwise.checks import casefold, check_choice, find_name, listing
from rankwise.files import PathLike
from rankwise.tables import Table
from rankwise.toxpi.files.gui import gui_model
from rankwise.toxpi.files.samples import check_slice_count, other_columns, sample_names
from rankwise.toxpi.model import GAP_RULES, Model
from rankwise.toxpi.transforms import LINEAR, Input, transform_name

Groups = dict[str, tuple[str, ...]]  # the columns of each slice


def read_model(
    path: PathLike,
    slices: Mapping[str, str | Sequence[str]] | None = None,
    transforms: Mapping[str, str] | None = None,
    lower_is_worse: Sequence[str] = (),
    name_column: str = "",
    level_column: str = "level",
    columns: Sequence[str] = (),
    gaps: str = "unknown",
) -> Model:
    """The model in a CSV or Excel table with a row a sample, or in any file that `read_gui` reads.

    slices: slice -> its columns, as a list or as "a+b". columns: those that are each a slice of their own.
        With neither, each column that holds numbers is a slice, but for names, levels and identifiers.
    transforms: slice or input column -> a GUI transform. lower_is_worse: the slices or inputs to turn round.
    name_column: by default one called name, sample, chemical, substance or compound, or else the first.
    gaps: a blank is "unknown", or it counts as "zero", the GUI's rule.
    """
    check_choice("gaps", gaps, GAP_RULES)
    model = gui_model(path)
    if model is not None:
        if slices or transforms or lower_is_worse or columns:
            raise ValueError(
                f"{tables.split_worksheet(path)[0].name} is a GUI file and defines its own slices; "
                "leave slices, columns, transforms and lower_is_worse empty."
            )
        return _with_limit_notes(model if gaps == "zero" else _gaps_as_unknown(model))
    table = tables.read(path, as_text=[name_column, level_column])
    name_column = find_name(name_column, table.columns, "column") if name_column else table.name_column()
    samples = sample_names(table, name_column)
    groups = _groups(table, slices or {}, _listed(columns), name_column, level_column)
    used = [column for column in table.columns if any(column in own for own in groups.values())]
    recipes = _recipes(groups, used, transforms or {}, _listed(lower_is_worse))
    try:
        inputs = table.numbers(used).set_axis(samples)
    except ValueError as error:
        raise ValueError(f"{error}. To leave a column out, name the others in `columns`.") from None
    _refuse_gap_codes(table, inputs)
    model = Model.from_inputs(inputs, recipes, gaps)
    details = other_columns(table, {name_column, *used}, samples)
    return _with_limit_notes(
        replace(model, details=details, notes=tuple(table.notes), name_column=name_column)
    )


def _refuse_gap_codes(table: Table, inputs: pd.DataFrame) -> None:
    """Taken for an amount, -999 would squeeze all the others into one score."""
    for name, column in inputs.items():
        lowest = np.fmin.reduce(column.to_numpy())
        if lowest in (-999, -9999) and column[column > lowest].min() > lowest / 5:
            raise ValueError(
                f"{table.where(int(column.argmin()), name)}: {lowest:g} seems to stand for a missing value; "
                "leave such cells empty."
            )


def _gaps_as_unknown(gui: Model) -> Model:
    """A GUI file's slices as a fit should see them. Its own scores stay the GUI's."""
    model = replace(gui, gaps="unknown", gui_ranks=gui.ranks if gui.missing.any(axis=None) else None)
    if gui.inputs is None:
        return model
    recipes = {name: scaling.inputs for name, scaling in gui.scalings.items()}
    again = Model.from_inputs(gui.inputs, recipes, negatives_missing=True)
    return replace(
        model,
        slices=again.slices,
        scalings=again.scalings,
        missing=again.missing,
        doubt=again.doubt,
        gap_model=again.gap_model,
    )


def _listed(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _groups(table: Table, slices: Mapping, columns: Sequence[str], names: str, levels: str) -> Groups:
    groups = {name: _columns(table, own) for name, own in slices.items()}
    alone = [find_name(name, table.columns, "column") for name in columns]
    if clash := [name for name in alone if name in groups]:
        raise ValueError(f"{listing(clash)} is named in both columns and slices; rename the slice.")
    if not groups and not alone:
        labels = [column for column in table.columns if casefold(column) in ("level", casefold(levels))]
        alone = table.measurements(besides=[names, *labels])
    groups |= {name: (name,) for name in alone}
    check_slice_count(len(groups), table.name)
    for column in (column for own in groups.values() for column in own):
        if column == names:
            raise ValueError(f"The column {column!r} names the samples, so it cannot be a slice.")
        if casefold(column) == casefold(levels):
            raise ValueError(
                f"The column {column!r} holds the references' levels, so it cannot feed a slice."
            )
    return groups


def _columns(table: Table, own: str | Sequence[str]) -> tuple[str, ...]:
    if isinstance(own, str):
        own = [own] if casefold(own) in map(casefold, table.columns) else own.split("+")
    found = tuple(find_name(name, table.columns, "column") for name in own)
    if not found or len(set(found)) < len(found):
        raise ValueError(f"A slice needs one or more columns, each once; got {listing(found) or 'none'}.")
    return found


def _recipes(
    groups: Groups, used: list[str], transforms: Mapping[str, str], lower_is_worse: Sequence[str]
) -> dict[str, tuple[Input, ...]]:
    """An input's own transform takes the place of its slice's. A name that is both means the slice."""
    known = list(dict.fromkeys([*groups, *used]))
    chosen = {
        find_name(name, known, "slice or input"): transform_name(own) for name, own in transforms.items()
    }
    turned = {find_name(name, known, "slice or input") for name in lower_is_worse}

    def made(slice_name: str, column: str) -> Input:
        key = slice_name if column in groups else column
        transform = chosen.get(key, chosen.get(slice_name, LINEAR))
        return Input(column, transform, lower_is_worse=key in turned or slice_name in turned)

    return {name: tuple(made(name, column) for column in columns) for name, columns in groups.items()}


def _with_limit_notes(model: Model) -> Model:
    """Say how many cells were "no response" or a 0 under a logarithm, and what they count as."""
    if model.inputs is None:
        return model
    inputs, notes = model.inputs, limit_notes(model.inputs)
    zeros, alarming = {}, {}
    for scaling in model.scalings.values():
        for own in scaling.inputs:
            x = inputs[own.column].to_numpy()
            if own.takes_logarithm and model.gaps == "unknown" and (x == 0).any():
                zeros[own.column], x = True, np.where(x == 0, -np.inf, x)
            if own.transform != "hit count" and (x == (-np.inf if own.falls else np.inf)).any():
                alarming[own.column] = True
    if zeros:
        notes.append(
            f"Under a logarithm, 0 counts as half of the smallest positive amount: {listing(zeros)}."
        )
    if alarming:
        notes.append(
            f"In {listing(alarming)}, such cells get the most concern. If they mean no response, "
            "check the transform and whether lower is worse there."
        )
    return replace(model, notes=(*model.notes, *notes))


def limit_notes(inputs: pd.DataFrame) -> list[str]:
    notes = []
    for limit, words in (
        (-np.inf, "below a limit (such as ND or <LOD) count as their column's lowest amount"),
        (np.inf, "above a limit (such as Inf or >100) count as their column's highest amount"),
    ):
        counts = (inputs == limit).sum()
        if counts.any():
            notes.append(
                f"{counts.sum():,} cells {words}, and not as gaps: {listing(counts.index[counts > 0])}."
            )
    return notes
