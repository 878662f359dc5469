"""Writing a model as a ToxPi GUI file that gives the same scores and ranks."""

from collections.abc import Iterator
from fractions import Fraction
from math import lcm

import numpy as np
import pandas as pd

from rankwise.checks import listing
from rankwise.files import PathLike, write_whole
from rankwise.tables import csv_text
from rankwise.toxpi.model import Model, Recipe


def write_gui(model: Model, path: PathLike, overwrite: bool = False) -> None:
    """Save a model as a data file in format C, with whole weights that change no rank.

    A slice that the GUI would score otherwise, as with negative inputs or "lower is worse", is saved as one
    column of its scores. Ready scores that do not span [0, 1] would be rescaled, so they make a results file.
    """
    from rankwise.drawing import colours  # loads matplotlib

    _check_names(model.slices.index, "sample")
    _check_names(model.slices.columns, "slice")
    if marked := [name for name in model.slices.columns if "!" in str(name)]:
        raise ValueError(f"GUI files use '!' as a separator; rename the slice {listing(marked)}.")
    parts = model.slices.columns, whole_weights(model), model.colours or colours(len(model.weights))
    headings = [f"{name}!{weight}!0x{colour[1:]}" for name, weight, colour in zip(*parts, strict=True)]
    details = {str(name).casefold(): column.to_numpy() for name, column in model.details.items()}
    source, names = details.get("source", details.get("sid", "NA")), model.slices.index.astype(str)
    if (carried := _carried(model)) is None:
        front = pd.DataFrame({"ToxPi Score": model.scores, "Name": names, "Source": source})
        text = csv_text(pd.concat([front, model.slices.set_axis(headings, axis=1)], axis=1), index=False)
    else:
        inputs, recipes = carried
        front = pd.DataFrame(
            {
                "Row": range(1, len(names) + 1),
                "Source": source,
                "CASRN": details.get("casrn", "NA"),
                "Name": names,
            },
            model.slices.index,
        )
        marks = [
            [
                f"# {heading}!{recipe.transform}",
                "",
                "",
                "",
                *np.where(inputs.columns.isin(recipe.columns), "x", ""),
            ]
            for heading, recipe in zip(headings, recipes, strict=True)
        ]
        text = pd.DataFrame(marks).to_csv(index=False, header=False, lineterminator="\n")
        text += csv_text(pd.concat([front, inputs.astype(object).fillna("NA")], axis=1), index=False)
    write_whole(path, text, overwrite)


def whole_weights(model: Model) -> list[int]:
    """Whole numbers in the ratio of the weights, precise enough to keep each rank, and each score to 1e-6."""

    def candidates() -> Iterator[list[int]]:
        ratios = [Fraction(ratio).limit_denominator(10_000) for ratio in model.weights / model.weights.max()]
        if (common := lcm(*(ratio.denominator for ratio in ratios))) <= 10**6:
            yield [int(ratio * common) for ratio in ratios]
        for digits in range(6, 19):
            yield [round(weight * 10**digits) for weight in model.weights]

    for whole in candidates():
        rounded = model.with_weights(whole)
        if (rounded.scores - model.scores).abs().max() < 5e-7 and rounded.ranks.equals(model.ranks):
            return whole
    raise ValueError(
        "No whole weights keep every rank: some scores differ by rounding alone. Round the weights."
    )


def _check_names(names: pd.Index, what: str) -> None:
    text = names.astype(str).str.strip()
    if len(bad := text[text.duplicated() | text.isna() | (text == "")]):
        raise ValueError(f"A GUI file needs a name of its own for each {what}; rename {listing(bad)}.")


def _carried(model: Model) -> tuple[pd.DataFrame, list[Recipe]] | None:
    """Inputs and recipes from which the GUI's rules give the model's slices, if there are any."""

    def reproduces(inputs: pd.DataFrame, recipe: Recipe, name: str) -> bool:
        made = Model.from_inputs(inputs[list(recipe.columns)], {name: recipe}, negatives_missing=True)
        return np.allclose(made.slices[name], model.slices[name], rtol=0, atol=1e-13)

    inputs = model.slices[[]] if model.inputs is None else model.inputs.copy()
    recipes = []
    for name in model.slices.columns:
        recipe = model.recipes.get(name)
        if recipe is None or recipe.lower_is_worse or not reproduces(inputs, recipe, name):
            column = f"{name} (score)"
            while column in inputs:
                column += "'"
            inputs[column] = model.slices[name].where(model.missing[name] < 1)
            if not reproduces(inputs, recipe := Recipe((column,)), name):
                return None
        recipes.append(recipe)
    return inputs.loc[
        :, inputs.columns.isin([name for recipe in recipes for name in recipe.columns])
    ], recipes
