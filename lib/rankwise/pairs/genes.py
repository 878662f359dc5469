"""Finding one study's genes in another study, whose probes may differ."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rankwise.checks import casefold, listing

Symbols: TypeAlias = Mapping[Any, str] | pd.Series | None
ENSEMBL_VERSION = re.compile(r"ens[a-z]*\d+\.\d+")
FEWEST_SAMPLES, GENES_EXAMINED = 4, 500
LARGEST_OFFSET = 0.25  # in deviations; arrays and counts have 0.5 and more, centred data about 0.1
CENTRED = (
    "The genes seem to have been centred over the samples, so their order within a sample means little, "
    "and rules may not carry over to other data. Use the values from before centring if you have them."
)


def gene_label(gene: Any, symbols: Symbols = None) -> str:
    """A gene as people read it: `1636_g_at (ABL1)`, or `gene 7` for a position."""
    name = f"gene {gene}" if isinstance(gene, Integral) else str(gene)
    symbol = None if symbols is None else symbols.get(gene)
    return f"{name} ({symbol})" if isinstance(symbol, str) and symbol not in ("", name) else name


def gene_key(name: object) -> str:
    """The form in which two spellings of a gene are equal. GEO's `DDR1 /// MIR4640` counts as its first."""
    key = casefold(name).partition("///")[0].strip()
    return key.partition(".")[0] if ENSEMBL_VERSION.fullmatch(key) else key


def symbol_keys(symbols: Symbols) -> dict[Any, str]:
    """The key of each probe's symbol, for the probes that have one."""
    named = symbols.to_dict() if isinstance(symbols, pd.Series) else symbols or {}
    keys = {probe: gene_key(symbol) for probe, symbol in named.items() if isinstance(symbol, str)}
    return {probe: key for probe, key in keys.items() if key not in ("", "---", "na")}


def find_genes(
    wanted: Sequence[Any], names: pd.Index, symbols: Symbols = None, their_symbols: Symbols = None
) -> list[list[int]]:
    """For each wanted gene, its places among `names`: by its own name, or else by its symbol."""
    # Platforms that number their probes give the same number to different genes, so those are checked.
    if names.is_unique and not any(str(gene).isdigit() for gene in wanted):
        places = names.get_indexer(wanted)
        if (places >= 0).all():  # the usual case, which need not spell out 50,000 other names
            return places[:, None].tolist()
    ours, theirs, probes = symbol_keys(symbols), symbol_keys(their_symbols), names.tolist()
    by_name, by_symbol = defaultdict(list), defaultdict(list)
    for at, probe in enumerate(probes):
        key = gene_key(probe)
        by_name[key].append(at)
        by_symbol[theirs.get(probe, key)].append(at)
    found = []
    for gene in wanted:
        key, symbol = gene_key(gene), ours.get(gene)
        alike = by_name.get(key, [])
        named = [at for at in alike if probes[at] == gene] or alike
        if key.isdigit() and symbol:
            named = [at for at in named if theirs.get(probes[at], symbol) == symbol]
        found.append(named or by_symbol.get(symbol or key, []))
    return found


def match_genes(
    wanted: Sequence[Any], X: pd.DataFrame, symbols: Symbols = None, X_symbols: Symbols = None
) -> tuple[pd.DataFrame, list[str]]:
    """X's values under the `wanted` names, NaN for a gene that it lacks, and notes on what was assumed.

    Of several probes, each sample's highest value stands for the gene, which depends on no class and on no
    other sample.
    """
    values, found = X.to_numpy(float), find_genes(wanted, X.columns, symbols, X_symbols)
    firsts = {column: places[0] for column, places in enumerate(found) if places}
    matched, probes = np.full((len(X), len(wanted)), np.nan, order="F"), X.columns.tolist()
    matched[:, list(firsts)] = values[:, list(firsts.values())]
    renamed, collapsed = [], []
    for column, (gene, places) in enumerate(zip(wanted, found, strict=True)):
        if places and probes[places[0]] != gene:
            renamed.append(gene)
        if len(places) > 1:
            matched[:, column] = np.fmax.reduce(values[:, places], axis=1)
            collapsed.append(gene)
    notes = []
    if renamed:
        notes.append(f"Found by symbol, or under another spelling: {listing(renamed, 50)}.")
    if collapsed:
        notes.append(f"A sample's highest of several probes stands for each of {listing(collapsed, 50)}.")
    return pd.DataFrame(matched, X.index, pd.Index(wanted), copy=False), notes


def centred_by_gene(X: ArrayLike) -> bool:
    """Whether the typical gene's mean or median over the samples is near 0, beside its spread."""
    values = np.asarray(X)
    genes = pd.DataFrame(values[:, :: 1 + values.shape[1] // GENES_EXAMINED], dtype=float)
    genes = genes.where(np.isfinite(genes))
    if len(genes) < FEWEST_SAMPLES or (genes.min() < 0).mean() < 0.5:  # many counts have a median of 0 too
        return False
    offset = np.minimum(genes.mean().abs(), genes.median().abs()) / genes.std()
    return bool(offset.median() < LARGEST_OFFSET)
