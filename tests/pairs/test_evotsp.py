import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score, recall_score

from naive import pair_rules as naive
from rankwise import datasets
from rankwise.pairs import EvoTSP, evolution, evotsp
from rankwise.pairs.evolution import COUNT, MAX_RULES, UNIT


def study(n=60, genes=200, classes=2, effect=1.0, seed=0):
    rng, y = np.random.default_rng(seed), np.arange(n) % classes
    X = rng.normal(size=(n, genes))
    X[:, : 5 * classes] += effect * np.eye(classes).repeat(5, axis=1)[y]
    return X, y


def pose(X, y, alpha=0.005, weights=None, fallback=0):
    training = evotsp.Training(X, y, np.arange(y.max() + 1) == fallback, None, 7)
    return training.problem(np.ones(len(y)) if weights is None else weights, 2 * alpha, alpha)


def individual(rules):
    made = np.zeros((MAX_RULES + 1, 4), np.int32)
    made[: len(rules)], made[COUNT] = rules, len(rules)
    return made


def rules_of(made):
    return [tuple(rule) for rule in made[: made[COUNT]].tolist()]


@given(
    st.integers(0, 10**6), st.integers(2, 4), st.sampled_from([5, 32, 33, 130]), st.sampled_from([0, 0.15])
)
def test_fitness_equals_its_twin(seed, classes, n, gaps):
    rng, y = np.random.default_rng(seed), np.arange(n) % classes
    X, weights = rng.integers(0, 4, (n, 8)) * 1.0, rng.random(n)
    X[:, 2:][rng.random((n, 6)) < gaps] = np.nan
    rules = [
        (*rng.choice(8, 2, replace=False), rng.integers(classes), rng.choice([1, UNIT, UNIT, UNIT**2]))
        for _ in range(rng.choice([1, 2, 4, MAX_RULES]))
    ]
    fallback = rng.integers(classes)
    found = evolution.fitness(pose(X, y, 0.01, weights, fallback), individual(rules))
    assert found == pytest.approx(naive.fitness(X, y, rules, 0.01, weights, fallback))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("local_search", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_the_model_predicts_as_it_was_scored(classes, local_search, seed):
    X, y = study(61, classes=classes)
    X = X.round()
    model = EvoTSP(alpha=0.001, patience=100, local_search=local_search, random_state=seed).fit(X, y)
    price = 0.001 * (2 * len(model.pairs_) + len(model.genes_))
    assert model.fitness_ == pytest.approx(model.score(X, y) - price)
    assert model.history_["best"].is_monotonic_increasing
    assert model.history_.iloc[-1][["pairs", "genes"]].tolist() == [len(model.pairs_), len(model.genes_)]


def test_the_first_generation_has_one_to_five_dipoles_of_weight_one():
    X = np.random.default_rng(0).normal(size=(2, 50)) + np.arange(50) / 4
    population = np.zeros((500, MAX_RULES + 1, 4), np.int32)
    evolution.populate(pose(X, np.array([0, 1])), population, np.empty(500))
    assert set(population[:, -1, 0]) == {1, 2, 3, 4, 5}
    for higher, lower, votes, weight in (rule for one in population for rule in rules_of(one)):
        assert X[votes, higher] > X[votes, lower] and X[1 - votes, higher] < X[1 - votes, lower]
        assert weight == UNIT


@pytest.mark.parametrize("variant", evolution.MUTATIONS)
def test_each_mutation_does_what_it_says(variant):
    problem, before = pose(*study(genes=5000)), [(0, 1, 0, UNIT), (2, 3, 1, 2 * UNIT), (4, 5, 0, UNIT)]
    seen = set()
    for _ in range(60):
        child = individual(before)
        evolution.mutate(problem, child, evolution.MUTATIONS.index(variant))
        lost, gained = set(before) - set(rules_of(child)), set(rules_of(child)) - set(before)
        assert (len(lost), len(gained)) == {"add a pair": (0, 1), "remove a pair": (1, 0)}.get(
            variant, (1, 1)
        )
        for old, new in zip(lost, gained, strict=False):
            seen.add(
                (old[0] != new[0], old[1] != new[1], new[3] / old[3], new[:3] == (old[1], old[0], old[2]))
            )
    assert seen == {
        "replace a pair": {(True, True, 1, False), (True, True, 0.5, False)},
        "exchange a gene": {(True, False, 1, False), (False, True, 1, False)},
        "change a weight": {(False, False, 2, False), (False, False, 0.5, False)},
        "switch sign": {(True, True, 1, True)},
    }.get(variant, set())


def test_an_individual_is_never_empty_and_never_overflows():
    problem, rule = pose(*study()), (0, 1, 0, UNIT)
    assert not evolution.mutate(problem, individual([rule]), evolution.REMOVE)
    assert not evolution.mutate(problem, individual([rule] * MAX_RULES), evolution.ADD)


@pytest.mark.parametrize("both_ways", [True, False])
def test_crossover_swaps_with_a_mate_and_copies_from_the_best(both_ways):
    mine, theirs = (0, 1, 0, UNIT), (2, 3, 1, 1)
    child, mate = individual([mine]), individual([theirs])
    assert evolution.cross(pose(*study()), child, mate, both_ways)
    assert (rules_of(child), rules_of(mate)) == ([theirs], [mine if both_ways else theirs])


def test_selection_is_linear_in_rank():
    problem, scores = pose(*study()), np.array([0.3, 0.99, 0.1, 0.31, 0.5])
    chances = np.bincount([evolution.select(problem, scores) for _ in range(20_000)]) / 20_000
    np.testing.assert_allclose(chances, [0.1, 2 / 5, 0, 0.2, 0.3], atol=0.012)


def test_kept_scores_are_never_stale():
    problem, scores = pose(*study()), np.empty((2, 100))
    populations, history = np.zeros((2, 100, MAX_RULES + 1, 4), np.int32), np.empty((20, 4))
    evolution.populate(problem, populations[0], scores[0])
    for at in range(20):
        evolution.evolve(problem, populations, scores, history, at, at + 1, 1000, 0.5, 0.5, None)
        fresh = [evolution.fitness(problem, child) for child in populations[1 - at % 2]]
        np.testing.assert_allclose(scores[1 - at % 2], fresh)


def test_both_stopping_rules():
    X, y = study()
    best = EvoTSP(patience=40, random_state=0).fit(X, y).history_["best"]
    assert best.index[-1] == best.idxmax() + 40
    short = EvoTSP(max_generations=7, random_state=0).fit(X, y).history_["best"]
    assert short.tolist() == best[:8].tolist()


def test_pauses_for_ctrl_c_do_not_change_the_search(monkeypatch):
    X, y = study()
    whole, spans = EvoTSP(patience=50, random_state=0).fit(X, y), evotsp.spans
    monkeypatch.setattr(evotsp, "spans", lambda total, _, label: spans(total, 3, label))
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


def test_auto_alpha_is_the_best_on_held_out_samples():
    X, y = study(150, 10, effect=0.8)
    X[:, 5:] -= 0.4
    model, right = EvoTSP(alpha="auto", patience=60, random_state=3).fit(X, y), {}
    for alpha in evotsp.ALPHAS:
        fixed = EvoTSP(alpha=alpha, patience=60, random_state=3)
        folds = evotsp.inner_folds(y)
        right[alpha] = sum(
            (fixed.fit(X[~held], y[~held]).predict(X[held]) == y[held]).sum() for held in folds
        )
    assert len(set(right.values())) > 1 and model.alpha_ == max(right, key=right.get)
    assert model.rules() == EvoTSP(alpha=model.alpha_, patience=60, random_state=3).fit(X, y).rules()


def test_local_search_reaches_the_default_fitness_in_a_fifth_of_the_generations():
    data = datasets.load_study("ALL")
    X, y, reached = data.expression, data.classes, 0
    for seed in range(9):
        best = EvoTSP(random_state=seed).fit(X, y).history_["best"]
        quick = EvoTSP(local_search=True, max_generations=best.idxmax() // 5, random_state=seed).fit(X, y)
        reached += quick.fitness_ >= best.max()
    assert reached >= 7


@pytest.mark.parametrize(("name", "floor", "most_genes"), [("golub", 0.85, 6), ("khan", 0.7, 10)])
def test_accuracy_on_fixed_folds(shared, name, floor, most_genes):
    data = datasets.load_study(name)
    X, y, scores, sizes = data.expression.to_numpy(), data.classes.to_numpy(), [], []
    for split in range(1, 6):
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
