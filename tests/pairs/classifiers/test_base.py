"""What holds for every classifier."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from pair_studies import inner_folds
from rankwise.pairs import (
    KTSP,
    TSN,
    TSP,
    TSPDT,
    TST,
    EvoTSP,
    WeightKTSP,
    folds,
    within_sample_ranks,
)

MODELS = [TSP(), KTSP(), TST(), TSN(candidates=8), TSPDT(), EvoTSP(patience=30, random_state=0)]


TWO_FEATURE_CHECKS = """classifier_data_not_an_array classifiers_classes classifiers_train
estimators_fit_returns_self estimators_overwrite_params fit_check_is_fitted fit_idempotent n_features_in
readonly_memmap_input""".split()  # noqa: SIM905


def cannot_be_met(estimator):
    reason = "its data has two features, and a triplet needs three"
    return {f"check_{name}": reason for name in TWO_FEATURE_CHECKS if isinstance(estimator, TST)}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@parametrize_with_checks(
    [*MODELS, WeightKTSP(), EvoTSP(patience=30, missing="abstain")],
    expected_failed_checks=cannot_be_met,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.fixture(params=MODELS, ids=lambda model: type(model).__name__)
def model(request):
    return clone(request.param)


@pytest.fixture
def X():
    values = np.random.default_rng(0).normal(size=(40, 30))
    values[20:, :4] += [1.5, -1.5, 1.5, -1.5]
    return pd.DataFrame(values).add_prefix("g").add_prefix("s", axis=0)


@pytest.fixture
def y(X):
    return pd.Series(["ill"] * 20 + ["well"] * 19 + ["ill"], X.index)


def test_only_the_order_within_a_sample_matters(model, X, y):
    rules, predicted = model.fit(X, y).rules(), model.predict(X)
    warped = np.exp(X.mul(np.linspace(0.1, 30, len(X)), axis=0))
    assert model.fit(warped, y).rules() == rules
    assert (model.predict(warped) == predicted).all()
    ranks = within_sample_ranks(X)
    assert (model.fit_ranked(ranks, y).predict(ranks) == predicted).all()
    with pytest.raises(ValueError, match="takes ranks"):
        model.fit_ranked(X, y)


def test_the_models_own_genes_are_enough_in_any_order(model, X, y):
    predicted = model.fit(X, y).predict(X)
    model = pickle.loads(pickle.dumps(model))
    assert (model.predict(X[model.genes_[::-1]].assign(note="text", gap=np.nan)) == predicted).all()
    assert [model.predict(sample)[0] for _, sample in X.iterrows()] == predicted.tolist()
    assert (model.predict(X.to_numpy()) == predicted).all()
    with pytest.raises(ValueError, match=f"lacks genes.*'{model.genes_[1]}'"):
        model.predict(X.drop(columns=model.genes_[1]))
    with pytest.raises(ValueError, match="pass X.T"):
        model.predict(X.T)
    with pytest.raises(ValueError, match="repeats the gene names"):
        model.predict(X[model.genes_ * 2])


def test_genes_are_found_in_another_spelling(model, X, y):
    predicted = model.fit(X, y).predict(X)
    assert (model.predict(X.rename(columns=str.upper).assign(note="text")) == predicted).all()


def test_a_series_goes_with_x_by_its_index(model, X, y):
    people = pd.Series(np.arange(40) // 2, X.index)
    rules, score = model.fit(X, y, groups=people).rules(), model.score(X, y)
    shuffled = y.sample(frac=1, random_state=0)
    assert model.fit(X, shuffled, groups=people[::-1]).rules() == rules and model.score(X, shuffled) == score
    assert model.fit(X, y.reset_index(drop=True), groups=people.tolist()).rules() == rules


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 9)), min_size=2, max_size=40), st.integers(2, 5))
def test_inner_folds_keep_groups_whole_and_every_class_in_training(samples, count):
    codes, people = np.transpose(samples)
    assume(np.ptp(codes))
    masks = inner_folds(codes, count, people)
    assert not masks or (np.sum(masks, axis=0) == 1).all()
    for held in masks:
        assert not set(people[held]) & set(people[~held]) and set(codes[~held]) == set(codes)


@pytest.mark.parametrize(
    "model", [KTSP(), WeightKTSP(), TSN(), TSPDT(), EvoTSP(alpha="auto", patience=5)], ids=str
)
def test_every_inner_cross_validation_gets_the_groups(model, monkeypatch):
    X, y, people = np.random.default_rng(0).random((40, 12)), np.arange(40) // 20, np.arange(40) // 4
    given_groups, make_folds = [], folds.make_folds
    monkeypatch.setattr(folds, "make_folds", lambda *args: given_groups.append(args[1]) or make_folds(*args))
    model.fit(X, y, groups=people)
    assert given_groups[0].tolist() == people.tolist()
    assert all(len(set(groups)) < len(groups) for groups in given_groups)


def test_a_tie_casts_no_vote(X, y):
    model = KTSP(k=3).fit(X, y)
    for side in ("votes", "otherwise"):  # two ties would outvote the one rule that has evidence
        sample = pd.Series(0.0, model.genes_)
        sample[model.pairs_.loc[0, "higher" if side == "votes" else "lower"]] = 5
        assert model.outcomes(sample)[0, 1:].tolist() == [0, 0]
        assert model.predict(sample) == [model.pairs_.loc[0, side]]


def test_numbers_as_column_names_are_names(model, X, y):
    positions = model.fit(X.to_numpy(), y).genes_
    X.columns = np.arange(30)[::-1] + 1000
    assert model.fit(X, y).genes_ == X.columns[positions].tolist()
    assert (model.predict(X.iloc[:, ::-1]) == model.predict(X)).all()


def test_noise_scores_near_chance(model):
    X, y = np.random.default_rng(1).normal(size=(200, 500)), np.arange(200) % 2
    assert cross_val_score(model, X, y).mean() == pytest.approx(0.5, abs=0.1)


def test_constant_data_gives_the_larger_class(model, X, y):
    assert set(model.fit(X * 0, y).predict(X * 0)) == {"ill"}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X.mask(X.loc["s3", "g7"] == X), y), "NaN.*sample 's3', gene 'g7'.*abstain"),
        (lambda X, y: (X.astype("Float64").mask(X.loc["s3", "g7"] == X), y), "NaN.*sample 's3', gene 'g7'"),
        (lambda X, y: (X.assign(g2=-np.inf), y), "infinite value at sample 's0', gene 'g2'"),
        (lambda X, y: (X.assign(label=y), y), "numbers only.*'label'"),
        (lambda X, y: (X.rename(columns={"g1": "g0"}), y), "repeats the gene names 'g0'"),
        (lambda X, y: (X.T, y), "pass X.T"),
        (lambda X, y: (X, y.rename({"s3": "other"})), "index of y lacks X's 's3'"),
        (lambda X, y: (X.reset_index(drop=True), y.reset_index(drop=True)[::-1]), "y is in another order"),
        (lambda X, y: (X, y, {"groups": y[:30]}), "40 samples.*groups has 30"),
        (lambda X, y: (X, y, {"groups": y.mask(y.index == "s5")}), "groups is NaN for samples 's5'"),
        (lambda X, y: (X, y.mask(y.index == "s5")), "NaN for samples 's5'"),
        (lambda X, y: (X, ["ill"] * 40), "one class only, 'ill'"),
        (lambda X, y: (X, pd.Series([1, "a"] * 20)), "mixes"),
        (lambda X, y: (np.zeros((20_001, 2)), np.arange(20_001) % 2), "limit is 20,000"),
    ],
)
def test_bad_input_says_what_and_where(model, X, y, spoil, message):
    X, y, keywords = (*spoil(X, y), {})[:3]
    with pytest.raises(ValueError, match=message):
        model.fit(X, y, **keywords)


def test_abstaining_still_refuses_infinity(model, X, y):
    with pytest.raises(ValueError, match="infinite"):
        model.set_params(missing="abstain").fit(X.assign(g2=np.inf), y)


def test_gaps_that_follow_the_class_teach_nothing(model, X, y):
    X.loc[y == "well", "g9"] = np.nan
    X["g9"] += 100
    assert "g9" not in model.set_params(missing="abstain").fit(X, y).genes_


def test_a_gap_casts_no_vote(X, y):
    model = KTSP(k=3, missing="abstain").fit(X, y)
    sample = pd.Series(0.0, model.genes_)
    sample[model.pairs_["higher"]] = np.where(model.pairs_["votes"] == "well", 1, -1)
    sample[model.pairs_["lower"][:2]] = np.nan
    assert np.abs(model.outcomes(sample)).tolist() == [[0, 0, 1]]
    assert model.predict(sample) == ["well"]
    assert model.predict(sample * np.nan) == ["ill"]


def test_rules_in_words_show_symbols_beside_probes():
    X = pd.DataFrame({"1_at": [2, 2, 0, 0], "2_at": [1, 1, 1, 1]})
    model = TSP().fit(X, ["tumour", "tumour", "normal", "normal"])
    symbols = pd.Series({"1_at": "ABL1", "2_at": np.nan})
    assert model.rules(symbols) == ["If 1_at (ABL1) is above 2_at, vote tumour; otherwise normal."]
