import numpy as np
import pandas as pd
import pytest

from rankwise import toxpi
from rankwise.toxpi import fit_weights, order_levels
from rankwise.toxpi.fitting import fit as fitting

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
    ({"references": REFERENCES | {"octane": 4}}, "'octane' has level 4, which is not among '1', '2', '3'"),
    ({"references": REFERENCES | {"octane": 0}}, "'octane' has level 0"),
    ({"references": REFERENCES | {"octane": 1.5}}, "'octane' has level 1.5"),
    ({"references": REFERENCES | {"octane": [1]}}, r"'octane' has level \[1\]"),
    ({"references": pd.Series(REFERENCES | {"octane": np.nan})}, "'octane' has no level"),
    ({"references": pd.Series(REFERENCES | {"octane": None}, dtype="Int64")}, "'octane' has no level"),
    ({"references": {"benzene": "severe", "water": "safe"}}, "'benzene'.*`levels`"),
    ({"references": {"benzene": "active", "water": "inactive"}}, "2 levels.*3 `shares`"),
    ({"references": {"benzene": "hihg", "water": "low"}, "levels": WORDS}, "'benzene'.*Did you mean 'high'"),
    ({"references": {"benzene": 1, "water": 2}, "levels": (1, 2)}, "2 levels.*3 `shares`"),
    ({"levels": ("high", "High", "low")}, "each level once"),
    ({"shares": (0.2, 0.3, 0.4)}, "sum to 1.*0.4"),
    ({"shares": (20, 30, 50)}, "sum to 1.*50"),
    ({"shares": (0.6, 0.6, -0.2)}, "positive"),
    ({"shares": (0.5, np.nan, 0.5)}, "positive"),
    ({"shares": "most"}, "positive numbers"),
    ({"shares": (0.01, 0.49, 0.5)}, "level 1 holds none of the 6 samples"),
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
        ({"ties": "min"}, "ties`? must be"),
        ({"shares": None}, "needs `shares`"),
        ({"patience": -1}, "patience"),
        ({"patience": 2.5}, "patience"),
        ({"solver": "R"}, "solver`? must be"),
        ({"seed": -1}, "seed"),
        ({"gaps": "mean"}, "gaps`? must be"),
        ({"doubt": 0.1}, "`doubt` must be"),
        ({"above": ("benzene", "water")}, "must list pairs"),
        ({"above": [("benzene", "water", "xylene")]}, "must list pairs"),
        ({"above": [("water", "water")]}, "'water' above itself"),
        ({"above": [("benzene", "watre")]}, "`above`.*'watre'.*Did you mean 'water'"),
        ({"bounds": [(0, 1)]}, "must be a dict"),
        ({"bounds": {"livre": (0, 1)}}, "In `bounds`.*'livre'.*Did you mean 'liver'"),
        ({"bounds": {"liver": (0, 1), "Liver": (0, 1)}}, "twice"),
        ({"bounds": {"liver": 0.3}}, "'liver' must be two shares"),
        ({"bounds": {"liver": (0.4, 0.3)}}, "'liver' must be two shares"),
        ({"bounds": {"liver": (10, 30)}}, "'liver' must be two shares"),
        ({"bounds": {"liver": (np.nan, 1)}}, "'liver' must be two shares"),
        (
            {"bounds": {"liver": (0.6, 1), "skin": (0.5, None)}},
            "'liver', 'skin' make them sum to between 1.1 and",
        ),
        (
            {"bounds": {"liver": (0, 0.3), "skin": (None, 0.5)}},
            "'liver', 'skin' make them sum to between 0 and 0.8",
        ),
        ({"prior_weights": {"liver": 1}}, "`prior_weights` has none for 'skin'"),
        ({"prior_weights": [1, -1]}, "none negative"),
        ({"prior_weights": [1, "much"]}, "2 numbers.*'much'"),
        ({"prior_weights": [1, 2], "firmness": 0}, "firmness`? must be"),
        ({"firmness": 3}, "Give those too"),
    ],
)
def test_bad_settings_are_named(changes, message):
    with pytest.raises(ValueError, match=message):
        fit(**changes)


