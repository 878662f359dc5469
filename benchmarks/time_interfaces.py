"""The command line, first fits, reports and widgets, each in a process of its own.

Name some of commands, first_fits, reports and widgets to run only those.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp

from playwright.sync_api import sync_playwright

from rankwise.reports.notebooks import course
from timing import best, peak_mb, report

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import lab  # noqa: E402
import small_notebooks  # noqa: E402

FIRST_FITS = {
    "fit_weights": "from rankwise import toxpi; d = toxpi.simulate();"
    "toxpi.fit_weights(d.slices, d.references())",
    "PairPanel": "import numpy as np; from rankwise import pairs;"
    "pairs.PairPanel().fit(np.random.default_rng(0).random((40, 500)), np.arange(40) % 2)",
}
DEPENDENCIES = "import ipywidgets, numba, pandas, scipy.stats, sklearn.svm, matplotlib.pyplot as plt"


def timed(*command, **environment):
    """Seconds and peak memory of a command, with no stored results to reuse."""
    seconds, environment = [], os.environ | {"RANKWISE_CACHE": mkdtemp(dir=".")} | environment

    def run():
        subprocess.run(command, env=environment, check=True, capture_output=True)

    memory = peak_mb(lambda: seconds.append(best(run, 1)))
    return seconds[0], memory


def commands():
    python = min(timed(sys.executable, "-c", "")[0] for _ in range(5))
    for word in ("--help", "list"):
        seconds = min(timed(lab.RANKWISE, word)[0] for _ in range(5))
        report(f"rankwise {word}", seconds, python, "an empty Python")


def first_fits():
    for name, script in FIRST_FITS.items():
        cold, warm = (timed(sys.executable, "-c", script, NUMBA_CACHE_DIR=name)[0] for _ in range(2))
        report(f"{name}: imports, compiling and a first fit", cold, warm, "a second process")


def reports():
    """Cold has no compiled kernels."""
    os.environ["NUMBA_CACHE_DIR"] = str(Path("kernels").absolute())
    small_notebooks.write(Path("bare.ipynb"), DEPENDENCIES, *["plt.plot([1, 2]);"] * 10)
    bare = min(timed(lab.RANKWISE.with_name("papermill"), "bare.ipynb", "ran.ipynb")[0] for _ in range(2))
    kept = {"RANKWISE_CACHE": os.environ["RANKWISE_CACHE"]}  # still empty; the widgets reuse what it gets
    for state, cache in (("cold", {}), ("warm", kept)):
        seconds, memory = timed(lab.RANKWISE, "report", **cache)
        report(f"all default reports, {state}", seconds, bare, "bare papermill", memory=memory)
    for name in ("your_toxpi", "your_expression"):
        seconds, memory = timed(lab.RANKWISE, "report", name, "--out", name)
        report(f"report {name}", seconds, bare, "bare papermill", memory=memory)


def widgets():
    if not (chromium := shutil.which("chromium")):
        return print("widgets: skipped, as chromium is not on the PATH")
    with sync_playwright() as playwright, lab.running_lab(Path.cwd()) as address:
        browser = playwright.chromium.launch(executable_path=chromium)
        for name, notebook in course().items():
            if b"page.explore(" not in notebook.path.read_bytes():
                continue
            with lab.ran_notebook(browser, address, notebook.path.name) as page:
                page.locator(".rankwise-explorer img").first.wait_for()
                for number, explorer in enumerate(page.locator(".rankwise-explorer").all(), 1):
                    times = [lab.move(explorer, step) for step in (1, -1) * 5]
                    report(
                        f"widget {number} of {name}, in Chromium", median(times), times[0], "its first move"
                    )


if data := os.environ.get("RANKWISE_DATA"):
    os.environ["RANKWISE_DATA"] = str(Path(data).absolute())
with TemporaryDirectory() as scratch:
    os.chdir(scratch)
    os.environ["RANKWISE_CACHE"] = str(Path(scratch, "cache"))
    for part in (commands, first_fits, reports, widgets):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
