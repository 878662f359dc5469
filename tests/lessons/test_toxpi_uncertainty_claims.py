"""What lesson 09 says, held to its numbers at three seeds with no downloads, and on the real data."""

import numpy as np
import pytest

from course import run_lesson

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=[0, 1, 2, "real"])
def lesson(request):
    if request.param != "real":
        return run_lesson("toxpi_uncertainty", seed=request.param)
    request.getfixturevalue("shared")
    variables = run_lesson("toxpi_uncertainty", real=True)
    assert variables["real"] and list(variables["truths"]) == ["County model", "UVCB"]
    return variables


def test_the_weights_have_wide_intervals(lesson):
    low, high = lesson["fit"].weight_interval().T.to_numpy()
    assert lesson["fit"].converged and np.mean(high - low) > 0.2


def test_unmeasured_is_not_safe(lesson):
    n, unknown, zero = len(lesson["slices"]), lesson["hidden"]["unknown", 7], lesson["hidden"]["zero", 7]
    assert unknown["rank high"] - unknown["rank low"] > 0.75 * n and zero["rank low"] > 0.9 * n
    gaps, moves = lesson["slices"].isna().sum(axis=1), lesson["as_zero"].ranks - lesson["fit"].ranks
    assert moves[gaps > gaps.median()].mean() > 3 and moves[gaps == 0].mean() < -3
    assert len(lesson["to_measure"]) and (gaps[lesson["to_measure"]["sample"]] > 0).all()


def test_the_experts_slip_is_named_and_the_bounds_hold(lesson):
    unmet = lesson["toxpi"].unmet_statements(lesson["expert"])["statement"].tolist()
    draws = lesson["expert"].posterior.draws[:, 0]
    assert "{} above {}".format(*lesson["slip"]) in unmet and 0.3 <= draws.min() <= draws.max() <= 0.4


def test_firmer_weights_move_less(lesson):
    moves = [(fit.weights - fit.prior_weights).abs().sum() for fit in lesson["held"].values()]
    assert moves == sorted(moves, reverse=True)


def test_equal_weights_do_well_and_fitting_changes_little(lesson):
    equal, *fitted = lesson["in_order"].values()
    assert len(lesson["others"]) > 100 and equal > 80 and np.abs(np.array(fitted) - equal).max() < 5
    assert not lesson["agreement"]["posterior"].helped


def test_the_newcomer_has_two_assays(lesson):
    assert lesson["placed"]["missing"].iloc[0] == pytest.approx(5 / 7)


def test_the_posterior_gains_most_with_wrong_labels_and_nothing_on_the_oils(lesson):
    right, wrong, counties, oils = lesson["trials"].summarise(lesson["cases"])["gain"]
    assert wrong > max(right, counties) and min(right, counties) > 5 and abs(oils) < 10


def test_suggestions_matter_more_than_the_method_on_the_counties(lesson):
    counties, oils = (lesson["means"].loc[name, 0] for name in lesson["truths"])
    ga, random, suggested = counties.loc[60]
    assert random - suggested > ga - random > 0
    assert oils.min(axis=None) > 0.7 * oils.max(axis=None)


def test_a_spoilt_slice_spoils_the_intervals_and_shows_in_cross_validation(lesson):
    complete, *spoilt = ([*outcome.values()] for outcome in lesson["outcomes"].values())
    assert complete[1] > 0.85 and complete[2] > 0.95
    assert all(covered < 0.7 and agreement < 0.9 for _, covered, agreement in spoilt)


def test_the_exercises(lesson):
    assert lesson["shown"].count("not done yet") == lesson["shown"].count("Correct.") == 1
    assert lesson["suspect"] == "chem74"  # the label that the example's script makes wrong
    without, given = (effect["probability of the likeliest level"] for effect in lesson["effects"].values())
    assert given > without


def test_practice_data_are_simulated_throughout_even_where_real_data_are_at_hand(shared):
    lesson = run_lesson("toxpi_uncertainty", real=True, data="practice", repeats=0)
    assert not lesson["real"] and all(name.startswith("Simulated") for name in lesson["truths"])
