"""The simulation study: many trials of many scenarios, shared out among workers and never run twice."""

import time
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from rankwise.checks import check_choice, check_number
from rankwise.kernels import Floats
from rankwise.kernels.toxpi import genetic
from rankwise.kernels.toxpi.ordinal import RIDGE, SOLVERS, fit_ordinal
from rankwise.kernels.toxpi.simulation import rank_errors
from rankwise.runs import run_units
from rankwise.toxpi.simulation import DISTRIBUTIONS, SEARCH_STREAM, TRUE_WEIGHTS, Scenario

GRID: dict[str, Sequence[Any]] = {
    "slices": (3, 6, 9, 12, 15),
    "references_per_slice": (3, 6, 9, 12, 15),
    "samples": (500, 1000, 5000, 10000),
    "levels": (2, 3, 4),
    "distribution": DISTRIBUTIONS,
}
FACTORS = tuple(GRID)
RESULTS = ["ordinal_error", "ga_error", "ordinal_fitness", "ga_fitness"]
NUMBERS_PER_BLOCK, TRIALS_PER_BLOCK = 2_000_000, 500  # so that a block of trials takes little memory
MAX_TRIALS = 20_000_000  # their table takes about 1.5 GB
WORDS = {
    "slices": "Slices",
    "references_per_slice": "References per slice",
    "samples": "Samples",
    "levels": "Levels",
    "distribution": "Distribution",
    "trials": "Trials",
    "ordinal_median": "Ordinal error, median (%)",
    "ordinal_q025": "Ordinal error, 2.5th percentile (%)",
    "ordinal_q975": "Ordinal error, 97.5th percentile (%)",
    "ga_median": "GA error, median (%)",
    "ga_q025": "GA error, 2.5th percentile (%)",
    "ga_q975": "GA error, 97.5th percentile (%)",
    "ordinal_zero_fitness": "Ordinal at fitness 0 (%)",
    "ga_zero_fitness": "GA at fitness 0 (%)",
    "ga_better": "GA better (%)",
    "ga_worse": "GA worse (%)",
}


def run_benchmark(
    slices: Iterable[int] | int = 6,
    references_per_slice: Iterable[int] | int = 6,
    samples: Iterable[int] | int = 500,
    levels: Iterable[int] | int = 3,
    distribution: Iterable[str] | str = "normal",
    patience: int = 500,
    trials: int = 1000,
    seed: int = 0,
    n_jobs: int = -1,
    true_weights: str = "equal",
    scheduler: str | None = None,
    cache: bool = True,
    ridge: float = RIDGE,
    *,
    solver: str = "newton",
) -> pd.DataFrame:
    """Run many trials of every combination of the five factors.

    A trial draws references, fits weights by ordinal regression, and refines them with the genetic algorithm
    (GA). Its result does not depend on the workers, or on which other scenarios are run.

    Parameters
    ----------
    slices, references_per_slice, samples, levels, distribution
        A value or a list of values, as in `simulate`. `run_benchmark(**GRID)` runs the paper's 1,200
        scenarios.
    patience
        The GA stops after this many children in a row that are no fitter.
    trials
        How many times to draw references in each scenario. One call runs at most 20 million trials in all.
    seed, true_weights
        As in `simulate`. Under "dirichlet", each scenario has its own true weights.
    n_jobs, scheduler
        The number of threads (-1 is one per core), or the address of a Dask scheduler, which needs the
        `cluster` extra.
    cache
        Store finished work, so that a stopped run resumes. Other settings or changed code start afresh.
    ridge
        A penalty on the squared coefficients, from 1e-8 to 1. Only "newton" has one.
    solver
        "newton" runs the ordinal regression to convergence. "ordinalNet" takes the steps of the R package
        that the authors used, and is needed to reproduce how often their GA changes the result.

    Returns
    -------
    DataFrame
        One row per trial, sorted by scenario: the five factors, `ordinal_error`, `ga_error`,
        `ordinal_fitness` and `ga_fitness`. Errors are fractions.

    Examples
    --------
    >>> from rankwise import toxpi
    >>> trials = toxpi.run_benchmark(references_per_slice=[3, 9], trials=50, solver="ordinalNet")
    >>> trials.groupby("references_per_slice")["ga_error"].median().round(2).tolist()
    [0.06, 0.02]
    """
    factors: Any = slices, references_per_slice, samples, levels, distribution
    lists = [given if is_list_like(given) else [given] for given in factors]
    scenarios = sorted({Scenario(*values).checked() for values in product(*lists)}, key=Scenario.key)
    if not scenarios:
        raise ValueError("Each of the five factors needs at least one value.")
    check_choice("true_weights", true_weights, TRUE_WEIGHTS)
    if check_number("ridge", ridge, RIDGE, 1, whole=False) > RIDGE and solver == "ordinalNet":
        raise ValueError(
            "The authors' solver has no penalty. Leave out `ridge`, or set `solver` to 'newton'."
        )
    results = _run(
        scenarios,
        trials,
        [0, patience],
        seed,
        solver,
        true_weights,
        ridge,
        n_jobs=n_jobs,
        scheduler=scheduler,
        cache=cache,
    )
    table = pd.DataFrame(scenarios).take(np.repeat(range(len(scenarios)), trials)).reset_index(drop=True)
    table[RESULTS] = results[:, :2].reshape(-1, 4)
    return table


