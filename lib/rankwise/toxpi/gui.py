"""Reading the ToxPi GUI's files: data in formats A to D, and results."""

import re
from dataclasses import replace

import pandas as pd

from rankwise.cells import fold
from rankwise.files import PathLike
from rankwise.tables import read_cells, to_numbers
from rankwise.toxpi.model import Model, Recipe, check_slice_count, sample_names
from rankwise.toxpi.transforms import transform_name

HEADER_WITHIN = 1000  # rows
_NUMBER = r"\s*(\d+(?:[.,]\d*)?(?:[eE][+-]?\d+)?|\.\d+)\s*"
_HEADING = re.compile(r"(.+)!([^!]*)!\s*0x([0-9a-f]{6}(?:[0-9a-f]{2})?)\s*", re.IGNORECASE | re.DOTALL)


def read_gui(path: PathLike) -> Model:
    """The model in a GUI data or results file. In a data file a negative input counts as missing."""
    cells = read_cells(path)
    if (model := gui_model(cells)) is None:
        raise ValueError(
            f"{cells.attrs['file']} is not a ToxPi GUI file: it has no '# name!weight!colour!transform' "
            "lines, no weights over a 'Row,Source,CASRN,Name' header and no 'name!weight!colour' columns. "
            "Read a plain table with read_model."
        )
    return model


def gui_model(cells: pd.DataFrame) -> Model | None:
    """The model in the cells of a file, or None if they bear no sign of the GUI."""
    cells = cells.loc[:, (cells != "").any().cummax()]
    above: dict[int, list[str]] = {}
    slice_lines: list[int] = []
    for line, *row in cells.head(HEADER_WITHIN).itertuples():
        keys = [fold(cell) for cell in row]
        if "name" in keys and any(map(_HEADING.fullmatch, row)) and not slice_lines:
            return _results(_body(cells, line, keys.index("name")), line)
        if keys[0] == "row" and len(keys) > 4 and (keys[2] == "casrn" or keys[3] == "name"):
            if slice_lines:
                return _data(_body(cells, line, 3), above, 3)
            stacked = {at: row for at, row in above.items() if not any(row[:4])}
            return _format_a(_body(cells, line, 3), stacked) if len(stacked) > 1 else None
        above[line] = row
        slice_lines += [line] * _is_slice_line(row)
    if not slice_lines:
        return None
    header = next((line for line, row in above.items() if line > slice_lines[0] and not row[0]), None)
    if header is None:
        raise ValueError(
            f"{cells.attrs['file']} has no header under its slices. It must start 'Row,Source,CASRN,Name', "
            "or with an empty cell over the names."
        )
    return _data(_body(cells, header, 0), {at: row for at, row in above.items() if at < header}, 0)


def _is_slice_line(row: list[str]) -> bool:
    return row[0].startswith("#") and row[0].count("!") > 1


def _body(cells: pd.DataFrame, header: int, name_at: int) -> pd.DataFrame:
    """The rows under the header, with its names. A name that recurs gets its column's number."""
    file, names, body = cells.attrs["file"], cells.loc[header].tolist(), cells.loc[header + 1 :]
    if body.empty:
        raise ValueError(f"{file} has no samples under its header on line {header}.")
    width = max(name_at, *(at for at, name in enumerate(names) if name)) + 1
    if (beyond := (body.iloc[:, width:] != "").any(axis=1)).any():
        raise ValueError(
            f"{file}, line {beyond.idxmax()} has more cells than the header; "
            "name every column, and put quotes around text that holds the separator."
        )
    blank = body.iloc[:, width - 1] == ""
    if blank.iloc[-1] and not (body.iloc[:-1, name_at:width] == "").any(axis=None):
        raise ValueError(
            f"{file} seems cut short on line {body.index[-1]}, or has a note under the table. "
            "If the last value is missing, write NA."
        )
    unique: dict[str, None] = {}
    for at, name in enumerate(names[:width], 1):
        while not name or name in unique:
            name = f"{name or 'column'} ({at})"
        unique[name] = None
    return body.iloc[:, :width].set_axis(list(unique), axis=1)


def _weight(text: str) -> float:
    found = re.fullmatch(f"{_NUMBER}(?:/{_NUMBER})?", text)
    top, bottom = (float(part.replace(",", ".")) for part in found.groups("1")) if found else (0, 0)
    if not bottom or not top / bottom < 1e100:
        raise ValueError(f"the weight {text!r} is not a number such as 2, 0.5 or 1/3.")
    return top / bottom


