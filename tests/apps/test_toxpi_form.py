"""The form of rank_your_chemicals, checked against the API."""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest

from rankwise import files, toxpi
from rankwise.apps.toxpi_form import ToxPiForm
from rankwise.apps.toxpi_job import ToxPiJob
from rankwise.reports import notebooks
from rankwise.toxpi.files.statements import read_labels

WORK_VERSION_1 = Path(__file__).with_name("toxpi_work_version_1")  # never edited: users keep such folders
MODEL = Path(__file__).parents[1] / "toxpi" / "model_version_1.json"
EXAMPLE = files.shipped("data") / "toxpi_example.csv"
SETTINGS = notebooks.find("your_toxpi").settings
ASSAYS = "name,AC50,ALT,AST,ER+\nAlpha,0.4,310,280,1\nBeta,90,22,31,5\nGamma,12,40,35,2\nDelta,3,90,99,4\n"


@pytest.fixture
def oils(user, tmp_path):
    shutil.copytree(WORK_VERSION_1, tmp_path / "oils")
    shutil.copy(EXAMPLE, tmp_path / "oils" / "oils.csv")
    return user(ToxPiForm).wait()


@pytest.fixture
def assays(user):
    assays = user(ToxPiForm, "assays")
    assays.upload("Table", "assays.csv", ASSAYS)
    return assays.wait()


def test_every_setting_has_a_control(assays):
    assert set(SETTINGS.model_fields) <= set(assays.form.labels)


def test_new_work_is_empty_until_the_example_is_asked_for(user):
    new = user(ToxPiForm, "new")
    assert not new.output("ranking") and not new.messages()
    new.press("Use the example")
    assert "simulated" in new.output("ranking") and "chem01" in new.output("ranking")
    assert new.field("Use the example").control.disabled


def test_work_of_version_1_opens_whole_and_is_not_rewritten(oils):
    assert not oils.messages() and "levels: 25." in oils.output("known")
    assert oils.rows("Level") == {"chem01": ["low"], "chem03": [""]}
    assert oils.rows("Role")["Half-life"] == ["slice", "Half-life", "", "log10(x)"]
    assert oils.rows("Statement") == {"1": ["chem02 > chem03"], "2": [""]}
    assert oils.rows("Lowest share")["Exposure"] == ["", "0.05", "0.3"]
    for file in WORK_VERSION_1.iterdir():
        assert (oils.folder / file.name).read_bytes() == file.read_bytes()
    before = oils.form.settings
    oils.set("Seed", "3")
    assert oils.form.work.settings == before | {"seed": 3}


def test_the_table_of_columns_sets_roles_directions_and_transforms(assays):
    assert "“Direction: lower is worse”" in assays.message("Role") and "`" not in assays.message("Role")
    assays.edit("AC50", "Direction", "lower_is_worse")
    assays.edit("ALT", "Slice", "Liver")
    assays.edit("AST", "Slice", "Liver; Muscle")
    assays.edit("ER+", "Slice", "Muscle")
    assays.edit("Liver", "Transform", "sqrt(x)")
    slices = {"Liver": ["ALT", "AST"], "Muscle": ["AST", "ER+"]}
    model = toxpi.read_model(
        assays.folder / "assays.csv", slices, {"Liver": "sqrt"}, ["AC50"], columns=["AC50"]
    )
    assert all(f"{score:.4g}" in assays.output("ranking") for score in model.scores)

    assays.press("Leave all slices out")
    assert not assays.output("ranking") and assays.messages() == [assays.message("Role")]
    assert "0 slices" in assays.message("Role") and "“Role: slice”" in assays.message("Role")
    assert [cells[0] for cells in assays.rows("Role").values()] == ["name", *["left out"] * 4]
    assays.edit("ALT", "Role", "slice")
    assert not assays.wait().messages() and list(assays.rows("Lowest share")) == ["ALT"]


def test_an_edit_that_changes_no_slice_keeps_their_order(oils):
    slices = {
        "Persistence": "half-life",
        "Exposure": "Exposure",
        "Activity": "Receptor activity+Cytotoxicity",
    }
    oils.form.work.update(slices=slices, columns=["log kow"])
    oils.form.refresh()
    before = ToxPiJob(oils.wait().form.work.values).model
    oils.edit("Exposure", "Direction", "higher_is_worse")
    after = ToxPiJob(oils.wait().form.work.values).model
    assert oils.form.settings["higher_is_worse"] == ["Exposure"]
    assert after.slices.equals(before.slices) and after.recipes().equals(before.recipes())


