"""The fields that only the ToxPi form has: its tables of columns, labels, comparisons and weights."""

import re
from collections import defaultdict
from functools import partial
from typing import Any

import ipywidgets as widgets
import pandas as pd

from rankwise import files, tables
from rankwise.apps.fields import Button, Field, Rows, State, Table
from rankwise.apps.work import Settings
from rankwise.toxpi.files.statements import bound_ends, read_labels, samples_named
from rankwise.toxpi.files.table import named_feeds

DIRECTIONS = ("higher_is_worse", "lower_is_worse")
Labels = dict[str, str]  # each sample's level
NAMES_OFFERED = 5000  # more would make the browser slow


class Columns:
    """The settings as a table of columns, and back.

    The preview finds each column's role. An edit changes those `roles` too, so that the next edit need
    not wait for the preview.
    """

    def __init__(self, form: Any) -> None:
        settings, self.roles, self.work = form.settings, form.found["roles"], form.work
        self.saved = named_feeds(settings["slices"], settings["columns"], list(self.roles))
        self.feeds = self.saved.copy()
        for column in self.feeds:  # if the table has lost it, it can still be left out
            self.roles.setdefault(column, "slice")
        spelt = partial(tables.match_names, samples=settings["slices"] | self.roles)
        transforms = settings["transforms"]
        self.transforms = dict(zip(spelt(transforms), transforms.values(), strict=True))
        self.directions = {name: way for way in DIRECTIONS for name in spelt(settings[way])}

    def with_role(self, role: str) -> list[str]:
        return [column for column in self.roles if self.roles[column] == role]

    def fed(self) -> dict[str, list[str]]:
        """The slices of each column that has that role."""
        return {column: self.feeds.get(column, [column]) for column in self.with_role("slice")}

    def slices(self) -> dict[str, list[str]]:
        slices = defaultdict(list)
        for column, names in self.fed().items():
            for name in names:
                slices[name].append(column)
        return slices

    def save(self) -> None:
        """The settings name every slice. With none, all columns are left out, or else all would be slices."""
        slices = self.slices()
        used = slices | self.fed()
        changes: Settings = {
            way: [name for name in used if self.directions.get(name) == way] for way in DIRECTIONS
        }
        if self.fed() != self.saved:  # otherwise the slices keep their order, on which a fit's draws depend
            changes["columns"] = [name for name in slices if slices[name] == [name]]
            changes["slices"] = {name: parts for name, parts in slices.items() if parts != [name]}
        self.work.update(
            name_column="".join(self.with_role("name")),
            left_out=[] if slices else list(self.roles),
            transforms={name: self.transforms[name] for name in used if self.transforms.get(name)},
            **changes,
        )

    def leave_out(self, role: str) -> None:
        self.roles |= dict.fromkeys(self.with_role(role), "left out")


class ColumnTable(Table):
    def rows(self) -> Rows:
        """A row for each column, and then one for each slice that has a name of its own."""
        if "roles" not in self.form.found:  # an edit would save a part of the table as the whole
            return
        columns = Columns(self.form)
        fed, slices = columns.fed(), columns.slices()
        for name in columns.roles | slices:
            feeds = "; ".join(fed[name]) if name in fed else None
            meaning = columns.directions.get(name, ""), columns.transforms.get(name, "")
            yield [
                name,
                columns.roles.get(name),
                feeds,
                *(meaning if feeds or name in slices else [None, None]),
            ]

    def edit(self, row: str, heading: str, value: str) -> None:
        columns = Columns(self.form)
        if heading == "Slice":
            columns.feeds[row] = [name.strip() or row for name in value.split(";")]
        elif heading == "Direction":
            columns.directions[row] = value
        elif heading == "Transform":
            columns.transforms[row] = value
        else:
            if "level" in (value, columns.roles[row]):  # else the column of levels may be in another file
                self.work.update(reference_column=row if value == "level" else "")
            if value in ("name", "level"):
                columns.leave_out(value)
            columns.roles[row] = value
        columns.save()


class LeaveAllOut(Button):
    def is_off(self) -> bool:
        return "roles" not in self.form.found

    def press(self) -> None:
        columns = Columns(self.form)
        columns.leave_out("slice")
        columns.save()


def _labels(form: Any) -> Labels:
    """Suggestions are saved with the first label of their batch, and so stay until all are done."""
    path = form.work.folder / form.settings["labels"]
    saved = read_labels(path) if path.is_file() else {}
    saved |= {name: level or "?" for name, level in form.settings["references"].items()}
    return dict.fromkeys(form.found["suggested"], "") | saved if all(saved.values()) else saved


def _save_labels(form: Any, labels: Labels) -> None:
    """A labels.csv that the user brought is not ours to rewrite, so ours then gets a number.

    Levels from the setting `references` move into the file, since they would override it.
    """
    name = form.settings["labels"] or files.free_path(form.work.folder / "labels.csv").name
    rows = pd.DataFrame(labels.items(), columns=["name", "level"])
    files.write_whole(form.work.folder / name, tables.csv_text(rows, index=False), overwrite=True)
    form.work.update(labels=name, references={})


class LabelTable(Table):
    def rows(self) -> Rows:
        return map(list, _labels(self.form).items())

    def edit(self, name: str, _: str, level: str) -> None:
        _save_labels(self.form, _labels(self.form) | {name: level})


class AnotherSample(Field):
    make = partial(widgets.Combobox, continuous_update=False)

    def state(self) -> State:
        return {"options": list(self.form.found["samples"])[:NAMES_OFFERED], "value": ""}

    def save(self, typed: str) -> None:
        if typed:
            (name,) = samples_named([typed], pd.Index(self.form.found["samples"]))
            _save_labels(self.form, {name: ""} | _labels(self.form))


class SuggestAfresh(Button):
    def press(self) -> None:
        _save_labels(self.form, {name: level for name, level in _labels(self.form).items() if level})


class ComparisonTable(Table):
    def rows(self) -> Rows:
        """The last row is empty, ready for one more."""
        for number, text in enumerate([*self.form.settings["above"], ""], 1):
            yield [str(number), text if isinstance(text, str) else " > ".join(text)]

    def edit(self, number: str, _: str, text: str) -> None:
        above = dict(self.rows()) | {number: text}
        self.work.update(above=list(filter(None, above.values())))


class WeightTable(Table):
    def rows(self) -> Rows:
        start, bounds = self.form.settings["prior_weights"], self.form.settings["bounds"]
        for name in [*self.form.found["slices"], *start, *bounds]:
            cells = [start.get(name), *(bound_ends(bounds.get(name)) or [None, None])]
            yield [name, *("" if number is None else f"{number:.15g}" for number in cells)]

    def edit(self, name: str, heading: str, text: str) -> None:
        if not re.fullmatch(r"(\d*\.?\d+(e-\d+)?)?", text):
            raise ValueError(f"“{heading}” must be a number such as 0.25, and not {text!r}.")
        rows = {row[0]: row for row in self.rows()}
        rows[name][list(self.control.headings).index(heading)] = text
        self.work.update(
            prior_weights={name: start for name, start, *_ in rows.values() if start},
            bounds={name: [end or None for end in ends] for name, _, *ends in rows.values() if any(ends)},
        )
