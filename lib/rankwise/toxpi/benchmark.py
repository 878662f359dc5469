"""The simulation study: many trials of many scenarios, shared out among workers and never run twice."""

import time
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from rankwise.checks import check_choice, check_number
from rankwise.runs import progress, run_units
from rankwise.toxpi.genetic import climb_each
from rankwise.toxpi.ranking import Floats
from rankwise.toxpi.simulation import DISTRIBUTIONS, TRUE_WEIGHTS, Scenario, simulate

GRID: dict[str, Sequence[Any]] = {
    "slices": (3, 6, 9, 12, 15),
    "references_per_slice": (3, 6, 9, 12, 15),
    "samples": (500, 1000, 5000, 10000),
    "levels": (2, 3, 4),
    "distribution": DISTRIBUTIONS,
}
FACTORS = list(GRID)
RESULTS = ["ordinal_error", "ga_error", "ordinal_fitness", "ga_fitness"]
MAX_PATIENCE, MAX_TRIALS = 10_000, 20_000_000

Block = tuple[Scenario, int, int]  # a scenario, its first trial, and the trial after its last


def run_benchmark(
    slices: Iterable[int] | int = (6,),
    references_per_slice: Iterable[int] | int = (6,),
    samples: Iterable[int] | int = (500,),
    levels: Iterable[int] | int = (3,),
    distribution: Iterable[str] | str = ("normal",),
    patience: int = 500,
    trials: int = 1000,
    seed: int = 0,
    n_jobs: int = -1,
    true_weights: str = "equal",
    scheduler: str | None = None,
    cache: bool = True,
) -> pd.DataFrame:
    """Run every combination of the five factors. Returns a row a trial, sorted by scenario.

    `run_benchmark(**GRID)` is the paper's whole study. `true_weights` is "equal" or "dirichlet".
    `scheduler` is the address of a Dask scheduler. With `cache`, a run that was stopped resumes.
    """
    scenarios = _scenarios(slices, references_per_slice, samples, levels, distribution)
    settings = (
        check_number("patience", patience, 0, MAX_PATIENCE),
        check_choice("true_weights", true_weights, TRUE_WEIGHTS),
        check_number("seed", seed, 0),
    )
    if len(scenarios) * (trials := check_number("trials", trials, 1)) > MAX_TRIALS:
        raise ValueError(
            f"{len(scenarios):,} scenarios of {trials:,} trials pass the limit of {MAX_TRIALS:,} trials. "
            "Run the scenarios in several calls; their results are the same."
        )
    blocks = [block for scenario in scenarios for block in _blocks(scenario, trials, settings[0])]
    order = np.random.default_rng(0).permutation(len(blocks))  # mixed costs make the time left reliable
    options: dict[str, Any] = {"n_jobs": n_jobs, "scheduler": scheduler, "cache": cache}
    results = run_units(_run_block, [blocks[at] for at in order], label="Trials", shared=settings, **options)
    table = pd.DataFrame(scenarios).take(np.repeat(np.arange(len(scenarios)), trials)).reset_index(drop=True)
    table[RESULTS] = np.concatenate([results[at] for at in order.argsort()])
    return table


def vary(factor: str, held: Mapping[str, Any], **settings: Any) -> pd.DataFrame:
    """One panel of Figures 8 and 9: a factor takes its values in the grid, and the others are `held`."""
    check_choice("the factor to vary", factor, FACTORS)
    return run_benchmark(**{**held, factor: GRID[factor]}, **settings)


def summarise(trials: pd.DataFrame, by: Sequence[str] = tuple(FACTORS)) -> pd.DataFrame:
    """A row for each scenario, or each value of `by`, with the columns of the authors' own summary."""
    events = {
        "ordinal_zero_fitness": trials.ordinal_fitness == 0,
        "ga_zero_fitness": trials.ga_fitness == 0,
        "ga_better": trials.ga_error < trials.ordinal_error,
        "ga_worse": trials.ga_error > trials.ordinal_error,
    }
    groups = trials.assign(**events).groupby(list(by), sort=False)
    columns = {
        f"{method}_{name}": groups[f"{method}_error"].quantile(share)
        for method in ("ordinal", "ga")
        for name, share in {"median": 0.5, "q025": 0.025, "q975": 0.975}.items()
    }
    rates = {name: groups[name].mean() for name in events}
    return pd.DataFrame({"trials": groups.size(), **columns, **rates}).reset_index()


def patience_study(
    trials: int = 1000, seed: int = 0, patiences: Sequence[int] = (0, 50, 100, 500, 1000)
) -> pd.DataFrame:
    """Figure 7: the share of trials that reach fitness 0, and the CPU seconds that the GA adds to a trial.

    Times are measured on this machine, one scenario at a time, so they are not cached.
    """
    trials = check_number("trials", trials, 1, MAX_TRIALS)
    patiences = [check_number("patience", patience, 0, MAX_PATIENCE) for patience in patiences]
    cases = [
        (factor, value) for factor in ("references_per_slice", "slices", "samples") for value in GRID[factor]
    ]
    simulate().run(0, 1, 1)  # loading the kernels must not count as the GA's time
    records = []
    for factor, value in progress(cases, "Patience"):
        data = simulate(**{"slices": 9, "references_per_slice": 9, factor: value}, seed=seed)
        for _, start, stop in _blocks(data.scenario, trials, max(patiences)):
            rows, levels, seeds = data.draw(start, stop)
            ordinal = data.ordinal_weights(rows, levels)
            for patience in patiences:
                began = time.thread_time()
                fitness = climb_each(data.x, rows, levels, data.scenario.sizes, ordinal, patience, seeds)[1]
                records.append(
                    (factor, value, patience, (fitness[:, 1] == 0).sum(), time.thread_time() - began)
                )
    table = pd.DataFrame(records, columns=["factor", "value", "patience", "converged", "seconds"])
    return (table.groupby(["factor", "value", "patience"], sort=False).sum() / trials).reset_index()


def _scenarios(*factors: Any) -> list[Scenario]:
    """Every combination, checked, once each and in one order."""
    values: list[list[Any]] = [
        [f] if isinstance(f, str) or not isinstance(f, Iterable) else list(f) for f in factors
    ]
    if empty := [name for name, given in zip(FACTORS, values, strict=True) if not given]:
        raise ValueError(f"{empty[0]} needs at least one value.")
    scenarios = {Scenario(*combination).checked() for combination in product(*values)}
    return sorted(scenarios, key=lambda one: (*one[:4], DISTRIBUTIONS.index(one.distribution)))


def _blocks(scenario: Scenario, trials: int, patience: int) -> list[Block]:
    """Cut a scenario's trials into pieces of under a second. The cuts have no effect on the results."""
    p, n, references = scenario.slices, scenario.samples, scenario.slices * scenario.references_per_slice
    nanoseconds = n * (p + 10) + patience * (n + 10 * references) // 4 + 10 * references * p * p
    size = min(max(500_000_000 // nanoseconds, 1), 500)
    return [(scenario, start, min(start + size, trials)) for start in range(0, trials, size)]


def _run_block(patience: int, true_weights: str, seed: int, block: Block) -> Floats:
    scenario, start, stop = block
    return simulate(*scenario, true_weights, seed).run(start, stop, patience)
