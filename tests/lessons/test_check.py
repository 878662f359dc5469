import numpy as np
import pytest

from rankwise.lessons.exercises import check


def stub(values):
    raise NotImplementedError


def sorts_in_place(values):
    values.sort()
    return values


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (stub, "not done yet"),
        (lambda values: None, "not done yet"),
        (lambda values: values, "With values = [3, 1], your function gave [3, 1], but we expected [1, 3]."),
        (lambda values: 1, "gave 1, but we expected [1, 1]"),
        (lambda values: [[1], [1, 2]], "we expected a result of the kind"),
        (lambda values: ["1", "1"], "Not right yet"),
        (lambda values: values[2], "With values = [1, 1], your function raised IndexError"),
        (sorts_in_place, "Correct. Your function passes on all 2 inputs."),
    ],
)
def test_a_check_says_what_happened_in_words(capsys, answer, words):
    cases = [{"values": np.array([1, 1])}, {"values": np.array([3, 1])}]
    check(answer, cases, expected=np.sort)
    assert words in capsys.readouterr().out
    assert cases[1]["values"].tolist() == [3, 1]


def test_a_task_with_many_right_answers(capsys):
    for answer in (lambda x: x + 1, lambda x: x):
        check(answer, [{"x": 1}], fault=lambda result, x: "" if result > x else f"more than {x}")
    right, wrong = capsys.readouterr().out.splitlines()
    assert right.startswith("Correct")
    assert wrong.endswith("we expected more than 1.")
