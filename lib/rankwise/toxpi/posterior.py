"""All the weights that fit the references, and what they say about each sample.

The prior is flat on the simplex. A sample's level is decided by where its score, plus heavy-tailed noise,
falls among cuts; now and then a label is drawn at random instead. The cuts, the noise and that rate are
sampled with the weights. Shares, where given, hold each cut near the rank at which its level ends.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rankwise.runs import progress
from rankwise.toxpi.chains import THIN, Chains
from rankwise.toxpi.ranking import Floats, Ints, rank_scores

DRAWS = 1000
ROUNDS = (25, 25, 50, 100, *[200] * 149)  # sweeps; the first quarter of those run is warm-up
LEAST_SWEEPS = 1800
GOOD_RHAT = 1.03
RANK_CELLS = 30_000_000  # ranks held at once; past 30,000 samples this thins the draws, to no fewer than 100


@dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    """Draws from the posterior, a row each. Cuts and noise are in units of the score."""

    x: Floats
    draws: Floats
    cuts: Floats
    noise: Floats
    wrong: Floats  # the rate of labels drawn at random
    rhat: float  # the worst weight's split R-hat
    sweeps: int

    @property
    def weights(self) -> Floats:
        return self.draws.mean(axis=0)

    @property
    def converged(self) -> bool:
        return self.rhat < GOOD_RHAT

    def weight_interval(self, mass: float = 0.9) -> Floats:
        return np.quantile(self.draws, _tails(mass), axis=0).T

    def rank_interval(self, mass: float = 0.9) -> Floats:
        ranks = self._sorted_ranks
        return ranks[:, np.round(_tails(mass) * (ranks.shape[1] - 1)).astype(int)].astype(float)

    @cached_property
    def _sorted_ranks(self) -> NDArray[np.float32]:
        draws = self.draws[:: min(10, 1 + len(self.x) * DRAWS // RANK_CELLS)]
        distinct, copy_of = np.unique(self.x, axis=0, return_inverse=True)  # so that equal rows tie exactly
        ranks = np.empty((len(self.x), len(draws)), dtype=np.float32)
        for at, weights in enumerate(progress(draws, "Rank intervals")):
            ranks[:, at] = rank_scores((distinct @ weights)[copy_of.ravel()])
        ranks.sort(axis=1)
        return ranks

    def level_probabilities(self) -> Floats:
        above = np.hstack([block.mean(axis=2, dtype=float) for block in self.above_in_blocks()])
        return np.diff(above, axis=0, prepend=0, append=1).clip(0).T

    def chances(self, row: int) -> Floats:
        """One sample's chance of each level (a row) under each draw (a column)."""
        return np.diff(self.above(np.array([row]))[:, 0], axis=0, prepend=0, append=1).clip(0)

    def above(self, rows: Ints | slice) -> NDArray[np.float32]:
        """The chance of lying above each cut (first axis) for some samples (second) in each draw (third)."""
        # In place and in single precision, since this runs over every sample and draw.
        z = (self.x[rows] @ self.draws.T - self.cuts.T[:, None]).astype(np.float32)
        z /= 2 * np.sqrt(z * z + np.square(self.noise, dtype=np.float32))
        z += 0.5
        return z

    def above_in_blocks(self) -> Iterator[NDArray[np.float32]]:
        """`above` for all samples, in blocks that fit the processor's cache."""
        for start in progress(range(0, len(self.x), 32), "Level probabilities"):
            yield self.above(slice(start, start + 32))


def sample_posterior(
    x: Floats, rows: Ints, levels: Ints, n_levels: int, sizes: Ints | None, seed: int
) -> Posterior:
    """Run the chains until they agree on every weight, or until `ROUNDS` are spent."""
    chains, n_slices = Chains(x, rows, levels, n_levels, sizes, seed), x.shape[1]
    history = chains.states[:, None][:, :0]
    for number, sweeps in progress(enumerate(ROUNDS), "Sampling weights"):  # no total: most fits stop early
        history = np.concatenate([history, chains.run(sweeps)], axis=1)
        kept = history[:, history.shape[1] // 4 :]
        if (
            history.shape[1] * THIN >= LEAST_SWEEPS
            and (rhat := split_rhat(_on_simplex(kept, n_slices))) < GOOD_RHAT
        ):
            break
        if number < 6 or number.bit_count() == 1:
            chains.tune(kept)
    states = kept.reshape(-1, kept.shape[2])
    states = states[np.linspace(0, len(states) - 1, DRAWS).astype(int)]
    draws = _on_simplex(states, n_slices)
    deviation = chains.deviation(draws)
    cuts = (draws @ x.mean(axis=0))[:, None] + deviation[:, None] * states[:, n_slices:-2]
    noise, wrong = deviation * np.exp(states[:, -2]), 1 / (1 + np.exp(-states[:, -1]))
    return Posterior(x, draws, np.asfortranarray(cuts), noise, wrong, rhat, history.shape[1] * THIN)


def split_rhat(history: Floats) -> float:
    """Gelman and Rubin's ratio over half chains, at its worst entry; 1 when all halves agree."""
    half = history.shape[1] // 2
    halves = np.concatenate([history[:, :half], history[:, -half:]])
    within = halves.var(axis=1, ddof=1).mean(axis=0) + 1e-300
    return float(np.sqrt(1 - 1 / half + halves.mean(axis=1).var(axis=0, ddof=1) / within).max())


def _on_simplex(states: Floats, n_slices: int) -> Floats:
    return states[..., :n_slices] / states[..., :n_slices].sum(axis=-1, keepdims=True)


def _tails(mass: float) -> Floats:
    if not 0 < mass < 1:
        raise ValueError(f"An interval's mass must be between 0 and 1, such as 0.9; got {mass!r}.")
    return np.array([1 - mass, 1 + mass]) / 2
