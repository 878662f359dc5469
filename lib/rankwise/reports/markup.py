"""Prose, figures and tables as HTML that reads the same in JupyterLab and in a report."""

import re
from collections.abc import Iterable
from html import escape
from string import Formatter
from typing import Any

import numpy as np
import pandas as pd
from latex2mathml.converter import convert as mathml
from mistune import HTMLRenderer, create_markdown

PRIVATE_LETTERS = 0xE000  # where Unicode's private area starts
PAGE_WIDTH = 108  # letters of a printed table that fit across A4
LONG_WORD = 16  # letters; style.css makes a column with a longer word at least this wide
JOINT = re.compile(r"(?<=[_/(),.:|])(?=[^\W\d_])")  # punctuation that a letter follows
VERDICTS = {
    "agrees": ("#00694d", "✓"),
    "differs": ("#b3400a", "✗"),
    "not run": ("#5d6770", "○"),
    "redrawn": ("#0066a1", "✎"),
}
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


def with_command(picture: str, note: str, command: str) -> str:
    """A widget's figure, with its note and the command that turns its state into a report."""
    lines = f'<p style="white-space:pre-line">{escape(note)}</p>' if note else ""
    return block(f'{picture}{lines}<p class="command"><code>{escape(command)}</code></p>', "picture")


def definitions(facts: dict[str, list[str]]) -> str:
    entries = (
        f"<dt>{name}</dt><dd>{'<br>'.join(map(escape, lines)) or 'none'}</dd>"
        for name, lines in facts.items()
    )
    return f"<dl>{''.join(entries)}</dl>"


def verdict(anchor: str, name: str, outcome: str, facts: dict[str, str]) -> str:
    """The styles stand in the tags, since JupyterLab does not have the report's style sheet."""
    colour, sign = VERDICTS[outcome]
    badge = (
        f'<b class="verdict" style="color:#fff;background:{colour};padding:0.1em 0.5em">{sign} {outcome}</b>'
    )
    lines = "".join(
        f'<br>{key.title()}: <span class="{key}">{escape(text.rstrip("."))}</span>.'
        for key, text in facts.items()
        if text
    )
    style = f"border-left:4px solid {colour};padding:0.3em 0.8em"
    return f'<p class="against" id="{anchor}" style="{style}"><strong>{name}</strong> {badge}{lines}</p>'


def table(frame: pd.DataFrame, caption: str = "") -> str:
    """A wide table is cut into parts that each fit a printed page and repeat the rows' names."""
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else name for name in frame.columns]
    labels = frame.index.to_frame().to_numpy(object) if has_row_names(frame) else np.empty((len(frame), 0))
    header = [*(name or "" for name in frame.index.names[: labels.shape[1]]), *names]
    rows = [header, *np.hstack([labels, frame.astype(object).to_numpy()])]
    texts = np.array([list(map(_text, row)) for row in rows], object)
    widths = [min(max(map(len, " ".join(column).split()), default=0), LONG_WORD) + 2 for column in texts.T]
    named = list(range(labels.shape[1]))
    parts = [named.copy()]
    for column in range(len(named), len(header)):
        if sum(widths[at] for at in [*parts[-1], column]) > PAGE_WIDTH:
            parts.append(named.copy())
        parts[-1].append(column)
    if len(frame) > ROWS_IN_VIEW:
        caption += f" The table has {len(frame):,} rows."
    html = ""
    for columns in parts:
        head, *body = texts[:, columns]
        lines = (
            f"<tr>{_cells('th', row[: len(named)])}{_cells('td', row[len(named) :])}</tr>" for row in body
        )
        words = f"<caption>{escape('Continued.' if html else caption)}</caption>"
        html += f'<div class="rows"><table>{words}<thead><tr>{_cells("th", head)}</tr></thead>'
        html += f"<tbody>{''.join(lines)}</tbody></table></div>"
    return html


def has_row_names(frame: pd.DataFrame) -> bool:
    return not isinstance(frame.index, pd.RangeIndex) or frame.index.name is not None


def _cells(tag: str, texts: Iterable[str]) -> str:
    return "".join(_cell(tag, text) for text in texts)


def _cell(tag: str, text: str) -> str:
    """Only a long word may be broken, at its joints if it has any. A browser would also break 1e-05."""
    words = text.split()
    if any(len(word) > LONG_WORD for word in words):
        return f'<{tag} class="long">{"<wbr>".join(map(escape, JOINT.split(text)))}</{tag}>'
    style = ' class="whole"' if len(words) == 1 and not text.isalnum() else ""
    return f"<{tag}{style}>{escape(text)}</{tag}>"


def _text(value: Any) -> str:
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return str(value)
