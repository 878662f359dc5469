"""Balanced accuracy on another cohort, with and without a target, as a mean over tasks and seeds.

"One cohort" learns from each cohort of 30 samples or more and tests on each other one. "Pooled" leaves each
cohort out in turn, in tasks with three or more. Only genes that all of a task's cohorts have are used.
"""

import numpy as np
import pandas as pd

from rankwise import datasets
from rankwise.pairs import PairPanel
from rankwise.runs import progress
from timing import shared_data

SEEDS = range(12)  # each of the two classes is the lone one for half of them
HELD_OUT = {"sun", "petalidis"}  # glioma cohorts that played almost no part in choosing the constants


def load(task):
    studies = {name.split("/")[-1]: datasets.load_study(name) for name in datasets.cohort_names(task)}
    X = pd.concat({name: study.expression for name, study in studies.items()}, join="inner").dropna(axis=1)
    y = pd.concat({name: study.classes for name, study in studies.items()})
    return X.sort_index(axis=1).to_numpy(), y.to_numpy(), X.index.get_level_values(0).to_numpy()


def splits(cohorts):
    names = list(np.unique(cohorts))
    for tested in names:
        others = [name for name in names if name != tested]
        yield from (("one cohort", [name], tested) for name in others if np.sum(cohorts == name) >= 30)
        if len(others) > 1:
            yield "pooled", others, tested


def targets(y, seed):
    """The target and the test samples of each condition. A small cohort gives half of itself, not 20."""
    everyone, rng = np.arange(len(y)), np.random.default_rng(seed)
    yield "no target", None, everyone
    yield "test samples", everyone, everyone
    while True:
        aside, tested = np.split(rng.permutation(everyone), [min(20, len(y) // 2)])
        if len(set(y[tested])) == 2:
            break
    yield "20 others", aside, tested
    yield "one class", y == np.unique(y)[seed % 2], everyone


def trials(task):
    X, y, cohorts = load(task)
    for training, learnt, tested in progress(list(splits(cohorts)), task):
        own, new, truth = np.isin(cohorts, learnt), X[cohorts == tested], y[cohorts == tested]
        for seed in SEEDS:
            for condition, aside, test in targets(truth, seed):
                panel = PairPanel(calibrate=False, random_state=seed)
                panel.fit(X[own], y[own], cohorts=cohorts[own], target=None if aside is None else new[aside])
                right = pd.Series(panel.predict(new[test]) == truth[test]).groupby(truth[test]).mean()
                yield training, task, tested in HELD_OUT, seed, condition, 100 * right.mean()


if __name__ == "__main__":
    shared_data()
    tasks = sorted({name.split("/")[1] for name in datasets.cohort_names()})
    columns = ["training", "task", "held out", "seed", "target", "balanced"]
    rows = pd.DataFrame([row for task in tasks for row in trials(task)], columns=columns)
    by_task = rows.pivot_table("balanced", ["training", "task", "seed"], "target", sort=False)
    by_seed = by_task.groupby(["training", "seed"]).mean()
    print(by_task.groupby(["training", "task"]).mean().round(1), end="\n\n")
    print(by_seed.groupby("training").agg(["mean", "std"]).round(1).to_string(), end="\n\n")
    print("Tested on the held-out cohorts alone:")
    print(rows[rows["held out"]].pivot_table("balanced", "training", "target", sort=False).round(1))
