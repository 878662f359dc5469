"""The job behind notebook 08, and the notebook's opening lines."""

import json
import re
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest

from conftest import ROOT
from course import run_lesson
from rankwise import pairs
from rankwise.files import checksum
from rankwise.pairs.comparison import METHODS
from rankwise.reports.analysis import Analysis
from rankwise.reports.notebooks import course

MEANING = ROOT / "tests" / "meaning"
NOTEBOOK = course()["your_expression"]
TRAIN, NEW = (pd.read_csv(MEANING / f"{name}.csv", index_col=0).T for name in ("train", "new"))
CLASSES, TRUTH = (
    pd.read_csv(MEANING / f"{name}_sheet.csv", index_col=0)["class"] for name in ("train", "new")
)
QUICK = {
    "study": str(MEANING / "train.csv"),
    "sheet": str(MEANING / "train_sheet.csv"),
    "class_column": "class",
}
QUICK |= {"folds": 3, "repeats": 1, "permutations": 1}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def analyse(**settings):
    analysis = Analysis(dict(NOTEBOOK.settings()) | QUICK | settings)
    analysis.check()
    return analysis


def written(table, name="file.csv"):
    table.to_csv(name, index_label="sample")
    return str(Path(name).absolute())


def accuracy(analysis):
    return analysis.within.summary().balanced.iloc[0]


def opening(**settings):
    shown = run_lesson("your_expression", **QUICK | settings)["shown"]
    return " ".join(re.findall(r'(?s)<div class="finding.*?</div>', shown)), shown


@pytest.mark.parametrize(("file", "unit"), [("ct_undetermined", "ct"), ("amount_nd", ""), ("amount_0", "")])
def test_markers_that_are_on_or_off_are_found(file, unit):
    path = str(MEANING / f"{file}.csv")
    analysis = analyse(study=path, sheet="", unit=unit, new_samples=path, new_unit=unit)
    assert accuracy(analysis) == 100 and {"MARK1", "MARK2"} <= set(analysis.model.genes_)
    assert analysis.applied.table.predicted.equals(analysis.applied.table["true class"])


@pytest.mark.parametrize("genes", [[], range(12)])
def test_technical_replicates_of_noise_score_as_noise_even_with_a_short_list_of_genes(genes):
    path = MEANING / "replicates_noise.csv"
    names = pd.read_csv(path).select_dtypes(float).columns[list(genes)].tolist()
    analysis = analyse(study=str(path), sheet="", genes=names, folds=8, repeats=2)
    assert "16 individuals" in analysis.warnings[0]
    assert analysis.within.predictions.groupby([analysis.within.people, "repeat"]).fold.nunique().max() == 1
    assert len(set(analysis.within.people)) == 16 and accuracy(analysis) < 75


def test_the_class_group_and_cohort_columns_are_never_genes():
    facts = {"luminal": CLASSES.eq("luminal") * 1, "mouse": np.arange(60) // 2, "wave": np.arange(60) // 30}
    columns = {"class_column": "luminal", "group_column": "mouse", "cohort_column": "wave"}
    analysis = analyse(study=written(TRAIN.assign(**facts)), sheet="", **columns)
    assert analysis.training.columns.tolist() == TRAIN.columns.tolist()
    assert analysis.between.by_cohort().columns[1:3].tolist() == ["PairPanel", "k-TSP"]


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"study": ""}, "study"),
        ({"study": "deleted.csv"}, "study"),
        ({"study": str(MEANING / "ct_new.csv"), "sheet": ""}, "unit"),
        ({"new_samples": str(MEANING / "ct_new.csv")}, "new_unit"),
        ({"target": str(MEANING / "ct_new.csv")}, "target_unit"),
        ({"target": str(MEANING / "amount_0.csv")}, "target"),
        ({"new_samples": "deleted.csv"}, "new_samples"),
        ({"genes": ["deleted.txt"]}, "genes"),
        ({"prevalence": 0.1}, "prevalence"),
        ({"positive": "neither"}, "positive"),
        ({"rules": "deleted.json"}, "rules"),
        ({"method": "SVM", "new_samples": str(MEANING / "new.csv")}, "method"),
    ],
)
def test_a_refusal_names_its_setting(settings, named):
    with pytest.raises(ValueError, match=f"^[^`]*`{named}`"):
        analyse(**settings)


