"""Controls that ipywidgets lacks. Each has a `value` of the kind that a parameter takes."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import ipywidgets as widgets
from traitlets import List as ListTrait
from traitlets import Unicode, observe

from rankwise.files import free_path, write_whole


class Sliders(widgets.ValueWidget, widgets.VBox):
    """A slider for each name; the value is their list, and an empty one leaves them as they are."""

    value: Any = ListTrait()

    def __init__(self, names: Iterable[str], low: float = 0, high: float = 1, step: float = 0.01) -> None:
        options = {"min": low, "max": high, "step": step, "continuous_update": False}
        look = {"style": {"description_width": "130px"}, "layout": {"width": "380px"}}
        super().__init__(
            [
                widgets.FloatSlider((low + high) / 2, description=str(name), **look, **options)
                for name in names
            ]
        )
        self._setting = False
        for slider in self.children:
            slider.observe(self._collect, "value")

    def _collect(self, _: Any) -> None:
        if not self._setting:
            self.value = [round(value, 10) for value in self._values()]

    def _values(self) -> list[float]:
        return [slider.value for slider in self.children]

    @observe("value")
    def _spread(self, _: Any) -> None:
        self._setting = True
        for slider, value in zip(self.children, self.value, strict=False):
            slider.min, slider.max = min(slider.min, value), max(slider.max, value)
            slider.value = value
        self._setting = False


class Shares(Sliders):
    """A slider for each level's share but the last, which takes the rest."""

    def __init__(self, n_levels: int) -> None:
        super().__init__([f"share of level {level}" for level in range(1, n_levels)], 0.05, 0.9, 0.05)

    def _values(self) -> list[float]:
        return [*super()._values(), 1 - sum(super()._values())]


class Upload(widgets.ValueWidget, widgets.VBox):
    """An upload button; the value is the path of the saved copy, which a command can then name."""

    value = Unicode()

    def __init__(self, label: str = "Upload a file") -> None:
        self.button = widgets.FileUpload(description=label, layout={"width": "auto"})
        super().__init__([self.button])
        self.button.observe(self._save, "value")

    def _save(self, _: Any) -> None:
        for upload in self.button.value:
            folder = Path("rankwise-files", "uploads").absolute()
            folder.mkdir(parents=True, exist_ok=True)
            path = free_path(folder / Path(upload["name"]).name)
            write_whole(path, bytes(upload["content"]))
            self.value = str(path)
