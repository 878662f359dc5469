import numpy as np
import pandas as pd
import pytest

from rankwise import drawing, files, toxpi
from rankwise.toxpi import plots, posterior_plots

LONG = "Health & Environment: Age Distribution of the Whole Population"


@pytest.fixture(scope="module")
def model():
    return toxpi.read_model(files.shipped("data") / "toxpi_example.csv")


@pytest.fixture(scope="module")
def result(model):
    return toxpi.assess(model, toxpi.read_references(model))


def test_a_profile_has_weights_as_angles_and_scores_as_radii():
    figure = plots.profile(pd.Series({"a": 1.0, "b": 0.5}, name="p"), pd.Series({"b": 3, "a": 1}))
    _, first, second = figure.axes[0].collections[0].get_paths()
    assert first.get_extents().extents == pytest.approx([0, 0, 1, 1], abs=1e-3)
    assert second.get_extents().extents == pytest.approx([-0.5, -0.5, 0.5, 0.5], abs=1e-3)
    assert second.contains_point((-0.2, 0.2)) and not second.contains_point((0.2, 0.2))


def test_figures_tell_gaps_from_zeros_and_keep_names_as_text(model):
    bars = posterior_plots.gaps(model).axes[0].containers
    assert bars[0].datavalues == pytest.approx(100 * model.inputs.isna().mean().to_numpy())
    assert bars[2].datavalues[1] == pytest.approx(100 * (model.inputs["Receptor activity"] == 0).mean())
    odd = model.slices.head(2).set_axis(["$x^$", "<b>x</b>"]).rename(columns={"Exposure": "_$y^$"})
    figure = plots.ranked_profiles(odd, toxpi.Model.from_slices(odd).weights)
    drawing.as_png(figure)
    assert {text.get_text().split("\n")[0] for text in figure.axes[0].texts} == set(odd.index)
    assert figure.legends[0].get_texts()[4].get_text().endswith("_$y^$")


def test_the_weights_figure_shows_before_and_after(result):
    before, after = posterior_plots.weight_intervals(result).axes[0].lines
    assert np.allclose(before.get_xdata(), 0.2) and np.allclose(after.get_xdata(), result.fit.weights)


def test_the_highest_ranks_are_named_beside_their_starting_ranks(model, result):
    axes, names = posterior_plots.top_ranks(result.ranking(), top=5).axes[0], result.ranking().index[:5]
    assert [label.get_text() for label in axes.get_yticklabels()] == names.tolist()
    assert axes.lines[0].get_label() == "Starting rank"
    assert axes.lines[0].get_xdata().tolist() == model.ranks[names].tolist()


def test_with_no_fit_the_bars_show_how_ranks_move_with_the_weights(model):
    varied = toxpi.rank_sensitivity(model)
    bars = posterior_plots.top_ranks(toxpi.assess(model).ranking(), sensitivity=varied).axes[0].collections[0]
    assert np.array(bars.get_segments())[:, :, 0].tolist() == varied[["low", "high"]].to_numpy().tolist()


def test_each_level_has_a_row_of_its_own(result):
    strip, known = posterior_plots.rank_plot(result, ["chem01"]).axes[0].child_axes[0], result.references
    names = [label.get_text() for label in strip.get_yticklabels()]
    assert names == ["Level high", "Level moderate", "Level low", "Label next"]
    for row, level in enumerate(["high", "moderate", "low"]):
        assert strip.collections[row].get_lineoffset() == row
        assert strip.collections[row].get_positions() == sorted(
            result.model.ranks[known.index[known == level]]
        )


@pytest.mark.parametrize("leaves", [4, 80])
def test_the_dendrograms_leaves_hold_every_sample_with_its_cluster_and_profile(model, leaves):
    groups = toxpi.cluster_profiles(model, 4, "complete")
    axes = plots.dendrogram(model, groups, leaves).axes[0]
    assert len(axes.texts) == leaves
    for row, text in enumerate(axes.texts):
        cluster, leader = text.get_text().split("\n")
        held = groups.index[groups == groups[leader]] if leaves == 4 else [leader]
        assert cluster == (f"{len(held)} samples in cluster " if len(held) > 1 else "Cluster ") + str(
            groups[leader]
        )
        wedges = axes.collections[row].get_paths()[1:]
        radii = np.array([np.hypot(*(path.vertices[0] - (0, text.get_position()[1]))) for path in wedges])
        is_rim = radii > 1.1
        assert radii[~is_rim] == pytest.approx(model.filled.loc[held].mean().tolist())
        assert is_rim.sum() == model.missing.loc[held].any().sum()


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [14, 60])
def test_long_names_wrap_and_no_figure_is_taller_than_a_page(size):
    names = [f"{LONG} {number}" for number in range(size)]
    model = toxpi.Model.from_slices(pd.DataFrame(np.random.default_rng(0).random((size, size)), names, names))
    groups, result = toxpi.cluster_profiles(model, 30, "complete"), toxpi.assess(model)
    for figure in (
        plots.ranked_profiles(model.slices, model.weights, top=size),
        plots.cluster_means(model, groups),
        plots.dendrogram(model, groups),
        posterior_plots.top_ranks(result.ranking(), top=size),
        posterior_plots.weight_intervals(result),
    ):
        figure.draw_without_rendering()
        box, texts = figure.get_tightbbox(), [text.get_text() for text in figure.findobj(drawing.Text)]
        assert figure.get_figheight() <= 9 and box.y0 >= 0 <= box.x0 and box.x1 <= figure.get_figwidth()
        assert figure.axes[0].get_position(original=True).height * figure.get_figheight() > 4
        assert any(LONG in " ".join(text.split()) for text in texts) and "…" not in "".join(texts)


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize(("name", "count"), [("a", 3), ("assay", 90), (LONG, 9), ("多环芳烃的毒性" * 3, 9)])
def test_a_legend_lies_between_the_profiles_and_the_edges(name, count):
    weights = pd.Series(1, [f"{name} {number}" for number in range(count)])
    figure = plots.profile(weights.rename("A"), weights)
    figure.draw_without_rendering()
    box = figure.legends[0].get_window_extent()
    assert 0 <= box.x0 < box.x1 <= figure.bbox.width and 0 <= box.y0 < box.y1 <= figure.axes[0].bbox.y0
    assert len(figure.legends[0].texts) == count and figure.axes[0].bbox.height > 1.5 * drawing.DPI


def test_rims_go_with_their_samples_in_any_order(model):
    name = model.missing.sum(axis=1).idxmax()
    for missing in model.missing, model.missing[::-1], model.missing.loc[[name]]:
        figure = plots.ranked_profiles(model.filled, model.weights, samples=[name], missing=missing)
        assert len(figure.axes[0].collections[0].get_paths()) == 6 + (model.missing.loc[name] > 0).sum() > 6


def test_a_figure_of_too_few_profiles_names_its_setting(model):
    with pytest.raises(ValueError, match="Raise `top`"):
        plots.ranked_profiles(model.slices, model.weights, top=0)
    with pytest.raises(ValueError, match="`leaves` must be"):
        plots.dendrogram(model, toxpi.cluster_profiles(model), leaves=1)
