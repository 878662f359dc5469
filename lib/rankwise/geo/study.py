"""A GEO study as two tables: the values by sample and probe, and what is known about each sample."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from rankwise.checks import listing
from rankwise.files import PathLike
from rankwise.geo.archive import (
    PLATFORM,
    choose_platform,
    find_annotation,
    is_accession,
    locate,
    whole_records,
)
from rankwise.geo.layout import Record, of_kind, platforms
from rankwise.geo.values import heading, read_symbols, read_values
from rankwise.runs import progress
from rankwise.tables.names import repeats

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
        table = b""
        for record in whole_records(find_annotation(self.platform, self.path) or self.path):
            if record.kind in ("annotation", "dataset") or record.name == self.platform:
                table = record.table or table
        symbols = read_symbols(table)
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
        if platform and not PLATFORM.fullmatch(platform):
            raise ValueError(f"`platform` must be an accession such as GPL96, but it is {platform!r}.")
        accession, _, named = str(source).strip().upper().partition("-")
        platform = platform or named
        path = locate(f"{accession}-{platform}")
    records = whole_records(path)
    try:
        return _study(path, records, platform)
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None


def _study(path: Path, records: list[Record], platform: str) -> GeoStudy:
    main = next(iter(of_kind(records, "dataset") or of_kind(records, "series")), None)
    if main is None:
        raise ValueError("the file holds no series or data set. Give a GSE or GDS file")
    known = platforms(records) or main.all("platform_id")[:1]
    if (platform not in known) if platform else len(known) > 1:
        raise choose_platform(main.name, known, platform)
    platform = platform or "".join(known)
    samples = [one for one in of_kind(records, "sample") if one.first("platform_id") in (platform, "")]
    if main.kind == "dataset":
        samples = _dataset_samples(main, of_kind(records, "subset"))
    names, notes = pd.Index([sample.name for sample in samples], name="sample"), list[str]()
    if names.has_duplicates:
        raise ValueError(f"the samples {repeats(names)} appear more than once")
    if tabled := [sample for sample in samples if sample.table]:
        columns = {
            sample.name: _sample_values(sample, notes) for sample in progress(tabled, "Reading samples")
        }
        values = pd.concat(columns, axis=1, sort=False).reindex(columns=names)
    else:
        headed = {name for name in heading(main.table)[1:] if name in names or name.startswith("GSM")}
        if main.table and (odd := listing(sorted(headed ^ set(names)))):
            raise ValueError(f"the table's heading and the list of samples disagree on {odd}")
        values = read_values(main.table, list(names), notes) if headed else pd.DataFrame()
    if values.empty:
        files = listing(value for key, value in main.fields if key.startswith("supplementary_file"))
        raise ValueError(
            f"{main.name} has no table of values. They are in its supplementary files on GEO "
            f"({files or 'none is named'}). Download those, and give them as your own matrix."
        )
    expression, facts = values.T.set_axis(names), _describe(samples).reindex(names)
    return GeoStudy(main.name, main.first("title"), platform, path, expression, facts, tuple(notes[:1]))


def _dataset_samples(dataset: Record, subsets: list[Record]) -> list[Record]:
    """A data set has no sample records. Its subsets and the notes on its columns stand in for them."""
    samples, notes = [], dict(dataset.fields)
    for name in heading(dataset.table)[1:]:
        if name.upper().startswith("GSM"):
            title, _, source = (
                notes.get(f"#{name}", "").removeprefix(f"Value for {name}: ").partition("; src: ")
            )
            samples.append(Record("sample", name, [("title", title), ("source_name_ch1", source)]))
    for subset in subsets:
        members = re.findall(r"\w+", ",".join(subset.all("sample_id")))
        characteristic = f"{subset.first('type')}: {subset.first('description')}"
        for sample in samples:
            if sample.name in members:
                sample.fields.append(("characteristics_ch1", characteristic))
    return samples


def _sample_values(sample: Record, notes: list[str]) -> pd.Series:
    """Each sample of a family file has its own table, with the probes in its own order."""
    first, *others = heading(sample.table)
    columns = [name for name in others if name.upper() == "VALUE"]
    if len(columns) != 1 or first.upper() != "ID_REF":
        raise ValueError(f"the table of {sample.name} needs the columns ID_REF, first, and VALUE")
    return read_values(sample.table, columns, notes).iloc[:, 0]


def _describe(samples: list[Record]) -> pd.DataFrame:
    """A column for the key of each characteristic, and then GEO's own fields."""
    keyed: dict[str, dict[str, str]] = {}
    plain: dict[str, dict[str, str]] = {}
    spelling: dict[str, str] = {}
    for sample in samples:
        for key, value in sample.fields:
            if found := key.startswith("characteristics") and KEYED.fullmatch(value):
                key, value = found[1].strip() + " (ch2)" * key.endswith("ch2"), found[2].strip()
                key = spelling.setdefault(key.casefold(), key)
            if value:
                cells = (keyed if found else plain).setdefault(key, {})
                cells[sample.name] = f"{cells[sample.name]}; {value}" if sample.name in cells else value
    plain = {f"Sample_{key}" if key in spelling else key: cells for key, cells in plain.items()}
    return pd.DataFrame(keyed | plain, dtype=object)
