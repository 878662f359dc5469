"""The one visual style. Figures are made without pyplot, so none is kept alive or shown twice."""

from io import BytesIO
from itertools import cycle, islice
from typing import Any

import matplotlib as mpl
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

# Okabe and Ito's colour-blind safe set, followed by Paul Tol's muted one.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#F0E442", "#555555"),
    *("#332288", "#88CCEE", "#44AA99", "#117733", "#999933", "#DDCC77", "#882255", "#AA4499"),
)

mpl.rcParams.update(
    {
        "axes.prop_cycle": mpl.cycler(color=COLOURS),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlelocation": "left",
        "axes.titlesize": 10,
        "figure.titlesize": 11,
        "font.size": 9,
        "image.cmap": "cividis",
        "legend.frameon": False,
        "text.parse_math": False,  # a sample named $x^$ is text
    }
)


def colours(n: int) -> list[str]:
    return list(islice(cycle(COLOURS), n))


def figure(rows: int = 1, columns: int = 1, size: tuple[float, float] = (7, 4), **options: Any) -> Any:
    """A figure and its axes; `options` go to `Figure.subplots`."""
    made = Figure(figsize=size, dpi=110, layout="constrained")
    return made, made.subplots(rows, columns, **options)


def as_png(drawn: Figure, stamp: str = "") -> bytes:
    """The figure as a compact PNG, with `stamp` in a strip of its own at the top."""
    if stamp:
        strip = 0.2 / drawn.get_figheight()
        if layout := drawn.get_layout_engine():
            layout.set(rect=(0, 0, 1, 1 - strip))  # type: ignore[call-arg]
        drawn.text(0.995, 0.995, stamp, ha="right", va="top", color=COLOURS[1], weight="bold")
    canvas = FigureCanvasAgg(drawn)
    canvas.draw()  # savefig would draw twice
    file = BytesIO()
    pixels = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())  # type: ignore[arg-type]
    pixels.convert("RGB").save(file, "png", compress_level=4)
    return file.getvalue()
