"""Finding one study's genes in another study, whose probes may differ."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rankwise.checks import casefold, listing

Symbols: TypeAlias = Mapping[Any, str] | pd.Series | None
ENSEMBL_VERSION = re.compile(r"ens[a-z]*\d+\.\d+")
SYMBOL_AND_NUMBER = re.compile(r"(\w.*)(?: \(|\|)(\d+)\)?")  # ESR1 (2099), or ESR1|2099
NO_SYMBOL = ("", "---", "?", "na", "nan", "<na>", "none")
CENTRED = (
    "The genes seem to have been centred over the samples, so their order within a sample means little, "
    "and rules may not carry over to other data. Use the values from before centring if you have them."
)


def gene_label(gene: Any, symbols: Symbols = None) -> str:
    """Write a gene's name as people read it.

    Parameters
    ----------
    gene : str or int
        A probe or a gene, or the position of a column that has no name.
    symbols : dict or Series, optional
        The gene symbol of each probe.

    Examples
    --------
    >>> gene_label("1636_g_at", {"1636_g_at": "ABL1"}), gene_label(7)
    ('1636_g_at (ABL1)', 'gene 7')
    """
    name = f"gene {gene}" if isinstance(gene, Integral) else str(gene)
    symbol = None if symbols is None else symbols.get(gene)
    return f"{name} ({symbol})" if isinstance(symbol, str) and symbol not in name else name


def pair_label(pair: Iterable[Any], symbols: Symbols = None) -> str:
    """Write a comparison of two genes, the higher one first, as "A above B"."""
    return " above ".join(gene_label(gene, symbols) for gene in pair)


def gene_key(name: object) -> str:
    """The form in which two spellings of a gene are equal. GEO's "DDR1 /// MIR4640" counts as its first."""
    key = casefold(name).partition("///")[0].strip()
    return key.partition(".")[0] if ENSEMBL_VERSION.fullmatch(key) else key


def _keys(genes: Sequence[Any], symbols: Symbols) -> dict[Any, list[str]]:
    """All the keys under which each gene is known, beginning with that of its own name."""
    keys = {gene: [gene_key(gene)] for gene in genes}
    for gene, symbol in () if symbols is None else symbols.items():
        if gene in keys and (key := gene_key(symbol)) not in NO_SYMBOL:
            keys[gene].append(key)
    for known in keys.values():
        if both := SYMBOL_AND_NUMBER.fullmatch(known[0]):
            known.extend(both.groups())
    return keys


def find_genes(
    wanted: Sequence[Any], names: pd.Index, symbols: Symbols = None, their_symbols: Symbols = None
) -> list[list[int]]:
    """For each wanted gene, its places among `names`: by its own name, or else by any other name."""
    if names.is_unique and not any(str(gene).isdigit() for gene in wanted):
        found = names.get_indexer(wanted)
        if -1 not in found:  # the usual case, which need not spell out 50,000 other names
            return found[:, None].tolist()
    probes = names.tolist()
    theirs, places = _keys(probes, their_symbols), defaultdict(list)
    for at, probe in enumerate(probes):
        for key in {*theirs[probe]}:
            places[key].append(at)
    ours = _keys(wanted, symbols)

    def look_up(gene: Any) -> list[int]:
        for key in ours[gene]:
            # Two platforms that number their probes give one number to different genes.
            matches = [
                at for at in places[key] if not key.isdigit() or _agree(ours[gene], theirs[probes[at]])
            ]
            if matches:
                return [at for at in matches if probes[at] == gene] or matches
        return []

    return list(map(look_up, wanted))


def _agree(*keys: list[str]) -> bool:
    """Whether two genes have a symbol in common, or one of them has none."""
    ours, theirs = ({key for key in known if not key.isdigit()} for known in keys)
    return not (ours and theirs and ours.isdisjoint(theirs))


