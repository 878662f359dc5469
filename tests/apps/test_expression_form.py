"""Notebook 08: its analysis, its report, and the whole job in a browser."""

import shutil
import subprocess
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lab
from expression_data import simulated
from rankwise import pairs
from rankwise.apps.work import Work
from rankwise.expression import read_samples
from rankwise.pairs import validation
from rankwise.reports import notebooks
from rankwise.reports.analysis import Analysis

STORED = Path(__file__).with_name("expression_settings_version_1.yaml")  # never edited: users keep such files
NAMES = {"class 0": "<b>ill</b>", "class 1": "well", "class 2": "$x^$"}


@pytest.fixture
def work(tmp_path):
    X, y = simulated((12, 12, 12), 60)
    X.T.to_csv(tmp_path / "matrix.csv")
    sheet = pd.DataFrame({"state": y.map(NAMES), "site": np.tile(["a", "b", "c"], 12), "plate": y})
    sheet.rename_axis("sample").to_csv(tmp_path / "sheet.csv")
    new, truth = simulated((7, 7, 7), 60, seed=1)
    new.assign(state=truth.map(NAMES)).rename(index="new {}".format).to_csv(tmp_path / "new.csv")
    shutil.copy(STORED, tmp_path / "settings.yaml")
    return Work(tmp_path, notebooks.find("your_expression"))


def report(*words):
    run = subprocess.run([lab.RANKWISE, "report", "your_expression", *words], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return Path(run.stdout.splitlines()[0]).read_text(encoding="utf-8")


def test_results_follow_each_setting_and_file(work):
    analysis = Analysis(work.values)
    samples, model = analysis.samples, analysis.model
    analysis.update(work.values | {"title": "other", "prevalence": 0.5})
    assert analysis.model is model
    analysis.update(work.values | {"max_genes": 2})
    assert analysis.samples is samples and len(analysis.model.genes_) < len(model.genes_)
    pd.read_csv(work.folder / "sheet.csv").replace("well", "fine").to_csv(
        work.folder / "sheet.csv", index=False
    )
    analysis.update(work.values | {"max_genes": 2})
    assert "fine" in analysis.model.classes_


@pytest.mark.parametrize("setting", [{"permutations": 10_001}, {"max_genes": 1}, {"prevalence": 15}])
def test_a_bad_number_fails_before_a_file_is_read(work, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        Analysis(work.values | setting | {"study": "absent.csv"}).check()


@pytest.mark.slow
def test_a_report_is_whole_and_saved_rules_give_one_of_their_own(work):
    html = report("-f", work.folder / "settings.yaml")
    saved = work.folder / "your_expression_rules.json"
    model = pairs.load_rules(saved)
    for words in ("Three sites</h1>", "also served as the target", "cohort that was left out", "coincides"):
        assert words in html
    assert all(f">{escape(rule)}<" in html for rule in model.score_card().rule)
    assert all(f">s{at}<" in html for at in range(36)) and ">new s20<" in html
    assert "<b>ill" not in html and "golub" not in html and str(work.folder) not in html

    out = work.folder / "applied"
    html = report("-p", "rules", saved, "-p", "new_samples", work.folder / "new.csv", "--out", out)
    assert "nothing was trained" in html and "also served as the target" in html
    assert "held-out" not in html and "Could it be luck" not in html and "max_genes" not in html
    assert not (out / saved.name).exists()
    first, second = (pd.read_csv(folder / "your_expression_new_samples.csv") for folder in (work.folder, out))
    pd.testing.assert_frame_equal(first.drop(columns="true class"), second)


def choose(page, label, option):
    lab.settled(page).get_by_label(label, exact=True).select_option(label=option)
    return lab.settled(page)


def enter(page, label, words):
    box = lab.settled(page).get_by_label(label, exact=True)
    box.fill(words)
    box.press("Enter")


def press(page, label):
    lab.settled(page).get_by_role("button", name=label, exact=True).click()
    return lab.settled(page)


def start(page, name):
    lab.settled(page).get_by_label("Name of new work").fill(name)
    return press(page, "Start new work")


@pytest.mark.slow
def test_the_whole_job_in_a_browser(tmp_path, browser, shared):
    """Learn on one real cohort, and predict another that was measured on other arrays."""
    cohorts, course = shared / "data" / "cohorts" / "prostate", tmp_path / "course"
    matrix, sheet = tmp_path / "large.csv", cohorts / "yu" / "samples.csv"
    new, new_sheet = cohorts / "welsh" / "expression.csv.gz", cohorts / "welsh" / "samples.csv"
    pd.read_csv(cohorts / "yu" / "expression.csv.gz").to_csv(matrix, index=False, float_format="%.12f")
    assert matrix.stat().st_size > 10 * 2**20  # the server's limit for one message
    study = read_samples(matrix, sheet).study("class")
    panel = pairs.PairPanel(6, missing="abstain").fit(study.expression, study.classes)
    course.mkdir()  # the first run of all cells then has little to do
    Work.create(course, "example", notebooks.find("your_expression")).update(
        folds=2, repeats=1, permutations=1
    )
    expected = pairs.predict_samples(panel, read_samples(new).expression).table
    tested = validation.validate(panel, study.expression, study.classes, folds=3, repeats=1).summary()

    with (
        lab.running_lab(tmp_path) as address,
        lab.ran_notebook(browser, address, "08_your_expression.ipynb") as page,
    ):
        start(page, "kidney")
        for _ in range(2):
            form = lab.upload(page, "Matrix", shared / "data" / "geo" / "GDS507.soft.gz")
            assert "GDS507 has 17 samples" in form.inner_text()
        assert {path.name for path in (course / "kidney").iterdir()} == {
            "GDS507.soft.gz",
            "settings.yaml",
        }

        start(page, "prostate")
        assert "large.csv has 83 samples" in lab.upload(page, "Matrix", matrix).inner_text()
        lab.upload(page, "Sample sheet", sheet)
        choose(page, "Classes", "class")
        for label, value in (("Repeats", "1"), ("Folds", "3"), ("Most genes", "6")):
            enter(page, label, value)
        enter(page, "Shuffles in the report", "10001")
        form = lab.settled(page)
        assert "permutations must be" in form.get_by_role("alert").inner_text()
        assert not form.locator("img").count()  # no figure stands beside an error
        enter(page, "Shuffles in the report", "9")
        lab.upload(page, "New samples", new)
        lab.upload(page, "Their sample sheet", new_sheet)

        lab.restart_and_run_all(page)
        shown = lab.settled(page).inner_text()
        assert panel.score_card().rule[0] in shown and "welsh_S34" in shown and "sensitivity" in shown
        link = press(page, "Build the report").get_by_role("link", name="Open the report")
        with page.expect_popup() as opened:
            link.click()
        assert opened.value.locator("h1").inner_text() == "prostate"
        opened.value.close()
        saved = course / "prostate" / "your_expression_rules.json"

        start(page, "applied")
        lab.upload(page, "Saved rules", saved)
        lab.upload(page, "New samples", new)
        press(page, "Build the report")

    assert pairs.load_rules(saved).score_card().equals(panel.score_card())
    accuracy = pd.read_csv(course / "prostate" / "your_expression_accuracy.csv", index_col=0)
    assert accuracy.balanced.tolist() == tested.balanced.round(1).tolist()
    for folder in ("prostate", "applied/new samples"):
        calls = pd.read_csv(course / folder / "your_expression_new_samples.csv", index_col=0)
        assert calls.predicted.to_dict() == expected.predicted.to_dict()
        np.testing.assert_allclose(calls.filter(like="P("), expected.filter(like="P("))
