"""The EvoTSP paper's comparison: every method on every study, by repeated cross-validation."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import get_tags

from rankwise.checks import find_name, listing
from rankwise.pairs.classifiers.base import RuleClassifier
from rankwise.pairs.classifiers.evotsp import EvoTSP
from rankwise.pairs.classifiers.panel import PairPanel
from rankwise.pairs.classifiers.tsn import TSN, TST
from rankwise.pairs.classifiers.tsp import KTSP, TSP
from rankwise.pairs.classifiers.tspdt import TSPDT
from rankwise.pairs.classifiers.weight_ktsp import WeightKTSP
from rankwise.pairs.folds import cross_validate, make_folds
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


def compare(
    studies: Sequence[Study],
    methods: Iterable[str] | Mapping[str, Any] = tuple(STANDARD),
    *,
    repeats: int = 20,
    folds: int = 10,
    by_person: bool = True,
    seed: int = 0,
    **running: Any,
) -> pd.DataFrame:
    """A row a study and method: accuracy, its deviation over repeats, balanced accuracy and the majority
    class's share, all in percent; then mean genes, and CPU seconds a fit.

    `methods` are names from METHODS, or classifiers by name. Gaps cast no vote. A method skips a study that
    has more classes than it takes, or negative values if it needs ratios. `by_person=False` is the paper's
    protocol, in which one person's samples can fall on both sides. `running` holds `n_jobs`, `scheduler` and
    `cache` for `runs.run_units`; results are stored only if every method is the library's own.
    """
    models = {name: _bearing_gaps(model) for name, model in _named(methods).items()}
    if not studies or not models or len({study.name for study in studies}) < len(studies):
        raise ValueError("Give at least one study and one method, and each study a name of its own.")
    plans = []
    for study in studies:  # every study is checked before any is run
        groups = study.groups if by_person else None
        able = {name: model for name, model in models.items() if _can_learn(model, study)}
        if able:
            with _blaming(study):
                plans.append((study, able, groups, make_folds(study.classes, groups, folds, repeats, seed)))
    if not plans:
        raise ValueError(
            f"{listing(models)} need two classes (and Weight-k-TSP no negative value), which no study has. "
            "Add EvoTSP or PairPanel."
        )
    tables = {}
    for study, able, groups, split in progress(plans, "Studies"):
        options = {"groups": groups, "seed": seed, "label": study.name, **running}
        with _blaming(study):
            tested = cross_validate(able, study.expression, study.classes, split, **options)
        by_method = tested.scores().drop(columns="repeat").groupby("method", sort=False)
        table = by_method.mean()
        table.insert(1, "deviation", by_method["accuracy"].std())
        table.insert(3, "majority", 100 * study.classes.value_counts(normalize=True).max())
        tables[study.name] = table
    return pd.concat(tables, names=["study"])


def _named(methods: Iterable[str] | Mapping[str, Any]) -> Mapping[str, Any]:
    if isinstance(methods, Mapping):
        return methods
    names = [find_name(name, METHODS, "method") for name in methods]
    return {name: METHODS[name] for name in names}


def _bearing_gaps(model: Any) -> Any:
    return clone(model).set_params(missing="abstain") if isinstance(model, RuleClassifier) else model


def _can_learn(model: Any, study: Study) -> bool:
    tags = get_tags(model)
    if tags.input_tags.positive_only and (study.expression.to_numpy() < 0).any():
        return False
    return tags.classifier_tags.multi_class or study.classes.nunique() == 2


@contextmanager
def _blaming(study: Study) -> Iterator[None]:
    """Put the study's name before any complaint about it."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{study.name}: {error}") from None


def by_study(results: pd.DataFrame, column: str) -> pd.DataFrame:
    """One column of the results as studies by methods, in their own order."""
    studies, methods = (results.index.unique(level) for level in (0, 1))
    return results[column].unstack().reindex(index=studies, columns=methods)


def averages(results: pd.DataFrame) -> pd.DataFrame:
    """Each method's mean over the studies on which every method ran, so that the means compare."""
    complete = by_study(results, "accuracy").dropna().index
    return results.loc[complete].groupby("method", sort=False).mean()


def accuracy_table(results: pd.DataFrame) -> pd.DataFrame:
    """The paper's Table 2: "accuracy ± deviation (genes)" by study and method, and their average."""
    rows = pd.concat([results, pd.concat({"average": averages(results)}, names=["study"])])
    rows["cell"] = [
        f"{row.accuracy:.{int(row.accuracy < 99.95)}f}"
        f"{'' if np.isnan(row.deviation) else f'±{row.deviation:.1f}'} "
        f"({row.genes:,.{int(row.genes < 50)}f})"
        for row in rows.itertuples()
    ]
    return by_study(rows, "cell").fillna("")
