"""Finding one study's genes in another study, whose probes may differ."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rankwise.checks import fold, listing

Symbols: TypeAlias = Mapping[Any, str] | pd.Series | None
ENSEMBL_VERSION = re.compile(r"^(ens[a-z]*\d+)\.\d+$")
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
    return ENSEMBL_VERSION.sub(r"\1", fold(name).split("///")[0].strip())


def symbol_keys(symbols: Symbols) -> dict[Any, str]:
    """The key of each probe's symbol, for the probes that have one."""
    named = {} if symbols is None else symbols
    keys = {probe: gene_key(symbol) for probe, symbol in named.items() if isinstance(symbol, str)}
    return {probe: key for probe, key in keys.items() if key not in ("", "---", "na")}


def match_genes(
    wanted: Sequence[Any], X: pd.DataFrame, symbols: Symbols = None, X_symbols: Symbols = None
) -> tuple[pd.DataFrame, list[str]]:
    """X's values under the `wanted` names, NaN for a gene that it lacks, and notes on what was assumed.

    A gene is found by its own name, or else by its symbol. Of several probes, each sample's highest value
    stands for the gene, which depends on no class and on no other sample.
    """
    ours, theirs = symbol_keys(symbols), symbol_keys(X_symbols)
    exact, by_name, by_symbol = defaultdict(list), defaultdict(list), defaultdict(list)
    for at, probe in enumerate(X.columns):
        exact[probe].append(at)
        by_name[gene_key(probe)].append(at)
        by_symbol[theirs.get(probe) or gene_key(probe)].append(at)

    values = X.to_numpy(float)
    matched = np.full((len(wanted), len(X)), np.nan)
    through_symbol, collapsed = [], []
    for row, gene in enumerate(wanted):
        found = exact.get(gene) or by_name.get(gene_key(gene))
        if found and str(gene).isdigit() and gene in ours:
            # Platforms that number their probes give the same number to different genes.
            found = [at for at in found if theirs.get(X.columns[at], ours[gene]) == ours[gene]]
        if not found:
            found = by_symbol.get(ours.get(gene, "")) or by_symbol.get(gene_key(gene))
            if not found:
                continue
            through_symbol.append(gene)
        if len(found) > 1:
            collapsed.append(gene)
        matched[row] = np.fmax.reduce(values[:, found], axis=1)

    notes = []
    if through_symbol:
        notes.append(f"Found by gene symbol, under another name: {listing(through_symbol, 10)}.")
    if collapsed:
        notes.append(f"A sample's highest of several probes stands for each of {listing(collapsed, 10)}.")
    return pd.DataFrame(matched.T, X.index, pd.Index(wanted), copy=False), notes


def centred_by_gene(X: ArrayLike) -> bool:
    """Whether the typical gene's mean or median over the samples is near 0, beside its spread."""
    values = np.asarray(X)
    genes = pd.DataFrame(values[:, :: 1 + values.shape[1] // GENES_EXAMINED], dtype=float)
    genes = genes.where(np.isfinite(genes))
    if len(genes) < FEWEST_SAMPLES or (genes.min() < 0).mean() < 0.5:  # many counts have a median of 0 too
        return False
    offset = np.minimum(genes.mean().abs(), genes.median().abs()) / genes.std()
    return bool(offset.median() < LARGEST_OFFSET)
