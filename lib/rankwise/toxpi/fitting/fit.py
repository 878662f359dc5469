"""`fit_weights`: slice weights from what is known about a few samples, and about the weights."""

import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rankwise.checks import check_choice, check_number, listing
from rankwise.kernels import Floats
from rankwise.kernels.toxpi import genetic, ordinal
from rankwise.kernels.toxpi.posterior import THIN, Chains, precision
from rankwise.runs import progress
from rankwise.threads import one_blas_thread
from rankwise.toxpi.fitting.evidence import Evidence, References, Shares, check_bounds
from rankwise.toxpi.fitting.posterior import Posterior, interval
from rankwise.toxpi.model import Model
from rankwise.toxpi.ranking import Weights, check_weights, rank_scores

FIRMNESS = 5.0
LEAST_CONCENTRATION = 0.1  # lets evidence revive a prior weight of 0
DRAWS = 1000
GOOD_RHAT, GOOD_ERROR = 1.05, 0.002  # with this standard error, a weight has two decimals
LEAST_SWEEPS, SWEEPS = 1000, 40_000
MAX_SLICES, MAX_LEVELS = 100, 20  # the time and memory of a fit grow with the square of each
MAX_STATEMENTS = 100_000  # with their gaps; each step of the posterior's chains visits them all
MAX_GA_SIZE = 2_000_000_000  # samples times references: the comparisons that one fitness may need


