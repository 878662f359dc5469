import os
import re
import shutil
import subprocess
import sys
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from conftest import ROOT, absent
from expression_data import simulated
from rankwise import datasets, pairs
from rankwise.cli.main import main
from rankwise.tables import csv_text

UNSEEN, TRUTH = simulated(shift=1, seed=1)
MEANING = ROOT / "tests" / "meaning"
RIGHT = pd.read_csv(MEANING / "new_sheet.csv", index_col=0)["class"]


@pytest.fixture
def panel(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    panel = pairs.PairPanel(missing="abstain").fit(*simulated())
    pairs.save_rules(panel, "rules.json", symbols={gene: f"SYM{gene[1:]}" for gene in panel.genes_})
    return panel


def predict(*words, rules="rules.json"):
    return CliRunner().invoke(main, ["predict", *map(str, (rules, *words))])


def calls(result):
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(StringIO(result.stdout), index_col=0).predicted


@pytest.mark.parametrize("samples", [1, 40])
@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("prefix", ["g", "sym"])
def test_any_layout_gives_the_classifiers_calls(panel, samples, turned, prefix):
    new = UNSEEN.head(samples)
    written = new[panel.genes_].rename(columns=lambda gene: prefix + gene[1:])
    (written.T if turned else written).to_csv("new.csv")
    table = pd.read_csv(StringIO(predict("new.csv").stdout))
    assert table.columns[:2].tolist() == ["sample", "predicted"]
    assert table["sample"].tolist() == new.index.tolist()
    np.testing.assert_allclose(table.filter(like="P("), panel.predict_proba(new))


def test_absent_genes_and_empty_samples_are_named(panel):
    new = UNSEEN.drop(columns=panel.genes_[0])
    new.iloc[0], new.iloc[1] = np.nan, 0
    new.T.to_csv("new.csv")
    result = predict("new.csv", "--out", "calls.csv")
    assert f"{panel.genes_[0]} (SYM" in result.stderr and "no call for 's0', 's1'" in result.stderr
    assert (pd.read_csv("calls.csv").predicted == "no call").sum() == 2


def test_classes_make_it_a_validation(panel):
    UNSEEN.T.to_csv("new.csv")
    sheet = pd.DataFrame({"state": TRUTH.mask(TRUTH.index == "s0", "other"), "patient": np.arange(40) // 2})
    sheet[::-1].rename_axis("sample").to_csv("sheet.csv")
    result = predict("new.csv", "--sheet", "sheet.csv", "--class-column", "state", "--out", "calls.csv")
    expected = pairs.predict_samples(panel, UNSEEN).performance(TRUTH[1:], sheet.patient)
    assert expected.round(1).to_string() in result.stdout
    assert "It leaves out 's0', which" in result.stderr
    assert pd.read_csv("calls.csv", index_col=0)["true class"].tolist() == sheet.state.tolist()


def test_a_file_is_not_replaced_unasked(panel):
    UNSEEN.to_csv("new.csv")
    before = Path("new.csv").read_bytes()
    result = predict("new.csv", "--out", "new.csv")
    assert result.exit_code == 1 and "--overwrite" in result.stderr
    assert Path("new.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("rules", "file", "options"),
    [
        ("rules.json", "new.csv", []),
        ("rules.json", "ct_new.csv", ["--unit", "ct"]),
        ("rules.json", "depmap.csv", []),
        ("rules.json", "firehose.tsv", []),
        ("rules_entrez.json", "cbio.txt", []),
        ("rules_entrez.json", "depmap.csv", []),
    ],
)
def test_other_names_and_units_give_the_right_calls(rules, file, options):
    assert calls(predict(MEANING / file, *options, rules=MEANING / rules)).to_dict() == RIGHT.to_dict()


def test_ct_values_stop_until_the_unit_is_given():
    result = predict(MEANING / "ct_new.csv", rules=MEANING / "rules.json")
    assert result.exit_code == 1 and "--unit" in result.stderr and not result.stdout


def test_one_star_file_is_one_sample():
    assert calls(predict(MEANING / "gdc_star.tsv", rules=MEANING / "rules.json")).tolist() == ["luminal"]


@pytest.fixture
def retrained(tmp_path):
    """The rules of rules.json, but with a profile and a unit."""
    X = pd.read_csv(MEANING / "train.csv", index_col=0).T
    y = pd.read_csv(MEANING / "train_sheet.csv", index_col=0)["class"]
    pairs.save_rules(pairs.PairPanel().fit(X, y), tmp_path / "retrained.json", unit="tpm")
    return tmp_path / "retrained.json"


def test_padded_and_centred_genes_get_no_call_from_old_and_new_rules(retrained, tmp_path):
    new = pd.read_csv(MEANING / "new.csv", index_col=0)
    new.sub(new.mean(axis=1), axis=0).to_csv(tmp_path / "centred.csv")
    for rules in (MEANING / "rules.json", retrained):
        for file, reason in (
            (MEANING / "zero_filled6.csv", "0 in every"),
            (tmp_path / "centred.csv", "centred"),
        ):
            result = predict(file, rules=rules)
            assert set(calls(result)) == {"no call"} and reason in result.stderr


def test_another_unit_is_named_with_its_remedy(retrained):
    def said(*options):
        return predict(MEANING / "new.csv", *options, rules=retrained).stderr

    assert "unit" not in said("--unit", "tpm")
    assert "set --unit" in said()
    assert re.search("'tpm'.*'counts'.*Convert them, or train", said("--unit", "counts"))


def test_a_published_list_of_pairs_gives_their_majority_vote(shared, tmp_path):
    listed, study = shared / "expected/switchbox_mammaprint_pairs.csv", datasets.load_study("mammaprint")
    table, test = pd.read_csv(listed), study.expression[study.samples["split"] == "test"]
    test.to_csv(tmp_path / "test.csv")
    is_good = (test[table.higher].to_numpy() > test[table.lower].to_numpy()).sum(axis=1) > 3
    table.assign(otherwise="Bad").to_csv(tmp_path / "pairs.csv", index=False)
    for rules, other in (tmp_path / "pairs.csv", "Bad"), (listed, "not Good"):
        found = calls(predict(tmp_path / "test.csv", rules=rules))
        assert found.tolist() == np.where(is_good, "Good", other).tolist()


def test_a_list_of_pairs_has_no_class_that_wins_a_draw(tmp_path):
    (tmp_path / "pairs.csv").write_text(
        "Higher;Lower;Votes;Weight\na;007;ill;0,5\nc;d;well;1,0\na;007;Ill;0,5\n"
    )
    (tmp_path / "new.csv").write_text("gene,s1,s2,s3\na,2,2,1\n007,1,1,2\nc,3,4,4\nd,4,3,3\n")
    assert calls(predict(tmp_path / "new.csv", rules=tmp_path / "pairs.csv")).tolist() == [
        "ill",
        "no call",
        "well",
    ]
    assert "needs the columns higher" in predict(tmp_path / "new.csv", rules=tmp_path / "new.csv").stderr


@pytest.mark.slow
def test_a_pipe_gets_utf_8_whatever_the_console_uses(panel):
    UNSEEN.head(1).rename({"s0": "IFN-γ"}).to_csv("new.csv")
    command = [sys.executable, "-m", "rankwise", "predict", "rules.json", "new.csv"]
    run = subprocess.run(
        command, capture_output=True, check=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert "IFN-γ,".encode() in run.stdout


@pytest.mark.slow
def test_it_starts_without_the_heavy_libraries(panel):
    UNSEEN.head(1).to_csv("new.csv")
    command = [sys.executable, "-X", "importtime", "-m", "rankwise", "predict", "rules.json", "new.csv"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = set(re.findall(r"(?m)\| +(\w+)$", run.stderr))
    assert "pandas" in imported and not imported & {"numba", "sklearn", "scipy", "matplotlib"}


@pytest.mark.slow
@pytest.mark.parametrize("sizes", [(15, 15), (10, 10, 10, 10)])
def test_the_manuals_r_reproduces_the_probabilities_from_the_score_card(tmp_path, sizes):
    rscript = shutil.which("Rscript") or absent("needs Rscript on the PATH")
    panel = pairs.PairPanel(missing="abstain").fit(*simulated(sizes, shift=1.5))
    new = simulated(sizes, shift=1, seed=1)[0].round(1)
    new.iloc[0, :6] = np.nan
    new.T.to_csv(tmp_path / "matrix.csv")
    (tmp_path / "your_expression_score_card.csv").write_text(csv_text(panel.score_card(), index=False))
    manual = (ROOT / "docs" / "saved-rules.md").read_text(encoding="utf-8")
    (tmp_path / "apply.R").write_text(re.search(r"(?s)```r\n(.+?)```", manual)[1])
    subprocess.run([rscript, "apply.R"], cwd=tmp_path, check=True)
    theirs = pd.read_csv(tmp_path / "probabilities.csv", index_col=0).loc[new.index, panel.classes_]
    np.testing.assert_allclose(theirs, panel.predict_proba(new), atol=1e-9)

    new.drop(columns=panel.genes_[0]).T.to_csv(tmp_path / "matrix.csv")
    stopped = subprocess.run([rscript, "apply.R"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert stopped.returncode and f"lacks these genes: {panel.genes_[0]}" in stopped.stderr


@pytest.mark.parametrize(
    ("option", "reason"), [("--positive=zz", "no class 'zz'"), ("--prevalence=0.5", "one class")]
)
def test_a_bad_validation_option_is_refused_before_the_samples_are_read(panel, option, reason):
    result = predict("absent.csv", "--class-column", "class", option)
    assert result.exit_code == 1 and reason in result.stderr
