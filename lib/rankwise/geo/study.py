"""A GEO study as two tables: values by sample and probe, and what is known of each sample."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from rankwise.checks import listing
from rankwise.files import PathLike
from rankwise.geo.archive import (
    choose_platform,
    find_annotation,
    is_accession,
    locate,
    split_accession,
    whole_records,
)
from rankwise.geo.layout import Record, of_kind, platforms
from rankwise.geo.values import heading, read_symbols, read_values
from rankwise.runs import progress
from rankwise.tables.cells import distinct_names

# "key: value". Without a space after the colon, 10:30 and http://host are values and age:45 is not.
KEYED = re.compile(r"(.+?):(?:\s|$)(.*)|([^\W\d][^:]*):(?!//)(.*)", re.DOTALL)


@dataclass
class GeoStudy:
    """`expression` is samples by probes, with NaN for gaps; `samples` has their characteristics, as text."""

    accession: str
    title: str
    platform: str
    path: Path
    expression: pd.DataFrame = field(repr=False)
    samples: pd.DataFrame = field(repr=False)
    notes: tuple[str, ...] = ()

    @cached_property
    def symbols(self) -> pd.Series:
        """Gene symbol by probe: from the platform's annotation if it is at hand, else from this file."""
        found = [pd.Series(dtype=str, name="symbol")]
        for record in whole_records(find_annotation(self.platform, self.path) or self.path):
            ours = record.kind in ("annotation", "dataset") or record.name == self.platform
            if ours and record.table is not None:
                found.append(read_symbols(record.table))
        return found[-1][found[-1].index.isin(self.expression.columns)]


def read_geo(source: PathLike, platform: str | None = None) -> GeoStudy:
    """Read a series matrix, GDS SOFT or family SOFT file, plain or gzipped, from a path or an accession.

    An accession is looked for in RANKWISE_DATA and the cache before it is downloaded. A series with several
    platforms needs `platform`.
    """
    platform = platform.strip().upper() if platform else None
    path = Path(source).expanduser()
    if not path.is_file() and is_accession(str(source)):
        accession, platform = split_accession(str(source), platform)
        path = locate(accession, platform)
    elif not path.is_file():
        raise FileNotFoundError(f"{source} is neither a file nor a GEO accession such as GSE10072 or GDS507")
    records = whole_records(path)
    try:
        return _study(path, records, platform)
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None


def _study(path: Path, records: list[Record], platform: str | None) -> GeoStudy:
    main = next(iter(of_kind(records, "dataset") or of_kind(records, "series")), None)
    if main is None:
        raise ValueError("the file holds no series or data set; give a GSE or GDS file")
    known = platforms(records) or main.all("platform_id")[:1]
    if (platform not in known) if platform else len(known) > 1:
        raise choose_platform(main.name, known, platform)
    platform = platform or "".join(known)
    samples = [one for one in of_kind(records, "sample") if one.first("platform_id") in (platform, "")]
    if main.kind == "dataset":
        samples = _dataset_samples(main, of_kind(records, "subset"))
    names = [sample.name for sample in samples]
    repeated = [name for name, n in Counter(names).items() if n > 1]
    if repeated:
        raise ValueError(f"the samples {listing(repeated)} appear more than once")
    notes: list[str] = []
    if main.table is None or any(sample.table is not None for sample in samples):
        probes, values = _join_samples(samples, notes)
    else:
        probes, values = _shared_table(main.table, names, notes)
    if not values.size:
        files = [value for key, value in main.fields if key.startswith("supplementary_file")]
        raise ValueError(
            f"{main.name} has no table of values: they are in its supplementary files on GEO"
            f"{f' ({listing(files)})' if files else ''}. Download those, and give them as your own matrix."
        )
    index = pd.Index(names, name="sample")
    expression = pd.DataFrame(values.T, index, probes.rename("probe"), copy=False)
    facts = _describe(samples, index)
    return GeoStudy(main.name, main.first("title"), platform, path, expression, facts, tuple(notes[:1]))


