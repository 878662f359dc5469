"""Names and labels: when two spellings are the same, and how to tell repeats apart."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rankwise.checks import casefold, listing

_FILE = re.compile(
    r"(?i)(?:.*[/\\])?((?!aligned\.).+?)([._/]?(aligned|sortedbycoord|sorted|out|markdup|dedup))*"
    r"\.(bam|sam|cram|cel)(\.gz)?"
)


def called(columns: Iterable[str], *names: str) -> list[str]:
    """The columns that have one of these names, whatever the letter case."""
    keys = set(map(casefold, names))
    return [column for column in columns if casefold(column) in keys]


def file_stem(name: str) -> str:
    """Turn `aligned/S1.sorted.bam` into `S1`. Other names stay as they are."""
    found = _FILE.fullmatch(name)
    return found[1] if found else name


def r_name(name: str) -> str:
    """What R's `read.table` makes of a column name: `T-1` becomes `T.1`, and `1` becomes `X1`."""
    dotted = re.sub(r"[^\w.]", ".", name)
    return dotted if re.match(r"[^\W\d_]|\.(?!\d)", name) else f"X{dotted}"


def match_names(names: Iterable[Any], samples: Collection[Any]) -> list[Any]:
    """Give each name the spelling of the one sample that it means. Other names stay as they are."""
    matched, exact = list(names), set(samples)
    # Only one side is renamed at a time, or (+)-limonene would match (-)-limonene.
    for of_name, of_sample in ((str, str), (r_name, str), (str, r_name), (file_stem, file_stem)):
        if exact.issuperset(matched):
            break
        spelling: dict[str, list[Any]] = {}
        for sample in samples:
            spelling.setdefault(_key(of_sample(str(sample))), []).append(sample)
        for at, name in enumerate(matched):
            if (
                name not in exact
                and name != ""
                and len(alike := spelling.get(_key(of_name(str(name))), [])) == 1
            ):
                matched[at] = alike[0]
    return matched


def _key(name: str) -> str:
    return casefold(name).removesuffix(".0")  # pandas writes whole numbers so in a column with a gap


def unify_case(labels: pd.Series) -> pd.Series:
    """Give labels that differ only in letter case, spaces or a full stop their commonest spelling."""
    commonest: dict[str, str] = {}
    spelling = {}
    for label, _ in Counter(labels.dropna()).most_common():
        key = casefold(unicodedata.normalize("NFKC", str(label))).removesuffix(".")
        spelling[label] = commonest.setdefault(key, " ".join(str(label).split()))
    return labels.map(spelling.get, na_action="ignore")


def distinct_names(names: Sequence[str], notes: list[str]) -> list[str]:
    """Call a blank name "(blank)", and a repeated one "name#2" and so on."""
    distinct = [name or "(blank)" for name in names]
    copies = dict.fromkeys(distinct, 1)
    for at in np.flatnonzero(pd.Index(distinct).duplicated()):
        name = distinct[at]
        while distinct[at] in copies:
            copies[name] += 1
            distinct[at] = f"{name}#{copies[name]}"
    if renamed := listing(name for name in distinct if name not in copies or name == "(blank)"):
        notes.append(f"Genes or probes with a blank or repeated name were kept apart as {renamed}.")
    return distinct
