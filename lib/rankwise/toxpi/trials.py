"""Trials of the posterior and its suggestions against the GA, on data whose true ranking is known."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd

from rankwise.checks import check_number
from rankwise.kernels import Ints
from rankwise.runs import run_units
from rankwise.toxpi.fitting.fit import Fit
from rankwise.toxpi.fitting.levels import check_shares
from rankwise.toxpi.fitting.suggest import suggest_references
from rankwise.toxpi.model import Model
from rankwise.toxpi.ranking import apportion, level_of_rank, rank_error
from rankwise.toxpi.simulation import DISTRIBUTIONS, simulate

SWEEPS = 800  # short chains are enough, since the trials differ by much more than the chains' error


def compare_methods(
    trials: int = 28, wrong: Sequence[float] = (0.0, 0.1), true_weights: str = "dirichlet", seed: int = 0
) -> pd.DataFrame:
    """Compare the rank errors of the GA and the posterior on simulated data.

    Each trial has 500 samples, 4 to 10 slices, five references per slice and three levels.

    Parameters
    ----------
    trials : int
        How many data sets to simulate.
    wrong : sequence of float
        Each data set is fitted once for each of these shares of wrong labels.
    true_weights : {"dirichlet", "equal"}
        Whether the true weights are random or equal.
    seed : int
        The seed of the data and the fits.

    Returns
    -------
    DataFrame
        One row per fit, with the errors of `ga` and `posterior`. `covered` is the share of the true weights
        that lie within their 90 % intervals.

    Examples
    --------
    >>> compare_methods(trials=1, wrong=[0]).columns.tolist()
    ['wrong', 'slices', 'ga', 'posterior', 'covered']
    """
    units = list(product(range(check_number("trials", trials, 1)), wrong))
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
    """Follow the rank error as labels are added, either at random or as `suggest_references` advises.

    Parameters
    ----------
    slices : DataFrame
        The slice scores. Samples with no slice above 0 are never drawn at random.
    true_ranks : Series
        The true rank of each sample.
    shares : sequence of float
        The share of the samples in each level. Random references come from the levels in this proportion.
    counts : sequence of int
        The rising numbers of labels at which to fit. Every curve starts from the same random references.
    wrong : sequence of float
        The shares of all samples that would get a wrong label if they were tested.
    repeats, seed : int
        How often to draw new references, and the seed of those draws.

    Returns
    -------
    DataFrame
        The `error` for each `repeat`, share `wrong`, `strategy` and number of `labels`. The posterior on
        random references changes smoothly, so it is fitted only at the first, middle and last count.

    Examples
    --------
    >>> data = simulate(slices=3, samples=100)
    >>> label_curves(data.slices, data.ranks, counts=[10], wrong=[0], repeats=1)["strategy"].tolist()
    ['GA, random', 'posterior, random', 'posterior, suggested']
    """
    if not 0 < counts[0] <= counts[-1] <= (usable := int(slices.any(axis=1).sum())):
        raise ValueError(
            f"`counts` must rise from 1 or more to at most {usable} samples; got {list(counts)}."
        )
    shared = slices, true_ranks[slices.index], check_shares(shares, len(slices)), list(counts), seed
    units = list(product(range(check_number("repeats", repeats, 1)), wrong))
    rows = [row for unit in run_units(_curve, units, label="Label curves", shared=shared) for row in unit]
    return pd.DataFrame(rows, columns=["repeat", "wrong", "strategy", "labels", "error"])


def paired_errors(curves: pd.DataFrame) -> pd.DataFrame:
    """Pair the errors of the two methods on the same random, correctly labelled references.

    Parameters
    ----------
    curves : DataFrame
        The result of `label_curves`.

    Returns
    -------
    DataFrame
        The errors of `ga` and `posterior`, with one row per set of references.

    Examples
    --------
    >>> data = simulate(slices=3, samples=100)
    >>> paired_errors(label_curves(data.slices, data.ranks, counts=[10], wrong=[0], repeats=2)).shape
    (2, 2)
    """
    wide = curves[curves["wrong"] == 0].pivot_table("error", ["repeat", "labels"], "strategy")
    return pd.DataFrame({"ga": wide["GA, random"], "posterior": wide["posterior, random"]}).dropna()


def summarise(cases: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Average several tables of trials.

    Parameters
    ----------
    cases : dict
        Results of `compare_methods` or `paired_errors`, by name.

    Returns
    -------
    DataFrame
        Each case's mean errors and coverage in percent. `gain` is the share of the GA's error that is saved.

    Examples
    --------
    >>> summarise({"one": pd.DataFrame({"ga": [0.04], "posterior": [0.03]})})["gain"].tolist()
    [25.0]
    """
    means = 100 * pd.DataFrame({name: table.mean() for name, table in cases.items()}).T
    means["gain"] = 100 * (1 - means["posterior"] / means["ga"])
    means["trials"] = list(map(len, cases.values()))
    return means.filter(["trials", "ga", "posterior", "gain", "covered"]).rename_axis("case")


