"""What a name means: an entry of data/catalogue.toml, a GEO accession, or a study's folder."""

import glob
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from rankwise import geo
from rankwise.checks import casefold, did_you_mean, listing
from rankwise.downloads import data_folders
from rankwise.files import shipped

STUDY_FILES = ("expression.csv.gz", "samples.csv")


@cache
def entries() -> dict[str, dict[str, Any]]:
    """The catalogue of named data sets.

    Returns
    -------
    dict
        The entry of each name. Every entry has a `title`. A study also has `classes`, with the number of
        samples that each should hold, and some have a `caveat`. data/catalogue.toml explains the other keys.

    Examples
    --------
    >>> from rankwise import datasets
    >>> datasets.catalogue()["ALL_lineage"]["title"]
    'B-cell and T-cell leukaemia'
    """
    return tomllib.loads((shipped("data") / "catalogue.toml").read_text(encoding="utf-8"))


def look_up(text: str) -> tuple[str, dict[str, Any]]:
    """The proper spelling of "NAME[:class column[:person column]]", and its entry."""
    name, *columns = map(str.strip, text.split(":"))
    name = name.rstrip("/").removeprefix("microarray/")
    name = {casefold(known): known for known in entries()}.get(casefold(name), name)
    entry = dict(entries().get(name, {}))
    if geo.is_accession(name):
        name = entry["accession"] = name.upper()
    elif not entry:
        entry = {"folder": name if "/" in name else f"microarray/{name}"}
        is_inside = name.isprintable() and not Path(name).anchor and ".." not in name
        if not (is_inside and folder_files(entry)):
            hint = did_you_mean(name, [*entries(), *cohort_names()])
            raise ValueError(
                f"No file or data set is called {name!r}.{hint} Give a GEO accession, the name of a study's "
                f"folder in {data_folders()[0]}, or one of {listing(entries(), limit=50)}."
            )
    if columns:
        entry = {key: entry[key] for key in entry.keys() - {"classes", "title"}} | {"field": columns[0]}
    if columns[1:]:
        entry["person"] = {"field": columns[1], "asked": True}
    return ":".join([name, *columns]), entry


def folder_files(entry: dict[str, Any]) -> list[Path]:
    """The files of a study's folder, or none if the folder is not on this machine."""
    for folder in data_folders() if "folder" in entry else ():
        paths = [folder / entry["folder"] / file for file in STUDY_FILES]
        if all(map(Path.is_file, paths)):
            return paths
    return []


def cohort_names(task: str = "") -> list[str]:
    """The cohorts that are on this machine.

    Parameters
    ----------
    task : str
        A folder under `cohorts` in RANKWISE_DATA. By default, every task is listed.

    Returns
    -------
    list of str
        Names of the form "cohorts/TASK/COHORT", which `load_study` accepts.

    Examples
    --------
    >>> cohort_names("a task that we do not have")
    []
    """
    pattern = f"cohorts/{glob.escape(task) or '*'}/*/samples.csv"
    return sorted({"/".join(path.parts[-4:-1]) for folder in data_folders() for path in folder.glob(pattern)})
