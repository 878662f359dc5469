"""Imports run one way, and importing a method loads neither matplotlib nor Jupyter."""

import ast
import os
import shutil
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import rankwise

LIBRARY = Path(rankwise.__file__).parent
LAYERS = [
    {"checks", "files", "runs", "threads", "drawing", "palette"},
    {"tables", "kernels", "downloads"},
    {"toxpi", "pairs", "geo"},
    {"catalogue"},
    {"expression"},
    {"datasets"},
    {"reports"},
    {"apps", "lessons"},
    {"cli"},
    {"__main__"},
]
HEIGHT = {part: height for height, layer in enumerate(LAYERS) for part in layer}
MODULES = {
    ".".join(path.relative_to(LIBRARY.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in LIBRARY.rglob("*.py")
}
LAZY = {  # the names that `toxpi` and `pairs` load on first use, and their modules
    f"rankwise.{stub.parent.name}.{alias.name}": f"rankwise.{stub.parent.name}.{node.module}"
    for stub in LIBRARY.glob("*/__init__.pyi")
    for node in ast.parse(stub.read_bytes()).body
    if isinstance(node, ast.ImportFrom) and node.module
    for alias in node.names
}


def imported(module):
    """The modules that a module imports, inside its functions too."""
    for node in ast.walk(ast.parse(MODULES[module].read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "relative imports would escape this test"
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                yield name if name in MODULES else LAZY.get(name, node.module)


@pytest.mark.parametrize("module", sorted(MODULES.keys() - {"rankwise"}))
def test_imports_run_one_way(module):
    part = module.split(".")[1]
    for package, *names in (name.split(".") for name in imported(module)):
        if part == "kernels":
            allowed = package in {"numpy", "scipy", "numba", *sys.stdlib_module_names}
            assert allowed or (package, names[0]) == ("rankwise", "kernels")
        elif package == "rankwise" and names[0] != part:
            assert HEIGHT[names[0]] < HEIGHT[part] or HEIGHT[names[0]] == 0, names
        assert package != "numba" or part == "kernels", "algorithms belong in kernels"


def test_no_modules_import_each_other_in_a_circle():
    order = TopologicalSorter({module: set(imported(module)) & MODULES.keys() for module in MODULES})
    assert set(order.static_order()) == MODULES.keys()


def test_a_folder_holds_about_a_dozen_files():
    files = Counter(path.parent for path in MODULES.values() if path.name != "__init__.py")
    assert {folder: count for folder, count in files.items() if count > 13} == {}


@pytest.mark.slow
def test_the_methods_load_no_matplotlib_and_no_jupyter():
    code = """import sys
from rankwise.toxpi import *
from rankwise.pairs import *
print(*{"matplotlib", "IPython", "ipywidgets", "nbformat"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


@pytest.mark.slow
def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    """Files stand where the caches' folders would be, which stops even an administrator."""
    copy = shutil.copytree(LIBRARY, tmp_path / "rankwise", ignore=shutil.ignore_patterns("__pycache__"))
    for package in copy.glob("kernels/**/__init__.py"):
        (blocked := package.with_name("__pycache__")).touch()
    code = (
        "from rankwise import pairs; print(pairs.__file__, pairs.within_sample_ranks([[5.0, 1.0]]).argmax())"
    )
    homeless = {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked), "NUMBA_CACHE_DIR": ""}
    shown = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, env=os.environ | homeless, text=True
    )
    assert shown.split() == [str(copy / "pairs" / "__init__.py"), "0"]
