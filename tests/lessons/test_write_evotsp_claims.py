"""The claims of the lesson that writes EvoTSP out."""

import nbformat
import numpy as np
import pytest

from course import run_lesson
from rankwise import pairs
from rankwise.reports.notebooks import course, tags


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_claims_hold(seed):
    lesson = run_lesson("write_evotsp", seed=seed)
    X, y, alpha = lesson["X"], lesson["y"], lesson["alpha"]
    selected, unselected = lesson["runs"].values()
    for individual in [lesson["mine"], *selected[5][0][:10], *selected[-1][0][:10]]:
        assert lesson["fitness"](individual, alpha) == pytest.approx(pairs.EvoTSP().fitness(individual, X, y))
    assert (lesson["distance"] < 3).all() and (lesson["errors"] < 0.015).to_numpy().all()

    assert np.mean(lesson["after"]) > np.mean(lesson["before"]) and set(lesson["parents"]) < set(
        lesson["start"]
    )
    assert lesson["outcomes"]["less fit"] > 500
    assert selected[-1][1].mean() > max(selected[0][1].mean(), unselected[-1][1].mean()) + 0.05
    assert (np.diff([scores.max() for _, scores in selected]) >= 0).all()
    rules = [[rule[:2] for one in selected[at][0] for rule in one] for at in (0, -1)]
    assert len(set(rules[0])) > 0.95 * len(rules[0]) and len(set(rules[1])) < 0.6 * len(rules[1])

    ends = [lesson["evolve"](60, 100, price, seed)[-1] for price in (0, 0.03)]
    low, high = (len(individuals[scores.argmax()]) for individuals, scores in ends)
    assert low > high == 1
    *evolved, top = (fitness for fitness, _ in lesson["ends"].values())
    assert top > np.median(evolved) and len({frozenset(model.genes_) for model in lesson["finished"]}) == 5
    assert lesson["left"][1] < lesson["left"][0] / 10
    assert lesson["shown"].count("not done yet") == lesson["shown"].count("Correct.") == 1


def test_the_algorithm_has_about_60_lines_and_does_not_call_the_library():
    cells = nbformat.read(course()["write_evotsp"].path, 4).cells
    code = "\n".join(cell.source for cell in cells if "algorithm" in tags(cell))
    assert 50 <= len(list(filter(None, code.splitlines()))) <= 70 and "pairs." not in code
