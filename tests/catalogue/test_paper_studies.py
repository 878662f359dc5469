"""From accession to report, on simulated files with the fields and class counts of the paper's eight."""

import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest

import paper_files
from course import run_lesson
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
    server.answers = paper_files.answers(probes=200)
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


@pytest.mark.parametrize("kept", [0, 3000, 200_000])
def test_a_users_own_copy_of_a_subset_that_is_cut_is_named(shared, server, tmp_path, monkeypatch, kept):
    place = "paper_subsets/GSE3365_1000_train.arff"
    (tmp_path / "paper_subsets").mkdir()
    (tmp_path / place).write_bytes((shared / "data" / place).read_bytes()[:kept])
    monkeypatch.setenv("RANKWISE_DATA", str(tmp_path))
    with pytest.raises(ValueError, match="GSE3365_1000_train.arff is cut short"):
        datasets.load_study("GSE3365_1000")
    assert not server.asked


def test_what_the_paper_and_the_later_benchmark_say():
    assert datasets.paper_studies()["samples"].to_dict() == SAMPLES
    assert datasets.paper_studies().loc["GSE19804", "features"] == 54613
    assert datasets.paper_results().loc[("GSE10072", "EvoTSP"), "accuracy"] == 96.5
    assert datasets.later_results().loc["GSE3365"].tolist() == [82.4, 83.9, 93.0, 84.1]


@pytest.mark.slow
def test_the_rerun_resumes_after_a_kill_and_goes_on_past_a_study_with_other_classes(server, tmp_path):
    server.answers = paper_files.answers(probes=200, spoilt="GSE17920")
    settings = {"studies": "paper", "protocol": "paper", "repeats": "2", "folds": "3"}
    command = [sys.executable, "-m", "rankwise", "report", "microarray", "--out", tmp_path / "out"]
    command += [word for pair in settings.items() for word in ("-p", *pair)]

    def stored():
        return {path: path.stat().st_mtime_ns for path in (tmp_path / "cache" / "runs").rglob("output.pkl")}

    with psutil.Popen(command) as stopped:
        while len(stored()) < 10:
            assert stopped.poll() is None
            time.sleep(0.1)
        for process in [stopped, *stopped.children(recursive=True)]:
            process.kill()
    before = stored()
    assert not (tmp_path / "out" / "microarray.html").exists()
    subprocess.run(command, check=True)
    assert before.items() < stored().items() and len(server.asked) == 9  # nothing was done twice

    page = (tmp_path / "out" / "microarray.html").read_text(encoding="utf-8")
    assert "(SYM" in page and "GSE17920 was left out" in page and "something new" in page
    beside = pd.read_csv(tmp_path / "out" / "microarray_beside_paper.csv", index_col=[0, 1])
    assert len(beside) == 28 and beside.loc[("GSE10072", "EvoTSP"), "accuracy (paper)"] == 96.5
    assert beside["accuracy (here)"].mean() > 70  # the planted probes are found; guessing gives about 60


@pytest.mark.slow
def test_simulated_numbers_under_the_papers_protocol_differ_from_its_tables(eight):
    lesson = run_lesson("microarray", studies=["GSE25837"], protocol="paper")
    assert lesson["n_repeats"] == 20 and lesson["verdict"]["agrees"] is False
    assert lesson["shown"].count("differs</b>") == 2  # Table 1 as well, since the file has only 200 probes


@pytest.mark.slow
@pytest.mark.parametrize("name", ["GDS2771", "GSE17920", "GSE6613"])
def test_the_steps_by_hand_give_the_catalogues_classes_and_the_papers_cell(eight, name):
    lesson = run_lesson("geo_step_by_step", accession=name, folds=2, repeats=2)
    assert lesson["y"].to_dict() == datasets.load_study(name).classes.to_dict() and lesson["same_values"]
    accuracy, deviation, *_ = datasets.paper_results().loc[name, "EvoTSP"]
    assert f"{accuracy} ± {deviation}" in lesson["shown"]


@pytest.mark.slow
def test_the_lesson_on_platforms_uses_the_lung_studies_once_they_are_fetched(eight, tmp_path):
    datasets.fetch("GSE10072"), datasets.fetch("GSE19804")
    command = [sys.executable, "-m", "rankwise", "report", "new_platform", "--out", str(tmp_path / "out")]
    subprocess.run(command, check=True)
    transfer = pd.read_csv(tmp_path / "out" / "new_platform_transfer.csv", index_col=0)
    assert transfer.loc["GSE10072 to GSE19804", "test samples as target"] > 70
