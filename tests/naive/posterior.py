"""The posterior of ToxPi weights and the model of gaps, written from their formulas."""

import numpy as np
from scipy import stats


def noisy_above(margin, variance):
    """Student's t on 2 degrees of freedom, scaled."""
    return stats.t.cdf(margin / np.sqrt(variance / 2), 2)


def cut_scores(weights, cuts, x):
    """Where cuts lie if the scores are log-normal with their own mean and deviation."""
    scores = weights @ x.T
    mean, variance = scores.mean(axis=-1, keepdims=True), scores.var(axis=-1, keepdims=True)
    sigma2 = np.log(1 + variance / mean**2)
    return np.exp(np.log(mean) - sigma2 / 2 + np.sqrt(sigma2) * cuts)


def likelihood(weights, cuts, noise, wrong, x, covariances, rows, levels, pairs):
    """For each row of weights and cuts. `covariances` has a matrix for the gaps of each sample."""
    scores, heights = weights @ x.T, cut_scores(weights, cuts, x)
    variances = (noise * scores.std(axis=1))[:, None] ** 2
    variances = variances + np.einsum("dj,ijk,dk->di", weights, covariances, weights)
    total = np.ones(len(weights))
    for row, level in zip(rows, levels, strict=True):
        above = noisy_above(scores[:, [row]] - heights, variances[:, [row]])
        total *= (1 - wrong) * np.diff(above, prepend=0, append=1)[:, level] + wrong / (cuts.shape[1] + 1)
    for a, b in pairs:
        right = noisy_above(scores[:, a] - scores[:, b], variances[:, a] + variances[:, b])
        total *= (1 - wrong) * right + wrong / 2
    return total


def log_density(weights, cuts, log_noise, logit, x, covariances, rows, levels, pairs, sizes, alphas):
    """Up to a constant, under an even mixture of Dirichlet priors."""
    wrong = 1 / (1 + np.exp(-logit))
    total = np.log(sum(stats.dirichlet.pdf(weights, alpha) for alpha in alphas))
    total += (
        stats.t.logpdf(cuts, 3, scale=2).sum() + stats.beta.logpdf(wrong, 1, 19) + np.log(wrong - wrong**2)
    )
    rest = x, covariances, rows, levels, pairs
    total += np.log(likelihood(weights[None], cuts[None], np.exp([log_noise]), wrong, *rest)[0])
    if sizes is not None:
        for height, count in zip(cut_scores(weights, cuts, x), np.cumsum(sizes)[:-1], strict=True):
            slack = 0.5 + 0.5 * np.sqrt(count * (1 - count / len(x)))
            total += stats.t.logpdf((x @ weights > height).sum(), 4, count, slack)
    return total


def mean_weights(weights, x, covariances, rows, levels, pairs):
    """For two levels and no shares: draws from the prior, weighted by their likelihood."""
    rng, draws = np.random.default_rng(0), len(weights)
    cuts, wrong = 2 * rng.standard_t(3, (draws, 1)).clip(-50, 50), rng.beta(1, 19, draws)
    noise = np.exp(rng.uniform(np.log(0.002), np.log(2), draws))
    chance = likelihood(weights, cuts, noise, wrong, x, covariances, rows, levels, pairs)
    chance *= (1 / (1 + np.exp(7)) < wrong) & (wrong < 1 / (1 + np.exp(0.5)))
    return chance @ weights / chance.sum()


def conditional(row, mean, covariance):
    """A normal row's expected values and their covariance, given those that are not NaN."""
    seen = ~np.isnan(row)
    slope = covariance[:, seen] @ np.linalg.inv(covariance[np.ix_(seen, seen)])
    return mean + slope @ (row - mean)[seen], covariance - slope @ covariance[seen]
