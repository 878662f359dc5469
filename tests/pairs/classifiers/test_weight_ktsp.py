from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

from naive import pair_rules as naive
from pair_studies import tied_studies
from rankwise.pairs import KTSP, WeightKTSP, load_rules, save_rules


@settings(max_examples=20)
@given(tied_studies())
def test_each_pair_and_its_ratio_are_the_best_of_those_left(study):
    X, y = study
    model = WeightKTSP(k=3, candidates=None, missing="abstain").fit(X, y)
    left = {pair: naive.best_ratio_delta(X, y, *pair) for pair in combinations(naive.usable(X, y), 2)}
    for rule, delta in zip(model.pairs_.itertuples(), model.deltas_, strict=True):
        assert delta == pytest.approx(max(left.values()))
        if delta:
            own = naive.ratio_delta(X, y, rule.higher, rule.lower, rule.ratio)
            assert own == pytest.approx(delta if rule.votes else -delta)
        left = {pair: score for pair, score in left.items() if not {rule.higher, rule.lower} & set(pair)}


def planted(seed):
    """Gene a is always above b: 2 times in one class and 4 times in the other. Samples differ in scale."""
    rng, y = np.random.default_rng(seed), np.array(["low", "high"] * 30)
    X = pd.DataFrame(rng.lognormal(0, 1, (60, 6)), columns=list("abcdef"))
    X["a"] = X["b"] * np.where(y == "high", 4, 2) * rng.uniform(0.9, 1.1, 60)
    return X.mul(rng.lognormal(0, 3, 60), axis=0), y


def test_a_ratio_separates_what_no_order_can(tmp_path):
    model, (X, y) = WeightKTSP().fit(*planted(0)), planted(1)
    assert KTSP().fit(*planted(0)).score(X, y) < 0.8 and model.score(X, y) == 1
    assert model.k_accuracy_[1] == 1 and 2.6 < model.pairs_["ratio"][0] < 3
    assert model.rules() == [f"If a is above {model.pairs_['ratio'][0]:.4g} × b, vote high; otherwise low."]
    save_rules(model, tmp_path / "rules.json")
    assert load_rules(tmp_path / "rules.json").rules() == model.rules()


def test_rescaling_samples_changes_nothing_even_among_ties():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    X = rng.integers(1, 4, (40, 12))
    rescaled = WeightKTSP(k=5).fit(X * rng.uniform(1, 9, (40, 1)), y)
    assert rescaled.rules() == WeightKTSP(k=5).fit(X, y).rules()


def test_of_equal_deltas_the_wider_difference_wins():
    X, y = planted(0)
    X["e"] = X["f"] * np.where(y == "high", 1, 2.1)
    assert WeightKTSP(k=1).fit(X, y).genes_ == ["e", "f"]


def test_what_has_no_ratio_is_refused():
    X, y = planted(0)
    with pytest.raises(ValueError, match=r"Negative values.*2\*\*X"):
        WeightKTSP().fit(np.log2(X), y)
    with pytest.raises(ValueError, match="Negative values"):
        WeightKTSP().fit(X, y).predict(np.log2(X))
    with pytest.raises(ValueError, match="ranks do not keep"):
        WeightKTSP().fit_ranked(X.rank(axis=1), y)
    with pytest.raises(ValueError, match="limit on `candidates`.*1,000"):
        WeightKTSP(candidates=None).fit(np.ones((60, 1001)), y)
