"""Which samples have similar profiles: clusters, and the nearest neighbours of new samples."""

import warnings

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy, vq
from scipy.spatial import KDTree, distance

from rankwise.checks import check_choice, check_number
from rankwise.kernels import Floats, Ints
from rankwise.toxpi.model import Model

MOST_IN_TREE = 5000  # a tree's time and memory grow with the square of its samples


def cluster_profiles(model: Model, clusters: int = 4, method: str = "ward", seed: int = 0) -> pd.Series:
    """Group the samples whose profiles are similar. As in the ToxPi GUI, slice scores count by their weights.

    Parameters
    ----------
    model : Model
        The samples, with their slice scores and weights.
    clusters : int
        The greatest number of clusters.
    method : {"complete", "ward", "kmeans"}
        Complete linkage, which the report uses, Ward's method or k-means. The first two build a tree. Past
        5,000 samples they use a random 5,000, and each sample then joins the cluster with the nearest centre.
    seed : int
        Seeds that random choice, and k-means.

    Returns
    -------
    Series
        Each sample's cluster. Cluster 1 has the highest mean ToxPi score.

    Examples
    --------
    >>> slices = pd.DataFrame({"Liver": [0, 0.1, 1], "Kidney": [0, 1, 0.9]})
    >>> cluster_profiles(Model.from_slices(slices, weights=[3, 1]), 2, "complete").tolist()
    [2, 2, 1]
    """
    check_choice("method", method, ("complete", "ward", "kmeans"))
    x = model.x * model.weights.to_numpy()
    count = min(check_number("clusters", clusters, 1), len(np.unique(x[:MOST_IN_TREE], axis=0)))
    if count == 1:
        labels = np.zeros(len(x))
    elif method == "kmeans":
        with warnings.catch_warnings(action="ignore"):  # a cluster that empties gets no number below
            labels = vq.kmeans2(x, count, iter=30, minit="++", seed=seed)[1]
    else:
        rows, merges = tree(x, method, seed)
        labels = hierarchy.fcluster(merges, count, "maxclust")
        if len(rows) < len(x):
            labels = vq.vq(x, pd.DataFrame(x[rows]).groupby(labels).mean().to_numpy())[0]
    numbers = model.scores.groupby(labels).mean().rank(method="first", ascending=False).astype(int)
    return pd.Series(numbers.loc[labels].to_numpy(), model.slices.index, name="cluster")


def tree(x: Floats, method: str, seed: int) -> tuple[Ints, Floats]:
    """The rows that are clustered, and SciPy's table of the merges among them."""
    rows = np.sort(np.random.default_rng(seed).permutation(len(x))[:MOST_IN_TREE])
    return rows, hierarchy.linkage(distance.pdist(x[rows]), method)


def nearest_neighbours(
    new: pd.DataFrame, known: pd.DataFrame, weights: pd.Series, n: int = 3
) -> pd.DataFrame:
    """Find the known samples whose profiles are most like those of new samples.

    Parameters
    ----------
    new, known : DataFrame
        Slice scores on one scale and without gaps, such as `saved.profiles(path)` and `model.filled`.
    weights : Series
        The weight of each slice.
    n : int
        How many neighbours each new sample gets.

    Returns
    -------
    DataFrame
        One row per new sample, with each neighbour's name and distance, from the nearest. The distance is
        the Euclidean one between slice scores times weights, as in the GUI's clustering.

    Examples
    --------
    >>> known = pd.DataFrame({"Liver": [0.0, 1.0]}, ["A", "B"])
    >>> nearest_neighbours(pd.DataFrame({"Liver": [0.75]}, ["C"]), known, pd.Series({"Liver": 1}), 1)
      neighbour 1  distance 1
    C           B        0.25
    """
    places = range(1, min(check_number("n", n, 1), len(known)) + 1)
    points, queries = (table[weights.index] * weights / weights.sum() for table in (known, new))
    distances, rows = KDTree(points).query(queries, places)
    found = pd.DataFrame(index=new.index)
    for place, nearest, apart in zip(places, rows.T, distances.T, strict=True):
        found[f"neighbour {place}"], found[f"distance {place}"] = known.index[nearest], apart
    return found
