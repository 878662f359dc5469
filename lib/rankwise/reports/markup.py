"""Prose, figures and tables as HTML that reads the same in JupyterLab and in a report.

The HTML itself is in the folder `templates`. Jinja escapes every value there that is not `Markup`.
"""

import re
from collections.abc import Iterable
from html import escape
from string import Formatter
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader
from latex2mathml.converter import convert as mathml
from markupsafe import Markup
from mistune import HTMLRenderer, create_markdown

PRIVATE_LETTERS = 0xE000  # where Unicode's private area starts
PAGE_WIDTH = 108  # letters of a printed table that fit across A4
LONG_WORD = 16  # letters; style.css makes a column with a longer word at least this wide
JOINT = re.compile(r"(?<=[_/(),.:|])(?=[^\W\d_])")  # punctuation that a letter follows
ROWS_IN_VIEW = 40  # style.css makes a longer table scroll

templates = Environment(loader=PackageLoader("rankwise.reports"), autoescape=True, trim_blocks=True)
parts: Any = templates.get_template("parts.html").module  # its macros, as functions


class _MathMLRenderer(HTMLRenderer):
    def inline_math(self, text: str) -> str:
        return mathml(text)

    def block_math(self, text: str) -> str:
        return mathml(text, display="block")


_markdown = create_markdown(
    renderer=_MathMLRenderer(escape=False), plugins=["math", "table", "strikethrough"]
)


def from_markdown(source: str) -> Markup:
    # Not every mistune knows a displayed formula whose dollar signs share its line.
    return Markup(_markdown(re.sub(r"(?ms)^\$\$\s*(.+?)\s*\$\$$", r"$$\n\1\n$$", source)))


def from_template(template: str, values: dict[str, Any]) -> Markup:
    """Markdown with `{fields}`. One private letter stands for each while it is read, so values stay text."""
    texts: dict[int, str] = {}

    class Marking(Formatter):
        def format_field(self, value: Any, format_spec: str) -> str:
            letter = PRIVATE_LETTERS + len(texts)
            texts[letter] = escape(format(value, format_spec))
            return chr(letter)

    marked = Marking().vformat(template, (), values) if values else template
    return Markup(from_markdown(marked).translate(texts))


def picture(drawn: Any, caption: str, alt: str, stamp: str = "") -> Markup:
    from rankwise import drawing  # a report is put together without matplotlib

    return parts.picture(drawing.as_address(drawn, stamp), round(drawn.bbox.width), caption, alt)


def table(frame: pd.DataFrame, caption: str = "") -> Markup:
    """A wide table is cut into parts that each fit a printed page and repeat the rows' names."""
    n_names = frame.index.nlevels if has_row_names(frame) else 0
    rows = frame.astype(object).reset_index(drop=not n_names, allow_duplicates=True).to_numpy()
    header = [*frame.index.names[:n_names], *frame.columns]
    texts = np.array([list(map(_text, row)) for row in [header, *rows]], object)
    widths = np.array([max(map(len, " ".join(column).split()), default=0) for column in texts.T])
    widths = widths.clip(max=LONG_WORD) + 2
    columns = [list(range(n_names))]
    for column in range(n_names, len(widths)):
        if widths[[*columns[-1], column]].sum() > PAGE_WIDTH:
            columns.append(list(range(n_names)))
        columns[-1].append(column)
    if len(frame) > ROWS_IN_VIEW:
        caption += f" The table has {len(frame):,} rows."
    return parts.table([texts[:, part] for part in columns], n_names, caption, _cells)


def has_row_names(frame: pd.DataFrame) -> bool:
    return not isinstance(frame.index, pd.RangeIndex) or frame.index.name is not None


def _cells(tag: str, texts: Iterable[str]) -> Markup:
    """Only a long word may be broken, at its joints if it has any. A browser would also break 1e-05."""
    cells = []  # a loop in the template would be twice as slow
    for text in texts:
        words = text.split()
        if any(len(word) > LONG_WORD for word in words):
            cells.append(f'<{tag} class="long">{"<wbr>".join(map(escape, JOINT.split(text)))}</{tag}>')
        else:
            style = ' class="whole"' if len(words) == 1 and not text.isalnum() else ""
            cells.append(f"<{tag}{style}>{escape(text)}</{tag}>")
    return Markup("".join(cells))


def _text(value: Any) -> str:
    if isinstance(value, tuple):  # a heading of several levels
        return " ".join(map(str, value))
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return str(value)
