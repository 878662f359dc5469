import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from expression_data import simulated
from rankwise.pairs import (
    KTSP,
    TSN,
    TSP,
    TSPDT,
    TST,
    EvoTSP,
    PairPanel,
    WeightKTSP,
    load_rules,
    predict_samples,
    save_rules,
)

STORED = Path(__file__).with_name("rules_version_1.json")  # never edited: users keep files like it
FOLDER = STORED.with_name("stored")  # nor are these, which are named METHOD_VERSION


def test_a_version_1_file_still_predicts():
    samples = pd.DataFrame({"NA": [1, 1, 1], "1-Mar": [2, 2, 0], "007": [2, 0, np.nan]})
    panel = load_rules(STORED)
    assert list(panel.predict(samples)) == ["well", "ill", "ill"]
    np.testing.assert_allclose(panel.predict_proba(samples)[:, 1], 1 / (1 + np.exp([-2, 0.5, 0.25])))
    with pytest.raises(ValueError, match="lacks genes.*'007', '1-Mar'"):
        panel.predict(samples[["NA"]])


def test_the_order_of_entries_does_not_matter(tmp_path):
    (tmp_path / "sorted.json").write_text(json.dumps(json.loads(STORED.read_bytes()), sort_keys=True))
    sample = pd.Series({"007": 2, "NA": 1, "1-Mar": 0})
    tables = (predict_samples(path, sample).table for path in (STORED, tmp_path / "sorted.json"))
    pd.testing.assert_frame_equal(*tables)


def test_a_version_3_file_still_knows_its_unit_and_its_samples():
    meaning, rules = STORED.parents[1] / "meaning", load_rules(STORED.with_name("rules_version_3.json"))
    training, new = (pd.read_csv(meaning / name, index_col=0).T for name in ("train.csv", "new.csv"))
    found = predict_samples(rules, pd.concat([new, training]))
    assert rules.unit_ == "tpm" and found.seen.tolist() == ["target"] * 8 + [""] * 12 + ["training"] * 60
    assert found.table.predicted[:20].tolist() == ["luminal", "basal"] * 10
    assert set(predict_samples(rules, -new).table.reason) == {"unlike the training samples"}


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.json")), ids=lambda path: path.stem)
def test_stored_rules_predict_as_the_release_that_wrote_them_did(path, tmp_path):
    samples = pd.read_csv(FOLDER / "samples.csv", index_col=0)  # with ties and gaps
    then = pd.read_csv(FOLDER / f"predicted_{path.stem[-1]}.csv")
    save_rules(load_rules(path), tmp_path / "again.json")
    for model in map(load_rules, (path, tmp_path / "again.json")):
        assert model.predict(samples).tolist() == then[path.stem].tolist()
        if isinstance(model, PairPanel):
            np.testing.assert_allclose(model.predict_proba(samples)[:, -1], then[f"{path.stem} P"], atol=1e-8)
        assert ("(SYM" in model.rules()[0]) != path.stem.endswith("1")
    calls = predict_samples(path, samples).table.predicted.to_numpy()
    assert calls[:2].tolist() == ["no call"] * 2
    assert (calls == then[path.stem])[calls != "no call"].all() and (calls != "no call").sum() > 10


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(
    ("model", "sizes"),
    [(model, (12, 12)) for model in (PairPanel(), TSP(), KTSP(3), TST(20), EvoTSP(random_state=0))]
    + [(model, (12, 12)) for model in (TSN(), TSPDT(), WeightKTSP())]
    + [(PairPanel(), (8, 8, 8)), (EvoTSP(random_state=0), (8, 8, 8))],
)
def test_round_trip(tmp_path, model, sizes, named):
    (X, y), (unseen, _) = simulated(sizes, 30, shift=1), simulated(sizes, 30, shift=1, seed=1)
    if not named:
        X, unseen, y = X.to_numpy(), unseen.to_numpy(), pd.factorize(y)[0]
    save_rules(model.fit(X, y), tmp_path / "rules.json")
    loaded = load_rules(tmp_path / "rules.json")
    assert loaded.rules() == model.rules() and loaded.get_params() == model.get_params()
    assert list(loaded.predict(unseen)) == list(model.predict(unseen))
    if isinstance(model, PairPanel):
        np.testing.assert_array_equal(loaded.predict_proba(unseen), model.predict_proba(unseen))


