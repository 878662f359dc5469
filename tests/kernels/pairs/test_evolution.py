import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from naive import pair_rules as naive
from pair_studies import study
from rankwise.kernels.pairs import evotsp as evolution
from rankwise.kernels.pairs.evotsp import ADD, EXCHANGE, MAX_RULES, REMOVE, REPLACE, REWEIGH, SWITCH, UNIT


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def problem_of(X, y, alpha=0.005, weights=None):
    weights = np.ones(len(y)) if weights is None else weights
    return evolution.make_problem(X.T, y, weights, 2 * alpha, alpha)


def population_of(individuals):
    population = np.zeros(len(individuals), evolution.INDIVIDUAL).view(np.recarray)
    for one, rules in zip(population, individuals, strict=True):
        one.rules[: len(rules)], one.n_rules = rules, len(rules)
    return population


def first_generation(problem, size, rng):
    return evolution.first_generation(problem, size, rng).view(np.recarray)


def rules_of(population):
    pairs = zip(population.rules, population.n_rules, strict=True)
    return [list(map(tuple, rules[:n_rules].tolist())) for rules, n_rules in pairs]


def distinct(size, n_rules=1):
    """Individuals whose every rule names its owner, as its higher gene."""
    return population_of([[(one, at, one % 2, UNIT) for at in range(n_rules)] for one in range(size)])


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
    found = evolution.fitness(problem_of(X, y, 0.01, weights), np.array(rules, np.int32))
    assert found == pytest.approx(naive.fitness(X, y, rules, 0.01, weights, fallback=0))


def test_equal_accuracies_are_equal_fitnesses(rng):
    population = first_generation(problem_of(*study(97), alpha=0.0), 2000, rng)
    assert len(set(population.fitness)) == len(set((population.fitness * 97).round()))


def test_the_first_generation_has_one_to_five_dipoles_of_weight_one(rng):
    X = rng.normal(size=(2, 50)) + np.arange(50) / 4
    population = first_generation(problem_of(X, np.array([0, 1])), 500, rng)
    assert set(population.n_rules) == {1, 2, 3, 4, 5}
    for higher, lower, votes, weight in (rule for one in rules_of(population) for rule in one):
        assert X[votes, higher] > X[votes, lower] and X[1 - votes, higher] < X[1 - votes, lower]
        assert weight == UNIT


def test_dipoles_draw_their_samples_by_weight(rng):
    X, y = study(6, classes=3)
    population = first_generation(problem_of(X, y, weights=np.array([1, 0, 0, 0, 3, 6])), 2000, rng)
    votes = [rule[evolution.VOTES] for one in rules_of(population) for rule in one]
    np.testing.assert_allclose(np.bincount(votes) / len(votes), [0.1, 0.3, 0.6], atol=0.02)


def test_selection_keeps_the_best_and_is_linear_in_rank(rng):
    parents, drawn = distinct(5), []
    parents.fitness[:] = 0.3, 0.99, 0.1, 0.31, 0.5
    for _ in range(5000):
        children = evolution.select(parents, rng).view(np.recarray)
        drawn.append(children.rules[:, 0, 0].copy())
    assert set(np.array(drawn)[:, 0]) == {1} and (children.fitness == parents.fitness[drawn[-1]]).all()
    chances = np.bincount(np.array(drawn)[:, 1:].ravel()) / 20_000
    np.testing.assert_allclose(chances, [0.1, 2 / 5, 0, 0.2, 0.3], atol=0.012)


