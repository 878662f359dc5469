"""The checks of the functions that students write in lessons 01 to 04."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit

from rankwise.kernels import Floats, Ints
from rankwise.lessons.exercises import check, check_arrays
from rankwise.lessons.verdicts import equation_1
from rankwise.toxpi import rank_error


def check_score(function: Callable[..., Any]) -> None:
    """Check a student's `function(slice_scores, weights)`, which returns the ToxPi score of one sample.

    >>> check_score(lambda slice_scores, weights: slice_scores.mean())
    Not right yet. With slice_scores = [1, 0] and weights = [3, 1], your function
    gave 0.5, but we expected 0.75.
    """
    check_arrays(
        function,
        lambda slice_scores, weights: np.average(slice_scores, weights=weights),
        ([1, 0], [3, 1]),
        ([0.2, 0.9, 0.4], [0.5, 0, 0.5]),
        ([0.3], [2]),
    )


def check_likelihood(function: Callable[..., Any]) -> None:
    """Check a student's `function(totals, levels, thresholds)`, which returns the ordinal log-likelihood.

    >>> check_likelihood(lambda totals, levels, thresholds: 0.5)
    Not right yet. With totals = [0] and levels = [1] and thresholds = [0], ... but we expected -0.693147.
    """

    def expected(totals: Floats, levels: Ints, thresholds: Floats) -> float:
        cuts = np.r_[-np.inf, thresholds, np.inf]
        return np.log(expit(cuts[levels] + totals) - expit(cuts[levels - 1] + totals)).sum()

    check_arrays(
        function, expected, ([0], [1], [0]), ([2, 0], [1, 2], [-1]), ([1, 3, 2, 0], [2, 1, 4, 3], [-2, -1, 1])
    )


def check_rank_error(function: Callable[..., Any]) -> None:
    """Check a student's `function(ranks, true_ranks)`, which returns the rank error as a fraction.

    >>> check_rank_error(lambda ranks, true_ranks: abs(ranks - true_ranks).mean() / len(ranks))
    Correct. Your function passes on all 3 inputs.
    """
    check_arrays(
        function, rank_error, ([2, 1], [1, 2]), ([1, 2, 3], [1, 2, 3]), ([1, 3, 2, 4, 5], [4, 1, 2, 5, 3])
    )


def check_ga_step(function: Callable[..., Any]) -> None:
    """Check a student's `function(parent, fitness, rng)`, which returns the weights after one step of the GA.

    >>> check_ga_step(lambda parent, fitness, rng: parent)
    Not right yet. With parent = [0.1, 0.2, 0.3, 0.4] and fitness = every_child_is_fitter ...
    """
    start = np.array([0.1, 0.2, 0.3, 0.4])

    def every_child_is_fitter(weights: Floats) -> int:
        return int(np.allclose(weights, start))

    def every_child_is_as_fit(weights: Floats) -> int:
        return 1

    def fault(result: Floats, parent: Floats, fitness: Callable, rng: object) -> str:
        if fitness is every_child_is_as_fit:
            return "" if np.allclose(result, parent) else "the parent, because its child is no fitter"
        new = np.setdiff1d(np.round(result, 9), parent)
        is_child = len(new) == np.isclose(result, parent).sum() == 2 and min(new) >= 0
        if is_child and np.isclose(sum(result), 1):
            return ""
        return "a child in which exactly two weights have split their total at random"

    cases = [
        {"parent": start, "fitness": fitness, "rng": np.random.default_rng(seed)}
        for seed, fitness in enumerate([every_child_is_fitter, every_child_is_as_fit] * 10)
    ]
    check(function, cases, fault=fault)


def check_outcomes(function: Callable[..., Any]) -> None:
    """Check a student's `function(ordinal_errors, ga_errors)`, which returns two shares of the trials.

    They are the shares in which the GA lowered the error, and in which it raised the error.

    >>> check_outcomes(lambda ordinal, ga: ((ga < ordinal).mean(), (ga > ordinal).mean()))
    Correct. Your function passes on all 2 inputs.
    """
    check_arrays(
        function,
        lambda ordinal_errors, ga_errors: (
            np.mean(ga_errors < ordinal_errors),
            np.mean(ga_errors > ordinal_errors),
        ),
        ([5, 5, 5, 5], [3, 4, 5, 9]),
        ([2, 7], [2, 7]),
    )


def check_fitness(function: Callable[..., Any]) -> None:
    """Check a student's `function(ranks, levels, sizes)`, which returns the fitness of equation 1.

    >>> check_fitness(lambda ranks, levels, sizes: 0)
    Not right yet. With ranks = [4] and levels = [1] and sizes = [2, 3], your function
    gave 0, but we expected 2.
    """
    check_arrays(
        function,
        equation_1,
        ([4], [1], [2, 3]),
        ([2, 3], [1, 2], [2, 3]),
        ([9, 1, 5, 6], [1, 3, 3, 2], [2, 3, 5]),
    )
