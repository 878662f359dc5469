"""The index of a folder of reports: each one's finding, and our verdict on each result of the papers."""

import re
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup

from rankwise.reports import export, notebooks

LESSONS, PAPERS, TOOLS, OTHERS = "Lessons", "The papers, rerun", "Tools for your own data", "Other reports"
PAPER_REPORTS = ("simulation", "benchmark", "uvcb", "microarray")


def index_html(folder: Path) -> str:
    course = notebooks.course()
    order = {name: at for at, name in enumerate(course)}
    groups: dict[str, list[Any]] = {LESSONS: [], PAPERS: [], TOOLS: [], OTHERS: []}
    verdicts: dict[str, dict[str, str]] = {}
    for path in sorted(folder.glob("*.html"), key=lambda path: (order.get(path.stem, len(order)), path)):
        # Parsing whole reports would take as long as running a short one.
        opening, is_report, rest = (path.read_bytes().decode() if export.is_ours(path) else "").partition(
            "<nav"
        )
        if not is_report:
            continue
        page = BeautifulSoup(opening, "html.parser")
        lead = re.search(r'<div class="lead .*?(<img[^>]*>)', rest)
        card = (path.name, page.select("h1")[0].get_text(), page.select(".finding"), lead[1] if lead else "")
        groups[_group(course.get(path.stem))].append(card)
        for line in re.findall(r'(?s)<p class="against".*?</p>', rest):
            verdict: Any = BeautifulSoup(line, "html.parser").p
            facts = {span["class"][0]: span.get_text() for span in verdict.select("span")}
            verdicts.setdefault(verdict["id"], facts | {"file": path.name, "badge": str(verdict.b)})
    items = notebooks.paper_items() if groups[LESSONS] or groups[PAPERS] else {}
    return export.render(
        "index.html", title="rankwise reports", groups=groups, items=items, verdicts=verdicts
    )


def _group(notebook: notebooks.Notebook | None) -> str:
    if notebook is None:
        return OTHERS
    if notebook.is_tool:
        return TOOLS
    return PAPERS if notebook.name in PAPER_REPORTS else LESSONS
