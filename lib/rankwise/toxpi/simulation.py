"""One scenario of the simulation study (Fleming et al. 2024, section 2.2): its data and its trials."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rankwise.checks import check_choice, check_number
from rankwise.kernels.toxpi import genetic
from rankwise.kernels.toxpi.ordinal import RIDGE, fit_ordinal
from rankwise.kernels.toxpi.simulation import draw_references, rank_errors
from rankwise.toxpi.inputs import LIMITS
from rankwise.toxpi.ranking import Floats, Ints, apportion, level_of_rank, weighted_scores

SHARES = {2: (0.35, 0.65), 3: (0.2, 0.3, 0.5), 4: (0.1, 0.2, 0.3, 0.4)}
DISTRIBUTIONS = ("normal", "gamma", "uniform", "mixed")
TRUE_WEIGHTS = ("equal", "dirichlet")
MAX_SAMPLES = 200_000
SLICE_STREAM, TRIAL_STREAM, WEIGHT_STREAM, SEARCH_STREAM = range(4)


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


class Trials(NamedTuple):
    """Each trial's references, their common levels (from 0), and its GA's place in the search stream."""

    rows: Ints
    levels: Ints
    places: list[int]


@dataclass(frozen=True, eq=False)
class Simulation:
    """Simulated samples whose true weights are known. They are listed from true rank 1."""

    scenario: Scenario
    seed: int
    x: Floats
    true_weights: Floats

    @cached_property
    def _names(self) -> pd.Index:
        return pd.Index([f"sample {rank}" for rank in range(1, len(self.x) + 1)])

    @property
    def slices(self) -> pd.DataFrame:
        return pd.DataFrame(self.x, self._names, self.weights.index, copy=True)

    @property
    def weights(self) -> pd.Series:
        names = [f"slice {j}" for j in range(1, self.scenario.slices + 1)]
        return pd.Series(self.true_weights, names, name="weight", copy=True)

    @property
    def ranks(self) -> pd.Series:
        return pd.Series(np.arange(1, len(self.x) + 1), self._names, name="rank")

    @property
    def levels(self) -> pd.Series:
        return pd.Series(level_of_rank(self.ranks, self.scenario.sizes) + 1, self._names, name="level")

    @property
    def shares(self) -> tuple[float, ...]:
        return SHARES[self.scenario.levels]

    def references(self, trial: int = 0) -> pd.Series:
        """The references of one trial, with their true levels."""
        trial = check_number("trial", trial, 0)
        rows, levels, _ = self.draw(trial, trial + 1)
        return pd.Series(levels + 1, self._names[rows[0]], name="level")

    def draw(self, start: int, stop: int) -> Trials:
        """Each trial owns a stretch of one random stream, so it does not matter how they are shared out."""
        sizes, drawn = self.scenario.sizes, self.scenario.drawn
        levels = np.repeat(np.arange(len(sizes)), drawn)
        bits: Any = self.scenario.generator(self.seed, TRIAL_STREAM).bit_generator
        words = bits.advance(start * (len(levels) + 1)).random_raw((stop - start, len(levels) + 1))
        rows = np.empty((stop - start, len(levels)), dtype=np.int64)
        draw_references(words, sizes, drawn, rows)
        return Trials(rows, levels, words[:, -1].tolist())

    def regress(self, trials: Trials, ridge: float = RIDGE) -> tuple[Floats, Floats]:
        """Each trial's ordinal weights and their fitness. Levels follow the slices, so not all are 0."""
        coefficients = fit_ordinal(self.x, trials.rows, trials.levels, ridge)[0]
        weights = coefficients / coefficients.sum(axis=1, keepdims=True)
        return weights, genetic.fitness_of(self.x, trials.rows, trials.levels, self.scenario.sizes, weights)

    def evolve(
        self, trials: Trials, weights: Floats, fitness: Floats, patience: int
    ) -> tuple[Floats, Floats]:
        """The weights and fitness at which the GA ends, from those of `regress`."""
        weights, fitness, sizes = weights.copy(), fitness.copy(), self.scenario.sizes
        rng: Any = self.scenario.generator(self.seed, SEARCH_STREAM)
        beginning = rng.bit_generator.state
        for at in np.flatnonzero(fitness) if patience else ():
            rng.bit_generator.state = beginning  # a new generator would cost more than most searches
            rng.bit_generator.advance(trials.places[at])
            path = genetic.evolve(self.x, trials.rows[at], trials.levels, sizes, weights[at], patience, rng)
            fitness[at], weights[at] = path[-1, 1], path[-1, 2:]
        return weights, fitness

    def run(self, start: int, stop: int, patience: int, ridge: float = RIDGE) -> Floats:
        """A row for each trial: the ordinal fit's error, the GA's error, and the fitness of each."""
        trials = self.draw(start, stop)
        ordinal, ordinal_fitness = self.regress(trials, ridge)
        ga, ga_fitness = self.evolve(trials, ordinal, ordinal_fitness, patience)
        ordinal_error = rank_errors(self.x, ordinal)
        ga_error, moved = ordinal_error.copy(), ga_fitness < ordinal_fitness
        ga_error[moved] = rank_errors(self.x, ga[moved])
        return np.column_stack([ordinal_error, ga_error, ordinal_fitness, ga_fitness])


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
    seed = check_number("seed", seed, 0)
    # Scenarios that differ only in references or levels share their slices, so those comparisons are paired.
    rng: Any = scenario._replace(references_per_slice=0, levels=0).generator(seed, SLICE_STREAM)
    draws = {"normal": rng.standard_normal, "gamma": rng.standard_exponential, "uniform": rng.random}
    kinds = [DISTRIBUTIONS[j % 3] if distribution == "mixed" else distribution for j in range(slices)]
    columns = np.array([draws[kind](samples) for kind in kinds])  # scaling removes the normal's mean of 10
    columns -= columns.min(axis=1, keepdims=True)
    columns /= columns.max(axis=1, keepdims=True)
    weights = np.full(slices, 1 / slices)
    if check_choice("true_weights", true_weights, TRUE_WEIGHTS) == "dirichlet":
        weights = scenario.generator(seed, WEIGHT_STREAM).dirichlet(np.ones(slices))
    order = np.argsort(-weighted_scores(columns.T, weights))
    return Simulation(scenario, seed, columns.take(order, axis=1).T, weights)
