"""`fit_weights`: ToxPi slice weights from what is known about a few samples, and about the weights."""

import math
import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rankwise.checks import check_choice, check_number, listing
from rankwise.kernels.toxpi import genetic
from rankwise.kernels.toxpi.ordinal import fit_ordinal
from rankwise.kernels.toxpi.posterior import Chains, standard_error
from rankwise.runs import progress
from rankwise.threads import one_blas_thread
from rankwise.toxpi import inputs
from rankwise.toxpi.inputs import Problem, References, Shares
from rankwise.toxpi.posterior import DRAWS, GOOD_RHAT, Posterior, Scorer
from rankwise.toxpi.ranking import Floats, Ints, Weights, check_weights, rank_scores, weighted_scores

MAX_PATIENCE = 1_000_000
MAX_GA_SIZE = 2_000_000_000  # samples times references: the comparisons that one fitness may need
MAX_STATED_GAPS = 100_000  # in the samples that statements name; each step of the chains visits them all
FIRMNESS, MAX_FIRMNESS = 5.0, 1e6
LEAST_CONCENTRATION = 0.1  # lets evidence revive a prior weight of 0
LEAST_SWEEPS, GOOD_ERROR = 1400, 0.01  # so that weights have two digits
ROUGH_GOAL = 600, 1.15, 1.0  # sweeps, R-hat and error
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


