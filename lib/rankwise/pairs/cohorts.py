"""What cohorts and batches can tell: whether one could pass for a class, and which rules hold in each."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import chi2_contingency

from rankwise.checks import listing
from rankwise.pairs.genes import Symbols, gene_label
from rankwise.pairs.inputs import aligned

BATCH_NAME = re.compile(
    r"(?<![a-z])(batch|cohort|study|plate|run|lane|site|cent(er|re)|lab|hospital|platform|date)(id)?(?![a-z])",
    re.IGNORECASE,
)
COINCIDES = 0.8  # the balanced accuracy with which the batch alone names a class
SURVIVES = 20  # percentage points


def batch_warning(classes: ArrayLike, batches: ArrayLike, name: str = "batch") -> str:
    """A sentence if the batch alone tells some class from the rest, else nothing."""
    counts = pd.crosstab(np.asarray(batches), np.asarray(classes))
    confounded = []
    for label, own in counts.items():
        rest = counts.sum(axis=1) - own
        if rest.any():
            balanced = np.maximum(own / own.sum(), rest / rest.sum()).sum() / 2
            # Many small batches part any classes by luck, which the test of independence allows for.
            if balanced >= COINCIDES and chi2_contingency([own, rest], correction=False).pvalue < 0.05:
                confounded.append(label)
    if not confounded:
        return ""
    return (
        f"Warning: {name!r} largely coincides with the class ({listing(confounded)}). The rules may tell the "
        "batches apart and not the classes, and only samples from a new batch can show which."
    )


def batch_warnings(classes: pd.Series, facts: pd.DataFrame) -> list[str]:
    """The warning for each column of a sample table whose heading suggests a batch."""
    columns = [name for name in facts if BATCH_NAME.search(str(name)) and not facts[name].equals(classes)]
    found = [batch_warning(classes, facts[name].reindex(classes.index), name) for name in columns]
    return [warning for warning in found if warning]


def rule_survival(
    model: Any, expression: pd.DataFrame, classes: ArrayLike, cohorts: ArrayLike, symbols: Symbols = None
) -> pd.DataFrame:
    """Rules by cohorts: how much more often a rule holds in its class than in the others, in percent.

    It is NaN where a cohort lacks the class, or has no other. `survives in` counts cohorts with 20 or more.
    """
    classes, cohorts = aligned(expression, classes, "classes"), aligned(expression, cohorts, "cohorts")
    rules, holds = model.comparisons(), 50.0 * (1 + model.outcomes(expression))
    if "votes" in rules:
        toward = rules["votes"].to_numpy()
    else:  # a comparison in an order or a tree counts toward the class in which it holds most
        toward = pd.DataFrame(holds).groupby(classes).mean().idxmax().to_numpy()
    own = classes[:, None] == toward
    within = pd.DataFrame(holds).where(own).groupby(cohorts).mean()
    outside = pd.DataFrame(holds).mask(own).groupby(cohorts).mean()
    sides = zip(rules["higher"], rules["lower"], strict=True)
    names = [f"{gene_label(higher, symbols)} above {gene_label(lower, symbols)}" for higher, lower in sides]
    table = (within - outside).T.set_axis(
        pd.MultiIndex.from_arrays([names, toward], names=["rule", "toward"])
    )
    return table.assign(**{"survives in": (table >= SURVIVES).sum(axis=1)})
