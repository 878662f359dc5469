import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score, precision_score, roc_auc_score

from expression_data import simulated
from rankwise import datasets, pairs
from rankwise.pairs.genes import centred_by_gene, match_genes
from rankwise.pairs.rules.performance import performance

X, y = simulated(shift=2)
UNSEEN, TRUTH = simulated(shift=1, seed=1)


@pytest.fixture(scope="module")
def panel():
    return pairs.PairPanel(missing="abstain").fit(X, y)


def test_genes_are_found_by_probe_or_else_by_symbol():
    theirs = {"p1": 1, "tp53": 2, "ENSG07.4": 3, "x": 4, "y": 6, "z": 5, "17": 7, "18": 8, "blank": 9}
    their_symbols = {"x": "Myc", "y": "MYC /// MIR1", "z": "ABL1", "17": "EGFR", "18": "KRAS", "blank": "---"}
    ours = {"p1": "ABL1", "p2": "TP53", "ENSG07.2": "", "p3": "myc", "ABL1": "", "17": "KRAS", "p4": "---"}
    found, notes = match_genes(list(ours), pd.DataFrame([theirs]), ours, their_symbols)
    np.testing.assert_array_equal(found.iloc[0], [1, 2, 3, 6, 5, 8, np.nan])
    assert "'p2', 'ENSG07.2', 'p3', 'ABL1', '17'" in notes[0] and "'p3'" in notes[1]


def test_a_table_without_columns_lacks_every_gene():
    found, _ = match_genes(["a", "b"], pd.DataFrame(index=["s"]))
    np.testing.assert_array_equal(found, [[np.nan, np.nan]])


def test_calls_are_the_classifiers_either_way_round_and_alone(panel):
    table = pairs.predict_samples(panel, UNSEEN).table
    assert table.predicted.tolist() == panel.predict(UNSEEN).tolist()
    np.testing.assert_allclose(table.filter(like="P("), panel.predict_proba(UNSEEN))
    assert pairs.predict_samples(panel, UNSEEN.T).table.equals(table)
    assert (
        pairs.predict_samples(panel, UNSEEN.to_numpy()).table.predicted.tolist() == table.predicted.tolist()
    )
    pd.testing.assert_frame_equal(pairs.predict_samples(panel, UNSEEN.iloc[3]).table, table.iloc[[3]])


def test_saved_symbols_find_the_genes_on_another_platform(panel, tmp_path):
    pairs.save_rules(panel, tmp_path / "rules.json", symbols={gene: f"Sym-{gene}" for gene in X})
    other = UNSEEN.add_prefix("SYM-")
    found = pairs.predict_samples(tmp_path / "rules.json", other)
    assert found.table.predicted.tolist() == panel.predict(UNSEEN).tolist() and not found.absent
    with pytest.raises(ValueError, match="none of the rules' genes"):
        pairs.predict_samples(panel, other)


def test_an_absent_gene_is_named_and_its_rules_abstain(panel):
    gene = panel.genes_[0]
    found = pairs.predict_samples(panel, UNSEEN.drop(columns=gene))
    assert found.absent == [gene] and repr(gene) in found.notes[0]
    np.testing.assert_allclose(found.confidence, panel.predict_proba(UNSEEN.assign(**{gene: np.nan})))
    assert (found.table.gaps == 1).all() and found.table.evidence.between(0.5, 0.99).all()


@pytest.mark.parametrize("model", [pairs.PairPanel(), pairs.KTSP(3), pairs.TST(20)], ids=type)
def test_empty_and_all_zero_samples_get_no_call(model):
    samples = UNSEEN.head(4).copy()
    samples.iloc[0], samples.iloc[1], samples.iloc[2] = np.nan, 0.0, -3.3
    found = pairs.predict_samples(model.fit(X, y), samples)
    assert found.table.predicted.tolist() == ["no call"] * 3 + list(model.predict(samples.tail(1)))
    assert found.confidence.isna().all(axis=1).tolist() == [True, True, True, False]


def test_a_draw_that_a_missing_rule_would_settle_is_no_call():
    model = pairs.KTSP(3).fit(X, y)
    sample = pd.Series(np.nan, X.columns)
    for rule, wanted in zip(model.pairs_.head(2).itertuples(), model.classes_, strict=True):
        sample[[rule.higher, rule.lower]] = [2, 1] if rule.votes == wanted else [1, 2]
    assert pairs.predict_samples(model, sample).table.predicted.item() == "no call"


def test_a_name_may_hold_a_symbol_and_a_number_and_a_gene_may_have_several_other_names():
    theirs = pd.DataFrame([{"ESR1 (2099)": 1, "PGR|5241": 2, "?|7": 3, "KRT5": 4, "NA": 5}])
    others = pd.Series(["3852", "ENSG05"], ["KRT5", "KRT5"])
    wanted = ["esr1", "5241", "PGR (5241)", "?|8", "ENSG05.2", "3852", "MYC (2099)", "NA"]
    found, _ = match_genes(wanted, theirs, None, others)
    np.testing.assert_array_equal(found.iloc[0], [1, 2, 2, np.nan, 4, 4, np.nan, 5])


def test_too_few_genes_give_no_call_and_say_how_to_get_calls(panel):
    found = pairs.predict_samples(panel, UNSEEN.drop(columns=panel.genes_[1:]))
    assert set(found.table.reason) == {"too few rules could vote"} and "`target`" in found.warnings[0]


