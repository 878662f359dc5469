"""Writing a model as a ToxPi GUI file that gives the same scores and ranks."""

import warnings
from collections.abc import Iterator
from fractions import Fraction
from itertools import cycle
from math import lcm

import numpy as np
import pandas as pd

from rankwise.checks import casefold, listing
from rankwise.files import PathLike, write_whole
from rankwise.palette import COLOURS
from rankwise.tables import csv_text
from rankwise.toxpi.model import Model
from rankwise.toxpi.ranking import rank_scores, weighted_scores
from rankwise.toxpi.transforms import Input, Scaling

LARGEST_TOTAL = 2**31 - 1000  # R's and Java's whole numbers end at 2^31, and each weight may be rounded up
ROUNDINGS = 20  # how many totals under that are tried


def write_gui(model: Model, path: PathLike, overwrite: bool = False) -> None:
    """Save a model as a data file in format C, with whole weights that change no rank.

    A slice that the GUI would score otherwise, as with gaps or "lower is worse", is saved as one column of
    its scores. Ready scores that do not span [0, 1] would be rescaled, so they make a results file.
    """
    _check_names(model.slices.index, "sample")
    _check_names(model.slices.columns, "slice")
    if marked := [name for name in model.slices.columns if "!" in str(name)]:
        raise ValueError(f"GUI files use '!' as a separator; rename the slice {listing(marked)}.")
    parts = zip(model.slices.columns, whole_weights(model), cycle(model.colours or COLOURS), strict=False)
    headings = [f"{name}!{weight}!0x{colour[1:]}" for name, weight, colour in parts]
    details = {casefold(name): column.to_numpy() for name, column in model.details.items()}
    source, names = details.get("source", details.get("sid", "NA")), model.slices.index.astype(str)
    carried = _carried(model)
    if carried is None:
        front = pd.DataFrame({"ToxPi Score": model.scores, "Name": names, "Source": source})
        text = csv_text(pd.concat([front, model.filled.set_axis(headings, axis=1)], axis=1), index=False)
    else:
        inputs, recipes = carried
        marks = []
        for heading, recipe in zip(headings, recipes, strict=True):
            crosses = np.where(inputs.columns.isin([own.column for own in recipe]), "x", "")
            marks.append([f"# {heading}!{recipe[0].transform}", "", "", "", *crosses])
        front = pd.DataFrame({"Row": range(1, len(names) + 1)}, model.slices.index)
        front = front.assign(Source=source, CASRN=details.get("casrn", "NA"), Name=names)
        inputs = inputs.astype(dict.fromkeys(inputs.columns[inputs.isna().any()], object)).fillna("NA")
        text = pd.DataFrame(marks).to_csv(index=False, header=False, lineterminator="\n")
        text += csv_text(pd.concat([front, inputs], axis=1), index=False)
    write_whole(path, text, overwrite)


def whole_weights(model: Model) -> list[int]:
    """Whole numbers in the weights' ratio that keep each rank, and each score to 1e-6, and sum under 2^31."""
    x, scores, ranks = model.filled.to_numpy(), model.scores.to_numpy(), model.ranks.to_numpy()
    moved = {}
    for whole in _roundings(model.weights):
        rounded = weighted_scores(x, np.array(whole) / sum(whole))
        if np.abs(rounded - scores).max() < 5e-7:
            moved[whole] = np.count_nonzero(rank_scores(rounded) != ranks)
            if not moved[whole]:
                return list(whole)
    best = min(moved, key=moved.__getitem__)
    message = f"With whole weights under 2^31, {moved[best]:,} samples of nearly equal scores change places."
    warnings.warn(message, stacklevel=3)
    return list(best)


def _roundings(weights: pd.Series) -> Iterator[tuple[int, ...]]:
    """Plain ratios first, then ever more digits, then other totals: each rounds the weights its own way."""
    ratios = [Fraction(ratio).limit_denominator(10_000) for ratio in weights / weights.max()]
    common = lcm(*(ratio.denominator for ratio in ratios))
    if common <= 10**6:
        yield tuple(int(ratio * common) for ratio in ratios)
    for total in [10**6, 10**7, 10**8, 10**9, *range(LARGEST_TOTAL, 0, -1_000_003)[:ROUNDINGS]]:
        yield tuple(round(weight * total) for weight in weights)


def _check_names(names: pd.Index, what: str) -> None:
    text = names.astype(str).str.strip()
    if len(bad := text[text.duplicated() | text.isna() | (text == "")]):
        raise ValueError(f"A GUI file needs a name of its own for each {what}; rename {listing(bad)}.")


def _carried(model: Model) -> tuple[pd.DataFrame, list[tuple[Input, ...]]] | None:
    """Inputs and recipes from which the GUI's rules give the model's scores, if there are any."""
    inputs = model.slices[[]] if model.inputs is None else model.inputs
    ready: dict[str, pd.Series] = {}
    recipes = []
    for name, scores in model.filled.items():
        recipe = model.scalings[name].inputs if model.scalings else ()
        if not _gui_reproduces(inputs, recipe, scores):
            column = f"{name} (score)"
            while column in inputs or column in ready:
                column += "'"
            ready[column], recipe = scores, (Input(column),)
            if not _gui_reproduces(scores.to_frame(column), recipe, scores):
                return None
        recipes.append(recipe)
    used = inputs.columns.isin([own.column for recipe in recipes for own in recipe])
    return pd.concat([inputs.loc[:, used], pd.DataFrame(ready, inputs.index)], axis=1), recipes


def _gui_reproduces(inputs: pd.DataFrame, recipe: tuple[Input, ...], scores: pd.Series) -> bool:
    """The GUI has one transform a slice, no "lower is worse", and no word for a value beyond a limit."""
    if len({own.transform for own in recipe}) != 1:
        return False
    if any(own.lower_is_worse or np.isinf(inputs[own.column]).any() for own in recipe):
        return False
    made = Scaling.learn(inputs, recipe, "zero", negatives_missing=True).apply(inputs).scores
    return np.allclose(np.nan_to_num(made), scores, rtol=0, atol=1e-13)