def test_an_earlier_file_is_kept_unless_asked(tmp_path):
    path = tmp_path / "rules.json"
    path.write_bytes(b"mine")
    with pytest.raises(FileExistsError):
        save_rules(load_rules(STORED), path)
    assert path.read_bytes() == b"mine"
    save_rules(load_rules(STORED), path, overwrite=True)
    assert load_rules(path).rules() == load_rules(STORED).rules()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'"version": 1', b'"version": 4', "newer rankwise"),
        (b"]\n}", b"", "cut short"),
        (b'"higher": "007"', b'"higher": "7"', "disagree"),
        (b'"cards"', b'"kards"', "lacks the entry 'cards'"),
        (b"3.0", b"NaN", "missing or damaged"),
        (b"rankwise rules", b"other", "did not write"),
    ],
)
def test_a_damaged_file_names_the_cause(tmp_path, old, new, cause):
    (tmp_path / "rules.json").write_bytes(STORED.read_bytes().replace(b"\r", b"").replace(old, new))
    with pytest.raises(ValueError, match=cause):
        load_rules(tmp_path / "rules.json")


@pytest.mark.parametrize(
    ("name", "place", "value"),
    [
        ("TSN", ["orders", 0, 0], None),
        ("TSN", ["orders"], []),
        ("TSN", ["genes"], list("abcdefghijklmn")),
        ("TSPDT", ["rules", 0, "node"], -7),
        ("TSPDT", ["nodes", 0, "yes"], -7),
        ("WeightKTSP", ["rules", 0, "ratio"], float("nan")),
        ("KTSP", ["classes", 0], None),
        ("KTSP", ["profile", "correlation"], "high"),
        ("PairPanel", ["cards", 0, "class"], "another"),
    ],
)
def test_a_damaged_entry_is_refused_before_it_can_change_a_call(tmp_path, name, place, value):
    entry = document = json.loads((STORED.parent / "stored" / f"{name}_3.json").read_bytes())
    for key in place[:-1]:
        entry = entry[key]
    entry[place[-1]] = value
    (tmp_path / "rules.json").write_text(json.dumps(document), encoding="utf-8")
    with pytest.raises(ValueError, match="cannot be read as saved rules"):
        load_rules(tmp_path / "rules.json")


@given(
    st.sampled_from(list(json.loads(STORED.read_bytes()))),
    st.recursive(st.none() | st.integers() | st.text(), st.lists),
)
def test_any_entry_gives_rules_that_work_or_our_error(tmp_path_factory, key, value):
    path = tmp_path_factory.mktemp("rules") / "rules.json"
    path.write_text(json.dumps(json.loads(STORED.read_bytes()) | {key: value}), encoding="utf-8")
    try:
        panel = load_rules(path)
    except ValueError as error:
        assert "cannot be read as saved rules" in str(error)
    else:
        assert panel.predict(pd.Series({"007": 2, "NA": 1, "1-Mar": 2}))[0] == "well"


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        *[(f"a,b,ill,well,{weight}", "every weight") for weight in ("", 0, -1)],
        ("a,a,ill,well,1", "same gene"),
        ("a,b,ill,Ill,1", "same class"),
    ],
)
def test_a_slip_in_a_list_of_pairs_is_named(tmp_path, row, problem):
    (tmp_path / "pairs.csv").write_text(f"higher,lower,votes,otherwise,weight\nc,d,ill,well,2\n{row}\n")
    with pytest.raises(ValueError, match=problem):
        load_rules(tmp_path / "pairs.csv")
