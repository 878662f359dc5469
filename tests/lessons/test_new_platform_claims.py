"""Each claim in the prose of lesson 10, on simulated cohorts at three seeds and on the real ones."""

import numpy as np
import pytest
from scipy.stats import rankdata

from course import run_lesson
from rankwise.lessons.exercises.platform_exercises import check_resemblance


def assert_claims(lesson):
    assert lesson["points"].nunique() == 1
    assert 0.3 < np.corrcoef(*lesson["levels"].values())[0, 1] < 0.95  # the platforms move the genes
    transfer = lesson["transfer"].mean()
    assert transfer["test samples as target"] > transfer["PairPanel, blind"] + 3 > 60
    without_groups, with_groups = lesson["people"]
    assert without_groups > 75 and with_groups < without_groups - 15
    by_target = lesson["by_target"].mean(axis=1)
    assert by_target.filter(like="only").mean() < by_target["both classes"] - 2
    assert lesson["changed_by_distortion"] == 0
    assert lesson["changed_by_centring"] > 0.2 * len(lesson["clinic"])
    assert set(lesson["checked"].table["predicted"]) == {"no call"}
    right, probability = lesson["on_noise"].T.to_numpy()
    assert right.min() > 0.9 and probability[1] < probability[0] - 0.1
    assert "Correct." in lesson["shown"] and "not done yet" in lesson["shown"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_with_no_downloads(seed):
    lesson = run_lesson("new_platform", seed=seed)
    assert lesson["source"] == "simulated"
    assert_claims(lesson)


@pytest.mark.slow
def test_on_real_cohorts(shared):
    lesson = run_lesson("new_platform", real=True)
    assert lesson["source"] == "prostate"
    assert_claims(lesson)


@pytest.mark.parametrize(
    ("usual", "ranks", "verdict"),
    [
        (lambda training: rankdata(training, axis=1).mean(axis=0), rankdata, "Correct"),
        (lambda training: training.mean(axis=0), np.asarray, "Not right yet"),  # values, not ranks
        (lambda training: np.argsort(training).mean(axis=0), np.argsort, "Not right yet"),  # sorted only once
        (lambda training: rankdata(training.mean(axis=0)), rankdata, "Not right yet"),  # the mean came first
    ],
)
def test_the_check_tells_right_from_wrong(capsys, usual, ranks, verdict):
    check_resemblance(lambda training, sample: np.corrcoef(usual(training), ranks(sample))[0, 1])
    assert capsys.readouterr().out.startswith(verdict)
