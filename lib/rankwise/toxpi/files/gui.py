"""Reading the ToxPi GUI's files: data in formats A to D, and results."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rankwise import tables
from rankwise.checks import casefold, find_name
from rankwise.files import PathLike
from rankwise.tables import Table
from rankwise.toxpi.files.samples import check_slice_count, limit_notes, read_inputs, sample_names
from rankwise.toxpi.model import Model
from rankwise.toxpi.transforms import Input, transform_name

_NUMBER = r"\s*(\d+(?:[.,]\d*)?(?:[eE][+-]?\d+)?|\.\d+)\s*"
_HEADING = re.compile(
    r"\s*(\S.*?)\s*!([^!]*)!\s*0x([0-9a-f]{6}(?:[0-9a-f]{2})?)\s*", re.IGNORECASE | re.DOTALL
)
_SLICE_LINE = re.compile("#.*!.*!")
GAPS_DIFFER = (
    "This file has gaps, so our ranks can differ from those of the ToxPi GUI, which stand beside them as "
    "'GUI rank' and use the file's own weights. The GUI counts a gap as 0, and treats the logarithm of 0 as "
    "a gap. We estimate a gap from the sample's other values, and treat 0 as a very small amount. If a blank "
    "means that the sample was inactive, choose the rule 'zero' for gaps."
)


class Slice(NamedTuple):
    """A slice as a GUI file declares it."""

    name: str
    weight: float
    colour: str
    inputs: tuple[Input, ...]


def read_gui(path: PathLike) -> Model:
    """Read a data file or a results file of the ToxPi GUI, and score it exactly as the GUI does.

    A gap counts as 0, and a negative input is a gap. To treat gaps as unknown, use `read_model`.

    Parameters
    ----------
    path : path
        A data file in format A, B, C or D, or a results file.

    Returns
    -------
    Model
        The model, with the file's own weights and colours.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("results.csv").write_text("Name,Liver!3!0xff0000,Kidney!1!0x0000ff\\nA,1,0\\nB,0,1\\n")
    >>> read_gui("results.csv").scores.to_dict()
    {'A': 0.75, 'B': 0.25}
    """
    if model := gui_model(path):
        return model
    raise ValueError(
        f"{tables.split_worksheet(path)[0].name} is not a ToxPi GUI file: it has no "
        "'# name!weight!colour!transform' lines, no weights over a 'Row,Source,CASRN,Name' header and no "
        "'name!weight!colour' columns. Read a plain table with read_model."
    )


def gui_model(path: PathLike, gaps: str = "zero", decimal: str = "") -> Model | None:
    """The model in a file, or None if the file has no sign of the GUI."""
    head, file = tables.read_head(path), tables.split_worksheet(path)[0].name
    first = int((head != "").any().argmax())  # a spreadsheet may add empty columns at the left
    rows = dict(zip(head.index, head.to_numpy().tolist(), strict=True))
    keys = {line: [casefold(cell) for cell in row[first:]] for line, row in rows.items()}
    start = next((line for line in rows if _SLICE_LINE.match(keys[line][0])), 0)  # of formats B to D
    # Each candidate for the header is its line, and the place of the names in it.
    full = [(line, 3) for line, key in keys.items() if key[0] == "row" and {"casrn", "name"} & {*key[2:4]}]
    short = [(line, 0) for line, key in keys.items() if line > start > 0 and not key[0]]
    results = [(line, 0) for line, key in keys.items() if "name" in key and any(map(_HEADING.fullmatch, key))]
    line, name_at = [*([] if start else results), *full, *short, (0, 0)][0]
    above = {at: row for at, row in rows.items() if at < line}
    stacked = [row for row in above.values() if not any(row[: first + 4])]
    if not (start or results or len(stacked) > 1):
        return None
    if not line:
        raise ValueError(
            f"{file} has no header under its slices. The header must start with 'Row,Source,CASRN,Name', "
            "or with an empty cell over the names."
        )
    table = tables.read(path, header_line=line)
    try:
        if results and not start:
            return _results(table, find_name("Name", table.columns, "column"), gaps)
        # A line with a cross declares a slice too, so that a damaged one is refused and not dropped.
        declared = [
            at
            for at in above
            if start and keys[at][0] and ("x" in keys[at] or _SLICE_LINE.match(keys[at][0]))
        ]
        slices = [_declared(table, at, rows[at], first, first + name_at) for at in declared]
        return _data(table, slices or _stacked(table, *stacked[:2]), table.columns[first + name_at], gaps)
    except ValueError as error:
        raise ValueError(error if str(error).startswith(file) else f"{file}: {error}") from None


def _weight(text: str) -> float:
    found = re.fullmatch(f"{_NUMBER}(?:/{_NUMBER})?", text)
    top, bottom = (float(part.replace(",", ".")) for part in found.groups("1")) if found else (0, 0)
    if not bottom or not top / bottom < 1e100:
        raise ValueError(f"the weight {text!r} is not a number such as 2, 0.5 or 1/3.")
    return top / bottom


def _slice(heading: str, inputs: tuple[Input, ...]) -> Slice:
    if not (found := _HEADING.fullmatch(heading)):
        raise ValueError(f"{heading!r} is not of the form name!weight!0xRRGGBB.")
    return Slice(found[1], _weight(found[2]), f"#{found[3].lower()}", inputs)


def _declared(table: Table, line: int, row: list[str], first: int, name_at: int) -> Slice:
    """The slice of a line `# name!weight!colour!transform`, which has an x over each of its columns."""
    heading, _, transform = row[first].removeprefix("#").rpartition("!")
    marked = [at for at, cell in enumerate(row) if at > first and cell]
    try:
        found = _slice(heading, ())
        if not marked or any(
            casefold(row[at]) != "x" or not name_at < at < len(table.columns) for at in marked
        ):
            raise ValueError(f"slice {found.name!r} needs an x over each of its columns, and nothing else.")
        return found._replace(
            inputs=tuple(Input(table.columns[at], transform_name(transform)) for at in marked)
        )
    except ValueError as error:
        raise ValueError(f"{table.name}, line {line}: {error}") from None


def _stacked(table: Table, weights: list[str], names: list[str]) -> list[Slice]:
    """The slices of format A, where each column has its slice's weight and name above it."""
    slices: dict[str, Slice] = {}
    for column, weight, name in zip(table.columns, weights, names, strict=False):
        if weight or name:
            found = slices.get(name, Slice(name, _weight(weight), "", ()))
            if not name or found.weight != _weight(weight):
                raise ValueError(f"column {column!r} has no slice, or gives its slice two weights.")
            slices[name] = found._replace(inputs=(*found.inputs, Input(column)))
    return list(slices.values())


