"""Each verdict fails on wrong numbers. Those on Figures 7 to 9 are tested with lesson 03's claims."""

from dataclasses import replace

import pandas as pd
import pytest

from rankwise import toxpi
from rankwise.lessons import uvcb, verdicts


def test_figure_1():
    slices, weights = pd.DataFrame({"A": [1, 0.5], "B": [0, 0.5]}), pd.Series({"A": 0.75, "B": 0.25})
    assert verdicts.figure_1(slices, weights, [0.75, 0.5])["agrees"]
    assert verdicts.figure_1(slices, weights, [0.75, 0.6])["agrees"] is False
    assert verdicts.figure_1(slices, 2 * weights, [1.5, 1])["agrees"] is False


def test_figure_3():
    first, second = toxpi.simulate(3, 3, 500, 2), toxpi.simulate(6, 3, 1000, 3)
    assert verdicts.figure_3(first, second)["agrees"]
    for wrong in (
        toxpi.simulate(6, 4, 1000, 3),
        toxpi.simulate(6, 3, 500, 3),
        toxpi.simulate(6, 3, 1000, 3, true_weights="dirichlet"),
        replace(second, slices=second.slices / 2),
        replace(second, levels=4 - second.levels),
    ):
        assert verdicts.figure_3(first, wrong)["agrees"] is False


@pytest.mark.parametrize(
    ("last", "agrees"),
    [
        ((0.1, 0.4, 0.5, 2, True), True),
        ((0.1, 0.4, 0.5, 3, False), True),
        ((0.1, 0.4, 0.5, 3, True), False),  # kept, but no fitter
        ((0.1, 0.4, 0.5, 2, False), False),  # fitter, but dropped
        ((0.3, 0.3, 0.4, 2, True), False),  # three weights changed
        ((0.1, 0.6, 0.3, 3, False), False),  # nothing changed
        ((0.1, 0.4, 0.6, 2, True), False),  # the sum changed
        ((0.6, 0.3, 0.1, 2, True), False),  # bred from a child that was dropped
    ],
)
def test_figure_4(last, agrees):
    rows = [(0.4, 0.3, 0.3, 5, True), (0.1, 0.6, 0.3, 3, True), (0.6, 0.1, 0.3, 9, False)]
    tried = pd.DataFrame([*rows, last], columns=["A", "B", "C", "fitness", "kept"])
    assert verdicts.figure_4(tried)["agrees"] is agrees
    assert verdicts.figure_4(tried[:1])["agrees"] is None


def test_figure_4_allows_a_child_that_splits_two_zeros():
    tried = pd.DataFrame({"A": 1, "B": 0, "C": 0, "fitness": 3, "kept": [True, False]})
    assert verdicts.figure_4(tried)["agrees"]


def test_figure_5():
    data = toxpi.simulate(levels=4)
    fits = [toxpi.fit_weights(data.slices, data.references(n), data.shares, "ordinal") for n in range(12)]
    solved, ordinal = (pick(fits, key=lambda fit: fit.fitness) for pick in (min, max))
    ga = toxpi.fit_weights(data.slices, ordinal.references, data.shares, "ga")
    assert verdicts.figure_5(ordinal, ga)["agrees"] and verdicts.figure_5(solved, solved)["agrees"] is None
    assert verdicts.figure_5(ordinal, ordinal)["agrees"] is False
    vars(ga)["ranks"] = ordinal.ranks  # its title now claims a fitness that its points do not have
    assert verdicts.figure_5(ordinal, ga)["agrees"] is False


def test_figure_6(shared):
    real = uvcb.load("uvcb")
    assert verdicts.figure_6(real)["agrees"]
    for contents in real.contents[1:], real.contents.iloc[:, ::-1], real.contents.assign(**{"3 rings": 0.0}):
        assert verdicts.figure_6(replace(real, contents=contents))["agrees"] is False


def test_figure_10():
    ours = pd.DataFrame({"ordinal": [1, 20, 98], "GA": [1, 25, 111]})
    searches, authors = pd.DataFrame([[1, 2], [22, 27], [105, 111]]), ours.assign(GA=[2, 23, 111])
    assert verdicts.figure_10(ours, authors, searches)["agrees"]
    for wrong in ours.assign(ordinal=[1, 21, 98]), ours.assign(GA=[1, 30, 111]), ours.assign(GA=[1, 25, 98]):
        assert verdicts.figure_10(wrong, authors, searches)["agrees"] is False
        assert verdicts.figure_10(ours, wrong, searches)["agrees"] is False
    assert "-p data uvcb" in verdicts.figure_10(ours, None, searches)["not_run"]


def test_the_authors_results_can_be_put_in_the_data_folder(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("RANKWISE_DATA", str(tmp_path))
    assert verdicts.authors_file() == [] and verdicts.authors_results() is None
    table = pd.read_csv(shared / "expected" / "published_benchmark.csv")
    table.to_csv(tmp_path / "published_benchmark.csv")
    assert verdicts.authors_results().patience.value_counts()[[0, 500]].tolist() == [1200, 1200]
    table.drop(columns="ga_worse").to_csv(tmp_path / "published_benchmark.csv")
    with pytest.raises(ValueError, match="ga_worse"):
        verdicts.authors_results()
