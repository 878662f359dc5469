"""Figures of a comparison of methods over studies."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rankwise import drawing
from rankwise.pairs.comparison import averages, by_study
from rankwise.pairs.significance import RankTest

LABELS = {"accuracy": "Accuracy (%)", "balanced": "Balanced accuracy (%)"}


def _colour(method: str) -> str:
    """Orange for EvoTSP and its options, grey for the baselines as the paper ran them, and otherwise blue."""
    return "C1" if method.startswith("EvoTSP") else "C7" if "AUREA" in method else "C0"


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
    for method, mean, genes in means[[measure, "genes"]].itertuples():
        colour, row = _colour(method), drawing.wrap(method)
        left.plot(scores[method], [row] * len(scores), colour + ".", alpha=0.4)
        left.plot(mean, row, colour + "D")
        left.annotate(f"{mean:.1f}", (mean, row), (0, 6), textcoords="offset points", ha="center", size=8)
        label = "?" if np.isnan(genes) else f"{genes:.1f}" if genes < 100 else f"{genes:,.0f}"
        right.bar_label(right.barh(row, np.fmax(genes, 1), 0.5, color=colour), [label], padding=3, size=8)
    if chance is not None:
        left.axvline(chance, color="0.5", ls="--")
    left.set_xlabel(LABELS[measure])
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
    ranks, reach = test.mean_ranks, test.critical_difference
    axes = drawing.panel(
        1.6 + 0.22 * len(ranks),
        title=f"Critical difference at {test.level:g}: {reach:.2f}",
        xlabel=f"Mean rank over {test.n_studies} studies (1 is best)",
        xticks=range(1, len(ranks) + 1),
        yticks=[],
    )
    floor, reached = 0.0, 0
    for rank in ranks:
        end = ranks[ranks <= rank + reach].max()
        if end > max(rank, reached):  # otherwise an earlier bar covers this one
            axes.plot([rank, end], [floor, floor], "k|-", lw=3)
            floor, reached = floor - 0.6, end
    for height, (method, rank) in enumerate(ranks[::-1].items(), 1):
        axes.plot([rank, rank], [height, floor], _colour(method) + "o-", markevery=[0])
        axes.text(rank, height, f"  {method} ({rank:.2f})", va="center")
    axes.set(xlim=(0.8, 1.25 * len(ranks)), ylim=(floor, height + 1))
    axes.spines["left"].set_visible(False)
    return axes.figure
