from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from rankwise import datasets, pairs
from rankwise.pairs import comparison, comparison_plots, folds, significance
from rankwise.pairs.svm import RankSVM

QUICK = {"TSP": pairs.TSP(), "EvoTSP": pairs.EvoTSP(patience=20), "SVM": RankSVM()}


def simulated(name="simulated", sizes=(24, 16), genes=60, shift=3.0, seed=0):
    codes = np.repeat(range(len(sizes)), sizes)
    values = np.random.default_rng(seed).normal(size=(len(codes), genes))
    values[:, : len(sizes) * 4] += shift * np.eye(len(sizes))[codes].repeat(4, axis=1)
    expression = pd.DataFrame(values).add_prefix("g").rename(index="s{}".format)
    classes = pd.Series(np.array(list("abc"))[codes], expression.index)
    return datasets.Study(name, expression, classes, None, pd.Series(), classes.to_frame(), [])


def without_time(results):
    return results.drop(columns="seconds")


@given(st.lists(st.integers(2, 25), min_size=2, max_size=4), st.integers(2, 12), st.integers(0, 99))
def test_folds_spread_each_class_evenly(sizes, n_folds, seed):
    classes = np.repeat(range(len(sizes)), sizes)
    for row in folds.make_folds(classes, n_folds=n_folds, repeats=2, seed=seed):
        table = pd.crosstab(row, classes)
        assert len(table) == min(n_folds, len(classes))
        assert (table.max() - table.min() <= 1).all()


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 15)), max_size=60), st.integers(2, 10))
def test_a_person_stays_in_one_fold(samples, n_folds):
    classes, people = zip(*samples, (0, 20), (0, 21), (1, 22), (1, 23), strict=True)
    (row,) = folds.make_folds(classes, people, n_folds)
    assert (pd.Series(row).groupby(list(people)).nunique() == 1).all()


def test_repeats_differ_and_more_of_them_keep_the_first():
    classes = simulated().classes
    three = folds.make_folds(classes, repeats=3)
    assert len(np.unique(three, axis=0)) == 3
    assert (folds.make_folds(classes, repeats=1) == three[0]).all()


def test_bad_requests_are_named():
    study = simulated()
    with pytest.raises(ValueError, match="simulated: The class 'b' has only one sample"):
        comparison.compare([simulated(sizes=(9, 1))])
    with pytest.raises(ValueError, match="only one sample, or one group"):
        comparison.compare([replace(study, groups=study.classes)])
    with pytest.raises(ValueError, match="Did you mean 'EvoTSP'"):
        comparison.compare([study], ["evotps"])
    with pytest.raises(ValueError, match="`repeats` must be"):
        comparison.compare([study], repeats=0)
    with pytest.raises(ValueError, match="need two classes"):
        comparison.compare([simulated(sizes=(5, 5, 5))], ["TSP"])
    with pytest.raises(ValueError, match="infinite value at sample 's0', gene 'g1'"):
        comparison.compare([replace(study, expression=study.expression.assign(g1=-np.inf))])


def test_cross_validation_equals_a_plain_loop():
    study = simulated(shift=0.8)
    X, y = study.expression, study.classes
    (row,) = folds.make_folds(y, n_folds=4)
    tested = folds.cross_validate({"k-TSP": pairs.KTSP(k=3)}, X, y, row)
    predicted = y.copy()
    for fold in range(4):
        model = pairs.KTSP(k=3).fit(X[row != fold], y[row != fold])
        predicted[row == fold] = model.predict(X[row == fold])
        assert tested.fits.genes[fold] == model.genes_
    assert tested.predictions.set_index("sample").predicted.to_dict() == predicted.to_dict()
    scores = tested.scores().iloc[0]
    assert scores.accuracy == pytest.approx(100 * (predicted == y).mean())
    assert scores.balanced == pytest.approx(100 * (predicted == y).groupby(y).mean().mean())
    assert scores.genes == 6


def test_svm_equals_scikit_learns_and_fills_gaps_from_training_alone():
    study = simulated(shift=1)
    X, y = study.expression.mask(np.random.default_rng(0).random((40, 60)) < 0.1), study.classes
    ranks = pd.DataFrame(pairs.within_sample_ranks(X))
    model = RankSVM("abstain").fit(X[::2], y[::2])
    scaled = StandardScaler().fit(ranks[::2]).transform(ranks)
    plain = SVC(kernel="linear").fit(np.nan_to_num(scaled[::2]), y[::2])
    expected = plain.decision_function(np.nan_to_num(scaled[1::2]))
    np.testing.assert_allclose(model.decision_function(X[1::2]), expected, atol=0.005)


@pytest.mark.slow
def test_svm_matches_the_reference_on_the_fixed_folds(shared):
    expected = pd.read_csv(shared / "expected" / "peer_accuracy.csv", index_col=[0, 1]).balanced_accuracy
    for study in map(datasets.load_study, ("alon", "khan")):
        fixed = study.samples.filter(like="fold_").to_numpy().T
        scores = folds.cross_validate({"SVM": RankSVM()}, study.expression, study.classes, fixed).scores()
        assert scores.balanced.mean() == pytest.approx(expected[study.name, "linear SVM"], abs=0.01)