def patience_study(
    trials: int = 1000,
    seed: int = 0,
    patiences: Sequence[int] = (0, 50, 100, 500, 1000),
    n_jobs: int = -1,
    *,
    solver: str = "newton",
) -> pd.DataFrame:
    """Measure what the GA's patience gains and costs, as in the paper's Figure 7.

    The scenarios have 9 normal slices, 9 references per slice, 500 samples and 3 levels, and the first three
    factors are varied in turn. Times belong to this machine, so nothing is stored.

    Parameters
    ----------
    patiences
        The values to try. A patience of 0 is ordinal regression alone.
    trials, seed, n_jobs, solver
        As in `run_benchmark`.

    Returns
    -------
    DataFrame
        For each `factor`, `value` and `patience`: the share of trials that `converged` to fitness 0, and
        the mean CPU `seconds` that the GA adds to a trial. Further columns give the scenario's five factors
        and the number of `trials`.

    Examples
    --------
    >>> patience_study(trials=2, patiences=[0, 50])[["factor", "value", "patience"]].head(2)
                     factor  value  patience
    0  references_per_slice      3         0
    1  references_per_slice      3        50
    """
    cases = [
        (factor, value) for factor in ("references_per_slice", "slices", "samples") for value in GRID[factor]
    ]
    scenarios = [Scenario(9, 9, 500, 3, "normal")._replace(**{factor: value}) for factor, value in cases]
    run_benchmark(patience=1, trials=30, cache=False)  # loading the kernels must not count as the GA's time
    results = _run(scenarios, trials, patiences, seed, solver, n_jobs=n_jobs, cache=False)
    _, fitness, seconds = np.moveaxis(results.reshape(len(cases), trials, 3, -1), 2, 0)
    table = pd.DataFrame(cases, columns=["factor", "value"]).join(pd.DataFrame(scenarios))
    table = table.assign(trials=trials).merge(pd.DataFrame({"patience": patiences}), "cross")
    return table.assign(converged=(fitness == 0).mean(axis=1).ravel(), seconds=seconds.mean(axis=1).ravel())


