import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.special import expit, log_expit
from statsmodels.miscmodels.ordinal_model import OrderedModel

from naive import weights as naive
from rankwise.kernels.toxpi.ordinal import fit_ordinal
from rankwise.toxpi import fit_weights


def noisy(seed, n=80, weights=(3, 2, 1), noise=0.5, n_levels=3):
    rng = np.random.default_rng(seed)
    x = rng.random((n, len(weights)))
    return x, naive.ranks((x @ weights + noise * rng.logistic(size=n))[:, None], [1]).astype(
        int
    ) * n_levels // (n + 1)


def fit(x, levels):
    return fit_weights(pd.DataFrame(x), pd.Series(levels + 1), method="ordinal")


def test_agrees_with_ordinalnet(shared):
    inputs = pd.read_csv(shared / "expected" / "ordinalnet_inputs.csv")
    expected = pd.read_csv(shared / "expected" / "ordinalnet_coefficients.csv", index_col="case")
    assert len(expected) == 12
    for case, rows in inputs.groupby("case"):
        b = expected.loc[case].drop("loglik").dropna()
        found = fit_weights(rows[b.index], rows.level, method="ordinal")
        assert (found.weights - b / b.sum()).abs().max() < 0.005
        assert found.log_likelihood >= expected.loglik[case] - 1e-6


@pytest.mark.parametrize("n_levels", [2, 3, 5])
def test_agrees_with_statsmodels_where_no_bound_is_active(n_levels):
    x, levels = noisy(n_levels, n=200, n_levels=n_levels)
    theirs = OrderedModel(-levels, x, distr="logit").fit(method="bfgs", gtol=1e-7, disp=False)
    ours = fit(x, levels)
    assert theirs.params[:3].min() > 0
    np.testing.assert_allclose(ours.coefficients, theirs.params[:3], rtol=1e-4)
    assert ours.log_likelihood == pytest.approx(theirs.llf, abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_its_twin_where_bounds_are_active(seed):
    x, levels = noisy(seed, weights=(3, -2, 0, 1, -1))
    b, log_likelihood = naive.ordinal(x, levels)
    ours = fit(x, levels)
    assert ours.weights[1] == 0
    np.testing.assert_allclose(ours.coefficients, b, atol=2e-3)
    assert ours.log_likelihood == pytest.approx(log_likelihood, abs=1e-6)


@given(
    st.integers(0, 10**6),
    st.integers(4, 40),
    st.integers(1, 12),
    st.integers(2, 4),
    st.sampled_from([1, 3, 9]),
)
def test_no_optimiser_does_better_on_awkward_data(seed, n, p, n_levels, decimals):
    rng = np.random.default_rng(seed)
    x, levels = noisy(seed, n, rng.normal(1, 2, p), rng.choice([0, 0.3, 3]), n_levels)
    x = (x ** rng.choice([1, 6])).round(decimals)[:, rng.integers(p, size=p)]  # skewed, tied, repeated
    levels = np.unique(levels, return_inverse=True)[1]
    (b,), (a,), (log_likelihood,) = fit_ordinal(x[None], levels)
    assert b.min() >= 0
    assert log_likelihood == pytest.approx(naive.log_likelihood(x, levels, b, a), abs=1e-6)
    rival, rival_likelihood = naive.ordinal(x, levels)
    assert log_likelihood >= rival_likelihood - 0.5e-8 * rival @ rival - 1e-6


def test_a_ridge_holds_the_coefficients_where_the_likelihood_pulls_as_hard():
    x, levels = noisy(0, noise=0)
    (b,), (a,), _ = fit_ordinal(x[None], levels, ridge=0.1)
    pull = approx_fprime(b, lambda tried: naive.log_likelihood(x, levels, tried, a))
    np.testing.assert_allclose(pull, 0.1 * b, atol=1e-4)


@pytest.mark.parametrize("mirrored", [False, True])
def test_an_extreme_reference_with_a_wrong_label_pulls_as_the_likelihood_says(mirrored):
    x, levels = noisy(0, n=5000, noise=0, n_levels=2)
    x /= 200
    x[0], levels[0] = [1, 0.5, 1], 1
    if mirrored:
        x, levels = 1 - x, 1 - levels
    found = fit(x, levels)
    margins = (1 - 2 * levels) * (found.thresholds + x @ found.coefficients)
    assert margins[0] < -800  # its probability is too small for a float
    assert found.log_likelihood == pytest.approx(log_expit(margins).sum())
    pulls = (1 - 2 * levels) * expit(-margins) @ x
    np.testing.assert_allclose(pulls[:2], 1e-8 * found.coefficients[:2], atol=1e-4)


def test_separable_references_are_separated():
    x, levels = noisy(0, noise=0)
    scores = fit(x, levels).scores.groupby(levels)
    assert (scores.min().to_numpy()[:-1] > scores.max().to_numpy()[1:]).all()


def test_repeated_slices_share_their_weight_and_constant_ones_get_none():
    x, levels = noisy(1)
    alone = fit(x, levels).weights
    wider = fit(np.column_stack([x, x[:, 0], np.full(len(x), 0.7), np.zeros(len(x))]), levels).weights
    np.testing.assert_allclose(wider, [alone[0] / 2, alone[1], alone[2], alone[0] / 2, 0, 0], atol=1e-4)


def test_a_level_without_references_is_skipped():
    x, levels = noisy(2, n_levels=2)
    gapped = fit_weights(pd.DataFrame(x), pd.Series(2 * levels + 1), (0.3, 0.3, 0.4), method="ordinal")
    np.testing.assert_array_equal(gapped.weights, fit(x, levels).weights)


def test_levels_that_run_against_the_slices_are_refused():
    x, levels = noisy(3, weights=(3, 3, 3))
    with pytest.raises(ValueError, match="against"):
        fit(x, 2 - levels)


@pytest.mark.parametrize("value", [0, 0.3, 1])
def test_slices_that_tell_nothing_are_refused(value):
    with pytest.raises(ValueError, match="No slice tells"):
        fit(np.full((7, 2), value), np.arange(7) % 3)
