"""Figures of a comparison of methods over studies."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rankwise import drawing
from rankwise.pairs.comparison import averages, by_study
from rankwise.pairs.significance import RankTest
from rankwise.palette import COLOURS

LABELS = {"accuracy": "Accuracy (%)", "balanced": "Balanced accuracy (%)"}


def _colour(method: str) -> str:
    """Orange for EvoTSP and its options, grey for the baselines as the paper ran them, and otherwise blue."""
    return COLOURS[1 if method.startswith("EvoTSP") else 7 if "AUREA" in method else 0]


def methods_ranked(results: pd.DataFrame, measure: str = "balanced", chance: float | None = None) -> Figure:
    """Plot each method's scores, best first, beside the mean number of genes that it uses.

    Each dot is a study, and the diamond is their mean.

    Parameters
    ----------
    results : DataFrame
        The result of `compare`.
    measure : {"balanced", "accuracy"}
        The score to plot and to sort by.
    chance : float, optional
        A score, in percent, to mark with a dashed line.

    Returns
    -------
    Figure

    Examples
    --------
    >>> from rankwise import datasets
    >>> methods_ranked(datasets.paper_results(), "accuracy").axes[0].get_yticklabels()[-1].get_text()
    'EvoTSP'
    """
    scores, means = by_study(results, measure).dropna(), averages(results).sort_values(measure)
    figure, (left, right) = drawing.figure(
        1, 2, (7.5, 1.1 + 0.36 * len(means)), sharey=True, width_ratios=(3, 1)
    )
    for row, (method, mean, genes) in enumerate(means[[measure, "genes"]].itertuples()):
        colour = _colour(method)
        left.plot(scores[method], [row] * len(scores), "o", color=colour, alpha=0.4, ms=4, mew=0)
        left.plot(mean, row, "D", color=colour, mec="white", ms=8)
        left.text(mean, row + 0.22, f"{mean:.1f}", ha="center", size=8)
        label = f"{genes:,.{int(genes < 100)}f}".replace("nan", "?")
        right.bar_label(right.barh(row, np.fmax(genes, 1), 0.5, color=colour), [label], padding=3, size=8)
    if chance is not None:
        left.axvline(chance, color="0.5", ls="--")
    left.set_yticks(range(len(means)), map(drawing.wrap, means.index))
    left.set(xlabel=LABELS[measure], ylim=(-0.5, len(means) - 0.3))
    right.set(xscale="log", xlabel="Genes used", xticks=[1, 100, 10_000], xlim=(1, 2e6))
    right.minorticks_off()
    return figure


def critical_difference(test: RankTest) -> Figure:
    """Draw Demšar's diagram: methods by mean rank, with a bar over those that the test cannot separate.

    Parameters
    ----------
    test : RankTest
        The result of `rank_test`.

    Returns
    -------
    Figure

    Examples
    --------
    >>> from rankwise import datasets
    >>> from rankwise.pairs.significance import rank_test
    >>> critical_difference(rank_test(by_study(datasets.paper_results(), "accuracy"))).axes[0].get_xlabel()
    'Mean rank over 8 studies (1 is best)'
    """
    ranks, count = test.mean_ranks.to_numpy(), len(test.mean_ranks)
    # The last method that each one reaches. A bar starts at the first method that reaches it.
    lasts, firsts = np.unique(np.searchsorted(ranks, ranks + test.critical_difference, "right") - 1, True)
    bars = ranks[np.column_stack([firsts, lasts])[firsts < lasts]]
    top, half = 0.8 + 0.4 * len(bars), (count + 1) // 2
    figure, axes = drawing.figure(size=(7.5, 1.2 + 0.25 * (top + half)))
    for at, (method, rank) in enumerate(test.mean_ranks.items()):
        depth, edge, side = (
            (top + at, 0.9, "right") if at < half else (top + count - 1 - at, count + 0.1, "left")
        )
        axes.plot([rank, rank, edge], [0, depth, depth], color=_colour(method))
        axes.text(edge, depth, f" {method} ({rank:.2f}) ", ha=side, va="center")
    for row, ends in enumerate(bars):
        axes.plot(ends, [0.45 + 0.4 * row] * 2, "k|-", lw=3)
    floor = top + half
    axes.plot([1, 1 + test.critical_difference], [floor, floor], "k|-")
    axes.text(1, floor + 0.8, f"Critical difference at {test.level:g}: {test.critical_difference:.2f}")
    axes.set(
        xlim=(1 - 0.36 * count, 1.36 * count), ylim=(floor + 1, 0), xticks=range(1, count + 1), yticks=[]
    )
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.set_xlabel(f"Mean rank over {test.n_studies} studies (1 is best)")
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set(visible=True, bounds=(1, count))
    return figure
