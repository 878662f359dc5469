"""Checks of the functions that students write. Each lesson's checks are built on `check`."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from inspect import signature
from textwrap import shorten
from typing import Any

import numpy as np


def check(
    function: Callable[..., Any],
    cases: Iterable[dict[str, Any]],
    *,
    expected: Callable[..., Any] | None = None,
    fault: Callable[..., str] | None = None,
) -> None:
    """Run a student's function on several inputs, and print how it did. A wrong answer raises no error.

    Parameters
    ----------
    function : callable
        The student's function. A stub raises NotImplementedError or returns None.
    cases : iterable of dict
        The arguments of each call by name. They are passed by position, as copies.
    expected : callable, optional
        Takes the same arguments, and returns the right result.
    fault : callable, optional
        For a task with many right answers. It takes the result and then the arguments, and returns
        the words for what was expected, or "" if the result is right.

    Examples
    --------
    >>> check(lambda x: x + 2, [{"x": 2}, {"x": 3}], expected=lambda x: 2 * x)
    Not right yet. With x = 3, your function gave 5, but we expected 6.
    """
    cases = list(cases)
    for case in cases:
        inputs = " and ".join(f"{name} = {_words(value)}" for name, value in case.items())
        try:
            result = function(*deepcopy(case).values())
        except NotImplementedError:
            result = None
        except Exception as error:
            print(f"Not right yet. With {inputs}, your function raised {type(error).__name__}: {error}")
            return
        if result is None:
            print(
                "This exercise is not done yet: your function returns nothing. Write it, and run this cell."
            )
            return
        try:
            wanted = fault(result, *case.values()) if fault else _mismatch(result, expected, case)
        except (TypeError, ValueError, LookupError, AttributeError):
            wanted = "a result of the kind that the exercise describes"
        if wanted:
            given = _words(result)
            print(f"Not right yet. With {inputs}, your function gave {given}, but we expected {wanted}.")
            return
    print(f"Correct. Your function passes on all {len(cases)} inputs.")


def check_arrays(function: Callable, expected: Callable, *rows: Iterable) -> None:
    """`check` a function of arrays. Each row holds one call's arguments, named as in `expected`."""
    names = signature(expected).parameters
    check(function, (dict(zip(names, map(np.array, row), strict=True)) for row in rows), expected=expected)


def _mismatch(result: Any, expected: Any, case: dict[str, Any]) -> str:
    """The right result in words, or "" if the student's is the same."""
    right = expected(*deepcopy(case).values())
    are_numbers = all(np.asarray(value).dtype.kind in "biuf" for value in (result, right))
    equal = np.allclose if are_numbers else np.array_equal
    return "" if np.shape(result) == np.shape(right) and equal(result, right) else _words(right)


def _words(value: Any) -> str:
    """A value as a student would type it."""
    if isinstance(value, np.random.Generator):
        return "a random generator"
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        items = shorten(", ".join(map(_words, value)), 200, placeholder=" ...")
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    return f"{value:.6g}" if isinstance(value, float) else getattr(value, "__name__", repr(value))
