import numpy as np
import pandas as pd
import pytest

from rankwise import drawing, files, toxpi
from rankwise.reports.labelling import table_controls
from rankwise.toxpi import diagnostics, plots, posterior_plots
from rankwise.toxpi.reading import table_columns

EXAMPLE = files.shipped("data") / "toxpi_example.csv"
PLANTED = "chem74"  # the label that the example's script makes wrong


@pytest.fixture(scope="module")
def model():
    return toxpi.read_model(EXAMPLE)


@pytest.fixture(scope="module")
def known(model):
    return toxpi.read_references(model)


@pytest.fixture(scope="module")
def result(model, known):
    return toxpi.assess(model, known)


def notes(slices, known):
    return " ".join(toxpi.assess(toxpi.Model.from_slices(slices), known).notes())


def test_the_example_recovers_its_weights_and_its_wrong_label(result):
    np.testing.assert_allclose(result.model.weights, [0.4, 0.25, 0.2, 0.1, 0.05], atol=0.07)
    checks = toxpi.leave_one_out(result.fit)
    assert checks.index[checks["doubtful"]].tolist() == [PLANTED]
    assert result.notes() == []


def test_leave_one_out_is_close_to_refitting(result):
    problem = result.fit.problem
    exact = [diagnostics._without(problem, 1, at)[level] for at, level in enumerate(problem.levels)]
    assert np.abs(toxpi.leave_one_out(result.fit)["chance"] - exact).max() < 0.1


def test_the_ranking_holds_every_sample_in_order(result, known):
    table = result.ranking()
    assert table["rank"].tolist() == list(range(1, 81)) and table["score"].is_monotonic_decreasing
    assert table["label"][known.index].tolist() == known.tolist()
    assert table.loc["chem01", "missing"] == 0.2


def test_notes_name_each_weakness(model, known):
    slices = model.slices
    assert "separate perfectly" in notes(slices, known.drop(PLANTED))
    assert "Constant over the references: 'flat'" in notes(
        slices.assign(flat=~slices.index.isin(known.index)), known
    )
    assert "half duplicates Log Kow" in notes(slices.assign(half=slices["Log Kow"] / 2), known)
    assert "higher level: 'safety'" in notes(slices.assign(safety=1 - slices["Cytotoxicity"]), known)
    assert "is few" in notes(slices, known.head(8))


def test_reversed_levels_are_refused_or_flagged(model, known):
    turned, levels = known.replace({"high": "low", "low": "high"}), ("high", "moderate", "low")
    strong = model.slices[["Cytotoxicity", "Receptor activity"]]
    with pytest.raises(ValueError, match="seem reversed"):
        toxpi.fit_weights(strong, turned, levels=levels)
    assert "seem reversed" in notes(strong, turned)
    mixed = strong.assign(other=(turned == "high").reindex(strong.index, fill_value=False) * 0.01)
    assert "seem reversed" in toxpi.assess(toxpi.Model.from_slices(mixed), turned).warning()
    for method in "ordinal", "posterior":
        with pytest.warns(UserWarning, match="seem reversed"):
            toxpi.fit_weights(mixed, turned, method=method, levels=levels)


@pytest.mark.parametrize("count", [0, 1])
def test_too_few_references_leave_the_weights_alone(model, known, count):
    result = toxpi.assess(model, known.head(count))
    assert result.fit is None and "two levels" in result.notes()[0]
    assert result.model.weights.equals(model.weights)
    assert np.abs(model.ranks[result.suggestions(4)] - [10, 30, 50, 70]).max() <= 2
    assert drawing.as_png(posterior_plots.overview(result, result.suggestions())).startswith(b"\x89PNG")


def test_a_level_without_references_can_still_be_given(model, known):
    assert toxpi.assess(model, known[known != "moderate"]).levels() == ["high", "moderate", "low"]


def test_a_profile_has_weights_as_angles_and_scores_as_radii():
    figure = plots.profile(pd.Series({"a": 1.0, "b": 0.5}, name="p"), pd.Series({"b": 3, "a": 1}))
    first, second = (path.vertices for path in figure.axes[0].collections[1].get_paths())
    assert first.min(axis=0) == pytest.approx([0, 0]) and first.max(axis=0) == pytest.approx([1, 1])
    assert np.hypot(*second.T).max() == pytest.approx(0.5) and second.min() == pytest.approx(-0.5, abs=0.01)


def test_figures_tell_gaps_from_zeros_and_keep_names_as_text(model):
    bars = posterior_plots.gaps(model).axes[0].containers
    assert bars[0].datavalues.tolist() == model.inputs.isna().mean().tolist()
    assert bars[2].datavalues[1] == (model.inputs["Receptor activity"] == 0).mean()
    odd = model.slices.head(2).set_axis(["$x^$", "<b>x</b>"]).rename(columns={"Exposure": "_$y^$"})
    figure = plots.ranked_profiles(odd, toxpi.Model.from_slices(odd).weights)
    drawing.as_png(figure)
    assert {text.get_text().split("\n")[0] for text in figure.axes[0].texts} == set(odd.index)
    assert figure.legends[0].get_texts()[-1].get_text().endswith("_$y^$")


def test_the_controls_label_undo_and_follow_a_new_file(tmp_path):
    controls = table_controls(table_columns, str(EXAMPLE))
    labels, pick = controls["references"], controls["columns"]
    for sample in "p", "q":
        labels.offer([sample], ["high", "low"])
        labels.add.click()
    labels.undo.click()
    pick.value = ("Exposure",)
    assert labels.value == {"p": "high"}
    (tmp_path / "new.csv").write_text("name,a\np,1\nq,2\n", encoding="utf-8")
    controls["data"].value = str(tmp_path / "new.csv")
    assert (pick.options, pick.value, labels.value) == (("name", "a"), (), {})
