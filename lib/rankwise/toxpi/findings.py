"""How many references a study needs, according to a benchmark."""

import pandas as pd


def planning_table(trials: pd.DataFrame, target: float = 0.05, confidence: float = 0.5) -> pd.DataFrame:
    """Find the fewest references that keep the GA's error under a target.

    Parameters
    ----------
    trials
        A result of `run_benchmark` with several values of `references_per_slice`.
    target
        The rank error to stay under, as a fraction.
    confidence
        The share of trials that must meet the target, with that number of references and every larger one.

    Returns
    -------
    DataFrame
        One row per number of slices and one column per number of levels. A cell is text, such as "36",
        "18 or fewer" or "over 90", and counts all references together.

    Examples
    --------
    >>> from rankwise import toxpi
    >>> planning_table(toxpi.run_benchmark(references_per_slice=[3, 6, 9], trials=100), target=0.04)
           3 levels
    slices
    6            36
    """
    if not (0 < target < 1 and 0 < confidence <= 1):
        raise ValueError("`target` and `confidence` must be fractions between 0 and 1, such as 0.05.")
    references = (trials.slices * trials.references_per_slice).rename("references")
    met = (trials.ga_error < target).groupby([trials.slices, trials.levels, references]).mean()
    table = (met >= confidence).groupby(["slices", "levels"]).apply(_fewest).unstack()
    return table.add_suffix(" levels").rename_axis(columns=None)


def _fewest(enough: pd.Series) -> str:
    tried = enough.index.get_level_values("references")
    if enough.all():
        return f"{tried[0]} or fewer"
    safe = tried[tried > tried[~enough].max()]
    return f"over {tried[-1]}" if safe.empty else str(safe[0])
