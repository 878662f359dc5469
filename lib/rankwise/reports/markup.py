"""Prose, figures and tables as HTML that reads the same in JupyterLab and in a report."""

import re
from collections.abc import Iterable
from html import escape
from math import ceil
from string import Formatter
from typing import Any

import numpy as np
import pandas as pd
from latex2mathml.converter import convert as mathml
from mistune import HTMLRenderer, create_markdown

PRIVATE_LETTERS = 0xE000  # where Unicode's private area starts
COLUMNS_ON_A_PAGE = 11
ROWS_IN_VIEW = 40  # style.css makes a longer table scroll


class _MathMLRenderer(HTMLRenderer):
    def inline_math(self, text: str) -> str:
        return mathml(text)

    def block_math(self, text: str) -> str:
        return mathml(text, display="block")


_markdown = create_markdown(
    renderer=_MathMLRenderer(escape=False), plugins=["math", "table", "strikethrough"]
)


def from_markdown(source: str) -> str:
    # Not every mistune knows a displayed formula whose dollar signs share its line.
    return str(_markdown(re.sub(r"(?ms)^\$\$\s*(.+?)\s*\$\$$", r"$$\n\1\n$$", source)))


def from_template(template: str, values: dict[str, Any]) -> str:
    """Markdown with `{fields}`. One private letter stands for each while it is read, so values stay text."""
    texts: dict[int, str] = {}

    class Marking(Formatter):
        def format_field(self, value: Any, format_spec: str) -> str:
            letter = PRIVATE_LETTERS + len(texts)
            texts[letter] = escape(format(value, format_spec))
            return chr(letter)

    return from_markdown(Marking().vformat(template, (), values) if values else template).translate(texts)


def block(content: str, role: str) -> str:
    """The two other classes keep JupyterLab from reading a user's dollar signs as a formula."""
    return f'<div class="{role} tex2jax_ignore mathjax_ignore">{content}</div>'


def alert(message: str) -> str:
    """The text keeps the theme's own colour, so it is as legible in the dark."""
    style = "border-left:4px solid #d55e00;padding:0.4em 0.8em;line-height:1.4;white-space:pre-line"
    return block(f'<p role="alert" style="{style}">{escape(message)}</p>', "prose")


def bullets(lines: Iterable[object]) -> str:
    return "<ul>" + "".join(f"<li>{escape(str(line))}</li>" for line in lines) + "</ul>"


def picture(drawn: Any, caption: str, alt: str, stamp: str = "") -> str:
    from rankwise import drawing  # a report is put together without matplotlib

    width = round(drawn.get_figwidth() * drawing.DPI)
    image = f'<img src="{drawing.as_address(drawn, stamp)}" alt="{escape(alt)}" width="{width}">'
    words = f"<figcaption>{escape(caption)}</figcaption>"
    return f'<figure style="margin:1em 0;line-height:1.4"><div class="pan">{image}</div>{words}</figure>'


def table(frame: pd.DataFrame, caption: str = "") -> str:
    """A wide table is cut into parts that each fit a printed page and repeat the rows' names."""
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else name for name in frame.columns]
    labels = frame.index.to_frame().to_numpy(object).tolist() if has_row_names(frame) else [[]] * len(frame)
    headings = [name or "" for name in frame.index.names] if has_row_names(frame) else []
    if len(frame) > ROWS_IN_VIEW:
        caption += f" The table has {len(frame):,} rows."
    parts: list[str] = []
    for columns in np.array_split(range(len(names)), max(1, ceil(len(names) / COLUMNS_ON_A_PAGE))):
        values = frame.iloc[:, columns].astype(object).to_numpy().tolist()
        head = _cells("th", headings + [names[at] for at in columns])
        rows = (_cells("th", label) + _cells("td", row) for label, row in zip(labels, values, strict=True))
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        words = f"<caption>{escape('Continued.' if parts else caption)}</caption>"
        parts.append(f"<table>{words}<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>")
    return "".join(parts)


def has_row_names(frame: pd.DataFrame) -> bool:
    return not isinstance(frame.index, pd.RangeIndex) or frame.index.name is not None


def _cells(tag: str, values: Iterable[Any]) -> str:
    return "".join(f"<{tag}>{_text(value)}</{tag}>" for value in values)


def _text(value: Any) -> str:
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return escape(str(value))
