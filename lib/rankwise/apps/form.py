"""What the two forms share. A form belongs to one folder for life, and its controls are made once."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from html import escape
from pathlib import Path
from threading import RLock, Thread
from typing import Any, get_args

import ipywidgets as widgets

from rankwise import files, tables
from rankwise.apps.fields import Field, Grid, TextBox, Upload, menu, note, prose
from rankwise.apps.links import report_links
from rankwise.apps.work import Work
from rankwise.apps.worker import Task, Worker
from rankwise.reports import markup, notebooks, parameters

Results = Iterator[tuple[str, Any]]
NO_FILE = {"": "(none)"}
MENUS = {"figures": {"": "(do not save them)"}, "decimal": {"": "(find it)", ".": "point", ",": "comma"}}
SETTING = re.compile(r"`(\w+)`")  # as a message names it


class Form(widgets.VBox):
    """Shows a piece of work in steps, and saves each change in its folder.

    A subclass gives its `steps`, and a `preview` that runs in the worker. Each result of the preview
    goes to the output of its name, or else into `found`, where a menu finds its setting's choices.
    """

    notebook: str  # the report whose settings the form edits
    file_settings: tuple[str, ...]  # the first names the data, and the second a saved model to use instead
    menus: dict[str, dict[str, str]]  # for each setting that has a menu, the labels of its special values
    calls: str  # the report's file of results for new samples
    preview: Callable[[dict[str, Any]], Results]
    steps: Callable[[], dict[str, list[Any]]]

    def __init__(self, folder: Path) -> None:
        self.work = Work(folder, notebooks.find(self.notebook))
        self.settings = self.work.settings
        self.data, self.saved, *_ = self.file_settings
        self.found: dict[str, Any] = defaultdict(dict)
        self.outputs: dict[str, Any] = defaultdict(widgets.HTML)
        self.labels: dict[str, str] = {}  # by setting
        self.fields: list[Field] = []
        self.progress: dict[str, str] = {}  # of the preview and the build, while they run
        self._lock = RLock()  # Jupyter, the worker and a build each call from a thread of their own
        self._worker = Worker(folder, self._receive)
        self._version: Any = None  # of the folder, when the preview was started
        self._status, self._alerts, self._links = widgets.HTML(), widgets.HTML(), widgets.HTML()
        self._build = self.button("Build the report", self._start_build)
        steps = self.steps() | {
            "Report": [
                *self.controls(title="Title", figures="Also save figures as"),
                self._build,
                self._links,
            ],
            "Files": [
                note("Nothing is deleted. Removed files and earlier reports go to the folder “previous”."),
                *self._file_action("File to remove", self.work.inputs, "Remove", self.work.remove),
                *self._file_action("Removed file", self.work.removed, "Put back", self.work.restore),
            ],
        }
        titles = [f"{number}. {title}" for number, title in enumerate(steps, 1)]
        self.tabs = widgets.Tab(
            [widgets.VBox([*parts, self._alerts]) for parts in steps.values()], titles=titles
        )
        self.tabs.observe(lambda _: self.refresh(), "selected_index")
        self._last_used = self.fields[1]  # the control for the data
        super().__init__([self._status, self.tabs])

    # Making the controls

    def controls(self, **labels: str) -> Iterator[Field]:
        """The control that suits each of these settings, and a menu of worksheets under each file."""
        for name, label in labels.items():
            yield self._control(name, label)
            if name in self.file_settings:
                field = Field(
                    widgets.Dropdown(description="Worksheet"), state=partial(self._worksheets, name)
                )
                yield self.entry(field.add_class("rankwise-optional"), partial(self.save, name))

    def _control(self, name: str, label: str) -> Field:
        declared = self.work.notebook.parameters[name]
        is_list, is_file = declared.default == [], name in self.file_settings
        is_menu, allowed = is_file or name in self.menus, () if is_list else get_args(declared.annotation)

        def state() -> dict[str, Any]:
            value = self.settings[name]
            items = value if is_list else [value]
            if not is_menu:
                return {"value": ", ".join(map(_as_typed, items)) if is_list else parameters.as_text(value)}
            choices = self.work.inputs() if is_file else self.found[name] or allowed
            return {"options": menu([*choices, *items], self.menus.get(name, NO_FILE)), "value": value}

        def uploaded(file: str, draft: Path) -> None:
            self.act(
                field, lambda: self.save(name, (_as_typed if is_list else str)(self.work.add(file, draft)))
            )

        kind = (widgets.SelectMultiple if is_list else widgets.Dropdown) if is_menu else TextBox
        upload = [Upload(label, self.work.folder, uploaded)] if is_file or name == "genes" else []
        field = Field(
            kind(description=label), *upload, state=state, hint="" if is_menu else declared.description
        )
        return self.entry(field, partial(self.save, name), **{name: label})

    def _worksheets(self, name: str) -> dict[str, Any]:
        value = self.settings[name]
        book = tables.split_worksheet(value)[0].name
        sheets = {f"{book}#{sheet}": sheet for sheet in self.found["worksheets"].get(book, [])}
        return {"options": menu([], {value: "(find it)"} | sheets), "value": value}

    def add(self, field: Field, **labels: str) -> Field:
        """Make a field part of the form. It gets the messages about the settings that it has `labels` for."""
        self.fields.append(field)
        self.labels |= labels
        field.settings = list(labels)
        return field

    def entry(self, field: Field, save: Callable[[Any], Any], **labels: str) -> Field:
        """Add a field whose control has a value, which is given to `save` when the user changes it."""

        def changed(change: Any) -> None:
            with self._lock:
                if not field.is_updating:
                    self.act(field, partial(save, change.new))

        field.control.observe(changed, "value")
        return self.add(field, **labels)

    def grid(self, headings: Callable, state: Callable, save: Callable[..., Any], **labels: str) -> Field:
        """A table of controls, with functions for its headings and rows.

        An edit calls `save` with the row's name, the heading and the value.
        """
        typed: dict[tuple[str, str], str] = {}

        def edited(_: Any, edit: list[str], __: Any) -> None:
            row, heading, typed[row, heading] = edit
            self.act(field, partial(save, *edit), (row, heading))
            field.control.send("show")  # this takes back an edit that changed nothing

        def with_refused_text() -> dict[str, Any]:
            rows = {row[0]: row for row in state()}
            field.refused = {cell: reason for cell, reason in field.refused.items() if cell[0] in rows}
            for row, heading in field.refused:
                rows[row][list(headings()).index(heading)] = typed[row, heading]
            return {"headings": headings(), "rows": list(rows.values())}

        field = Field(Grid(), state=with_refused_text)
        field.control.on_msg(edited)
        return self.add(field, **labels)

    def button(self, label: str, action: Callable[[], Any], state: Any = dict) -> Field:
        field = Field(widgets.Button(description=label), state=state)
        field.control.on_click(lambda _: self.act(field, action))
        return self.add(field)

    def example(self, use: Callable[[], None]) -> Field:
        return self.button("Use the example", use, lambda: {"disabled": bool(self.settings[self.data])})

    def training(self, *parts: Any) -> list[Any]:
        """These parts of a step give way to a note while a saved model is chosen."""
        instead = note("This work uses a model that was saved earlier, so nothing is learnt.")
        return [
            *(part.add_class("rankwise-training") for part in parts),
            instead.add_class("rankwise-untrained"),
        ]

    def _file_action(
        self, label: str, names: Callable[[], Any], verb: str, act: Callable[[str], None]
    ) -> Any:
        chosen = widgets.Dropdown(description=label)
        field = Field(chosen, state=lambda: {"options": menu(names(), {"": "(choose)"}), "value": ""})
        return self.add(field), self.button(verb, lambda: chosen.value and act(chosen.value))

    # Answering the user

    def save(self, name: str, value: Any) -> None:
        self.work.update(**{name: value})

    def act(self, field: Field, action: Callable[[], Any], cell: Any = None) -> None:
        """Do what was asked in a field. If that fails, the field says why."""
        with self._lock:
            for other in self.fields:
                if isinstance(other.control, widgets.Button):  # it has no text to put right
                    other.refused.clear()
            field.refused.pop(cell, None)
            try:
                action()
                field.shown = {}
            except (ValueError, OSError) as error:
                field.refused[cell] = str(error)
            self.refresh(field)

    def refresh(self, used: Field | None = None) -> None:
        """Show the folder as it now is, and start on its results if it has changed."""
        with self._lock:
            try:
                self.settings, stamps = self.work.settings, self.work.stamps()
            except (ValueError, OSError) as error:
                self._status.value = markup.alert(str(error))
                return
            if (version := (self.settings, stamps)) != self._version:
                self._version, self._problem, self._last_used = version, "", used or self._last_used
                self._outdated = {*self.outputs, *self.found}
                for output in self.outputs.values():
                    output.add_class("rankwise-outdated")
                self.progress["preview"] = "Working…"
                self._worker.replace(partial(_results, self.preview, self.work.folder, self.settings))
            (self.add_class if self.settings[self.saved] else self.remove_class)("rankwise-saved")
            self._links.value = report_links(self.work, self._report_folder(), self.calls)
            self._show()

    def rest(self) -> None:
        """Free the worker's memory until the next `refresh`. Uploads and builds go on."""
        self._version = None
        self._worker.replace(None)

    def _receive(self, task: Task, name: str, value: Any) -> None:
        with self._lock:
            if task is not self._worker.latest:
                return
            self._outdated.discard(name)
            if name == "end":
                self._problem = value
                del self.progress["preview"]
                for outdated in self._outdated:
                    if outdated in self.outputs:
                        self.outputs[outdated].value = ""
                    elif not value:  # after an error, the old choices may be what puts it right
                        del self.found[outdated]
            elif name == "progress":
                self.progress["preview"] = f"Working… {value}"
            elif name in self.outputs:
                self.outputs[name].remove_class("rankwise-outdated").value = value
            else:
                self.found[name] = value
            self._show()

    def _show(self) -> None:
        """A problem stands by the first control that it names, or else by the one that was used last."""
        named = (
            field
            for name in SETTING.findall(self._problem)
            for field in self.fields
            if name in field.settings
        )
        at_fault, alerts = next(named, self._last_used), ""
        for field in self.fields:
            with suppress(ValueError):  # the preview says what is wrong with a file
                field.update()
            reason = self._in_labels(" ".join(field.refused.values()) or self._problem * (field is at_fault))
            field.message.value = markup.alert(reason) if reason else prose(self._in_labels(field.hint))
            for number, step in enumerate(self.tabs.children):
                if reason and field in step.children and number != self.tabs.selected_index:
                    alerts += markup.alert(f"Step {number + 1}: {reason}")
        self._alerts.value = alerts
        name, progress = escape(self.work.folder.name), escape(" ".join(self.progress.values()))
        self._status.value = markup.block(f'<h2>{name}</h2><p role="status">{progress}</p>', "heading")

    def _in_labels(self, message: str) -> str:
        return SETTING.sub(lambda name: f"“{self.labels.get(name[1], name[1])}”", message)

    # Building the report

    def _report_folder(self) -> Path:
        return self.work.batch() if self.settings[self.saved] else self.work.folder

    def _start_build(self) -> None:
        self.refresh()
        if not (self.settings[self.data] or self.settings[self.saved]):
            raise ValueError(f"There is nothing to build. Choose a file under `{self.data}`.")
        if self._problem or any(field.refused for field in self.fields):
            raise ValueError("The report cannot be built until you have answered the other message.")
        if "build" not in self.progress:  # so that a double click builds once
            self._tell("")
            Thread(target=self._run_build, args=[self._report_folder()], daemon=True).start()

    def _tell(self, line: str) -> None:
        with self._lock:
            self.progress["build"] = f"Building the report… {line}"
            self._show()

    def _run_build(self, folder: Path) -> None:
        try:
            self.work.build(folder, self.calls, self._tell)
        except (ValueError, OSError) as error:
            self._build.refused[None] = str(error)
        with self._lock:
            del self.progress["build"]
            self.refresh()


def _results(preview: Callable[..., Results], folder: Path, settings: dict[str, Any]) -> Results:
    values = parameters.beside(folder, list(settings.values()))
    yield "worksheets", {path.name: tables.worksheets(path) for path in files.named_files(values)}
    yield from preview(dict(zip(settings, values, strict=True)))


def _as_typed(item: Any) -> str:
    """An item of a list, as it is typed between commas."""
    return '"' + item.replace('"', '""') + '"' if "," in str(item) else str(item)
