"""The simulation study: many trials of many scenarios, shared out among workers and never run twice."""

import time
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from rankwise.checks import check_choice, check_number
from rankwise.kernels.toxpi.ordinal import RIDGE
from rankwise.runs import run_units
from rankwise.toxpi.fit import MAX_PATIENCE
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
MAX_TRIALS = 20_000_000  # their table takes about 1.5 GB
NUMBERS_A_BLOCK, TRIALS_A_BLOCK = 2_000_000, 500
WORDS = {
    "slices": "Slices",
    "references_per_slice": "References a slice",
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
    ridge: float = RIDGE,
) -> pd.DataFrame:
    """Run every combination of the five factors. Returns a row a trial, sorted by scenario.

    `run_benchmark(**GRID)` is the paper's whole study. `true_weights` is "equal" or "dirichlet".
    `scheduler` is the address of a Dask scheduler. With `cache`, a run that was stopped resumes.
    A larger `ridge` holds the ordinal fit back, as a solver does that stops early.
    """
    scenarios = _scenarios(slices, references_per_slice, samples, levels, distribution)
    trials = check_number("trials", trials, 1)
    settings = (
        check_choice("true_weights", true_weights, TRUE_WEIGHTS),
        check_number("seed", seed, 0),
        check_number("patience", patience, 0, MAX_PATIENCE),
        check_number("ridge", ridge, RIDGE, 1, whole=False),
    )
    if len(scenarios) * trials > MAX_TRIALS:
        raise ValueError(
            f"{len(scenarios):,} scenarios of {trials:,} trials pass the limit of {MAX_TRIALS:,} trials. "
            "Run the scenarios in several calls; their results are the same."
        )
    blocks = [block for scenario in scenarios for block in _blocks(scenario, trials)]
    order = np.random.default_rng(0).permutation(len(blocks))  # mixed costs make the time left reliable
    units = [blocks[at] for at in order]
    results = run_units(
        _run_block, units, label="Trials", shared=settings, n_jobs=n_jobs, scheduler=scheduler, cache=cache
    )
    table = pd.DataFrame(scenarios).take(np.repeat(np.arange(len(scenarios)), trials)).reset_index(drop=True)
    table[RESULTS] = np.concatenate([results[at] for at in order.argsort()])
    return table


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


def readable(summary: pd.DataFrame, digits: int = 1) -> pd.DataFrame:
    """Any columns of a summary for people to read: names in words, and every fraction in percent."""
    table = summary.rename(columns=WORDS)
    fractions = table.filter(like="(%)")
    return table.assign(**(100 * fractions).round(digits))


def patience_study(
    trials: int = 1000, seed: int = 0, patiences: Sequence[int] = (0, 50, 100, 500, 1000), n_jobs: int = -1
) -> pd.DataFrame:
    """Figure 7: the share of trials that reach fitness 0, and the CPU seconds that the GA adds to a trial.

    Times are measured on this machine, so they are not stored.
    """
    trials = check_number("trials", trials, 1, MAX_TRIALS)
    patiences = [check_number("patience", patience, 0, MAX_PATIENCE) for patience in patiences]
    units = [
        (factor, block)
        for factor in ("references_per_slice", "slices", "samples")
        for value in GRID[factor]
        for block in _blocks(Scenario(slices=9, references_per_slice=9)._replace(**{factor: value}), trials)
    ]
    simulate().run(0, 50, 1)  # loading the kernels must not count as the GA's time
    timed = run_units(
        _time_block, units, label="Patience", shared=(seed, patiences), n_jobs=n_jobs, cache=False
    )
    keys = ["factor", "value", "patience"]
    table = pd.DataFrame([row for rows in timed for row in rows], columns=[*keys, "converged", "seconds"])
    return (table.groupby(keys, sort=False).sum() / trials).reset_index()


def _scenarios(*factors: Any) -> list[Scenario]:
    """Every combination, checked, once each and in one order."""
    values = []
    for name, given in zip(FACTORS, factors, strict=True):
        values.append(list(given) if pd.api.types.is_list_like(given) else [given])
        if not values[-1]:
            raise ValueError(f"{name} needs at least one value.")
    scenarios = {Scenario(*combination).checked() for combination in product(*values)}
    return sorted(scenarios, key=lambda one: (*one[:4], DISTRIBUTIONS.index(one.distribution)))


def _blocks(scenario: Scenario, trials: int) -> list[Block]:
    """Cut a scenario's trials into pieces that take little memory. The cuts have no effect on the results."""
    numbers_a_trial = scenario.samples + scenario.drawn.sum() * scenario.slices
    size = int(np.clip(NUMBERS_A_BLOCK // numbers_a_trial, 1, TRIALS_A_BLOCK))
    return [(scenario, start, min(start + size, trials)) for start in range(0, trials, size)]


def _run_block(true_weights: str, seed: int, patience: int, ridge: float, block: Block) -> Floats:
    scenario, start, stop = block
    return simulate(*scenario, true_weights, seed).run(start, stop, patience, ridge)


def _time_block(seed: int, patiences: list[int], unit: tuple[str, Block]) -> list[tuple]:
    factor, (scenario, start, stop) = unit
    data = simulate(*scenario, seed=seed)
    trials = data.draw(start, stop)
    weights, fitness = data.regress(trials)
    rows = []
    for patience in patiences:
        began = time.thread_time()
        converged = (data.evolve(trials, weights, fitness, patience)[1] == 0).sum()
        rows.append((factor, getattr(scenario, factor), patience, converged, time.thread_time() - began))
    return rows
