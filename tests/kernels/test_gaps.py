import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from naive import posterior as naive
from rankwise.kernels.toxpi import gaps
from rankwise.kernels.toxpi.gaps import GapModel

COVARIANCE = np.array([[1, 0.8, -0.4], [0.8, 1, 0], [-0.4, 0, 1]])


def normal(n, seed=0):
    return np.random.default_rng(seed).multivariate_normal(np.zeros(3), COVARIANCE, n)


def blanked(x, share, seed=1):
    return np.where(np.random.default_rng(seed).random(x.shape) < share, np.nan, x)


@given(st.integers(0, 999), st.integers(1, 6))
def test_fills_and_errors_equal_their_twin(seed, p):
    rng = np.random.default_rng(seed)
    root, mean, line = rng.standard_normal((p + 2, p)), rng.standard_normal(p), np.tile([-99.0, 99], (p, 1))
    model, x = GapModel(2 * line, line, mean, root.T @ root), blanked(rng.standard_normal((9, p)), 0.4, seed)
    filled, (owners, vectors) = model.fill(x), model.errors(x)
    for at, row in enumerate(x):
        expected, covariance = naive.conditional(row, 2 * mean, 4 * model.covariance)
        np.testing.assert_allclose(filled[at], expected, atol=1e-8)
        np.testing.assert_allclose(vectors[owners == at].T @ vectors[owners == at], covariance, atol=1e-8)


def test_learning_recovers_the_covariance_from_half_the_cells():
    np.testing.assert_allclose(GapModel.learn(blanked(normal(3000), 0.5)).covariance, COVARIANCE, atol=0.1)


def test_an_assay_missing_for_a_whole_group_is_not_given_the_others_average():
    x = normal(2000)
    group = x[:, 0] > 0.3
    filled = GapModel.learn(holed := np.where(group[:, None] & [False, True, False], np.nan, x)).fill(holed)
    assert x[group, 1].mean() - x[~group, 1].mean() > 1.2
    assert filled[group, 1].mean() == pytest.approx(x[group, 1].mean(), abs=0.3)


def test_skewed_columns_are_filled_on_their_own_scale_with_honest_errors():
    x = np.exp(1.5 * normal(2000))
    holed = blanked(x, 0.2)
    model, missing = GapModel.learn(holed), np.isnan(holed)
    filled, (owners, vectors) = model.fill(holed), model.errors(holed)
    best = np.array([naive.conditional(row, np.zeros(3), COVARIANCE)[0] for row in np.log(holed) / 1.5])
    assert np.abs(np.log(filled) / 1.5 - best)[missing].mean() < 0.07
    deviation = np.sqrt(np.bincount(owners, vectors.sum(axis=1) ** 2, len(x)))
    assert 0.85 < (np.abs((filled - x).sum(axis=1)) < 1.645 * deviation)[missing.any(axis=1)].mean() < 0.97


def test_a_yes_or_no_column_is_filled_with_its_chance():
    x = (normal(3000) > 0.5).astype(float)
    assert GapModel.learn(x).fill(np.full((1, 3), np.nan))[0] == pytest.approx(x.mean(axis=0), abs=0.01)


def test_blocks_change_nothing(monkeypatch):
    x = blanked(normal(100), 0.3)
    model = GapModel.learn(x)
    whole = model.fill(x)
    monkeypatch.setattr(gaps, "BLOCK", 3)
    np.testing.assert_allclose(model.fill(x), whole)


@pytest.mark.filterwarnings("error")
@given(st.integers(0, 999), st.integers(1, 8), st.integers(1, 5), st.sampled_from([0.3, 0.9, 1]))
def test_any_small_tied_or_empty_table_is_filled_within_its_range(seed, n, p, share):
    x = blanked(np.random.default_rng(seed).integers(0, 3, (n, p)) / 2, share, seed)
    model = GapModel.learn(x)
    filled = model.fill(x)
    assert ((filled >= 0) & (filled <= 1)).all() and (filled == x)[~np.isnan(x)].all()
    assert np.isfinite(model.errors(x)[1]).all()


def test_a_rarely_measured_column_stays_in_doubt():
    x = np.random.default_rng(0).standard_normal((200, 10))
    x[8:, 0] = np.nan  # nine other columns could explain eight values exactly
    vectors = GapModel.learn(x).errors(x)[1]
    assert np.median(np.abs(vectors[:, 0])) > 0.5 * np.nanstd(x[:, 0])
