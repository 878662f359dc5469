"""Working a form from Python, through the same widgets and messages as the browser."""

import html
import re
import warnings
from contextlib import chdir

import pytest

from rankwise.apps import form as form_module
from rankwise.apps.browser import Grid, Upload
from rankwise.apps.fields import KINDS
from rankwise.apps.worker import Worker
from rankwise.apps.workspace import Workspace
from rankwise.reports.run import NotebookFailed


class InlineWorker(Worker):
    """Saves the seconds that a process takes to start. Its task runs when the test calls `User.wait`."""

    def replace(self, task):
        self.task, self.results = task, {} if task else {"end": ""}

    def run(self):
        if self.progress:
            with chdir(self._folder), warnings.catch_warnings(action="ignore"):
                try:
                    self.results.update(self.task(), end="")
                except (ValueError, OSError, NotebookFailed) as refusal:
                    self.results["end"] = str(refusal)
            self._notify()


def words(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


class User:
    def __init__(self, kind, name=""):
        self.workspace = Workspace(kind)
        if name:
            self.workspace.start(name)

    @property
    def form(self):
        return self.workspace.form

    @property
    def folder(self):
        return self.form.work.folder

    def field(self, label):
        """The field with this label, or the table with this heading."""
        for field in self.form.fields:
            control = field.control
            if label in (list(control.headings)[1:] if isinstance(control, Grid) else [control.description]):
                return field
        raise KeyError(label)

    def set(self, label, value):
        self.field(label).control.value = value

    def press(self, label):
        self.field(label).control.click()

    def edit(self, row, heading, value):
        self.field(heading)._edited(None, [row, heading, value], [])

    def rows(self, heading):
        return {name: cells for name, *cells in self.field(heading).control.rows}

    def upload(self, label, name, content):
        (button,) = (part for part in self.field(label).children[0].children if isinstance(part, Upload))
        content = content.encode() if isinstance(content, str) else content
        answers = []
        button.send = answers.append
        button.receive(button, {"name": name, "start": 0, "last": True}, [content])
        return answers[0]

    def wait(self):
        self.form.previewer.run()
        self.form.builder.run()
        return self

    def build(self):
        self.wait().press("Build the report")
        assert self.form.builder.progress and not self.wait().form.builder.error

    def markup(self, kind, name=""):
        fields = (field for field in self.wait().form.fields if isinstance(field, KINDS[kind]))
        return next(field.control.value for field in fields if field.name == name)

    def output(self, name):
        return words(self.markup("Output", name))

    def refuses_to_build(self):
        self.wait().press("Build the report")
        assert not self.form.builder.progress and self.field("Build the report").control.disabled
        return words(self.markup("Links"))

    def message(self, label):
        markup = self.wait().field(label).message.value
        return words(markup) if 'role="alert"' in markup else ""

    def messages(self):
        return [words(field.message.value) for field in self.form.fields if "alert" in field.message.value]


@pytest.fixture
def user(tmp_path, monkeypatch):
    """Opens a form in an empty folder, as `user(kind)`, or starts new work, as `user(kind, name)`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(form_module, "Worker", InlineWorker)
    return User
