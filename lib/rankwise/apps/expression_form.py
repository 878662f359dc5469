"""The form that leads from a matrix to tested rules, calls for new samples, and the report."""

from functools import partial
from typing import Any

from rankwise.apps.fields import Field, TextBox, note, prose, table
from rankwise.apps.form import MENUS, Form, Results
from rankwise.reports import markup

UNITS = {
    "": "(not stated)",
    "ct": "qPCR Ct values",
    "counts": "RNA-seq counts",
    "tpm": "RNA-seq TPM",
    "array": "microarray values",
}


class ExpressionForm(Form):
    """The form of the notebook `classify_your_samples`, for one folder of work.

    It edits the settings of the report `your_expression`. `Workspace(ExpressionForm)` makes one for each
    piece of work that is opened.

    Parameters
    ----------
    folder
        The absolute path of a folder that holds a `settings.yaml`.

    Examples
    --------
    >>> from rankwise.apps.workspace import Workspace
    >>> workspace = Workspace(ExpressionForm)
    >>> workspace.start("leukaemia")
    >>> workspace.form.settings["study"]
    ''
    """

    notebook, calls = "your_expression", "new_samples.csv"
    file_settings = ("study", "rules", "sheet", "target", "new_samples", "new_sheet")
    menus = dict(
        MENUS,
        unit=UNITS,
        target_unit=UNITS,
        new_unit=UNITS,
        class_column={"": "(choose)"},
        classes={},
        group_column={"": "(find them)", "none": "(all differ)"},
        cohort_column={"": "(one cohort)"},
        method={},
        positive={"": "(each in turn)"},
        new_class_column={"": "(find them)", "none": "(not known)"},
    )

    def steps(self) -> dict[str, list[Any]]:
        accession = Field(
            TextBox(description="Or a GEO accession"),
            state=lambda: {"value": "" if "." in self.settings["study"] else self.settings["study"]},
        )
        return {
            "Data": [
                *self.training(
                    *self.controls(study="Matrix"),
                    self.entry(accession, lambda typed: self.save("study", typed.strip())),
                    self.example(partial(self.work.update, study="ALL", class_column="class")),
                    *self.controls(sheet="Sample sheet", unit="The values are", platform="GEO platform"),
                ),
                *self.controls(
                    not_genes="Not genes",
                    also_genes="Also genes",
                    decimal="Decimal mark",
                    rules="Or saved rules",
                ),
                self.outputs["samples"],
            ],
            "Classes": self.training(
                note("Samples from one person stay together in every test. Each cohort is left out once."),
                *self.controls(
                    class_column="Classes",
                    classes="Keep only these classes",
                    group_column="People",
                    cohort_column="Cohorts",
                ),
                self.outputs["counts"],
                self.outputs["candidates"],
            ),
            "Method": self.training(
                note("A target is some samples, with no classes, from where you will use the rules."),
                *self.controls(
                    method="Method",
                    max_genes="Most genes",
                    genes="Candidate genes",
                    target="Target",
                    target_unit="The target's values are",
                    folds="Folds",
                    repeats="Repeats",
                    permutations="Shuffles in the report",
                    seed="Seed",
                ),
            ),
            "Rules": [
                *self.controls(positive="Positive class", prevalence="Its prevalence"),
                self.outputs["card"],
                self.outputs["tests"],
            ],
            "New samples": [
                *self.controls(
                    new_samples="New samples",
                    new_unit="Their values are",
                    new_name_column="Their names are in",
                    new_sheet="Their sample sheet",
                    new_class_column="Their true classes",
                ),
                self.outputs["calls"],
            ],
        }

    def save(self, name: str, value: Any) -> None:
        """Another column of classes has other classes, so those that were picked are forgotten."""
        picked = {"classes": [], "positive": "", "prevalence": 0} if name == "class_column" else {}
        self.work.update(**{name: value}, **picked)

    @staticmethod
    def preview(settings: dict[str, Any]) -> Results:
        """The choices for each menu come before any step that could fail for lack of a choice."""
        from rankwise.pairs import panel_plots  # only the worker needs these slow imports
        from rankwise.reports.analysis import Analysis, counts

        analysis, trains = Analysis(settings), not settings["rules"]
        if trains:
            if not settings["study"]:
                return
            samples = analysis.samples
            for name in "class_column", "group_column", "cohort_column":
                yield name, list(samples.facts)
            n_samples, n_genes = samples.expression.shape
            size = prose(f"{samples.name} has {n_samples:,} samples of {n_genes:,} genes.", samples.notes)
            yield "samples", size + table(samples.expression.iloc[:3, :6], "The first values.")
            if not settings["class_column"]:
                yield (
                    "candidates",
                    table(samples.class_columns().to_frame(), "Columns that could hold classes."),
                )
            else:
                yield "classes", sorted(samples.column(settings["class_column"]).unique())
            study = analysis.study
            notes = [note for note in study.notes if note not in samples.notes]
            yield "counts", prose(f"The classes are {counts(study.classes)}.", notes)
        yield "positive", list(study.classes.unique() if trains else analysis.model.classes_)
        if settings["new_samples"]:
            yield "new_class_column", list(analysis.new.facts)
        analysis.check()
        card = table(analysis.rules_table, analysis.model.description_)
        yield "card", card + prose(analysis.decision, analysis.model.notes_)
        if applied := analysis.applied:
            html = prose(
                f"The calls are {counts(applied.table['predicted'])}.", applied.warnings + applied.notes
            )
            html += table(applied.table, f"The new samples of {analysis.new.name}.")
            if applied.performance is not None:
                html += table(applied.performance.round(1), "Percentages, with 95 % intervals.")
            yield "calls", html
        if trains:
            html = markup.bullets(analysis.warnings)
            html += table(analysis.within.summary().round(1), "Percentages on held-out samples.")
            if analysis.between and analysis.between.cohorts:
                html += table(
                    analysis.between.by_cohort().round(1), "Balanced accuracy (%) on a cohort left out."
                )
            figure = panel_plots.confusion_and_roc(analysis.within)
            yield (
                "tests",
                html + markup.picture(figure, "The held-out samples.", "Confusion matrix and ROC curve"),
            )
