"""Saved rules applied to a file of new samples."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import pandas as pd

    from rankwise.expression import Samples
    from rankwise.pairs.rules.prediction import Prediction

SEEN_BEFORE = {
    "training": "The rules were learnt from this file, so it is no test of them.",
    "target": "These test samples also served as the target, without their classes.",
}


class Applied(NamedTuple):
    """`performance` is None unless the true classes are known."""

    table: pd.DataFrame
    performance: pd.DataFrame | None
    notes: list[str]
    warnings: list[str]


def apply_rules(
    rules: Any, samples: Samples, class_column: str = "", group_column: str = "", **settings: Any
) -> Applied:
    """Predict the samples, and validate the rules on those with a class. `settings` go to `performance`."""
    from rankwise.checks import listing
    from rankwise.files import checksum
    from rankwise.pairs.rules.prediction import predict_samples

    found: Prediction = predict_samples(rules, samples.expression, samples.symbols)
    digest = checksum(samples.files[0]) if rules.sources_ else ""
    seen = [sentence for role, sentence in SEEN_BEFORE.items() if rules.sources_.get(role) == digest]
    notes, warnings = [*samples.notes, *found.notes], [*found.warnings, *seen]
    if not class_column:
        return Applied(found.table, None, notes, warnings)
    given = samples.column(class_column)
    truth = found.known_classes(given)
    if len(left := found.table.index.difference(truth.index)):
        notes.append(f"Not in the validation, as they have none of the rules' classes: {listing(left)}.")
    table = found.table.copy()
    table.insert(1, "true class", truth.combine_first(given))
    return Applied(table, found.performance(truth, samples.people(group_column), **settings), notes, warnings)
