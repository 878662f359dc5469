"""Samples as they were read, and the study that a choice of classes and groups makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rankwise.checks import casefold, find_name, listing
from rankwise.tables import headings
from rankwise.tables.cells import distinct_names, unify_case

# Letter case counts here: Na may be a treatment, and null a genotype.
UNKNOWN = ["", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "[Not Available]"]


class CountsDiffer(ValueError):
    """A catalogue study's file does not have the classes that the catalogue expects."""


@dataclass(frozen=True)
class Study:
    """Samples with known classes. Samples of one group stay in one fold; `symbols` maps probes to genes."""

    name: str
    expression: pd.DataFrame = field(repr=False)
    classes: pd.Series = field(repr=False)
    groups: pd.Series | None = field(repr=False)
    symbols: pd.Series = field(repr=False)
    samples: pd.DataFrame = field(repr=False)
    files: list[Path] = field(repr=False)
    title: str = ""
    credit: str = ""
    notes: tuple[str, ...] = ()
    cohorts: pd.Series | None = field(default=None, repr=False)

    @property
    def caveat(self) -> str:
        return " ".join(self.notes)


@dataclass(frozen=True)
class Samples:
    """`expression` is samples by genes, and `facts` has text about the same samples, blank where unknown.

    `notes` says what was left out, renamed or assumed. `entry` is what the catalogue or GEO says of them.
    """

    name: str
    expression: pd.DataFrame = field(repr=False)
    facts: pd.DataFrame = field(repr=False)
    symbols: pd.Series = field(repr=False)
    files: list[Path] = field(repr=False)
    notes: tuple[str, ...] = ()
    entry: dict[str, Any] = field(default_factory=dict, repr=False)

    def class_columns(self) -> pd.Series:
        """The columns that could hold classes, each with its values and their counts."""
        found = {}
        for column in self.facts.columns.difference(self.facts.filter(like="fold_").columns, sort=False):
            counts = self.column(column).value_counts()
            if (counts > 1).sum() > 1 and len(counts) <= np.clip(counts.sum() / 3, 2, 100):
                shown = ", ".join(f"{value} ({count})" for value, count in counts.head(6).items())
                found[column] = shown + (f" and {len(counts) - 6} more" if len(counts) > 6 else "")
        return pd.Series(found, dtype=str, name="values").rename_axis("column")

    def column(self, name: str) -> pd.Series:
        """A column of `facts` without its blanks and NAs, and with one spelling of each value."""
        if casefold(name) not in map(casefold, self.facts) and casefold(name) in map(
            casefold, self.expression.columns
        ):
            raise ValueError(f"The column {name!r} of {self.name} was read as a gene; name it in not_genes.")
        if self.facts.columns.empty:
            raise ValueError(f"{self.name} has no column or row {name!r}; give a sample sheet that has it.")
        values = self.facts[find_name(name, self.facts, "column")].dropna().astype(str)
        return unify_case(values[~values.isin(UNKNOWN)])

    def people(self, group_column: str = "") -> pd.Series | None:
        """Each sample's group, as `study` would make it, or None if there are no groups."""
        return self._groups(group_column, pd.Series("", self.expression.index), notes=[])

    def study(
        self,
        class_column: str = "",
        group_column: str = "",
        classes: Sequence[str] = (),
        cohort_column: str = "",
    ) -> Study:
        """The samples that have a class, or one of `classes`.

        A person's samples form one group if a column such as "patient" tells whose they are. Those that
        share a `group_column` join it. With "none" there are no groups.
        """
        notes = list(self.notes)
        labels = self._labels(class_column, classes, notes)
        empty = labels.index[self.expression.isna().all(axis=1)[labels.index]]
        if len(empty) and not self.entry:
            raise ValueError(f"The samples {listing(empty)} have no values; remove them or their class.")
        if len(empty):  # published data, which the user cannot mend
            notes.append(f"The samples {listing(empty)} have no values, so no rule can judge them.")
        if labels.nunique() < 2:
            raise ValueError(f"Two classes are needed; found {listing(labels.unique()) or 'none'}.")
        cohorts = self.column(cohort_column).reindex(labels.index) if cohort_column else None
        if cohorts is not None and cohorts.hasnans:
            unknown = listing(cohorts.index[cohorts.isna()])
            raise ValueError(f"The samples {unknown} have no {cohort_column!r}; give each its cohort.")
        groups = self._groups(group_column, labels, notes)
        is_all = self.expression.index.equals(labels.index)
        return Study(
            name=self.name,
            expression=self.expression if is_all else self.expression.loc[labels.index],
            classes=labels.rename("class"),
            groups=groups,
            symbols=self.symbols,
            samples=self.facts.loc[labels.index],
            files=self.files,
            title=self.name if class_column else self.entry.get("title", self.name),
            credit=self.entry.get("credit", ""),
            notes=tuple(notes),
            cohorts=cohorts,
        )

    def _labels(self, column: str, classes: Sequence[str], notes: list[str]) -> pd.Series:
        labels = self.column(column) if column else self._usual_labels()
        if classes:
            labels = labels[labels.isin([find_name(name, labels.unique(), "class") for name in classes])]
        left = self.expression.index.difference(labels.index, sort=False)
        if len(left):
            notes.append(f"Left out, as they have none of these classes: {listing(left)}.")
        return labels

    def _usual_labels(self) -> pd.Series:
        """The classes when no column is named. The catalogue's are checked against its counts."""
        column = self.entry.get("field", "class")
        has_column = casefold(column) in map(casefold, self.facts)
        if "classes" in self.entry:
            values = self.column(column) if has_column else pd.Series([], dtype=str)
            return self._catalogue_labels(column, values)
        if has_column or "field" in self.entry:
            return self.column(column)
        candidates = self.class_columns()
        if candidates.empty:
            raise ValueError(f"Name the class_column of {self.name}. It has none; give a sample sheet.")
        example = f", as in '{self.name}:{candidates.index[0]}'" if self.entry else ""
        offers = "".join(f"\n  {name}: {values}" for name, values in candidates.items())
        raise ValueError(f"Name the class_column of {self.name}{example}. The candidates are:{offers}")

    def _catalogue_labels(self, column: str, values: pd.Series) -> pd.Series:
        classes = self.entry["classes"]
        expected = {value: n for counts in classes.values() for value, n in counts.items()}
        if values.map(casefold).value_counts().to_dict() != {
            casefold(value): n for value, n in expected.items()
        }:
            raise CountsDiffer(
                f"{self.name}: the catalogue expects {column!r} to hold {expected}, but the file has "
                f"{values.value_counts().head(10).to_dict() or 'no such column'}. "
                f"To take its values as they are, ask for '{self.name}:{column}'."
            )
        class_of = {casefold(value): label for label, counts in classes.items() for value in counts}
        return values.map(casefold).map(class_of).rename(values.name)

    def _person_columns(self, class_column: object, notes: list[str]) -> dict[str, pd.Series]:
        named = [name for name in self.facts if headings.names_people(name) and name != class_column]
        columns = {name: self.column(name) for name in named}
        person = self.entry.get("person", {})
        if "asked" in person or (person and casefold(person["field"]) in map(casefold, self.facts)):
            values = self.column(person["field"])
            columns[str(values.name)] = values.str.extract(f"({person.get('pattern', '.+')})", expand=False)
        elif person:
            notes.append(f"{self.name} repeats people, but its file has no column {person['field']!r}.")
        return columns

    def _groups(self, name: str, labels: pd.Series, notes: list[str]) -> pd.Series | None:
        people = self._person_columns(labels.name, notes)
        if casefold(name) == "none":
            if people:
                notes.append(f"Groups are switched off, so folds may split the same {listing(people)}.")
            return None
        columns = dict(people)
        if name:
            values = self.column(name)
            columns[str(values.name)] = values
        if not columns:
            return None
        table = pd.DataFrame(columns).reindex(labels.index)
        groups = _connected(table)
        if people and len(columns) > len(people) and groups.groupby(labels).nunique().min() < 2:
            notes.append(
                f"People span several values of {name!r}, and keeping both whole would put a class in a "
                f"single group. Only people are kept whole, so folds may split a {name!r}."
            )
            table = table[list(people)]
            groups = _connected(table)
        same = " or the same ".join(map(repr, table))
        notes.append(f"Samples with the same {same} stay in one fold: {groups.nunique():,} groups.")
        alone = table.index[table.isna().all(axis=1)]
        if len(alone):
            notes.append(f"{len(alone):,} samples have none, so each is its own group: {listing(alone)}.")
        return groups if len(alone) < len(table) else None


def _connected(table: pd.DataFrame) -> pd.Series:
    """Samples that share a value in any column, directly or through others, form one group."""
    first = pd.Series(np.arange(len(table)), table.index)  # the first sample of each one's group
    before = None
    while before is None or not first.equals(before):
        before = first
        for column in table:
            first = first.groupby(table[column]).transform("min").fillna(first).astype(int)
    # A group is named after its first sample's person, or after that sample.
    names = table.iloc[:, 0].astype(object).fillna(table.index.to_series()).to_numpy()
    leaders = first.unique()
    name_of = dict(zip(leaders, distinct_names(names[leaders].tolist(), notes=[]), strict=True))
    return first.map(name_of).rename("person")
