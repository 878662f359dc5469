"""Starting JupyterLab on a copy of the course."""

import os
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from rankwise.files import checksum, free_path, write_whole
from rankwise.reports import notebooks


def copy_course(folder: Path) -> Iterator[str]:
    """Put the notebooks in a folder, and say which are new beside a copy. A copy may hold work, and stays."""
    folder.mkdir(parents=True, exist_ok=True)
    record = folder / ".rankwise-course"  # the checksums of the notebooks that this folder has been given
    given = record.read_text(encoding="utf-8").split() if record.exists() else []
    for notebook in notebooks.course().values():
        copy, digest = folder / notebook.path.name, checksum(notebook.path)
        if not copy.exists():
            write_whole(copy, notebook.path.read_bytes())
        elif digest not in given and not copy.samefile(notebook.path) and checksum(copy) != digest:
            newer = free_path(copy)
            write_whole(newer, notebook.path.read_bytes())
            yield f"{copy.name} is outdated, and was kept. The newer notebook is beside it: {newer.name}."
    digests = [checksum(notebook.path) for notebook in notebooks.course().values()]
    write_whole(record, "\n".join(digests), overwrite=True)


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
        "--ServerApp.kernel_spec_manager_class=rankwise.reports.kernel.OwnSpecs",
        "--allow-root",  # containers often have no other user
    ]
    LabApp.launch_instance(argv=options if browser else [*options, "--no-browser"])
