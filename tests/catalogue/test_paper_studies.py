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


def file_of(name, n_probes, spoil=False):
    """The address and content of a study. Past 200, probes repeat their values, which is quick to write."""
    entry = datasets.catalogue()[name]
    values, labels = shaped_like(entry, 200)
    labels[0] = "something new" if spoil else labels[0]
    field, people = entry["field"], [at // 2 for at in range(len(labels))]
    keyed = ("characteristics_ch1", [f"{field}: {label}" for label in labels])
    fields = [
        (field, labels) if field.endswith("_ch1") else keyed,
        ("title", [f"Lung_GT{who}" if name == "GSE10072" else f"Lung {who}T" for who in people]),
    ]
    if name == "GSE27272":
        fields.append(("characteristics_ch1", [f"individual: {who}" for who in people]))
    if name == "GDS2771":
        path, content = "datasets/GDS2nnn/GDS2771/soft/GDS2771.soft.gz", dataset(values, labels, name)
    else:
        path = f"series/{name[:-3]}nnn/{name}/matrix/{name}_series_matrix.txt.gz"
        content = matrix(values, fields, accession=name)
    *above, closing = content.splitlines(keepends=True)
    noise = [row.partition(b"_at")[2].removeprefix(b'"') for row in above[-180:]]
    more = [b"p%d_at%s" % (at, noise[at % 180]) for at in range(200, n_probes)]
    return f"/geo/{path}", gzip.compress(b"".join([*above, *more, closing]), compresslevel=0)


def serve(server, real_sizes=False, spoilt=""):
    server.answers["/geo/platforms/GPLnnn/GPL1/annot/GPL1.annot.gz"] = [gzip.compress(annotation(200))]
    for name in SAMPLES:
        path, content = file_of(
            name, datasets.catalogue()[name]["probes"] if real_sizes else 200, name == spoilt
        )
        server.answers[path] = [content]


@pytest.fixture
def eight(server):
    serve(server)
    return server


def test_the_eight_load_with_their_classes_and_people(eight):
    assert datasets.study_names(["auto"]) == ["ALL", "ALL_lineage"] and not eight.asked
    assert len(set(datasets.fetch("paper"))) == 9
    studies = {name: datasets.load_study(name) for name in datasets.study_names(["paper"])}
    assert {name: len(study.classes) for name, study in studies.items()} == SAMPLES
    assert studies["GDS2771"].classes.value_counts().to_dict() == {"cancer": 102, "no cancer": 90}
    people = {name: study.groups.nunique() for name, study in studies.items() if study.groups is not None}
    assert people == {"GSE10072": 54, "GSE19804": 60, "GSE27272": 92}
    assert "suspect cancer" in studies["GDS2771"].caveat
    assert datasets.load_study(studies["GSE19804"].files[0]).groups.nunique() == 60


@pytest.mark.parametrize("accession", SAMPLES)
def test_a_subset_downloads_with_the_classes_of_its_study_and_is_marked(shared, server, accession):
    name, file = f"{accession}_1000", f"{accession}_1000_train.arff"
    content = (shared / "data" / "paper_subsets" / file).read_bytes()
    server.answers[f"/{name}/{file}"] = [content[:-100], content]
    assert name in datasets.expand(["paper_subsets"]) and not datasets.at_hand(name)
    study = datasets.load_study(name)
    assert study.expression.shape == (SAMPLES[accession], 1000) and len(server.asked) == 2
    *values, label = content.split()[-1].decode().split(",")
    assert study.expression.iloc[-1].tolist() == [float(value) for value in values]
    classes = datasets.catalogue()[accession]["classes"]
    assert study.classes.iloc[-1] == list(classes)[label == "no"]
    assert study.classes.value_counts().to_dict() == {one: sum(n.values()) for one, n in classes.items()}
    assert "flatter" in study.title and "too high" in study.caveat
    assert "too high" in datasets.load_study(f"{name}:class").caveat
    assert datasets.at_hand(name) and name not in datasets.expand(["auto", "paper"])


def test_what_the_paper_and_the_later_benchmark_say():
    assert datasets.paper_studies()["samples"].to_dict() == SAMPLES
    assert datasets.paper_studies().loc["GSE19804", "features"] == 54613
    assert datasets.paper_results().loc[("GSE10072", "EvoTSP"), "accuracy"] == 96.5
    assert datasets.later_results().loc["GSE3365"].tolist() == [82.4, 83.9, 93.0, 84.1]


@pytest.mark.slow
def test_accessions_to_report_at_the_real_sizes_with_one_study_off(server, tmp_path):
    serve(server, real_sizes=True, spoilt="GSE17920")
    settings = {"studies": "paper", "protocol": "paper", "repeats": "1", "folds": "2", "options_on": "none"}
    command = [sys.executable, "-c", "from rankwise.cli.main import main; main()", "report", "microarray"]
    command += [word for pair in settings.items() for word in ("-p", *pair)]
    subprocess.run([*command, "--out", str(tmp_path / "out")], check=True)
    page = (tmp_path / "out" / "microarray.html").read_text(encoding="utf-8")
    assert "(SYM" in page and "GSE17920 was left out" in page and "something new" in page
    beside = pd.read_csv(tmp_path / "out" / "microarray_beside_paper.csv", index_col=[0, 1])
    assert len(beside) == 28 and beside.loc[("GSE10072", "EvoTSP"), "accuracy (paper)"] == 96.5
    assert beside["accuracy (here)"].mean() > 70  # the planted probes are found; guessing gives about 60
    assert len(server.asked) == 9


@pytest.mark.slow
def test_the_lesson_on_platforms_uses_the_lung_studies_once_they_are_fetched(eight, tmp_path):
    datasets.fetch("GSE10072"), datasets.fetch("GSE19804")
    command = [sys.executable, "-m", "rankwise", "report", "new_platform", "--out", str(tmp_path / "out")]
    subprocess.run(command, check=True)
    transfer = pd.read_csv(tmp_path / "out" / "new_platform_transfer.csv", index_col=0)
    assert transfer.loc["GSE10072 to GSE19804", "test samples as target"] > 70
