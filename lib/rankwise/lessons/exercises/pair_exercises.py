"""Checks of the functions that students write in the lessons on gene pairs. Each prints how it went."""

from collections import namedtuple
from collections.abc import Callable
from itertools import permutations

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score

from rankwise.lessons.exercises import check, check_arrays

Rule = namedtuple("Rule", "higher lower votes weight")


def check_delta(function: Callable) -> None:
    """Check `function(a, b, classes)`, which gives the TSP score of two genes. All three are arrays.

    Examples
    --------
    >>> check_delta(lambda a, b, classes: np.mean(a > b))
    Not right yet. With a = [...] and b = [...] and classes = [0, 0, 0, 1, 1], your function gave ...
    """
    inputs = np.random.default_rng(1).integers(1, 5, (8, 2, 5))  # small numbers, so that some are tied
    rows = [(a, b, [0, 0, 0, 1, 1]) for a, b in inputs]
    check_arrays(function, lambda a, b, classes: np.ptp(pd.Series(a > b).groupby(classes).mean()), *rows)


def check_borrow_gene(function: Callable) -> None:
    """Check the mutation `function(individual, rng)`, in which one rule borrows a gene from another.

    Examples
    --------
    >>> check_borrow_gene(lambda individual, rng: individual)
    Not right yet. With individual = ... we expected the same rules, except that ...
    """
    rules = Rule("A", "B", "ill", 1), Rule("C", "D", "well", 2), Rule("E", "F", "ill", 4)
    cases = [{"individual": rules[: 1 + seed % 3], "rng": np.random.default_rng(seed)} for seed in range(30)]
    check(function, cases, fault=_fault_of_mutation)


def _fault_of_mutation(child: tuple, parent: tuple, rng: object) -> str:
    if len(parent) == 1:
        return "" if child == parent else "the same tuple, since its one rule has no other to borrow from"
    for rule, lender in permutations(parent, 2):
        for gene in lender[:2]:
            if sorted(child) == sorted({*parent} ^ {rule, rule._replace(lower=gene)}):
                return ""
    return "the same rules, except that in one of them `lower` is now a gene of another rule"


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
    sizes = pd.Series(people).groupby(np.asarray(folds)).nunique()  # of each fold, in people
    if sizes.sum() > len(set(people)):
        return "all the samples of a person to be in one fold"
    if list(sizes.index) != list(range(n_folds)) or np.ptp(sizes) > 1:
        return f"folds from 0 to {n_folds - 1}, whose numbers of people differ by at most 1"
    return ""


def check_balanced_accuracy(function: Callable) -> None:
    """Check `function(truth, predicted)`, which gives the balanced accuracy, from 0 to 1, of two arrays.

    Examples
    --------
    >>> check_balanced_accuracy(lambda truth, predicted: np.mean(truth == predicted))
    Not right yet. With truth = ... your function gave 0.75, but we expected 0.5.
    """
    rows = [map(list, pair.split()) for pair in ("aaab aaaa", "aaaabb abbbba", "aabbbc aabcab")]
    check_arrays(function, lambda truth, predicted: balanced_accuracy_score(truth, predicted), *rows)
