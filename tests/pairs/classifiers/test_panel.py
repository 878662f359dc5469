import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info, threadpool_limits

from expression_data import simulated
from naive import panel as naive
from rankwise import datasets
from rankwise.pairs import PairPanel, within_sample_ranks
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


def test_the_score_card_alone_gives_the_probabilities_of_many_classes():
    X, y = simulated((12, 12, 12), shift=1.5)
    panel = PairPanel().fit(X, y)
    scores = [
        card.slope.iloc[0]
        * (naive.points(X.iloc[0], card[["higher", "lower", "points"]].to_numpy()) - card.threshold.iloc[0])
        for _, card in panel.score_card().groupby("toward")
    ]
    np.testing.assert_allclose(panel.predict_proba(X)[0], np.exp(scores) / np.exp(scores).sum())
    assert set(panel.pairs_.weight) <= {1, 2, 3, 4, 5} and panel.pairs_.votes.value_counts().max() <= 20


def test_groups_keep_the_probabilities_honest_on_noise():
    sure = {"grouped": [], "ungrouped": []}
    for seed in range(8):
        rng, people = np.random.default_rng(seed), np.repeat(np.arange(20), 4)
        X = rng.normal(size=(20, 500))[people] + 0.7 * rng.normal(size=(80, 500))  # too far apart for copies
        for name, groups in {"grouped": people, "ungrouped": None}.items():
            panel = PairPanel().fit(X, people % 2, groups=groups)
            sure[name].append(panel.predict_proba(rng.normal(size=(100, 500))).max(axis=1) > 0.9)
    assert np.mean(sure["grouped"]) <= 0.02 < np.mean(sure["ungrouped"])


def test_a_class_of_one_person_gives_modest_probabilities_and_a_note():
    X, y = simulated((8, 4))
    panel = PairPanel().fit(X, y, groups=[*range(8), 8, 8, 8, 8])
    assert panel.predict_proba(X).max() < 0.8 and "too few people" in panel.notes_[0]


def test_a_cohort_that_is_rich_in_one_class_does_not_pass_for_it():
    X, y = simulated((60, 60), shift=1.2)
    cohorts = np.repeat(["a", "b", "a", "b"], [50, 10, 10, 50])
    batch = [f"g{at}" for at in range(100, 110)]
    X.loc[cohorts == "b", batch] += np.repeat([4, -4], 5)
    assert set(PairPanel().fit(X, y).genes_) & set(batch)
    assert not set(PairPanel().fit(X, y, cohorts=cohorts).genes_) & set(batch)


def test_rows_of_shared_ranks_give_the_same_card():
    (X, y), rows, cohorts = simulated(shift=1), np.arange(40) % 5 < 4, np.arange(40) % 3
    alone = PairPanel().fit(X[rows].to_numpy(), y[rows], cohorts=cohorts[rows])
    shared = PairPanel().fit_ranked(within_sample_ranks(X), y, cohorts=cohorts, rows=rows)
    pd.testing.assert_frame_equal(shared.score_card(), alone.score_card())


def two_platforms(seed):
    """Forty genes follow the class, and the second platform moves each gene by its own amount."""
    rng, y = np.random.default_rng(seed), np.arange(60) % 2
    means = rng.normal(8, 2, 300) + np.outer(y, np.r_[[1.5, -1.5] * 20, np.zeros(260)])
    X, new = (pd.DataFrame(rng.normal(means, 0.8)).add_prefix("ENSG0") for _ in range(2))
    return X, y, new + rng.normal(0, 2, 300)


def test_a_target_of_other_samples_mends_a_shifted_platform():
    blind, adapted = [], []
    for X, y, new in map(two_platforms, range(4)):
        blind.append(PairPanel(calibrate=False).fit(X, y).score(new[20:], y[20:]))
        adapted.append(PairPanel(calibrate=False).fit(X, y, target=new[:20]).score(new[20:], y[20:]))
    assert np.mean(adapted) > 0.93 > np.mean(blind) + 0.05


def test_a_target_is_matched_by_name_and_its_useless_genes_and_samples_are_left_out():
    X, y, new = two_platforms(0)
    target = new.clip(lower=0).iloc[:, 10:]
    target.iloc[:, :10], target.iloc[5:, 10:20], target.iloc[0], target.iloc[1] = 0, np.nan, np.nan, 0
    panel = PairPanel().fit(X, y, target=target)
    assert not set(panel.genes_) & set(X.columns[:30]) and "58 unlabelled" in panel.notes_[-1]
    respelt = target.rename(columns=lambda gene: f"{gene.lower()}.7").iloc[:, ::-1]
    again = PairPanel().fit(X, y, target=respelt)
    pd.testing.assert_frame_equal(again.score_card(), panel.score_card())
    assert list(again.predict(respelt[2:])) == list(panel.predict(target[2:]))


def test_a_target_may_be_one_sample_or_an_array():
    X, y, new = two_platforms(0)
    one = PairPanel().fit(X, y, target=new.iloc[0])
    same = PairPanel().fit(X.to_numpy(), y, target=new[:1].to_numpy())
    assert one.genes_ == list(X.columns[same.genes_])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda new: new.T, "measures 0 of the genes"),
        (lambda new: new * np.nan, "measures 0 of the genes"),
        (lambda new: new.to_numpy()[:, 1:], "299 genes"),
        (lambda new: new.assign(kind="tumour"), "target must hold numbers.*kind"),
        (lambda new: new[:0], "0 sample"),
    ],
)
def test_refuses_a_bad_target(spoil, message):
    X, y, new = two_platforms(0)
    with pytest.raises(ValueError, match=message):
        PairPanel().fit(X, y, target=spoil(new))


def test_genes_that_always_count_zero_stay_off_the_card_though_depth_follows_the_class():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    means = np.tile(np.r_[np.full(300, 0.7), np.full(300, 50), np.zeros(600)], (60, 1))
    means[:, 300:320] *= 1.3 ** np.outer(y, [1, -1] * 10)
    counts = rng.poisson(means * (1 + 4 * y[:, None]))
    assert max(PairPanel().fit(counts, y).genes_) < 600


def test_centred_genes_are_noted():
    X, y = simulated()
    assert PairPanel().fit(X, y).notes_ == []
    assert "centred" in PairPanel().fit(X - X.mean(), y).notes_[0]
    assert "In the target" in PairPanel().fit(X, y, target=X - X.mean()).notes_[-1]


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


@pytest.mark.slow
def test_matches_the_svm_on_the_bundled_study():
    study = datasets.load_study("ALL")
    folds = make_folds(study.classes, repeats=2)
    assert balanced(PairPanel(calibrate=False), study, folds) > balanced(RankSVM(), study, folds)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("names", "least"),
    [
        ("alon golub gravier shipp singh", 87),
        ("multiclass/leukaemia_subtypes multiclass/ovary multiclass/prostate_yu multiclass/sarcoma", 81),
    ],
)
def test_accuracy_on_a_fixed_split_does_not_slip(shared, names, least):
    studies = map(datasets.load_study, names.split())
    assert (
        np.mean([balanced(PairPanel(calibrate=False), own, [own.samples.fold_1]) for own in studies]) > least
    )


@pytest.mark.slow
def test_a_card_from_arrays_holds_on_counts(shared):
    old, new = (datasets.load_study(f"cohorts/breast_er/{name}") for name in ("vdx", "tcga_rnaseq"))
    panel = PairPanel().fit(old.expression, old.classes, target=new.expression[:20])
    assert panel.score(new.expression[20:], new.classes[20:]) > 0.87
