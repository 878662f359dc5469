"""Figures of many trials: the paper's Figures 7, 8 and 9, and views of the whole grid."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from rankwise import drawing
from rankwise.checks import check_choice
from rankwise.drawing import COLOURS
from rankwise.toxpi.benchmark import FACTORS

METHODS = {"ordinal": "Ordinal regression", "ga": "Genetic algorithm"}


def convergence(study: pd.DataFrame) -> Figure:
    """Figure 7, from `patience_study`: a row for each factor; A is convergence, B is time."""
    figure, axes = drawing.figure(3, 2, (9, 8), sharex=True)
    for row, (factor, cases) in enumerate(study.groupby("factor", sort=False)):
        left, right = axes[row]
        for (value, case), marker in zip(cases.groupby("value"), "os^Dv", strict=False):
            left.plot(case.patience, case.converged, marker=marker, ms=4, label=f"{value:,}")
            right.plot(case.patience, 1000 * (case.seconds - case.seconds.iloc[0]), marker=marker, ms=4)
        left.set(title=f"{row + 1}A  {_words(factor)}", ylabel="Trials that reach fitness 0")
        right.set(title=f"{row + 1}B  {_words(factor)}", ylabel="Time added (ms a trial)")
        _percent(left.yaxis)
        left.legend(title=_words(factor), loc="lower right", ncols=2)
    for ax in axes[-1]:
        ax.set_xlabel("Patience (0 is ordinal regression alone)")
    return figure


def error_panels(panels: Mapping[str, pd.DataFrame]) -> Figure:
    """Figure 8: for each factor, the error's distribution in the trials that vary it."""
    figure = _panels(panels, _errors)
    figure.legend(handles=_method_keys(), loc="outside lower center", ncols=2)
    return figure


def gain_panels(panels: Mapping[str, pd.DataFrame]) -> Figure:
    """Figure 9: for each factor, ordinal error minus GA error in the trials where they differ."""
    return _panels(panels, _gains)


def one_slice(trials: pd.DataFrame, factor: str) -> Figure:
    """One panel of Figure 8 beside the same panel of Figure 9."""
    figure, (left, right) = drawing.figure(1, 2, (9, 3.5))
    _errors(left, trials, factor)
    _gains(right, trials, factor)
    figure.legend(handles=_method_keys(), loc="outside lower center", ncols=2)
    return figure


def trial_errors(trials: pd.DataFrame) -> Figure:
    """For one scenario: the histogram of each method's error, and the two errors trial by trial."""
    figure, (left, right) = drawing.figure(1, 2, (8.4, 3.6), width_ratios=(4, 3))
    top = 1.03 * max(trials.ordinal_error.max(), trials.ga_error.max(), 1e-3)
    for method, name in METHODS.items():
        errors = trials[f"{method}_error"]
        left.hist(
            errors, 35, (0, top), histtype="step", lw=1.5, label=f"{name}, median {errors.median():.1%}"
        )
    left.set(xlabel="Rank error", ylabel="Trials")
    left.margins(y=0.25)
    left.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    left.legend(loc="upper right")
    right.plot([0, top], [0, top], color="#999999", lw=0.8)
    right.plot(trials.ordinal_error, trials.ga_error, ".", ms=3, color=COLOURS[2])
    right.set(xlabel="Error of ordinal regression", ylabel="Error of the GA")
    _percent(left.xaxis, right.xaxis, right.yaxis)
    return figure


def browse(summary: pd.DataFrame, factor: str, held: Mapping[str, Any]) -> Figure:
    """The median error and its 95 % range along one factor, from the scenarios that match `held`."""
    check_choice("the factor to vary", factor, FACTORS)
    for name, value in held.items():
        if name != factor and value != "all":
            if value not in (known := summary[name].unique().tolist()):
                raise ValueError(f"The grid has no scenario with {name} = {value}; it has {known}.")
            summary = summary[summary[name] == value]
    means = summary.groupby(factor, sort=False).mean(numeric_only=True)
    figure, ax = drawing.figure(size=(7, 3.4))
    for shift, (method, name) in zip((-0.08, 0.08), METHODS.items(), strict=True):
        low, middle, high = (means[f"{method}_{part}"] for part in ("q025", "median", "q975"))
        ax.errorbar(np.arange(len(means)) + shift, middle, [middle - low, high - middle], fmt="o", label=name)
    ax.set_xticks(range(len(means)), means.index)
    ax.set(
        xlabel=_words(factor), ylabel="Rank error (median, 95 % of trials)", ylim=(0, 1.25 * ax.get_ylim()[1])
    )
    _percent(ax.yaxis)
    ax.legend(loc="upper right", ncols=2)
    return figure


