"""Controls that ipywidgets lacks."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from typing import Any

import ipywidgets as widgets
from traitlets import List as ListTrait
from traitlets import observe

from rankwise.reports import markup
from rankwise.runs import BAR_STREAM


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


class Status(widgets.HTML):
    """A line that shows the progress of a widget's work, and then its error if it had one."""

    def write(self, text: str) -> None:
        if line := text.strip().rpartition("\r")[2]:
            self.value = markup.block(
                f'<pre role="status" style="white-space:pre-wrap">{escape(line)}</pre>', "prose"
            )

    def flush(self) -> None:
        """Progress bars expect a file."""

    @contextmanager
    def working(self, label: str) -> Iterator[None]:
        self.write(label)
        token = BAR_STREAM.set(self)
        try:
            yield
        except Exception as error:  # nothing else would show it: a callback has no cell to fail
            self.value = markup.alert(str(error) or repr(error))
        else:
            self.value = ""
        finally:
            BAR_STREAM.reset(token)


class FetchButton(widgets.VBox):
    def __init__(self, names: Sequence[str]) -> None:
        self._names, self._status = names, Status()
        button = widgets.Button(description="Download the real data", layout={"width": "max-content"})
        button.on_click(self._fetch)
        super().__init__([button, self._status])
        self.add_class("rankwise-live")

    def _fetch(self, _: Any) -> None:
        from rankwise.datasets import fetch_all

        with self._status.working("Downloading…"):
            fetch_all(self._names, self._status.write)
        self._status.value = self._status.value or "Downloaded. Run all cells again to use it."
