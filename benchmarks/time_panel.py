"""PairPanel against the default random forest, its validation, and a study of 60,000 genes by 1,000."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from rankwise import datasets, pairs
from rankwise.expression import read_samples
from rankwise.pairs import validation
from timing import best, peak_mb, report, shared_data


def once(name, function, target=""):
    seconds = []
    memory = peak_mb(lambda: seconds.append(best(function, 1)))
    report(name, seconds[0], target=target, memory=memory)


def against_forest(name, target=""):
    study = datasets.load_study(name)
    X, y = study.expression, study.classes
    forest = best(lambda: RandomForestClassifier().fit(X.to_numpy(), y), 3)
    report(
        f"PairPanel.fit, {name}", best(lambda: pairs.PairPanel().fit(X, y)), forest, "random forest", target
    )
    return X, y


def at_scale(folder):
    rng = np.random.default_rng(seed)
    X, y = pd.DataFrame(rng.normal(size=(1000, 60_000))), np.arange(1000) % 2
    X.iloc[:790, :12_625].T.round(2).add_prefix("s").to_csv(folder / "matrix.csv")
    once("read_samples, 12,625 genes by 790", lambda: read_samples(folder / "matrix.csv"))
    once("PairPanel.fit, 60,000 genes by 1,000", lambda: pairs.PairPanel().fit(X, y), "4 GB")
    once("validate, 3 folds of those", lambda: validation.validate(panel, X, y, folds=3, repeats=1), "4 GB")


X, y = against_forest("ALL")
panel = pairs.PairPanel().fit(X, y)
adapted = best(lambda: pairs.PairPanel().fit(X, y, target=X[:20]))
report("PairPanel.fit with a target of 20, ALL", adapted, best(lambda: panel.fit(X, y)), "no target")
seed = int(np.random.default_rng().integers(2**31))  # finished runs are cached
once("validate, 30 folds of ALL", lambda: validation.validate(panel, X, y, seed=seed))
once("permutation_test, 99 shuffles of ALL", lambda: validation.permutation_test(panel, X, y, seed=seed))
with tempfile.TemporaryDirectory() as folder:
    at_scale(Path(folder))
shared_data()
against_forest("chowdary", "150 ms")
against_forest("multiclass/sarcoma", "400 ms")
