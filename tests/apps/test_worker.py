"""The process behind a form."""

from functools import partial
from queue import Queue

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
    received = Queue()
    worker = Worker(tmp_path, lambda _, *result: received.put(result))
    worker.next = partial(received.get, timeout=120)
    yield worker
    worker.replace(None)


def test_results_progress_and_errors_arrive_in_order_from_one_process(worker, tmp_path):
    worker.replace(task(PID, "'folder', __import__('os').getcwd()"))
    pid = worker.next()
    assert [worker.next(), worker.next()] == [("folder", str(tmp_path)), ("end", "")]
    worker.replace(task(PID, "print('50 %', end='', file=__import__('sys').stderr) or 1 / 0"))
    assert [worker.next(), worker.next()] == [pid, ("progress", "50 %")]
    assert ("end", "division by zero") in [worker.next(), worker.next()]


@pytest.mark.slow
def test_the_newest_task_stops_the_one_that_runs_and_skips_those_between(worker):
    worker.replace(task(PID, FOR_EVER))
    _, pid = worker.next()
    for number in range(5):
        worker.replace(task(f"'number', {number}"))
    assert [worker.next(), worker.next()] == [("number", 4), ("end", "")] and not psutil.pid_exists(pid)


def test_a_killed_process_is_reported_and_replaced(worker):
    worker.replace(task(PID, FOR_EVER))
    psutil.Process(worker.next()[1]).kill()
    assert "ran out of memory" in worker.next()[1]
    worker.replace(task("'again', 1"))
    assert worker.next() == ("again", 1)
