"""The files of tests/awkward that are marked T, each with the result that its README gives."""

from pathlib import Path

import pytest

from rankwise import toxpi

AWKWARD = Path(__file__).parents[2] / "awkward"


@pytest.mark.parametrize(
    ("file", "samples", "slices"),
    [
        ("unn.csv", ["benzene", "toluene", "xylene"], ["a", "b"]),
        ("X.csv", ["benzene", "toluene", "xylene"], ["a", "b"]),
        ("cas_ids.csv", ["a", "b", "c"], ["AC50"]),
        ("summary.csv", ["c1", "c2", "c3"], ["a", "b"]),
        ("summary2.csv", ["c1", "c2", "c3"], ["a", "b"]),
        ("tox_notes.xlsx", ["dichloromethane", "formaldehyde", "benzene"], ["AC50", "Kow"]),
    ],
)
def test_samples_and_slices(file, samples, slices):
    model = toxpi.read_model(AWKWARD / file, lower_is_worse=[name for name in slices if name == "AC50"])
    assert model.slices.index.tolist() == samples and model.slices.columns.tolist() == slices
    assert model.notes


@pytest.mark.parametrize("file", ["ref_rownum.csv", "ref_lv_first.csv"])
def test_references_are_not_joined_on_row_numbers(file):
    model = toxpi.read_model(AWKWARD / "t_num.csv")
    assert set(toxpi.read_references(model, file=AWKWARD / file).index) == {"7", "8", "5"}


@pytest.mark.parametrize("file", ["r_na_blank.txt", "r_na_blank_unlabelled.txt"])
def test_a_short_header_shifts_nothing(file):
    assert toxpi.read_model(AWKWARD / file, lower_is_worse=["AC50"]).inputs.loc["c0"].to_dict() == {
        "AC50": 1.5,
        "Kow": 100,
        "Dose": 1000,
    }


def test_below_the_limit_is_the_lowest_amount():
    model = toxpi.read_model(AWKWARD / "lod.csv")
    # Each counts as half of the lowest amount that was measured: 1.25 among 2.5 and 3, and 0.5 among 1 and 4.
    assert model.slices.to_dict("list") == {"Pb": [0, 5 / 7, 1], "Cd": [1 / 7, 0, 1]}
    assert any("2 of the cells in 'Pb', 'Cd'" in note for note in model.notes)


def test_a_date_among_cas_numbers_is_named():
    model = toxpi.read_model(AWKWARD / "cas_date.xlsx", lower_is_worse=["AC50"])
    assert any("A2" in note for note in model.notes)
