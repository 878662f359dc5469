"""What lesson 01 says is what its numbers show. It uses no real data."""

import re

import numpy as np
import pytest

from course import run_lesson
from rankwise.lessons import verdicts

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=[0, 1, 2])
def made(request):
    return run_lesson("toxpi_basics", seed=request.param)


def test_the_profiles_and_the_regression(made):
    best = made["possible"].min(axis=1)
    assert (best[list("BDE")] == 1).all() and best["C"] > 1 and best["F"] == 6
    assert (made["scaled"].loc["A"] > made["scaled"].loc["C"]).all()
    np.testing.assert_allclose(made["by_hand"], made["model"].scores)
    found = made["found"]
    np.testing.assert_allclose(found["by hand"], found["library"], atol=1e-3)
    np.testing.assert_allclose(found["true"], found["library"], atol=0.1)
    assert not made["before"].ranks.equals(made["after"].ranks.drop("G").rank())


def test_the_fitness(made):
    assert made["tiny"]["penalty"].sum() == made["small"].fitness_of([3, 2, 1])
    assert 1 < (made["small"].fitness_of(made["coarse"]) == 0).sum() < len(made["coarse"]) / 2
    assert made["ours"] == made["ordinal"].fitness_of(made["coarse"]).tolist()
    assert np.mean([start.fitness == 0 for start in made["starts"]]) > 0.5


def test_figure_4_and_its_words_count_the_same_children(made):
    children, shown = made["children"], made["shown"]
    counts = re.search(r"Children tried: (\d+); children kept: (\d+)", shown).groups()
    assert tuple(map(int, counts)) == (len(children) - 1, children.kept[1:].sum())
    assert f"{counts[0]} of the {counts[0]} children pass" in shown and verdicts.figure_4(children)["agrees"]
    assert f"steps taken: {len(made['ga'].path) - 1}" in shown


def test_the_headline_does_not_show_the_default_method_losing(made):
    mean = made["errors"].mean()
    assert mean.posterior < mean.ga < mean.ordinal
    assert (made["errors"].posterior > made["errors"].ga).any()
    assert (made["ga"].fitness_of(made["posterior"].posterior.draws) > 0).mean() > 0.1


def test_obvious_references_teach_little(made):
    obvious, near = ((made[name].fitness_of(made["fine"]) == 0).mean() for name in ("lucky", "close"))
    assert obvious > 0.7 and near < 0.05 and len(made["lucky"].path) == 1
    assert made["honest"].weight_interval().eval("high - low").min() > 0.5
    assert made["shown"].count("Correct.") == made["shown"].count("not done yet") == 2
