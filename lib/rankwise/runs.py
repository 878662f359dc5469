"""Long runs: a progress bar, a cache of slow results, and units of work that are spread over workers."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from contextvars import ContextVar, copy_context
from functools import cache as once
from functools import partial, wraps
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar, cast

from tqdm import tqdm

from rankwise.files import cache_folder, checksum, named_files
from rankwise.threads import one_blas_thread

MAX_CACHE = "2G"  # the results that were used longest ago go first
_IN_UNIT = ContextVar("IN_UNIT", default=False)  # the run to which a unit belongs has the only bar
Function = TypeVar("Function", bound=Callable[..., Any])


def progress(items: Iterable[Any], label: str, total: int | None = None) -> Iterator[Any]:
    """Go through the `items`, and show a bar called `label` once they have taken two seconds.

    `total` is the number of items, for an iterable that has no length.

    >>> sum(progress(range(5), "Adding"))
    10
    """
    options = {"delay": 2, "leave": False, "mininterval": 0.5, "smoothing": 0, "position": 0}
    in_kernel = type(sys.stdout).__module__.startswith("ipykernel")
    in_lab = in_kernel and "RANKWISE_OUTPUT" not in os.environ  # where stderr shows red
    stream = sys.stdout if in_lab else sys.stderr
    yield from tqdm(items, label, total, disable=_IN_UNIT.get(), file=stream, **options)


def cached(function: Function) -> Function:
    """Store a slow function's results on disk, by its arguments and the contents of the files they name."""

    @wraps(function)
    def load_or_call(*arguments: Any, **options: Any) -> Any:
        contents = list(map(checksum, named_files([*arguments, *options.values()])))
        memory, key = _memory(), _key(function, arguments, options, contents)
        stored, work = memory.cache(_result, ignore=["work"]), partial(function, *arguments, **options)
        # Even a new result is read back. The original hashes differently from its stored copy, so a report
        # would not find the later steps that a form had worked out from it.
        if memory.location and not stored.check_call_in_cache(key, None, work):
            stored(key, None, work)
            memory.reduce_size(MAX_CACHE)
        return stored(key, None, work)

    return cast(Function, load_or_call)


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

    memory, run = _memory(cache), _key(work, shared) if cache else ""
    stored = memory.cache(_result, ignore=["work"])
    results = {
        at: stored(run, unit, partial(work, *shared, unit))  # a damaged result is worked out again
        for at, unit in enumerate(units)
        if stored.check_call_in_cache(run, unit, None)
    }
    to_do = [at for at in range(len(units)) if at not in results]
    with ExitStack() as stack, one_blas_thread():
        if scheduler:
            stack.enter_context(_dask_client(scheduler))
        stack.enter_context(joblib.parallel_config("dask" if scheduler else "threading", n_jobs=n_jobs))
        calls = (joblib.delayed(_run_unit)(at, work, *shared, units[at]) for at in to_do)
        finished = joblib.Parallel(return_as="generator_unordered", pre_dispatch="3*n_jobs")(calls)
        for at, result in progress(finished, label, len(to_do)):
            results[at] = result
            stored(run, units[at], partial(results.get, at))
    if to_do:
        memory.reduce_size(MAX_CACHE)
    return [results[at] for at in range(len(units))]


def _run_unit(at: int, work: Callable[..., Any], *arguments: Any) -> tuple[int, Any]:
    context = copy_context()
    context.run(_IN_UNIT.set, True)
    return at, context.run(work, *arguments)


def _dask_client(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ImportError("A scheduler needs Dask. Install rankwise with its extra, [cluster].") from None
    return Client(scheduler)


def _memory(on_disk: bool = True) -> Any:
    from joblib import Memory

    try:
        return Memory(cache_folder() / "runs" if on_disk else None, verbose=0)
    except OSError:  # with a read-only home, a run works but cannot resume
        return Memory()


def _key(function: Callable[..., Any], *inputs: Any) -> str:
    import joblib

    return joblib.hash(
        (_code_version(Path(__file__).parent), function.__module__, function.__qualname__, inputs)
    )


def _result(key: str, unit: Any, work: Any) -> Any:
    """What joblib stores under the key and the unit."""
    return work()


@once
def _code_version(library: Path) -> tuple[list[str], list[str]]:
    """joblib watches only the cached function's own source, but results depend on all of the library."""
    sources = [checksum(path) for path in sorted(library.rglob("*.py"))]
    return sources, [version(name) for name in ("numba", "numpy", "pandas", "scikit-learn", "scipy")]