@dataclass(frozen=True, eq=False)
class Settings:
    """The checked arguments of `fit_weights` that say how to fit."""

    method: str
    patience: int
    ties: str
    seed: int
    bounds: Floats  # a row a slice: low, high
    prior: Floats | None  # weights that sum to 1
    firmness: float


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """Fitted weights with the scores and ranks that they give. Rank 1 is the highest score."""

    problem: Problem
    settings: Settings
    weights: pd.Series
    scores: pd.Series
    ranks: pd.Series
    coefficients: Floats | None = None  # this and the next two are the ordinal fit's, where the GA starts
    thresholds: Floats | None = None
    log_likelihood: float | None = None
    steps: Floats | None = None  # the array behind `path`
    posterior: Posterior | None = None

    def __repr__(self) -> str:
        weights = ", ".join(f"{name}: {weight:.{self.digits}f}" for name, weight in self.weights.items())
        return f"Fit(method={self.method!r}, fitness={self.fitness}, weights={{{weights}}})"

    @property
    def method(self) -> str:
        return self.settings.method

    @property
    def gaps(self) -> str:
        return self.problem.measured.gaps

    @property
    def level_names(self) -> tuple[Hashable, ...]:
        return self.problem.level_names

    @property
    def shares(self) -> tuple[float, ...] | None:
        return self.problem.shares

    @cached_property
    def slices(self) -> pd.DataFrame:
        return pd.DataFrame(self.problem.measured.values, self.scores.index, self.weights.index, copy=True)

    @cached_property
    def filled(self) -> pd.DataFrame:
        """The slices with each gap at the value that its score counts on."""
        return pd.DataFrame(self.problem.x, self.scores.index, self.weights.index, copy=True)

    @cached_property
    def references(self) -> pd.Series:
        names = [self.level_names[level] for level in self.problem.levels]
        return pd.Series(names, self.problem.samples[self.problem.rows], name="level")

    @property
    def above(self) -> list[tuple]:
        return [tuple(self.problem.samples[pair]) for pair in self.problem.pairs]

    @property
    def prior_weights(self) -> pd.Series:
        """The weights before any evidence: those given, or else equal ones."""
        return check_weights(self.settings.prior, self.weights.index)

    @property
    def converged(self) -> bool:
        """Whether the posterior's chains agree."""
        return self.sampled().converged

    @property
    def digits(self) -> int:
        """The decimals of a weight that are worth printing: past them, another seed gives other digits."""
        if self.posterior is None:
            return 3
        return max(1, math.floor(-math.log10(max(self.posterior.error, 1e-4))))

    @property
    def path(self) -> pd.DataFrame:
        """The GA's weights at the start and after each child that it kept, indexed by step and fitness."""
        if self.steps is None:
            raise ValueError(f"Only method='ga' has a path; this fit used {self.method!r}.")
        index = pd.MultiIndex.from_arrays(
            [self.steps[:, 0].astype(int), self.steps[:, 1]], names=["step", "fitness"]
        )
        return pd.DataFrame(self.steps[:, 2:], index, self.problem.slice_names)

    @cached_property
    def fitness(self) -> float | None:
        """How far the references fall outside their levels; None without shares."""
        return None if self.shares is None else float(self.fitness_of(self.weights))

    def fitness_of(self, weights: ArrayLike) -> Floats:
        """The fitness of other weights on this fit's references: one value for each row of `weights`."""
        problem, n_slices = self.problem, len(self.weights)
        if problem.sizes is None:
            raise ValueError("Fitness needs shares; give them to fit_weights.")
        if isinstance(weights, pd.Series | pd.DataFrame):
            weights = weights[problem.slice_names]
        table = np.asarray(weights, dtype=float)
        if table.shape[-1:] != (n_slices,) or not (np.isfinite(table) & (table >= 0)).all():
            raise ValueError(f"weights must be {n_slices} numbers, none negative; got {weights!r}.")
        rows, first = table.reshape(-1, n_slices), self.settings.ties == "first"
        found = genetic.fitness_of(problem.x, problem.rows, problem.levels, problem.sizes, rows, first)
        return found.reshape(table.shape[:-1])[()]

    def weight_interval(self, mass: float = 0.9) -> pd.DataFrame:
        """The central posterior interval of each weight."""
        return pd.DataFrame(self.sampled().weight_interval(mass), self.weights.index, ["low", "high"])

    def rank_interval(self, mass: float = 0.9) -> pd.DataFrame:
        """The central posterior interval of each sample's rank."""
        return pd.DataFrame(self.sampled().rank_interval(mass), self.ranks.index, ["low", "high"])

    def level_probabilities(self) -> pd.DataFrame:
        """Each sample's posterior probability of each level. Without levels it has no columns."""
        chances = self.sampled().level_probabilities()[:, : len(self.level_names)]
        return pd.DataFrame(chances, self.ranks.index, list(self.level_names))

    def scorer(self) -> Scorer:
        """What it takes to score new samples against this fit."""
        return Scorer.of(self.problem.measured, self.weights, self.posterior, self.level_names)

    def sampled(self) -> Posterior:
        """The posterior's draws, or a ValueError if this fit has none."""
        if self.posterior is None:
            raise ValueError(f"Uncertainty needs method='posterior'; this fit used {self.method!r}.")
        return self.posterior


