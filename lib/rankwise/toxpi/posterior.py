"""What draws of the weights, and doubt about gaps, say of each sample. Nothing here needs numba."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankwise.kernels.toxpi.gaps import GapModel
from rankwise.runs import progress
from rankwise.toxpi.inputs import Measured, check_slices
from rankwise.toxpi.ranking import (
    Floats,
    Ints,
    Weights,
    check_weights,
    rank_among,
    rank_scores,
    weighted_scores,
)

DRAWS = 1000
GOOD_RHAT = 1.03
RANK_CELLS = 30_000_000  # ranks held at once; past 30,000 samples this thins the draws, to no fewer than 100
KEPT_SAMPLES = 5000  # of the fitted ones, among which a Scorer ranks new ones


@dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    """Draws from the posterior, a row each, and the samples they rank. Cuts and noise are in score units."""

    x: Floats  # with its gaps filled
    spread: Floats  # the standard deviation that its gaps give each sample's score
    draws: Floats
    cuts: Floats
    noise: Floats
    wrong: Floats  # the rate of statements made at random
    rhat: float = 1.0  # the worst weight's split R-hat
    sweeps: int = 0
    error: float = 0.0  # the worst weight's standard error between seeds

    @property
    def converged(self) -> bool:
        return self.rhat < GOOD_RHAT

    def weight_interval(self, mass: float = 0.9) -> Floats:
        return np.quantile(self.draws, _tails(mass), axis=0).T

    def rank_interval(self, mass: float = 0.9) -> Floats:
        return _central(self.sorted_ranks, mass)

    @cached_property
    def sorted_ranks(self) -> NDArray[np.float32]:
        """A row a sample: its rank under each draw of the weights and the gaps, from the best."""
        draws = self.draws[:: min(10, 1 + len(self.x) * DRAWS // RANK_CELLS)]
        ranks = np.empty((len(self.x), len(draws)), dtype=np.float32)
        for at, scores in enumerate(progress(self.drawn_scores(draws), "Rank intervals", len(draws))):
            ranks[:, at] = rank_scores(scores)
        ranks.sort(axis=1)
        return ranks

    def drawn_scores(self, draws: Floats) -> Iterator[Floats]:
        """All scores under each row of weights, with new luck in the gaps each time."""
        rng, gappy = np.random.default_rng(0), np.flatnonzero(self.spread)
        for weights in draws:
            scores = self.x @ weights
            scores[gappy] += self.spread[gappy] * rng.standard_normal(len(gappy))
            yield scores

    def level_probabilities(self) -> Floats:
        above = np.hstack([block.mean(axis=2, dtype=float) for block in self.above_in_blocks()])
        return np.diff(above, axis=0, prepend=0, append=1).clip(0).T

    def level_shares(self) -> Floats:
        """The share of the samples whose scores, gaps drawn, fall in each level."""
        scores = next(self.drawn_scores(self.draws.mean(axis=0, keepdims=True)))
        return np.diff((scores[:, None] > self.cuts.mean(axis=0)).mean(axis=0), prepend=0, append=1)

    def chances(self, row: int) -> Floats:
        """One sample's chance of each level (a row) under each draw (a column)."""
        return np.diff(self.above(np.array([row]))[:, 0], axis=0, prepend=0, append=1).clip(0)

    def above(self, rows: Ints | slice) -> NDArray[np.float32]:
        """The chance of lying above each cut (first axis) for some samples (second) in each draw (third)."""
        # In place and in single precision, since this runs over every sample and draw.
        z = (self.x[rows] @ self.draws.T - self.cuts.T[:, None]).astype(np.float32, order="C")
        variance = np.add(self.noise**2, self.spread[rows, None] ** 2, dtype=np.float32)
        z /= 2 * np.sqrt(z * z + variance)
        z += 0.5
        return z

    def above_in_blocks(self) -> Iterator[NDArray[np.float32]]:
        """`above` for all samples, in blocks that fit the processor's cache."""
        for start in progress(range(0, len(self.x), 32), "Level probabilities"):
            yield self.above(slice(start, start + 32))


