"""Rows that are no data: empty ones, summaries wherever they stand, the header again, and footnotes."""

import re
from collections.abc import Callable
from functools import partial
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from rankwise.checks import listing
from rankwise.tables import headings
from rankwise.tables.layout import NoTable
from rankwise.tables.table import Table

_FOOTNOTE = re.compile(r"[#*†].*|[A-Za-z ]+: .+|(\S+ ){3,}\S+\.|(\S+ ){7,}.+")
_STATISTICS: dict[str, Callable] = {
    "total|sum": np.sum,
    "mean|average": np.mean,
    "median": np.median,
    "^min$": np.min,
    "^max$": np.max,
    "^sd$|^std$": partial(np.std, ddof=1),
    "^n$|^count$": len,
}


def leave_out_other_rows(table: Table) -> None:
    kept = table.text(next(iter(table.position))).to_numpy() != ""
    kept[~kept] = table.filled(np.flatnonzero(~kept)) > 0
    table.keep_rows(kept)
    if not len(table) or not table.columns:
        raise NoTable(f"{table.name} has no rows under its header on line {table.layout.line}")
    column = table.names_at()
    labels = table.text(column).to_numpy()
    labels = np.where(labels == "", table.text(table.columns[0]).to_numpy(), labels)
    other = _summary_rows(table, labels)
    for row in np.flatnonzero(labels == column).tolist():
        other[row] = table.unread[row].any()
    for row in reversed(range(len(table)) if len(table.columns) > 1 else ()):
        is_note = _FOOTNOTE.fullmatch(labels[row]) and table.filled(np.array([row])) == 1
        if not (other[row] or is_note or labels[row].lower().startswith(("source:", "note:", "notes:"))):
            break
        other[row] = True
    if other.all():
        raise NoTable(f"{table.name} has only summary rows and notes: {listing(labels)}")
    if other.any():
        table.notes.append(f"Left out of {table.name} as summaries or notes: {listing(labels[other], 10)}.")
        table.keep_rows(~other)


def _summary_rows(table: Table, labels: NDArray) -> NDArray:
    """MAX, SD or "Total PCBs" may be a name. It is a summary if its values fit, or beside a plain one."""
    found = np.zeros(len(labels), bool)
    if not table.slot or 2 * len(set(labels[:1000])) <= len(labels[:1000]):  # classes, and not names
        return found
    rows = [row for row in headings.may_be_words(labels) if headings.hints_at_summary(labels[row])]
    start = 0
    for _, neighbours in groupby(enumerate(rows), lambda pair: pair[1] - pair[0]):
        run = [row for _, row in neighbours]
        named = [row for row in run if headings.is_summary(labels[row]) or headings.is_weight(labels[row])]
        sure = [row for row in run if row in named or _fits(table, labels, row, rows, start)]
        if sure:
            found[sure + [row for row in run if headings.may_be_summary(labels[row])]] = True
            start = run[-1] + 1
    return found


def _fits(table: Table, labels: NDArray, row: int, suspects: list[int], start: int) -> bool:
    """Whether a row holds the statistic that it names, of all rows or of those since the last summary."""
    named = [own for words, own in _STATISTICS.items() if re.search(rf"\b({words})\b", labels[row].lower())]
    if not named or len(suspects) > 1000:
        return False
    for others in (np.arange(len(table)), np.arange(start, row)):
        columns = table.values[np.setdiff1d(others, suspects), :10].T
        pairs = [
            (own[np.isfinite(own)], stated) for own, stated in zip(columns, table.values[row], strict=False)
        ]
        fit = [np.isclose(named[0](own), x, rtol=0.03) for own, x in pairs if len(own) > 1 and np.isfinite(x)]
        if len(fit) > 1 and all(fit):
            return True
    return False
