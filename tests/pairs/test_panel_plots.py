import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from expression_data import simulated
from rankwise import pairs
from rankwise.drawing import as_png
from rankwise.pairs import panel_plots, validation


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def scores(seed, classes=("ill", "well")):
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet(np.ones(len(classes)), 2000)
    return pd.DataFrame(chances, [rng.choice(classes, p=row) for row in chances], classes)


def test_each_cohort_with_two_classes_has_its_own_curve():
    cohorts = {"_a": scores(0), "b": scores(1)[:50], "one class": scores(2).loc[["ill"]]}
    areas = [roc_auc_score(cohorts[name].index, cohorts[name]["well"]) for name in ("_a", "b")]
    assert legend(panel_plots.roc_by_cohort(cohorts)) == [
        f"_a (area {areas[0]:.2f})",
        f"b (area {areas[1]:.2f})",
    ]


@pytest.mark.parametrize("classes", ["ab", "abcd"])
def test_true_probabilities_lie_on_the_diagonal_and_bold_ones_do_not(classes):
    true = scores(0, list(classes))
    bold = (true**4).div((true**4).sum(axis=1).to_numpy(), axis=0)
    lines = panel_plots.calibration({"true": true, "bold": bold}).axes[0].lines
    errors = [np.abs(line.get_xdata() - line.get_ydata()).mean() for line in lines[:2]]
    assert errors[0] < 0.04 < 0.1 < errors[1]
    by_class = [brier_score_loss(true.index == name, true[name]) for name in classes]
    assert panel_plots.brier_score(true) == pytest.approx(by_class[0] if classes == "ab" else sum(by_class))


@pytest.mark.slow
def test_many_classes_with_long_names_fit_a_page_and_count_all_their_genes():
    X, y = simulated((8,) * 6, 60)
    X, y = X.add_prefix("a probe with a long name, "), y + " of a soft tissue sarcoma"
    panel = pairs.PairPanel(4, calibrate=False)
    result = validation.validate(panel, X, y, sizes=[2, 4], folds=2, repeats=1)
    by_size = panel_plots.accuracy_by_size(result)
    assert by_size.axes[0].lines[0].get_xdata()[-1] == result.summary().genes.iloc[0] > 12
    figures = [panel_plots.confusion_and_roc(result), panel_plots.recurrence(result), by_size]
    for figure in [*figures, panel_plots.rule_map(panel.set_params(max_genes=10).fit(X, y), X, y)]:
        assert as_png(figure) and figure.get_figheight() <= 9 and figure.get_figwidth() == 7
        assert not any("…" in label.get_text() for label in figure.axes[0].get_yticklabels())


@pytest.mark.parametrize("model", [pairs.KTSP(3), pairs.TST(10), pairs.TSPDT()], ids=type)
def test_the_rule_map_groups_any_methods_outcomes_by_class(model):
    X, y = simulated()
    X, y = X.sample(frac=1, random_state=0), y.sample(frac=1, random_state=0)
    cells = panel_plots.rule_map(model.fit(X, y), X, y).axes[0].images[0].get_array()
    assert cells[:, :20].sum(axis=1).tolist() == model.outcomes(X[y == "class 0"]).sum(axis=0).tolist()


def test_a_method_without_pairs_gets_no_empty_panel():
    result = validation.validate("TST", *simulated(), folds=2, repeats=1)
    (axes,) = panel_plots.recurrence(result).axes
    assert axes.get_title("left").endswith("genes that any fold chose")
