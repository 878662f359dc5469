"""A user's expression study: from GEO, the catalogue, or a table either way round with its sample sheet."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from rankwise import datasets, geo
from rankwise.cells import fold
from rankwise.checks import did_you_mean, listing
from rankwise.files import PathLike
from rankwise.matrices import Matrix, read_matrix
from rankwise.tables import find_column, read_table, unify_case

PERSON_NAMES = [
    word + ending
    for word in ("person", "patient", "individual", "subject", "donor")
    for ending in ("", "id", " id", "_id", ".id")
]
NEVER_GENES = ("class", "label", "group", "batch", *PERSON_NAMES)  # even where they hold numbers
_GEO_FILE = re.compile(r"(series_matrix.*\.txt|\.soft)(\.gz)?$", re.IGNORECASE)


@dataclass(frozen=True)
class Samples:
    """`expression` is samples by genes, and `facts` has text about the same samples, blank where unknown.

    `notes` says what was left out or assumed. `known` is the study that the catalogue makes of them.
    """

    name: str
    expression: pd.DataFrame = field(repr=False)
    facts: pd.DataFrame = field(repr=False)
    symbols: pd.Series = field(repr=False)
    files: list[Path] = field(repr=False)
    notes: tuple[str, ...] = ()
    known: datasets.Study | None = field(default=None, repr=False)

    def class_columns(self) -> pd.Series:
        """The columns that could hold classes, each with its values and their counts."""
        found = {}
        for column in self.facts:
            counts = self._column(column).value_counts()
            if (counts > 1).sum() > 1 and len(counts) <= np.clip(counts.sum() / 3, 2, 100):
                shown = ", ".join(f"{value} ({count})" for value, count in counts.head(6).items())
                found[column] = shown + (f" and {len(counts) - 6} more" if len(counts) > 6 else "")
        return pd.Series(found, dtype=str, name="values").rename_axis("column")

    def study(
        self, class_column: str = "", group_column: str = "", classes: Sequence[str] = ()
    ) -> datasets.Study:
        """The samples that have a class, or one of `classes`. The study's `caveat` holds all notes.

        With no `group_column`, a column such as "patient" is used if there is one; "none" uses none.
        """
        if not (class_column or self.known):
            offers = "".join(f"\n  {name}: {values}" for name, values in self.class_columns().items())
            advice = f"The candidates are:{offers}" if offers else "It has none; give a sample sheet."
            raise ValueError(f"Name the class_column of {self.name}. {advice}")
        labels = self.known.classes if self.known and not class_column else self._column(class_column)
        if classes:
            if unknown := [name for name in classes if fold(name) not in set(labels.map(fold))]:
                raise ValueError(
                    f"No sample has the class {listing(unknown)}, only {listing(labels.unique(), 20)}."
                )
            labels = labels[labels.map(fold).isin([fold(name) for name in classes])]
        if labels.nunique() < 2:
            raise ValueError(
                f"Two classes are needed, but there is only {listing(labels.unique()) or 'blank'}."
            )
        notes, expression = list(self.notes), self.expression
        if len(left := expression.index.difference(labels.index)):
            notes.append(f"Left out, as they have none of these classes: {listing(left)}.")
        if not expression.index.equals(labels.index):
            expression = expression.loc[labels.index]
        if len(empty := expression.index[expression.isna().all(axis=1)]):
            raise ValueError(
                f"The samples {listing(empty)} have no values; remove them, or blank their class."
            )
        groups = self._groups(group_column, labels.index, notes)
        title = self.known.title if self.known and not class_column else self.name
        credit = self.known.credit if self.known else ""
        parts = expression, labels.rename("class"), groups, self.symbols, self.facts.loc[labels.index]
        return datasets.Study(self.name, *parts, self.files, title, credit, " ".join(notes))

    def _column(self, name: str) -> pd.Series:
        """A column without its blanks, and with one spelling of each value."""
        if self.facts.columns.empty:
            raise ValueError(f"{self.name} has no column or row {name!r}; give a sample sheet that has it.")
        values = self.facts[find_column(self.facts, name)].dropna().astype(str)
        return unify_case(values[values != ""])

    def _groups(self, name: str, samples: pd.Index, notes: list[str]) -> pd.Series | None:
        if not name and self.known and self.known.groups is not None:
            return self.known.groups.reindex(samples).fillna(samples.to_series())
        person = (column for column in self.facts if fold(column) in PERSON_NAMES)
        name = name or next(person, "none")
        if fold(name) == "none":
            return None
        groups = self._column(name).reindex(samples)
        notes.append(f"Samples with the same {name!r} stay in one fold.")
        if len(alone := samples[groups.isna()]):
            notes.append(f"Each of {listing(alone)} has none, and counts as a group of its own.")
        return groups.astype(object).fillna(samples.to_series().map("sample {}".format))


def read_samples(
    source: PathLike,
    sheet: PathLike = "",
    *,
    platform: str = "",
    not_genes: Collection[str] = (),
    genes: Collection[str] = (),
) -> Samples:
    """Read a catalogue study, a GEO accession or file, or a CSV, TSV or Excel table.

    `sheet` is a table about the samples, joined by name. `not_genes` names the rows or columns of a table
    that hold numbers but are no genes. A table is turned so that the sheet's samples are its rows, or
    else so that any `genes` are its columns, or else so that its classes are a column.
    """
    text, path = str(source).strip(), Path(source).expanduser()
    listed = read_table(sheet) if sheet else None
    if not path.is_file() and fold(text) in map(fold, datasets.catalogue()):
        found = _from_catalogue(text)
    elif _GEO_FILE.search(text) or (geo.is_accession(text) and not path.is_file()):
        series = geo.read_geo(text, platform or None)
        found = Samples(series.accession, series.expression, series.samples, series.symbols, [series.path])
    elif not (path.exists() or path.suffix):
        raise ValueError(
            f"{text!r} is no file, GEO accession or study.{did_you_mean(text, datasets.catalogue())}"
        )
    else:
        table = read_matrix(path, [*NEVER_GENES, *not_genes])
        found = _from_table(path, _samples_as_rows(table, listed, not_genes, genes))
    return found if listed is None else _join(found, listed, Path(sheet).expanduser())


def _from_catalogue(name: str) -> Samples:
    """The catalogue's study has only the samples of its own classes; another column may need the others."""
    known, expression, facts = datasets.load_with_all_samples(name)
    facts = facts.reindex(expression.index)
    notes = (known.caveat,) if known.caveat else ()
    return Samples(known.name, expression, facts, known.symbols, known.files, notes, known)


