from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from naive import simulation as naive
from rankwise.kernels.toxpi import genetic
from rankwise.kernels.toxpi.simulation import ROW_BITS, rank_errors
from rankwise.toxpi import GRID, fit_weights, rank_error, run_benchmark, simulate
from rankwise.toxpi.simulation import MAX_SAMPLES


@given(st.integers(0, 10**6), st.integers(2, 8), st.integers(60, 300), st.sampled_from(GRID["distribution"]))
def test_errors_equal_their_twin(seed, slices, samples, distribution):
    data = simulate(slices, 3, samples, 3, distribution, "dirichlet", seed)
    weights = np.vstack(
        [data.weights, np.eye(slices)[0], np.random.default_rng(seed).dirichlet([1] * slices)]
    )
    expected = [naive.rank_error(data.slices.to_numpy(), row) for row in weights]
    np.testing.assert_allclose(rank_errors(data.slices.to_numpy(), weights), expected, rtol=1e-12)
    assert expected[0] == 0


def test_errors_at_the_most_samples_and_the_highest_score():
    assert MAX_SAMPLES <= 2**ROW_BITS
    rising = np.linspace(0, 1, MAX_SAMPLES)
    x = np.column_stack([rising[::-1], rising])
    assert rank_errors(x, np.eye(2)).tolist() == [0, 0.5]


def test_the_data_follow_the_design():
    data = simulate(6, 6, 5000, 4, "mixed")
    assert (data.slices.min() == 0).all() and (data.slices.max() == 1).all()
    assert data.levels.value_counts(sort=False).tolist() == [500, 1000, 1500, 2000]
    np.testing.assert_allclose(data.weights, 1 / 6)
    assert simulate(true_weights="dirichlet").weights.nunique() == 6


def shapes(distribution, slices=3, seed=0):
    """Each slice's distribution, as its skewness and kurtosis show it."""
    x = simulate(slices, 3, 5000, 3, distribution, seed=seed).slices
    known = {"normal": (0, 0), "gamma": (2, 6), "uniform": (0, -1.2)}
    return [
        next(
            name
            for name, shape in known.items()
            if np.allclose(found, shape, rtol=0.6 * shape[0] / 2, atol=0.3)
        )
        for found in zip(stats.skew(x), stats.kurtosis(x), strict=True)
    ]


def test_each_mixed_slice_has_one_of_the_three_distributions_at_random():
    for name in "normal", "gamma", "uniform":
        assert shapes(name) == [name] * 3
    counts = Counter(shapes("mixed", slices=90))
    assert len(counts) == 3 and stats.chisquare(list(counts.values())).pvalue > 0.01
    assert shapes("mixed", slices=9) != shapes("mixed", slices=9, seed=1)


def test_references_are_drawn_evenly_and_in_proportion():
    data = simulate(3, 3, 20, 4)
    rows, levels, _ = data.scenario.draw(0, 0, 4000)
    assert np.bincount(levels).tolist() == [1, 2, 3, 3]
    assert (data.levels.to_numpy()[rows] == levels + 1).all()
    assert (np.diff(np.sort(rows)) > 0).all()
    chances = np.repeat([1 / 2, 2 / 4, 3 / 6, 3 / 8], [2, 4, 6, 8])
    np.testing.assert_allclose(np.bincount(rows.ravel()) / 4000, chances, atol=0.03)
    np.testing.assert_array_equal(data.scenario.draw(0, 17, 3)[0], rows[17:20])


def test_every_set_of_references_is_as_likely_as_another():
    rows = simulate(2, 3, 14, 2).scenario.draw(0, 0, 5000)[0][:, :2]  # two of the five samples of level 1
    counts = Counter(map(frozenset, rows))
    assert len(counts) == 10 and stats.chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize("solver", ["newton", "ordinalNet"])
def test_a_trial_is_what_the_public_functions_give(solver):
    data, trials = simulate(levels=4), run_benchmark(levels=4, trials=12, solver=solver)
    assert 0 < (trials.ordinal_fitness > 0).sum() < 12
    for trial, row in trials.iterrows():
        fit = fit_weights(data.slices, data.references(trial), data.shares, "ordinal", solver=solver)
        assert rank_error(fit.ranks, data.ranks) == pytest.approx(row.ordinal_error)
        assert fit.fitness == row.ordinal_fitness


def test_each_trial_has_its_own_search_and_reports_where_that_ends(monkeypatch):
    states, ends, evolve = set(), [], genetic.evolve

    def watched(*arguments):
        states.add(str(arguments[-1].bit_generator.state))
        path = evolve(*arguments)
        ends.append(path[-1, 2:])
        return path

    monkeypatch.setattr(genetic, "evolve", watched)
    data, results = simulate(levels=4), run_benchmark(levels=4, trials=12, patience=10, cache=False)
    searched = results.query("ordinal_fitness > 0")
    assert searched.ga_fitness.any() and (searched.ga_fitness < searched.ordinal_fitness).any()
    assert len(states) == len(searched) > 1
    for (trial, row), weights in zip(searched.iterrows(), ends, strict=True):
        fit = fit_weights(data.slices, data.references(trial), shares=data.shares, method="ordinal")
        assert fit.fitness_of(weights) == row.ga_fitness
        assert naive.rank_error(data.slices.to_numpy(), weights) == pytest.approx(row.ga_error)
