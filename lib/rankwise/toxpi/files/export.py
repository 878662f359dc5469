"""Writing a model in the ToxPi GUI's two layouts: a results file and a data file."""

import warnings
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from rankwise.checks import casefold, listing
from rankwise.files import PathLike, write_whole
from rankwise.palette import COLOURS
from rankwise.tables import called, csv_text
from rankwise.toxpi.clusters import cluster_profiles
from rankwise.toxpi.model import Model
from rankwise.toxpi.transforms import Cells, Input, Scaling, scale_slices

# Whole numbers in R and Java end at 2^31. Each of the last 20 totals rounds the weights in another way.
TOTALS = (10**6, 10**7, 10**8, 10**9, *range(2**31 - 1000, 2**31 - 2 * 10**7, -1_000_003))


def write_results(model: Model, path: PathLike, overwrite: bool = False, *, clusters: int = 10) -> None:
    """Save the scores in the layout of the ToxPi GUI's results file, which ToxPi-GIS also reads.

    The columns are `ToxPi Score`, `HClust Group`, `KMeans Group`, the columns of the table that feed no
    slice (such as CASRN or FIPS), `Name`, `Source`, and the slice scores. A gap has the value that it was
    scored with. The samples keep their order, and the weights are whole numbers, as in `write_gui`.

    Parameters
    ----------
    model : Model
        The model to save. After a fit, give `fit.model`.
    path : path
        The CSV file to write.
    overwrite : bool
        Whether an existing file may be replaced.
    clusters : int
        How many groups to find, on slice scores times weights. A model that was read from a results file
        keeps that file's groups, as long as its scores have not changed.

    Examples
    --------
    >>> write_results(Model.from_slices(pd.DataFrame({"Liver": [0.5]}, ["A"])), "ranked.csv")
    >>> print(open("ranked.csv").read())
    ToxPi Score,HClust Group,KMeans Group,Name,Source,Liver!1!0x0072B2
    0.5,1,1,A,NA,0.5
    """
    details = model.details.rename(columns=lambda name: f"Other {name}" if casefold(name) == "name" else name)
    if casefold(model.name_column) not in ("", "name"):  # such as CASRN or FIPS, which keeps its heading too
        details.insert(0, model.name_column, details.index)
    source, _ = _take(details, "source", "sid"), _take(details, "row")
    score, tree, means = (_take(details, name) for name in ("toxpi score", "hclust group", "kmeans group"))
    unchanged = np.allclose(pd.to_numeric(score, errors="coerce"), model.scores, atol=1e-6)
    if not unchanged or np.all(tree == "NA"):
        tree, means = (cluster_profiles(model, clusters, method) for method in ("complete", "kmeans"))
    front = pd.DataFrame({"ToxPi Score": model.scores, "HClust Group": tree, "KMeans Group": means})
    details = details.assign(Name=model.slices.index, Source=source)
    table = pd.concat([front, details, model.filled.set_axis(_headings(model), axis=1)], axis=1)
    write_whole(path, csv_text(table, index=False), overwrite)


