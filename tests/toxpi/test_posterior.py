import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from naive import posterior as naive
from rankwise import toxpi
from rankwise.toxpi import chains, posterior, trials
from rankwise.toxpi.fit import ConvergenceWarning
from rankwise.toxpi.simulation import simulate


@pytest.fixture(scope="module")
def truth():
    return simulate(4, 6, 300, true_weights="dirichlet", seed=1)


@pytest.fixture(scope="module")
def fit(truth):
    return toxpi.fit_weights(truth.slices, truth.references(), truth.shares)


@settings(max_examples=12)
@given(
    st.integers(0, 999), st.integers(1, 5), st.integers(2, 4), st.booleans(), st.sampled_from([3, 12, 140])
)
def test_the_kernel_takes_the_steps_of_its_twin(seed, p, n_levels, with_shares, n_references):
    rng = np.random.default_rng(seed)
    x, rows = rng.integers(0, 9, (160, p)) / 8, rng.permutation(160)[:n_references]
    sizes = np.full(n_levels, 160 // n_levels) + np.eye(n_levels, dtype=int)[0] * (160 % n_levels)
    problem = x, rows, rng.integers(0, n_levels, n_references), n_levels, sizes if with_shares else None
    own = chains.Chains(*problem, seed)
    start = own.states[0] + 0.01  # off the tied scores, where single precision would decide
    moves = own.moves + 0.02 * rng.standard_normal(own.moves.shape)
    steps, thresholds = rng.standard_normal((4, len(moves))), rng.standard_exponential((4, len(moves)))
    states, accepted = np.empty((4, len(start))), np.zeros(len(moves))
    fixed = *own._expand(moves), own.starts, own.counts, own.slack
    chains.advance(*own._expand(start), *fixed, steps, thresholds, states, accepted)
    assert accepted.sum() > 1
    np.testing.assert_allclose(states, naive.metropolis(start, moves, steps, thresholds, *problem), atol=1e-9)


def test_the_mean_equals_that_of_importance_sampling():
    x = np.random.default_rng(4).random((20, 3)) * [1, 0.3, 1]
    rows = np.arange(10)
    levels = (x[rows, 0] < np.median(x[rows, 0])).astype(int)
    found = np.mean(
        [posterior.sample_posterior(x, rows, levels, 2, None, s).weights for s in range(4)], axis=0
    )
    assert found[0] > 0.45
    np.testing.assert_allclose(found, naive.mean_weights(x, rows, levels), atol=0.015)


def test_it_is_the_default_and_its_summaries_agree(fit, truth):
    assert fit.method == "posterior" and fit.converged
    assert fit.weights.sum() == pytest.approx(1)
    narrow, wide, ranks = fit.weight_interval(0.5), fit.weight_interval(0.9), fit.rank_interval(0.9)
    assert (wide["low"] < narrow["low"]).all() and (narrow["high"] < wide["high"]).all()
    assert fit.ranks.between(ranks["low"], ranks["high"]).mean() > 0.98
    chances = fit.level_probabilities()
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert (chances.idxmax(axis=1) == truth.levels).mean() > 0.85
    with pytest.raises(ValueError, match="between 0 and 1"):
        fit.rank_interval(90)


def test_the_seed_decides_the_draws(fit, truth):
    same, other = (toxpi.fit_weights(truth.slices, truth.references(), truth.shares, seed=s) for s in (0, 1))
    assert same.weights.equals(fit.weights)
    assert 0 < (other.weights - fit.weights).abs().max() < 0.03


def test_chains_that_disagree_run_longer_and_then_say_so(truth, monkeypatch):
    monkeypatch.setattr(posterior, "GOOD_RHAT", 0.9)
    monkeypatch.setattr(posterior, "ROUNDS", posterior.ROUNDS[:20])
    with pytest.warns(ConvergenceWarning):
        fit = toxpi.fit_weights(truth.slices, truth.references())
    assert not fit.converged and fit.posterior.sweeps == sum(posterior.ROUNDS) > posterior.LEAST_SWEEPS
    assert "did not converge" in toxpi.fit_notes(fit)[0]


def test_enough_labels_overrule_poor_shares():
    truth = simulate(4, 50, 2000, true_weights="dirichlet")
    right, poor = (
        toxpi.fit_weights(truth.slices, truth.references(), own) for own in (truth.shares, (0.4, 0.4, 0.2))
    )
    assert toxpi.rank_error(poor.ranks, truth.ranks) < 0.015
    assert ["overrule the shares" in " ".join(toxpi.fit_notes(fit)) for fit in (right, poor)] == [False, True]


def test_rhat_sees_a_stray_chain_and_a_drift():
    noise = np.random.default_rng(0).standard_normal((4, 400, 2))
    assert posterior.split_rhat(noise) < 1.01
    assert posterior.split_rhat(noise + np.eye(4)[0][:, None, None]) > 1.05
    assert posterior.split_rhat(noise + np.linspace(0, 2, 400)[:, None]) > 1.05


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shares", [None, (0.5, 0.5)])
@pytest.mark.parametrize("table", [{"a": [1, 0]}, {"a": [1, 0, 0, 0], "b": [0] * 4, "c": [1, 0, 0, 0]}])
def test_the_smallest_and_most_tied_tables_fit(table, shares):
    fit = toxpi.fit_weights(pd.DataFrame(table), {0: 1, 1: 2}, shares)
    assert fit.ranks[0] == 1 and fit.rank_interval().loc[1].tolist() == [fit.ranks[1]] * 2
    assert sorted(toxpi.suggest_references(fit)) == list(range(2, len(fit.ranks)))
    assert len(toxpi.leave_one_out(fit)) == 2


def test_it_beats_the_ga_with_honest_intervals():
    means = trials.compare_methods(112).groupby("wrong").mean()
    assert means.loc[0, "posterior"] <= 0.85 * means.loc[0, "ga"]
    assert 0.85 <= means.loc[0, "covered"] <= 0.97
    assert means.loc[0.1, "posterior"] < means.loc[0.1, "ga"]


def test_suggestions_cut_the_error_on_the_county_model_to_a_quarter(shared):
    county = toxpi.read_gui(shared / "data/pvi/PracticeData_Full.csv")
    curves = trials.label_curves(county.slices, county.ranks, wrong=[0], repeats=8)
    end = curves[curves["labels"] == 60].groupby("strategy")["error"].mean()
    assert end["posterior, suggested"] <= end["GA, random"] / 4


def test_suggestions_are_unlabelled_and_in_doubt(fit):
    asked = toxpi.suggest_references(fit, 5)
    assert len(set(asked)) == 5 and not set(asked) & set(fit.references.index)
    sure = fit.level_probabilities().max(axis=1)
    assert sure[asked].max() < sure.quantile(0.25)
    assert toxpi.suggest_references(fit, 0) == []


@pytest.mark.parametrize("jitter", [0, 0.003])
def test_a_batch_holds_no_near_copies(truth, jitter):
    copies = pd.concat(dict.fromkeys(range(8), truth.slices))
    copies = (copies + np.random.default_rng(0).uniform(0, jitter, copies.shape)).clip(0, 1)
    copies.index = [f"{name}/{n}" for n, name in copies.index]
    fit = toxpi.fit_weights(copies, truth.references().add_suffix("/0"), truth.shares)
    assert len({name.split("/")[0] for name in toxpi.suggest_references(fit, 8)}) == 8


def test_suggestions_need_the_posterior(truth):
    with pytest.raises(ValueError, match="posterior"):
        toxpi.suggest_references(toxpi.fit_weights(truth.slices, truth.references(), method="ordinal"))


def test_mislabelling_moves_the_share_asked_for():
    levels = np.tile([1, 2, 3], 100)
    moved = trials.mislabel(levels, 0.1, 3, np.random.default_rng(0))
    assert (moved != levels).sum() == 30 and set(moved) == {1, 2, 3}
