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
        for name, control in controls.items():
            _prepare(control, name, start[name])
        self.image = widgets.Image(
            format="png", tooltip=alt, layout={"max_width": "100%", "align_self": "flex-start"}
        )
        self.text = widgets.HTML()
        png, note = self._update(start)  # not caught: a report must fail if its own parameters do
        self.still = markup.picture(png, caption, alt) + _note(note, command(start, True))
        row = list(controls.values())
        if button:
            row.append(widgets.Button(description="Run", button_style="primary"))
            row[-1].on_click(self._redraw)
        else:
            for control in row:
                control.observe(self._redraw, "value")
        panel = widgets.HBox(row, layout={"flex_flow": "row wrap", "align_items": "flex-start"})
        self.box = widgets.VBox(
            [panel, self.text, self.image, widgets.HTML(markup.block(escape(caption), "prose"))]
        )
        self.box.add_class("rankwise-explorer")

    def close(self) -> None:
        """Let go of the controls and the figure, when the cell is run again."""
        for control in self._controls.values():
            if self._redraw in control._trait_notifiers.get("value", {}).get("change", []):
                control.unobserve(self._redraw, "value")
        for widget in (self.box, self.image, self.text):
            widget.close()

    def _update(self, state: dict[str, Any]) -> tuple[bytes, str]:
        drawn = self._draw(**state)
        figure, note = drawn if isinstance(drawn, tuple) else (drawn, "")
        png = as_png(figure, self._stamp)
        self.image.value, self.image.layout.opacity = png, None
        self.text.value = markup.block(_note(note, self._command(state, False)), "prose")
        return png, note

    def _redraw(self, _: Any) -> None:
        values = {name: control.value for name, control in self._controls.items()}
        try:
            self._update({name: list(v) if isinstance(v, tuple) else v for name, v in values.items()})
        except Exception as error:  # nothing else would show it: a callback has no cell to fail
            message = f'<p role="alert" style="color:#b3400b">{escape(str(error) or repr(error))}</p>'
            self.text.value = markup.block(message, "prose")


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
