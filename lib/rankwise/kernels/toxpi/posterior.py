"""The posterior of ToxPi weights, and Metropolis chains that sample it. This is not in the paper.

The posterior is the product of three parts.

1. The likelihood of each statement. With F(z) = (1 + z / sqrt(1 + z^2)) / 2, which has heavy tails,

       P(level <= l) = F((score - cut[l]) / noise)
       P(A above B)  = F((score of A - score of B) / (sqrt(2) noise))

   A sample's gaps add their variance to its noise. A share `wrong` of the statements are made at random.
2. If the levels' shares are known, a Student's t density for the number of samples above each cut.
3. The priors: a mixture of Dirichlet densities for the weights, Student's t for the cuts, a flat density for
   the logarithm of the noise, and a Beta density for `wrong`.

The cuts and the noise are measured in standard deviations of the scores, so that their priors favour no
weights. A cut counts deviations of the logarithm of the score, which suits skewed scores too.

There is one shortcut. Scores are linear in the weights, so a chain does not compute them anew at each step.
It moves along fixed directions, whose effect on every score is known beforehand. See `Chains.extend`.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, gammaln, ndtri

from rankwise.kernels import Floats, Ints, kernel

Singles = NDArray[np.float32]
Errors = Callable[[Ints], tuple[Ints, Floats]]  # how some rows' filled gaps may be off, as in gaps.py

CHAINS = 4
WARM_UP = 25, 25, 50, 100, 100  # the sweeps of each round in which the moves are tuned
ROUND = 200  # the sweeps of each later round
LEAST_ROUNDS = 5
GOOD_RHAT, GOOD_ERROR = 1.05, 0.002  # with this standard error, a weight has two decimals
THIN = 5  # one sweep in so many is kept
COUNTED = 4096  # samples enough to place a cut
ACCEPTED = 0.38  # the share of moves that tuning aims to have accepted
STRENGTHS = 0.3, 1.5  # with no prior weights, it is as likely that a few slices matter as that most do
LEAST_NOISE, MOST_NOISE = math.log(0.002), math.log(2.0)
ONE_WRONG_IN = 20  # statements, on average; so the prior of `wrong` is Beta(1, 19)
LEAST_WRONG, MOST_WRONG = -7.0, -0.5  # logits
FAR = 1e30  # the cut beyond an outer level
FAST = {"reassoc", "contract", "arcp", "nsz"}  # not "ninf", because an impossible state has density -inf


class Point(NamedTuple):
    """Where a chain is. The first four fields are its state, and the rest follow from the amounts."""

    amounts: Floats  # of each corner of the bounds; their mixture is the weights
    cuts: Floats  # from the highest
    log_noise: Floats  # one number
    logit_wrong: Floats  # one number
    total: Floats  # one number: the sum of the weights, which is left loose so that one amount can move alone
    weights: Floats
    mean: Floats  # one number: the mean of all scores
    axes: Floats  # a vector whose length is the standard deviation of all scores
    scores: Floats  # of each reference, then each comparison's difference over sqrt(2)
    shifts: Floats  # how far each way in which gaps may be off would move one of those scores


class Given(NamedTuple):
    """What the density needs besides a Point."""

    low: Floats  # the bounds on the weights
    high: Floats
    powers: Floats  # of each weight in the two Dirichlet densities whose even mixture is the prior
    constants: Floats  # the logarithm of each one's normalising constant
    tops: NDArray[np.uint32]  # a statement says that its score lies between heights[top] and heights[top + 1]
    guesses: Floats  # the chance of each statement if it is made at random
    owners: Ints  # the statement to which each shift belongs
    counts: Floats  # how many of the counted samples should lie above each cut
    slack: Floats  # how far each count may stray
    variances: Floats  # room for the variance of each statement's score
    heights: Floats  # FAR, room for the cuts as scores, and -FAR; then FAR and 0, for the comparisons


@kernel(fastmath=FAST, forceinline=True)
def log_prior(point: Point, given: Given) -> float:
    """Part 3, as a logarithm and up to a constant. It is -inf outside the bounds."""
    logit = point.logit_wrong[0]
    possible = (LEAST_NOISE < point.log_noise[0] < MOST_NOISE) & (LEAST_WRONG < logit < MOST_WRONG)
    total, first, second = point.total[0], given.constants[0], given.constants[1]
    for j, weight in enumerate(point.weights):
        if given.low[j] < given.high[j]:
            possible &= given.low[j] * total < weight <= given.high[j] * total
            log_weight = math.log(abs(weight / total))
            first += given.powers[0, j] * log_weight
            second += given.powers[1, j] * log_weight
    tails, previous = 1.0, FAR
    for cut in point.cuts:
        possible &= cut < previous
        tails, previous = tails * (1 + cut * cut / 12), cut
    beta = logit - ONE_WRONG_IN * math.log(1 + math.exp(logit))
    density = np.logaddexp(first, second) - 4 * (total - 1) ** 2 - 2 * math.log(tails) + beta
    # An early return would be plainer, but numba then counts references to every array, which is slow.
    return density if possible else -math.inf


@kernel(fastmath=FAST, forceinline=True)
def log_likelihood(point: Point, given: Given) -> float:
    """Part 1, as a logarithm. It leaves the cuts as scores in `given.heights`."""
    heights, variances, variance = given.heights, given.variances, 1e-24
    for part in point.axes:
        variance += part * part
    median, width = log_normal(point.mean[0], variance)
    for at, cut in enumerate(point.cuts):
        heights[at + 1] = median * math.exp(width * cut)
    variances.fill(variance * math.exp(2 * point.log_noise[0]))
    for k, shift in enumerate(point.shifts):
        variances[given.owners[k]] += shift * shift

    total, wrong = 0.0, 1 / (1 + math.exp(-point.logit_wrong[0]))
    # 64 chances can be multiplied without underflow, which saves 63 logarithms.
    for first in range(0, len(variances), 64):
        product = 1.0
        for i in range(np.uint64(first), np.uint64(min(first + 64, len(variances)))):
            a, b = point.scores[i] - heights[given.tops[i] + 1], point.scores[i] - heights[given.tops[i]]
            between = (a / math.sqrt(variances[i] + a * a) - b / math.sqrt(variances[i] + b * b)) / 2
            product *= wrong * given.guesses[i] + (1 - wrong) * between
        total += math.log(product)
    return total


@kernel(fastmath=FAST, forceinline=True)
def log_shares(scores: Singles, direction: Singles, length: np.float32, given: Given) -> float:
    """Part 2, as a logarithm, for the samples whose scores are `scores + length * direction`."""
    total = 0.0
    for cut, count in enumerate(given.counts):
        above, height = np.int32(0), np.float32(given.heights[cut + 1])  # twice as fast as with 64 bits
        for i in range(len(scores)):
            above = np.int32(above + (scores[i] + length * direction[i] > height))
        total -= 2.5 * math.log(1 + ((above - count) / given.slack[cut]) ** 2 / 4)
    return total


@kernel(fastmath=FAST, forceinline=True)
def log_normal(mean: Any, variance: Any) -> tuple[Any, Any]:
    """The median, and the deviation of the logarithm, of log-normal scores with this mean and variance."""
    ratio = 1 + variance / (mean + 1e-12) ** 2
    return (mean + 1e-12) / np.sqrt(ratio), np.sqrt(np.log(ratio)) + 1e-12


@kernel(fastmath=FAST)
def metropolis(
    trial: Floats,  # the start; this array is then used for each proposal
    point: Point,  # views of `trial`
    counted: Singles,  # the scores of the counted samples at the start
    moves: Floats,  # how each move changes `trial`
    counted_moves: Singles,  # how each move changes `counted`
    given: Given,
    lengths: Floats,  # the random length of each move in each sweep
    thresholds: Floats,  # how far the log density may fall in each; these are exponential random numbers
) -> tuple[Floats, Floats]:
    """Try each move once per sweep. Return the state after each sweep, and how often each move was taken."""
    here, size = trial.copy(), len(point.amounts) + len(point.cuts) + 2
    states, accepted = np.empty((len(lengths), size)), np.zeros(len(moves))
    current = log_prior(point, given) + log_likelihood(point, given)
    current += log_shares(counted, counted, np.float32(0), given)
    for sweep in range(len(lengths)):
        for move in range(len(moves)):
            length, needed = lengths[sweep, move], current - thresholds[sweep, move]
            if move < len(point.amounts):  # its fourth root moves, so that it can come near 0 and return
                factor = abs(1 + length / math.sqrt(math.sqrt(here[move])))
                needed -= 3 * math.log(factor)  # Hastings' correction
                length = here[move] * (factor**4 - 1)
            for i in range(len(trial)):
                trial[i] = here[i] + length * moves[move, i]
            # The later parts can only lower the density, so they are skipped once it is too low.
            density = log_prior(point, given)
            if density > needed:
                density += log_likelihood(point, given)
            if density > needed:
                density += log_shares(counted, counted_moves[move], np.float32(length), given)
            if density > needed:
                for i in range(len(trial)):
                    here[i] = trial[i]
                for i in range(len(counted)):
                    counted[i] += np.float32(length) * counted_moves[move, i]
                current = density
                accepted[move] += 1
        for i in range(size):
            states[sweep, i] = here[i]
    return states, accepted


class Chains:
    """Chains that move along each axis of the state, and in the directions in which the state varies most."""

    def __init__(self, x: Floats, errors: Errors, known: Any, rng: np.random.Generator) -> None:
        """`x` holds the slice scores with their gaps filled, and `known` is a fit's checked evidence."""
        low, high, self.corners, inside = _corners(*known.bounds.T)
        self.rng, n_levels, self.mean = rng, len(known.level_names), x.mean(axis=0)
        self.axes = np.linalg.qr((x - self.mean) / math.sqrt(len(x)), mode="r")
        rows = known.rows
        (owners, shifts), (sides, side_shifts) = errors(rows), errors(known.pairs.ravel())
        higher, lower = x[known.pairs.T]
        linear: list[Any] = [  # what the weights multiply to give each of the last six fields of a Point
            np.ones((1, len(low))),
            np.eye(len(low)),
            self.mean[None],
            self.axes,
            np.vstack([x[rows], (higher - lower) / math.sqrt(2)]),
            np.vstack([shifts, side_shifts / math.sqrt(2)]),
        ]
        self.linear = self.corners @ np.vstack(linear).T

        per_level = np.bincount(known.level_codes, minlength=n_levels)
        sizes = known.sizes if known.shares else per_level + 1
        above, counted = np.cumsum(sizes)[:-1] / sizes.sum(), _counted_samples(x, errors, rng)
        amounts = rng.dirichlet(np.ones(len(inside)), CHAINS)
        for _ in range(50):  # draw each chain's random start towards the middle, until it keeps the bounds
            outside = (amounts @ self.corners > high).any(axis=1)
            amounts[outside] = (amounts[outside] + inside) / 2
        self.states = np.hstack([amounts, np.tile([*-ndtri(above), -0.5, -3.0], (CHAINS, 1))])
        self.ends = np.cumsum([len(inside), len(above), 1, 1, *map(len, linear[:-1])])
        if not known.shares:  # then there is nothing to count
            counted, above = counted[:0], above[:0]
        self.counted = (self.corners @ counted.T).astype(np.float32)
        self.moves = np.tile(np.eye(self.states.shape[1]), (2, 1))
        self.lengths = np.full(len(self.moves), 0.1)

        priors = STRENGTHS if known.prior is None else (known.prior, known.prior)
        alpha = np.vstack(priors) * np.ones(len(low))
        allowed, counts = alpha[:, high > 0], above * len(counted)
        self.given = Given(
            low,
            high,
            powers=alpha - 1,
            constants=gammaln(allowed.sum(axis=1)) - gammaln(allowed).sum(axis=1),
            tops=np.append(known.level_codes, np.full(len(higher), n_levels + 1)).astype(np.uint32),
            guesses=1 / np.repeat([n_levels, 2], [len(rows), len(higher)]),
            owners=np.append(owners, len(rows) + sides // 2),
            counts=counts,
            slack=0.5 + 0.5 * np.sqrt(counts * (1 - above)),  # half a rank, and half a binomial deviation
            variances=np.empty(len(rows) + len(higher)),
            heights=np.r_[FAR, np.full(n_levels, -FAR), FAR, 0],
        )

    def extend(self, states: Floats) -> tuple[Floats, Singles]:
        """Add the rest of a Point to a state, and score the counted samples.

        Both are linear, so for a move this gives the change that the move makes to them.
        """
        amounts = states[..., : len(self.corners)]
        return np.hstack([states, amounts @ self.linear]), amounts.astype(np.float32) @ self.counted

    def point(self, extended: Floats) -> Point:
        return Point(*np.split(extended, self.ends, axis=-1))

    def run(self, sweeps: int) -> tuple[Floats, Floats]:
        """Advance every chain. Return the states (by chain, then sweep), and each move's rate of success."""
        moves, shape, draw = self.extend(self.moves), (sweeps, len(self.moves)), self.rng.standard_exponential
        runs = []
        for start, counted in zip(*self.extend(self.states), strict=True):
            # Laplace steps are mostly short, for narrow corners, and now and then long.
            lengths = (draw(shape) - draw(shape)) * self.lengths
            runs.append(
                metropolis(start, self.point(start), counted, *moves, self.given, lengths, draw(shape))
            )
        history, accepted = map(np.array, zip(*runs, strict=True))
        self.states = history[:, -1]
        return history[:, THIN - 1 :: THIN].copy(), accepted.mean(axis=0) / sweeps

    def tune(self, history: Floats, rates: Floats) -> None:
        """Size the moves so that `ACCEPTED` of them succeed, and aim them where past states vary most."""
        self.lengths *= np.tan(np.pi / 2 * rates.clip(0.03, 0.8)) / np.tan(np.pi / 2 * ACCEPTED)
        states = np.concatenate(history)
        size, scale = states.shape[1], states.std(axis=0) + 1e-9
        variances, axes = np.linalg.eigh(np.cov((states / scale).T))
        deviations = np.sqrt(variances.clip(1e-4))
        # A weight near 0 blocks most moves along a principal axis, but not a trade between two other slices.
        first, second = np.triu_indices(len(self.corners), 1)
        trades = self.moves[first] - self.moves[second]
        stiffness = np.linalg.norm(trades / scale @ axes / deviations, axis=1)
        loosest = (trades / stiffness[:, None])[stiffness.argsort()[: size // 2]]
        self.moves[size:] = 10 * np.vstack([loosest, (axes * deviations).T[::-1] * scale])[:size]

    def sample(self, most: int, progress: Callable[[Any], Iterable] = iter) -> Floats:
        """Warm up, then run `most` sweeps or until the weights are precise. Return the kept states."""
        rounds, plan = [], [*WARM_UP, *[ROUND] * math.ceil(most / ROUND)]
        for sweeps in progress(iter(plan)):  # the bar gets no total, as most fits stop early
            states, rates = self.run(sweeps)
            rounds.append(states)
            kept = len(rounds) - len(WARM_UP)
            if kept <= 0 or kept.bit_count() == 1:
                self.tune(np.hstack(rounds[len(rounds) // 3 :]), rates)
            if kept >= LEAST_ROUNDS and kept % (1 + kept // 8) == 0:
                rhat, error = precision(self.weights(np.hstack(rounds[-kept:])))
                if rhat < GOOD_RHAT and error < GOOD_ERROR:
                    break
        return np.hstack(rounds[len(WARM_UP) :])

    def weights(self, states: Floats) -> Floats:
        weights = states[..., : len(self.corners)] @ self.corners
        return (weights / weights.sum(axis=-1, keepdims=True)).clip(self.given.low, self.given.high)

    def unpack(self, states: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """For each state: the weights, the cuts and the noise as scores, and the share `wrong`."""
        weights, point = self.weights(states), self.point(states)
        deviation = np.linalg.norm(self.axes @ weights.T, axis=0) + 1e-12
        median, width = log_normal.py_func(weights @ self.mean, deviation**2)
        cuts = median * np.exp((width * point.cuts.T).clip(max=20))  # an empty level's cut may stray very far
        return weights, cuts.T, deviation * np.exp(point.log_noise[:, 0]), expit(point.logit_wrong[:, 0])


def _counted_samples(x: Floats, errors: Errors, rng: np.random.Generator) -> Floats:
    """An evenly spaced part of the samples. Filled gaps vary less than real values, so they are drawn."""
    rows = np.argsort(x.sum(axis=1), kind="stable")[:: 1 + (len(x) - 1) // COUNTED]
    counted, (owners, shifts) = x[rows], errors(rows)
    np.add.at(counted, owners, shifts * rng.standard_normal((len(shifts), 1)))
    return counted


def _corners(low: Floats, high: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the tightest bounds, corners whose mixtures are the weights, and one mixture within the bounds.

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


def precision(history: Floats) -> tuple[float, float]:
    """Compare the quarters of the chains, and return two measures for the entry on which they agree least.

    The first is Gelman and Rubin's R-hat, which is 1 when all quarters agree. The second is the standard
    error of the mean, which is how far the mean would vary from one seed to another.
    """
    quarters = np.concatenate(np.split(history, 4, axis=1))
    between, within = quarters.mean(axis=1).var(axis=0, ddof=1), quarters.var(axis=1).mean(axis=0) + 1e-24
    return math.sqrt(1 + (between / within).max()), math.sqrt(between.max() / len(quarters))
