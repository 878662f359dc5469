import numpy as np
import pandas as pd
import pytest

from rankwise import drawing, files, toxpi
from rankwise.toxpi import plots, posterior_plots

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
    assert drawing.as_png(posterior_plots.rank_plot(result, result.suggestions())).startswith(b"\x89PNG")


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
    assert figure.legends[0].get_texts()[4].get_text().endswith("_$y^$")


def test_shares_may_be_a_dict_or_none(model, known, result):
    by_name = toxpi.assess(model, known.to_dict(), shares={"low": 0.5, "high": 0.2, "moderate": 0.3})
    assert by_name.fit.shares == (0.2, 0.3, 0.5)
    assert toxpi.assess(model, known, None, None).fit.weights.equals(result.fit.weights)
    assert toxpi.fit_weights(model.slices, known).weights.equals(result.fit.weights)


def test_a_gui_files_weights_are_its_prior_and_its_scores_stay_without_references(shared):
    path = shared / "data/toxpi_gui/format_B.csv"
    model = toxpi.read_model(path)
    assert toxpi.assess(model).ranking()["score"].sort_index().equals(toxpi.read_gui(path).scores)
    result = toxpi.assess(model, dict(zip(model.ranks.sort_values().index[::3], [1, 1, 2, 2], strict=True)))
    np.testing.assert_allclose(result.weights()["start"], model.weights, atol=0.01)
    np.testing.assert_allclose(result.fit.weights, model.weights, atol=0.06)


def test_comparisons_alone_are_fitted_within_their_bounds(model, result):
    order = result.ranking().index
    above = list(zip(order[:30], order[20:50], strict=True))
    fitted = toxpi.assess(model, above=above, bounds={"Exposure": (0.1, 0.2)})
    assert 0.1 <= fitted.weights().loc["Exposure", "low"] < fitted.weights().loc["Exposure", "high"] <= 0.2
    assert toxpi.rank_error(fitted.model.ranks, result.model.ranks) < toxpi.rank_error(
        model.ranks, result.model.ranks
    )
    assert len(fitted.suggestions(3)) == 3


def test_with_no_fit_an_unmeasured_sample_has_no_confident_rank(model):
    slices = model.slices.copy()
    slices.loc["chem02"] = np.nan
    ranking = toxpi.assess(toxpi.Model.from_slices(slices)).ranking()
    assert ranking.loc["chem02", "rank high"] - ranking.loc["chem02", "rank low"] > 50


def test_the_levels_on_offer_follow_the_first_label(model):
    assert toxpi.assess(model, {"chem01": "Active"}).levels() == ["Active", "inactive"]


@pytest.mark.parametrize("method", ["ward", "kmeans"])
@pytest.mark.parametrize("size", [20, 1200])
def test_clusters_find_planted_profiles_from_the_highest(method, size):
    centres = np.repeat([[0.8, 0.8], [0.7, 0.2], [0.1, 0.4]], size, axis=0)
    slices = pd.DataFrame(centres + np.random.default_rng(0).uniform(-0.1, 0.1, centres.shape))
    found = toxpi.cluster_profiles(toxpi.Model.from_slices(slices), 3, method)
    assert found.tolist() == np.repeat([1, 2, 3], size).tolist()


def test_the_weights_figure_shows_before_and_after(result):
    before, after = posterior_plots.weight_intervals(result).axes[0].lines
    assert np.allclose(before.get_xdata(), 0.2) and np.allclose(after.get_xdata(), result.fit.weights)


def test_the_highest_ranks_are_named(result):
    axes = posterior_plots.top_ranks(result.ranking(), top=5).axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == result.ranking().index[:5].tolist()
