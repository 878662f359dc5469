"""Fitted rules as a small JSON file, which every later release must still open."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from rankwise.files import PathLike, write_whole
from rankwise.pairs.base import PairClassifier, RuleClassifier
from rankwise.pairs.evotsp import EvoTSP
from rankwise.pairs.panel import PairPanel
from rankwise.pairs.tsp import KTSP, TSP
from rankwise.pairs.tst import TST

FORMAT, VERSION = "rankwise rules", 1
MAX_BYTES = 10_000_000
METHODS = {method.__name__: method for method in (PairPanel, TSP, KTSP, TST, EvoTSP)}


def save_rules(model: RuleClassifier, path: PathLike, overwrite: bool = False) -> None:
    """Write what a fitted classifier needs to predict. The file holds no sample and no expression value."""
    if type(model) not in METHODS.values():
        raise ValueError(f"Only the rules of {', '.join(METHODS)} can be saved; got {type(model).__name__}.")
    check_is_fitted(model, "genes_")
    content = {
        "format": FORMAT,
        "version": VERSION,
        "method": type(model).__name__,
        "settings": {name: at for name, at in model.get_params().items() if at is None or np.isscalar(at)},
        "classes": model.classes_.tolist(),
        "fallback": model.fallback_,
        "genes": model.genes_,
        "training": {
            "named": model._columns is not None,
            "columns": model.n_features_in_,
            "positions": model._positions,
        },
    }
    if isinstance(model, PairClassifier):
        content["rules"] = model.pairs_.to_dict("records")
    if isinstance(model, PairPanel):
        content["cards"] = model.cards_.reset_index().to_dict("records")
    if isinstance(model, TST):
        content["orders"] = model.orders_.to_numpy().tolist()
    text = json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False, default=_plain)
    _restore(json.loads(text))  # never write what could not be read, such as genes that are named by tuples
    write_whole(Path(path).expanduser(), text + "\n", overwrite)


def _plain(value: Any) -> Any:
    if not isinstance(value, np.generic):
        raise ValueError(f"Genes and classes must be named by text or numbers to be saved; got {value!r}.")
    return value.item()


def load_rules(path: PathLike) -> Any:
    """The classifier that `save_rules` wrote, ready to predict. Nothing in the file is run."""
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


def _require(condition: Any, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _restore(content: Any) -> RuleClassifier:
    _require(isinstance(content, dict) and content.get("format") == FORMAT, "save_rules did not write it")
    version = content["version"]
    _require(version == VERSION, f"it has version {version!r}, which needs a newer rankwise than this one")
    _require(content["method"] in METHODS, f"the method {content['method']!r} is unknown")
    model = METHODS[content["method"]]()
    model.set_params(**{name: at for name, at in content["settings"].items() if name in model.get_params()})
    classes, genes, training = content["classes"], content["genes"], content["training"]
    for names in (classes, genes):
        plain = isinstance(names, list) and all(isinstance(name, str | int | float) for name in names)
        _require(plain and len(set(names)) == len(names) > 1, "genes and classes need distinct, plain names")
    _require(content["fallback"] in classes, "the fallback is not one of the classes")
    model.classes_ = np.array(classes, object if isinstance(classes[0], str) else None)
    model.fallback_, model.genes_, model.n_features_in_ = content["fallback"], genes, int(training["columns"])
    model._columns = pd.Index(genes) if training["named"] else None
    model._positions = [int(at) for at in training["positions"]]
    inside = all(0 <= at < model.n_features_in_ for at in model._positions)
    _require(inside and len(model._positions) == len(genes), "the positions do not fit the genes")
    if isinstance(model, TST):
        orders = _finite(content["orders"])
        _require(len(genes) == 3 and orders.shape == (6, 2), "a triplet needs three genes and six orders")
        model.orders_ = pd.DataFrame(orders, model._order_names(" > "), model.classes_)
        return model
    columns = ["higher", "lower", "weight", "votes", "otherwise"]
    model.pairs_ = rules = pd.DataFrame(
        [[rule[key] for key in columns] for rule in content["rules"]], None, columns
    )
    rules["weight"] = _finite(rules["weight"])
    _require({*rules["higher"], *rules["lower"]} == set(genes), "the rules and the list of genes disagree")
    _require({*rules["votes"], *rules["otherwise"].dropna()} <= set(classes), "a rule has an unknown class")
    if isinstance(model, PairPanel):
        carded = [card["class"] for card in content["cards"]]
        expected = classes[1:] if len(classes) == 2 else classes
        _require(
            carded == expected and set(rules["votes"]) == set(carded), "the cards do not fit the classes"
        )
        numbers = _finite([[card["threshold"], card["slope"]] for card in content["cards"]])
        model.cards_ = pd.DataFrame(numbers, pd.Index(carded, name="class"), ["threshold", "slope"])
    return model


def _finite(values: Any) -> np.ndarray:
    numbers = np.asarray(values, float)
    _require(np.isfinite(numbers).all(), "a number is missing or infinite")
    return numbers
