"""The EvoTSP paper's comparison: every method on every study, by repeated cross-validation."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import clone

from rankwise.checks import about, find_name
from rankwise.pairs.classifiers.base import RuleClassifier
from rankwise.pairs.classifiers.evotsp import EvoTSP
from rankwise.pairs.classifiers.panel import PairPanel
from rankwise.pairs.classifiers.tsn import TSN, TST
from rankwise.pairs.classifiers.tsp import KTSP, TSP
from rankwise.pairs.classifiers.tspdt import TSPDT
from rankwise.pairs.classifiers.weight_ktsp import WeightKTSP
from rankwise.pairs.folds import Trial, make_folds, read_study, tags_of
from rankwise.pairs.svm import RankSVM
from rankwise.runs import progress

Study: TypeAlias = Any  # of rankwise.expression, which lies above this package

# The paper ran its baselines in AUREA, which searches only a few genes and chooses k by training error.
METHODS: dict[str, RuleClassifier] = {
    "TSP-AUREA": TSP(candidates=10),
    "TST-AUREA": TST(candidates=10),
    "k-TSP-AUREA": KTSP(candidates=20, choose_k="training"),
    "EvoTSP": EvoTSP(),
    "TSP": TSP(candidates=None),
    "TST": TST(candidates=100),
    "k-TSP": KTSP(candidates=100),
    "TSN": TSN(),
    "TSPDT": TSPDT(),
    "Weight-k-TSP": WeightKTSP(),
    "PairPanel": PairPanel(calibrate=False),  # the same classes, without the cost of probabilities
    "SVM": RankSVM(),
    # 20 genes is the filter of the paper's k-TSP. So few need no long search.
    "EvoTSP-filtered": EvoTSP(candidates=20, class_weight="balanced", patience=100),
    "EvoTSP-balanced": EvoTSP(class_weight="balanced"),
    "EvoTSP-local": EvoTSP(local_search=True),
    "EvoTSP-auto": EvoTSP(alpha="auto"),
}
PAPER = ["TSP-AUREA", "TST-AUREA", "k-TSP-AUREA", "EvoTSP"]
# Weight-k-TSP skips many studies, and a mean counts only those on which every method ran.
STANDARD = [
    name for name in METHODS if name not in ("Weight-k-TSP", "EvoTSP-balanced", "EvoTSP-local", "EvoTSP-auto")
]
COLUMNS = ["accuracy", "deviation", "balanced", "majority", "genes", "seconds"]


def classifier(name: str, **settings: Any) -> RuleClassifier:
    """Make one of the classifiers that `compare` names. Gaps cast no vote in it.

    Parameters
    ----------
    name : str
        A key of `METHODS`, in any letter case.
    **settings
        Settings to change, such as `random_state`. Those that the classifier does not have are ignored.

    Examples
    --------
    >>> classifier("k-tsp-aurea", max_k=5, random_state=0)
    KTSP(candidates=20, choose_k='training', max_k=5, missing='abstain')
    """
    model = clone(METHODS[find_name(name, METHODS, "method")]).set_params(missing="abstain")
    return model.set_params(**{key: settings[key] for key in model.get_params() if key in settings})


def compare(
    studies: Iterable[Study],
    methods: Iterable[str] | Mapping[str, Any] = tuple(STANDARD),
    repeats: int = 20,
    folds: int = 10,
    by_person: bool = True,
    seed: int = 0,
    **running: Any,
) -> pd.DataFrame:
    """Run every method on every study by repeated cross-validation, with the same folds for all methods.

    Gaps cast no vote. A method skips a study with more classes than it takes, and Weight-k-TSP skips one with
    negative values. A run that was stopped resumes, as `folds.cross_validate` explains.

    Parameters
    ----------
    studies : iterable of Study
        They are taken one at a time, so a generator saves memory.
    methods : list of str, or dict
        Names from the table below (the keys of `METHODS`), or classifiers by name. A classifier of your own
        needs `fit(X, y)` and `predict(X)`, and is given arrays. If its `fit` sets `genes_` to the columns
        that it uses, they are counted. Otherwise its number of genes is unknown (NaN).

        =================  ==============================================================================
        TSP-AUREA          As in the paper: 10 candidate genes
        TST-AUREA          As in the paper: 10 candidate genes
        k-TSP-AUREA        As in the paper: 20 candidate genes, and k by training error
        EvoTSP             The paper's defaults. These first four are `PAPER`
        TSP, TST, k-TSP    All genes, 100 and 100; k by inner cross-validation
        TSN, TSPDT         Their defaults
        PairPanel          Without calibration, which changes no predicted class
        SVM                `RankSVM`, on all genes
        EvoTSP-filtered    Balanced classes, 20 candidate genes and a patience of 100
        Weight-k-TSP       Its defaults. This and the rest are not in `STANDARD`, the default list
        EvoTSP-balanced    `class_weight="balanced"`
        EvoTSP-local       `local_search=True`
        EvoTSP-auto        `alpha="auto"`
        =================  ==============================================================================
    repeats, folds, seed : int
        How often to split each study, into how many folds, and with which seed.
    by_person : bool
        Whether a person's samples, and near copies, stay in one fold. False is the paper's protocol.
    **running
        `n_jobs=-1` (threads), `scheduler=None` (a Dask address) and `cache=True`. They change no result.

    Returns
    -------
    DataFrame
        One row per study and method. `accuracy`, its `deviation` over repeats, `balanced` accuracy and the
        `majority` class's share are in percent. `genes` and CPU `seconds` are means per fit.
        `attrs["notes"]` names the studies that have near copies.

    Examples
    --------
    >>> from rankwise import datasets
    >>> results = compare([datasets.load_study("ALL")], ["TSP-AUREA"], repeats=1, folds=3)
    >>> results["genes"].tolist()
    [2.0]
    """
    if not isinstance(methods, Mapping):
        methods = {find_name(name, METHODS, "method"): classifier(name) for name in methods}
    models = {
        name: clone(model).set_params(missing="abstain") if isinstance(model, RuleClassifier) else model
        for name, model in methods.items()
    }
    tables, notes = {}, []
    for study in progress(studies, "Studies"):
        able = {
            name: model for name, model in models.items() if can_learn(model, study.expression, study.classes)
        }
        if study.name in tables:
            raise ValueError(f"Two studies have the name {study.name!r}.")
        if not able:
            continue
        with about(study.name):
            data = read_study(able, study.expression, study.classes, study.groups)
            if not by_person:
                data = replace(data, people=np.arange(len(data.people)), notes=[])
            split = make_folds(data.labels, data.people, folds, repeats, seed)
            tested = Trial(able, data, seed).cross_validate(split, study.name, **running)
        majority = 100 * study.classes.value_counts(normalize=True).max()
        tables[study.name] = tested.means("accuracy").assign(majority=majority)
        notes += [f"{study.name}: {note}" for note in tested.notes]
    if not tables:
        raise ValueError(
            "No method can run on any study. All but EvoTSP, PairPanel and the SVM need two classes, and "
            "Weight-k-TSP takes no negative values."
        )
    results = pd.concat(tables, names=["study"])[COLUMNS]
    results.attrs["notes"] = notes
    return results


def can_learn(model: Any, expression: Any, classes: Any) -> bool:
    tags = tags_of(model)
    if tags.input_tags.positive_only and (np.asarray(expression) < 0).any():
        return False
    return getattr(tags.classifier_tags, "multi_class", True) or len(set(classes)) <= 2


def by_study(results: pd.DataFrame, column: str) -> pd.DataFrame:
    """Lay out one `column` of the `results` of `compare` as studies by methods, in their original order.

    >>> from rankwise import datasets
    >>> by_study(datasets.paper_results(), "accuracy").shape
    (8, 4)
    """
    return results[column].unstack().reindex(index=results.index.unique(0), columns=results.index.unique(1))


def averages(results: pd.DataFrame) -> pd.DataFrame:
    """Average the `results` of `compare` for each method, over the studies on which every method ran.

    >>> from rankwise import datasets
    >>> averages(datasets.paper_results())["accuracy"].idxmax()
    'EvoTSP'
    """
    complete = by_study(results, "accuracy").dropna().index
    return results.loc[complete].groupby("method", sort=False).mean()


def accuracy_table(results: pd.DataFrame) -> pd.DataFrame:
    """Lay out the `results` of `compare` as the paper's Table 2, with a last row of averages.

    Each cell is the text "accuracy±deviation (genes)". An unknown number of genes is shown as "?".

    >>> from rankwise import datasets
    >>> accuracy_table(datasets.paper_results()).loc["average", "EvoTSP"]
    '76.2±... (...)'
    """
    rows = pd.concat([results, pd.concat({"average": averages(results)}, names=["study"])])
    rows["cell"] = rows.apply(_cell, axis=1)
    return by_study(rows, "cell").fillna("")


def _cell(row: pd.Series) -> str:
    genes = f"{row.genes:.1f}" if row.genes < 50 else f"{row.genes:,.0f}"
    text = f"{row.accuracy:.1f}±{row.deviation:.1f} ({genes})"
    return text.replace("100.0", "100").replace("±nan", "").replace("nan", "?")
