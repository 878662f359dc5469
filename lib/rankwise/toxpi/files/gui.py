"""Reading the ToxPi GUI's files: data in formats A to D, and results."""

import re
from collections.abc import Collection
from dataclasses import replace

from rankwise import tables
from rankwise.checks import casefold
from rankwise.files import PathLike
from rankwise.tables import Table
from rankwise.toxpi.files.samples import check_slice_count, other_columns, sample_names
from rankwise.toxpi.model import Model
from rankwise.toxpi.transforms import Input, transform_name

Rows = dict[int, list[str]]  # the cells on each line above the header
_NUMBER = r"\s*(\d+(?:[.,]\d*)?(?:[eE][+-]?\d+)?|\.\d+)\s*"
_HEADING = re.compile(r"(.+)!([^!]*)!\s*0x([0-9a-f]{6}(?:[0-9a-f]{2})?)\s*", re.IGNORECASE | re.DOTALL)


def read_gui(path: PathLike) -> Model:
    """The model in a GUI data or results file, with the GUI's own slices and scores."""
    model = gui_model(path)
    if model is None:
        raise ValueError(
            f"{tables.split_worksheet(path)[0].name} is not a ToxPi GUI file: it has no "
            "'# name!weight!colour!transform' lines, no weights over a 'Row,Source,CASRN,Name' header and no "
            "'name!weight!colour' columns. Read a plain table with read_model."
        )
    return model


def gui_model(path: PathLike) -> Model | None:
    """The model in a file, or None if the file bears no sign of the GUI."""
    head = tables.read_head(path)
    first = int((head != "").any().argmax())  # a spreadsheet may add empty columns at the left
    above: Rows = {}
    slice_lines: list[int] = []
    for line, row in zip(head.index, head.to_numpy().tolist(), strict=True):
        if not slice_lines and any(map(_HEADING.fullmatch, row)) and "name" in map(casefold, row):
            return _results(tables.read(path, header_line=line), line)
        keys = [casefold(cell) for cell in row[first : first + 5]]
        if keys[0] == "row" and len(keys) > 4 and (keys[2] == "casrn" or keys[3] == "name"):
            if slice_lines:
                return _data(tables.read(path, header_line=line), above, first, first + 3)
            stacked = {at: cells for at, cells in above.items() if not any(cells[: first + 4])}
            if len(stacked) < 2:
                return None
            return _format_a(tables.read(path, header_line=line), stacked, first + 3)
        above[line] = row
        if _is_slice_line(row[first]):
            slice_lines.append(line)
    if not slice_lines:
        return None
    header = next((line for line, row in above.items() if line > slice_lines[0] and not row[first]), None)
    if header is None:
        raise ValueError(
            f"{head.attrs['file']} has no header under its slices. It must start 'Row,Source,CASRN,Name', "
            "or with an empty cell over the names."
        )
    above = {line: row for line, row in above.items() if line < header}
    return _data(tables.read(path, header_line=header), above, first, first)


def _is_slice_line(text: str) -> bool:
    return text.startswith("#") and text.count("!") > 1


def _weight(text: str) -> float:
    found = re.fullmatch(f"{_NUMBER}(?:/{_NUMBER})?", text)
    top, bottom = (float(part.replace(",", ".")) for part in found.groups("1")) if found else (0, 0)
    if not bottom or not top / bottom < 1e100:
        raise ValueError(f"the weight {text!r} is not a number such as 2, 0.5 or 1/3.")
    return top / bottom


def _heading(text: str, taken: Collection[str]) -> tuple[str, float, str]:
    """The name, weight and colour in `name!weight!0xRRGGBB`."""
    found = _HEADING.fullmatch(text)
    if not found or not found[1].strip():
        raise ValueError(f"{text!r} is not of the form name!weight!0xRRGGBB.")
    if found[1].strip() in taken:
        raise ValueError(f"there is already a slice {found[1].strip()!r}; give each its own name.")
    return found[1].strip(), _weight(found[2]), f"#{found[3].lower()}"


