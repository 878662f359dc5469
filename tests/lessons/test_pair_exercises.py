"""Each check passes a right answer, and says what is wrong with plausible wrong ones."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, precision_score

from rankwise.lessons.exercises.pair_exercises import (
    check_balanced_accuracy,
    check_borrow_gene,
    check_delta,
    check_folds,
)


def gap(holds, classes):
    return holds[classes == 0].mean() - holds[classes == 1].mean()


def borrow(side="lower", from_itself=False, keep_order=True):
    def mutation(individual, rng):
        if len(individual) == 1:
            return individual
        at = rng.integers(len(individual))
        others = individual[:at] + individual[at + 1 :]
        gene = rng.choice([gene for rule in (individual if from_itself else others) for gene in rule[:2]])
        new = (individual[at]._replace(**{side: gene}),)
        return others[:at] + new + others[at:] if keep_order else others + new

    return mutation


def unwritten(*_):
    raise NotImplementedError


ANSWERS = [
    (check_delta, lambda a, b, classes: abs(gap(a > b, classes)), "Correct"),
    (check_delta, lambda a, b, classes: gap(a > b, classes), "your function gave -"),
    (check_delta, lambda a, b, classes: abs(gap(a >= b, classes)), "Not right yet. With a = ["),
    (check_delta, lambda a, b, classes: abs(gap(a - b, classes)), "Not right yet"),
    (check_borrow_gene, borrow(), "Correct"),
    (check_borrow_gene, borrow(keep_order=False), "Correct"),
    (check_borrow_gene, borrow(side="higher"), "`lower` is now a gene of another rule"),
    (check_borrow_gene, borrow(from_itself=True), "Not right yet"),
    (check_borrow_gene, lambda individual, rng: individual[1:], "no other to borrow from"),
    (check_folds, lambda people, n: pd.factorize(pd.Series(people))[0] % n, "Correct"),
    (check_folds, lambda people, n: [at % n for at in range(len(people))], "of a person to be in one fold"),
    (check_folds, lambda people, n: [ord(person) % n for person in people], "folds from 0 to 1"),
    (
        check_folds,
        lambda people, n: np.minimum(np.unique(people, return_inverse=True)[1], n - 1),
        "at most 1",
    ),
    (check_balanced_accuracy, balanced_accuracy_score, "Correct"),
    (check_balanced_accuracy, lambda truth, guess: np.mean(truth == guess), "gave 0.75, but we expected 0.5"),
    (
        check_balanced_accuracy,
        lambda *both: precision_score(*both, average="macro", zero_division=0),
        "0.375",
    ),
    *((check, unwritten, "not done yet") for check in (check_delta, check_borrow_gene, check_folds)),
]


@pytest.mark.parametrize(("check", "answer", "words"), ANSWERS)
def test_a_check_tells_right_from_wrong(capsys, check, answer, words):
    check(answer)
    assert words in capsys.readouterr().out