def _samples_as_rows(
    table: Matrix, sheet: pd.DataFrame | None, not_genes: Collection[str], genes: Collection[str]
) -> Matrix:
    def evidence(way: Matrix) -> tuple:
        named = {fold(name) for name in (*NEVER_GENES, *not_genes)} & set(map(fold, way.beside))
        return (
            0 if sheet is None else _name_column(sheet, way.numbers.index)[0],
            way.numbers.columns.isin(genes).sum(),
            len(named),
            any(1 < words.map(fold).nunique() <= len(words) / 2 for _, words in way.beside.items())
            and way.above.empty,
            way.numbers.shape[1],  # with nothing else to go by, genes outnumber samples
        )

    upright, turned = evidence(table), evidence(table.turned())
    if sheet is not None and upright[0] == turned[0] > 0 and upright[1] == turned[1]:
        raise ValueError(
            "The sheet's samples name both the rows and the columns of the table; rename the genes."
        )
    return table if upright > turned else table.turned()


def _from_table(path: Path, table: Matrix) -> Samples:
    expression, facts, about_genes = table
    for kind, names in (
        ("sample", expression.index),
        ("gene", expression.columns),
        ("column", facts.columns),
    ):
        if names.has_duplicates:
            repeated = listing(names[names.duplicated()].unique())
            raise ValueError(
                f"{path.name} repeats the {kind} name {repeated}. The header and the first column "
                "must hold names, each once: keep one of each, or rename them."
            )
    notes = [f"{path.name} was read as {len(expression):,} samples of {expression.shape[1]:,} genes."]
    if words := [*facts.columns, *about_genes.columns]:
        notes.append(f"Not counted as expression: {listing(words, 10)}.")
    symbols = next(
        (values for name, values in about_genes.items() if "symbol" in fold(name)), pd.Series(dtype=str)
    )
    return Samples(path.name, expression, facts, symbols, [path], tuple(notes))


def _name_column(sheet: pd.DataFrame, samples: pd.Index) -> tuple[int, str]:
    """How many of `samples` the sheet names, and the first column that names so many."""
    wanted = set(map(fold, samples))
    return max(((len(wanted & set(map(fold, sheet[name]))), name) for name in sheet), key=lambda hit: hit[0])


def _join(found: Samples, sheet: pd.DataFrame, path: Path) -> Samples:
    samples = found.expression.index
    matches, column = _name_column(sheet, samples)
    if not matches:
        raise ValueError(
            f"No column of {path.name} names the samples of {found.name}, such as {listing(samples, 3)}. "
            "Samples are joined by name, never by position."
        )
    if fold(column) in set(map(fold, samples)):
        raise ValueError(
            f"{path.name} starts with the sample {column!r}; add a header that names the columns."
        )
    exact, spelling = set(samples), {fold(name): name for name in samples}
    names = pd.Index([name if name in exact else spelling.get(fold(name), name) for name in sheet[column]])
    if len(repeated := names[names.duplicated() & (names != "")].unique()):
        raise ValueError(
            f"{path.name} lists the sample {listing(repeated)} more than once; keep one row of each."
        )
    unmeasured, unlisted = names.difference(samples), samples.difference(names)
    if len(unmeasured) and len(unlisted):
        raise ValueError(
            f"{path.name} lists {listing(unmeasured)}, which {found.name} lacks, and does not list "
            f"{listing(unlisted)}. Spell the names alike in both, or remove the extra rows from the sheet."
        )
    notes = (f"In {path.name} but not measured: {listing(unmeasured)}.",) if len(unmeasured) else ()
    added = sheet.set_axis(names)[names.isin(samples)].drop(columns=column).reindex(samples, fill_value="")
    kept = found.facts.drop(columns=[name for name in found.facts if fold(name) in map(fold, added)])
    facts = pd.concat([kept, added], axis=1)
    return replace(found, facts=facts, files=[*found.files, path], notes=found.notes + notes)
