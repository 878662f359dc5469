import gzip

import pytest

from geo_files import matrix
from rankwise import datasets
from rankwise.files import checksum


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


def test_the_catalogue_agrees_with_the_real_files(shared):
    for name in ("uvcb", "pvi", "skin"):
        assert {path.name: checksum(path) for path in datasets.files(name)} == datasets.catalogue()[name][
            "files"
        ]
    studies = {name: datasets.load_study(name) for name in datasets.study_names(["auto", "GDS507", "GDS670"])}
    assert len(studies) == 12
    assert set(studies["golub"].samples["fold_1"]) == set(range(1, 11))
    assert studies["golub"].samples["split"].value_counts()["train"] == 38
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
    assert study.expression["p0_at"].isna().tolist() == [False, False, False, True]
    assert study.groups.tolist() == ["a", "a", "GSM2", "GSM3"] and "2 samples" in study.caveat
    with pytest.raises(ValueError, match="expects 'lonely' to hold {'1': 23, '0': 70}"):
        datasets.load_study("GSE25837")