@one_blas_thread()
def fit_weights(
    slices: pd.DataFrame,
    references: References | None = None,
    shares: Shares | None = None,
    method: str = "posterior",
    patience: int = 500,
    ties: str = "average",
    seed: int = 0,
    levels: Sequence[Hashable] | None = None,
    above: Iterable[Any] | None = None,
    bounds: Mapping[Any, Any] | None = None,
    prior_weights: Weights | None = None,
    firmness: float | None = None,
    gaps: str = "unknown",
    doubt: pd.DataFrame | None = None,
) -> Fit:
    """Find slice weights that put the references in their levels (Fleming et al. 2024).

    slices: scores in [0, 1], a row a sample. NaN is a gap.
    references: sample -> level. 1 is the highest; unfamiliar words need `levels`, from the highest.
    shares: the fraction of all samples expected in each level. Only "ga" needs them.
    method: "ordinal" regression, the "ga" that refines it, or the "posterior" mean with intervals.
    patience: the GA stops after this many children in a row that are no fitter.
    ties: tied scores share their "average" rank, or the "first" row comes first, as in the paper.
    above: pairs (A, B) in which A is of more concern than B.
    bounds: slice -> (low, high), limits on its weight.
    prior_weights: where the fit starts, and stays without evidence. `firmness` is how hard it is to move.
    gaps: a gap is "unknown", or scores "zero" as in the ToxPi GUI.
    doubt: like `slices`, the standard deviation of scores that rest on only some of their inputs.
    """
    check_choice("method", method, ("ordinal", "ga", "posterior"))
    check_choice("ties", ties, ("average", "first"))
    patience, seed = check_number("patience", patience, 0, MAX_PATIENCE), check_number("seed", seed, 0)
    if isinstance(slices, pd.DataFrame):
        inputs.check_limit("samples", len(slices), "Fit on a random part, and apply the weights to all.")
        inputs.check_limit(
            "slices", slices.shape[1], "Merge related slices, or check that a row is a sample."
        )
    measured = inputs.check_slices(slices, gaps, doubt)
    problem = inputs.check_problem(slices, measured, references, shares, levels, above)
    prior = None if prior_weights is None else check_weights(prior_weights, slices.columns, "prior_weights")
    if firmness is not None and prior is None:
        raise ValueError("firmness says how firmly prior_weights are held; give those too, or leave it out.")
    firmness = check_number("firmness", FIRMNESS if firmness is None else firmness, 1, MAX_FIRMNESS, False)
    limits = inputs.check_bounds(bounds, slices.columns)
    settings = Settings(
        method, patience, ties, seed, limits, None if prior is None else prior.to_numpy(), firmness
    )
    _check_evidence(problem, settings, bool(bounds))

    weights, details = solve(problem, settings)
    scores = weighted_scores(problem.x, weights)
    fit = Fit(
        problem,
        settings,
        pd.Series(weights, problem.slice_names, name="weight", copy=True),
        pd.Series(scores, problem.samples, name="score", copy=False),
        pd.Series(rank_scores(scores, ties), problem.samples, name="rank", copy=False),
        **details,
    )
    fit.weights.attrs["gaps"] = gaps  # so that a model given these weights ranks as the fit does
    if fit.posterior is not None and not fit.converged:
        warnings.warn(NOT_CONVERGED, ConvergenceWarning, stacklevel=2)
    if seems_reversed(problem):
        warnings.warn(REVERSED, stacklevel=2)
    if fit.posterior is None and unmeasured_note(problem):  # there is no interval to show it
        warnings.warn(unmeasured_note(problem), stacklevel=2)
    return fit


def _check_evidence(problem: Problem, settings: Settings, bounded: bool) -> None:
    """Refuse what the method cannot honour, and evidence that no weights could use."""
    stated = {"above": len(problem.pairs) > 0, "bounds": bounded, "prior_weights": settings.prior is not None}
    further = [name for name, given in stated.items() if given]
    if further and settings.method != "posterior":
        raise ValueError(
            f"method={settings.method!r} cannot honour {listing(further)}; use method='posterior'."
        )
    two_levels = len(set(problem.levels.tolist())) > 1
    if not (two_levels or further):
        have = "The references have one level only" if len(problem.rows) else "There are no references"
        raise ValueError(f"{have}. Weights need references from at least two levels, or comparisons.")
    if settings.method == "ga" and problem.sizes is None:
        raise ValueError("method='ga' needs shares: the fraction of all samples expected in each level.")
    if settings.method == "ga" and len(problem.x) * len(problem.rows) > MAX_GA_SIZE:
        raise ValueError(
            f"{len(problem.x):,} samples times {len(problem.rows):,} references is past the GA's limit of "
            f"{MAX_GA_SIZE:,}. With so many references, use method='ordinal'."
        )
    if settings.method == "posterior":
        n_gaps = problem.measured.missing.sum(axis=1)[np.r_[problem.rows, problem.pairs.ravel()]].sum()
        if n_gaps > MAX_STATED_GAPS:
            raise ValueError(
                f"The references and comparisons have {n_gaps:,} gaps, and the limit is {MAX_STATED_GAPS:,}. "
                "Use a random part of them."
            )
        if (
            two_levels
            and not stated["above"]
            and level_trends(problem.x[problem.rows], problem.levels).max() <= 0
        ):
            raise _reversed(problem, "No slice rises with the references' level")


