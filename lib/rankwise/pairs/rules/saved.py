"""Fitted rules as a small JSON file, which every later release must still open.

Version 2 adds to version 1: `symbols`, `description`, `sources`, `notes`, `ties_abstain`, `nodes`, and a
rule's `ratio` and `node`.
"""

import json
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rankwise import pairs
from rankwise.files import PathLike, write_whole
from rankwise.pairs.genes import Symbols, gene_label
from rankwise.pairs.rules.votes import LEAF, Orders, Rules, ScoreCard, Tree, Vote

FORMAT, VERSION = "rankwise rules", 2
MAX_BYTES = 10_000_000
KINDS: dict[str, type[Rules]] = {
    "PairPanel": ScoreCard,
    "TSP": Vote,
    "KTSP": Vote,
    "WeightKTSP": Vote,
    "EvoTSP": Vote,
    "TST": Orders,
    "TSN": Orders,
    "TSPDT": Tree,
}


def save_rules(
    model: Any, path: PathLike, overwrite: bool = False, *, symbols: Symbols = None, description: str = ""
) -> None:
    """Write what a fitted classifier needs to predict. The file holds no sample and no expression value.

    `symbols` maps probes to gene symbols, by which the rules find their genes on another platform.
    """
    method = type(model).__name__
    if method not in KINDS or type(model) is not getattr(pairs, method):
        raise ValueError(f"Only the rules of {', '.join(KINDS)} can be saved; got {method}.")
    if not hasattr(model, "genes_"):
        raise ValueError(f"This {method} is not fitted yet, so it has no rules to save.")
    known = getattr(model, "symbols_", {}) if symbols is None else dict(symbols.items())
    content = {
        "format": FORMAT,
        "version": VERSION,
        "method": method,
        "description": description or getattr(model, "description_", ""),
        "sources": getattr(model, "sources_", {}),
        "notes": list(getattr(model, "notes_", [])),
        "settings": {name: at for name, at in model.get_params().items() if at is None or np.isscalar(at)},
        "classes": model.classes_.tolist(),
        "fallback": model.fallback_,
        "ties_abstain": model.ties_abstain,
        "genes": model.genes_,
        "symbols": [known[gene] if isinstance(known.get(gene), str) else "" for gene in model.genes_],
        "training": {
            "named": model._columns is not None,
            "columns": model.n_features_in_,
            "positions": model._positions,
        },
    }
    if KINDS[method] is Orders:
        content["orders"] = model.orders_.to_numpy().tolist()
    else:
        content["rules"] = model.pairs_.to_dict("records")
    if KINDS[method] is ScoreCard:
        content["cards"] = model.cards_.reset_index().to_dict("records")
    if KINDS[method] is Tree:
        content["nodes"] = model.nodes_.to_dict("records")
    text = json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False, default=_plain)
    _restore(json.loads(text))  # never write what could not be read, such as genes that are named by tuples
    write_whole(Path(path).expanduser(), text + "\n", overwrite)


def _plain(value: Any) -> Any:
    if not isinstance(value, np.generic):
        raise ValueError(f"Genes and classes must be named by text or numbers to be saved; got {value!r}.")
    return value.item()


def load_rules(path: PathLike) -> Any:
    """The classifier that `save_rules` wrote, ready to predict. Nothing in the file is run."""
    state = vars(read_rules(path))
    model = getattr(pairs, state.pop("method_"))()
    settings = state.pop("settings_")
    model.set_params(**{name: settings[name] for name in model.get_params() if name in settings})
    vars(model).update(state)
    return model


def read_rules(path: PathLike) -> Rules:
    """The rules alone, without their classifier and so without scikit-learn or numba."""
    path = Path(path).expanduser()
    try:
        _require(path.stat().st_size <= MAX_BYTES, f"it is over {MAX_BYTES // 10**6} MB")
        return _restore(json.loads(path.read_bytes()))
    except KeyError as error:
        problem = f"it lacks the entry {error}"
    except (json.JSONDecodeError, UnicodeError) as error:
        problem = f"it is not JSON, or was cut short ({error})"
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        problem = str(error)
    raise ValueError(f"{path.name} cannot be read as saved rules: {problem}.")


