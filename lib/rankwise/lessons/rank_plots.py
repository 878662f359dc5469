"""Figures of rankings whose truth is known: the ToxPi paper's Figures 3, 5 and 10."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rankwise import drawing
from rankwise.toxpi import Fit, rank_error
from rankwise.toxpi.ranking import level_of_rank
from rankwise.toxpi.simulation import Simulation


def scenarios(*simulations: Simulation) -> Figure:
    """Draw the paper's Figure 3, with one row for each of the `simulations` that `simulate` made.

    A row shows the distribution of each slice, and the true scores with their levels and references.

    >>> from rankwise import toxpi
    >>> figure = scenarios(toxpi.simulate(slices=3), toxpi.simulate(levels=4))
    """
    figure, axes = drawing.figure(len(simulations), 2, (7.5, 2.2 * len(simulations)), squeeze=False)
    for data, (left, right) in zip(simulations, axes, strict=True):
        left.violinplot(data.slices[:: 1 + len(data.slices) // 2000], showextrema=False, points=50)
        title = "{0} {4} slices, {2:,} samples, {3} levels, {1} references per slice"
        left.set(title=title.format(*data.scenario), xlabel="Slice", ylabel="Slice score")
        left.locator_params("x", integer=True)
        scores = data.slices @ data.weights
        for level, known in scores.groupby(data.references()):
            members = data.levels == level
            right.fill_between(data.ranks, scores.min(), scores, members, alpha=0.3)
            label = f"Level {level:g}: {len(known)} of {members.sum():,}"
            right.plot(data.ranks[known.index], known, "o", mec="white", label=label)
        right.set(xlabel="True rank", ylabel="True score")
        right.legend(loc="upper right", fontsize=8, labelspacing=0.2, borderaxespad=0)
    return figure


def misplaced(fits: Mapping[str, Fit], true_ranks: pd.Series) -> Figure:
    """Draw the paper's Figure 5: fitted ranks against `true_ranks`, with a panel for each of the `fits`.

    The fits need shares. A cross marks each reference that falls outside its level.

    >>> from rankwise import toxpi
    >>> data = toxpi.simulate()
    >>> fit = toxpi.fit_weights(data.slices, data.references(), data.shares, method="ordinal")
    >>> figure = misplaced({"Ordinal": fit}, data.ranks)
    """
    for axes, (name, fit) in drawing.panels(fits.items(), 3.5, xlabel="Fitted rank", ylabel="True rank"):
        _draw_levels(axes, fit)
        points = np.array([fit.ranks, true_ranks])
        known = points[:, fit.rows]
        wrong = level_of_rank(known[0], fit.sizes) != fit.level_codes
        axes.plot(*points, ".", color="0.6", ms=2, label="Other samples")
        axes.plot(*known[:, ~wrong], "o", ms=4, label="Reference in place")
        axes.plot(*known[:, wrong], "X", ms=8, label="Reference misplaced")
        axes.set_title(f"{name}: fitness {fit.fitness:g}, error {rank_error(fit.ranks, true_ranks):.1%}")
    return drawing.with_legend(axes)


def rank_shifts(
    ordinal: Fit,
    ga: Fit,
    true_ranks: pd.Series,
    classes: pd.Series | None = None,
    *,
    authors: pd.Series | None = None,
) -> Figure:
    """Draw the paper's Figure 10: a point at each rank of the fit `ga`, with a tail from that of `ordinal`.

    Both are drawn against `true_ranks`, and references have a ring. `classes` colours the points, and
    `authors` adds the ranks that the authors' GA gave.

    >>> from rankwise import toxpi
    >>> data = toxpi.simulate(samples=100)
    >>> fits = [toxpi.fit_weights(data.slices, data.references(), data.shares, m) for m in ("ordinal", "ga")]
    >>> figure = rank_shifts(*fits, data.ranks)
    """
    axes = drawing.panel(
        5,
        (0.12, 0.11) if classes is None else None,
        xlabel="Rank from PAC content",
        ylabel="Rank in the cell assays",
    )
    _draw_levels(axes, ga)
    axes.hlines(true_ranks, ordinal.ranks, ga.ranks, "0.3", lw=0.8)
    groups = [("", true_ranks)] if classes is None else true_ranks.groupby(classes)
    for (name, members), marker in zip(groups, cycle("os^Dv")):
        axes.plot(ga.ranks[members.index], members, marker, ms=4, label=name)
    known = ga.references.index
    axes.plot(ga.ranks[known], true_ranks[known], "ko", mfc="none", ms=8, label="Reference")
    if authors is not None:
        axes.plot(authors, true_ranks, "k|", mew=0.6, label="Authors' GA")
    for name, fit, side in ("ordinal", ordinal, "left"), ("GA", ga, "right"):
        count = np.count_nonzero(fit.scores)
        axes.axvline(count + 0.5, color="firebrick", lw=1)
        axes.text(count, 0, f" {count} ({name}) ", color="firebrick", ha=side, va="top")
    return axes.figure if classes is None else drawing.with_legend(axes)


def _draw_levels(axes: Axes, fit: Fit) -> None:
    """Put rank 1 at the top right, and draw the diagonal and a dashed line where each level ends."""
    if fit.sizes is None:
        raise ValueError("This figure draws the ranks of each level, so the fit needs `shares`.")
    ends = fit.sizes.cumsum()
    axes.plot([1, ends[-1]], [1, ends[-1]], "0.6", lw=0.8)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_ticks([0.5, *ends + 0.5], ["1", *ends])
        axis.set_inverted(True)
    axes.grid(linestyle="--")
