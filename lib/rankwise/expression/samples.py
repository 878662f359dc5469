"""Samples as they were read, and the study that a choice of classes and groups makes of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rankwise.checks import casefold, find_name, listing
from rankwise.expression.groups import find_groups
from rankwise.tables import called, unify_case
from rankwise.tables.headings import kind

# Letter case counts here: Na may be a treatment, and null may be a genotype.
UNKNOWN = ["", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "[Not Available]"]


class CountsDiffer(ValueError):
    """The file of a catalogue study does not have the numbers of each class that the catalogue expects.

    Examples
    --------
    >>> issubclass(CountsDiffer, ValueError)
    True
    """


@dataclass(frozen=True, repr=False)
class Study:
    """Samples whose classes are known. `Samples.study` makes one.

    Attributes
    ----------
    name, title, credit : str
        The short name of the study, its title, and whom to cite for it.
    expression : DataFrame
        One row per sample and one column per gene or probe. A higher value means more.
    classes : Series
        The class of each sample.
    groups, cohorts : Series or None
        The group and the cohort of each sample. The samples of one group stay in one fold.
    samples : DataFrame
        The facts about these samples.
    symbols, aliases, unit, files, notes
        As in `Samples`. `caveat` gives the notes as one string.

    Examples
    --------
    >>> from rankwise.expression import read_samples
    >>> read_samples("ALL").study().classes.value_counts().to_dict()
    {'NEG': 42, 'BCR/ABL': 37}
    """

    name: str
    expression: pd.DataFrame
    classes: pd.Series
    groups: pd.Series | None
    symbols: pd.Series
    samples: pd.DataFrame
    files: list[Path]
    title: str = ""
    credit: str = ""
    notes: tuple[str, ...] = ()
    cohorts: pd.Series | None = None
    unit: str = ""
    aliases: pd.Series | None = None

    def __repr__(self) -> str:
        return f"Study({self.name!r}, {len(self.classes):,} samples)"

    @property
    def caveat(self) -> str:
        return " ".join(self.notes)


@dataclass(frozen=True, repr=False)
class Samples:
    """Expression values, with what is known about their samples. `read_samples` makes them.

    `class_columns` lists the facts that could be classes, `column` gives one of them, `people` gives the
    groups, and `study` chooses the classes.

    Attributes
    ----------
    name : str
        The name of the study or file.
    expression : DataFrame
        One row per sample and one column per gene or probe. A higher value means more, and a gap is NaN.
    facts : DataFrame
        Text about the same samples, which is blank where it is unknown.
    symbols : Series
        The gene symbol of each probe that has one.
    aliases : Series
        Every other name of each gene, such as its symbol and its Entrez number. The index repeats.
    unit : str
        What the values were in the file, or "" if that is unknown.
    files : list of Path
        The files that were read.
    notes : tuple of str
        Sentences that say what was left out, renamed or assumed.
    entry : dict
        What the catalogue or GEO says about the study.

    Examples
    --------
    >>> from rankwise.expression import read_samples
    >>> samples = read_samples("ALL")
    >>> samples.class_columns()["lineage"]
    'B (95), T (33)'
    >>> samples.study("lineage").expression.shape
    (128, 12625)
    """

    name: str
    expression: pd.DataFrame
    facts: pd.DataFrame
    symbols: pd.Series
    files: list[Path]
    notes: tuple[str, ...] = ()
    entry: dict[str, Any] = field(default_factory=dict)
    unit: str = ""
    aliases: pd.Series | None = None

    def __repr__(self) -> str:
        return f"Samples({self.name!r}, {len(self.facts):,} samples)"

    def class_columns(self) -> pd.Series:
        """The columns of `facts` that could hold classes, each with its values and their counts."""
        found = {}
        for column in self.facts.filter(regex="^(?!fold_)"):
            counts = self.column(column).value_counts()
            if (counts > 1).sum() > 1 and len(counts) <= np.clip(counts.sum() / 3, 2, 100):
                shown = ", ".join(f"{value} ({count})" for value, count in counts.head(6).items())
                found[column] = shown + (f" and {len(counts) - 6} more" if len(counts) > 6 else "")
        return pd.Series(found, dtype=str, name="values").rename_axis("column")

    def column(self, name: str) -> pd.Series:
        """A column of `facts` or of the matrix, without its blanks and with one spelling of each value."""
        if not called(self.facts, name) and (genes := called(self.expression, name)):
            numbers = self.expression[genes[0]] * (-1 if self.unit == "ct" else 1) + 0
            values = numbers.dropna().astype(str).str.removesuffix(".0")
        elif self.facts.columns.empty:
            raise ValueError(f"{self.name} has no column or row {name!r}. Give a `sheet` that has it.")
        else:
            values = self.facts[find_name(name, self.facts, "column")].dropna().astype(str)
        return unify_case(values[~values.isin(UNKNOWN)])

    def people(self, group_column: str = "") -> pd.Series | None:
        """The group of each sample, as `study` would make it, or None if there are no groups."""
        return self._groups(group_column, pd.Series("", self.expression.index), [])

    def study(
        self,
        class_column: str = "",
        group_column: str = "",
        classes: Sequence[str] = (),
        cohort_column: str = "",
    ) -> Study:
        """Make a study of the samples that have a class. None of the columns named here counts as a gene.

        Parameters
        ----------
        class_column
            The column that holds the classes. A named study needs none, nor does a column called "class".
        group_column
            Samples that share a value here stay in one fold. So do those of one person, if a column such as
            "patient" says whose they are. With "none" there are no groups.
        classes
            Keep only these classes.
        cohort_column
            The column that says from which cohort each sample comes.
        """
        notes = list(self.notes)
        labels = self.column(class_column) if class_column else self._usual_labels()
        if classes:
            labels = labels[labels.isin([find_name(name, labels.unique(), "class") for name in classes])]
        if left := listing(self.expression.index.drop(labels.index)):
            notes.append(f"These samples were left out, as they have none of the classes: {left}.")
        expression = self.expression.reindex(labels.index)
        if not_genes := called(self.expression, class_column, group_column, cohort_column):
            notes.append(f"{listing(not_genes)} describes the samples, so it is not counted as a gene.")
            expression = expression.drop(columns=not_genes)
        if empty := listing(labels.index[expression.isna().all(axis=1)]):
            if not self.entry:  # a user can mend their own file, but not a published one
                raise ValueError(f"The samples {empty} have no values. Remove them or their class.")
            notes.append(f"The samples {empty} have no values, so no rule can judge them.")
        if labels.nunique() < 2:
            raise ValueError(
                f"Two classes are needed, but `class_column` has {listing(labels.unique()) or 'none'}."
            )
        cohorts = self.column(cohort_column).reindex(labels.index) if cohort_column else None
        if cohorts is not None and cohorts.hasnans:
            unknown = listing(cohorts.index[cohorts.isna()])
            raise ValueError(
                f"The samples {unknown} have no {cohort_column!r}, which is the `cohort_column`."
            )
        groups = self._groups(group_column, labels, notes)
        return Study(
            name=self.name,
            expression=expression,
            classes=labels.rename("class"),
            groups=groups,
            symbols=self.symbols,
            samples=self.facts.loc[labels.index],
            files=self.files,
            title=self.name if class_column else self.entry.get("title", self.name),
            credit=self.entry.get("credit", ""),
            notes=tuple(notes),
            cohorts=cohorts,
            unit=self.unit,
            aliases=self.aliases,
        )

    def _usual_labels(self) -> pd.Series:
        """The classes when no column is named. Those of the catalogue are checked against its counts."""
        column = self.entry.get("field", "class")
        if classes := self.entry.get("classes"):
            values = self.column(column) if called(self.facts, column) else pd.Series(dtype=str)
            expected = {casefold(value): n for counts in classes.values() for value, n in counts.items()}
            if (found := Counter(map(casefold, values))) != expected:
                raise CountsDiffer(
                    f"{self.name}: the catalogue expects {column!r} to hold {expected}, but the file has "
                    f"{dict(found.most_common(10)) or 'no such column'}. "
                    f"To take its values as they are, ask for '{self.name}:{column}'."
                )
            class_of = {casefold(value): label for label, counts in classes.items() for value in counts}
            return values.map(casefold).map(class_of)
        if called(self.facts, column) or "field" in self.entry:
            return self.column(column)
        candidates = self.class_columns()
        if candidates.empty:
            raise ValueError(f"{self.name} has no column of classes. Give a `sheet`, or set `class_column`.")
        example = f", as in '{self.name}:{candidates.index[0]}'" if self.entry else ""
        offers = "".join(f"\n  {name}: {values}" for name, values in candidates.items())
        raise ValueError(f"Set `class_column` for {self.name}{example}. The candidates are:{offers}")

    def _groups(self, name: str, labels: pd.Series, notes: list[str]) -> pd.Series | None:
        people = {column: self.column(column) for column in self.facts if kind(column) == "person"}
        people.pop(labels.name, None)
        if person := self.entry.get("person"):
            if "asked" in person or called(self.facts, person["field"]):
                values = self.column(person["field"])
                people[values.name] = values.str.extract(f"({person.get('pattern', '.+')})", expand=False)
            else:
                notes.append(f"{self.name} repeats people, but its file has no column {person['field']!r}.")
        if casefold(name) == "none":
            if people:
                notes.append(f"Groups are switched off, so folds may split the same {listing(people)}.")
            return None
        chosen = self.column(name).to_frame() if name else pd.DataFrame()
        return find_groups(pd.DataFrame(people), chosen, labels, notes)