def _dataset_samples(dataset: Record, subsets: list[Record]) -> list[Record]:
    """A data set has no sample records: its subsets and the notes on its columns stand in for them."""
    names = heading(dataset.table or memoryview(b""))
    samples = [Record("sample", name) for name in names[1:] if name.upper().startswith("GSM")]
    members = [{name.strip() for name in ",".join(one.all("sample_id")).split(",")} for one in subsets]
    notes = dict(dataset.fields)
    for sample in samples:
        note = notes.get(f"#{sample.name}", "").removeprefix(f"Value for {sample.name}: ")
        title, _, source = note.partition("; src: ")
        sample.fields = [("title", title), ("source_name_ch1", source)] + [
            ("characteristics_ch1", f"{subset.first('type')}: {subset.first('description')}")
            for subset, inside in zip(subsets, members, strict=True)
            if sample.name in inside
        ]
    return samples


def _shared_table(table: memoryview, samples: list[str], notes: list[str]) -> tuple[pd.Index, np.ndarray]:
    names = heading(table)[1:]
    column = {name: position for position, name in enumerate(names, start=1)}
    odd = set(samples) ^ {name for name in names if name in samples or name.startswith("GSM")}
    if odd:
        raise ValueError(f"the table's heading and the list of samples disagree on {listing(sorted(odd))}")
    if not samples:
        raise ValueError("the table's heading names no sample (GSM...)")
    probes, values = read_values(table, [column[name] for name in samples])
    return pd.Index(distinct_names(probes, notes)), values


def _join_samples(samples: list[Record], notes: list[str]) -> tuple[pd.Index, np.ndarray]:
    """Each sample of a family file has its own table, in its own order; they are joined by probe."""
    probes = pd.Index([], dtype=str)
    tables, previous = {}, None
    for position, sample in enumerate(progress(samples, "Reading samples")):
        if sample.table is not None:
            names = [name.upper() for name in heading(sample.table)]
            if "VALUE" not in names[1:] or names[0] != "ID_REF":
                raise ValueError(f"the table of {sample.name} needs the columns ID_REF, first, and VALUE")
            written, values = read_values(sample.table, [names.index("VALUE")])
            if written != previous:  # most samples list their probes as the one before did
                own, previous = pd.Index(distinct_names(written, notes)), written
                rows = probes.get_indexer(own)
                is_new = rows < 0
                rows[is_new] = len(probes) + np.arange(is_new.sum())
                probes = probes.append(own[is_new])
            tables[position] = rows, values[:, 0]
    joined = np.full((len(samples), len(probes)), np.nan)
    for position, (rows, values) in tables.items():
        joined[position, rows] = values
    return probes, joined.T


def _describe(samples: list[Record], index: pd.Index) -> pd.DataFrame:
    """A column for each characteristic's key, then GEO's own fields. Values of a repeated key are joined."""
    columns: dict[tuple[bool, str], tuple[str, list[str | None]]] = {}
    for row, sample in enumerate(samples):
        for key, value in sample.fields:
            keyed = KEYED.fullmatch(value) if key.startswith("characteristics") else None
            if keyed:
                channel = " (ch2)" if key.endswith("ch2") else ""
                key, value = (keyed[1] or keyed[3]).strip() + channel, (keyed[2] or keyed[4] or "").strip()
            if value and (keyed or key[:1] != "#"):
                slot = (not keyed, key.casefold())
                if slot not in columns:
                    columns[slot] = key, [None] * len(samples)
                cells = columns[slot][1]
                cells[row] = f"{cells[row]}; {value}" if cells[row] else value
    slots = sorted(columns, key=lambda slot: slot[0])
    # A characteristic such as "status: smoker" takes the plain name from GEO's field of that name.
    names = [
        f"Sample_{key}" if own and (False, key) in columns else columns[own, key][0] for own, key in slots
    ]
    table = np.array([columns[slot][1] for slot in slots], object).reshape(len(slots), len(samples))
    return pd.DataFrame(table.T, index, names, dtype=object)
