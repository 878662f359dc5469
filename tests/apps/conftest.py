"""Working a form from Python, through the same widgets and messages as the browser."""

import html
import re
import time
import warnings
from contextlib import chdir

import pytest

from rankwise.apps import form as form_module
from rankwise.apps.fields import Grid, Upload
from rankwise.apps.workspace import Workspace


class InlineWorker:
    """Stands in for the worker's process, which takes seconds to start. `User.wait` runs its task."""

    def __init__(self, folder, receive):
        self.folder, self.receive, self.latest, self.finished = folder, receive, None, None

    def replace(self, task):
        self.latest = task

    def run(self):
        task, error = self.latest, ""
        if task is not self.finished:
            with chdir(self.folder), warnings.catch_warnings(action="ignore"):
                try:
                    for result in task():
                        self.receive(task, *result)
                except (ValueError, OSError) as refusal:
                    error = str(refusal)
            self.finished = task
            self.receive(task, "end", error)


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
        self.field(heading).control._handle_custom_msg([row, heading, value], [])

    def rows(self, heading):
        return {name: cells for name, *cells in self.field(heading).control.rows}

    def upload(self, label, name, content):
        (button,) = (part for part in self.field(label).children[0].children if isinstance(part, Upload))
        content = content.encode() if isinstance(content, str) else content
        button.receive(button, {"name": name, "start": 0, "size": len(content)}, [content])
        return button

    def wait(self):
        deadline = time.monotonic() + 300
        while self.form.progress:
            assert time.monotonic() < deadline
            if isinstance(self.form._worker, InlineWorker):
                self.form._worker.run()
            time.sleep(0.02)
        with self.form._lock:
            return self

    def build(self):
        self.press("Build the report")
        assert not self.wait().messages()

    def output(self, name):
        return words(self.wait().form.outputs[name].value)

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
