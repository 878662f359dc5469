"""Studies that have a name or a fixed layout: the catalogue's, GEO's, and a study's folder."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rankwise import datasets, geo, tables
from rankwise.expression.matrices import join_sheet, read_own_table
from rankwise.expression.samples import Samples
from rankwise.files import PathLike


def read_named(text: str, platform: str) -> Samples:
    name, entry = datasets.look_up(text)
    if "accession" in entry:
        found = read_geo(entry["accession"], platform)
    elif "folder" in entry:
        file = datasets.files(name)[0]
        found = _read_rdata(file, entry) if file.suffix == ".RData" else read_folder(file.parent)
    else:
        raise ValueError(f"{name} is ToxPi data, not an expression study; datasets.files finds it")
    return replace(found, name=name, entry=found.entry | entry)


def read_geo(source: PathLike, platform: str) -> Samples:
    study = geo.read_geo(source, platform or None)
    # A catalogue study keeps its classes, people and caveat when it is given as a file.
    entry = {"title": study.title, "credit": f"NCBI GEO, {study.accession}"}
    entry |= datasets.catalogue().get(study.accession, {}) if isinstance(source, Path) else {}
    notes = study.notes
    if study.symbols.empty:
        notes += (f"No gene symbols are at hand for {study.platform}, so genes go by their probes.",)
    contents = study.expression, study.samples, study.symbols
    return Samples(study.accession, *contents, [study.path], notes, entry)


def read_folder(folder: Path) -> Samples:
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
