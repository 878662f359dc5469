"""A piece of work is a folder: the user's files, their settings.yaml, and the report that these give."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from rankwise.files import checksum, numbered, write_whole
from rankwise.reports import parameters, publish
from rankwise.reports.notebooks import Notebook

SETTINGS = "settings.yaml"
HEADING = "# rankwise settings, version 1: rankwise report {name} -f settings.yaml\n"


@dataclass(frozen=True)
class Work:
    folder: Path
    notebook: Notebook

    @classmethod
    def create(cls, parent: Path, name: str, notebook: Notebook) -> "Work":
        if not re.fullmatch(r"\w[\w ,.()+-]*", name):
            raise ValueError("Name the work with letters, digits and spaces, such as: oils 2024")
        work = cls(parent / name, notebook)
        if (work.folder / SETTINGS).exists():
            raise FileExistsError(f"There is already work called {name!r}. Open it, or choose another name.")
        work.folder.mkdir(exist_ok=True)
        work._write({"title": name})
        return work

    @classmethod
    def all_in(cls, parent: Path, notebook: Notebook) -> Iterator["Work"]:
        """This notebook's pieces of work, from the one that was opened last."""
        for file in sorted(parent.glob(f"*/{SETTINGS}"), key=lambda file: -file.parent.stat().st_mtime):
            known = True  # a damaged file is listed, so that opening it can say what is wrong
            with suppress(ValueError):
                known = parameters.from_file(file).keys() <= notebook.parameters.keys()
            if known:
                yield cls(file.parent, notebook)

    @property
    def settings(self) -> dict[str, Any]:
        """Every parameter, with files by their names."""
        known = self.notebook.parameters
        given = parameters.checked(parameters.from_file(self.folder / SETTINGS), known)
        return {name: parameter.default for name, parameter in known.items()} | given

    @property
    def values(self) -> dict[str, Any]:
        """Every parameter as the notebook gets it, with files by their paths."""
        return {name: parameters.beside(self.folder, value) for name, value in self.settings.items()}

    def update(self, **changes: Any) -> None:
        self._write(self.settings | parameters.checked(changes, self.notebook.parameters))

    def files(self) -> list[str]:
        """The names of the files that can be chosen: all but the settings and the report's page."""
        paths = (path for path in self.folder.iterdir() if path.is_file() and not path.name.startswith("."))
        return sorted(path.name for path in paths if path.suffix not in (".yaml", ".html", ".sha256"))

    def add(self, name: str, arrived: Path) -> str:
        """Move a file in. The same file again keeps its name, and another of that name gets a number."""
        digest = checksum(arrived)
        for path in numbered(self.folder / (Path(name).name.lstrip(".") or "upload")):
            if not path.exists():
                return arrived.rename(path).name
            if path.is_file() and checksum(path) == digest:
                break
        arrived.unlink()
        return path.name

    def remove(self, name: str) -> None:
        (self.folder / name).unlink()
        uses = {key for key, value in self.settings.items() if name in (value, str(value).rpartition("#")[0])}
        self._write({key: value for key, value in self.settings.items() if key not in uses})

    def report(self, subfolder: str = "") -> Path | None:
        written = publish.written_files(self.folder / subfolder, self.notebook.name)
        pages = [path for path in written if path.suffix == ".html"]
        return max(pages, key=os.path.getmtime, default=None)

    def changed_since(self, report: Path) -> bool:
        outputs = publish.written_files(self.folder, self.notebook.name)
        inputs = {self.folder / name for name in [*self.files(), SETTINGS]} - outputs.keys()
        return max(map(os.path.getmtime, inputs)) > report.stat().st_mtime

    def build(self, tell: Callable[[str], None], subfolder: str = "") -> None:
        """Run the command that the user could type, so that there is one path from input to result."""
        command = [sys.executable, "-m", "rankwise", "report", str(self.notebook.path)]
        command += ["-f", str(self.folder / SETTINGS), "--out", str(self.folder / subfolder)]
        said = ""
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
            for line in run.stderr or ():
                tell(line)
                said += line
        if run.returncode:
            raise ValueError(f"The report was not built. {said.partition('Error: ')[2] or said}")

    def _write(self, settings: dict[str, Any]) -> None:
        known = self.notebook.parameters
        whole = {name: settings.get(name, parameter.default) for name, parameter in known.items()}
        text = HEADING.format(name=self.notebook.name) + yaml.safe_dump(
            whole, allow_unicode=True, sort_keys=False
        )
        write_whole(self.folder / SETTINGS, text, overwrite=True)
