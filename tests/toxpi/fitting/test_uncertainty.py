import numpy as np
import pandas as pd
import pytest

from rankwise import toxpi
from rankwise.kernels.toxpi import posterior
from rankwise.toxpi import trials
from rankwise.toxpi.fitting import fit as fitting


@pytest.fixture(scope="module")
def truth():
    return toxpi.simulate(4, 6, 300, true_weights="dirichlet", seed=1)


@pytest.fixture(scope="module")
def fit(truth):
    return toxpi.fit_weights(truth.slices, truth.references(), truth.shares)


def test_it_is_the_default_and_its_summaries_agree(fit, truth):
    assert fit.method == "posterior" and fit.converged
    assert fit.weights.sum() == pytest.approx(1)
    narrow, wide, ranks = fit.weight_interval(0.5), fit.weight_interval(0.9), fit.rank_interval(0.9)
    assert (wide["low"] < narrow["low"]).all() and (narrow["high"] < wide["high"]).all()
    assert fit.ranks.between(ranks["low"], ranks["high"]).all()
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
    for module in fitting, posterior:
        monkeypatch.setattr(module, "GOOD_RHAT", 0.9)
    with pytest.warns(UserWarning, match="did not converge"):
        fit = toxpi.fit_weights(truth.slices, truth.references(), sweeps=6000)
    assert not fit.converged and fit.posterior.sweeps == 6000
    assert "did not converge" in toxpi.fit_notes(fit)[0]


def test_enough_labels_overrule_poor_shares():
    truth = toxpi.simulate(4, 50, 2000, true_weights="dirichlet")
    right, poor = (
        toxpi.fit_weights(truth.slices, truth.references(), own) for own in (truth.shares, (0.4, 0.4, 0.2))
    )
    assert toxpi.rank_error(poor.ranks, truth.ranks) < 0.015
    assert ["overrule the shares" in " ".join(toxpi.fit_notes(fit)) for fit in (right, poor)] == [False, True]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shares", [None, (0.5, 0.5)])
@pytest.mark.parametrize("table", [{"a": [1, 0]}, {"a": [1, 0, 0, 0], "b": [0] * 4, "c": [1, 0, 0, 0]}])
def test_the_smallest_and_most_tied_tables_fit(table, shares):
    fit = toxpi.fit_weights(pd.DataFrame(table), {0: 1, 1: 2}, shares)
    assert fit.ranks[0] == 1 and fit.rank_interval().loc[1].tolist() == [fit.ranks[1]] * 2
    assert sorted(toxpi.suggest_references(fit)) == list(range(2, len(fit.ranks)))
    assert len(toxpi.leave_one_out(fit)) == 2


@pytest.mark.slow
def test_it_beats_the_ga_with_honest_intervals():
    right, wrong = trials.compare_methods(112, [0]).mean(), trials.compare_methods(14, [0.1]).mean()
    assert right["posterior"] <= 0.85 * right["ga"] and 0.85 <= right["covered"] <= 0.97
    assert wrong["posterior"] < 0.7 * wrong["ga"]


@pytest.mark.slow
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


def test_weights_are_printed_to_the_digits_that_the_chains_support(fit, truth):
    short = toxpi.fit_weights(truth.slices, truth.references().iloc[::6], sweeps=600)
    assert (fit.digits, short.digits) == (2, 1)
    assert toxpi.weight_table(fit)["weight"].tolist() == fit.weights.round(2).tolist()
    assert f"slice 1: {fit.weights.iloc[0]:.2f}," in repr(fit)


@pytest.mark.slow
@pytest.mark.parametrize("data_seed", [0, 1, 2])
def test_printed_digits_survive_another_seed_on_the_triangle_of_lesson_01(data_seed):
    truth = toxpi.simulate(3, 3, 200, distribution="uniform", true_weights="dirichlet", seed=data_seed)
    starts = (
        toxpi.fit_weights(truth.slices, truth.references(n), truth.shares, "ordinal") for n in range(40)
    )
    hardest = max(starts, key=lambda start: start.fitness).references
    fits = [toxpi.fit_weights(truth.slices, hardest, truth.shares, seed=seed) for seed in range(6)]
    spread = np.ptp([fit.weights for fit in fits], axis=0).max()
    assert all(fit.converged for fit in fits) and spread < min(0.02, *(10.0**-fit.digits for fit in fits))
