"""Balanced accuracy (and genes) of EvoTSP's settings and of its relatives, on each study's fixed folds."""

import numpy as np
import pandas as pd

from rankwise import datasets
from rankwise.pairs import EvoTSP
from rankwise.pairs.comparison import METHODS
from rankwise.pairs.folds import cross_validate, make_folds
from timing import shared_data

CLASSIC = ["alon", "chowdary", "golub", "gravier", "shipp", "singh"]
FAMILY = ["k-TSP", "EvoTSP", "EvoTSP-balanced", "EvoTSP-filtered", "TSN", "TSPDT"]


def measure(names, methods, splits):
    scores = {}
    for name in names:
        study = datasets.load_study(name)
        X, y = study.expression.dropna(axis=1), study.classes
        fixed = study.samples.filter(like="fold_").astype(int).to_numpy().T
        folds = fixed[:splits] if len(fixed) else make_folds(y, repeats=splits)
        run = cross_validate(methods, X, y, folds, seed=1, label=name, n_jobs=1)
        scores[name] = run.scores().groupby("method", sort=False)[["balanced", "genes"]].mean()
    table = pd.concat(scores)
    means = {"mean": table}
    if "chowdary" in names:  # 52 tumours measured twice, which flatters every method
        means["mean without chowdary"] = table.drop("chowdary")
    scores |= {label: rows.groupby(level=1, sort=False).mean() for label, rows in means.items()}
    print("", "Study", *methods, "", sep=" | ")
    for name, rows in scores.items():
        print(
            "",
            name,
            *(f"{one:.1f} ({genes:.1f})" for one, genes in np.array(rows)),
            "",
            sep=" | ",
            flush=True,
        )


def named(*names):
    return {name: METHODS[name] for name in names}


shared_data()
wide_filter = {"balanced, 100 genes": EvoTSP(candidates=100, class_weight="balanced")}
measure([*CLASSIC, "ALL"], named(*FAMILY) | wide_filter, splits=5)
cohorts = [name for name in datasets.cohort_names() if len(datasets.load_study(name).classes) >= 50]
measure([name for name in cohorts if "golub" not in name], named("k-TSP", "EvoTSP-filtered"), splits=3)
measure([*CLASSIC, "khan"], named("EvoTSP", "EvoTSP-local", "EvoTSP-auto"), splits=1)
