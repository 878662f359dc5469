"""PairPanel's balanced accuracy against the all-gene SVM, on the fixed folds and on fresh ones."""

import numpy as np
import pandas as pd

from rankwise import datasets
from rankwise.pairs import PairPanel
from rankwise.pairs.folds import cross_validate, make_folds
from rankwise.pairs.svm import RankSVM
from timing import shared_data

SIX = ["alon", "chowdary", "golub", "gravier", "shipp", "singh"]
OTHERS = ["khan", "mammaprint", "ALL", "ALL_lineage"]


def balanced(study, folds, seed):
    methods = {"PairPanel": PairPanel(calibrate=False), "SVM": RankSVM()}
    scores = cross_validate(methods, study.expression, study.classes, folds, seed=seed, cache=False).scores()
    return scores.groupby("method").balanced.mean()


def default_panel(study, folds):
    """cross_validate gives each fold a seed of its own; this keeps the default one."""
    X, y, recalls = study.expression.to_numpy(), study.classes.to_numpy(), []
    for row in folds:
        right = np.empty(len(y))
        for test in (row == fold for fold in np.unique(row)):
            right[test] = PairPanel(calibrate=False).fit(X[~test], y[~test]).predict(X[test]) == y[test]
        recalls.append(pd.Series(right).groupby(y).mean().mean())
    return 100 * np.mean(recalls)


def confidence(study):
    """The mean probability of the predicted class, which should match the share of right predictions."""
    folds = make_folds(study.classes, repeats=2, seed=2027)
    rows = cross_validate({"": PairPanel()}, study.expression, study.classes, folds, cache=False).predictions
    rows = rows.assign(sure=rows.score.map(max), right=rows.truth == rows.predicted)
    return 100 * rows.groupby("truth")[["sure", "right"]].mean().mean()


if __name__ == "__main__":
    shared_data()
    rows = {}
    for name in SIX + OTHERS:
        study = datasets.load_study(name)
        fixed = study.samples.filter(regex=r"^fold_\d+$").to_numpy().T
        row = balanced(study, make_folds(study.classes, repeats=5, seed=2027), 0).add_suffix(", fresh")
        if len(fixed):
            row = pd.concat([row, balanced(study, fixed, 0).add_suffix(", fixed")])
            row["default seed, fixed"] = default_panel(study, fixed)
        rows[name] = pd.concat([row, confidence(study)])
    table = pd.DataFrame(rows).T
    table.loc["mean of the six"] = table.loc[SIX].mean()
    print(table.round(1).to_string())
