"""Notebook 07: the whole job in a browser, and its report, checked against the API."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import lab
from rankwise import files, toxpi
from rankwise.apps.toxpi_form import ToxPiForm
from rankwise.apps.work import Work
from rankwise.cli.main import main
from rankwise.reports import notebooks
from rankwise.toxpi.files.statements import read_labels

WORK_VERSION_1 = Path(__file__).with_name("toxpi_work_version_1")
MODEL = Path(__file__).parents[1] / "toxpi/model_version_1.json"
EXAMPLE = files.shipped("data") / "toxpi_example.csv"
ASSAYS = ["DPRA_mean_dep", "KeratinoSens_call", "LuSens_call", "hCLAT_MIT"]


@pytest.fixture
def oils(tmp_path, monkeypatch):
    """The committed piece of work, with the example as its table, in a folder where a lab might run."""
    shutil.copytree(WORK_VERSION_1, tmp_path / "oils")
    shutil.copy(EXAMPLE, tmp_path / "oils/oils.csv")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "oils"


def opened():
    form = ToxPiForm({})
    (form.work,) = Work.all_in(Path.cwd(), notebooks.find("your_toxpi"))
    form.act(lambda: None)
    return form


def shown(form):
    return " ".join(own.value for own in form._drawn if isinstance(getattr(own, "value", None), str))


def control(form, label):
    return next(own for own in form._drawn if getattr(own, "description", "") == label)


def assert_saved_ranking(folder, result):
    saved = pd.read_csv(folder / "your_toxpi_ranking.csv", index_col="sample")
    expected = result.ranking()
    assert saved.index.tolist() == expected.index.tolist()
    columns = ["rank", "rank low", "rank high", "score"]
    np.testing.assert_allclose(saved[columns], expected[columns])


def test_work_of_version_1_opens_with_its_choices_and_labels(oils):
    form = opened()
    assert "References: 25." in shown(form) and 'role="alert"' not in shown(form)
    assert (control(form, "chem01").value, control(form, "chem03").value) == ("low", "")
    assert control(form, "Transform of Half-life").value == "log10(x)"
    control(form, "Comparison 1").value = ""
    assert form.work.settings["above"] == []


def test_an_error_ends_the_form_and_leaves_the_labels_within_reach(oils):
    form = opened()
    control(form, "Levels, from the highest").value = "severe,mild"
    assert 'role="alert"' in shown(form) and "<img" not in shown(form)
    assert control(form, "chem01").options["severe"] == "severe"


def test_a_corrected_table_keeps_the_labels_of_samples_that_it_lacks(oils):
    form = opened()
    table = oils / "oils.csv"
    table.write_text(table.read_text(encoding="utf-8").replace("chem01,", "chem1,"), encoding="utf-8")
    control(form, "chem03").value = "high"
    assert "is not used" in shown(form)
    assert read_labels(oils / "labels.csv") == {"chem01": "low", "chem03": "high"}


def test_a_labels_file_that_the_user_brought_is_not_rewritten(oils):
    form, before = opened(), (oils / "labels.csv").read_bytes()
    form.act(lambda: form.work.update(labels=""))
    control(form, "Label another sample").value = "CHEM05"
    assert (oils / "labels.csv").read_bytes() == before and "chem05" in read_labels(oils / "labels-2.csv")


def test_a_worksheet_can_be_chosen_and_a_saved_model_scores_without_a_fit(oils):
    with pd.ExcelWriter(oils / "book.xlsx") as book:
        for sheet, rows in ("all", 80), ("some", 30):
            pd.read_csv(EXAMPLE).head(rows).to_excel(book, sheet_name=sheet, index=False)
    shutil.copy(MODEL, oils)
    form = opened()
    control(form, "Table").value = "book.xlsx"
    control(form, "Table").value = "book.xlsx#some"
    assert "30 samples were read" in shown(form)
    control(form, "Or a saved model").value = MODEL.name
    control(form, "New samples").value = "oils.csv"
    assert "New samples scored: 80" in shown(form) and "References" not in shown(form)


@pytest.mark.slow
def test_a_saved_model_gives_a_report_on_that_model(tmp_path):
    new = pd.read_csv(EXAMPLE).head(2).assign(name=["<b>甲苯</b>", "=1+1"])
    new.to_csv(tmp_path / "new.csv", index=False)
    arguments = ["-p", "model", MODEL, "-p", "new_samples", tmp_path / "new.csv", "--out", tmp_path / "out"]
    assert CliRunner().invoke(main, ["report", "your_toxpi", *map(str, arguments)]).exit_code == 0
    html = (tmp_path / "out/your_toxpi.html").read_text(encoding="utf-8")
    assert "New samples scored: 2" in html and "&lt;b&gt;甲苯" in html and str(tmp_path) not in html
    assert "How far to trust it" not in html and not list((tmp_path / "out").glob("*ranking*"))
    saved = pd.read_csv(tmp_path / "out/your_toxpi_scores.csv")["score"]
    np.testing.assert_allclose(sorted(saved), sorted(toxpi.load_model(MODEL).score(new)["score"]))


@pytest.mark.slow
def test_from_real_files_to_saved_results_across_a_restart(browser, shared, tmp_path):
    skin, gui = shared / "data/skin/DASS_demo_data.csv", shared / "data/toxpi_gui/format_C.csv"
    table = pd.read_csv(skin, dtype=str)
    table.head(150).to_csv(tmp_path / "skin.csv", index=False)
    table.tail(46).to_csv(tmp_path / "new.csv", index=False)
    work = tmp_path / "course/skin"

    def choose(label, option):
        lab.settled(page).get_by_label(label, exact=True).select_option(label=option)

    def press(label):
        lab.settled(page).get_by_role("button", name=label, exact=True).dblclick()
        return lab.settled(page)

    def start(name):
        lab.settled(page).get_by_label("Name of new work").fill(name)
        lab.settled(page).get_by_role("button", name="Start new work").click()

    with (
        lab.running_lab(tmp_path) as address,
        lab.ran_notebook(browser, address, "07_your_toxpi.ipynb") as page,
    ):
        start("skin")
        form = lab.upload(page, "Table", tmp_path / "skin.csv")
        assert "is not a number" in form.get_by_role("alert").inner_text()
        assert not page.locator(".jp-OutputArea img:visible").count()  # the example's figures are gone
        choose("Slices (none chosen: all)", ASSAYS)
        choose("Known levels are in", "LLNA_GHS")
        choose("Add a transform for", "hCLAT_MIT")
        choose("Transform of hCLAT_MIT", "-log10(x)")
        waiting = lab.settled(page).locator(".widget-dropdown", has_text="(waiting)").locator("label")
        batch = waiting.all_inner_texts()
        choose(batch[0], "1A")
        choose(batch[1], "NC")
        lab.settled(page)
        labels = dict.fromkeys(batch, "") | {batch[0]: "1A", batch[1]: "NC"}
        assert len(batch) == 5 and read_labels(work / "labels.csv") == labels

        lab.restart_and_run_all(page)
        assert not lab.settled(page).get_by_role("alert").all_inner_texts()
        lab.upload(page, "New samples", tmp_path / "new.csv")
        assert (
            waiting.all_inner_texts() == batch and "New samples scored: 46" in lab.settled(page).inner_text()
        )
        link = press("Build the report").get_by_role("link", name="Open the report")
        with page.context.expect_page() as opening:
            link.click()
        opening.value.get_by_role("heading", name="Provenance").wait_for()
        html = opening.value.content()
        opening.value.close()

        start("published")
        lab.upload(page, "Table", gui)
        lab.settled(page).get_by_label("Add a comparison").fill("chem04 > chem02")
        page.keyboard.press("Enter")
        lab.settled(page).get_by_label("Comparison 1").wait_for()
        press("Build the report").get_by_role("link", name="Open the report").wait_for()

    model = toxpi.read_model(tmp_path / "skin.csv", transforms={"hCLAT_MIT": "-log10"}, columns=ASSAYS)
    known = toxpi.read_references(model, "LLNA_GHS", given={batch[0]: "1A", batch[1]: "NC"})
    result = toxpi.assess(model, known)
    assert_saved_ranking(work, result)
    scores = pd.read_csv(work / "your_toxpi_scores.csv", index_col="sample")["score"]
    for saved in toxpi.load_model(work / "your_toxpi_model.json"), toxpi.SavedModel.of(model, result.fit):
        np.testing.assert_allclose(saved.score(tmp_path / "new.csv")["score"][scores.index], scores)
    assert "<title>skin</title>" in html and str(tmp_path) not in html and "imulated" not in html
    assert html.count("<tr>") > 196 and 'download="your_toxpi_model.json"' in html
    assert_saved_ranking(
        work.with_name("published"), toxpi.assess(toxpi.read_model(gui), above=[("chem04", "chem02")])
    )
