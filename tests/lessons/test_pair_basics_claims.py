"""The claims of lesson 05 on pairs. Its default study is bundled, so it is the real data too."""

import pytest

from course import run_lesson

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("seed", range(3))
def test_the_claims_hold(seed):
    lesson = run_lesson("pair_basics", seed=seed)
    tsp, X, y = lesson["tsp"], lesson["X"], lesson["y"]
    assert (tsp.predict(lesson["distorted"]) == tsp.predict(X)).all()
    assert lesson["tried"]["delta"].max() == pytest.approx(tsp.deltas_[0])
    found = lesson["compiled"](lesson["one"], lesson["other"])
    assert found == pytest.approx(lesson["pairs"].TSP().fit(lesson["some"], y).deltas_[0])

    # Most of the gap between TSP and TSN is the filter's, which drops the pair's reference gene.
    accuracy = lesson["held_out"]["accuracy"]
    assert accuracy["TSP"] - accuracy["TSP with TSN's filter"] > (accuracy["TSP"] - accuracy["TSN"]) / 2 > 5
    shifts = (X[tsp.genes_].groupby(y).mean().diff().iloc[-1] / X[tsp.genes_].std()).abs()
    assert list(lesson["kept"]) == [shifts.idxmax()] and shifts.min() < shifts.max() / 2

    faked, fair = lesson["trials"].mean()
    assert faked > 75 and abs(fair - 50) < 6
    assert lesson["effects"]["One probe brighter"]["share in which the rule holds"] > 0.9
    assert lesson["changed"]["by sample"] == 0 < lesson["changed"]["by gene"]
    assert lesson["trained"] > lesson["tested"] + 15 and abs(lesson["tested"] - 50) < 8
    assert lesson["shown"].count("not done yet") == lesson["shown"].count("Correct.") == 1
