"""Controls that ipywidgets lacks."""

from collections.abc import Iterable, Sequence
from typing import Any

import ipywidgets as widgets
from traitlets import List as ListTrait
from traitlets import observe


class Sliders(widgets.ValueWidget, widgets.VBox):
    """A control with one slider for each of the `names`, from `low` to `high` in steps of `step`.

    Its `value` is the list of the sliders' values. Setting an empty list leaves them as they are.

    >>> sliders = Sliders(["toxicity", "exposure"])
    >>> sliders.children[0].value = 0.8
    >>> sliders.value
    [0.8, 0.5]
    """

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
    """A control for the shares of `n_levels` levels. The last level has no slider, and takes the rest.

    >>> shares = Shares(2)
    >>> shares.children[0].value = 0.25
    >>> shares.value
    [0.25, 0.75]
    """

    def __init__(self, n_levels: int) -> None:
        super().__init__([f"share of level {level}" for level in range(1, n_levels)], 0.05, 0.9, 0.05)

    def _values(self) -> list[float]:
        return [*super()._values(), 1 - sum(super()._values())]


def fetch_button(names: Sequence[str]) -> widgets.VBox:
    """A button that downloads data sets, above its progress or its error."""
    button = widgets.Button(description="Download the real data", layout={"width": "max-content"})
    status = widgets.Output()

    @button.on_click
    @status.capture(clear_output=True)
    def fetch(_: Any) -> None:
        from rankwise.datasets import fetch_all

        print("Downloading…")
        try:
            fetch_all(names, print)
            print("Downloaded. Choose Run ▸ Run All Cells to use the real data.")
        except OSError as error:
            print(error)

    return widgets.VBox([button, status]).add_class("rankwise-live")
