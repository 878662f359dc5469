import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankwise import toxpi
from rankwise.toxpi.files.samples import MAX_SLICES
from rankwise.toxpi.transforms import TRANSFORMS, Cells, Input, is_potency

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
        (TABLE.replace("2,NA,2", "2,NA,inactive"), {}, "Write Inf .* `left_out`"),
        (TABLE, {"gaps": "drop"}, "`gaps` must be one of"),
        (TABLE, {"columns": ["Name"]}, "holds the names"),
        ("a,b\n0.5,1\n0.7,2\n", {}, "add a column of names"),
        ("name,a,b\np,1,5 µM\nq,2,7.5 µM\n", {}, "line 2, column 'b'"),
        ("p,5,3\nq,2,4\nr,1,8\n", {}, "no header"),
        ("name,a\np,x\nq,y\n", {}, "gives 0 slices"),
        (TABLE.replace("1-Mar", "007"), {}, "on lines 2 and 4"),
        (TABLE, {"columns": ["ALTT"]}, "Did you mean 'ALT'"),
        (TABLE, {"lower_is_worse": ["LogP"]}, "Did you mean 'Log P'"),
        (TABLE, {"slices": {"Liver": "ALT+ALT"}}, "`slices`.* twice"),
        (TABLE, {"slices": {"Liver": []}}, "`slices`"),
        (TABLE, {"left_out": ["ALTT"]}, "`left_out`.* Did you mean 'ALT'"),
        (TABLE, {"lower_is_worse": ["ALT"], "higher_is_worse": ["alt"]}, "disagrees"),
        (TABLE, {"transforms": {"ALT": "-ln(x)"}, "higher_is_worse": ["alt"]}, "disagrees"),
        ("name,AC50\np,1\nq,ND\n", {"lower_is_worse": ["AC50"]}, "'AC50' of sample 'q' says 'not detected'"),
        (TABLE, {"transforms": {"Log P": "sqrt(x)"}}, "of sample '007' is negative"),
        (TABLE, {"transforms": {"ALT": "x**2"}}, "not a transform"),
        ('# s!1!0xFF0000!sqrt(x),x\n"",a\np,4\nq,1\n', {"columns": ["a"]}, "defines its own slices"),
    ],
)
def test_a_faulty_table_or_setting_gets_its_cause(saved, text, options, message):
    with pytest.raises(ValueError, match=message):
        toxpi.read_model(saved(text), **options)


def test_too_many_slices_are_refused(saved):
    wide = pd.DataFrame([[1] * (MAX_SLICES + 1), [2] * (MAX_SLICES + 1)], ["p", "q"]).add_prefix("c")
    with pytest.raises(ValueError, match="each row is a sample"):
        toxpi.read_model(saved(wide.to_csv()))


def test_cobalt_stays_when_carbon_monoxide_is_left_out(saved):
    assert list(toxpi.read_model(saved("name,CO,Co\np,1,2\nq,3,1\n"), left_out=["CO"]).slices) == ["Co"]


def test_nitric_oxide_is_a_slice(saved):
    assert toxpi.read_model(saved("name,NO,NO2\np,1,2\nq,3,1\n")).slices.columns.tolist() == ["NO", "NO2"]


@pytest.mark.parametrize(
    ("cells", "transform", "scores"),
    [
        ("1 2 8 Inf", "-log10(x)", [1, 0.75, 0.25, 0]),
        ("1 10 <10 >100", "-log10(x)", [1, 0.5, 0.5, 0]),
        ("1 2 >8 Inf", "-log10(x)", [1, 0.75, 0.25, 0]),
        ("ND <2 4 5", "linear(x)", [0, 0.25, 0.75, 1]),
        ("0 2 4 8", "log10(x)", [0, 1 / 3, 2 / 3, 1]),
        ("0 ND 20 40", "log10(x)", [0, 0, 0.5, 1]),
        ("ND ND 4 <LOD", "linear(x)", [0, 0, 1, 0]),
        ("Inf Inf 4 Inf", "-log10(x)", [0, 0, 1, 0]),
        ("3 ND 0 <1 >9", "hit count", [1, 0, 0, 0, 1]),
        ("Inf 3 ND 0 <1 >9", "hit count", [0, 1, 0, 0, 1, 0]),  # Inf makes it a potency
    ],
)
def test_no_response_and_a_true_zero_are_measurements(saved, cells, transform, scores):
    text = "name,a\n" + "".join(f"c{at},{cell}\n" for at, cell in enumerate(cells.split()))
    assert toxpi.read_model(saved(text), transforms={"a": transform}).slices["a"].tolist() == pytest.approx(
        scores
    )


