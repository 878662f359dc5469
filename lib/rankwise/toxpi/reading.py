"""A user's own files: a model from a plain table, and references from a column, a file or a dict."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from rankwise.cells import GAPS, fold, is_number
from rankwise.checks import did_you_mean, listing
from rankwise.files import PathLike
from rankwise.tables import find_column, read_cells, read_table, to_numbers, unify_case
from rankwise.toxpi.gui import gui_model
from rankwise.toxpi.model import Model, Recipe, check_slice_count, sample_names
from rankwise.toxpi.transforms import transform_name

NAME_COLUMNS = ("name", "sample", "chemical", "substance", "compound")
ID_COLUMNS = {
    "",
    "#",
    "row",
    "index",
    "no",
    "no.",
    "id",
    "sid",
    "cid",
    "cas",
    "casrn",
    "fips",
    "source",
    "column 1",
}
_AMOUNT = re.compile(r"\W*\d[\d.,\s]*([eE][+-]?\d+)?[^\d-]{0,12}")  # 5, but also <0.1, $3 and 12 mg/kg
LEVEL_WORDS = (
    ("very high", "high", "moderate", "medium", "low", "very low", "none"),
    ("positive", "negative"),
    ("active", "inactive"),
)


def read_model(
    path: PathLike,
    slices: Mapping[str, str | Sequence[str]] | None = None,
    transforms: Mapping[str, str] | None = None,
    lower_is_worse: Sequence[str] = (),
    name_column: str = "",
    level_column: str = "level",
    columns: Sequence[str] = (),
) -> Model:
    """The model in a CSV or Excel table with a row a sample, or in any file that `read_gui` reads.

    slices: slice -> its columns, as a list or as "a+b". columns: those that are each a slice of their own.
        With neither, each column that holds numbers is a slice, but for names, levels and identifiers.
    transforms: slice -> the name of a GUI transform. lower_is_worse: the slices to turn round.
    name_column: by default one called name, sample, chemical, substance or compound, or else the first.
    """
    cells = read_cells(path)
    file = cells.attrs["file"]
    if (model := gui_model(cells)) is not None:
        if slices or transforms or lower_is_worse or columns:
            raise ValueError(
                f"{file} is a GUI file and defines its own slices; "
                "leave slices, columns, transforms and lower_is_worse empty."
            )
        return model
    del cells
    table = read_table(path)
    name_column = find_column(table, name_column) if name_column else _name_column(table)
    samples = sample_names(table[name_column], file)
    table = table.drop(columns=name_column)
    if fold(name_column) in map(fold, _listed(columns)):
        raise ValueError(f"The column {name_column!r} names the samples, so it cannot be a slice.")
    groups = {name: _columns(table, own) for name, own in (slices or {}).items()}
    alone = [find_column(table, name) for name in _listed(columns)]
    if clash := [name for name in alone if name in groups]:
        raise ValueError(
            f"{listing(clash)} is named in both columns and slices; give the slice another name."
        )
    groups |= {name: (name,) for name in alone or (() if slices else _measured(table, level_column))}
    check_slice_count(len(groups), file)
    used = table.columns.isin([column for own in groups.values() for column in own])
    if leaks := [name for name in table.columns[used] if fold(name) == fold(level_column)]:
        raise ValueError(f"The column {leaks[0]!r} holds the references' levels, so it cannot feed a slice.")
    try:
        inputs = to_numbers(table.loc[:, used]).set_axis(samples)
    except ValueError as error:
        raise ValueError(f"{error}. To leave a column out, name the others in `columns`.") from None
    chosen = {_slice(name, groups): transform_name(typed) for name, typed in (transforms or {}).items()}
    turned = {_slice(name, groups) for name in _listed(lower_is_worse)}
    recipes = {
        name: Recipe(own, chosen.get(name, "linear(x)"), name in turned) for name, own in groups.items()
    }
    for name, recipe in recipes.items():
        _check_domain(name, recipe, inputs)
    return replace(Model.from_inputs(inputs, recipes), details=table.loc[:, ~used].set_axis(samples))


def table_columns(path: PathLike) -> list[str]:
    """The columns that a user may choose among; none for a GUI file, which has chosen already."""
    return [] if gui_model(read_cells(path)) else read_table(path).columns.tolist()


def read_references(
    model: Model, column: str = "level", file: PathLike = "", given: Mapping[Any, Any] | None = None
) -> pd.Series:
    """Sample -> level, from a column of the model's file, a second file, and `given`, which overrides both.

    A blank or NA level means unlabelled. The default column may be absent.
    """
    samples, found = model.slices.index, []
    in_table = fold(column) in map(fold, model.details.columns)
    if column and (in_table or (column != "level" and not file)):
        found.append(_labelled(model.details[find_column(model.details, column)]))
    if file:
        found.append(_labelled(_reference_file(file, column or "level", samples)))
    known = unify_case(pd.concat(found)) if found else pd.Series([], dtype=object)
    disputed = known.groupby(level=0).nunique() > 1
    if disputed.any():
        name = disputed.idxmax()
        raise ValueError(f"Reference {name!r} has the levels {listing(known[name].unique())}; give it one.")
    labels = known.to_dict() | dict(
        zip(_matched(list(given or {}), samples), (given or {}).values(), strict=True)
    )
    return unify_case(_labelled(pd.Series(labels, dtype=object, name="level")))


def order_levels(references: pd.Series, levels: Sequence[Hashable] = ()) -> tuple[Hashable, ...] | None:
    """`levels` for `fit_weights`: as given, or familiar words such as high and low in order, or None."""
    words = {fold(label): label for label in references}
    for ladder in LEVEL_WORDS:
        if not levels and words and set(words) <= set(ladder) and not {"moderate", "medium"} <= set(words):
            return tuple(words[word] for word in ladder if word in words)
    return tuple(levels) or None


def _listed(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _name_column(table: pd.DataFrame) -> str:
    by_key = {fold(column): column for column in table.columns}
    column = next((by_key[key] for key in NAME_COLUMNS if key in by_key), table.columns[0])
    if fold(column) in {*NAME_COLUMNS, *ID_COLUMNS}:
        return column
    if 2 * sum(map(is_number, table.columns)) >= len(table.columns):
        raise ValueError(
            f"{table.attrs['file']} seems to have no header: it starts {listing(table.columns, 3)}. Add one; "
            f"or if those are the columns' names, give {column!r} as name_column."
        )
    if all(map(is_number, table[column])):
        raise ValueError(
            f"{table.attrs['file']}: the first column, {column!r}, holds numbers. If they name the samples, "
            "give it as name_column; otherwise add a column of names."
        )
    return column


def _measured(table: pd.DataFrame, level_column: str) -> list[str]:
    """One number is enough, so that a column full of '<0.1' or '5 mg' is refused and not quietly dropped."""
    others = {*ID_COLUMNS, *NAME_COLUMNS, "level", fold(level_column)}
    return [
        name
        for name, cells in table.items()
        if fold(name) not in others and any(map(_AMOUNT.fullmatch, cells))
    ]


def _columns(table: pd.DataFrame, own: str | Sequence[str]) -> tuple[str, ...]:
    if isinstance(own, str):
        own = [own] if fold(own) in map(fold, table.columns) else own.split("+")
    found = tuple(find_column(table, name) for name in own)
    if not found or len(set(found)) < len(found):
        raise ValueError(f"A slice needs one or more columns, each once; got {listing(found) or 'none'}.")
    return found


def _slice(name: str, groups: Mapping[str, Any]) -> str:
    matches = [name] if name in groups else [own for own in groups if fold(own) == fold(name)]
    if len(matches) != 1:
        raise ValueError(
            f"There is no slice {name!r} among {listing(groups, 12)}.{did_you_mean(name, groups)}"
        )
    return matches[0]


def _check_domain(name: str, recipe: Recipe, inputs: pd.DataFrame) -> None:
    """A plain table's negative values are real, so a transform must not turn them into gaps."""
    negative = (inputs[list(recipe.columns)] < 0).any(axis=1)
    if negative.any() and any(word in recipe.transform for word in ("log", "ln", "sqrt")):
        raise ValueError(
            f"Slice {name!r} is negative for sample {negative.idxmax()!r}, where {recipe.transform} has no "
            "value. Choose another transform, or leave the cell empty if it is missing."
        )


