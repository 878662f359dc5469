"""The job, and the report `your_toxpi` that shows it."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from course import run_lesson
from rankwise import toxpi
from rankwise.apps.toxpi_job import EXAMPLE, ToxPiJob
from rankwise.reports import parameters
from rankwise.reports.notebooks import course

MEANING = Path(__file__).parents[1] / "meaning"


def job(**given):
    return ToxPiJob(dict(course()["your_toxpi"].settings(**given)))


def job_of(path):
    return job(
        **{name: parameters.beside(path.parent, value) for name, value in parameters.from_file(path).items()}
    )


def report(folder, monkeypatch, **settings):
    """The notebook's variables, with its files in `folder`."""
    monkeypatch.setenv("RANKWISE_OUTPUT", str(folder))
    return run_lesson("your_toxpi", **{name: str(value) for name, value in settings.items()})


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path, fitted = tmp_path_factory.mktemp("private") / "oils.json", job().assessment
    toxpi.save_model(fitted.model, fitted.fit, path)
    return path


def test_the_job_gives_what_the_api_gives():
    model = toxpi.read_model(EXAMPLE, transforms={"Half-life": "log10(x)"}, left_out=["Exposure"])
    expected = toxpi.assess(model, toxpi.read_references(model), above=[("chem02", "chem03")], seed=2)
    made = job(transforms="Half-life=log10(x)", left_out="Exposure", above="chem02>chem03", seed=2)
    assert made.assessment.ranking().equals(expected.ranking())
    assert made.simulated and made.scores is None and made.neighbours is None


def test_a_fit_is_kept_until_a_setting_or_a_file_that_it_rests_on_changes(tmp_path, monkeypatch):
    labels = tmp_path / "labels.csv"
    labels.write_text("name,level\nchem01,low\n", encoding="utf-8")
    first = job(labels=labels).assessment
    with monkeypatch.context() as patch:
        patch.setattr(toxpi, "assess", None)
        assert job(labels=labels, title="Oils", profiles=3).assessment.weights().equals(first.weights())
    labels.write_text("name,level\nchem01,high\n", encoding="utf-8")
    assert job(labels=labels).assessment.references["chem01"] == "high"


@pytest.mark.parametrize("bounds", ["Exposure=0.1:0.3", {"Exposure": ["0.1", "0.3"], "Log Kow": None}])
def test_bounds_may_be_text_a_list_or_null(bounds):
    assert job(bounds=bounds).statements.bounds == {"Exposure": (0.1, 0.3)}


def test_bounds_as_a_yaml_list_are_kept_in_the_report(tmp_path, monkeypatch):
    made = job_of(MEANING / "boundlist.yaml")
    assert 0.1 <= made.assessment.model.weights["NO"] <= 0.3
    monkeypatch.setenv("RANKWISE_OUTPUT", str(tmp_path))
    assert "NO from 0.1 to 0.3" in run_lesson("your_toxpi", **made.settings)["shown"]


@pytest.mark.parametrize(("file", "message"), [("future.yaml", "version 9"), ("dup.yaml", "is given again")])
def test_faulty_settings_are_refused_by_name(file, message):
    with pytest.raises(ValueError, match=f"{file}.*{message}"):
        job_of(MEANING / file)


def test_settings_of_version_1_open_whole(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("toxpi_work_version_1"), tmp_path / "oils")
    shutil.copy(EXAMPLE, folder / "oils.csv")
    made = job_of(folder / "settings.yaml")
    made.check()
    assert made.statements == ([("chem02", "chem03")], {"Exposure": (0.05, 0.3)}, None)
    assert made.references["chem01"] == "low" and made.simulated
    assert made.model.recipes().loc["Half-life", "transform"] == "log10(x)"


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("data", "absent.csv"),
        ("name_column", "nom"),
        ("columns", "Half life 2"),
        ("transforms", "Exposure=square"),
        ("reference_column", "class"),
        ("reference_file", MEANING / "species.csv"),
        ("references", "chem99=high"),
        ("levels", "bad,good"),
        ("shares", "0.5,0.5"),
        ("above", "chem99>chem01"),
        ("above_file", MEANING / "species.csv"),
        ("bounds", "Exposure=0.5:0.1"),
        ("prior_weights", "Exposure=1"),
        ("weights_file", MEANING / "species.csv"),
        ("new_samples", MEANING / "coded.csv"),
        ("model", MEANING / "rules.json"),
    ],
)
def test_check_names_the_setting_at_fault_without_a_fit(setting, value, monkeypatch):
    monkeypatch.setattr(toxpi, "assess", None)
    with pytest.raises((ValueError, FileNotFoundError)) as error:
        job(**{setting: value}).check()
    assert f"`{setting}`" in str(error.value)


