from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from rankwise import datasets
from rankwise.drawing import as_png
from rankwise.pairs import KTSP, EvoTSP, comparison_plots, plots
from rankwise.pairs.comparison import by_study
from rankwise.pairs.significance import rank_test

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


def test_methods_are_ranked_and_an_unknown_number_of_genes_is_shown_as_such():
    results = datasets.paper_results()
    results.loc[(slice(None), "EvoTSP"), "genes"] = np.nan
    figure = comparison_plots.methods_ranked(results, "accuracy")
    scores, sizes = figure.axes
    assert [text.get_text() for text in scores.texts] == ["67.4", "69.3", "71.5", "76.2"] and as_png(figure)
    assert [text.get_text() for text in sizes.texts] == ["2.0", "3.0", "11.5", "?"]


def test_a_bar_joins_exactly_the_methods_that_dunns_test_cannot_separate():
    test = rank_test(by_study(datasets.paper_results(), "accuracy"))
    lines = comparison_plots.critical_difference(test).axes[0].lines
    bars = [line.get_xdata() for line in lines if line.get_linewidth() == 3]
    for (one, low), (other, high) in combinations(test.mean_ranks.items(), 2):
        assert any(left <= low and high <= right for left, right in bars) == (
            test.dunn.loc[one, other] > 0.05
        )


def test_twelve_rules_fit_on_a_page():
    width, height = plots.rule_scatters(KTSP(k=13).fit(X, y), X, y).get_size_inches()
    assert height / width <= 9 / 7
