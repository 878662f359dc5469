"""An executed notebook as one HTML file that needs no network and no scripts."""

import mimetypes
import re
from base64 import b64encode
from html import escape, unescape
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from jinja2 import Environment, FileSystemLoader
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from rankwise.reports import markup
from rankwise.reports.notebooks import Notebook, tags

SIGNATURE = '<meta name="generator" content="rankwise">'
MAX_DOWNLOADS = 15_000_000  # bytes inside one report, which must stay small enough to send
LEFT_OUT = {"injected-parameters", "form", "lab"}  # cell tags
FOLDED = {
    "parameters": "default settings",
    "fold": "code",
}  # cell tags, and the word that stands for the cell
LOCAL_LINK = re.compile(r'(?s)<a href="(?!#|\w+:)[^>]*>(.*?)</a>')  # it would be dead once the report is sent
CAPTION_LINES = re.compile(r'(?m)^ +(caption|alt)=f?".*\n( +f?".*\n)*')  # they stand under the figure anyway
IN_HEADER = ("title", "mark", "finding")


def report_html(notebook: Notebook, cells: list[Any], files: dict[str, Path]) -> str:
    """`files` are the report's downloads by name."""
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    header = {role: [output for output in outputs if _role(output) == role] for role in IN_HEADER}
    title = header["title"][-1].metadata.text if header["title"] else notebook.title
    title += "".join(f" ({mark.metadata.text.lower()})" for mark in header["mark"])
    cells = [cell for cell in cells if not LEFT_OUT & tags(cell)]
    body = _tool_body(cells, notebook) if notebook.is_tool else _lesson_body(cells, notebook)
    body = re.sub(r"<h1>.*?</h1>", "", body, count=1)
    body = LOCAL_LINK.sub(r"\1", body)
    contents: list[str] = []

    def anchored(heading: re.Match[str]) -> str:
        contents.append(heading[1])
        return f'<h2 id="part-{len(contents)}">{heading[1]}</h2>'

    body = re.sub(r"<h2>(.*?)</h2>", anchored, body)
    findings = [finding.data["text/html"] for finding in header["finding"]]
    parts = {"findings": findings, "contents": contents, "body": body, "downloads": _downloads(files)}
    return render("report.html", title=title, **parts)


def render(template: str, **values: Any) -> str:
    environment = Environment(loader=FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True)
    return environment.get_template(template).render(signature=SIGNATURE, **values)


def is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return SIGNATURE.encode() in file.read(500)


def _lesson_body(cells: list[Any], notebook: Notebook) -> str:
    body, in_solution = "", False
    for cell in cells:
        is_solution = "solution" in tags(cell)
        if is_solution != in_solution:
            body += '<details class="solution"><summary>Solution</summary>' if is_solution else "</details>"
        in_solution = is_solution
        if cell.cell_type == "markdown":
            body += _prose(cell, notebook)
        elif cell.cell_type == "code" and cell.source.strip():
            code = highlight(CAPTION_LINES.sub("", cell.source), PythonLexer(), HtmlFormatter())
            for tag in sorted(FOLDED.keys() & tags(cell))[-1:]:
                code = f'<details class="code"><summary>{FOLDED[tag]}</summary>{code}</details>'
            body += code + "".join(map(_output, cell.outputs))
    return body + "</details>" * in_solution


def _tool_body(cells: list[Any], notebook: Notebook) -> str:
    """No code, and no section whose cells had nothing to show."""
    sections: list[list[Any]] = [[]]
    for cell in cells:
        is_heading = cell.cell_type == "markdown" and cell.source.startswith("##")
        if is_heading or "provenance" in map(_role, cell.get("outputs", [])):
            sections.append([])
        sections[-1].append(cell)
    body = ""
    for section in sections:
        results = ["".join(map(_output, cell.get("outputs", []))) for cell in section]
        if any(results) or all(cell.cell_type != "code" for cell in section):
            for cell, result in zip(section, results, strict=True):
                body += _prose(cell, notebook) if cell.cell_type == "markdown" else result
    return body


def _prose(cell: Any, notebook: Notebook) -> str:
    """A Markdown cell, with its pasted pictures and those beside the notebook inside it."""

    def embedded(image: re.Match[str]) -> str:
        name = unquote(unescape(image[2]))
        for kind, content in cell.get("attachments", {}).get(name.removeprefix("attachment:"), {}).items():
            return f"{image[1]}data:{kind};base64,{content}"
        file = notebook.path.parent / name
        return image[1] + _address(file) if not name.startswith("data:") and file.is_file() else image[0]

    return re.sub(r'(<img [^>]*?src=")([^"]+)', embedded, markup.from_markdown(cell.source))


def _role(output: Any) -> str:
    return output.get("metadata", {}).get("role", "")


def _output(output: Any) -> str:
    """The richest form of a cell's output that needs no script. Nothing from stderr is shown."""
    data = output.get("data", {})
    if _role(output) in (*IN_HEADER, "lab") or "application/vnd.jupyter.widget-view+json" in data:
        return ""
    if "text/html" in data:
        return data["text/html"] if _role(output) else markup.block(data["text/html"], "table")
    if "text/markdown" in data or "text/latex" in data:
        return markup.from_markdown(data.get("text/markdown") or _as_formula(data["text/latex"]))
    for kind in ("image/svg+xml", "image/png", "image/jpeg"):
        if kind in data:
            content = b64encode(data[kind].encode()).decode() if "svg" in kind else data[kind].strip()
            alt = escape(data.get("text/plain", "A figure"))
            image = f'<img src="data:{kind};base64,{content}" alt="{alt}">'
            return f'<figure><div class="pan">{image}</div></figure>'
    text = output.text if output.get("name") == "stdout" else data.get("text/plain", "")
    if output.output_type == "error":  # from a cell tagged raises-exception
        text = f"{output.ename}: {output.evalue}"
    return f'<pre class="printed">{escape(text)}</pre>' if text.strip() else ""


def _as_formula(latex: str) -> str:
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
