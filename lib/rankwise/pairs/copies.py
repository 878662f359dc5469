"""How PairPanel chooses rules for one class against the rest: on noisy copies of the training samples.

Among millions of pairs, many split a small study perfectly by luck. Noise breaks those first, and leaves the
pairs whose genes change places by a wide margin.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtri

from rankwise.kernels import kernel
from rankwise.threads import one_blas_thread

TEACHER_GENES, SEARCHED_GENES = 160, 80
COPIES = 512  # of each side, so that the classes count equally
NOISE = 0.8  # in standard deviations, at 80 samples
SHARPNESS = 6  # the teacher's log odds at the centre of a class
SEARCH_RIDGE, FINAL_RIDGE = 0.1, 0.02
MOST_POINTS = 5


class Card(NamedTuple):
    """Rules with whole points. The log odds are `slope` times (points earned - `threshold`)."""

    higher: NDArray[np.intp]
    lower: NDArray[np.intp]
    points: NDArray[np.float64]
    threshold: float
    slope: float

    def log_odds(self, values: NDArray) -> NDArray[np.float64]:
        earned = (1 + compare(values[:, self.higher], values[:, self.lower])) / 2 @ self.points
        return self.slope * (earned - self.threshold)


def compare(higher: NDArray, lower: NDArray) -> NDArray[np.int8]:
    """1 where higher is above lower, -1 where it is below, and 0 for a tie or a gap."""
    return (higher > lower).astype(np.int8) - (higher < lower)


@one_blas_thread()
def learn_card(
    ranks: NDArray, rest: NDArray, own: NDArray, genes: NDArray, max_genes: int, rng: np.random.Generator
) -> Card:
    """Rules among the columns `genes` that tell the rows `own` from the rows `rest`."""
    genes, typical = _shortlist(ranks, rest, own, genes)
    sides = [_scores(ranks[np.ix_(rows, genes)], ranks.shape[1]) for rows in (rest, own)]
    centre = (np.nanmean(sides[0], axis=0) + np.nanmean(sides[1], axis=0)) / 2
    sides = [np.where(np.isnan(side), centre, side) - centre for side in sides]  # a gap favours neither side
    copies = _noisy_copies(sides, typical, rng)
    verdict = copies @ _teacher(sides, typical)
    agreement = verdict @ (copies - copies.mean(axis=0)) / copies.std(axis=0)
    searched = _both_ends(agreement, SEARCHED_GENES)
    copies = np.ascontiguousarray((copies + centre)[:, searched].T, np.float32)
    target = expit(SHARPNESS * verdict)
    higher, lower = _complementary_pairs(copies, target, min(max_genes, len(searched)) // 2)
    card = _weigh(copies, target, np.repeat(higher, len(lower)), np.tile(lower, len(higher)))
    return card._replace(higher=genes[searched[card.higher]], lower=genes[searched[card.lower]])


def _scores(ranks: NDArray, n_genes: int) -> NDArray[np.float64]:
    """The mean of a rank's normal and Gumbel quantiles, each with a deviation of 1.

    Ranks crowd together at the ends of a sample. This spreads them again, and most at the top, where
    expression is measured best.
    """
    share = np.clip(ranks, 1, n_genes).astype(float) / (n_genes + 1)
    return (ndtri(share) - np.log(-np.log(share)) * 6**0.5 / np.pi) / 2


@lru_cache(maxsize=4)
def _score_table(n_genes: int) -> NDArray[np.float32]:
    """The score of every half rank."""
    return _scores(np.arange(2 * n_genes + 1) / 2, n_genes).astype(np.float32)


def _both_ends(strength: NDArray, count: int) -> NDArray[np.intp]:
    """A rule needs a gene that rises and one that falls, so take half from each end."""
    if len(strength) <= count:
        return np.arange(len(strength))
    order = np.argpartition(strength, [count // 2, -count // 2])
    return np.sort(np.r_[order[: count // 2], order[-count // 2 :]])


def _shortlist(ranks: NDArray, rest: NDArray, own: NDArray, genes: NDArray) -> tuple[NDArray, float]:
    """The best genes by a moderated t statistic, and the deviation of a typical gene within a class."""
    means, variances, shares = [], [], []
    for rows in (rest, own):
        sums = np.zeros((3, ranks.shape[1]))
        _add_moments(ranks, rows, _score_table(ranks.shape[1]), sums)
        count, total, squares = sums if len(genes) == ranks.shape[1] else sums[:, genes]
        means.append(total / count)
        variances.append(np.maximum(squares / count - means[-1] ** 2, 0))
        shares.append(count / len(rows))
    deviation = np.sqrt((variances[0] + variances[1]) / 2)
    typical = max(float(np.median(deviation)), 0.01)
    strength = (means[1] - means[0]) * shares[0] * shares[1] / (deviation + 2 * typical)
    return genes[_both_ends(strength, TEACHER_GENES)], typical


@kernel
def _add_moments(ranks: NDArray, rows: NDArray, table: NDArray, sums: NDArray) -> None:
    """Add to each gene's count, sum and sum of squares of scores, passing over gaps."""
    count, total, squares = sums[0], sums[1], sums[2]
    scores, last = np.empty(ranks.shape[1], np.float32), np.float32(len(table) - 1)
    for row in rows:
        sample = ranks[row]
        for gene in range(len(sample)):
            place = sample[gene] + sample[gene]
            scores[gene] = table[np.uint32(min(place, last) if place > 0 else np.float32(0))]
        for gene in range(len(sample)):
            score = np.float64(scores[gene]) if sample[gene] > 0 else 0.0
            count[gene] += sample[gene] > 0
            total[gene] += score
            squares[gene] += score * score


