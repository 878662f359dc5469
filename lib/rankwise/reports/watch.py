"""Watches a reader's cells: says when one would use results of older settings, and folds answers."""

import symtable
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from IPython.display import HTML, display

from rankwise.checks import listing
from rankwise.reports import markup

# JupyterLab unfolds the output of a cell that runs, so this hides whatever follows it until it is opened.
FOLD = """<details class="answer"><summary>Answer</summary></details><style>
.jp-OutputArea-child:has(details.answer:not([open])) ~ .jp-OutputArea-child { display: none }</style>"""


@dataclass
class Origin:
    """What a variable rests on."""

    line: str = ""  # the first line of the cell that set it
    settings: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)  # those that have changed since


class Watch:
    def __init__(self, shell: Any) -> None:
        self.settings: dict[str, str] = {}  # as last seen
        self.origins: dict[Any, Origin] = {}  # by variable, in the order in which they were first set
        self.running = Origin()
        self._shell, self._assigned = shell, set[str]()
        if shell:
            shell.events.register("pre_run_cell", self._before)
            shell.events.register("post_run_cell", self._after)

    def follow(self, values: dict[str, Any]) -> None:
        """Note these settings, and outdate all that rests on one that differs."""
        seen = {name: repr(value) for name, value in values.items()}
        self.outdate(name for name in seen if seen[name] != self.settings.get(name))
        self.settings = seen

    def outdate(self, settings: Iterable[str]) -> None:
        changed = set(settings)
        for origin in self.origins.values():
            origin.changed |= origin.settings & changed

    def keep(self, key: Any) -> Origin:
        """Treat something that the running cell made, such as a widget, like one of its variables."""
        self.origins[key] = Origin(self.running.line, set(self.running.settings))
        return self.origins[key]

    def notice(self, origin: Origin | None = None) -> str:
        """Which settings changed under `origin`, or under any variable, and from which cell to run."""
        outdated = [own for name, own in self.origins.items() if own.changed and isinstance(name, str)]
        changed = origin.changed if origin else set().union(*(own.changed for own in outdated))
        if not changed:
            return ""
        first = (outdated or [origin or self.running])[0]
        return markup.alert(
            f"The settings changed ({listing(sorted(changed))}) after the results that this needs were made. "
            f"Run again from the cell that begins “{first.line}”, or restart the kernel and run all cells."
        )

    def _before(self, info: Any) -> None:
        read, self._assigned = _names(self._shell.transform_cell(info.raw_cell))
        lines = (line for line in info.raw_cell.splitlines() if line.strip())
        self.running = Origin(next(lines, "")[:60], read & self.settings.keys())
        for name in read & self.origins.keys():
            self.running.settings |= self.origins[name].settings
            if name not in self._assigned:
                self.running.changed |= self.origins[name].changed
        if notice := self.notice(self.running):
            display(HTML(notice))
        if info.raw_cell.startswith("# Solution"):
            display(HTML(FOLD), metadata={"role": "lab"})

    def _after(self, result: Any) -> None:
        if result and result.success:
            for name in self._assigned - self.settings.keys():
                self.keep(name).changed = set(self.running.changed)
        self.follow({name: self._shell.user_ns.get(name) for name in self.settings})


@cache
def watch_of(shell: Any) -> Watch:
    """One for a kernel, since its variables outlive a `Page`. Outside IPython, it sees no cells."""
    return Watch(shell)


def _names(source: str) -> tuple[set[str], set[str]]:
    """The global variables that a cell reads, and those that it sets."""
    read, assigned = set(), set()
    with suppress(SyntaxError):  # IPython reports it
        scopes = [symtable.symtable(source, "cell", "exec")]
        assigned = {symbol.get_name() for symbol in scopes[0].get_symbols() if symbol.is_assigned()}
        while scopes:
            scope = scopes.pop()
            scopes += scope.get_children()
            read |= {own.get_name() for own in scope.get_symbols() if own.is_global() and own.is_referenced()}
    return read, assigned
