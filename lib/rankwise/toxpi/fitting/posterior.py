"""What draws of the weights say about each sample. A saved model uses this too, so it needs no numba."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankwise.kernels import Floats, Ints
from rankwise.runs import progress
from rankwise.toxpi.model import Model
from rankwise.toxpi.ranking import rank_scores

RANK_CELLS = 30_000_000  # ranks held at once; past 30,000 samples this thins the draws, to no fewer than 100


@dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    """Draws from the posterior, and the samples that they rank."""

    x: Floats  # the samples' slice scores, with their gaps filled
    spread: Floats  # the standard deviation that gaps give each sample's score
    draws: Floats  # one row of weights per draw
    cuts: Floats  # for each draw, the scores that divide the levels, from the highest
    noise: Floats  # for each draw, the noise in a score
    wrong: Floats  # for each draw, the share of statements that are made at random
    rhat: float = 1.0  # the split R-hat of the worst weight
    error: float = 0.0  # the standard deviation of the worst weight from one seed to another
    sweeps: int = 0  # of each chain, after its warm-up
    all_draws: Any = None  # all the weights that the chains kept, of which `draws` are a thousand

    @classmethod
    def certain(cls, model: Model) -> Self:
        """Take a model's weights as certain, so that intervals allow for gaps alone."""
        draws, zeros = np.tile(model.weights, (200, 1)), np.zeros(200)
        return cls(model.x, model.spread(draws), draws, draws[:, :0], zeros, zeros)

    @cached_property
    def sorted_ranks(self) -> NDArray[np.float32]:
        """One row per sample: its rank under each draw of the weights and the gaps, from the best."""
        draws = self.draws[:: min(10, 1 + len(self.x) * len(self.draws) // RANK_CELLS)]
        ranks = np.empty((len(self.x), len(draws)), dtype=np.float32)
        for at, scores in enumerate(progress(self.drawn_scores(draws), "Rank intervals", len(draws))):
            ranks[:, at] = rank_scores(scores)
        ranks.sort(axis=1)
        return ranks

    def drawn_scores(self, draws: Floats) -> Iterator[Floats]:
        """All scores under each row of weights, with the gaps drawn anew each time."""
        rng, with_gaps = np.random.default_rng(0), np.flatnonzero(self.spread)
        for weights in draws:
            scores = self.x @ weights
            scores[with_gaps] += self.spread[with_gaps] * rng.standard_normal(len(with_gaps))
            yield scores

    def level_probabilities(self) -> Floats:
        """One row per sample: its probability of each level."""
        return between_cuts(
            np.hstack([block.mean(axis=2, dtype=float) for block in self.above_in_blocks()])
        ).T

    def level_chances(self, row: int) -> Floats:
        """One sample's chance of each level (a row) under each draw (a column)."""
        return between_cuts(self.above([row])[:, 0])

    def above(self, rows: Ints | list | slice, step: int = 1) -> NDArray[np.float32]:
        """The chance of lying above each cut (first axis) for some samples (second) in each draw (third)."""
        # This runs over every sample and draw, so it works in place and in single precision.
        z = (self.x[rows] @ self.draws[::step].T - self.cuts.T[:, None, ::step]).astype(np.float32, order="C")
        variance = np.add(self.noise[::step] ** 2, self.spread[rows, None] ** 2, dtype=np.float32)
        z /= 2 * np.sqrt(z * z + variance)
        z += 0.5
        return z

    def above_in_blocks(self, step: int = 1) -> Iterator[NDArray[np.float32]]:
        """`above` for all samples and one draw in every `step`, in blocks that fit the processor's cache."""
        for start in progress(range(0, len(self.x), 32 * step), "Level probabilities"):
            yield self.above(slice(start, start + 32 * step), step)


def between_cuts(above: NDArray) -> Floats:
    """Turn the chances of lying above each cut into the chances of each level, along the first axis."""
    return np.diff(above, axis=0, prepend=0, append=1).clip(0)


def interval(rising: NDArray, estimates: pd.Series, mass: float) -> pd.DataFrame:
    """The central interval of each sorted row of draws, widened where needed to hold its estimate.

    An estimate can lie outside its draws. For example, a filled gap is a typical value, so it passes fewer
    fully measured samples than a drawn one does.
    """
    if not 0 < mass < 1:
        raise ValueError(f"The `mass` of an interval must be between 0 and 1, such as 0.9; got {mass!r}.")
    tail = round((1 - mass) / 2 * (rising.shape[1] - 1))
    low, high = np.minimum(estimates, rising[:, tail]), np.maximum(estimates, rising[:, -1 - tail])
    return pd.DataFrame({"low": low, "high": high})