def _noisy_copies(sides: list[NDArray], typical: float, rng: np.random.Generator) -> NDArray:
    """Equally many copies of each side. The noise narrows with more samples, as a kernel density's does."""
    each, width = max(COPIES, *map(len, sides)), NOISE * (80 / sum(map(len, sides))) ** 0.2
    copies = []
    for side in sides:
        deviation = np.sqrt(0.7 * side.var(axis=0) + 0.3 * typical**2)
        noise = rng.standard_normal((each, side.shape[1]), np.float32)
        copies.append(side[np.arange(each) % len(side)] + width * deviation * noise)
    return np.vstack(copies)


def _teacher(sides: list[NDArray], typical: float) -> NDArray:
    """A shrunken linear discriminant, scaled to put the centres of the sides at -1 and 1."""
    shift = sides[1].mean(axis=0) - sides[0].mean(axis=0)
    residuals = np.vstack([side - side.mean(axis=0) for side in sides])
    ridge = (sides[0].var(axis=0) + sides[1].var(axis=0)) / 2 + 0.1 * typical**2
    direction = np.linalg.solve(residuals.T @ residuals / len(residuals) + np.diag(ridge), shift)
    return 2 * direction / max(shift @ direction, 1e-12)


def _complementary_pairs(copies: NDArray, target: NDArray, count: int) -> tuple[list[int], list[int]]:
    """Pairs that share no gene, each the best at what those before it still get wrong."""
    higher: list[int] = []
    lower: list[int] = []
    fitted = np.full(len(target), target.mean())
    for _ in range(count):
        free = np.setdiff1d(np.arange(len(copies)), higher + lower)
        above, below = _best_pair(copies[free], (target - fitted).astype(np.float32))
        higher.append(free[above])
        lower.append(free[below])
        fitted = _logistic(copies[higher] > copies[lower], target, SEARCH_RIDGE)[2]
    return higher, lower


@kernel(fastmath=True)
def _best_pair(copies: NDArray, residual: NDArray) -> tuple[int, int]:
    """The rule whose copies hold the greatest total residual. The residuals sum to 0."""
    best, higher, lower = np.float32(-1), 0, 1
    for first in range(len(copies)):
        for second in range(first):
            total = np.float32(0)
            for copy in range(len(residual)):
                total += residual[copy] * np.float32(copies[first, copy] > copies[second, copy])
            if abs(total) > best:
                best = abs(total)
                higher, lower = (first, second) if total > 0 else (second, first)
    return higher, lower


def _weigh(copies: NDArray, target: NDArray, higher: NDArray, lower: NDArray) -> Card:
    """Drop the weakest rules, a few at a time, down to one a gene; round the weights to whole points."""
    most = len({*higher, *lower})
    holds, kept = copies[higher] > copies[lower], np.arange(len(higher))
    while True:
        weights = _logistic(holds[kept], target, FINAL_RIDGE)[1]
        order = np.argsort(-weights, kind="stable")
        kept, weights = kept[order], weights[order]
        if len(kept) <= most:
            break
        kept = kept[: max(most, len(kept) * 3 // 4)]
    points = np.round(MOST_POINTS * weights / max(weights[0], 1e-12))
    points[0] = MOST_POINTS  # even data with no signal gets one rule
    kept, points = kept[points > 0], points[points > 0]
    intercept, (slope,), _ = _logistic((points @ holds[kept] / points.sum())[None], target, 1e-4)
    slope = max(slope / points.sum(), 1e-6)
    threshold = points.sum() / 2 - intercept / slope
    return Card(higher[kept], lower[kept], points, float(threshold), float(slope))


def _logistic(features: NDArray, target: NDArray, ridge: float) -> tuple[float, NDArray, NDArray]:
    """The intercept, weights and fitted values of ridge logistic regression on rows centred at one half."""
    design = np.vstack([np.ones(len(target)), features - 0.5])
    penalty = len(target) * np.r_[1e-6, np.full(len(features), ridge)]
    weights = np.zeros(len(design))
    for _ in range(25):
        fitted = expit(weights @ design)
        curvature = (design * (fitted * (1 - fitted))) @ design.T + np.diag(penalty)
        step = np.linalg.solve(curvature, design @ (target - fitted) - penalty * weights)
        weights += step
        if np.abs(step).max() < 0.01:
            break
    return weights[0], weights[1:], expit(weights @ design)
