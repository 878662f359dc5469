"""The manual's examples run, its links are right, and notebooks use only the names that it lists."""

import ast
import inspect
import pkgutil
import re
import shlex
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

import lab

ROOT = Path(__file__).parents[1]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
API = "".join(text for page, text in PAGES.items() if page.startswith("docs/api"))
LISTED = re.findall(r"(?m)^\| `(rankwise[\w.]+)` \|", API)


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
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


@pytest.mark.parametrize("name", LISTED)
def test_every_listed_name_explains_itself_with_an_example(name):
    """pytest runs the examples, and those of the library's other docstrings."""
    found = pkgutil.resolve_name(name)
    if inspect.isfunction(inspect.unwrap(found)) or inspect.isclass(found):
        words = found.__doc__ or ""
        assert ">>> " in words
        arguments = [] if inspect.isclass(found) else inspect.signature(found).parameters
        assert [argument for argument in arguments if argument not in words] == []


def test_the_names_of_the_last_release_are_still_there():
    for name in (ROOT / "tests" / "released_names.txt").read_text(encoding="utf-8").split():
        assert pkgutil.resolve_name(f"rankwise.{name}") is not None


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_notebooks_use_only_listed_names(path):
    cells = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    nodes = list(ast.walk(ast.parse(re.sub(r"(?m)^(\w+ = )?%.*", "", "\n".join(cells)))))
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom) and "rankwise" in node.module]
    local = {
        name.asname or name.name: f"{node.module}.{name.name}" for node in imports for name in node.names
    }
    modules = {name: full for name, full in local.items() if inspect.ismodule(pkgutil.resolve_name(full))}
    used = {full for name, full in local.items() if name not in modules}
    for node in nodes:
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) in modules:
            used.add(f"{modules[ast.unparse(node.value)]}.{node.attr}")
    assert {name for name in used - {*LISTED} if not inspect.ismodule(pkgutil.resolve_name(name))} == set()
