from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from naive import posterior as naive
from rankwise.kernels.toxpi import posterior

NO_PAIRS = np.empty((0, 2), dtype=np.int64)


def chains(x, vectors, rows, levels, n_levels, sizes, pairs, prior=None, bounds=None, seed=0):
    """Chains for samples that each have the ways to err `vectors[sample]`."""

    def errors(some):
        return np.arange(len(some)).repeat(vectors.shape[1]), vectors[some].reshape(-1, x.shape[1])

    bounds = np.tile([0.0, 1.0], (x.shape[1], 1)) if bounds is None else np.array(bounds, float)
    rng = np.random.default_rng(seed)
    known = SimpleNamespace(rows=rows, level_codes=levels, level_names=range(n_levels), pairs=pairs)
    known.sizes, known.shares = sizes, None if sizes is None else tuple(sizes / len(x))
    known.prior, known.bounds = prior, bounds
    return posterior.Chains(x, errors, known, rng)


@pytest.fixture
def no_early_stop(monkeypatch):
    monkeypatch.setattr(posterior, "GOOD_ERROR", 0)


def alphas(prior, p):
    return [np.full(p, strength) for strength in posterior.STRENGTHS] if prior is None else [prior]


@settings(max_examples=40)
@given(st.integers(0, 999), st.integers(2, 5), st.integers(2, 4), st.sampled_from([0, 3, 70]), st.booleans())
def test_the_density_equals_its_twin(seed, p, n_levels, n_statements, with_shares):
    rng = np.random.default_rng(seed)
    x, rows, pairs = rng.random((160, p)) ** 2, rng.permutation(160)[:n_statements], rng.permutation(160)
    levels, pairs = rng.integers(0, n_levels, n_statements), pairs.reshape(-1, 2)[: n_statements * (seed % 2)]
    sizes = rng.multinomial(160, np.ones(n_levels) / n_levels) if with_shares else None
    vectors = 0.1 * rng.standard_normal((160, 0 if with_shares else 2, p))  # counted gaps are random
    prior = rng.uniform(0.2, 9, p) if seed % 3 else None
    sampler = chains(x, vectors, rows, levels, n_levels, sizes, pairs, prior)
    problem = x, vectors.transpose(0, 2, 1) @ vectors, rows, levels, pairs, sizes, alphas(prior, p)
    differences = []
    for _ in range(3):
        weights, cuts = rng.dirichlet(np.ones(p)), -np.sort(rng.standard_normal(n_levels - 1))
        log_noise, logit = rng.uniform(-5, -1, 2)
        extended, counted = sampler.extend(np.r_[weights, cuts, log_noise, logit])
        point = sampler.point(extended)
        found = posterior.log_prior(point, sampler.given) + posterior.log_likelihood(point, sampler.given)
        found += posterior.log_shares(counted, counted, np.float32(0), sampler.given)
        differences.append(found - naive.log_density(weights, cuts, log_noise, logit, *problem))
    assert np.ptp(differences) < 1e-6


@pytest.mark.slow
@pytest.mark.parametrize(
    ("prior", "bounds"),
    [(None, [(0, 1)] * 3), (np.array([0.5, 3, 1]), [(0, 1)] * 3), (None, [(0, 0.5), (0.2, 1), (0, 1)])],
)
def test_the_mean_equals_that_of_importance_sampling(no_early_stop, prior, bounds):
    rng = np.random.default_rng(4)
    x, rows, pairs = rng.random((12, 3)) * [1, 0.3, 1], np.arange(6), np.array([[6, 7], [8, 9]])
    levels, vectors = (x[rows, 0] < np.median(x[rows, 0])).astype(int), rng.normal(0, 0.05, (12, 1, 3))
    sampler = chains(x, vectors, rows, levels, 2, None, pairs, prior, bounds)
    found = sampler.weights(sampler.sample(20_000)).mean(axis=(0, 1))
    draws = np.vstack([rng.dirichlet(alpha, 80_000) for alpha in alphas(prior, 3)])
    low, high = np.transpose(bounds)
    draws = draws[((draws >= low) & (draws <= high)).all(axis=1)]
    expected = naive.mean_weights(draws, x, vectors.transpose(0, 2, 1) @ vectors, rows, levels, pairs)
    assert np.abs(expected - draws.mean(axis=0)).max() > 0.05
    np.testing.assert_allclose(found, expected, atol=0.012)


def test_the_counted_scores_follow_the_chain(no_early_stop):
    x, none = np.random.default_rng(0).random((400, 3)), np.empty(0, dtype=np.int64)
    sampler = chains(x, np.empty((400, 0, 3)), none, none, 3, np.array([40, 120, 240]), NO_PAIRS)
    weights, cuts, *_ = sampler.unpack(sampler.sample(1400).reshape(-1, 7))
    counts = ((weights @ x.T)[:, :, None] > cuts[:, None]).sum(axis=1)
    np.testing.assert_allclose(np.median(counts, axis=0), [40, 160], atol=1)
    assert (np.abs(counts - [40, 160]) < 15).mean() > 0.9


def test_rhat_sees_a_stray_chain_and_a_drift():
    noise = np.random.default_rng(0).standard_normal((4, 400, 2))
    assert posterior.precision(noise)[0] < 1.01
    assert posterior.precision(noise + np.eye(4)[0][:, None, None])[0] > 1.05
    assert posterior.precision(noise + np.linspace(0, 2, 400)[:, None])[0] > 1.05


def test_the_counted_samples_vary_as_much_as_their_gaps_allow():
    x, none = np.full((2000, 2), 0.5), np.empty(0, dtype=np.int64)
    sampler = chains(x, np.tile([[[0.1, 0]]], (2000, 1, 1)), none, none, 2, np.array([500, 1500]), NO_PAIRS)
    np.testing.assert_allclose(sampler.counted.std(axis=1), [0.1, 0], atol=0.005)


def test_the_standard_error_allows_for_draws_that_repeat():
    independent = np.random.default_rng(0).standard_normal((30, 4, 100, 1))
    errors = [posterior.precision(history.repeat(8, axis=1))[1] for history in independent]
    assert np.mean(errors) == pytest.approx(1 / np.sqrt(400), rel=0.1)
