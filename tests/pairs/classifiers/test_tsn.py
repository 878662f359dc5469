import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

from naive import pair_rules as naive
from pair_studies import inner_folds, tied_studies, wide_study
from rankwise.pairs import TSN, TSP, TST
from rankwise.pairs.classifiers import tsn

pytestmark = pytest.mark.filterwarnings("ignore:Mean of empty slice")


@pytest.mark.parametrize("n", [2, 3, 4])
@settings(max_examples=15)
@given(tied_studies())
def test_the_group_is_the_best(n, study):
    X, y = study
    model = TSN(n, candidates=None, missing="abstain").fit(X, y)
    scores = naive.group_scores(X, y, naive.usable(X, y), n)
    best = max(scores.values())
    assert scores[tuple(model.genes_)] == (best[0], pytest.approx(best[1], abs=2e-4))
    assert model.delta_ == pytest.approx(best[0] / 2)
    if not np.isnan(X).any():
        assert (model.orders_[0] - model.orders_[1]).abs().sum() == pytest.approx(best[0])


def test_two_genes_are_tsp_and_three_are_tst():
    X, y = wide_study("levels")
    for n, relative in ((2, TSP(candidates=30)), (3, TST(candidates=30))):
        model = TSN(n, candidates=30).fit(X, y)
        assert set(model.genes_) == set(relative.fit(X, y).genes_)
        assert (model.predict(X) == relative.predict(X)).all()
    assert relative.distance_ == 2 * model.delta_


def test_the_filter_and_pauses_for_ctrl_c(monkeypatch):
    X, y = wide_study("levels")
    monkeypatch.setattr(tsn, "COMPARISONS_PER_CALL", 2500)
    scores = naive.group_scores(X, y, naive.filtered(X, y, 8), 3)
    assert scores[tuple(TST(candidates=8).fit(X, y).genes_)] == max(scores.values())


def test_n_is_the_smallest_with_the_best_accuracy_in_inner_folds():
    X = np.random.default_rng(0).normal(size=(120, 8))
    y, people = (X[:, 0] > X[:, 1]) ^ (X[:, 2] > X[:, 3]), np.arange(120) // 2  # only four genes can tell
    folds = inner_folds(y * 1, 5, people)
    right = {n: sum(TSN(n).fit(X[~f], y[~f]).score(X[f], y[f]) * f.mean() for f in folds) for n in (2, 3, 4)}
    model = TSN().fit(X, y, groups=people)
    assert model.n_accuracy_.to_dict() == pytest.approx(right)
    assert model.n_ == 4 and model.genes_ == [0, 1, 2, 3] and len(model.rules()) == 24
    assert TSN().fit(X, X[:, 4] > X[:, 6]).genes_ == [4, 6]


def test_with_one_person_in_a_class_the_smallest_n_is_used():
    X, y = np.random.default_rng(0).normal(size=(20, 6)), np.arange(20) < 6
    model = TSN().fit(X, y, groups=np.arange(20).clip(5))
    assert model.n_ == 2 and TSN(4).fit(X, y).score(X, y) > model.score(X, y)


def test_a_triplet_predicts_the_class_in_which_the_order_is_more_frequent():
    X = pd.DataFrame([[3, 2, 1]] * 3 + [[1, 3, 2]] * 2 + [[1, 3, 2], [2, 1, 3]], columns=list("abc"))
    model = TST(missing="abstain").fit(X, ["big"] * 5 + ["small"] * 2)
    assert model.orders_.loc["b > c > a"].tolist() == [0.4, 0.5]
    new = pd.DataFrame([[9, 5, 1], [0, 9, 5], [5, 1, 9], [5, 9, 1], [np.nan, 9, 5]], columns=list("abc"))
    assert model.predict(new).tolist() == ["big", "small", "small", "big", "big"]
    assert "If c > a > b (B1), predict small." in model.rules({"b": "B1"})


@pytest.mark.parametrize(
    ("model", "genes", "message"),
    [
        (TST(candidates=None), 20_000, "too many to search.*is 3,107.*candidates=100"),
        (TSN(2, candidates=None), 20_000, "too many to search"),
        (TSN(candidates=None), 1000, "too many to search.*is 416"),
        (TSN(5), 9, "`n` must be"),
        (TST(), 2, "TST needs 3 genes"),
    ],
)
def test_searches_that_cannot_be_done_are_refused(model, genes, message):
    with pytest.raises(ValueError, match=message):
        model.fit(np.zeros((6, genes)), np.arange(6) % 2)
