"""A user's own table assessed: the fit if one is possible, its doubts, and the next samples."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rankwise.checks import casefold, check_number
from rankwise.toxpi.checks.diagnostics import fit_notes, grave_notes, ranking_table, weight_table
from rankwise.toxpi.checks.suggest import MAX_BATCH, suggest_references
from rankwise.toxpi.fit import Fit, ReversedLevels, fit_weights
from rankwise.toxpi.inputs import LEVEL_WORDS
from rankwise.toxpi.model import Model
from rankwise.toxpi.posterior import Scorer
from rankwise.toxpi.ranking import Weights


@dataclass(frozen=True, eq=False)
class Assessment:
    """A model under its fitted weights; or, with no `fit`, under its starting weights, and the `obstacle`."""

    model: Model
    references: pd.Series
    fit: Fit | None = None
    obstacle: str = ""

    def notes(self) -> list[str]:
        return fit_notes(self.fit) if self.fit else [self.obstacle]

    def warning(self) -> str:
        """The notes, if any, that must come before a result is quoted."""
        return "".join(f"{note} " for note in (grave_notes(self.fit) if self.fit else ()))

    def levels(self) -> list[str]:
        """The levels that a further reference might be given."""
        used = [str(level) for level in (self.fit.level_names if self.fit else self.references.unique())]
        spelling = {casefold(level): level for level in used}
        for ladder in (*LEVEL_WORDS, ("1", "2", "3")):
            if set(spelling) <= set(map(casefold, ladder)) and not (self.fit and self.fit.shares):
                return [spelling.get(casefold(level), level) for level in ladder]
        return used

    def ranking(self) -> pd.DataFrame:
        """Every sample from rank 1, with the share of its inputs that are missing."""
        model = self.model
        if self.fit:
            table = ranking_table(self.fit)
        else:
            table = pd.concat([model.ranks, model.scores], axis=1).rename_axis("sample")
            if model.gaps == "unknown" and model.missing.any(axis=None):
                placed = Scorer.of_weights(model.slices, model.weights, doubt=model.doubt).score(
                    model.slices, model.doubt
                )
                table = table.join(placed[["rank low", "rank high"]])[
                    ["rank", "rank low", "rank high", "score"]
                ]
            table = table.sort_values("rank", kind="stable")
        return table.drop(columns="gaps", errors="ignore").assign(missing=model.missing.mean(axis=1))

    def weights(self) -> pd.DataFrame:
        """Each slice's weight. With a fit, also where it started and its 90 % interval."""
        return (weight_table(self.fit) if self.fit else self.model.weights.to_frame()).rename_axis("slice")

    def suggestions(self, n: int = 5) -> list:
        """The samples to label next. Before any fit, these are spread evenly over the ranking."""
        if self.fit:
            return suggest_references(self.fit, n)
        free = self.model.ranks.drop(self.references.index).sort_values(kind="stable").index
        n = min(check_number("n", n, 0, MAX_BATCH), len(free))
        return free[((np.arange(n) + 0.5) * len(free) / max(n, 1)).astype(int)].tolist()


def assess(
    model: Model,
    references: pd.Series | Mapping[Any, Any] | None = None,
    levels: Sequence[Hashable] | None = (),
    shares: Sequence[float] | Mapping[Any, float] | None = (),
    seed: int = 0,
    above: Sequence[tuple[Any, Any]] = (),
    bounds: Mapping[str, Any] | None = None,
    prior_weights: Weights | None = None,
    firmness: float | None = None,
) -> Assessment:
    """Fit the posterior, if enough is known. A model's own weights, such as a GUI file's, are the prior."""
    known = references if isinstance(references, pd.Series) else pd.Series(references, dtype=object)
    if prior_weights is not None:
        model = model.with_weights(prior_weights)
    unfitted, has_two_levels = model.as_in_gui or model, known.map(casefold).nunique() > 1
    if not (has_two_levels or len(above) or bounds):
        have = "all references share one level" if len(known) else "there are neither"
        obstacle = f"A fit needs references of two levels or comparisons, and {have}."
        if model.as_in_gui and model.missing.any(axis=None):
            obstacle += " The scores are the ToxPi GUI's own, in which a gap counts as 0."
        return Assessment(unfitted, known, obstacle=obstacle)
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # `notes` says the same
            fit = fit_weights(
                model.slices,
                known,
                shares=shares,
                seed=seed,
                levels=levels,
                above=above,
                bounds=bounds,
                prior_weights=model.weights if model.weighted else None,
                firmness=firmness,
                gaps=model.gaps,
                doubt=model.doubt,
            )
    except ReversedLevels as error:
        return Assessment(unfitted, known, obstacle=str(error))
    return Assessment(model.with_weights(fit.weights), known, fit)