def test_a_method_for_two_classes_refuses_three():
    study = written(TRAIN.assign(**{"class": list("abc") * 20}))
    with pytest.raises(ValueError, match="`method`"):
        analyse(study=study, sheet="", method="TSP")


def test_the_menu_has_every_method():
    assert set(get_args(NOTEBOOK.parameters["method"].annotation)) == set(METHODS)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["k-TSP", "TST", "TSPDT", "Weight-k-TSP", "EvoTSP-filtered", "SVM"])
def test_the_report_takes_any_kind_of_method(method):
    new = {"new_samples": str(MEANING / "new.csv"), "new_sheet": str(MEANING / "new_sheet.csv")}
    findings, shown = opening(method=method, target=new["new_samples"], **({} if method == "SVM" else new))
    assert f"{method} with" in findings and ("% for k-TSP" in findings) == (method != "k-TSP")
    assert ("On 20 new samples" in findings) == (method != "SVM") and "Brier" not in shown


def test_genes_come_from_a_list_or_a_file_by_probe_or_symbol():
    names = ["symbol", "cd3d", "NOSUCH", *(f"X{n}" for n in range(1200)), "BLNK"]
    Path("list.txt").write_text("\r\n".join(names), encoding="utf-16")
    analysis = analyse(study="ALL", sheet="", class_column="lineage", genes=["list.txt", "1000_at"])
    assert set(analysis.study.symbols[analysis.training.columns]) == {"CD3D", "BLNK", "MAPK3"}
    assert set(analysis.model.genes_) <= set(analysis.training) and "'NOSUCH'" in analysis.model.notes_[-1]


def test_new_samples_get_calls_with_unknown_classes_or_names_in_another_column():
    table = NEW.assign(**{"class": "unknown", "tube": NEW.index + "-tube"})
    applied = analyse(new_samples=written(table), new_name_column="tube").applied
    assert (
        applied.table.predicted.to_dict() == TRUTH.add_suffix("-tube").to_dict()
        and applied.performance is None
    )
    known = written(NEW.assign(**{"class": TRUTH}), "known.csv")
    assert analyse(new_samples=known).applied.performance is not None
    assert analyse(new_samples=known, new_class_column="none").applied.performance is None


def test_an_honest_split_is_a_test_and_reused_samples_are_not():
    whole = written(TRAIN)
    half = written(CLASSES[:38], "half.csv")
    applied = analyse(study=whole, sheet=half, new_samples=whole, new_sheet=QUICK["sheet"]).applied
    assert applied.warnings[0].startswith("38 of the 60 samples were training") and len(applied.scores) == 22
    honest = analyse(study=whole, sheet=half, new_samples=whole, new_sheet=written(CLASSES[38:], "rest.csv"))
    assert honest.applied.performance.equals(applied.performance)
    assert not any("no test" in warning for warning in honest.applied.warnings)
    for genes in ([], ["ESR1", "KRT5", "MYC"]):
        assert analyse(new_samples=whole, new_sheet=QUICK["sheet"], genes=genes).applied.performance is None


def test_rules_of_version_2_still_know_their_training_file():
    content = json.loads((MEANING / "rules.json").read_bytes()) | {
        "sources": {"training": checksum(QUICK["study"])}
    }
    Path("old.json").write_bytes(json.dumps(content).encode())
    applied = analyse(rules="old.json", study="", new_samples=QUICK["study"]).applied
    assert applied.performance is None and "60 of the 60" in applied.warnings[0]


