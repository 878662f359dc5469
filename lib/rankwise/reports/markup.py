"""Prose, figures and tables as HTML that reads the same in JupyterLab and in a report."""

import html
import re
from base64 import b64encode
from string import Formatter
from typing import Any

import pandas as pd
from latex2mathml.converter import convert as mathml
from mistune import HTMLRenderer, create_markdown


class _MathMLRenderer(HTMLRenderer):
    def inline_math(self, text: str) -> str:
        return mathml(text)

    def block_math(self, text: str) -> str:
        return mathml(text, display="block")


# nbconvert's parser is built on this one, but importing it would add a second to every notebook.
_markdown = create_markdown(renderer=_MathMLRenderer(escape=False), plugins=["math", "table"])


def from_markdown(source: str) -> str:
    # Not every mistune knows a displayed formula whose dollar signs share its line.
    return str(_markdown(re.sub(r"(?ms)^\$\$\s*(.+?)\s*\$\$$", r"$$\n\1\n$$", source)))


def from_template(template: str, values: dict[str, Any]) -> str:
    """Markdown with `{fields}`. Values are put in after the Markdown is read, so they stay text."""
    texts: list[str] = []

    class Marking(Formatter):
        def format_field(self, value: Any, format_spec: str) -> str:
            texts.append(html.escape(format(value, format_spec)))
            return f"RANKWISEVALUE{len(texts) - 1}X"

    marked = from_markdown(Marking().vformat(template, (), values) if values else template)
    return re.sub(r"RANKWISEVALUE(\d+)X", lambda match: texts[int(match[1])], marked)


def block(content: str, role: str) -> str:
    """The two other classes keep JupyterLab from reading a user's dollar signs as a formula."""
    return f'<div class="{role} tex2jax_ignore mathjax_ignore">{content}</div>'


def picture(png: bytes, caption: str, alt: str) -> str:
    source = f"data:image/png;base64,{b64encode(png).decode()}"
    image = f'<img src="{source}" alt="{html.escape(alt)}" style="max-width:100%">'
    words = f"<figcaption>{html.escape(caption)}</figcaption>"
    return f'<figure style="margin:1em 0;line-height:1.4">{image}{words}</figure>'


def table(frame: pd.DataFrame, caption: str, index: bool) -> str:
    if frame.columns.nlevels == 1 and frame.index.nlevels == 1:  # else the index's name gets a row of its own
        frame = frame.rename_axis(index=None, columns=frame.index.name)
    with pd.option_context("display.max_colwidth", None):
        body = frame.to_html(index=index, border=0, na_rep="", float_format=_number, max_cols=30)
    return body.replace(">", f"><caption>{html.escape(caption)}</caption>", 1)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
