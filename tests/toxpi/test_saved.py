import json
import subprocess
import sys
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from rankwise import files, toxpi
from rankwise.cli.main import main
from rankwise.toxpi.files import saved as saving

VERSION_1 = Path(__file__).with_name("model_version_1.json")
MEANING = Path(__file__).parents[1] / "meaning"
EXAMPLE = files.shipped("data") / "toxpi_example.csv"


@pytest.fixture(scope="module")
def skin(shared, tmp_path_factory):
    """The real table, its model, a fit, and the file of both."""
    path = shared / "data/skin/DASS_demo_data.csv"
    model = toxpi.read_model(
        path,
        slices={"Peptides": "DPRA_mean_dep+ADRA_mean_dep", "Dendritic": "hCLAT_MIT+USENS_EC150"},
        transforms={"Dendritic": "-log10(x)", "DPRA_mean_dep": "zscore(x)", "ADRA_mean_dep": "uniform(x)"},
        columns=["KeratinoSens_call", "LuSens_call"],
    )
    fit = toxpi.assess(model, toxpi.read_references(model, "LLNA_GHS")[::4]).fit
    file = tmp_path_factory.mktemp("skin") / "model.json"
    toxpi.save_model(model, fit, file)
    return path, model, fit, file


def test_the_original_samples_get_their_fitted_scores_back(skin):
    path, _, fit, file = skin
    scores = toxpi.load_model(file).score(path)
    np.testing.assert_allclose(scores["score"], fit.scores, atol=1e-12)
    assert scores["rank"].equals(fit.ranks) and not scores["outside"].any()
    assert np.abs(scores[["rank low", "rank high"]].to_numpy() - fit.rank_interval().to_numpy()).mean() < 2
    assert np.abs(scores.filter(like="P(").to_numpy() - fit.level_probabilities().to_numpy()).max() < 0.06


def test_a_chemical_scores_the_same_alone_as_among_others(skin, tmp_path):
    path, _, _, file = skin
    saved, lines = toxpi.load_model(file), path.read_text(encoding="utf-8").splitlines()
    together, frame = saved.score(path), pd.read_csv(path)
    for row in range(0, 196, 28):
        (tmp_path / "one.csv").write_text(f"{lines[0]}\n{lines[row + 1]}\n", encoding="utf-8")
        for alone in saved.score(tmp_path / "one.csv"), saved.score(frame.iloc[[row], ::-1]):
            pd.testing.assert_frame_equal(alone, together.iloc[[row]], check_index_type=False, rtol=1e-9)


def test_a_chemical_beyond_the_range_is_flagged_and_one_with_no_data_is_in_doubt(skin):
    _, model, _, file = skin
    new = model.inputs.head(2).set_axis(["potent", "untested"]).copy()
    new.loc["potent", ["hCLAT_MIT", "USENS_EC150"]] = 1e-6
    new.loc["untested"] = np.nan
    scores = toxpi.load_model(file).score(new)
    assert scores["outside in"].tolist() == ["Dendritic", ""] and scores["score"].between(0, 1).all()
    assert scores.loc["untested", "rank high"] - scores.loc["untested", "rank low"] > 120
    assert "Nothing is measured for 'untested'" in scores.attrs["notes"][-1]


def test_absent_columns_are_named(skin):
    _, model, _, file = skin
    saved, inputs = toxpi.load_model(file), model.inputs
    with pytest.warns(UserWarning, match="'LuSens_call', which count as gaps"):
        scores = saved.score(inputs.drop(columns="LuSens_call").rename(columns=str.upper))
    assert scores.equals(saved.score(inputs.assign(LuSens_call=np.nan)))
    with pytest.raises(ValueError, match="lack the model's columns 'DPRA_mean_dep'"):
        saved.score(pd.DataFrame({"other": [1.0]}))
    with pytest.raises(ValueError, match="'high' is not a number"):
        saved.score(inputs.assign(LuSens_call="high"))


def test_the_file_names_no_sample_and_is_never_overwritten(skin):
    _, model, fit, file = skin
    text = file.read_text(encoding="utf-8")
    assert (
        not any(name in text for name in model.slices.index)
        and "no sample's name" in json.loads(text)["holds"]
    )
    with pytest.raises(FileExistsError):
        toxpi.save_model(model, fit, file)
    with pytest.raises(ValueError, match="not of this model's slices"):
        toxpi.save_model(toxpi.Model.from_slices(model.slices / 2), fit, file.with_name("other.json"))


