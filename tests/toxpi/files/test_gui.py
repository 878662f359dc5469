import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rankwise import toxpi
from rankwise.toxpi.files.export import whole_weights
from rankwise.toxpi.transforms import TRANSFORMS, Cells, Input

DATA = """\
# Liver!3/2!0xFF0000!linear(x),,,,x,x
# Potency!0.5!0x00FF00ff!-log10(x),,,,,x
Row,Source,CASRN,Name,a,b
1,lab,50-00-0,007,1.5,1
2,lab,NA,NA,-4,10
3,lab,NA,1-Mar,NA,100
4,lab,NA,d,2.5,0
"""
SCORES = [0.25, 0.75 * 7.5 / 97.5 + 0.125, 0.75, 0]
FORMAT_A = ",,,,3,3,1\n,,,,Liver,Liver,Other\nRow,Source,CASRN,Name,a,b,a\n1,s,c,p,1,1,5\n2,s,c,q,2,4,1\n"
FORMAT_D = '# Liver!1!0xFF0000!sqrt(x),x,\n"",a,b\np,4,1\nq,16,1\nr,9,1\n'
RESULTS = "ToxPi Score,Name,Source,One!1!0xff0000ff,Two!3!0x0000ffff\n0.5,p,s,0.2,0.6\n0.25,q,s,0.4,0.2\n"
SHARED = [
    *(f"toxpi_gui/{name}.csv" for name in ("format_A", "format_B", "format_C", "format_D", "NA_example")),
    *(f"toxpi_gui/{name}.csv" for name in ("missing", "gui_test_data", "gui_test_results")),
    "pvi/PracticeData_Full.csv",
    "uvcb/qcpheno.out_results.csv",
]


def read(content):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return toxpi.read_gui(Path(folder, "in.csv"))


def exported(model):
    with tempfile.TemporaryDirectory() as folder:
        toxpi.write_gui(model, Path(folder, "out.csv"))
        return Path(folder, "out.csv").read_bytes().decode()


def assert_round_trip(model):
    back = read(exported(model))
    assert back.slices.index.tolist() == model.slices.index.tolist()
    assert back.slices.columns.tolist() == model.slices.columns.tolist()
    np.testing.assert_allclose(back.filled, model.filled, atol=1e-12)
    np.testing.assert_allclose(back.scores, model.scores, atol=1e-6)
    np.testing.assert_array_equal(back.ranks, model.ranks)
    return back


@pytest.mark.parametrize(
    "text",
    [
        DATA,
        "\ufeffMy model\n\n" + DATA.replace("\n", "\r\n"),
        DATA.replace(",", ";").replace(".5", ",5"),
        DATA.replace(",x", ", X ").replace("Row,Source,CASRN,Name", "row,SID,casrn,NAME"),
        DATA.replace("\n", ",,\n"),
    ],
)
def test_a_data_file_worked_by_hand(text):
    model = read(text)
    assert model.scores.index.tolist() == ["007", "NA", "1-Mar", "d"]
    assert model.scores.tolist() == pytest.approx(SCORES)
    assert model.weights.to_dict() == {"Liver": 0.75, "Potency": 0.25}
    assert model.missing.to_numpy().tolist() == [[0, 0], [0.5, 0], [0.5, 0], [0, 1]]
    assert model.ranks.tolist() == [2, 3, 1, 4]


@pytest.mark.parametrize(
    ("text", "scores"), [(FORMAT_A, [0.25, 0.75]), (FORMAT_D, [0, 1, 0.5]), (RESULTS, [0.5, 0.25])]
)
def test_the_other_formats_worked_by_hand(text, scores):
    assert read(text).scores.tolist() == pytest.approx(scores)
    assert_round_trip(read(text))


def test_scores_equal_toxpir(shared):
    for name, expected in pd.read_csv(shared / "expected/toxpir_scores.csv").groupby("file"):
        scores = toxpi.read_gui(shared / "data/toxpi_gui" / name).scores
        np.testing.assert_allclose(scores, expected.sort_values("row")["score"], atol=1e-6)


