"""What a notebook says and shows: prose with computed numbers, figures, tables, widgets, provenance."""

import os
import platform
import time
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import cached_property
from html import escape
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from rankwise.drawing import as_png
from rankwise.files import PathLike, checksum, free_path, write_whole
from rankwise.reports import markup, notebooks, parameters
from rankwise.reports.explorer import WIDGET_VIEW, Explorer
from rankwise.tables import csv_text

PACKAGES = ("rankwise", "numba", "numpy", "pandas", "scipy", "scikit-learn", "statsmodels", "matplotlib")


class Page:
    """Made right after a notebook's settings cell, whose values it checks and converts in `namespace`."""

    def __init__(self, name: str, namespace: dict[str, Any]) -> None:
        self.name = name
        self._started = time.perf_counter()
        self._mark = ""
        self._sources: dict[Path, str] = {}
        self._explorers: dict[str, Explorer] = {}
        # A kernel cannot see its notebook, but it remembers the cells that it ran.
        self._cells_run = namespace["In"]
        latest_first = self._cells_run[::-1]
        at = next((at for at, cell in enumerate(latest_first) if cell.startswith("# Settings")), None)
        if at is None:
            raise ValueError("first run the cell of parameters, whose first line must be '# Settings'")
        self._declared = parameters.declared(latest_first[at])
        injected = "\n".join(cell for cell in latest_first[:at] if cell.startswith("# Parameters\n"))
        names = [*self._declared, *parameters.declared(injected)]
        self.values = parameters.checked({name: namespace[name] for name in names}, self._declared)
        namespace.update(self.values)

    def say(self, template: str, /, **values: Any) -> None:
        """Markdown whose `{fields}` are filled with values that stay text."""
        self._show(markup.from_template(template, values), "prose")

    def finding(self, template: str, /, **values: Any) -> None:
        """Like `say`, for the sentences that open the report and stand in the index."""
        self._show(markup.from_template(template, values), "finding")

    def mark(self, warning: str) -> None:
        """Put a warning, such as "Simulated data", in the report's title and on every later figure."""
        self._mark = warning
        self._show(f"<strong>{escape(warning)}</strong>", "mark")

    def figure(self, drawn: Figure, caption: str, alt: str, lead: bool = False, stamp: str = "") -> None:
        """Show a figure. The lead one stands for the report in the index."""
        png = as_png(drawn, stamp or self._mark)
        self._show(markup.picture(png, caption, alt), "picture lead" if lead else "picture")

    def table(self, frame: pd.DataFrame | pd.Series, name: str, caption: str, rows: int = 15) -> None:
        """Show the first rows of a table, and save all of it as CSV."""
        frame = pd.DataFrame(frame)
        index = not isinstance(frame.index, pd.RangeIndex) or frame.index.name is not None
        path = self.output(f"{name}.csv")
        write_whole(path, csv_text(frame, index))
        if len(frame) > rows:
            caption += f" The first {rows} of {len(frame):,} rows."
        self._show(markup.table(frame.head(rows), caption, index), "table")

    def output(self, name: str) -> Path:
        """A path at which nothing is yet, for a file that the reader keeps."""
        return free_path(self._folder / f"{self.name}_{name}")

    def source(self, *paths: PathLike) -> None:
        """Record the files that the results rest on."""
        for path in (Path(path).expanduser().resolve() for path in paths):
            self._sources[path] = checksum(path)

    def explore(
        self,
        draw: Callable[..., Any],
        caption: str,
        alt: str,
        button: bool = False,
        stamp: str = "",
        **controls: Any,
    ) -> None:
        """A widget that calls `draw` with its controls' values; reports keep its first figure.

        Each control is named after a parameter and starts from it. `draw` returns a figure, or a figure
        and a note. With `button`, drawing waits for a click.
        """
        if earlier := self._explorers.get(draw.__name__):
            earlier.close()
        start = {name: self.values[name] for name in controls}
        explorer = Explorer(draw, controls, start, self._command, caption, alt, stamp or self._mark, button)
        self._explorers[draw.__name__] = explorer
        view = explorer.box._repr_mimebundle_()[WIDGET_VIEW]
        display({WIDGET_VIEW: view, "text/html": explorer.still}, raw=True)

    def close(self) -> None:
        """End with the provenance and a link to the next notebook."""
        versions = [f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in PACKAGES)]
        shown = {name: _without_folders(value) for name, value in self.values.items()}
        facts = {
            "Parameters": [f"{name} = {value!r}" for name, value in shown.items()],
            "Data (SHA-256)": [f"{self._short(path)}: {digest}" for path, digest in self._sources.items()],
            "Versions": [", ".join(versions)],
            "Run time": [f"{time.perf_counter() - self._started:.1f} s on {os.cpu_count()} cores"],
        }
        rows = (
            f"<dt>{name}</dt><dd>{'<br>'.join(map(escape, lines)) or 'none'}</dd>"
            for name, lines in facts.items()
        )
        course = list(notebooks.course().values())
        following = (
            after for before, after in zip(course, course[1:], strict=False) if before.name == self.name
        )
        link = "".join(
            f'<p>Next: <a href="{after.path.name}">{escape(after.title)}</a></p>' for after in following
        )
        if "_folder" in vars(self) and "RANKWISE_OUTPUT" not in os.environ:
            link = f"<p>This run's files are in <code>{escape(str(self._folder))}</code>.</p>{link}"
        self._show(f"<h2>Provenance</h2><dl>{''.join(rows)}</dl>{link}", "provenance", self._sources.values())

    def _short(self, source: Path) -> str:
        """A file's name, with its folder's if another source has the same."""
        repeated = sum(other.name == source.name for other in self._sources) > 1
        return f"{source.parent.name}/{source.name}" if repeated else source.name

    def _show(self, content: str, role: str, inputs: Iterable[str] = ()) -> None:
        html = markup.block(content, role)
        if self._cells_run[-1].startswith("# Solution"):  # JupyterLab unfolds the output of a cell that runs
            html = f'<details class="answer"><summary>Answer</summary>{html}</details>'
        display({"text/html": html}, raw=True, metadata={"inputs": list(inputs)})

    @cached_property
    def _folder(self) -> Path:
        """The report's draft folder; elsewhere, a new folder for each run."""
        fresh = Path("rankwise-files", f"{self.name}-{datetime.now():%Y%m%d-%H%M%S}")
        folder = Path(os.environ.get("RANKWISE_OUTPUT") or free_path(fresh))
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @cached_property
    def _defaults(self) -> dict[str, Any]:
        """Readers edit the settings cell, so the defaults that count are the shipped notebook's."""
        shipped = notebooks.course().get(self.name)
        return {name: known.default for name, known in (shipped.parameters if shipped else {}).items()}

    def _command(self, state: dict[str, Any], public: bool) -> str:
        values = {**self.values, **state}
        shown = {name for name, value in state.items() if value not in ("", [], {})}
        changed = {
            name: value
            for name, value in values.items()
            if name in shown or value != self._defaults.get(name)
        }
        if public:
            changed = {name: _without_folders(value) for name, value in changed.items()}
        return parameters.command(self.name, changed)


def _without_folders(value: Any) -> Any:
    """Reports are passed on, so they name a file and not the machine's path to it."""
    if isinstance(value, list):
        return [_without_folders(item) for item in value]
    is_path = isinstance(value, str) and os.path.isabs(value) and os.path.lexists(value)  # noqa: PTH117
    return Path(value).name if is_path else value
