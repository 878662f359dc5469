"""Fitted rules as a JSON file, which every later release must still open. See docs/saved-rules.md."""

from dataclasses import replace
from itertools import permutations
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, ValidationError

from rankwise import pairs, tables
from rankwise.checks import casefold
from rankwise.files import PathLike, write_whole
from rankwise.pairs.genes import Symbols, gene_label
from rankwise.pairs.rules.profile import Name, Profile
from rankwise.pairs.rules.votes import LEAF, Orders, Rules, ScoreCard, Tree, Vote

VERSION = 3
KINDS: dict[str, type[Rules]] = dict.fromkeys(["TSP", "KTSP", "WeightKTSP", "EvoTSP"], Vote)
KINDS |= {"PairPanel": ScoreCard, "TST": Orders, "TSN": Orders, "TSPDT": Tree}
PROBLEMS = {
    "": "it is not JSON, or was cut short",
    "format": "save_rules did not write it",
    "version": "its version needs a newer rankwise than this one",
}


class RulesFile(BaseModel, allow_inf_nan=False):
    """The entries of the file. Those that version 1 lacks, or that only some methods have, have defaults."""

    format: Literal["rankwise rules"]
    version: int = Field(ge=1, le=VERSION)
    method: Literal[tuple(KINDS)]  # type: ignore[valid-type]
    description: str = ""
    unit: str = ""
    sources: dict[str, str] = {}
    notes: list[str] = []
    settings: dict[str, Any]
    classes: list[Name] = Field(min_length=2)
    fallback: Name | None
    ties_abstain: bool = False
    genes: list[Name] = Field(min_length=2)
    symbols: list[str] = []
    training: dict[str, Any]
    rules: list[dict[str, Name | None]] = []
    cards: list[dict[str, Name]] = []
    orders: list[list[float]] = []
    nodes: list[dict[str, Name]] = []
    profile: Profile | None = None


def save_rules(
    model: Any,
    path: PathLike,
    overwrite: bool = False,
    *,
    symbols: Symbols = None,
    description: str = "",
    unit: str = "",
) -> None:
    """Write what a fitted classifier needs to predict. The file holds no expression value.

    Parameters
    ----------
    model : classifier
        Any of our fitted classifiers but the SVM.
    path : str or Path
        The JSON file to write.
    overwrite : bool
        Whether to replace a file that exists.
    symbols : dict or Series, optional
        The gene symbol of each probe, by which the rules find their genes on another platform.
    description : str
        A sentence on what the rules were learnt from.
    unit : str
        The unit of the training values, as `read_samples` names it. Samples in another unit get a warning.

    Examples
    --------
    >>> X = pd.DataFrame({"a": [1, 1, 3, 3], "b": [2, 2, 2, 2]})
    >>> save_rules(pairs.TSP().fit(X, ["well", "well", "ill", "ill"]), "tsp.json", unit="tpm")
    >>> load_rules("tsp.json").unit_
    'tpm'
    """
    method = type(model).__name__
    if method not in KINDS or type(model) is not getattr(pairs, method) or not hasattr(model, "genes_"):
        raise ValueError(f"Only a fitted {', '.join(KINDS)} can be saved, and this {method} is not one.")
    profile = model.profile_
    known = model.symbols_ | dict(pd.Series(symbols).dropna())
    parts = {"rules": "pairs_", "nodes": "nodes_", "cards": "cards_"}
    file = RulesFile(
        format="rankwise rules",
        version=VERSION,
        method=method,
        description=description or model.description_,
        unit=unit or model.unit_,
        sources=model.sources_,
        notes=model.notes_,
        settings={
            name: _plain(at) for name, at in model.get_params().items() if at is None or np.isscalar(at)
        },
        classes=model.classes_.tolist(),
        fallback=_plain(model.fallback_),
        ties_abstain=model.ties_abstain,
        genes=model.genes_,
        symbols=[known.get(gene, "") for gene in model.genes_],
        training={
            "named": model._columns is not None,
            "columns": model.n_features_in_,
            "positions": model._positions,
        },
        orders=model.orders_.to_numpy().tolist() if isinstance(model, Orders) else [],
        profile=replace(profile, symbols=[known.get(gene, "") for gene in profile.genes]),
        **{entry: _rows(getattr(model, name)) for entry, name in parts.items() if hasattr(model, name)},
    )
    write_whole(path, file.model_dump_json(indent=1) + "\n", overwrite)


def _plain(value: Any) -> Any:
    return np.asarray(value).item()


def _rows(table: pd.DataFrame) -> list[dict]:
    return table.reset_index(drop=table.index.name != "class").to_dict("records")


def load_rules(path: PathLike) -> Any:
    """Read saved rules, or a published list of pairs, as a classifier that is ready to predict.

    Nothing in the file is run.

    Parameters
    ----------
    path : str or Path
        A file that `save_rules` wrote, or a table with the columns higher, lower, votes and otherwise.

    Returns
    -------
    classifier
        It also has `symbols_`, `description_` and `unit_`. A list of pairs becomes a KTSP.

    Examples
    --------
    >>> _ = Path("pairs.csv").write_text("higher,lower,votes,otherwise\\nESR1,KRT5,luminal,basal\\n")
    >>> load_rules("pairs.csv").rules()
    ['If ESR1 is above KRT5, vote luminal; otherwise basal.']
    """
    state = vars(read_rules(path))
    model, settings = getattr(pairs, state.pop("method_"))(), state.pop("settings_")
    model.set_params(**{name: settings[name] for name in model.get_params() if name in settings})
    vars(model).update(state)
    return model


