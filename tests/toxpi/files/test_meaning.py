"""The ToxPi files of tests/meaning, each with the result that its README gives."""

from io import StringIO
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from rankwise import files, toxpi
from rankwise.cli.main import main

MEANING = Path(__file__).parents[2] / "meaning"
POTENCIES = ["ER_AC50_uM", "AR_AC50_uM", "LD50_mg_kg"]


def score(model, table, folder, *options):
    toxpi.save_model(model, None, folder / "model.json", overwrite=True)
    return CliRunner().invoke(main, ["score", str(folder / "model.json"), str(table), *options])


@pytest.mark.parametrize("file", ["toxcast.csv", "toxcast_lab.csv"])
def test_potencies_stop_and_ask_for_their_direction(file):
    with pytest.raises(ValueError, match="in 'ER_AC50_uM', 'AR_AC50_uM', 'LD50_mg_kg'.*`lower_is_worse`"):
        toxpi.read_model(MEANING / file)
    with pytest.raises(ValueError, match="worse in 'LD50_mg_kg'\\."):
        toxpi.read_model(MEANING / file, lower_is_worse=POTENCIES[:2])


def test_with_their_direction_the_most_potent_chemical_is_first():
    model = toxpi.read_model(MEANING / "toxcast.csv", transforms=dict.fromkeys(POTENCIES, "-log10(x)"))
    assert model.ranks.idxmin() == "chem01"
    assert model.inputs.loc[model.ranks.idxmax(), "ER_AC50_uM"] == 1e6  # the code for inactive


def test_labels_that_run_against_a_slice_name_it():
    path = MEANING / "toxcast_lab.csv"
    model = toxpi.read_model(path, lower_is_worse=POTENCIES[:2], higher_is_worse=POTENCIES[2:])
    notes = " ".join(toxpi.assess(model, toxpi.read_references(model)).notes())
    assert "'LD50_mg_kg'" in notes and "'ER_AC50_uM'" not in notes


def test_each_cell_keeps_its_own_limit(tmp_path):
    model = toxpi.read_model(MEANING / "limits.csv", transforms={"AC50": "-log10(x)"})
    assert model.slices.loc["potentC"].tolist() == pytest.approx([0.8807, 84.9 / 99.9], abs=1e-4)
    assert model.slices.loc["inertD"].tolist() == [0, 0]
    scores = pd.read_csv(StringIO(score(model, MEANING / "limits_new.csv", tmp_path).stdout), index_col=0)
    expected = {"newInert": 0, "newLikeC": model.scores["potentC"], "newWeak": 0.0421, "newVeryPotent": 1}
    assert scores["score"].to_dict() == pytest.approx(expected, abs=1e-4)
    assert scores.index[scores["outside"]].tolist() == ["newVeryPotent"]


def test_a_new_sample_with_no_response_lies_beyond_the_weakest_hit(tmp_path):
    (tmp_path / "old.csv").write_text(
        "name,AC50,EC50\np,1,1\nq,10,100\nr,100,10\ns,100,100\n", encoding="utf-8"
    )
    (tmp_path / "new.csv").write_text("name,AC50,EC50\nweak,1,100\ninert,1,Inf\n", encoding="utf-8")
    model = toxpi.read_model(tmp_path / "old.csv", {"Potency": "AC50+EC50"}, {"Potency": "-log10(x)"})
    scores = pd.read_csv(StringIO(score(model, tmp_path / "new.csv", tmp_path).stdout))["score"]
    assert scores.tolist() == pytest.approx([0.5, 0.5 - 0.30103 / 4], abs=1e-5)


def test_a_code_for_a_gap_is_refused_in_new_samples(tmp_path):
    result = score(
        toxpi.read_model(files.shipped("data") / "toxpi_example.csv"), MEANING / "coded.csv", tmp_path
    )
    assert result.exit_code == 1 and "'Cytotoxicity' of sample 'coded' is -999" in result.stderr


def test_a_column_is_data_whatever_its_values():
    assert toxpi.read_model(MEANING / "species.csv").slices.columns.tolist() == ["Rat", "Mouse", "Fish"]


def test_the_separator_does_not_change_the_numbers():
    commas, tabs = (toxpi.read_model(MEANING / name).inputs for name in ("th.csv", "th.tsv"))
    assert commas.equals(tabs) and commas["a"].tolist() == [1.125, 2, 3.25]


def test_the_decimal_mark_can_be_stated(tmp_path):
    (tmp_path / "marks.csv").write_text("name;a\np;1.125\nq;2\nr;3.250\n", encoding="utf-8")
    model = toxpi.read_model(tmp_path / "marks.csv", decimal=",")
    assert model.inputs["a"].tolist() == [1125, 2, 3250]
    result = score(model, tmp_path / "marks.csv", tmp_path, "--decimal", ",")
    assert pd.read_csv(StringIO(result.stdout))["score"].tolist() == pytest.approx(model.scores.tolist())


@pytest.mark.parametrize(
    ("file", "samples", "slices"),
    [
        ("wrapped.csv", "abc", ["ALT (U/L)", "AST (U/L)"]),
        ("wrapped.xlsx", "abc", ["ALT (U/L)", "AST (U/L)"]),
        ("wrapped_last.csv", "abcd", ["ALT", "AST", "Half-life (days)"]),
    ],
)
def test_a_line_break_in_a_heading_is_a_space(file, samples, slices):
    model = toxpi.read_model(MEANING / file)
    assert model.slices.index.tolist() == list(samples) and model.slices.columns.tolist() == slices