def test_columns_whose_names_differ_only_in_case_stay_apart(user):
    air = user(ToxPiForm, "air")
    air.upload("Table", "air.csv", "name,CO,Co,Pb\np,1,2,3\nq,2,1,5\n")
    air.wait().edit("Co", "Role", "left out")
    air.wait().edit("Pb", "Direction", "lower_is_worse")
    assert list(air.wait().rows("Lowest share")) == ["CO", "Pb"] and air.rows("Role")["Co"][0] == "left out"


def test_a_column_that_a_corrected_table_lacks_can_be_left_out(assays):
    assays.edit("AC50", "Transform", "-log10(x)")
    assays.upload("Table", "assays.csv", ASSAYS.replace("AST", "GGT"))
    assert "'AST'" in assays.message("Role") and assays.form.settings["data"] == "assays-2.csv"
    assays.edit("AST", "Role", "left out")
    assert not assays.wait().messages() and assays.rows("Role")["AC50"][3] == "-log10(x)"


def test_edits_need_not_wait_for_the_preview(assays):
    for column, role in (
        ("ALT", "level"),
        ("AC50", "left out"),
        ("AST", "level"),
        ("ALT", "name"),
        ("name", "slice"),
    ):
        assays.edit(column, "Role", role)
    settings = assays.form.work.settings
    assert (settings["name_column"], settings["reference_column"], settings["columns"]) == (
        "ALT",
        "AST",
        ["name", "ER+"],
    )
    assert [role for role, *_ in assays.rows("Role").values()] == [
        "slice",
        "left out",
        "name",
        "level",
        "slice",
    ]


def test_a_column_of_a_file_of_levels_is_chosen_and_outlasts_edits_of_the_table(assays):
    assays.upload("File of names and levels", "known.csv", "name,GHS,source\nAlpha,high,a\nBeta,low,b\n")
    assays.edit("AC50", "Role", "left out")
    assert "'GHS'" in assays.message("File of names and levels")
    assays.field("Column of levels").control.label = "GHS"
    assays.edit("ER+", "Role", "left out")
    assert "levels: 2." in assays.output("known") and assays.form.settings["reference_column"] == "GHS"
    for role, column in ("level", "AC50"), ("left out", ""):
        assays.edit("AC50", "Role", role)
        assert assays.field("Column of levels").control.value == column


def test_levels_in_the_settings_are_shown_and_can_be_changed(oils):
    oils.form.work.update(references={"chem01": "high", "chem02": None, "chem05": "low"})
    oils.form.refresh()
    assert oils.rows("Level") == {"chem01": ["high"], "chem02": ["?"], "chem03": [""], "chem05": ["low"]}
    before = ToxPiJob(oils.form.work.values).references.to_dict()
    oils.edit("chem05", "Level", "high")
    assert ToxPiJob(oils.form.work.values).references.to_dict() == before | {"chem05": "high"}


def test_columns_cannot_be_edited_before_the_table_has_been_read(assays):
    assays.edit("AC50", "Role", "level")
    unread = ToxPiForm(assays.folder)
    unread.refresh()
    assays.workspace.form = unread
    assays.press("Leave all slices out")
    assert not assays.rows("Role") and unread.work.settings["reference_column"] == "AC50"


def test_a_gui_file_offers_only_its_other_columns(user, shared):
    gui = user(ToxPiForm, "gui")
    gui.upload("Table", "gui.csv", (shared / "data" / "toxpi_gui" / "format_C.csv").read_bytes())
    gui.wait().edit("CASRN", "Role", "left out")
    assert "chem04" in gui.output("ranking") and not gui.messages()


def test_a_second_bound_joins_the_first(oils):
    oils.edit("Log Kow", "Highest share", "0.1")
    assert oils.form.work.settings["bounds"] == {"Exposure": [0.05, 0.3], "Log Kow": [None, 0.1]}
    assert not oils.wait().messages()


@pytest.mark.parametrize(
    ("row", "heading", "text"),
    [
        ("2", "Statement", "chem02 > chem99"),
        ("Log Kow", "Lowest share", "0,1"),
        ("Log Kow", "Lowest share", "7"),
    ],
)
def test_bad_text_in_a_table_stays_with_its_reason_and_stops_a_build(oils, row, heading, text):
    oils.edit(row, heading, text)
    oils.edit("Half-life", "Highest share", "0.9")
    assert oils.message(heading) and text in oils.rows(heading)[row] and len(oils.messages()) == 1
    assert "No report can be built" in oils.refuses_to_build()
    oils.edit(row, heading, "")
    assert not oils.wait().messages()


