"""The form that leads from a matrix to tested rules, calls for new samples, and the report."""

from contextlib import suppress
from functools import partial

from rankwise.apps.fields import Box, Menu, State
from rankwise.apps.form import Form, prose, table
from rankwise.apps.work import Settings, Work
from rankwise.apps.worker import Results
from rankwise.reports import markup


class Accession(Box):
    """A second control for `study`, which shows it unless it is a file."""

    def state(self) -> State:
        return {"value": "" if "." in self.value else self.value}


class ClassColumn(Menu):
    def save(self, column: str) -> None:
        """Another column has other classes, so those that were picked are forgotten."""
        self.work.update(class_column=column, classes=[], positive="", prevalence=0)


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

    work_in = staticmethod(
        partial(Work, name="your_expression", data="study", saved="rules", calls="new_samples.csv")
    )

    def use_example(self) -> None:
        self.work.update(study="ALL")

    @staticmethod
    def preview(settings: Settings) -> Results:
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
            first = table(samples.expression.iloc[:3, :6], f"The first values of {samples.name}.")
            yield "read", prose("", samples.notes) + first
            with suppress(ValueError):  # the study says what is wrong
                column = settings["class_column"]
                yield "classes", sorted(set(samples.column(column) if column else samples.study().classes))
            study = analysis.study
            notes = [note for note in study.notes if note not in samples.notes]
            yield "counts", prose(f"The classes are {counts(study.classes)}.", notes)
        yield "positive", sorted(set(study.classes if trains else analysis.model.classes_))
        if analysis.new:
            yield "new_class_column", list(analysis.new.facts)
        analysis.check()
        card = analysis.rules_table.filter(["rule", "points", "toward"])
        yield "card", table(card, analysis.model.description_) + prose(analysis.decision)
        if applied := analysis.applied:
            html = prose(
                f"The calls are {counts(applied.table['predicted'])}.", applied.warnings + applied.notes
            )
            html += table(applied.table, "The new samples.")
            if applied.performance is not None:
                html += table(applied.performance.round(1), "Percentages, with 95 % intervals.")
            yield "calls", html
        if trains:
            html = prose("", analysis.warnings + analysis.model.notes_)
            html += table(analysis.within.summary().round(1), "Percentages on held-out samples.")
            if analysis.between and analysis.between.cohorts:
                html += table(
                    analysis.between.by_cohort().round(1), "Balanced accuracy on a cohort left out."
                )
            figure = panel_plots.confusion_and_roc(analysis.within)
            html += markup.picture(figure, "The held-out samples.", "Errors and ROC curve")
            yield "tests", html
            luck = analysis.permutations.p_value  # this is the slowest step, and Build then reuses it
            yield (
                "tests",
                html + prose(f"The permutation test against shuffled classes gives p = {luck:.2g}."),
            )