def _data(table: Table, above: Rows, first: int, name_at: int) -> Model:
    recipes: dict[str, tuple[Input, ...]] = {}
    weights, colours = {}, []
    for line, row in above.items():
        text, marks = row[first], {at: casefold(cell) for at, cell in enumerate(row) if at > first and cell}
        if not _is_slice_line(text) and not (text and "x" in marks.values()):
            continue  # a title, or format B's notes on the columns
        try:
            heading, _, transform = text.removeprefix("#").rpartition("!")
            if not _HEADING.fullmatch(heading):
                raise ValueError(f"{text!r} is not of the form # name!weight!0xRRGGBB!transform.")
            name, weights[name], colour = _heading(heading, recipes)
            if set(marks.values()) != {"x"} or min(marks) <= name_at or max(marks) >= len(table.columns):
                raise ValueError(f"slice {name!r} needs an x over each of its columns, and nothing else.")
            recipes[name] = tuple(Input(table.columns[at], transform_name(transform)) for at in marks)
        except ValueError as error:
            raise ValueError(f"{table.name}, line {line}: {error}") from None
        colours.append(colour)
    return replace(_assemble(table, name_at, recipes, weights), colours=tuple(colours))


def _format_a(table: Table, above: Rows, name_at: int) -> Model:
    (line, weight_row), (_, slice_row), *_ = above.items()
    recipes: dict[str, tuple[Input, ...]] = {}
    weights: dict[str, float] = {}
    for column, text, name in zip(table.columns, weight_row, slice_row, strict=False):
        if not text and not name:
            continue
        try:
            if not name:
                raise ValueError("there is a weight with no slice under it.")
            if weights.setdefault(name, _weight(text)) != _weight(text):
                raise ValueError(
                    f"slice {name!r} has two weights, {weights[name]:g} and {text}; give it one."
                )
        except ValueError as error:
            raise ValueError(f"{table.name}, line {line}, column {column!r}: {error}") from None
        recipes[name] = (*recipes.get(name, ()), Input(column))
    return _assemble(table, name_at, recipes, weights)


def _assemble(table: Table, name_at: int, recipes: dict[str, tuple[Input, ...]], weights: dict) -> Model:
    check_slice_count(len(recipes), table.name)
    samples = sample_names(table, table.columns[name_at])
    used = {own.column for recipe in recipes.values() for own in recipe}
    inputs = table.numbers([column for column in table.columns if column in used]).set_axis(samples)
    try:
        model = Model.from_inputs(inputs, recipes, "zero", negatives_missing=True).with_weights(weights)
    except ValueError as error:
        raise ValueError(f"{table.name}: {error}") from None
    negatives = int(((inputs < 0) & (inputs > -float("inf"))).sum(axis=None))
    if negatives:
        table.notes.append(f"{negatives:,} negative inputs count as missing, as in the ToxPi GUI.")
    details = other_columns(table, {*used, table.columns[name_at]}, samples)
    return replace(model, details=details, notes=tuple(table.notes))


def _results(table: Table, line: int) -> Model:
    by_key = {casefold(column): column for column in reversed(table.columns)}
    headings = [column for column in table.columns if column.count("!") > 1]
    weights: dict[str, float] = {}
    colours = []
    try:
        for heading in headings:
            name, weights[name], colour = _heading(heading, weights)
            colours.append(colour)
        if not any(weights.values()):
            raise ValueError("the weights must not all be 0.")
    except ValueError as error:
        raise ValueError(f"{table.name}, line {line}: {error}") from None
    check_slice_count(len(headings), table.name)
    samples, slices = sample_names(table, by_key["name"]), table.numbers(headings)
    outside = ((slices < -1e-9) | (slices > 1 + 1e-9)).any(axis=1)
    if outside.any():
        raise ValueError(f"{table.where(outside.argmax())}: scores in a results file must be in [0, 1].")
    model = Model.from_slices(slices.set_axis(samples).set_axis(list(weights), axis=1), weights, "zero")
    if "toxpi score" in by_key:
        off = abs(table.numbers([by_key["toxpi score"]]).to_numpy()[:, 0] - model.scores.to_numpy()) > 0.01
        if off.any():
            raise ValueError(
                f"{table.where(off.argmax())}: the ToxPi Score is not the weighted mean of the slices. "
                "A slice was lost or a weight changed; if that was meant, delete the ToxPi Score column."
            )
    table.notes.append("A results file shows a gap as 0, so that it cannot be told from the lowest value.")
    details = other_columns(table, {*headings, by_key["name"]}, samples)
    return replace(model, details=details, colours=tuple(colours), notes=tuple(table.notes))