def _restore(content: Any) -> Rules:
    _require(isinstance(content, dict) and content.get("format") == FORMAT, "save_rules did not write it")
    version, method = content["version"], content["method"]
    _require(version in (1, 2), f"it has version {version!r}, which needs a newer rankwise than this one")
    _require(method in KINDS, f"the method {method!r} is unknown")
    classes, genes, training = content["classes"], content["genes"], content["training"]
    for names in (classes, genes):
        plain = isinstance(names, list) and all(isinstance(name, str | int | float) for name in names)
        _require(plain and len(set(names)) == len(names) > 1, "genes and classes need distinct, plain names")
    _require(content["fallback"] in classes, "the fallback is not one of the classes")

    rules: Any = KINDS[method]()
    rules.method_, rules.settings_ = method, dict(content["settings"])
    rules.description_ = str(content.get("description", ""))
    rules.sources_ = {str(role): str(digest) for role, digest in content.get("sources", {}).items()}
    rules.notes_ = [str(note) for note in content.get("notes", [])]
    rules.classes_ = np.array(classes, object if isinstance(classes[0], str) else None)
    rules.fallback_, rules.genes_ = content["fallback"], genes
    rules.ties_abstain = bool(content.get("ties_abstain", method == "PairPanel"))
    symbols = content.get("symbols", [""] * len(genes))
    _require(len(symbols) == len(genes), "the symbols do not fit the genes")
    rules.symbols_ = {gene: str(symbol) for gene, symbol in zip(genes, symbols, strict=True) if symbol}
    rules.n_features_in_ = int(training["columns"])
    rules._columns = pd.Index(genes) if training["named"] else None
    rules._positions = [int(at) for at in training["positions"]]
    inside = all(0 <= at < rules.n_features_in_ for at in rules._positions)
    _require(inside and len(rules._positions) == len(genes), "the positions do not fit the genes")

    if isinstance(rules, Orders):
        rules.orders_ = _orders(content["orders"], rules)
    else:
        rules.pairs_ = _pairs(content["rules"], rules)
    if isinstance(rules, ScoreCard):
        rules.cards_ = _cards(content["cards"], rules)
    if isinstance(rules, Tree):
        rules.nodes_ = _nodes(content["nodes"], rules)
    return rules


def _orders(rows: list, rules: Rules) -> pd.DataFrame:
    _require(len(rules.genes_) <= 4, "an order has at most four genes")
    names = [" > ".join(map(gene_label, order)) for order in permutations(rules.genes_)]
    _require(np.shape(rows) == (len(names), len(rules.classes_)), "the orders do not fit the genes")
    return pd.DataFrame(_finite(rows), names, rules.classes_)


def _pairs(rows: list, rules: Rules) -> pd.DataFrame:
    table = pd.DataFrame([dict(row) for row in rows])
    _require({*table["higher"], *table["lower"]} == set(rules.genes_), "the rules and the genes disagree")
    if not isinstance(rules, Tree):
        table["weight"] = _finite(table["weight"])
        _require({*table["votes"], *table["otherwise"].dropna()} <= {*rules.classes_}, "a class is unknown")
    if "ratio" in table:
        table["ratio"] = _finite(table["ratio"])
    return table


def _cards(rows: list, rules: Rules) -> pd.DataFrame:
    carded, classes = [card["class"] for card in rows], rules.classes_.tolist()
    expected = classes[1:] if len(classes) == 2 else classes
    _require(carded == expected and {*rules.pairs_["votes"]} <= {*carded}, "the cards do not fit the classes")
    numbers = _finite([[card["threshold"], card["slope"]] for card in rows])
    return pd.DataFrame(numbers, pd.Index(carded, name="class"), ["threshold", "slope"])


def _nodes(rows: list, rules: Rules) -> pd.DataFrame:
    nodes = pd.DataFrame([dict(row) for row in rows]).astype({"yes": int, "no": int}).rename_axis("node")
    inner = nodes[nodes["yes"] != LEAF]
    later = all(((inner[side] > inner.index) & (inner[side] < len(nodes))).all() for side in ("yes", "no"))
    _require(later and rules.pairs_["node"].isin(nodes.index).all(), "the nodes do not make a tree")
    _require({*nodes["predicts"]} <= {*rules.classes_}, "a class is unknown")
    return nodes


def _require(condition: Any, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _finite(values: Any) -> np.ndarray:
    numbers = np.asarray(values, float)
    _require(np.isfinite(numbers).all(), "a number is missing or infinite")
    return numbers