@pytest.mark.parametrize("name", ["format_C.csv", "gui_test_data.csv", "gui_test_results.csv"])
def test_a_published_model_is_frozen_with_the_guis_scores(shared, tmp_path, name):
    path = shared / "data/toxpi_gui" / name
    toxpi.save_model(toxpi.read_gui(path), None, tmp_path / "model.json")
    saved, gui = toxpi.load_model(tmp_path / "model.json"), toxpi.read_gui(path)
    np.testing.assert_allclose(saved.score(path)["score"], gui.scores, atol=1e-12)
    with pytest.raises(ValueError, match="lack the model's columns"):  # a blank would count as harmless
        saved.score((gui.slices if gui.inputs is None else gui.inputs).iloc[:, 1:])


@pytest.mark.parametrize("method", ["posterior", "ordinal", "ga"])
@pytest.mark.parametrize("gaps", ["unknown", "zero"])
def test_every_method_and_rule_for_gaps_is_frozen(tmp_path, method, gaps):
    model = toxpi.read_model(EXAMPLE)
    fit = toxpi.fit_weights(model.slices, toxpi.read_references(model), (0.2, 0.3, 0.5), method, gaps=gaps)
    toxpi.save_model(model, fit, tmp_path / "model.json")
    assert toxpi.load_model(tmp_path / "model.json").score(EXAMPLE)["rank"].equals(fit.ranks)


@pytest.mark.parametrize(
    ("version", "new"), [(1, EXAMPLE), (2, VERSION_1.with_name("model_version_2_new.csv"))]
)
def test_each_version_scores_as_it_did_when_it_was_saved(version, new):
    path = VERSION_1.with_name(f"model_version_{version}.json")
    expected = pd.read_csv(path.with_suffix(".csv"), index_col="sample", keep_default_na=False)
    scores = toxpi.load_model(path).score(new).loc[expected.index]
    pd.testing.assert_frame_equal(scores, expected, check_dtype=False, check_index_type=False, atol=1e-6)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 99', "upgrade rankwise"),
        ("rankwise model", "rankwise rules", "not a saved ToxPi model"),
        ('"scorer"', '"lost"', "damaged"),
        ("log10(x)", "print(x)", "damaged"),
        ('"spread": ', '"spread": "wide", "was": ', "damaged"),
        ("\n}", "", "cut short"),
    ],
)
def test_a_damaged_file_gets_its_cause(tmp_path, old, new, message):
    text = VERSION_1.read_text(encoding="utf-8").replace(old, new)
    (tmp_path / "model.json").write_text(text, encoding="utf-8")
    with pytest.raises(ValueError, match=message):
        toxpi.load_model(tmp_path / "model.json")


def test_the_command_prints_or_saves_what_the_api_gives(skin, tmp_path):
    path, _, _, file = skin
    arguments, out = ["score", str(file), str(path)], tmp_path / "scores.csv"
    printed = CliRunner().invoke(main, arguments)
    table = pd.read_csv(StringIO(printed.stdout))
    assert table.columns[:3].tolist() == ["sample", "score", "rank"] and "its own limit" in printed.stderr
    np.testing.assert_allclose(table["score"], toxpi.load_model(file).score(path)["score"])
    assert CliRunner().invoke(main, [*arguments, "--out", str(out)]).exit_code == 0
    assert out.read_text(encoding="utf-8") == printed.stdout
    assert "exists" in CliRunner().invoke(main, [*arguments, "--out", str(out)]).stderr


@pytest.mark.slow
def test_the_command_imports_nothing_slow():
    command = [sys.executable, "-X", "importtime", "-m", "rankwise", "score", VERSION_1, EXAMPLE]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "pandas" in loaded and not loaded & {"numba", "sklearn", "matplotlib", "scipy.stats", "joblib"}


def edited(tmp_path, change):
    document = json.loads(VERSION_1.read_text(encoding="utf-8"))
    change(document)
    (tmp_path / "model.json").write_text(json.dumps(document), encoding="utf-8")
    return tmp_path / "model.json"


