"""`assess`: a user's own table ranked with fitted weights, or with its starting weights if none can be."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rankwise.checks import casefold, check_number
from rankwise.toxpi.fitting.diagnostics import fit_notes, ranking_table, weight_table
from rankwise.toxpi.fitting.evidence import References, Shares
from rankwise.toxpi.fitting.fit import Fit, ReversedLevels
from rankwise.toxpi.fitting.levels import LEVEL_WORDS, spelling
from rankwise.toxpi.fitting.posterior import Posterior, interval
from rankwise.toxpi.fitting.suggest import suggest_references
from rankwise.toxpi.model import Model
from rankwise.toxpi.ranking import Weights, check_weights


@dataclass(frozen=True, eq=False)
class Assessment:
    """The result of `assess`: the tables of a report, whether or not weights could be fitted.

    Attributes
    ----------
    model : Model
        The model with the fitted weights, or else with its starting weights.
    references : Series
        The level of each reference.
    fit : Fit or None
        The fit, if there is one.
    obstacle : str
        The reason why there is no fit.

    Methods
    -------
    ranking(), weights()
        Every sample from rank 1, and each weight before and after the fit, with their intervals.
    notes(), warning()
        What a reader should know, and the part of it that must come before any result.
    suggestions(n=5)
        The samples to label next.

    Examples
    --------
    >>> from rankwise import toxpi
    >>> result = toxpi.assess(toxpi.Model.from_slices(toxpi.simulate().slices))
    >>> result.fit is None, result.obstacle
    (True, 'A fit needs references of two levels or comparisons, and there are neither.')
    """

    model: Model
    references: pd.Series
    fit: Fit | None = None
    obstacle: str = ""

    def notes(self) -> list[str]:
        """List what a reader should know, in plain sentences."""
        return fit_notes(self.fit) if self.fit else [self.obstacle]

    def warning(self) -> str:
        """Return the notes, if any, that must come before a result is quoted."""
        return "".join(f"{note} " for note in (self.fit.cautions() if self.fit else ()))

    def levels(self) -> list[str]:
        """List the levels that a further reference might be given."""
        used = [str(level) for level in (self.fit.level_names if self.fit else self.references.unique())]
        typed = {casefold(level): level for level in used}
        for words in (*LEVEL_WORDS, ("1", "2", "3")):
            if set(typed) <= set(words) and not (self.fit and self.fit.shares):
                return [typed.get(word, word) for word in words]
        return used

    def ranking(self) -> pd.DataFrame:
        """List every sample from rank 1, with the share of its inputs that are missing.

        After a fit, the column "starting rank" holds the rank under the starting weights. For a GUI file
        with gaps, the column "GUI rank" holds the rank that the ToxPi GUI gives.
        """
        model = self.model
        if self.fit:
            table = ranking_table(self.fit).drop(columns="gaps")
            table.insert(3, "starting rank", model.with_weights(self.fit.prior_weights).ranks)
        else:
            parts = [model.ranks, model.scores]
            if model.gaps == "unknown" and model.missing.any(axis=None):
                ranks = Posterior.certain(model).sorted_ranks
                parts.insert(1, interval(ranks, model.ranks, 0.9).add_prefix("rank "))
            table = pd.concat(parts, axis=1).rename_axis("sample").sort_values("rank", kind="stable")
        if model.gui_ranks is not None:
            table.insert(table.columns.get_loc("score"), "GUI rank", model.gui_ranks)
        return table.assign(missing=model.missing.mean(axis=1))

    def weights(self) -> pd.DataFrame:
        """List each slice's weight. After a fit, add where it started and its 90 % interval."""
        return (weight_table(self.fit) if self.fit else self.model.weights.to_frame()).rename_axis("slice")

    def suggestions(self, n: int = 5) -> list:
        """List the samples to label next. Without a fit, they are spread evenly over the ranking."""
        if self.fit:
            return suggest_references(self.fit, n)
        free = self.model.ranks.drop(self.references.index).sort_values(kind="stable").index
        n = min(check_number("n", n, 0), len(free))
        return free[((np.arange(n) + 0.5) * len(free) / max(n, 1)).astype(int)].tolist()


def assess(
    model: Model,
    references: References | None = None,
    levels: Sequence[Hashable] | None = None,
    shares: Shares | None = None,
    seed: int = 0,
    above: Sequence[tuple[Any, Any]] = (),
    bounds: Mapping[str, Any] | None = None,
    prior_weights: Weights | None = None,
    firmness: float | None = None,
) -> Assessment:
    """Rank a model's samples as the report does: fit the posterior if enough is known.

    A fit needs references of two levels, comparisons or bounds. Without them, or if the levels run against
    every slice, the model keeps its starting weights. The rule for gaps is the model's in either case.

    Parameters
    ----------
    model : Model
        The table to rank. Weights of its own, such as those of a GUI file, are the prior of the fit.
    references, levels, shares, seed, above, bounds, prior_weights, firmness
        These mean the same as in `fit_weights`.

    Returns
    -------
    Assessment
        The ranking, the weights and the notes, with the fit if there is one.

    Examples
    --------
    >>> from rankwise import toxpi
    >>> data = toxpi.simulate(slices=3, samples=100)
    >>> result = toxpi.assess(toxpi.Model.from_slices(data.slices), data.references())
    >>> result.weights().columns.tolist()
    ['start', 'weight', 'low', 'high']
    """
    result = check_statements(
        model,
        references,
        levels=levels,
        shares=shares,
        seed=seed,
        above=above,
        bounds=bounds,
        prior_weights=prior_weights,
        firmness=firmness,
    )
    return replace(result, model=result.fit.solve().model) if result.fit else result


def check_statements(
    model: Model, references: References | None = None, prior_weights: Any = None, **statements: Any
) -> Assessment:
    """Quickly raise whatever `assess` would for the same keywords. A fit in the result is not yet solved."""
    if prior_weights is not None:
        model = model.with_weights(check_weights(prior_weights, model.weights.index, "prior_weights"))
    known = pd.Series(references, dtype=object)
    if len(set(map(spelling, known))) > 1 or len(statements.get("above", ())) or statements.get("bounds"):
        try:
            return Assessment(model, known, Fit(model, known, **statements))
        except ReversedLevels as error:
            return Assessment(model, known, None, str(error))
    have = "all references share one level" if len(known) else "there are neither"
    return Assessment(model, known, None, f"A fit needs references of two levels or comparisons, and {have}.")
