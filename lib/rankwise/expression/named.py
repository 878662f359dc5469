"""Studies that have a name or a fixed layout: the catalogue's, GEO's, and a study's folder."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rankwise import catalogue, geo, tables
from rankwise.expression.matrices import join_sheet, read_own_table
from rankwise.expression.samples import Samples
from rankwise.files import PathLike

NO_SYMBOLS = pd.Series(dtype=str)


def read_named(text: str, platform: str) -> Samples:
    """Read a study of the catalogue, a GEO accession, or a study's folder in a data folder."""
    name, entry = catalogue.look_up(text)
    if "accession" in entry:
        found = read_geo(entry["accession"], platform)
    elif entry.keys() & {"folder", "spelt_out"}:
        file = catalogue.files(name)[0]
        if file.name in catalogue.STUDY_FILES:
            found = read_folder(file.parent)
        else:
            expression, facts = _read_arff(file) if file.suffix == ".arff" else _read_rdata(file)
            found = Samples(name, expression, facts.replace(entry.get("spelt_out", {})), NO_SYMBOLS, [file])
    else:
        raise ValueError(f"{name} is ToxPi data, not an expression study. datasets.files finds its files.")
    return replace(found, name=name, entry=found.entry | entry)


def read_geo(source: PathLike, platform: str) -> Samples:
    study = geo.read_geo(source, platform or None)
    # A catalogue study keeps its classes, people and caveat when it is given as a file.
    entry = {"title": study.title, "credit": f"NCBI GEO, {study.accession}"}
    entry |= catalogue.entries().get(study.accession, {}) if isinstance(source, Path) else {}
    notes = study.notes
    if study.symbols.empty:
        notes += (f"No gene symbols were found for {study.platform}, so genes are named by their probes.",)
    contents = study.expression, study.samples, study.symbols
    return Samples(study.accession, *contents, [study.path], notes, entry)


def read_folder(folder: Path) -> Samples:
    matrix, sheet = (folder / file for file in catalogue.STUDY_FILES)
    found = join_sheet(read_own_table(matrix, sheet, state_shape=False), sheet, in_its_order=True)
    facts, symbols = found.facts, found.symbols
    facts = facts.assign(**{name: pd.to_numeric(facts[name]) for name in facts.filter(regex=r"^fold_\d+$")})
    if (folder / "symbols.csv").is_file():
        symbols = tables.read(folder / "symbols.csv").texts(["probe", "symbol"]).set_index("probe")["symbol"]
    entry = {"folder": folder.name} | ({"person": {"field": "group"}} if "group" in facts else {})
    return replace(found, name=folder.name, facts=facts, symbols=symbols, entry=entry)


def _read_arff(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The values and the classes of an ARFF file. It does not name its samples."""
    from scipy.io import arff  # slow to import

    try:
        with path.open(encoding="utf-8-sig") as file:
            table = _numbered(pd.DataFrame(arff.loadarff(file)[0]))
        return table, table.pop("class").str.decode("ascii").to_frame()
    except (arff.ArffError, ValueError, LookupError, StopIteration):
        raise ValueError(
            f"{path.name} is cut short or damaged. Delete it, and it will be downloaded."
        ) from None


def _read_rdata(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A file of the R package datamicroarray holds a list of `x`, samples by probes, and `y`, the classes."""
    import rdata  # slow to import

    objects = rdata.read_rda(path, default_encoding="utf-8")
    expression = _numbered(objects[path.stem]["x"]).astype(float)
    facts = pd.DataFrame({"class": map(str, objects[path.stem]["y"])}, expression.index)
    if f"{path.stem}_train" in objects:
        training = _numbered(objects[f"{path.stem}_train"]["x"])
        facts["split"] = np.where(facts.index.isin(training.index), "train", "test")
    return expression, facts


def _numbered(x: Any) -> pd.DataFrame:
    """Name the samples after their rows, counting from 1. R's matrix arrives as an xarray."""
    frame = x if isinstance(x, pd.DataFrame) else x.to_pandas()
    rows = frame.index + 1 if frame.index[0] == 0 else frame.index
    samples = pd.Index([f"S{int(row):03}" for row in rows], name="sample")
    return frame.set_axis(samples).rename(columns=str).rename_axis(columns="probe")
