"""The form of notebook 08: from a matrix to tested rules, predictions for new samples, and the report."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import ipywidgets as widgets

from rankwise.apps.form import LABELLED, Form, heading, picture, table, text
from rankwise.pairs import panel_plots
from rankwise.reports.analysis import EXAMPLE, Analysis, counts

ROWS_SHOWN = 500


class ExpressionForm(Form):
    notebook = "your_expression"

    def steps(self) -> Iterator[Any]:
        settings = self.work.values
        if not hasattr(self, "_analysis"):
            self._analysis = Analysis(settings)
        self._analysis.update(settings)

        yield heading("2. Your data", "Give a matrix to learn rules from, or rules that you saved before.")
        if not settings["rules"]:
            yield self.file_field("study", "Matrix", others=[EXAMPLE])
            yield self._accession()
        if settings["sheet"] or not settings["rules"]:
            yield self.file_field("sheet", "Sample sheet")
        yield self.file_field("rules", "Saved rules")
        if settings["rules"]:
            yield from self._saved_rules(self._analysis)
        elif settings["study"]:
            yield from self._new_rules(self._analysis)

    def _accession(self) -> Any:
        """A box for a study that is no file of the menu's."""
        study = self.work.settings["study"]
        box = partial(widgets.Text, description="or a GEO accession", continuous_update=False, **LABELLED)
        typed = "" if study in (EXAMPLE, *self.work.files()) else study
        return self.control("accession", box, typed, lambda new: self.work.update(study=new.strip()))

    def _class_menu(self, columns: list[str]) -> Any:
        """Choosing another column forgets the classes that were picked from the last."""
        chosen = self.work.settings["class_column"]
        options = {"(choose)": ""} | {name: name for name in [*columns, chosen] if name}
        menu = partial(widgets.Dropdown, options=options, description="Classes", **LABELLED)

        def save(new: str) -> None:
            self.work.update(class_column=new, classes=[], positive="", prevalence=0)

        return self.control(("classes", *options), menu, chosen, save)

    def _saved_rules(self, analysis: Analysis) -> Iterator[Any]:
        model = analysis.model
        yield text(f"Nothing is trained while saved rules are chosen. {model.description_}", model.rules())
        yield from self._predict("3", analysis)
        yield heading("4. The report", "It goes into a folder of its own, beside any report on training.")
        yield from self.report_step(subfolder="new samples")

    def _new_rules(self, analysis: Analysis) -> Iterator[Any]:
        """An error ends the form, so each control comes before the result that it can put right."""
        yield self.field("platform", "GEO platform")
        yield self.field("not_genes", "Numbers that are no genes")
        samples = analysis.samples
        yield text(
            "This is the bundled example." if analysis.settings.study == EXAMPLE else "", samples.notes
        )
        n_samples, n_genes = samples.expression.shape
        caption = f"{samples.name} has {n_samples:,} samples of {n_genes:,} genes. These are the first."
        yield table(samples.expression.iloc[:3, :6], caption)

        yield heading("3. Classes and people", "One person's samples are kept together in every test.")
        if samples.facts.columns.empty:
            yield text("The matrix says nothing about its samples. Give a sample sheet with their classes.")
            return
        columns = {str(name): name for name in samples.facts}
        yield table(samples.class_columns().to_frame(), "The columns that could hold classes.")
        yield self._class_menu(list(columns))
        if not analysis.settings.class_column:
            return
        found = sorted(samples.column(analysis.settings.class_column).unique())
        yield self.field("classes", "Keep only these classes", found)
        yield self.field("group_column", "People", {"(find them)": "", "(all differ)": "none"} | columns)
        yield self.field("cohort_column", "Cohorts", {"(one cohort)": ""} | columns)
        study = analysis.study
        yield text(
            f"Classes: {counts(study.classes)}.", [note for note in study.notes if note not in samples.notes]
        )

        yield heading(
            "4. The rules", "A target is some samples, with no classes, from where you will use them."
        )
        yield self.file_field("target", "Target")
        yield self.field("max_genes", "Most genes")
        yield self.field("folds", "Folds")
        yield self.field("repeats", "Repeats")
        yield self.field("permutations", "Shuffles in the report")
        yield self.field("seed", "Seed")
        yield from self._measuring(study.classes.unique())
        analysis.check()
        yield from self._results(analysis)
        yield from self._predict("5", analysis)
        yield heading("6. The report", "Building it also saves the rules, the score card and every table.")
        yield self.field("title", "Title")
        yield from self.report_step()

    def _results(self, analysis: Analysis) -> Iterator[Any]:
        panel, result = analysis.model, analysis.within
        yield table(
            panel.score_card()[["rule", "points", "toward"]], f"The score card of {analysis.study.name}."
        )
        yield text(panel.decision(), dict.fromkeys([*analysis.warnings, *panel.notes_]))
        yield table(result.summary().round(1), "Percentages on held-out samples.")
        yield picture(
            panel_plots.confusion_and_roc(result), "The held-out samples.", "Confusion matrix and ROC curve"
        )
        if analysis.between and analysis.between.cohorts:
            yield table(analysis.between.by_cohort().round(1), "Balanced accuracy (%) on a cohort left out.")

    def _measuring(self, classes: Any) -> Iterator[Any]:
        yield self.field(
            "positive", "Positive class", {"(each in turn)": ""} | {str(name): str(name) for name in classes}
        )
        yield self.field("prevalence", "Its prevalence")

    def _predict(self, number: str, analysis: Analysis) -> Iterator[Any]:
        yield heading(f"{number}. Predict new samples", "With their true classes, this validates the rules.")
        yield self.file_field("new_samples", "New samples")
        if not analysis.settings.new_samples:
            return
        yield self.file_field("new_sheet", "Their sample sheet")
        columns = {str(name): name for name in analysis.new.facts}
        yield self.field("new_class_column", "Their true classes", {"(find them)": ""} | columns)
        if analysis.settings.rules:
            yield from self._measuring(analysis.model.classes_)
        if applied := analysis.applied:
            yield text(
                f"Calls for {analysis.new.name}: {counts(applied.table['predicted'])}.",
                applied.notes + applied.warnings,
            )
            more = f" The report has all {len(applied.table):,}." if len(applied.table) > ROWS_SHOWN else ""
            yield table(applied.table.head(ROWS_SHOWN), f"The new samples.{more}")
            if applied.performance is not None:
                yield table(applied.performance.round(1), "In percent, with 95 % intervals.")