@pytest.mark.parametrize(
    ("data", "results"), [(SHARED[6], SHARED[7]), *((name, name) for name in SHARED[7:])]
)
def test_scores_equal_those_of_the_gui(shared, data, results):
    expected = pd.read_csv(shared / "data" / results, index_col="Name")
    model = toxpi.read_gui(shared / "data" / data)
    np.testing.assert_allclose(model.scores[expected.index], expected["ToxPi Score"], atol=1e-6)
    np.testing.assert_allclose(
        model.slices.fillna(0).loc[expected.index], expected.filter(like="!"), atol=1e-6
    )


@pytest.mark.parametrize("name", SHARED)
def test_real_files_round_trip_under_their_own_and_fitted_weights(shared, name):
    model = toxpi.read_gui(shared / "data" / name)
    np.testing.assert_allclose(assert_round_trip(model).weights, model.weights, rtol=1e-12)
    assert_round_trip(model.with_weights(np.random.default_rng(0).dirichlet(np.ones(len(model.weights)))))


def test_an_export_keeps_inputs_and_writes_whole_weights():
    lines = exported(read(DATA)).splitlines()
    assert lines[:2] == ["# Liver!3!0xff0000!linear(x),,,,x,x", "# Potency!1!0x00ff00ff!-log10(x),,,,,x"]
    assert lines[2:5] == ["Row,Source,CASRN,Name,a,b", "1,lab,50-00-0,007,1.5,1.0", "2,lab,NA,NA,-4.0,10.0"]


@given(st.integers(0, 9999), st.lists(st.sampled_from(list(TRANSFORMS)), min_size=1, max_size=4))
def test_negatives_gaps_shared_inputs_and_odd_names_survive_an_export(seed, transforms):
    rng = np.random.default_rng(seed)
    names = ["=1+1", "<b>x</b>", "$x^$", "# a!1!0xffffff!linear(x)", 'a,"b";c', "007", "NA", "'=2", "é\nz"]
    inputs = pd.DataFrame(rng.integers(-2, 9, (9, 3)) / 2, names, ["-a", "Name", "b!1!0xffffff"])
    recipes = {
        f"={at}, x": tuple(
            Input(column, name, rng.random() < 0.2) for column in rng.permutation(inputs.columns)[:2]
        )
        for at, name in enumerate(transforms)
    }
    if any("log" in name or "ln" in name or "sqrt" in name for name in transforms):
        inputs = inputs.abs()
    model = toxpi.Model.from_inputs(
        Cells(inputs.where(rng.random((9, 3)) > 0.2)), recipes, ["unknown", "zero"][seed % 2]
    )
    model = model.with_weights(rng.dirichlet(np.ones(len(recipes))))
    assert_round_trip(model)
    assert ",=1+1" not in exported(model)


def test_a_gui_file_with_gaps_has_the_guis_ranks_beside_ours(shared):
    path = shared / "data/toxpi_gui/format_C.csv"
    model, gui = toxpi.read_model(path), toxpi.read_gui(path)
    assert model.gui_ranks.equals(gui.ranks) and not model.ranks.equals(gui.ranks)
    assert "The GUI counts a gap as 0" in model.notes[-1]
    assert model.slices["Slice2"].isna().equals(model.inputs["metric3"].isna())
    # chem03 lacks an input of a slice under -ln(x), where adding nothing is the most alarming value.
    assert gui.slices.loc["chem03", "Slice3"] == 1 > model.slices.loc["chem06", "Slice3"]
    assert model.slices.loc["chem06", "Slice3"] < gui.slices.loc["chem06", "Slice3"] - 0.2
    as_zero = toxpi.read_model(path, gaps="zero")
    assert as_zero.scores.equals(gui.scores) and as_zero.gui_ranks is None


def test_a_gui_file_without_gaps_has_the_guis_own_scores(shared):
    path = shared / "data/pvi/PracticeData_Full.csv"
    model = toxpi.read_model(path)
    assert model.scores.equals(toxpi.read_gui(path).scores) and model.gui_ranks is None


@pytest.mark.parametrize("name", SHARED[7:])
def test_a_results_file_written_back_has_its_own_columns_and_values(shared, tmp_path, name):
    toxpi.write_results(toxpi.read_model(shared / "data" / name), tmp_path / "out.csv")
    written, original = (pd.read_csv(path) for path in (tmp_path / "out.csv", shared / "data" / name))
    pd.testing.assert_frame_equal(written, original, atol=1e-8, check_dtype=False)