def _data(table: Table, slices: list[Slice], name_column: str, gaps: str) -> Model:
    recipes = {one.name: one.inputs for one in slices}
    check_slice_count(len(recipes))
    used = {source.column for one in slices for source in one.inputs}
    inputs, limits = read_inputs(
        table, sorted(used, key=table.columns.index), sample_names(table, name_column)
    )
    if negatives := (np.isfinite(inputs) & (inputs < 0)).sum().sum():
        table.notes.append(f"Negative inputs count as gaps, as in the ToxPi GUI. The file has {negatives:,}.")
    table.notes += limit_notes(inputs, limits)
    gui = _finished(Model.from_inputs(inputs, recipes, "zero", True, limits), table, slices, name_column)
    if gaps == "zero":
        return gui
    model = _finished(Model.from_inputs(inputs, recipes, gaps, True, limits), table, slices, name_column)
    if gui.missing.any(axis=None):
        return replace(model, gui_ranks=gui.ranks, notes=(*model.notes, GAPS_DIFFER))
    return model


def _results(table: Table, name_column: str, gaps: str) -> Model:
    headings = [column for column in table.columns if column.count("!") > 1]
    slices = [_slice(heading, (Input(heading),)) for heading in headings]
    scores = table.numbers(headings).set_axis(sample_names(table, name_column))
    scores.columns = [one.name for one in slices]
    table.notes.append("A results file shows a gap as 0, so gaps cannot be told from the lowest values.")
    gui = _finished(Model.from_slices(scores, gaps="zero"), table, slices, name_column)
    for column in (column for column in table.columns if casefold(column) == "toxpi score"):
        wrong = np.abs(table.numbers([column])[column].to_numpy() - gui.scores.to_numpy()) > 0.01
        if wrong.any():
            raise ValueError(
                f"{table.where(wrong.argmax())}: the ToxPi Score is not the weighted mean of the slices. "
                "A slice was lost or a weight was changed. If that was meant, delete the ToxPi Score column."
            )
    if gaps != "zero" and gui.missing.any(axis=None):
        return replace(gui, gaps=gaps, gui_ranks=gui.ranks, notes=(*gui.notes, GAPS_DIFFER))
    return replace(gui, gaps=gaps)


def _finished(model: Model, table: Table, slices: list[Slice], name_column: str) -> Model:
    """The model with the file's weights, colours, notes and other columns."""
    names, weights, colours, recipes = zip(*slices, strict=True)
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"there is already a slice {twice[0]!r}. Give each slice its own name.")
    used = {name_column, *(source.column for recipe in recipes for source in recipe)}
    return replace(
        model.with_weights(weights),
        details=table.texts([name for name in table.columns if name not in used]).set_axis(
            model.slices.index
        ),
        colours=tuple(filter(None, colours)),
        notes=tuple(table.notes),
        gui_total=sum(weights),
    )
