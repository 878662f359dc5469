"""Whether new samples resemble the training samples, and whether they are the training samples."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from expression_data import simulated
from rankwise import datasets, pairs
from rankwise.pairs.genes import match_genes
from rankwise.pairs.inputs import Training
from rankwise.pairs.rules.profile import Profile


def study(seed, samples=20, genes=300):
    """Positive values, in which each gene has a level of its own."""
    X, y = simulated((samples, samples), genes, seed=seed)
    levels = np.random.default_rng(0).normal(0, 2, genes) * (np.arange(genes) >= 8)
    return (2 ** (X + levels)).rename(lambda name: f"{name}-{seed}"), y.rename(lambda name: f"{name}-{seed}")


(X, y), (NEW, TRUTH) = study(0), study(1)
SHUFFLED = pd.DataFrame(np.random.default_rng(0).permuted(NEW.to_numpy(), axis=1), NEW.index, NEW.columns)


@pytest.fixture(scope="module", params=[pairs.PairPanel(), pairs.KTSP(3), pairs.TST(10)], ids=type)
def rules(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("rules") / "rules.json"
    pairs.save_rules(request.param.fit(X, y), path)
    return path


def profile_of(samples, genes):
    return Profile.of(Training.of(samples, np.arange(len(samples)) % 2, None, None, True), genes)


def called(rules, samples):
    return pairs.predict_samples(rules, samples).table.predicted.ne("no call")


def test_like_samples_get_calls_and_no_warning_even_alone(rules):
    assert called(rules, NEW).all() and called(rules, NEW.iloc[0]).all()
    assert not pairs.predict_samples(rules, np.log(NEW)).warnings


@pytest.mark.parametrize(
    ("samples", "advice"),
    [
        (NEW - NEW.median(), "centred"),
        ((NEW - NEW.mean()) / NEW.std() + 10, "centred"),
        (SHUFFLED, "its own name"),
        (SHUFFLED[:1], "its own name"),
        (40 - np.log2(NEW), "`unit`"),
    ],
)
def test_unlike_samples_get_no_call_and_a_reason(rules, samples, advice):
    found = pairs.predict_samples(rules, samples)
    assert set(found.table.reason) == {"unlike the training samples"} and advice in found.warnings[0]
    assert found.confidence.isna().all(axis=None)


@pytest.mark.parametrize("n_real", [3, 20, 37])
def test_in_a_mixed_file_only_the_shuffled_samples_lose_their_calls(rules, n_real):
    mixed = pd.concat([NEW[:n_real], SHUFFLED[n_real:]])
    assert called(rules, mixed).tolist() == [True] * n_real + [False] * (40 - n_real)


def test_a_shifted_platform_keeps_its_calls_with_advice(rules):
    found = pairs.predict_samples(rules, NEW * 2 ** np.random.default_rng(1).normal(0, 3, NEW.shape[1]))
    assert "reason" not in found.table and "`target`" in found.warnings[0]


def test_padding_counts_as_absence(rules):
    genes = pairs.load_rules(rules).genes_
    for kept in (genes, X.columns.difference(genes[:2])):
        padded = NEW[kept].reindex(columns=X.columns, fill_value=0)
        assert pairs.predict_samples(rules, padded).table.equals(
            pairs.predict_samples(rules, NEW[kept]).table
        )


def test_a_zero_is_a_value_in_a_gene_that_is_off_in_one_class():
    def switched(samples, classes):
        return samples.iloc[:, 8:].assign(marker=np.where(classes == "class 1", 1e6, 0))

    model, healthy = pairs.TSP().fit(switched(X, y), y), switched(NEW, TRUTH)[:20]
    assert "marker" in model.genes_
    assert set(pairs.predict_samples(model, healthy).table.predicted) == {"class 0"}


@pytest.mark.parametrize("effect", [1, 2, 3, 6])
def test_a_rare_class_keeps_its_calls_when_most_genes_are_markers(effect):
    rng, is_rare = np.random.default_rng(0), np.arange(100) < 10
    usual = 10 + rng.normal(0, 1.5, 40) + np.outer(0.5 - is_rare, effect * np.tile([1, -1], 20))
    training, new = (pd.DataFrame(usual + rng.normal(0, 0.5, usual.shape)).add_prefix("g") for _ in range(2))
    model = pairs.KTSP(3).fit(training, is_rare)
    assert called(model, new).all() and called(model, new[is_rare]).all()


def test_log_ratios_have_no_order_to_test():
    (ratios, classes), new = simulated(shift=2), simulated(shift=2, seed=1)[0]
    assert called(pairs.PairPanel().fit(ratios - ratios.mean(), classes), new - new.mean()).all()


@settings(max_examples=10)
@given(st.integers(2, 1000), st.sampled_from([20, 300, 3000]), st.integers(0, 30))
def test_training_samples_are_recognised_in_any_dress(seed, genes, n_reused):
    (training, _), (other, _) = study(seed, genes=genes), study(1, genes=genes)
    profile = profile_of(training, ["g0", "g4"])
    dressed = np.log2(pd.concat([other, training.sample(n_reused, random_state=0)])).round(1)
    seen = profile.seen(dressed[profile.genes].to_numpy())
    assert "training" not in seen[:40] and set(seen[40:]) <= {"training", "?"}
    assert genes == 20 or "?" not in seen


def test_validation_leaves_out_the_samples_that_were_seen():
    target, fresh = NEW[::2], TRUTH[1::2]
    model = pairs.PairPanel().fit(X, y, target=target)
    found, classes = pairs.predict_samples(model, pd.concat([X, NEW])[::-1]), pd.concat([y, TRUTH])
    assert found.seen.value_counts().to_dict() == {"training": 40, "target": 20, "": 20}
    assert found.performance(classes).equals(found.performance(fresh))
    assert found.test_samples(classes.drop(fresh.index)).index.equals(target.index[::-1])
    with pytest.raises(ValueError, match="no test"):
        found.performance(y)


@pytest.mark.slow
def test_all_real_pairs_of_cohorts_resemble_each_other_until_they_are_centred(shared):
    tested = 0
    for task in ("leukaemia", "breast_er", "prostate", "glioma"):
        cohorts = [datasets.load_study(name).expression for name in datasets.cohort_names(task)]
        for old, new in permutations(cohorts, 2):
            old = old[old.columns.intersection(new.columns)]
            profile = profile_of(old, list(old.columns[:2]))
            values = match_genes(profile.genes, new)[0].to_numpy()
            assert not profile.resemblance(values)[1].any()
            assert profile.resemblance(values - np.nanmean(values, axis=0))[1].all()
            assert set(profile.seen(values)) == {""}
            tested += 1
    assert tested == 34


def plate(seed, genes=48):
    """A small panel of 40 samples, with two genes up and two down in every second sample."""
    effect = np.outer(np.arange(40) % 2, np.repeat([3, -3, 0], [2, 2, genes - 4]))
    levels = np.random.default_rng(0).normal(10, 2, genes)
    return pd.DataFrame(levels + effect + np.random.default_rng(seed).normal(size=effect.shape)).add_prefix(
        "g"
    )


@pytest.mark.parametrize("genes", [24, 48])
def test_on_a_small_panel_luck_does_not_earn_a_shuffled_sample_a_call(genes):
    model, new = pairs.KTSP(3).fit(plate(1, genes), np.arange(40) % 2), plate(2, genes)[:20]
    shuffled = pd.DataFrame(np.random.default_rng(0).permuted(new, axis=1), columns=new.columns)
    assert all(called(model, sample).all() for _, sample in new.iterrows())
    assert not any(called(model, sample).any() for _, sample in shuffled.iterrows())
    assert called(model, pd.concat([new[:1], shuffled[1:2]])).tolist() == [True, False]


def test_padding_in_only_some_samples_counts_as_absence_even_in_low_genes():
    model, new = pairs.KTSP(3).fit(plate(1), np.arange(40) % 2), plate(2)
    padded, absent = new.copy(), new.copy()
    padded.loc[20:, model.genes_], absent.loc[20:, model.genes_] = 0, np.nan
    assert pairs.predict_samples(model, padded).table.equals(pairs.predict_samples(model, absent).table)


def test_zeros_among_the_lowest_genes_are_values():
    profile, new = profile_of(plate(1), ["g0", "g2"]), plate(2)
    assert profile.undetected_share(new.mask(new < 9, 0)[profile.genes].to_numpy()).min() > 0.25


@pytest.mark.parametrize("genes", [48, 2000])
def test_training_samples_are_recognised_after_another_normalisation(genes):
    training, rng = plate(1, genes), np.random.default_rng(3)
    profile = profile_of(training, ["g0", "g2"])
    again = training + rng.normal(0, 0.15, genes) + rng.normal(0, 0.05, training.shape)
    assert set(profile.seen(again[profile.genes].to_numpy())) == {"training"}
    assert set(profile.seen(plate(2, genes)[profile.genes].to_numpy())) == {""}
