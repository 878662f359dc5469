"""What ordinary cells cannot say: a finding, a caption, a verdict on a paper, a widget and the provenance."""

import os
import platform
import time
from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from functools import cached_property
from html import escape
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from IPython import get_ipython
from IPython.display import HTML, display

from rankwise import drawing
from rankwise.checks import check_choice
from rankwise.files import PathLike, checksum, free_path, write_whole
from rankwise.reports import explorer, markup, notebooks, parameters
from rankwise.reports.watch import Origin, watch_of
from rankwise.tables import csv_text, split_worksheet

PACKAGES = ("rankwise", "numba", "numpy", "pandas", "scipy", "scikit-learn", "statsmodels", "matplotlib")
OUTDATED = (
    "The work in the form has changed. To see it here, select the cell under the form and run all below."
)


class Page:
    """Made right after a notebook's settings cell, whose values it checks and converts in `namespace`."""

    def __init__(self, name: str, namespace: dict[str, Any]) -> None:
        self.name, self._namespace = name, namespace
        self._started = time.perf_counter()
        self._in_report = "RANKWISE_OUTPUT" in os.environ
        self._shipped = notebooks.course().get(name)
        self._defaults = self._shipped.parameters if self._shipped else {}
        self._names = parameters.settle(namespace, self._defaults)
        self._mark = ("", Origin())
        self._sources: dict[Path, tuple[str, Origin]] = {}
        self._outputs: list[Any] = []
        self._watch = watch_of(get_ipython())
        self._watch.follow(self.values)
        pd.set_option("display.max_colwidth", None)
        if get_ipython():  # so that a cell that ends in a figure has the mark too
            formatter = get_ipython().display_formatter.formatters["text/html"]
            formatter.for_type(drawing.PlainFigure, self._marked)

    @property
    def values(self) -> dict[str, Any]:
        return {name: self._namespace[name] for name in self._names}

    def title(self, text: str) -> None:
        """Name the report, in place of the notebook's first heading."""
        self._show(f"<h1>{escape(text)}</h1>", "title", text=text)

    def say(self, template: str, /, **values: Any) -> None:
        """Markdown whose `{fields}` are filled with values that stay text."""
        self._show(markup.from_template(template, values), "prose")

    def finding(self, template: str, /, **values: Any) -> None:
        """Like `say`, for the sentences that open the report and stand in the index."""
        self._show(markup.from_template(template, values), "finding")

    def notes(self, lines: Iterable[str]) -> None:
        """A list of plain sentences, if there are any."""
        if lines := list(lines):
            self._show(markup.bullets(lines), "prose")

    def mark(self, warning: str) -> None:
        """Put a warning, such as "Simulated data", in the report's title and on every later figure."""
        self._mark = (warning, self._watch.keep(self))
        self._show(f"<strong>{escape(warning)}</strong>", "mark", text=warning)

    def verdict(self, item: str, paper: str = "", ours: str = "", agrees: bool | None = None) -> None:
        """Anchor one of the papers' figures or tables, with its number and ours. A diagram has none."""
        name = notebooks.paper_items()[check_choice("item", item, list(notebooks.paper_items()))]["name"]
        verdict = "not run" if paper else "redrawn"
        if agrees is not None:
            verdict = "agrees" if agrees else "differs"
        facts = {"paper": paper, "ours": ours, "verdict": verdict}
        parts = (
            f' {key.title()}: <span class="{key}">{escape(text)}</span>.'
            for key, text in facts.items()
            if text
        )
        self._show(f'<p class="against" id="{item}"><strong>{name}.</strong>{"".join(parts)}</p>', "prose")

    def figure(self, drawn: Any, caption: str, alt: str, lead: bool = False, stamp: str = "") -> None:
        """Show a figure with its caption. The lead one stands for the report in the index."""
        self._show(markup.picture(drawn, caption, alt, stamp or self._stamp), "lead" if lead else "picture")

    def table(self, frame: pd.DataFrame | pd.Series, name: str, caption: str, rows: int = 15) -> None:
        """Show the first rows of a table, and save all of it as CSV."""
        frame = pd.DataFrame(frame)
        if not self._watch.running.changed:
            write_whole(self.output(f"{name}.csv"), csv_text(frame, markup.has_row_names(frame)))
        if len(frame) > rows:
            caption += f" The first {rows:,} of {len(frame):,} rows; {self.name}_{name}.csv has them all."
        self._show(markup.table(frame.head(rows), caption), "table")

    def output(self, name: str) -> Path:
        """A path at which nothing is yet, for a file that the reader keeps."""
        return free_path(self._folder / f"{self.name}_{name}")

    def source(self, *paths: PathLike) -> None:
        """Record the files that the results rest on."""
        for path in (split_worksheet(path)[0].expanduser().resolve() for path in paths):
            self._sources[path] = (checksum(path), self._watch.keep(path))

    def explore(self, draw: Callable, caption: str, alt: str, stamp: str = "", **controls: Any) -> None:
        """A widget that calls `draw` with its controls' values; reports keep its first figure.

        Each control is named after a parameter and starts from it. `draw` returns a figure, or a figure
        and a note.
        """
        origin = self._watch.keep(draw)

        def render(state: dict[str, Any]) -> str:
            if origin.changed:
                return self._watch.notice(origin)
            drawn = draw(**state)
            figure, note = drawn if isinstance(drawn, tuple) else (drawn, "")
            picture = markup.picture(figure, caption, alt, stamp or self._stamp)
            return explorer.view(picture, note, self._command(state))

        start = {name: self.values[name] for name in controls}
        if self._in_report or not get_ipython():
            self._show(render(start), "prose")
        elif not self._watch.running.changed:
            explorer.Explorer(render, controls, start)

    def offer_fetch(self, *names: str) -> None:
        """For a notebook that has fallen back: how to get the real data, with a button in the lab."""
        self.say(
            "To use the real data, run `rankwise fetch {names}` and then this notebook again.",
            names=" ".join(names),
        )
        if get_ipython() and not self._in_report:
            from rankwise.reports.controls import FetchButton

            display(FetchButton(names), explorer.still(""))

    def withdraw(self) -> None:
        """Take down all that was shown, since a form has changed the work that it describes."""
        self._watch.outdate(self._names)
        while self._outputs:
            last = len(self._outputs) == 1
            self._outputs.pop().update(HTML(markup.alert(OUTDATED) if last else ""))

    def close(self, unused: Collection[str] = ()) -> None:
        """End with the provenance, less the `unused` parameters, and a link to the next notebook."""
        if notice := self._watch.notice():
            self._show(notice, "prose")
            return
        sources = {path: digest for path, (digest, origin) in self._sources.items() if not origin.changed}
        used = {name: value for name, value in self.values.items() if name not in unused}
        versions = [f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in PACKAGES)]
        facts = {
            "Parameters": [f"{name} = {_without_folders(value)!r}" for name, value in used.items()],
            "Data (SHA-256)": [f"{_short(path, sources)}: {digest}" for path, digest in sources.items()],
            "Versions": [", ".join(versions)],
            "Run time": [f"{time.perf_counter() - self._started:.1f} s on {os.cpu_count()} cores"],
        }
        html = "<h2>Provenance</h2><dl>"
        for name, lines in facts.items():
            html += f"<dt>{name}</dt><dd>{'<br>'.join(map(escape, lines)) or 'none'}</dd>"
        html += "</dl>"
        if "_folder" in vars(self) and not self._in_report and not self._has_form:
            html += f"<p>This run's files are in <code>{escape(str(self._folder))}</code>.</p>"
        for before, after in pairwise(notebooks.course().values()):
            if before.name == self.name and not before.is_tool:
                html += f'<p>Next: <a href="{after.path.name}">{escape(after.title)}</a></p>'
        self._show(html, "provenance", inputs=list(sources.values()))

    def _show(self, content: str, role: str, **facts: Any) -> None:
        if not get_ipython():
            print(markup.block(content, role))
        elif not self._watch.running.changed:  # or else the watch has said which cell to run
            shown = HTML(markup.block(content, role))
            self._outputs.append(display(shown, metadata={"role": role, **facts}, display_id=True))

    def _marked(self, drawn: Any) -> str | None:
        return markup.picture(drawn, "", "A figure", self._stamp) if self._stamp else None

    @property
    def _stamp(self) -> str:
        warning, origin = self._mark
        return "" if origin.changed else warning

    @property
    def _has_form(self) -> bool:
        return bool(getattr(self._namespace.get("form"), "in_charge", False))

    @cached_property
    def _folder(self) -> Path:
        """The report's draft folder; elsewhere, a new folder for each run."""
        if self._has_form:  # whose report alone writes to the user's folder
            self._scratch = TemporaryDirectory()
            return Path(self._scratch.name)
        fresh = Path("rankwise-files", f"{self.name}-{datetime.now():%Y%m%d-%H%M%S}")
        folder = Path(os.environ.get("RANKWISE_OUTPUT") or free_path(fresh))
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _command(self, state: dict[str, Any]) -> str:
        """Readers edit the settings cell, so the defaults that count are the shipped notebook's."""
        shown = {}
        for name, value in (self.values | state).items():
            is_default = name in self._defaults and value == self._defaults[name].default
            if not is_default or (name in state and value not in ("", [], {})):
                shown[name] = _without_folders(value) if self._in_report else value
        own_file = Path(os.environ.get("JPY_SESSION_NAME") or f"{self.name}.ipynb").name
        return parameters.command(self.name if self._shipped else own_file, shown)


def _short(source: Path, sources: Iterable[Path]) -> str:
    """A file's name, with its folder's if another source has the same."""
    repeated = sum(other.name == source.name for other in sources) > 1
    return f"{source.parent.name}/{source.name}" if repeated else source.name


def _without_folders(value: Any) -> Any:
    """Reports are passed on, so they name a file and not the folders that it lies in."""
    if isinstance(value, list):
        return [_without_folders(item) for item in value]
    return Path(value).name if parameters.named_file(value) else value
