import pandas as pd
import pytest

from rankwise import toxpi
from rankwise.toxpi.model import MAX_SLICES
from rankwise.toxpi.reading import table_columns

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
    assert model.slices["Log P"].tolist() == [0, 0.5, 1, 0]
    assert model.missing["Log P"].tolist() == [0, 0, 0, 1]
    assert toxpi.read_references(model).to_dict() == {"007": "High", "NA": "low", "50-00-0": "High"}


def test_excel_gives_the_same_model(saved, tmp_path):
    table = pd.read_csv(saved(), dtype={"Name": str}, keep_default_na=False, na_values="")
    table.to_excel(tmp_path / "table.xlsx", index=False)
    assert toxpi.read_model(tmp_path / "table.xlsx").slices.equals(toxpi.read_model(saved()).slices)


def test_groups_transforms_and_lower_is_worse(saved):
    slices = {"Liver": "alt + AST", "Potency": "ER+", "Again": ["ALT"]}
    model = toxpi.read_model(saved(), slices, {"potency": "-LOG10"}, ["Log P"], columns=["log p"])
    assert model.slices.to_dict("list") == {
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
        (TABLE.replace("2,NA,2", "2,NA,<2"), {}, "line 3, column 'ALT'"),
        ("name,a,b\np,1,<0.1\nq,2,<0.2\n", {}, "line 2, column 'b'"),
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


def test_a_gui_file_may_hold_the_levels_in_an_unused_column(saved):
    path = saved('# s!1!0xFF0000!sqrt(x),x,\n"",a,level\np,4,1\nq,1,2\nr,2,NA\n')
    assert toxpi.read_references(toxpi.read_model(path)).to_dict() == {"p": "1", "q": "2"}
    assert table_columns(path) == []


def test_references_join_and_the_parameter_overrides(saved):
    second = saved("Class;Chemical\n Moderate ;1-mar\nHIGH;007\n", "known.csv")
    known = toxpi.read_references(toxpi.read_model(saved()), file=second, given={"na": "high", "007": ""})
    assert known.str.lower().to_dict() == {"1-Mar": "moderate", "NA": "high", "50-00-0": "high"}
    assert [level.lower() for level in toxpi.order_levels(known)] == ["high", "moderate"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,level\n007,low\n", "Reference '007' has the levels"),
        ("name,level\n0007,low\n", "Did you mean '007'"),
        ("1-Mar,moderate\n007,high\n", "add a header"),
        ("name,a,b\n007,high,low\n", "no column 'level'"),
    ],
)
def test_a_faulty_reference_file_gets_its_cause(saved, text, message):
    with pytest.raises(ValueError, match=message):
        toxpi.read_references(toxpi.read_model(saved()), file=saved(text, "known.csv"))


def test_a_misspelt_reference_column_is_refused(saved):
    with pytest.raises(ValueError, match="Did you mean 'Level'"):
        toxpi.read_references(toxpi.read_model(saved()), "levle")


@pytest.mark.parametrize("labels", [["red", "green"], ["1", "2"], ["medium", "moderate"], []])
def test_the_order_of_unfamiliar_levels_is_not_guessed(labels):
    assert toxpi.order_levels(pd.Series(labels)) is None
