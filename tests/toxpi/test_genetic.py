import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from naive import weights as naive
from rankwise.toxpi import fit_weights, genetic, rank_error
from rankwise.toxpi.ranking import apportion, level_of_rank, rank_scores, weighted_scores

TIES = st.sampled_from(["average", "first"])


def case(seed, n=40, p=4, references=12, decimals=9):
    """References whose levels are noisy, among rows that are partly repeated or all zero."""
    rng = np.random.default_rng(seed)
    x = rng.random((n, p)).round(decimals)[rng.integers(n, size=n)] * (rng.random((n, 1)) > 0.2)
    sizes = apportion([(0.35, 0.65), (0.2, 0.3, 0.5), (0.1, 0.2, 0.3, 0.4)][seed % 3], n)
    rows = rng.choice(n, references, replace=False)
    levels = level_of_rank(rank_scores(x.mean(axis=1) + rng.normal(0, 0.15, n))[rows], sizes)
    return x, rows, levels, sizes, rng.dirichlet(np.ones(p))


def twin(x, rows, levels, sizes, start, patience, ties, stream):
    return naive.climb(
        lambda w: naive.fitness(naive.ranks(x, w, ties), rows, levels, sizes), start, patience, stream
    )


def stream(seed):
    return np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]


def test_fitness_by_hand():
    ranks, levels = np.array([2, 3, 2.5, 9, 1, 2.5, 4]), np.array([0, 0, 0, 0, 2, 1, 1])
    parts = genetic.rank_fitness(ranks, levels, np.array([2, 3, 5]))
    assert parts.tolist() == [0, 1, 0.5, 2 * 7, 2 * 5, 0, 0]


def test_the_twins_generator_is_splitmix64():
    assert next(naive.splitmix(0)) == (0xE220A8397B1DCDAF >> 11) / 2**53


@given(st.integers(0, 10**6), TIES, st.sampled_from([0, 1, 9]))
def test_ranks_and_fitness_equal_their_twins(seed, ties, decimals):
    x, rows, levels, sizes, weights = case(seed, decimals=decimals)
    ranks = rank_scores(weighted_scores(x, weights), ties)
    np.testing.assert_array_equal(ranks, naive.ranks(x, weights, ties))
    expected = naive.fitness(ranks, rows, levels, sizes)
    assert genetic.rank_fitness(ranks[rows], levels, sizes).sum() == expected
    assert genetic.climb(x, rows, levels, sizes, weights, 0, ties, 0)[0, 1] == expected


@given(st.integers(0, 10**6), TIES, st.sampled_from([0, 9]))
def test_the_search_equals_its_twin(seed, ties, decimals):
    problem = case(seed, decimals=decimals)
    found = genetic.climb(*problem, 20, ties, seed)
    np.testing.assert_array_equal(found, twin(*problem, 20, ties, stream(seed)))


@pytest.mark.parametrize("ties", ["average", "first"])
def test_the_histogram_screen_loses_no_child(ties):
    x, rows, levels, sizes, start = problem = case(1, n=1200, references=120)
    found = genetic.climb(*problem, 25, ties, 1)
    ranks = naive.ranks(x, found[-1, 2:], ties)[rows]
    assert len(found) > 3 and np.count_nonzero(genetic.rank_fitness(ranks, levels, sizes)) > 20
    np.testing.assert_array_equal(found, twin(*problem, 25, ties, stream(1)))


def test_pausing_does_not_change_the_search(monkeypatch):
    whole = genetic.climb(*case(4), 200, "average", 0)
    monkeypatch.setattr(genetic, "COMPARISONS_A_CALL", 2000)
    np.testing.assert_array_equal(genetic.climb(*case(4), 200, "average", 0), whole)


def test_a_batch_equals_single_searches():
    x, rows, levels, sizes, start = problem = case(5)
    seeds = np.array([stream(seed) for seed in range(3)])
    weights, fitness = genetic.climb_each(
        x, np.tile(rows, (3, 1)), levels, sizes, np.tile(start, (3, 1)), 50, seeds
    )
    for seed in range(3):
        path = genetic.climb(*problem, 50, "average", seed)
        assert [*fitness[seed], *weights[seed]] == [path[0, 1], *path[-1, 1:]]


def test_a_fit_reports_its_path():
    x, rows, levels, *_ = case(1, n=100, references=40)
    arguments = pd.DataFrame(x), pd.Series(levels + 1, rows), (0.2, 0.3, 0.5)
    ordinal, ga = fit_weights(*arguments, "ordinal"), fit_weights(*arguments, "ga")
    fitness = ga.path.index.get_level_values("fitness")
    assert fitness[0] == ordinal.fitness > ga.fitness == fitness[-1]
    assert (ga.path.diff().iloc[1:].ne(0).sum(axis=1) == 2).all()
    np.testing.assert_array_equal(ga.fitness_of(ga.path), fitness)
    np.testing.assert_allclose(ga.path.sum(axis=1), 1)
    np.testing.assert_allclose(ga.scores, x @ ga.weights)
    assert ga.weights.equals(fit_weights(*arguments, "ga").weights)
    assert not ga.weights.equals(fit_weights(*arguments, "ga", seed=1).weights)
    assert ordinal.weights.equals(fit_weights(*arguments, "ga", patience=0).weights)


def test_one_slice_has_nothing_to_split():
    fit = fit_weights(pd.DataFrame([1, 0.8, 0.6, 0.4, 0]), {0: 1, 2: 1, 4: 2}, (0.4, 0.6), "ga")
    assert (fit.weights.tolist(), fit.fitness) == ([1], 1)


def test_rank_error_matches_series_by_name():
    ranks = pd.Series([2, 1, 3, 4], list("abcd"))
    assert rank_error(ranks, pd.Series([4, 3, 2, 1], list("dcba"))) == 0.125
    for other in pd.Series([1, 2, 3, 4], list("abcx")), [1, 2, 3]:
        with pytest.raises(ValueError, match="same samples"):
            rank_error(ranks, other)
