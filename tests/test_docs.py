"""The manual's examples run, its signatures and links are right, and notebooks use only what it shows."""

import ast
import inspect
import pkgutil
import re
import shlex
import subprocess
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

import nbformat
import pytest

import lab
import rankwise
from rankwise.reports.notebooks import course

ROOT = Path(__file__).parents[1]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
API = [page for page in PAGES if page.startswith("docs/api")]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.M | re.S)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python") + blocks(page, "console")])
def test_examples_run_in_an_empty_folder(page, tmp_path, monkeypatch):
    """Python first, as it writes the files that the `console` blocks then use."""
    monkeypatch.setenv("RANKWISE_DATA", str(tmp_path))
    commands = [[sys.executable, "-W", "error::UserWarning", "-c", "\n".join(blocks(page, "python"))]]
    for line in "".join(blocks(page, "console")).replace("\\\n", "").splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert program == "rankwise"
        commands.append([lab.RANKWISE, *arguments])
    for command in commands:
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if anchor and path.suffix == ".md":
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", own).lower().replace(" ", "-") for own in headings]


@cache
def signatures():
    """The library's functions, classes and methods by their last name."""
    found = {}
    for module in pkgutil.walk_packages(rankwise.__path__, "rankwise."):
        if module.name == "rankwise.__main__":
            continue
        members = inspect.getmembers(import_module(module.name), callable)
        members = [own for own in members if getattr(own[1], "__module__", "") == module.name]
        methods = [
            (name, getattr(own, name))
            for _, own in members
            for name, static in inspect.getmembers_static(own, inspect.isroutine)
            if hasattr(static, "__name__")
        ]
        for name, own in members + methods:
            is_ours = (getattr(own, "__module__", "") or "").startswith("rankwise")
            if is_ours and name[0] != "_" and not (inspect.isclass(own) and issubclass(own, Exception)):
                found.setdefault(name, []).append(inspect.signature(own).parameters)
    return found


def fits(call, parameters):
    """Names that are parameters stand in their order, and every keyword exists."""
    names = [name for name in parameters if name not in ("self", "cls")]
    open_ended = any(own.kind in (own.VAR_KEYWORD, own.VAR_POSITIONAL) for own in parameters.values())
    placed = all(
        not isinstance(own, ast.Name) or own.id not in names or names.index(own.id) == at
        for at, own in enumerate(call.args)
    )
    counted = sum(ast.unparse(own) != "..." for own in call.args) <= len(names)
    return open_ended or (placed and counted and all(own.arg in (*names, None) for own in call.keywords))


@pytest.mark.parametrize("page", API)
def test_signatures_are_the_real_ones(page):
    wrong = []
    for text in re.findall(r"`([\w.]+\([^`]*\))`", PAGES[page]):
        call = ast.parse(text.lstrip(".").replace(", ...)", ")").replace(" *,", ""), mode="eval").body
        if not isinstance(call, ast.Call):
            continue
        known = signatures().get(ast.unparse(call.func).rpartition(".")[2], [])
        if known and not any(fits(call, parameters) for parameters in known):
            wrong.append(text)
    assert wrong == []


@pytest.mark.parametrize("name", course())
def test_notebooks_import_only_documented_names(name):
    documented = set(
        re.findall(
            r"\w+", " ".join(re.findall(r"`[^`]+`", " ".join(map(PAGES.get, API)).replace("```", "`")))
        )
    )
    cells = nbformat.read(course()[name].path, 4).cells
    code = "\n".join(
        re.sub(r"(?m)^(\w+ = )?%.*", "", cell.source) for cell in cells if cell.cell_type == "code"
    )
    nodes = list(ast.walk(ast.parse(code)))
    imports = [
        node for node in nodes if isinstance(node, ast.ImportFrom) and node.module.startswith("rankwise")
    ]
    local = {alias.asname or alias.name for node in imports for alias in node.names}
    used = {alias.name for node in imports for alias in node.names}
    used |= {
        node.attr for node in nodes if isinstance(node, ast.Attribute) and ast.unparse(node.value) in local
    }
    assert used - documented == set()
