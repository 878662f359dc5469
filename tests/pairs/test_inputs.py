"""Near copies, lists of candidate genes, and targets."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from expression_data import simulated
from rankwise import datasets
from rankwise.expression import read_samples
from rankwise.pairs import KTSP, TSP, PairPanel, comparison, folds
from rankwise.pairs.inputs import near_copies
from rankwise.pairs.validation import permutation_test, validate

MEANING = Path(__file__).parents[1] / "meaning"


@pytest.fixture(scope="module")
def replicates():
    """Sixteen animals of pure noise, each measured three times."""
    return read_samples(MEANING / "replicates_noise.csv").study("class")


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(1, 6), st.sampled_from([40, 300, 2500]), st.sampled_from([0, 9]))
def test_replicates_are_found_and_classes_and_batches_are_not(seed, times, genes, strength):
    rng, animal = np.random.default_rng(seed), np.arange(48).repeat(times)
    classes, batches = animal % 2, animal // 2 % 2
    X = rng.normal(size=(48, genes))[animal] + rng.normal(0, 0.05, (len(animal), genes))
    X += strength / 3 * (rng.normal(size=(2, genes))[classes] + rng.normal(size=(2, genes))[batches])
    assert (near_copies(X, classes) == (animal[:, None] == animal)).all()


@pytest.mark.parametrize("X", [np.ones((20, 50)), np.random.default_rng(0).integers(0, 2, (20, 4))])
def test_constant_samples_and_very_few_genes_make_no_copies(X):
    assert not np.triu(near_copies(X, np.arange(20) % 2), 1).any()


def test_replicates_of_noise_score_near_chance_with_a_note(replicates):
    X, y = replicates.expression, replicates.classes
    result, test = validate(PairPanel(), X, y), permutation_test(PairPanel(), X, y, permutations=19)
    assert result.summary()["balanced"].max() < 70 and test.p_value > 0.05
    assert result.notes == test.notes and "48 samples count as 16" in result.notes[0] and not result.warnings
    assert result.predictions.groupby(["repeat", result.people])["fold"].nunique().max() == 1
    _, low, high = result.performance().loc["overall", "balanced accuracy"]
    assert low < 50 < high


def test_given_folds_and_comparisons_keep_copies_apart_too(replicates):
    X, y = replicates.expression, replicates.classes
    run = folds.cross_validate({"SVM": comparison.classifier("SVM")}, X, y, folds.make_folds(y))
    results = comparison.compare([replicates], ["SVM"], repeats=1)
    assert run.scores()["balanced"].item() < 70 and results["balanced"].item() < 70
    assert "near copies" in run.notes[0] and replicates.name in results.attrs["notes"][0]


def test_inner_folds_keep_copies_together(replicates):
    X, y = replicates.expression, replicates.classes
    model = KTSP().fit(X, y)
    assert model.k_accuracy_.max() < 0.75 and "near copies" in model.notes_[0]
    assert PairPanel().fit(X, y).predict_proba(X).max() < 0.8


def test_copies_join_the_groups_that_were_given(replicates):
    X, y = replicates.expression, replicates.classes
    animals = near_copies(X, y).argmax(axis=1)
    assert validate(TSP(10), X, y, animals, repeats=1).notes == []
    assert len(set(validate(TSP(10), X, y, X.index, repeats=1).people)) == 16


@pytest.mark.slow
def test_real_studies_have_no_copies_but_the_pair_in_khan(shared):
    names = ["ALL", "alon", "golub", "gravier", "shipp", "singh", "khan"]
    pairs = [np.triu(near_copies(s.expression, s.classes), 1).sum() for s in map(datasets.load_study, names)]
    assert pairs == [0, 0, 0, 0, 0, 0, 1]


@pytest.mark.parametrize(
    "name", ["TSP", "k-TSP", "TST", "TSN", "TSPDT", "Weight-k-TSP", "EvoTSP", "PairPanel", "SVM"]
)
def test_a_list_of_candidates_acts_as_if_there_were_no_other_genes(name):
    (X, y), listed = simulated(shift=1.5), [f"g{at}" for at in (2, 3, 6, 7, 50, 90, 130, 170)]
    model, alone = (
        comparison.classifier(name, candidates=genes, random_state=0, patience=20)
        for genes in ([gene.upper() for gene in listed[::-1]], None)
    )
    assert model.fit(X, y).genes_ == alone.fit(X[listed], y).genes_
    assert (model.predict(X.to_numpy()) == alone.predict(X)).all()
    assert {*validate(model, X, y, folds=2, repeats=1).recurrence().index} <= {*listed}


def test_absent_candidates_are_named():
    X, y = simulated()
    with pytest.warns(UserWarning, match="skipped: 'ESR1'"):
        assert set(TSP(["g0", "g4", "ESR1"]).fit(X, y).genes_) == {"g0", "g4"}
    with pytest.raises(ValueError, match="has 1 of the genes in `candidates`.*like 'g0'"):
        TSP(["g0", "ESR1"]).fit(X, y)
    assert set(TSP(pd.Series([1, 5])).fit(X.to_numpy(), y).genes_) == {1, 5}


@pytest.mark.parametrize("name", ["k-TSP", "EvoTSP", "PairPanel"])
def test_every_fit_and_fold_keeps_to_the_genes_of_a_target(name):
    (X, y), target = simulated(), simulated(seed=1)[0].iloc[:, 2:]
    model = comparison.classifier(name, random_state=0, patience=20).fit(X, y, target=target)
    result = validate(model, X, y, folds=3, repeats=1, target=target)
    assert not {"g0", "g1"} & {*model.genes_, *result.recurrence().index}
    assert (model.predict(X.to_numpy()) == model.predict(X)).all()
