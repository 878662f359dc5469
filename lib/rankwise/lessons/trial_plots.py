"""Figures of many trials: the ToxPi paper's Figures 7, 8 and 9, and views of the whole grid."""

from collections.abc import Callable, Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rankwise import drawing
from rankwise.toxpi.benchmark import FACTORS, WORDS, summarise

METHODS = {"ordinal": "Ordinal regression", "ga": "Genetic algorithm"}


def convergence(study: pd.DataFrame, authors: pd.DataFrame | None = None) -> Figure:
    """Draw the paper's Figure 7 from a `study` that `patience_study` made, with one row per factor.

    Column A is the share of trials that reach fitness 0, and B is the time that the GA adds. The `authors`
    results, from `verdicts.authors_results`, are drawn as dashed lines.

    >>> from rankwise.toxpi import benchmark
    >>> figure = convergence(benchmark.patience_study(trials=2))
    """
    figure, axes = drawing.figure(3, 2, (7.5, 8), sharex=True)
    unit = " (ms)" if authors is None else "\n(ours in ms, the authors' in s)"
    for (left, right), (factor, ours) in zip(axes, study.groupby("factor", sort=False), strict=True):
        for results, style, scale in (ours, ".-", 1000), (_matching(ours, authors), "x--", 1):
            for colour, (value, case) in enumerate(results.groupby(factor)):
                means, line = case.groupby("patience").mean(numeric_only=True), f"C{colour}{style}"
                left.plot(100 * means.converged, line, label=value if results is ours else "")
                right.plot(scale * means.seconds, line)
        left.set(title=f"A  {WORDS[factor]}", ylabel="Trials at fitness 0 (%)")
        right.set(title="B", ylabel="Time added per trial" + unit)
        left.legend(loc="lower right", ncols=2)
    figure.supxlabel("Patience (0 is ordinal regression alone)", size=9)
    return figure


def error_panels(panels: Mapping[str, pd.DataFrame], authors: pd.DataFrame | None = None) -> Figure:
    """Draw the paper's Figure 8: the distribution of the error as each factor varies.

    `panels` maps each factor to the trials of `run_benchmark` that vary it. `authors` holds the rows of
    `verdicts.authors_results` for one patience, which are drawn beside ours.

    >>> from rankwise import toxpi
    >>> figure = error_panels({"levels": toxpi.run_benchmark(levels=[2, 3], trials=20)})
    """
    return _panels(_errors, panels, authors)


def gain_panels(panels: Mapping[str, pd.DataFrame], authors: pd.DataFrame | None = None) -> Figure:
    """Draw the paper's Figure 9: ordinal error minus GA error, in the trials where the two differ.

    `panels` and `authors` are as in `error_panels`. The authors' shares are printed in brackets.

    >>> from rankwise import toxpi
    >>> figure = gain_panels({"levels": toxpi.run_benchmark(levels=[2, 3], trials=20)})
    """
    return _panels(_gains, panels, authors)


def one_slice(trials: pd.DataFrame, factor: str) -> Figure:
    """Draw one panel of Figure 8 beside the same panel of Figure 9, for `trials` that vary a `factor`.

    >>> from rankwise import toxpi
    >>> figure = one_slice(toxpi.run_benchmark(levels=[2, 3], trials=20), factor="levels")
    """
    _, (left, right) = drawing.figure(1, 2, (7.5, 3.1))
    _errors(left, trials, factor)
    _gains(right, trials, factor)
    return drawing.with_legend(left)


def trial_errors(trials: pd.DataFrame) -> Figure:
    """Draw both methods' errors in the `trials` of one scenario, as histograms and against each other.

    >>> from rankwise import toxpi
    >>> figure = trial_errors(toxpi.run_benchmark(trials=20))
    """
    figure, (left, right) = drawing.figure(1, 2, (7, 3.1), margins=(0.04, 0.15))
    errors = 100 * trials.filter(like="_error")
    labels = map("{}, median {:.1f} %".format, METHODS.values(), errors.median())
    left.hist(errors, 35, histtype="step", label=list(labels))
    left.set(xlabel="Rank error (%)", ylabel="Trials", yticks=[], ymargin=0.3)
    left.legend(loc="upper right")
    right.axline((0, 0), slope=1, color="0.6", lw=0.8)
    right.plot("ordinal_error", "ga_error", "C2.", ms=3, data=errors)
    right.set(xlabel="Ordinal error (%)", ylabel="GA error (%)")
    return figure


