"""What lesson 03 says is what its numbers show, and its verdicts on Figures 7 to 9 can fail."""

from functools import cache

import pytest

from course import run_lesson
from rankwise.lessons import verdicts
from rankwise.toxpi import benchmark

pytestmark = pytest.mark.slow


@cache
def lesson(seed):
    if seed == "real":
        return run_lesson("benchmark", real=True, slices=3)
    return run_lesson("benchmark", seed=seed, trials=60, data_sets=3, survey_trials=2, slices=3)


@pytest.fixture
def real(shared):
    return lesson("real")


@pytest.fixture(params=[1, 2, 3, "real"])
def made(request):
    return request.getfixturevalue("real") if request.param == "real" else lesson(request.param)


def test_patience(made):
    converged = made["converged"]
    mean = converged.mean()
    assert mean[500] - mean[0] > 0.8 * (mean[1000] - mean[0])
    assert converged[100]["references_per_slice", 15] < converged[100]["references_per_slice", 3]
    more = made["run"]({"slices": 12, "references_per_slice": 12, "samples": [500, 5000]}, trials=300)
    few, many = more.eval("ga_fitness == 0").groupby(more.samples).mean()  # a small effect needs more trials
    assert few < many


def test_the_factors(made):
    by = {factor: table.droplevel(0) for factor, table in made["by_value"].groupby("factor")}
    assert by["references_per_slice"].ga_median.is_monotonic_decreasing
    assert by["levels"].ga_median.is_monotonic_decreasing
    assert by["levels"].eval("ga_better + ga_worse").is_monotonic_increasing
    width, lead = by["slices"].eval("ga_q975 - ga_q025"), by["slices"].eval("ga_better - ga_worse")
    assert width[15] < 0.7 * width[3] and lead[3] > lead[15]
    assert made["explained"].loc[["Samples", "Distribution"]].max().max() < 2


def test_a_converged_fit_leaves_the_ga_less_to_do(made):
    newton, authors = (made["by_solver"].xs(name, level="solver") for name in ("newton", "ordinalNet"))
    change = newton - authors
    assert abs(change.ordinal_zero_fitness[3]) < 0.05 and change.ordinal_zero_fitness[15] > 0.12
    assert change.ga_better[15] < 0 and change.ga_worse[15] < 0
    assert change.ga_median.abs().mean() < 0.002  # one median of 240 trials is too noisy to test alone


def test_the_conclusions_and_the_exercises(made):
    assert len(made["answers"]) == 12 and "Of 12 conclusions" in made["shown"]
    assert made["saved"]["Equal weights"] < 4
    right, wrong = made["typical"].to_numpy()
    assert wrong[0] > right[0] and wrong[1] > 50 and right[1] == 0
    assert -1.1 < made["power"] < -0.8 and made["six"][6, 4] < made["six"][9, 2]
    assert 0.35 < made["moved"].ga_better[15] < 0.65 < made["moved"].ga_better[3]
    assert made["shown"].count("Correct.") == made["shown"].count("not done yet") == 1


def test_without_the_authors_results_nothing_is_said_to_agree():
    shown = lesson(1)["shown"]
    assert shown.count("results are not at hand") == 3 and " agrees</b>" not in shown


def test_the_shares_are_within_2_5_points_of_the_authors_by_any_factor(real):
    assert real["differences"].shape == (21, 4) and real["differences"].abs().max().max() < 0.025


def test_the_authors_numbers_that_we_quote_are_in_their_file(real):
    theirs = real["same_patience"]
    assert theirs[list(real["published"])].mean().to_dict() == pytest.approx(real["published"], rel=0.005)
    medians = theirs.query("slices == 6 and levels == 3 and samples == 500").groupby("references_per_slice")
    assert -medians.ga_median.mean().diff()[6] == pytest.approx(0.029, abs=5e-4)


def untimed(real):
    """The study with times that do not depend on this machine."""
    return real["study"].eval("seconds = patience * slices * references_per_slice")


def test_figure_7_agrees_until_any_part_of_it_is_wrong(real):
    study, authors = untimed(real), real["authors"]
    verdict = verdicts.figure_7(study, authors)
    assert verdict["agrees"] and "67 points" in verdict["rule"]
    one_point = study.eval("factor == 'samples' and value == 5000 and patience == 100")
    for wrong in (
        study.assign(converged=study.converged - 0.3 * one_point),
        study.assign(converged=study.converged + 0.14 * (study.patience == 0)),
        study.assign(seconds=-study.seconds),
    ):
        assert verdicts.figure_7(wrong, authors)["agrees"] is False


def changed(real, factor, value, **formulas):
    """The panels, with new errors in the trials of one value of one factor."""
    trials = real["panels"][factor]
    chosen = trials[factor] == value
    new = {name: trials[name].mask(chosen, trials.eval(formula)) for name, formula in formulas.items()}
    return real["panels"] | {factor: trials.assign(**new)}


def test_figure_8_agrees_until_any_part_of_it_is_wrong(real):
    assert verdicts.figure_8(real["panels"], real["authors"])["agrees"]
    for wrong in (
        changed(real, "levels", 4, ga_error="1.3 * ga_error"),
        changed(real, "samples", 5000, ordinal_error="ordinal_error * (1 + (ordinal_error > 0.05))"),
        {factor: trials.eval("ga_error = 1.12 * ga_error") for factor, trials in real["panels"].items()},
    ):
        assert verdicts.figure_8(wrong, real["authors"])["agrees"] is False


def test_figure_9_agrees_until_any_part_of_it_is_wrong(real):
    assert verdicts.figure_9(real["panels"], real["authors"])["agrees"]
    for wrong in (
        changed(real, "samples", 1000, ga_error="ordinal_error"),
        changed(real, "slices", 15, ga_error="ordinal_error + 10 * (ga_error - ordinal_error)"),
        real["panels"] | {"slices": real["run_panel"]("slices", solver="newton")},
    ):
        assert verdicts.figure_9(wrong, real["authors"])["agrees"] is False


def test_too_few_trials_or_another_patience_are_not_judged(real):
    for edit in lambda t: t[::2], lambda t: t.query("data_set > 0"), lambda t: t.assign(patience=7):
        panels = {factor: edit(trials) for factor, trials in real["panels"].items()}
        verdict = verdicts.figure_8(panels, real["authors"])
        assert verdict["agrees"] is None and "rankwise report benchmark" in verdict["not_run"]


def test_the_figures_draw_the_authors_values(real):
    plots, theirs = real["trial_plots"], real["same_patience"]
    many = theirs.query("slices == 15 and references_per_slice == 6 and samples == 500 and levels == 3")
    many = many[list(benchmark.WORDS)[6:]].mean()
    texts = [text.get_text() for text in plots.gain_panels(real["panels"], theirs).axes[0].texts]
    assert texts[-1].endswith(f"better ({many.ga_better:.1%})")
    marks = plots.error_panels(real["panels"], theirs).axes[0].containers[-1].lines[0]
    assert marks.get_ydata()[-1] == pytest.approx(100 * many.ga_median)
    lines = plots.convergence(real["study"], real["authors"]).axes[2].lines
    assert lines[7].get_xydata()[[0, 3]].ravel() == pytest.approx([0, 55.1, 500, 96.6])
