"""Figures of a comparison of methods over studies."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rankwise.drawing import COLOURS, figure
from rankwise.pairs.comparison import averages, by_study
from rankwise.pairs.significance import RankTest

LABELS = {"accuracy": "Accuracy (%)", "balanced": "Balanced accuracy (%)"}


def _colour(method: str) -> str:
    """EvoTSP and its options, the baselines as the paper ran them, and the rest."""
    return COLOURS[1] if method.startswith("EvoTSP") else COLOURS[7] if "AUREA" in method else COLOURS[0]


def methods_ranked(results: pd.DataFrame, measure: str = "balanced", chance: float | None = None) -> Figure:
    """A row a method, best first: a dot a study and a diamond at the mean, beside its number of genes."""
    scores = by_study(results, measure).dropna()
    means = averages(results).sort_values(measure)
    made, (left, right) = figure(1, 2, (7.5, 1.1 + 0.36 * len(means)), sharey=True, width_ratios=(3, 1))
    spread = np.linspace(-0.15, 0.15, len(scores) + 2)[1:-1]
    for row, (method, mean) in enumerate(means[measure].items()):
        left.plot(scores[method], row + spread, "o", color=_colour(method), alpha=0.4, ms=4, mew=0)
        left.plot(mean, row, "D", color=_colour(method), mec="white", ms=8)
        left.annotate(f"{mean:.1f}", (mean, row), (0, 5), textcoords="offset points", ha="center", size=8)
    if chance is not None:
        left.axvline(chance, color=COLOURS[7], ls="--", lw=1, zorder=0)
    left.set(yticks=range(len(means)), yticklabels=means.index, ylim=(-0.5, len(means) - 0.3))
    left.set_xlabel(LABELS[measure])
    bars = right.barh(range(len(means)), means["genes"], 0.5, color=[_colour(name) for name in means.index])
    right.bar_label(bars, [f"{n:,.{int(n < 100)}f}" for n in means["genes"]], padding=3, size=8)
    right.set(xscale="log", xlabel="Genes used", xticks=[1, 100, 10_000], xticklabels=["1", "100", "10,000"])
    right.set_xlim(1, means["genes"].max() ** 1.4 * 2)
    right.minorticks_off()
    return made


def critical_difference(test: RankTest) -> Figure:
    """Demšar's diagram: methods by mean rank, with a bar over each set that Dunn's test cannot part."""
    ranks, k = test.mean_ranks.to_numpy(), len(test.mean_ranks)
    reach = np.searchsorted(ranks, ranks + test.critical_difference, side="right") - 1
    bars = [(first, last) for first, last in enumerate(reach) if last > max([first, *reach[:first]])]
    top, half, margin = 0.5 + 0.4 * len(bars), (k + 1) // 2, 0.36 * k
    made, axes = figure(size=(7.5, 1.2 + 0.25 * (top + half)))
    for at, (method, rank) in enumerate(test.mean_ranks.items()):
        on_left = at < half
        depth, edge = top + (at if on_left else k - 1 - at) + 0.3, 0.9 if on_left else k + 0.1
        axes.plot([rank, rank, edge], [0, depth, depth], color=_colour(method), lw=1.2)
        axes.text(edge, depth, f" {method} ({rank:.2f}) ", ha="right" if on_left else "left", va="center")
    for row, (first, last) in enumerate(bars):
        axes.plot([ranks[first] - 0.03, ranks[last] + 0.03], [0.45 + 0.4 * row] * 2, color="black", lw=3)
    floor = top + half + 0.3
    axes.plot([1, 1 + test.critical_difference], [floor, floor], "|-", color="black", lw=1)
    axes.text(
        1, floor + 0.3, f"Critical difference at {test.level:g}: {test.critical_difference:.2f}", va="top"
    )
    axes.set(xlim=(1 - margin, k + margin), ylim=(floor + 1, 0), xticks=range(1, k + 1), yticks=[])
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.set_xlabel(f"Mean rank over {test.n_studies} studies (1 is best)")
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set(visible=True, bounds=(1, k))
    return made
