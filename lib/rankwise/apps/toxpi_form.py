"""The form that leads from a table to a ranking, a saved model, scores for new samples, and the report."""

from collections.abc import Iterator
from typing import Any

import ipywidgets as widgets
import pandas as pd

from rankwise import files, tables
from rankwise.apps.fields import Field, menu, note, prose, table
from rankwise.apps.form import MENUS, NO_FILE, Form, Results
from rankwise.apps.toxpi_columns import Columns
from rankwise.checks import find_name, listing
from rankwise.reports import markup
from rankwise.toxpi.files.statements import bound_ends, read_labels

COLUMNS = {
    "Column": None,
    "Role": menu(["name", "slice", "level", "left out"], {}),
    "Slice": None,
    "Direction": menu(
        [], {"": "(not stated)", "higher_is_worse": "higher is worse", "lower_is_worse": "lower is worse"}
    ),
}
COMPARISONS = dict.fromkeys(["Comparison", "Statement"])
WEIGHTS = dict.fromkeys(["Slice", "Starting weight", "Lowest share", "Highest share"])
NO_LEVEL = {"": "(waiting)", "?": "(unknown, whatever the files say)"}
NAMES_OFFERED = 5000  # more would make the browser slow


class ToxPiForm(Form):
    """The form of the notebook `rank_your_chemicals`, for one folder of work.

    It edits the settings of the report `your_toxpi`. `Workspace(ToxPiForm)` makes one for each piece of
    work that is opened.

    Parameters
    ----------
    folder
        The absolute path of a folder that holds a `settings.yaml`.

    Examples
    --------
    >>> from rankwise.apps.workspace import Workspace
    >>> workspace = Workspace(ToxPiForm)
    >>> workspace.start("oils")
    >>> workspace.form.settings["title"]
    'oils'
    """

    notebook, calls = "your_toxpi", "scores.csv"
    file_settings = ("data", "model", "reference_file", "above_file", "weights_file", "new_samples")
    menus = dict(MENUS, gaps={"unknown": "is unknown", "zero": "means inactive, as in the ToxPi GUI"})

    def steps(self) -> dict[str, list[Any]]:
        def columns() -> Columns:
            return Columns(self.settings, self.found["roles"])

        another = Field(
            widgets.Combobox(description="Label another sample", continuous_update=False),
            state=lambda: {"options": list(self.found["samples"])[:NAMES_OFFERED], "value": ""},
        )
        return {
            "Table": [
                *self.training(*self.controls(data="Table"), self.example(self._copy_example)),
                *self.controls(decimal="Decimal mark", model="Or a saved model"),
                self.outputs["read"],
            ],
            "Columns": self.training(
                note("A slice is one line of evidence. Columns with the same name under Slice are added up."),
                self.grid(
                    lambda: COLUMNS | {"Transform": menu(self.found["transforms"], NO_FILE)},
                    lambda: columns().rows(),
                    lambda *edit: self.work.update(**columns().edit(*edit)),
                    name_column="Role: name",
                    reference_column="Role: level",
                    columns="Role: slice",
                    left_out="Role: left out",
                    slices="Slice",
                    transforms="Transform",
                    higher_is_worse="Direction: higher is worse",
                    lower_is_worse="Direction: lower is worse",
                ),
                self.button("Leave all slices out", lambda: self.work.update(**columns().settings({}))),
                *self.controls(gaps="A blank cell"),
                self.outputs["recipes"],
            ),
            "Levels": self.training(
                *self.controls(
                    reference_file="File of names and levels",
                    levels="Levels, from the highest",
                    shares="Share in each level",
                    suggestions="Samples to suggest",
                ),
                note("Enter levels as you learn them. The samples that are waiting would teach the most."),
                self.grid(
                    lambda: {
                        "Sample": None,
                        "Level": menu(self.settings["levels"] or self.found["known levels"], NO_LEVEL),
                    },
                    lambda: map(list, self._labels().items()),
                    lambda name, _, level: self._save_labels(self._labels() | {name: level}),
                    labels="Level",
                ),
                self.entry(another, self._add_label),
                self.button("Suggest afresh", self._drop_waiting),
                self.outputs["references"],
            ),
            "Comparisons and weights": self.training(
                note("If you know that Alpha is of more concern than Beta, type Alpha > Beta."),
                self.grid(COMPARISONS.copy, self._comparisons, self._set_comparison, above="Statement"),
                *self.controls(above_file="File of comparisons"),
                note("Give a starting weight to every slice, or to none. Shares lie between 0 and 1."),
                self.grid(
                    WEIGHTS.copy,
                    self._weights,
                    self._set_weight,
                    prior_weights="Starting weight",
                    bounds="Lowest and highest share",
                ),
                *self.controls(firmness="How firmly", weights_file="File of weights and bounds"),
            ),
            "Ranking": self.training(
                *self.controls(
                    profiles="Profiles in the report", clusters="Clusters in the report", seed="Seed"
                ),
                self.outputs["ranking"],
                self.outputs["figures"],
            ),
            "New samples": [
                *self.controls(new_samples="New samples", new_name_column="Their names are in"),
                self.outputs["scores"],
            ],
        }

    @staticmethod
    def preview(settings: dict[str, Any]) -> Results:
        """The choices for each menu come before any step that could fail for lack of a choice."""
        from rankwise.apps.toxpi_job import ToxPiJob  # only the worker needs these slow imports
        from rankwise.toxpi import posterior_plots
        from rankwise.toxpi.transforms import TRANSFORMS

        yield "transforms", list(TRANSFORMS)
        job = ToxPiJob(settings)
        if settings["model"]:
            html = prose(f"The saved model ranks {job.saved.samples:,} samples.", job.saved.notes)
            yield "read", html + table(job.saved.weights, "Its weights.")
        elif settings["data"]:
            yield "roles", job.roles
            model, mark = job.model, "The data are simulated." if job.simulated else ""
            yield "samples", list(model.slices.index)
            yield "slice names", list(model.slices)
            read = f"{len(model.slices):,} samples were read, such as {listing(model.slices.index, 3)}."
            yield "read", prose(f"{read} {mark}", model.notes)
            yield "recipes", table(model.recipes(), "What each slice is made of.")
            job.check()
            result = job.assessment
            ranking = result.ranking()
            yield "known levels", result.levels()
            yield (
                "references",
                prose(f"Samples with a known level: {len(job.references):,}.", job.references.attrs["notes"]),
            )
            yield "ranking", prose(mark, result.notes()) + table(ranking, "The ranking.")
            yield "suggested", result.suggestions(settings["suggestions"])
            html = markup.picture(
                posterior_plots.top_ranks(ranking), "The highest samples.", "Ranks with their intervals", mark
            )
            yield (
                "figures",
                html
                + markup.picture(
                    posterior_plots.weight_intervals(result), "The weights.", "The weight of each slice", mark
                ),
            )
        else:
            return
        if job.scores is not None:
            html = prose(f"New samples scored: {len(job.scores):,}.", job.scores.attrs["notes"])
            yield "scores", html + table(job.scores, "Their places in the model's ranking.")

    def _copy_example(self) -> None:
        draft = files.draft_path(self.work.folder)
        draft.write_bytes((files.shipped("data") / "toxpi_example.csv").read_bytes())
        self.work.update(data=self.work.add("simulated_example.csv", draft))

    # Labels

    def _labels(self) -> dict[str, str]:
        """Suggestions are saved with the first label of their batch, and so stay until all are done."""
        path = self.work.folder / self.settings["labels"]
        saved = read_labels(path) if path.is_file() else {}
        return dict.fromkeys(self.found["suggested"], "") | saved if all(saved.values()) else saved

    def _drop_waiting(self) -> None:
        self._save_labels({name: level for name, level in self._labels().items() if level})

    def _add_label(self, typed: str) -> None:
        if typed:
            self._save_labels({find_name(typed, self.found["samples"], "sample"): ""} | self._labels())

    def _save_labels(self, labels: dict[str, str]) -> None:
        """A labels.csv that the user brought is not ours to rewrite, so ours then gets a number."""
        name = self.settings["labels"] or files.free_path(self.work.folder / "labels.csv").name
        rows = pd.DataFrame(labels.items(), columns=["name", "level"])
        files.write_whole(self.work.folder / name, tables.csv_text(rows, index=False), overwrite=True)
        self.work.update(labels=name)

    # Comparisons, starting weights and bounds

    def _comparisons(self) -> list[list[str]]:
        """The last row is empty, ready for one more."""
        texts = (
            text if isinstance(text, str) else " > ".join(text) for text in [*self.settings["above"], ""]
        )
        return [[str(number), text] for number, text in enumerate(texts, 1)]

    def _set_comparison(self, number: str, _: str, text: str) -> None:
        above = dict(self._comparisons()) | {number: text}
        self.save("above", list(filter(None, above.values())))

    def _weights(self) -> Iterator[list[str]]:
        start, bounds = self.settings["prior_weights"], self.settings["bounds"]
        for name in [*self.found["slice names"], *start, *bounds]:
            cells = [start.get(name), *(bound_ends(bounds.get(name)) or [None, None])]
            yield [name, *("" if number is None else f"{number:g}" for number in cells)]

    def _set_weight(self, name: str, heading: str, text: str) -> None:
        rows = {row[0]: row for row in self._weights()}
        rows[name][list(WEIGHTS).index(heading)] = text
        self.work.update(
            prior_weights={name: start for name, start, *_ in rows.values() if start},
            bounds={name: [end or None for end in ends] for name, _, *ends in rows.values() if any(ends)},
        )