@pytest.mark.slow
def test_every_method_learns_through_gaps_and_many_classes_skip_the_tsp_family():
    two, three = simulated("two"), simulated("three", (10, 10, 10))
    two = replace(two, expression=(two.expression + 9).mask(np.random.default_rng(0).random((40, 60)) < 0.02))
    results = comparison.compare([two, three], comparison.METHODS, repeats=1, folds=2)
    assert results.loc["two"].balanced.min() > 70 and len(results.loc["two"]) == len(comparison.METHODS)
    assert set(results.loc["three"].index) == {"PairPanel", "SVM"} | {
        name for name in comparison.METHODS if "Evo" in name
    }
    assert comparison.compare([simulated()], ["Weight-k-TSP", "TSP"], repeats=1, folds=2).index.size == 1
    assert results.loc["two"].majority.unique().tolist() == [60]
    assert comparison.averages(results).accuracy.equals(results.loc["two"].accuracy)
    assert comparison.accuracy_table(results).loc["three", "TSP"] == ""
    assert len(comparison_plots.methods_ranked(results).axes[0].get_yticks()) == len(comparison.METHODS)


@pytest.mark.slow
def test_noise_scores_near_chance():
    """Any choice of genes outside the training fold would lift these far above 50."""
    noise = [simulated(str(seed), (20, 20), genes=400, shift=0, seed=seed) for seed in range(6)]
    results = comparison.compare(noise, ["k-TSP", "TST-AUREA", "PairPanel", "SVM"], repeats=1, folds=2)
    assert comparison.averages(results).balanced.between(40, 60).all()


def test_people_on_both_sides_leak_only_under_the_papers_protocol():
    noise = simulated(sizes=(30, 30), genes=500, shift=0)
    people = noise.classes.index.repeat(3)
    thrice = replace(
        noise, expression=noise.expression.loc[people], classes=noise.classes[people], groups=people
    )
    assert comparison.compare([thrice], ["SVM"], repeats=1).balanced.item() < 65
    assert comparison.compare([thrice], ["SVM"], repeats=1, by_person=False).balanced.item() > 95


def test_workers_and_the_other_methods_change_nothing():
    study, settings = simulated(shift=1), {"repeats": 2, "folds": 4, "cache": False}
    one = without_time(comparison.compare([study], QUICK, n_jobs=1, **settings))
    assert one.equals(without_time(comparison.compare([study], QUICK, n_jobs=3, **settings)))
    alone = without_time(comparison.compare([study], {"EvoTSP": QUICK["EvoTSP"]}, **settings))
    assert alone.iloc[0].equals(one.iloc[1])
    assert not one.equals(without_time(comparison.compare([study], QUICK, seed=1, **settings)))


def test_a_stopped_run_resumes(monkeypatch):
    study, fitted, learn = simulated(seed=5), [], RankSVM._learn
    monkeypatch.setattr(RankSVM, "_learn", lambda *given: fitted.append(learn(*given)))
    comparison.compare([study], ["SVM"], repeats=1)
    resumed = comparison.compare([study], ["SVM"], repeats=3)
    assert len(fitted) == 30
    assert without_time(resumed).equals(
        without_time(comparison.compare([study], ["SVM"], repeats=3, cache=False))
    )


def test_an_edited_classifier_is_run_again():
    class Mine(pairs.TSP):
        pass

    def accuracy():
        return comparison.compare([simulated(shift=9)], {"mine": Mine()}, repeats=1, folds=2).accuracy.item()

    assert accuracy() == 100
    Mine.predict = lambda self, X: np.where(pairs.TSP.predict(self, X) == "a", "b", "a")
    assert accuracy() == 0


@pytest.mark.slow
def test_dask_gives_the_same_results():
    from distributed import LocalCluster

    study, settings = simulated(shift=1), {"repeats": 1, "folds": 4, "cache": False}
    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        remote = comparison.compare([study], QUICK, scheduler=cluster.scheduler_address, **settings)
    assert without_time(remote).equals(without_time(comparison.compare([study], QUICK, **settings)))


def test_friedman_and_dunn_on_the_papers_table():
    test = significance.rank_test(comparison.by_study(datasets.paper_results(), "accuracy"))
    tsp, tst, ktsp, evo = comparison.PAPER
    assert (test.statistic, round(test.p, 5)) == (pytest.approx(18.75), 0.00031)
    assert test.mean_ranks.to_dict() == {evo: 1.25, ktsp: 1.875, tst: 3.125, tsp: 3.75}
    assert round(test.dunn.loc[evo, tsp], 5) == 0.00065
    assert round(test.dunn.loc[evo, tst], 3) == round(test.dunn.loc[ktsp, tsp], 3) == 0.022
    apart = np.abs(np.subtract.outer(*[test.mean_ranks.to_numpy()] * 2)) > test.critical_difference
    assert (apart == (test.dunn < 0.05)).all(axis=None)
    bars = [line for line in comparison_plots.critical_difference(test).axes[0].lines if line.get_lw() == 3]
    assert [np.mean(bar.get_xdata()) for bar in bars] == pytest.approx([1.5625, 2.5, 3.4375])


def test_too_few_studies_and_nothing_but_ties():
    with pytest.raises(ValueError, match="too few.*has 2 and 4"):
        significance.rank_test(pd.DataFrame(np.eye(2, 4)))
    assert significance.rank_test(pd.DataFrame(np.ones((6, 3)))).p == 1


class FirstPair:
    """A student's classifier, which is not built on scikit-learn."""

    def fit(self, X, y):
        return self

    def predict(self, X):
        return ["a" if row[0] > row[4] else "b" for row in X]


class Counted(FirstPair):
    def fit(self, X, y):
        self.genes_ = [0, 4]


def test_a_students_classifier_has_its_own_number_of_genes_or_none():
    studies = (simulated(name, shift=9) for name in ["one"])
    results = comparison.compare(studies, {"silent": FirstPair(), "counted": Counted()}, repeats=1, folds=2)
    assert comparison.accuracy_table(results).loc["one"].tolist() == ["100 (?)", "100 (2.0)"]
    study = simulated()
    run = folds.cross_validate({"": Counted()}, study.expression, study.classes, np.arange(40) % 2)
    assert run.fits["genes"][0] == ["g0", "g4"]
