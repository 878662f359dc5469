import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from naive import weights as naive
from rankwise.toxpi import GRID, fit_weights, rank_error, run_benchmark, simulate


@given(st.integers(0, 10**6), st.integers(2, 8), st.integers(60, 300), st.sampled_from(GRID["distribution"]))
def test_errors_equal_their_twin(seed, slices, samples, distribution):
    data = simulate(slices, 3, samples, 3, distribution, "dirichlet", seed)
    weights = np.vstack(
        [data.weights, np.eye(slices)[0], np.random.default_rng(seed).dirichlet([1] * slices)]
    )
    expected = [np.abs(naive.ranks(data.x, row) - data.ranks).mean() / samples for row in weights]
    np.testing.assert_allclose(data.errors(weights), expected, rtol=1e-12)
    assert expected[0] == 0


def test_the_data_follow_the_design():
    data = simulate(6, 6, 5000, 4, "mixed")
    assert (data.slices.min() == 0).all() and (data.slices.max() == 1).all()
    assert data.levels.value_counts(sort=False).tolist() == [500, 1000, 1500, 2000]
    np.testing.assert_allclose(data.weights, 1 / 6)
    np.testing.assert_allclose(stats.skew(data.x), [0, 2, 0] * 2, atol=0.4)
    np.testing.assert_allclose(stats.kurtosis(data.x[:, [0, 2]]), [0, -1.2], atol=0.2)
    assert simulate(true_weights="dirichlet").weights.nunique() == 6


def test_references_are_drawn_evenly_and_in_proportion():
    data = simulate(3, 3, 20, 4)
    rows, levels, _ = data.draw(0, 4000)
    assert np.bincount(levels).tolist() == [1, 2, 3, 3]
    assert (data.levels.to_numpy()[rows] == levels + 1).all()
    assert (np.diff(np.sort(rows)) > 0).all()
    chances = np.repeat([1 / 2, 2 / 4, 3 / 6, 3 / 8], [2, 4, 6, 8])
    np.testing.assert_allclose(np.bincount(rows.ravel()) / 4000, chances, atol=0.03)
    np.testing.assert_array_equal(data.draw(17, 20)[0], rows[17:20])


def test_a_trial_is_what_the_public_functions_give():
    data, trials = simulate(levels=4), run_benchmark(levels=4, trials=12)
    assert 0 < (trials.ordinal_fitness > 0).sum() < 12
    for trial, row in trials.iterrows():
        references = data.references(trial)
        fit = fit_weights(data.slices, references, data.shares, "ordinal")
        assert (rank_error(fit.ranks, data.ranks), fit.fitness) == (
            pytest.approx(row.ordinal_error),
            row.ordinal_fitness,
        )
        path = naive.climb(fit.fitness_of, fit.weights.tolist(), 500, data.draw(trial, trial + 1)[2][0])
        error = rank_error(naive.ranks(data.x, path[-1, 2:]), data.ranks)
        assert (error, path[-1, 1]) == (pytest.approx(row.ga_error), row.ga_fitness)
