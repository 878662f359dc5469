"""Running notebooks with papermill, side by side. A report is put in place only once it is whole."""

import logging
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from threading import Event
from typing import Any

import papermill
from nbclient.exceptions import DeadKernelError

from rankwise.files import draft_path, numbered, write_whole
from rankwise.reports.kernel import ReportKernel
from rankwise.reports.notebooks import Notebook
from rankwise.runs import progress

MOST_AT_ONCE = 4  # each takes up to a gigabyte, and the long ones use every core themselves
Jobs = Mapping[Notebook, Mapping[str, Any]]


class NotebookFailed(Exception):
    """Names the cell that failed, and why."""


def build_reports(jobs: Jobs, folder: Path, figures: str = "") -> Iterator[Path | Exception]:
    """Each report's path or failure as it finishes, and then the path of the index."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    folder.mkdir(parents=True, exist_ok=True)
    stopped, built = Event(), 0

    def build(notebook: Notebook) -> Path:
        draft = draft_path(folder)

        class Kernel(ReportKernel):
            stop = stopped
            environment = {
                "RANKWISE_OUTPUT": str(draft.absolute()),
                "RANKWISE_FIGURES": figures,
                "JPY_SESSION_NAME": notebook.path.name,
            }

        try:
            draft.mkdir()
            cells = _execute(notebook, jobs[notebook], Kernel, bar=len(jobs) == 1)
            from rankwise.reports.publish import publish

            return publish(notebook, cells, draft)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_AT_ONCE)) as pool:
        runs = [pool.submit(build, notebook) for notebook in jobs]
        try:
            from rankwise.reports import export, index  # loaded while the kernels start

            for run in progress(as_completed(runs), "reports", len(runs)) if len(runs) > 1 else runs:
                try:
                    yield run.result()
                    built += 1
                except (NotebookFailed, OSError) as error:
                    yield error
        finally:  # after Ctrl-C, the runs that are left end without writing
            stopped.set()
            pool.shutdown(cancel_futures=True)
    # An index.html that we did not write stays. A folder of work gets its report and nothing else.
    path = next(path for path in numbered(folder / "index.html") if export.is_ours(path) or not path.exists())
    if built and (path.exists() or len(jobs) > 1 or not next(iter(jobs)).is_tool):
        write_whole(path, index.index_html(folder), overwrite=True)
        yield path


def _execute(notebook: Notebook, values: Mapping[str, Any], kernel: type, bar: bool) -> list[Any]:
    try:
        return papermill.execute_notebook(
            notebook.path,
            None,
            dict(values),
            kernel_name="python3",
            language="python",
            kernel_manager_class=kernel,
            extra_arguments=["--HistoryManager.enabled=False", "--log-level=ERROR"],
            skip_cells_with_tag="form",
            shutdown_kernel="immediate",
            progress_bar=bar and {"desc": notebook.name, "delay": 2, "leave": False},
            stderr_file=sys.stderr,
        ).cells
    except papermill.PapermillExecutionError as error:
        if notebook.is_tool and error.ename in ("ValueError", "FileNotFoundError"):  # its user wrote no code
            raise NotebookFailed(error.evalue) from None
        first, _, rest = error.source.partition("\n")
        code = f"{first}\n    ..." if rest else first
        cause = f"{error.ename}: {error.evalue}"
        raise NotebookFailed(
            f"{notebook.path.name} failed in cell {error.exec_count}:\n    {code}\n{cause}"
        ) from None
    except DeadKernelError:
        raise NotebookFailed(
            f"{notebook.path.name} stopped because Python was killed, perhaps for lack of memory."
        ) from None
