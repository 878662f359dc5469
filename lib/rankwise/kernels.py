"""The one way in which kernels are compiled: cached on disk, free of the GIL, and announced."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit
from numba.core import event


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function with numba; use as `@kernel` or `@kernel(fastmath=True)`."""
    if function is None:
        return partial(kernel, **options)
    return njit(cache=True, nogil=True, error_model="numpy", **options)(function)


class _CompileNotice(event.Listener):
    """Explains the pause of a first fit, once. A kernel that loads from the cache raises no event."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("rankwise."):
            self.said = True
            print("rankwise is compiling its kernels; later runs reuse them.", file=sys.stderr, flush=True)

    def on_end(self, ended: Any) -> None:
        """Required by numba's interface."""


event.register("numba:compile", _CompileNotice())