def _labelled(labels: pd.Series) -> pd.Series:
    return labels[labels.notna() & ~labels.map(fold).isin({*GAPS, "-", "?"})]


def _reference_file(path: PathLike, column: str, samples: pd.Index) -> pd.Series:
    table, keys = read_table(path), set(map(fold, samples))
    file = table.attrs["file"]
    names = max(
        table.columns,
        key=lambda name: table[name].map(fold).isin(keys).pipe(lambda hit: table[name][hit].nunique()),
    )
    if fold(names) in keys:
        raise ValueError(f"{file} starts with the sample {names!r}; add a header such as name,level.")
    if (others := table.drop(columns=names)).empty:
        raise ValueError(f"{file} has one column; it needs the samples' names and their levels.")
    labels = _labelled(others.iloc[:, 0] if others.shape[1] == 1 else others[find_column(others, column)])
    return labels.set_axis(_matched(table[names][labels.index].tolist(), samples, f" of {file}"))


def _matched(names: list[Any], samples: pd.Index, where: str = "") -> list[Any]:
    """The samples that the names mean. Case and spaces may differ where that leaves no doubt."""
    keys = samples.map(fold)
    spelling = dict(
        zip(keys[~keys.duplicated(keep=False)], samples[~keys.duplicated(keep=False)], strict=True)
    )
    if unknown := [name for name in names if name not in samples and fold(name) not in spelling]:
        raise ValueError(
            f"Each reference{where} must be a sample; not found: {listing(unknown)}."
            f"{did_you_mean(unknown[0], samples)}"
        )
    return [name if name in samples else spelling[fold(name)] for name in names]
