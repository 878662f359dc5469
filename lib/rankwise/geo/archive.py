"""From an accession to a file: GEO's folder layout, on this machine or on its server."""

import os
import re
import warnings
from pathlib import Path

from rankwise.checks import about, listing
from rankwise.downloads import DownloadError, NotOnServer, download, find, is_cached, request
from rankwise.geo.layout import GeoFile, read_file

PLATFORM = re.compile("GPL[0-9]+")
SERVED = re.compile(r"(GDS\d+\.soft|GPL\d+\.annot|GSE\d+(-GPL\d+)?_series_matrix\.txt)\.gz")
FOLDERS = {"GDS": "datasets/{}/{}/soft/", "GSE": "series/{}/{}/matrix/", "GPL": "platforms/{}/{}/annot/"}


def is_accession(name: str) -> bool:
    """Whether a name is a data set (GDS507), a series (GSE10072) or a part of one (GSE14520-GPL571)."""
    return bool(re.fullmatch("(GDS|GSE)[0-9]+(-GPL[0-9]+)?", name.strip().upper()))


def find_file(name: str) -> Path | None:
    """The file of an accession in upper case, such as GSE14520-GPL571, if it is on this machine."""
    accession, _, platform = name.partition("-")
    endings = [f"-{platform}_series_matrix.txt", ".soft", "_full.soft", "_series_matrix.txt", "_family.soft"]
    return find(*(f"geo/{accession}{ending}{zipped}" for ending in endings for zipped in (".gz", "")))


def locate(name: str) -> Path:
    """The same file, which is downloaded with its platform's gene symbols if it is not on this machine."""
    if path := find_file(name):
        return path
    accession, _, platform = name.partition("-")
    if not platform and (part := find(f"geo/{accession}-GPL*_series_matrix.txt*")):
        raise choose_platform(accession, read_whole(part).values("!series_platform_id"))
    path = _download(f"{accession}.soft.gz") if "GDS" in accession else _download_series(accession, platform)
    fetch_annotations(path)
    return path


def read_whole(path: Path) -> GeoFile:
    """Read a file. A download of ours that is cut or damaged is replaced first."""
    try:
        with about(path.name):
            return read_file(path)
    except ValueError:
        if not (is_cached(path) and SERVED.fullmatch(path.name)):
            raise
    return read_file(_download(path.name, ending=".new").replace(path))


def choose_platform(accession: str, known: list[str], asked: str = "") -> ValueError:
    fault = f"has no platform {asked}" if asked else "has several platforms"
    advice = "Set `platform`, or add it to the name after a hyphen, as in GSE14520-GPL571."
    return ValueError(f"{accession} {fault}. Choose from {listing(known, 50)}. {advice}")


def find_annotation(platform: str, beside: Path) -> Path | None:
    """A platform's annotation, if it lies beside a study's file or in a data folder."""
    if not PLATFORM.fullmatch(platform):
        return None
    names = [f"{platform}.annot.gz", f"{platform}.annot"]
    near = next(filter(Path.is_file, map(beside.with_name, names)), None)
    return near or find(*map("geo/{}".format, names))


def fetch_annotations(path: Path) -> list[Path]:
    """The annotations of a file's platforms. A study can be used without them, so a failure only warns."""
    file = read_whole(path)
    if file.fields["^platform"]:  # a family file carries its own
        return []
    found = []
    for platform in filter(PLATFORM.fullmatch, file.platforms()):
        try:
            annotation = find_annotation(platform, path) or _download(f"{platform}.annot.gz")
            read_whole(annotation)
            found.append(annotation)
        except NotOnServer:  # GEO annotates only some platforms
            pass
        except DownloadError as error:
            warnings.warn(f"No gene symbols were found for {platform}. {error}", stacklevel=2)
    return found


def _address(name: str) -> str:
    """The folder on GEO's server that holds an accession, or a file whose name starts with one."""
    accession = re.split("[-_.]", name)[0]
    base = os.environ.get("RANKWISE_GEO_URL") or "https://ftp.ncbi.nlm.nih.gov/geo"
    thousand = re.sub("[0-9]{1,3}$", "nnn", accession)
    return base.rstrip("/") + "/" + FOLDERS[accession[:3]].format(thousand, accession)


def _download(file: str, ending: str = "") -> Path:
    return download(_address(file) + file, f"geo/{file}{ending}", check=read_file)


def _download_series(accession: str, platform: str) -> Path:
    try:
        return _download(f"{accession}_series_matrix.txt.gz")
    except NotOnServer as absent:
        # A series with several platforms has a file for each, and only the folder's listing names them.
        try:
            known = re.findall(r"-(GPL\d+)_series_matrix", request(_address(accession)).text)
        except DownloadError:
            known = [platform] if platform else []
        if not known:
            raise absent from None
    if platform not in known:
        raise choose_platform(accession, sorted(set(known)), platform)
    return _download(f"{accession}-{platform}_series_matrix.txt.gz")
