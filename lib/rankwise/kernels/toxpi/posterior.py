"""The posterior of ToxPi weights, and Metropolis chains that sample it. This is not in the paper.

    P(level <= l) = F((score - cut[l]) / noise)        P(A above B) = F((A's score - B's) / (sqrt(2) noise))

F(z) = (1 + z / sqrt(1 + z^2)) / 2 has heavy tails, a sample's gaps add their variance to its noise, and now
and then a statement is made at random. Shares hold each cut near the rank at which its level ends.

A state holds amounts that make the weights, the cuts from the highest down, the log of the noise and the
logit of the rate of random statements. Cuts and noise are relative to the scores' own spread, so that their
priors favour no weights. All that is costly is linear in the state, so a chain carries it along:

    position = state, weights, a vector as long as the scores' deviation, their mean,
               each statement's score, each way in which gaps may shift one
    crowd    = the scores of all samples, or of an even part of them
"""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from rankwise.kernels import Floats, Ints, inner

Singles = NDArray[np.float32]
Errors = Callable[[Ints], tuple[Ints, Floats]]  # how some rows' filled gaps may be off, as in gaps.py
Crowd = tuple[Singles, Singles, np.float32]  # scores + direction * length, added up only if they are counted

CHAINS = 4
ROUNDS = (25, 25, 50, 100, *[200] * 149)  # sweeps; the first quarter of those run is warm-up
THIN = 5  # one sweep in so many is kept
CROWD = 4096  # samples enough to place a cut
STRENGTHS = 0.3, 1.5  # with no prior weights, it is as likely that a few slices matter as that most do
ACCEPTED = 0.38  # the share of moves at which their sizes aim
FAST = {"reassoc", "contract", "arcp", "nsz"}  # not "ninf": an impossible state has density -inf
LEAST_NOISE, MOST_NOISE = math.log(0.002), math.log(2.0)
WRONG_PRIOR = 1.0, 19.0  # a Beta distribution: one statement in twenty is expected to be random
LEAST_WRONG, MOST_WRONG = -7.0, -0.5  # logits
FAR = 1e30  # the cut beyond an outer level


class Evidence(NamedTuple):
    """What `log_posterior` needs beside a position."""

    size: int  # of the state
    low: Floats  # bounds on the weights
    high: Floats
    centre: Floats  # the prior is a mixture of Dirichlet(strength * centre), one for each strength
    strengths: Floats
    constants: Floats  # the log of each one's normalising constant
    starts: Ints  # level l has the statements from starts[l]; comparisons start at starts[-2]
    owners: Ints  # the statement that each way to err shifts
    counts: Floats  # how many of the crowd lie above each cut, give or take `slack`
    slack: Floats
    variances: Floats  # room to work in, one for each statement
    heights: Floats  # room for the cuts as scores, between FAR and -FAR
    trial: Floats  # room for a position


@inner(fastmath=FAST)
def log_posterior(position: Floats, crowd: Crowd, given: Evidence, needed: float) -> float:
    """The log density up to a constant; or some value of at most `needed`, once it cannot exceed that."""
    size, p, n_levels = given.size, len(given.centre), len(given.starts) - 2
    n_cuts = max(n_levels - 1, 0)
    cuts = position[size - 2 - n_cuts : size - 2]
    log_noise, logit = position[size - 2], position[size - 1]
    density = _log_prior(cuts, log_noise, logit) + _log_prior_of_weights(position[size : size + p], given)
    if density <= needed:  # every further term is negative
        return density

    variance = 1e-24
    for part in position[size + p : size + 2 * p]:
        variance += part * part
    deviation = math.sqrt(variance)
    middle, width = _log_normal(position[size + 2 * p], deviation)
    heights = given.heights  # a cut counts deviations of the log score, which suits skewed scores too
    for cut in range(n_cuts):
        heights[cut + 1] = middle * math.exp(width * cuts[cut])
    noise, wrong = deviation * math.exp(log_noise), 1 / (1 + math.exp(-logit))
    scores, variances = position[size + 2 * p + 1 :], given.variances
    variances.fill(noise * noise)
    shifts = scores[len(variances) :]
    for k in range(len(shifts)):
        variances[given.owners[k]] += shifts[k] * shifts[k]

    for level in range(n_levels + 1):
        first, stop = given.starts[level], given.starts[level + 1]
        if level < n_levels:
            lower, upper, at_random = heights[level + 1], heights[level], wrong / n_levels
        else:  # a comparison says that a difference of scores is above 0
            lower, upper, at_random = 0.0, FAR, wrong / 2
        density += _log_likelihood(scores[first:stop], variances[first:stop], lower, upper, wrong, at_random)

    for cut in range(len(given.counts)):
        if density > needed:
            miss = (_count_above(crowd, heights[cut + 1]) - given.counts[cut]) / given.slack[cut]
            density -= 2.5 * math.log(1 + miss**2 / 4)  # Student's t, so labels can overrule poor shares
    return density


