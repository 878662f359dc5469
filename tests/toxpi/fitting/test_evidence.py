"""Gaps, comparisons, bounds and prior weights in a fit."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rankwise import toxpi
from rankwise.lessons import uvcb
from rankwise.toxpi import trials
from rankwise.toxpi.ranking import apportion, level_of_rank

TRUTH = toxpi.simulate(4, 8, 200, distribution="uniform", true_weights="dirichlet", seed=1)
SLICES, KNOWN, NAMES = TRUTH.slices, TRUTH.references(), TRUTH.slices.columns


@pytest.fixture(scope="module")
def county(shared):
    return toxpi.read_gui(shared / "data/pvi/PracticeData_Full.csv")


def blanked(sample, slices):
    table = SLICES.copy()
    table.loc[sample, slices] = np.nan
    return table


def width(fit, sample):
    low, high = fit.rank_interval().loc[sample]
    return high - low


@pytest.mark.parametrize("method", ["ordinal", "ga", "posterior"])
def test_a_gap_is_unknown_unless_it_is_said_to_be_zero(method):
    slices = blanked("sample 1", TRUTH.weights.idxmax())
    unknown, zero, zeros = (
        toxpi.fit_weights(table, KNOWN.drop("sample 1", errors="ignore"), TRUTH.shares, method, gaps=gaps)
        for table, gaps in [(slices, "unknown"), (slices, "zero"), (slices.fillna(0), "unknown")]
    )
    assert zero.scores.equals(zeros.scores)
    assert unknown.ranks["sample 1"] < zero.ranks["sample 1"] - 30
    np.testing.assert_allclose(unknown.scores, unknown.filled @ unknown.weights)
    assert (unknown.model.gaps, zero.model.gaps) == ("unknown", "zero")


def test_a_substance_with_nothing_measured_could_rank_anywhere(shared):
    oils = uvcb.load("uvcb")
    slices = oils.slices
    slices.loc["106_CGO"] = np.nan
    fit = toxpi.fit_weights(slices, oils.references())
    low, high = fit.rank_interval().loc["106_CGO"]
    assert low < 25 and high > 115 and fit.level_probabilities().loc["106_CGO"].max() < 0.7
    assert "Nothing is measured for '106_CGO'" in " ".join(toxpi.fit_notes(fit))
    assert "106_CGO" not in toxpi.suggest_references(fit, 10)
    with pytest.warns(UserWarning, match="Nothing is measured for '106_CGO'"):
        toxpi.fit_weights(slices, oils.references(), method="ordinal")


def test_a_slice_that_nobody_measured_is_named():
    fit = toxpi.fit_weights(SLICES.assign(empty=np.nan), KNOWN)
    assert toxpi.rank_error(fit.ranks, TRUTH.ranks) < 0.05
    assert "No sample has a measurement of 'empty'" in " ".join(toxpi.fit_notes(fit))


def test_a_partly_measured_cell_widens_its_interval():
    doubt = pd.DataFrame({TRUTH.weights.idxmax(): {"sample 100": 0.3}})
    sure, unsure = (toxpi.fit_weights(SLICES, KNOWN, doubt=own) for own in (None, doubt))
    assert width(unsure, "sample 100") > 2 * width(sure, "sample 100")


@pytest.mark.slow
@pytest.mark.parametrize("whole_assays", [False, True])
def test_the_counties_with_gaps(county, whole_assays):
    levels = pd.Series(level_of_rank(county.ranks, apportion((0.2, 0.3, 0.5), 3142)) + 1, county.ranks.index)
    errors, covered = [], []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        blank = rng.random((3142, 14)) < 0.15
        if whole_assays:
            blank = np.outer(rng.random(3142) < 0.4, rng.permutation(14) < 5)
        fit = toxpi.fit_weights(county.slices.mask(blank), levels.sample(60, random_state=rng))
        errors.append(toxpi.rank_error(fit.ranks, county.ranks))
        covered.append(county.ranks.between(*fit.rank_interval().T.to_numpy()).mean())
    assert np.mean(errors) <= 0.055 and 0.85 <= np.mean(covered) <= 0.96


def test_the_measurement_to_make_is_a_heavy_slice_of_a_contender():
    heavy, light = TRUTH.weights.idxmax(), TRUTH.weights.idxmin()
    slices = blanked(["sample 9", "sample 199"], [heavy, light])
    slices.loc["sample 30", light] = np.nan
    table = toxpi.suggest_measurements(toxpi.fit_weights(slices, KNOWN), top=20)
    assert table.loc[0, ["sample", "slice"]].tolist() == ["sample 9", heavy]
    assert table["gain"].is_monotonic_decreasing and 0.3 < table["gain"][0] <= 1
    assert toxpi.suggest_measurements(toxpi.fit_weights(SLICES, KNOWN)).empty


@pytest.mark.slow
def test_a_hundred_comparisons_rank_the_counties(county):
    errors = []
    for seed in range(6):
        above = trials.random_comparisons(county.ranks, 100, seed=seed)
        errors.append(toxpi.rank_error(toxpi.fit_weights(county.slices, above=above).ranks, county.ranks))
    assert np.mean(errors) <= 0.033


def test_comparisons_alone_have_intervals_and_suggestions_but_no_levels():
    above = trials.random_comparisons(TRUTH.ranks, 60)
    fit = toxpi.fit_weights(SLICES, above=pd.DataFrame(above))
    assert fit.above == above and toxpi.rank_error(fit.ranks, TRUTH.ranks) < 0.04
    assert fit.level_probabilities().shape == (200, 0) and fit.references.empty and fit.fitness is None
    assert len(toxpi.ranking_table(fit)) == 200 and len(toxpi.suggest_references(fit, 3)) == 3
    assert toxpi.leave_one_out(fit).empty
    with_one_level = toxpi.fit_weights(SLICES, {"sample 1": "high"}, above=above)
    assert (with_one_level.weights - fit.weights).abs().max() < 0.03


def test_statements_that_the_fit_cannot_meet_are_named():
    above = [("sample 200", "sample 1"), ("sample 2", "sample 199")]
    fit = toxpi.fit_weights(SLICES, {**KNOWN, "sample 198": 1}, above=above)
    assert {"sample 200 above sample 1", "sample 198 in level 1"} <= set(
        toxpi.unmet_statements(fit)["statement"]
    )
    assert "does not meet 1 of 2 comparisons: 'sample 200 above sample 1'." in " ".join(toxpi.fit_notes(fit))


@pytest.mark.parametrize("shares", [None, (0.5, 0.5)])
def test_the_ordinal_fit_names_its_misplaced_references(shares):
    fit = toxpi.fit_weights(
        pd.DataFrame(np.linspace(1, 0, 6)), dict(enumerate([1, 1, 2, 1, 2, 2])), shares, "ordinal"
    )
    assert toxpi.unmet_statements(fit)["statement"].tolist() == ["2 in level 2", "3 in level 1"]


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@settings(max_examples=25)
@given(st.integers(0, 999), st.lists(st.sampled_from([0, 1e-6, 0.02, 1]), min_size=8, max_size=8))
def test_every_draw_keeps_any_possible_bounds(seed, margins):
    inside = np.random.default_rng(seed).dirichlet(np.ones(4)) * [seed % 3 > 0, 1, 1, 1]
    inside /= inside.sum()
    low, high = (inside - margins[:4]).clip(0), (inside + margins[4:]).clip(max=1)
    fit = toxpi.fit_weights(SLICES, KNOWN, bounds=dict(zip(NAMES, zip(low, high, strict=True), strict=True)))
    draws = np.vstack([fit.posterior.draws, fit.weights])
    assert fit.converged and (draws >= low).all() and (draws <= high).all()
    np.testing.assert_allclose(draws.sum(axis=1), 1)


@pytest.mark.parametrize("firmness", [1, None, 1e6])
def test_without_evidence_the_prior_weights_stay(firmness):
    fit = toxpi.fit_weights(SLICES, prior_weights=[6, 3, 1, 0], firmness=firmness)
    np.testing.assert_allclose(fit.weights, [0.6, 0.3, 0.1, 0], atol=0.04)
    assert fit.converged and toxpi.weight_table(fit)["start"].tolist() == [0.6, 0.3, 0.1, 0]


def test_firmness_decides_between_the_prior_and_the_evidence():
    prior = pd.Series(1 / TRUTH.weights / (1 / TRUTH.weights).sum())
    fits = [toxpi.fit_weights(SLICES, KNOWN, prior_weights=prior, firmness=own) for own in (1, 30, 10_000)]
    loose, firm, rigid = ((fit.weights - prior).abs().max() for fit in fits)
    assert loose > 0.25 and loose > firm > rigid and rigid < 0.01


def test_four_references_barely_move_a_published_model(county):
    known = dict(zip(county.ranks.sort_values().index[[100, 900, 2000, 3000]], [1, 2, 3, 3], strict=True))
    fit = toxpi.fit_weights(county.slices, known, prior_weights=county.weights)
    assert (fit.weights - county.weights).abs().max() < 0.02


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The chains did not converge")  # they are cut short to save time
def test_on_the_oils_the_default_fit_is_level_with_the_ga(shared):
    oils, errors = uvcb.load("uvcb"), []
    for draw in range(1, 21):
        known = oils.references(count=20, draw=draw)
        fits = (
            toxpi.fit_weights(oils.slices, known, uvcb.SHARES, method, sweeps=1400)
            for method in ("posterior", "ga")
        )
        errors.append([toxpi.rank_error(fit.ranks, oils.true_ranks) for fit in fits])
    posterior, ga = np.mean(errors, axis=0)
    assert posterior < 1.025 * ga