def write_gui(model: Model, path: PathLike, overwrite: bool = False) -> None:
    """Save a model as a ToxPi GUI data file, in format C, that gives the same scores and ranks.

    The weights become whole numbers that keep every score to 1e-6, and every rank. Past about 100,000
    samples that may be impossible, and a warning then says how many samples change places.

    A slice that the GUI would score differently is saved as one column of its scores. That holds for
    estimated gaps, cells with ND or Inf, negative inputs, mixed transforms and "lower is worse". The GUI
    would rescale ready scores that do not span 0 to 1, so those are saved as a results file.

    Parameters
    ----------
    model : Model
        The model to save. After a fit, give `fit.model`.
    path : path
        The CSV file to write.
    overwrite : bool
        Whether an existing file may be replaced.

    Examples
    --------
    >>> write_gui(Model.from_slices(pd.DataFrame({"Liver": [0, 1]}, ["A", "B"])), "gui.csv")
    >>> print(open("gui.csv").read())
    # Liver!1!0x0072B2!linear(x),,,,x
    Row,Source,CASRN,Name,Liver (score)
    1,NA,NA,A,0.0
    2,NA,NA,B,1.0
    """
    if not np.allclose(scale_slices(model.filled), model.filled, rtol=0, atol=1e-13):
        return write_results(model, path, overwrite)
    columns, marks = dict(pd.DataFrame(model.inputs)), {}
    for heading, (name, scores) in zip(_headings(model), model.filled.items(), strict=True):
        recipe = model.scalings[name].inputs if model.scalings else []
        if not (recipe and _gui_reproduces(model.inputs, recipe, scores)):
            column = f"{name} (score)"
            while column in columns:
                column += "'"
            columns[column], recipe = scores, [Input(column)]
        marks[f"# {heading}!{recipe[0].transform}"] = {source.column: "x" for source in recipe}
    crosses, details = pd.DataFrame(marks).T, model.details.copy()
    inputs = pd.DataFrame({name: cells for name, cells in columns.items() if name in crosses})
    front = {
        "Row": range(1, len(inputs) + 1),
        "Source": _take(details, "source", "sid"),
        "CASRN": _take(details, "casrn"),
        "Name": inputs.index,
    }
    table = pd.concat([pd.DataFrame(front, inputs.index), inputs.replace(np.nan, "NA")], axis=1)
    text = crosses.reindex(columns=["", "", "", *inputs]).to_csv(header=False, lineterminator="\n")
    return write_whole(path, text + csv_text(table, index=False), overwrite)


def whole_weights(model: Model) -> list[int]:
    """Whole numbers in the weights' ratio that keep each rank, and each score to 1e-6."""
    weights, small = model.weights.to_numpy(), np.r_[model.gui_total, 1:10_001]
    exact = small[np.abs((np.outer(small, weights) + 0.5) % 1 - 0.5).max(axis=1) < 1e-9]
    by_moves = {}
    for total in (*exact[:1], *TOTALS):
        whole = (weights * total).round().astype(np.int64)
        rounded = model.reweighted(whole / whole.sum())
        if (rounded.scores - model.scores).abs().max() < 5e-7:
            by_moves[(rounded.ranks != model.ranks).sum()] = whole.tolist()
        if 0 in by_moves:
            break
    if moved := min(by_moves):
        warnings.warn(
            f"With whole weights under 2^31, {moved:,} samples of nearly equal scores change places.",
            stacklevel=4,
        )
    return by_moves[moved]


def _headings(model: Model) -> list[str]:
    """Each slice as name!weight!colour."""
    if marked := [name for name in model.weights.index if "!" in str(name)]:
        raise ValueError(f"GUI files use '!' as a separator, so rename the slice {listing(marked)}.")
    parts = zip(model.weights.index, whole_weights(model), cycle(model.colours or COLOURS))
    return [f"{name}!{weight}!0x{colour[1:]}" for name, weight, colour in parts]


def _take(details: pd.DataFrame, *headings: str) -> Any:
    """Remove and return the column that has the first of these headings, or else "NA"."""
    found = [name for heading in headings for name in called(details, heading)]
    return details.pop(found[0]) if found else "NA"


def _gui_reproduces(inputs: pd.DataFrame, recipe: list[Input], scores: pd.Series) -> bool:
    """The GUI has one transform per slice, no "lower is worse", and no word for "no response"."""
    for source in recipe:
        if (
            source.lower_is_worse
            or source.transform != recipe[0].transform
            or np.isinf(inputs[source.column]).any()
        ):
            return False
    cells = Cells(inputs, negatives_missing=True)
    made = Scaling.learn(cells, recipe, "zero").apply(cells).scores
    return np.allclose(np.nan_to_num(made), scores, rtol=0, atol=1e-13)
