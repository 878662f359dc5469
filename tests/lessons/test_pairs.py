from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from rankwise.drawing import as_png
from rankwise.lessons import pairs as lesson


def test_a_symbol_gives_all_its_probes_and_a_probe_or_label_itself():
    genes, symbols = pd.Index(["1_at", "2_at", "3_at"]), pd.Series({"2_at": "ABL1", "3_at": "ABL1"})
    assert lesson.probes_of("abl1", genes, symbols) == ["2_at", "3_at"]
    for text in ("3_at ", "3_AT", "3_at (ABL1)"):
        assert lesson.probes_of(text, genes, symbols) == ["3_at"]
    with pytest.raises(ValueError, match="Did you mean 'ABL1'"):
        lesson.probes_of("ABL", genes, symbols)
    with pytest.raises(ValueError, match="no probe or gene symbol"):
        lesson.probes_of("ABL1", genes, None)


def test_every_operator_is_shown_on_the_same_parent():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 40)))
    changes = lesson.operators_at_work(X, pd.Series(["a", "b"] * 15), 0.005, 0)
    parent, *children = (set(rules.split("; ")) for rules in changes["rules"])
    lost_and_gained = [(len(parent - child), len(child - parent)) for child in children]
    assert len(parent) == 3 and lost_and_gained == [(1, 1), (1, 1), (0, 1), (1, 0), *[(1, 1)] * 4]


def test_no_labels_overlap_however_rules_share_genes():
    genes = ["1636_g_at", "a probe with a very long name", "c", "d"]
    rules = pd.DataFrame(combinations(genes, 2), columns=["higher", "lower"]).assign(weight=128)
    figure = lesson.rule_arrows(dict.fromkeys("abc", rules), {"1636_g_at": "ABL1"})
    assert as_png(figure)
    boxes = [text.get_window_extent() for axes in figure.axes for text in axes.texts if text.get_text()]
    assert len(boxes) == 54 and not any(one.overlaps(other) for one, other in combinations(boxes, 2))
