"""The form of classify_your_samples, checked against the API and against the files that it saves."""

import shutil
from html import escape
from itertools import takewhile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from expression_data import simulated
from rankwise import pairs
from rankwise.apps.expression_form import ExpressionForm
from rankwise.reports import parameters

STORED = Path(__file__).with_name("expression_settings_version_1.yaml")  # never edited: users keep such files
MEANING = Path(__file__).parents[1] / "meaning"
NAMES = {"class 0": "<b>ill</b>", "class 1": "well", "class 2": "$x^$"}


@pytest.fixture
def sites(user, tmp_path):
    (folder := tmp_path / "sites").mkdir()
    X, y = simulated((12, 12, 12), 60)
    X.T.to_csv(folder / "matrix.csv")
    sheet = pd.DataFrame({"state": y.map(NAMES), "site": np.tile(["a", "b", "c"], 12), "plate": y})
    sheet.rename_axis("sample").to_csv(folder / "sheet.csv")
    new, truth = simulated((7, 7, 7), 60, seed=1)
    new.assign(state=truth.map(NAMES)).rename(index="new {}".format).to_csv(folder / "new.csv")
    shutil.copy(STORED, folder / "settings.yaml")
    return user(ExpressionForm)


@pytest.fixture
def small(user):
    """New work with quick settings."""
    small = user(ExpressionForm, "small")
    for label, value in (
        ("Folds", "3"),
        ("Repeats", "1"),
        ("Shuffles in the report", "1"),
        ("Most genes", "4"),
    ):
        small.set(label, value)
    return small


@pytest.fixture
def applying(user):
    applying = user(ExpressionForm, "applying")
    applying.upload("Or saved rules", "rules.json", (MEANING / "rules.json").read_bytes())
    return applying


def test_every_setting_has_a_control(small):
    assert set(small.form.labels) >= set(small.form.work.notebook.parameters)


def test_work_of_version_1_opens_whole(sites):
    assert (
        not sites.wait().messages() and (sites.folder / "settings.yaml").read_bytes() == STORED.read_bytes()
    )
    for name, value in parameters.from_file(STORED).items():
        control = sites.field(sites.form.labels[name]).control
        assert control.value == value or not (control.value or value)
    assert "cohort left out" in sites.output("tests") and "new s20" in sites.output("calls")
    assert "&lt;b&gt;ill" in sites.markup("Output", "card") and "<b>" not in sites.markup("Output", "card")


def test_another_column_of_classes_forgets_the_classes_that_were_picked(sites):
    sites.wait().set("Keep only these classes", ["well", "<b>ill</b>"])
    sites.set("Classes", "plate")
    assert "class 2 (12)" in sites.output("counts") and sites.field("Positive class").control.value == ""


def test_classes_that_were_found_unasked_can_be_picked(small, shared):
    small.upload("Matrix", "GDS507.soft.gz", (shared / "data" / "geo" / "GDS507.soft.gz").read_bytes())
    found = dict(takewhile(lambda result: result[0] != "counts", small.form.previewer.task()))
    assert found["classes"] == ["RCC", "normal"]


def test_a_number_out_of_range_is_refused_at_once_and_stays_in_its_box(small):
    small.set("Most genes", "400")
    assert small.messages() == ["“Most genes” cannot be '400'. It must be less than or equal to 40."]
    assert small.field("Most genes").control.value == "400" and small.form.work.settings["max_genes"] == 4
    assert "Step 3: “Most genes”" in small.form.tabs.children[0].children[-1].value


def test_a_setting_that_the_report_would_refuse_is_refused_before_a_build(sites):
    sites.set("Positive class", "")
    assert len(sites.wait().messages()) == 1 and not sites.output("card")
    assert "No report can be built" in sites.refuses_to_build()


def test_another_method_searches_a_list_of_genes(small):
    X, y = simulated(genes=40)
    small.upload("Matrix", "matrix.csv", X.assign(state=y).to_csv())
    small.wait().set("Classes", "state")
    small.set("Method", "TSP")
    small.upload("Candidate genes", "my, genes.txt", "g1\ng6\ng30\n")
    (rule,) = pairs.TSP().fit(X[["g1", "g6", "g30"]], y).rules()
    assert rule in small.output("card") and not small.messages()


