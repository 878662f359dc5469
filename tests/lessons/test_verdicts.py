"""Verdicts and captions follow the results, under settings other than the defaults too."""

import re

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from rankwise.reports.notebooks import course

pytestmark = pytest.mark.slow


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a lesson up to a heading, as plain Python. Returns its variables, and what its page showed."""
    monkeypatch.setenv("RANKWISE_OUTPUT", str(tmp_path))

    def run(name, until, **settings):
        variables = {"__name__": "__main__"}
        for cell in nbformat.read(course()[name].path, 4).cells:
            if until in cell.source:
                break
            if cell.cell_type == "code":
                exec(cell.source, variables)
            if "parameters" in cell.metadata.get("tags", ()):
                variables.update(settings)
        return variables, BeautifulSoup(capsys.readouterr().out, "html.parser")

    return run


def verdicts(shown):
    return {line["id"]: line.select_one(".verdict").text for line in shown.select(".against")}


@pytest.mark.parametrize(("seed", "patience"), [(0, 500), (1, 500), (0, 0)])
def test_the_first_lessons_captions_count_what_is_drawn(run, seed, patience):
    made, shown = run("toxpi_basics", "## Where it fails", seed=seed, patience=patience)
    steps = int(re.search(r"steps taken: (\d+)", shown.text)[1])
    assert steps == len(made["ga"].path) - 1 and (steps > 0) == (patience > 0)
    assert int(re.search(r"loop tried (\d+)", shown.text)[1]) == len(made["children"]) - 1 > 0
    assert verdicts(shown)["toxpi-figure-4"] == ("agrees" if patience else "not run")
    assert made["ours"] == made["ordinal"].fitness_of(made["coarse"]).tolist()


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ["agrees", "agrees"]),
        ({"patience": 0}, ["agrees", "differs"]),
        ({"reference_draw": 1}, ["agrees", "not run"]),
        ({"data": "practice"}, ["not run", "not run"]),
    ],
)
def test_the_case_study_is_compared_only_on_the_papers_data(run, shared, settings, expected):
    made, shown = run("uvcb", "## How much is luck?", **settings)
    assert list(verdicts(shown).values()) == expected
    assert ("GA, paper" in made["results"].index) == (expected[1] != "not run")


def test_the_authors_figures_that_we_quote_are_in_their_files(run, shared):
    made, shown = run("benchmark", "## The whole grid", trials=8, patience=0)
    theirs = pd.read_csv(shared / "expected" / "published_benchmark.csv")
    two_levels = theirs.query("slices == 6 == references_per_slice and samples == 500 and levels == 2")
    quoted = made["suspects"].loc["The authors' files"]
    expected = two_levels.query("patience == 500")[quoted.index].mean()
    assert quoted.tolist() == pytest.approx(expected.tolist(), abs=1e-4)
    assert verdicts(shown)["toxpi-figure-9"] == "differs"  # with no patience, the GA changes nothing


def test_chowdary_keeps_its_row_but_stays_out_of_the_means(run, shared):
    quick = {"protocol": "paper", "repeats": 1, "folds": 2}
    made, shown = run("microarray", "### Why another report", studies=["mammaprint", "chowdary"], **quick)
    table = made["table_2"]
    assert list(table.index) == ["mammaprint", "chowdary", "mean of mammaprint (without chowdary)"]
    assert table.iloc[0].tolist() == table.iloc[2].tolist()
    assert "A note on chowdary. chowdary is 52 tumours" in shown.text and "Folds ignore people" in shown.text
    assert verdicts(shown) == {"evotsp-table-1": "not run"}