def test_results_under_other_weights_get_new_groups(shared, tmp_path):
    model = toxpi.read_model(shared / "data/pvi/PracticeData_Full.csv").with_weights([1] * 14)
    toxpi.write_results(model, tmp_path / "out.csv", clusters=3)
    written = pd.read_csv(tmp_path / "out.csv")
    assert written["HClust Group"].tolist() == toxpi.cluster_profiles(model, 3, "complete").tolist()
    assert set(written["KMeans Group"]) == {1, 2, 3}
    np.testing.assert_allclose(written["ToxPi Score"], model.scores)


def test_results_keep_every_identifier_as_it_was_typed(tmp_path):
    text = 'FIPS,Name,CASRN,source,a,b\n01001,Adams,50-00-0,"-86.64,32.5",1,\n01003,Adams,,=1+1,3,4\n'
    (tmp_path / "in.csv").write_text(text, encoding="utf-8")
    model = toxpi.read_model(tmp_path / "in.csv", name_column="FIPS", gaps="zero").with_weights([3, 1])
    toxpi.write_results(model, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text(encoding="utf-8").splitlines() == [
        "ToxPi Score,HClust Group,KMeans Group,FIPS,Other Name,CASRN,Name,Source,a!3!0x0072B2,b!1!0xD55E00",
        '0.0,2,2,01001,Adams,50-00-0,01001,"-86.64,32.5",0.0,0.0',
        "0.75,1,1,01003,Adams,,01003,'=1+1,1.0,0.0",
    ]
    assert toxpi.read_gui(tmp_path / "out.csv").scores.equals(model.scores)
    with pytest.raises(FileExistsError):
        toxpi.write_results(model, tmp_path / "in.csv")


def test_results_keep_the_weights_as_the_file_typed_them(tmp_path):
    toxpi.write_results(read(RESULTS.replace("!1!", "!20!").replace("!3!", "!60!")), tmp_path / "out.csv")
    assert "One!20!0xff0000ff,Two!60!0x0000ffff" in (tmp_path / "out.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize("gaps", ["unknown", "zero"])
@pytest.mark.parametrize("method", ["posterior", "ordinal"])
@pytest.mark.filterwarnings("ignore:Nothing is measured")
def test_an_export_keeps_the_fitted_ranks_with_gaps(shared, gaps, method):
    skin = toxpi.read_model(
        shared / "data/skin/DASS_demo_data.csv",
        {"Peptides": "DPRA_mean_dep+ADRA_mean_dep"},
        {"hCLAT_MIT": "-log10(x)"},
        columns=["hCLAT_MIT", "LuSens_call", "KeratinoSens_call"],
        gaps=gaps,
    )
    gui = toxpi.read_model(shared / "data/toxpi_gui/format_C.csv", gaps=gaps)
    for model in skin, gui:
        known = 1 + (model.ranks[::2] > len(model.ranks) / 2)
        fit = toxpi.fit_weights(model, known, method=method)
        assert read(exported(fit.model)).ranks.equals(fit.ranks)


def test_scores_that_differ_by_rounding_tie_in_a_fit_and_in_its_export():
    slices = pd.DataFrame({"a": [0, 0.1 + 0.2, 0.3, 1]}, list("pqrs"))
    fit = toxpi.fit_weights(slices, {"p": 2, "s": 1}, method="ordinal")
    back = read(exported(toxpi.Model.from_slices(slices, fit.weights)))
    assert back.ranks.tolist() == fit.ranks.tolist() == [4, 2.5, 2.5, 1]


def test_whole_weights_stay_under_two_to_the_31():
    rng = np.random.default_rng(1)
    model = toxpi.Model.from_slices(pd.DataFrame(rng.random((72_000, 6))), rng.dirichlet(np.ones(6)))
    whole = whole_weights(model)
    assert 10**8 < sum(whole) < 2**31 and model.with_weights(whole).ranks.equals(model.ranks)


def test_an_export_that_cannot_keep_every_rank_says_so():
    slices = pd.DataFrame({"a": [0, 0, 1], "b": [0, 1, 0]})
    with pytest.warns(UserWarning, match="2 samples of nearly equal scores"):
        assert sum(whole_weights(toxpi.Model.from_slices(slices, [1, 1e-11]))) < 2**31


@pytest.mark.slow
def test_an_export_leaves_matplotlib_alone(tmp_path):
    script = (
        "import sys, pandas; from rankwise import toxpi;"
        "toxpi.write_gui(toxpi.Model.from_slices(pandas.DataFrame({'a': [0, 1]})), 'out.csv');"
        "assert 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_an_export_refuses_what_it_cannot_carry_and_keeps_old_files(tmp_path):
    with pytest.raises(ValueError, match="rename the slice 'a!b'"):
        exported(toxpi.Model.from_slices(pd.DataFrame({"a!b": [0.0, 1.0]})))
    with pytest.raises(ValueError, match="scale_slices"):
        toxpi.Model.from_slices(pd.DataFrame({"a": [0.0, 2.0]}))
    (tmp_path / "old.csv").write_bytes(b"mine")
    with pytest.raises(FileExistsError):
        toxpi.write_gui(read(DATA), tmp_path / "old.csv")
    assert (tmp_path / "old.csv").read_bytes() == b"mine"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DATA.replace("linear(x)", "print(x)"), r"line 1: 'print\(x\)' is not a transform"),
        (DATA.replace("3/2", "3/0"), "line 1: the weight '3/0'"),
        (DATA.replace("3/2", "-1"), "line 1: the weight '-1'"),
        (DATA.replace("3/2", "0").replace("!0.5", "!0"), "not all 0"),
        (DATA.replace("!-log10(x)", ""), "line 2: .* is not of the form"),
        (DATA.replace("Potency", "Liver"), "repeats of 'Liver'"),
        (DATA.replace(",,,,,x", ",,,,,"), "line 2: slice 'Potency' needs an x"),
        (DATA.replace("1-Mar", "d"), "repeats the sample 'd', on lines 6 and 7"),
        (DATA.replace("1-Mar", ""), "line 6: the sample has no name"),
        (DATA.replace("1-Mar", "1,2-diol"), "line 6 has more cells"),
        (DATA.replace("100", "five"), "line 6, column 'b'"),
        (DATA[:-3], "line 7 .* cut short"),
        (DATA[: DATA.index("1,lab")], "no rows"),
        (DATA[: DATA.index("Row")], "no header"),
        (FORMAT_A.replace("3,3", "3,2"), "two weights"),
        (RESULTS.replace("Two!3", "Two!1"), "line 2: the ToxPi Score is not"),
        (RESULTS.replace("0.6", "6"), r"\[0, 1\], but sample 'p'"),
        ("name,a\np,1\nq,2\n", "not a ToxPi GUI file"),
    ],
)
def test_a_faulty_file_gets_its_cause(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@st.composite
def damaged(draw):
    content = draw(st.sampled_from([DATA, FORMAT_A, FORMAT_D, RESULTS])).encode()
    pieces = st.sampled_from([b"", b",", b"\n", b'"', b"!", b"#", b"x", b"Name", b"1e308", b";"]) | st.binary(
        max_size=3
    )
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(content)))
        content = content[:at] + draw(pieces) + content[at + draw(st.sampled_from([0, 1, 2, 8, 30])) :]
    return content


