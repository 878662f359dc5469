"""Fitted rules as a JSON file, which every later release must still open. See docs/saved-rules.md."""

import json
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_scalar

from rankwise import pairs, tables
from rankwise.checks import casefold
from rankwise.files import PathLike, write_whole
from rankwise.pairs.genes import Symbols, gene_label
from rankwise.pairs.rules.profile import Profile
from rankwise.pairs.rules.votes import Orders, Rules, ScoreCard, Tree, Vote

FORMAT, VERSION = "rankwise rules", 3
KINDS: dict[str, type[Rules]] = dict.fromkeys(["TSP", "KTSP", "WeightKTSP", "EvoTSP"], Vote)
KINDS |= {"PairPanel": ScoreCard, "TST": Orders, "TSN": Orders, "TSPDT": Tree}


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
    symbol_of = pd.Series(model.symbols_ if symbols is None else symbols).dropna().to_dict()

    def symbols_of(genes: list) -> list[str]:
        return [symbol_of.get(gene, "") for gene in genes]

    empty = pd.DataFrame()
    file = {
        "format": FORMAT,
        "version": VERSION,
        "method": method,
        "description": description or model.description_,
        "unit": unit or model.unit_,
        "sources": model.sources_,
        "notes": model.notes_,
        "settings": {name: value for name, value in model.get_params().items() if is_scalar(value)},
        "classes": model.classes_,
        "fallback": model.fallback_,
        "ties_abstain": model.ties_abstain,
        "genes": model.genes_,
        "symbols": symbols_of(model.genes_),
        "training": {
            "named": model._columns is not None,
            "columns": model.n_features_in_,
            "positions": model._positions,
        },
        "rules": getattr(model, "pairs_", empty).to_dict("records"),
        "cards": getattr(model, "cards_", empty).reset_index().to_dict("records"),
        "orders": getattr(model, "orders_", empty).to_numpy(),
        "nodes": getattr(model, "nodes_", empty).to_dict("records"),
        "profile": vars(model.profile_) | {"symbols": symbols_of(model.profile_.genes)},
    }
    text = json.dumps(file, indent=1, ensure_ascii=False, default=lambda array: array.tolist())
    write_whole(Path(path).expanduser(), text + "\n", overwrite)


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
        return _restore(json.loads(content) if is_json else _list_of_pairs(path))
    except json.JSONDecodeError:
        problem = "it is not JSON, or was cut short"
    except KeyError as error:
        problem = f"it lacks the entry {error}"
    except (TypeError, IndexError, AttributeError):
        problem = "an entry is damaged"
    except ValueError as error:
        problem = str(error)
    raise ValueError(f"{path.name} cannot be read as saved rules or a list of pairs: {problem.rstrip('.')}.")


def _list_of_pairs(path: Path) -> dict[str, Any]:
    """The entries for a table with one row per pair. No class is known to be larger, so none wins a draw."""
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
    rows["weight"] = table.numbers([column["weight"]]) if "weight" in column else 1.0
    _require(all(rows["weight"] > 0), "every weight must be a number above 0")
    _require(all(rows["higher"] != rows["lower"]), "a pair has the same gene twice")
    _require(all(rows["votes"] != rows["otherwise"]), "a pair has the same class in votes and otherwise")
    genes = pd.unique(np.ravel(rows[["higher", "lower"]])).tolist()
    return {
        "format": FORMAT,
        "version": VERSION,
        "method": "KTSP",
        "description": f"The rules are the {len(rows):,} pairs listed in {path.name}.",
        "settings": {"missing": "abstain"},
        "classes": sorted({*named, *rows["otherwise"]}),
        "fallback": None,
        "ties_abstain": True,
        "genes": genes,
        "training": {"named": True, "columns": len(genes), "positions": np.arange(len(genes))},
        "rules": rows.to_dict("records"),
    }


def _restore(file: dict[str, Any]) -> Rules:
    """Rules from the entries of a file of any version."""
    _require(file.get("format") == FORMAT, "save_rules did not write it")
    _require(file["version"] <= VERSION, "its version needs a newer rankwise than this one")
    rules: Any = KINDS[file["method"]]()
    for entry in file.keys() & {"method", "description", "unit", "sources", "notes", "fallback"}:
        setattr(rules, f"{entry}_", file[entry])
    genes, training, is_card = file["genes"], file["training"], isinstance(rules, ScoreCard)
    rules.genes_, rules.settings_ = genes, dict(file["settings"])
    rules.classes_ = pd.Index(file["classes"]).to_numpy()
    rules.ties_abstain = file.get("ties_abstain", is_card)
    rules.n_features_in_, rules._positions = training["columns"], training["positions"]
    rules._columns = genes if training["named"] else None
    # Version 2 has no profile, but a score card's notes say so if its training genes were centred.
    uncentred = file["version"] == 2 and is_card and "centred" not in str(rules.notes_)
    rules.profile_ = profile = Profile(**file.get("profile", {"correlation": float(uncentred)}))
    symbols = zip([*profile.genes, *genes], [*profile.symbols, *file.get("symbols", [])], strict=False)
    rules.symbols_ = {gene: symbol for gene, symbol in symbols if symbol}

    if isinstance(rules, Orders):
        orders = [" > ".join(map(gene_label, order)) for order in permutations(genes)]
        rules.orders_ = pd.DataFrame(file["orders"], orders, rules.classes_)
        return rules
    rules.pairs_ = table = pd.DataFrame(file["rules"])
    _require({*table["higher"], *table["lower"]} == {*genes}, "the rules and the genes disagree")
    if is_card:
        rules.cards_ = pd.DataFrame(file["cards"]).set_index("class")[["threshold", "slope"]]
    if isinstance(rules, Tree):
        rules.nodes_ = pd.DataFrame(file["nodes"]).rename_axis("node")
    # A name that was edited in only some places would silently get no votes.
    rows = [file, *file["rules"], *file.get("cards", []), *file.get("nodes", [])]
    named = {row.get(key) for row in rows for key in ("fallback", "votes", "otherwise", "class", "predicts")}
    _require(named <= {*rules.classes_, None}, "a class is unknown")
    _, confidence = rules.classify(np.ones((1, len(genes))))
    _require(np.isfinite(confidence).all(), "a number is missing or damaged")
    return rules


def _require(condition: Any, problem: str) -> None:
    if not condition:
        raise ValueError(problem)
