"""Figures of rankings whose truth is known: the ToxPi paper's Figures 3, 5 and 10."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rankwise import drawing
from rankwise.drawing import COLOURS
from rankwise.toxpi.fit import Fit
from rankwise.toxpi.ranking import Ints, level_of_rank, rank_error
from rankwise.toxpi.simulation import Simulation

GREY, RED = "#999999", "#B2182B"
MOST_POINTS = 2000


def scenarios(*simulations: Simulation) -> Figure:
    """Figure 3: for each scenario, its slices' distributions beside its samples, levels and references."""
    figure, axes = drawing.figure(len(simulations), 2, (7.5, 2.2 * len(simulations)), squeeze=False)
    for data, (left, right) in zip(simulations, axes, strict=True):
        p, ratio, n, n_levels, distribution = data.scenario
        left.violinplot(data.slices.to_numpy()[:: 1 + n // MOST_POINTS], showextrema=False, points=50)
        left.set(title=f"{p} {distribution} slices, {n:,} samples", xlabel="Slice", ylabel="Slice score")
        left.locator_params("x", integer=True)
        scores, ranks, chosen = data.slices @ data.weights, data.ranks, data.references()
        for (level, members), colour in zip(ranks.groupby(data.levels), COLOURS, strict=False):
            right.fill_between(members, scores.min(), scores[members.index], color=colour, alpha=0.3, lw=0)
            own = chosen.index[chosen == level]
            label = f"Level {level}: {len(own)} of {len(members):,}"
            right.plot(ranks[own], scores[own], "o", color=colour, mec="white", mew=0.5, label=label)
        right.set(
            title=f"{n_levels} levels, {ratio} references a slice", xlabel="True rank", ylabel="True score"
        )
        right.legend(loc="upper right", fontsize=8)
    return figure


def misplaced(fits: Mapping[str, Fit], true_ranks: pd.Series) -> Figure:
    """Figure 5: fitted against true ranks, with the references that fall outside their level's box."""
    figure, axes = drawing.figure(1, len(fits), (3.7 + 1.9 * len(fits), 4.3), sharey=True, squeeze=False)
    for panel, (name, fit) in zip(axes[0], fits.items(), strict=True):
        points = np.column_stack([fit.ranks, true_ranks])
        known = points[fit.problem.rows]
        wrong = level_of_rank(known[:, 0], _sizes(fit)) != fit.problem.levels
        _rank_axes(panel, fit)
        panel.plot(*points[:: 1 + len(points) // MOST_POINTS].T, ".", color=GREY, ms=2, label="Other samples")
        panel.plot(*known[~wrong].T, "o", ms=4, color=COLOURS[0], label="Reference in place")
        panel.plot(*known[wrong].T, "X", ms=8, color=COLOURS[1], label="Reference misplaced")
        error = rank_error(fit.ranks, true_ranks)
        panel.set(xlabel="Fitted rank", title=f"{name}: fitness {fit.fitness:g}, error {error:.1%}")
    axes[0, 0].set_ylabel("True rank")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3, fontsize=8)
    return figure


def rank_shifts(ordinal: Fit, ga: Fit, true_ranks: pd.Series, classes: pd.Series | None = None) -> Figure:
    """Figure 10: a point at each GA rank, with a tail from the ordinal rank. References have a dark edge."""
    size, margins = ((5.2, 4.4), (0.12, 0.11)) if classes is None else ((7.4, 5.2), None)
    figure, axes = drawing.figure(size=size, margins=margins)
    _rank_axes(axes, ga)
    axes.set(xlabel="Rank from PAC content", ylabel="Rank in the cell assays")
    true, ranks = true_ranks.to_numpy(), ga.ranks.to_numpy()
    axes.hlines(true, ordinal.ranks.to_numpy(), ranks, color="#555555", lw=0.8)
    edges = np.zeros((len(true), 4))
    edges[ga.problem.rows, 3] = 1  # black, and opaque for references alone
    groups = {"": np.arange(len(true))} if classes is None else classes.groupby(classes).indices
    for (name, at), colour, marker in zip(groups.items(), cycle(COLOURS), cycle("os^Dv"), strict=False):
        axes.scatter(
            ranks[at], true[at], 26, colour, marker=marker, edgecolors=edges[at], label=name, zorder=3
        )
    for name, fit, side in ("ordinal", ordinal, "left"), ("GA", ga, "right"):
        count = int((fit.scores > 0).sum())
        axes.axvline(count + 0.5, color=RED, lw=1)
        axes.text(count + 0.5, 0, f" {count} ({name}) ", color=RED, ha=side, va="top")
    if classes is not None:
        for handle in figure.legend(loc="outside right center", title="Class").legend_handles:
            handle.set_edgecolor("none")
    return figure


def _sizes(fit: Fit) -> Ints:
    if fit.problem.sizes is None:
        raise ValueError("This figure draws the levels' ranks, so the fit needs shares.")
    return fit.problem.sizes


def _rank_axes(axes: Axes, fit: Fit) -> None:
    """Rank 1 at the top right, the diagonal, and dashed lines where one level ends."""
    n, cuts = len(fit.ranks), _sizes(fit).cumsum()[:-1] + 0.5
    axes.vlines(cuts, 0, n, color=GREY, ls="--", lw=0.8)
    axes.hlines(cuts, 0, n, color=GREY, ls="--", lw=0.8)
    axes.plot([1, n], [1, n], color=GREY, lw=0.8)
    ticks = [1, *cuts.astype(int), n]
    axes.set(xticks=ticks, yticks=ticks, xlim=(1.03 * n, -0.03 * n), ylim=(1.03 * n, -0.03 * n))