def _heading(text: str, taken: dict) -> tuple[str, float, str]:
    """The name, weight and colour in `name!weight!0xRRGGBB`."""
    found = _HEADING.fullmatch(text)
    if not found or not found[1].strip():
        raise ValueError(f"{text!r} is not of the form name!weight!0xRRGGBB.")
    if found[1].strip() in taken:
        raise ValueError(f"there is already a slice {found[1].strip()!r}; give each its own name.")
    return found[1].strip(), _weight(found[2]), f"#{found[3].lower()}"


def _data(body: pd.DataFrame, above: dict[int, list[str]], name_at: int) -> Model:
    recipes: dict[str, Recipe] = {}
    weights, colours = [], []
    for line, row in above.items():
        marks = {at: cell for at, cell in enumerate(row) if at and cell}
        if not _is_slice_line(row) and not (row[0] and "x" in map(fold, marks.values())):
            continue  # a title, or format B's notes on the columns
        try:
            heading, _, transform = row[0].removeprefix("#").rpartition("!")
            if not _HEADING.fullmatch(heading):
                raise ValueError(f"{row[0]!r} is not of the form # name!weight!0xRRGGBB!transform.")
            name, weight, colour = _heading(heading, recipes)
            if not marks or any(fold(marks[at]) != "x" or not name_at < at < body.shape[1] for at in marks):
                raise ValueError(
                    f"slice {name!r} needs an x over each of its input columns, and nothing else."
                )
            recipes[name] = Recipe(tuple(body.columns[list(marks)]), transform_name(transform))
        except ValueError as error:
            raise ValueError(f"{body.attrs['file']}, line {line}: {error}") from None
        weights.append(weight)
        colours.append(colour)
    return replace(_assemble(body, name_at, recipes, weights), colours=tuple(colours))


def _format_a(body: pd.DataFrame, above: dict[int, list[str]]) -> Model:
    (line, weight_row), (_, slice_row), *_ = above.items()
    columns: dict[str, tuple[str, ...]] = {}
    weights: dict[str, float] = {}
    for column, text, name in list(zip(body.columns, weight_row, slice_row, strict=False))[4:]:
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
            raise ValueError(f"{body.attrs['file']}, line {line}, column {column!r}: {error}") from None
        columns[name] = (*columns.get(name, ()), column)
    return _assemble(body, 3, {name: Recipe(own) for name, own in columns.items()}, list(weights.values()))


def _assemble(body: pd.DataFrame, name_at: int, recipes: dict[str, Recipe], weights: list[float]) -> Model:
    check_slice_count(len(recipes), body.attrs["file"])
    samples = sample_names(body.iloc[:, name_at], body.attrs["file"])
    used = body.columns.isin([column for recipe in recipes.values() for column in recipe.columns])
    inputs = to_numbers(body.loc[:, used]).set_axis(samples)
    try:
        model = Model.from_inputs(inputs, recipes, negatives_missing=True).with_weights(weights)
    except ValueError as error:
        raise ValueError(f"{body.attrs['file']}: {error}") from None
    return replace(model, details=body.loc[:, ~used].drop(columns=body.columns[name_at]).set_axis(samples))


def _results(body: pd.DataFrame, line: int) -> Model:
    file, by_key = body.attrs["file"], {fold(column): column for column in reversed(body.columns)}
    headings = [column for column in body.columns if column.count("!") > 1]
    weights: dict[str, float] = {}
    colours = []
    for heading in headings:
        try:
            name, weights[name], colour = _heading(heading, weights)
        except ValueError as error:
            raise ValueError(f"{file}, line {line}: {error}") from None
        colours.append(colour)
    check_slice_count(len(headings), file)
    if not any(weights.values()):
        raise ValueError(f"{file}, line {line}: the weights must not all be 0.")
    numbers = to_numbers(body[headings + [by_key[key] for key in ["toxpi score"] if key in by_key]])
    if (outside := ((numbers < -1e-9) | (numbers > 1 + 1e-9)).any(axis=1)).any():
        raise ValueError(f"{file}, line {outside.idxmax()}: scores in a results file must be in [0, 1].")
    samples = sample_names(body[by_key["name"]], file)
    model = Model.from_slices(numbers[headings].set_axis(samples).set_axis(list(weights), axis=1), weights)
    stated = numbers.iloc[:, -1]
    if "toxpi score" in by_key and (off := (stated - model.scores.to_numpy()).abs() > 0.01).any():
        raise ValueError(
            f"{file}, line {off.idxmax()}: the ToxPi Score is not the weighted mean of the slices. A slice "
            "was lost or a weight changed; if that was meant, delete the ToxPi Score column."
        )
    details = body.drop(columns=[*numbers.columns, by_key["name"]]).set_axis(samples)
    return replace(model, details=details, colours=tuple(colours))
