"""What a benchmark says about a plan: how many references to get."""

import pandas as pd


def planning_table(trials: pd.DataFrame, target: float = 0.05, confidence: float = 0.5) -> pd.DataFrame:
    """For each number of slices and levels, the fewest references with a GA error under `target`.

    That must hold in `confidence` of the trials, and with every larger number of references that was tried.
    """
    if not (0 < target < 1 and 0 < confidence <= 1):
        raise ValueError(f"target and confidence are fractions, such as 0.05; got {target} and {confidence}.")
    references = (trials.slices * trials.references_per_slice).rename("references")
    met = (trials.ga_error < target).groupby([trials.slices, trials.levels, references]).mean()
    table = (met >= confidence).groupby(["slices", "levels"]).apply(_fewest).unstack()
    return table.add_suffix(" levels").rename_axis(columns=None)


def _fewest(enough: pd.Series) -> str:
    tried = enough.index.get_level_values("references")
    if enough.all():
        return f"{tried[0]} or fewer"
    safe = tried[tried > tried[~enough.to_numpy()].max()]
    return f"over {tried[-1]}" if safe.empty else str(safe[0])
