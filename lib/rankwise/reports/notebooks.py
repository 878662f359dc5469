"""Finding the notebooks and reading their titles and parameters, without loading Jupyter."""

import json
import re
import tomllib
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from rankwise.checks import find_name
from rankwise.files import shipped
from rankwise.reports.parameters import Parameter, declared


@dataclass(frozen=True)
class Notebook:
    path: Path

    @property
    def name(self) -> str:
        return re.sub(r"^\d+_", "", self.path.stem)

    @property
    def title(self) -> str:
        headings = (source for source, _ in self._cells("markdown") if source.startswith("# "))
        return next(headings, f"# {self.name}").splitlines()[0][2:]

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        return declared(next((source for source, tags in self._cells("code") if "parameters" in tags), ""))

    @property
    def is_tool(self) -> bool:
        """A tool has a form, and its report is about a user's data and shows no code."""
        return any("form" in tags for _, tags in self._cells("code"))

    @property
    def words(self) -> int:
        return sum(len(source.split()) for source, _ in self._cells("markdown") + self._cells("code"))

    @property
    def exercises(self) -> int:
        return sum("solution" in tags for _, tags in self._cells("code"))

    def _cells(self, kind: str) -> list[tuple[str, list[str]]]:
        try:
            cells = json.loads(self.path.read_bytes())["cells"]
        except (ValueError, KeyError, TypeError):
            raise ValueError(f"{self.path} is not a Jupyter notebook") from None
        wanted = (cell for cell in cells if cell["cell_type"] == kind)
        return [("".join(cell["source"]), cell["metadata"].get("tags", [])) for cell in wanted]


def course() -> dict[str, Notebook]:
    """The shipped notebooks by name, in reading order."""
    notebooks = map(Notebook, sorted(shipped("notebooks").glob("*.ipynb")))
    return {notebook.name: notebook for notebook in notebooks}


def find(name: str) -> Notebook:
    """A shipped notebook by name, or any notebook by its path."""
    if name.endswith(".ipynb"):
        return Notebook(Path(name))
    known = course()
    return known[find_name(Notebook(Path(name)).name, known, "notebook")]


@cache
def paper_items() -> dict[str, dict[str, str]]:
    """The papers' figures and tables, by anchor."""
    return tomllib.loads((shipped("data") / "papers.toml").read_text(encoding="utf-8"))
