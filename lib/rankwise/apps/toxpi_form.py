"""The form that leads from a table to a ranking, a saved model, scores for new samples, and the report."""

from contextlib import suppress
from functools import partial
from shutil import copyfile

from rankwise import files, tables
from rankwise.apps import toxpi_fields  # noqa: F401 (steps.yaml names its classes)
from rankwise.apps.form import Form, prose, table
from rankwise.apps.work import Settings, Work
from rankwise.apps.worker import Results
from rankwise.checks import listing
from rankwise.reports import markup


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

    work_in = staticmethod(partial(Work, name="your_toxpi", data="data", saved="model", calls="scores.csv"))

    def use_example(self) -> None:
        draft = copyfile(files.shipped("data") / "toxpi_example.csv", files.draft_path(self.work.folder))
        self.work.update(data=self.work.add("simulated_example.csv", draft))

    @staticmethod
    def preview(settings: Settings) -> Results:
        """The choices for each menu come before any step that could fail for lack of a choice."""
        from rankwise.apps.toxpi_job import ToxPiJob  # only the worker needs these slow imports
        from rankwise.toxpi.posterior_plots import top_ranks, weight_intervals
        from rankwise.toxpi.transforms import TRANSFORMS

        job = ToxPiJob(settings)
        if settings["model"]:
            job.check()
            yield "read", prose("", job.saved.notes) + table(job.saved.weights, "The saved model's weights.")
        elif settings["data"]:
            yield "Transform", list(TRANSFORMS)
            yield "roles", job.roles
            if settings["levels"]:
                yield "Level", settings["levels"]
            model, mark = job.model, "The data are simulated." if job.simulated else ""
            yield "samples", list(model.slices.index)
            yield "slices", list(model.slices)
            read = f"{len(model.slices):,} samples were read, such as {listing(model.slices.index, 3)}."
            yield "read", prose(f"{read} {mark}", model.notes)
            yield "recipes", table(model.recipes(), "What each slice is made of.")
            with suppress(ValueError, OSError):  # the job says what is wrong with the file
                known = tables.read_about(settings["reference_file"], model.slices.index)
                yield "reference_column", known.columns
            job.check()
            result = job.assessment
            ranking = result.ranking()
            yield "Level", settings["levels"] or result.levels()
            yield "known", prose(f"Known levels: {len(job.references):,}.", job.references.attrs["notes"])
            yield "ranking", prose(mark, result.notes()) + table(ranking, "The ranking.")
            yield "suggested", result.suggestions(settings["suggestions"])
            html = markup.picture(top_ranks(ranking), "The highest samples.", "Ranks by name", mark)
            yield (
                "plots",
                html + markup.picture(weight_intervals(result), "The weights.", "Weights by slice", mark),
            )
        else:
            return
        if job.scores is not None:
            yield "scores", prose("", job.scores.attrs["notes"]) + table(job.scores, "The new samples.")
