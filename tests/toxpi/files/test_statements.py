import pytest

from rankwise import toxpi

TABLE = "Name,ALT,AST,Level\n007,1,1,High\nNA,2,,low\n1-Mar,5,5,\n50-00-0,,2,high\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="known.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


@pytest.fixture
def model(saved):
    return toxpi.read_model(saved(TABLE, "table.csv"))


def test_a_gui_file_may_hold_the_levels_in_an_unused_column(saved):
    path = saved('# s!1!0xFF0000!sqrt(x),x,\n"",a,level\np,4,1\nq,1,2\nr,2,NA\n')
    assert toxpi.read_references(toxpi.read_model(path)).to_dict() == {"p": "1", "q": "2"}


def test_references_join_and_the_parameter_overrides(model, saved):
    second = saved("Class;Chemical\n Moderate ;1-mar\nHIGH;007\n")
    known = toxpi.read_references(model, file=second, given={"na": "high", "007": ""})
    assert known.str.lower().to_dict() == {"1-Mar": "moderate", "NA": "high", "50-00-0": "high"}


def test_labels_override_wait_withdraw_and_outlive_their_sample(model, saved):
    known = toxpi.read_references(model, labels=saved("name,level\n007,low\nNA,\n50-00-0,?\ngone,high\n"))
    assert known.to_dict() == {"007": "low", "NA": "low"}
    assert "'gone' is not used" in known.attrs["notes"][0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,level\n007,low\n", "Reference '007' has the levels"),
        ("name,level\nNA,low\n0007,low\n", "Did you mean '007'"),
        ("1-Mar,moderate\n007,high\n", "add a header"),
        ("name,a,b\n007,high,low\n", "no column 'level'"),
    ],
)
def test_a_faulty_reference_file_gets_its_cause(model, saved, text, message):
    with pytest.raises(ValueError, match=message):
        toxpi.read_references(model, file=saved(text))


def test_a_misspelt_reference_column_is_refused(model):
    with pytest.raises(ValueError, match="Did you mean 'Level'"):
        toxpi.read_references(model, "levle")


def test_comparisons_follow_the_headings_and_not_the_order_of_columns(model, saved):
    stated = toxpi.read_statements(
        model, ["1-mar > 007>NA", ("NA", "50-00-0")], saved("Lower,Higher\n007,NA\n")
    )
    assert stated.above == [("NA", "007"), ("1-Mar", "007"), ("007", "NA"), ("NA", "50-00-0")]


@pytest.mark.parametrize(
    ("typed", "ends"),
    [
        ("0.1:0.3", (0.1, 0.3)),
        ("0.1 - .3", (0.1, 0.3)),
        (":0.3", (None, 0.3)),
        ("0.1..", (0.1, None)),
        ([None, 0.3], (None, 0.3)),
        ("0:0.3", (0, 0.3)),
    ],
)
def test_bounds_are_read_as_people_type_them(model, typed, ends):
    assert toxpi.read_statements(model, bounds={"alt": typed}).bounds == {"ALT": ends}


def test_parameters_override_a_file_of_weights_and_bounds(model, saved):
    path = saved("Slice;High;Weight\nalt;0,5;2\nAST;;1\n")
    stated = toxpi.read_statements(model, prior_weights={"ast": 3}, weights_file=path)
    assert (stated.prior_weights, stated.bounds) == ({"ALT": 2, "AST": 3}, {"ALT": (None, 0.5)})


def test_a_published_gui_file_gives_its_weights(model, saved):
    path = saved("Name,AST!1!0xff0000,ALT!3!0x0000ff\np,0.2,0.6\nq,0.4,0.2\n")
    assert toxpi.read_statements(model, weights_file=path).prior_weights == {"AST": 0.25, "ALT": 0.75}


def test_faulty_statements_get_their_cause(model, saved):
    faults = {
        "Write a comparison as": {"above": ["007 < NA"]},
        "`above`.* no sample '070'": {"above": ["070 > NA"]},
        "needs the columns 'higher' and 'lower'": {"above_file": saved("one,two\n007,NA\n", "pairs.csv")},
        "Write `bounds` as": {"bounds": {"ALT": "10%"}},
        "no slice 'ALP'": {"prior_weights": {"ALP": 1}},
        "one row per slice": {"weights_file": saved("slice,weight\nALT,1\nALT,2\n")},
    }
    for message, arguments in faults.items():
        with pytest.raises(ValueError, match=message):
            toxpi.read_statements(model, **arguments)
