"""A notebook's parameters: what its settings cell declares, and given values checked against that."""

import ast
import csv
import json
import math
import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rankwise.checks import did_you_mean, listing

_TRUTH = {"true": True, "yes": True, "false": False, "no": False}
_EXPECTED = {"int": "a whole number", "float": "a number", "bool": "true or false"}


@dataclass(frozen=True)
class Parameter:
    kind: str  # the annotation, such as "list[int]"
    default: Any
    help: str


def declared(cell: str) -> dict[str, Parameter]:
    """The `name: kind = default  # help` lines of a settings cell. Nothing in it is run."""
    cell = re.sub(r"(?m)^[%!].*", "", cell)  # IPython's own lines
    lines = cell.splitlines()
    parameters = {}
    target: ast.expr
    for node in ast.parse(cell).body:
        if isinstance(node, ast.AnnAssign) and node.value:
            target, kind, value = node.target, ast.unparse(node.annotation), node.value
        elif isinstance(node, ast.Assign):
            target, kind, value = node.targets[0], "", node.value
        else:
            continue
        try:
            default = ast.literal_eval(value)
        except ValueError:  # computed, as a reader may write it
            default = ast.unparse(value)
        after = lines[(node.end_lineno or 1) - 1].encode()[node.end_col_offset :].decode()
        parameters[ast.unparse(target)] = Parameter(kind or _kind_of(default), default, after.strip("# "))
    return parameters


def _kind_of(value: Any) -> str:
    kinds = {type(item).__name__ for item in value} if isinstance(value, list) else set()
    return f"list[{kinds.pop()}]" if len(kinds) == 1 else type(value).__name__


def settle(namespace: dict[str, Any], shipped: Mapping[str, Parameter]) -> list[str]:
    """Check and convert the settings among a running notebook's variables, and return their names."""
    known = {name: parameter for name, parameter in shipped.items() if name in namespace}
    # Papermill puts what it was given, misspelt names too, in a cell under this comment.
    injected = declared(
        "\n".join(cell for cell in namespace.get("In", []) if cell.startswith("# Parameters\n"))
    )
    annotated = namespace.get("__annotations__", {})  # absent from Python 3.14 on
    for name, value in namespace.items():
        if name in annotated:
            kind = annotated[name]
            known[name] = Parameter(kind.__name__ if isinstance(kind, type) else str(kind), value, "")
        elif (
            not shipped
            and name.islower()
            and name[0] != "_"
            and isinstance(value, str | float | int | list | dict)
        ) and (name not in injected or not annotated or "RANKWISE_OUTPUT" in os.environ):
            known[name] = Parameter(_kind_of(value), value, "")
    namespace.update(checked({name: namespace[name] for name in [*known, *injected]}, known))
    return list(known)


def from_file(path: Path) -> dict[str, Any]:
    """The entries of a YAML file, as yet unchecked."""
    entries = _as_yaml(path.read_text(encoding="utf-8-sig"), path.name) or {}
    if not isinstance(entries, dict):
        raise ValueError(f"{path.name} must have lines such as 'seed: 1'")
    return entries


def beside(folder: Path, value: Any) -> Any:
    """A setting with the names of `folder`'s files made into paths, so that the folder can be moved."""
    if isinstance(value, list):
        return [beside(folder, item) for item in value]
    is_file = isinstance(value, str) and Path(value).suffix and named_file(str(folder / value))
    return str(folder / value) if is_file else value


def named_file(value: Any) -> str:
    """The file, if a setting is the path of one, or of a worksheet as in `book.xlsx#data`."""
    paths = (value, value.rpartition("#")[0]) if isinstance(value, str) else ()
    return next(filter(os.path.isfile, paths), "")


def stamp(values: Iterable[Any]) -> list:
    """Something that differs once one of these settings, or a file that one names, has changed."""
    files = [(value, named_file(value)) for value in values]
    return [(value, file and Path(file).stat().st_mtime_ns) for value, file in files]


def checked(given: Mapping[str, Any], known: Mapping[str, Parameter]) -> dict[str, Any]:
    """The given values, from a command line or from papermill, as their declared kinds."""
    values = {}
    for name, value in given.items():
        if name not in known:
            nearest = did_you_mean(name, known) or f" There are {listing(known, 30)}."
            raise ValueError(f"there is no parameter {name!r}.{nearest}")
        try:
            values[name] = _convert(value, known[name].kind)
        except ValueError as error:
            raise ValueError(f"parameter {name!r}: {error}") from None
    return values


def _convert(value: Any, kind: str) -> Any:
    if match := re.fullmatch(r"list\[(\w+)\]", kind):
        return [_convert(item, match[1]) for item in _as_list(value)]
    if match := re.fullmatch(r"dict\[str, (\w+)\]", kind):
        return {_convert(key, "str"): _convert(item, match[1]) for key, item in _as_dict(value).items()}
    if kind == "str":
        if isinstance(value, str | os.PathLike):
            return os.fspath(value)
        raise ValueError(
            f"expected text, got {value!r}. Quote it, or use papermill's -r, so that 007 stays 007"
        )
    if kind == "list":
        return _as_list(value)
    if kind not in _EXPECTED:
        return value
    try:
        if kind == "bool":
            return _TRUTH[str(value).strip().lower()]
        number = int(str(value)) if kind == "int" else float(str(value))
        if math.isfinite(number):
            return number
    except (KeyError, ValueError, OverflowError):
        pass
    raise ValueError(f"expected {_EXPECTED[kind]}, got {value!r}")


def _as_list(value: Any) -> list[Any]:
    if not isinstance(value, str):
        return list(value) if isinstance(value, list | tuple) else [value]
    if re.fullmatch(r"\[.*\]|\(.*,.*\)", value.strip(), re.DOTALL):
        return _as_yaml(f"[{value.strip()[1:-1]}]")
    items = next(csv.reader(value.splitlines(), skipinitialspace=True), [])
    return [item.strip() for item in items if item.strip()]


def _as_dict(value: Any) -> Mapping[Any, Any]:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, str) and value.lstrip().startswith("{"):
        return _as_yaml(value)
    entries: dict[str, str] = {}
    for item in _as_list(value):
        key, _, entry = (part.strip() for part in str(item).rpartition("="))
        if not key or key in entries:
            raise ValueError(f"expected name=value,name=value with each name once, got {item!r}")
        entries[key] = entry
    return entries


def _as_yaml(text: str, file: str = "") -> Any:
    import yaml  # kept off the command line's start-up

    try:
        return yaml.load(text, yaml.BaseLoader)  # this loader builds only lists, dicts and text
    except yaml.YAMLError as error:
        cause = f"{file}: {error}" if file else f"{text!r}; write a,b,c or JSON"
        raise ValueError(f"cannot read {cause}") from None


def as_text(value: Any) -> str:
    """A value as it is typed after `-p`, so that `checked` reads it back."""
    if isinstance(value, list | tuple) and all(re.fullmatch(r"[\w.+-]+", str(item)) for item in value):
        return ",".join(map(as_text, value))
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, float):
        return f"{value:.15g}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def command(notebook: str, values: Mapping[str, Any]) -> str:
    """The command that makes the notebook's report with these values, quoted for this system's shell."""
    words = ["rankwise", "report", notebook]
    for name, value in values.items():
        words += ["-p", name, as_text(value)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
