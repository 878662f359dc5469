"""An executed notebook as one HTML file that needs no network and no scripts."""

import mimetypes
import re
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator
from html import unescape
from itertools import count, groupby
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from rankwise.reports.markup import from_markdown, templates
from rankwise.reports.notebooks import Notebook, tags

SIGNATURE = b'<meta name="generator" content="rankwise">'  # as in frame.html
MAX_DOWNLOADS = 15_000_000  # bytes inside one report, which must stay small enough to send
LEFT_OUT = {"injected-parameters", "form", "lab"}  # cell tags
LOCAL_LINK = re.compile(r'(?s)<a href="(?!#|\w+:)[^>]*>(.*?)</a>')  # it would be dead once the report is sent
CAPTION_LINES = re.compile(r'(?m)^ +(caption|alt)=f?".*\n( +f?".*\n)*')  # they stand under the figure anyway


def report_html(notebook: Notebook, cells: list[Any], files: dict[str, Path]) -> str:
    """`files` are the report's downloads by name."""
    shown = by_role(cells)
    cells = [cell for cell in cells if not LEFT_OUT & tags(cell)]
    runs = groupby(_with_results(cells) if notebook.is_tool else cells, lambda cell: "solution" in tags(cell))
    body = LOCAL_LINK.sub(r"\1", re.sub(r"<h1>.*?</h1>", "", _cells.body(runs, notebook), count=1))
    numbers = count(1)
    return templates.get_template("report.html").render(
        notebook=notebook,
        shown=shown,
        contents=re.findall(r"<h2>(.*?)</h2>", body),
        body=re.sub("<h2>", lambda _: f'<h2 id="part-{next(numbers)}">', body),
        downloads=_downloads(files),
    )


def by_role(cells: list[Any]) -> dict[str, list[Any]]:
    """The outputs of the cells under the roles that a Page gave them, such as "title" and "finding"."""
    found = defaultdict(list)
    for cell in cells:
        for output in cell.get("outputs", []):
            found[output.get("metadata", {}).get("role")].append(output)
    return found


def is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return SIGNATURE in file.read(500)


def _with_results(cells: list[Any]) -> Iterator[Any]:
    """The cells, without any section whose code had nothing to show."""
    sections: list[list[Any]] = [[]]
    for cell in cells:
        if (cell.cell_type == "markdown" and cell.source.startswith("##")) or "provenance" in by_role([cell]):
            sections.append([])
        sections[-1].append(cell)
    for section in sections:
        results = [_cells.outputs(cell) for cell in section if cell.cell_type == "code"]
        if any(results) or not results:
            yield from section


def _prose(cell: Any, folder: Path) -> Markup:
    """A Markdown cell, with its pasted pictures and those in the notebook's folder inside it."""

    def embedded(image: re.Match[str]) -> str:
        name = unquote(unescape(image[2]))
        for kind, content in cell.get("attachments", {}).get(name.removeprefix("attachment:"), {}).items():
            return f"{image[1]}data:{kind};base64,{content}"
        return image[1] + _address(folder / name) if (folder / name).is_file() else image[0]

    return Markup(re.sub(r'(<img [^>]*?src=")(?!data:)([^"]+)', embedded, from_markdown(cell.source)))


def _python(source: str) -> Markup:
    return Markup(highlight(CAPTION_LINES.sub("", source), PythonLexer(), HtmlFormatter()))


def _formula(latex: str) -> str:
    return latex if "$" in latex else f"$${latex}$$"


def _downloads(files: dict[str, Path]) -> dict[str, str]:
    """Each file's content as an address, the smallest first; "" for those that no longer fit."""
    room, addresses = MAX_DOWNLOADS, dict.fromkeys(files, "")
    for name, file in sorted(files.items(), key=lambda item: item[1].stat().st_size):
        room -= file.stat().st_size
        if room >= 0:
            addresses[name] = _address(file)
    return addresses


def _address(file: Path) -> str:
    kind = mimetypes.guess_type(file)[0] or "application/octet-stream"
    return f"data:{kind};base64,{b64encode(file.read_bytes()).decode()}"


templates.filters.update(markdown=from_markdown, prose=_prose, python=_python, formula=_formula)
_cells: Any = templates.get_template("cells.html").module
