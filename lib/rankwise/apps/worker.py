"""A form's slow work runs in another process. There it cannot hold up the controls, and it can be stopped."""

import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from multiprocessing import get_context
from pathlib import Path
from time import monotonic
from types import SimpleNamespace
from typing import Any

Results = Iterator[tuple[str, Any]]
PATIENCE = 2.0  # seconds in which an outdated task may end by itself; a new process takes as long to start


class Worker:
    """Runs one task at a time in `folder`, and calls `notify` whenever `results` has grown.

    A task yields pairs of a name and a value. The worker adds the task's last line of "progress", and at
    the "end" its error, or "".
    """

    def __init__(self, label: str, folder: Path, notify: Callable[[], None]) -> None:
        self._label, self._folder, self._notify, self._thread = label, folder, notify, ThreadPoolExecutor(1)
        self._process: Any = None
        self.results: dict[str, Any] = {"end": ""}

    @property
    def progress(self) -> str:
        """The label and the last line of progress, or nothing if no task is running."""
        return "" if "end" in self.results else f"{self._label} {self.results.get('progress', '')}"

    @property
    def error(self) -> str:
        return self.results.get("end", "")

    def replace(self, task: Callable[[], Results] | None) -> None:
        """Start a task in place of any other, and return at once. With no task, the process ends."""
        self.results = {} if task else {"end": ""}
        self._thread.submit(self._follow, task, self.results)

    def _follow(self, task: Any, results: dict[str, Any]) -> None:
        """An outdated task goes on writing to its own `results`, which nobody reads."""
        try:
            if results is not self.results or (task and self._run(task, results)):
                return
        except (EOFError, OSError):
            results["end"] = "Python was stopped, perhaps because it ran out of memory."
            self._notify()
        if self._process:
            self._process.kill()
            self._process.join()

    def _run(self, task: Any, results: dict[str, Any]) -> bool:
        """Whether the task came to its end."""
        if not (self._process and self._process.is_alive()):
            context = get_context("spawn")  # a kernel has threads, so it is not safe to fork
            self._pipe, far_end = context.Pipe()
            self._process = context.Process(target=_serve, args=[far_end, self._folder], daemon=True)
            self._process.start()
            far_end.close()
        self._pipe.send(task)
        wanted_at = monotonic()
        while "end" not in results and monotonic() < wanted_at + PATIENCE:
            if self._pipe.poll(0.1):
                results.update([self._pipe.recv()])
                self._notify()
            if results is self.results:
                wanted_at = monotonic()
        return "end" in results


def _serve(pipe: Any, folder: Path) -> None:
    warnings.simplefilter("ignore")  # the results' notes say the same
    sys.stderr = SimpleNamespace(write=lambda text: pipe.send(("progress", text)), flush=lambda: None)
    while task := pipe.recv():
        try:
            with chdir(folder):
                for result in task():
                    pipe.send(result)
            pipe.send(("end", ""))
        except Exception as error:  # nothing else would show it, as there is no cell to fail
            pipe.send(("end", str(error) or repr(error)))
