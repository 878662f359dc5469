"""What the two forms share. A form belongs to one folder for life, and its controls are made once."""

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import RLock
from typing import Any

import ipywidgets as widgets
import yaml

from rankwise import files, tables
from rankwise.apps.fields import KINDS, Field, Worksheet
from rankwise.apps.work import Settings, Work
from rankwise.apps.worker import Results, Worker
from rankwise.reports import markup
from rankwise.reports.markup import parts

STEPS = yaml.safe_load(Path(__file__).with_name("steps.yaml").read_bytes())
SETTING = re.compile(r"`(\w+)`")  # as a message names it
ROWS_SHOWN = 200
prose = parts.prose  # a sentence over a list of notes


class Form(widgets.VBox):
    """Shows a piece of work in steps, and saves each change in its folder.

    A subclass gives a `preview`, which a worker runs on the settings. Its results are the HTML of the
    outputs and the choices of the menus, by their names. `found` keeps the last choices meanwhile.
    """

    work_in: Callable[[Path], Work]
    preview: Callable[[Settings], Results]

    def __init__(self, folder: Path) -> None:
        self.work, self.lock = self.work_in(folder), RLock()  # each worker calls from a thread of its own
        self.work.clear_drafts()
        self.settings, self.found = self.work.settings, defaultdict[str, Any](dict)
        self.previewer = Worker("Working…", folder, self._show)
        self.builder = Worker("Building the report…", folder, self._show)
        self._version: Any = None  # of the folder, when the preview was started
        self._heading, self._alerts = widgets.HTML(), widgets.HTML()
        self.fields: dict[Field, int] = {}  # with the number of their step
        self.labels: dict[str, str] = {}  # by setting
        steps, boxes = STEPS[self.work.name], []
        for number, fields in enumerate(steps.values()):
            step = []
            for words in fields:
                step.append(KINDS[words.get("kind", "Box")](self, **words))
                self.labels |= step[-1].labels
                if words.get("kind") == "File":
                    step.append(Worksheet(self, name=words["name"], label="Worksheet", style="optional"))
            self.fields |= dict.fromkeys(step, number)
            boxes.append(widgets.VBox([*step, self._alerts]))
        self._last_used = boxes[0].children[0]
        self.tabs = widgets.Tab(boxes, titles=[f"{number}. {title}" for number, title in enumerate(steps, 1)])
        self.tabs.observe(lambda _: self.refresh(), "selected_index")
        super().__init__([self._heading, self.tabs])

    def act(self, field: Field, action: Callable[..., None], *entry: Any, cell: tuple = ()) -> None:
        """Do what was asked in a field. If that fails, the field says why."""
        with self.lock:
            field.refused.pop(cell, None)
            try:
                action(*entry)
                field.shown = {}
            except (ValueError, OSError) as error:
                field.refused[cell] = str(error)
            self.refresh(field)

    def refresh(self, used: Field | None = None) -> None:
        """Show the folder as it now is, and start on its results if it has changed."""
        with self.lock:
            try:
                self.settings = self.work.settings
            except (ValueError, OSError) as error:
                self._heading.value = parts.alert(str(error))
                return
            if (version := (self.settings, self.work.stamps())) != self._version:
                self._version, self._last_used = version, used or self._last_used
                self.previewer.replace(partial(_results, self.preview, self.work.values))
            (self.add_class if self.settings[self.work.saved] else self.remove_class)("rankwise-saved")
            self._show()

    def rest(self) -> None:
        """Free the workers' memory until the next `refresh`. Uploads and builds go on."""
        self._version = None
        self.previewer.replace(None)
        if not self.builder.progress:
            self.builder.replace(None)

    def obstacle(self) -> str:
        """Why no report can be built, if that is so."""
        if not (self.settings[self.work.data] or self.settings[self.work.saved]):
            return "There is nothing to build until you have chosen your data in step 1."
        if self.previewer.error or any(field.refused for field in self.fields):
            return "No report can be built until you have answered the other message."
        return ""

    def _show(self) -> None:
        """A problem stands by the first control that it names, or else by the one that was used last."""
        with self.lock:
            results = self.previewer.results.copy()
            if results.get("end") == "":  # after an error, one of the old choices may be the remedy
                self.found.clear()
            self.found |= results
            problem, alerts = results.get("end", ""), ""
            named = (
                field for name in SETTING.findall(problem) for field in self.fields if name in field.labels
            )
            at_fault = next(named, self._last_used)
            for field, step in self.fields.items():
                with suppress(ValueError, OSError):  # the preview says what is wrong with a file
                    field.update()
                reason = " ".join(field.refused.values())
                reason = self.in_labels(problem if field is at_fault and not reason else reason)
                field.message.value = parts.alert(reason) if reason else prose(field.hint())
                if reason and step != self.tabs.selected_index:
                    alerts += parts.alert(f"Step {step + 1}: {reason}")
            status = self.builder.progress or self.previewer.progress
            self._heading.value, self._alerts.value = parts.heading(self.work.folder.name, status), alerts

    def in_labels(self, message: str) -> str:
        message = message.partition(" In a command or in Python,")[0]
        return SETTING.sub(lambda name: f"“{self.labels.get(name[1], name[1])}”", message)


def table(frame: Any, caption: str) -> str:
    """The first rows of a table. The report has all of them."""
    if len(frame) > ROWS_SHOWN:
        caption += f" The report has all {len(frame):,}, and these are the first."
    return parts.block("table", markup.table(frame.head(ROWS_SHOWN), caption))


def _results(preview: Callable[..., Results], values: Settings) -> Results:
    yield "worksheets", {path.name: tables.worksheets(path) for path in files.named_files([*values.values()])}
    yield from preview(values)
