"""One cell of a table, as a name or as a number."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankwise.checks import casefold, listing

GAPS = {
    "",
    "na",
    "n/a",
    "nan",
    "null",
    "undetermined",
    "undet.",
    "no ct",
    "n.a.",
    "#n/a",
    "#num!",
    "#div/0!",
    "#value!",
}
FORMULA = re.compile(r"'*[=+\-@\t\r]")  # how text starts that a spreadsheet would run
_BELOW = re.compile(r"n\.?d\.?|not detected|b[dq]l|bl?lo[dq]|-inf(inity)?|[<≤].+")
_ABOVE = re.compile(r"\+?inf(inity)?|[>≥].+")
_AMOUNT = re.compile(r"\W*\d([\d.,\s±]|\+/?-)*([eE][+-]?\d+)?[^\d-]{0,12}")  # 5, $3, 12 mg/kg and 3 ± 1
_NUMBER = r"[+\u2212-]?(\d+(D\d*)?|D\d+|[1-9]\d{0,2}([G '\u2019\u00a0\u202f]\d{3})+(D\d*)?)([eE][+-]?\d+)?"
_WITH_MARK = {
    ".": re.compile(_NUMBER.replace("D", r"\.").replace("G", ",")),
    ",": re.compile(_NUMBER.replace("D", ",").replace("G", ".")),
}
_TOO_MANY_FOR_CHANCE = 10  # numbers that all have exactly three decimals, among whole ones


def as_typed(cell: str) -> str:
    """Without stray spaces, or the apostrophe that `csv_text` puts before a formula."""
    cell = cell.strip()
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).replace("\u00a0", " ")
    return cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell


def unify_case(labels: pd.Series) -> pd.Series:
    """Labels that differ only in letter case, spaces or a full stop, all under their commonest spelling."""
    commonest: dict[str, str] = {}
    spelling = {}
    for label, _ in Counter(labels.dropna()).most_common():
        key = casefold(unicodedata.normalize("NFKC", str(label))).removesuffix(".")
        spelling[label] = commonest.setdefault(key, " ".join(str(label).split()))
    return labels.map(spelling.get, na_action="ignore")


def distinct_names(names: Sequence[str], notes: list[str]) -> list[str]:
    """A blank name becomes "(blank)", and repeats become "name#2" and so on."""
    distinct = [name or "(blank)" for name in names]
    taken = set(distinct)
    if len(taken) == len(names) and "(blank)" not in taken:
        return distinct
    seen: Counter[str] = Counter()
    for at, name in enumerate(distinct):
        seen[name] += 1
        while seen[name] > 1 and f"{name}#{seen[name]}" in taken:
            seen[name] += 1
        distinct[at] = f"{name}#{seen[name]}" if seen[name] > 1 else name
    renamed = [new for old, new in zip(names, distinct, strict=True) if new != old]
    notes.append(f"Genes or probes with a blank or repeated name were kept apart as {listing(renamed)}.")
    return distinct


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _WITH_MARK.values())


def is_amount(text: str) -> bool:
    """Whether a cell was meant as a measurement, even if it cannot be read as one."""
    return bool(_AMOUNT.fullmatch(text) or _BELOW.fullmatch(text.lower()) or _ABOVE.fullmatch(text.lower()))


def as_number(cell: str, mark: str) -> float | None:
    """NaN for a gap, -inf below a limit of detection, inf above one, and None for other text."""
    text = as_typed(cell).strip('"').lower()
    if _WITH_MARK[mark].fullmatch(text):
        return float(re.sub(rf"[^\d{mark}e+-]", "", text.replace("\u2212", "-")).replace(",", "."))
    if text in GAPS:
        return np.nan
    if _BELOW.fullmatch(text):
        return -np.inf
    return np.inf if _ABOVE.fullmatch(text) else None


def as_numbers(cells: NDArray, mark: str) -> tuple[NDArray, NDArray]:
    """`as_number` of an array of text: the numbers, and where there was other text."""
    codes, distinct = pd.factorize(cells.ravel())
    plain = distinct if mark == "." else np.full(len(distinct), np.nan)
    values, unread = pd.to_numeric(plain, errors="coerce").astype(float), np.zeros(len(distinct), bool)
    for at in np.flatnonzero(np.isnan(values)):
        number = as_number(distinct[at], mark)
        if number is None:
            unread[at] = True
        else:
            values[at] = number
    return values[codes].reshape(cells.shape), unread[codes].reshape(cells.shape)


def decimal_mark(columns: Sequence[Sequence[str]], file: str, separator: str, notes: list[str]) -> str:
    """The decimal mark of these columns. Cells such as `1,234` could have either, and need other signs."""
    doubtful: list[str] = []
    has_whole = mixed = False
    for cells in columns:
        marked = [cell for cell in cells if ("," in cell or "." in cell) and is_number(cell)]
        for cell in marked:
            fits = [mark for mark, pattern in _WITH_MARK.items() if pattern.fullmatch(cell)]
            if len(fits) == 1:
                return fits[0]
        whole = [cell for cell in cells if cell.isdigit() and cell != "0"]
        if marked and any(len(cell) > 3 for cell in whole):  # thousands go unmarked, so these are decimals
            return "," if "," in marked[0] else "."
        doubtful += marked
        has_whole |= bool(whole)
        mixed |= bool(marked and whole)
    if not doubtful:
        return "," if separator == ";" else "."
    example = max(doubtful, key=lambda cell: "," in cell)
    if separator == ";":
        if not has_whole:
            return "," if "," in example else "."
    elif "," in example:
        if mixed:
            notes.append(f"The comma in numbers such as {example!r} was read as a thousands separator.")
            return "."
    elif not (mixed and separator) or (separator == "," and len(doubtful) < _TOO_MANY_FOR_CHANCE):
        return "."
    raise ValueError(
        f"{file}: cannot tell whether {example!r} has decimals or a thousands separator; save the numbers "
        "with no thousands separator, or all with the same number of decimals after a point"
    )
