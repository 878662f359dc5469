"""The one visual style, which importing this module sets for matplotlib.

Figures are made without pyplot, so none is kept alive or shown twice.
"""

import textwrap
import warnings
from base64 import b64encode
from io import BytesIO
from itertools import cycle, islice
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.text import Text
from matplotlib.ticker import LogFormatter
from PIL import Image

from rankwise.palette import COLOURS

DPI = 110
FORMATS = ("svg", "pdf")

mpl.rcParams.update(
    {
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlelocation": "left",
        "axes.titlesize": 10,
        "figure.titlesize": 11,
        "font.size": 9,
        "image.cmap": "cividis",
        "legend.frameon": False,
        "pdf.fonttype": 42,  # this and the next keep a saved figure's text editable
        "svg.fonttype": "none",
        "svg.hashsalt": "rankwise",  # the same figure gives the same file
        "text.hinting": "no_hinting",  # hinting would take a fifth of a small figure's drawing time
    }
)
warnings.filterwarnings("ignore", "Glyph .* missing", module=__name__)  # `as_address` then makes an SVG


class PlainFigure(Figure):
    """A figure in which no text is read as a formula, so that a sample may be named $x^$."""

    def draw(self, renderer: Any) -> None:
        for axis in (axis for axes in self.axes for axis in (axes.xaxis, axes.yaxis)):
            if isinstance(axis.get_major_formatter(), LogFormatter):  # its labels are formulas
                axis.set_major_formatter("{x:,g}")
                axis.set_minor_formatter(LogFormatter())
        with mpl.rc_context({"text.parse_math": False}):  # for the ticks that drawing adds
            for text in self.findobj(Text):
                text.set_parse_math(False)
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        return as_png(self)


def colours(n: int) -> list[str]:
    """The first `n` colours of the palette, which is safe for colour-blind readers. They repeat after 16.

    >>> colours(2)
    ['#0072B2', '#D55E00']
    """
    return list(islice(cycle(COLOURS), n))


def short(name: object, length: int = 32) -> str:
    """A name cut in the middle to `length` letters, for a label that has no room for a second line.

    >>> short("Health and Environment", 11)
    'Heal…nment'
    """
    text = " ".join(str(name).split())
    return text if len(text) <= length else f"{text[: length // 2 - 1]}…{text[-(length // 2) :]}"


def wrap(name: object, width: int = 24) -> str:
    """A name broken into lines of at most `width` letters, for a label or a legend.

    >>> print(wrap("Health and Environment", 12))
    Health and
    Environment
    """
    return textwrap.fill(str(name), width, max_lines=6, placeholder="…")


def figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (7, 4), margins: Any = None, **options: Any
) -> Any:
    """A matplotlib figure in the course's style, and its axes. No text in it is read as a formula.

    It has `rows` by `columns` panels, and its `size` is in inches. `margins` are the shares of the size
    to leave free at the left and at the bottom. They make a figure that is quick enough for a widget,
    because no layout is worked out and the ticks are few. `options` go to `Figure.subplots`.

    >>> drawn, (left, right) = figure(columns=2)
    >>> len(drawn.axes)
    2
    """
    made = PlainFigure(figsize=size, dpi=DPI, layout=None if margins else "constrained")
    panels = made.subplots(rows, columns, **options)
    if margins:
        made.subplots_adjust(left=margins[0], bottom=margins[1], right=0.98, top=0.93)
        for axes in made.axes:
            axes.locator_params(nbins=4)
    return made, panels


def diagram(axes: Axes, boxes: dict[str, Any], arrows: list[tuple[int, int, str]]) -> None:
    """Draw a flow chart on `axes`.

    `boxes` maps each text to its (x, y). Each of the `arrows` is (from, to, label), counting boxes from 0.

    >>> drawn, axes = figure()
    >>> diagram(axes, {"Select": (0, 0), "Mutate": (1, 0)}, [(0, 1, "parents")])
    """
    frame = {"boxstyle": "round,pad=0.5", "facecolor": "#e8f1f8", "edgecolor": COLOURS[0]}
    places = np.array(list(boxes.values()), float)
    texts = [axes.text(x, y, name, ha="center", va="center", bbox=frame) for name, (x, y) in boxes.items()]
    for tail, head, label in arrows:
        ends = {"patchA": texts[tail].get_bbox_patch(), "patchB": texts[head].get_bbox_patch()}
        axes.annotate(
            "", places[head], places[tail], arrowprops={"arrowstyle": "-|>", "color": "0.3", **ends}
        )
        if label:
            x, y = 0.55 * places[tail] + 0.45 * places[head]
            axes.text(x, y, label, ha="center", va="center", bbox={"color": "white", "pad": 1}, zorder=5)
    (left, bottom), (right, top) = places.min(axis=0) - 0.45, places.max(axis=0) + 0.45
    axes.set(xlim=(left, right), ylim=(bottom, top))
    axes.set_axis_off()


def as_png(drawn: Figure) -> bytes:
    canvas = FigureCanvasAgg(drawn)
    canvas.draw()  # savefig would draw twice
    file = BytesIO()
    pixels = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
    pixels.convert("RGB").save(file, "png", compress_level=3)
    return file.getvalue()


def as_vector(drawn: Figure, kind: str) -> bytes:
    """The figure as an SVG or PDF file whose text can be edited."""
    undated = {"Date" if kind == "svg" else "CreationDate": None}
    drawn.savefig(file := BytesIO(), format=kind, metadata=undated)
    return file.getvalue()


def as_address(drawn: Figure, stamp: str = "") -> str:
    """The figure as a data address for HTML, with `stamp` in a strip of its own at the top.

    Where our font lacks a letter, as in Chinese names, it is an SVG whose text the reader's browser draws.
    """
    if stamp and not any(text.get_text() == stamp for text in drawn.texts):
        if layout := drawn.get_layout_engine():
            layout.set(rect=(0, 0, 1, 1 - 0.2 / drawn.get_figheight()))  # type: ignore[call-arg]
        drawn.text(0.995, 0.995, stamp, ha="right", va="top", color=COLOURS[1], weight="bold")
    font = font_manager.get_font(font_manager.findfont("DejaVu Sans"))
    kind, content = "png", as_png(drawn)  # first, since ticks get their text as they are drawn
    letters = set("".join(text.get_text() for text in drawn.findobj(Text))) - {"\n"}
    if not all(font.get_char_index(ord(letter)) for letter in letters):
        kind, content = "svg+xml", as_vector(drawn, "svg")
    return f"data:image/{kind};base64,{b64encode(content).decode()}"
