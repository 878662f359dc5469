"""Applying saved rules, and the report on a large study. The report's time is CPU, on all cores together."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from rankwise import pairs
from rankwise.pairs.inputs import Training
from rankwise.pairs.rules.profile import Profile
from timing import best, peak_mb, report

RANKWISE = [sys.executable, "-m", "rankwise"]


def run(*command):
    subprocess.run(command, check=True, capture_output=True)


def cpu_seconds(function):
    """Of the processes that a function starts."""
    before = os.times()
    function()
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


rng = np.random.default_rng(0)
classes = pd.Series(np.tile(["ill", "well"], 500), name="state").rename("s{}".format)
values = rng.normal(8, 2, 20_000) + rng.normal(size=(1000, 20_000))
values[::2, :40] += np.tile([0.6, -0.6], 20)
X = pd.DataFrame(values.round(3), classes.index).add_prefix("g")
panel = pairs.PairPanel().fit(X[:200], classes[:200])

with tempfile.TemporaryDirectory() as name:
    rules, one, matrix, sheet = (
        Path(name, file) for file in ("r.json", "one.csv", "matrix.csv", "sheet.csv")
    )
    pairs.save_rules(panel, rules)
    X[:1].T.to_csv(one)
    pandas_alone = best(lambda: run(sys.executable, "-c", "import pandas"), 3)
    command = best(lambda: run(*RANKWISE, "predict", rules, one), 3)
    report(
        "rankwise predict, one sample of 20,000 genes", command, pandas_alone, "import pandas", "at most 2"
    )
    report("predict_samples, 1,000 x 20,000 (simulated)", best(lambda: pairs.predict_samples(rules, X), 3))

    for size in (20, 1000):
        listed = Path(name, f"{size}.csv")
        pairs_listed = {"higher": X.columns[:size], "lower": X.columns[-size:], "votes": "ill"}
        pd.DataFrame(pairs_listed).assign(otherwise="well").to_csv(listed, index=False)
        report(
            f"predict_samples, a list of {size:,} pairs", best(partial(pairs.predict_samples, listed, X), 3)
        )
    for size in (40, 1000):
        study = Training.of(X[:size], classes[:size], None, None, False)
        profile = best(partial(Profile.of, study, panel.genes_), 3)
        report(f"the profile and fingerprints of {size:,} samples", profile)

    rows = (
        f"{gene},{','.join(map(str, row.tolist()))}\n" for gene, row in zip(X, X.to_numpy().T, strict=True)
    )
    matrix.write_text(f"gene,{','.join(X.index)}\n" + "".join(rows))
    classes.to_csv(sheet, index_label="sample")
    os.environ["RANKWISE_CACHE"] = name  # no stored results to reuse
    settings = ["-p", "study", matrix, "-p", "sheet", sheet, "-p", "class_column", "state", "--out", name]
    seconds = []
    memory = peak_mb(
        lambda: seconds.append(cpu_seconds(lambda: run(*RANKWISE, "report", "your_expression", *settings)))
    )
    reading = best(lambda: pd.read_csv(matrix, index_col=0), 1)
    report(
        "your_expression, 1,000 x 20,000 (simulated), CPU",
        seconds[0],
        reading,
        "read_csv",
        "21 s, 1 GB",
        memory,
    )
