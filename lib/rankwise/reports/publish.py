"""Putting a finished run in its folder. What it replaces moves to `previous/`, so nothing is lost."""

import re
from html import unescape
from pathlib import Path
from typing import Any

from rankwise.checks import listing
from rankwise.files import retire, write_whole
from rankwise.reports import export
from rankwise.reports.notebooks import Notebook


def publish(notebook: Notebook, cells: list[Any], draft: Path) -> Path:
    """Write the report among the run's files in `draft`, move them all up a folder, and return its path."""
    folder, files = draft.parent, {file.name: file for file in sorted(draft.iterdir())}
    page = f"{notebook.name}.html"
    write_whole(draft / page, export.report_html(notebook, cells, files))
    inputs = {Path(path) for output in export.by_role(cells)["provenance"] for path in output.metadata.inputs}
    if both := [name for name in files if (folder / name).resolve() in inputs]:
        raise FileExistsError(
            f"This report reads {listing(both)}, and would replace it. Give a copy under another name."
        )
    # The old page leaves last and the new one comes first, because a page lists its files and holds copies.
    replaced = dict.fromkeys([*(folder / name for name in files), *written_files(folder, notebook.name)])
    old = [path for path in replaced if path.name != page and path.resolve() not in inputs]
    try:
        retire(
            [path for path in [*old, folder / page] if path.exists()],
            then=[(draft / name, folder / name) for name in [page, *files]],
        )
    except PermissionError as error:
        raise PermissionError(
            f"{Path(error.filename or page).name} cannot be replaced, so the last report was kept. "
            "If the file is open in another program, close it and try again."
        ) from None
    return folder / page


def written_files(folder: Path, name: str) -> list[Path]:
    """The page of a notebook's last report in this folder, and those of its files that are still there."""
    page = folder / f"{name}.html"
    if not export.is_ours(page):
        return []
    names = re.findall(r'<li><a download="([^"]+)"', page.read_text(encoding="utf-8", errors="replace"))
    return [page, *filter(Path.is_file, (folder / Path(unescape(name)).name for name in names))]
