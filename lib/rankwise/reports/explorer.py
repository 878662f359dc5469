"""The one kind of widget: controls, a figure that follows them, and the command that reproduces it."""

from collections.abc import Callable
from html import escape
from typing import Any

import ipywidgets as widgets
from traitlets import TraitError

from rankwise.drawing import as_png
from rankwise.reports import markup

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


class Explorer:
    """`box` is the live widget; `still` is the HTML that takes its place in a report."""

    def __init__(
        self,
        draw: Callable[..., Any],
        controls: dict[str, Any],
        start: dict[str, Any],
        command: Callable[[dict[str, Any], bool], str],
        caption: str,
        alt: str,
        stamp: str,
        button: bool,
    ) -> None:
        self._draw, self._controls, self._command, self._stamp = draw, controls, command, stamp
        self._caption, self._alt = caption, alt
        for name, control in controls.items():
            _prepare(control, name, start[name])
        self._text, self._picture = widgets.HTML(), widgets.HTML()
        note = self._update(start)  # not caught: a report must fail if its own parameters do
        self.still = self._picture.value + markup.block(_note(note, command(start, True)), "prose")
        row = list(controls.values())
        if button:
            row.append(widgets.Button(description="Run", button_style="primary"))
            row[-1].on_click(self._redraw)
        else:
            for control in row:
                control.observe(self._redraw, "value")
        panel = widgets.HBox(row, layout={"flex_flow": "row wrap", "align_items": "flex-start"})
        self.box = widgets.VBox([panel, self._text, self._picture])
        self.box.add_class("rankwise-explorer")

    def close(self) -> None:
        """Stop drawing and let go of the figure, when the cell is run again."""
        self._controls = {}
        for widget in (self.box, self._picture, self._text):
            widget.close()

    def _update(self, state: dict[str, Any]) -> str:
        drawn = self._draw(**state)
        figure, note = drawn if isinstance(drawn, tuple) else (drawn, "")
        picture = markup.picture(as_png(figure, self._stamp), self._caption, self._alt)
        self._picture.value = markup.block(picture, "picture")
        self._text.value = markup.block(_note(note, self._command(state, False)), "prose")
        return note

    def _redraw(self, _: Any) -> None:
        if not self._controls:
            return
        values = {name: control.value for name, control in self._controls.items()}
        try:
            self._update({name: list(v) if isinstance(v, tuple) else v for name, v in values.items()})
        except Exception as error:  # nothing else would show it: a callback has no cell to fail
            message = f'<p role="alert" style="color:#b3400b">{escape(str(error) or repr(error))}</p>'
            self._text.value = markup.block(message, "prose")


def _note(note: str, command: str) -> str:
    lines = f'<p style="white-space:pre-line;line-height:1.4">{escape(note)}</p>' if note else ""
    return f'{lines}<p class="command" style="line-height:1.4"><code>{escape(command)}</code></p>'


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
        known = list(zip(control._options_labels, control._options_values, strict=True))
        wanted = value if isinstance(control, widgets.SelectMultiple) else [value]
        control.options = known + [
            (str(item), item) for item in wanted if item not in control._options_values
        ]
        control.value = value
