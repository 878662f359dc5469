"""What lesson 04 says is what its numbers show, on the practice data and on the real data."""

import numpy as np
import pytest

from course import run_lesson
from rankwise.lessons import verdicts

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=[0, 1, 2, "real"])
def made(request):
    if request.param == "real":
        request.getfixturevalue("shared")
        return run_lesson("uvcb", real=True, repeats=60)
    return run_lesson("uvcb", seed=request.param, repeats=60)


def test_only_the_real_data_are_compared_with_the_paper(made):
    expected = None if made["substances"].simulated else True
    assert verdicts.figure_6(made["substances"])["agrees"] is expected
    assert verdicts.figure_10(made["ours"], made["theirs"], made["searches"])["agrees"] is expected
    assert ("Simulated practice data" in made["shown"]) == ("GA, paper" not in made["results"].index)
    assert made["shown"].count("rankwise report uvcb -p data uvcb") == (0 if expected else 2)


def test_the_data_and_the_fits(made):
    contents, slices = made["contents"], made["slices"]
    assert (contents.max() > 5 * contents.median()).all() and not made["has_pac"].all()
    assert np.diag(slices.corr(), 1).mean() > 0.3
    np.testing.assert_allclose(*made["by_solver"].values(), atol=1e-4)
    assert (made["ordinal"].weights == 0).any() and made["ga"].fitness > 0
    assert made["errors"].max() < 100 * made["equal_error"]


def test_references_move_the_result_further_than_seeds(made):
    seeds, references = (made["runs"][name].std() for name in ("GA, other seeds", "GA, other references"))
    assert references.filter(like="rings").sum() > seeds.filter(like="rings").sum()


def test_the_failure_and_the_exercises(made):
    assert np.ptp(made["true_ranks"][~made["has_pac"]]) > 40
    spread = made["extremes"].diff(axis=1).iloc[:, 1]
    assert spread["first"] > 0.3 and spread["average"] < 1e-9
    error = made["errors"]["GA"]
    assert error < made["alone"].min() < error + 3
    assert abs(made["outcome"]["error (%)"].diff().iloc[1]) < 1.2
    assert made["every_fit"]["error (%)"].min() > made["outcome"]["error (%)"].min() - 0.5
    assert made["outcome"]["fitness on all levels"].is_monotonic_decreasing
    assert made["shown"].count("Correct.") == made["shown"].count("not done yet") == 1
