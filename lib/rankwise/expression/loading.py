"""Tell what kind of source a name or path is, and read it."""

import re
from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from rankwise import catalogue, tables
from rankwise.checks import check_choice, repeats
from rankwise.expression.matrices import read_matrix
from rankwise.expression.named import read_folder, read_geo, read_named
from rankwise.expression.samples import Samples
from rankwise.expression.sheets import join_sheet
from rankwise.expression.units import UNITS, as_amounts
from rankwise.files import PathLike
from rankwise.tables.source import blocks

_GEO_START = re.compile(rb"(?i)\W{0,9}(!series_|\^(database|dataset|series))")


def read_samples(
    source: PathLike,
    sheet: PathLike = "",
    platform: str = "",
    not_genes: Collection[str] = (),
    genes: Collection[str] = (),
    *,
    unit: str = "",
    also_genes: Collection[str] = (),
    decimal: str = "",
    name_column: str = "",
) -> Samples:
    r"""Read expression values from any source. The `study` method of the result then chooses the classes.

    Parameters
    ----------
    source
        A named study, a study's folder, a GEO accession or file, or a CSV, TSV, GCT or Excel matrix.
    sheet
        A table about the samples, which is joined to them by name.
    platform
        The platform to read, for a GEO series that has several.
    not_genes
        Rows or columns of the matrix that hold numbers but are not genes. A name that it lacks is ignored.
    genes
        Probes or symbols that the matrix should have. They tell which way round it is, even for one sample.
    unit
        What the values are: "ct", "counts", "tpm" or "array". Ct values are negated, so that higher always
        means more. Values that look like Ct values are refused until their unit is given.
    also_genes
        Rows or columns that are data although they have a well-known heading, such as "Total" or "age".
    decimal
        The decimal mark, "." or ",". It is needed only if numbers such as 2.298 leave it in doubt.
    name_column
        The column of the matrix or of the sheet that names the samples, if it is not the obvious one.

    Returns
    -------
    Samples

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("plate.csv").write_text("gene,S1,S2\nESR1,24.5,Undetermined\nKRT5,28.0,22.5\n")
    >>> read_samples("plate.csv", unit="ct").expression
    probe   ESR1  KRT5
    sample
    S1     -24.5 -28.0
    S2     -29.0 -22.5
    """
    unit = unit and check_choice("unit", unit.lower(), UNITS)
    path, _ = tables.split_worksheet(source)
    if path.is_file() and _GEO_START.match(next(blocks(path), b"")):
        found = read_geo(path, platform)
    elif path.is_file() or (path.suffix and ":" not in path.name and not path.is_dir()):
        found = read_matrix(source, sheet, not_genes, also_genes, genes, unit, decimal, name_column)
    elif all((path / file).is_file() for file in catalogue.STUDY_FILES):
        found = read_folder(path)
    else:
        found = read_named(str(source).strip(), platform)
    if sheet:
        found = join_sheet(found, sheet, name_column)
    notes, unit = list(found.notes), unit or found.unit or found.entry.get("unit", "")
    expression = as_amounts(found.expression, unit, found.name, notes)
    if repeated := repeats(expression.columns):
        # The highest value needs no classes, and it is the same for a sample alone.
        notes.append(f"For a repeated gene, each sample's highest value is kept: {repeated}.")
        expression = expression.T.groupby(level=0, sort=False).max().T
    if not found.entry:
        counted = "one sample" if len(expression) == 1 else f"{len(expression):,} samples"
        notes.append(f"{found.name} was read as {counted} of {expression.shape[1]:,} genes.")
    if "caveat" in found.entry:
        notes.append(found.entry["caveat"])
    aliases = pd.concat([found.symbols.astype(object), found.aliases])
    return replace(found, expression=expression, notes=tuple(notes), unit=unit, aliases=aliases)