def read_rules(path: PathLike) -> Rules:
    """The rules alone, without their classifier, and so without scikit-learn or numba."""
    path = Path(path).expanduser()
    try:
        content = path.read_bytes()
        is_json = path.suffix == ".json" or content.startswith(b"{")
        return _restore(RulesFile.model_validate_json(content) if is_json else _list_of_pairs(path))
    except ValidationError as errors:
        entry, *_ = errors.errors()[0]["loc"] or [""]
        problem = PROBLEMS.get(str(entry), f"its entry {entry!r} is missing or damaged")
    except KeyError as error:
        problem = f"it lacks {error}"
    except (ValueError, TypeError) as error:
        problem = str(error)
    raise ValueError(f"{path.name} cannot be read as saved rules or a list of pairs: {problem.rstrip('.')}.")


def _list_of_pairs(path: Path) -> RulesFile:
    """A table with one row per pair. No class is known to be the larger, so none wins a drawn vote."""
    table = tables.read(path)
    column = {casefold(name): name for name in table.columns}
    _require(
        {"higher", "lower", "votes"} <= {*column}, "it needs the columns higher, lower, votes and otherwise"
    )
    rows = table.texts(table.columns).rename(columns=casefold)
    rows = rows.filter(["higher", "lower", "votes", "otherwise"])
    _require(rows.ne("").all(axis=None), "a gene or a class is missing")
    named = tables.unify_case(rows.filter(["votes", "otherwise"]).stack())
    rows.update(named.unstack())
    if "otherwise" not in rows:
        _require(named.nunique() < 3, "with more than two classes it needs the column otherwise")
        rows["otherwise"] = [min({*named} - {name}, default=f"not {name}") for name in rows["votes"]]
    rows["weight"] = table.numbers([column["weight"]]) if "weight" in column else 1
    _require(rows["weight"].gt(0).all(), "every weight must be a number above 0")
    _require(rows["higher"].ne(rows["lower"]).all(), "a pair has the same gene twice")
    _require(rows["votes"].ne(rows["otherwise"]).all(), "a pair has the same class in votes and otherwise")
    genes = pd.unique(rows[["higher", "lower"]].to_numpy().ravel()).tolist()
    return RulesFile(
        format="rankwise rules",
        version=VERSION,
        method="KTSP",
        description=f"The rules are the {len(rows):,} pairs listed in {path.name}.",
        settings={"missing": "abstain"},
        classes=sorted({*named, *rows["otherwise"]}),
        fallback=None,
        ties_abstain=True,
        genes=genes,
        training={"named": True, "columns": len(genes), "positions": list(range(len(genes)))},
        rules=rows.to_dict("records"),
    )


def _restore(file: RulesFile) -> Rules:
    rules: Any = KINDS[file.method]()
    for entry in ("method", "settings", "description", "unit", "sources", "notes", "fallback", "genes"):
        setattr(rules, f"{entry}_", getattr(file, entry))
    classes, genes, is_card = file.classes, file.genes, isinstance(rules, ScoreCard)
    rules.classes_ = pd.Index(classes).to_numpy()
    rules.ties_abstain = file.ties_abstain or is_card
    rules.n_features_in_, rules._positions = file.training["columns"], file.training["positions"]
    rules._columns = genes if file.training["named"] else None
    # Version 2 has no profile, but a score card's notes say so if its training genes were centred.
    uncentred = file.version == 2 and is_card and "centred" not in str(file.notes)
    rules.profile_ = profile = file.profile or Profile(correlation=float(uncentred))
    symbols = [*zip(profile.genes, profile.symbols, strict=False), *zip(genes, file.symbols, strict=False)]
    rules.symbols_ = {gene: symbol for gene, symbol in symbols if symbol}

    if isinstance(rules, Orders):
        _require(len(genes) <= 4, "an order has at most four genes")
        orders = [" > ".join(map(gene_label, order)) for order in permutations(genes)]
        rules.orders_ = pd.DataFrame(np.array(file.orders), orders, rules.classes_)
        return rules
    rules.pairs_ = table = pd.DataFrame(file.rules)
    _require({*table["higher"], *table["lower"]} == {*genes}, "the rules and the genes disagree")
    if isinstance(rules, Tree):
        rules.nodes_ = nodes = pd.DataFrame(file.nodes).rename_axis("node")
        children = nodes.loc[nodes["yes"] != LEAF, ["yes", "no"]]
        _require(children.isin(nodes.index).all(axis=None), "the nodes do not make a tree")
        _require({*table["node"]} == {*children.index}, "the rules and the nodes disagree")
        named = {*nodes["predicts"]}
    else:
        table["weight"] = np.asarray_chkfinite(table["weight"], float)
        named = {*table["votes"], *table["otherwise"].dropna()}
    _require(named | {file.fallback} <= {*classes, None}, "a class is unknown")
    if is_card:
        _require(file.cards, "it lacks the entry 'cards'")
        rules.cards_ = pd.DataFrame(file.cards).set_index("class")[["threshold", "slope"]].astype(float)
        with_cards = classes[1:] if len(classes) == 2 else classes
        _require(list(rules.cards_.index) == with_cards, "the cards do not fit the classes")
    return rules


def _require(condition: Any, problem: str) -> None:
    if not condition:
        raise ValueError(problem)
