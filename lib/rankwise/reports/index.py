"""The index of a folder of reports: each one's finding, and our verdict on each result of the papers."""

import re
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup

from rankwise.reports import export, notebooks
from rankwise.reports.markup import templates

LESSONS, PAPERS, TOOLS, OTHERS = "Lessons", "The papers, rerun", "Tools for your own data", "Other reports"
PAPER_REPORTS = ("simulation", "benchmark", "uvcb", "microarray")
BULK = re.compile(r"(?s)<(table|pre)\b.*?</\1>")  # parsing these would take as long as running a short report


def index_html(folder: Path) -> str:
    course = notebooks.course()
    groups: dict[str, dict[str, Any]] = {LESSONS: {}, PAPERS: {}, TOOLS: {}, OTHERS: {}}
    verdicts: dict[Any, Any] = {}
    in_order = dict.fromkeys([*(folder / f"{name}.html" for name in course), *sorted(folder.glob("*.html"))])
    for path in filter(export.is_ours, in_order):
        page = BeautifulSoup(BULK.sub("", path.read_text(encoding="utf-8")), "html.parser")
        if page.nav:  # an index has none
            groups[_group(course.get(path.stem))][path.name] = page
        for verdict in page.select(".against"):
            verdicts.setdefault(verdict["id"], (path.name, verdict))
    items = notebooks.paper_items() if groups[LESSONS] or groups[PAPERS] else {}
    return templates.get_template("index.html").render(groups=groups, items=items, verdicts=verdicts)


def _group(notebook: notebooks.Notebook | None) -> str:
    if notebook is None:
        return OTHERS
    if notebook.is_tool:
        return TOOLS
    return PAPERS if notebook.name in PAPER_REPORTS else LESSONS
