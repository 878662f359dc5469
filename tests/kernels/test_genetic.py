import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from naive import weights as naive
from rankwise.kernels.toxpi import genetic
from rankwise.toxpi import fit_weights, rank_error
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


def search(problem, patience, seed, ties="average"):
    x, *known, start = problem
    references = genetic.group(*known, ties == "first")
    return genetic.evolve(x, references, start, patience, np.random.default_rng(seed))


def twin_fitness(problem, ties="average"):
    x, rows, levels, sizes, _ = problem
    return lambda weights: naive.fitness(naive.ranks(x, weights, ties), rows, levels, sizes)


@pytest.mark.parametrize(
    ("row", "level", "expected"), [(1, 0, 0), (2, 0, 1), (8, 0, 14), (0, 2, 10), (3, 1, 0)]
)
def test_fitness_by_hand(row, level, expected):
    references = genetic.group(np.array([row]), np.array([level]), np.array([2, 3, 5]))
    assert genetic.fitness_of(np.linspace(1, 0, 10), references) == expected


@given(st.integers(0, 10**6), TIES, st.sampled_from([0, 1, 9]))
def test_ranks_and_fitness_equal_their_twins(seed, ties, decimals):
    x, rows, levels, sizes, weights = problem = case(seed, decimals=decimals)
    both = np.array([weights, np.full(4, 0.25)])  # under equal weights, sums differ by rounding alone
    for tried in both:
        np.testing.assert_array_equal(
            rank_scores(weighted_scores(x, tried), ties), naive.ranks(x, tried, ties)
        )
        found = genetic.fitness_of(x @ tried, genetic.group(rows, levels, sizes, ties == "first"))
        assert found == twin_fitness(problem, ties)(tried)


@given(st.integers(0, 10**6), TIES, st.sampled_from([0, 9]))
def test_a_search_keeps_only_fitter_children_and_loses_patience(seed, ties, decimals):
    problem = case(seed, decimals=decimals)
    path = search(problem, 6, seed, ties)
    assert path[:, 1].tolist() == [twin_fitness(problem, ties)(weights) for weights in path[:, 2:]]
    assert (np.diff(path[:, 1]) < 0).all() and (np.diff(path[:, 0]) <= 6).all()
    assert (path[:, 2:] >= 0).all() and np.allclose(path[:, 2:].sum(axis=1), 1)


@pytest.mark.slow
def test_searches_are_distributed_like_the_papers():
    problem = case(1, n=30, references=20)
    rng = np.random.default_rng(0)
    ours = [search(problem, 4, seed) for seed in range(2000)]
    theirs = [naive.climb(twin_fitness(problem), problem[-1], 4, rng) for _ in range(300)]
    assert np.mean([len(path) for path in ours]) > 2
    for column in range(6):  # the last step, the fitness and each weight
        ends = ([path[-1, column] for path in paths] for paths in (ours, theirs))
        assert ks_2samp(*ends).pvalue > 0.003


@pytest.mark.parametrize("ties", ["average", "first"])
@pytest.mark.parametrize("decimals", [1, 9])
def test_the_histogram_drops_only_children_that_have_lost(ties, decimals):
    x, rows, levels, sizes, weights = case(1, n=genetic.MANY_SAMPLES + 1, references=200, decimals=decimals)
    scores, references = x @ weights, genetic.group(rows, levels, sizes, ties == "first")
    exact = naive.fitness(naive.ranks(x, weights, ties), rows, levels, sizes)
    assert 0.7 * exact <= genetic._lower_bound(scores, references) <= exact
    assert genetic._fitness_up_to(exact + 0.25, scores, references) == exact > len(x)


@given(st.integers(0, 10**6), TIES, st.sampled_from([0, 1, 9]), st.integers(1, 60))
def test_the_shortcut_is_equation_1_until_it_reaches_its_limit(seed, ties, decimals, limit):
    x, rows, levels, sizes, weights = case(seed, decimals=decimals)
    scores, references = x @ weights, genetic.group(rows, levels, sizes, ties == "first")
    found = genetic._fitness_up_to(float(limit), scores, references)
    assert min(found, limit) == min(genetic.fitness_of(scores, references), limit)


def test_pausing_does_not_change_the_search(monkeypatch):
    whole = search(case(4), 200, 0)
    monkeypatch.setattr(genetic, "COMPARISONS_PER_CALL", 2000)
    np.testing.assert_array_equal(search(case(4), 200, 0), whole)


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


@pytest.mark.parametrize("method", ["ordinal", "ga", "posterior"])
def test_scores_that_differ_by_rounding_alone_tie(method):
    fit = fit_weights(pd.DataFrame([1, 0.1 + 0.2, 0.3, 0]), {0: 1, 3: 2}, (0.5, 0.5), method)
    assert fit.ranks.tolist() == [1, 2.5, 2.5, 4]