class ReversedLevels(ValueError):
    """No weights can fit, because the levels run against every slice."""


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """The result of `fit_weights`: the fitted weights, and the scores and ranks that they give.

    Attributes
    ----------
    weights, scores, ranks : Series
        The weights sum to 1, and rank 1 is the highest score.
    model : Model
        The model with the fitted weights. Its `slices`, `filled` and `gaps` are also attributes of the fit.
    references, level_names, shares, above, prior_weights
        The checked evidence. The prior weights are equal if none were given.
    fitness : float or None
        How far the references fall outside their levels, where 0 is perfect. It needs shares.
    coefficients, thresholds, log_likelihood
        The ordinal regression, for the methods "ordinal" and "ga".
    path : DataFrame
        The weights of the GA at the start and after each child that it kept, indexed by step and fitness.
    posterior
        For the method "posterior": its 1,000 `draws` of the weights, the chains' `rhat`, and their `sweeps`.
    converged : bool
        Whether the posterior's chains agree with one another.
    digits : int
        How many decimals of a weight are printed. Another seed seldom changes the last by more than 1.

    Methods
    -------
    weight_interval(mass=0.9), rank_interval(mass=0.9)
        The posterior's central intervals, in the columns `low` and `high`.
    level_probabilities()
        Each sample's posterior probability of each level.
    fitness_of(weights)
        The fitness of other weights on the same references.

    Examples
    --------
    >>> from rankwise import toxpi
    >>> data = toxpi.simulate(slices=3, samples=100)
    >>> fit = toxpi.fit_weights(data.slices, data.references())
    >>> fit.converged, fit.rank_interval(0.9).shape
    (True, (100, 2))
    """

    model: Model
    evidence: Evidence
    bounds: Floats  # one row per slice: low, high
    prior_weights: pd.Series
    firmness: float | None  # None if no prior weights were given
    seed: int
    method: str = "posterior"
    solver: str = "newton"
    patience: int = 500
    ties: str = "average"
    sweeps: int = SWEEPS
    coefficients: Floats | None = None
    thresholds: Floats | None = None
    log_likelihood: float | None = None
    steps: Floats | None = None  # the array behind `path`
    posterior: Posterior | None = None

    def __repr__(self) -> str:
        weights = ", ".join(f"{name}: {weight:.{self.digits}f}" for name, weight in self.weights.items())
        return f"Fit(method={self.method!r}, fitness={self.fitness}, weights={{{weights}}})"

    @property
    def weights(self) -> pd.Series:
        return self.model.weights

    @property
    def scores(self) -> pd.Series:
        return self.model.scores

    @cached_property
    def ranks(self) -> pd.Series:
        return pd.Series(rank_scores(self.scores.to_numpy(), self.ties), self.scores.index, name="rank")

    @property
    def slices(self) -> pd.DataFrame:
        return self.model.slices

    @property
    def filled(self) -> pd.DataFrame:
        return self.model.filled

    @property
    def gaps(self) -> str:
        return self.model.gaps

    @property
    def level_names(self) -> tuple[Hashable, ...]:
        return self.evidence.level_names

    @property
    def shares(self) -> tuple[float, ...] | None:
        return self.evidence.shares

    @cached_property
    def references(self) -> pd.Series:
        names = [self.level_names[level] for level in self.evidence.levels]
        return pd.Series(names, self.slices.index[self.evidence.rows], name="level")

    @property
    def above(self) -> list[tuple]:
        return [tuple(self.slices.index[pair]) for pair in self.evidence.pairs]

    @property
    def converged(self) -> bool:
        return self.sampled().rhat < GOOD_RHAT

    @property
    def digits(self) -> int:
        error = self.posterior.error if self.posterior else 0
        return 1 + sum(4 * error < unit for unit in (0.01, 0.001))

    @property
    def path(self) -> pd.DataFrame:
        if self.steps is None:
            raise ValueError(f"Only the method 'ga' has a path; this fit used {self.method!r}.")
        table = pd.DataFrame(self.steps, columns=["step", "fitness", *self.weights.index])
        return table.astype({"step": int}).set_index(["step", "fitness"])

    @cached_property
    def fitness(self) -> float | None:
        return None if self.shares is None else float(self.fitness_of(self.weights))

    def fitness_of(self, weights: ArrayLike) -> Floats:
        """Return the fitness of other weights on this fit's references: one value per row of `weights`."""
        known, n_slices = self.evidence, len(self.weights)
        if known.sizes is None:
            raise ValueError("The fitness needs `shares`; give them to fit_weights.")
        if isinstance(weights, pd.Series | pd.DataFrame):
            weights = weights[self.weights.index]
        table = np.asarray(weights, dtype=float)
        if table.shape[-1:] != (n_slices,) or not (np.isfinite(table) & (table >= 0)).all():
            raise ValueError(f"`weights` must be {n_slices} numbers, none negative; got {weights!r}.")
        rows, first = table.reshape(-1, n_slices), self.ties == "first"
        found = genetic.fitness_of(self.model.x, known.rows, known.levels, known.sizes, rows, first)
        return found.reshape(table.shape[:-1])[()]

    def weight_interval(self, mass: float = 0.9) -> pd.DataFrame:
        """Return the central interval that holds a share `mass` of the draws of each weight.

        Its ends rest on few draws, so they vary more between seeds than the weights do.
        """
        return interval(np.sort(self.sampled().all_draws.T), self.weights, mass)

    def rank_interval(self, mass: float = 0.9) -> pd.DataFrame:
        """Return the central interval of each sample's rank. It always holds the sample's fitted rank."""
        return interval(self.sampled().sorted_ranks, self.ranks, mass)

    def level_probabilities(self) -> pd.DataFrame:
        """Return each sample's probability of each level. A fit without levels gives no columns."""
        chances = self.sampled().level_probabilities()[:, : len(self.level_names)]
        return pd.DataFrame(chances, self.slices.index, list(self.level_names))

    def sampled(self) -> Posterior:
        """Return the posterior, or raise a ValueError if this fit has none."""
        if self.posterior is None:
            raise ValueError(f"Uncertainty needs the `method` 'posterior'; this fit used {self.method!r}.")
        return self.posterior

    def cautions(self) -> list[str]:
        """List the reasons not to use this fit as it stands."""
        cautions = []
        if self.evidence.has_two_levels and self.evidence.trend(self.model.x.sum(axis=1)) < -2:
            cautions.append(_reversed(self))
        if self.posterior and not self.converged:
            cautions.append(
                "The chains did not converge, so the weights and intervals are rough. Merge related slices, "
                "check doubtful labels and shares, and compare a few seeds."
            )
        return cautions


