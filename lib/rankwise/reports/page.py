"""What ordinary cells cannot say: a finding, a caption, a verdict on a paper, a widget and the provenance."""

import os
import platform
import time
from collections.abc import Callable, Collection, Iterable
from copy import deepcopy
from datetime import datetime
from functools import cached_property
from importlib.metadata import version
from itertools import count, pairwise
from pathlib import Path
from typing import Any

import pandas as pd
from IPython import get_ipython
from IPython.display import HTML, display

from rankwise import drawing
from rankwise.checks import check_choice, listing
from rankwise.files import PathLike, checksum, free_path, named_files, write_whole
from rankwise.reports import markup, notebooks, parameters
from rankwise.reports.markup import parts
from rankwise.tables import csv_text

PACKAGES = ("rankwise", "numba", "numpy", "pandas", "scipy", "scikit-learn", "statsmodels", "matplotlib")


class Page:
    """The parts of a notebook that also make up its report. Make one right after the parameters cell.

    A page checks the settings, converts them to their declared kinds, and keeps them. If the notebook's
    variables later differ, it adds one line that says to choose Run All. Outside IPython it prints HTML.

    Parameters
    ----------
    name : str
        The report's name, with which the names of its files begin.
    namespace : dict
        The notebook's variables, `globals()`.

    Attributes
    ----------
    values : dict
        The settings with which the page started.

    Examples
    --------
    >>> page = Page("demo", {"seed": 1})
    >>> page.finding("We used seed **{seed}**.", seed=page.values["seed"])
    <div class="finding ..."><p>We used seed <strong>1</strong>.</p>...
    """

    def __init__(self, name: str, namespace: dict[str, Any]) -> None:
        self.name, self._namespace = name, namespace
        self._started = time.perf_counter()
        self._in_report = "RANKWISE_OUTPUT" in os.environ
        self._shipped = notebooks.course().get(name)
        self.values = parameters.in_namespace(namespace, self._shipped.settings if self._shipped else None)
        namespace.update(deepcopy(self.values))
        self._mark = self._notice = ""
        self._sources: dict[Path, str] = {}
        self._figure_format = os.environ.get("RANKWISE_FIGURES") or self.values.get("figures")
        self._figure_numbers = count(1)
        pd.set_option("display.max_colwidth", None)
        if get_ipython():  # so that a cell that ends in a figure has the mark too
            formatter = get_ipython().display_formatter.formatters["text/html"]
            formatter.for_type(drawing.PlainFigure, lambda drawn: self._picture(drawn, "", "A figure"))

    def title(self, text: str) -> None:
        """Name the report, in place of the notebook's first heading."""
        self._show(parts.title(text), "title", text=text)

    def say(self, template: str, /, **values: Any) -> None:
        """Show Markdown whose `{fields}` are filled with values that stay text."""
        self._show(markup.from_template(template, values), "prose")

    def finding(self, template: str, /, **values: Any) -> None:
        """Like `say`, for the sentences that open the report and stand in the index."""
        self._show(markup.from_template(template, values), "finding")

    def notes(self, lines: Iterable[str]) -> None:
        """Show a list of plain sentences, if there are any."""
        if lines := list(lines):
            self._show(parts.bullets(lines), "prose")

    def mark(self, warning: str) -> None:
        """Put a warning, such as "Simulated data", in the report's title and on every later figure."""
        self._mark = warning
        self._show(parts.mark(warning), "mark", text=warning)

    def solution(self) -> None:
        """Fold the rest of this cell's output in JupyterLab, until the reader opens it."""
        self._show(parts.answer(), "lab")

    def verdict(
        self,
        item: str,
        paper: str = "",
        ours: str = "",
        agrees: bool | None = None,
        *,
        rule: str = "",
        not_run: str = "",
    ) -> None:
        """Set our result beside one of the papers' figures or tables, here and in the index.

        `item` is its key in data/papers.toml. `rule` states the test that `agrees` answers. With no answer,
        the item was not run, and `not_run` says why. A diagram has no result, and is only redrawn.
        """
        items = notebooks.paper_items()
        verdict = "not run" if paper or not_run else "redrawn"
        if agrees is not None:
            verdict = "agrees" if agrees else "differs"
        facts = {"paper": paper, "ours": ours, "rule": rule, "why": not_run}
        name = items[check_choice("item", item, list(items))]["name"]
        self._show(parts.verdict(item, name, verdict, facts), "prose")

    def figure(
        self, drawn: Any, caption: str, alt: str, lead: bool = False, stamp: str = "", name: str = ""
    ) -> None:
        """Show a figure with its caption, and with `alt` for readers who cannot see it.

        The `lead` figure stands for the report in the index. `stamp` is a warning on this figure alone.
        `name` names the file if figures are saved; without it they are numbered.
        """
        self._show(self._picture(drawn, caption, alt, stamp, name), "lead" if lead else "picture")

    def table(self, frame: pd.DataFrame | pd.Series, name: str, caption: str, rows: int = 15) -> None:
        """Show the first `rows` of a table, and save all of it as CSV."""
        frame = pd.DataFrame(frame)
        write_whole(self.output(f"{name}.csv"), csv_text(frame, markup.has_row_names(frame)))
        if len(frame) > rows:
            caption += f" These are the first {rows:,} of the {len(frame):,} rows of {self.name}_{name}.csv."
        self._show(markup.table(frame.head(rows), caption), "table")

    def output(self, name: str) -> Path:
        """The path for a file that the reader keeps. If a cell is run again, its earlier file is removed."""
        path = self._folder / f"{self.name}_{name}"
        path.unlink(missing_ok=True)
        return path

    def source(self, *paths: PathLike, label: str = "") -> None:
        """Record the files that the results rest on. A `label` tells files of one name apart."""
        for path in named_files(paths):
            self._sources[path.resolve()] = f"{label} {path.name}: {checksum(path)}".strip()

    def explore(self, draw: Callable, caption: str, alt: str, stamp: str = "", **controls: Any) -> None:
        """Show a widget that calls `draw` with its controls' values. A report keeps its first figure.

        Each control is named after a parameter and starts from it. `draw` returns a figure, or a figure
        and a note.
        """

        def render(state: dict[str, Any]) -> str:
            drawn = draw(**state)
            figure, note = drawn if isinstance(drawn, tuple) else (drawn, "")
            return parts.with_command(self._picture(figure, caption, alt, stamp), note, self._command(state))

        start = {name: self.values[name] for name in controls}
        if self._in_report or not get_ipython():
            self._show(render(start), "prose")
        else:
            from rankwise.reports.explorer import Explorer  # a report starts sooner without ipywidgets

            Explorer(render, controls, start)

    def offer_fetch(self, *names: str) -> None:
        """Say how to download these data sets, and give a button for it in the lab."""
        self.say(
            "To use the real data, run `rankwise fetch {names}` and then this notebook again.",
            names=" ".join(names),
        )
        if get_ipython() and not self._in_report:
            from rankwise.reports import controls, explorer

            display(controls.fetch_button(names), explorer.still())

    def close(self, unused: Collection[str] = ()) -> None:
        """End with the provenance, which leaves out the `unused` parameters, and name the next lesson."""
        used = {name: value for name, value in self.values.items() if name not in unused}
        versions = [f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in PACKAGES)]
        facts = {
            "Parameters": [f"{name} = {_without_folders(value)!r}" for name, value in used.items()],
            "Data (SHA-256)": list(self._sources.values()),
            "Versions": [", ".join(versions)],
            "Run time": [f"{time.perf_counter() - self._started:.1f} s on {os.cpu_count()} cores"],
        }
        if "_folder" in vars(self) and not self._in_report:
            facts["The files of this run"] = [str(self._folder)]
        lessons = (notebook for notebook in notebooks.course().values() if not notebook.is_tool)
        following = {before.name: after for before, after in pairwise(lessons)}
        self._notice = ""  # the provenance always says so, if it is not that of the notebook's values
        html = parts.provenance(facts, following.get(self.name))
        self._show(html, "provenance", inputs=list(map(str, self._sources)))

    def _show(self, content: str, role: str, **facts: Any) -> None:
        notice = listing(
            name for name, value in self.values.items() if _differs(self._namespace.get(name), value)
        )
        if notice and notice != self._notice and not self._in_report:
            content += parts.alert(f"The value of {notice} has changed. Choose Run ▸ Run All Cells.")
        self._notice = notice
        if get_ipython():
            display(HTML(parts.block(role, content)), metadata={"role": role, **facts})
        else:
            print(parts.block(role, content))

    def _picture(self, drawn: Any, caption: str, alt: str, stamp: str = "", name: str = "") -> str:
        html = markup.picture(drawn, caption, alt, stamp or self._mark)
        if self._figure_format in drawing.FORMATS:
            path = self.output(f"{name or f'figure_{next(self._figure_numbers)}'}.{self._figure_format}")
            write_whole(path, drawing.as_vector(drawn, self._figure_format))
        return html

    @cached_property
    def _folder(self) -> Path:
        """The report's draft folder. Elsewhere, each run has a new folder."""
        fresh = Path("rankwise-files", f"{self.name}-{datetime.now():%Y%m%d-%H%M%S}")
        folder = Path(os.environ.get("RANKWISE_OUTPUT") or free_path(fresh))
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _command(self, state: dict[str, Any]) -> str:
        """Readers edit the parameters cell, so the defaults that count are the shipped notebook's."""
        defaults = dict(self._shipped.settings()) if self._shipped else {}
        shown = {
            name: _without_folders(value) if self._in_report else value
            for name, value in (self.values | state).items()
            if value != defaults.get(name) or (name in state and value not in ("", [], {}))
        }
        file = Path(os.environ.get("JPY_SESSION_NAME") or f"{self.name}.ipynb").name
        return parameters.command(self.name if self._shipped else file, shown)


def _differs(now: Any, start: Any) -> bool:
    """A reader may have put an array in a setting's variable, and comparing that gives no single answer."""
    return (now == start) is not True


def _without_folders(value: Any) -> Any:
    """Reports are passed on, so they name a file or a folder, and not the folders that it lies in."""
    if isinstance(value, list):
        return list(map(_without_folders, value))
    is_path = isinstance(value, str) and (named_files(value) or value.startswith(("/", "~/", "~\\")))
    return Path(value).name if is_path else value
