import pickle

import numpy as np
import pytest

from rankwise import files, toxpi
from rankwise.toxpi.fitting.assessment import check_statements

EXAMPLE = files.shipped("data") / "toxpi_example.csv"
PLANTED = "chem74"  # the label that the example's script makes wrong


@pytest.fixture(scope="module")
def model():
    return toxpi.read_model(EXAMPLE)


@pytest.fixture(scope="module")
def known(model):
    return toxpi.read_references(model)


@pytest.fixture(scope="module")
def result(model, known):
    return toxpi.assess(model, known)


def notes(slices, known):
    return " ".join(toxpi.assess(toxpi.Model.from_slices(slices), known).notes())


def test_the_example_recovers_its_weights_and_its_wrong_label(result):
    np.testing.assert_allclose(result.model.weights, [0.4, 0.25, 0.2, 0.1, 0.05], atol=0.07)
    checks = toxpi.leave_one_out(result.fit)
    assert checks.index[checks["doubtful"]].tolist() == [PLANTED]
    assert result.notes() == []


def test_the_ranking_holds_every_sample_in_order(result, known):
    table = result.ranking()
    assert table["rank"].tolist() == list(range(1, 81)) and table["score"].is_monotonic_decreasing
    assert table["label"][known.index].tolist() == known.tolist()
    assert table.loc["chem01", "missing"] == 0.2


def test_notes_name_each_weakness(model, known):
    slices = model.slices
    assert "separate perfectly" in notes(slices, known.drop(PLANTED))
    assert "same score in 'flat'" in notes(slices.assign(flat=~slices.index.isin(known.index)), known)
    assert "half duplicates Log Kow" in notes(slices.assign(half=slices["Log Kow"] / 2), known)
    assert "lower scores in 'safety'" in notes(slices.assign(safety=1 - slices["Cytotoxicity"]), known)
    assert "small number" in notes(slices, known.head(8))


def test_reversed_levels_are_refused_or_flagged(model, known):
    turned, levels = known.replace({"high": "low", "low": "high"}), ("high", "moderate", "low")
    strong = model.slices[["Cytotoxicity", "Receptor activity"]]
    with pytest.raises(ValueError, match="run against the slices 'Cytotoxicity', 'Receptor activity':"):
        toxpi.fit_weights(strong, turned, levels=levels)
    assert "run against the slices 'Cytotoxicity', 'Receptor activity':" in notes(strong, turned)
    mixed = strong.assign(other=(turned == "high").reindex(strong.index, fill_value=False) * 0.01)
    assert (
        "run against the slices 'Cytotoxicity', 'Receptor activity':"
        in toxpi.assess(toxpi.Model.from_slices(mixed), turned).warning()
    )
    for method in "ordinal", "posterior":
        with pytest.warns(UserWarning, match="run against the slices 'Cytotoxicity', 'Receptor activity':"):
            toxpi.fit_weights(mixed, turned, method=method, levels=levels)


@pytest.mark.parametrize("count", [0, 1])
def test_too_few_references_leave_the_weights_alone(model, known, count):
    result = toxpi.assess(model, known.head(count))
    assert result.fit is None and "two levels" in result.notes()[0]
    assert result.model.weights.equals(model.weights)
    assert np.abs(model.ranks[result.suggestions(4)] - [10, 30, 50, 70]).max() <= 2


def test_a_level_without_references_can_still_be_given(model, known):
    assert toxpi.assess(model, known[known != "moderate"]).levels() == ["high", "moderate", "low"]


def test_shares_may_be_a_dict_or_none(model, known, result):
    by_name = toxpi.assess(model, known.to_dict(), shares={"low": 0.5, "high": 0.2, "moderate": 0.3})
    assert by_name.fit.shares == (0.2, 0.3, 0.5)
    assert toxpi.assess(model, known, None, None).fit.weights.equals(result.fit.weights)
    assert toxpi.fit_weights(model.slices, known).weights.equals(result.fit.weights)


def test_a_gui_files_weights_are_its_prior(shared):
    path = shared / "data/toxpi_gui/format_B.csv"
    model = toxpi.read_model(path)
    result = toxpi.assess(model, dict(zip(model.ranks.sort_values().index[::3], [1, 1, 2, 2], strict=True)))
    np.testing.assert_allclose(result.weights()["start"], model.weights, atol=0.01)
    np.testing.assert_allclose(result.fit.weights, model.weights, atol=0.06)


