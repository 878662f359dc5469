"""Plain twins of PairPanel's kernels, and of its score card."""

from itertools import permutations, product

import numpy as np
from scipy.optimize import minimize
from scipy.stats import lognorm, multivariate_normal, norm


def moments(ranks, table):
    """Each gene's count, sum and sum of squares of scores, and how often it is a sample's least."""
    sums = np.zeros((4, ranks.shape[1]))
    for sample in ranks:
        for gene, rank in enumerate(sample):
            if not np.isnan(rank):
                score = float(table[int(rank)])
                sums[:, gene] += 1, score, score**2, rank == np.nanmin(sample)
    return sums


def best_pair(copies, errors):
    pairs = permutations(range(len(copies)), 2)
    return max(pairs, key=lambda pair: errors[copies[pair[0]] > copies[pair[1]]].sum())


def logistic(features, verdicts, ridge):
    """The probabilities at the least penalised cross-entropy. A lone card stands against a score of 0."""

    def chances(flat):
        weights = flat.reshape(len(features), -1)
        odds = np.exp([own[0] + own[1:] @ rows for own, rows in zip(weights, features, strict=True)])
        return odds / (odds.sum(axis=0) + (len(odds) == 1)), weights

    def loss(flat):
        fitted, weights = chances(flat)
        entropy = -np.sum(verdicts * np.log(fitted))
        if len(fitted) == 1:
            entropy -= np.sum((1 - verdicts) * np.log(1 - fitted))
        return entropy / verdicts.shape[1] + ridge / 2 * np.sum(weights[:, 1:] ** 2)

    return chances(minimize(loss, np.zeros(features.shape[0] * (features.shape[1] + 1))).x)[0]


def log_densities(samples, centres, covariance):
    """Classes by samples, for normal classes that share a covariance."""
    return np.array([multivariate_normal(centre, covariance).logpdf(samples) for centre in centres])


def points(sample, rules):
    """`rules` holds (higher, lower, points); a tie or a gap earns half."""
    total = 0
    for higher, lower, worth in rules:
        if sample[higher] > sample[lower]:
            total += worth
        elif not sample[higher] < sample[lower]:
            total += worth / 2
    return total


def guessed_classes(places, spread):
    """For classes at -1 and 1: each sample's chance of the second, and the gain, over a grid of the prior."""
    quantiles = (np.arange(14) + 0.5) / 14
    factors, counted = lognorm.ppf(quantiles, 0.5), 1 / (1 / len(places) + 1 / 30)
    weights, chances, gains = [], [], []
    for share, gain, looseness in product(quantiles, 0.7 * factors, spread * factors):
        offset, noise = places.mean() - gain * (2 * share - 1), np.sqrt(gain) * looseness
        first, second = norm.pdf(places, [[offset - gain], [offset + gain]], noise) + 1e-300
        density = (1 - share) * first + share * second
        weights.append(np.exp(counted * np.log(density).mean() - offset**2 / (2 * 0.5**2)))
        chances.append(share * second / density)
        gains.append(gain)
    return np.average(chances, axis=0, weights=weights), np.average(gains, weights=weights)
