import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, recall_score

from naive import pair_rules as naive
from pair_studies import inner_folds, study
from rankwise import datasets
from rankwise.pairs import EvoTSP
from rankwise.pairs.classifiers import evotsp


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("local_search", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_the_model_predicts_as_it_was_scored(classes, local_search, seed):
    X, y = study(61, classes=classes)
    y = classes - 1 - y  # so that the fallback is not the first class
    model = EvoTSP(alpha=0.001, patience=100, local_search=local_search, random_state=seed).fit(X, y)
    price = 0.001 * (2 * len(model.pairs_) + len(model.genes_))
    assert model.fitness_ == pytest.approx(model.score(X, y) - price)
    assert model.history_["best"].is_monotonic_increasing
    assert model.history_.iloc[-1][["pairs", "genes"]].tolist() == [len(model.pairs_), len(model.genes_)]


@pytest.mark.parametrize("operator", ["crossover", "mutation"])
def test_each_operator_alone_improves_on_the_first_generation(operator):
    def gains(**chances):
        runs = (EvoTSP(patience=30, random_state=seed, **chances).fit(*study()) for seed in range(5))
        return [np.ptp(run.history_["best"]) for run in runs]

    neither = {"crossover": 0, "mutation": 0}
    assert max(gains(**neither)) == 0 < min(gains(**neither | {operator: 0.5}))


def test_a_rule_may_not_rest_on_ties():
    X, y = study(genes=12)
    X[:, 0], X[:, 1] = y * 99, 0
    assert set(EvoTSP(patience=50, random_state=0).fit(X, y).genes_) != {0, 1}


def test_both_stopping_rules():
    X, y = study()
    best = EvoTSP(patience=40, random_state=0).fit(X, y).history_["best"]
    assert best.index[-1] == best.idxmax() + 40
    short = EvoTSP(max_generations=7, random_state=0).fit(X, y).history_["best"]
    assert short.tolist() == best[:8].tolist()


def test_pauses_for_ctrl_c_do_not_change_the_search(monkeypatch):
    X, y = study()
    whole = EvoTSP(patience=50, random_state=0).fit(X, y)
    monkeypatch.setattr(evotsp, "CHILDREN_PER_CALL", 300)
    pieces = EvoTSP(patience=50, random_state=0).fit(X, y)
    assert pieces.history_.equals(whole.history_) and pieces.pairs_.equals(whole.pairs_)


def test_class_weights_rescue_a_small_class():
    X, y = study(200, 12, effect=0.3)
    y = y * (np.arange(200) % 5 == 0)

    def recall(class_weight):
        return recall_score(y, EvoTSP(class_weight=class_weight, random_state=0).fit(X, y).predict(X))

    assert recall(None) < 0.4 < 0.6 < recall("balanced") <= recall({1: 100})
    model = EvoTSP(alpha=0, class_weight="balanced", patience=50, random_state=0).fit(X, y)
    assert model.fitness_ == pytest.approx(balanced_accuracy_score(y, model.predict(X)))


def test_a_weight_of_zero_removes_a_sample_from_the_filter_too():
    X, y = study()
    kept, model = np.arange(60) > 20, EvoTSP(candidates=20, patience=50, random_state=0)
    assert model.fit(X, y, sample_weight=kept).rules() == model.fit(X[kept], y[kept]).rules()


def test_weights_in_another_order_go_with_their_samples():
    X, y = study()
    X = pd.DataFrame(X).rename("s{}".format)
    weights, model = pd.Series(np.arange(60) > 20, X.index), EvoTSP(patience=50, random_state=0)
    rules, score = model.fit(X, y, weights).rules(), model.score(X, np.arange(60) > 30, weights)
    assert model.fit(X, y, weights[::-1]).rules() == rules
    assert model.score(X, np.arange(60) > 30, weights[::-1]) == score


def test_auto_alpha_is_the_best_on_held_out_samples():
    X, y = study(150, 10, effect=0.8)
    X[:, 5:] -= 0.4
    people = np.arange(150) // 3
    model, right = EvoTSP(alpha="auto", patience=60, random_state=3).fit(X, y, groups=people), {}
    for alpha in evotsp.ALPHAS:
        fixed = EvoTSP(alpha=alpha, patience=60, random_state=3)
        folds = inner_folds(y, 5, people)
        right[alpha] = sum(
            (fixed.fit(X[~held], y[~held]).predict(X[held]) == y[held]).sum() for held in folds
        )
    assert len(set(right.values())) > 1 and model.alpha_ == max(right, key=right.get)
    assert model.rules() == EvoTSP(alpha=model.alpha_, patience=60, random_state=3).fit(X, y).rules()


@pytest.mark.slow
def test_local_search_reaches_the_default_fitness_in_a_fifth_of_the_generations():
    data = datasets.load_study("ALL")
    X, y, reached = data.expression, data.classes, 0
    for seed in range(9):
        best = EvoTSP(random_state=seed).fit(X, y).history_["best"]
        quick = EvoTSP(local_search=True, max_generations=best.idxmax() // 5, random_state=seed).fit(X, y)
        reached += quick.fitness_ >= best.max()
    assert reached >= 7


@pytest.mark.slow
@pytest.mark.parametrize(("name", "floor", "most_genes"), [("golub", 0.85, 6), ("khan", 0.7, 10)])
def test_accuracy_on_fixed_folds(shared, name, floor, most_genes):
    data = datasets.load_study(name)
    X, y, scores, sizes = data.expression.to_numpy(), data.classes.to_numpy(), [], []
    for split in range(1, 4):
        folds, predicted = pd.to_numeric(data.samples[f"fold_{split}"]).to_numpy(), y.copy()
        for fold in range(1, 11):
            model = EvoTSP(random_state=10 * split + fold).fit(X[folds != fold], y[folds != fold])
            predicted[folds == fold] = model.predict(X[folds == fold])
            sizes.append(len(model.genes_))
        scores.append(balanced_accuracy_score(y, predicted))
    assert np.mean(scores) >= floor and np.mean(sizes) <= most_genes


@pytest.mark.parametrize(
    "setting",
    [
        *({"alpha": bad} for bad in (-1, "big", np.nan)),
        *({"population": bad} for bad in (1, 2.5, 10**9)),
        *({"class_weight": bad} for bad in ("even", {0: -1}, {"typo": 2})),
        *[
            {"patience": 0},
            {"max_generations": -1},
            {"mutation": 2},
            {"local_search": "no"},
            {"candidates": 1},
        ],
    ],
    ids=str,
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        EvoTSP(**setting).fit(*study())


@pytest.mark.parametrize("weights", [[1] * 59, [-1] + [1] * 59, [np.nan] * 60, [1, 0] * 30])
def test_bad_sample_weights_are_refused(weights):
    with pytest.raises(ValueError, match="weight"):
        EvoTSP().fit(*study(), sample_weight=weights)


@pytest.mark.parametrize("classes", [2, 3])
def test_an_individual_is_scored_as_the_search_would_score_it(classes):
    X, y = study(61, 20, classes)
    X, model = X.round(), EvoTSP(alpha=0.002, patience=50, class_weight="balanced", random_state=0)
    assert model.fit(X, y).fitness(model.pairs_, X, y) == pytest.approx(model.fitness_)
    rules = [(0, 7, 0, 1.5), (6, 7, 1, 1), (3, 12, classes - 1, 0.25)]
    assert EvoTSP().fitness(rules, X, y) == pytest.approx(naive.fitness(X, y, rules, 0.005, None, 0))
    with pytest.raises(ValueError, match="lack: 'ill'"):
        EvoTSP().fitness([(0, 1, "ill", 1)], X, y)
