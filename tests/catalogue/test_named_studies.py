import gzip
import subprocess
import sys

import pandas as pd
import pytest

from geo_files import matrix
from rankwise import datasets
from rankwise.expression import read_samples
from rankwise.files import checksum
from rankwise.reports.controls import fetch_button


@pytest.fixture
def own_folder(server, tmp_path, monkeypatch):
    monkeypatch.setenv("RANKWISE_DATA", str(tmp_path))
    return tmp_path


def test_bundled_study_needs_nothing_else(own_folder):
    assert datasets.study_names(["auto"]) == ["ALL", "ALL_lineage"]
    fusion, lineage = datasets.load_study("all"), datasets.load_study("ALL_lineage")
    assert fusion.expression.shape == (79, 12625)
    assert fusion.classes.value_counts().to_dict() == {"NEG": 42, "BCR/ABL": 37}
    assert lineage.classes.value_counts().to_dict() == {"B": 95, "T": 33}
    assert fusion.classes.index[0] == "01005" and fusion.groups is None
    means = fusion.expression.groupby(fusion.classes).mean()
    difference = (means.loc["BCR/ABL"] - means.loc["NEG"]) / fusion.expression.std()
    assert fusion.symbols[difference.idxmax()] == "ABL1"


def test_a_missing_study_gives_its_address_and_folder(own_folder):
    assert not datasets.at_hand("golub")
    with pytest.raises(FileNotFoundError, match="golub.RData.*put it in .*rdata") as error:
        datasets.load_study("golub")
    assert str(own_folder) in str(error.value)


def test_wrong_names():
    with pytest.raises(ValueError, match="Did you mean 'golub'"):
        datasets.study_names(["golab"])
    with pytest.raises(ValueError, match="not an expression study"):
        datasets.load_study("uvcb")
    with pytest.raises(ValueError, match="no column 'linage'.*'lineage'"):
        datasets.load_study("ALL:linage")


@pytest.mark.slow
def test_the_catalogue_agrees_with_the_real_files(shared):
    for name in ("uvcb", "pvi", "skin"):
        found = {f"{name}/{path.name}": checksum(path) for path in datasets.files(name)}
        assert found == datasets.catalogue()[name]["files"]
    studies = {name: datasets.load_study(name) for name in datasets.study_names(["auto", "GDS507", "GDS670"])}
    assert len(studies) == 12
    assert set(studies["golub"].samples["fold_1"]) == set(range(1, 11))
    assert studies["golub"].samples["split"].value_counts()["train"] == 38
    assert "52 tumours" in studies["chowdary"].caveat
    assert studies["GDS507"].groups.nunique() == 10


def test_a_folder_of_ones_own_joins_samples_by_name(own_folder):
    folder = own_folder / "microarray" / "mine"
    folder.mkdir(parents=True)
    (folder / "expression.csv.gz").write_bytes(gzip.compress(b"probe,a,b,c\nx,1,2,3\ny,4,5,6\n"))
    (folder / "samples.csv").write_bytes(b"sample,class,group\nc,ill,7\na,well,7\nb,Ill,8\n")
    study = datasets.load_study("mine")
    assert study.expression["x"].tolist() == [3, 1, 2]
    assert (study.classes.tolist(), study.groups.tolist()) == (["ill", "well", "ill"], ["7", "7", "8"])


def test_geo_classes_by_column_and_the_check_of_counts(own_folder):
    fields = [
        ("characteristics_ch1", row.split(",")) for row in ("lonely: 1,lonely: 0," * 2, "who: a,who: a,,,")
    ]
    (own_folder / "geo").mkdir()
    for name in ("GSE9", "GSE25837"):
        (own_folder / "geo" / f"{name}_series_matrix.txt").write_bytes(
            matrix([[1, 2, 3, float("-inf"), 5]], fields)
        )
    with pytest.raises(ValueError, match="as in 'GSE9:lonely'"):
        datasets.load_study("GSE9")
    study = datasets.load_study("GSE9:Lonely:who")
    assert study.classes.tolist() == ["1", "0", "1", "0"]
    assert study.expression["p0_at"].rank().tolist() == [2, 3, 4, 1]  # a non-detect is the lowest value
    assert study.groups.tolist() == ["a", "a", "GSM2", "GSM3"] and "'GSM2', 'GSM3'" in study.caveat
    with pytest.raises(datasets.CountsDiffer, match="expects 'lonely' to hold {'1': 23, '0': 70}"):
        datasets.load_study("GSE25837")


