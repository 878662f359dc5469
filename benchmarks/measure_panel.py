"""PairPanel within a study: balanced accuracy beside the all-gene SVM, and its probabilities."""

import numpy as np
import pandas as pd

from rankwise import datasets
from rankwise.pairs import PairPanel
from rankwise.pairs.folds import cross_validate, make_folds
from rankwise.pairs.svm import RankSVM
from timing import shared_data

CLASSIC = ["alon", "golub", "gravier", "shipp", "singh"]  # chowdary measures each tumour twice
MANY = ["leukaemia_subtypes", "ovary", "prostate_tomlins", "prostate_yu", "sarcoma"]
OTHERS = ["chowdary", "khan", "mammaprint", "ALL", "ALL_lineage"]  # no part in choosing the constants


def accuracy(study):
    """On the study's five fixed splits into ten folds, or on five new ones."""
    folds = study.samples.filter(regex=r"^fold_\d+$").to_numpy().T
    if not len(folds):
        folds = make_folds(study.classes, repeats=5, seed=2027)
    methods = {"PairPanel": PairPanel(calibrate=False), "SVM": RankSVM()}
    scores = cross_validate(methods, study.expression, study.classes, folds, cache=False).scores()
    return scores.groupby("method").balanced.mean()


def held_out(X, y, groups=None):
    """Each held-out call's probability, and whether it is right."""
    folds = make_folds(y, groups, seed=2027)
    rows = cross_validate({"": PairPanel()}, X, y, folds, groups=groups, cache=False).predictions
    return rows.assign(sure=rows.score.map(max), right=rows.truth == rows.predicted)


def noise(seed):
    """Twenty people with four samples each, whose classes have nothing to do with their genes."""
    rng, people = np.random.default_rng(seed), np.repeat(np.arange(20), 4)
    return rng.normal(size=(20, 2000))[people] + 0.3 * rng.normal(size=(80, 2000)), people % 2, people


if __name__ == "__main__":
    sure = pd.Series([100 * (held_out(*noise(seed)).sure > 0.9).mean() for seed in range(20)])
    print(
        f"Noise, probabilities over 0.9: {sure.mean():.1f} %; in the worst of 20 studies, {sure.max():.1f} %"
    )
    shared_data()
    rows = {}
    for name in CLASSIC + MANY + OTHERS:
        study = datasets.load_study(f"multiclass/{name}" if name in MANY else name)
        calls = held_out(study.expression, study.classes).groupby("truth")[["sure", "right"]].mean()
        rows[name] = pd.concat([accuracy(study), 100 * calls.mean()])
    table = pd.DataFrame(rows).T
    table.loc["mean, classic"], table.loc["mean, many classes"] = (
        table.loc[CLASSIC].mean(),
        table.loc[MANY].mean(),
    )
    print(table.round(1).to_string())
