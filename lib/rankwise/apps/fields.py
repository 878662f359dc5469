"""The parts of a form: controls that save what is entered in them, each with a place for its message."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets as widgets
from anywidget import AnyWidget
from traitlets import Dict, List, Unicode

from rankwise.files import draft_path
from rankwise.reports import markup

BROWSER = Path(__file__).with_name("browser")
ROWS_SHOWN = 200
TextBox = partial(widgets.Text, continuous_update=False)  # its value changes on Enter, or when it is left


class Field(widgets.VBox):
    """A row of controls, of which the first follows `state()`: the traits that the saved work gives it.

    `refused` maps each entry that could not be saved to the reason. Such an entry stays as it was typed.
    """

    def __init__(self, *controls: Any, state: Callable[[], dict[str, Any]] = dict, hint: str = "") -> None:
        self.control, self.message, self.hint = controls[0], widgets.HTML(), hint
        self.settings: list[str] = []
        self.refused: dict[Any, str] = {}
        self.shown: dict[str, Any] = {}
        self.is_updating, self.state = False, state
        super().__init__([widgets.HBox(controls), self.message])
        self.add_class("rankwise-field")

    def update(self) -> None:
        """Only what has changed is set, so that a control is left alone while it is being used."""
        state = self.state()
        if state != self.shown:
            self.is_updating, self.shown = True, state
            with self.control.hold_sync():
                for trait, value in state.items():
                    setattr(self.control, trait, value)
            self.is_updating = False


class Style(AnyWidget):
    """Shows nothing, but brings the forms' style sheet and keeps their keys from JupyterLab."""

    _esm = BROWSER / "keys.js"
    _css = BROWSER / "form.css"


class Grid(AnyWidget):
    """A table of controls. One widget for each cell would take seconds on a table with many columns.

    `headings` gives each heading the `menu` of its cells, or None for text boxes. Each of the `rows`
    starts with its name, and None hides a cell. An edit arrives as a message.
    """

    _esm = BROWSER / "grid.js"
    headings: Any = Dict().tag(sync=True)
    rows: Any = List().tag(sync=True)


class Upload(AnyWidget):
    """A button that sends a file in pieces, because Jupyter's server drops any message over 10 MiB."""

    _esm = BROWSER / "upload.js"
    label = Unicode().tag(sync=True)
    progress = Unicode().tag(sync=True)

    def __init__(self, label: str, folder: Path, finished: Callable[[str, Path], None]) -> None:
        super().__init__(label=label)
        self._draft, self._finished = draft_path(folder), finished
        self.on_msg(self.receive)

    def receive(self, _: Any, piece: dict[str, Any], buffers: list[Any]) -> None:
        more = False
        try:
            with self._draft.open("ab" if piece["start"] else "wb") as file:
                file.writelines(buffers)
                arrived = file.tell()
            more = arrived < piece["size"]
            if not more:
                self._finished(piece["name"], self._draft)
            self.progress = f"Uploading {piece['name']}: {arrived / piece['size']:.0%}" if more else ""
        except OSError as error:
            self.progress, more = f"{piece['name']} was not uploaded: {error.strerror}.", False
        if not more:
            self._draft.unlink(missing_ok=True)
        self.send({"more": more})


def menu(choices: Iterable[str], special: Mapping[str, str]) -> list[tuple[str, str]]:
    """Pairs of a label and a value. The `special` values come first, and have labels of their own."""
    return [(special.get(value, value), value) for value in dict.fromkeys([*special, *choices])]


def prose(words: str, notes: Iterable[str] = ()) -> str:
    return markup.block(f"<p>{escape(words)}</p>{markup.bullets(dict.fromkeys(notes))}", "prose")


def note(words: str) -> Any:
    return widgets.HTML(prose(words))


def table(frame: Any, caption: str) -> str:
    """The first rows of a table. The report has all of them."""
    if len(frame) > ROWS_SHOWN:
        caption += f" These are the first {ROWS_SHOWN} rows of {len(frame):,}."
    return markup.block(markup.table(frame.head(ROWS_SHOWN), caption), "table")