@inner(fastmath=FAST)
def _log_normal(mean: float, deviation: float) -> tuple[float, float]:
    """The median, and the deviation of the logarithm, of log-normal scores with this mean and deviation."""
    ratio = 1 + (deviation / (mean + 1e-12)) ** 2
    return (mean + 1e-12) / np.sqrt(ratio), np.sqrt(np.log(ratio)) + 1e-12


@inner(fastmath=FAST)
def _log_prior(cuts: Floats, log_noise: float, logit: float) -> float:
    """Student's t for cuts that are in order, flat for the noise's logarithm, Beta for random statements."""
    if not (LEAST_NOISE < log_noise < MOST_NOISE and LEAST_WRONG < logit < MOST_WRONG):
        return -math.inf
    product = 1.0
    for j in range(len(cuts)):
        if j > 0 and cuts[j] >= cuts[j - 1]:
            return -math.inf
        product *= 1 + cuts[j] ** 2 / 12
    wrong, right = WRONG_PRIOR
    return -2 * math.log(product) + wrong * logit - (wrong + right) * math.log(1 + math.exp(logit))


@inner(fastmath=FAST)
def _log_prior_of_weights(weights: Floats, given: Evidence) -> float:
    """A mixture of Dirichlet densities within the bounds: each is exp(constant + sum((alpha - 1) log w))."""
    total = 0.0
    for weight in weights:
        total += weight
    product, logs, leaning = 1.0, 0.0, 0.0
    for j in range(len(weights)):
        share, is_free = weights[j] / total, given.low[j] < given.high[j]
        if is_free and not given.low[j] * total < weights[j] <= given.high[j] * total:
            return -math.inf
        if share > 0:
            product *= share  # one logarithm then serves many weights
            if product < 1e-200:
                product, logs = 1.0, logs + math.log(product)
            if given.centre[j] != 1:
                leaning += (given.centre[j] - 1) * math.log(share)
    logs += math.log(product)
    leaning += logs
    mixture = given.constants[0] + given.strengths[0] * leaning
    for k in range(1, len(given.strengths)):
        mixture = np.logaddexp(mixture, given.constants[k] + given.strengths[k] * leaning)
    # The total means nothing. Leaving it loose lets one amount move alone.
    return mixture - logs - 4 * (total - 1) ** 2


@inner(fastmath=FAST)
def _log_likelihood(
    scores: Floats, variances: Floats, lower: float, upper: float, wrong: float, at_random: float
) -> float:
    """Of statements that each score, plus its noise, lies between two cuts."""
    total = 0.0
    for first in range(0, len(scores), 64):  # 64 chances multiply without underflow, and save 63 logarithms
        block, squares = scores[first : first + 64], variances[first : first + 64]
        product = 1.0
        for i in range(len(block)):
            a, b = block[i] - lower, block[i] - upper
            between = (a / math.sqrt(squares[i] + a * a) - b / math.sqrt(squares[i] + b * b)) / 2
            product *= at_random + (1 - wrong) * between
        total += math.log(product)
    return total


