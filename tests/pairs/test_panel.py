import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info, threadpool_limits

from expression_data import simulated
from naive import panel as naive
from rankwise import datasets
from rankwise.pairs import PairPanel
from rankwise.pairs.folds import cross_validate, make_folds
from rankwise.pairs.svm import RankSVM
from rankwise.threads import one_blas_thread


@parametrize_with_checks([PairPanel()])
def test_is_a_scikit_learn_classifier(estimator, check):
    check(estimator)


def test_finds_the_planted_genes_in_the_right_direction():
    X, y = simulated()
    panel = PairPanel(max_genes=8).fit(X, y)
    assert set(panel.pairs_.higher) == {"g4", "g5", "g6", "g7"}
    assert set(panel.pairs_.lower) == {"g0", "g1", "g2", "g3"}
    assert set(panel.pairs_.votes) == {"class 1"}
    assert panel.score(*simulated(seed=1)) > 0.95


@pytest.mark.parametrize("max_genes", [2, 3, 10, 40])
def test_keeps_to_max_genes(max_genes):
    panel = PairPanel(max_genes).fit(*simulated(shift=1))
    assert 2 <= len(panel.genes_) <= max_genes and len(panel.pairs_) <= max_genes


@pytest.mark.parametrize("max_genes", [1, 41, 2.5, "ten"])
def test_refuses_a_bad_size(max_genes):
    with pytest.raises(ValueError, match="max_genes"):
        PairPanel(max_genes).fit(*simulated())


def test_the_card_can_be_worked_by_hand_with_ties_and_gaps():
    X, y = simulated(shift=1)
    X = X.round().mask(np.random.default_rng(0).random(X.shape) < 0.1)
    panel = PairPanel(missing="abstain").fit(X, y)
    rules = panel.pairs_[["higher", "lower", "weight"]].to_numpy()
    points = np.array([naive.points(sample, rules) for _, sample in X.iterrows()])
    threshold, slope = panel.cards_.iloc[0]
    np.testing.assert_allclose(panel.predict_proba(X)[:, 1], 1 / (1 + np.exp(-slope * (points - threshold))))
    assert list(panel.predict(X)) == list(np.where(points > threshold, "class 1", "class 0"))
    assert panel.score_card().points.tolist() == panel.pairs_.weight.tolist()
    assert f"{threshold:.2f}" in panel.decision()


def test_only_the_order_within_a_sample_counts():
    X, y = simulated(shift=1)
    bent = X.pow(np.linspace(0.5, 3, len(X)), axis=0).add(np.arange(len(X)), axis=0)
    panel = PairPanel().fit(X, y)
    pd.testing.assert_frame_equal(PairPanel().fit(bent, y).pairs_, panel.pairs_)
    np.testing.assert_array_equal(panel.predict_proba(bent[panel.genes_[::-1]]), panel.predict_proba(X))
    np.testing.assert_array_equal(panel.predict_proba(bent.iloc[3]), panel.predict_proba(X)[[3]])


def test_many_classes_of_six_with_constant_genes():
    (X, y), (unseen, truth) = simulated((6, 6, 6, 6), shift=4), simulated((20,) * 4, shift=4, seed=1)
    X.iloc[:, 100:] = unseen.iloc[:, 100:] = 8.0
    panel = PairPanel().fit(X, y)
    assert panel.score(unseen, truth) > 0.9
    assert all(len({*card.higher, *card.lower}) <= 10 for _, card in panel.pairs_.groupby("votes"))


def test_data_with_no_variation_gives_even_odds():
    panel = PairPanel().fit(np.ones((12, 30)), [0] * 8 + [1] * 4)
    np.testing.assert_allclose(panel.predict_proba(np.ones((1, 30))), 0.5, atol=0.05)


def test_calibration_removes_false_confidence_and_changes_no_class():
    (X, y), (unseen, _) = simulated((40, 40), 2000, shift=0), simulated((40, 40), 2000, shift=0, seed=1)
    careful, careless = PairPanel().fit(X, y), PairPanel(calibrate=False).fit(X, y)
    assert careful.predict_proba(unseen).max(axis=1).mean() < 0.62
    assert careless.predict_proba(unseen).max(axis=1).mean() > 0.65
    assert list(careful.predict(unseen)) == list(careless.predict(unseen))
    X, y = simulated()
    assert PairPanel().fit(X, y).predict_proba(X).max(axis=1).mean() > 0.85


def test_the_limit_on_threads_is_lifted_by_the_last_to_leave():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before, first, second = threads(), one_blas_thread(), one_blas_thread()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert threads() <= {1}
        second.__exit__(None, None, None)
        assert threads() == before


def balanced(method, study, folds):
    return (
        cross_validate({"": method}, study.expression, study.classes, folds, cache=False)
        .scores()
        .balanced.mean()
    )


def test_matches_the_svm_on_the_bundled_study():
    study = datasets.load_study("ALL")
    folds = make_folds(study.classes, repeats=2)
    assert balanced(PairPanel(calibrate=False), study, folds) > balanced(RankSVM(), study, folds)


def test_accuracy_on_the_fixed_folds(shared):
    peers = (
        pd.read_csv(shared / "expected" / "peer_accuracy.csv").set_index(["method", "set"]).balanced_accuracy
    )
    six, ours = ["alon", "chowdary", "golub", "gravier", "shipp", "singh"], pd.Series(dtype=float)
    for name in [*six, "khan"]:
        study = datasets.load_study(name)
        ours[name] = balanced(PairPanel(calibrate=False), study, study.samples.filter(like="fold_").T)
    assert ours[six].mean() > peers["switchBox k-TSP"][six].mean() + 1.5
    assert ours[six].mean() > peers["linear SVM"][six].mean() - 1  # a guard: it measures half a point below
    assert ours["khan"] > peers["linear SVM"]["khan"] - 3
