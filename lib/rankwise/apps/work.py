"""A piece of work is a folder: the user's files, their settings.yaml, and the reports that these give."""

import filecmp
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from rankwise import files
from rankwise.reports import parameters
from rankwise.reports.notebooks import Notebook

SETTINGS = "settings.yaml"
BATCHES = "new samples"


@dataclass(frozen=True)
class Work:
    """The folder is the only state, so every method reads it afresh."""

    folder: Path
    notebook: Notebook

    @property
    def settings(self) -> dict[str, Any]:
        """Every parameter of the notebook, with files by their names."""
        model = self.notebook.settings
        return dict(model()) | parameters.checked(parameters.from_file(self.folder / SETTINGS), model)

    def write(self, settings: dict[str, Any]) -> None:
        heading = f"# rankwise settings, version {parameters.VERSION}: "
        heading += f"rankwise report {self.notebook.name} -f {SETTINGS}\n"
        text = yaml.safe_dump(settings, allow_unicode=True, sort_keys=False)
        files.write_whole(self.folder / SETTINGS, heading + text, overwrite=True)

    def update(self, **changes: Any) -> None:
        self.write(self.settings | parameters.checked(changes, self.notebook.settings))

    def stamps(self) -> dict[Path, int]:
        """When settings.yaml and each file that it names last changed, in nanoseconds."""
        values = parameters.beside(self.folder, [SETTINGS, *self.settings.values()])
        return {path: path.stat().st_mtime_ns for path in files.named_files(values) if path.is_absolute()}

    def inputs(self) -> list[str]:
        """The files that can be chosen. The newest is last, so that an upload moves no entry of a menu."""
        paths = sorted(filter(Path.is_file, self.folder.glob("[!.]*")), key=os.path.getmtime)
        is_result = re.compile(rf"{SETTINGS}|{self.notebook.name}(?!.*\.json)").match
        return [path.name for path in paths if not is_result(path.name)]

    def add(self, name: str, draft: Path) -> str:
        """Move a file in. The same file again keeps its name, and another of that name gets a number."""
        # A report must never replace an upload, so an upload cannot keep a name that a report uses.
        name = re.sub(rf"^(?={self.notebook.name}|\.|$)", "uploaded_", Path(name).name)
        paths = files.numbered(self.folder / name)
        path = next(path for path in paths if not path.exists() or filecmp.cmp(path, draft, shallow=False))
        return draft.replace(path).name

    def remove(self, name: str) -> None:
        """Move a file to `previous/` with a copy of the settings, which tells `restore` how it was used."""
        settings = self.settings
        copy = files.draft_path(self.folder)
        copy.write_bytes((self.folder / SETTINGS).read_bytes())
        files.retire([self.folder / name, self.folder / SETTINGS], then=[(copy, self.folder / SETTINGS)])
        self.update(**dict.fromkeys(_uses(settings, name), ""))

    def removed(self) -> list[str]:
        folders = (path.parent for path in self.folder.glob(f"previous/*/{SETTINGS}"))
        return sorted(
            f"{folder.name}/{path.name}"
            for folder in folders
            for path in folder.iterdir()
            if path.name != SETTINGS
        )

    def restore(self, name: str) -> None:
        """Put a removed file back, and use it as before. A newer file of its name takes its turn."""
        path = self.folder / "previous" / name
        if (self.folder / path.name).exists():
            self.remove(path.name)
        path.replace(self.folder / path.name)
        self.update(**_uses(parameters.from_file(path.with_name(SETTINGS)), path.name))

    def batch(self) -> Path:
        """Each batch of new samples has its own place, so that a second does not replace the first."""
        return self.folder / BATCHES / re.sub(r"\W+", "_", self.settings["new_samples"])

    def build(self, folder: Path, calls: str, tell: Callable[[str], None]) -> None:
        """Run the command that the user could type, and `tell` its progress.

        The file of `calls` for new samples is also copied to the place of their batch.
        """
        command = [sys.executable, "-P", "-X", "utf8", "-m", "rankwise", "report", self.notebook.name]
        command += ["-f", str(self.folder / SETTINGS), "--out", str(folder)]
        started, batch, errors = time.time(), self.batch(), ""
        with subprocess.Popen(
            command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, encoding="utf-8"
        ) as run:
            for line in run.stderr or ():
                tell(line)
                errors += line
        if run.returncode:
            raise ValueError(f"The report was not built. {errors.partition('Error: ')[2] or errors}")
        # The page is dated by its start, since it may not hold a change that was made during the build.
        os.utime(folder / f"{self.notebook.name}.html", (started, started))
        result, copy = folder / f"{self.notebook.name}_{calls}", Path(f"{batch}_{calls}")
        if result.exists():
            copy.parent.mkdir(exist_ok=True)
            files.retire([copy] if copy.exists() else [])
            files.write_whole(copy, result.read_bytes())


def _uses(settings: dict[str, Any], name: str) -> dict[str, Any]:
    """The settings that name this file, or one of its worksheets."""
    return {key: value for key, value in settings.items() if f"{value}#".startswith(f"{name}#")}
