import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.stats import mannwhitneyu

from naive import pair_rules as naive
from rankwise.pairs.ranks import best_genes, best_genes_by_fold, measured_genes, wilcoxon, within_sample_ranks

awkward = st.sampled_from([0.0, -0.0, 1.0, 1 + 2**-52, 1 + 2**-51, -1.0, -1 - 2**-52, 5e-324, np.inf, np.nan])


@given(arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=20), elements=awkward | st.floats(-9, 9)))
def test_ranks_equal_scipys_on_ties_near_ties_and_gaps(X):
    np.testing.assert_allclose(within_sample_ranks(X), naive.ranks(X), rtol=1e-6)


def test_ranks_stay_exact_past_sixteen_bits():
    X = np.random.default_rng(0).integers(0, 50_000, (10, 70_000)).astype(float)
    np.testing.assert_array_equal(within_sample_ranks(np.asfortranarray(X)), naive.ranks(X))


def test_wilcoxon_is_the_rank_sum_statistic():
    X, in_class = np.random.default_rng(0).integers(0, 6, (30, 4000)), np.arange(30) < 12
    statistic = mannwhitneyu(X[in_class], X[~in_class]).statistic
    np.testing.assert_allclose(
        wilcoxon(X * 1.0, in_class, np.ones(30))[0], 2 * statistic - 12 * 18, atol=1e-12
    )


def test_wilcoxon_weights_act_as_repeats_and_gaps_as_draws():
    rng = np.random.default_rng(1)
    X, in_class, weights = rng.integers(0, 6, (20, 300)) * 1.0, np.arange(20) < 8, rng.integers(0, 4, 20)
    X[rng.random(X.shape) < 0.2] = np.nan
    repeated = naive.wilcoxon(X.repeat(weights, axis=0), in_class.repeat(weights))
    n_pairs = weights[in_class].sum() * weights[~in_class].sum()
    np.testing.assert_allclose(wilcoxon(X, in_class, weights)[0] / n_pairs, repeated, atol=1e-12)


@pytest.mark.parametrize("count", [2, 7, 40, None])
def test_the_filter_keeps_the_strongest_genes_and_the_first_of_equals(count):
    X, y = np.random.default_rng(2).integers(0, 3, (12, 40)) * 1.0, np.arange(12) % 2
    assert best_genes(within_sample_ranks(X), y, count).tolist() == naive.filtered(X, y, count)


@given(st.integers(0, 1000), st.integers(2, 5))
def test_one_pass_filters_each_fold_as_if_it_were_alone(seed, n_folds):
    X, y = np.random.default_rng(seed).integers(0, 5, (20, 30)) * 1.0, np.arange(20) % 2
    folds = [np.arange(20) // 2 % n_folds == fold for fold in range(n_folds)]
    whole, *without = best_genes_by_fold(within_sample_ranks(X), y, 6, folds, np.ones(20))
    assert whole.tolist() == naive.filtered(X, y, 6)
    assert [own.tolist() for own in without] == [naive.filtered(X[~held], y[~held], 6) for held in folds]


def test_each_of_many_classes_gets_its_marker():
    X, y = np.random.default_rng(3).normal(size=(40, 200)), np.arange(40) % 4
    for code, gene in enumerate([150, 3, 77, 20]):
        X[y == code, gene] += 9
    assert best_genes(within_sample_ranks(X), y, 4).tolist() == [3, 20, 77, 150]


def test_a_gene_must_be_measured_in_half_of_every_class():
    X, y = np.ones((12, 4)), np.repeat([0, 1], [4, 8])
    X[:2, 0] = X[:3, 1] = np.nan
    assert measured_genes(X, y).tolist() == [0, 2, 3]
    X[:3] = np.nan
    with pytest.raises(ValueError, match="Only 0 of 4 genes"):
        measured_genes(X, y)
