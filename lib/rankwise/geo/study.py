"""A GEO study as two tables: the values by sample and probe, and what is known about each sample."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from rankwise.checks import about, listing, repeats
from rankwise.files import PathLike
from rankwise.geo.archive import (
    choose_platform,
    find_annotation,
    is_accession,
    locate,
    read_whole,
)
from rankwise.geo.layout import GeoFile, heading
from rankwise.geo.values import read_symbols, read_values
from rankwise.runs import progress

# "key: value". Without a space after the colon, age:45 has a key, but 10:30 and http://host have none.
KEYED = re.compile(r"(?s)(.+?(?=:(?:\s|$))|[^\W\d][^:]*(?=:(?!//))):(.*)")


@dataclass
class GeoStudy:
    """A study as `read_geo` gives it.

    Attributes
    ----------
    accession, title, platform : str
        What GEO calls the study and its platform.
    path : Path
        The file that was read.
    expression : DataFrame
        One row per sample and one column per probe, with NaN for a gap. A blank probe name becomes
        "(blank)", and repeats become "name#2", "name#3" and so on.
    samples : DataFrame
        Text about each sample: a column for each characteristic or subset, and then GEO's fields. The keys
        of channel 2 end in " (ch2)", and the values of a repeated key are joined by "; ". A value with no key
        is under "characteristics_ch1". If a characteristic has the name of one of GEO's fields, such as
        "status", GEO's field becomes "Sample_status".
    symbols : Series
        The gene symbol of each probe that has one.
    notes : tuple of str
        Sentences that say what was renamed.

    Examples
    --------
    >>> GeoStudy("GSE1", "A title", "GPL1", Path("GSE1.txt"), pd.DataFrame(), pd.DataFrame()).platform
    'GPL1'
    """

    accession: str
    title: str
    platform: str
    path: Path
    expression: pd.DataFrame = field(repr=False)
    samples: pd.DataFrame = field(repr=False)
    notes: tuple[str, ...] = ()

    @cached_property
    def symbols(self) -> pd.Series:
        """The gene symbol of each probe: from the platform's annotation or else from this file."""
        tables = read_whole(find_annotation(self.platform, self.path) or self.path).tables
        # The record of an annotation has no name.
        symbols = read_symbols(tables.get(self.platform) or tables.get(self.accession) or tables.get("", b""))
        return symbols[symbols.index.isin(self.expression.columns)]


def read_geo(source: PathLike, platform: str | None = None) -> GeoStudy:
    r"""Read a series matrix, a GDS SOFT file or a family SOFT file, which may be gzipped.

    The samples of a family file are joined by probe. A file that is cut short or damaged is refused.

    Parameters
    ----------
    source
        A path or an accession. An accession is looked for in RANKWISE_DATA and in the cache before it is
        downloaded.
    platform
        The platform to read, for a series that has several. It can also be given as in "GSE14520-GPL571".

    Returns
    -------
    GeoStudy

    Examples
    --------
    >>> lines = ["!Series_geo_accession\tGSE1", "!Sample_characteristics_ch1\tsex: f\tsex: m"]
    >>> table = ["!series_matrix_table_begin", "ID_REF\tGSM1\tGSM2", "p1\t7.5\t8", "!series_matrix_table_end"]
    >>> _ = Path("matrix.txt").write_text("\n".join(lines + table))
    >>> study = read_geo("matrix.txt")
    >>> study.expression["p1"].to_dict(), study.samples["sex"].tolist()
    ({'GSM1': 7.5, 'GSM2': 8.0}, ['f', 'm'])
    """
    platform, path = (platform or "").strip().upper(), Path(source).expanduser()
    if not path.is_file():
        if not is_accession(str(source)):
            raise FileNotFoundError(
                f"{source} is neither a file nor a GEO accession such as GSE10072 or GDS507"
            )
        accession, _, named = str(source).strip().upper().partition("-")
        platform = platform or named
        path = locate(f"{accession}-{platform}")
    with about(path.name):
        return _study(path, read_whole(path), platform)


