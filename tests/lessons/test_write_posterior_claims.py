"""What the lesson that writes the posterior out says, held to its numbers. It uses no real data."""

import numpy as np
import pytest

from course import run_lesson

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=[0, 1, 2])
def lesson(request):
    return run_lesson("write_posterior", seed=request.param)


def test_brute_force_the_chains_and_the_library_agree(lesson):
    assert np.ptp(lesson["means"].to_numpy(), axis=1).max() < 0.015
    assert (lesson["means"]["library"] - 1 / 3).abs().max() > 0.1  # so this is more than the prior
    ours = np.quantile(lesson["draws"], [0.05, 0.95], axis=0).T
    np.testing.assert_allclose(ours, lesson["fit"].weight_interval(0.9), atol=0.03)


def test_most_of_the_posterior_breaks_no_comparison(lesson):
    unbroken = lesson["broken"] == 0
    assert lesson["density"][unbroken].sum() > 0.75 and unbroken.mean() < 0.5


def test_tiny_jumps_go_nowhere_and_huge_ones_are_refused(lesson):
    accepted, spread = lesson["outcomes"].T.to_numpy()
    assert accepted[0] > accepted[2] > 10 and accepted[3] < 2
    assert min(spread[0], spread[3]) > 2 * spread[2]
    r_hat = {size: lesson["disagreement"](runs[..., 0]) for size, runs in lesson["short"].items()}
    assert r_hat[0.002] > 2 and r_hat[0.1] < 1.05


def test_the_stubs_are_not_done_and_the_solutions_pass(lesson):
    assert lesson["shown"].count("not done yet") == lesson["shown"].count("Correct.") == 2