def test_ct_values_stop_beside_the_control_for_their_unit(applying):
    applying.upload("New samples", "ct.csv", (MEANING / "ct_new.csv").read_bytes())
    assert "“Their values are”" in applying.message("Their values are") and not applying.output("calls")
    applying.set("Their values are", "ct")
    truth = pd.read_csv(MEANING / "new_sheet.csv", index_col=0).iloc[:, 0]
    assert all(f"{name} {call}" in applying.output("calls") for name, call in truth.items())


def test_new_samples_of_unknown_class_with_names_in_another_column_get_calls(applying):
    new = pd.read_csv(MEANING / "new.csv", index_col=0).T
    truth = pd.read_csv(MEANING / "new_sheet.csv", index_col=0).iloc[:, 0]
    new = new.assign(**{"class": "unknown", "tube": new.index}).set_axis(["run 1"] * len(new))
    applying.upload("New samples", "new.csv", new.rename_axis("sample").to_csv())
    applying.set("Their names are in", "tube")
    assert not applying.wait().messages()
    assert all(f"{name} {call}" in applying.output("calls") for name, call in truth.items())


@pytest.mark.slow
def test_a_class_that_is_also_a_column_of_the_matrix_gives_one_card_which_outlives_the_matrix(small):
    X, y = simulated(genes=30, shift=0.8)
    tumour = (y == "class 1").astype(int)
    small.upload("Matrix", "matrix.csv", (X - 7.5).assign(tumour=tumour).to_csv())
    small.upload("Sample sheet", "sheet.csv", tumour.rename("tumour").rename_axis("sample").to_csv())
    small.wait().set("Classes", "tumour")
    card, tests = small.output("card"), small.output("tests")
    small.build()
    saved = pairs.load_rules(small.folder / "your_expression_rules.json")
    accuracy = pd.read_csv(small.folder / "your_expression_accuracy.csv", index_col=0).iloc[0]
    assert "tumour" not in saved.genes_ and all(rule in card for rule in saved.score_card().rule)
    assert f"PairPanel {accuracy.accuracy:g} {accuracy.balanced:g}" in tests

    results = {path: path.read_bytes() for path in small.folder.glob("your_expression*")}
    small.edit("matrix.csv", "Place", "previous")
    assert "nothing to build" in small.refuses_to_build() and not small.output("card")
    assert results == {path: path.read_bytes() for path in small.folder.glob("your_expression*")}


@pytest.mark.slow
def test_a_second_batch_leaves_the_calls_of_the_first(applying):
    new = pd.read_csv(MEANING / "new.csv", index_col=0)
    batches = {"day 1": new.iloc[:, :3], "day-1": new.iloc[:, 3:]}
    for day, batch in batches.items():
        applying.upload("New samples", f"{day}.csv", batch.to_csv())
        applying.build()
    rules = pairs.load_rules(MEANING / "rules.json")
    for day, batch in batches.items():
        name = f"new samples/{day}_csv_new_samples.csv"
        calls = pd.read_csv(applying.folder / name, index_col=0)["predicted"]
        assert calls.to_dict() == pairs.predict_samples(rules, batch.T).table["predicted"].to_dict()
        assert (applying.folder / "new samples" / f"{day}_csv" / "your_expression.html").is_file()
        assert name in applying.markup("Links")


@pytest.mark.slow
def test_a_report_is_whole_and_its_saved_rules_give_one_of_their_own(sites):
    sites.build()
    html = (sites.folder / "your_expression.html").read_text(encoding="utf-8")
    rules = pairs.load_rules(sites.folder / "your_expression_rules.json").score_card().rule
    for words in "Three sites</h1>", "served as the target", "cohort that was left out", "coincides":
        assert words in html
    assert all(f">{escape(rule)}<" in html for rule in rules)
    assert all(f">s{at}<" in html for at in range(36)) and ">new s20<" in html

    sites.set("Or saved rules", "your_expression_rules.json")
    sites.build()
    batch = sites.folder / "new samples" / "new_csv"
    applied = (batch / "your_expression.html").read_text(encoding="utf-8")
    assert "nothing was trained" in applied and "served as the target" in applied
    assert not any(words in applied for words in ("held-out", "Could it be luck", "max_genes"))
    for page in html, applied:
        assert "&lt;b&gt;ill" in page and "<b>ill" not in page and str(sites.folder.parent) not in page
    first, second = (pd.read_csv(path / "your_expression_new_samples.csv") for path in (sites.folder, batch))
    pd.testing.assert_frame_equal(first, second)
    assert not any(batch.glob("*.json"))
