"""`fit_weights`: slice weights from what is known about a few samples, and about the weights."""

import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rankwise.checks import check_choice, check_number, listing
from rankwise.kernels import Floats
from rankwise.kernels.toxpi import genetic, ordinal
from rankwise.kernels.toxpi.posterior import GOOD_RHAT, THIN, Chains, precision
from rankwise.runs import progress
from rankwise.threads import one_blas_thread
from rankwise.toxpi.fitting.evidence import Evidence, References, Shares
from rankwise.toxpi.fitting.posterior import Posterior, interval
from rankwise.toxpi.model import Model
from rankwise.toxpi.ranking import Weights, rank_scores

DRAWS, SWEEPS = 1000, 40_000
MAX_SLICES, MAX_LEVELS = 100, 20  # the time and memory of a fit grow with the square of each
MAX_STATEMENTS = 100_000  # with their gaps; each step of the posterior's chains visits them all
MAX_GA_SIZE = 2_000_000_000  # samples times references: the comparisons that one fitness may need


class ReversedLevels(ValueError):
    """No weights can fit, because the levels run against every slice."""


class Fit(Evidence):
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

    posterior: Posterior | None = None
    coefficients = thresholds = log_likelihood = steps = None  # `steps` is the array behind `path`

    def __init__(
        self,
        model: Model,
        references: Any,
        method: str = "posterior",
        seed: int = 0,
        sweeps: int = SWEEPS,
        solver: str = "newton",
        patience: int = 500,
        ties: str = "average",
        **statements: Any,
    ) -> None:
        """Check the arguments of `fit_weights`, which is quick. The results come from `solve`."""
        self.method = check_choice("method", method, ("posterior", "ordinal", "ga"))
        self.seed = check_number("seed", seed, 0)
        self.sweeps = check_number("sweeps", sweeps, 1)
        self.solver = check_choice("solver", solver, ordinal.SOLVERS)
        self.patience = check_number("patience", patience, 0)
        self.ties = check_choice("ties", ties, ("average", "first"))
        if method == "posterior" and model.weighted and statements.get("prior_weights") is None:
            statements["prior_weights"] = model.weights
        super().__init__(model, references, **statements)
        self._check_method(statements.get("bounds"))

    def _check_method(self, bounds: Any) -> None:
        """Refuse evidence that the method cannot use, and sizes that it cannot handle."""
        method, model = self.method, self.model
        stated = {"above": len(self.pairs), "bounds": bounds, "prior_weights": self.prior is not None}
        further = ", ".join(f"`{name}`" for name, given in stated.items() if given)
        if further and method != "posterior":
            raise ValueError(f"The method {method!r} cannot use {further}. Set `method` to 'posterior'.")
        if not (self.has_two_levels or further):
            have = "The references have one level only" if len(self.rows) else "There are no references"
            raise ValueError(f"{have}. A fit needs references of at least two levels, or comparisons.")
        _check_size("slices", len(model.weights), MAX_SLICES, "Merge related slices.")
        _check_size("levels", len(self.level_names), MAX_LEVELS, "Group them into a few.")
        if method == "ga":
            if self.sizes is None:
                raise ValueError("The method 'ga' needs `shares`: the fraction of all samples in each level.")
            size = len(model.x) * len(self.rows)
            _check_size("pairs of a sample and a reference", size, MAX_GA_SIZE, "Set `method` to 'ordinal'.")
        if method == "posterior":
            named = model.missing.to_numpy()[np.append(self.rows, self.pairs)]
            size = len(named) + (named > 0).sum()
            _check_size("samples and gaps in the statements", size, MAX_STATEMENTS, "Use a random part.")
            if self.has_two_levels and not len(self.pairs) and self.trends().max() <= 0:
                raise ReversedLevels(self.reversal())

    @one_blas_thread()
    def solve(self) -> Self:
        """Run the method on the evidence, and keep its results."""
        rng = np.random.default_rng(self.seed)
        weights = self._sample(rng) if self.method == "posterior" else self._regress(rng)
        self.model = self.model.reweighted(weights)
        self.weights, self.scores = self.model.weights, self.model.scores
        self.ranks = pd.Series(rank_scores(self.scores.to_numpy(), self.ties), self.slices.index, name="rank")
        return self

    def _regress(self, rng: np.random.Generator) -> Floats:
        """The weights of the paper's methods."""
        x = self.model.x
        fits = ordinal.fit_ordinal(x[None, self.rows], self.level_codes, solver=self.solver)
        (b,), (self.thresholds,), (self.log_likelihood,) = fits
        if not b.sum() > 1e-6:
            raise ReversedLevels(self.reversal())
        self.coefficients, weights = b, b / b.sum()
        if self.method == "ordinal":
            return weights
        bar = partial(progress, label="Genetic algorithm")
        self.steps = genetic.evolve(x, self._grouped(), weights, self.patience, rng, bar)
        return self.steps[-1, 2:]

    def _sample(self, rng: np.random.Generator) -> Floats:
        """The posterior's mean weights."""
        model = self.model
        chains = Chains(model.x, model.errors, self, rng)
        history = chains.sample(self.sweeps, partial(progress, label="Sampling weights"))
        weights, states = chains.weights(history), np.concatenate(history)
        draws, cuts, noise, wrong = chains.unpack(states[np.linspace(0, len(states) - 1, DRAWS).astype(int)])
        (rhat, error), sweeps, every = precision(weights), THIN * history.shape[1], np.concatenate(weights)
        spread = model.spread(draws)
        self.posterior = Posterior(model.x, spread, draws, cuts, noise, wrong, rhat, error, sweeps, every)
        return every.mean(axis=0).clip(*self.bounds.T)

    def _grouped(self) -> genetic.References:
        if self.sizes is None:
            raise ValueError("The fitness needs `shares`; give them to fit_weights.")
        return genetic.group(self.rows, self.level_codes, self.sizes, self.ties == "first")

    def __repr__(self) -> str:
        weights = ", ".join(f"{name}: {weight:.{self.digits}f}" for name, weight in self.weights.items())
        return f"Fit(method={self.method!r}, fitness={self.fitness}, weights={{{weights}}})"

    @property
    def filled(self) -> pd.DataFrame:
        return self.model.filled

    @property
    def converged(self) -> bool:
        return self.sampled().rhat < GOOD_RHAT

    @property
    def digits(self) -> int:
        spread = 4 * self.posterior.error if self.posterior else 0
        return 3 if spread < 0.001 else 2 if spread < 0.01 else 1

    @property
    def path(self) -> pd.DataFrame:
        if self.steps is None:
            raise ValueError(f"Only the method 'ga' has a path; this fit used {self.method!r}.")
        table = pd.DataFrame(self.steps, columns=["step", "fitness", *self.weights.index])
        return table.astype({"step": int}).set_index(["step", "fitness"])

    @cached_property
    def fitness(self) -> float | None:
        return float(self.fitness_of(self.weights)) if self.shares else None

    def fitness_of(self, weights: ArrayLike) -> Floats:
        """Return the fitness of other weights on this fit's references: one value per row of `weights`."""
        x, references = self.model.x, self._grouped()
        if isinstance(weights, pd.Series | pd.DataFrame):
            weights = weights[self.slices.columns]
        table = np.asarray(weights, dtype=float)
        if table.shape[-1:] != x.shape[1:] or not (np.isfinite(table) & (table >= 0)).all():
            raise ValueError(f"`weights` must be {x.shape[1]} numbers, none negative; got {weights!r}.")
        found = [genetic.fitness_of(x @ row, references) for row in table.reshape(-1, x.shape[1])]
        return np.reshape(found, table.shape[:-1])[()]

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
        if self.has_two_levels and self.trend(self.model.x.sum(axis=1)) < -2:
            cautions.append(self.reversal())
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
    fit = Fit(
        model,
        {} if references is None else references,
        method,
        seed,
        sweeps,
        solver,
        patience,
        ties,
        shares=shares,
        levels=levels,
        above=above,
        bounds=bounds,
        prior_weights=prior_weights,
        firmness=firmness,
    ).solve()
    for caution in fit.cautions() + ([] if fit.posterior else unmeasured_notes(model)):
        warnings.warn(caution, stacklevel=2)
    return fit


def _check_size(what: str, count: int, limit: int, remedy: str) -> None:
    if count > limit:
        raise ValueError(f"There are {count:,} {what}, and the limit is {limit:,}. {remedy}")


def unmeasured_notes(model: Model) -> list[str]:
    """Name the samples for which nothing is measured, if there are any and their gaps count as unknown."""
    empty = model.slices.index[np.isnan(model.slices.to_numpy()).all(axis=1)]
    note = (
        f"Nothing is measured for {listing(empty)}. Such a sample is scored as a typical one, and could "
        "rank anywhere."
    )
    return [note] if len(empty) and model.gaps == "unknown" else []