def test_comparisons_alone_are_fitted_within_their_bounds(model, result):
    order = result.ranking().index
    above = list(zip(order[:30], order[20:50], strict=True))
    fitted = toxpi.assess(model, above=above, bounds={"Exposure": (0.1, 0.2)})
    assert 0.1 <= fitted.weights().loc["Exposure", "low"] < fitted.weights().loc["Exposure", "high"] <= 0.2
    assert toxpi.rank_error(fitted.model.ranks, result.model.ranks) < toxpi.rank_error(
        model.ranks, result.model.ranks
    )
    assert len(fitted.suggestions(3)) == 3


def test_with_no_fit_an_unmeasured_sample_has_no_confident_rank(model):
    slices = model.slices.copy()
    slices.loc["chem02"] = np.nan
    ranking = toxpi.assess(toxpi.Model.from_slices(slices)).ranking()
    assert ranking.loc["chem02", "rank high"] - ranking.loc["chem02", "rank low"] > 50


def test_the_levels_on_offer_follow_the_first_label(model):
    assert toxpi.assess(model, {"chem01": "Active"}).levels() == ["Active", "inactive"]


@pytest.mark.parametrize("gaps", ["unknown", "zero"])
def test_a_statement_never_changes_the_rule_for_gaps(shared, gaps):
    path = shared / "data/toxpi_gui/gui_test_data.csv"
    model, gui = toxpi.read_model(path, gaps=gaps), toxpi.read_gui(path)
    before = toxpi.assess(model).ranking()
    after = toxpi.assess(model, above=[(before.index[0], before.index[-1])])
    assert after.model.gaps == gaps and after.model.filled.equals(model.filled)
    assert after.ranking().index[0] == before.index[0] and after.model.ranks.corr(before["rank"]) > 0.95
    for table in before, after.ranking():
        assert table["GUI rank" if gaps == "unknown" else "rank"].corr(gui.ranks) > 0.95


@pytest.mark.parametrize("gaps", ["unknown", "zero"])
def test_weights_carry_no_rule_for_gaps(known, gaps):
    model = toxpi.read_model(EXAMPLE, gaps=gaps)
    fit = toxpi.fit_weights(model, known)
    assert fit.gaps == gaps
    for weights in fit.weights, fit.weights.to_dict():
        assert model.with_weights(weights).ranks.equals(fit.ranks)
    zero = toxpi.fit_weights(model.slices, known, method="ordinal", gaps="zero")
    assert model.with_weights(zero.weights).gaps == model.with_weights(zero.weights.to_dict()).gaps == gaps
    with pytest.raises(ValueError, match="rule for `gaps`"):
        toxpi.fit_weights(model, known, gaps="zero" if gaps == "unknown" else "unknown")


@pytest.mark.parametrize("labelled", [False, True])
def test_no_rank_lies_outside_its_own_interval(shared, labelled):
    columns = ["DPRA_mean_dep", "ADRA_mean_dep", "KeratinoSens_call", "LuSens_call", "hCLAT_call"]
    model = toxpi.read_model(shared / "data/skin/DASS_demo_data.csv", columns=columns)
    table = toxpi.assess(model, toxpi.read_references(model, "LLNA_GHS") if labelled else None).ranking()
    assert table["rank"].between(table["rank low"], table["rank high"]).all()


def test_an_assessment_survives_the_cache(result):
    restored = pickle.loads(pickle.dumps(result))
    assert restored.ranking().equals(result.ranking()) and restored.weights().equals(result.weights())
    assert (
        result.ranking()["starting rank"]
        .sort_index()
        .equals(toxpi.read_model(EXAMPLE).ranks.rename("starting rank"))
    )


@pytest.mark.parametrize(
    "statements",
    [{"prior_weights": {"Exposure": 1}}, {"bounds": {"Exposure": (2, 3)}}, {"above": [("chem01", "nobody")]}],
)
def test_the_quick_check_refuses_what_assess_does(model, statements):
    for call in check_statements, toxpi.assess:
        with pytest.raises(ValueError, match=f"`{next(iter(statements))}`"):
            call(model, **statements)
