"""The algorithms: arrays in, arrays out. They trust their input, which `toxpi` and `pairs` have checked.

numba's cache notices edits only in a kernel's own file, so a kernel and the kernels that it calls share one.
"""

import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`numba.njit`, cached and free of the GIL. Use it as `@kernel` or `@kernel(fastmath=True)`."""
    if function is None:
        return partial(kernel, **options)
    compiled = partial(_numba().njit, nogil=True, error_model="numpy", **options)
    try:
        return compiled(cache=True)(function)
    except RuntimeError:  # neither the install nor the home can be written, so each process compiles anew
        return compiled()(function)


@cache
def _numba() -> Any:
    """Imported on demand, since a saved model is applied with the kernels that are plain NumPy."""
    import numba

    class Notice(numba.core.event.Listener):
        """Explains the pause of a first fit, once. A kernel that loads from the cache raises no event."""

        shown = False

        def on_start(self, started: Any) -> None:
            if not self.shown and started.data["dispatcher"].py_func.__module__.startswith("rankwise."):
                self.shown = True
                print("rankwise is compiling its kernels; later runs reuse them.", file=sys.stderr)

        def on_end(self, ended: Any) -> None:
            """Required by numba's interface."""

    numba.core.event.register("numba:compile", Notice())
    return numba
