"""Both jobs in JupyterLab, with impatient timing. The screen, the saved files and the API must agree."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import lab
from form_screen import Screen
from rankwise import files, pairs, toxpi
from rankwise.expression import read_samples
from rankwise.reports import parameters
from rankwise.toxpi.files.statements import read_labels

pytestmark = pytest.mark.slow
ASSAYS = ["DPRA_mean_dep", "KeratinoSens_call", "LuSens_call", "hCLAT_MIT"]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return tmp_path_factory.mktemp("forms") / "course"


@pytest.fixture(scope="module")
def address(course):
    """Plain JupyterLab, since `rankwise lab` would spend half a minute on the lessons' kernels."""
    shutil.copytree(files.shipped("notebooks"), course)
    command = [sys.executable, "-m", "jupyterlab", "--allow-root", "--ip=127.0.0.1", "--notebook-dir=course"]
    with lab.running_lab(course.parent, command, Path(sys.executable).parent) as address:
        yield address


def test_ranking_the_skin_table(browser, address, course, shared, tmp_path):
    table = pd.read_csv(shared / "data" / "skin" / "DASS_demo_data.csv", dtype=str)
    table.head(150).to_csv(skin := tmp_path / "skin.csv", index=False)
    table.tail(46).to_csv(new := tmp_path / "new.csv", index=False)
    with lab.ran_notebook(browser, address, "rank_your_chemicals.ipynb") as page:
        screen = Screen(page)
        screen.start("example")
        screen.button("Use the example").dblclick()
        screen.start("skin")
        screen.upload("Table", skin)
        screen.step("Columns")
        expect(screen.message("Role: LLNA_GHS")).to_be_visible(timeout=lab.PATIENCE_MS)
        screen.button("Leave all slices out").click()
        for column in ASSAYS:
            screen.choose(f"Role: {column}", "slice")
        screen.choose("Role: LLNA_GHS", "level")
        screen.choose("Transform: hCLAT_MIT", "-log10(x)")
        screen.enter("Slice: KeratinoSens_call", "Keratinocytes")
        screen.enter("Slice: LuSens_call", "Keratinocytes")
        screen.step("Comparisons and weights")
        screen.enter("Lowest share: hCLAT_MIT", "a tenth")
        screen.enter("Highest share: Keratinocytes", "0.5")
        screen.enter("Statement: 1", "Formaldehyde > Coumarine")
        screen.wait()
        for label, text, reason in [
            ("Lowest share: hCLAT_MIT", "a tenth", "must be a number"),
            ("Statement: 1", "Formaldehyde > Coumarine", "Did you mean 'Coumarin'"),
        ]:
            expect(screen.control(label)).to_have_value(text)
            expect(screen.message(label)).to_contain_text(reason)
        screen.enter("Lowest share: hCLAT_MIT", "0.1")
        screen.enter("Statement: 1", "Formaldehyde > Coumarin")
        screen.step("New samples")
        screen.upload("New samples", new)
        screen.step("Levels")
        batch = screen.wait().locator(".rankwise-grid:visible tbody th").all_inner_texts()
        labels = dict.fromkeys(batch, "") | {batch[0]: "1A", batch[1]: "NC"}
        screen.choose(f"Level: {batch[0]}", "1A")
        screen.choose(f"Level: {batch[1]}", "NC")

        # Other work is labelled during a build, and again straight after Run All.
        screen.step("Report")
        screen.button("Build the report").dblclick()
        screen.open("example")
        screen.step("Levels")
        expect(screen.root.locator(".rankwise-grid:visible tbody tr")).to_have_count(
            5, timeout=lab.PATIENCE_MS
        )
        screen.enter("Label another sample", "chem01")
        screen.choose("Level: chem01", "high")
        lab.run_all(page)
        screen.step("Comparisons and weights")
        screen.enter("Statement: 1", "chem02 > chem03")
        screen.open("skin")

        screen.wait()
        ranking, scores = screen.table("The ranking."), screen.table("The new samples")
        with page.expect_popup() as opened:
            screen.root.get_by_role("link", name="Open the report").click()
        expect(opened.value.locator("h1")).to_have_text("skin")
        opened.value.close()
        downloaded = pd.read_csv(screen.download("your_toxpi_ranking.csv"), index_col="sample")

        lab.restart_and_run_all(page)
        screen.step("Ranking")
        assert not screen.wait().get_by_role("alert").count() and screen.table("The ranking.") == ranking

    assert (
        read_labels(course / "skin" / "labels.csv") == labels and not (course / "skin" / "previous").exists()
    )
    assert {
        name: level for name, level in read_labels(course / "example" / "labels.csv").items() if level
    } == {"chem01": "high"}
    assert parameters.from_file(course / "example" / "settings.yaml")["above"] == ["chem02 > chem03"]
    model = toxpi.read_model(
        skin,
        {"Keratinocytes": ASSAYS[1:3]},
        {"hCLAT_MIT": "-log10"},
        level_column="LLNA_GHS",
        columns=ASSAYS[::3],
    )
    result = toxpi.assess(
        model,
        toxpi.read_references(model, "LLNA_GHS", given={batch[0]: "1A", batch[1]: "NC"}),
        above=[("Formaldehyde", "Coumarin")],
        bounds={"Keratinocytes": (None, 0.5), "hCLAT_MIT": (0.1, None)},
    )
    expected = result.ranking()
    assert [row[0] for row in ranking] == downloaded.index.tolist() == expected.index.tolist()
    np.testing.assert_allclose(downloaded["score"], expected["score"], atol=1e-4)
    expected = toxpi.SavedModel.of(model, result.fit).score(new)["score"]
    saved = pd.read_csv(course / "skin" / "new samples" / "new_csv_scores.csv", index_col="sample")["score"]
    np.testing.assert_allclose(saved, expected[saved.index], atol=1e-4)
    assert [row[0] for row in scores] == saved.index.tolist() and len(saved) == 46


