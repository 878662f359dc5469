"""The form of notebooks 07 and 08. It edits a folder of work, and is drawn anew from it after each change."""

import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

import ipywidgets as widgets
import pandas as pd
from IPython import get_ipython
from IPython.display import HTML, display

from rankwise.apps.upload import Upload
from rankwise.apps.work import Work
from rankwise.reports import explorer, markup, notebooks, parameters
from rankwise.reports.controls import Status

LABELLED = {"style": {"description_width": "15em"}, "layout": {"width": "40em", "max_width": "95%"}}
DOUBLE_CLICK = 0.4  # seconds after its action in which a button ignores clicks
STYLE = """<style>
.rankwise-form .table { max-height: 24em; overflow: auto }
.rankwise-form :is(th, td) { padding: 0 0.6em; text-align: left }
.rankwise-form > * { flex: none }
.rankwise-form a { color: var(--jp-content-link-color); text-decoration: underline }
.rankwise-busy .widget-html { opacity: 0.25 } .rankwise-form > .widget-html { opacity: 1 }
.rankwise-form > .rankwise-status { position: sticky; bottom: 0; background: var(--jp-layout-color0) }
</style>"""


class Form(widgets.VBox):
    """A subclass names its `notebook`, and yields its widgets from `steps`, which reads `self.work`."""

    notebook: str
    work: Work

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace, self._notebook = namespace, notebooks.find(self.notebook)
        self._parent, self._status = Path.cwd(), Status().add_class("rankwise-status")
        self._slots, self._kept, self._drawn = widgets.VBox(), dict[Any, Any](), list[Any]()
        self._actions, self._clicked_at = dict[Any, Any](), dict[Any, float]()
        super().__init__([widgets.HTML(STYLE), self._slots, self._status])
        self.add_class("rankwise-form").add_class("rankwise-live")
        self.in_charge = False
        if "JPY_SESSION_NAME" not in os.environ:  # plain papermill, whose parameters decide
            return
        get_ipython().set_custom_exc((ValueError, OSError), _show_plainly)
        # A reader who has edited the settings cell means those settings, until they use the form.
        edited = any(namespace.get(name) != own.default for name, own in self._notebook.parameters.items())
        if latest := next(Work.all_in(self._parent, self._notebook), None):
            self.work = latest
        self.act(lambda: None, take_charge=not edited or getattr(namespace.get("form"), "in_charge", False))

    def steps(self) -> Iterator[Any]:
        raise NotImplementedError

    def act(self, action: Callable[[], Any], label: str = "Working…", take_charge: bool = True) -> None:
        """Do what the user asked, then show the folder as it now is, with the error if there was one."""
        self._slots.add_class("rankwise-busy")
        with self._status.working(label):
            try:
                action()
            finally:
                self._draw()
                if take_charge and hasattr(self, "work"):
                    self.in_charge = True
                    self._namespace.update(self.work.values)
                    if "page" in self._namespace:
                        self._namespace["page"].withdraw()
        self._slots.remove_class("rankwise-busy")

    def keep(self, key: Any, make: Callable[[], Any]) -> Any:
        """The same widget as last time for this key, so that a control stays while it is being used."""
        key = (getattr(self, "work", None), key)
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]

    def control(self, key: Any, make: Callable[[], Any], value: Any, save: Callable[[Any], Any]) -> Any:
        """A kept widget that shows `value`, and calls `save` with each new one."""
        widget = self.keep(key, make)
        self._actions.pop(widget, None)  # showing a value is no choice of the user's
        widget.value = value
        self._actions[widget] = save
        widget.observe(self._changed, "value")
        return widget

    def field(self, name: str, label: str, options: Mapping[str, Any] | Iterable[Any] | None = None) -> Any:
        """The control of a parameter: a menu of `options`, several of them for a list, or else a box."""
        value = self.work.settings[name]
        look = {"description": label, "tooltip": self._notebook.parameters[name].help, **LABELLED}
        if options is not None:
            choices = dict(options) if isinstance(options, Mapping) else {str(own): own for own in options}
            chosen = value if isinstance(value, list) else [value]
            choices = {str(own) or "(none)": own for own in chosen if own not in choices.values()} | choices
            options = tuple(choices.items())
            kind = widgets.SelectMultiple if isinstance(value, list) else widgets.Dropdown
            make = partial(kind, options=options, **look)
        else:
            make = partial(widgets.Text, continuous_update=False, placeholder=look["tooltip"], **look)
            value = parameters.as_text(value) if value != {} else ""
        return self.control((name, options), make, value, lambda new: self.work.update(**{name: new}))

    def file_field(self, name: str, label: str, others: Iterable[str] = ()) -> Any:
        """A menu of the files in the work and beside the notebook, and of `others`, with an upload button."""
        value = self.work.settings[name]
        outside = [
            path
            for path in sorted(self._parent.glob("[!.]*.*"))
            if path.suffix != ".ipynb" and path.is_file()
        ]
        options: dict[str, Any] = {"(none)": ""} | {
            own: own for own in [*self.work.files(), *others, value] if own
        }
        options |= {f"{path.name} (copy from beside the notebook)": path for path in outside}

        def choose(file: str | Path) -> None:
            if isinstance(file, Path):
                file = self.work.add(
                    file.name, Path(shutil.copyfile(file, self.work.folder / ".rankwise-copy"))
                )
            self.work.update(**{name: file})

        def uploaded(file: str, path: Path) -> None:
            self.act(lambda: choose(work.add(file, path)), f"Reading {file}…")

        work, menu = self.work, partial(widgets.Dropdown, options=options, description=label, **LABELLED)
        upload = self.keep((name, Upload), partial(Upload, "Upload", work.folder, uploaded))
        return [self.control((name, tuple(options)), menu, value, choose), upload]

    def button(self, label: str, action: Callable[[], Any], busy: str = "Working…") -> Any:
        """A kept button, since leaving a text box for it draws the form anew in the middle of the click."""
        button = self.keep(label, partial(widgets.Button, description=label, layout={"width": "max-content"}))
        self._actions[button] = action, busy
        button.on_click(self._clicked)
        return button

    def report_step(self, subfolder: str = "") -> Iterator[Any]:
        """A button that builds the report, and a link that opens it."""
        build = partial(self.work.build, self._status.write, subfolder)
        yield self.button("Build the report", build, "Building the report…")
        if report := self.work.report(subfolder):
            where = escape(str(report.relative_to(self._parent)))
            link = f'<a href="{_address(report)}" target="_blank">Open the report</a>, saved as {where}.'
            older = "<strong>It and its files are older than your last change; build it again.</strong>"
            yield widgets.HTML(
                markup.block(f"<p>{link} {older if self.work.changed_since(report) else ''}</p>", "prose")
            )

    def _changed(self, change: dict[str, Any]) -> None:
        if save := self._actions.get(change["owner"]):
            self.act(partial(save, change["new"]))

    def _clicked(self, button: Any) -> None:
        if time.monotonic() > self._clicked_at.get(button, 0) + DOUBLE_CLICK:
            self.act(*self._actions[button])
            self._clicked_at[button] = time.monotonic()

    def _ipython_display_(self) -> None:
        display(self._repr_mimebundle_(), raw=True)
        display(explorer.still("<p>Your work is saved in its folder.</p>"))

    def _draw(self) -> None:
        """An error ends the form where it arose, under the controls that can put it right."""
        rows: list[Any] = []
        try:
            rows.extend(self._choose_work())
            if hasattr(self, "work"):
                rows.extend(self._list_files())
                rows.extend(self.steps())
        except Exception as error:  # nothing else would show it: a callback has no cell to fail
            rows.append(widgets.HTML(markup.alert(str(error) or repr(error))))
        rows = [row if isinstance(row, list) else [row] for row in rows]
        slots = list(self._slots.children)
        slots += [widgets.HBox(layout={"flex_flow": "row wrap"}) for _ in rows[len(slots) :]]
        for at, slot in enumerate(slots):
            slot.children = rows[at] if at < len(rows) else ()
        self._slots.children = slots
        drawn = [widget for row in rows for widget in row]
        for widget in set(self._drawn) - set(drawn) - set(self._kept.values()):
            widget.close()
        self._drawn = drawn

    def _choose_work(self) -> Iterator[Any]:
        def start() -> None:
            self.work = Work.create(self._parent, name.value.strip(), self._notebook)
            name.value = ""

        def reopen(folder: str) -> None:
            self.work = Work(self._parent / folder, self._notebook)
            os.utime(self.work.folder)

        yield heading(
            "1. Your work", "Each piece of work is a folder, in which every choice is saved at once."
        )
        if hasattr(self, "work"):
            names = sorted(work.folder.name for work in Work.all_in(self._parent, self._notebook))
            menu = partial(widgets.Dropdown, options=names, description="Open work", **LABELLED)
            yield self.control(tuple(names), menu, self.work.folder.name, reopen)
        name = self.keep("new", partial(widgets.Text, description="Name of new work", **LABELLED))
        yield [name, self.button("Start new work", start)]

    def _list_files(self) -> Iterator[Any]:
        files = self.work.files()
        menu = partial(widgets.Dropdown, options=["", *files], description="Remove a file", **LABELLED)
        chosen = self.keep(("remove", *files), menu)

        def remove() -> None:
            if not chosen.value:
                raise ValueError("First choose the file to remove.")
            file, chosen.value = chosen.value, ""
            self.work.remove(file)

        yield text(f"Files in this folder: {', '.join(files) or 'none yet'}.")
        yield [chosen, self.button("Delete it", remove)] if files else []


