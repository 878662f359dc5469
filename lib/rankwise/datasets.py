"""Named data sets: looked for in RANKWISE_DATA, then in the user's cache, and then downloaded."""

import glob
import tomllib
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from rankwise import geo
from rankwise.checks import casefold, did_you_mean, listing
from rankwise.downloads import data_folders, download, find, is_cached
from rankwise.expression.samples import CountsDiffer as CountsDiffer
from rankwise.expression.samples import Study
from rankwise.files import checksum, shipped

STUDY_FILES = ("expression.csv.gz", "samples.csv")


@cache
def catalogue() -> dict[str, dict[str, Any]]:
    """The entries of data/catalogue.toml, by name."""
    return tomllib.loads((shipped("data") / "catalogue.toml").read_text(encoding="utf-8"))


def load_study(name: str) -> Study:
    """A catalogue study, a study's folder, or "ACCESSION:class column[:person column]", with its classes."""
    from rankwise.expression.loading import read_samples  # which finds its files through this module

    return read_samples(name).study()


def look_up(text: str) -> tuple[str, dict[str, Any]]:
    """The proper spelling of a name, and what is known of it."""
    name, *columns = (part.strip() for part in text.split(":"))
    name = name.rstrip("/").removeprefix("microarray/")
    name = next((known for known in catalogue() if casefold(known) == casefold(name)), name)
    entry = dict(catalogue().get(name, {}))
    if geo.is_accession(name):
        name = entry["accession"] = name.upper()
    elif not entry:
        entry = {"folder": name if "/" in name else f"microarray/{name}"}
        is_inside = name.isprintable() and not Path(name).anchor and ".." not in name
        if not (is_inside and _study_files(entry)):
            hint = did_you_mean(name, [*catalogue(), *cohort_names()])
            raise ValueError(
                f"No file or data set is called {name!r}.{hint} "
                f"Give a GEO accession, a study's folder in {data_folders()[0]}, or one of "
                f"{listing(catalogue(), limit=50)}."
            )
    if columns:
        entry = {key: entry[key] for key in entry.keys() - {"classes", "title"}} | {"field": columns[0]}
    if columns[1:]:
        entry["person"] = {"field": columns[1], "asked": True}
    return ":".join([name, *columns]), entry


def at_hand(name: str) -> bool:
    """Whether the data set can be loaded with no download."""
    name, entry = look_up(name)
    if "accession" in entry:
        return geo.find_file(entry["accession"]) is not None
    downloads = _downloads(name, entry)
    return bool(_study_files(entry) or (downloads and all(map(find, downloads))))


def files(name: str) -> list[Path]:
    """The files of a data set, downloaded if need be. FileNotFoundError says how to get them."""
    name, entry = look_up(name)
    if "accession" in entry:
        return [geo.locate(entry["accession"])]
    found = _study_files(entry)
    if found:
        return found
    for place, sha256 in _downloads(name, entry).items():
        path = find(place)
        if not path or (is_cached(path) and checksum(path) != sha256):
            path = download(entry["address"] + Path(place).name, place, sha256)
        found.append(path)
    if not found:
        raise FileNotFoundError(
            f"The study {name} is not at hand. Download it from {entry['address']} and put it in "
            f"{data_folders()[0] / entry['folder']} as expression.csv.gz (a row a probe, a column a "
            "sample) and samples.csv (columns sample and class)."
        )
    return found


def fetch(name: str) -> list[Path]:
    """Make a data set available offline, with GEO's gene symbols. A damaged download is replaced."""
    found = []
    for one in expand([name]):
        found += files(one)
        if "accession" in look_up(one)[1]:
            found += geo.fetch_annotations(found[-1])
    return found


def fetch_all(names: Iterable[str], tell: Callable[[str], None]) -> None:
    """Carry on past a data set that fails, and list those at the end."""
    failures = []
    for name in expand(names):
        try:
            tell("\n".join(map(str, fetch(name))))
        except (ValueError, OSError) as error:
            failures.append(f"{name}: {error}")
    if failures:
        raise OSError("\n".join(["These could not be fetched.", *failures]))


def expand(names: Iterable[str]) -> list[str]:
    """Spell out "paper" (the EvoTSP paper's eight), "published" (what the published reports can download)
    and "auto" (the bundled and classic studies at hand). Other names stay as they are."""
    expanded: list[str] = []
    for name in names:
        if casefold(name) == "paper":
            expanded += _paper_entries()
        elif casefold(name) == "published":
            expanded += [
                one for one, entry in catalogue().items() if "files" in entry or "published" in entry
            ]
        elif casefold(name) == "auto":
            expanded += [one for one, entry in catalogue().items() if "folder" in entry and at_hand(one)]
        else:
            expanded.append(name)
    return list(dict.fromkeys(expanded))


def study_names(names: Iterable[str]) -> list[str]:
    """As `expand`, with each name checked and spelt properly."""
    return list(dict.fromkeys(look_up(name)[0] for name in expand(names)))


def cohort_names(task: str = "") -> list[str]:
    """The cohorts at hand, of one task or of all, as "cohorts/TASK/COHORT"."""
    pattern = f"cohorts/{glob.escape(task) or '*'}/*/samples.csv"
    found = (path.parent.relative_to(folder) for folder in data_folders() for path in folder.glob(pattern))
    return sorted({path.as_posix() for path in found})


def paper_studies() -> pd.DataFrame:
    """The EvoTSP paper's Table 1: the features and samples of each study."""
    rows = {name: {"title": entry["title"], **entry["paper"]} for name, entry in _paper_entries().items()}
    return pd.DataFrame.from_dict(rows, orient="index").drop(columns="scores").rename_axis("study")


def paper_results() -> pd.DataFrame:
    """The EvoTSP paper's Table 2, a row a study and method."""
    rows = [
        (name, method, *scores, entry["paper"]["features"])
        for name, entry in _paper_entries().items()
        for method, scores in entry["paper"]["scores"].items()
    ]
    columns = ["study", "method", "accuracy", "deviation", "genes", "features"]
    return pd.DataFrame(rows, columns=columns).set_index(["study", "method"])


def later_results() -> pd.DataFrame:
    """Balanced accuracy in percent in the first author's later benchmark, a row a study."""
    rows = {name: entry["later"] for name, entry in _paper_entries().items()}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(index="study", columns="method")


def _paper_entries() -> dict[str, dict[str, Any]]:
    return {name: entry for name, entry in catalogue().items() if "paper" in entry}


def _study_files(entry: dict[str, Any]) -> list[Path]:
    """The files of a study's folder, or none if it is not at hand."""
    for folder in data_folders() if "folder" in entry else ():
        paths = [folder / entry["folder"] / file for file in STUDY_FILES]
        if all(map(Path.is_file, paths)):
            return paths
    return []


def _downloads(name: str, entry: dict[str, Any]) -> dict[str, str]:
    """Where each of an entry's files lies in a data folder, and its checksum."""
    folder = "rdata" if "folder" in entry else name
    return {f"{folder}/{file}": sha256 for file, sha256 in entry.get("files", {}).items()}