def test_rules_on_ratios_refuse_negative_values():
    with pytest.raises(ValueError, match="need amounts"):
        pairs.predict_samples(pairs.WeightKTSP(3).fit(X, y), UNSEEN - 40)


def test_counts_and_real_arrays_are_not_taken_for_centred():
    real = datasets.load_study("ALL").expression
    assert not centred_by_gene(real) and centred_by_gene((real - real.mean()).iloc[::2])
    assert not centred_by_gene(np.random.default_rng(0).poisson(0.1, (30, 100)))


def test_external_validation_equals_scikit_learns_measures(panel):
    found = pairs.predict_samples(panel, UNSEEN)
    table = found.performance(TRUTH[::-1].str.upper(), positive="class 1").estimate / 100
    called = found.table.predicted
    assert table["overall", "balanced accuracy"] == pytest.approx(balanced_accuracy_score(TRUTH, called))
    assert table["class 1", "AUC"] == pytest.approx(roc_auc_score(TRUTH, found.confidence["class 1"]))
    precision = precision_score(TRUTH, called, pos_label="class 1")
    assert table["class 1", "positive predictive value"] == pytest.approx(precision)
    one_class = found.performance(TRUTH[:20]).index
    assert ("class 0", "sensitivity") in one_class and ("overall", "balanced accuracy") not in one_class
    with pytest.raises(ValueError, match="cannot be checked"):
        found.performance(TRUTH + "!")
    with pytest.raises(ValueError, match="not predicted: 'S3'"):
        found.performance(TRUTH.rename({"s3": "S3"}))


def measured(truth, predicted, **options):
    confidence = pd.DataFrame({name: np.equal(predicted, name) * 1.0 for name in ("ill", "well")})
    return performance(truth, predicted, confidence, **options)


def test_predictive_values_at_a_stated_prevalence():
    truth = ["ill"] * 11 + ["well"] * 10
    predicted = ["no call"] + ["ill"] * 9 + ["well"] * 9 + ["ill"] * 2
    table = measured(truth, predicted, positive="ill", prevalence=0.01).estimate
    assert table["ill"].round(2).tolist() == [90, 80, 1, 4.35, 99.87, 85]
    assert table["overall"].round(1).tolist() == [95.2, 85]
    with pytest.raises(ValueError, match="Set `positive`"):
        measured(truth, predicted, prevalence=0.01)


def test_intervals_count_people_and_not_their_samples():
    truth = np.repeat(["ill", "well"], 20)
    predicted = np.roll(truth, 4)
    once = measured(truth, predicted).loc["ill", "sensitivity"]
    assert once.tolist() == pytest.approx([80, 59.2, 93.9], abs=1.5)  # of Beta(16.5, 4.5) and Beta(16, 4)
    copies = truth.repeat(5), predicted.repeat(5)
    people = measured(*copies, groups=np.arange(40).repeat(5)).loc["ill", "sensitivity"]
    assert people.tolist() == pytest.approx(once.tolist())
    assert measured(*copies).low["ill", "sensitivity"] > 69
    assert measured(truth[17:23], truth[17:23]).low["ill", "sensitivity"] < 50


@settings(max_examples=20)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 4)), max_size=20))
def test_auc_equals_scikit_learns_with_ties(samples):
    own, scores = map(np.array, zip(*samples, (True, 2), (False, 2), strict=True))
    table = performance(own, scores > 2, pd.DataFrame({False: -scores, True: scores}), positive=True)
    assert table.estimate[True, "AUC"] == pytest.approx(100 * roc_auc_score(own, scores))
    assert table.estimate.between(table.low - 1e-9, table.high + 1e-9).all()


@pytest.mark.parametrize("rows", [slice(None), 0])
def test_a_column_of_text_among_new_samples_is_named(panel, rows):
    with pytest.raises(ValueError, match=r"other values in 'diagnosis'\."):
        pairs.predict_samples(panel, UNSEEN.assign(diagnosis="ill").iloc[rows])


def test_a_list_of_groups_follows_the_order_of_the_classes(panel):
    found = pairs.predict_samples(panel, UNSEEN)
    classes = pd.Series(np.asarray(TRUTH), UNSEEN.index).sample(frac=0.8, random_state=0)
    people = pd.Series(np.arange(len(classes)) // 3, classes.index)
    pd.testing.assert_frame_equal(
        found.performance(classes, list(people)), found.performance(classes, people)
    )


def test_whole_numbers_for_some_samples_match_classes_that_are_text():
    codes = pd.Series(pd.factorize(y, sort=True)[0], X.index)
    found = pairs.predict_samples(pairs.TSP().fit(X, codes.astype(str)), UNSEEN)
    given = pd.Series([0, 1], UNSEEN.index[:2])
    assert found.test_samples(given).tolist() == ["0", "1"]


def test_only_sizes_for_which_there_are_genes_are_tried():
    assert list(pairs.KTSP().fit(X.iloc[:, :7], y).k_accuracy_.index) == [1, 3]
    assert list(pairs.TSN().fit(X.iloc[:, :3], y).n_accuracy_.index) == [2, 3]


def test_calls_cannot_be_checked_if_samples_share_a_name(panel):
    found = pairs.predict_samples(panel, UNSEEN.set_axis(["same"] * len(UNSEEN)))
    with pytest.raises(ValueError, match="Several samples are called 'same'"):
        found.performance(np.asarray(TRUTH))