def test_the_skin_tables_potencies_keep_their_limits_and_no_response_is_last(shared):
    path, columns = shared / "data/skin/DASS_demo_data.csv", ["hCLAT_MIT", "USENS_EC150"]
    with pytest.raises(ValueError, match="direction is worse in 'hCLAT_MIT', 'USENS_EC150'"):
        toxpi.read_model(path, columns=columns)
    model = toxpi.read_model(path, columns=columns, transforms=dict.fromkeys(columns, "-log10(x)"))
    for column, typed in pd.read_csv(path, index_col="Curated_name", dtype=str)[columns].items():
        doses = typed.str.lstrip("<>").astype(float)
        assert model.slices[column].rank(ascending=False).tolist() == pytest.approx(
            doses.rank().tolist(), nan_ok=True
        )
    assert (
        model.slices["USENS_EC150"].rank(ascending=False)["2-Methyldecanenitrile"] > 20
    )  # its cell is "<10"
    assert "most concern" not in " ".join(model.notes)
    with pytest.raises(ValueError, match="direction is worse in 'GARDskin_input_conc'"):  # it has Inf
        toxpi.read_model(path, columns=["GARDskin_input_conc", "DPRA_Cys_dep"])


@pytest.mark.parametrize(
    "heading",
    [
        "ER_AC50_uM",
        "oralLD50",
        "LC 50 (mg/L)",
        "log10(EC50)",
        "logAC10",
        "EC1.5",
        "CV75",
        "NOAEL",
        "BMDL10",
        "POD",
        *[
            "AC₅₀",
            "EC3pct",
            "ratNOAEL",
            "N.O.A.E.L.",
            "tPOD",
            "BMD1SD",
            "modl_ga",
            "LDLo",
            "DL50",
            "ErC50",
            "Kd (nM)",
            "ARfD",
            "MTD",
        ],
        *["Benchmark dose", "Point of departure", "No observed adverse effect level"],
    ],
)
def test_a_potency_needs_a_direction(saved, heading):
    path = saved(f"name,{heading},Exposure\npotent,1,1\nweak,100,1\n")
    for options in {}, {"transforms": {heading: "log10(x)"}}, {"slices": {"All": [heading, "Exposure"]}}:
        with pytest.raises(ValueError, match=f"{re.escape(heading)}.*`lower_is_worse`"):
            toxpi.read_model(path, **options)


@pytest.mark.parametrize(
    ("head", "inactive", "options"),
    [
        ("name,ER\n,AC50 (uM)", ">100", {}),
        ("name,ER", "Inf", {}),
        ("name,ER\n,µM", ">100", {}),
        ("name,ER", ">100", {"slices": {"AC50": "ER"}}),
    ],
)
def test_a_potency_is_treated_alike_however_it_is_recognised(saved, head, inactive, options):
    text = f"{head}\np,<1\nq,10\nr,{inactive}\n"
    with pytest.raises(ValueError, match="direction is worse in 'ER'"):
        toxpi.read_model(saved(text), **options)
    hits = toxpi.read_model(saved(text), transforms={"ER": "hit count"}, **options)
    assert hits.scores.tolist() == [1, 1, 0]
    file = saved().with_name("model.json")
    toxpi.save_model(toxpi.read_model(saved(text), lower_is_worse=["ER"], **options), None, file)
    for cell, reason in ("ND", "unclear for a potency"), ("0", "the most potent"):
        with pytest.raises(ValueError, match=reason):
            toxpi.read_model(saved(f"{text}s,{cell}\n"), lower_is_worse=["ER"], **options)
        with pytest.raises(ValueError, match=reason):
            toxpi.load_model(file).score(saved(f"name,ER\ns,{cell}\n"))


def test_nd_is_refused_under_a_negative_logarithm_whatever_the_heading(saved):
    path = saved("name,Oxygen\np,ND\nq,2\nr,8\n")
    with pytest.raises(ValueError, match="unclear for a potency"):
        toxpi.read_model(path, transforms={"Oxygen": "-log10(x)"})
    assert toxpi.read_model(path, lower_is_worse=["Oxygen"]).ranks.tolist() == [1, 2, 3]


def test_zero_is_allowed_in_a_logged_potency_and_under_the_guis_rule(saved):
    logged = toxpi.read_model(saved("name,logAC50\np,0\nq,2\n"), lower_is_worse=["logAC50"])
    assert logged.scores.tolist() == [1, 0]
    path = saved("name,AC50\np,0\nq,1\nr,10\n")
    assert toxpi.read_model(path, transforms={"AC50": "-log10(x)+6"}, gaps="zero").scores.tolist()[:2] == [
        0,
        1,
    ]


@pytest.mark.parametrize("code", ["-999.9", "-99999"])
def test_other_codes_for_a_gap_are_refused(saved, code):
    with pytest.raises(ValueError, match="stand for a missing value"):
        toxpi.read_model(saved(f"name,ALT\np,1\nq,20\nr,{code}\n"))


def test_a_row_of_units_can_name_a_potency(saved):
    with pytest.raises(ValueError, match="direction is worse in 'ER'\\."):
        toxpi.read_model(saved("name,ER,Lead\n,AC50 (uM),mg/kg\np,1,2\nq,3,4\nr,5,6\n"))


@pytest.mark.parametrize(
    "heading",
    [
        "pIC50",
        "ER pAC50",
        "DT50",
        "HDAC1",
        "Log Kow",
        "Mitosis",
        "Accuracy",
        "PAC3",
        "hERG_pIC50",
        "Ki-67",
        "Aged 50+",
        "Hepatic 50 uM",
        "COVID50",
    ],
)
def test_other_headings_need_none(heading):
    assert not is_potency(heading)


