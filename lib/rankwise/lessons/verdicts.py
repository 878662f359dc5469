"""The rules by which lessons 01 to 04 judge their figures against the ToxPi paper (Fleming et al. 2024).

Each `figure_` function takes the numbers that a figure plots, and returns the arguments of `Page.verdict`.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from rankwise import tables
from rankwise.downloads import find
from rankwise.kernels import Floats, Ints
from rankwise.lessons import uvcb
from rankwise.toxpi import Fit
from rankwise.toxpi.benchmark import FACTORS, WORDS, summarise
from rankwise.toxpi.simulation import Simulation

Verdict = dict[str, Any]


def figure_1(slices: pd.DataFrame, weights: pd.Series, scores: pd.Series) -> Verdict:
    """Test that the `scores` under the profiles follow from their radii (`slices`) and angles (`weights`).

    >>> figure_1(pd.DataFrame({"A": [1], "B": [0]}), pd.Series({"A": 0.7, "B": 0.3}), [0.7])["agrees"]
    True
    """
    return _verdict(
        "A score is the sum of the weights times the radii",
        "Each profile's score must equal that sum, and its angles must fill the circle",
        "profiles",
        np.isclose(slices @ weights, scores) & np.isclose(weights.sum(), 1),
    )


def figure_3(first: Simulation, second: Simulation) -> Verdict:
    """Test that the simulations `first` and `second` are the two scenarios of the paper's Figure 3.

    >>> from rankwise.toxpi import simulate
    >>> figure_3(simulate(3, 3, 500, 2), simulate(6, 3, 1000, 3))["agrees"]
    True
    """
    passed = []
    for data, slices, sizes, drawn in (first, 3, [175, 325], [3, 6]), (second, 6, [200, 300, 500], [4, 5, 9]):
        passed += [
            data.slices.agg(["min", "max"]).T.to_numpy().tolist() == [[0, 1]] * slices,
            data.slices.mean(axis=1).is_monotonic_decreasing,
            np.array_equal(data.levels, np.repeat(range(len(sizes)), sizes) + 1),
            np.bincount(data.references())[1:].tolist() == drawn,
        ]
    return _verdict(
        "One scenario has 3 slices, 500 samples, 2 levels and 9 references, and the other 6, 1,000, 3 and 18",
        "In both, the slices must run from 0 to 1, equal weights must give the true order, the levels must "
        "hold the authors' shares, and the references must come from them in proportion",
        "tests",
        passed,
    )


def figure_4(tried: pd.DataFrame) -> Verdict:
    """Test each step of the GA in `tried`, the table that `weight_plots.children` draws.

    >>> figure_4(pd.DataFrame({"A": [0.5, 0.7], "B": [0.5, 0.3], "fitness": [4, 1], "kept": True}))["agrees"]
    True
    """
    numbers = tried.drop(columns="kept")
    changes = (numbers - numbers.where(tried.kept, axis=0).ffill().shift()).iloc[1:].round(12)
    fitter = changes.pop("fitness") < 0
    moved, zeros = changes.ne(0).sum(axis=1), numbers[changes.columns][1:].eq(0).sum(axis=1)
    is_split = (moved == 2) | ((moved == 0) & (zeros > 1))  # two weights of 0 have nothing to split
    return _verdict(
        "A child splits the total of two weights again, and is kept only if its fitness is lower",
        "Every child that is drawn must do so, and leave the sum of the weights as it was",
        "children",
        is_split & np.isclose(changes.sum(axis=1), 0) & (fitter == tried.kept[1:]),
        "The regression already has fitness 0, so there are no children. Run "
        "rankwise report toxpi_basics with its default settings",
    )


def equation_1(ranks: Floats, levels: Ints, sizes: Any) -> float:
    """The fitness of references with these ranks and levels (from 1), worked out without the kernel."""
    edges = np.cumsum([0, *sizes])
    distances = ranks - ranks.clip(edges[levels - 1] + 1, edges[levels])
    return distances @ (edges.searchsorted(ranks) - levels)


def figure_5(ordinal: Fit, ga: Fit) -> Verdict:
    """Test that the fit `ga` has moved the references that the fit `ordinal` misplaced.

    >>> from rankwise import toxpi
    >>> data = toxpi.simulate(levels=4)
    >>> fit = toxpi.fit_weights(data.slices, data.references(1), data.shares, method="ordinal")
    >>> figure_5(fit, fit)["agrees"]
    False
    """
    passed = [ga.fitness < ordinal.fitness]  # type: ignore[operator]
    for fit in ordinal, ga:
        passed.append(
            equation_1(fit.ranks.to_numpy()[fit.rows], fit.level_codes + 1, fit.sizes) == fit.fitness
        )
    return _verdict(
        "The GA moves misplaced references towards their level, and the fitness is 0 once none is left",
        "In each panel, equation 1 on the references as drawn must give the fitness in the title. The GA "
        "must lower it, but need not reach 0, since 2 % of the authors' searches do not",
        "tests",
        passed if ordinal.fitness else [],
        "The regression misplaces no reference. Run rankwise report simulation with its default settings",
    )


def figure_6(substances: uvcb.Substances) -> Verdict:
    """Test that `substances`, from `uvcb.load`, give the model of the paper's Figure 6.

    >>> figure_6(uvcb.load("practice"))["agrees"] is None
    True
    """
    slices = substances.slices
    passed = [
        list(slices) == uvcb.RINGS,
        len(slices) == 141,
        slices.any(axis=1).sum() == 111,
        all(slices.max() == 1),
    ]
    return _verdict(
        "Six slices, from 1-2 rings to 7 or more, for 141 substances of which 30 have no PAC",
        "The slices, their order and both counts must be the paper's, and every slice must reach 1",
        "tests",
        passed if substances.files else [],
        "The data are simulated. Run rankwise report uvcb -p data uvcb, which downloads the real data",
    )


def authors_file() -> list[Path]:
    """Look for the authors' simulation results, and return a list with their file or with none.

    The authors published their results with their code, at github.com/ToxPi/ToxPi-Weight-Optimization.
    rankwise does not include them. To use them, summarise them in a file named published_benchmark.csv, and
    put it in the folder that RANKWISE_DATA names, or in a folder named expected beside that one.

    The file has one row per scenario and patience. Its columns are the five factors, `patience`, the results
    of `benchmark.summarise`, and the mean times of a trial in `ordinal_seconds` and `total_seconds`.

    >>> len(authors_file()) < 2
    True
    """
    return [*filter(None, [find("published_benchmark.csv", "../expected/published_benchmark.csv")])]


def authors_results() -> pd.DataFrame | None:
    """Read the file of `authors_file`, or return None if there is none.

    The table gains the columns of `patience_study`, and rows for patience 0 that have those alone.

    >>> authors = authors_results()
    """
    for path in authors_file():
        file = tables.read(path)
        needed = {*WORDS, "patience", "ordinal_seconds", "total_seconds"} - {"trials"}
        if missing := needed.difference(file.columns):
            raise ValueError(f"{path.name} lacks the columns {sorted(missing)}.")
        table = file.numbers(sorted(needed - {"distribution"})).assign(distribution=file.text("distribution"))
        start = table[list(FACTORS)].assign(patience=0, converged=table.ordinal_zero_fitness, seconds=0.0)
        table = table.assign(
            converged=table.ga_zero_fitness, seconds=table.total_seconds - table.ordinal_seconds
        )
        return pd.concat([table, start.drop_duplicates(FACTORS)], ignore_index=True)
    return None


def figure_7(study: pd.DataFrame, authors: pd.DataFrame | None) -> Verdict:
    """Test every point of Figure 7 against the `authors` results, from `authors_results`.

    `study` joins the results of `patience_study` on several random data sets, which its column `data_set`
    tells apart. How much these differ from each other measures the luck of one data set.

    >>> figure_7(pd.DataFrame(), authors=None)["agrees"] is None
    True
    """
    passed = []
    if authors is not None:
        both = study[study.patience > 0].merge(authors, on=[*FACTORS, "patience"])
        times = both.groupby(["factor", "value", "patience"]).mean(numeric_only=True)
        passed = [times.seconds_x.corr(times.seconds_y, "spearman") > 0.5]
    return _within_luck(
        "Patience brings more trials to fitness 0, and takes more time",
        study,
        authors,
        ["converged"],
        ". The times come from different machines, so they need only have a rank correlation above 0.5",
        passed,
        least_luck=0.003,  # near 100 %, all our data sets may give the same share, and leave no room for luck
    )


def figure_8(panels: Mapping[str, pd.DataFrame], authors: pd.DataFrame | None) -> Verdict:
    """Test every median and 95 % range of Figure 8 against the `authors` results.

    `panels` maps each factor to its trials, with the further columns `data_set` and `patience`.

    >>> from rankwise import toxpi
    >>> trials = toxpi.run_benchmark(levels=[2, 3], trials=10).assign(data_set=0, patience=500)
    >>> figure_8({"levels": trials}, authors=None)["agrees"] is None
    True
    """
    paper = "The error falls with more references per slice and more levels, and narrows with more slices"
    errors = [name for name, words in WORDS.items() if "error" in words]
    return _within_luck(paper, _summaries(panels), authors, errors)


def figure_9(panels: Mapping[str, pd.DataFrame], authors: pd.DataFrame | None) -> Verdict:
    """Test every share of Figure 9 against the `authors` results, and its shapes against the paper's text.

    `panels` is as in `figure_8`.

    >>> from rankwise import toxpi
    >>> trials = toxpi.run_benchmark(levels=[2, 3], trials=10).assign(data_set=0, patience=500)
    >>> figure_9({"levels": trials}, authors=None)["agrees"] is None
    True
    """
    widths = [
        (trials.ordinal_error - trials.ga_error).replace(0, np.nan).groupby(trials[factor]).std()
        for factor, trials in panels.items()
        if factor not in ("samples", "distribution")
    ]
    return _within_luck(
        "The GA helps most with few slices, and acts more often with more levels",
        _summaries(panels),
        authors,
        ["ga_better", "ga_worse"],
        ". As the paper says, the shapes must narrow from the first row to the last in panels A, B and D",
        [width.iloc[0] > width.iloc[-1] for width in widths],
    )


def figure_10(ours: pd.DataFrame, authors: pd.DataFrame | None, searches: pd.DataFrame) -> Verdict:
    """Test every rank and count of Figure 10 against those that the authors' weights give.

    `ours` and `authors` have the columns "ordinal" and "GA", and one row per number that the figure plots.
    `searches` has the same rows, and one column for each run of our GA from another seed. `authors` is None
    if the data or the settings are not the paper's.

    >>> ranks = pd.DataFrame({"ordinal": [1, 2], "GA": [2, 1]})
    >>> figure_10(ranks, ranks, searches=ranks)["agrees"]
    True
    """
    passed = []
    if authors is not None:
        low, high = searches.min(axis=1) - 1, searches.max(axis=1) + 1
        in_range = ours.GA.between(low, high) & authors.GA.between(low, high)
        passed = [*in_range, *(ours.ordinal == authors.ordinal)]
    return _verdict(
        "The GA raises the rank correlation from 0.89 to 0.91, and tells 111 substances apart in place of 98",
        "Each ordinal rank and the red line must equal the authors'. A GA is one random search, so for each "
        "of its ranks and its line, theirs and ours must lie within one place of the range of our "
        f"{searches.shape[1]} searches",
        "ranks and counts",
        passed,
        "The data, references, shares or rule for ties are not the paper's. Run "
        "rankwise report uvcb -p data uvcb",
    )


def _verdict(paper: str, rule: str = "", items: str = "", passed: Any = (), why_none: str = "") -> Verdict:
    """The verdict is "agrees" if all the tests have passed, and "not run" if there were none."""
    if not len(passed):
        return {"paper": paper, "agrees": None, "not_run": why_none}
    ours = f"{sum(passed)} of the {len(passed)} {items} pass"
    return {"paper": paper, "ours": ours, "agrees": all(passed), "rule": rule}


def _summaries(panels: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    by = ["factor", "value", "patience", "data_set", *FACTORS]
    parts = (trials.assign(factor=factor, value=trials[factor].map(str)) for factor, trials in panels.items())
    return summarise(pd.concat(parts), by)


def _within_luck(
    paper: str,
    ours: pd.DataFrame,
    authors: pd.DataFrame | None,
    results: list[str],
    further_rule: str = "",
    further: Sequence[bool] = (),
    least_luck: float = 0,
) -> Verdict:
    """Test whether the authors' one data set for each scenario could be one more of ours.

    The averages catch a small bias in every point, as the wrong solver gives. `further` holds the results
    of the figure's other tests, which `further_rule` states.
    """
    if authors is None:
        why = (
            "The authors' results are not at hand. They are published at "
            "github.com/ToxPi/ToxPi-Weight-Optimization. Put a summary of them, laid out as "
            "help(rankwise.lessons.verdicts.authors_file) describes, in the folder that RANKWISE_DATA names. "
            "Then run rankwise report benchmark"
        )
        return _verdict(paper, why_none=why)
    ours = ours.reset_index()
    differences = ours[results] - ours[[*FACTORS, "patience"]].merge(authors, "left")[results]
    points = ours.assign(**differences).pivot_table(results, "data_set", ["patience", "factor", "value"])
    if len(points) < 10 or ours.trials.min() < 100:
        why = (
            "The test needs at least 10 data sets of 100 trials each, and a patience that the authors ran. "
            "Run rankwise report benchmark with its default settings"
        )
        return _verdict(paper, why_none=why)
    passed, limits = [*further], []
    for table in points, points.T.groupby(level=[0, 1]).mean().T:
        sets, tests = table.shape
        limits.append(stats.t.isf(0.025 / tests, sets - 1) * (1 + 1 / sets) ** 0.5)  # Bonferroni's correction
        passed += list(table.mean().abs() < limits[-1] * table.std().clip(least_luck))
    rule = (
        "Luck is measured by the standard deviation over our {} random data sets. Each of the authors' {} "
        "points must lie within {:.1f} deviations of our mean, and each of their averages over the figure "
        "within {:.1f}. Luck alone breaks each limit about once in 20 times or less"
    )
    return _verdict(paper, rule.format(*points.shape, *limits) + further_rule, "tests", passed)
