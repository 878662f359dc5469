"""A notebook's settings: one pydantic model, made from its parameters cell.

The model reads values from the command line, from YAML and from a form alike, and holds the ranges and
the help.
"""

import ast
import csv
import json
import os
import re
import shlex
import typing
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import yaml
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    create_model,
    field_validator,
)

from rankwise.checks import casefold, did_you_mean, listing
from rankwise.files import named_files

VERSION = 1  # of settings.yaml


class Settings(BaseModel):
    """What the settings of all notebooks share: lists and mappings may be typed as text."""

    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True, protected_namespaces=()
    )

    @field_validator("*", mode="before")
    @classmethod
    def _from_text(cls, value: Any, info: ValidationInfo) -> Any:
        kind = cls.model_fields[str(info.field_name)].annotation
        outer = get_origin(kind) or kind
        if outer is list:
            return _as_list(value)
        if outer is dict:
            return _as_dict(value)
        if outer is Literal:
            return {casefold(choice): choice for choice in get_args(kind)}.get(casefold(value), value)
        return os.fspath(value) if isinstance(value, os.PathLike) else value


def declared(cell: str) -> type[Settings]:
    """The model of a cell whose lines are `name: kind = default  # help`. Only the kinds are evaluated."""
    cell = re.sub(r"(?m)^[%!].*", "", cell)  # IPython's own lines
    fields: dict[str, Any] = {}
    for node in ast.parse(cell).body:
        if isinstance(node, ast.AnnAssign | ast.Assign) and node.value:
            try:
                default = ast.literal_eval(node.value)
            except ValueError:  # it is computed, as a reader may write it
                default = ast.unparse(node.value)
            after = cell.splitlines()[(node.end_lineno or 1) - 1].encode()[node.end_col_offset :].decode()
            field = Field(default, description=after.strip("# "))
            if isinstance(node, ast.Assign):
                fields[ast.unparse(node.targets[0])] = _kind_of(default), field
            else:
                fields[ast.unparse(node.target)] = _evaluate(ast.unparse(node.annotation)), field
    return model_of(fields)


def model_of(fields: Mapping[str, Any]) -> type[Settings]:
    public = {name: field for name, field in fields.items() if name[0] != "_"}
    return create_model("Settings", __base__=Settings, **public)


def _evaluate(annotation: str) -> Any:
    try:
        return eval(annotation, vars(typing) | {"Field": Field})
    except NameError:  # a class that the notebook imports for itself
        return Any


def _kind_of(value: Any) -> Any:
    """The kind of a parameter that has no annotation."""
    if isinstance(value, list) and len(set(map(type, value))) == 1:
        return list[type(value[0])]  # type: ignore[misc]
    return type(value) if isinstance(value, str | float | int | list | dict) else Any


def in_namespace(namespace: Mapping[str, Any], shipped: type[Settings] | None) -> dict[str, Any]:
    """The checked settings of a running notebook.

    They are the parameters of the shipped notebook of its name, and its annotated variables. A notebook
    that has neither has only its plain variables to go by.
    """
    plain = {name: kind for name, value in namespace.items() if (kind := _kind_of(value)) is not Any}
    annotated = namespace.get("__annotations__", {})  # absent from Python 3.14 on
    fields: dict[str, Any] = {name: (annotated[name], None) for name in annotated if name in plain}
    fields |= {name: (field.annotation, field) for name, field in (shipped or Settings).model_fields.items()}
    # Papermill puts whatever it is given, even a misspelt name, in a cell under this comment.
    injected = declared(
        "".join(cell for cell in namespace.get("In", []) if cell.startswith("# Parameters\n"))
    )
    if fields and "RANKWISE_OUTPUT" not in os.environ:  # `rankwise report` has checked the names already
        check_names(injected.model_fields, fields)
    others = injected.model_fields if fields else filter(str.islower, plain)
    fields |= {name: (plain.get(name, Any), None) for name in others if name not in fields}
    model = model_of({name: field for name, field in fields.items() if name in namespace})
    return checked({name: namespace[name] for name in model.model_fields}, model)


