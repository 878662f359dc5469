"""`fit_weights`: ToxPi slice weights from a few samples whose level is known."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rankwise.checks import check_choice, check_number
from rankwise.toxpi.genetic import climb, rank_fitness
from rankwise.toxpi.inputs import Problem, check_problem
from rankwise.toxpi.ordinal import fit_ordinal
from rankwise.toxpi.posterior import Posterior, sample_posterior
from rankwise.toxpi.ranking import Floats, Ints, rank_scores, weighted_scores

MAX_PATIENCE = 1_000_000
MAX_GA_SIZE = 2_000_000_000  # samples times references: the comparisons that one fitness may need
NOT_CONVERGED = (
    "The chains did not converge, so the weights and intervals are rough. "
    "Merge related slices, check doubtful labels and shares, and compare a few seeds."
)
REVERSED = (
    "The levels seem reversed: references of higher levels have lower slice scores on the whole. "
    "Level 1, or the first of `levels`, must be the one with the highest scores."
)


class ReversedLevels(ValueError):
    """No weights can fit, because the levels run against every slice."""


class ConvergenceWarning(UserWarning):
    """The posterior's chains still disagreed when their budget ran out."""


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """Fitted weights with the scores and ranks that they give. Rank 1 is the highest score."""

    method: str
    problem: Problem
    ties: str
    weights: pd.Series
    scores: pd.Series
    ranks: pd.Series
    fitness: float | None  # None without shares
    coefficients: Floats | None = None  # this and the next two are the ordinal fit's, where the GA starts
    thresholds: Floats | None = None
    log_likelihood: float | None = None
    steps: Floats | None = None  # the array behind `path`
    posterior: Posterior | None = None

    def __repr__(self) -> str:
        weights = ", ".join(f"{name}: {weight:.3f}" for name, weight in self.weights.items())
        return f"Fit(method={self.method!r}, fitness={self.fitness}, weights={{{weights}}})"

    @cached_property
    def slices(self) -> pd.DataFrame:
        return pd.DataFrame(self.problem.x, self.problem.samples, self.problem.slice_names, copy=True)

    @cached_property
    def references(self) -> pd.Series:
        names = [self.level_names[level] for level in self.problem.levels]
        return pd.Series(names, self.problem.samples[self.problem.rows], name="level")

    @property
    def level_names(self) -> tuple[Hashable, ...]:
        return self.problem.level_names

    @property
    def shares(self) -> tuple[float, ...] | None:
        return self.problem.shares

    @property
    def converged(self) -> bool:
        """Whether the posterior's chains agree."""
        return self.sampled().converged

    @property
    def path(self) -> pd.DataFrame:
        """The GA's weights at the start and after each child that it kept, indexed by step and fitness."""
        if self.steps is None:
            raise ValueError(f"Only method='ga' has a path; this fit used {self.method!r}.")
        index = pd.MultiIndex.from_arrays(
            [self.steps[:, 0].astype(int), self.steps[:, 1]], names=["step", "fitness"]
        )
        return pd.DataFrame(self.steps[:, 2:], index, self.problem.slice_names)

    def fitness_of(self, weights: ArrayLike) -> Floats:
        """The fitness of other weights on this fit's references: one value for each row of `weights`."""
        if self.problem.sizes is None:
            raise ValueError("Fitness needs shares; give them to fit_weights.")
        if isinstance(weights, pd.Series | pd.DataFrame):
            weights = weights[self.problem.slice_names]
        table, n_slices = np.asarray(weights, dtype=float), len(self.weights)
        if table.shape[-1:] != (n_slices,) or not (np.isfinite(table) & (table >= 0)).all():
            raise ValueError(f"weights must be {n_slices} numbers, none negative; got {weights!r}.")
        return np.apply_along_axis(lambda row: _apply(self.problem, row, self.ties)[2], -1, table)[()]

    def weight_interval(self, mass: float = 0.9) -> pd.DataFrame:
        """The central posterior interval of each weight."""
        return pd.DataFrame(self.sampled().weight_interval(mass), self.weights.index, ["low", "high"])

    def rank_interval(self, mass: float = 0.9) -> pd.DataFrame:
        """The central posterior interval of each sample's rank."""
        return pd.DataFrame(self.sampled().rank_interval(mass), self.ranks.index, ["low", "high"])

    def level_probabilities(self) -> pd.DataFrame:
        """Each sample's posterior probability of each level."""
        return pd.DataFrame(self.sampled().level_probabilities(), self.ranks.index, list(self.level_names))

    def sampled(self) -> Posterior:
        """The posterior's draws, or a ValueError if this fit has none."""
        if self.posterior is None:
            raise ValueError(f"Uncertainty needs method='posterior'; this fit used {self.method!r}.")
        return self.posterior