@inner(fastmath=FAST)
def _count_above(crowd: Crowd, cut: float) -> np.int32:
    scores, direction, length = crowd
    above, height = np.int32(0), np.float32(cut)  # 32 bits, so that twice as many fit in an instruction
    for i in range(len(scores)):
        above = np.int32(above + np.int32(scores[i] + length * direction[i] > height))
    return above


@inner(fastmath=FAST)
def metropolis(
    here: tuple[Floats, Singles],
    moves: tuple[Floats, Singles],
    given: Evidence,
    lengths: Floats,
    thresholds: Floats,
    states: Floats,
    accepted: Floats,
) -> None:
    """Try each move once a sweep, by its random length. Record the `states`, and count those `accepted`."""
    (position, crowd), (directions, crowd_directions) = here, moves
    trial = given.trial
    n_amounts = given.size - 2 - max(len(given.starts) - 3, 0)
    current = -math.inf
    for sweep in range(len(lengths)):
        for move in range(len(directions)):
            length = lengths[sweep, move] if sweep + move else 0.0  # first find the density of the start
            needed = current - thresholds[sweep, move]
            if move < n_amounts:  # an amount's fourth root moves, so that it can come near 0 and return
                factor = abs(1 + length / math.sqrt(math.sqrt(position[move])))
                needed -= 3 * math.log(factor)  # Hastings' correction
                length = position[move] * (factor**4 - 1)
            for i in range(len(trial)):
                trial[i] = position[i] + length * directions[move, i]
            shift, short_length = crowd_directions[move], np.float32(length)
            density = log_posterior(trial, (crowd, shift, short_length), given, needed)
            if density > needed:
                for i in range(len(trial)):
                    position[i] = trial[i]
                for i in range(len(crowd)):
                    crowd[i] += short_length * shift[i]
                current = density
                accepted[move] += 1
        for j in range(given.size):
            states[sweep, j] = position[j]


