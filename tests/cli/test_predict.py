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
from rankwise import pairs
from rankwise.cli.main import main
from rankwise.tables import csv_text

UNSEEN, TRUTH = simulated(shift=1, seed=1)


@pytest.fixture
def panel(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    panel = pairs.PairPanel(missing="abstain").fit(*simulated())
    pairs.save_rules(panel, "rules.json", symbols={gene: f"SYM{gene[1:]}" for gene in panel.genes_})
    return panel


def predict(*words):
    return CliRunner().invoke(main, ["predict", "rules.json", *words])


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
    assert f"{panel.genes_[0]} (SYM" in result.stderr and "no call, for 's0', 's1'" in result.stderr
    assert (pd.read_csv("calls.csv").predicted == "no call").sum() == 2


def test_classes_make_it_a_validation(panel):
    UNSEEN.T.to_csv("new.csv")
    sheet = pd.DataFrame({"state": TRUTH.mask(TRUTH.index == "s0", "other"), "patient": np.arange(40) // 2})
    sheet[::-1].rename_axis("sample").to_csv("sheet.csv")
    result = predict("new.csv", "--sheet", "sheet.csv", "--class-column", "state", "--out", "calls.csv")
    expected = pairs.predict_samples(panel, UNSEEN).performance(TRUTH[1:], sheet.patient)
    assert expected.round(1).to_string() in result.stdout
    assert "none of the rules' classes: 's0'" in result.stderr
    assert pd.read_csv("calls.csv", index_col=0)["true class"].tolist() == sheet.state.tolist()


def test_a_file_is_not_replaced_unasked(panel):
    UNSEEN.to_csv("new.csv")
    before = Path("new.csv").read_bytes()
    result = predict("new.csv", "--out", "new.csv")
    assert result.exit_code == 1 and "--overwrite" in result.stderr
    assert Path("new.csv").read_bytes() == before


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
    new = simulated(sizes, shift=1, seed=1)[0].round(1).drop(columns=panel.genes_[0])
    new.iloc[0, :6] = np.nan
    new.T.to_csv(tmp_path / "matrix.csv")
    (tmp_path / "your_expression_score_card.csv").write_text(csv_text(panel.score_card(), index=False))
    manual = (ROOT / "docs" / "saved-rules.md").read_text(encoding="utf-8")
    (tmp_path / "apply.R").write_text(re.search(r"(?s)```r\n(.+?)```", manual)[1])
    subprocess.run([rscript, "apply.R"], cwd=tmp_path, check=True)
    theirs = pd.read_csv(tmp_path / "probabilities.csv", index_col=0).loc[new.index, panel.classes_]
    np.testing.assert_allclose(theirs, panel.predict_proba(new.reindex(columns=panel.genes_)), atol=1e-9)
