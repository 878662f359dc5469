import numpy as np
import pandas as pd
import pytest

from naive import pair_rules as naive
from pair_studies import study
from rankwise.pairs import KTSP, TSPDT, load_rules, save_rules


@pytest.mark.parametrize(("seed", "depth", "min_samples"), [(0, 3, 3), (1, 2, 1), (2, 1, 3), (3, 5, 8)])
def test_the_tree_equals_its_twin(seed, depth, min_samples):
    (X, y), (new, _) = study(150, 14, effect=0.4, seed=seed), study(200, 14, seed=9)
    twin = naive.tree(X, y, lambda X, y: KTSP(max_k=3).fit(X, y).predict, depth, min_samples)
    model = TSPDT(depth, min_samples, max_k=3).fit(X, y)
    assert model.predict(new).tolist() == [twin(row) for row in new]


def nested(seed):
    """One pair finds the first subtype of the ill, and only among the rest does another find the second."""
    X = pd.DataFrame(np.random.default_rng(seed).normal(size=(200, 6)), columns=list("abcdef"))
    return X, np.where((X["a"] > X["b"]) | (X["c"] > X["d"]), "ill", "well")


def test_a_tree_learns_what_a_vote_cannot(tmp_path):
    model, (X, y) = TSPDT().fit(*nested(0)), nested(1)
    assert KTSP().fit(*nested(0)).score(X, y) < 0.9 and model.score(X, y) == 1
    save_rules(model, tmp_path / "rules.json")
    loaded = load_rules(tmp_path / "rules.json")
    assert loaded.rules() == model.rules() and loaded.score(X, y) == 1


def test_rules_in_words():
    assert TSPDT(max_k=1).fit(*nested(0)).rules({"a": "A1"}) in [
        [
            f"Node 0: if {first}, go to node 1; otherwise predict ill.",
            f"Node 1: if {second}, predict well; otherwise predict ill.",
        ]
        for first, second in (("b > a (A1)", "d > c"), ("d > c", "b > a (A1)"))
    ]


def test_a_tie_stops_a_sample_at_the_class_of_those_that_stopped_there():
    X, y = np.zeros((30, 2)), np.arange(30) < 20
    X[:20, 0] = 5
    assert TSPDT().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("seed", range(3))
def test_samples_that_gaps_stop_in_training_do_not_change_a_nodes_class(seed):
    rng, y = np.random.default_rng(seed), np.arange(60) % 2
    X = np.where(rng.random((60, 8)) < 0.42, np.nan, rng.normal(size=(60, 8)))
    model = TSPDT(max_depth=9, min_samples=1, missing="abstain").fit(X, y)
    assert model.predict(X * np.nan).tolist() == [model.fallback_] * 60


@pytest.mark.parametrize("setting", [{"max_depth": 0}, {"min_samples": 0}, {"max_k": 0}], ids=str)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        TSPDT(**setting).fit(*study())
