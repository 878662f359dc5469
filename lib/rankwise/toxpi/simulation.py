"""One scenario of the simulation study (Fleming et al. 2024, section 2.2): its data and its references."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rankwise.checks import check_choice, check_number
from rankwise.kernels import Floats, Ints
from rankwise.kernels.toxpi.simulation import draw_references
from rankwise.toxpi.ranking import apportion, level_of_rank, weighted_scores

SHARES = {2: (0.35, 0.65), 3: (0.2, 0.3, 0.5), 4: (0.1, 0.2, 0.3, 0.4)}
DISTRIBUTIONS = ("normal", "gamma", "uniform", "mixed")
TRUE_WEIGHTS = ("equal", "dirichlet")
MAX_SLICES, MAX_SAMPLES = 100, 200_000  # one data set then takes 160 MB
SLICE_STREAM, TRIAL_STREAM, WEIGHT_STREAM, SEARCH_STREAM = range(4)


class Scenario(NamedTuple):
    """The five factors. With a seed, they decide every random number of a scenario."""

    slices: int
    references_per_slice: int
    samples: int
    levels: int
    distribution: str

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
            check_number("slices", self.slices, 1, MAX_SLICES),
            check_number("references_per_slice", self.references_per_slice, 1),
            check_number("samples", self.samples, 2, MAX_SAMPLES),
            check_number("levels", self.levels, 2, 4),
            str(check_choice("distribution", self.distribution, DISTRIBUTIONS)),
        )
        if plain.drawn.min() < 1 or (plain.drawn > plain.sizes).any():
            raise ValueError(
                f"The levels hold {plain.sizes.tolist()} samples and would give {plain.drawn.tolist()} "
                "references. Each level must give at least one reference, and no more than it holds. "
                "Change `references_per_slice` or `samples`."
            )
        return plain

    def key(self) -> tuple[int, ...]:
        """The factors as whole numbers."""
        return (*self[:4], DISTRIBUTIONS.index(self.distribution))

    def generator(self, seed: int, stream: int, skipped: int = 0) -> Any:
        """One of this scenario's streams of random numbers, without its first `skipped`."""
        bits = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(*self.key(), stream)))
        return np.random.Generator(bits.advance(skipped))

    def data(self, true_weights: str, seed: int) -> tuple[Floats, Floats]:
        """The slice scores, listed from true rank 1, and the true weights."""
        # Scenarios that differ only in references or levels share their slices, so that they compare well.
        rng = self._replace(references_per_slice=0, levels=0).generator(seed, SLICE_STREAM)
        draws = [rng.standard_normal, rng.standard_exponential, rng.random]  # in the order of DISTRIBUTIONS
        kinds = [DISTRIBUTIONS.index(self.distribution)] * self.slices
        if self.distribution == "mixed":
            kinds = rng.integers(len(draws), size=self.slices)
        columns = np.array([draws[kind](self.samples) for kind in kinds])
        columns -= columns.min(axis=1, keepdims=True)  # this also removes the paper's mean of 10
        columns /= columns.max(axis=1, keepdims=True)
        weights = np.full(self.slices, 1 / self.slices)
        if true_weights == "dirichlet":
            weights = self.generator(seed, WEIGHT_STREAM).dirichlet(np.ones(self.slices))
        return columns.take(np.argsort(-weighted_scores(columns.T, weights)), axis=1).T, weights

    def draw(self, seed: int, start: int, trials: int) -> tuple[Ints, Ints, list[int]]:
        """Each trial's references, the levels that they share (from 0), and a random number for its GA.

        Each trial has a fixed stretch of one random stream, so it does not matter which worker draws it.
        """
        levels = np.repeat(range(self.levels), self.drawn)
        stretch = len(levels) + 1
        numbers = self.generator(seed, TRIAL_STREAM, start * stretch).bit_generator.random_raw(
            (trials, stretch)
        )
        return draw_references(numbers, self.sizes, self.drawn), levels, numbers[:, -1].tolist()


@dataclass(frozen=True, eq=False)
class Simulation:
    """Simulated samples whose true weights are known. `simulate` makes one and describes its attributes."""

    scenario: Scenario
    seed: int
    slices: pd.DataFrame
    weights: pd.Series
    ranks: pd.Series
    levels: pd.Series
    shares: tuple[float, ...]

    def references(self, trial: int = 0) -> pd.Series:
        """The references of one trial with their true levels, drawn from each level in proportion."""
        rows = self.scenario.draw(self.seed, check_number("trial", trial, 0), 1)[0]
        return self.levels.take(rows[0])


def simulate(
    slices: int = 6,
    references_per_slice: int = 6,
    samples: int = 500,
    levels: int = 3,
    distribution: str = "normal",
    true_weights: str = "equal",
    seed: int = 0,
) -> Simulation:
    """Make one data set of the ToxPi paper's simulation study, in which the true weights are known.

    Parameters
    ----------
    slices, samples
        The size of the table of slice scores, up to 100 slices and 200,000 samples.
    references_per_slice
        Each trial draws `slices` times this many references.
    levels
        2, 3 or 4. From the highest, the levels hold 35 and 65 % of the samples; 20, 30 and 50 %; or 10, 20,
        30 and 40 %.
    distribution
        Each slice is drawn from a "normal", "gamma" or "uniform" distribution, and then scaled to run from
        0 to 1. "mixed" picks one of the three at random for each slice, as the authors did.
    true_weights
        "equal", as in the paper, or "dirichlet" for one draw from a flat Dirichlet distribution.
    seed
        Decides the data and the references of every trial.

    Returns
    -------
    Simulation
        `slices` is a DataFrame with one row per sample, listed from true rank 1. `weights`, `ranks` and
        `levels` are the truth, as Series. `shares` is the fraction of the samples in each level, and
        `scenario` holds the first five arguments. `references(trial=0)` gives the references of one trial
        with their true levels, drawn from each level in proportion to its share.

    Examples
    --------
    >>> from rankwise import toxpi
    >>> data = toxpi.simulate(slices=6, levels=3, true_weights="dirichlet")
    >>> data.references(trial=0).value_counts(sort=False).tolist()
    [7, 11, 18]
    >>> fit = toxpi.fit_weights(data.slices, data.references(trial=0), shares=data.shares, method="ga")
    >>> toxpi.rank_error(fit.ranks, data.ranks) < 0.1
    True
    """
    scenario = Scenario(slices, references_per_slice, samples, levels, distribution).checked()
    check_choice("true_weights", true_weights, TRUE_WEIGHTS)
    x, weights = scenario.data(true_weights, check_number("seed", seed, 0))
    ranks = pd.Series(range(1, samples + 1), name="rank").rename(lambda at: f"sample {at + 1}")
    named = pd.Series(weights, name="weight").rename(lambda at: f"slice {at + 1}")
    true_levels = pd.Series(level_of_rank(ranks, scenario.sizes) + 1, ranks.index, name="level")
    table = pd.DataFrame(x, ranks.index, named.index)
    return Simulation(scenario, seed, table, named, ranks, true_levels, SHARES[levels])
