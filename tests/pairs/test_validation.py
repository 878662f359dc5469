import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from expression_data import simulated
from rankwise import pairs
from rankwise.drawing import as_png
from rankwise.pairs import PairPanel, cohorts, panel_plots, validation
from rankwise.pairs.validation import (
    MAJORITY,
    Permutations,
    permutation_test,
    shuffle_classes,
    validate,
)


def test_validation_of_a_clear_signal():
    result = validate(PairPanel(8), *simulated((24, 12), shift=5), sizes=(2, 4), folds=4, repeats=2)
    assert result.summary().balanced["PairPanel"] == 100
    assert result.summary().loc[MAJORITY, ["accuracy", "balanced"]].tolist() == pytest.approx([200 / 3, 50])
    assert result.confusion().to_numpy().tolist() == [[24, 0], [0, 12]]
    assert set(result.recurrence().index) == {f"g{at}" for at in range(8)}
    assert result.recurrence().max() == 100
    assert result.recurrence("pairs").sum() == 100 * 8
    assert result.by_size().index.tolist() == [2, 4]
    assert list(result.probabilities().idxmax(axis=1)) == list(result.predictions.truth)


@pytest.mark.slow
def test_noise_scores_near_chance_and_is_not_significant():
    X, y = simulated((40, 40), 1000, shift=0)
    assert 35 < validate(PairPanel(), X, y, folds=5, repeats=2).summary().balanced["PairPanel"] < 65
    test = permutation_test(PairPanel(), X, y, permutations=19)
    assert test.p_value > 0.05 and 45 < test.shuffled.mean() < 55
    assert permutation_test(PairPanel(), *simulated(), permutations=4).p_value == 1 / 5


def test_a_draw_counts_against_the_true_classes():
    assert Permutations(70, np.array([50, 70, 80.0])).p_value == 3 / 4


def test_shuffles_respect_groups():
    people, codes = np.repeat(np.arange(8), 2), np.array([0, 0, 0, 0, 1, 1, 1, 1, 0, 1, 0, 1, 0, 1, 0, 1])
    draws = np.array(
        [shuffle_classes(codes, people, 0 * people, np.random.default_rng(seed)) for seed in range(30)]
    )
    assert (draws[:, :8:2] == draws[:, 1:8:2]).all() and (draws[:, 8::2] != draws[:, 9::2]).all()
    assert (draws.sum(axis=1) == 8).all() and (np.ptp(draws, axis=0) == 1).all()


@pytest.mark.slow
def test_figures_show_any_name_as_text():
    X, y = simulated((6, 6, 6), 30)
    names = ["$x^$", "<b>x</b>", "_=1+1"]
    X, y = X.add_prefix("$^$"), y.map(dict(zip(y.unique(), names, strict=True)))
    panel = PairPanel().fit(X, y)
    result = validate(panel, X, y, sizes=(2,), folds=3, repeats=1)
    both = panel_plots.confusion_and_roc(result)
    assert [text.get_text().split()[0] for text in both.legends[0].texts] == sorted(names)
    others = (
        panel_plots.rule_map(panel, X, y),
        panel_plots.recurrence(result),
        panel_plots.accuracy_by_size(result),
    )
    assert all(as_png(figure).startswith(b"\x89PNG") for figure in (both, *others))


@pytest.mark.parametrize("model", [pairs.KTSP(3), pairs.TST(12), GaussianNB()], ids=type)
def test_any_classifier_is_validated_on_arrays_under_its_own_name(model):
    X, y = (part.to_numpy() for part in simulated((12, 12), 20, shift=5))
    result = validate(model, X, y, folds=3, repeats=2)
    assert result.summary().index[0] == type(model).__name__ and result.summary().balanced.iloc[0] > 85
    assert result.performance().estimate["overall", "balanced accuracy"] == pytest.approx(
        result.summary().balanced.iloc[0]
    )
    assert result.performance().estimate["class 1", "AUC"] > 85
    assert result.by_sample()["right (%)"].mean() == pytest.approx(result.summary().accuracy.iloc[0])
    assert permutation_test(model, X, y, permutations=4).p_value == 1 / 5


