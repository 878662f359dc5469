"""Controls for a user's own table: its file and columns, and levels given one sample at a time."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import ipywidgets as widgets
from traitlets import Dict as DictTrait

from rankwise.reports.controls import Upload


def table_controls(columns_of: Callable[[str], list[str]], path: str) -> dict[str, Any]:
    """An upload, menus of its columns and `Labels`, by parameter. Another file clears the old choices."""
    upload, labels = Upload("Upload a table"), Labels()
    pick, turn = widgets.SelectMultiple(), widgets.SelectMultiple()
    samples, levels = (widgets.Combobox(description=f"{what} in column") for what in ("names", "levels"))

    def follow(_: Any) -> None:
        names = []
        with suppress(OSError, ValueError):  # the redraw reads the file too, and shows the message
            names = columns_of(upload.value)
        pick.value, turn.value, labels.value, samples.value = (), (), {}, ""
        pick.options = turn.options = samples.options = levels.options = names

    upload.value = path
    follow(None)
    upload.observe(follow, "value")
    return {
        "data": upload,
        "name_column": samples,
        "columns": pick,
        "lower_is_worse": turn,
        "reference_column": levels,
        "references": labels,
    }


class Labels(widgets.ValueWidget, widgets.HBox):
    """Pick a sample, pick its level and press Label. The value maps samples to levels."""

    value = DictTrait()

    def __init__(self) -> None:
        self.sample = widgets.Dropdown(description="label next")
        self.level = widgets.Dropdown(description="as level", layout={"width": "200px"})
        self.add = widgets.Button(description="Label and refit", button_style="primary")
        self.undo = widgets.Button(description="Undo")
        super().__init__([self.sample, self.level, self.add, self.undo], layout={"flex_flow": "row wrap"})
        self.add.on_click(self._add)
        self.undo.on_click(lambda _: setattr(self, "value", dict(list(self.value.items())[:-1])))

    def offer(self, samples: Iterable[object], levels: Iterable[object]) -> None:
        chosen = self.level.value
        self.sample.options, self.level.options = list(map(str, samples)), list(map(str, levels))
        self.sample.index = 0 if self.sample.options else None
        self.level.value = chosen if chosen in self.level.options else self.level.options[0]

    def _add(self, _: Any) -> None:
        if self.sample.value is not None:
            self.value = {**self.value, self.sample.value: self.level.value}
