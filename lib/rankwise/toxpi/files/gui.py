"""Reading the ToxPi GUI's files: data in formats A to D, and results."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from rankwise import tables
from rankwise.checks import about, find_name
from rankwise.files import PathLike
from rankwise.tables import Table, called
from rankwise.toxpi.files.samples import check_slice_count, read_cells, read_details
from rankwise.toxpi.model import Model
from rankwise.toxpi.ranking import check_unique
from rankwise.toxpi.transforms import LINEAR, Input, transform_name

_HEADING = re.compile(
    r"\s*(\S.*?)\s*!([^!]*)!\s*0x([0-9a-f]{6}(?:[0-9a-f]{2})?)\s*", re.IGNORECASE | re.DOTALL
)
# The kinds of line, with their cells joined by tabs.
_SLICE_LINE = r"#[^\t]*![^\t]*!"
_CROSSED = r"[^\t].*\t[xX](\t|$)"
_UNNAMED, _STACKED = r"\t", r"\t{4}"
_FULL_HEADER = r"(?i)row\t[^\t]*\t(casrn|[^\t]*\tname)\t"
_RESULTS_HEADER = r"(?is)(?=(.*\t)?name(\t|$)).*!\s*0x"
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
    inputs: list[Input]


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
        f"{Path(path).name} is not a ToxPi GUI file: it has no "
        "'# name!weight!colour!transform' lines, no weights over a 'Row,Source,CASRN,Name' header and no "
        "'name!weight!colour' columns. Read a plain table with read_model."
    )


def gui_model(path: PathLike, gaps: str = "zero", decimal: str = "") -> Model | None:
    """The model in a file, or None if the file has no sign of the GUI."""
    head = tables.read_head(path)
    first = int((head != "").any().argmax())  # a spreadsheet may add empty columns at the left
    rows = dict(zip(head.index, head.to_numpy()[:, first:].tolist(), strict=True))

    def lines(pattern: str) -> list[int]:
        return [line for line, row in rows.items() if re.match(pattern, "\t".join(row))]

    declared, full = lines(_SLICE_LINE), lines(_FULL_HEADER)
    results = [] if declared else lines(_RESULTS_HEADER)
    unnamed = [line for line in lines(_UNNAMED) if declared and line > declared[0]]
    header = min(results or full or unnamed, default=0)
    stacked = [rows[line] for line in lines(_STACKED) if line < header]
    if not (declared or results or len(stacked) > 1):
        return None
    with about(tables.split_worksheet(path)[0].name):
        if not header:
            raise ValueError(
                "There is no header under the slices. It must start with 'Row,Source,CASRN,Name', or with an "
                "empty cell over the names."
            )
        table = tables.read(path, decimal=decimal, header_line=header)
        columns = table.columns[first:]
        name_column = find_name("Name", columns, "column") if results else columns[3 if full else 0]
        if results:
            slices = [_slice(column, [column]) for column in columns if column.count("!") > 1]
        elif declared:  # a line with a cross counts too, so that a damaged one is refused and not dropped
            marked = sorted(line for line in {*declared, *lines(_CROSSED)} if line < header)
            slices = [_declared(line, rows[line], columns, name_column) for line in marked]
        else:
            slices = _stacked(columns, *stacked[:2])
        return _model(table, slices, name_column, gaps, bool(results))


def _weight(text: str) -> float:
    top, _, bottom = text.replace(",", ".").partition("/")
    with suppress(ValueError, ZeroDivisionError):
        if 0 <= (weight := float(top) / float(bottom or 1)) < 1e100:
            return weight
    raise ValueError(f"the weight {text!r} is not a number such as 2, 0.5 or 1/3.")


def _slice(heading: str, columns: list[str], transform: str = LINEAR) -> Slice:
    if not (found := _HEADING.fullmatch(heading)):
        raise ValueError(f"{heading!r} is not of the form name!weight!0xRRGGBB.")
    inputs = [Input(column, transform_name(transform)) for column in columns]
    return Slice(found[1], _weight(found[2]), f"#{found[3].lower()}", inputs)


def _declared(line: int, row: list[str], columns: list[str], name_column: str) -> Slice:
    """The slice of a line `# name!weight!colour!transform`, which has an x over each of its columns."""
    heading, _, transform = row[0].removeprefix("#").rpartition("!")
    crossed = [column for column, cell in zip(columns, row, strict=False) if cell in ("x", "X")]
    with about(f"line {line}"):
        found = _slice(heading or row[0], crossed, transform)
        if not crossed or name_column in crossed or len(crossed) < np.count_nonzero(row[1:]):
            raise ValueError(f"slice {found.name!r} needs an x over each of its columns, and nothing else.")
    return found


def _stacked(columns: list[str], weights: list[str], names: list[str]) -> list[Slice]:
    """The slices of format A, where each column has its slice's weight and name above it."""
    slices: dict[str, Slice] = {}
    for column, weight, name in zip(columns, weights, names, strict=False):
        if weight or name:
            found = slices.setdefault(name, Slice(name, _weight(weight), "", []))
            if not name or found.weight != _weight(weight):
                raise ValueError(f"column {column!r} has no slice, or gives its slice two weights.")
            found.inputs.append(Input(column))
    return list(slices.values())


def _model(table: Table, slices: list[Slice], name_column: str, gaps: str, is_results: bool) -> Model:
    check_slice_count(len(slices))
    names, weights, colours, recipes = zip(*slices, strict=True)
    check_unique(pd.Index(names), "Slice names")
    used = {source.column for recipe in recipes for source in recipe}
    cells = read_cells(table, name_column, used)._replace(negatives_missing=True)

    @cache
    def scored(rule: str) -> Model:
        if is_results:
            return Model.from_slices(cells.amounts.set_axis(names, axis=1), weights, rule)
        return Model.from_inputs(cells, dict(zip(names, recipes, strict=True)), rule).with_weights(weights)

    gui, model = scored("zero"), scored(gaps)
    model.details = read_details(table, name_column, cells)
    model.colours, model.gui_total = tuple(filter(None, colours)), sum(weights)
    if is_results:
        model.notes = (
            *table.notes,
            "A results file shows a gap as 0, so gaps cannot be told from the lowest values.",
        )
        stated = table.numbers(called(table.columns, "ToxPi Score"))
        for row in np.flatnonzero(stated.sub(gui.scores.to_numpy(), axis=0).abs() > 0.01)[:1]:
            raise ValueError(
                f"{table.where(row)}: the ToxPi Score is not the weighted mean of the slices. A slice was "
                "lost or a weight was changed. If that was meant, delete the ToxPi Score column."
            )
    if gaps != "zero" and gui.missing.any(axis=None):
        model.gui_ranks = gui.ranks
        model.notes += (GAPS_DIFFER,)
    return model
