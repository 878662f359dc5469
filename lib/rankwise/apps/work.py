"""A piece of work is a folder: the user's files, their settings.yaml, and the reports that these give."""

import filecmp
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from time import time
from typing import Any

import yaml

from rankwise import files
from rankwise.reports import parameters
from rankwise.reports.notebooks import Notebook, find

SETTINGS = "settings.yaml"
BATCHES = "new samples"
DAY = 86_400  # seconds
Settings = dict[str, Any]
_find_notebook = cache(find)


@dataclass(frozen=True)
class Work:
    """The folder is the only state, so every method reads it afresh.

    `name` is that of the report. Its settings `data` and `saved` name the data, and a saved model to use in
    their place. Its results for new samples are in the file that ends with `calls`.
    """

    folder: Path
    name: str
    data: str
    saved: str
    calls: str

    @property
    def notebook(self) -> Notebook:
        return _find_notebook(self.name)

    def exists(self) -> bool:
        """Whether the folder holds this kind of work. Its settings may be damaged; opening it says how."""
        path, key = self.folder / SETTINGS, rf"(?m)^\W*({self.data}|{self.saved})\W"
        return os.path.isfile(path) and bool(re.search(key.encode(), path.read_bytes()))  # noqa: PTH113

    def create(self) -> None:
        if (self.folder / SETTINGS).exists():
            raise FileExistsError("There is already work of that name. Open it, or choose another name.")
        self.folder.mkdir(exist_ok=True)
        self._write({"title": self.folder.name, self.data: ""})

    @property
    def settings(self) -> Settings:
        """Every parameter of the notebook, with files by their names."""
        model = self.notebook.settings
        return dict(model()) | parameters.checked(parameters.from_file(self.folder / SETTINGS), model)

    @property
    def values(self) -> Settings:
        """The same as the report gets them, with files by their paths."""
        return {name: parameters.beside(self.folder, value) for name, value in self.settings.items()}

    def _write(self, settings: Settings) -> None:
        heading = (
            f"# rankwise settings, version {parameters.VERSION}: rankwise report {self.name} -f {SETTINGS}\n"
        )
        text = yaml.safe_dump(settings, allow_unicode=True, sort_keys=False)
        files.write_whole(self.folder / SETTINGS, heading + text, overwrite=True)

    def update(self, **changes: Any) -> None:
        self._write(self.settings | parameters.checked(changes, self.notebook.settings))

    def stamps(self) -> dict[Path, int]:
        """When settings.yaml and each file that it names last changed, in nanoseconds."""
        paths = files.named_files([self.folder / SETTINGS, *self.values.values()])
        return {path: path.stat().st_mtime_ns for path in paths if path.is_absolute()}

    def clear_drafts(self) -> None:
        """Delete what a killed upload or build left. A newer draft may be in use by another kernel."""
        for path in list(self.folder.rglob(".rankwise-*")):
            with suppress(OSError):
                if path.stat().st_mtime < time() - DAY:
                    (shutil.rmtree if path.is_dir() else os.remove)(path)

    def inputs(self) -> list[str]:
        """The files that can be chosen. The newest is last, so that an upload moves no entry of a menu."""
        paths = sorted(filter(Path.is_file, self.folder.glob("[!.]*")), key=os.path.getmtime)
        is_result = re.compile(rf"{SETTINGS}|{self.name}(?!.*\.json)").match
        return [path.name for path in paths if not is_result(path.name)]

    def add(self, name: str, draft: Path) -> str:
        """Move a file in. The same file again keeps its name, and another of that name gets a number."""
        # A report must never replace an upload, so an upload cannot keep a name that a report uses.
        name = re.sub(rf"^(?={self.name}|\.|$)", "uploaded_", Path(name).name)
        paths = files.numbered(self.folder / name)
        path = next(path for path in paths if not path.exists() or filecmp.cmp(path, draft, shallow=False))
        return draft.replace(path).name

    def remove(self, name: str) -> None:
        """Move a file to `previous/` with a copy of the settings, which tells `restore` how it was used."""
        settings, uses = self.folder / SETTINGS, _uses(self.settings, name)
        (copy := files.draft_path(self.folder)).write_bytes(settings.read_bytes())
        files.retire([self.folder / name, settings], then=[(copy, settings)])
        self.update(**dict.fromkeys(uses, ""))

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

    def place(self, values: Settings) -> tuple[Path, Path]:
        """The folder of the report, and the place of the batch of new samples.

        Each batch has its own, so that a second does not replace the first. A report on a saved model goes
        there too, and so leaves any report on training alone.
        """
        scored = Path(values["new_samples"] or values[self.data])  # a saved model may score the table
        batch = self.folder / BATCHES / re.sub(r"[^\w -]", "_", scored.name)
        return batch if values[self.saved] else self.folder, batch

    def build(self, started: float, values: Settings) -> Iterator[tuple[str, Path]]:
        """Build the report as `rankwise report` does. This is a task for a worker."""
        from rankwise.reports.run import build_reports

        folder, batch = self.place(values)
        page, *_ = build_reports({self.notebook: values}, folder)
        if isinstance(page, Exception):
            raise page
        os.utime(page, (started, started))  # it does not hold a change that was made during the build
        if (calls := folder / f"{self.name}_{self.calls}").exists():
            copy = Path(f"{batch}_{self.calls}")
            copy.parent.mkdir(exist_ok=True)
            files.retire(files.named_files(copy))
            files.write_whole(copy, calls.read_bytes())
        yield "page", page


def _uses(settings: Settings, name: str) -> Settings:
    """The settings that name this file or one of its worksheets, or that list this file alone."""
    return {
        key: value for key, value in settings.items() if value == [name] or f"{value}#".startswith(f"{name}#")
    }
