"""How much a ranking depends on weights that were chosen, and not fitted."""

import numpy as np
import pandas as pd

from rankwise.checks import check_number
from rankwise.runs import progress
from rankwise.toxpi.model import Model
from rankwise.toxpi.ranking import rank_scores

DRAWS = 400


def rank_sensitivity(model: Model, top: int = 20, seed: int = 0) -> pd.DataFrame:
    """See how the highest ranks move when each weight varies at random between half and twice its value.

    Parameters
    ----------
    model : Model
        The samples and their weights.
    top : int
        How many of the highest samples to follow.
    seed : int
        Seeds the 400 sets of weights.

    Returns
    -------
    DataFrame
        Each sample's `rank`, and the `low` and `high` ends of the central 90 % of its ranks.

    Examples
    --------
    >>> slices = pd.DataFrame({"Liver": [1, 0.9, 0], "Kidney": [1, 0, 0.8]}, ["A", "B", "C"])
    >>> rank_sensitivity(Model.from_slices(slices))
       rank  low  high
    A   1.0  1.0   1.0
    B   2.0  2.0   3.0
    C   3.0  2.0   3.0
    """
    rows = np.argsort(model.ranks.to_numpy(), kind="stable")[: check_number("top", top, 1)]
    factors = 2 ** np.random.default_rng(seed).uniform(-1, 1, (DRAWS, len(model.weights)))
    draws = progress(model.weights.to_numpy() * factors, "Varying the weights")
    ranks = [rank_scores(model.x @ weights)[rows] for weights in draws]
    low, high = np.quantile(ranks, [0.05, 0.95], axis=0, method="nearest")
    return model.ranks.iloc[rows].to_frame().assign(low=low, high=high)
