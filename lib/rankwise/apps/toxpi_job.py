"""The one path from the settings of the report `your_toxpi` to its results. The form takes it too."""

from __future__ import annotations

import filecmp
import warnings
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import pandas as pd

from rankwise import files, toxpi
from rankwise.checks import about
from rankwise.runs import cached
from rankwise.toxpi.files.statements import Statements
from rankwise.toxpi.files.table import column_roles

EXAMPLE = files.shipped("data") / "toxpi_example.csv"
AFTER_THE_FIT = ("title", "new_samples", "new_name_column", "suggestions", "clusters", "profiles", "figures")


class ToxPiJob:
    """The results of the report `your_toxpi`. Each is worked out when it is first asked for.

    A job never changes. For other settings, make another job: the slow steps are kept on disk.

    Parameters
    ----------
    settings : dict
        A value for every parameter of the report.

    Attributes
    ----------
    source : str
        The file that the report is about: the saved model, the table, or else the example.
    simulated : bool
        Whether that file is the simulated example.
    roles : dict
        For each column of the table, "name", "slice", "level" or "left out".
    model : Model or None
        The table before any fit. With a saved model, this and the next two are None.
    assessment : Assessment or None
        The fit, if enough is known, with its ranking, weights and notes.
    validation
        The result of `cross_validate` for that fit.
    references, statements
        The results of `read_references` and `read_statements`.
    saved : SavedModel
        The model that scores new samples.
    scores : DataFrame or None
        The new samples, from the highest.
    neighbours : DataFrame or None
        The nearest neighbours of the new samples. With a saved model, `data` must be its original table.

    Methods
    -------
    check()
        Raise at once whatever the report would refuse.

    Examples
    --------
    >>> from rankwise.reports.notebooks import course
    >>> job = ToxPiJob(dict(course()["your_toxpi"].settings(left_out="Exposure")))
    >>> job.roles["Exposure"], job.model.weights.tolist()
    ('left out', [0.25, 0.25, 0.25, 0.25])
    """

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.settings = dict(settings)
        self.source = str(settings["model"] or settings["data"] or EXAMPLE)
        self._layout = self._pick("slices", "name_column", "columns", "left_out", "decimal")
        self._layout["level_column"] = settings["reference_column"]
        self._fitted = self.settings | dict.fromkeys(AFTER_THE_FIT) | {"data": self.source}

    def _pick(self, *names: str) -> dict[str, Any]:
        return {name: self.settings[name] for name in names}

    @cached_property
    def simulated(self) -> bool:
        return any(filecmp.cmp(path, EXAMPLE, shallow=False) for path in files.named_files(self.source))

    @cached_property
    def roles(self) -> dict[str, str]:
        with about("`data`"):
            return cached(column_roles)(self.source, **self._layout)

    @cached_property
    def model(self) -> Any:
        if self.settings["model"]:
            return None
        meaning = self._pick("transforms", "lower_is_worse", "higher_is_worse", "gaps")
        with about("`data`"):
            return cached(toxpi.read_model)(self.source, **self._layout, **meaning)

    @cached_property
    def references(self) -> pd.Series:
        known = self._pick("reference_column", "reference_file", "references", "labels")
        return toxpi.read_references(self.model, *known.values())

    @cached_property
    def statements(self) -> Statements:
        stated = self._pick("above", "above_file", "bounds", "prior_weights", "weights_file")
        return toxpi.read_statements(self.model, **stated)

    @cached_property
    def assessment(self) -> Any:
        return self.model and _assessment(**self._fitted)

    @cached_property
    def validation(self) -> Any:
        return self.model and _validation(**self._fitted)

    @cached_property
    def saved(self) -> toxpi.SavedModel:
        if self.model:
            return toxpi.SavedModel.of(self.assessment.model, self.assessment.fit)
        with about("`model`"):
            return toxpi.load_model(self.source)

    @cached_property
    def scores(self) -> Any:
        """With a saved model and no `new_samples`, it is `data` that is scored."""
        setting = "new_samples" if self.model or self.settings["new_samples"] else "data"
        if not self.settings[setting]:
            return None
        return self._read(self.saved.score, setting).sort_values("rank", kind="stable")

    @cached_property
    def neighbours(self) -> pd.DataFrame | None:
        if not self.settings["new_samples"]:
            return None
        try:
            known = self.model.filled if self.model else self._read(self.saved.profiles, "data")
        except (ValueError, FileNotFoundError):  # beside a saved model, `data` may be blank or another table
            return None
        if len(known) != self.saved.samples:
            return None
        new = self._read(self.saved.profiles, "new_samples").loc[self.scores.index]
        return toxpi.nearest_neighbours(new, known, self.saved.weights["weight"])

    def check(self) -> None:
        if self.model:
            from rankwise.toxpi.fitting.assessment import check_statements  # this loads numba

            check_statements(**self._arguments())
            if self.settings["new_samples"]:
                self._read(toxpi.SavedModel.of(self.model).profiles, "new_samples")
        else:
            _ = self.saved, self.scores

    def _arguments(self) -> dict[str, Any]:
        """The arguments of `assess`."""
        known = self.statements._asdict() | self._pick("levels", "shares", "seed")
        firmness = self.settings["firmness"] or None
        return dict(known, model=self.model, references=self.references, firmness=firmness)

    def _read(self, method: Callable[..., pd.DataFrame], setting: str) -> pd.DataFrame:
        """What a method of the saved model gives for the table in `data` or `new_samples`."""
        name_column = self.settings["name_column" if setting == "data" else "new_name_column"]
        with about(f"`{setting}`"), warnings.catch_warnings(action="ignore"):  # its notes say the same
            return method(self.settings[setting], name_column, decimal=self.settings["decimal"])


@cached
def _assessment(**settings: Any) -> toxpi.Assessment:
    return toxpi.assess(**ToxPiJob(settings)._arguments())


@cached
def _validation(**settings: Any) -> Any:
    fit = _assessment(**settings).fit
    return fit and toxpi.cross_validate(fit)