def solve(problem: Problem, settings: Settings, rough: bool = False) -> tuple[Floats, dict[str, Any]]:
    """The weights, and the method's own parts of a Fit. `rough` chains are short, for a check's refits."""
    if settings.method == "posterior":
        posterior = _sample(problem, settings, rough)
        return posterior.draws.mean(axis=0).clip(*settings.bounds.T), {"posterior": posterior}
    (b,), (a,), (log_likelihood,) = fit_ordinal(problem.x, problem.rows[None], problem.levels)
    if not b.sum() > 1e-6:
        raise _reversed(problem, "Every ordinal coefficient is 0")
    details = {"coefficients": b, "thresholds": a, "log_likelihood": float(log_likelihood)}
    if settings.method == "ordinal" or problem.sizes is None:
        return b / b.sum(), details
    steps = genetic.evolve(
        problem.x,
        problem.rows,
        problem.levels,
        problem.sizes,
        start=b / b.sum(),
        patience=settings.patience,
        rng=np.random.default_rng(settings.seed),
        first=settings.ties == "first",
        progress=partial(progress, label="Genetic algorithm"),
    )
    return steps[-1, 2:], details | {"steps": steps}


def _sample(problem: Problem, settings: Settings, rough: bool) -> Posterior:
    prior = settings.prior
    if prior is not None:
        prior = np.maximum(settings.firmness * len(prior) * prior, LEAST_CONCENTRATION)
    chains = Chains(
        problem.x,
        problem.measured.errors,
        problem.rows,
        problem.levels,
        len(problem.level_names),
        problem.sizes,
        problem.pairs,
        prior,
        settings.bounds,
        np.random.default_rng(settings.seed),
    )
    goal = ROUGH_GOAL if rough else (LEAST_SWEEPS, GOOD_RHAT, GOOD_ERROR)
    history, rhat, sweeps = chains.converge(*goal, partial(progress, label="Sampling weights"))
    states = history.reshape(-1, history.shape[2])
    draws, cuts, noise, wrong = chains.unpack(states[np.linspace(0, len(states) - 1, DRAWS).astype(int)])
    spread, error = problem.measured.spread(draws), standard_error(chains.weights(history))
    return Posterior(problem.x, spread, draws, cuts, noise, wrong, rhat, sweeps, error)


def unmeasured_note(problem: Problem) -> str:
    """A sentence on the samples with nothing measured; empty if there are none."""
    empty = problem.measured.missing.all(axis=1)
    if not empty.any():
        return ""
    names = listing(problem.samples[empty])
    return (
        f"Nothing is measured for {names}. Such a sample is scored as a typical one, and could rank anywhere."
    )


def seems_reversed(problem: Problem) -> bool:
    """Whether references of higher levels have clearly lower scores under equal weights."""
    totals, levels = problem.x[problem.rows].sum(axis=1), problem.levels
    rising = totals @ (levels.sum() - len(levels) * levels) >= 0  # the usual case, settled cheaply
    return not rising and bool(level_trends(totals[:, None], levels)[0] < -2)


def level_trends(x: Floats, levels: Ints) -> Floats:
    """Each column's correlation with the height of the level, in standard errors; 0 if either is constant."""
    heights, x = (levels.mean() - levels) / (levels.std() + 1e-12), x - x[0]
    return (heights @ x / np.sqrt(len(x)) / (x.std(axis=0) + 1e-12)).round(9)


def _reversed(problem: Problem, symptom: str) -> ReversedLevels:
    return ReversedLevels(
        f"{symptom}: the levels seem reversed and run against the slices, or no slice tells them apart. "
        f"Level {str(problem.level_names[0])!r} must be the one with the highest scores; check the order."
    )
