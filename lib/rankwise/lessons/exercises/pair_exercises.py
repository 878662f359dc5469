"""Checks of the functions that students write in the lessons on gene pairs. Each prints how it went."""

from collections import namedtuple
from collections.abc import Callable

import numpy as np
import pandas as pd

from rankwise.lessons.exercises import check

Rule = namedtuple("Rule", "higher lower votes weight")


def check_delta(function: Callable) -> None:
    """Check `function(a, b, classes)`, which gives the TSP score of two genes. All three are arrays.

    Examples
    --------
    >>> check_delta(lambda a, b, classes: np.mean(a > b))
    Not right yet. With a = [5, 6, 1, 2] and b = [3, 4, 3, 4] and classes = [0, 0, 1, 1], ... expected 1.
    """
    inputs = [
        [[5, 6, 1, 2], [3, 4, 3, 4], [0, 0, 1, 1]],
        [[1, 2, 7, 5, 6], [3, 4, 3, 3, 4], [0, 0, 0, 1, 1]],
        [[3, 5, 3, 1, 3], [3, 3, 3, 2, 3], [1, 1, 1, 0, 0]],  # ties
    ]
    cases = [{"a": a, "b": b, "classes": classes} for a, b, classes in map(np.array, inputs)]
    check(function, cases, expected=lambda a, b, classes: np.ptp(pd.Series(a > b).groupby(classes).mean()))


def check_borrow_gene(function: Callable) -> None:
    """Check the mutation `function(individual, rng)`, in which one rule borrows a gene from another.

    Examples
    --------
    >>> check_borrow_gene(lambda individual, rng: individual)
    Not right yet. With individual = ... we expected the same rules with one of them changed.
    """
    rules = Rule("A", "B", "ill", 1), Rule("C", "D", "well", 2), Rule("E", "F", "ill", 4)
    cases = [{"individual": rules[: 1 + seed % 3], "rng": np.random.default_rng(seed)} for seed in range(30)]
    check(function, cases, fault=_fault_of_mutation)


def _fault_of_mutation(child: tuple, parent: tuple, rng: object) -> str:
    new, lost = set(child) - set(parent), set(parent) - set(child)
    if len(parent) == 1:
        return "" if child == parent else "the same tuple, since its one rule has no other to borrow from"
    if not (len(child) == len(parent) and len(new) == len(lost) == 1):
        return "the same rules with one of them changed"
    old = lost.pop()
    allowed = {old._replace(lower=gene) for rule in parent if rule != old for gene in rule[:2]}
    return "" if new <= allowed else "a rule in which only `lower` has changed, to a gene of another rule"


def check_folds(function: Callable) -> None:
    """Check `function(people, n_folds)`, which gives the fold of each sample and keeps each person whole.

    Examples
    --------
    >>> check_folds(lambda people, n_folds: np.arange(len(people)) % n_folds)
    Not right yet. With people = ... we expected all the samples of a person to be in one fold.
    """
    inputs = {"AABBCC": 3, "ABCDABCD": 2, "ACAEGGCA": 2, "ABBBBCDEFEG": 3}
    check(function, [{"people": list(row), "n_folds": n} for row, n in inputs.items()], fault=_fault_of_folds)


def _fault_of_folds(folds: list, people: list, n_folds: int) -> str:
    if len(folds) != len(people) or set(folds) != set(range(n_folds)):
        return f"one number per sample, using every fold from 0 to {n_folds - 1}"
    fold_of = dict(zip(people, folds, strict=True))
    if list(folds) != list(map(fold_of.get, people)):
        return "all the samples of a person to be in one fold"
    is_even = np.ptp(np.bincount(list(fold_of.values()))) <= 1
    return "" if is_even else "the numbers of people in the folds to differ by at most 1"


def check_balanced_accuracy(function: Callable) -> None:
    """Check `function(truth, predicted)`, which gives the balanced accuracy, from 0 to 1, of two arrays.

    Examples
    --------
    >>> check_balanced_accuracy(lambda truth, predicted: np.mean(truth == predicted))
    Not right yet. With truth = ... your function gave 0.75, but we expected 0.5.
    """
    inputs = {"aaab": "aaaa", "aaaabb": "abbbba", "aabbbc": "aabcab"}
    cases = [{"truth": np.array([*one]), "predicted": np.array([*other])} for one, other in inputs.items()]
    check(
        function, cases, expected=lambda truth, guess: pd.Series(truth == guess).groupby(truth).mean().mean()
    )