def test_reordered_series_are_aligned():
    X, y = simulated((12, 12), 20, shift=1)
    people = pd.Series(np.arange(24) // 2, X.index)
    mixed = y.sample(frac=1, random_state=0), people.sample(frac=1, random_state=1)
    plain, reordered = (validate(pairs.TSP(), X, *given, repeats=1) for given in ((y, people), mixed))
    assert reordered.predictions.equals(plain.predictions)
    assert (plain.people == people[plain.predictions["sample"]]).all()
    assert permutation_test(pairs.TSP(), X, *mixed, permutations=1).observed > 60


@pytest.mark.slow
def test_probabilities_on_people_of_noise_are_modest():
    rng, person = np.random.default_rng(0), np.repeat(np.arange(20), 4)
    noise = rng.normal(size=(20, 2000))[person] + 0.3 * rng.normal(size=(80, 2000))
    result = validate(PairPanel(), noise, person % 2, person, repeats=2)
    assert (result.probabilities().max(axis=1) > 0.9).mean() <= 0.02


def test_each_cohort_is_left_out_and_takes_its_people_along():
    seen = []

    class Watched(pairs.TSP):
        def fit(self, X, y, groups=None, cohorts=None):
            seen.append((set(cohorts), len(y), len(set(groups))))
            return super().fit(X, y, groups=groups)

    X, y = simulated((15, 15), 20, shift=6)
    cohort, people = np.tile(["a", "b", "c"], 10), np.r_[0, 0, 2:30]
    X.loc[cohort == "c"] *= -1
    result = validate(Watched(), X, y, people, cohorts=cohort)
    assert sorted(seen, key=lambda fit: sorted(fit[0])) == [
        ({"a", "b"}, 20, 19),
        ({"a", "c"}, 19, 19),
        ({"b", "c"}, 19, 19),
    ]
    assert result.by_cohort().loc["c", ["samples", "Watched"]].tolist() == [10, 0]
    survival = cohorts.rule_survival(pairs.TSP().fit(X[cohort != "c"], y[cohort != "c"]), X, y, cohort)
    assert survival.iloc[0].tolist() == [100, 100, -100, 2]


def test_a_batch_that_coincides_with_the_class_is_warned_of():
    X, y = simulated((15, 15), 20)
    with pytest.warns(validation.CohortWarning):
        result = validate(pairs.TSP(), X, y, cohorts=y, repeats=1)
    assert "coincides" in result.notes[0] and not result.cohorts
    facts = pd.DataFrame(
        {"Batch_ID": np.roll(y, 1), "plate": np.arange(30) % 3, "run": range(30), "label": y}
    )
    (warning,) = cohorts.batch_warnings(y, facts)
    assert "'Batch_ID'" in warning


def test_shuffles_stay_within_cohorts():
    codes, cohort = np.array([0, 0, 0, 1, 0, 1, 1, 1]), np.repeat([0, 1], 4)
    draws = np.array(
        [shuffle_classes(codes, np.arange(8), cohort, np.random.default_rng(at)) for at in range(30)]
    )
    assert (draws[:, :4].sum(axis=1) == 1).all() and (np.ptp(draws, axis=0) == 1).all()


@pytest.mark.parametrize(
    ("test", "setting"),
    [(permutation_test, {"permutations": 0}), (validate, {"folds": 1})],
)
def test_a_bad_setting_fails_before_any_fit(test, setting):
    class Untouched(pairs.TSP):
        def fit(self, X, y):
            pytest.fail("fitted")

    with pytest.raises(ValueError, match=next(iter(setting))):
        test(Untouched(), *simulated(), **setting)


def test_a_misspelt_rule_for_gaps_is_refused_though_there_are_none():
    with pytest.raises(ValueError, match="`missing` must be one of"):
        validate(pairs.TSP(missing="abstian"), *simulated())


@pytest.mark.parametrize(
    "name", ["TST-AUREA", "TSPDT", "Weight-k-TSP", "EvoTSP-filtered", "PairPanel", "SVM"]
)
def test_methods_are_validated_by_name_beside_k_tsp(name):
    X, y = simulated((12, 12), 30, shift=5)
    result = validate(name, X, y, folds=3, repeats=1, sizes=[2], yardsticks=["k-TSP"])
    assert result.summary().index.tolist() == [name, "k-TSP", validation.SVM, MAJORITY]
    assert result.summary().balanced[:3].min() > 85
    assert len(result.by_size()) == result.has_probabilities == (name == "PairPanel")
    assert permutation_test(name, X, y, permutations=2).p_value == 1 / 3


def test_five_classes_report_their_true_number_of_genes_and_no_k_tsp():
    result = validate(PairPanel(), *simulated((8,) * 5), sizes=[4], folds=2, repeats=1, yardsticks=["k-TSP"])
    sizes = result.run.fits.query("method == '4 genes'")["genes"].map(len)
    assert result.by_size().loc[4, "genes"] == sizes.mean() > 12
    assert "k-TSP" not in result.summary().index


def test_a_target_adapts_the_card_of_each_fold():
    X, y = simulated(shift=1.5)
    target, panel = X + np.random.default_rng(0).normal(0, 2, 200), PairPanel(calibrate=False)
    result = validate(panel, X, y, folds=2, repeats=1, target=target)
    held = X.index.isin(result.predictions.query("fold == 0")["sample"])
    panel.set_params(random_state=np.random.SeedSequence([0, 0, 0]).generate_state(1)[0])
    assert result.run.fits["genes"][0] == panel.fit(X[~held], y[~held], target=target).genes_


@pytest.mark.slow
def test_intervals_on_noise_hold_one_half():
    intervals = np.array(
        [
            validate(PairPanel(calibrate=False), *simulated(shift=0, seed=seed), folds=5)
            .performance()
            .loc["overall", "balanced accuracy"]
            for seed in range(30)
        ]
    )
    _, low, high = intervals.T
    assert np.mean((low < 50) & (high > 50)) >= 0.88 and np.mean(high - low) < 45


def test_samples_that_share_a_name_keep_their_own_rows():
    X, y = simulated(shift=1)
    names = [f"S{at % 5}" for at in range(len(X))]  # as after joining cohorts that number their samples
    distinct, repeated = (
        validate(PairPanel(4), table, np.asarray(y), folds=3, repeats=2).by_sample()
        for table in (X, X.set_axis(names))
    )
    assert list(repeated.index) == [names[at] for at in X.index.get_indexer(distinct.index)]
    pd.testing.assert_frame_equal(repeated.set_axis(distinct.index), distinct)
