"""An executed notebook as one HTML file that needs no network and no scripts, and the index of them."""

import re
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup
from jinja2 import Environment, FileSystemLoader
from nbconvert import HTMLExporter
from nbformat import NotebookNode

from rankwise.reports import markup, notebooks

TEMPLATES = Path(__file__).with_name("templates")
SIGNATURE = '<meta name="generator" content="rankwise">'


def report_html(executed: NotebookNode, files: dict[str, str]) -> str:
    """The report. `files` holds the names and checksums of what is saved beside it."""
    exporter = HTMLExporter(
        template_name="basic",
        template_file="cells.html",
        extra_template_paths=[str(TEMPLATES)],
        filters={"prose": markup.from_markdown},
    )
    body: Any = _parse(exporter.from_notebook_node(executed)[0])
    title = body.h1.extract().get_text() if body.h1 else "Report"
    for mark in body.select(".mark"):
        title += f" ({mark.extract().get_text().lower()})"
    findings = [str(finding.extract()) for finding in body.select(".finding")]
    for style in body.select("style"):  # pandas sends its own, which would restyle every table
        style.decompose()
    for answer in body.select("details.answer"):  # here the whole solution is folded
        answer.summary.decompose()
        answer.unwrap()
    for fold in reversed(body.select("details.code + details.code")):
        fold.find_previous_sibling().extend(fold.select(".highlight"))
        fold.decompose()
    for number, heading in enumerate(body.select("h2"), 1):
        heading["id"] = f"part-{number}"
    for link in body.select('a[href$=".ipynb"]'):
        link["href"] = re.sub(r"^\d+_(\w+)\.ipynb$", r"\1.html", link["href"])
    contents = {heading["id"]: heading.get_text() for heading in body.select("h2")}
    return _render("report.html", title=title, findings=findings, contents=contents, body=body, files=files)


def index_html(folder: Path) -> str:
    """Each report in the folder, in reading order, with its finding and lead figure."""
    order = {name: at for at, name in enumerate(notebooks.course())}
    cards = []
    for path in sorted(folder.glob("*.html"), key=lambda path: (order.get(path.stem, len(order)), path)):
        # Parsing whole reports would take as long as running a short one.
        opening, is_report, rest = (path.read_bytes().decode() if is_ours(path) else "").partition("<nav")
        if is_report:
            page, lead = (
                _parse(opening),
                re.search(r'<div class="picture lead[^>]*><figure[^>]*>(<img[^>]*>)', rest),
            )
            cards.append((path.name, page.h1.get_text(), page.select(".finding"), lead[1] if lead else ""))
    return _render("index.html", title="rankwise reports", cards=cards)


def is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return SIGNATURE.encode() in file.read(500)


def listed_files(report: Path) -> dict[str, str]:
    """The names and checksums of the files that were saved with a report."""
    links = _parse(report.read_bytes()).select("a[data-sha256]") if is_ours(report) else []
    return {link.get_text(): link["data-sha256"] for link in links}


def input_checksums(executed: NotebookNode) -> set[str]:
    outputs = (output for cell in executed.cells for output in cell.get("outputs", []))
    return {digest for output in outputs for digest in output.get("metadata", {}).get("inputs", [])}


def _parse(html: str | bytes) -> Any:
    return BeautifulSoup(html.decode() if isinstance(html, bytes) else html, "html.parser")


def _render(template: str, **values: Any) -> str:
    environment = Environment(loader=FileSystemLoader(TEMPLATES), autoescape=True)
    return environment.get_template(template).render(signature=SIGNATURE, **values)
