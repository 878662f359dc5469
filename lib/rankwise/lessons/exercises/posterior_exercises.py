"""The checks of the functions that students write in the two lessons on the posterior."""

from collections.abc import Callable

import numpy as np

from rankwise.lessons.exercises import check, check_arrays


def check_metropolis_step(function: Callable) -> None:
    """Check a student's `function(here, proposal, log_density, u)`, which returns the next state of a chain.

    >>> check_metropolis_step(lambda here, proposal, log_density, u: proposal)
    Not right yet. With here = 0 and proposal = 1 and log_density = negative and u = 0.5, your function
    gave 1, but we expected 0.
    """
    check(
        function,
        [
            {"here": here, "proposal": 1, "log_density": np.negative, "u": u}
            for here, u in ((3, 0.9), (0, 0.5), (0, 0.3), (0.5, 0.55), (-1, 0.2))
        ],
        expected=lambda here, proposal, _, u: proposal if u < np.exp(here - proposal) else here,
    )


def check_r_hat(function: Callable) -> None:
    """Check a student's `function(chains)`, which returns R-hat for an array with one row per chain.

    >>> check_r_hat(lambda chains: 1.0)
    Not right yet. With chains = [[0, 2], [4, 6]], your function gave 1, but we expected 2.23607.
    """
    check_arrays(
        function,
        lambda chains: chains.std() / np.sqrt(chains.var(axis=1).mean()),
        [[[0, 1], [1, 0]]],
        [[[0, 2], [4, 6]]],
        [[[1, 2, 6], [0, 3, 0]]],
    )


def check_chance_of_first(function: Callable) -> None:
    """Check a student's `function(slices, draws)`, which returns each sample's chance of ranking first.

    >>> check_chance_of_first(lambda slices, draws: [1, 0, 0])
    Not right yet. With slices = [[1, 0], [0, 1], [0.6, 0.6]] and draws = [[0.9, 0.1], [0.2, 0.8]], your
    function gave [1, 0, 0], but we expected [0.5, 0.5, 0].
    """
    slices, draws = [[1, 0], [0, 1], [0.6, 0.6]], [[0.9, 0.1], [0.2, 0.8], [0.5, 0.5]]
    check_arrays(
        function,
        lambda slices, draws: np.eye(3)[(draws @ slices.T).argmax(axis=1)].mean(axis=0),
        (slices, draws[:1]),
        (slices, draws[:2]),
        (slices, draws),
    )
