"""PairPanel, step 3: choose rules "A above B" and their points, on simulated samples.

Among millions of pairs, many split a small study perfectly by luck. So the rules are fitted to noisy copies
drawn from the class profiles. A teacher that sees every shortlisted gene labels each copy. Then the copy's
genes are shifted as another platform might, and the rules must still agree with the teacher:

    P(class) = softmax over cards of  slope × (points earned − threshold).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from rankwise.kernels import kernel
from rankwise.kernels.pairs.panel.class_profiles import PLATFORM_SHIFT, Profiles, both_ends

COPIES, MOST_COPIES = 512, 6400  # of each class, and in all
NOISE = 0.8  # in deviations of the gene within its class
SHARPNESS = 8  # the teacher's log odds at the centre of a class, against the nearest other
TEACHER_RIDGE, RULE_RIDGE = 1.5, 0.03
SEARCHED_GENES = 60
MOST_POINTS = 5


class Cards(NamedTuple):
    """One row per card. Two classes share a card, and more have one each. 0 points means no rule."""

    higher: NDArray[np.intp]
    lower: NDArray[np.intp]
    points: NDArray
    threshold: NDArray
    slope: NDArray


def learn_cards(profiles: Profiles, max_genes: int, rng: np.random.Generator) -> Cards:
    """Cards of at most `max_genes` genes each."""
    copies, verdicts = labelled_copies(profiles, rng)
    if len(verdicts) == 2:
        verdicts = verdicts[1:]
    higher, lower = _choose_genes(copies, verdicts, min(max_genes, len(copies)) // 2)
    most_rules = max_genes if len(verdicts) == 1 else 2 * max_genes
    higher, lower, weights = _choose_rules(copies, verdicts, higher, lower, most_rules)

    unit = np.maximum(weights.max(axis=1), 1e-9) / MOST_POINTS
    points = np.round(weights / unit[:, None]).clip(0)
    points[np.arange(len(points)), weights.argmax(axis=1)] = MOST_POINTS  # even if there is no signal
    # A last model, of the lead in points alone, gives the slope and the threshold.
    design, line = _design(copies, higher, lower), np.tile([0.0, 1.0], (len(points), 1))
    design[:, 1] = np.sum(points[..., None] * design[:, 1:], axis=1) * unit[:, None]
    logistic(design[:, :2].copy(), verdicts, 1e-4, line, 6)
    intercept, stretch = line.T
    slope = np.maximum(stretch * unit, 1e-6)
    threshold = points.sum(axis=1) / 2 - intercept / slope
    return Cards(profiles.genes[higher], profiles.genes[lower], points, threshold, slope)


def labelled_copies(profiles: Profiles, rng: np.random.Generator) -> tuple[NDArray, NDArray]:
    """Genes by copies, and the teacher's probabilities, classes by copies."""
    n_classes, n_genes = profiles.effects.shape
    noise = rng.standard_normal((n_classes, min(COPIES, MOST_COPIES // n_classes), n_genes), np.float32)
    copies = noise.copy()
    for code, effect in enumerate(profiles.effects.astype(np.float32)):
        residuals = rng.permutation(profiles.residuals[profiles.codes == code])
        copies[code] *= NOISE * np.sqrt(0.7 * np.mean(residuals**2, axis=0) + 0.3 * profiles.typical**2)
        copies[code] += np.resize(effect + residuals, noise[code].shape)
    copies, (directions, cuts) = copies.reshape(-1, n_genes), teacher(profiles)
    verdicts = softmax(directions.astype(np.float32) @ copies.T - cuts[:, None], axis=0)
    copies += profiles.levels.astype(np.float32)[rng.integers(len(profiles.levels), size=len(copies))]
    copies += PLATFORM_SHIFT * rng.permutation(noise.reshape(-1, n_genes))  # quicker than drawing anew
    return copies.T.copy(), verdicts.astype(np.float32)


def teacher(profiles: Profiles) -> tuple[NDArray, NDArray]:
    """A shrunken linear discriminant: a class's log odds are  direction · copy − cut."""
    effects, residuals = profiles.effects, profiles.residuals
    ridge = TEACHER_RIDGE * (profiles.variances() + profiles.typical**2)
    directions = np.linalg.solve(residuals.T @ residuals / len(residuals) + np.diag(ridge), effects.T).T
    products = directions @ effects.T
    cuts = products.diagonal() / 2
    margins = cuts[:, None] + cuts - products
    np.fill_diagonal(margins, np.inf)
    scale = SHARPNESS / np.exp(np.log(margins.min(axis=1).clip(1e-9)).mean())
    return scale * directions, scale * cuts


def _choose_genes(copies: NDArray, verdicts: NDArray, n_pairs: int) -> NDArray[np.intp]:
    """Each card in turn takes the pair of new genes that is best at what all the cards still get wrong."""
    pairs = np.zeros((2, len(verdicts), n_pairs), np.intp)
    weights, fitted = np.zeros((len(verdicts), 1)), verdicts.mean(axis=1, keepdims=True)
    spreads = copies.std(axis=1)
    was_higher, was_lower = np.zeros((2, len(copies)), bool)
    for step in range(n_pairs):
        errors = verdicts - fitted
        errors -= errors.mean(axis=1, keepdims=True)
        for card, agreement in enumerate(errors @ copies.T / spreads):
            # Cards do best on different genes, but a class may have its marker though others use it too.
            agreement[was_higher | (was_lower & (agreement < 0))] = 0
            free = np.delete(np.arange(len(copies)), pairs[:, card, :step])
            searched = free[both_ends(agreement[free], SEARCHED_GENES)]
            higher, lower = searched[list(best_pair(copies[searched], errors[card]))]
            pairs[:, card, step] = higher, lower
            was_higher[higher] = was_lower[lower] = True
        weights = np.column_stack([weights, np.zeros(len(weights))])
        fitted = logistic(_design(copies, *pairs[..., : step + 1]), verdicts, RULE_RIDGE, weights, 2)
    return pairs


def _choose_rules(
    copies: NDArray, verdicts: NDArray, higher: NDArray, lower: NDArray, most: int
) -> tuple[NDArray, NDArray, NDArray]:
    """Pair each card's every higher gene with its every lower one, and drop the weakest rules by quarters."""
    n_pairs, cards = higher.shape[1], np.arange(len(higher))[:, None]
    higher, lower = np.repeat(higher, n_pairs, axis=1), np.tile(lower, n_pairs)
    first = np.tile(np.eye(n_pairs, dtype=bool).ravel(), (len(cards), 1))  # these stay, so every gene does
    weights = np.zeros((len(cards), 1 + n_pairs**2))
    while True:
        logistic(_design(copies, higher, lower), verdicts, RULE_RIDGE, weights, 3)
        n_rules = higher.shape[1]
        if n_rules <= most:
            return higher, lower, weights[:, 1:]
        kept = np.lexsort((-weights[:, 1:], ~first))[:, : max(most, n_rules * 3 // 4)]
        higher, lower, first = higher[cards, kept], lower[cards, kept], first[cards, kept]
        weights = np.column_stack([weights[:, 0], weights[cards, 1 + kept]])


def _design(values: NDArray, higher: NDArray, lower: NDArray) -> NDArray:
    """Cards by rows by samples. Row 0 is 1. A rule's row is ½ where it holds, and −½ where it fails."""
    above, below = values[higher], values[lower]
    votes = np.subtract(above > below, above < below, dtype=np.float32) / 2
    return np.concatenate([np.ones_like(votes[:, :1]), votes], axis=1)


@kernel(fastmath=True)
def best_pair(copies: NDArray, errors: NDArray) -> tuple[int, int]:
    """The rule whose copies hold the greatest total error. The errors sum to 0."""
    best, higher, lower = np.float32(-1), 0, 1
    for first in range(len(copies)):
        for second in range(first):
            total = np.float32(0)
            for copy in range(len(errors)):
                total += errors[copy] * np.float32(copies[first, copy] > copies[second, copy])
            if abs(total) > best:
                best = abs(total)
                higher, lower = (first, second) if total > 0 else (second, first)
    return higher, lower


@kernel(fastmath=True)
def logistic(design: NDArray, verdicts: NDArray, ridge: float, weights: NDArray, steps: int) -> NDArray:
    """Improve the `weights` (cards by rows) of a ridge logistic model in place, and give its probabilities.

    It takes Newton steps. It is compiled so that folds on other threads can run in the meantime.
    """
    n_cards, n_rows, n_copies = design.shape
    penalty = np.full(n_rows, ridge * n_copies)
    penalty[0] = 1e-4 * n_copies
    # Each card steps as if the others stood still, so together they would overshoot.
    damping = 1 if n_cards == 1 else 0.7
    for _ in range(steps):
        fitted = _probabilities(design, weights)
        for card in range(n_cards):
            rows, chances = design[card], fitted[card]
            gradient = rows @ (verdicts[card] - chances) - penalty * weights[card]
            curvature = rows * (chances - chances * chances) @ rows.T + np.diag(penalty)
            for row, step in enumerate(np.linalg.solve(curvature, gradient)):
                weights[card, row] += damping * min(max(step, -2), 2)
    return _probabilities(design, weights)


@kernel(fastmath=True)
def _probabilities(design: NDArray, weights: NDArray) -> NDArray:
    """The softmax over the cards. A single card competes with a score of 0."""
    odds = np.empty((len(design), design.shape[2]), np.float32)
    for card in range(len(design)):
        for at, score in enumerate(weights[card].astype(np.float32) @ design[card]):
            odds[card, at] = np.exp(min(max(score, -80), 80))
    return odds / (odds.sum(axis=0) + np.float32(len(design) == 1))
