"""Finding the notebooks and reading their titles and settings, without loading Jupyter."""

import json
import re
import tomllib
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from rankwise.checks import find_name
from rankwise.files import shipped
from rankwise.reports.parameters import Settings, declared


@dataclass(frozen=True)
class Notebook:
    """A notebook's file. `course` describes its attributes."""

    path: Path

    @property
    def name(self) -> str:
        return re.sub(r"^\d+_", "", self.path.stem)

    @property
    def title(self) -> str:
        headings = (source for source in self._sources("markdown") if source.startswith("# "))
        return next(headings, f"# {self.name}").splitlines()[0][2:]

    @cached_property
    def settings(self) -> type[Settings]:
        return declared("\n".join(self._sources("parameters")))

    @property
    def parameters(self) -> dict[str, Any]:
        return self.settings.model_fields

    @property
    def is_tool(self) -> bool:
        """A tool's report is about a user's data, and shows no code."""
        return bool(self._sources("tool") or self._sources("form", "code"))

    @property
    def words(self) -> int:
        return len(" ".join(self._sources()).split())

    @property
    def exercises(self) -> int:
        return len(self._sources("solution", "code"))

    @cached_property
    def _cells(self) -> list[Any]:
        try:
            return json.loads(self.path.read_bytes())["cells"]
        except (ValueError, KeyError, TypeError):
            raise ValueError(f"{self.path} is not a Jupyter notebook.") from None

    def _sources(self, *labels: str) -> list[str]:
        """The text of the cells that have all these tags or types."""
        return [
            "".join(cell["source"]) for cell in self._cells if {cell["cell_type"], *tags(cell)} >= {*labels}
        ]


def tags(cell: Any) -> set[str]:
    return set(cell["metadata"].get("tags", []))


def course() -> dict[str, Notebook]:
    """The lessons and the two reports on a user's data, by name and in reading order.

    Each has a `path`, a `title`, its numbers of `words` and `exercises`, and its `parameters` by name.
    A parameter has a `default` and a `description`.

    >>> course()["uvcb"].parameters["seed"].default
    0
    """
    notebooks = map(Notebook, sorted(shipped("notebooks").glob("[0-9]*.ipynb")))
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
