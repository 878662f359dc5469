"""Rules applied to a file of new samples, for the report, the form and `rankwise predict` alike."""

from typing import Any, NamedTuple

import pandas as pd

from rankwise.checks import listing
from rankwise.expression import Samples
from rankwise.files import checksum
from rankwise.pairs.rules.prediction import RETRAIN, predict_samples

SEEN = {
    "training": "were training samples, so a validation leaves them out",
    "target": "served as the target, without their classes. A validation uses them only if it has no others",
}


class Applied(NamedTuple):
    """The calls, and what was assumed or casts doubt on them.

    If some samples can test the rules, `performance` says how well these did, and `scores` has the confidence
    in each class for those that got a call, indexed by their true classes.
    """

    table: pd.DataFrame
    notes: list[str]
    warnings: list[str]
    performance: pd.DataFrame | None = None
    scores: pd.DataFrame | None = None


def apply_rules(
    rules: Any, samples: Samples, class_column: str = "", group_column: str = "", **settings: Any
) -> Applied:
    """Classify the samples, and validate the rules on those with a class. `settings` go to `performance`."""
    found = predict_samples(rules, samples.expression, samples.aliases)
    notes, warnings = [*samples.notes, *found.notes], found.warnings
    if not rules.profile_.genes:
        notes.append("These rules hold no record of their training data to compare the samples with.")
    if rules.unit_ not in ("", samples.unit):
        problem = f"in {samples.unit!r}. That can change many calls. Convert them, or {RETRAIN}"
        unknown = "in an unknown unit. Another unit can change many calls, so set `unit` to say what it is"
        warnings.insert(
            0,
            f"The rules are made for values in the unit {rules.unit_!r}, but these samples are "
            f"{problem if samples.unit else unknown}.",
        )
    for role, remark in SEEN.items():
        if role in rules.sources_ and rules.sources_[role] == checksum(samples.files[0]):
            found.seen[found.seen == "?"] = role  # rules of version 2 know only the files that they saw
        if len(seen := found.seen.index[found.seen == role]):
            warnings.append(f"{len(seen):,} of the {len(found.seen):,} samples {remark}: {listing(seen)}.")
    if not class_column:
        return Applied(found.table, notes, warnings)
    given = samples.column(class_column)
    found.table.insert(1, "true class", given)
    try:
        truth = found.test_samples(given)
    except ValueError as error:
        return Applied(found.table, notes, [*warnings, str(error)])
    if len(left_out := found.table.index.difference(truth.index)):
        notes.append(
            f"The validation uses {len(truth):,} samples. It leaves out {listing(left_out)}, which have none "
            "of the rules' classes or were seen before."
        )
    if "?" in found.seen.array:
        notes.append("The rules cannot tell whether they were learnt from any of these samples.")
    performance = found.performance(truth, samples.people(group_column), **settings)
    scores = found.confidence.loc[truth.index].set_axis(truth).dropna()
    return Applied(found.table, notes, warnings, performance, scores)