def test_learning_on_one_cohort_and_predicting_another(browser, address, course, shared, tmp_path):
    cohorts = shared / "data" / "cohorts" / "prostate"
    matrix, sheet, new = (
        tmp_path / "large.csv",
        cohorts / "yu" / "samples.csv",
        cohorts / "welsh" / "expression.csv.gz",
    )
    pd.read_csv(cohorts / "yu" / "expression.csv.gz").to_csv(matrix, index=False, float_format="%.50f")
    assert matrix.stat().st_size > 43e6
    with lab.ran_notebook(browser, address, "classify_your_samples.ipynb") as page:
        screen = Screen(page)
        screen.start("other")
        screen.start("prostate")
        screen.upload("Matrix", matrix)
        screen.upload("Sample sheet", sheet)
        screen.open("other")  # while the matrix is on its way
        screen.open("prostate")
        screen.step("Classes")
        screen.choose("Classes", "class")
        screen.step("Method")
        for label, value in (
            ("Repeats", "1"),
            ("Folds", "3"),
            ("Shuffles in the report", "3"),
            ("Most genes", "60"),
        ):
            screen.enter(label, value)
        expect(screen.message("Most genes")).to_contain_text("“Most genes” cannot be '60'")
        screen.enter("Most genes", "6")
        screen.step("New samples")
        screen.upload("New samples", new)
        screen.upload("Their sample sheet", cohorts / "welsh" / "samples.csv")
        screen.step("Report")
        screen.wait()
        card, calls = screen.table("Learnt from"), screen.table("The new samples")
        screen.choose("Also save figures as", "svg")
        screen.control("Title").fill("Yu to Welsh")
        screen.button("Build the report").click()  # straight from the box, with no Enter
        assert not screen.wait().get_by_role("alert").count()
        shutil.copy(screen.download("your_expression_rules.json"), rules := tmp_path / "rules.json")

    work = course / "prostate"
    assert (work / "large.csv").read_bytes() == matrix.read_bytes() and any(work.glob("*.svg"))
    assert [path.name for path in (course / "other").glob("[!.]*")] == ["settings.yaml"]
    assert "Yu to Welsh</h1>" in (work / "your_expression.html").read_text(encoding="utf-8")
    study = read_samples(matrix, sheet).study("class")
    panel = pairs.PairPanel(6, missing="abstain").fit(study.expression, study.classes)
    assert (
        [row[0] for row in card]
        == pairs.load_rules(rules).score_card().rule.tolist()
        == panel.score_card().rule.tolist()
    )
    expected = pairs.predict_samples(panel, read_samples(new).expression).table["predicted"].to_dict()
    saved = pd.read_csv(work / "your_expression_new_samples.csv", index_col=0)["predicted"].to_dict()
    assert {name: call for name, call, *_ in calls} == saved == expected


def test_a_form_works_by_keyboard_and_in_the_dark(browser, address, course):
    with lab.ran_notebook(browser, address, "rank_your_chemicals.ipynb") as page:
        lab.do(page, "apputils:change-theme", theme="JupyterLab Dark")
        screen, cells = Screen(page), page.locator(".jp-Cell").count()

        def tab_to(target):
            target.wait_for()
            for _ in range(40):
                if target.evaluate("target => target == document.activeElement"):
                    return
                page.keyboard.press("Tab")
            raise AssertionError(f"Tab never reaches {target}")

        screen.control("Name of new work").focus()
        page.keyboard.type("keys")
        tab_to(screen.button("Start new work"))
        page.keyboard.press("Enter")
        screen.wait_for_work("keys")
        tab_to(screen.button("Use the example"))
        page.keyboard.press("Space")
        screen.wait().get_by_role("tab", name="1. Table").focus()
        page.keyboard.press("ArrowRight")
        page.keyboard.press("Enter")
        tab_to(screen.control("Slice: Cytotoxicity"))
        page.keyboard.type("Cells\n")
        tab_to(screen.control("Direction: Cytotoxicity"))
        page.keyboard.press("ArrowDown")  # in a notebook, this would go to the next cell
        tab_to(screen.control("Transform: Cytotoxicity"))
        page.keyboard.type("sxddab")  # and these would cut, delete and add cells
        screen.wait()
        settings = parameters.from_file(course / "keys" / "settings.yaml")
        assert settings["higher_is_worse"] == ["Cytotoxicity"] and settings["transforms"] == {
            "Cytotoxicity": "sqrt(x)"
        }
        assert settings["slices"] == {"Cells": ["Cytotoxicity"]} and page.locator(".jp-Cell").count() == cells

        brightness = "(part, name) => Math.max(...getComputedStyle(part)[name].match(/[\\d.]+/g).slice(0, 3))"
        for part in screen.root.locator(
            ":is(select, input, th, td, p, h2, button):visible"
        ).element_handles():
            assert (
                part.evaluate(brightness, "color") > 180 > 100 > part.evaluate(brightness, "backgroundColor")
            )
        lab.do(page, "apputils:change-theme", theme="JupyterLab Light")