@dataclass(frozen=True, eq=False, repr=False)
class Scorer:
    """A fit, frozen: it scores a new sample the same alone as among others."""

    weights: pd.Series
    level_names: tuple[Hashable, ...]
    gap_model: GapModel | None  # None if a gap scores 0
    ranking: Floats  # the fitted samples' scores, falling
    posterior: Posterior  # over an even part of those samples

    @classmethod
    def of(
        cls, measured: Measured, weights: pd.Series, posterior: Posterior | None, level_names: tuple
    ) -> Self:
        """With no posterior the weights count as certain, and intervals show only the doubt about gaps."""
        if posterior is None:
            draws, nothing, level_names = np.tile(weights, (DRAWS // 5, 1)), np.zeros(DRAWS // 5), ()
            posterior = Posterior(
                measured.filled, measured.spread(draws), draws, draws[:, :0], nothing, nothing
            )
        scores = weighted_scores(measured.filled, weights.to_numpy())
        order = np.argsort(-scores, kind="stable")
        kept = order[np.linspace(0, len(order) - 1, min(len(order), KEPT_SAMPLES)).round().astype(int)]
        part = replace(posterior, x=posterior.x[kept], spread=posterior.spread[kept])
        return cls(weights, level_names, measured.gap_model, scores[order], part)

    @classmethod
    def of_weights(
        cls, slices: pd.DataFrame, weights: Weights, gaps: str = "unknown", doubt: pd.DataFrame | None = None
    ) -> Self:
        """Freeze given weights, such as a published model's."""
        return cls.of(check_slices(slices, gaps, doubt), check_weights(weights, slices.columns), None, ())

    @property
    def gaps(self) -> str:
        return "zero" if self.gap_model is None else "unknown"

    @property
    def holds(self) -> str:
        return (
            f"It holds the scores of the {len(self.ranking):,} fitted samples and the slice scores of "
            f"{len(self.posterior.x):,} of them, in order of rank and without their names or labels."
        )

    def score(
        self, slices: pd.DataFrame, doubt: pd.DataFrame | None = None, mass: float = 0.9
    ) -> pd.DataFrame:
        """Each sample's score, its place among the fitted samples, intervals and level probabilities."""
        values = slices[self.weights.index].to_numpy(float)
        deviations = None if doubt is None else doubt.reindex_like(slices)[self.weights.index].to_numpy(float)
        measured = Measured(values, self.gaps, deviations, self.gap_model)
        new = replace(self.posterior, x=measured.filled, spread=measured.spread(self.posterior.draws))
        scores = weighted_scores(new.x, self.weights.to_numpy())
        table = pd.DataFrame({"score": scores, "rank": rank_among(scores, self.ranking)}, slices.index)
        starts = progress(range(0, len(values), KEPT_SAMPLES), "Intervals")
        intervals = np.vstack([self._intervals(new, slice(at, at + KEPT_SAMPLES), mass) for at in starts])
        table[["score low", "score high"]] = intervals[:, :2].clip(
            np.minimum(0, new.x.min(axis=1, keepdims=True)), np.maximum(1, new.x.max(axis=1, keepdims=True))
        )
        table["rank low"] = np.minimum(intervals[:, 2], table["rank"])
        table["rank high"] = np.maximum(intervals[:, 3], table["rank"])
        if self.level_names:
            table[[f"P({name})" for name in self.level_names]] = new.level_probabilities()
        return table

    def _intervals(self, new: Posterior, rows: slice, mass: float) -> Floats:
        draws = new.draws[:: 1 + len(self.posterior.x) // 1500]  # each costs a sort of the fitted samples
        luck = np.random.default_rng(1).standard_normal(len(draws))  # the same for every new sample
        scores = new.x[rows] @ draws.T + np.outer(new.spread[rows], luck)
        ranks = np.empty_like(scores)
        for at, fitted in enumerate(self.posterior.drawn_scores(draws)):
            ranks[:, at] = rank_among(scores[:, at], -np.sort(-fitted))
        ranks = 1 + (ranks - 1) * len(self.ranking) / len(self.posterior.x)
        return np.hstack([_central(np.sort(scores), mass), _central(np.sort(ranks), mass)])

    def to_dict(self) -> dict[str, Any]:
        """Plain lists and numbers, for JSON."""
        arrays = {"weights": self.weights, "ranking": self.ranking}
        arrays |= {
            name: getattr(self.posterior, name) for name in ("x", "spread", "draws", "cuts", "noise", "wrong")
        }
        if self.gap_model is not None:
            arrays |= {f"gap_{name}": array for name, array in self.gap_model._asdict().items()}
        names = {"slices": self.weights.index.tolist(), "levels": pd.Index(self.level_names).tolist()}
        return names | {"gaps": self.gaps} | {name: array.tolist() for name, array in arrays.items()}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        """The inverse of `to_dict`. A part that is absent or has the wrong shape is a ValueError."""

        def array(name: str, *shape: int) -> Any:
            values = np.array(stored[name], dtype=float)
            if values.shape != shape or not np.isfinite(values).all() or shape[0] == 0:
                raise ValueError(f"its part {name!r} is damaged")
            return values

        try:
            p, n, count = len(stored["slices"]), len(stored["x"]), len(stored["draws"])
            samples = array("x", n, p), array("spread", n)
            draws = array("draws", count, p), array("cuts", count, max(len(stored["levels"]) - 1, 0))
            posterior = Posterior(*samples, *draws, array("noise", count), array("wrong", count))
            gap_model = None
            if stored["gaps"] != "zero":
                knots = p, len(stored["gap_values"][0])
                maps = array("gap_values", *knots), array("gap_scores", *knots)
                gap_model = GapModel(*maps, array("gap_mean", p), array("gap_covariance", p, p))
                np.linalg.cholesky(gap_model.covariance)  # a ValueError unless it can be a covariance
            weights = pd.Series(array("weights", p), stored["slices"], name="weight")
            ranking = array("ranking", len(stored["ranking"]))
            return cls(weights, tuple(stored["levels"]), gap_model, ranking, posterior)
        except (LookupError, TypeError) as error:
            raise ValueError(f"a part is absent or of the wrong kind ({error})") from None


def _tails(mass: float) -> Floats:
    if not 0 < mass < 1:
        raise ValueError(f"An interval's mass must be between 0 and 1, such as 0.9; got {mass!r}.")
    return np.array([1 - mass, 1 + mass]) / 2


def _central(rising: NDArray, mass: float) -> Floats:
    """The central interval of each sorted row."""
    return rising[:, np.round(_tails(mass) * (rising.shape[1] - 1)).astype(int)].astype(float)
