"""The kinds of field that both forms have. A field is a control with a place for its message."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from time import time
from typing import Any, get_args

import ipywidgets as widgets

from rankwise import tables
from rankwise.apps.browser import Grid, Upload
from rankwise.apps.links import report_links
from rankwise.reports import parameters

KINDS: dict = {}  # the classes of fields, by the names that steps.yaml uses
State = dict[str, Any]  # a control's traits
Rows = Iterable[list[Any]]


class Field(widgets.VBox):
    """A subclass gives the control's `state` as the saved work decides it, and the way to `save` an entry.

    Its `words` come from steps.yaml. An entry that cannot be saved stays as it was typed, and `refused`
    has the reason, under the entry's place in a table or else under ().
    """

    make: Any = widgets.HTML
    uploads = False
    state: Callable[[], State]

    def __init_subclass__(cls) -> None:
        KINDS[cls.__name__] = cls

    def __init__(self, form: Any, **words: Any) -> None:
        self.form, self.work, self.words = form, form.work, words
        self.name, label = words.get("name", ""), words.get("label", "")
        self.labels = words.get("labels", {self.name: label})
        self.refused: dict[tuple, str] = {}
        self.shown: State = {}
        self.control, self.message = self.make(), widgets.HTML()
        self.control.description, self._is_updating = label, False
        self.connect()
        upload = [Upload(label, form.work.folder, partial(form.act, self, self.take))] if self.uploads else []
        super().__init__([widgets.HBox([self.control, *upload]), self.message])
        self.add_class(f"rankwise-{words.get('style')}").add_class("rankwise-field")

    @property
    def value(self) -> Any:
        return self.form.settings[self.name]

    def hint(self) -> str:
        return self.words.get("hint", "")

    def connect(self) -> None:
        self.control.observe(self._changed, "value")

    def save(self, value: Any) -> None:
        self.work.update(**{self.name: value})

    def take(self, name: str, draft: Path) -> None:
        """Use a file that has been uploaded."""
        self.save(self.work.add(name, draft))

    def update(self) -> None:
        """Nothing is set unless it has changed, so that a control is left alone while it is being used."""
        state = self.state()
        if state != self.shown:
            self._is_updating, self.shown = True, state
            with self.control.hold_sync():
                for trait, value in state.items():
                    setattr(self.control, trait, value)
            self._is_updating = False

    def _changed(self, change: Any) -> None:
        with self.form.lock:
            if not self._is_updating:
                self.form.act(self, self.save, change.new)


class Box(Field):
    make = partial(widgets.Text, continuous_update=False)  # it is saved on Enter, or when it is left

    def hint(self) -> str:
        return super().hint() or self.work.notebook.parameters[self.name].description

    def state(self) -> State:
        if isinstance(self.value, list):
            return {"value": ", ".join(map(_quoted, self.value))}
        return {"value": parameters.as_text(self.value)}


class ListOrFile(Box):
    uploads = True

    def take(self, name: str, draft: Path) -> None:
        self.save([self.work.add(name, draft)])


class Menu(Field):
    """It offers what the preview found for the setting, or else the values that the setting allows."""

    make = widgets.Dropdown

    def choices(self) -> Iterable[str]:
        return self.form.found[self.name] or get_args(self.work.notebook.parameters[self.name].annotation)

    def state(self) -> State:
        return {
            "options": options([*self.choices(), self.value], self.words.get("special", {})),
            "value": self.value,
        }


class Several(Field):
    make = widgets.SelectMultiple

    def state(self) -> State:
        return {"options": options([*self.form.found[self.name], *self.value], {}), "value": self.value}


class File(Menu):
    uploads = True

    def choices(self) -> Iterable[str]:
        return ["", *self.work.inputs()]


class Worksheet(Menu):
    """The form puts one of these under each `File`. It is hidden unless that file is a workbook."""

    def state(self) -> State:
        book = tables.split_worksheet(self.value)[0].name
        sheets = {f"{book}#{sheet}": sheet for sheet in self.form.found["worksheets"].get(book, [])}
        return {"options": options([], {self.value: "(find it)"} | sheets), "value": self.value}


class Output(Field):
    """A result of the preview. It is empty until the result follows from the saved work."""

    def state(self) -> State:
        return {"value": self.form.previewer.results.get(self.name, "")}


class Links(Field):
    def state(self) -> State:
        return {
            "value": report_links(
                self.work, self.form.obstacle() or self.form.in_labels(self.form.builder.error)
            )
        }


class Button(Field):
    make = widgets.Button
    press: Callable[[], None]

    def connect(self) -> None:
        self.control.on_click(lambda _: self.is_off() or self.form.act(self, self.press))

    def is_off(self) -> Any:
        return False

    def state(self) -> State:
        if is_off := bool(self.is_off()):
            self.refused.clear()  # it cannot be tried again
        return {"disabled": is_off}


class Example(Button):
    def is_off(self) -> Any:
        return self.form.settings[self.work.data]

    def press(self) -> None:
        self.form.use_example()


class Build(Button):
    def is_off(self) -> Any:
        return self.form.obstacle() or self.form.builder.progress

    def press(self) -> None:
        self.form.builder.replace(partial(self.work.build, time(), self.work.values))


class Table(Field):
    """A subclass gives the `rows`, and the way to `edit` a cell. Menus also offer what the preview found."""

    make = Grid
    rows: Callable[[], Rows]
    edit: Callable[..., None]

    def connect(self) -> None:
        self._typed: dict[tuple, str] = {}
        self.control.on_msg(self._edited)

    def state(self) -> State:
        headings = {
            heading: special and options(self.form.found[heading], special)
            for heading, special in self.words["headings"].items()
        }
        rows = {row[0]: row for row in self.rows()}
        self.refused = {cell: reason for cell, reason in self.refused.items() if cell[0] in rows}
        for row, heading in self.refused:
            rows[row][list(headings).index(heading)] = self._typed[row, heading]
        return {"headings": headings, "rows": list(rows.values())}

    def _edited(self, _: Any, edit: list[str], __: Any) -> None:
        row, heading, text = edit
        self._typed[row, heading] = text
        self.form.act(self, self.edit, *edit, cell=(row, heading))
        self.control.send("show")  # this takes back an edit that changed nothing


class Files(Table):
    def rows(self) -> Rows:
        work = self.work
        return [[name, "folder"] for name in work.inputs()] + [[name, "previous"] for name in work.removed()]

    def edit(self, name: str, _: str, place: str) -> None:
        (self.work.remove if place == "previous" else self.work.restore)(name)


def options(choices: Iterable[str], special: dict[str, str]) -> list[tuple[str, str]]:
    """Pairs of a label and a value. The `special` values come first, and have labels of their own."""
    return [(special.get(value, value or "(none)"), value) for value in dict.fromkeys([*special, *choices])]


def _quoted(item: Any) -> str:
    """An item of a list, as it is typed between commas."""
    return '"' + item.replace('"', '""') + '"' if "," in str(item) else str(item)
