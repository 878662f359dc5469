"""A user's own table assessed: the fit if one is possible, its doubts, and the next samples."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rankwise.checks import check_number, listing
from rankwise.toxpi.diagnostics import fit_notes, grave_notes, ranking_table
from rankwise.toxpi.fit import Fit, ReversedLevels, fit_weights
from rankwise.toxpi.model import Model, Recipe
from rankwise.toxpi.reading import order_levels
from rankwise.toxpi.suggest import MAX_BATCH, suggest_references


@dataclass(frozen=True, eq=False)
class Assessment:
    """A model under its fitted weights; or, with no `fit`, under its own weights, and the `obstacle`."""

    model: Model
    references: pd.Series
    fit: Fit | None = None
    obstacle: str = ""

    def notes(self) -> list[str]:
        return fit_notes(self.fit) if self.fit else [self.obstacle]

    def warning(self) -> str:
        """The notes, if any, that must come before a result is quoted."""
        return "".join(f"{note} " for note in (grave_notes(self.fit) if self.fit else ()))

    def levels(self) -> Sequence[Hashable]:
        """The levels that a further reference might be given."""
        used = [str(level) for level in (self.fit.level_names if self.fit else self.references.unique())]
        ladder = ["1", "2", "3"] if "".join(used).isdecimal() else ["high", "moderate", "low"]
        spelling = {level.casefold(): level for level in used}
        fixed = bool(self.fit and self.fit.shares) or not set(spelling) <= set(ladder)
        return used if fixed else [spelling.get(level, level) for level in ladder]

    def recipes(self) -> pd.DataFrame:
        """What each slice is made of, and the percentage of its inputs that are missing."""
        rows = {
            name: (" + ".join(own.columns), own.transform, "lower" if own.lower_is_worse else "higher")
            for name in self.model.slices.columns
            for own in [self.model.recipes.get(name, Recipe(("ready scores",), "none"))]
        }
        table = pd.DataFrame.from_dict(rows, "index", columns=["columns", "transform", "worse when"])
        return table.assign(**{"missing (%)": 100 * self.model.missing.mean()}).rename_axis("slice")

    def ranking(self) -> pd.DataFrame:
        """Every sample from rank 1, with the share of its inputs that are missing."""
        plain = pd.concat([self.model.ranks, self.model.scores], axis=1).sort_values("rank", kind="stable")
        table = ranking_table(self.fit) if self.fit else plain
        return table.assign(missing=self.model.missing.mean(axis=1))

    def weights(self) -> pd.DataFrame:
        parts = [self.model.weights, *([self.fit.weight_interval()] if self.fit else [])]
        return pd.concat(parts, axis=1).rename_axis("slice")

    def suggestions(self, n: int = 5) -> list:
        """The samples to label next. Before any fit, these are spread evenly over the ranking."""
        if self.fit:
            return suggest_references(self.fit, n)
        free = self.model.ranks.drop(self.references.index).sort_values(kind="stable").index
        n = min(check_number("n", n, 0, MAX_BATCH), len(free))
        return free[((np.arange(n) + 0.5) * len(free) / max(n, 1)).astype(int)].tolist()

    def rules(self) -> pd.DataFrame:
        """How ties, negatives, gaps and other columns were treated."""
        model = self.model
        count = 0 if model.inputs is None else int((model.inputs < 0).sum(axis=None))
        meaning = "count as missing, as in the ToxPi GUI" if model.negatives_missing else "are real values"
        rules = {
            "Ties": "Samples with equal scores share their average rank.",
            "Negatives": f"Negative inputs {meaning}. There are {count:,}.",
            "Gaps": "A slice sums the inputs that a sample has. With none, it scores 0 after scaling, also "
            f"where lower is worse. {int((model.missing > 0).any(axis=1).sum()):,} samples have a gap.",
            "Undefined values": "The logarithm of 0 is a gap. A constant slice scores 0.",
            "Columns in no slice": listing(model.details.columns, 30) or "None.",
        }
        if model.inputs is None:
            rules["Negatives"] = "The file holds ready slice scores, which are taken as they are."
            rules["Gaps"] = "A results file shows a gap as 0, so it cannot be told from the lowest value."
        return pd.Series(rules, name="rule").rename_axis("case").to_frame()


def assess(
    model: Model,
    references: pd.Series,
    levels: Sequence[Hashable] = (),
    shares: Sequence[float] = (),
    seed: int = 0,
) -> Assessment:
    """Fit the posterior to the output of `read_model` and `read_references`, if the references allow it."""
    if references.nunique() < 2:
        have = "all references share one level" if len(references) else "there are no references"
        return Assessment(model, references, None, f"A fit needs references of two levels, and {have}.")
    order = order_levels(references, levels)
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # `notes` says the same
            fit = fit_weights(model.slices, references, list(shares) or None, seed=seed, levels=order)
    except ReversedLevels as error:
        return Assessment(model, references, None, str(error))
    return Assessment(model.with_weights(fit.weights), references, fit)
