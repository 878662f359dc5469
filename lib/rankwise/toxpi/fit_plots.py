"""Figures of single fits whose true ranks are known: one simulated scenario, and the UVCB case study."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from rankwise import drawing
from rankwise.drawing import COLOURS
from rankwise.toxpi.fit import Fit
from rankwise.toxpi.genetic import rank_fitness
from rankwise.toxpi.ranking import rank_error
from rankwise.toxpi.simulation import Simulation

GREY, RED = "#999999", "#B2182B"


def scenarios(*simulations: Simulation) -> Figure:
    """Figure 3: for each scenario, its slices' distributions above its samples, levels and references."""
    figure, axes = drawing.figure(2, len(simulations), (4.3 * len(simulations), 5), squeeze=False)
    for data, (top, bottom) in zip(simulations, axes.T, strict=True):
        p, ratio, n, n_levels, distribution = data.scenario
        top.violinplot(data.x[:: 1 + n // 2000], showextrema=False)
        top.set(xlabel="Slice", ylabel="Slice score", ylim=(0, 1))
        top.set_title(
            f"{p} {distribution} slices, {n:,} samples,\n{n_levels} levels, {ratio} references a slice"
        )
        top.xaxis.set_major_locator(MaxNLocator(integer=True))
        scores, ranks, chosen = data.slices @ data.weights, data.ranks, data.references()
        for (level, members), colour in zip(ranks.groupby(data.levels), COLOURS, strict=False):
            bottom.fill_between(members, scores.min(), scores[members.index], color=colour, alpha=0.3, lw=0)
            own = chosen.index[chosen == level]
            label = f"Level {level}: {len(own)} references of {len(members):,}"
            bottom.plot(ranks[own], scores[own], "o", color=colour, mec="white", mew=0.5, label=label)
        bottom.set(xlabel="True rank", ylabel="True score")
        bottom.legend(loc="upper right", fontsize=8)
    return figure


def misplaced(fits: Mapping[str, Fit], true_ranks: pd.Series) -> Figure:
    """Figure 5: fitted against true ranks, with the references that fall outside their level's box."""
    figure, axes = drawing.figure(
        1, len(fits), (1.6 + 3.3 * len(fits), 4.6), sharex=True, sharey=True, squeeze=False
    )
    true = true_ranks.to_numpy()
    for ax, (name, fit) in zip(axes[0], fits.items(), strict=True):
        ranks, rows, every = fit.ranks.to_numpy(), fit.problem.rows, 1 + len(true) // 2000
        wrong = rank_fitness(ranks[rows], fit.problem.levels, _sizes(fit)) > 0
        _rank_axes(ax, fit)
        ax.plot(ranks[::every], true[::every], ".", color=GREY, ms=2, label="Other samples")
        ax.plot(
            ranks[rows[~wrong]], true[rows[~wrong]], "o", ms=4, color=COLOURS[0], label="Reference in place"
        )
        ax.plot(
            ranks[rows[wrong]], true[rows[wrong]], "X", ms=8, color=COLOURS[1], label="Reference misplaced"
        )
        ax.set(
            xlabel="Fitted rank",
            title=f"{name}: fitness {fit.fitness:g}, error {rank_error(ranks, true):.1%}",
        )
    axes[0, 0].set_ylabel("True rank")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3, fontsize=8)
    return figure


def rank_shifts(ordinal: Fit, ga: Fit, true_ranks: pd.Series, classes: pd.Series | None = None) -> Figure:
    """Figure 10: a point at each GA rank, with a tail from the ordinal rank. References have a dark edge."""
    figure, ax = drawing.figure(size=(6 if classes is None else 7.4, 5.2))
    _rank_axes(ax, ga)
    true, ranks, rows = true_ranks.to_numpy(), ga.ranks.to_numpy(), ga.problem.rows
    ax.hlines(true, ordinal.ranks.to_numpy(), ranks, color="#555555", lw=0.8)
    edges = np.full(len(true), "none", dtype=object)
    edges[rows] = "black"
    groups = {"": np.arange(len(true))} if classes is None else classes.groupby(classes).indices
    for (name, at), colour, marker in zip(groups.items(), cycle(COLOURS), cycle("os^Dv"), strict=False):
        ax.scatter(ranks[at], true[at], 26, colour, marker=marker, edgecolors=edges[at], label=name, zorder=3)
    for name, fit, side in ("ordinal", ordinal, "left"), ("GA", ga, "right"):
        count = int((fit.scores > 0).sum())
        ax.axvline(count + 0.5, color=RED, lw=1)
        place = {"ha": side, "va": "top", "transform": ax.get_xaxis_transform()}
        ax.text(count + 0.5, 0.99, f" {count} ({name}) ", color=RED, **place)
    if classes is not None:
        for handle in figure.legend(loc="outside right center", title="Class").legend_handles:
            handle.set_edgecolor("none")
    ax.set(xlabel="Rank from PAC content", ylabel="Rank in the cell assays")
    return figure


def ga_progress(fit: Fit, patience: int) -> Figure:
    """The fitness and the weights of the GA's parent at each step."""
    figure, (top, bottom) = drawing.figure(2, 1, (7, 4.6), sharex=True)
    path = fit.path
    steps, fitness = (path.index.get_level_values(name).to_numpy() for name in ("step", "fitness"))
    edges = np.append(steps, steps[-1] + max(patience * (fitness[-1] > 0), 1))
    top.stairs(fitness, edges, baseline=None, color=GREY)
    top.plot(steps, fitness, "o", ms=4)
    top.set(ylabel="Fitness (0 is perfect)")
    weights = np.vstack([path, path.iloc[-1]]).T
    bottom.stackplot(edges, weights, step="post", labels=path.columns, colors=drawing.colours(len(weights)))
    bottom.set(xlabel="Children tried", ylabel="Weight", ylim=(0, 1))
    figure.legend(loc="outside right lower", reverse=True)
    return figure


def spread(runs: Mapping[str, pd.DataFrame], marks: Mapping[str, float]) -> Figure:
    """The errors and weights of repeated fits, from `Substances.repeat`. `marks` are errors to compare."""
    figure, (left, right) = drawing.figure(1, 2, (9, 3.8))
    for row, ((name, table), colour) in enumerate(zip(runs.items(), COLOURS, strict=False)):
        jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(table))
        left.plot(table.error, row + jitter, ".", color=colour, alpha=0.5)
        left.vlines(table.error.median(), row - 0.4, row + 0.4, color="black", zorder=3)
        weights = table.loc[:, :"fitness"].iloc[:, :-1]
        low, middle, high = weights.quantile([0.05, 0.5, 0.95]).to_numpy()
        places = np.arange(len(middle)) + 0.22 * (row - (len(runs) - 1) / 2)
        right.errorbar(
            middle, places, xerr=[middle - low, high - middle], fmt="o", ms=4, color=colour, label=name
        )
        right.set_yticks(range(len(middle)), weights.columns)
    for line, (name, error) in enumerate(marks.items()):
        left.axvline(error, color=GREY, ls="--", lw=1)
        left.text(
            error, 1.01 + 0.05 * line, name, ha="center", fontsize=8, transform=left.get_xaxis_transform()
        )
    left.set_yticks(range(len(runs)), list(runs))
    left.set_xlabel("Rank error (bar: median)")
    left.xaxis.set_major_formatter(PercentFormatter(1, decimals=1))
    left.locator_params("x", nbins=5)
    right.set_xlabel("Weight (median, and 5 % to 95 % of fits)")
    figure.legend(loc="outside lower center", ncols=len(runs), fontsize=8)
    left.invert_yaxis()
    right.invert_yaxis()
    return figure


def _sizes(fit: Fit) -> np.ndarray:
    if fit.problem.sizes is None:
        raise ValueError("This figure draws the levels' ranks, so the fit needs shares.")
    return fit.problem.sizes


def _rank_axes(ax: Axes, fit: Fit) -> None:
    """Rank 1 at the top right, the diagonal, and dashed lines where one level ends."""
    n, cuts = len(fit.ranks), _sizes(fit).cumsum()[:-1] + 0.5
    ax.vlines(cuts, 0, n, color=GREY, ls="--", lw=0.8)
    ax.hlines(cuts, 0, n, color=GREY, ls="--", lw=0.8)
    ax.plot([1, n], [1, n], color=GREY, lw=0.8)
    ticks = [1, *cuts.astype(int), n]
    ax.set(xticks=ticks, yticks=ticks, xlim=(1.03 * n, -0.03 * n), ylim=(1.03 * n, -0.03 * n))
