"""The form of notebook 07: from a table to a ranking, a saved model, new samples' scores and a report."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import ipywidgets as widgets
import pandas as pd

from rankwise import files, tables, toxpi
from rankwise.apps.form import LABELLED, Form, heading, picture, table, text
from rankwise.checks import listing
from rankwise.reports import parameters
from rankwise.toxpi import posterior_plots
from rankwise.toxpi.assessment import Assessment
from rankwise.toxpi.files.gui import gui_model
from rankwise.toxpi.files.statements import read_labels, samples_named
from rankwise.toxpi.transforms import LINEAR, TRANSFORMS

READING = (
    "data",
    "slices",
    "transforms",
    "lower_is_worse",
    "name_column",
    "reference_column",
    "columns",
    "gaps",
)
LEVELS = ("reference_column", "reference_file", "references", "labels")
STATEMENTS = ("above", "above_file", "bounds", "prior_weights", "weights_file")
GAP_RULES = {"is unknown": "unknown", "means inactive, as in the ToxPi GUI": "zero"}
TYPED = {"continuous_update": False, **LABELLED}
WIDE = {"style": {"description_width": "initial"}, "layout": {"width": "95%"}}  # a long name stays whole
ROWS_SHOWN, NAMES_OFFERED = 200, 5000


class ToxPiForm(Form):
    notebook = "your_toxpi"

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._made: dict[str, tuple[Any, Any]] = {}
        super().__init__(namespace)

    def steps(self) -> Iterator[Any]:
        yield heading("2. Your table", "A CSV or Excel table with a row a sample, or a ToxPi GUI file.")
        yield self.file_field("data", "Table", self._worksheets())
        yield self.file_field("model", "Or a saved model")
        settings = self.work.settings
        if settings["model"]:
            saved = self._remembered("saved", ["model"], toxpi.load_model)
            yield text(f"The saved model ranks {saved.samples:,} samples. Nothing is fitted.", saved.notes)
            yield table(saved.weights)
            yield from self._new_samples("3. Score new samples", lambda: saved)
            yield heading("4. The report")
            # The report on a table that is also in this work stays where it is.
            yield from self.report_step(subfolder="new samples" if settings["data"] else "")
        elif settings["data"]:
            yield from self._slices()
            model = self._remembered("model", READING, toxpi.read_model)
            yield text(
                f"{len(model.slices):,} samples were read, such as {listing(model.slices.index, 3)}.",
                model.notes,
            )
            yield table(model.recipes(), "What each slice is made of.")
            yield from self._knowledge(model)
            result = self._assessed(model)
            yield from self._result(result)
            yield from self._new_samples(
                "6. Score new samples", partial(toxpi.SavedModel.of, result.model, result.fit)
            )
            yield heading("7. The report", "Building it also saves the ranking and the model in the folder.")
            yield from self.report_step()

    def _remembered(self, key: str, names: Sequence[str], make: Callable[..., Any]) -> Any:
        """`make` of these settings, made again only when one of them, or a file that one names, changes."""
        values = self.work.values
        given = [values[name] for name in names]
        state = parameters.stamp(given)
        if key not in self._made or self._made[key][0] != state:
            self._made[key] = (state, make(*given))
        return self._made[key][1]

    def _worksheets(self) -> Iterator[str]:
        book = tables.split_worksheet(self.work.values["data"])[0]
        with suppress(ValueError, OSError):  # reading the table says what is wrong
            yield from (f"{book.name}#{sheet}" for sheet in tables.worksheets(book))

    def _slices(self) -> Iterator[Any]:
        columns = self._remembered(
            "columns", ["data"], lambda path: [] if gui_model(path) else tables.read(path).columns
        )
        settings = self.work.settings
        yield heading(
            "3. Slices", "A slice is one line of evidence. Hold Ctrl or ⌘ to choose several columns."
        )
        yield self.field("gaps", "A blank cell", GAP_RULES)
        if columns:
            yield self.field("name_column", "Names are in", {"(find it)": ""} | {own: own for own in columns})
            yield self.field(
                "reference_column", "Known levels are in", {"(none)": ""} | {own: own for own in columns}
            )
        # A GUI file has its own slices, so only what another table left behind is shown, to be cleared.
        if columns or any(settings[name] for name in ("columns", "slices", "lower_is_worse", "transforms")):
            names = list(dict.fromkeys([*settings["slices"], *columns]))
            yield self.field("columns", "Slices (none chosen: all)", columns)
            yield self.field("slices", "Slices of several columns")
            yield self.field("lower_is_worse", "Lower is worse in", names)
            yield from self._transforms(names)

    def _transforms(self, names: list[str]) -> Iterator[Any]:
        def save(name: str, transform: str) -> None:
            chosen = self.work.settings["transforms"] | {name: transform}
            self.work.update(transforms={key: own for key, own in chosen.items() if key and own})

        for name, transform in self.work.settings["transforms"].items():
            options = {"(none)": ""} | {own: own for own in [*TRANSFORMS, transform]}
            yield self._menu(f"Transform of {name}", options, transform, partial(save, name))
        options = {own: own for own in ["", *names]}
        yield self._menu("Add a transform for", options, "", lambda name: save(name, LINEAR))

    def _menu(self, label: str, options: dict[str, str], value: str, save: Callable[[str], None]) -> Any:
        look = LABELLED if len(label) < 26 else WIDE
        plain = label.replace("$", r"\$")  # JupyterLab reads a label's dollar signs as a formula
        make = partial(widgets.Dropdown, options=options, description=plain, **look)
        return self.control((label, *options), make, value, save)

    def _knowledge(self, model: toxpi.Model) -> Iterator[Any]:
        settings = self.work.settings
        yield heading(
            "4. What you know", "Give levels, comparisons, or both. All that is not known may stay empty."
        )
        if not model.name_column:  # a GUI file
            options = {"(none)": ""} | {own: own for own in model.details.columns}
            yield self.field("reference_column", "Known levels are in", options)
        yield self.file_field("reference_file", "File of names and levels")
        yield self.field("levels", "Levels, from the highest")
        yield self.field("shares", "Share in each level")
        yield from self._comparisons(settings["above"])
        yield self.file_field("above_file", "File of comparisons")
        yield self.field("prior_weights", "Starting weights")
        yield self.field("firmness", "How firmly (0: the default)")
        yield self.field("bounds", "Bounds on weights")
        yield self.file_field("weights_file", "File of weights and bounds")
        try:
            result = self._assessed(model)
        except ValueError:  # a label may be the cause, so the labels stay within reach
            yield from self._labels(model, settings["levels"], [])
            raise
        yield from self._labels(
            model, settings["levels"] or result.levels(), result.suggestions(settings["suggestions"])
        )

    def _comparisons(self, above: list[str]) -> Iterator[Any]:
        def remove(statement: str, _: str) -> None:
            self.work.update(above=[own for own in above if own != statement])

        hint = "A > B, where A is of more concern; then Enter"
        box = partial(widgets.Text, description="Add a comparison", placeholder=hint, **TYPED)
        yield self.control("above", box, "", lambda typed: self.work.update(above=[*above, typed]))
        for number, statement in enumerate(above, 1):
            options = {statement: statement, "(remove)": ""}
            yield self._menu(f"Comparison {number}", options, statement, partial(remove, statement))

    def _assessed(self, model: toxpi.Model) -> Assessment:
        def assess(*_: Any) -> Assessment:
            values = self.work.values
            known = toxpi.read_references(model, *(values[name] for name in LEVELS))
            said = toxpi.read_statements(model, *(values[name] for name in STATEMENTS))
            return toxpi.assess(
                model,
                known,
                values["levels"],
                values["shares"],
                values["seed"],
                *said,
                values["firmness"] or None,
            )

        return self._remembered(
            "fit", [*READING, *LEVELS, *STATEMENTS, "levels", "shares", "seed", "firmness"], assess
        )

    def _labels(self, model: toxpi.Model, levels: list[str], suggested: list[str]) -> Iterator[Any]:
        """A menu for each labelled sample, and for a batch that stays until all have their level."""
        labels = read_labels(self.work.values["labels"])
        if all(labels.values()):
            labels = dict.fromkeys(suggested, "") | labels

        def label(name: str, level: str) -> None:
            self._save_labels(labels | {name: level})

        def add(typed: str) -> None:
            (name,) = samples_named([typed], model.slices.index, "labelled sample")
            self._save_labels({name: ""} | labels)

        yield text("Label samples as their results come in. Those that wait are the most worth testing.")
        for name, level in labels.items():
            options = {"(waiting)": ""} | {own: own for own in [*levels, level] if own not in ("", "?")}
            yield self._menu(
                name, options | {"(unknown, whatever the files say)": "?"}, level, partial(label, name)
            )
        names = tuple(model.slices.index[:NAMES_OFFERED])
        box = partial(widgets.Combobox, options=names, description="Label another sample", **TYPED)
        done = {name: level for name, level in labels.items() if level}
        yield [
            self.control(names, box, "", add),
            self.button("Suggest afresh", partial(self._save_labels, done)),
        ]

    def _save_labels(self, labels: dict[str, str]) -> None:
        """A labels.csv that the user brought is not ours to rewrite, so ours then gets a number."""
        name = self.work.settings["labels"] or files.free_path(self.work.folder / "labels.csv").name
        if labels:
            rows = pd.DataFrame(labels.items(), columns=["name", "level"])
            files.write_whole(self.work.folder / name, tables.csv_text(rows, index=False), overwrite=True)
            self.work.update(labels=name)
        elif self.work.settings["labels"]:
            self.work.remove(name)

    def _result(self, result: Assessment) -> Iterator[Any]:
        ranking, count = result.ranking(), len(result.references)
        yield heading("5. The ranking")
        yield text(f"References: {count:,}.", [*result.references.attrs["notes"], *result.notes()])
        yield picture(
            posterior_plots.top_ranks(ranking), "The highest samples.", "Ranks with their intervals, by name."
        )
        yield _first_rows(ranking)
        yield picture(
            posterior_plots.weight_intervals(result), "The weights.", "Each slice's weight, before and after."
        )

    def _new_samples(self, title: str, frozen: Callable[[], toxpi.SavedModel]) -> Iterator[Any]:
        yield heading(
            title, "A table with the same columns is scored on the model's scale, and changes no weight."
        )
        yield self.file_field("new_samples", "New samples")
        if path := self.work.values["new_samples"]:
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # the notes say the same
                scores = frozen().score(path)
            yield text(f"New samples scored: {len(scores):,}.", scores.attrs["notes"])
            yield _first_rows(scores)


def _first_rows(rows: pd.DataFrame) -> Any:
    caption = f"The first {ROWS_SHOWN} of {len(rows):,}." if len(rows) > ROWS_SHOWN else ""
    return table(rows.nsmallest(ROWS_SHOWN, "rank"), caption)