def find_candidates(
    wanted: Sequence[Any], names: pd.Index, setting: str, aliases: Symbols = None
) -> tuple[list[int], list]:
    """The places among `names` of the genes that a `setting` lists, and the entries that match none."""
    wanted = list(dict.fromkeys(wanted))
    found = find_genes(wanted, names, None, aliases)
    places = sorted(set().union(*found))
    if len(places) < 2:
        raise ValueError(
            f"The study has {len(places)} of the genes in `{setting}`, and a rule needs two. Its genes have "
            f"names like {listing(names, 2)}."
        )
    return places, [gene for gene, matches in zip(wanted, found, strict=True) if not matches]


def as_numbers(X: pd.DataFrame, name: str = "X") -> NDArray:
    """The values of a table, or an error that names its columns of text."""
    values = X.to_numpy()
    try:
        return X.to_numpy(float, na_value=np.nan) if values.dtype == object else values
    except (TypeError, ValueError):
        text = listing(X.infer_objects().select_dtypes(exclude="number").columns)
        raise ValueError(f"{name} must hold numbers only, but has other values in {text}.") from None


def match_genes(
    wanted: Sequence[Any], X: pd.DataFrame, symbols: Symbols = None, X_symbols: Symbols = None
) -> tuple[pd.DataFrame, list[str]]:
    """Find genes in a table that may name them differently.

    A gene is looked for under its own name, and then under its symbol. Letter case and the version of an
    Ensembl name do not matter, and "ESR1 (2099)" and "ESR1|2099" match either of their halves. A name that
    is only a number matches only if the symbols do not disagree. Where several probes match, each sample's
    highest value stands for the gene, so the result depends on no class and on no other sample.

    Parameters
    ----------
    wanted : list
        The names of the genes to find.
    X : DataFrame
        One row per sample and one column per gene.
    symbols, X_symbols : dict or Series, optional
        Other names for the wanted genes and for the columns of X. A Series may list a gene several times.

    Returns
    -------
    values : DataFrame
        X under the wanted names, with NaN for a gene that it lacks.
    notes : list of str
        Sentences that list the genes that were found under another name, or as several probes.

    Examples
    --------
    >>> X = pd.DataFrame({"ESR1|2099": [9.5], "gata3": [7.0]})
    >>> match_genes(["205225_at", "GATA3", "PGR"], X, {"205225_at": "ESR1"})[0]
       205225_at  GATA3  PGR
    0        9.5    7.0  NaN
    """
    values, probes = X.to_numpy(float), X.columns.tolist()
    matched, renamed, collapsed = np.full((len(wanted), len(X)), np.nan), [], []
    for gene, row, places in zip(
        wanted, matched, find_genes(wanted, X.columns, symbols, X_symbols), strict=True
    ):
        for at in places:
            np.fmax(row, values[:, at], out=row)
        if places and probes[places[0]] != gene:
            renamed.append(gene)
        if len(places) > 1:
            collapsed.append(gene)
    sentences = {
        "These genes were found by symbol, or under another spelling": renamed,
        "These genes have several probes, and each sample's highest value was used": collapsed,
    }
    notes = [f"{sentence}: {listing(genes, 50)}." for sentence, genes in sentences.items() if genes]
    return pd.DataFrame(matched.T, X.index, wanted, copy=False), notes


def centred_by_gene(X: ArrayLike) -> bool:
    """Tell whether the genes seem to have been centred over the samples.

    They do if the typical gene's mean or median is within a quarter of a standard deviation of 0. Arrays
    and counts have 0.5 or more, and centred data has about 0.1.

    Parameters
    ----------
    X : DataFrame or array
        One row per sample and one column per gene. With fewer than four samples the answer is False.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(8, 1, (20, 50))
    >>> centred_by_gene(X), centred_by_gene(X - X.mean(axis=0))
    (False, True)
    """
    values = np.asarray(X)
    genes = pd.DataFrame(values[:, :: 1 + values.shape[1] // 500], dtype=float)
    genes = genes.where(np.isfinite(genes))
    if len(genes) < 4 or (genes.min() < 0).mean() < 0.5:  # many counts have a median of 0 too
        return False
    offset = np.minimum(genes.mean().abs(), genes.median().abs()) / genes.std()
    return bool(offset.median() < 0.25)
