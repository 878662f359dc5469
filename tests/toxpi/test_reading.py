import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankwise import toxpi
from rankwise.toxpi.files.samples import MAX_SLICES
from rankwise.toxpi.transforms import TRANSFORMS, Input

TABLE = """\
Row,Name,ALT,AST,ER+,Log P,Note,Level
1,007,1,1,100,-2,solvent,High
2,NA,2,,10,0.5,,low
3,1-Mar,5,5,1,3,,
4,50-00-0,,,0,,,high
"""
NAMES = ["007", "NA", "1-Mar", "50-00-0"]


@pytest.fixture
def saved(tmp_path):
    def save(text=TABLE, name="table.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


@pytest.mark.parametrize("text", [TABLE, "\ufeffMy study\n\n" + TABLE.replace(",", ";").replace(".", ",")])
def test_each_column_of_numbers_is_a_slice_and_negatives_are_real(saved, text):
    model = toxpi.read_model(saved(text))
    assert model.slices.index.tolist() == NAMES
    assert model.slices.columns.tolist() == ["ALT", "AST", "ER+", "Log P"]
    assert model.slices["Log P"].tolist() == pytest.approx([0, 0.5, 1, np.nan], nan_ok=True)
    assert model.missing["Log P"].tolist() == [0, 0, 0, 1]
    assert toxpi.read_references(model).to_dict() == {"007": "High", "NA": "low", "50-00-0": "High"}


def test_excel_gives_the_same_model(saved, tmp_path):
    table = pd.read_csv(saved(), dtype={"Name": str}, keep_default_na=False, na_values="")
    table.to_excel(tmp_path / "table.xlsx", index=False)
    assert toxpi.read_model(tmp_path / "table.xlsx").slices.equals(toxpi.read_model(saved()).slices)


def test_groups_transforms_and_lower_is_worse_under_the_guis_rule(saved):
    slices = {"Liver": "alt + AST", "Potency": "ER+", "Again": ["ALT"]}
    model = toxpi.read_model(
        saved(), slices, {"potency": "-LOG10"}, ["Log P"], columns=["log p"], gaps="zero"
    )
    assert model.filled.to_dict("list") == {
        "Liver": [0, 0, 1, 0],
        "Potency": [0, 0.5, 1, 0],
        "Again": [0, 0.25, 1, 0],
        "Log P": [1, 0.5, 0, 0],  # a gap is not the worst value
    }
    assert model.missing["Liver"].tolist() == [0, 0.5, 0, 1]


def test_sums_that_differ_by_rounding_are_a_constant_slice():
    assert toxpi.scale_slices(pd.DataFrame({"a": [0.1 + 0.2, 0.3]}))["a"].tolist() == [0, 0]


def test_numbered_levels_never_become_a_slice(saved):
    path = saved("name,a,level,tier\np,1,1,2\nq,2,2,1\n")
    assert toxpi.read_model(path, level_column="Tier").slices.columns.tolist() == ["a"]
    with pytest.raises(ValueError, match="cannot feed a slice"):
        toxpi.read_model(path, columns=["a", "level"])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TABLE.replace("2,NA,2", "2,NA,two"), {}, "line 3, column 'ALT'"),
        (TABLE, {"gaps": "drop"}, "gaps must be one of"),
        (TABLE, {"columns": ["Name"]}, "names the samples"),
        ("a,b\n0.5,1\n0.7,2\n", {}, "add a column of names"),
        ("name,a,b\np,1,5 µM\nq,2,7.5 µM\n", {}, "line 2, column 'b'"),
        ("p,5,3\nq,2,4\nr,1,8\n", {}, "no header"),
        ("name,a\np,x\nq,y\n", {}, "gives 0 slices"),
        (TABLE.replace("1-Mar", "007"), {}, "on lines 2 and 4"),
        (TABLE, {"columns": ["ALTT"]}, "Did you mean 'ALT'"),
        (TABLE, {"lower_is_worse": ["LogP"]}, "Did you mean 'Log P'"),
        (TABLE, {"slices": {"Liver": "ALT+ALT"}}, "each once"),
        (TABLE, {"transforms": {"Log P": "sqrt(x)"}}, "negative for sample '007'"),
        (TABLE, {"transforms": {"ALT": "x**2"}}, "not a transform"),
        ('# s!1!0xFF0000!sqrt(x),x\n"",a\np,4\nq,1\n', {"columns": ["a"]}, "defines its own slices"),
    ],
)
def test_a_faulty_table_or_setting_gets_its_cause(saved, text, options, message):
    with pytest.raises(ValueError, match=message):
        toxpi.read_model(saved(text), **options)


def test_too_many_slices_are_refused(saved):
    wide = pd.DataFrame([[1] * (MAX_SLICES + 1), [2] * (MAX_SLICES + 1)], ["p", "q"]).add_prefix("c")
    with pytest.raises(ValueError, match="a row is a sample"):
        toxpi.read_model(saved(wide.to_csv()))


