"""A user's matrix: which way round it is, and the names of its genes and samples."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from rankwise import tables
from rankwise.checks import casefold, find_name, listing, repeats
from rankwise.expression.blocks import DATA_KINDS, UNIT_KINDS, Block, split
from rankwise.expression.samples import Samples
from rankwise.files import PathLike
from rankwise.pairs.genes import gene_key
from rankwise.tables.headings import NAMING, kind
from rankwise.tables.names import distinct_names, file_stem

_DATE = re.compile(r"\d\d?-(Mar|Sep|Oct|Nov|Dec|Feb)|(Mar|Sep|Oct|Nov|Dec|Feb)-\d\d|\d{4}-\d\d-\d\d")
_NO_NAME = ("", "NA", "na", "N/A", "nan", "---", "-", "?", ".")
_ABOUT_SAMPLES = ("grouping", "person", "sample_fact")
_ABOUT_GENES = ("gene", "symbol", "target", "gene_fact")


def read_matrix(
    path: PathLike,
    sheet: PathLike = "",
    not_genes: Collection[str] = (),
    also_genes: Collection[str] = (),
    genes: Collection[str] = (),
    unit: str = "",
    decimal: str = "",
    name_column: str = "",
) -> Samples:
    """The samples of a matrix. The arguments are those of `read_samples`, but `sheet` is not joined."""
    not_genes = [*not_genes, name_column] if name_column else not_genes
    table = tables.read(path, decimal=decimal, prefer=_is_numeric, keep_rows=also_genes, is_matrix=True)
    notes = table.notes
    named = tables.called(table.columns, name_column)
    corner = named[0] if named else table.name_column()
    data = [name for name in table.columns[1:20] if kind(name) in DATA_KINDS and table.has_numbers(name)]
    units = {kind(name): name for name in reversed(data)}
    if len(units) > 1 and units.keys() <= UNIT_KINDS:
        read_as = next(wanted for wanted in (unit, "counts", "tpm") if wanted in units)
        notes.append(f"{table.name} holds one sample. Its column {units[read_as]!r} was read.")
        unit = unit or read_as
        table.headings[units[read_as]] = table.name.partition(".")[0]  # the sample is named after the file
        block = split(table, corner, {*not_genes, *table.columns} - {units[read_as]}, also_genes).turned()
    else:
        block = _samples_as_rows(split(table, corner, not_genes, also_genes), corner, sheet, not_genes, genes)
    expression, facts, about_genes = block
    if name_column and not (sheet or named):
        expression = expression.set_axis(facts[find_name(name_column, facts, "`name_column`")])
    names = _gene_names(block, notes)
    if names.duplicated().mean() >= 0.5 and {"name", "grouping"} & set(map(kind, [corner, *about_genes])):
        raise ValueError(
            f"{table.name} repeats most of the names in {corner!r}. If it has a row for each gene and "
            "sample, give each sample its own column. If its rows are samples, give each its own name."
        )
    if facts.columns.has_duplicates:
        raise ValueError(f"{table.name} repeats the row {repeats(facts.columns)}. Keep one of each.")
    samples = _sample_names(expression.index, table.name, notes)
    if words := listing([*facts, *about_genes], 10):
        notes.append(f"Not counted as expression: {words}.")
    symbols, aliases = _other_names(about_genes.set_axis(names))
    expression, facts = expression.set_axis(samples).set_axis(names, axis=1), facts.set_axis(samples)
    return Samples(table.name, expression, facts, symbols, [table.path], tuple(notes), {}, unit, aliases)


def _is_numeric(table: tables.Table) -> bool:
    return np.isfinite(table.parsed(table.columns)[0]).mean() >= 0.5


def _samples_as_rows(
    block: Block, corner: str, sheet: PathLike, not_genes: Collection[str], genes: Collection[str]
) -> Block:
    known, named = set(map(gene_key, genes)), set(map(casefold, not_genes))
    listed = tables.read_about(sheet, min(block.numbers.axes, key=len)) if sheet else None
    cells = set(listed.texts(listed.columns).to_numpy().ravel()) if listed else set()

    def signs(way: Block) -> tuple:
        """The signs that the samples are the rows, strongest first."""
        samples, names = way.numbers.axes
        spellings = [*names.tolist(), *_parts(names), *way.above.to_numpy().ravel()] if known else []
        may_be_listed = len(samples) < 50 * len(cells)  # which saves respelling thousands of genes
        has_classes = any(
            1 < words.map(casefold).nunique() <= len(words) / 2 for _, words in way.beside.items()
        )
        return (
            may_be_listed and samples.isin(tables.match_names(cells, samples)).mean(),
            len(known.intersection(map(gene_key, spellings))),
            sum(casefold(name) in named or kind(name) in _ABOUT_SAMPLES for name in way.beside),
            any(kind(name) in _ABOUT_GENES for name in [*way.above, "" if way is block else corner]),
            has_classes and way.above.empty,
            len(names),  # with nothing else to go by, genes outnumber samples
        )

    as_read, turned = signs(block), signs(block.turned())
    if as_read[0] and as_read[:-1] == turned[:-1]:
        raise ValueError("The `sheet` names both the rows and the columns. Call the first column 'gene'.")
    return block if as_read > turned else block.turned()


def _sample_names(names: pd.Index, file: str, notes: list[str]) -> pd.Index:
    if "" in names:
        raise ValueError(f"{file}: sample {list(names).index('') + 1} has no name. Give it one.")
    if names.has_duplicates:
        raise ValueError(
            f"{file} repeats the sample name {repeats(names)}. Keep one of each, or rename them. "
            "If it has a row for each gene and sample, give each gene its own column."
        )
    stems = names.map(file_stem)
    if stems.is_unique and not stems.equals(names):
        at = (stems != names).argmax()
        notes.append(f"Samples are named after their files: {names[at]!r} is {stems[at]!r}.")
        names = stems
    return names.rename("sample")


def _gene_names(block: Block, notes: list[str]) -> pd.Index:
    """Blank names and dates are told apart, as they stand for different genes. Other repeats stay."""
    names = block.numbers.columns.to_numpy(object, copy=True)
    dated = np.array(["-" in name and bool(_DATE.fullmatch(name)) for name in names])
    if dated.any():
        notes.append(f"Excel may have made dates of gene symbols: {listing(names[dated], 3)}.")
    blank = block.numbers.columns.isin(_NO_NAME)
    blank &= list(names[blank]) not in (["NA"], ["na"])  # a gene may be called that, but only one
    identifiers = [name for name in block.above if kind(name) in NAMING]
    if blank.any() and identifiers:
        names[blank] = block.above[identifiers[0]][blank]
        notes.append(f"Genes with a blank name go by their {identifiers[0]!r}: {listing(names[blank])}.")
    names[blank | dated] = distinct_names(list(names[blank | dated]), notes)
    return pd.Index(names, name="probe")


def _parts(names: pd.Index) -> pd.Series:
    """The parts of names such as `ESR1 (2099)` and `ESR1|2099`, indexed by the whole name."""
    parts = {
        name: re.split(r"\|| \(", name.rstrip(")")) for name in names.tolist() if "|" in name or " (" in name
    }
    return pd.Series(parts, dtype=object).explode()


def _other_names(about_genes: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """One symbol for each gene that has one, and all the other names of the genes."""
    parts = _parts(about_genes.index)
    symbols = [cells for name, cells in about_genes.items() if kind(name) == "symbol"]
    symbols.append(parts[[not re.fullmatch(r"\d+|(ENS|OTT)[A-Z]+[\d.]+", part) for part in parts]])
    others = [cells for name, cells in about_genes.items() if kind(name) in NAMING or name == "Description"]
    labels, aliases = (names[~names.isin(_NO_NAME)] for names in map(pd.concat, (symbols, [*others, parts])))
    return labels[~labels.index.duplicated()], aliases
