"""The posterior and its suggestions on trial against the GA, where the true ranking is known."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd

from rankwise.checks import check_number
from rankwise.runs import run_units
from rankwise.toxpi.fitting.fit import Fit, fit_weights
from rankwise.toxpi.fitting.levels import check_shares
from rankwise.toxpi.fitting.suggest import suggest_references
from rankwise.toxpi.ranking import Ints, apportion, level_of_rank, rank_error
from rankwise.toxpi.simulation import DISTRIBUTIONS, simulate


def compare_methods(
    trials: int = 28, wrong: Sequence[float] = (0.0, 0.1), true_weights: str = "dirichlet", seed: int = 0
) -> pd.DataFrame:
    """Rank errors on simulated data: 500 samples, 4 to 10 slices, 5 references a slice, three levels.

    A row for each trial and share of `wrong` labels. `covered` is the share of the true weights that lie in
    their 90 % intervals.
    """
    units = list(product(range(check_number("trials", trials, 1, 100_000)), wrong))
    return pd.DataFrame(run_units(_compare, units, label="Simulated trials", shared=(true_weights, seed)))


def label_curves(
    slices: pd.DataFrame,
    true_ranks: pd.Series,
    shares: Sequence[float] = (0.2, 0.3, 0.5),
    counts: Sequence[int] = range(20, 61, 5),
    wrong: Sequence[float] = (0.0, 0.1),
    repeats: int = 3,
    seed: int = 0,
) -> pd.DataFrame:
    """Rank error against the number of labels, for random references and for suggested ones.

    Each repeat starts from `counts[0]` random references, drawn from the levels in proportion. A share
    `wrong` of all samples would be mislabelled if tested. Samples with no slice above 0 are never drawn.
    """
    if not 0 < counts[0] <= counts[-1] <= (usable := int(slices.any(axis=1).sum())):
        raise ValueError(f"counts must rise from 1 or more to at most {usable} samples; got {list(counts)}.")
    shared = slices, true_ranks[slices.index], check_shares(shares, len(slices)), list(counts), seed
    units = list(product(range(check_number("repeats", repeats, 1, 10_000)), wrong))
    rows = [row for unit in run_units(_curve, units, label="Label curves", shared=shared) for row in unit]
    return pd.DataFrame(rows, columns=["repeat", "wrong", "strategy", "labels", "error"])


def paired_errors(curves: pd.DataFrame) -> pd.DataFrame:
    """From `label_curves`: the errors of `ga` and `posterior` on the same random, correct references."""
    wide = curves[curves["wrong"] == 0].pivot_table("error", ["repeat", "labels"], "strategy")
    return pd.DataFrame({"ga": wide["GA, random"], "posterior": wide["posterior, random"]}).dropna()


def summarise(cases: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Each case's mean errors and coverage, and the share of the GA's error that is saved, in percent."""
    means = 100 * pd.DataFrame({name: table.mean() for name, table in cases.items()}).T
    means["gain"] = 100 * (1 - means["posterior"] / means["ga"])
    means["trials"] = [len(table) for table in cases.values()]
    return means.filter(["trials", "ga", "posterior", "gain", "covered"]).rename_axis("case")


def random_comparisons(true_ranks: pd.Series, count: int, seed: int = 0) -> list[tuple]:
    """Random pairs of samples for `above`, each in its true order."""
    rng = np.random.default_rng(seed)
    return [tuple(true_ranks.sample(2, random_state=rng).sort_values().index) for _ in range(count)]


def mislabel(levels: Ints, share: float, n_levels: int, rng: np.random.Generator) -> Ints:
    """Move a share of the levels, counted from 1, to one of the other levels at random."""
    count = int(share * len(levels) + rng.random())  # rounds up or down so that the mean share is exact
    moved = rng.permutation(len(levels)) < count
    return (levels - 1 + moved * rng.integers(1, n_levels, len(levels))) % n_levels + 1


def _compare(true_weights: str, seed: int, unit: tuple[int, float]) -> dict[str, float]:
    trial, wrong = unit
    rng = np.random.default_rng([seed, trial])
    own_seed = int(rng.integers(2**32))
    truth = simulate(4 + trial % 7, 5, 500, 3, DISTRIBUTIONS[trial % 4], true_weights, own_seed)
    slices, known = truth.slices, truth.references()
    known[:] = mislabel(known.to_numpy(), wrong, 3, rng)
    ga, posterior = (
        fit_weights(slices, known, truth.shares, name, seed=own_seed) for name in ("ga", "posterior")
    )
    interval = posterior.weight_interval(0.9)
    return {
        "wrong": wrong,
        "slices": slices.shape[1],
        "ga": rank_error(ga.ranks, truth.ranks),
        "posterior": rank_error(posterior.ranks, truth.ranks),
        "covered": truth.weights.between(interval["low"], interval["high"]).mean(),
    }


def _curve(
    slices: pd.DataFrame,
    true_ranks: pd.Series,
    shares: tuple[float, ...],
    counts: list[int],
    seed: int,
    unit: tuple[int, float],
) -> list[tuple]:
    repeat, wrong = unit
    rng = np.random.default_rng([seed, repeat])
    levels = pd.Series(level_of_rank(true_ranks, apportion(shares, len(slices))) + 1, slices.index)
    pool = levels[slices.any(axis=1)].sample(frac=1, random_state=rng)
    turn = (pool.groupby(pool).cumcount() + 0.5) / np.array(shares)[pool - 1]
    queue = turn.sort_values(kind="stable").index.tolist()  # every start of it is in proportion
    labels = pd.Series(mislabel(levels.to_numpy(), wrong, len(shares), rng), slices.index)
    rows: list[tuple] = []

    def tried(names: list, method: str, strategy: str) -> Fit:
        fit = fit_weights(slices, labels[names], shares, method, seed=int(rng.integers(2**32)))
        rows.append((repeat, wrong, strategy, len(names), rank_error(fit.ranks, true_ranks)))
        return fit

    for count in counts:
        tried(queue[:count], "ga", "GA, random")
    fit = tried(queue[: counts[0]], "posterior", "posterior, random")
    rows.append((repeat, wrong, "posterior, suggested", *rows[-1][3:]))  # both start alike
    for count in sorted({counts[len(counts) // 2], counts[-1]} - {counts[0]}):  # a smooth and costly curve
        tried(queue[:count], "posterior", "posterior, random")
    for count in counts[1:]:
        names = fit.references.index.tolist()
        fit = tried(names + suggest_references(fit, count - len(names)), "posterior", "posterior, suggested")
    return rows
