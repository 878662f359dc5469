"""Starting a piece of work, or opening an earlier one."""

import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from rankwise.apps.fields import Field, Style, TextBox, menu
from rankwise.apps.form import NO_FILE, Form
from rankwise.apps.work import SETTINGS, Work
from rankwise.reports import markup, notebooks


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
        The form of the open work, or None before any work has been started.

    Examples
    --------
    >>> from rankwise.apps.toxpi_form import ToxPiForm
    >>> Workspace(ToxPiForm).form is None
    True
    """

    def __init__(self, kind: type[Form]) -> None:
        self._kind, self._parent = kind, Path.cwd()
        self.form: Form | None = None
        self._menu = Field(widgets.Dropdown(description="Open work"), state=self._choices)
        self._menu.control.observe(
            lambda change: self._menu.is_updating or self._try(self.show, change.new), "value"
        )
        name, start = (
            TextBox(description="Name of new work"),
            widgets.Button(description="Start new work"),
        )
        start.on_click(lambda _: self._try(self.start, name.value.strip()))
        self._new = Field(name, start)
        self._top = [Style(), self._menu.add_class("rankwise-optional"), self._new]
        super().__init__(self._top)
        self.add_class("rankwise-workspace")
        self._try(self.show, next(iter(self._names()), ""))

    def start(self, name: str) -> None:
        """Make a folder of this name for new, empty work, and open it."""
        if not re.fullmatch(r"\w[\w ,.()&+-]*(?<!\.)", name):
            raise ValueError("Name the work with letters, digits and spaces, as in “oils 2024”.")
        work = Work(self._parent / name, notebooks.find(self._kind.notebook))
        if name != self._name:  # a double click is no mistake
            if (work.folder / SETTINGS).exists():
                raise FileExistsError(
                    f"There is already work called “{name}”. Open it, or choose another name."
                )
            work.folder.mkdir(exist_ok=True)
            work.write(dict(work.notebook.settings(title=name)) | {self._kind.file_settings[0]: ""})
            self.show(name)

    def show(self, name: str) -> None:
        """Show the form of the work in the folder of this name."""
        if self.form:
            self.form.rest()
        self._name, self.form = name, None
        if name:
            self.form = _form_of(self._kind, self._parent / name)
            self.form.refresh()
            os.utime(self._parent / name)

    def _try(self, action: Callable[[str], None], name: str) -> None:
        self._new.message.value = ""
        try:
            action(name)
        except (ValueError, OSError) as error:
            self._new.message.value = markup.alert(str(error))
        self.children = [*self._top, *filter(None, [self.form])]
        self._menu.update()

    def _names(self) -> list[str]:
        """The folders whose settings are this form's, from the one that was opened last.

        Settings that cannot be read are listed too, so that opening them can say what is wrong.
        """
        key = re.compile("(?m)^\\W*({}|{})\\W".format(*self._kind.file_settings).encode())
        folders = [
            file.parent for file in self._parent.glob(f"*/{SETTINGS}") if key.search(file.read_bytes())
        ]
        return [folder.name for folder in sorted(folders, key=os.path.getmtime, reverse=True)]

    def _choices(self) -> dict[str, Any]:
        return {"options": menu([*sorted(self._names()), self._name], NO_FILE), "value": self._name}


@cache
def _form_of(kind: type[Form], folder: Path) -> Form:
    """A folder keeps its one form through a switch or Run All, with any upload or build that is running."""
    return kind(folder)
