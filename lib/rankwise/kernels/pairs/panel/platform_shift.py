"""PairPanel, step 2: move the class profiles to another platform, of which only unlabelled samples are known.

A platform adds its own amount to each gene. The target's mean shows that amount, except that it also leans
toward the target's commonest class. So the classes are guessed first, under the mixture model

    sample = offset + gain × effect of its class + noise.

Shares, gain and noise are drawn from a prior and weighed by their likelihood, which allows for a lone class.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, softmax

from rankwise.kernels.pairs.panel.class_profiles import PLATFORM_SHIFT, Profiles

DRAWS, MOST_SAMPLES = 1000, 500
# The prior, in units of a class's distance from the middle. Gain and noise are log-normal.
OFFSET, GAIN, LEAST_NOISE, LOG_SPREAD = 0.5, 0.7, 0.01, 0.5
EVIDENCE = 30  # the mixture is only roughly true, so no target counts for more samples than this
TRAINING_WEIGHT = 80  # the training effects count as much as this many samples with guessed classes


def move(profiles: Profiles, target: NDArray, rng: np.random.Generator) -> Profiles:
    """The profiles on the platform of `target`, which holds scores of the profiles' genes."""
    level, n_classes = profiles.levels.mean(axis=0), len(profiles.effects)
    target = np.where(np.isnan(target), np.nanmean(target, axis=0), target) - level
    target = rng.permutation(target)[:MOST_SAMPLES]
    deviations = np.sqrt(profiles.variances() + profiles.typical**2)
    chances, gain = guess_classes(
        target / deviations, profiles.effects / deviations, profiles.residuals / deviations, rng
    )

    # Each gene's effects in the target, by regression on the guessed classes, held near those in training.
    shares = chances.mean(axis=0)
    design, ridge = chances - shares, TRAINING_WEIGHT / n_classes
    effects = np.linalg.solve(
        design.T @ design + ridge * np.eye(n_classes), design.T @ target + ridge * gain * profiles.effects
    )
    # The mean of a few samples is noisy, so they move the levels only part of the way.
    error = profiles.variances().mean() / len(target)
    offsets = (target.mean(axis=0) - shares @ effects) * PLATFORM_SHIFT**2 / (PLATFORM_SHIFT**2 + error)

    # The target's samples join the training samples, repeated until they are about as many.
    guessed = chances.argmax(axis=1)
    repeats = max(1, len(profiles.codes) // (len(target) + EVIDENCE))
    return profiles._replace(
        levels=(level + offsets)[None],
        effects=effects,
        residuals=np.vstack(
            [profiles.residuals] + [target - offsets - effects[guessed]] * repeats, dtype=np.float32
        ),
        codes=np.concatenate([profiles.codes] + [guessed] * repeats),
    )


def guess_classes(
    samples: NDArray, effects: NDArray, residuals: NDArray, rng: np.random.Generator
) -> tuple[NDArray, float]:
    """Each sample's chance of each class, and the gain. `residuals` are the training samples'."""
    n_classes = len(effects)
    axes = np.linalg.svd(effects, full_matrices=False)[2][: n_classes - 1].T  # along which the classes differ
    axes /= max(np.linalg.norm(effects) / np.sqrt(n_classes), 1e-6)
    places, centres = samples @ axes, effects @ axes

    shares = rng.dirichlet(np.ones(n_classes), DRAWS)
    gains = rng.lognormal(np.log(GAIN), LOG_SPREAD, DRAWS)
    # A class is expected to be about as tight as in training, or a lone one would be taken for two.
    spread = max(np.std(residuals @ axes), LEAST_NOISE)
    noises = np.sqrt(gains) * rng.lognormal(np.log(spread), LOG_SPREAD, DRAWS)
    offsets = places.mean(axis=0) - gains[:, None] * shares @ centres
    expected = offsets[:, None] + gains[:, None, None] * centres  # draws by classes by axes
    distances = np.sum(expected**2, axis=2)[..., None] - 2 * expected @ places.T + np.sum(places**2, axis=1)
    joint = np.log(shares)[..., None] - distances / (2 * noises[:, None, None] ** 2)
    marginal = logsumexp(joint, axis=1, keepdims=True)
    log_likelihood = marginal.mean(axis=(1, 2)) - axes.shape[1] * np.log(noises)  # of one sample, on average
    counted = 1 / (1 / len(samples) + 1 / EVIDENCE)
    belief = softmax(counted * log_likelihood - np.sum(offsets**2, axis=1) / (2 * OFFSET**2))
    return np.tensordot(belief, np.exp(joint - marginal), 1).T, float(belief @ gains)
