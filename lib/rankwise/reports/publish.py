"""Putting a finished run in its folder, without replacing anything that is the user's."""

import re
from pathlib import Path
from typing import Any

from rankwise.files import checksum, numbered, write_whole
from rankwise.reports import export
from rankwise.reports.notebooks import Notebook


def publish(notebook: Notebook, cells: list[Any], draft: Path, folder: Path, index: str) -> Path:
    """Copy the run's files from `draft`, write its report, and return the report's path."""
    outputs = (output for cell in cells for output in cell.get("outputs", []))
    inputs = {digest for output in outputs for digest in output.get("metadata", {}).get("inputs", [])}
    # Only the last report's own files are replaced, and not if they were edited or are now inputs.
    written = written_files(folder, notebook.name)
    replaceable = {
        path for path, digest in written.items() if checksum(path) == digest and digest not in inputs
    }

    def place(name: str) -> Path:
        return next(path for path in numbered(folder / name) if path in replaceable or not path.exists())

    report = folder / f"{notebook.name}.html"
    if report in written or not export.is_ours(report):
        report = place(report.name)
    files = {place(file.name): file for file in sorted(draft.iterdir())}
    html = export.report_html(notebook, cells, {path.name: file for path, file in files.items()}, index)
    write_whole(draft / report.name, html)
    files[report] = draft / report.name
    for path, file in files.items():
        write_whole(path, file.read_bytes(), overwrite=True)
    # An edited page stays listed, or the next run would take it for one of ours.
    listed = {path: digest for path, digest in written.items() if path.suffix == ".html"}
    listed |= {path: checksum(file) for path, file in files.items()}
    lines = (f"{digest}  {path.name}\n" for path, digest in listed.items())
    write_whole(_list_path(folder, notebook.name), "".join(lines), overwrite=True)
    for stale in replaceable - files.keys():
        stale.unlink()
    return report


def written_files(folder: Path, name: str) -> dict[Path, str]:
    """The files of a notebook's last report that are still there, with their checksums when written."""
    listed = _list_path(folder, name)
    text = listed.read_text(encoding="utf-8") if listed.exists() else ""
    files = {folder / Path(file).name: digest for digest, file in re.findall(r"(?m)^(\w{64})  (.+)$", text)}
    return {path: digest for path, digest in files.items() if path.is_file()}


def index_path(folder: Path) -> Path:
    """`index.html`, unless a page that rankwise did not write is there."""
    return next(path for path in numbered(folder / "index.html") if export.is_ours(path) or not path.exists())


def _list_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.sha256"
