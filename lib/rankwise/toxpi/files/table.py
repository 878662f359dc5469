"""A model from a user's own table, which has one row per sample."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain

import numpy as np

from rankwise import tables
from rankwise.checks import about, find_name, listing
from rankwise.files import PathLike
from rankwise.tables import Table, called
from rankwise.toxpi.files.gui import gui_model
from rankwise.toxpi.files.samples import check_slice_count, read_cells, read_details
from rankwise.toxpi.model import Model
from rankwise.toxpi.transforms import LINEAR, Cells, Input, is_potency, transform_name

Slices = Mapping[str, str | Sequence[str]]


def read_model(
    path: PathLike,
    slices: Slices | None = None,
    transforms: Mapping[str, str] | None = None,
    lower_is_worse: Sequence[str] = (),
    name_column: str = "",
    level_column: str = "level",
    columns: Sequence[str] = (),
    gaps: str = "unknown",
    *,
    higher_is_worse: Sequence[str] = (),
    left_out: Sequence[str] = (),
    decimal: str = "",
) -> Model:
    """Read a ToxPi model from a CSV or Excel table with one row per sample, or from a ToxPi GUI file.

    Parameters
    ----------
    path : path
        The file. Write `book.xlsx#data` for one worksheet. A GUI file defines its own slices and weights.
    slices : dict, optional
        For each slice of several columns, those columns, as a list or as "ALT+AST".
    transforms : dict, optional
        A transform, such as "-log10(x)", for a slice or for one of its inputs. An input's own transform
        takes the place of its slice's. A name that belongs to both a slice and a column means the slice.
    lower_is_worse, higher_is_worse : list of str
        The slices or inputs in which a low value, or a high one, is of more concern. A high value is the
        default, except under a transform that starts with a minus sign. A potency has no default: name it
        here, or give it such a transform, "hit count" or "linear(x)". It is known by a heading such as AC50
        or NOAEL, by a cell with Inf, or by a cell such as ">30" under a unit such as µM.
    name_column : str
        The samples' names. By default it is a column called name, sample, chemical, substance or compound,
        or else the first.
    level_column : str
        The references' levels, which never feed a slice.
    columns : list of str
        The columns that are each a slice. With no `slices` either, every column of numbers is a slice,
        except identifiers, row numbers, totals and those that are `left_out`.
    gaps : {"unknown", "zero"}
        Whether a blank is estimated from the sample's other values, or counts as 0, as in the ToxPi GUI.
    left_out : list of str
        Columns of numbers that are not data.
    decimal : {"", ".", ","}
        The decimal mark, for a file that does not make it clear.

    Returns
    -------
    Model
        The model, with equal weights unless the file gives others. Its `notes` say what was assumed.

    Examples
    --------
    >>> from rankwise import files
    >>> example = files.shipped("data") / "toxpi_example.csv"
    >>> read_model(example, {"Activity": "Cytotoxicity+Receptor activity"}, columns=["Exposure"])
    Model(80 samples; slices 'Activity', 'Exposure')
    """
    if model := gui_model(path, gaps, decimal):
        if slices or columns or transforms or lower_is_worse or higher_is_worse:
            raise ValueError(
                "A ToxPi GUI file defines its own slices. Leave `columns`, `slices`, `transforms`, "
                "`lower_is_worse` and `higher_is_worse` empty."
            )
        return model
    table = tables.read(path, decimal=decimal)
    [name_column] = _find("name_column", name_column or table.name_column(), table.columns)
    reserved = [
        name_column,
        *_find("left_out", left_out, table.columns),
        *called(table.columns, level_column),
    ]
    groups = {
        name: _find("slices", _split(part, table.columns) or [""], table.columns)
        for name, part in (slices or {}).items()
    }
    for column in _find("columns", columns, table.columns) or ([] if groups else _measured(table, reserved)):
        if groups.setdefault(column, [column]) != [column]:
            raise ValueError(f"{column!r} is in both `columns` and `slices`. Rename the slice.")
    check_slice_count(len(groups))
    used = set(chain(*groups.values()))
    if clash := used.intersection(reserved):
        raise ValueError(
            f"{listing(clash)} holds the names or the levels, or is left out, so it cannot feed a slice. "
            "Take it out of `columns` and `slices`."
        )
    advice = " Write Inf if no dose gave a response. If the column is not data, choose `left_out` for it."
    cells = read_cells(table, name_column, used, advice)
    potencies = [name for name in used if _seems_potency(cells, name, table.units.get(name, ""))]
    recipes = _recipes(groups, potencies, transforms or {}, lower_is_worse, higher_is_worse)
    model = Model.from_inputs(cells, recipes, gaps)
    model.details, model.name_column = read_details(table, name_column, cells), name_column
    return model


def column_roles(
    path: PathLike,
    slices: Slices,
    name_column: str,
    level_column: str,
    columns: Sequence[str],
    left_out: Sequence[str],
    decimal: str,
) -> dict[str, str]:
    """What `read_model` takes each column for. A form shows this even while the settings are refused."""
    if model := gui_model(path, decimal=decimal):
        return {name: "level" if called([name], level_column) else "left out" for name in model.details}
    table = tables.read(path, decimal=decimal)
    names, levels = called(table.columns, name_column), called(table.columns, level_column)
    with suppress(ValueError):
        names = names or [table.name_column()]
    reserved = [*names, *levels, *tables.match_names(left_out, table.columns)]
    used = named_feeds(slices, columns, table.columns) or _measured(table, reserved)
    roles = {column: "slice" if column in used else "left out" for column in table.columns}
    return roles | dict.fromkeys(levels, "level") | dict.fromkeys(names, "name")


def named_feeds(slices: Slices, columns: Sequence[str], known: list[str]) -> dict[str, list[str]]:
    """The slices that the settings give each column. A column that the table has lost is kept."""
    feeds = {column: [column] for column in tables.match_names(columns, known)}
    for name, part in slices.items():
        for column in tables.match_names(_split(part, known), known):
            feeds.setdefault(column, []).append(name)
    return feeds


def _find(setting: str, names: str | Iterable[str], known: list[str], kind: str = "column") -> list[str]:
    """The names in a setting, as the table spells them."""
    with about(f"`{setting}`"):
        spelt = tables.match_names([names] if isinstance(names, str) else names, known)
        found = [find_name(name, known, kind) for name in spelt]
    if len(set(found)) < len(found):
        raise ValueError(f"`{setting}` names a {kind} twice: {listing(found, 20)}.")
    return found


def _split(part: str | Sequence[str], columns: list[str]) -> Sequence[str]:
    """The columns of "ALT+AST". A heading such as "ER+" stays whole."""
    return (called(columns, part) or part.split("+")) if isinstance(part, str) else part


def _measured(table: Table, reserved: list[str]) -> list[str]:
    return table.measurements(besides=reserved + called(table.columns, "level"))


def _seems_potency(cells: Cells, column: str, unit: str) -> bool:
    """Tables say that no dose gave a response with Inf, or with ">30" under a unit such as µM."""
    heading = f"{column} {unit}"
    beyond_top_dose = np.any(cells.sides.get(column) == np.inf) and re.search(
        r"(?<![A-Za-z])[mµμunp]M\b", heading
    )
    return bool(is_potency(heading) or cells.amounts[column].max() == np.inf or beyond_top_dose)


def _recipes(
    groups: dict[str, list[str]],
    potencies: list[str],
    transforms: Mapping[str, str],
    lower_is_worse: Sequence[str],
    higher_is_worse: Sequence[str],
) -> dict[str, list[Input]]:
    """Each slice's inputs, with the transform and the direction that the settings give them."""
    known = list(dict.fromkeys(chain(groups, *groups.values())))
    with about("`transforms`"):
        chosen = {
            find_name(name, known, "slice or column"): transform_name(to) for name, to in transforms.items()
        }
    lower = _find("lower_is_worse", lower_is_worse, known, "slice or column")
    higher = _find("higher_is_worse", higher_is_worse, known, "slice or column")
    unstated = {}

    def made(slice_name: str, column: str) -> Input:
        key = slice_name if column in groups else column
        transform = chosen.get(key, chosen.get(slice_name))
        stated = key if key in lower + higher else slice_name
        potency = stated not in higher and (column in potencies or is_potency(slice_name))
        source = Input(column, transform or LINEAR, potency=potency)
        if stated in higher and (stated in lower or source.falls):
            raise ValueError(
                f"{stated!r} is in `higher_is_worse`, but `lower_is_worse` or its transform disagrees."
            )
        if potency and not (source.falls or stated in lower or transform == LINEAR):
            unstated[column] = True
        source.lower_is_worse = stated in lower and not source.falls
        return source

    recipes = {name: [made(name, column) for column in group] for name, group in groups.items()}
    if unstated:
        raise ValueError(
            f"Say which direction is worse in {listing(unstated, 30)}. A heading such as AC50, or a cell "
            "such as Inf or >30, suggests a potency, where a low dose is of more concern. If so, choose "
            "`lower_is_worse`, or -log10(x) in `transforms`. If not, choose `higher_is_worse`."
        )
    return recipes
