"""Named data sets: looked for in RANKWISE_DATA, then in the user's cache, and then downloaded."""

import glob
import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rankwise import geo
from rankwise.cells import fold
from rankwise.checks import did_you_mean, listing
from rankwise.downloads import data_folders, download, find
from rankwise.files import shipped
from rankwise.matrices import read_matrix
from rankwise.tables import find_column, read_table, unify_case

STUDY_FILES = ("expression.csv.gz", "samples.csv")


@dataclass(frozen=True)
class Study:
    """Samples with known classes. `groups` tells whose sample each is; `symbols` maps probes to genes."""

    name: str
    expression: pd.DataFrame = field(repr=False)
    classes: pd.Series = field(repr=False)
    groups: pd.Series | None = field(repr=False)
    symbols: pd.Series = field(repr=False)
    samples: pd.DataFrame = field(repr=False)
    files: list[Path] = field(repr=False)
    title: str = ""
    credit: str = ""
    caveat: str = ""


@cache
def catalogue() -> dict[str, dict[str, Any]]:
    """The entries of data/catalogue.toml, by name."""
    return tomllib.loads((shipped("data") / "catalogue.toml").read_text(encoding="utf-8"))


def at_hand(name: str) -> bool:
    """Whether the data set can be loaded with no download."""
    name, entry = _entry(name)
    if "accession" in entry:
        return geo.find_file(entry["accession"]) is not None
    return all(find(glob.escape(path)) for path in _paths(name, entry))


def files(name: str) -> list[Path]:
    """The files of a data set, downloaded if need be. FileNotFoundError says how to get them."""
    name, entry = _entry(name)
    if "accession" in entry:
        return [geo.locate(entry["accession"])]
    found = []
    for path in _paths(name, entry):
        if local := find(glob.escape(path)):
            found.append(local)
        elif "files" in entry:
            file = Path(path).name
            found.append(download(entry["address"] + file, path, sha256=entry["files"][file]))
        else:
            raise FileNotFoundError(
                f"The study {name} is not at hand. Download it from {entry['address']} and put it in "
                f"{(data_folders()[0] / path).parent} as expression.csv.gz (a row a probe, a column a "
                "sample) and samples.csv (columns sample and class)."
            )
    return found


def fetch(name: str) -> list[Path]:
    """Make a catalogue name, a GEO accession or "paper" available offline, with GEO's gene symbols."""
    if name.casefold() == "paper":
        return [path for study in study_names([name]) for path in fetch(study)]
    found = files(name)
    if "accession" in _entry(name)[1]:
        found += geo.fetch_annotations(found[0])
    return found


def study_names(asked: list[str]) -> list[str]:
    """Spell out "paper" (the EvoTSP paper's eight) and "auto" (the folders at hand); check other names."""
    names: list[str] = []
    for name in asked:
        if name.casefold() == "paper":
            names += [name for name, entry in catalogue().items() if "paper" in entry]
        elif name.casefold() == "auto":
            names += [name for name, entry in catalogue().items() if "folder" in entry and at_hand(name)]
        else:
            names.append(_entry(name)[0])
    return list(dict.fromkeys(names))


def paper_results() -> pd.DataFrame:
    """The EvoTSP paper's printed results, a row a study and method."""
    rows = [
        (name, method, *scores, entry["paper"]["features"])
        for name, entry in catalogue().items()
        for method, scores in entry.get("paper", {}).get("scores", {}).items()
    ]
    columns = ["study", "method", "accuracy", "deviation", "genes", "features"]
    return pd.DataFrame(rows, columns=columns).set_index(["study", "method"])


def load_study(name: str) -> Study:
    """Load a catalogue study, a folder under microarray/, or "ACCESSION:class column[:person column]"."""
    return load_with_all_samples(name)[0]


def load_with_all_samples(name: str) -> tuple[Study, pd.DataFrame, pd.DataFrame]:
    """The study, then the expression and the facts of every sample, whether it has a class or not."""
    name, entry = _entry(name)
    if "files" in entry:
        raise ValueError(
            f"{name} is ToxPi data, not an expression study; datasets.files({name!r}) gives its files"
        )
    paths = files(name)
    if "accession" in entry:
        found = geo.read_geo(entry["accession"])
        expression, samples, symbols = found.expression, found.samples, found.symbols
        entry = {"title": found.title, "credit": f"NCBI GEO, {found.accession}"} | entry
    else:
        expression, samples, symbols = _read_folder(*paths)
    classes = _classes(name, entry, samples)
    values, facts = expression.loc[classes.index], samples.loc[classes.index]
    if np.isinf(values.to_numpy()).any():  # a GEO submitter's logarithm of 0, which the user cannot mend
        values = values.mask(np.isinf(values))
    groups, caveat = _people(name, entry, facts)
    title, credit = entry.get("title", name), entry.get("credit", "")
    study = Study(name, values, classes, groups, symbols, facts, paths, title, credit, caveat)
    return study, expression, samples


