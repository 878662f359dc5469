"""A data set's files: looked for in RANKWISE_DATA, then in the user's cache, and then downloaded."""

from collections.abc import Callable, Iterable
from pathlib import Path

from rankwise import geo
from rankwise.catalogue.names import entries, folder_files, look_up
from rankwise.checks import casefold
from rankwise.downloads import data_folders, download, find, is_cached


def at_hand(name: str) -> bool:
    """Whether a data set can be loaded without a download.

    Parameters
    ----------
    name : str
        A name as for `load_study`, or the name of a ToxPi data set.

    Examples
    --------
    >>> at_hand("ALL")
    True
    """
    entry = look_up(name)[1]
    if "accession" in entry:
        return bool(geo.find_file(entry["accession"]))
    return bool(folder_files(entry)) or ("files" in entry and all(map(find, entry["files"])))


def files(name: str) -> list[Path]:
    """The files of a data set, which are downloaded if they are not on this machine.

    A download times out after 30 seconds of silence. It is tried again up to three times if the server is
    busy or the file arrives damaged, but not if the server's certificate cannot be verified. A file enters
    the cache only when it is whole. A damaged file in the cache is replaced, and one in RANKWISE_DATA is
    never touched. To use a mirror of GEO, set RANKWISE_GEO_URL to its address.

    Parameters
    ----------
    name : str
        A name as for `load_study`, or one of the ToxPi data sets "uvcb", "pvi" and "skin".

    Returns
    -------
    list of Path

    Raises
    ------
    FileNotFoundError
        If the files cannot be had. The message gives their address and the folder to put them in.

    Examples
    --------
    >>> [path.name for path in files("ALL")]
    ['expression.csv.gz', 'samples.csv']
    """
    name, entry = look_up(name)
    if "accession" in entry:
        return [geo.locate(entry["accession"])]
    found = folder_files(entry) or [
        _file(entry["address"], place, sha256) for place, sha256 in entry.get("files", {}).items()
    ]
    if not found:
        raise FileNotFoundError(
            f"The study {name} is not on this machine. Download it from {entry['address']} and put it in "
            f"{data_folders()[0] / entry['folder']} as expression.csv.gz (one row per probe and one column "
            "per sample) and samples.csv (with the columns sample and class)."
        )
    return found


def _file(address: str, place: str, sha256: str) -> Path:
    """The user's copy as it is, or else our download, whose checksum is tested on every use."""
    path = find(place)
    return path if path and not is_cached(path) else download(address + Path(place).name, place, sha256)


def fetch(name: str) -> list[Path]:
    """Download a data set for use offline, with the gene symbols of a GEO study.

    Parameters
    ----------
    name : str
        A name as for `files`, or the name of a collection as for `expand`.

    Returns
    -------
    list of Path
        The files, wherever they were found.

    Examples
    --------
    >>> len(fetch("ALL"))
    2
    """
    found = []
    for member in expand([name]):
        found += files(member)
        if "accession" in look_up(member)[1]:
            found += geo.fetch_annotations(found[-1])
    return found


def fetch_all(names: Iterable[str], tell: Callable[[str], None]) -> None:
    """Fetch each data set and `tell` its paths. Those that fail are listed in one error at the end."""
    failures = []
    for name in expand(names):
        try:
            tell("\n".join(map(str, fetch(name))))
        except (ValueError, OSError) as error:
            failures.append(f"{name}: {error}")
    if failures:
        raise OSError("\n".join(["These data sets could not be fetched.", *failures]))


def expand(names: Iterable[str]) -> list[str]:
    """Replace the name of each collection with the names of its data sets.

    Parameters
    ----------
    names : list of str
        The collections are "paper" (the EvoTSP paper's eight GEO studies), "paper_subsets" (their samples on
        1,000 probes, which flatter every method), "published" (what the published reports use and can
        download) and "auto" (the bundled and classic studies that are on this machine).

    Returns
    -------
    list of str
        Each name once. Names that are not collections stay as they are.

    Examples
    --------
    >>> expand(["ALL", "paper"])
    ['ALL', 'GDS2771', 'GSE10072', ..., 'GSE6613']
    """
    expanded: list[str] = []
    for name in names:
        collection = casefold(name)
        members = [one for one, entry in entries().items() if collection in entry.get("collections", ())]
        expanded += filter(at_hand, members) if collection == "auto" else members or [name]
    return list(dict.fromkeys(expanded))


def study_names(names: Iterable[str]) -> list[str]:
    """Expand collections as `expand` does, and check the spelling of each name.

    Parameters
    ----------
    names : list of str
        Names of studies or of collections. An unknown name raises ValueError.

    Returns
    -------
    list of str

    Examples
    --------
    >>> study_names(["all", "gse10072"])
    ['ALL', 'GSE10072']
    """
    return list(dict.fromkeys(look_up(name)[0] for name in expand(names)))