def heading(title: str, explanation: str = "") -> Any:
    return widgets.HTML(
        markup.block(f"<h3>{escape(title)}</h3>{escape(explanation)}", "prose"), layout={"width": "100%"}
    )


def text(words: str, notes: Iterable[str] = ()) -> Any:
    return widgets.HTML(markup.block(escape(words) + markup.bullets(notes), "prose"))


def table(frame: pd.DataFrame, caption: str = "") -> Any:
    return widgets.HTML(markup.block(markup.table(frame, caption), "table"))


def picture(drawn: Any, caption: str, alt: str, stamp: str = "") -> Any:
    return widgets.HTML(markup.block(markup.picture(drawn, caption, alt, stamp), "picture"))


def _show_plainly(shell: Any, kind: type, error: Exception, traceback: Any, **_: Any) -> None:
    """The cells under a form are run by people who write no Python, so bad input gets no traceback."""
    display(HTML(markup.alert(str(error))))


def _address(file: Path) -> str:
    """Where the Jupyter server that started this kernel serves a file."""
    from jupyter_server.serverapp import list_running_servers  # slow to import

    for server in list_running_servers():
        root = Path(server["root_dir"]).resolve()
        if server["pid"] == os.getppid() and file.is_relative_to(root):
            return f"{server['base_url']}files/{quote(file.relative_to(root).as_posix())}"
    return file.as_uri()
