import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from naive import pair_rules as naive
from pair_studies import inner_folds, tied_studies, wide_study
from rankwise import datasets
from rankwise.pairs import KTSP, TSP
from rankwise.pairs.classifiers import search

pytestmark = pytest.mark.filterwarnings("ignore:Mean of empty slice")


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


@pytest.mark.parametrize("kind", ["noise", "levels", "counts", "switch", "hub", "hidden"])
@pytest.mark.parametrize(("k", "flip"), [(1, 0), (1, 1), (9, 0)])
def test_pruning_loses_no_pair(kind, k, flip):
    X, y = wide_study(kind)
    y = y ^ flip
    deltas, shifts = naive.all_deltas(X, y).round(10), naive.shifts(X, y)
    gaps = np.abs(shifts[:, None] - shifts)
    for rule in KTSP(k=k, candidates=None).fit(X, y).pairs_.itertuples():
        assert deltas[rule.higher, rule.lower] == deltas.max()
        assert gaps[rule.higher, rule.lower] == pytest.approx(gaps[deltas == deltas.max()].max())
        deltas[[rule.higher, rule.lower]] = deltas[:, [rule.higher, rule.lower]] = -1


@pytest.mark.parametrize(
    ("kind", "gaps"), [("levels", 0.1), ("levels", 0.4), ("noise", 0.3), ("counts", 0.2)]
)
def test_pruning_loses_no_pair_among_gaps(kind, gaps):
    X, y = wide_study(kind)
    X[np.random.default_rng(0).random(X.shape) < gaps] = np.nan
    X = X[:, naive.usable(X, y)]
    seen = [sum(~np.isnan(row[:, None] - row) for row in X[y == c]) for c in (0, 1)]
    share = [sum(row[:, None] > row for row in X[y == c]) / seen[c].clip(1) for c in (0, 1)]
    deltas = np.abs(share[0] - share[1]) * np.minimum(seen[0] / 37, seen[1] / 21)
    model = KTSP(k=9, candidates=None, missing="abstain").fit(X, y)
    for rule, delta in zip(model.pairs_.itertuples(), model.deltas_, strict=True):
        assert delta == pytest.approx(deltas.max()) == deltas[rule.higher, rule.lower]
        deltas[[rule.higher, rule.lower]] = deltas[:, [rule.higher, rule.lower]] = -1


def test_of_equal_pairs_the_first_wins():
    X, y = wide_study("noise")
    X[:, [700, 30, 400]], X[:, [900, 20]] = np.where(y, 99, 50)[:, None], 70
    assert TSP().fit(X, y).genes_ == [30, 20]


def test_a_gene_that_is_off_in_one_class_still_classifies():
    X, y = wide_study("switch")
    X, y = X[20:], y[20:]  # the class that ties is now the smaller, so the fallback would be wrong
    for classes in (y, 1 - y):
        model = TSP().fit(X[:, :801], classes)
        assert (model.outcomes(X[y == 0, :801]) == 0).all() and model.score(X[:, :801], classes) == 1
        assert KTSP(candidates=None, max_k=1).fit(X[:, :801], classes).k_accuracy_[1] == 1


def test_threads_change_nothing(monkeypatch):
    X, y = wide_study("counts")
    alone = KTSP(k=5, candidates=None, n_jobs=1).fit(X, y)
    monkeypatch.setattr(search, "COMPARISONS_PER_CALL", 3_000_000)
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


@pytest.mark.parametrize("choose_k", ["cv", "training"])
@pytest.mark.parametrize("floor", [-9, 0.5])
def test_k_is_the_smallest_with_the_best_accuracy(choose_k, floor):
    X, y = wide_study("noise")
    X[:, :30] += np.outer(y - 0.5, np.resize([1, -1], 30))
    X, people = X.clip(floor), np.arange(len(y)) // 2
    everyone = np.ones(len(y), bool)
    splits = (
        [(~held, held) for held in inner_folds(y, 5, people)] if choose_k == "cv" else [(everyone, everyone)]
    )
    right = {
        k: sum(
            (KTSP(k, 20).fit(X[train], y[train]).predict(X[test]) == y[test]).sum() for train, test in splits
        )
        for k in (1, 3, 5, 7, 9)
    }
    model = KTSP(candidates=20, choose_k=choose_k).fit(X, y, groups=people)
    assert (model.k_accuracy_ * len(y)).round().to_dict() == right
    assert 1 < len(model.pairs_) == model.k_ == max(right, key=right.get)


def test_k_stays_odd_when_the_genes_run_out():
    X, y = wide_study("noise")
    X[:, :8] += np.outer(y - 0.5, np.resize([1, -1], 8))
    model = KTSP().fit(X[:, :8], y)
    assert len(model.pairs_) == model.k_ == 3 and model.k_accuracy_.loc[3:].nunique() == 1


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
        (TSP(), (12, 2_000_000), r"too many to search.*candidates=\d+"),
        (KTSP(k=5), (6, 9), "k=5 needs 10 genes"),
        (KTSP(k=2), (6, 9), "k must be odd"),
        (KTSP(choose_k="test"), (6, 9), "`choose_k` must be"),
    ],
)
def test_searches_that_cannot_be_done_are_refused(model, shape, message):
    with pytest.raises(ValueError, match=message):
        model.fit(np.zeros(shape, np.float32), np.arange(shape[0]) % 2)
