"""The claims of the lesson that takes a GEO file apart."""

import pytest

from course import run_lesson
from rankwise import datasets

pytestmark = pytest.mark.slow


def hold(lesson):
    assert lesson["same_values"] and "class" not in lesson["facts"]
    assert lesson["ours"]["accuracy"] == pytest.approx(lesson["theirs"]["accuracy"].item())
    assert lesson["by_repeat"]["accuracy"].mean() > 100 * lesson["y"].value_counts(normalize=True).max()
    assert set(lesson["by_sex"].symbols[lesson["rule"].genes_]) == {"DDX3Y", "IRF5"}
    leaked, honest = (scores["accuracy"] for scores in lesson["leak"].values())
    assert leaked > 85 and abs(honest - 50) < 18
    assert lesson["shown"].count("not done yet") == lesson["shown"].count("Correct.") == 1


@pytest.mark.parametrize("seed", range(3))
def test_with_no_downloads_the_bundled_study_is_written_in_geos_layout(seed):
    lesson = run_lesson("geo_step_by_step", seed=seed, repeats=2)
    hold(lesson)
    assert "did not come from GEO" in lesson["shown"]
    assert lesson["y"].to_dict() == datasets.load_study("ALL").classes.to_dict()


@pytest.mark.parametrize("settings", [{}, {"accession": "GSE14520-GPL571", "class_column": "Tissue"}])
def test_on_a_real_data_set_and_a_real_series(shared, settings):
    lesson = run_lesson("geo_step_by_step", real=True, repeats=2, **settings)
    hold(lesson)
    assert "did not come from GEO" not in lesson["shown"]


def test_a_study_outside_the_catalogue_asks_for_its_class_column(shared):
    with pytest.raises(ValueError, match="Set `class_column` to one of .*tissue"):
        run_lesson("geo_step_by_step", real=True, accession="GSE14520-GPL571")


def test_three_of_the_papers_studies_repeat_people():
    assert sum("person" in datasets.catalogue()[name] for name in datasets.expand(["paper"])) == 3
