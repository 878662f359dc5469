"""Finding the notebooks and reading their titles and parameters, without loading Jupyter."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from rankwise.checks import did_you_mean, listing
from rankwise.files import shipped, write_whole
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

    @property
    def parameters(self) -> dict[str, Parameter]:
        return declared(next((source for source, tags in self._cells("code") if "parameters" in tags), ""))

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
    if notebook := known.get(Notebook(Path(name.lower())).name):
        return notebook
    nearest = did_you_mean(name, known) or f" There are {listing(known, len(known))}."
    raise ValueError(f"there is no notebook {name!r}.{nearest}")


def copy_course(folder: Path) -> None:
    """Put the notebooks in a folder. One that is there already may hold a reader's work, and stays."""
    folder.mkdir(parents=True, exist_ok=True)
    for notebook in course().values():
        if not (copy := folder / notebook.path.name).exists():
            write_whole(copy, notebook.path.read_bytes())
