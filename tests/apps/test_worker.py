"""The process behind a form."""

from functools import partial
from threading import Event

import psutil
import pytest

from rankwise.apps.worker import Worker

PID = "'pid', __import__('os').getpid()"
FOR_EVER = "__import__('threading').Event().wait()"


def task(*expressions):
    """The worker's process cannot import this file, so a task is made of built-in functions."""
    return partial(map, eval, expressions)


@pytest.fixture
def worker(tmp_path):
    notified = Event()
    worker = Worker("Working", tmp_path, notified.set)

    def wait_for(name):
        while name not in worker.results:
            assert notified.wait(120)
            notified.clear()
        return worker.results[name]

    worker.wait_for = wait_for
    yield worker
    worker.replace(None)


def test_results_progress_and_errors_come_from_one_process(worker, tmp_path):
    worker.replace(task(PID, "'folder', __import__('os').getcwd()"))
    assert not worker.wait_for("end") and worker.results["folder"] == str(tmp_path)
    pid = worker.results["pid"]
    worker.replace(task(PID, "print('50 %', end='', file=__import__('sys').stderr) or 1 / 0"))
    assert worker.wait_for("end") == worker.error == "division by zero"
    assert worker.results.keys() == {"pid", "progress", "end"} and worker.results["pid"] == pid


@pytest.mark.slow
def test_the_newest_task_stops_the_one_that_runs_and_skips_those_between(worker, tmp_path):
    worker.replace(task(PID, FOR_EVER))
    pid = worker.wait_for("pid")
    for name in "abc":
        worker.replace(task(f"'made', __import__('os').mkdir('{name}')"))
    assert worker.progress and not worker.wait_for("end") and not worker.progress
    assert [path.name for path in tmp_path.iterdir()] == ["c"] and not psutil.pid_exists(pid)


def test_a_killed_process_is_reported_and_replaced(worker):
    worker.replace(task(PID, FOR_EVER))
    psutil.Process(worker.wait_for("pid")).kill()
    assert "ran out of memory" in worker.wait_for("end")
    worker.replace(task("'again', 1"))
    assert worker.wait_for("again") == 1
