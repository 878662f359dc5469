"""One scenario of the simulation study (Fleming et al. 2024, section 2.2): its data and its trials."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankwise.checks import check_choice, check_number
from rankwise.kernels import kernel
from rankwise.toxpi.genetic import climb_each
from rankwise.toxpi.inputs import LIMITS
from rankwise.toxpi.ordinal import fit_ordinal
from rankwise.toxpi.ranking import Floats, Ints, apportion, level_of_rank, weighted_scores

SHARES = {2: (0.35, 0.65), 3: (0.2, 0.3, 0.5), 4: (0.1, 0.2, 0.3, 0.4)}
DISTRIBUTIONS = ("normal", "gamma", "uniform", "mixed")
TRUE_WEIGHTS = ("equal", "dirichlet")
MAX_SAMPLES = 200_000


class Scenario(NamedTuple):
    """The five factors."""

    slices: int = 6
    references_per_slice: int = 6
    samples: int = 500
    levels: int = 3
    distribution: str = "normal"

    @property
    def sizes(self) -> Ints:
        """How many samples each level holds."""
        return apportion(SHARES[self.levels], self.samples)

    @property
    def drawn(self) -> Ints:
        """How many references a trial draws from each level."""
        return apportion(SHARES[self.levels], self.slices * self.references_per_slice)

    def checked(self) -> "Scenario":
        """This scenario with plain values, or a ValueError if it cannot be run."""
        plain = Scenario(
            check_number("slices", self.slices, 1, LIMITS["slices"]),
            check_number("references_per_slice", self.references_per_slice, 1),
            check_number("samples", self.samples, 2, MAX_SAMPLES),
            check_number("levels", self.levels, min(SHARES), max(SHARES)),
            str(check_choice("distribution", self.distribution, DISTRIBUTIONS)),
        )
        total = plain.slices * plain.references_per_slice
        asked = f"{plain.slices} slices at {plain.references_per_slice} a slice make {total} references"
        for level, (drawn, size) in enumerate(zip(plain.drawn, plain.sizes, strict=True), 1):
            if drawn > size:
                raise ValueError(
                    f"{asked}. Level {level} must give {drawn} of them, but holds only {size} of the "
                    f"{plain.samples} samples. Use fewer references or more samples."
                )
            if drawn < 1:
                raise ValueError(f"{asked}: none for level {level} of {plain.levels}. Use more references.")
        if total > LIMITS["references"]:
            raise ValueError(f"{asked}, and the limit is {LIMITS['references']:,}.")
        return plain

    def generator(self, seed: int, stream: int) -> np.random.Generator:
        """Random numbers that depend on the seed and the five factors, and on nothing else."""
        key = (*self[:4], DISTRIBUTIONS.index(self.distribution), stream)
        return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


@dataclass(frozen=True, eq=False)
class Simulation:
    """Simulated samples whose true weights are known. They are listed from true rank 1."""

    scenario: Scenario
    seed: int
    x: Floats
    true_weights: Floats

    @property
    def slices(self) -> pd.DataFrame:
        n, p = self.x.shape
        names = [f"sample {rank}" for rank in range(1, n + 1)]
        return pd.DataFrame(self.x, names, [f"slice {j}" for j in range(1, p + 1)], copy=True)

    @property
    def weights(self) -> pd.Series:
        return pd.Series(self.true_weights, self.slices.columns, name="weight", copy=True)

    @property
    def ranks(self) -> pd.Series:
        return pd.Series(np.arange(1, len(self.x) + 1), self.slices.index, name="rank")

    @property
    def levels(self) -> pd.Series:
        ranks = self.ranks
        return pd.Series(level_of_rank(ranks, self.scenario.sizes) + 1, ranks.index, name="level")

    @property
    def shares(self) -> tuple[float, ...]:
        return SHARES[self.scenario.levels]

    def references(self, trial: int = 0) -> pd.Series:
        """The references of one trial, with their true levels."""
        trial = check_number("trial", trial, 0)
        return self.levels.iloc[self.draw(trial, trial + 1)[0][0]]

    def draw(self, start: int, stop: int) -> tuple[Ints, Ints, NDArray[np.uint64]]:
        """For a run of trials: their references' rows, the levels of those (from 0), and the GA's seeds."""
        sizes, drawn = self.scenario.sizes, self.scenario.drawn
        levels = np.repeat(np.arange(len(sizes)), drawn)
        bits = self.scenario.generator(self.seed, 1).bit_generator
        # Each trial owns a stretch of the stream, so it does not matter how trials are shared out.
        bits.advance(start * (len(levels) + 1))  # type: ignore[attr-defined]
        words = bits.random_raw((stop - start, len(levels) + 1))
        rows = np.empty((stop - start, len(levels)), dtype=np.int64)
        _draw_rows(words, sizes, drawn, rows)
        return rows, levels, words[:, -1].copy()

    def errors(self, weights: Floats) -> Floats:
        """The rank error of each row of weights."""
        errors = np.empty(len(weights))
        _rank_errors(np.ascontiguousarray(self.x.T), weights, errors)
        return errors

    def ordinal_weights(self, rows: Ints, levels: Ints) -> Floats:
        """The weights of each trial. True levels follow the slices, so some coefficient is positive."""
        coefficients = fit_ordinal(self.x, rows, levels)[0]
        return coefficients / coefficients.sum(axis=1, keepdims=True)

    def run(self, start: int, stop: int, patience: int) -> Floats:
        """A row for each trial: the ordinal fit's error, the GA's error, and the fitness of each."""
        rows, levels, seeds = self.draw(start, stop)
        ordinal = self.ordinal_weights(rows, levels)
        ga, fitness = climb_each(self.x, rows, levels, self.scenario.sizes, ordinal, patience, seeds)
        before = self.errors(ordinal)
        after, moved = before.copy(), fitness[:, 1] < fitness[:, 0]
        after[moved] = self.errors(ga[moved])
        return np.column_stack([before, after, fitness])


def simulate(
    slices: int = 6,
    references_per_slice: int = 6,
    samples: int = 500,
    levels: int = 3,
    distribution: str = "normal",
    true_weights: str = "equal",
    seed: int = 0,
) -> Simulation:
    """Make the data of a scenario. `true_weights` is "equal", as in the paper, or one "dirichlet" draw."""
    scenario = Scenario(slices, references_per_slice, samples, levels, distribution).checked()
    equal = check_choice("true_weights", true_weights, TRUE_WEIGHTS) == "equal"
    # Scenarios that differ only in references or levels share their slices, so those comparisons are paired.
    rng = scenario._replace(references_per_slice=0, levels=0).generator(check_number("seed", seed, 0), 0)
    draws: dict[str, Callable[[int], Floats]]
    draws = {"normal": rng.standard_normal, "gamma": rng.standard_exponential, "uniform": rng.random}
    kinds = [DISTRIBUTIONS[j % 3] if distribution == "mixed" else distribution for j in range(slices)]
    columns = np.array([draws[kind](samples) for kind in kinds])  # scaling removes the normal's mean of 10
    columns -= columns.min(axis=1, keepdims=True)
    columns /= columns.max(axis=1, keepdims=True)
    weights = np.full(slices, 1 / slices) if equal else scenario.generator(seed, 2).dirichlet(np.ones(slices))
    order = np.argsort(-weighted_scores(columns.T, weights))
    return Simulation(scenario, seed, columns.take(order, axis=1).T, weights)


@kernel
def _draw_rows(words: NDArray[np.uint64], sizes: Ints, drawn: Ints, rows: Ints) -> None:
    """Draw from each level without replacement, by Floyd's method: one random word for each reference."""
    taken_in = np.zeros(sizes.sum(), np.int64)
    for trial in range(len(rows)):
        k, top = 0, np.int64(0)
        for level in range(len(sizes)):
            for last in range(sizes[level] - drawn[level], sizes[level]):
                row = top + np.int64(words[trial, k] % np.uint64(last + 1))
                if taken_in[row] == trial + 1:
                    row = top + last
                taken_in[row], rows[trial, k] = trial + 1, row
                k += 1
            top += sizes[level]


