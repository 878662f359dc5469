"""Links to a report and its files. Jupyter's sandbox forbids the downloads inside a report that it serves."""

import json
from functools import cache
from pathlib import Path
from urllib.parse import quote

import psutil
from jupyter_core.paths import jupyter_runtime_dir

from rankwise.apps.work import BATCHES, Work
from rankwise.reports.markup import parts


def report_links(work: Work, problem: str) -> str:
    """Any problem with building, the last report with its files, and the results of every batch."""
    page = work.place(work.settings)[0] / f"{work.name}.html"
    is_outdated = page.exists() and max(work.stamps().values()) > page.stat().st_mtime_ns
    paths = [*page.parent.glob(f"{work.name}[_.]*"), *work.folder.glob(f"{BATCHES}/*_{work.calls}")]
    files = {path.relative_to(work.folder): address(path) for path in sorted(paths)}
    return parts.links(problem, address(page) if page.exists() else "", is_outdated, files)


def address(file: Path) -> str:
    """Where this kernel's Jupyter server has a file. VS Code has no server, and opens the file itself."""
    for server in _servers():
        if file.is_relative_to(root := Path(server["root_dir"]).resolve()):
            return f"{server['base_url']}files/{quote(file.relative_to(root).as_posix())}"
    return file.as_uri()


@cache
def _servers() -> list[dict[str, str]]:
    """The server need not be the kernel's parent. On Windows, a launcher stands between them."""
    paths = (
        Path(jupyter_runtime_dir(), f"jpserver-{process.pid}.json") for process in psutil.Process().parents()
    )
    return [json.loads(path.read_bytes()) for path in paths if path.exists()]
