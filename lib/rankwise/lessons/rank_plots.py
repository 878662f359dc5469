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
    figure, axes = drawing.figure(1, len(fits), (3.7 + 1.9 * len(fits), 4.3), sharey=True, squeeze=False)
    for panel, (name, fit) in zip(axes.flat, fits.items(), strict=True):
        _rank_axes(panel, fit, "Fitted rank", "True rank")
        points, evidence = np.array([fit.ranks, true_ranks]), fit.evidence
        known = points[:, evidence.rows]
        wrong = level_of_rank(known[0], evidence.sizes) != evidence.levels  # type: ignore[arg-type]
        panel.plot(*points, ".", color="0.6", ms=2, label="Other samples")
        panel.plot(*known[:, ~wrong], "o", ms=4, label="Reference in place")
        panel.plot(*known[:, wrong], "X", ms=8, label="Reference misplaced")
        panel.set_title(f"{name}: fitness {fit.fitness:g}, error {rank_error(fit.ranks, true_ranks):.1%}")
    figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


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
    size, margins = ((5.2, 4.4), (0.12, 0.11)) if classes is None else ((7.4, 5.2), None)
    figure, axes = drawing.figure(size=size, margins=margins)
    _rank_axes(axes, ga, "Rank from PAC content", "Rank in the cell assays")
    axes.hlines(true_ranks, ordinal.ranks, ga.ranks, color="0.3", lw=0.8)
    points = np.array([ga.ranks, true_ranks])
    groups = {"": slice(None)} if classes is None else classes.groupby(classes).indices
    for (name, at), marker in zip(groups.items(), cycle("os^Dv"), strict=False):
        axes.plot(*points[:, at], marker, ms=4, label=name)
    axes.plot(*points[:, ga.evidence.rows], "ko", mfc="none", ms=8, label="Reference")
    if authors is not None:
        axes.plot(authors, true_ranks, "k|", mew=0.6, label="Authors' GA")
    for name, fit, side in ("ordinal", ordinal, "left"), ("GA", ga, "right"):
        count = np.count_nonzero(fit.scores)
        axes.axvline(count + 0.5, color="firebrick", lw=1)
        axes.text(count, 0, f" {count} ({name}) ", color="firebrick", ha=side, va="top")
    if classes is not None:
        figure.legend(loc="outside right center")
    return figure


def _rank_axes(axes: Axes, fit: Fit, xlabel: str, ylabel: str) -> None:
    """Put rank 1 at the top right, and draw the diagonal and a dashed line where each level ends."""
    if fit.evidence.sizes is None:
        raise ValueError("This figure draws the ranks of each level, so the fit needs `shares`.")
    ticks = [1, *fit.evidence.sizes.cumsum()]
    limits = 1.03 * ticks[-1], -0.03 * ticks[-1]
    for draw_lines in axes.vlines, axes.hlines:
        draw_lines(np.add(ticks[1:-1], 0.5), *limits, color="0.6", ls="--", lw=0.8)
    axes.plot(limits, limits, color="0.6", lw=0.8)
    axes.set(xticks=ticks, yticks=ticks, xlim=limits, ylim=limits, xlabel=xlabel, ylabel=ylabel)