def summarise(trials: pd.DataFrame, by: Sequence[str] = FACTORS) -> pd.DataFrame:
    """Summarise trials in the columns of the authors' result files.

    Parameters
    ----------
    trials
        A result of `run_benchmark`.
    by
        The columns to group by. By default there is one row per scenario.

    Returns
    -------
    DataFrame
        The number of `trials`; the error's median and its 2.5th and 97.5th percentiles (`ordinal_median`,
        `ordinal_q025`, `ordinal_q975`, and the same for `ga`); the shares of trials at fitness 0
        (`ordinal_zero_fitness`, `ga_zero_fitness`); and the shares in which the GA lowered and raised the
        error (`ga_better`, `ga_worse`). Errors and shares are fractions.

    Examples
    --------
    >>> summarise(run_benchmark(levels=[2, 3], trials=20), by=["levels"])[["levels", "trials"]]
       levels  trials
    0       2      20
    1       3      20
    """
    events = {
        "ordinal_zero_fitness": trials.ordinal_fitness == 0,
        "ga_zero_fitness": trials.ga_fitness == 0,
        "ga_better": trials.ga_error < trials.ordinal_error,
        "ga_worse": trials.ga_error > trials.ordinal_error,
    }
    groups = trials.assign(**events).groupby(list(by), sort=False)
    errors = {
        f"{method}_{name}": groups[f"{method}_error"].quantile(share)
        for method in ("ordinal", "ga")
        for name, share in {"median": 0.5, "q025": 0.025, "q975": 0.975}.items()
    }
    return pd.DataFrame({"trials": groups.size(), **errors}).join(groups[list(events)].mean()).reset_index()


def readable(summary: pd.DataFrame, digits: int = 1) -> pd.DataFrame:
    """Put the headings of a summary in words, and its fractions in percent.

    Parameters
    ----------
    summary
        Any columns of a result of `summarise`. `WORDS` maps their names to the new headings.
    digits
        The number of decimals to keep.

    Returns
    -------
    DataFrame
        A copy for people to read.

    Examples
    --------
    >>> readable(pd.DataFrame({"levels": [3], "ga_better": [0.1834]}))
       Levels  GA better (%)
    0       3           18.3
    """
    table = summary.rename(columns=WORDS)
    return table.assign(**(100 * table.filter(like="(%)")).round(digits))


def _run(
    scenarios: list[Scenario],
    trials: int,
    patiences: Sequence[int],
    seed: int,
    solver: str,
    true_weights: str = "equal",
    ridge: float = RIDGE,
    **options: Any,
) -> Floats:
    """The results of `_run_block` for all trials of each scenario in turn."""
    check_number("trials", trials, 1, MAX_TRIALS // len(scenarios))
    patiences = [check_number("patience", patience, 0) for patience in patiences]
    shared = (
        patiences,
        check_number("seed", seed, 0),
        check_choice("solver", solver, SOLVERS),
        true_weights,
        ridge,
    )
    blocks = []
    for scenario in scenarios:
        numbers = scenario.samples + scenario.drawn.sum() * scenario.slices
        size = int(min(1 + NUMBERS_PER_BLOCK // numbers, TRIALS_PER_BLOCK))
        blocks += [(scenario, start, min(size, trials - start)) for start in range(0, trials, size)]
    order = np.random.default_rng(0).permutation(len(blocks))  # mixed costs make the time left reliable
    results = run_units(_run_block, [blocks[at] for at in order], label="Trials", shared=shared, **options)
    return np.concatenate([results[at] for at in order.argsort()])


def _run_block(
    patiences: list[int],
    seed: int,
    solver: str,
    true_weights: str,
    ridge: float,
    block: tuple[Scenario, int, int],
) -> Floats:
    """An array of trials by (error, fitness, seconds that the GA took) by patiences."""
    scenario, start, trials = block
    (x, _), sizes = scenario.data(true_weights, seed), scenario.sizes
    rows, levels, jumps = scenario.draw(seed, start, trials)
    weights, _, _ = fit_ordinal(x[rows], levels, ridge, solver)
    weights /= weights.sum(axis=1, keepdims=True)  # the levels follow the slices, so not all are 0
    results = np.zeros((trials, 3, len(patiences)))
    results[:, 0] = rank_errors(x, weights)[:, None]
    for known, ordinal, jump, result in zip(rows, weights, jumps, results, strict=True):
        references = genetic.group(known, levels, sizes)
        result[1] = fitness = genetic.fitness_of(x @ ordinal, references)
        for column, patience in enumerate(patiences):
            if fitness and patience:
                rng = scenario.generator(seed, SEARCH_STREAM, jump)
                began = time.thread_time()
                path = genetic.evolve(x, references, ordinal, patience, rng)
                seconds = time.thread_time() - began
                result[:, column] = rank_errors(x, path[-1:, 2:])[0], path[-1, 1], seconds
    return results
