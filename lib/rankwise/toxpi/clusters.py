"""Groups of samples with like profiles, by the two methods that the ToxPi GUI offers."""

import warnings

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy, vq

from rankwise.checks import check_choice, check_number
from rankwise.toxpi.model import Model

MOST_FOR_WARD = 3000  # its time and memory grow with the square of the samples


def cluster_profiles(model: Model, clusters: int = 4, method: str = "ward", seed: int = 0) -> pd.Series:
    """Each sample's cluster by its slice scores, numbered from the highest mean ToxPi score.

    Past 3,000 samples, Ward's method clusters a random 3,000, and each sample joins the nearest centre.
    """
    check_choice("method", method, ("ward", "kmeans"))
    x, rng = model.filled.to_numpy(), np.random.default_rng(seed)
    part = x if len(x) <= MOST_FOR_WARD else rng.choice(x, MOST_FOR_WARD, replace=False)
    count = min(check_number("clusters", clusters, 1, 100), len(np.unique(part, axis=0)))
    if count == 1:
        labels = np.zeros(len(x), int)
    elif method == "kmeans":
        with warnings.catch_warnings(action="ignore"):  # a cluster that empties is left out below
            labels = vq.kmeans2(x, count, iter=30, minit="++", seed=rng)[1]
    else:
        labels = hierarchy.fcluster(hierarchy.ward(part), count, "maxclust")
        if len(part) < len(x):
            labels = vq.vq(x, pd.DataFrame(part).groupby(labels).mean().to_numpy())[0]
    numbers = model.scores.groupby(labels).mean().rank(method="first", ascending=False).astype(int)
    return pd.Series(numbers[labels].to_numpy(), model.slices.index, name="cluster")
