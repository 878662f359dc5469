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
