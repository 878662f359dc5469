"""A user's own matrix: which way round it is, the names of its genes and samples, and its sample sheet."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from rankwise import tables
from rankwise.checks import casefold, listing
from rankwise.expression.samples import Samples
from rankwise.files import PathLike
from rankwise.pairs.genes import gene_key
from rankwise.tables import headings
from rankwise.tables.cells import distinct_names
from rankwise.tables.joining import file_stem, r_name
from rankwise.tables.matrix import Matrix

_DATE = re.compile(r"\d\d?-(Mar|Sep|Oct|Nov|Dec|Feb)|(Mar|Sep|Oct|Nov|Dec|Feb)-\d\d|\d{4}-\d\d-\d\d")
_NO_NAME = ("", "NA", "N/A", "nan", "---", "-", "?", ".")


def read_own_table(
    path: PathLike,
    sheet: PathLike = "",
    not_genes: Collection[str] = (),
    genes: Collection[str] = (),
    state_shape: bool = True,
) -> Samples:
    file, _ = tables.split_worksheet(path)
    matrix = _samples_as_rows(tables.read_matrix(path, not_genes), sheet, not_genes, genes)
    notes = list(matrix.notes)
    samples = _sample_names(matrix.numbers.index, file.name, notes)
    if matrix.beside.columns.has_duplicates:
        repeated = matrix.beside.columns[matrix.beside.columns.duplicated()]
        raise ValueError(f"{file.name} repeats the row name {listing(repeated)}; give each its own.")
    names = _gene_names(matrix, notes)
    expression = matrix.numbers.set_axis(samples).set_axis(names, axis=1)
    if names.duplicated().mean() >= 0.5 and any("sample" in casefold(name) for name in matrix.above):
        raise ValueError(f"{file.name} has a row for each gene and sample; give each sample its own column.")
    if names.has_duplicates:
        # The highest in each sample: this needs no classes, and is the same for a sample alone.
        repeated = names[names.duplicated()].unique()
        notes.append(f"For a repeated gene, each sample's highest value is kept: {listing(repeated)}.")
        expression = expression.T.groupby(level=0, sort=False).max().T
    if state_shape:
        counted = "one sample" if len(samples) == 1 else f"{len(samples):,} samples"
        notes.append(f"{file.name} was read as {counted} of {expression.shape[1]:,} genes.")
    words = [*matrix.beside.columns, *matrix.above.columns]
    if words:
        notes.append(f"Not counted as expression: {listing(words, 10)}.")
    labelling = [values for name, values in matrix.above.items() if re.search("(?i)symbol|gene.?name", name)]
    symbols = labelling[0].set_axis(names) if labelling else pd.Series(dtype=str)
    symbols = symbols[~symbols.index.duplicated() & ~symbols.isin(_NO_NAME)]
    return Samples(file.name, expression, matrix.beside.set_axis(samples), symbols, [file], tuple(notes))


def join_sheet(found: Samples, path: PathLike, in_its_order: bool = False) -> Samples:
    """Add the columns of a sample sheet to the facts."""
    samples = found.expression.index
    sheet = tables.read_about(path, samples)
    column, names = tables.join(sheet, samples)
    undone = {name: typed for name, typed in zip(names, sheet.text(column), strict=True) if name != typed}
    undone = {name: typed for name, typed in undone.items() if name == r_name(typed)}
    if undone:  # R renamed the samples, and the sheet has their true names
        found = replace(found, expression=found.expression.rename(undone), facts=found.facts.rename(undone))
        samples, names = found.expression.index, names.replace(undone)
    listed = pd.Index(names[names != ""])
    if listed.has_duplicates:
        repeated = listing(listed[listed.duplicated()].unique())
        raise ValueError(f"{sheet.name} repeats the sample {repeated}; keep one row of each.")
    unmeasured, unlisted = listed.difference(samples), samples.difference(listed)
    if len(unmeasured) and len(unlisted):
        raise ValueError(
            f"{sheet.name} lists {listing(unmeasured)}, which {found.name} lacks, and does not list "
            f"{listing(unlisted)}. Spell the names alike in both, or remove the extra rows from the sheet."
        )
    notes = [*found.notes, *sheet.notes]
    if len(unmeasured):
        notes.append(f"In {sheet.name} but not measured: {listing(unmeasured)}.")
    headed = [name for name in sheet.columns if name != column and sheet.heading(name)]
    added = sheet.texts(headed).set_axis(names)[names.isin(samples).to_numpy()]
    replaced = [name for name in found.facts if casefold(name) in map(casefold, added)]
    if replaced:
        notes.append(f"The columns {listing(replaced)} were taken from {sheet.name}, not from {found.name}.")
    facts = found.facts.drop(columns=replaced).join(added.reindex(samples, fill_value=""))
    found = replace(found, facts=facts, files=[*found.files, sheet.path], notes=tuple(notes))
    if in_its_order and not samples.equals(added.index):
        order = added.index.append(unlisted).rename("sample")
        return replace(found, expression=found.expression.loc[order], facts=facts.loc[order])
    return found


def _samples_as_rows(matrix: Matrix, sheet: PathLike, not_genes: Collection, genes: Collection) -> Matrix:
    known = set(map(gene_key, genes))
    if matrix.corner and gene_key(matrix.corner) in known:
        raise ValueError(f"The table starts with the gene {matrix.corner!r}; put the samples' names first.")

    named = {*map(casefold, not_genes)}

    def signs(way: Matrix) -> tuple:
        """That samples are the rows, strongest first."""
        gene_names = [*way.numbers.columns.tolist(), *way.above.to_numpy().ravel()] if known else []
        has_classes = any(
            1 < words.map(casefold).nunique() <= len(words) / 2 for _, words in way.beside.items()
        )
        return (
            len(known.intersection(map(gene_key, gene_names))),
            sum(casefold(name) in named or _is_about_samples(name) for name in way.beside),
            way is not matrix and headings.names_genes(matrix.corner),
            any(headings.names_genes(name) or headings.describes_genes(name) for name in way.above),
            has_classes and way.above.empty,
            way.numbers.shape[1],  # with nothing else to go by, genes outnumber samples
        )

    best, other = sorted([matrix.turned(), matrix], key=signs, reverse=True)
    if not sheet:
        return best
    listed = tables.read_about(sheet, best.numbers.index)
    cells = pd.unique(listed.texts(listed.columns).to_numpy().ravel())
    if matrix.corner in set(cells) - {""} and not headings.is_naming(matrix.corner):
        raise ValueError(f"The table starts with the sample {matrix.corner!r}; put the genes' names first.")
    shares = [_share_named(best.numbers.index, cells), 0.0]
    if len(cells) >= shares[0] * len(other.numbers):  # else the sheet is too small to name as many
        shares[1] = _share_named(other.numbers.index, cells)
    if shares[0] == shares[1] > 0 and signs(best)[:-1] == signs(other)[:-1]:
        raise ValueError("The sheet names both rows and columns of the table; call the first column 'gene'.")
    return other if shares[1] > shares[0] else best


def _is_about_samples(heading: str) -> bool:
    return headings.describes_samples(heading) or headings.names_people(heading)


def _share_named(names: pd.Index, cells: Collection[str]) -> float:
    return float(names.isin(tables.match_names(cells, names)).mean())


def _sample_names(names: pd.Index, file: str, notes: list[str]) -> pd.Index:
    if "" in names:
        raise ValueError(f"{file}: sample {list(names).index('') + 1} has no name; give it one.")
    if names.has_duplicates:
        repeated = listing(names[names.duplicated()].unique())
        raise ValueError(f"{file} repeats the sample name {repeated}; keep one of each, or rename them.")
    stems = names.map(file_stem)
    if stems.is_unique and not stems.equals(names):
        at = (stems != names).argmax()
        notes.append(f"Samples are named after their files: {names[at]!r} is {stems[at]!r}.")
        names = stems
    return names.rename("sample")


def _gene_names(matrix: Matrix, notes: list[str]) -> pd.Index:
    """Blank and dated names are told apart, as they stand for different genes. Other repeats stay."""
    names = matrix.numbers.columns.to_series(index=range(matrix.numbers.shape[1]))
    dated = np.array(["-" in name and bool(_DATE.fullmatch(name)) for name in names.tolist()])
    if dated.any():
        notes.append(f"Excel may have made dates of gene symbols: {listing(names[dated].unique(), 3)}.")
    blank = names.isin(_NO_NAME)
    if blank.sum() == 1 and "NA" in names[blank].tolist():  # a gene may be called that, but only one
        blank[:] = False
    identifiers = [name for name in matrix.above if headings.is_identifier(name)]
    if blank.any() and identifiers:
        names[blank] = matrix.above[identifiers[0]].to_numpy()[blank]
        notes.append(f"Genes with a blank name go by their {identifiers[0]!r}: {listing(names[blank])}.")
    names[blank | dated] = distinct_names(names[blank | dated].tolist(), notes)
    return pd.Index(names, name="probe")