def _study(path: Path, file: GeoFile, platform: str) -> GeoStudy:
    accession = next(iter(file.values("^dataset", "^series")), None)
    if accession is None:
        raise ValueError("the file holds no series or data set. Give a GSE or GDS file")
    known = file.platforms() or file.values("!series_platform_id")[:1]
    if (platform not in known) if platform else len(known) > 1:
        raise choose_platform(accession, known, platform)
    platform, table = platform or "".join(known), file.tables.get(accession, b"")
    headed = heading(table)[1:]
    if file.fields["^dataset"]:
        _add_samples(file, [name for name in headed if name.upper().startswith("GSM")])
    others = {name for name, measured_on in file.fields["!sample_platform_id"] if measured_on != platform}
    names = pd.Index([name for name in file.values("^sample") if name not in others], name="sample")
    if names.has_duplicates:
        raise ValueError(f"the samples {repeats(names)} appear more than once")
    values, notes = pd.DataFrame(), list[str]()
    if tabled := [name for name in names if name in file.tables]:
        columns = {name: _sample_values(file, name, notes) for name in progress(tabled, "Reading samples")}
        values = pd.concat(columns, axis=1, sort=False).reindex(columns=names)
    elif table and len(names):
        listed = {name for name in headed if name in names or name.startswith("GSM")}
        if odd := listing(sorted(listed.symmetric_difference(names))):
            raise ValueError(f"the table's heading and the list of samples disagree on {odd}")
        values = read_values(table, list(names), notes)
    if values.empty:
        files = listing(file.values("!series_supplementary_file")) or "none is named"
        raise ValueError(
            f"{accession} has no table of values. They are in its supplementary files on GEO ({files}). "
            "Download those, and give them as your own matrix."
        )
    title = " ".join(file.values("!dataset_title", "!series_title"))
    facts = _describe(file).reindex(names).dropna(axis=1, how="all")
    return GeoStudy(accession, title, platform, path, values.T.set_axis(names), facts, tuple(notes[:1]))


def _add_samples(dataset: GeoFile, samples: list[str]) -> None:
    """A data set has no sample records. Its subsets and the notes on its columns stand in for them."""
    fields = dataset.fields
    for name in samples:
        note = "".join(dataset.values(f"#{name.lower()}"))
        title, _, source = note.removeprefix(f"Value for {name}: ").partition("; src: ")
        for key, value in ("^sample", name), ("!sample_title", title), ("!sample_source_name_ch1", source):
            fields[key].append((name, value))
    kinds, labels = dict(fields["!subset_type"]), dict(fields["!subset_description"])
    for subset, members in fields["!subset_sample_id"]:
        for name in re.findall(r"\w+", members):
            characteristic = f"{kinds.get(subset, '')}: {labels.get(subset, '')}"
            fields["!sample_characteristics_ch1"].append((name, characteristic))


def _sample_values(file: GeoFile, sample: str, notes: list[str]) -> pd.Series:
    """Each sample of a family file has its own table, with the probes in its own order."""
    first, *others = heading(file.tables[sample])
    columns = [name for name in others if name.upper() == "VALUE"]
    if len(columns) != 1 or first.upper() != "ID_REF":
        raise ValueError(f"the table of {sample} needs the columns ID_REF, first, and VALUE")
    return read_values(file.tables[sample], columns, notes).iloc[:, 0]


def _describe(file: GeoFile) -> pd.DataFrame:
    """A column for the key of each characteristic, and then GEO's own fields."""
    keyed: dict[str, dict[str, str]] = {}
    plain: dict[str, dict[str, str]] = {}
    spelling: dict[str, str] = {}
    for geo_key, entries in file.fields.items():
        for sample, value in entries if geo_key.startswith("!sample_") else ():
            key = geo_key.removeprefix("!sample_")
            if found := key.startswith("characteristics") and KEYED.fullmatch(value):
                key, value = found[1].strip() + (" (ch2)" if key.endswith("ch2") else ""), found[2].strip()
                key = spelling.setdefault(key.casefold(), key)
            if value:
                cells = (keyed if found else plain).setdefault(key, {})
                cells[sample] = f"{cells[sample]}; {value}" if sample in cells else value
    plain = {f"Sample_{key}" if key in spelling else key: cells for key, cells in plain.items()}
    return pd.DataFrame(keyed | plain, dtype=object)