def error_ranges(trials: pd.DataFrame, factor: str) -> Figure:
    """Draw the median error and the range that holds 95 % of the `trials`, for each value of a `factor`.

    >>> from rankwise import toxpi
    >>> figure = error_ranges(toxpi.run_benchmark(levels=[2, 3], trials=20), factor="levels")
    """
    axes = drawing.panel(3.1, margins=(0.1, 0.24))
    _ranges(axes, summarise(trials, [factor]), factor)
    return drawing.with_legend(axes)


def _matching(ours: pd.DataFrame, authors: pd.DataFrame | None) -> pd.DataFrame:
    """The authors' rows for our scenarios, in our order. There are none without their results."""
    return ours[:0] if authors is None else ours[list(FACTORS)].drop_duplicates().merge(authors)


def _panels(draw: Callable, panels: Mapping[str, pd.DataFrame], authors: pd.DataFrame | None) -> Figure:
    for letter, (axes, (factor, trials)) in zip(
        "ABCDE", drawing.panels(panels.items(), 2.55, 2), strict=False
    ):
        theirs = _matching(trials, authors).groupby(factor).mean(numeric_only=True)
        draw(
            axes,
            trials,
            factor,
            theirs.reindex(trials[factor].unique()).reset_index() if len(theirs) else None,
        )
        axes.set_title(f"{letter}  {WORDS[factor]}")
    return drawing.with_legend(axes)


def _ranges(
    axes: Axes, summary: pd.DataFrame, factor: str, shift: float = 0.08, marker: str = "o", whose: str = ""
) -> None:
    """Draw each method's median and 95 % range on its side of each value of the factor."""
    for at, (method, name) in enumerate(METHODS.items()):
        median, low, high = 100 * summary.filter(regex=f"^{method}_(median|q)").to_numpy().T
        places = summary.index + (2 * at - 1) * shift
        axes.errorbar(
            places, median, [median - low, high - median], fmt=f"C{at}{marker}", ms=4, label=name + whose
        )
    axes.set(xticks=summary.index, xticklabels=summary[factor], xlabel=WORDS[factor], ylabel="Rank error (%)")


def _errors(axes: Axes, trials: pd.DataFrame, factor: str, theirs: pd.DataFrame | None = None) -> None:
    for method in METHODS:
        errors = [100 * errors for _, errors in trials.groupby(factor, sort=False)[f"{method}_error"]]
        axes.violinplot(
            errors,
            range(len(errors)),
            widths=0.9,
            showextrema=False,
            side="high" if method == "ga" else "low",
        )
    _ranges(axes, summarise(trials, [factor]), factor)
    if theirs is not None:
        _ranges(axes, theirs, factor, 0.24, "x", ", the authors")
    axes.axhline(5, color="0.6", ls="--", lw=0.8)


def _gains(axes: Axes, trials: pd.DataFrame, factor: str, theirs: pd.DataFrame | None = None) -> None:
    gains, summary = 100 * (trials.ordinal_error - trials.ga_error), summarise(trials, [factor])
    for at, (_, gain) in enumerate(gains.groupby(trials[factor], sort=False)):
        changes = gain[gain != 0] if gain.any() else gain
        axes.violinplot(changes, [at], widths=1.6, showextrema=False, side="high", orientation="horizontal")
        for x, side, word in (0.01, "left", "worse"), (0.99, "right", "better"):
            text = f"{summary[f'ga_{word}'][at]:.1%} {word}"
            if theirs is not None:
                text += f" ({theirs[f'ga_{word}'][at]:.1%})"
            axes.text(x, at + 0.55, text, size=7, ha=side, transform=axes.get_yaxis_transform())
    reach = 1.4 * gains.abs().quantile(0.998) + 0.01
    axes.axvline(0, color="black", lw=0.8)
    axes.set_yticks(summary.index, summary[factor])
    axes.set(xlabel="Ordinal error minus GA error (points)", ylabel=WORDS[factor], xlim=(-reach, reach))