def test_a_misspelt_sample_stays_in_its_box(oils):
    oils.set("Label another sample", "chem 5")
    assert "Did you mean" in oils.message("Label another sample")
    assert oils.field("Label another sample").control.value == "chem 5"
    oils.set("Label another sample", "CHEM05")
    assert oils.rows("Level")["chem05"] == [""] and not oils.field("Label another sample").control.value


def test_a_sample_cannot_be_labelled_without_a_table(user):
    empty = user(ToxPiForm, "empty")
    empty.set("Label another sample", "chem05")
    assert "no sample" in empty.message("Label another sample") and not empty.form.work.inputs()


def test_a_list_is_shown_as_it_is_typed(oils):
    oils.set("Levels, from the highest", 'very high,"so, so",low')
    assert oils.form.settings["levels"] == ["very high", "so, so", "low"]
    assert oils.field("Levels, from the highest").control.value == 'very high, "so, so", low'
    assert oils.message("Levels, from the highest") and "chem01" in oils.rows("Level")


def test_suggestions_stay_until_they_are_done_or_dropped(oils):
    oils.edit("chem03", "Level", "high")
    batch = [name for name, cells in oils.wait().rows("Level").items() if cells == [""]]
    oils.edit(batch[0], "Level", "low")
    assert len(batch) == 5 and list(oils.wait().rows("Level"))[:5] == batch
    oils.press("Suggest afresh")
    assert read_labels(oils.folder / "labels.csv") == {batch[0]: "low", "chem01": "low", "chem03": "high"}


def test_removed_labels_come_back(oils):
    oils.edit("labels.csv", "Place", "previous")
    assert "levels: 24." in oils.output("known") and not oils.messages()
    oils.edit("chem09", "Level", "high")
    (removed,) = (name for name, place in oils.rows("Place").items() if place == ["previous"])
    oils.edit(removed, "Place", "folder")
    assert oils.rows("Level") == {"chem01": ["low"], "chem03": [""]}
    (newer,) = oils.form.work.removed()
    assert read_labels(oils.folder / "previous" / newer)["chem09"] == "high"


def test_a_labels_file_that_the_user_brought_is_not_rewritten(oils):
    before = (oils.folder / "labels.csv").read_bytes()
    oils.form.work.update(labels="")
    oils.form.refresh()
    oils.set("Label another sample", "chem05")
    assert (oils.folder / "labels.csv").read_bytes() == before
    assert "chem05" in read_labels(oils.folder / "labels-2.csv")


def test_worksheets_are_a_menu(user):
    with pd.ExcelWriter(content := io.BytesIO()) as book:
        for sheet, rows in ("all", 80), ("some", 30):
            pd.read_csv(EXAMPLE).head(rows).drop(columns="level").to_excel(
                book, sheet_name=sheet, index=False
            )
    book = user(ToxPiForm, "book")
    book.upload("Table", "book.xlsx", content.getvalue())
    assert book.message("Table").endswith("('all', 'some'). Choose a worksheet.")
    book.field("Worksheet").control.label = "some"
    assert "30 samples were read" in book.output("read")


@pytest.mark.slow
def test_a_saved_model_scores_and_reports_on_samples_with_their_names_in_another_column(user):
    scoring = user(ToxPiForm, "scoring")
    new = (
        pd.read_csv(EXAMPLE).head(3).drop(columns="level").assign(name="batch 7", code=["<b>甲苯", "y", "z"])
    )
    scoring.upload("Or a saved model", "your_toxpi_model.json", MODEL.read_bytes())
    scoring.upload("New samples", "new.csv", new.to_csv(index=False))
    assert scoring.wait().messages()
    scoring.set("Their names are in", "code")
    expected = toxpi.load_model(MODEL).score(scoring.folder / "new.csv", "code")["score"]
    assert all(f"{name} {score:.4g}" in scoring.output("scores") for name, score in expected.items())

    scoring.build()
    batch = scoring.folder / "new samples" / "new_csv"
    html = (batch / "your_toxpi.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;甲苯" in html and "<b>甲苯" not in html and str(scoring.folder.parent) not in html
    assert "How far to trust it</h" not in html and not any(batch.glob("*ranking*"))
    saved = pd.read_csv(batch / "your_toxpi_scores.csv", index_col="sample")["score"]
    assert saved.to_dict() == pytest.approx(expected.to_dict())

    # A colleague may give the next batch as the table.
    scoring.set("New samples", "")
    scoring.upload("Table", "more.csv", pd.read_csv(EXAMPLE).tail(4).to_csv(index=False))
    scoring.build()
    kept = {path.name: len(pd.read_csv(path)) for path in batch.parent.glob("*.csv")}
    assert kept == {"new_csv_scores.csv": 3, "more_csv_scores.csv": 4}
