"""PairPanel, step 1: find the genes that differ between classes, and describe them.

Ranks become scores, and  score = level of the cohort + effect of the class + residual  for each gene.
Effects are thus measured within cohorts, so a cohort that is rich in one class cannot pass for that class.
"""

from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from rankwise.kernels import kernel

SHORTLIST = 160  # genes that tell each class from the others
MODERATION = 4  # typical deviations added to a gene's own, so that large changes beat small, steady ones
CHANCE = 3  # an effect of this many standard errors is halved
FULL_CELL = 5  # a class with many more samples than this in a cohort counts no further
PLATFORM_SHIFT = 0.3  # how far an unknown platform is taken to move each gene's score
SMALL_CLASS = 15  # a class of this size has the threshold halfway from the middle to the overall mean


class Profiles(NamedTuple):
    """The shortlisted `genes`, which are the columns of the other arrays."""

    genes: NDArray[np.intp]
    levels: NDArray  # one row per cohort: midway between the classes
    effects: NDArray  # one row per class
    residuals: NDArray  # one row per sample
    codes: NDArray[np.intp]  # each sample's class
    typical: float  # the median deviation of all genes within a class

    def variances(self) -> NDArray:
        return np.mean(self.residuals**2, axis=0) + (self.typical / 10) ** 2


def describe(
    ranks: NDArray, table: NDArray, rows: NDArray, codes: NDArray, cohorts: NDArray, genes: NDArray
) -> Profiles:
    """The profiles of the best among the columns `genes`. `codes` and `cohorts` go with `rows`."""
    n_classes, cohorts = codes.max() + 1, np.unique(cohorts, return_inverse=True)[1]
    cells, cell_of, sizes = np.unique(cohorts * n_classes + codes, return_inverse=True, return_counts=True)
    # A cell holds the samples of one class in one cohort.
    sums = np.zeros((4, len(cells), ranks.shape[1]), np.float32)
    add_moments(ranks, rows, cell_of, table, sums)
    count, total, squares, silent = sums.take(genes, axis=2)
    overall = total.sum(axis=0) / count.sum(axis=0)
    in_cell = sizes[:, None].astype(np.float32)
    gaps = in_cell - count  # they stand at the gene's mean
    means = (total + gaps * overall) / in_cell
    variances = (squares + gaps * overall**2) / in_cell - means**2

    weights = sizes / (sizes + FULL_CELL)
    deviations = np.sqrt(np.maximum(weights @ variances / weights.sum(), 0))
    expressed = 1 - (silent / in_cell).min(axis=0)  # a gene that counts 0 everywhere can only tie
    typical = max(float(np.median(deviations)), 0.01)
    levels, effects = _levels_and_effects(means, cells // n_classes, cells % n_classes, weights)
    best = _shortlist(effects * (expressed / (deviations + MODERATION * typical)))

    levels, effects = levels[:, best], effects[:, best]
    residuals = scores(ranks[np.ix_(rows, genes[best])], table) - levels[cohorts] - effects[codes]
    residuals = np.nan_to_num(residuals).astype(np.float32)
    class_sizes = np.bincount(codes)
    effects = _shrink(effects, deviations[best], class_sizes)
    levels, effects = levels + effects.mean(axis=0), effects - effects.mean(axis=0)
    if n_classes == 2:  # new samples of a small class fall short of its profile, so give it more room
        levels += np.average(effects, axis=0, weights=class_sizes) / (1 + class_sizes.min() / SMALL_CLASS)
    return Profiles(genes[best], levels, effects, residuals, codes, typical)


@lru_cache(maxsize=4)
def score_table(n_genes: int, stretch_top: bool) -> NDArray[np.float32]:
    """The score of each rank: its normal quantile, or the mean of that and its Gumbel quantile."""
    share = np.arange(n_genes + 1).clip(1) / (n_genes + 1)
    normal, gumbel = ndtri(share), -np.log(-np.log(share)) * 6**0.5 / np.pi  # each has a deviation of 1
    return ((normal + gumbel) / 2 if stretch_top else normal).astype(np.float32)


def scores(ranks: NDArray, table: NDArray) -> NDArray[np.float32]:
    """Look ranks up in a `score_table`. A gap stays NaN."""
    return np.where(np.isnan(ranks), ranks, table[np.fmin(ranks, len(table) - 1).astype(np.intp)])


@kernel
def add_moments(ranks: NDArray, rows: NDArray, cells: NDArray, table: NDArray, sums: NDArray) -> None:
    """By cell and gene, add up: values, their scores, the squares, and values that are a sample's least."""
    last, score = np.float32(len(table) - 1), np.empty(ranks.shape[1], np.float32)
    for at, cell in enumerate(cells):
        sample, least = ranks[rows[at]], last
        for gene in range(len(sample)):
            rank = sample[gene] if sample[gene] < last else last
            score[gene] = table[np.uint32(rank)]
            if rank < least:
                least = rank
        for gene in range(len(sample)):  # apart from the look-up, this loop runs on vectors
            if sample[gene] > 0:
                sums[0, cell, gene] += 1
                sums[1, cell, gene] += score[gene]
                sums[2, cell, gene] += score[gene] * score[gene]
                sums[3, cell, gene] += sample[gene] == least


def _levels_and_effects(means: NDArray, cohorts: NDArray, codes: NDArray, weights: NDArray) -> list[NDArray]:
    """Weighted least squares on the cells. What either could explain goes to the class."""
    in_cohort, in_class = np.eye(cohorts.max() + 1)[cohorts], np.eye(codes.max() + 1)[codes]
    design = np.hstack([in_cohort, in_class])
    ridge = np.diag([1e-6] * in_cohort.shape[1] + [0] * in_class.shape[1])
    solution = np.linalg.solve(design.T * weights @ design + ridge, design.T * weights)
    return np.split(solution @ means, [in_cohort.shape[1]])


def _shortlist(standardised: NDArray) -> NDArray[np.intp]:
    """The genes that differ most in each pair of classes."""
    count = max(SHORTLIST // (len(standardised) - 1), 2)
    chosen = [both_ends(one - other, count) for one, other in combinations(standardised, 2)]
    return np.unique(np.concatenate(chosen))


def both_ends(strength: NDArray, count: int) -> NDArray[np.intp]:
    """A rule needs a gene that rises and one that falls, so take half of `count` from each end."""
    if len(strength) <= count:
        return np.arange(len(strength))
    half = count // 2
    return np.sort(np.argpartition(strength, [half, -half])[np.arange(-half, half)])


def _shrink(effects: NDArray, deviations: NDArray, sizes: NDArray) -> NDArray:
    """Genes that were picked for their effects overstate them, and most in a small class."""
    overall = np.average(effects, axis=0, weights=sizes)
    squared_errors = np.outer(1 / sizes - 1 / sizes.sum(), deviations**2)
    excess = effects - overall
    return overall + excess * excess**2 / (excess**2 + CHANCE**2 * squared_errors + 1e-12)