def fit_weights(
    slices: pd.DataFrame,
    references: pd.Series | Mapping[Any, Any],
    shares: Sequence[float] | None = None,
    method: str = "posterior",
    patience: int = 500,
    ties: str = "average",
    seed: int = 0,
    levels: Sequence[Hashable] | None = None,
) -> Fit:
    """Find slice weights that put the references in their levels (Fleming et al. 2024).

    slices: scores in [0, 1], a row a sample.
    references: sample -> level. 1 is the highest; words need `levels`, from the highest.
    shares: the fraction of all samples expected in each level. Only "ga" needs them.
    method: "ordinal" regression, the "ga" that refines it, or the "posterior" mean with intervals.
    patience: the GA stops after this many children in a row that are no fitter.
    ties: tied scores share their "average" rank, or the "first" row comes first, as in the paper.
    """
    check_choice("method", method, ("ordinal", "ga", "posterior"))
    check_choice("ties", ties, ("average", "first"))
    patience, seed = check_number("patience", patience, 0, MAX_PATIENCE), check_number("seed", seed, 0)
    problem = check_problem(slices, references, shares, levels)
    x, rows, codes, sizes = problem.x, problem.rows, problem.levels, problem.sizes
    details: dict[str, Any]
    if method == "posterior":
        _check_direction(problem)
        details = {"posterior": sample_posterior(x, rows, codes, len(problem.level_names), sizes, seed)}
        weights = details["posterior"].weights
        if not details["posterior"].converged:
            warnings.warn(NOT_CONVERGED, ConvergenceWarning, stacklevel=2)
    else:
        weights, details = _ordinal(problem)
    if method == "ga":
        if sizes is None:
            raise ValueError("method='ga' needs shares: the fraction of all samples expected in each level.")
        if len(x) * len(rows) > MAX_GA_SIZE:
            raise ValueError(
                f"{len(x):,} samples times {len(rows):,} references is past the GA's limit of "
                f"{MAX_GA_SIZE:,}. With so many references, use method='ordinal'."
            )
        details["steps"] = climb(x, rows, codes, sizes, weights, patience, ties, seed)
        weights = details["steps"][-1, 2:]
    if seems_reversed(problem):
        warnings.warn(REVERSED, stacklevel=2)
    scores, ranks, fitness = _apply(problem, weights, ties)
    return Fit(
        method,
        problem,
        ties,
        pd.Series(weights, problem.slice_names, name="weight", copy=True),
        pd.Series(scores, problem.samples, name="score", copy=False),
        pd.Series(ranks, problem.samples, name="rank", copy=False),
        fitness,
        **details,
    )


def _ordinal(problem: Problem) -> tuple[Floats, dict[str, Any]]:
    (b,), (a,), (log_likelihood,) = fit_ordinal(problem.x, problem.rows[None], problem.levels)
    if not b.sum() > 1e-6:
        raise _reversed(problem, "Every ordinal coefficient is 0")
    return b / b.sum(), {"coefficients": b, "thresholds": a, "log_likelihood": float(log_likelihood)}


def _check_direction(problem: Problem) -> None:
    """No weights fit when every slice falls as the level rises, yet the posterior would return some."""
    if not level_trends(problem.x[problem.rows], problem.levels).max() > 0:
        raise _reversed(problem, "No slice rises with the references' level")


def seems_reversed(problem: Problem) -> bool:
    """Whether references of higher levels have clearly lower scores under equal weights."""
    totals, levels = problem.x[problem.rows].sum(axis=1), problem.levels
    rising = totals @ (levels.sum() / len(levels) - levels) >= 0  # the usual case, settled cheaply
    return not rising and bool(level_trends(totals[:, None], levels)[0] < -2)


def level_trends(x: Floats, levels: Ints) -> Floats:
    """Each column's correlation with the height of the level, in standard errors; 0 if it is constant."""
    heights, x = (levels.mean() - levels) / levels.std(), x - x[0]
    return (heights @ x / np.sqrt(len(x)) / (x.std(axis=0) + 1e-12)).round(9)


def _reversed(problem: Problem, symptom: str) -> ReversedLevels:
    return ReversedLevels(
        f"{symptom}: the levels seem reversed and run against the slices, or no slice tells them apart. "
        f"Level {str(problem.level_names[0])!r} must be the one with the highest scores; check the order."
    )


def _apply(problem: Problem, weights: Floats, ties: str) -> tuple[Floats, Floats, Any]:
    """The scores, ranks and fitness that some weights give."""
    scores = weighted_scores(problem.x, weights)
    ranks = rank_scores(scores, ties)
    if problem.sizes is None:
        return scores, ranks, None
    return scores, ranks, float(rank_fitness(ranks[problem.rows], problem.levels, problem.sizes).sum())
