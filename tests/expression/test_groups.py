import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from rankwise.expression import Samples


def samples(**columns):
    facts = pd.DataFrame({name: list(values) for name, values in columns.items()}).replace(" ", "")
    facts.index = facts.index.map("s{}".format)
    return Samples("mine", pd.DataFrame(1.0, facts.index, ["g"]), facts, pd.Series(), [])


def codes(groups):
    return pd.factorize(groups)[0].tolist()


def test_people_and_batches_both_stay_whole():
    study = samples(kind="abababab", patient="ppqqrrss", batch="12223344").study("kind", "batch")
    assert codes(study.groups) == [0, 0, 0, 0, 1, 1, 2, 2]
    assert "'patient' or the same 'batch' stay in one fold: 3 groups" in study.caveat


def test_people_come_first_where_batches_would_join_them_all():
    study = samples(kind="aabbaabb", patient="ppqqrrss", batch="12121212").study("kind", "batch")
    assert "".join(study.groups) == "ppqqrrss" and "Only people are kept whole" in study.caveat


def test_switching_groups_off_is_noted():
    study = samples(kind="abab", PatientID="ppqq").study("kind", "none")
    assert study.groups is None and "may split the same 'PatientID'" in study.caveat


def test_the_column_of_classes_names_no_people():
    assert samples(donor="aabb").study("donor").groups is None


def test_cohorts():
    assert "".join(samples(kind="ab b", site="xyzy").study("kind", cohort_column="Site").cohorts) == "xyy"
    with pytest.raises(ValueError, match="'s2' have no 'site'"):
        samples(kind="abab", site="xy y").study("kind", cohort_column="site")


@given(st.lists(st.tuples(st.sampled_from("pqrstu "), st.sampled_from("12345 ")), min_size=2, max_size=12))
def test_groups_are_the_connected_parts(rows):
    person, batch = np.array(rows).T
    linked = sum((values[:, None] == values) & (values != " ") for values in (person, batch))
    n_parts, parts = connected_components(linked)
    groups = samples(person=person, batch=batch).people("batch")
    if n_parts == 1:
        _, parts = connected_components((person[:, None] == person) & (person != " "))
    assert (list(range(len(rows))) if groups is None else codes(groups)) == codes(parts)