@pytest.mark.parametrize("chance", [0.0, 0.5, 1.0])
def test_crossover_swaps_with_a_mate_nine_times_in_ten_and_else_copies_from_the_best(chance, rng):
    children = distinct(10_000, n_rules=3)
    evolution.cross(children, chance, rng)
    owners = children.rules[:, :3, 0]
    child, place = np.nonzero(owners != np.arange(10_000)[:, None])
    donors = dict(zip(child, owners[child, place], strict=True))
    assert len(donors) == len(child) and 0 not in donors and set(place) == ({0, 1, 2} if chance else set())
    assert all(donor == 0 or donors[donor] == one for one, donor in donors.items())
    assert len(donors) / 10_000 == pytest.approx(chance, abs=0.02)
    assert list(donors.values()).count(0) / 10_000 == pytest.approx(chance / 10, abs=0.01)
    assert np.flatnonzero(np.isnan(children.fitness)).tolist() == child.tolist()
    assert (children.rules[:, :3, evolution.VOTES] == owners % 2).all()


@pytest.mark.parametrize("mutation", range(6))
def test_each_mutation_does_what_it_says(mutation, rng):
    problem, before = problem_of(*study(genes=5000)), [(0, 1, 0, UNIT), (2, 3, 1, 2 * UNIT), (4, 5, 0, UNIT)]
    seen, touched = set(), set()
    for _ in range(60):
        child = population_of([before])
        evolution.mutate_child(problem, child[0], mutation, rng)
        lost, gained = set(before) - set(*rules_of(child)), set(*rules_of(child)) - set(before)
        assert (len(lost), len(gained)) == {ADD: (0, 1), REMOVE: (1, 0)}.get(mutation, (1, 1))
        touched |= lost
        for old, new in zip(lost, gained, strict=False):
            switched = new[:3] == (old[1], old[0], old[2])
            seen.add((old[0] != new[0], old[1] != new[1], new[3] / old[3], switched))
    assert touched == (set() if mutation == ADD else set(before))
    assert seen == {
        REPLACE: {(True, True, 1, False), (True, True, 0.5, False)},
        EXCHANGE: {(True, False, 1, False), (False, True, 1, False)},
        REWEIGH: {(False, False, 2, False), (False, False, 0.5, False)},
        SWITCH: {(True, True, 1, True)},
    }.get(mutation, set())


def test_the_six_mutations_are_equally_likely_and_spare_the_best(rng):
    children = population_of([[(0, 1, 0, UNIT)] * 2] * 12_000)
    evolution.mutate(problem_of(*study()), children, 0.5, rng)
    switched = (children.rules[:, :2, :2] == [1, 0]).all(axis=2).any(axis=1)
    kinds = [children.n_rules == 3, children.n_rules == 1, switched]
    np.testing.assert_allclose(np.mean(kinds, axis=1), 0.5 / 6, atol=0.01)
    for _ in range(20):
        evolution.mutate(problem_of(*study()), children, 1.0, rng)
    assert rules_of(children)[0] == [(0, 1, 0, UNIT)] * 2


def test_an_individual_stays_within_its_limits(rng):
    problem, extremes = problem_of(*study(genes=10)), [[(0, 1, 0, 1)], [(0, 1, 0, UNIT**2)] * MAX_RULES]
    children = population_of(extremes * 500)
    for _ in range(3):
        evolution.mutate(problem, children, 1.0, rng)
    assert (children.n_rules.min(), children.n_rules.max()) == (1, MAX_RULES)
    higher, lower, _, weight = np.concatenate(rules_of(children)).T
    assert (higher != lower).all() and (weight.min(), weight.max()) == (1, UNIT**2)


@pytest.mark.parametrize("local_every", [None, 10])
def test_kept_fitnesses_are_never_stale_and_history_records_them(local_every, rng):
    problem, history, settings = problem_of(*study()), np.empty((30, 4)), (0.5, 0.5, 1000)
    population = first_generation(problem, 100, rng)
    for at in range(20):
        expected = [population.fitness.max(), population.fitness.mean()]
        population, _ = evolution.evolve(
            problem, population, history, slice(at, at + 1), *settings, local_every, rng
        )
        population = population.view(np.recarray)
        fresh = [evolution.fitness(problem, np.array(rules, np.int32)) for rules in rules_of(population)]
        assert population.fitness.tolist() == fresh and history[at, :2].tolist() == pytest.approx(expected)