def fit_weights(
    slices: pd.DataFrame | Model,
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
    gaps: str | None = None,
    doubt: pd.DataFrame | None = None,
    *,
    solver: str = "newton",
    sweeps: int = SWEEPS,
) -> Fit:
    """Find the slice weights that agree best with what you know, and rank every sample with them.

    The methods "ordinal" and "ga" are those of Fleming et al. (2024). The default, "posterior", averages
    over all the weights that fit. It gives intervals and allows for wrong labels, and it is the only method
    that can use `above`, `bounds` and `prior_weights`. Bounds always hold, but references and comparisons
    can be outvoted, and `unmet_statements` lists those that were.

    Parameters
    ----------
    slices : DataFrame or Model
        Scores from 0 to 1, with one row per sample and NaN for a gap. A Model also brings its rule for gaps,
        its `doubt` and, for the posterior, any weights of its own as the prior.
    references : Series or dict, optional
        The level of each reference sample. Level 1 is the highest. A level may have no references.
    shares : sequence or dict, optional
        The fraction of all samples in each level, from the highest or by name. Only "ga" needs them.
    method : {"posterior", "ordinal", "ga"}
        The posterior mean, ordinal regression, or the genetic algorithm that refines the regression.
    patience : int
        The GA stops after this many children in a row that are no fitter.
    ties : {"average", "first"}
        Tied scores share their average rank, or the first row comes first, as in the paper. Scores within
        1e-12 of each other are tied.
    seed : int
        The seed of the GA or of the posterior's chains.
    levels : sequence, optional
        The levels from the highest, such as ("severe", "mild", "safe"). Numbers and the words that
        `order_levels` knows need no list.
    above : list of pairs, optional
        Comparisons (A, B), in which sample A is of more concern than B. They can be used without references.
    bounds : dict, optional
        Limits (low, high) on some slices' weights, as fractions of the total. None leaves an end open, and
        equal ends fix a weight.
    prior_weights : sequence or dict, optional
        A weight for each slice, on any scale. The fit starts there, and stays there without evidence. A
        weight of 0 starts just above 0; use `bounds` to hold it there.
    firmness : float, optional
        How firmly the prior weights are held, from 1 to 1,000,000. Before any evidence, an average weight
        may vary by about 1 / sqrt(firmness) of itself. The default is 5.
    gaps : {"unknown", "zero"}, optional
        The rule for gaps, as `Model` explains it. It is "unknown" unless a Model says otherwise.
    doubt : DataFrame, optional
        The standard deviation of slice scores that rest on only some of their inputs.
    solver : {"newton", "ordinalNet"}
        How "ordinal" and "ga" solve the regression. "ordinalNet" takes the steps of the R package that the
        paper's authors used. The two differ when the references can be separated perfectly.
    sweeps : int
        The most sweeps that each of the posterior's chains may take, in rounds of 200. They stop sooner
        once the weights are known to two decimals. Fewer sweeps are quicker, and may give fewer `digits`.

    Returns
    -------
    Fit
        The weights, scores and ranks, with the posterior's intervals.

    Notes
    -----
    Levels that run against every slice are an error, and levels that run against the slices on the whole
    raise a warning. Both name the slices.

    The posterior carries what is unknown about gaps into its intervals, and trusts a reference with gaps
    less. A gap is taken to be like the measured values of similar samples, whatever the sample's label. So
    if an assay fails because a chemical is very toxic, the intervals are too narrow.

    Examples
    --------
    >>> from rankwise import toxpi
    >>> data = toxpi.simulate(slices=3, samples=200, true_weights="dirichlet")
    >>> fit = toxpi.fit_weights(data.slices, data.references(), shares=(0.2, 0.3, 0.5))
    >>> toxpi.rank_error(fit.ranks, data.ranks) < 0.05
    True
    >>> above = [("sample 20", "sample 90")]
    >>> fit = toxpi.fit_weights(data.slices, above=above, bounds={"slice 1": (0.1, 0.3)})
    >>> bool(0.1 < fit.weights["slice 1"] < 0.3)
    True
    """
    model = slices if isinstance(slices, Model) else Model.from_slices(slices, gaps=gaps or "unknown")
    if gaps not in (None, model.gaps):
        raise ValueError(f"This model's rule for `gaps` is {model.gaps!r}. Choose the rule when you read it.")
    if doubt is not None:
        if not (isinstance(doubt, pd.DataFrame) and set(doubt) <= set(model.slices)):
            raise ValueError("`doubt` must be a DataFrame with the rows and columns of the slices.")
        model = replace(
            model, doubt=doubt.reindex_like(model.slices).astype(float).where(model.slices.notna())
        )
    fit = prepare_fit(
        model,
        references,
        shares=shares,
        levels=levels,
        above=above,
        bounds=bounds,
        prior_weights=prior_weights,
        firmness=firmness,
        method=check_choice("method", method, ("posterior", "ordinal", "ga")),
        solver=check_choice("solver", solver, ordinal.SOLVERS),
        patience=check_number("patience", patience, 0),
        ties=check_choice("ties", ties, ("average", "first")),
        sweeps=check_number("sweeps", sweeps, 1),
        seed=seed,
    )
    fit = solved(fit)
    for caution in fit.cautions() + ([] if fit.posterior else unmeasured_notes(model)):
        warnings.warn(caution, stacklevel=2)
    return fit