@pytest.mark.parametrize("both_copies", [False, True])
def test_weights_edited_by_hand_are_refused(tmp_path, both_copies):
    def change(document):
        document["weights"]["Exposure"]["weight"] += 0.01
        document["weights"]["Activity"]["weight"] -= 0.01
        if both_copies:
            document["scorer"]["weights"] = [entry["weight"] for entry in document["weights"].values()]

    assert toxpi.load_model(edited(tmp_path, len)).samples == 80
    with pytest.raises(ValueError, match="weights in model.json were changed"):
        toxpi.load_model(edited(tmp_path, change))


@pytest.mark.parametrize(
    "damage",
    [
        {"draws": []},
        {"x": None},
        {"noise": [1, 2]},
        {"gap_covariance": [[0] * 3] * 3},
        {"levels": [1]},
        {"ranking": []},
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_damaged_draws_are_refused(tmp_path, damage):
    with pytest.raises(ValueError, match="damaged"):
        toxpi.load_model(edited(tmp_path, lambda document: document["scorer"].update(damage)))


def test_a_model_of_many_samples_keeps_a_part_and_still_ranks_among_all(skin, monkeypatch, tmp_path):
    path, model, fit, file = skin
    whole = toxpi.load_model(file).score(path)
    monkeypatch.setattr(saving, "KEPT_SAMPLES", 70)
    toxpi.save_model(model, fit, tmp_path / "model.json")
    saved = toxpi.load_model(tmp_path / "model.json")
    part = saved.score(path)
    assert "196 fitted samples and the slice scores of 70" in saved.holds
    assert (
        part["rank"].equals(whole["rank"])
        and (part.filter(like="rank") - whole.filter(like="rank")).abs().mean().max() < 6
    )
    for name in "score", "rank":
        assert part[name].between(part[f"{name} low"], part[f"{name} high"]).all()


def test_a_code_for_a_gap_is_refused_as_in_a_fitted_table():
    for saved in toxpi.load_model(VERSION_1), toxpi.SavedModel.of(toxpi.read_model(EXAMPLE)):
        for coded in MEANING / "coded.csv", pd.read_csv(MEANING / "coded.csv"):
            with pytest.raises(ValueError, match="'Cytotoxicity' of sample 'coded' is -999"):
                saved.score(coded)
    with pytest.raises(ValueError, match="repeats of 'chem01'"):
        saved.score(pd.read_csv(EXAMPLE).iloc[[0, 0]])


@pytest.mark.parametrize("as_frame", [False, True])
def test_a_censored_cell_is_scored_by_its_own_limit(tmp_path, as_frame):
    model = toxpi.read_model(MEANING / "limits.csv", transforms={"AC50": "-log10(x)"})
    toxpi.save_model(model, None, tmp_path / "model.json")
    path = MEANING / "limits_new.csv"
    scores = toxpi.load_model(tmp_path / "model.json").score(
        pd.read_csv(path).rename(columns=str.lower) if as_frame else path
    )["score"]
    assert scores["newInert"] == model.scores["inertD"] == 0 < scores["newWeak"] < 0.1
    assert scores["newLikeC"] == pytest.approx(model.scores["potentC"]) and scores["newLikeC"] > 0.8


def test_version_1_also_scores_a_censored_cell_by_its_own_limit():
    new = pd.read_csv(EXAMPLE, index_col="name").loc[["chem02"] * 3].set_axis(list("abc"))
    scores = toxpi.load_model(VERSION_1).score(new.assign(Cytotoxicity=["<40", "40", "ND"]))["score"]
    assert scores["a"] == scores["b"] > scores["c"]


def test_slice_scores_are_not_taken_for_measurements(tmp_path):
    model = toxpi.read_model(EXAMPLE)
    toxpi.write_results(model, tmp_path / "results.csv")
    with pytest.raises(ValueError, match="needs the measurements"):
        toxpi.SavedModel.of(model).score(tmp_path / "results.csv")


def test_profiles_are_the_filled_slice_scores(skin):
    path, model, _, file = skin
    np.testing.assert_allclose(toxpi.load_model(file).profiles(path), model.filled, atol=1e-12)
