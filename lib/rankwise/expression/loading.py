"""Tell what kind of source a name or path is, and read it."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rankwise import datasets, geo, tables
from rankwise.checks import listing
from rankwise.expression.matrices import join_sheet, read_own_table
from rankwise.expression.samples import Samples
from rankwise.files import PathLike
from rankwise.tables.source import blocks

_GEO_START = re.compile(rb"\W{0,9}(!series_|\^(database|dataset|series))", re.IGNORECASE)


def read_samples(
    source: PathLike,
    sheet: PathLike = "",
    *,
    platform: str = "",
    not_genes: Collection[str] = (),
    genes: Collection[str] = (),
) -> Samples:
    """Read a named study, a study's folder, a GEO accession or file, or a CSV, TSV, GCT or Excel table.

    `sheet` is a table about the samples, joined by name. `not_genes` names the rows or columns of a table
    that hold numbers but are no genes. A table is turned so that the sheet's samples are its rows, or
    else so that any `genes` are its columns, or else so that its classes are a column.
    """
    path, _ = tables.split_worksheet(source)
    if path.is_file() and _GEO_START.match(next(blocks(path), b"")):
        found = _read_geo(path, platform)
    elif path.is_file() or (path.suffix and ":" not in path.name and not path.is_dir()):
        found = read_own_table(source, sheet, not_genes, genes)
    elif all((path / file).is_file() for file in datasets.STUDY_FILES):
        found = _read_folder(path)
    else:
        found = _read_named(str(source).strip(), platform)
    if "caveat" in found.entry:
        found = replace(found, notes=(*found.notes, found.entry["caveat"]))
    if sheet:
        found = join_sheet(found, sheet)
    return _without_infinities(found)


def _read_named(text: str, platform: str) -> Samples:
    name, entry = datasets.look_up(text)
    if "accession" in entry:
        found = _read_geo(entry["accession"], platform)
    elif "folder" in entry:
        file = datasets.files(name)[0]
        found = _read_rdata(file, entry) if file.suffix == ".RData" else _read_folder(file.parent)
    else:
        raise ValueError(f"{name} is ToxPi data, not an expression study; datasets.files finds it")
    return replace(found, name=name, entry=found.entry | entry)


def _read_geo(source: PathLike, platform: str) -> Samples:
    study = geo.read_geo(source, platform or None)
    # A catalogue study keeps its classes, people and caveat when it is given as a file.
    entry = {"title": study.title, "credit": f"NCBI GEO, {study.accession}"}
    entry |= datasets.catalogue().get(study.accession, {}) if isinstance(source, Path) else {}
    notes = study.notes
    if study.symbols.empty:
        notes += (f"No gene symbols are at hand for {study.platform}, so genes go by their probes.",)
    contents = study.expression, study.samples, study.symbols
    return Samples(study.accession, *contents, [study.path], notes, entry)


def _read_folder(folder: Path) -> Samples:
    matrix, sheet = (folder / file for file in datasets.STUDY_FILES)
    found = join_sheet(read_own_table(matrix, sheet, state_shape=False), sheet, in_its_order=True)
    facts, symbols = found.facts, found.symbols
    facts = facts.assign(**{name: pd.to_numeric(facts[name]) for name in facts.filter(regex=r"^fold_\d+$")})
    if (folder / "symbols.csv").is_file():
        symbols = tables.read(folder / "symbols.csv").texts(["probe", "symbol"]).set_index("probe")["symbol"]
    entry = {"folder": folder.name} | ({"person": {"field": "group"}} if "group" in facts else {})
    return replace(found, name=folder.name, facts=facts, symbols=symbols, entry=entry)


def _read_rdata(path: Path, entry: dict) -> Samples:
    """A file of the R package datamicroarray holds a list of `x`, samples by probes, and `y`, the classes."""
    import rdata  # slow to import

    objects = rdata.read_rda(path, default_encoding="utf-8")
    expression, classes = _r_matrix(objects[path.stem]["x"]), map(str, objects[path.stem]["y"])
    spelt_out = entry.get("spelt_out", {})
    facts = pd.DataFrame({"class": [spelt_out.get(label, label) for label in classes]}, expression.index)
    if f"{path.stem}_train" in objects:
        training = _r_matrix(objects[f"{path.stem}_train"]["x"])
        facts["split"] = np.where(facts.index.isin(training.index), "train", "test")
    return Samples(path.stem, expression, facts, pd.Series(dtype=str), [path])


def _r_matrix(x: Any) -> pd.DataFrame:
    """R's data frame, or its matrix, which arrives as an xarray. Samples are named after their row."""
    frame = x if isinstance(x, pd.DataFrame) else x.to_pandas()
    rows = frame.index + 1 if frame.index[0] == 0 else frame.index  # R counts unnamed rows from 1
    samples = pd.Index([f"S{int(row):03}" for row in rows], name="sample")
    return pd.DataFrame(frame.to_numpy(float), samples, pd.Index(map(str, frame.columns), name="probe"))


def _without_infinities(found: Samples) -> Samples:
    """Whether "not detected" is low or high depends on the scale: a qPCR cycle number runs backwards."""
    infinite = np.isinf(found.expression.to_numpy())
    if not infinite.any():
        return found
    samples = found.expression.index[infinite.any(axis=1)]
    note = f"{infinite.sum():,} values such as ND, <LOD or -Inf count as gaps, in {listing(samples)}."
    return replace(found, expression=found.expression.mask(infinite), notes=(*found.notes, note))
