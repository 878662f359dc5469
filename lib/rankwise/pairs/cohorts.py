"""What cohorts and batches can tell: whether one could pass for a class, and which rules hold in each."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import chi2_contingency

from rankwise.checks import listing
from rankwise.pairs.genes import Symbols, pair_label
from rankwise.pairs.inputs import aligned

BATCH_NAME = re.compile(
    r"(?<![a-z])(batch|cohort|study|plate|run|lane|site|cent(er|re)|lab|hospital|platform|date)(id)?(?![a-z])",
    re.IGNORECASE,
)
COINCIDES = 0.8  # the balanced accuracy with which the batch alone names a class
SURVIVES = 20  # percentage points


def batch_warning(classes: ArrayLike, batches: ArrayLike, name: str = "batch") -> str:
    """Warn if a sample's batch alone gives away its class.

    Parameters
    ----------
    classes, batches : sequence
        Each sample's class and batch.
    name : str
        What to call the batch in the warning.

    Returns
    -------
    str
        A sentence if the batch tells some class from the rest with a balanced accuracy of 80 % or more, and
        a test of independence says that this is not luck. Otherwise it is empty.

    Examples
    --------
    >>> batch_warning(["ill"] * 6 + ["well"] * 6, [1] * 6 + [2] * 6, "plate")
    "Warning: 'plate' largely coincides with the class ..."
    """
    counts = pd.crosstab(np.asarray(batches), np.asarray(classes))
    confounded = []
    for label, members in counts.items():
        rest = counts.sum(axis=1) - members
        balanced = np.maximum(members / members.sum(), rest / rest.sum()).sum() / 2
        # Many small batches separate any classes by luck, which the test of independence allows for.
        if balanced >= COINCIDES and chi2_contingency([members, rest], correction=False).pvalue < 0.05:
            confounded.append(label)
    if not confounded:
        return ""
    return (
        f"Warning: {name!r} largely coincides with the class ({listing(confounded)}). The rules may tell the "
        "batches apart and not the classes, and only samples from a new batch can show which."
    )


def batch_warnings(classes: pd.Series, facts: pd.DataFrame) -> list[str]:
    """List the `batch_warning` of each column of `facts` with a heading such as batch, plate, site or date.

    `facts` is a table with one row per sample, and `classes` is a Series with the same index.

    >>> classes = pd.Series(["ill"] * 6 + ["well"] * 6)
    >>> len(batch_warnings(classes, pd.DataFrame({"Run": [1] * 6 + [2] * 6, "plate": [1, 2] * 6})))
    1
    """
    columns = facts.filter(regex=BATCH_NAME).reindex(classes.index).items()
    found = (
        batch_warning(classes, batches, name) for name, batches in columns if not batches.equals(classes)
    )
    return list(filter(None, found))


def rule_survival(
    model: Any, expression: pd.DataFrame, classes: ArrayLike, cohorts: ArrayLike, symbols: Symbols = None
) -> pd.DataFrame:
    """Show whether each rule still separates the classes within each cohort.

    Parameters
    ----------
    model : classifier
        A fitted classifier with rules.
    expression, classes, cohorts
        Samples by genes, and each sample's class and cohort.
    symbols : Series or dict, optional
        The gene symbol of each probe.

    Returns
    -------
    DataFrame
        Rules by cohorts: how much more often a rule holds in its class than in the others, in percentage
        points. It is NaN where a cohort lacks the class or has no other. The column `survives in` counts the
        cohorts with 20 points or more.

    Examples
    --------
    >>> from rankwise.pairs import TSP
    >>> X, y = pd.DataFrame({"A": [9, 1, 8, 7], "B": [5, 5, 5, 5]}), ["ill", "well", "ill", "well"]
    >>> rule_survival(TSP().fit(X, y), X, y, ["Oslo", "Oslo", "Rome", "Rome"]).to_numpy().tolist()
    [[100.0, 0.0, 1.0]]
    """
    classes, cohorts = aligned(expression, classes, "classes"), aligned(expression, cohorts, "cohorts")
    rules, holds = model.comparisons(), pd.DataFrame(50.0 * (1 + model.outcomes(expression)))
    # A comparison in an order or a tree counts toward the class in which it holds most.
    toward = rules.get("votes", holds.groupby(classes).mean().idxmax())
    in_class = classes[:, None] == toward.to_numpy()
    table = (holds.where(in_class).groupby(cohorts).mean() - holds.mask(in_class).groupby(cohorts).mean()).T
    names = rules[["higher", "lower"]].apply(pair_label, axis=1, symbols=symbols)
    table["survives in"] = (table >= SURVIVES).sum(axis=1)
    return table.set_index([names, toward]).rename_axis(["rule", "toward"])
