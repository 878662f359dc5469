"""Imports run one way, and importing a method loads neither matplotlib nor Jupyter."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rankwise

LIBRARY = Path(rankwise.__file__).parent
LAYERS = [
    {"checks", "files", "runs", "threads", "drawing", "palette", "downloads"},
    {"tables", "kernels"},
    {"toxpi", "pairs", "geo"},
    {"datasets", "expression"},
    {"reports"},
    {"apps", "lessons"},
    {"cli", "__main__", "__init__"},
]
HEIGHT = {part: height for height, layer in enumerate(LAYERS) for part in layer}
MODULES = {str(path.relative_to(LIBRARY)): path for path in LIBRARY.rglob("*.py")}


def imported(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "relative imports would escape this test"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("module", sorted(MODULES))
def test_imports_run_one_way(module):
    own = Path(module).parts[0].removesuffix(".py")
    for package, *names in imported(MODULES[module].read_bytes()):
        if own == "kernels":
            allowed = package in {"numpy", "scipy", "numba", *sys.stdlib_module_names}
            assert allowed or (package, names[0]) == ("rankwise", "kernels")
        elif package == "rankwise" and names[0] != own:
            assert HEIGHT[names[0]] <= HEIGHT[own]
            assert HEIGHT[own] != HEIGHT["toxpi"] or HEIGHT[names[0]] < HEIGHT[own]
        assert package != "numba" or own == "kernels", "algorithms belong in kernels"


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
    (blocked := copy / "kernels" / "__pycache__").touch()
    code = (
        "from rankwise import pairs; print(pairs.__file__, pairs.within_sample_ranks([[5.0, 1.0]]).argmax())"
    )
    homeless = {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked), "NUMBA_CACHE_DIR": ""}
    shown = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, env=os.environ | homeless, text=True
    )
    assert shown.split() == [str(copy / "pairs" / "__init__.py"), "0"]