def test_nitric_oxide_is_a_slice(saved):
    assert toxpi.read_model(saved("name,NO,NO2\np,1,2\nq,3,1\n")).slices.columns.tolist() == ["NO", "NO2"]


@pytest.mark.parametrize(
    ("cells", "transform", "scores"),
    [
        ("1 10 100 Inf", "-log10(x)", [1, 0.5, 0, 0]),
        ("0 2 4 8", "log10(x)", [0, 1 / 3, 2 / 3, 1]),
        ("0 ND 20 40", "log10(x)", [0, 0, 0.5, 1]),
        ("ND ND 4 <LOD", "linear(x)", [0, 0, 1, 0]),
        ("Inf Inf 4 Inf", "-log10(x)", [0, 0, 1, 0]),
        ("Inf 3 ND 0", "hit count", [0, 1, 0, 0]),
    ],
)
def test_no_response_and_a_true_zero_are_measurements(saved, cells, transform, scores):
    text = "name,a\n" + "".join(f"c{at},{cell}\n" for at, cell in enumerate(cells.split()))
    assert toxpi.read_model(saved(text), transforms={"a": transform}).slices["a"].tolist() == pytest.approx(
        scores
    )


def test_no_response_in_the_skin_table_is_of_least_concern_or_else_noted(shared):
    path = shared / "data/skin/DASS_demo_data.csv"
    typed = pd.read_csv(path, index_col="Curated_name")["hCLAT_MIT"]
    model = toxpi.read_model(path, columns=["hCLAT_MIT"], transforms={"hCLAT_MIT": "-log10(x)"})
    assert model.slices["hCLAT_MIT"].isna().tolist() == typed.isna().tolist()
    assert (model.slices["hCLAT_MIT"][typed == np.inf] == 0).all()
    assert "most concern" not in " ".join(model.notes)
    assert "most concern" in " ".join(toxpi.read_model(path, columns=["hCLAT_MIT"]).notes)


@pytest.mark.parametrize("own", [{}, {"transform": "-log10(x)"}, {"lower_is_worse": True}])
def test_a_missing_input_neither_raises_nor_lowers_concern(own):
    rng = np.random.default_rng(0)
    whole = pd.DataFrame(100 * np.exp(0.3 * rng.normal(size=(400, 1)) + 0.1 * rng.normal(size=(400, 3))))
    whole = whole.rename(columns=str)
    blanked = whole.assign(**{"0": whole["0"].mask(whole.index % 2 == 0)})
    recipes = {"s": tuple(Input(column, **own) for column in whole)}
    true, found = (toxpi.Model.from_inputs(table, recipes) for table in (whole, blanked))
    moved = (found.ranks - true.ranks)[::2] / 400
    assert abs(moved.mean()) < 0.01 and moved.abs().mean() < 0.04
    errors = (found.slices - true.slices)["s"]
    errors = (errors - errors[1::2].mean()) / found.doubt["s"]
    assert 0.8 < (errors[::2].abs() < 1.645).mean() < 0.99 and not found.doubt["s"][1::2].any()


def test_an_input_may_have_its_own_transform_and_direction(saved):
    path = saved("name,a,b,c\np,1,4,3\nq,10,9,2\nr,1000,16,0\n")
    model = toxpi.read_model(path, {"s": "a+b+c"}, {"s": "sqrt", "A": "log10", "c": "linear"}, ["c"])
    assert model.slices["s"].tolist() == pytest.approx([0, 3 / 8, 1])  # sums of -1, 2 and 7
    assert model.recipes()["worse when"].tolist() == ["higher", "higher", "lower"]


def test_a_slices_transform_does_not_spread_to_another_slice_of_the_same_column(saved):
    model = toxpi.read_model(saved("name,a\np,1\nq,4\nr,9\n"), {"s": "a"}, {"a": "sqrt"}, columns=["a"])
    assert model.slices.loc["q"].to_dict() == {"s": 3 / 8, "a": 0.5}


@given(st.integers(0, 9999), st.sampled_from(list(TRANSFORMS)), st.booleans())
def test_a_slice_is_nan_just_where_nothing_is_measured(seed, transform, turned):
    rng = np.random.default_rng(seed)
    inputs = pd.DataFrame(
        rng.choice([0, 0.5, 3, 40, np.inf, -np.inf, np.nan, np.nan], (6, 2)), columns=["a", "b"]
    )
    model = toxpi.Model.from_inputs(inputs, {"s": tuple(Input(name, transform, turned) for name in inputs)})
    assert model.slices["s"].isna().equals(inputs.isna().all(axis=1))
    assert model.scores.between(0, 1).all()


def test_a_code_for_a_gap_is_not_taken_for_an_amount(saved):
    with pytest.raises(ValueError, match="line 3, column 'a': -999 seems to stand for a missing value"):
        toxpi.read_model(saved("name,a\nq,1\nr,-999\ns,-2\n"))
    assert toxpi.read_model(saved("name,a\nq,1\nr,-999\ns,-800\n")).inputs["a"].min() == -999
