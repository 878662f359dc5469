"""Long runs: a progress bar, and units of work that are spread over workers and never done twice."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from contextvars import ContextVar
from functools import cache as once
from importlib.metadata import version
from multiprocessing.dummy import DummyProcess
from pathlib import Path
from threading import current_thread
from typing import Any

from tqdm import tqdm

from rankwise.files import cache_folder, checksum
from rankwise.threads import one_blas_thread

MAX_CACHE = "2G"  # the results that were used longest ago go first
BAR_STREAM: ContextVar[Any] = ContextVar("BAR_STREAM", default=None)  # a form shows its own bars


def progress(items: Iterable[Any], label: str, total: int | None = None) -> Iterator[Any]:
    """The items, with a bar and the time left once they have taken two seconds."""
    nested = isinstance(current_thread(), DummyProcess)  # a thread of joblib's, whose run has its own bar
    options = {"delay": 2, "leave": False, "mininterval": 0.5, "smoothing": 0, "position": 0}
    in_kernel = type(sys.stdout).__module__.startswith("ipykernel")
    in_lab = in_kernel and "RANKWISE_OUTPUT" not in os.environ  # where stderr shows red
    stream = BAR_STREAM.get() or (sys.stdout if in_lab else sys.stderr)
    yield from tqdm(items, label, total, disable=nested, file=stream, **options)


def run_units(
    work: Callable[..., Any],
    units: Sequence[Any],
    *,
    label: str,
    shared: tuple[Any, ...] = (),
    n_jobs: int = -1,
    scheduler: str | None = None,
    cache: bool = True,
) -> list[Any]:
    """`work(*shared, unit)` for each unit, in order, on threads or on the Dask scheduler at an address.

    Each result is stored as it arrives, so a run that was stopped resumes. Storing happens in this
    process, since a cluster's workers may not share its disk.
    """
    import joblib  # readers of files need only `progress`, and start sooner without it

    try:
        memory = joblib.Memory(cache_folder() / "runs" if cache else None, verbose=0)
    except OSError:  # a read-only home: the run works, but cannot resume
        memory, cache = joblib.Memory(), False
    stored = memory.cache(_result, ignore=["result"])
    run = (
        joblib.hash((_code_version(Path(__file__).parent), work.__module__, work.__qualname__, shared))
        if cache
        else ""
    )
    results = {
        at: stored(run, unit) for at, unit in enumerate(units) if stored.check_call_in_cache(run, unit)
    }
    to_do = [at for at in range(len(units)) if results.get(at) is None]
    with ExitStack() as stack, one_blas_thread():
        if scheduler:
            stack.enter_context(_dask_client(scheduler))
        stack.enter_context(joblib.parallel_config("dask" if scheduler else "threading", n_jobs=n_jobs))
        calls = (joblib.delayed(_numbered)(at, work, *shared, units[at]) for at in to_do)
        finished = joblib.Parallel(return_as="generator_unordered", pre_dispatch="3*n_jobs")(calls)
        for at, result in progress(finished, label, len(to_do)):
            results[at] = result
            if cache:
                stored.call(run, units[at], result)
    if to_do:
        memory.reduce_size(MAX_CACHE)
    return [results[at] for at in range(len(units))]


def _dask_client(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ImportError("a scheduler needs Dask: install rankwise with its extra, [cluster]") from None
    return Client(scheduler)


def _numbered(at: int, work: Callable[..., Any], *arguments: Any) -> tuple[int, Any]:
    return at, work(*arguments)


def _result(run: str, unit: Any, result: Any = None) -> Any:
    """What joblib stores under (run, unit). A damaged entry comes back as None, and is done again."""
    return result


@once
def _code_version(library: Path) -> tuple[list[str], list[str]]:
    """joblib watches only the cached function's own source; results depend on all of the library."""
    sources = [checksum(path) for path in sorted(library.rglob("*.py"))]
    return sources, [version(name) for name in ("numba", "numpy", "scikit-learn", "scipy")]
