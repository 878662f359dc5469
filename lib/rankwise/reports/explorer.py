"""The lessons' widget: controls, a figure that follows them, and the command that reproduces it."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets
from IPython.display import HTML, display
from traitlets import TraitError

from rankwise.reports.markup import parts


def still(content: str = "") -> HTML:
    """What stands in a widget's place once its kernel has gone."""
    return HTML(parts.still(content))


class Explorer:
    """Shows `render(values)` under the controls, which begin at `start`."""

    def __init__(self, render: Callable[..., str], controls: dict[str, Any], start: dict[str, Any]) -> None:
        self._render, self._controls, self._view = render, controls, widgets.HTML(render(start))
        row = list(controls.values())
        for name, control in controls.items():
            _prepare(control, name, start[name])
            control.observe(self._redraw, "value")
        panel = widgets.HBox(row, layout={"flex_flow": "row wrap", "align_items": "flex-start"})
        display(widgets.VBox([panel, self._view]).add_class("rankwise-explorer").add_class("rankwise-live"))
        self._saved = display(still(self._view.value), display_id=True)

    def _redraw(self, _: Any) -> None:
        values = {name: control.value for name, control in self._controls.items()}
        try:
            self._view.value = self._render(
                {k: list(v) if isinstance(v, tuple) else v for k, v in values.items()}
            )
        except Exception as error:  # nothing else would show it: a callback has no cell to fail
            self._view.value = parts.alert(str(error) or repr(error))
        else:
            self._saved.update(still(self._view.value))


def _prepare(control: Any, name: str, value: Any) -> None:
    """Label a control and set it to its parameter, making room if that lies outside its range."""
    if control.has_trait("continuous_update"):
        control.continuous_update = False
    if control.has_trait("description"):
        control.description = control.description or name.replace("_", " ")
        control.style.description_width = "initial"
    if control.has_trait("max") and isinstance(value, int | float):
        control.min, control.max = min(control.min, value), max(control.max, value)
    value = tuple(value) if isinstance(control.value, tuple) else value
    try:
        control.value = value
    except TraitError:
        if not control.has_trait("options"):
            raise
        options = control.options  # ipywidgets takes a mapping, pairs of label and value, or plain values
        pairs = options.items() if isinstance(options, dict) else options
        offered: dict[str, Any] = dict(
            pair if isinstance(pair, tuple) else (str(pair), pair) for pair in pairs
        )
        wanted = value if isinstance(control, widgets.SelectMultiple) else [value]
        control.options = offered | {str(item): item for item in wanted if item not in offered.values()}
        control.value = value
