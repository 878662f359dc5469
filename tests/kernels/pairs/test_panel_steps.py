import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from naive import panel as naive
from rankwise.kernels.pairs.panel import class_profiles, platform_shift, score_card
from rankwise.pairs import within_sample_ranks

SEEDS = st.integers(0, 10**6)


def profiles_of(values, codes, cohorts=None):
    cohorts = np.zeros(len(codes), int) if cohorts is None else cohorts
    table, genes = class_profiles.score_table(values.shape[1], False), np.arange(values.shape[1])
    ranks = within_sample_ranks(values)
    return class_profiles.describe(ranks, table, np.arange(len(codes)), codes, cohorts, genes)


def made_up(n_classes, rng, n_genes=60):
    effects, codes = rng.normal(0, 0.5, (n_classes, n_genes)), np.arange(60) % n_classes
    residuals = rng.normal(0, 0.4, (60, n_genes)).astype(np.float32)
    levels = rng.normal(size=(1, n_genes))
    return class_profiles.Profiles(
        np.arange(n_genes), levels, effects - effects.mean(axis=0), residuals, codes, 0.4
    )


@given(SEEDS)
def test_moments_equal_their_twin_with_ties_and_gaps(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 4, (9, 7)).astype(float)
    values[rng.random(values.shape) < 0.1], values[:, 0] = np.nan, 1
    ranks, rows, cells = within_sample_ranks(values), np.arange(1, 8), np.arange(7) % 2
    table, sums = class_profiles.score_table(7, True), np.zeros((4, 2, 7), np.float32)
    class_profiles.add_moments(ranks, rows, cells, table, sums)
    for cell in range(2):
        np.testing.assert_allclose(sums[:, cell], naive.moments(ranks[rows[cells == cell]], table), atol=1e-5)


@given(SEEDS)
def test_best_pair_equals_its_twin(seed):
    rng = np.random.default_rng(seed)
    copies, errors = rng.standard_normal((6, 70), np.float32), rng.standard_normal(70, np.float32)
    errors -= errors.mean()
    assert score_card.best_pair(copies, errors) == naive.best_pair(copies, errors)


@settings(max_examples=10)
@given(SEEDS, st.sampled_from([1, 3]))
def test_logistic_reaches_the_optimum(seed, n_cards):
    rng = np.random.default_rng(seed)
    features = rng.choice([-0.5, 0.5], (n_cards, 3, 40))
    verdicts = rng.dirichlet([0.3] * max(n_cards, 2), 40).T[:n_cards]
    design = np.concatenate([np.ones((n_cards, 1, 40)), features], axis=1, dtype=np.float32)
    fitted = score_card.logistic(design, verdicts.astype(np.float32, "C"), 0.03, np.zeros((n_cards, 4)), 20)
    np.testing.assert_allclose(fitted, naive.logistic(features, verdicts, 0.03), atol=2e-3)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_teacher_is_a_multiple_of_the_normal_log_odds(n_classes):
    rng = np.random.default_rng(0)
    profiles, samples = made_up(n_classes, rng, 6), rng.normal(size=(5, 6))
    ridge = score_card.TEACHER_RIDGE * (profiles.variances() + profiles.typical**2)
    covariance = profiles.residuals.T @ profiles.residuals / 60 + np.diag(ridge)
    expected = np.diff(naive.log_densities(samples, profiles.effects, covariance), axis=0)
    directions, cuts = score_card.teacher(profiles)
    ratios = np.diff(directions @ samples.T - cuts[:, None], axis=0) / expected
    np.testing.assert_allclose(ratios, abs(ratios.mean()), rtol=1e-4)


def test_copies_lie_at_each_cohorts_levels_with_the_shift_unseen_by_the_teacher(monkeypatch):
    monkeypatch.setattr(score_card, "PLATFORM_SHIFT", 2)
    rng = np.random.default_rng(0)
    profiles = made_up(2, rng)._replace(levels=np.outer([0, 20], np.ones(60)))
    copies, verdicts = score_card.labelled_copies(profiles, rng)
    second = copies.mean(axis=0) > 10
    assert 0.4 < second.mean() < 0.6
    assert 2 < copies[:, second].std(axis=1).mean() < 2.3
    assert verdicts[0, :512].min() > 0.5 > verdicts[0, 512:].max()


def test_effects_are_measured_within_cohorts():
    rng = np.random.default_rng(0)
    cohorts, codes = np.repeat([0, 1], 100), np.repeat([0, 1, 0, 1], [85, 15, 15, 85])
    values = rng.normal(size=(200, 100))
    values[:, 0] += 2 * cohorts - 1
    values[:, 1] += 2 * codes - 1
    profiles = profiles_of(values, codes, cohorts)
    assert abs(profiles.effects[1, 0]) < 0.1 < 0.8 < profiles.effects[1, 1]
    assert abs(profiles.residuals[cohorts == 1, 0].mean()) < 0.1