def test_both_ways_of_loading_agree(own_folder):
    rows = (
        "state: ill,state: ill,state: well,state: well",
        "individual: a,individual: b,individual: a,individual: c",
    )
    (own_folder / "geo").mkdir()
    path = own_folder / "geo" / "GSE9_series_matrix.txt"
    fields = [("characteristics_ch1", row.split(",")) for row in rows]
    path.write_bytes(matrix([[1, 2, 3, float("-inf")], [4, 3, 2, 1]], fields))
    named = datasets.load_study("GSE9:state")
    assert named.groups.tolist() == ["a", "b", "a", "c"] and named.expression["p0_at"].idxmin() == "GSM3"
    renamed = path.with_name("download (2).txt")
    renamed.write_bytes(path.read_bytes())
    for study in (read_samples("GSE9:state").study(), read_samples(renamed).study("state")):
        assert study.expression.equals(named.expression) and study.groups.equals(named.groups)
        assert study.classes.equals(named.classes) and study.notes == named.notes


@pytest.mark.parametrize("name", ["microarray/mine", "multiclass/mine", "cohorts/task/mine"])
def test_folders_go_by_their_place_in_the_data_folder_or_by_path(own_folder, name):
    folder = own_folder / name
    folder.mkdir(parents=True)
    (folder / "expression.csv.gz").write_bytes(gzip.compress(b"probe,a,b\nx,1,2\n"))
    (folder / "samples.csv").write_bytes(b"sample,class\na,ill\nb,well\n")
    for source in (name, folder):
        assert read_samples(source).study().expression["x"].to_dict() == {"a": 1, "b": 2}
    assert datasets.cohort_names("task") == ([name] if name.startswith("cohorts") else [])
    with pytest.raises(ValueError, match="No file or data set"):
        datasets.load_study(f"../{own_folder.name}/{name}")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["alon", "chowdary", "golub", "gravier", "khan", "shipp", "singh"])
def test_a_classic_study_downloads_and_equals_its_folder(shared, server, name):
    server.answers[f"/{name}/{name}.RData"] = [(shared / "data" / "rdata" / f"{name}.RData").read_bytes()]
    assert name in datasets.expand(["published"]) and not datasets.at_hand(name)
    study, folder = datasets.load_study(name), read_samples(shared / "data" / "microarray" / name).study()
    pd.testing.assert_index_equal(study.expression.columns, folder.expression.columns)
    assert abs(study.expression.to_numpy() - folder.expression.to_numpy()).max() < 1e-14
    for column in {"class", "split"} & set(folder.samples):
        assert list(study.samples[column].items()) == list(folder.samples[column].items())
    assert name in datasets.study_names(["auto"]) and len(server.asked) == 1


def test_published_has_only_what_can_be_downloaded():
    names = datasets.expand(["Published", "skin", "nonsense"])
    assert {"uvcb", "pvi", "GDS507"} < set(names) and not {"ALL", "mammaprint", "GSE3365"} & set(names)
    assert names.count("skin") == 1 and names[-1] == "nonsense"


@pytest.mark.slow
def test_reading_a_table_imports_nothing_heavy(tmp_path):
    (tmp_path / "one.csv").write_bytes(b"gene,s\nA,1\nB,2\n")
    code = "import sys, rankwise.expression as e; e.read_samples('one.csv'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert not {"numba", "sklearn", "scipy", "pooch", "requests", "bs4", "openpyxl", "rdata"} & set(loaded)


def test_the_fetch_button_carries_on_past_a_failure_and_lists_it(server, capsys):
    content = matrix([[1, 2], [3, 4]], accession="GSE9")
    server.answers["/geo/series/GSEnnn/GSE9/matrix/GSE9_series_matrix.txt.gz"] = [gzip.compress(content)]
    button, _ = fetch_button(["GSE8", "GSE9"]).children
    button.click()
    assert server.cached() == ["GSE9_series_matrix.txt.gz"]
    assert "GSE8: Could not download" in capsys.readouterr().out
    button, _ = fetch_button(["GSE9"]).children
    button.click()
    assert "Downloaded." in capsys.readouterr().out