def test_a_target_brings_calls_and_the_accuracy_is_that_of_the_adapted_card():
    blind = analyse()
    shifted = NEW.drop(columns=blind.model.genes_[:6]) + np.random.default_rng(0).normal(0, 1.5, 18)
    new = written(shifted + 5)
    lost = analyse(new_samples=new).applied
    assert set(lost.table.predicted) == {"no call"} and "`target`" in lost.warnings[-1]
    adapted = analyse(new_samples=new, target=new)
    assert adapted.applied.table.predicted.eq(TRUTH).mean() >= 0.9
    on_training = 100 * adapted.model.score(TRAIN, CLASSES)
    assert accuracy(adapted) == pytest.approx(on_training, abs=10)
    assert set(adapted.within.recurrence().index) <= set(shifted)


@pytest.mark.slow
def test_the_opening_lines_give_a_mismatch_of_units_and_no_folder_is_named(tmp_path):
    findings, shown = opening(unit="tpm", new_samples=written(NEW), new_unit="counts")
    assert re.search("tpm.*counts.*Convert them", findings)
    pairs.save_rules(analyse(unit="tpm", target=written(NEW)).model, "rules.json")
    for text in (shown.partition("The files of this run")[0], Path("rules.json").read_text(encoding="utf-8")):
        assert str(tmp_path) not in text and str(MEANING) not in text


def test_a_second_analysis_does_not_read_again_until_the_file_changes(monkeypatch):
    settings = {"study": written(TRAIN + 1), "seed": 5}
    rules = analyse(**settings).model.rules()
    with monkeypatch.context() as patch:
        patch.setattr("rankwise.expression.loading.read_matrix", None)
        assert analyse(**settings).model.rules() == rules
    written(TRAIN.add_prefix("new "))
    assert analyse(**settings).model.genes_[0].startswith("new ")


def test_a_short_list_of_genes_with_a_target_still_tests_and_recognises_samples():
    rng = np.random.default_rng(0)
    levels, names = rng.normal(9, 2, 60), [f"G{number}" for number in range(60)]
    old, target = (pd.DataFrame(rng.normal(levels, 1, (20, 60)), columns=names) for _ in range(2))
    shuffled = pd.DataFrame(rng.permuted(target[:5], axis=1), range(20, 25), names)
    applied = analyse(
        study=written(old.rename("s{}".format).assign(**{"class": ["ill", "well"] * 10}), "old.csv"),
        sheet="",
        genes=names[:6],
        target=written(target.iloc[:, :50].rename("t{}".format), "target.csv"),
        new_samples=written(pd.concat([old, shuffled]).rename("n{}".format)),
    ).applied
    assert applied.table.predicted.eq("no call").tolist() == [False] * 20 + [True] * 5
    assert "20 of the 25 samples were training samples" in " ".join(applied.warnings)


@pytest.mark.parametrize("setting", ["new_unit", "target_unit"])
def test_a_file_that_is_both_target_and_new_samples_needs_its_unit_only_once(setting):
    path = str(MEANING / "ct_new.csv")
    analysis = analyse(target=path, new_samples=path, **{setting: "ct"})
    assert analysis.target.unit == analysis.new.unit == "ct"


@pytest.mark.parametrize("setting", ["sheet", "new_sheet"])
def test_a_fault_in_a_sheet_is_blamed_on_that_sheet(setting):
    strangers = written(pd.DataFrame({"class": ["ill", "well"]}, ["Ann", "Bob"]), "strangers.csv")
    with pytest.raises(ValueError, match=f"`{setting}`"):
        analyse(new_samples=str(MEANING / "new.csv"), **{setting: strangers})


def test_older_rules_say_that_they_cannot_test_resemblance():
    applied = analyse(rules=str(MEANING / "rules.json"), new_samples=str(MEANING / "new.csv")).applied
    assert any("no record of their training data" in note for note in applied.notes)
