"""What lesson 02 says is what its numbers show. It uses no real data."""

import pytest

from course import run_lesson
from rankwise import toxpi
from rankwise.lessons import verdicts

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=[(0, "ordinalNet"), (1, "ordinalNet"), (2, "newton")])
def made(request):
    return run_lesson("simulation", seed=request.param[0], solver=request.param[1], trials=300)


def test_the_trials_use_the_chosen_solver(made):
    first = made["starts"][0]
    assert first.solver == made["solver"]
    assert toxpi.rank_error(first.ranks, made["data"].ranks) == pytest.approx(
        made["results"].ordinal_error[0]
    )


def test_one_trial_and_many(made):
    assert made["random_error"] == pytest.approx(1 / 3, abs=0.03)
    assert verdicts.figure_3(made["smallest"], made["larger"])["agrees"]
    assert verdicts.figure_5(made["ordinal"], made["ga"])["agrees"]
    assert made["summary"].ordinal_zero_fitness[0] > 0.5


def test_only_separable_references_leave_the_weights_to_the_solver(made):
    *separable, difference = made["solvers"]["Separable"]
    assert min(separable) > -0.005 and 0.05 < 12 * difference < 0.2
    *overlapping, difference = made["solvers"]["One wrong label"]
    assert overlapping[0] == pytest.approx(overlapping[1], abs=1e-3) and overlapping[0] < -5
    assert difference < 5e-4


def test_the_failure_and_the_exercises(made):
    fooled = made["fooled"]
    assert fooled.fitness == 0 and toxpi.rank_error(fooled.ranks, made["smallest"].ranks) > 0.15
    assert fooled.weights.min() < 0.1
    assert made["guessed"]["equal"] == 0 and made["guessed"]["dirichlet"] > 0.05
    assert made["slipped"].fitness > 100 > made["right"].fitness
    assert made["medians"]["GA, wrong shares"] > 1.3 * made["medians"]["ordinal regression"]
    assert made["shown"].count("Correct.") == made["shown"].count("not done yet") == 2