@pytest.mark.parametrize("limit", ["MAX_SLICES", "MAX_LEVELS", "MAX_STATEMENTS", "MAX_GA_SIZE"])
def test_limits(monkeypatch, limit):
    monkeypatch.setattr(fitting, limit, 1)
    with pytest.raises(ValueError, match="and the limit is 1"):
        fit(method="ga" if "GA" in limit else "posterior")


@pytest.mark.parametrize("method", ["ordinal", "ga"])
@pytest.mark.parametrize(
    "statement", [{"above": [("water", "xylene")]}, {"bounds": {"skin": (0, 0.1)}}, {"prior_weights": [1, 2]}]
)
def test_a_method_refuses_what_it_cannot_honour(method, statement):
    with pytest.raises(ValueError, match=f"{method}' cannot use `{next(iter(statement))}`"):
        fit(method=method, **statement)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["low", "High"], ("High", "low")),
        (["none", "medium", "very high"], ("very high", "medium", "none")),
        (["inactive", "active"], ("active", "inactive")),
        (["NC", "1B", "1A"], ("1A", "1B", "NC")),
        (["3", 1.0], (1, 3)),
        ([], ()),
    ],
)
def test_familiar_levels_need_no_order(labels, expected):
    assert order_levels(labels) == expected


@pytest.mark.parametrize(
    "changes",
    [
        {"references": pd.Series(REFERENCES, dtype=float)},
        {"references": pd.Series(REFERENCES, dtype="category").iloc[::-1]},
        {"references": {"benzene": "1", "xylene": " 2", "water": 3}},
        {"references": {"benzene": "HIGH ", "xylene": "Moderate", "water": "low"}, "levels": WORDS},
        {"references": {"benzene": 3, "xylene": 2, "water": 1}, "levels": (3, 2, 1)},
        {"references": {"benzene": "HIGH ", "xylene": "Moderate", "water": "low"}, "levels": []},
        {
            "references": {"benzene": "high", "xylene": "medium", "water": "low"},
            "shares": {"low": 0.5, "high": 0.2, "medium": 0.3},
        },
        {"above": [], "bounds": {}},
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


@pytest.mark.parametrize("gap", [np.nan, pd.NA, None])
def test_every_kind_of_blank_is_a_gap(gap):
    assert fit(**with_value(gap)).slices.isna().sum().tolist() == [0, 1]


def test_shares_by_level_name():
    words = {"benzene": "high", "water": "low"}
    assert (
        fit(references=words, levels=WORDS, shares={"Low": 0.5, "high": 0.2, "moderate": 0.3}).shares[0]
        == 0.2
    )
    with pytest.raises(ValueError, match="3 levels.*2 `shares`"):
        fit(references=words, levels=WORDS, shares={"low": 0.5, "high": 0.5})


def test_a_fit_keeps_its_own_copy_and_needs_no_shares():
    slices = SLICES.copy()
    found = fit(slices=slices, method="ordinal", shares=None)
    slices.iloc[0, 0] = 0
    assert found.fitness is None and found.slices.equals(SLICES)
    assert found.references.to_dict() == REFERENCES


def test_no_comparisons_and_no_rows_of_weights_are_not_mistakes():
    model = toxpi.Model.from_slices(pd.DataFrame({"a": [1, 0.5, 0], "b": [1, 0, 0.2]}, list("ABC")))
    fit = toxpi.assess(model, {"A": 1, "C": 2}, shares=[0.4, 0.6], above=None).fit
    assert fit.above == [] and fit.fitness_of(np.zeros((0, 2))).shape == (0,)


def test_rankings_of_different_samples_are_refused_even_if_a_name_repeats():
    with pytest.raises(ValueError, match="must rank the same samples"):
        toxpi.rank_error(pd.Series([1, 2, 3], list("aab")), pd.Series([3, 1], list("ba")))
