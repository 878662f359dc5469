"""Each check accepts a right answer, and explains two or more plausible wrong ones."""

import numpy as np
import pytest
from scipy.special import expit

from naive import weights as naive
from rankwise.lessons.exercises import toxpi_exercises as checks


def likelihood(totals, levels, thresholds, sign=1, combine=lambda p: np.log(p).sum()):
    chances = np.diff(expit(np.add.outer(sign * totals, thresholds)), prepend=0, append=1)
    return combine(chances[range(len(levels)), levels - 1])


def step(parent, fitness, rng, keep=np.less, replace=False, copy=True, split=None):
    pair, child = rng.choice(len(parent), 2, replace=replace), parent.copy() if copy else parent
    child[pair] = parent[pair].sum() * np.array(split or rng.dirichlet([1, 1]))
    return child if keep(fitness(child), fitness(parent)) else parent


def fitness(ranks, levels, sizes):
    return naive.fitness(ranks, range(len(ranks)), levels - 1, sizes)


def distance_alone(ranks, levels, sizes):
    ends = sizes.cumsum()[levels - 1]
    return np.abs(ranks - ranks.clip(ends - sizes[levels - 1] + 1, ends)).sum()


ANSWERS = {
    checks.check_score: [lambda x, w: x @ w / w.sum(), lambda x, w: x @ w, lambda x, w: (x * w).mean()],
    checks.check_likelihood: [
        likelihood,
        lambda *given: likelihood(*given, sign=-1),
        lambda *given: likelihood(*given, combine=np.prod),
        lambda *given: likelihood(*given, combine=lambda p: np.log(p).mean()),
    ],
    checks.check_rank_error: [
        lambda r, t: np.abs(r - t).sum() / len(r) ** 2,
        lambda r, t: np.abs(r - t).mean(),
        lambda r, t: ((r - t) ** 2).mean() / len(r),
    ],
    checks.check_ga_step: [
        step,
        lambda *given: step(*given, keep=np.less_equal),
        lambda *given: step(*given, keep=np.greater),
        lambda *given: step(*given, replace=True),
        lambda *given: step(*given, copy=False),
        lambda *given: step(*given, split=(0.5, 0.5)),
    ],
    checks.check_outcomes: [
        lambda ordinal, ga: [np.mean(ga < ordinal), np.mean(ga > ordinal)],
        lambda ordinal, ga: (np.mean(ga > ordinal), np.mean(ga < ordinal)),
        lambda ordinal, ga: (np.mean(ga < ordinal), np.mean(ga >= ordinal)),
    ],
    checks.check_fitness: [
        fitness,
        distance_alone,
        lambda ranks, levels, sizes: np.abs(sizes.cumsum().searchsorted(ranks) + 1 - levels).sum(),
    ],
}


@pytest.mark.parametrize("check", ANSWERS)
def test_a_check_tells_right_from_wrong(check, capsys):
    right, *wrong = ANSWERS[check]
    check(right)
    assert capsys.readouterr().out.startswith("Correct")
    for answer in wrong:
        check(answer)
        words = capsys.readouterr().out
        assert words.startswith("Not right yet. With") and "but we expected" in words


@pytest.mark.parametrize("answer", ["0.75", ..., {}])
def test_an_answer_that_is_no_number_is_told_the_expected_value(answer, capsys):
    checks.check_score(lambda *_: answer)
    assert "but we expected 0.75." in capsys.readouterr().out
