import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankwise import toxpi
from rankwise.toxpi import clusters


@pytest.mark.parametrize("method", ["complete", "ward", "kmeans"])
@pytest.mark.parametrize("size", [20, 200])
def test_clusters_find_planted_profiles_from_the_highest(method, size, monkeypatch):
    monkeypatch.setattr(clusters, "MOST_IN_TREE", 100)
    centres = np.repeat([[0.8, 0.8], [0.7, 0.2], [0.1, 0.4]], size, axis=0)
    slices = pd.DataFrame(centres + np.random.default_rng(0).uniform(-0.1, 0.1, centres.shape))
    found = toxpi.cluster_profiles(toxpi.Model.from_slices(slices), 3, method)
    assert found.tolist() == np.repeat([1, 2, 3], size).tolist()


@pytest.mark.parametrize(
    ("file", "method", "count"),
    [("pvi/PracticeData_Full.csv", "complete", 10), ("uvcb/qcpheno.out_results.csv", "ward", 12)],
)
def test_clusters_are_the_guis_groups_under_other_numbers(shared, file, method, count):
    model = toxpi.read_model(shared / "data" / file)
    table = pd.crosstab(toxpi.cluster_profiles(model, count, method), model.details["HClust Group"])
    assert table.shape == (count, count) and np.count_nonzero(table) == count


@pytest.mark.parametrize("method", ["complete", "ward", "kmeans"])
@pytest.mark.parametrize(("scores", "groups"), [([1], [1]), ([0, 0, 0], [1, 1, 1]), ([0, 1, 0], [2, 1, 2])])
def test_there_are_no_more_clusters_than_different_profiles(method, scores, groups):
    assert toxpi.cluster_profiles(toxpi.Model.from_slices(pd.DataFrame(scores)), 4, method).tolist() == groups


@given(st.integers(0, 9999), st.integers(1, 6))
def test_neighbours_are_the_nearest_by_slices_times_weights(seed, count):
    rng = np.random.default_rng(seed)
    known, new = (pd.DataFrame(rng.random((size, 3)), columns=list("abc")) for size in (count, 2))
    weights = pd.Series(rng.dirichlet(np.ones(3)), list("cab"))
    found = toxpi.nearest_neighbours(new, known, 5 * weights)
    for name, profile in new.iterrows():
        nearest = ((((known - profile) * weights) ** 2).sum(axis=1) ** 0.5).nsmallest(3)
        assert found.filter(like="neighbour").loc[name].tolist() == nearest.index.tolist()
        assert found.filter(like="distance").loc[name].tolist() == pytest.approx(nearest.tolist())