class Chains:
    """Chains that move along each axis of the state, and along the principal axes of their past draws."""

    def __init__(
        self,
        x: Floats,  # with its gaps filled
        errors: Errors,
        rows: Ints,
        levels: Ints,
        n_levels: int,
        sizes: Ints | None,
        pairs: Ints,  # a row a comparison: the higher sample, then the lower
        prior: Floats | None,  # the parameters of a Dirichlet distribution
        bounds: Floats,  # a row a slice: low, high
        rng: np.random.Generator,
    ) -> None:
        self.rng, self.mean = rng, x.mean(axis=0)
        variances, axes = np.linalg.eigh((x - self.mean).T @ (x - self.mean) / len(x))
        self.root = (axes * np.sqrt(variances.clip(0))).T
        low, high, self.corners, inside = _corners(*bounds.T)

        starts = np.cumsum([0, *np.bincount(levels, minlength=n_levels), len(pairs)])
        statements, owners = _statements(x, errors, rows[np.argsort(levels, kind="stable")], pairs)
        self.linear = self.corners @ np.vstack([np.eye(x.shape[1]), self.root, self.mean, statements]).T

        crowd = _crowd(x, errors, rng)
        parts = np.diff(starts[:-1]) + 1 if sizes is None else sizes
        above = np.cumsum(parts)[:-1] / parts.sum()
        self.states = self._start(inside, high, crowd, above)
        size = self.states.shape[1]
        self.moves, self.lengths = np.tile(np.eye(size), (2, 1)), np.full(2 * size, 0.1)
        self.lengths[len(inside) : size] = 0.5

        if sizes is None:  # then there is nothing to count
            crowd, above = crowd[:0], above[:0]
        self.crowd = (self.corners @ crowd.T).astype(np.float32)
        counts = above * len(crowd)
        slack = 0.5 + 0.5 * np.sqrt(counts * (1 - above))  # half a rank, half a binomial deviation
        centre, strengths = (np.ones(len(low)), np.array(STRENGTHS)) if prior is None else (prior, np.ones(1))
        alpha = np.outer(strengths, centre[high > 0])
        constants = gammaln(alpha.sum(axis=1)) - gammaln(alpha).sum(axis=1)
        heights = np.r_[FAR, np.full(n_levels, -FAR)]
        room = np.empty(starts[-1]), heights, np.empty(size + self.linear.shape[1])
        self.given = Evidence(
            size, low, high, centre, strengths, constants, starts, owners, counts, slack, *room
        )

    def _start(self, inside: Floats, high: Floats, crowd: Floats, above: Floats) -> Floats:
        """For each chain: its own weights within the bounds, and cuts with the shares `above` them."""
        amounts = self.rng.dirichlet(np.ones(len(inside)), CHAINS)
        for _ in range(50):
            outside = (amounts @ self.corners > high).any(axis=1)
            amounts[outside] = (amounts[outside] + inside) / 2
        weights = amounts @ self.corners
        middle, width = _log_normal.py_func(weights @ self.mean, self.deviation(weights))
        cuts = np.log(np.quantile(crowd @ weights.T / middle, 1 - above, axis=0).clip(0.01)) / width
        cuts = cuts.T - 1e-3 * np.arange(len(above))  # strictly in order, even where scores tie
        return np.column_stack([amounts, cuts, np.tile([-0.5, -3.0], (CHAINS, 1))])

    def converge(
        self,
        least_sweeps: int,
        good_rhat: float,
        good_error: float = 1.0,
        progress: Callable[[Iterable[int]], Iterable[int]] = iter,
    ) -> tuple[Floats, float, int]:
        """Run until the chains agree on every weight, or `ROUNDS` are spent: states, R-hat and sweeps."""
        history = self.states[:, None][:, :0]
        for number in progress(iter(range(len(ROUNDS)))):  # with no total, as most fits stop early
            new, rates = self.run(ROUNDS[number])
            history = np.concatenate([history, new], axis=1)
            kept, sweeps = history[:, history.shape[1] // 4 :], history.shape[1] * THIN
            if sweeps >= least_sweeps:
                weights = self.weights(kept)
                rhat = split_rhat(weights)
                if rhat < good_rhat and standard_error(weights) < good_error:
                    break
            if number < 6 or number.bit_count() == 1:
                self.tune(kept, rates)
        return kept, rhat, sweeps

    def run(self, sweeps: int) -> tuple[Floats, Floats]:
        """Advance every chain: the states kept (chains by sweeps by entries), and each move's success."""
        moves, shape = self.expand(self.moves), (sweeps, len(self.moves))
        history, accepted = np.empty((CHAINS, sweeps, self.given.size)), np.zeros(len(self.moves))
        exponential = self.rng.standard_exponential
        for state, states in zip(self.states, history, strict=True):
            # Laplace steps: short ones for narrow corners, and now and then a long one.
            lengths = (exponential(shape) - exponential(shape)) * self.lengths
            metropolis(self.expand(state), moves, self.given, lengths, exponential(shape), states, accepted)
        self.states = history[:, -1]
        return history[:, THIN - 1 :: THIN], accepted / (CHAINS * sweeps)

    def tune(self, history: Floats, rates: Floats) -> None:
        """Fit the moves to the shape of the draws, and size them so that `ACCEPTED` of them are."""
        size = self.given.size
        factors = np.tan(np.pi / 2 * rates.clip(0.03, 0.8)) / np.tan(np.pi / 2 * ACCEPTED)
        self.lengths[:size] *= factors[:size]
        self.lengths[size:] *= np.median(factors[size:])
        draws = history.reshape(-1, size)
        scale = draws.std(axis=0) + 1e-9
        variances, axes = np.linalg.eigh(np.cov((draws / scale).T))
        self.moves[size:] = 10 * (axes * np.sqrt(variances.clip(1e-4))).T * scale

    def expand(self, states: Floats) -> tuple[Floats, Singles]:
        """The position and the crowd of a state, or their changes under each move."""
        amounts = states[..., : len(self.corners)]
        position = np.concatenate([states, amounts @ self.linear], axis=-1)
        return position, amounts.astype(np.float32) @ self.crowd

    def weights(self, states: Floats) -> Floats:
        amounts = states[..., : len(self.corners)]
        weights = amounts @ self.corners / amounts.sum(axis=-1, keepdims=True)
        return weights.clip(self.given.low, self.given.high)  # against rounding only

    def deviation(self, weights: Floats) -> Floats:
        """The standard deviation of the scores under each row of weights."""
        return np.linalg.norm(weights @ self.root.T, axis=-1) + 1e-12

    def unpack(self, states: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """For each state: weights, cuts and noise in units of the score, and the rate of wrong labels."""
        weights = self.weights(states)
        deviation = self.deviation(weights)
        middle, width = _log_normal.py_func(weights @ self.mean, deviation)
        logs = width[:, None] * states[:, len(self.corners) : -2]
        cuts = middle[:, None] * np.exp(logs.clip(max=20))  # the cut of an empty level may stray very far
        return weights, cuts, deviation * np.exp(states[:, -2]), 1 / (1 + np.exp(-states[:, -1]))


def _statements(x: Floats, errors: Errors, rows: Ints, pairs: Ints) -> tuple[Floats, Ints]:
    """What weights multiply for each statement's score, then each shift of one; and the shifts' owners."""
    (owners, shifts), (sides, side_shifts) = errors(rows), errors(pairs.ravel())
    differences = x[pairs[:, 0]] - x[pairs[:, 1]]
    lines = np.vstack([x[rows], differences / math.sqrt(2), shifts, side_shifts / math.sqrt(2)])
    return lines, np.concatenate([owners, len(rows) + sides // 2])


def _crowd(x: Floats, errors: Errors, rng: np.random.Generator) -> Floats:
    """An even part of the samples. Filled gaps vary less than real values, so here they are drawn."""
    evenly = np.linspace(0, len(x) - 1, min(len(x), CROWD)).round().astype(int)
    members = np.argsort(x.sum(axis=1), kind="stable")[evenly]
    crowd, (owners, shifts) = x[members], errors(members)
    np.add.at(crowd, owners, shifts * rng.standard_normal((len(shifts), 1)))
    return crowd


def _corners(low: Floats, high: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The bounds as tight as the sum of 1 makes them, corners whose mixtures are the weights, and one inside.

    Each corner has the lower bounds, and gives what is left to one slice. So no move can break a lower bound
    or shift a fixed weight, and narrow bounds do not hold the other weights still.
    """
    low = np.maximum(low, 1 - (high.sum() - high)).clip(max=high)
    left = 1 - low.sum()
    room = np.minimum(high - low, left)
    free = room > 1e-9
    if not free.any():
        return low, low, low[None], np.ones(1)
    return low, np.where(free, high, low), low + left * np.eye(len(low))[free], room[free] / room[free].sum()


def split_rhat(history: Floats) -> float:
    """Gelman and Rubin's ratio over half chains, at its worst entry; 1 when all halves agree."""
    half = history.shape[1] // 2
    halves = np.concatenate([history[:, :half], history[:, -half:]])
    within = halves.var(axis=1, ddof=1).mean(axis=0) + 1e-24
    return float(np.sqrt(1 - 1 / half + halves.mean(axis=1).var(axis=0, ddof=1) / within).max())


def standard_error(history: Floats) -> float:
    """How far the mean of the worst entry would vary between seeds, from the means of quarter chains."""
    means = np.concatenate([part.mean(axis=1) for part in np.array_split(history, 4, axis=1)])
    return float(means.std(axis=0, ddof=1).max() / math.sqrt(len(means)))