def prepare_fit(
    model: Model,
    references: Any,
    *,
    shares: Any = None,
    levels: Any = None,
    above: Any = None,
    bounds: Any = None,
    prior_weights: Any = None,
    firmness: Any = None,
    seed: int = 0,
    **settings: Any,
) -> Fit:
    """Check the arguments of `fit_weights`, and return a Fit that is yet to be `solved`."""
    if prior_weights is None and model.weighted and settings.get("method") in (None, "posterior"):
        prior_weights = model.weights
    if prior_weights is not None:
        firmness = check_number("firmness", FIRMNESS if firmness is None else firmness, 1, 10**6, whole=False)
    elif firmness is not None:
        raise ValueError(
            "`firmness` says how firmly `prior_weights` are held. Give those too, or leave it out."
        )
    fit = Fit(
        model,
        Evidence.check(model.slices.index, references, shares, levels, above),
        check_bounds(bounds, model.slices.columns),
        check_weights(prior_weights, model.slices.columns, "prior_weights"),
        firmness,
        check_number("seed", seed, 0),
        **settings,
    )
    _check_method(fit, {"above": len(fit.evidence.pairs), "bounds": bounds, "prior_weights": firmness})
    return fit


def _check_method(fit: Fit, stated: dict[str, Any]) -> None:
    """Refuse evidence that the method cannot use, and sizes that it cannot handle."""
    known, model = fit.evidence, fit.model
    further = ", ".join(f"`{name}`" for name, given in stated.items() if given)
    if further and fit.method != "posterior":
        raise ValueError(f"The method {fit.method!r} cannot use {further}. Set `method` to 'posterior'.")
    if not (known.has_two_levels or further):
        have = "The references have one level only" if len(known.rows) else "There are no references"
        raise ValueError(f"{have}. A fit needs references of at least two levels, or comparisons.")
    _check_size("slices", len(model.weights), MAX_SLICES, "Merge related slices.")
    _check_size("levels", len(known.level_names), MAX_LEVELS, "Group them into a few.")
    if fit.method == "ga":
        if known.sizes is None:
            raise ValueError("The method 'ga' needs `shares`: the fraction of all samples in each level.")
        size = len(model.x) * len(known.rows)
        _check_size("pairs of a sample and a reference", size, MAX_GA_SIZE, "Set `method` to 'ordinal'.")
    if fit.method == "posterior":
        named = model.missing.to_numpy()[np.r_[known.rows, known.pairs.ravel()]]
        size = len(named) + int(np.count_nonzero(named))
        _check_size("samples and gaps in the statements", size, MAX_STATEMENTS, "Use a random part of them.")
        if known.has_two_levels and not len(known.pairs) and known.trends(model.x).max() <= 0:
            raise ReversedLevels(_reversed(fit))


