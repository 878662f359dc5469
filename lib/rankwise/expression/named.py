"""Studies that have a name or a fixed layout: the catalogue's, GEO's, and a study's folder."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rankwise import catalogue, geo, tables
from rankwise.expression.matrices import read_matrix
from rankwise.expression.samples import Samples
from rankwise.expression.sheets import join_sheet
from rankwise.files import PathLike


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
            found = Samples(name, expression, facts.replace(entry.get("spelt_out", {})), pd.Series(), [file])
    else:
        raise ValueError(f"{name} is ToxPi data, not an expression study. datasets.files finds its files.")
    return replace(found, name=name, entry=found.entry | entry)


def read_geo(source: PathLike, platform: str) -> Samples:
    """Read a GEO accession or file."""
    study = geo.read_geo(source, platform)
    # A catalogue study keeps its classes, people and caveat when it is given as a file.
    entry = {"title": study.title, "credit": f"NCBI GEO, {study.accession}"}
    if isinstance(source, Path):
        entry |= catalogue.entries().get(study.accession, {})
    notes = study.notes
    if study.symbols.empty:
        notes += (f"No gene symbols were found for {study.platform}, so genes are named by their probes.",)
    return Samples(
        study.accession, study.expression, study.samples, study.symbols, [study.path], notes, entry
    )


def read_folder(folder: Path) -> Samples:
    """Read a study's folder. Its samples keep the order of samples.csv."""
    matrix, sheet = map(folder.joinpath, catalogue.STUDY_FILES)
    found = join_sheet(read_matrix(matrix, sheet), sheet, in_its_order=True)
    facts = found.facts.assign(**found.facts.filter(regex=r"^fold_\d+$").apply(pd.to_numeric))
    symbols, listed = found.symbols, folder / "symbols.csv"
    if listed.is_file():
        symbols = tables.read(listed).texts(["probe", "symbol"]).set_index("probe")["symbol"]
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
    rows = frame.index.astype(int) + (frame.index[0] == 0)
    return (
        frame.set_axis(rows.map("S{:03}".format))
        .rename(columns=str)
        .rename_axis(index="sample", columns="probe")
    )
