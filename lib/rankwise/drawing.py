"""The one visual style, which importing this module sets for matplotlib.

Figures are made without pyplot, so none is kept alive or shown twice.
"""

import textwrap
import warnings
from base64 import b64encode
from collections.abc import Collection
from io import BytesIO
from itertools import cycle, islice
from math import ceil
from typing import Any
from unicodedata import east_asian_width

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.text import Text
from matplotlib.ticker import LogFormatter

from rankwise.palette import COLOURS

DPI = 110
WIDTH, TALLEST = 7, 9  # inches; a taller figure would not fit a printed page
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
        for axis in self.findobj(Axis):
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

    Chinese and Japanese letters are twice as wide as Latin ones, so their lines are half as long.

    >>> print(wrap("Health and Environment", 12))
    Health and
    Environment
    """
    if "W" in map(east_asian_width, str(name)):
        width //= 2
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


def panel(height: float, margins: Any = None, **labels: Any) -> Any:
    """The axes of a new `figure` that has one panel. `labels` go to `Axes.set`."""
    return figure(size=(WIDTH, height), margins=margins, subplot_kw=labels)[1]


def panels(items: Collection, height: float, columns: int = 3, **labels: Any) -> list[tuple]:
    """Pair each item with its axes in a new figure. `height` is that of one row of panels."""
    rows, columns = ceil(len(items) / columns), min(len(items), columns)
    made = PlainFigure((WIDTH, 0.5 + rows * height), DPI, layout="constrained")
    return [(made.add_subplot(rows, columns, at, **labels), item) for at, item in enumerate(items, 1)]


def grow(axes: Any, inches: float) -> float:
    """Make the figure taller, up to a page. Returns the share of the inches for which there was room."""
    height = axes.figure.get_figheight()
    axes.figure.set_figheight(min(height + inches, TALLEST))
    return min(1, (TALLEST - height) / inches)


def name_rows(axes: Axes, names: Any, width: int = 44) -> range:
    """Make room for one row per name, from the top, and return their places. On a full page, names shrink."""
    labels, rows = [wrap(name, width) for name in names], range(len(names))
    height = 0.2 + 0.14 * max((label.count("\n") for label in labels), default=0)
    axes.set_yticks(rows, labels, size=8 * grow(axes, 0.1 + len(rows) * height))
    axes.set_ylim(len(rows) - 0.5, -0.5)
    return rows


@mpl.rc_context({"text.parse_math": False})  # the legend is measured before the figure is drawn
def with_legend(axes: Any, keys: dict[str, Any] | None = None, title: str = "") -> Figure:
    """Add a legend under the figure of these axes, and return the figure. A long legend has smaller text.

    It lists what has a label in any panel, or else the artists in `keys`. Users' names need `keys`, since
    matplotlib skips a label that starts with an underscore.
    """
    drawn = axes.figure
    keys = keys or {
        label: artist
        for part in drawn.axes
        for artist, label in zip(*part.get_legend_handles_labels(), strict=True)
    }
    widths = [8 + len(label.encode()) for label in keys]  # in letters, of which the wide ones have more bytes
    size = 8 / max(1, sum(widths) / 1400) ** 0.5  # 1,400 letters of 8 points take a third of a page
    # An inch holds 120 letters of 1 point. A column is as wide as the longest line with its mark.
    columns = int(120 * drawn.get_figwidth() / size / min(max(widths, default=1), 52))
    labels = [wrap(label, 44) for label in keys]
    legend = drawn.legend(
        keys.values(), labels, loc="outside lower center", ncols=columns, fontsize=size, title=title
    )
    grow(axes, legend.get_window_extent().height / DPI)
    return drawn


def diagram(axes: Axes, boxes: dict[str, Any], arrows: list[tuple[int, int, str]]) -> None:
    """Draw a flow chart on `axes`.

    `boxes` maps each text to its (x, y). Each of the `arrows` is (from, to, label), counting boxes from 0.

    >>> drawn, axes = figure()
    >>> diagram(axes, {"Select": (0, 0), "Mutate": (1, 0)}, [(0, 1, "parents")])
    """
    frame = {"boxstyle": "round,pad=0.5", "facecolor": "#e8f1f8", "edgecolor": "C0"}
    places = np.array(list(boxes.values()))
    frames = [
        axes.text(x, y, name, ha="center", va="center", bbox=frame).get_bbox_patch()
        for name, (x, y) in boxes.items()
    ]
    for tail, head, label in arrows:
        arrow = {"arrowstyle": "-|>", "patchA": frames[tail], "patchB": frames[head]}
        axes.annotate("", places[head], places[tail], arrowprops=arrow)
        place = 0.55 * places[tail] + 0.45 * places[head]
        axes.annotate(label, place, ha="center", va="center", backgroundcolor="white")
    axes.update_datalim([*places - 0.3, *places + 0.3])
    axes.autoscale()
    axes.set_axis_off()


def as_png(drawn: Figure) -> bytes:
    file = BytesIO()
    FigureCanvasAgg(drawn).print_png(file, pil_kwargs={"compress_level": 3})  # savefig would draw twice
    return file.getvalue()


def as_vector(drawn: Figure, kind: str) -> bytes:
    """The figure as an SVG or PDF file whose text can be edited."""
    undated = {"Date" if kind == "svg" else "CreationDate": None}
    file = BytesIO()
    drawn.savefig(file, format=kind, metadata=undated)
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
