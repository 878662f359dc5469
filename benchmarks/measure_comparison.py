"""Time the paper's protocol on simulated studies of its eight sizes. An argument replaces its 20 repeats."""

import sys
import time
from pathlib import Path

import pandas as pd

from timing import peak_mb, report

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import geo_files  # noqa: E402
from rankwise import datasets  # noqa: E402
from rankwise.pairs import comparison  # noqa: E402


def simulated(name):
    entry = datasets.catalogue()[name]
    values, labels = geo_files.shaped_like(entry, entry["probes"], shift=0.7)
    first = next(iter(entry["classes"].values()))
    classes = pd.Series([label in first for label in labels])
    return datasets.Study(name, pd.DataFrame(values.T), classes, None, pd.Series(), pd.DataFrame(), [])


def time_protocol(repeats):
    studies = [simulated(name) for name in datasets.study_names(["paper"])]
    comparison.compare(studies[:1], comparison.PAPER, repeats=1, folds=2, cache=False)
    wall, cpu = time.perf_counter(), time.process_time()
    memory = peak_mb(lambda: comparison.compare(studies, comparison.PAPER, repeats=repeats, cache=False))
    report(
        f"compare, 4 methods, 8 simulated studies, {repeats} x 10 folds",
        time.perf_counter() - wall,
        against=f"{time.process_time() - cpu:.0f} s of CPU",
        target=f"{9 * repeats} s",
        memory=memory,
    )


if __name__ == "__main__":
    time_protocol(int(sys.argv[1]) if sys.argv[1:] else 20)
