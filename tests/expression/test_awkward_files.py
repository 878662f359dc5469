"""The matrices and sample sheets of tests/awkward, each with the result that its README gives."""

from pathlib import Path

import pandas as pd
import pytest

from rankwise.expression import read_samples

AWKWARD = Path(__file__).parents[1] / "awkward"
PLAIN = pd.read_csv(AWKWARD / "plain.tsv", sep="\t", index_col=0).T
CLASSES = dict(zip(PLAIN.index, ["ill"] * 3 + ["well"] * 3, strict=True))


def study(matrix="plain.tsv", sheet="sheet.csv", column="condition"):
    return read_samples(AWKWARD / matrix, AWKWARD / sheet if sheet else "").study(column)


@pytest.mark.parametrize(
    ("matrix", "sheet", "note"),
    [
        ("plain.tsv", "sheet.csv", "6 samples of 8 genes"),
        ("plain.tsv", "r_sheet.txt", "one cell short"),
        ("r_default_space.txt", "sheet.csv", "one cell short"),
        ("htseq.tsv", "sheet.csv", "'__no_feature'"),
        ("featurecounts_bam.txt", "sheet.csv", "'aligned/S1.bam' is 'S1'"),
        ("cbio_clean.txt", "sheet.csv", "'Entrez_Gene_Id'"),
        ("utf16.txt", "sheet.csv", "6 samples of 8 genes"),
        ("two_sheets.xlsx", "two_sheets.xlsx", "'samples' was read"),
        ("two_sheets.xlsx#counts", "two_sheets.xlsx#Samples", "6 samples of 8 genes"),
    ],
)
def test_reads_as_the_clean_files(matrix, sheet, note):
    found = study(matrix, sheet)
    assert found.expression.to_dict() == PLAIN.to_dict() and found.classes.to_dict() == CLASSES
    assert note in found.caveat


def test_numbered_samples_are_not_joined_on_row_numbers():
    right = pd.read_csv(AWKWARD / "numbered_sheet_right.csv", dtype=str).set_index("sample")["condition"]
    for sheet in ("numbered_sheet.csv", "numbered_sheet_right.csv"):
        assert study("numbered_matrix.csv", sheet).classes.to_dict() == right.to_dict()
    classes = study("numsamples.tsv", "sheet_rownum.csv").classes
    assert classes.index[classes == "ill"].tolist() == ["2", "4", "6"]


def test_gct():
    found = study("c13.gct", None)
    assert found.expression.rename(columns=found.symbols).to_dict() == PLAIN.to_dict()
    assert found.classes.to_dict() == CLASSES and found.samples["dose"]["S4"] == "10"
    with pytest.raises(ValueError, match="line 2 declares 8"):
        study("cut.gct")


def test_na_is_no_class():
    found = study(sheet="sheet_na.csv")
    assert found.classes.tolist() == ["ill", "ill", "well", "well"] and "'S3', 'S6'" in found.caveat


def test_names_that_r_changed():
    found = study("r_checknames.tsv", "sheet_dashes.csv")
    assert found.classes["T-1"] == "ill" and found.expression["TP53"]["T-4"] == 246


def test_thousands():
    assert study("thousands.csv").expression.to_dict() == (3 * PLAIN).to_dict()
    with pytest.raises(ValueError, match="'2.298' has decimals or a thousands separator"):
        study("thousands_points.txt")


def test_gene_names_in_the_last_column():
    assert study("ids_last.tsv").expression.to_dict() == PLAIN.to_dict()


def test_what_is_mostly_not_detected_is_kept():
    found = study("nd_sample.tsv")
    assert found.expression.loc["S2"].tolist() == [3.5] * 5 + [162, 273, 116]  # half of the lowest value
    assert "affects 5 of the cells" in found.caveat
    assert study("qpcr.csv", None).expression["TP53"].tolist() == [3.5] * 4 + [280, 41]


def test_cbioportal():
    found = study("cbio_clean.txt", "cbio_clinical.txt", "SUBTYPE")
    assert found.expression.to_dict() == PLAIN.to_dict() and found.classes.to_dict() == CLASSES
    assert found.groups.tolist() == ["P0", "P0", "P1", "P1", "P2", "P2"]


def test_repeated_blank_and_dated_gene_names():
    repeated, blank, dated = map(study, ["cbio_duplicate.txt", "cbio_blank_symbol.txt", "dates.csv"])
    assert repeated.expression["TP53"].tolist() == [766, 575, 462, 605, 475, 584]
    assert repeated.expression.shape == (6, 7) and "highest value is kept: 'TP53'" in repeated.caveat
    assert blank.expression["100"].tolist() == PLAIN["TP53"].tolist() and "blank name" in blank.caveat
    assert dated.expression.to_numpy().tolist() == PLAIN.to_numpy().tolist()
    assert "'1-Mar#2'" in dated.caveat and "dates" in dated.caveat


def test_gene_name_labels_the_genes():
    assert study("salmon.merged.gene_tpm.tsv").symbols["ENSG0"] == "TP53"


def test_windows_1252():
    assert study(sheet="sheet_1252.csv").classes.tolist() == ["5 µM"] * 3 + ["none"] * 3


def test_geo_files():
    assert "'(blank)'" in study("probes_series_matrix.txt", None, "state").caveat
    assert set(study("latin1_series_matrix.txt", None, "state").classes) == {"5 µM", "well"}