def random_comparisons(true_ranks: pd.Series, count: int, seed: int = 0) -> list[tuple]:
    """Draw random pairs of samples, each in its true order.

    Parameters
    ----------
    true_ranks : Series
        The true rank of each sample.
    count, seed : int
        How many pairs to draw, and the seed of the draw.

    Returns
    -------
    list of tuple
        Pairs (higher, lower), as `fit_weights` takes them in `above`.

    Examples
    --------
    >>> random_comparisons(pd.Series({"A": 2, "B": 1}), count=1)
    [('B', 'A')]
    """
    rng = np.random.default_rng(seed)
    return [tuple(true_ranks.sample(2, random_state=rng).sort_values().index) for _ in range(count)]


def mislabel(levels: Ints, share: float, n_levels: int, rng: np.random.Generator) -> Ints:
    """Move a share of the levels, which count from 1, to one of the other levels at random."""
    count = int(share * len(levels) + rng.random())  # rounds up or down, so that the mean share is exact
    moved = rng.permutation(len(levels)) < count
    return (levels - 1 + moved * rng.integers(1, n_levels, len(levels))) % n_levels + 1


def _compare(true_weights: str, seed: int, unit: tuple[int, float]) -> dict[str, float]:
    trial, wrong = unit
    rng = np.random.default_rng([seed, trial])
    seed = int(rng.integers(2**32))
    truth = simulate(4 + trial % 7, 5, 500, 3, DISTRIBUTIONS[trial % 4], true_weights, seed)
    model, known = Model.from_slices(truth.slices), truth.references()
    known[:] = mislabel(known.to_numpy(), wrong, 3, rng)
    fits = {
        method: Fit(model, known, method, seed, SWEEPS, shares=truth.shares).solve()
        for method in ("ga", "posterior")
    }
    errors = {method: rank_error(fit.ranks, truth.ranks) for method, fit in fits.items()}
    covered = truth.weights.between(*fits["posterior"].weight_interval().T.to_numpy()).mean()
    return {"wrong": wrong, "slices": len(truth.weights), **errors, "covered": covered}


def _curve(
    slices: pd.DataFrame, true_ranks: pd.Series, shares: tuple, counts: list, seed: int, unit: tuple
) -> list[tuple]:
    repeat, wrong = unit
    model, rng = Model.from_slices(slices), np.random.default_rng([seed, repeat])
    levels = pd.Series(level_of_rank(true_ranks, apportion(shares, len(slices))) + 1, slices.index)
    pool = levels[slices.any(axis=1)].sample(frac=1, random_state=rng)
    turn = (pool.groupby(pool).cumcount() + 0.5) / np.array(shares)[pool - 1]
    queue = turn.sort_values(kind="stable").index.tolist()  # any first part of it is in proportion
    labels = pd.Series(mislabel(levels.to_numpy(), wrong, len(shares), rng), slices.index)

    def fitted(names: list, method: str = "posterior") -> Fit:
        return Fit(model, labels[names], method, int(rng.integers(2**32)), SWEEPS, shares=shares).solve()

    ga = [fitted(queue[:count], "ga") for count in counts]
    some = sorted({counts[0], counts[len(counts) // 2], counts[-1]}, reverse=True)
    random = [fitted(queue[:count]) for count in some]
    suggested = random[-1:]  # both start from the same fit
    for count in counts[1:]:
        names = suggested[-1].references.index.tolist()
        suggested.append(fitted(names + suggest_references(suggested[-1], count - len(names))))
    strategies = {"GA, random": ga, "posterior, random": random, "posterior, suggested": suggested}
    return [
        (repeat, wrong, strategy, len(fit.rows), rank_error(fit.ranks, true_ranks))
        for strategy, fits in strategies.items()
        for fit in fits
    ]
