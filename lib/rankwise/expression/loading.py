"""Tell what kind of source a name or path is, and read it."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from rankwise import catalogue, tables
from rankwise.checks import listing
from rankwise.expression.matrices import join_sheet, read_own_table
from rankwise.expression.named import read_folder, read_geo, read_named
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
        found = read_geo(path, platform)
    elif path.is_file() or (path.suffix and ":" not in path.name and not path.is_dir()):
        found = read_own_table(source, sheet, not_genes, genes)
    elif all((path / file).is_file() for file in catalogue.STUDY_FILES):
        found = read_folder(path)
    else:
        found = read_named(str(source).strip(), platform)
    if "caveat" in found.entry:
        found = replace(found, notes=(*found.notes, found.entry["caveat"]))
    if sheet:
        found = join_sheet(found, sheet)
    return _without_infinities(found)


def _without_infinities(found: Samples) -> Samples:
    """Whether "not detected" is low or high depends on the scale: a qPCR cycle number runs backwards."""
    infinite = np.isinf(found.expression.to_numpy())
    if not infinite.any():
        return found
    samples = found.expression.index[infinite.any(axis=1)]
    note = f"{infinite.sum():,} values such as ND, <LOD or -Inf count as gaps, in {listing(samples)}."
    return replace(found, expression=found.expression.mask(infinite), notes=(*found.notes, note))
