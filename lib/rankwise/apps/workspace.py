"""Starting a piece of work, or opening an earlier one."""

import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from rankwise.apps.browser import Style
from rankwise.apps.fields import Box, options
from rankwise.apps.form import Form
from rankwise.reports.markup import parts

OPENED = ".opened"  # an empty file that is dated whenever its work is opened


class Workspace(widgets.VBox):
    """The pieces of work in the current folder, with a form for the one that is open.

    Show it as the last line of a cell. It opens the work that was open last.

    Parameters
    ----------
    kind
        `ToxPiForm` or `ExpressionForm`.

    Attributes
    ----------
    form
        The form of the open work, or None if no work is open.

    Methods
    -------
    start(name)
        Make a folder of that name for new, empty work, and open it.

    Examples
    --------
    >>> from rankwise.apps.toxpi_form import ToxPiForm
    >>> Workspace(ToxPiForm).form is None
    True
    """

    def __init__(self, kind: type[Form]) -> None:
        self._kind: Any = kind
        self._parent, self._message, self._place = Path.cwd(), widgets.HTML(), widgets.VBox()
        self.form: Form | None = None
        folders = [folder for folder in self._parent.glob("*/") if kind.work_in(folder).exists()]
        names = options(sorted(folder.name for folder in folders), {"": "(none)"})
        self._menu = widgets.Dropdown(description="Open work", options=names).add_class("rankwise-optional")
        self._menu.observe(lambda change: self._try(self._show, change.new), "value")
        name, start = Box.make(description="Name of new work"), widgets.Button(description="Start new work")
        start.on_click(lambda _: self._try(self.start, name.value.strip()))
        super().__init__([Style(), self._menu, widgets.HBox([name, start]), self._message, self._place])
        self.add_class("rankwise-workspace")
        if folders:
            self._menu.value = max(
                folders, key=lambda folder: [*map(os.path.getmtime, folder.glob(OPENED))]
            ).name

    def start(self, name: str) -> None:
        if not re.fullmatch(r"\w[\w ,.()&+-]*(?<!\.)", name):
            raise ValueError("Name the work with letters, digits and spaces, as in “oils 2024”.")
        if name != self._menu.value:  # a double click is no mistake
            self._kind.work_in(self._parent / name).create()
            self._menu.options += ((name, name),)
            self._menu.value = name

    def _show(self, name: str) -> None:
        if self.form:
            self.form.rest()
        self.form, self._place.children = None, []
        if name:
            self.form = _form_of(self._kind, self._parent / name)
            self.form.refresh()
            self._place.children = [self.form]
            (self._parent / name / OPENED).touch()

    def _try(self, action: Callable[[str], None], name: str) -> None:
        self._message.value = ""
        try:
            action(name)
        except (ValueError, OSError) as error:
            self._message.value = parts.alert(str(error))


@cache
def _form_of(kind: Any, folder: Path) -> Form:
    """A folder keeps its one form through a switch or Run All, with any upload or build that is running."""
    return kind(folder)
