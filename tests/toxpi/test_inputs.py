import numpy as np
import pandas as pd
import pytest

from rankwise.toxpi import fit_weights, inputs

NAMES = ["benzene", "toluene", "xylene", "hexane", "octane", "water"]
SLICES = pd.DataFrame({"liver": [1, 0.7, 0.5, 0.4, 0.1, 0], "skin": [0.6, 1, 0.2, 0.5, 0.3, 0]}, NAMES)
REFERENCES = {"benzene": 1, "xylene": 2, "water": 3}
WORDS = ("high", "moderate", "low")


def fit(**changes):
    return fit_weights(
        **{"slices": SLICES, "references": REFERENCES, "shares": (0.2, 0.3, 0.5), "method": "ga"} | changes
    )


def with_value(value):
    slices = SLICES.astype(float if isinstance(value, float) else object)
    slices.loc["hexane", "skin"] = value
    return {"slices": slices}


BAD_DATA = [
    ({"references": REFERENCES | {"tolune": 1}}, "'tolune'.*Did you mean 'toluene'"),
    ({"slices": SLICES.rename({"octane": "hexane"})}, "Sample names.*'hexane'"),
    ({"slices": SLICES.set_axis(["liver"] * 2, axis=1)}, "Slice names.*'liver'"),
    ({"references": pd.Series([1, 2, 3], ["water", "water", "xylene"])}, "References.*'water'"),
    (
        {"slices": SLICES.reset_index(drop=True), "references": {"0": 1, "5": 2}},
        "numbers and the other with text",
    ),
    ({"references": {"benzene": 2, "water": 2}}, "one level only"),
    ({"references": {}}, "no references"),
    ({"references": ["benzene"]}, "Series or dict"),
    ({"references": REFERENCES | {"octane": 4}}, "'octane' has level 4.*3 shares"),
    ({"references": REFERENCES | {"octane": 0}}, "'octane' has level 0"),
    ({"references": REFERENCES | {"octane": 1.5}}, "'octane' has level 1.5"),
    ({"references": REFERENCES | {"octane": [1]}}, "one number or word"),
    ({"references": pd.Series(REFERENCES | {"octane": np.nan})}, "'octane' has no level"),
    ({"references": pd.Series(REFERENCES | {"octane": None}, dtype="Int64")}, "'octane' has no level"),
    ({"references": {"benzene": "high", "water": "low"}}, "levels="),
    ({"references": {"benzene": "hihg", "water": "low"}, "levels": WORDS}, "'benzene'.*Did you mean 'high'"),
    ({"levels": ("high", "low")}, "2 levels.*3 shares"),
    ({"levels": ("high", "High", "low")}, "each level once"),
    ({"shares": (0.2, 0.3, 0.4)}, "sum to 0.9"),
    ({"shares": (20, 30, 50)}, "sum to 100"),
    ({"shares": (0.6, 0.6, -0.2)}, "positive"),
    ({"shares": (0.5, np.nan, 0.5)}, "positive"),
    ({"shares": "most"}, "list of numbers"),
    ({"shares": (0.01, 0.49, 0.5)}, "level 1 owns none of the 6 ranks"),
    (with_value(np.nan), "'hexane' has NaN.*'skin'"),
    (with_value(pd.NA), "'hexane' has NaN.*'skin'"),
    (with_value(np.inf), "'hexane' has inf.*'skin'"),
    (with_value("n.d."), "'hexane' has n.d..*'skin'"),
    (with_value(1.2), r"\[0, 1\].*'hexane' has 1.2.*'skin'"),
    (with_value(-0.1), r"\[0, 1\].*'hexane' has -0.1"),
    ({"slices": SLICES.iloc[:0]}, "empty"),
    ({"slices": SLICES.to_numpy()}, "DataFrame"),
]


@pytest.mark.parametrize("method", ["ordinal", "ga", "posterior"])
@pytest.mark.parametrize(("changes", "message"), BAD_DATA)
def test_bad_data_is_named(method, changes, message):
    with pytest.raises(ValueError, match=message):
        fit(method=method, **changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"method": "GA"}, "Did you mean 'ga'"),
        ({"ties": "min"}, "ties must be"),
        ({"shares": None}, "needs shares"),
        ({"patience": -1}, "patience"),
        ({"patience": 2.5}, "patience"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_settings_are_named(changes, message):
    with pytest.raises(ValueError, match=message):
        fit(**changes)


@pytest.mark.parametrize("what", inputs.LIMITS)
def test_limits(monkeypatch, what):
    monkeypatch.setitem(inputs.LIMITS, what, 1)
    with pytest.raises(ValueError, match=f"{what}, and the limit is 1"):
        fit()


@pytest.mark.parametrize(
    "changes",
    [
        {"references": pd.Series(REFERENCES, dtype=float)},
        {"references": pd.Series(REFERENCES, dtype="category").iloc[::-1]},
        {"references": {"benzene": "1", "xylene": " 2", "water": 3}},
        {"references": {"benzene": "HIGH ", "xylene": "Moderate", "water": "low"}, "levels": WORDS},
        {"references": {"benzene": 3, "xylene": 2, "water": 1}, "levels": (3, 2, 1)},
        {"shares": pd.Series({3: 0.5, 2: 0.3, 1: 0.2})},
        {"shares": {3: 0.5, 1: 0.2, 2: 0.3}},
        {"shares": pd.Series([0.2, 0.3, 0.5])},
        {"shares": np.array([0.2, 0.3, 0.5]), "seed": np.int64(0)},
        {"slices": SLICES.convert_dtypes()},
    ],
)
def test_other_spellings_give_the_same_fit(changes):
    found = fit(**changes)
    assert found.shares == (0.2, 0.3, 0.5)
    np.testing.assert_allclose(found.weights, fit().weights, atol=1e-6)


def test_shares_by_level_name():
    words = {"benzene": "high", "water": "low"}
    assert (
        fit(references=words, levels=WORDS, shares={"Low": 0.5, "high": 0.2, "moderate": 0.3}).shares[0]
        == 0.2
    )
    with pytest.raises(ValueError, match="but the levels are"):
        fit(references=words, levels=WORDS, shares={"low": 0.5, "high": 0.5})


def test_a_fit_keeps_its_own_copy_and_needs_no_shares():
    slices = SLICES.copy()
    found = fit(slices=slices, method="ordinal", shares=None)
    slices.iloc[0, 0] = 0
    assert found.fitness is None and found.slices.equals(SLICES)
    assert found.references.to_dict() == REFERENCES
