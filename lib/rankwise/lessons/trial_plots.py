"""Figures of many trials: the ToxPi paper's Figures 7, 8 and 9, and views of the whole grid."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from rankwise import drawing
from rankwise.drawing import COLOURS
from rankwise.toxpi.benchmark import WORDS

METHODS = {"ordinal_error": "Ordinal regression", "ga_error": "Genetic algorithm"}
KEYS = [Patch(color=colour, label=name) for colour, name in zip(COLOURS, METHODS.values(), strict=False)]


def convergence(study: pd.DataFrame) -> Figure:
    """Figure 7, from `patience_study`: a row for each factor; A is convergence, B is time."""
    figure, axes = drawing.figure(3, 2, (7.5, 7), sharex=True)
    for row, (factor, cases) in enumerate(study.groupby("factor", sort=False)):
        left, right = axes[row]
        for (value, case), marker in zip(cases.groupby("value"), "os^Dv", strict=False):
            left.plot(case.patience, 100 * case.converged, marker=marker, ms=4, label=f"{value:,}")
            right.plot(case.patience, 1000 * case.seconds, marker=marker, ms=4)
        left.set(title=f"{row + 1}A  {WORDS[factor]}", ylabel="Trials at fitness 0 (%)")
        right.set(title=f"{row + 1}B  {WORDS[factor]}", ylabel="Time added (ms a trial)")
        left.legend(title=WORDS[factor], loc="lower right", ncols=2)
    figure.supxlabel("Patience (0 is ordinal regression alone)", size=9)
    return figure


def error_panels(panels: Mapping[str, pd.DataFrame]) -> Figure:
    """Figure 8: for each factor, the error's distribution in the trials that vary it."""
    figure = _panels(panels, _errors)
    figure.legend(handles=KEYS, loc="outside lower center", ncols=2)
    return figure


def gain_panels(panels: Mapping[str, pd.DataFrame]) -> Figure:
    """Figure 9: for each factor, ordinal error minus GA error in the trials where they differ."""
    return _panels(panels, _gains)


def one_slice(trials: pd.DataFrame, factor: str) -> Figure:
    """One panel of Figure 8 beside the same panel of Figure 9."""
    figure, (left, right) = drawing.figure(1, 2, (7.5, 3.3))
    _errors(left, trials, factor)
    _gains(right, trials, factor)
    figure.legend(handles=KEYS, loc="outside lower center", ncols=2)
    return figure


def trial_errors(trials: pd.DataFrame) -> Figure:
    """For one scenario: the histogram of each method's error, and the two errors trial by trial."""
    figure, (left, right) = drawing.figure(1, 2, (7, 3.1), margins=(0.04, 0.15), width_ratios=(4, 3))
    errors = 100 * trials[list(METHODS)].to_numpy().T
    top = 2 * (errors.max() // 2 + 1)
    ticks = [0, top / 2, top]
    for own, name in zip(errors, ("Ordinal", "GA"), strict=True):
        left.stairs(*np.histogram(own, 35, (0, top)), lw=1.5, label=f"{name}, median {np.median(own):.1f} %")
    left.set(xlabel="Rank error (%)", ylabel="Trials", xticks=ticks, yticks=[], ymargin=0.3)
    left.legend(loc="upper right")
    right.plot([0, top], [0, top], color="0.6", lw=0.8)
    right.plot(*errors, ".", ms=3, color=COLOURS[2])
    right.set(xlabel="Ordinal error (%)", ylabel="GA error (%)", xticks=ticks, yticks=ticks)
    return figure


def error_ranges(trials: pd.DataFrame, factor: str) -> Figure:
    """The median error and the range of 95 % of the trials, for each value of one factor."""
    figure, axes = drawing.figure(size=(6.5, 3.1), margins=(0.1, 0.15))
    groups = trials.groupby(factor, sort=False)
    for shift, (column, name) in zip((-0.08, 0.08), METHODS.items(), strict=True):
        low, middle, high = 100 * np.transpose(
            [own.quantile([0.025, 0.5, 0.975]) for _, own in groups[column]]
        )
        axes.errorbar(
            np.arange(len(groups)) + shift, middle, [middle - low, high - middle], fmt="o", label=name
        )
    axes.set_xticks(range(len(groups)), trials[factor].unique())
    axes.set(xlabel=WORDS[factor], ylabel="Rank error (%)", ylim=(0, 1.2 * axes.get_ylim()[1]))
    axes.legend(loc="upper right", ncols=2)
    return figure


def _panels(panels: Mapping[str, pd.DataFrame], draw: Callable[[Axes, pd.DataFrame, str], None]) -> Figure:
    figure, axes = drawing.figure(3, 2, (7.5, 7.8))
    for panel, letter, (factor, trials) in zip(axes.flat, "ABCDE", panels.items(), strict=False):
        draw(panel, trials, factor)
        panel.set_title(f"{letter}  {WORDS[factor]}")
    for panel in axes.flat[len(panels) :]:
        panel.remove()
    return figure


def _density(values: pd.Series) -> tuple[NDArray, NDArray]:
    """A smoothed histogram between the least and greatest value, with a peak of 1."""
    counts, edges = np.histogram(values, 80, (values.min(), values.max() + 1e-9))
    smooth = np.convolve(counts, np.hanning(13), "same")
    return (edges[1:] + edges[:-1]) / 2, smooth / smooth.max()


def _errors(axes: Axes, trials: pd.DataFrame, factor: str) -> None:
    groups = trials.groupby(factor, sort=False)
    for at, (_, group) in enumerate(groups):
        for side, column, colour in zip((-0.42, 0.42), METHODS, COLOURS, strict=False):
            errors, density = _density(100 * group[column])
            axes.fill_betweenx(errors, at, at + side * density, color=colour, lw=0)
            axes.plot([at, at + side], [100 * group[column].median()] * 2, color="black", lw=1)
    axes.axhline(5, color="0.6", ls="--", lw=0.8)
    axes.set_xticks(range(len(groups)), trials[factor].unique())
    axes.set(xlabel=WORDS[factor], ylabel="Rank error (%)", ylim=(0, None))


def _gains(axes: Axes, trials: pd.DataFrame, factor: str) -> None:
    gains = 100 * (trials.ordinal_error - trials.ga_error)
    groups = gains.groupby(trials[factor], sort=False)
    for at, (_, gain) in enumerate(groups):
        if gain.any():
            change, density = _density(gain[gain != 0])
            axes.fill_between(change, at, at + 0.85 * density, color=COLOURS[2], alpha=0.7, lw=0)
        across = axes.get_yaxis_transform()
        axes.text(0.01, at + 0.55, f"{(gain < 0).mean():.1%} worse", size=8, transform=across)
        axes.text(0.99, at + 0.55, f"{(gain > 0).mean():.1%} better", size=8, transform=across, ha="right")
    reach = 1.2 * gains[gains != 0].abs().quantile(0.99) if gains.any() else 1
    axes.axvline(0, color="black", lw=0.8)
    axes.set_yticks(range(len(groups)), trials[factor].unique())
    axes.set(xlabel="Ordinal error minus GA error (points)", ylabel=WORDS[factor])
    axes.set(xlim=(-reach, reach), ylim=(-0.1, len(groups)))
