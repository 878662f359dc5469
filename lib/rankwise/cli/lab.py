"""Copies of the course for readers, and JupyterLab on such a copy."""

import os
import re
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from rankwise.checks import listing
from rankwise.files import checksum, free_path, shipped, write_whole

RECORD = ".rankwise-course"  # the checksums of the notebooks that a folder has been given
SOLUTION = re.compile(r"(?ms)^( *)### BEGIN SOLUTION.*?### END SOLUTION *$")


def copy_course(folder: Path) -> Iterator[str]:
    """Put the notebooks in a folder, and say which are new beside a copy. A copy may hold work, and stays."""
    folder.mkdir(parents=True, exist_ok=True)
    given = (folder / RECORD).read_text(encoding="utf-8").split() if (folder / RECORD).exists() else []
    for path in _notebooks():
        copy, digest = folder / path.name, checksum(path)
        if not copy.exists():
            write_whole(copy, path.read_bytes())
        elif digest not in given and checksum(copy) != digest:
            newer = free_path(copy)
            write_whole(newer, path.read_bytes())
            yield f"{copy.name} is outdated, and was kept. The newer notebook is beside it: {newer.name}."
    _record(folder)


def write_handout(folder: Path) -> None:
    """Put the notebooks in a folder without their solutions."""
    import nbformat

    from rankwise.reports.notebooks import tags

    if present := [path.name for path in _notebooks() if (folder / path.name).exists()]:
        raise FileExistsError(f"{folder} already holds {listing(present)}. Choose a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for path in _notebooks():
        notebook = nbformat.read(path, 4)
        notebook.cells = [cell for cell in notebook.cells if "solution" not in tags(cell)]
        for cell in notebook.cells:
            cell.source = SOLUTION.sub(r"\1raise NotImplementedError", cell.source)
        write_whole(folder / path.name, nbformat.writes(notebook))
    _record(folder)  # or else `rankwise lab` would put the notebooks with solutions beside these


def _notebooks() -> list[Path]:
    return sorted(shipped("notebooks").glob("*.ipynb"))


def _record(folder: Path) -> None:
    write_whole(folder / RECORD, "\n".join(map(checksum, _notebooks())), overwrite=True)


def launch(folder: Path, port: int, browser: bool) -> None:
    for method in ("toxpi", "pairs"):
        subprocess.Popen(
            [sys.executable, "-m", "rankwise.lessons.warm_up", method], stderr=subprocess.DEVNULL
        )
    from jupyterlab.labapp import LabApp

    for name in ("RANKWISE_DATA", "RANKWISE_CACHE"):
        if os.environ.get(name):
            os.environ[name] = str(Path(os.environ[name]).expanduser().absolute())
    os.chdir(folder)  # where terminals start too
    # So that terminals find `rankwise`. Naming the shell avoids a login shell, which resets the path.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    shell = "powershell.exe" if os.name == "nt" else os.environ.get("SHELL", "sh")
    options = [
        "--ip=127.0.0.1",
        f"--port={port}",
        f"--ServerApp.root_dir={Path.cwd()}",
        f"--ServerApp.terminado_settings=shell_command={shell}",
        "--ServerApp.kernel_spec_manager_class=rankwise.reports.kernel.ThisPython",
        "--allow-root",  # containers often have no other user
    ]
    LabApp.launch_instance(argv=options if browser else [*options, "--no-browser"])
