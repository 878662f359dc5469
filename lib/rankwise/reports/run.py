"""Running a notebook with papermill, and putting its report in place only once it is whole."""

import logging
import os
import signal
import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import papermill
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

from rankwise.files import checksum, free_path, write_whole
from rankwise.reports import export
from rankwise.reports.kernel import OwnKernel
from rankwise.reports.notebooks import Notebook


class NotebookFailed(Exception):
    """Names the cell that failed, and why."""


def build_report(notebook: Notebook, values: Mapping[str, Any], folder: Path) -> Path:
    """Write the notebook's report and its files to a folder, and return the report's path."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".rankwise-") as name:
        draft = Path(name).absolute()
        executed = _execute(notebook, values, draft)
        report = _own_path(folder / f"{notebook.name}.html")
        # Only the last report's own files are replaced, and not if they were edited or are now inputs.
        inputs = export.input_checksums(executed)
        replaceable = {
            path
            for file, digest in export.listed_files(report).items()
            if (path := folder / Path(file).name).is_file() and checksum(path) == digest not in inputs
        }
        moves = {
            file: folder / file.name if folder / file.name in replaceable else free_path(folder / file.name)
            for file in sorted(draft.iterdir())
        }
        listed = {target.name: checksum(file) for file, target in moves.items()}
        write_whole(draft / report.name, export.report_html(executed, listed))
        for file, target in {**moves, draft / report.name: report}.items():
            file.replace(target)
        for stale in replaceable - set(moves.values()):
            stale.unlink()
    return report


def build_index(folder: Path) -> Path:
    index = _own_path(folder / "index.html")
    write_whole(index, export.index_html(folder), overwrite=True)
    return index


def _own_path(path: Path) -> Path:
    """`path`, unless a page that rankwise did not write is there."""
    numbered = sorted(path.parent.glob(f"{path.stem}-*.html"))
    return next(filter(export.is_ours, [path, *numbered]), free_path(path)) if path.exists() else path


def _execute(notebook: Notebook, values: Mapping[str, Any], draft: Path) -> NotebookNode:
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    try:
        with patch.dict(os.environ, RANKWISE_OUTPUT=str(draft)):
            return papermill.execute_notebook(
                notebook.path,
                None,
                dict(values),
                kernel_name="python3",
                kernel_manager_class=OwnKernel,
                extra_arguments=["--HistoryManager.enabled=False", "--log-level=ERROR"],
                on_notebook_start=_let_ctrl_c_through,
                shutdown_kernel="immediate",
                progress_bar={"desc": notebook.name, "delay": 2, "leave": False, "disable": None},
                stderr_file=sys.stderr,
            )
    except papermill.PapermillExecutionError as error:
        first, _, rest = error.source.partition("\n")
        code = f"\n    {first}" + "\n    ..." * bool(rest)
        raise NotebookFailed(
            f"{notebook.path.name} failed in cell {error.exec_count}:{code}\n{error.ename}: {error.evalue}"
        ) from None
    except DeadKernelError:
        raise NotebookFailed(
            f"{notebook.path.name} stopped: Python was killed, perhaps for lack of memory"
        ) from None


def _let_ctrl_c_through(notebook: NotebookNode) -> None:
    """nbclient takes Ctrl-C for itself, and would report it as a kernel that died."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
