"""What a benchmark says: which factors matter, whether the paper holds, how many references to get."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from rankwise.toxpi.benchmark import FACTORS, summarise


def variance_explained(summary: pd.DataFrame) -> pd.Series:
    """Each factor's share of the variance in the logarithm of the scenarios' median GA error."""
    varied = [factor for factor in FACTORS if summary[factor].nunique() > 1]
    if not varied:
        raise ValueError("The analysis of variance needs a factor with two or more values.")
    terms = " + ".join(f"C({factor})" for factor in varied)
    floored = summary.assign(error=np.log(summary.ga_median.clip(lower=1e-6)))
    squares = anova_lm(ols(f"error ~ {terms}", floored).fit(), typ=2).sum_sq
    return (squares / squares.sum()).set_axis([*varied, "interactions and noise"]).rename_axis("factor")


def planning_table(trials: pd.DataFrame, target: float = 0.05, confidence: float = 0.5) -> pd.DataFrame:
    """For each number of slices and levels, the fewest references with a GA error under `target`.

    That must hold in `confidence` of the trials, and with every larger number of references that was tried.
    """
    if not (0 < target < 1 and 0 < confidence <= 1):
        raise ValueError(f"target and confidence are fractions, such as 0.05; got {target} and {confidence}.")
    references = (trials.slices * trials.references_per_slice).rename("references")
    enough = (trials.ga_error < target).groupby(
        [trials.slices, trials.levels, references]
    ).mean() >= confidence

    def fewest(column: pd.Series) -> str:
        tried = column.index.get_level_values("references")
        safe = tried[tried > max(tried[~column.to_numpy()], default=0)]
        return f"over {tried[-1]}" if safe.empty else f"{safe[0]}{' or fewer' * (len(safe) == len(tried))}"

    table = enough.groupby(["slices", "levels"]).apply(fewest).unstack()
    return table.add_suffix(" levels").rename_axis(columns=None)


def conclusions(trials: pd.DataFrame) -> pd.Series:
    """Each conclusion of the paper's section 3.2, with our verdict from trials of the whole grid."""
    found = {claim: f"{'Yes' if holds else 'No'}: {figures}" for claim, holds, figures in _claims(trials)}
    return pd.Series(found).rename_axis("The paper's conclusion (and our test of it)")


def _claims(trials: pd.DataFrame) -> Iterator[tuple[str, bool, str]]:
    summary = summarise(trials)
    summary["spread"] = summary.ga_q975 - summary.ga_q025
    summary["gain"] = summary.ordinal_median - summary.ga_median

    def by(factor: str, column: str = "ga_median", rows: pd.DataFrame = summary) -> pd.Series:
        return rows.groupby(factor, sort=False)[column].mean()

    def listed(values: pd.Series) -> str:
        return ", ".join(f"{100 * value:.1f}" for value in values) + "\N{NO-BREAK SPACE}%"

    top = variance_explained(summary).iloc[:-1].nlargest(2)
    yield (
        "References a slice and levels matter most (variance explained)",
        set(top.index) == {"references_per_slice", "levels"},
        ", ".join(f"{name.replace('_per_', ' a ')} {share:.0%}" for name, share in top.items()),
    )
    for factor, name in ("references_per_slice", "references a slice"), ("levels", "levels"):
        steps = by(factor).diff().dropna()
        holds = steps.max() < 0 and steps.argmin() == 0
        yield f"More {name} cut the error, and the first step cuts most", holds, listed(by(factor))
    usual = "slices == 6 and levels == 3"
    errors = by("references_per_slice", rows=summary.query(usual))
    claim = "With 6 slices and 3 levels, going from 3 to 6 references a slice saves about 5 points (4 to 6)"
    yield claim, 0.04 <= errors[3] - errors[6] <= 0.06, f"{100 * (errors[3] - errors[6]):.1f} points"
    share = (trials.query(f"{usual} and references_per_slice == 9").ga_error < 0.05).mean()
    claim = "There, 9 references a slice keep the error under 5 % (in 95 % of trials)"
    yield claim, share >= 0.95, f"{share:.1%} of trials"
    errors, spread = by("slices"), by("slices", "spread")
    claim = "More slices raise the median error a little (by under 1.5 points)"
    yield claim, 0 < errors[15] - errors[3] < 0.015, listed(errors)
    yield "More slices narrow its 95 % range (at every step)", spread.is_monotonic_decreasing, listed(spread)
    for factor, name in ("samples", "The number of samples"), ("distribution", "The distribution"):
        errors = by(factor)
        yield f"{name} has no effect (within a tenth)", errors.max() < 1.1 * errors.min(), listed(errors)
    gain = by("slices", "gain")
    claim = "The GA lowers the error with few slices, and less with many (3 against 15)"
    yield claim, gain[3] > max(gain[15], 0), f"by {100 * gain[3]:.2f} and {100 * gain[15]:z.2f} points"
    better = by("levels", "ga_better")
    yield "With more levels the GA improves more trials", better.is_monotonic_increasing, listed(better)
    solved = summary.ordinal_zero_fitness.mean()
    yield "Ordinal regression alone reaches fitness 0 in most trials", solved > 0.5, f"{solved:.1%}"