def check_names(given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            nearest = did_you_mean(name, known) or f" There are {listing(known, 40)}."
            raise ValueError(f"There is no parameter {name!r}.{nearest}")


def checked(given: Mapping[str, Any], model: type[Settings]) -> dict[str, Any]:
    """The given values as their declared kinds. A ValueError names the first setting that is wrong."""
    check_names(given, model.model_fields)
    try:
        settings = model(**given)
    except ValidationError as errors:
        error = errors.errors()[0]
        reason = error["msg"].removeprefix("Value error, ").replace("Input should", "It must")
        if error["type"] == "string_type" and isinstance(error["input"], int | float):
            reason = "It must be text: quote it, or use papermill's -r, so that 007 stays 007"
        raise ValueError(f"`{error['loc'][0]}` cannot be {error['input']!r}. {reason}.") from None
    return {name: getattr(settings, name) for name in given}


def _as_list(value: Any) -> list[Any]:
    if not isinstance(value, str):
        return list(value) if isinstance(value, list | tuple) else [value]
    if re.fullmatch(r"\[.*\]|\(.*,.*\)", value.strip(), re.DOTALL):
        return _read_yaml(f"[{value.strip()[1:-1]}]")
    items = next(csv.reader(value.splitlines(), skipinitialspace=True), [])
    return [item.strip() for item in items if item.strip()]


def _as_dict(value: Any) -> Any:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, str) and value.lstrip().startswith("{"):
        return _read_yaml(value)
    entries: dict[str, str] = {}
    for item in _as_list(value):
        key, _, entry = (part.strip() for part in str(item).rpartition("="))
        if not key or key in entries:
            raise ValueError("Write name=value,name=value with each name once")
        entries[key] = entry
    return entries


class _TextLoader(yaml.BaseLoader):
    """Builds only lists, mappings, text and None, so that 007 and NO stay as they were typed."""

    def construct_scalar(self, node: Any) -> Any:
        return None if not node.style and node.value in ("", "~", "null", "Null", "NULL") else node.value

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = []
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.YAMLError(f"{key.value!r} is given again in line {key.start_mark.line + 1}")
            seen.append(key.value)
        return super().construct_mapping(node, deep)


def _read_yaml(text: str, name: str = "It") -> Any:
    try:
        return yaml.load(text, _TextLoader)
    except yaml.YAMLError as error:
        raise ValueError(f"{name} cannot be read: {error}") from None


def from_file(path: Path) -> dict[str, Any]:
    """The entries of a YAML file, as yet unchecked. An entry that is null keeps its default."""
    text = path.read_text(encoding="utf-8-sig")
    version = re.search(r"(?m)^# rankwise settings, version (\d+)", text)
    if version and int(version[1]) > VERSION:
        raise ValueError(
            f"{path.name} has format version {version[1]}, but this release of rankwise reads only up to "
            f"version {VERSION}. Upgrade rankwise to open it."
        )
    entries = _read_yaml(text, path.name) or {}
    if not isinstance(entries, dict):
        raise ValueError(f"{path.name} must have lines such as 'seed: 1'.")
    return {name: value for name, value in entries.items() if value is not None}


def beside(folder: Path, value: Any) -> Any:
    """A setting with the names of `folder`'s files made into paths, so that the folder can be moved."""
    if isinstance(value, list):
        return [beside(folder, item) for item in value]
    is_file = isinstance(value, str) and Path(value).suffix and named_files(str(folder / value))
    return str(folder / value) if is_file else value


def as_text(value: Any) -> str:
    """A value as it is typed after `-p`, so that `checked` reads it back."""
    if isinstance(value, list) and all(re.fullmatch(r"[\w.+-]+", str(item)) for item in value):
        return ",".join(map(as_text, value))
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, float):
        return f"{value:.15g}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def command(notebook: str, values: Mapping[str, Any]) -> str:
    """The command that makes the notebook's report with these values, quoted for this system's shell."""
    words = ["rankwise", "report", notebook]
    for name, value in values.items():
        words += ["-p", name, as_text(value)]
    return " ".join(map(_quote_for_windows if os.name == "nt" else shlex.quote, words))


def _quote_for_windows(word: str) -> str:
    """Double quotes serve both cmd and PowerShell. Where they cannot, we quote for the lab's PowerShell."""
    if re.search(r'["$`%]|\\$', word):
        return "'" + word.replace("'", "''") + "'"
    return word if re.fullmatch(r"[\w./-]+", word) else f'"{word}"'
