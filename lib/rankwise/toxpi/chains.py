"""Markov chains over the posterior: its density and Metropolis steps as kernels, and their tuning.

A state holds the weights (any positive scale), the cuts between levels from the highest down, the log of the
noise and the logit of the rate of wrong labels. Cuts and noise are in standard deviations of the score, so
that their priors favour no weights over others.
"""

import math

import numpy as np
from numpy.typing import NDArray

from rankwise.kernels import kernel

CHAINS = 4
THIN = 5  # one sweep in so many is kept
CROWD = 4096  # samples enough to place a cut
FAST = {"reassoc", "contract", "arcp", "nsz"}  # not "ninf": an impossible state has density -inf
LEAST_NOISE, MOST_NOISE = math.log(0.002), math.log(2.0)
WRONG_PRIOR = 1.0, 19.0  # a Beta distribution: one label in twenty is expected to be wrong
LEAST_WRONG, MOST_WRONG = -7.0, -0.5  # logits


class Chains:
    """Chains that move along each axis of the state, and along the principal axes of their past draws."""

    def __init__(
        self, x: NDArray, rows: NDArray, levels: NDArray, n_levels: int, sizes: NDArray | None, seed: int
    ) -> None:
        self.rng = np.random.default_rng(seed)
        self.n_slices = n_slices = x.shape[1]
        centred = x - x.mean(axis=0)
        variances, axes = np.linalg.eigh(centred.T @ centred / len(x))
        self.root = (axes * np.sqrt(variances.clip(0))).T
        order = np.argsort(levels, kind="stable")
        self.linear = np.vstack([self.root, centred[rows[order]]])
        self.starts = np.searchsorted(levels[order], np.arange(n_levels + 1))

        evenly = np.linspace(0, len(x) - 1, min(len(x), CROWD)).round().astype(int)
        crowd = centred[np.argsort(centred.sum(axis=1), kind="stable")[evenly]]
        amounts = np.bincount(levels, minlength=n_levels) + 1 if sizes is None else sizes
        above = np.cumsum(amounts)[:-1] / amounts.sum()
        weights = self.rng.dirichlet(np.ones(n_slices), CHAINS)
        cuts = np.quantile(crowd @ weights.T, 1 - above, axis=0) / self.deviation(weights)
        cuts = cuts.T - 1e-3 * np.arange(n_levels - 1)  # strictly in order, even where scores tie
        self.states = np.column_stack([weights, cuts, np.tile([-0.5, -3.0], (CHAINS, 1))])

        if sizes is None:
            crowd, above = crowd[:0], above[:0]
        self.crowd = np.ascontiguousarray(crowd.T, dtype=np.float32)
        self.counts = above * len(crowd)
        self.slack = 0.5 + 0.5 * np.sqrt(self.counts * (1 - above))  # half a rank, half a binomial deviation
        lengths = np.r_[np.full(n_slices, 1 / n_slices), np.full(n_levels - 1, 0.3), 1, 1]
        self.moves, self.reach = np.tile(np.diag(lengths), (2, 1)), 1.0
        self.rates = np.zeros(len(self.moves))

    def deviation(self, weights: NDArray) -> NDArray:
        """The standard deviation of the scores under each row of weights."""
        return np.linalg.norm(weights @ self.root.T, axis=-1)

    def run(self, sweeps: int) -> NDArray:
        """Advance every chain, and return the states that are kept: chains by sweeps by entries."""
        fixed = *self._expand(self.moves), self.starts, self.counts, self.slack
        history = np.empty((CHAINS, sweeps, self.states.shape[1]))
        accepted, shape = np.zeros(len(self.moves)), (sweeps, len(self.moves))
        for state, states in zip(self.states, history, strict=True):
            # Laplace steps: short ones for narrow corners, and now and then a long one.
            steps = self.rng.standard_exponential(shape) - self.rng.standard_exponential(shape)
            advance(
                *self._expand(state), *fixed, steps, self.rng.standard_exponential(shape), states, accepted
            )
        self.states, self.rates = history[:, -1], accepted / (CHAINS * sweeps)
        return history[:, THIN - 1 :: THIN].copy()

    def tune(self, history: NDArray) -> None:
        """Fit the moves to the shape of the draws, and size them so that about 38 % are accepted."""
        size = history.shape[2]
        factors = np.tan(np.pi / 2 * self.rates.clip(0.03, 0.8)) / np.tan(np.pi / 2 * 0.38)
        self.moves[:size] *= factors[:size, None]
        self.reach *= np.median(factors[size:])
        draws = history.reshape(-1, size)
        scale = draws.std(axis=0) + 1e-9
        variances, axes = np.linalg.eigh(np.cov((draws / scale).T))
        self.moves[size:] = self.reach * (axes * np.sqrt(variances.clip(1e-4))).T * scale

    def _expand(self, states: NDArray) -> tuple[NDArray, NDArray]:
        weights = states[..., : self.n_slices]
        position = np.concatenate([states, weights @ self.linear.T], axis=-1)
        return position, weights.astype(np.float32) @ self.crowd