def test_chance_effects_are_shrunk_and_real_ones_are_not():
    codes = np.arange(40) % 2
    values = np.random.default_rng(0).normal(size=(40, 100))
    values[:, 0] += 3 * codes - 1.5
    effects = profiles_of(values, codes).effects[1]
    assert effects[0] > 1 and effects[1:].std() < 0.08  # their standard error is 0.16


def test_the_threshold_gives_a_small_class_more_room():
    codes = np.repeat([0, 1], [90, 10])
    values = np.linspace(-3, 3, 100) + np.random.default_rng(0).normal(0, 0.1, (100, 100))
    values[:, 50] = 2 * codes - 1
    profiles = profiles_of(values, codes)
    assert -0.6 < profiles.levels[0, 50] / profiles.effects[1, 50] < -0.3


@pytest.mark.parametrize("sizes", [(20, 20), (34, 6), (40, 0), (20, 10, 0, 10)])
def test_a_targets_offsets_are_told_from_its_class_shares(sizes):
    rng = np.random.default_rng(0)
    profiles, codes = made_up(len(sizes), rng), np.repeat(np.arange(len(sizes)), sizes)
    levels = profiles.levels + rng.normal(0, 0.5, 60)
    target = levels + profiles.effects[codes] + rng.normal(0, 0.4, (40, 60))
    target[0, 0] = np.nan
    moved = platform_shift.move(profiles, target, rng)
    assert np.sqrt(np.mean((moved.levels - levels) ** 2)) < 0.15
    assert np.bincount(moved.codes[60:], minlength=len(sizes)).tolist() == list(sizes)


@pytest.mark.parametrize("sizes", [(6, 6), (9, 3), (0, 8)])
def test_guessed_classes_equal_their_twin(sizes, monkeypatch):
    monkeypatch.setattr(platform_shift, "DRAWS", 30_000)
    rng = np.random.default_rng(0)
    effects, residuals = np.array([[-1.0], [1.0]]), rng.normal(0, 0.6, (50, 1))
    samples = 0.3 + effects.repeat(sizes, axis=0) + residuals[: sum(sizes)]
    chances, gain = platform_shift.guess_classes(samples, effects, residuals, rng)
    expected, expected_gain = naive.guessed_classes(samples[:, 0], residuals.std())
    np.testing.assert_allclose(chances[:, 1], expected, atol=0.02)
    assert gain == pytest.approx(expected_gain, rel=0.04)


def test_a_gene_that_does_not_respond_in_the_target_loses_its_effect():
    rng = np.random.default_rng(0)
    profiles, responds = made_up(2, rng), np.arange(60) >= 10
    target = profiles.levels + responds * profiles.effects[np.arange(300) % 2] + rng.normal(0, 0.4, (300, 60))
    kept = np.abs(platform_shift.move(profiles, target, rng).effects[1] / profiles.effects[1])
    assert np.median(kept[~responds]) < 0.4 < 0.8 < np.median(kept[responds])


def test_effects_shrink_with_the_targets_gain():
    rng = np.random.default_rng(0)
    profiles = made_up(2, rng)
    target = profiles.levels + 0.4 * profiles.effects[np.arange(20) % 2] + rng.normal(0, 0.4, (20, 60))
    assert 0.3 < np.median(platform_shift.move(profiles, target, rng).effects / profiles.effects) < 0.55


def test_the_threshold_parts_the_classes_when_rules_hold_in_half_of_the_first():
    rng = np.random.default_rng(0)
    effects = np.outer([-1, 1], np.repeat([0.6, -0.6], 5))
    profiles = made_up(2, rng, 10)._replace(effects=effects, levels=effects[1:])
    cards = score_card.learn_cards(profiles, 10, rng)
    assert 0.7 < cards.threshold[0] / cards.points.sum() < 0.95


def test_cards_do_not_share_their_higher_genes():
    rng = np.random.default_rng(0)
    profiles = made_up(4, rng, 150)
    profiles.effects[:, :10] = 2 * np.outer([1, 1, -1, -1], [1, -1] * 5)  # these tempt two cards each
    cards = score_card.learn_cards(profiles, 10, rng)
    assert len(np.unique(cards.higher)) == 20


def test_genes_that_always_count_zero_are_not_shortlisted():
    rng, codes = np.random.default_rng(0), np.arange(60) % 2
    means = np.r_[np.full(300, 0.7), np.full(300, 50), np.zeros(600)]
    counts = rng.poisson(np.outer(1 + 4 * codes, means))  # depth moves the rank of the zeros
    assert profiles_of(counts, codes).genes.max() < 600


def test_a_second_pair_adds_to_the_first_and_does_not_repeat_it():
    rng = np.random.default_rng(0)
    strong, weak = rng.normal(size=(2, 2000))
    signals = np.array([strong, -strong, strong, -strong, weak, -weak])
    copies = (signals + rng.normal(0, 0.05, signals.shape)).astype(np.float32)
    verdicts = (1.5 * strong + weak > 0).astype(np.float32)[None]
    assert {4, 5} & set(score_card._choose_genes(copies, verdicts, 2)[:, 0, 1])