def test_roles_are_known_while_the_job_asks_for_a_direction():
    made = job(data=MEANING / "toxcast_lab.csv", left_out="Exposure,gone", name_column="gone too")
    assert list(made.roles.values()) == ["name", "slice", "slice", "slice", "left out", "level"]
    assert not made.simulated
    with pytest.raises(ValueError, match="`lower_is_worse`"):
        job(data=MEANING / "toxcast_lab.csv").check()


def test_new_samples_get_their_neighbours_where_the_original_table_is_at_hand(saved, tmp_path):
    new = tmp_path / "new.csv"
    pd.read_csv(EXAMPLE).head(3).assign(code=list("abc")).to_csv(new, index=False)
    for settings in {}, {"model": saved, "data": EXAMPLE}:
        found = job(new_samples=new, new_name_column="code", **settings).neighbours
        assert found["neighbour 1"].to_dict() == {"a": "chem01", "b": "chem02", "c": "chem03"}
        assert found["distance 1"].max() < 1e-9 < found["distance 2"].min()
    other = MEANING / "species.csv"
    for settings in {"new_samples": new}, {"data": new}, {"new_samples": new, "data": other}:
        alone = job(model=saved, **settings)
        assert alone.neighbours is None and sorted(alone.scores.index) == ["chem01", "chem02", "chem03"]


@pytest.mark.slow
def test_the_report_saves_what_the_job_gives_and_no_folder(tmp_path, monkeypatch):
    folder = tmp_path / "private"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(tmp_path))
    shutil.copy(EXAMPLE, folder / "oils.csv")
    settings = {"data": "~/private/oils.csv", "new_samples": folder / "oils.csv", "profiles": 30}
    ran = report(tmp_path / "out", monkeypatch, **settings)
    ranking = pd.read_csv(tmp_path / "out/your_toxpi_ranking.csv", index_col=0)
    results = pd.read_csv(tmp_path / "out/your_toxpi_results.csv", index_col="Name").loc[ranking.index]
    assert results["ToxPi Score"].tolist() == ranking["score"].tolist()
    assert results["HClust Group"].tolist() == ranking["cluster"].tolist()
    assert ranking["starting rank"].to_dict() == ran["job"].model.ranks.to_dict()
    assert re.findall(r"Profiles (\d+) to (\d+)", ran["shown"]) == [("1", "12"), ("13", "24"), ("25", "30")]
    texts = [ran["shown"], *(path.read_text(encoding="utf-8") for path in (tmp_path / "out").iterdir())]
    assert "private" not in "".join(texts)


@pytest.mark.slow
def test_the_report_on_a_gui_file_with_gaps_gives_the_guis_ranks(shared, tmp_path, monkeypatch):
    data, results = (shared / f"data/toxpi_gui/gui_test_{name}.csv" for name in ("data", "results"))
    shown = report(tmp_path, monkeypatch, data=data)["shown"]
    ranking = pd.read_csv(tmp_path / "your_toxpi_ranking.csv", index_col=0)
    expected = pd.read_csv(results, index_col="Name")["ToxPi Score"].round(9).rank(ascending=False)
    assert ranking["GUI rank"].to_dict() == expected.to_dict()
    assert (
        "counts a gap as 0" in shown and "between half and twice" in shown and "Score against rank" in shown
    )


@pytest.mark.parametrize("gaps", ["unknown", "zero"])
def test_a_statement_that_the_ranking_already_meets_hardly_changes_it(shared, gaps):
    settings = {"data": shared / "data/toxpi_gui/gui_test_data.csv", "gaps": gaps}
    before = job(**settings).assessment.model.ranks
    after = job(**settings, above=[[before.idxmin(), before.idxmax()]]).assessment.model
    assert after.gaps == gaps and after.ranks.idxmin() == before.idxmin() and after.ranks.corr(before) > 0.97


@pytest.mark.slow
def test_the_report_on_a_saved_model_draws_score_against_rank(saved, tmp_path, monkeypatch):
    shown = report(tmp_path, monkeypatch, model=saved, new_samples=EXAMPLE)["shown"]
    assert "Score against rank" in shown and "We scored 80 new samples" in shown and "private" not in shown


@pytest.mark.slow
@pytest.mark.parametrize("text", ["name,a\np,1\n", "name,a,b!\np,1,1\nq,1,\n"])
def test_the_report_takes_the_smallest_tables(text, tmp_path, monkeypatch):
    (tmp_path / "small.csv").write_text(text, encoding="utf-8")
    assert "No weights were fitted" in report(tmp_path, monkeypatch, data=tmp_path / "small.csv")["shown"]
