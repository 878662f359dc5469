"""A form's slow work runs in another process. It cannot hold up the controls, and it can be stopped."""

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

Task = Callable[[], Iterator[tuple[str, Any]]]
PATIENCE = 2.0  # seconds in which an outdated task may end by itself; a new process takes as long to start


class Worker:
    """Runs one task at a time in `folder`. A task yields its results as pairs of a name and a value.

    `receive` gets the task with each result, with lines of "progress", and at last with "end", whose
    value is the error or "".
    """

    def __init__(self, folder: Path, receive: Callable[[Any, str, Any], None]) -> None:
        self._folder, self._receive, self._thread = folder, receive, ThreadPoolExecutor(1)
        self._process: Any = None

    def replace(self, task: Task | None) -> None:
        """Start a task in place of any other, and return at once. With no task, the process ends."""
        self.latest = task
        self._thread.submit(self._follow, task)

    def _follow(self, task: Task | None) -> None:
        try:
            if task is not self.latest or (task and self._run(task)):
                return
        except (EOFError, OSError):
            self._receive(task, "end", "Python was stopped, perhaps because it ran out of memory.")
        if self._process:
            self._process.kill()
            self._process.join()

    def _run(self, task: Task) -> bool:
        """Whether the task came to its end."""
        if not (self._process and self._process.is_alive()):
            context = get_context("spawn")  # a kernel has threads, so it is not safe to fork
            self._pipe, far_end = context.Pipe()
            self._process = context.Process(target=_serve, args=[far_end, self._folder], daemon=True)
            self._process.start()
            far_end.close()
        self._pipe.send(task)
        name, wanted_at = "", monotonic()
        while name != "end" and monotonic() < wanted_at + PATIENCE:
            if self._pipe.poll(0.1):
                name, value = self._pipe.recv()
                self._receive(task, name, value)
            if task is self.latest:
                wanted_at = monotonic()
        return name == "end"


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
