"""Install rankwise in each documented way, then use it from an empty folder. Run by `make installs`.

Each is in a path with spaces, has no usable __pycache__ (as if read-only), and runs under the C locale.
`lowest` runs the tests on the oldest versions that pyproject.toml allows, and `wheels` checks that the
pinned versions need no compiler on other systems. Name some of these functions to run only those.
"""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock
from urllib.request import urlopen

from playwright.sync_api import expect, sync_playwright

import lab

ROOT = Path(__file__).parents[1]
NEWEST = "3.15"  # the newest Python that numba supports


def run(*command, cwd=ROOT):
    subprocess.run(command, cwd=cwd, check=True)


def pip_install(home, *what, python=sys.executable):
    run(python, "-m", "venv", home)
    run(home / "bin" / "python", "-m", "pip", "install", "--quiet", *what)


def wheel(home, python=sys.executable):
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", home.parent, ROOT)
    pip_install(home, "--constraint", "constraints.txt", *home.parent.glob("*.whl"), python=python)


def git(home):
    pip_install(home, f"git+{ROOT.as_uri()}")


def micromamba(home):
    run("micromamba", "create", "--quiet", "--yes", "--prefix", home, "--file", "environment.yml")


def newest(home):
    base = home.with_name("python")
    run("micromamba", "create", "--quiet", "--yes", "--prefix", base, "-c", "conda-forge", f"python={NEWEST}")
    wheel(home, base / "bin" / "python")


def use(home, folder):
    package = next(home.glob("lib/python3*/site-packages/rankwise"))
    for inside in {path.parent for path in package.rglob("*.py")}:
        run("rm", "-rf", inside / "__pycache__")
        (inside / "__pycache__").touch()
    folder.mkdir()
    run(home / "bin" / "rankwise", "report", "start", "uvcb", "your_toxpi", cwd=folder)
    assert len(list(folder.glob("reports/latest/*.html"))) == 4
    with lab.running_lab(folder, [home / "bin" / "rankwise", "lab", "course"]) as address:
        assert b"04_uvcb.ipynb" in urlopen(address.replace("/lab?", "/api/contents?"), timeout=60).read()
    # As on Binder: plain JupyterLab, which has none of the settings that `rankwise lab` passes.
    plain = [home / "bin" / "jupyter-lab", "--ip=127.0.0.1", "--allow-root", "course"]
    with lab.running_lab(folder, plain, path=home / "bin") as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with lab.ran_notebook(browser, address, "04_uvcb.ipynb") as page:
            lab.move(page.locator(".rankwise-explorer").first)
        with lab.ran_notebook(browser, address, "rank_your_chemicals.ipynb") as page:
            page.get_by_label("Name of new work").fill("mine")
            page.get_by_role("button", name="Start new work").click()
            expect(page.get_by_role("button", name="Upload").first).to_be_visible()


def lowest(home):
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    pip_install(home, "--editable", ".[test]", *(need.replace(">=", "==") for need in needs if ">=" in need))
    run(home / "bin" / "python", "-m", "pytest", "-n", "2", "--dist", "loadfile")


def wheels(home):
    pip_install(home, "uv")
    options = [
        "--quiet",
        "--constraint",
        "constraints.txt",
        "--only-binary",
        ":all:",
        "--no-python-downloads",
    ]
    for system in ("x86_64-apple-darwin", "aarch64-apple-darwin", "x86_64-pc-windows-msvc"):
        where = ["--python-platform", system, "--output-file", home / f"{system}.txt"]
        run(home / "bin" / "uv", "pip", "compile", "pyproject.toml", "--extra", "test", *options, *where)


for way in (wheel, git, micromamba, newest, lowest, wheels):
    if way.__name__ in (sys.argv[1:] or [way.__name__]):
        with TemporaryDirectory(prefix="with spaces ") as scratch:
            way(Path(scratch, "install"))
            if way not in (lowest, wheels):
                bare = {"LC_ALL": "C", "XDG_CACHE_HOME": str(Path(scratch, "cache")), "RANKWISE_DATA": ""}
                with mock.patch.dict(os.environ, bare):
                    use(Path(scratch, "install"), Path(scratch, "empty"))
        print(f"{way.__name__}: passed", flush=True)