def importance(shares: pd.DataFrame) -> Figure:
    """Bars of the variance that each factor explains, with a colour for each column."""
    figure, ax = drawing.figure(size=(7, 3.2))
    height = 0.8 / shares.shape[1]
    for at, (name, column) in enumerate(shares.items()):
        bars = ax.barh(np.arange(len(shares)) + height * (at + 0.5) - 0.4, column, height, label=name)
        ax.bar_label(bars, fmt="{:.1%}", padding=2, fontsize=8)
    ax.set_yticks(range(len(shares)), map(_words, shares.index))
    ax.set(xlabel="Share of the variance in log median error", xlim=(0, 1))
    ax.invert_yaxis()
    _percent(ax.xaxis)
    ax.legend(loc="lower right")
    return figure


def _words(factor: str) -> str:
    return factor.replace("_per_", " a ").capitalize()


def _percent(*axes: Any) -> None:
    for axis in axes:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda value, _: f"{round(100 * value, 6) + 0:g}%")


def _method_keys() -> list[Line2D]:
    return [Line2D([], [], lw=6, color=COLOURS[at], label=name) for at, name in enumerate(METHODS.values())]


def _panels(panels: Mapping[str, pd.DataFrame], draw: Callable[[Axes, pd.DataFrame, str], None]) -> Figure:
    rows = -(-len(panels) // 2)
    figure, axes = drawing.figure(rows, 2, (9, 2.9 * rows))
    for ax, letter, (factor, trials) in zip(axes.flat, "ABCDE", panels.items(), strict=False):
        draw(ax, trials, factor)
        ax.set_title(f"{letter}  {_words(factor)}")
    for ax in axes.flat[len(panels) :]:
        ax.remove()
    return figure


def _density(values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """A smoothed histogram between the least and greatest value, with a peak of 1."""
    counts, edges = np.histogram(values, 80, (values.min(), values.max() + 1e-9))
    smooth = np.convolve(counts, np.hanning(13), "same")
    return (edges[1:] + edges[:-1]) / 2, smooth / smooth.max()


def _errors(ax: Axes, trials: pd.DataFrame, factor: str) -> None:
    groups = trials.groupby(factor, sort=False)
    for at, (_, group) in enumerate(groups):
        for side, method, colour in zip((-0.42, 0.42), METHODS, COLOURS, strict=False):
            errors, density = _density(group[f"{method}_error"])
            ax.fill_betweenx(errors, at, at + side * density, color=colour, alpha=0.75, lw=0)
            ax.plot([at, at + side], [group[f"{method}_error"].median()] * 2, color="black", lw=1)
    ax.axhline(0.05, color="#999999", ls="--", lw=0.8)
    ax.set_xticks(range(len(groups)), [str(value) for value, _ in groups])
    ax.set(xlabel=_words(factor), ylabel="Rank error", ylim=(0, None))
    _percent(ax.yaxis)


def _gains(ax: Axes, trials: pd.DataFrame, factor: str) -> None:
    gains = trials.ordinal_error - trials.ga_error
    groups = gains.groupby(trials[factor], sort=False)
    for at, (_, gain) in enumerate(groups):
        if gain.any():
            change, density = _density(gain[gain != 0])
            ax.fill_between(change, at, at + 0.85 * density, color=COLOURS[2], alpha=0.7, lw=0)
        place: dict[str, Any] = {"transform": ax.get_yaxis_transform(), "fontsize": 8}
        ax.text(0.01, at + 0.6, f"{(gain < 0).mean():.1%} worse", **place)
        ax.text(0.99, at + 0.6, f"{(gain > 0).mean():.1%} better", ha="right", **place)
    reach = 1.2 * gains[gains != 0].abs().quantile(0.99) if gains.any() else 0.01
    ax.axvline(0, color="black", lw=0.8)
    ax.set_yticks(range(len(groups)), [str(value) for value, _ in groups])
    ax.set(xlabel="Ordinal error minus GA error", ylabel=_words(factor))
    ax.set(xlim=(-reach, reach), ylim=(-0.1, len(groups)))
    _percent(ax.xaxis)
