"""PairPanel, step 3: choose rules "A above B" and their points, on simulated samples.

Among millions of pairs, many split a small study perfectly by luck. So the rules are fitted to noisy copies
drawn from the class profiles. A teacher that sees every shortlisted gene labels each copy. Then the copy's
genes are shifted as another platform might, and the rules must still agree with the teacher:

    P(class) = softmax over cards of  slope × (points earned − threshold).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from rankwise.kernels import kernel
from rankwise.kernels.pairs.panel.class_profiles import Profiles, both_ends

COPIES, MOST_COPIES = 512, 6400  # of each class, and in all
NOISE = 0.8  # in deviations of the gene within its class
SHARPNESS = 8  # the teacher's log odds at the centre of a class, against the nearest other
TEACHER_RIDGE, RULE_RIDGE = 1.5, 0.03
SEARCHED_GENES = 60
MOST_POINTS = 5


class Cards(NamedTuple):
    """Arrays with a row a card: one for the second of two classes, else one a class. 0 points is no rule."""

    higher: NDArray[np.intp]
    lower: NDArray[np.intp]
    points: NDArray
    threshold: NDArray
    slope: NDArray

    def scores(self, values: NDArray) -> NDArray:
        """Cards by samples, for values that are samples by genes."""
        earned = np.sum(self.points[..., None] * (0.5 + _votes(values.T, self.higher, self.lower)), axis=1)
        return self.slope[:, None] * (earned - self.threshold[:, None])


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
    lead = np.sum(points[..., None] * _votes(copies, higher, lower), axis=1) * unit[:, None]
    intercept, stretch = logistic(lead[:, None], verdicts, 1e-4, np.tile([0.0, 1.0], (len(lead), 1)), 6)[0].T
    slope = np.maximum(stretch * unit, 1e-6)
    threshold = points.sum(axis=1) / 2 - intercept / slope
    return Cards(profiles.genes[higher], profiles.genes[lower], points, threshold, slope)


def labelled_copies(profiles: Profiles, rng: np.random.Generator) -> tuple[NDArray, NDArray]:
    """Genes by copies, and the teacher's probabilities, classes by copies."""
    n_classes = len(profiles.effects)
    copies = np.empty((n_classes, min(COPIES, MOST_COPIES // n_classes), len(profiles.genes)), np.float32)
    noise = rng.standard_normal(copies.shape, np.float32)
    for code, effect in enumerate(profiles.effects.astype(np.float32)):
        residuals = rng.permutation(profiles.residuals[profiles.codes == code])
        deviations = np.sqrt(0.7 * np.mean(residuals**2, axis=0) + 0.3 * profiles.typical**2)
        copies[code] = np.resize(effect + residuals, noise[code].shape) + NOISE * deviations * noise[code]
    copies, noise = np.concatenate(copies), np.concatenate(noise)
    directions, cuts = teacher(profiles)
    verdicts = softmax(directions.astype(np.float32) @ copies.T - cuts[:, None], axis=0)
    copies += profiles.levels.astype(np.float32)[rng.integers(len(profiles.levels), size=len(copies))]
    copies += np.float32(profiles.shift) * rng.permutation(noise)  # shuffling is quicker than drawing anew
    return np.ascontiguousarray(copies.T), verdicts.astype(np.float32)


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
        start = np.column_stack([weights, np.zeros(len(weights))])
        weights, fitted = logistic(_votes(copies, *pairs[..., : step + 1]), verdicts, RULE_RIDGE, start, 2)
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
        weights = logistic(_votes(copies, higher, lower), verdicts, RULE_RIDGE, weights, 3)[0]
        n_rules = higher.shape[1]
        if n_rules <= most:
            return higher, lower, weights[:, 1:]
        kept = np.lexsort((-weights[:, 1:], ~first))[:, : max(most, n_rules * 3 // 4)]
        higher, lower, first = higher[cards, kept], lower[cards, kept], first[cards, kept]
        weights = np.column_stack([weights[:, 0], weights[cards, 1 + kept]])


def _votes(values: NDArray, higher: NDArray, lower: NDArray) -> NDArray[np.float32]:
    """Cards by rules by samples: ½ where a rule holds, −½ where it fails, and 0 for a tie or a gap."""
    above, below = values[higher], values[lower]
    return np.subtract(above > below, above < below, dtype=np.float32) / 2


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


def logistic(
    features: NDArray, verdicts: NDArray, ridge: float, weights: NDArray, steps: int
) -> tuple[NDArray, NDArray]:
    """Improve the `weights` (cards by 1 + features) of a ridge logistic model, and give its probabilities."""
    n_cards, n_features, n_copies = features.shape
    design = np.concatenate([np.ones((n_cards, 1, n_copies)), features], axis=1, dtype=np.float32)
    penalty = n_copies * np.array([1e-4] + [ridge] * n_features)
    # Each card takes its Newton step as if the others stood still, so together they would overshoot.
    damping = 1 if n_cards == 1 else 0.7
    fitted = _probabilities(design, weights)
    for _ in range(steps):
        gradient = design @ (verdicts - fitted)[..., None] - (penalty * weights)[..., None]
        curvature = (design * (fitted * (1 - fitted))[:, None]) @ design.transpose(0, 2, 1) + np.diag(penalty)
        weights = weights + damping * np.linalg.solve(curvature, gradient)[..., 0].clip(-2, 2)
        fitted = _probabilities(design, weights)
    return weights, fitted


def _probabilities(design: NDArray, weights: NDArray) -> NDArray[np.float32]:
    scores = (weights[:, None].astype(np.float32) @ design)[:, 0]
    return expit(scores) if len(scores) == 1 else softmax(scores, axis=0)
