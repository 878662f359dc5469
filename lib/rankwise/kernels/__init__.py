"""The algorithms: arrays in, arrays out. They trust their input, which `toxpi` and `pairs` have checked.

numba's cache notices edits only in a kernel's own file, so a kernel and the kernels that it calls share one.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function with numba, free of the GIL; use as `@kernel` or `@kernel(fastmath=True)`."""
    if function is None:
        return partial(kernel, **options)
    compiled = partial(njit, nogil=True, error_model="numpy", **options)
    try:
        return compiled(cache=True)(function)
    except RuntimeError:  # neither the install nor the home can be written, so each process compiles anew
        return compiled()(function)
