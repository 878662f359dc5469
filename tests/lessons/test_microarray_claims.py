"""The claims of the lesson that compares the pair classifiers."""

import pytest

from course import run_lesson
from rankwise import datasets
from rankwise.pairs import comparison

pytestmark = pytest.mark.slow


def hold(lesson):
    assert lesson["verdict"]["not_run"] and "agrees" not in lesson["verdict"]
    assert len(lesson["by_split"]) == 20 and lesson["by_split"].max() - lesson["by_split"].min() > 5
    assert lesson["inflated"] > lesson["honest"] + 5
    against = lesson["theirs"].dunn["EvoTSP"]
    assert against["TSP-AUREA"] < against["TST-AUREA"] < 0.05 < against["k-TSP-AUREA"]
    assert lesson["fooled"].score(lesson["X"], lesson["nonsense"][0].classes) > 0.75
    assert abs(lesson["null"]["balanced"].mean() - 50) < 8
    assert lesson["contest"].loc[("ALL", "mine"), "genes"] == 2

    leaning = lesson["leaning"]
    lost = leaning["accuracy"] - leaning["balanced"]
    assert lost["EvoTSP"] > max(lost["k-TSP"], 10)
    assert abs(leaning["accuracy"] - leaning["majority"])["EvoTSP"] < 8
    harm = lesson["harm"].loc["ALL"] - lesson["harm"].loc["ALL with gaps"]
    assert harm["one rule"] > harm["nine rules"]
    assert lesson["shown"].count("not done yet") == lesson["shown"].count("Correct.") == 1


@pytest.mark.parametrize("seed", range(3))
def test_with_no_downloads(seed):
    lesson = run_lesson("microarray", seed=seed, studies=["ALL"], protocol="paper", repeats=1)
    hold(lesson)
    assert "rankwise fetch paper_subsets" in lesson["shown"]


def test_the_three_teachings_on_the_papers_own_samples(shared):
    lesson = run_lesson("microarray", real=True, studies=["alon", "chowdary"], options_on="study")
    hold(lesson)
    accuracy, balanced = (lesson["flattered_means"][name] for name in ("accuracy", "balanced"))
    assert accuracy["EvoTSP"] > accuracy["k-TSP-AUREA"] > accuracy[["TSP-AUREA", "TST-AUREA"]].max()
    assert balanced["EvoTSP"] < balanced["k-TSP"] and accuracy["EvoTSP-filtered"] < accuracy["EvoTSP"]
    assert abs(lesson["by_class"].loc["GSE27272", "EvoTSP"] - 50) < 5
    assert lesson["svm"].loc["mean"].tolist() == pytest.approx([71.5, 88], abs=2)
    assert lesson["counted"] == ["alon"] and "chowdary" in lesson["table_2"].index  # in no mean, but shown
    assert lesson["means"]["balanced"].equals(lesson["results"].loc["alon"]["balanced"])
    assert lesson["shown"].count("Flattering subsets") == 5
    assert "comes from naming the larger class" in lesson["shown"] and "is no gain" in lesson["shown"]
    ends = lesson["results"].loc["alon"].loc[["EvoTSP", "EvoTSP-filtered"], "balanced"]
    assert lesson["ladder"]["balanced"].iloc[[0, -1]].tolist() == ends.tolist()


def test_the_sizes_of_the_papers_classes():
    entries = (datasets.catalogue()[name]["classes"].values() for name in datasets.expand(["paper"]))
    sizes = [[sum(values.values()) for values in classes] for classes in entries]
    assert sum(max(pair) >= 2 * min(pair) for pair in sizes) == 4
    best = comparison.by_study(datasets.paper_results(), "accuracy").max(axis=1)
    below = best < [100 * max(pair) / sum(pair) for pair in sizes]
    assert list(best.index[below]) == ["GSE25837", "GSE27272"]
