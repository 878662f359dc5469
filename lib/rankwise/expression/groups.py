"""Groups of samples that must stay in one fold, such as the samples of one person."""

import numpy as np
import pandas as pd

from rankwise.checks import listing
from rankwise.tables.names import distinct_names


def find_groups(
    people: pd.DataFrame, chosen: pd.DataFrame, labels: pd.Series, notes: list[str]
) -> pd.Series | None:
    """Group the labelled samples by the columns that name `people`, and by a `chosen` column."""
    table = pd.DataFrame({**people, **chosen}, labels.index)
    if table.isna().all(axis=None):
        return None
    groups = _connected(table)
    if 0 < people.shape[1] < table.shape[1] and groups.groupby(labels).nunique().min() < 2:
        notes.append(
            f"People span several values of {listing(chosen)}, and keeping both whole would put a class in a "
            "single group. Only people are kept whole."
        )
        return find_groups(people, people, labels, notes)
    same = " or the same ".join(map(repr, table))
    notes.append(f"Samples with the same {same} stay in one fold: {groups.nunique():,} groups.")
    if alone := listing(table.index[table.isna().all(axis=1)]):
        notes.append(f"These samples have none, so each is its own group: {alone}.")
    return groups


def _connected(table: pd.DataFrame) -> pd.Series:
    """Samples that share a value in any column, directly or through others, form one group."""
    first = pd.Series(np.arange(len(table)), table.index, name="person")  # the first sample of each group
    before = None
    while not first.equals(before):
        before = first
        for column in table:
            first = first.groupby(table[column]).transform("min").fillna(first).astype(int)
    # A group is named after the person of its first sample, or else after that sample.
    names, leaders = np.where(table.iloc[:, 0].isna(), table.index, table.iloc[:, 0]), first.unique()
    return first.map(dict(zip(leaders, distinct_names(list(names[leaders]), []), strict=True)))
