import numpy as np
import pytest

from expression_data import simulated
from rankwise.drawing import as_png
from rankwise.pairs import PairPanel, panel_plots, validation
from rankwise.pairs.validation import (
    MAJORITY,
    Permutations,
    permutation_test,
    shuffle_classes,
    validate,
)


def test_validation_of_a_clear_signal():
    result = validate(PairPanel(8), *simulated((24, 12), shift=5), sizes=(2, 4), folds=4, repeats=2)
    assert result.summary().balanced["PairPanel"] == 100
    assert result.summary().loc[MAJORITY, ["accuracy", "balanced"]].tolist() == pytest.approx([200 / 3, 50])
    assert result.confusion().to_numpy().tolist() == [[24, 0], [0, 12]]
    assert set(result.recurrence().index) == {f"g{at}" for at in range(8)}
    assert result.recurrence().max() == 100
    assert result.recurrence("pairs").sum() == 100 * 8
    assert result.by_size().index.tolist() == [2, 4]
    assert list(result.probabilities().idxmax(axis=1)) == list(result.predictions.truth)


def test_noise_scores_near_chance_and_is_not_significant():
    X, y = simulated((40, 40), 1000, shift=0)
    assert 35 < validate(PairPanel(), X, y, folds=5, repeats=2).summary().balanced["PairPanel"] < 65
    test = permutation_test(PairPanel(), X, y, permutations=19)
    assert test.p_value > 0.05 and 45 < test.shuffled.mean() < 55
    assert permutation_test(PairPanel(), *simulated(), permutations=19).p_value == 1 / 20


def test_a_draw_counts_against_the_true_classes():
    assert Permutations(70, np.array([50, 70, 80.0])).p_value == 3 / 4


def test_shuffles_respect_groups():
    people, codes = np.repeat(np.arange(8), 2), np.array([0, 0, 0, 0, 1, 1, 1, 1, 0, 1, 0, 1, 0, 1, 0, 1])
    draws = np.array(
        [shuffle_classes(codes, people, 0 * people, np.random.default_rng(seed)) for seed in range(30)]
    )
    assert (draws[:, :8:2] == draws[:, 1:8:2]).all() and (draws[:, 8::2] != draws[:, 9::2]).all()
    assert (draws.sum(axis=1) == 8).all() and (np.ptp(draws, axis=0) == 1).all()


def test_figures_show_any_name_as_text():
    X, y = simulated((6, 6, 6), 30)
    names = ["$x^$", "<b>x</b>", "_=1+1"]
    X, y = X.add_prefix("$^$"), y.map(dict(zip(y.unique(), names, strict=True)))
    panel = PairPanel().fit(X, y)
    result = validate(panel, X, y, sizes=(2,), folds=3, repeats=1)
    both = panel_plots.confusion_and_roc(result)
    assert [text.get_text().split()[0] for text in both.axes[1].get_legend().texts] == sorted(names)
    others = (
        panel_plots.rule_map(panel, X, y),
        panel_plots.recurrence(result),
        panel_plots.accuracy_by_size(result),
    )
    assert all(as_png(figure).startswith(b"\x89PNG") for figure in (both, *others))