def _check_size(what: str, count: int, limit: int, remedy: str) -> None:
    if count > limit:
        raise ValueError(f"There are {count:,} {what}, and the limit is {limit:,}. {remedy}")


@one_blas_thread()
def solved(fit: Fit) -> Fit:
    """Return the fit with its weights found."""
    weights, details = solve(fit)
    return replace(fit, model=fit.model.reweighted(weights), **details)


def solve(fit: Fit) -> tuple[Floats, dict[str, Any]]:
    """Run a fit's method on its evidence. Return the weights, and the fields that belong to the method."""
    known, x, rng = fit.evidence, fit.model.x, np.random.default_rng(fit.seed)
    if fit.method == "posterior":
        return _sample(fit, rng)
    (b,), (a,), (log_likelihood,) = ordinal.fit_ordinal(x, known.rows[None], known.levels, solver=fit.solver)
    if not b.sum() > 1e-6:
        raise ReversedLevels(_reversed(fit))
    details = {"coefficients": b, "thresholds": a, "log_likelihood": float(log_likelihood)}
    if fit.method == "ordinal" or known.sizes is None:
        return b / b.sum(), details
    steps = genetic.evolve(
        x,
        known.rows,
        known.levels,
        known.sizes,
        start=b / b.sum(),
        patience=fit.patience,
        rng=rng,
        first=fit.ties == "first",
        progress=partial(progress, label="Genetic algorithm"),
    )
    return steps[-1, 2:], details | {"steps": steps}


def _sample(fit: Fit, rng: np.random.Generator) -> tuple[Floats, dict[str, Any]]:
    known, model, prior = fit.evidence, fit.model, None
    if fit.firmness:
        prior = np.maximum(
            fit.firmness * len(fit.weights) * fit.prior_weights.to_numpy(), LEAST_CONCENTRATION
        )
    chains = Chains(model.x, model.errors, known, prior, fit.bounds, rng)
    history = chains.sample(fit.sweeps, _is_precise, partial(progress, label="Sampling weights"))
    weights, states = chains.weights(history), np.concatenate(history)
    draws, cuts, noise, wrong = chains.unpack(states[np.linspace(0, len(states) - 1, DRAWS).astype(int)])
    (rhat, error), sweeps, every = precision(weights), THIN * history.shape[1], np.concatenate(weights)
    posterior = Posterior(model.x, model.spread(draws), draws, cuts, noise, wrong, rhat, error, sweeps, every)
    return every.mean(axis=0).clip(*fit.bounds.T), {"posterior": posterior}


def _is_precise(weights: Floats) -> bool:
    rhat, error = precision(weights)
    return THIN * weights.shape[1] >= LEAST_SWEEPS and rhat < GOOD_RHAT and error < GOOD_ERROR


def unmeasured_notes(model: Model) -> list[str]:
    """Name the samples for which nothing is measured, if there are any and their gaps count as unknown."""
    empty = model.slices.index[np.isnan(model.slices.to_numpy()).all(axis=1)]
    note = (
        f"Nothing is measured for {listing(empty)}. Such a sample is scored as a typical one, and could "
        "rank anywhere."
    )
    return [note] if len(empty) and model.gaps == "unknown" else []


def _reversed(fit: Fit) -> str:
    against = fit.weights.index[fit.evidence.trends(fit.model.x) < 0]
    if against.empty:
        return "No slice tells the references' levels apart. Label samples whose measurements differ."
    return (
        f"The levels run against the slices {listing(against, 12)}: references of more concern have lower "
        "scores there. If low values are the worrying ones, as for an AC50 or an LD50, name those slices in "
        f"`lower_is_worse`. Otherwise, check that {str(fit.level_names[0])!r} is the level of most concern."
    )
