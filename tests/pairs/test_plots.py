import numpy as np
import pandas as pd
import pytest

from rankwise.drawing import as_png
from rankwise.pairs import KTSP, EvoTSP, plots

X = pd.DataFrame(np.random.default_rng(0).lognormal(0, 3, (30, 40))).add_prefix("$x^$")
y = pd.Series(["_", "<b>"] * 15)


def test_points_above_the_diagonal_are_those_where_the_rule_holds():
    model = KTSP(k=5).fit(X, y)
    figure = plots.rule_scatters(model, X, y, {model.genes_[0]: "ABL1"})
    assert len(figure.axes) == 5 and as_png(figure)
    assert figure.axes[0].get_ylabel() == f"{model.genes_[0]} (ABL1)"
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["<b>", "_"]
    for axes, holds in zip(figure.axes, model.outcomes(X).T > 0, strict=True):
        *classes, diagonal = axes.lines
        assert (diagonal.get_xdata() == diagonal.get_ydata()).all() and axes.get_xscale() == axes.get_yscale()
        above = [(line.get_ydata() > line.get_xdata()).sum() for line in classes]
        assert above == pd.Series(holds).groupby(y).sum().tolist()


def test_classes_in_another_order_go_with_their_samples():
    named, classes = X.rename("s{}".format), y.rename("s{}".format)
    figures = [plots.pair_scatter(named, own, *X.columns[:2]) for own in (classes, classes[::-1])]
    first, second = (figure.axes[0].lines[0].get_xydata() for figure in figures)
    assert (first == second).all()


@pytest.mark.parametrize("generations", [0, 5, 200])
def test_fitness_by_generation_draws_the_history(generations):
    model = EvoTSP(max_generations=generations, random_state=0).fit(X, y)
    figure = plots.fitness_by_generation(model, mark=9999)
    best, _, mark = figure.axes[0].lines
    assert best.get_ydata().tolist() == model.history_["best"].tolist()
    assert mark.get_xdata()[0] == generations and as_png(figure)