def _entry(name: str) -> tuple[str, dict[str, Any]]:
    """The proper spelling of a name, and what is known of it."""
    name, *columns = (part.strip() for part in name.split(":"))
    name = next((known for known in catalogue() if known.casefold() == name.casefold()), name)
    entry = dict(catalogue().get(name, {}))
    if geo.is_accession(name):
        name = entry["accession"] = name.upper()
    elif not entry:
        if not (name.isprintable() and find(f"microarray/{glob.escape(name)}/samples.csv")):
            raise ValueError(
                f"No data set is called {name!r}.{did_you_mean(name, catalogue())} "
                f"Give a GEO accession or one of {listing(catalogue(), limit=50)}."
            )
        entry = {"folder": name, "address": "its source"}
    if columns:
        entry = {key: value for key, value in entry.items() if key != "classes"} | {"field": columns[0]}
    if columns[1:]:
        entry["person"] = {"field": columns[1], "asked": True}
    return ":".join([name, *columns]), entry


def _paths(name: str, entry: dict[str, Any]) -> list[str]:
    if "files" in entry:
        return [f"{name}/{file}" for file in entry["files"]]
    return [f"microarray/{entry['folder']}/{file}" for file in STUDY_FILES]


def _read_folder(matrix: Path, sheet: Path) -> tuple[pd.DataFrame, pd.DataFrame, pd.Series]:
    expression = read_matrix(matrix).numbers.T
    samples = read_table(sheet)
    samples = samples.set_index(find_column(samples, "sample")).rename_axis("sample")
    odd = samples.index.difference(expression.index).union(samples.index[samples.index.duplicated()])
    if len(odd):
        raise ValueError(f"{sheet}: the samples {listing(odd)} are repeated, or are not in {matrix.name}")
    folds = samples.filter(regex=r"^fold_\d+$").columns
    samples[folds] = samples[folds].astype(int)
    annotation = matrix.with_name("symbols.csv")
    symbols = (
        read_table(annotation).set_index("probe")["symbol"] if annotation.exists() else pd.Series(dtype=str)
    )
    return expression.rename_axis(index="sample", columns="probe"), samples, symbols


def _column(samples: pd.DataFrame, name: str) -> pd.Series | None:
    return next((samples[column] for column in samples if fold(column) == fold(name)), None)


def _classes(name: str, entry: dict[str, Any], samples: pd.DataFrame) -> pd.Series:
    """The class of each sample that has one, checked against the counts that the catalogue expects."""
    wanted = entry.get("field", "class")
    values = _column(samples, wanted)
    if values is None:
        usable = [column for column in samples if 2 <= samples[column].nunique() <= len(samples) // 2]
        raise ValueError(
            f"{name} has no column {wanted!r} of classes. Name one after a colon, as in "
            f"'{name.split(':')[0]}:{usable[0] if usable else 'column'}'. Candidates: {listing(usable, 20)}."
        )
    values = values.mask(values == "").dropna().rename("class")
    if "classes" not in entry:
        return unify_case(values)
    members = [(label, value, n) for label, counts in entry["classes"].items() for value, n in counts.items()]
    folded = values.map(fold)
    if folded.value_counts().to_dict() != {fold(value): n for _, value, n in members}:
        expected = {value: n for _, value, n in members}
        raise ValueError(
            f"{name}: the catalogue expects {wanted!r} to hold {expected}, but the file has "
            f"{values.value_counts().head(10).to_dict()}. "
            f"To take its values as they are, ask for '{name}:{wanted}'."
        )
    return folded.map({fold(value): label for label, value, _ in members})


def _people(name: str, entry: dict[str, Any], samples: pd.DataFrame) -> tuple[pd.Series | None, str]:
    """Whose sample each is, and a caveat if the study repeats people whom its file does not tell apart."""
    person = entry.get("person", {"field": "group"})
    values = _column(samples, person["field"])
    if values is None and "asked" in person:
        raise ValueError(f"{name} has no column {person['field']!r}.{did_you_mean(person['field'], samples)}")
    people = pd.Series(index=samples.index, dtype=str) if values is None else values
    people = people.str.extract(f"({person.get('pattern', '.+')})", expand=False)
    unknown = int(people.isna().sum())
    caveat = ""
    if unknown and (values is not None or "person" in entry):
        caveat = f"{unknown} samples of {name} do not say whose they are; each counts as a different person."
    if unknown == len(people):
        return None, caveat
    return people.fillna(samples.index.to_series()).rename("person"), caveat
