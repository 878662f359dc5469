"""The command line, first fits, reports and widgets, each in a process of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from rankwise.matrices import read_matrix
from rankwise.reports.notebooks import course
from timing import best, peak_mb, report

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import lab  # noqa: E402

TOXPI = (
    "import numpy as np, pandas as pd; from rankwise import toxpi;"
    "x = pd.DataFrame(np.random.default_rng(0).random((200, 5)));"
    "known = (x.sum(axis=1) < 2.5)[:30] + 1; toxpi.fit_weights(x, known, (0.5, 0.5), {!r})"
)
PAIRS = (
    "import numpy as np; from rankwise import pairs;"
    "pairs.{}().fit(np.random.default_rng(0).random((40, 500)), np.arange(40) % 2)"
)
TARGETS = {"uvcb": "15 s", "benchmark": "60 s", "microarray": "60 s", "your_expression": "60 s"}


def timed(*command, **environment):
    """Seconds and peak memory of a command."""
    seconds = []

    def run():
        subprocess.run(command, env=os.environ | environment, check=True, capture_output=True)

    memory = peak_mb(lambda: seconds.append(best(run, 1)))
    return seconds[0], memory


def commands():
    python = min(timed(sys.executable, "-c", "")[0] for _ in range(5))
    for word in ("--help", "list"):
        seconds = min(timed(lab.RANKWISE, word)[0] for _ in range(5))
        report(f"rankwise {word}", seconds, python, "an empty Python", "0.3 s")


def first_fits(folder):
    scripts = {method: TOXPI.format(method) for method in ("ordinal", "ga", "posterior")}
    scripts |= {name: PAIRS.format(name) for name in ("TSP", "KTSP", "TST", "EvoTSP", "PairPanel")}
    for name, script in scripts.items():
        cold, warm = (
            timed(sys.executable, "-c", script, NUMBA_CACHE_DIR=str(folder / name)) for _ in range(2)
        )
        report(
            f"{name}: imports, compiling and a first fit",
            cold[0],
            warm[0],
            "a second process",
            "10 s",
            cold[1],
        )


def build(folder, name, *arguments, **environment):
    return timed(lab.RANKWISE, "report", name, "--out", folder / "reports", *arguments, **environment)


def reports(folder):
    """Cold has no compiled kernels; neither has stored results."""
    totals = np.zeros(2)
    for name in course():
        kernels = str(folder / f"kernels of {name}")
        cold, _ = build(folder, name, NUMBA_CACHE_DIR=kernels, RANKWISE_CACHE=str(folder / "cold"))
        warm, memory = build(folder, name, NUMBA_CACHE_DIR=kernels)
        report(f"report {name}", warm, cold, "cold", TARGETS.get(name, ""), memory)
        totals += warm, cold
    report("all default reports", *totals, "cold", "240 s")


def large_inputs(folder):
    rng = np.random.default_rng(0)
    slices = pd.DataFrame(rng.random((70_000, 15)).round(4)).add_prefix("slice ").rename("s{}".format)
    slices["level"] = pd.qcut(-slices.sum(axis=1), [0, 0.2, 0.5, 1], labels=False)[:90] + 1
    slices.astype({"level": "Int64"}).to_csv(folder / "slices.csv", index_label="name")
    seconds, memory = build(
        folder, "your_toxpi", "-p", "data", folder / "slices.csv", "-p", "reference_column", "level"
    )
    report("report your_toxpi, 70,000 x 15", seconds, target="60 s, 2 GB", memory=memory)
    pd.DataFrame(rng.random((20_000, 500)).round(4)).add_prefix("s").to_csv(path := folder / "matrix.csv")
    ours, theirs = best(lambda: read_matrix(path), 2), best(lambda: pd.read_csv(path, index_col=0), 2)
    report("read_matrix, 20,000 x 500", ours, theirs, "pandas.read_csv, which checks nothing")


def widgets(folder):
    if not (chromium := shutil.which("chromium")):
        return print("widgets: skipped, as chromium is not on the PATH")
    with sync_playwright() as playwright, lab.running_lab(folder) as address:
        browser = playwright.chromium.launch(executable_path=chromium)
        for name, notebook in list(course().items())[1:]:
            with lab.ran_notebook(browser, address, notebook.path.name) as page:
                page.locator(".rankwise-explorer img").first.wait_for()
                for number, explorer in enumerate(page.locator(".rankwise-explorer").all(), 1):
                    times = [lab.move(explorer, step) for step in (1, -1, 1, -1, 1)]
                    waits = explorer.get_by_role("button", name="Run", exact=True).count()
                    title = (
                        f"widget {number} of {name}, {'button' if waits else 'move'} to figure in Chromium"
                    )
                    report(title, median(times), times[0], "the first move", "" if waits else "300 ms")


with TemporaryDirectory() as scratch:
    os.environ["RANKWISE_CACHE"] = str(Path(scratch, "cache"))
    commands()
    for part in (first_fits, reports, large_inputs, widgets):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part(Path(scratch))
