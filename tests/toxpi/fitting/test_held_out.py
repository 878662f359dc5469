from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from rankwise import toxpi
from rankwise.toxpi import trials
from rankwise.toxpi.fitting import held_out
from rankwise.toxpi.fitting.fit import Fit, ReversedLevels

TRUTH = toxpi.simulate(4, 10, 200, distribution="uniform", true_weights="dirichlet", seed=1)
SLICES, KNOWN = TRUTH.slices, TRUTH.references()


def test_leaving_one_out_is_close_to_refitting_and_finds_a_wrong_label():
    known = KNOWN.iloc[::2].copy()
    known.iloc[0] = 3
    table = toxpi.leave_one_out(toxpi.fit_weights(SLICES, known))
    exact = [
        toxpi.fit_weights(SLICES, known.drop(name), sweeps=1400).level_probabilities().loc[name, level]
        for name, level in known.items()
    ]
    assert np.abs(table["chance"] - exact).max() < 0.12
    assert table.index[table["doubtful"]].tolist() == [known.index[0]]


@pytest.mark.slow
def test_correct_labels_are_seldom_accused():
    accused = 0
    for seed in range(20):
        truth = toxpi.simulate(5, 6, 300, true_weights="dirichlet", seed=seed)
        accused += toxpi.leave_one_out(toxpi.fit_weights(truth.slices, truth.references(), sweeps=1400))[
            "doubtful"
        ].any()
    assert accused <= 1


def test_agreement_by_hand():
    marks = held_out._marks(
        np.array([0, 0, 1, 2]), np.array([1, 5, 5, 3.0]), np.array([[1, 2], [4, 3], [2, 2]])
    )
    np.testing.assert_allclose(marks, [1, 0.25, 0.5, 1 / 3, 1, 0, 0.5])


@pytest.mark.parametrize("method", ["ordinal", "ga", "posterior"])
def test_fitting_helps_where_the_true_weights_are_unequal(method):
    found = toxpi.cross_validate(toxpi.fit_weights(SLICES, KNOWN, TRUTH.shares, method))
    assert (
        found.helped and found.fitted > 0.97 > found.starting and found.sentence.endswith("Fitting helped.")
    )


def test_fitting_does_not_help_a_model_that_was_right():
    above = trials.random_comparisons(TRUTH.ranks, 30)
    found = toxpi.cross_validate(toxpi.fit_weights(SLICES, KNOWN, above=above, prior_weights=TRUTH.weights))
    assert found.starting == 1 and not found.helped and "did not help" in found.sentence


def simulated(seed, per_slice):
    return toxpi.simulate(4 + seed % 4, per_slice, 200, 2 + seed % 2, "uniform", "dirichlet", seed)


@pytest.mark.slow
def test_fitting_seldom_seems_to_help_on_random_labels_and_mostly_does_on_true_ones(monkeypatch):
    monkeypatch.setattr(held_out, "SHORT_CHAINS", 200)

    def helped(seed, per_slice, shuffled):
        truth = simulated(seed, per_slice)
        known = truth.references()
        if shuffled:
            known[:] = np.random.default_rng(seed).permutation(known)
        with suppress(ReversedLevels):
            return toxpi.cross_validate(Fit(toxpi.Model.from_slices(truth.slices), known)).helped
        return False

    assert sum(helped(seed, 3 + seed % 5, True) for seed in range(100)) <= 3
    assert sum(helped(seed, 10, False) for seed in range(20)) >= 14


@pytest.mark.slow
def test_the_verdict_on_the_skin_table_is_the_same_for_ten_seeds(shared):
    columns = ["DPRA_mean_dep", "ADRA_mean_dep", "KeratinoSens_call", "LuSens_call", "hCLAT_call"]
    model = toxpi.read_model(shared / "data/skin/DASS_demo_data.csv", columns=columns)
    known = toxpi.read_references(model, "LLNA_GHS")
    found = [toxpi.cross_validate(Fit(model, known, seed=seed)) for seed in range(10)]
    assert len({agreement.helped for agreement in found}) == 1
    assert 0 < np.ptp([agreement.fitted for agreement in found]) < found[0].error / 4


def test_held_out_statements_are_judged_by_a_fit_that_never_saw_them(monkeypatch):
    # Each sample is its own slice, so weights can memorise every statement that they see and no other.
    def memorise(given, rng):
        weights = np.zeros(30)
        weights[given.rows[given.level_codes == 0]] = weights[given.pairs[:, 0]] = 1
        seen.append(len(given.rows) + len(given.pairs))
        return weights

    known, above, seen = pd.Series([1, 2] * 5), np.arange(10, 30).reshape(-1, 2), []
    fit = toxpi.fit_weights(pd.DataFrame(np.eye(30)), known, above=above)
    monkeypatch.setattr(Fit, "_sample", memorise)
    assert toxpi.cross_validate(fit).fitted == 0.5 and seen == [16] * 5


def test_too_few_statements_have_no_agreement():
    assert toxpi.cross_validate(toxpi.fit_weights(SLICES, KNOWN.iloc[[0, -1]])) is None


def test_dropping_a_slice_by_hand():
    slices = pd.DataFrame({"a": [1, 0.8, 0, 0.1], "b": [0, 0.1, 1, 0.5]}, list("pqrs"))
    table = toxpi.slice_influence(slices, {"a": 3, "b": 1}, top=2)
    assert table.reset_index().to_numpy().tolist() == [["a", 0, 2, 3, "r"], ["b", 2, 0, 0, "p"]]
