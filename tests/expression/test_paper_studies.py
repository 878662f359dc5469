"""From accession to report, on simulated files with the fields and class counts of the paper's eight."""

import gzip
import subprocess
import sys

import pandas as pd
import pytest

from geo_files import annotation, dataset, matrix, shaped_like
from rankwise import datasets

SAMPLES = {
    "GDS2771": 192,
    "GSE10072": 107,
    "GSE17920": 130,
    "GSE19804": 120,
    "GSE25837": 93,
    "GSE27272": 183,
    "GSE3365": 127,
    "GSE6613": 105,
}


@pytest.fixture
def eight(server):
    server.answers["/geo/platforms/GPLnnn/GPL1/annot/GPL1.annot.gz"] = [gzip.compress(annotation(100))]
    for name in SAMPLES:
        entry = datasets.catalogue()[name]
        values, labels = shaped_like(entry, 100)
        field, people = entry["field"], [at // 2 for at in range(len(labels))]
        fields = [
            (field, labels)
            if field.endswith("_ch1")
            else ("characteristics_ch1", [f"{field}: {x}" for x in labels]),
            ("title", [f"Lung_GT{who}" if name == "GSE10072" else f"Lung {who}T" for who in people]),
            *[("characteristics_ch1", [f"individual: {who}" for who in people])] * (name == "GSE27272"),
        ]
        if name == "GDS2771":
            path, content = "datasets/GDS2nnn/GDS2771/soft/GDS2771.soft.gz", dataset(values, labels, name)
        else:
            path = f"series/{name[:-3]}nnn/{name}/matrix/{name}_series_matrix.txt.gz"
            content = matrix(values, fields, accession=name)
        server.answers[f"/geo/{path}"] = [gzip.compress(content)]
    return server


def test_the_eight_load_with_their_classes_and_people(eight):
    assert datasets.study_names(["auto"]) == ["ALL", "ALL_lineage"] and not eight.asked
    assert len(set(datasets.fetch("paper"))) == 9
    studies = {name: datasets.load_study(name) for name in datasets.study_names(["paper"])}
    assert {name: len(study.classes) for name, study in studies.items()} == SAMPLES
    assert studies["GDS2771"].classes.value_counts().to_dict() == {"cancer": 102, "no cancer": 90}
    people = {name: study.groups.nunique() for name, study in studies.items() if study.groups is not None}
    assert people == {"GSE10072": 54, "GSE19804": 60, "GSE27272": 92}


def test_accessions_to_report(eight, tmp_path):
    settings = {"studies": "paper", "protocol": "paper", "repeats": "1", "folds": "3", "options_on": "none"}
    command = [sys.executable, "-c", "from rankwise.reports.cli import main; main()", "report", "microarray"]
    command += [word for pair in settings.items() for word in ("-p", *pair)]
    subprocess.run([*command, "--out", str(tmp_path / "out")], check=True)
    page = (tmp_path / "out" / "microarray.html").read_text(encoding="utf-8")
    assert "(SYM" in page and "Too few for" not in page
    beside = pd.read_csv(tmp_path / "out" / "microarray_beside_paper.csv", index_col=[0, 1])
    assert len(beside) == 32 and beside.loc[("GSE10072", "EvoTSP"), "accuracy (paper)"] == 96.5
    assert beside["accuracy (here)"].mean() > 80
    assert len(eight.asked) == 9
