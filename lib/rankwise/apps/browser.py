"""The widgets that ipywidgets lacks. Their other halves are in the folder `static`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from anywidget import AnyWidget
from traitlets import Dict, List, Unicode

from rankwise.files import draft_path

STATIC = Path(__file__).with_name("static")


class Style(AnyWidget):
    """Shows nothing, but brings the forms' style sheet and keeps their keys from JupyterLab."""

    _esm, _css = STATIC / "keys.js", STATIC / "form.css"


class Grid(AnyWidget):
    """A table of controls. One widget for each cell would take seconds on a table with many columns.

    `headings` gives each heading the options of its menus, or None for text boxes. Each of the `rows`
    starts with its name, and None hides a cell. An edit arrives as a message: [row, heading, value].
    """

    _esm = STATIC / "grid.js"
    headings: Any = Dict().tag(sync=True)
    rows: Any = List().tag(sync=True)


class Upload(AnyWidget):
    """A button that sends a file in pieces, because Jupyter's server drops any message over 10 MiB.

    The answer to each piece is what went wrong, or "".
    """

    _esm = STATIC / "upload.js"
    label = Unicode().tag(sync=True)

    def __init__(self, label: str, folder: Path, finished: Callable[[str, Path], None]) -> None:
        super().__init__(label=label)
        self._draft, self._finished = draft_path(folder), finished
        self.on_msg(self.receive)

    def receive(self, _: Any, piece: dict[str, Any], buffers: list[Any]) -> None:
        error = ""
        try:
            with self._draft.open("r+b" if piece["start"] else "wb") as file:  # a lost draft is an error
                file.seek(piece["start"])
                file.writelines(buffers)
            if piece["last"]:
                self._finished(piece["name"], self._draft)
        except OSError as failure:
            error = str(failure.strerror)
        if error or piece["last"]:
            self._draft.unlink(missing_ok=True)
        self.send(error)
