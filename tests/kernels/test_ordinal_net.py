import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from naive import weights as naive
from rankwise.kernels.toxpi.ordinal import fit_ordinal
from rankwise.toxpi import fit_weights, simulate


def fit(x, levels, solver="ordinalNet"):
    return fit_weights(pd.DataFrame(x), pd.Series(levels + 1), method="ordinal", solver=solver)


def references(seed, slices, levels):
    data = simulate(slices, 6, levels=levels, distribution="mixed", seed=seed)
    return data.slices.loc[data.references().index].to_numpy(), data.references().to_numpy() - 1


def distances(shared, inputs, results, solver):
    """The largest difference from a weight of R's, in each case."""
    expected = pd.read_csv(shared / "expected" / results, index_col="case").filter(regex=r"^s\d")
    found = []
    for case, rows in pd.read_csv(shared / "expected" / inputs).groupby("case"):
        b = expected.loc[case].dropna()
        weights = fit_weights(rows[b.index], rows.level, method="ordinal", solver=solver).weights
        found.append((weights - b / b.sum()).abs().max())
    assert len(found) == 12
    return np.sort(found)


def test_it_gives_rs_weights_on_separable_references_where_newton_does_not(shared):
    files = "ordinalnet_separable_inputs.csv", "ordinalnet_separable_weights.csv"
    found = distances(shared, *files, "ordinalNet")
    assert found[10] < 1e-4 and found[11] < 0.01
    assert (distances(shared, *files, "newton") > 0.001).sum() >= 6


def test_it_gives_rs_weights_on_noisy_references(shared):
    assert (
        distances(shared, "ordinalnet_inputs.csv", "ordinalnet_coefficients.csv", "ordinalNet").max() < 1e-4
    )


@pytest.mark.slow
@pytest.mark.parametrize(("slices", "levels"), [(4, 2), (5, 3), (4, 4)])
@pytest.mark.parametrize("wrong", [0, 3])
def test_it_equals_its_twin(slices, levels, wrong):
    x, labels = references(1, slices, levels)
    labels[len(labels) - wrong :] = 0
    np.testing.assert_allclose(fit(x, labels).weights, naive.ordinal_net(x, labels), atol=1e-4)


def test_it_goes_on_when_its_loss_has_rounded_to_0():
    data = simulate(3, 3, 5000, 2, "gamma")
    known = data.references(9)
    x, labels = data.slices.loc[known.index].to_numpy(), known.to_numpy() - 1
    assert fit(x, labels).log_likelihood == 0
    np.testing.assert_allclose(fit(x, labels).weights, naive.ordinal_net(x, labels), atol=1e-3)


@given(
    st.integers(0, 10**6),
    st.integers(4, 40),
    st.integers(1, 8),
    st.integers(2, 4),
    st.sampled_from([0, 1, 9]),
)
def test_awkward_data_give_a_valid_fit_that_is_no_worse_than_its_start(seed, n, p, n_levels, decimals):
    rng = np.random.default_rng(seed)
    x = (rng.random((n, p)) ** rng.choice([1, 6])).round(decimals)[:, rng.integers(p, size=p)]
    levels = np.argsort(np.argsort(x @ rng.normal(-1, 2, p) + rng.choice([0, 1]) * rng.normal(size=n)))
    levels = levels * n_levels // n
    (b,), (a,), (log_likelihood,) = fit_ordinal(x[None], levels, solver="ordinalNet")
    counts = np.bincount(levels)
    assert b.min() >= 0 and (np.diff(a) > 0).all()
    assert log_likelihood == pytest.approx(naive.log_likelihood(x, levels, b, a), abs=1e-6)
    assert log_likelihood >= counts @ np.log(counts / n) - 1e-9


def test_a_constant_slice_gets_no_weight_and_changes_nothing():
    x, levels = references(0, 4, 3)
    wider = fit(np.column_stack([x, np.full(len(x), 0.1), np.zeros(len(x))]), levels)
    np.testing.assert_allclose(wider.weights, [*fit(x, levels).weights, 0, 0], atol=1e-6)


def test_levels_that_run_against_the_slices_are_refused():
    x, levels = references(0, 3, 3)
    with pytest.raises(ValueError, match="against"):
        fit(np.tile(x.mean(axis=1, keepdims=True), 3), 2 - levels)