@kernel
def _rank_errors(columns: Floats, weights: Floats, errors: Floats) -> None:
    """Sample i has true rank i + 1. Simulated scores are smooth and untied, so buckets nearly sort them."""
    n = columns.shape[1]
    scores, bucket = np.empty(n), np.empty(n, np.uint32)
    order, ends = np.empty(n, np.uint32), np.empty(4 * n + 2, np.uint32)
    for t in range(len(weights)):
        for i in range(n):
            scores[i] = 0.0
        for j in range(len(columns)):
            weight, column = weights[t, j], columns[j]
            for i in range(n):
                scores[i] += weight * column[i]
        low = high = scores[0]
        for i in range(n):
            low = scores[i] if scores[i] < low else low
            high = scores[i] if scores[i] > high else high
        scale = 4 * n / (high - low + 1e-12)
        for b in range(len(ends)):
            ends[b] = 0
        for i in range(n):
            bucket[i] = np.uint32((high - scores[i]) * scale)
        for i in range(n):
            ends[bucket[i]] += 1
        total = 0
        for b in range(len(ends)):
            total, ends[b] = total + ends[b], total
        for i in range(n):
            order[ends[bucket[i]]] = i
            ends[bucket[i]] += 1
        for k in range(1, n):
            sample = order[k]
            while k > 0 and scores[order[k - 1]] < scores[sample]:
                order[k] = order[k - 1]
                k -= 1
            order[k] = sample
        distance = np.int64(0)
        for k in range(n):
            distance += abs(np.int64(order[k]) - k)
        errors[t] = distance / (n * n)