@kernel(fastmath=FAST)
def _log_prior(state: NDArray, n_slices: int, n_cuts: int) -> float:
    total = 0.0
    for j in range(n_slices):
        if state[j] < 0:
            return -np.inf
        total += state[j]
    noise, wrong = state[n_slices + n_cuts], state[n_slices + n_cuts + 1]
    if not (LEAST_NOISE < noise < MOST_NOISE and LEAST_WRONG < wrong < MOST_WRONG):
        return -np.inf
    spread = 1.0
    for j in range(n_slices, n_slices + n_cuts):
        if j > n_slices and state[j] >= state[j - 1]:
            return -np.inf
        spread *= 1 + state[j] ** 2 / 12
    # Any density that depends on the weights through their total alone is flat on the simplex.
    density = -50 * (total - 1) ** 2 - 2 * math.log(spread)
    return density + WRONG_PRIOR[0] * wrong - (WRONG_PRIOR[0] + WRONG_PRIOR[1]) * math.log1p(math.exp(wrong))


@kernel(fastmath=FAST)
def _log_likelihood(scores: NDArray, starts: NDArray, cuts: NDArray, noise: float, wrong: float) -> float:
    """Of references sorted by level, where level l starts at `starts[l]` and lies under `cuts[l]`."""
    n_levels = len(starts) - 1
    stray = wrong / n_levels
    total = 0.0
    for level in range(n_levels):
        for first in range(starts[level], starts[level + 1], 64):  # 64 chances multiply without underflow
            block = scores[first : min(first + 64, starts[level + 1])]
            product = 1.0
            for i in range(len(block)):
                a, b = (block[i] - cuts[level + 1]) / noise, (block[i] - cuts[level]) / noise
                product *= stray + (1 - wrong) * 0.5 * (a / math.sqrt(1 + a * a) - b / math.sqrt(1 + b * b))
            total += math.log(product)
    return total


@kernel(fastmath=FAST)
def advance(
    position: NDArray,
    crowd: NDArray,
    moves: NDArray,
    crowd_moves: NDArray,
    starts: NDArray,
    counts: NDArray,
    slack: NDArray,
    steps: NDArray,
    thresholds: NDArray,
    states: NDArray,
    accepted: NDArray,
) -> None:
    """Try each move once a sweep, and record the state after each sweep in `states`.

    All that is costly is linear in the state, so a step adds a multiple of a row of `moves` to `position`:
    the state, a vector as long as the scores' deviation, then the references' centred scores. `crowd` and
    `crowd_moves` do the same for all samples, of which `counts`, give or take `slack`, lie above each cut.
    """
    size, n_cuts = states.shape[1], len(starts) - 2
    n_slices = size - n_cuts - 2
    trial = np.empty(len(position))
    root, scores = trial[size : size + n_slices], trial[size + n_slices :]
    cuts = np.empty(n_cuts + 2)
    cuts[0], cuts[-1] = 1e30, -1e30
    current = -np.inf
    for sweep in range(len(steps)):
        for move in range(len(moves)):
            # The first step stands still, which finds the density of the start.
            step = steps[sweep, move] if sweep + move else 0.0
            for i in range(len(trial)):
                trial[i] = position[i] + step * moves[move, i]
            density = _log_prior(trial, n_slices, n_cuts)
            needed = current - thresholds[sweep, move]
            if density <= needed:  # the other terms can only lower it
                continue
            variance = 1e-200
            for j in range(n_slices):
                variance += root[j] ** 2
            deviation = math.sqrt(variance)
            for cut in range(n_cuts):
                cuts[cut + 1] = deviation * trial[n_slices + cut]
            noise, wrong = deviation * math.exp(trial[size - 2]), 1 / (1 + math.exp(-trial[size - 1]))
            density += _log_likelihood(scores, starts, cuts, noise, wrong)
            shift, short_step = crowd_moves[move], np.float32(step)
            for cut in range(len(counts)):
                if density > needed:
                    above, height = np.int32(0), np.float32(cuts[cut + 1])
                    for i in range(len(crowd)):
                        above = np.int32(above + np.int32(crowd[i] + short_step * shift[i] > height))
                    # Student's t, so that enough labels can overrule shares that were a poor guess.
                    density -= 2.5 * math.log(1 + ((above - counts[cut]) / slack[cut]) ** 2 / 4)
            if density > needed:
                current = density
                accepted[move] += 1
                for i in range(len(trial)):
                    position[i] = trial[i]
                for i in range(len(crowd)):
                    crowd[i] += short_step * shift[i]
        for j in range(size):
            states[sweep, j] = position[j]
