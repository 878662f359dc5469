import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from naive import pair_rules as naive
from rankwise import datasets
from rankwise.pairs import KTSP, TSP, TST, search
from rankwise.pairs.base import inner_folds

pytestmark = pytest.mark.filterwarnings("ignore:Mean of empty slice")


@st.composite
def tied_studies(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    y = rng.permutation(np.repeat([0, 1], [draw(st.sampled_from([1, 3, 16, 17, 70])) for _ in range(2)]))
    X = rng.integers(0, draw(st.sampled_from([1, 2, 4, 1000])), (len(y), draw(st.integers(6, 9)))) * 1.0
    X[rng.random(X.shape) < draw(st.sampled_from([0, 0, 0.2]))] = np.nan
    assume(len(naive.usable(X, y)) >= 6)
    return X, y


@given(tied_studies())
def test_each_pair_is_the_best_of_those_left(study):
    X, y = study
    model = KTSP(k=3, candidates=None, missing="abstain").fit(X, y)
    left = naive.pair_scores(X, y, naive.usable(X, y))
    for rule, delta in zip(model.pairs_.itertuples(), model.deltas_, strict=True):
        best = max(left.values())
        assert left[rule.higher, rule.lower] == (best[0], pytest.approx(best[1], abs=2e-4))
        assert delta == pytest.approx(naive.delta(X, y, rule.higher, rule.lower) * (1 if rule.votes else -1))
        left = {pair: score for pair, score in left.items() if not {rule.higher, rule.lower} & set(pair)}
    assert TSP(missing="abstain").fit(X, y).genes_ == model.genes_[:2]


@given(tied_studies())
def test_the_triplet_is_the_best(study):
    X, y = study
    model = TST(candidates=None, missing="abstain").fit(X, y)
    scores = naive.triplet_scores(X, y, naive.usable(X, y))
    best = max(scores.values())
    assert scores[tuple(model.genes_)] == (best[0], pytest.approx(best[1], abs=2e-4))
    assert model.distance_ == pytest.approx(best[0])


def test_a_triplet_predicts_the_class_in_which_the_order_is_more_frequent():
    X = pd.DataFrame([[3, 2, 1]] * 3 + [[1, 3, 2]] * 2 + [[1, 3, 2], [2, 1, 3]], columns=list("abc"))
    model = TST(missing="abstain").fit(X, ["big"] * 5 + ["small"] * 2)
    assert model.orders_.loc["b > c > a"].tolist() == [0.4, 0.5]
    new = pd.DataFrame([[9, 5, 1], [0, 9, 5], [5, 1, 9], [5, 9, 1], [np.nan, 9, 5]], columns=list("abc"))
    assert model.predict(new).tolist() == ["big", "small", "small", "big", "big"]
    assert "If c > a > b (B1), predict small." in model.rules({"b": "B1"})


def wide_study(kind):
    rng, y = np.random.default_rng(4), np.repeat([0, 1], [37, 21])
    X = rng.normal(size=(58, 1100))
    if kind == "levels":
        X += rng.normal(0, 5, 1100) + y[:, None] * rng.normal(0, 0.6, 1100)
    if kind == "counts":
        X = rng.poisson(np.exp(rng.normal(-2, 2, 1100) + y[:, None] * rng.normal(0, 0.5, 1100))) * 1.0
    if kind == "hub":  # every best pair has the same gene, and thousands tie
        X[:, 700] = np.where(y, 99, -99)
    if kind == "hidden":  # two genes whose own ranks say nothing, and which share a byte
        X[:, 900] = X[:, 40] + np.where(y, 1e-9, -1e-9)
    return X, y


@pytest.mark.parametrize("kind", ["noise", "levels", "counts", "hub", "hidden"])
@pytest.mark.parametrize("k", [1, 9])
def test_pruning_loses_no_pair(kind, k):
    X, y = wide_study(kind)
    deltas, shifts = naive.all_deltas(X, y).round(10), naive.shifts(X, y)
    gaps = np.abs(shifts[:, None] - shifts)
    for rule in KTSP(k=k, candidates=None).fit(X, y).pairs_.itertuples():
        assert deltas[rule.higher, rule.lower] == deltas.max()
        assert gaps[rule.higher, rule.lower] == pytest.approx(gaps[deltas == deltas.max()].max())
        deltas[[rule.higher, rule.lower]] = deltas[:, [rule.higher, rule.lower]] = -1


def test_pruning_loses_no_pair_among_gaps():
    X, y = wide_study("levels")
    X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    seen = [sum(~np.isnan(row[:, None] - row) for row in X[y == c]) for c in (0, 1)]
    above = [sum(row[:, None] > row for row in X[y == c]) for c in (0, 1)]
    deltas = np.abs(above[0] / seen[0] - above[1] / seen[1]) * np.minimum(seen[0] / 37, seen[1] / 21)
    assert TSP(missing="abstain").fit(X, y).deltas_[0] == pytest.approx(deltas.max())


def test_threads_change_nothing(monkeypatch):
    X, y = wide_study("counts")
    alone = KTSP(k=5, candidates=None, n_jobs=1).fit(X, y)
    monkeypatch.setattr(search, "COMPARISONS_A_CALL", 3_000_000)
    pd.testing.assert_frame_equal(KTSP(k=5, candidates=None, n_jobs=3).fit(X, y).pairs_, alone.pairs_)


def test_more_genes_than_sixteen_bits_can_rank():
    X, y = np.random.default_rng(0).normal(size=(48, 66_000)), np.arange(48) % 2
    X[:, 65_990] = np.where(y, 50, 9)
    X[:, 40_000] = np.where(y, 9, 50)
    assert TSP().fit(X, y).genes_ == [65_990, 40_000]


def test_candidates_are_the_best_genes_by_wilcoxon():
    X, y = wide_study("levels")
    scores = naive.pair_scores(X, y, naive.filtered(X, y, 10))
    assert scores[tuple(TSP(candidates=10).fit(X, y).genes_)] == max(scores.values())
    scores = naive.triplet_scores(X, y, naive.filtered(X, y, 8))
    assert scores[tuple(TST(candidates=8).fit(X, y).genes_)] == max(scores.values())


@pytest.mark.parametrize("choose_k", ["cv", "training"])
def test_k_is_the_smallest_with_the_best_accuracy(choose_k):
    X, y = wide_study("noise")
    X[:, :30] += np.outer(y - 0.5, np.resize([1, -1], 30))
    everyone = np.ones(len(y), bool)
    splits = [(~held, held) for held in inner_folds(y)] if choose_k == "cv" else [(everyone, everyone)]
    right = {
        k: sum(
            (KTSP(k, 20).fit(X[train], y[train]).predict(X[test]) == y[test]).sum() for train, test in splits
        )
        for k in (1, 3, 5, 7, 9)
    }
    model = KTSP(candidates=20, choose_k=choose_k).fit(X, y)
    assert (model.k_accuracy_ * len(y)).round().to_dict() == right
    assert 1 < len(model.pairs_) == model.k_ == max(right, key=right.get)


def test_switchboxs_seven_pairs(shared):
    study = datasets.load_study("mammaprint")
    train = study.samples["split"] == "train"
    model = KTSP(k=7, candidates=None).fit(study.expression[train], study.classes[train])
    expected = pd.read_csv(shared / "expected" / "switchbox_mammaprint_pairs.csv")
    columns = ["higher", "lower", "votes"]
    assert model.pairs_[columns].to_numpy().tolist() == expected[columns].to_numpy().tolist()
    np.testing.assert_allclose(model.deltas_, expected["score"], atol=1e-5)


@pytest.mark.parametrize(
    ("model", "shape", "message"),
    [
        (TST(candidates=None), (6, 20_000), "triplets, too many to search.*candidates=200"),
        (TSP(), (12, 2_000_000), r"too many to search.*candidates=\d+"),
        (KTSP(k=5), (6, 9), "k=5 needs 10 genes"),
        (KTSP(k=2), (6, 9), "k must be odd"),
        (KTSP(choose_k="test"), (6, 9), "choose_k must be"),
        (TST(), (6, 2), "TST needs 3 genes"),
    ],
)
def test_searches_that_cannot_be_done_are_refused(model, shape, message):
    with pytest.raises(ValueError, match=message):
        model.fit(np.zeros(shape, np.float32), np.arange(shape[0]) % 2)