@pytest.mark.parametrize(
    ("options", "scores"),
    [
        ({"lower_is_worse": ["ac50"]}, [1, 2 / 3, 0]),
        ({"transforms": {"AC50": "-log10(x)"}}, [1, 0.5, 0]),
        ({"transforms": {"AC50": "-log10(x)"}, "lower_is_worse": ["AC50"]}, [1, 0.5, 0]),
        ({"transforms": {"AC50": "log10(x)"}, "lower_is_worse": ["AC50"]}, [1, 0.5, 0]),
        ({"slices": {"Potency": "AC50"}, "lower_is_worse": ["Potency"]}, [1, 2 / 3, 0]),
        ({"transforms": {"AC50": "hit count"}}, [1, 1, 0]),
        ({"transforms": {"AC50": "hit count"}, "lower_is_worse": ["AC50"]}, [1, 1, 0]),
        ({"higher_is_worse": ["AC50"]}, [0, 1 / 3, 1]),
        ({"transforms": {"AC50": "linear(x)"}}, [0, 1 / 3, 1]),
    ],
)
def test_a_direction_states_the_meaning_whatever_the_transform(saved, options, scores):
    model = toxpi.read_model(saved("name,AC50\np,<1\nq,2\nr,>4\n"), **options)
    assert model.scores.tolist() == pytest.approx(scores)
    assert model.recipes()["worse when"].tolist() == ["lower" if scores[0] else "higher"]


def test_a_column_that_is_left_out_is_kept_as_a_detail(saved):
    model = toxpi.read_model(saved("name,a,Zone,LD50\np,1,01.5,3\nq,2,7,4\n"), left_out=["zone", "LD50"])
    assert model.slices.columns.tolist() == ["a"] and model.details["Zone"].tolist() == ["01.5", "7"]


@pytest.mark.parametrize("options", [{}, {"transform": "-log10(x)"}, {"lower_is_worse": True}])
def test_a_missing_input_neither_raises_nor_lowers_concern(options):
    rng = np.random.default_rng(0)
    whole = pd.DataFrame(100 * np.exp(0.3 * rng.normal(size=(400, 1)) + 0.1 * rng.normal(size=(400, 3))))
    whole = whole.rename(columns=str)
    blanked = whole.assign(**{"0": whole["0"].mask(whole.index % 2 == 0)})
    recipes = {"s": tuple(Input(column, **options) for column in whole)}
    true, found = (toxpi.Model.from_inputs(Cells(table), recipes) for table in (whole, blanked))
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
    recipe = tuple(Input(name, transform, turned) for name in inputs)
    if recipe[0].falls and recipe[0].takes_logarithm and (inputs == -np.inf).any(axis=None):
        with pytest.raises(ValueError, match="not detected"):
            toxpi.Model.from_inputs(Cells(inputs), {"s": recipe})
        inputs = inputs.replace(-np.inf, 0.1)
    model = toxpi.Model.from_inputs(Cells(inputs), {"s": recipe})
    assert model.slices["s"].isna().equals(inputs.isna().all(axis=1))
    assert model.scores.between(0, 1).all()


def test_unusual_cells_are_counted_in_the_notes(saved):
    path = saved("name,a,b\np,0,<1\nq,0,ND\nr,5,3\n")
    notes = " ".join(toxpi.read_model(path, transforms={"a": "log10"}).notes)
    assert re.search(
        "own limit.* 1 of the cells in 'b'.*ND.* 1 of the cells in 'b'.*logarithm.* 2 of the cells in 'a'",
        notes,
    )


def test_a_code_for_a_gap_is_not_taken_for_an_amount(saved):
    with pytest.raises(
        ValueError, match="'a' of sample 'r' is -999, which seems to stand for a missing value"
    ):
        toxpi.read_model(saved("name,a\nq,1\nr,-999\ns,-2\n"))
    assert toxpi.read_model(saved("name,a\nq,1\nr,-999\ns,-800\n")).inputs["a"].min() == -999


def test_limits_non_detects_and_inf_each_have_their_own_note(saved):
    path = saved("name,self,AC50\nx,<3,Inf\ny,ND,Inf\nz,5,2\n")
    model = toxpi.read_model(path, lower_is_worse=["AC50"])
    assert model.inputs["self"].tolist() == [3, -np.inf, 5]
    limit, not_detected, infinite = model.notes
    assert "its own limit" in limit and "1 of the cells in 'self'" in limit
    assert not_detected.startswith("ND counts") and "1 of the cells in 'self'" in not_detected
    assert "least concern" in infinite and "2 of the cells in 'AC50'" in infinite


def test_a_setting_may_spell_a_column_as_r_does(saved):
    model = toxpi.read_model(saved("name,Half life,ALT\nx,1,2\ny,2,1\n"), columns=["Half.life"])
    assert list(model.slices) == ["Half life"]
