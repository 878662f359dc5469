import numpy as np
import pandas as pd
import pytest

from rankwise.drawing import as_png
from rankwise.pairs import KTSP, EvoTSP, lesson, plots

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


@pytest.mark.parametrize("generations", [0, 5, 200])
def test_fitness_by_generation_draws_the_history(generations):
    model = EvoTSP(max_generations=generations, random_state=0).fit(X, y)
    figure = plots.fitness_by_generation(model, mark=9999)
    best, _, mark = figure.axes[0].lines
    assert best.get_ydata().tolist() == model.history_["best"].tolist()
    assert mark.get_xdata()[0] == generations and as_png(figure)


def test_a_gene_is_found_by_probe_label_or_symbol():
    genes, symbols = pd.Index(["1_at", "2_at"]), pd.Series({"2_at": "ABL1"})
    assert {lesson.find_gene(text, genes, symbols) for text in ("2_at ", "2_at (ABL1)", "abl1")} == {"2_at"}
    with pytest.raises(ValueError, match="Did you mean 'ABL1'"):
        lesson.find_gene("ABL", genes, symbols)
    with pytest.raises(ValueError, match="No probe or gene symbol"):
        lesson.find_gene("ABL1", genes, None)


def test_every_operator_is_shown_on_the_same_parent():
    parent, changes = lesson.operators_at_work(X, y, 0.005, 0)
    assert len(parent) == 3 and len(changes) == 9
    assert changes.index[changes["gains"] == ""].tolist() == ["none", "remove a pair"]
    assert changes.index[changes["loses rule"] == ""].tolist() == ["none", "add a pair"]