@pytest.mark.filterwarnings("error")
@settings(max_examples=150)
@given(damaged() | st.binary())
def test_any_bytes_give_a_model_or_our_own_error(content):
    try:
        model = read(content)
    except ValueError as error:
        assert "in.csv" in str(error)
    else:
        assert model.scores.between(-1e-8, 1 + 1e-8).all() and model.scores.index.is_unique
        assert model.weights.sum() == pytest.approx(1)


def test_a_cross_over_names_that_are_numbers_is_refused():
    content = "# S!1!0xff0000!linear(x),,,x,x\nRow,Source,CASRN,Name,a\n1,s,c,1001,3\n2,s,c,1003,2\n"
    with pytest.raises(ValueError, match="slice 'S' needs an x over each of its columns"):
        read(content)


def test_if_no_whole_weights_keep_every_rank_those_that_move_fewest_are_used(monkeypatch):
    slices = pd.DataFrame(np.r_[np.zeros((1, 3)), np.eye(3), [[0, 0.5, 0]]], columns=list("abc"))
    model = toxpi.Model.from_slices(slices, [1e-11, 1.2345e-8, 1])  # no total below keeps a's weight above 0
    monkeypatch.setattr("rankwise.toxpi.files.export.TOTALS", (10**9, 10**7))
    with pytest.warns(UserWarning, match=" 2 samples of nearly equal scores"):
        assert whole_weights(model)[:2] == [0, 12]
