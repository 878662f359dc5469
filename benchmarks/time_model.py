"""Times of reading a ToxPi table, exporting it, the report on it, and scoring with its saved model."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from rankwise import drawing, toxpi
from rankwise.toxpi import plots
from timing import best, peak_mb, report


def write_table(path, samples, references=0, distinct=10_000):
    """Simulated: 40 related assays with 5 % gaps. Its rows repeat after `distinct`, to save time."""
    rng, n = np.random.default_rng(0), min(samples, distinct)
    values = pd.DataFrame(rng.normal(size=(n, 1)) + rng.normal(size=(n, 40))).add_prefix("assay ")
    top = (values @ rng.dirichlet(np.ones(40))).rank(ascending=False, pct=True)
    table = values.round(4).mask(rng.random(values.shape) < 0.05)
    if references:
        table["level"] = pd.cut(top, [0, 0.2, 0.5, 1], labels=["high", "moderate", "low"])[:references]
    header, *rows = table.to_csv(index=False).splitlines()
    with path.open("w", encoding="utf-8") as file:
        file.write(f"name,{header}\n")
        file.writelines(f"chem{at},{rows[at % n]}\n" for at in range(samples))
    return path


def python(*arguments):
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def time_results(size, model, folder):
    groups = toxpi.cluster_profiles(model, 10, "complete")
    steps = {
        "write_results": lambda: toxpi.write_results(model, folder / "results.csv", overwrite=True),
        "cluster_profiles, complete linkage": lambda: toxpi.cluster_profiles(model, 10, "complete"),
        "dendrogram, drawn": lambda: drawing.as_png(plots.dendrogram(model, groups)),
        "nearest_neighbours of 80": lambda: toxpi.nearest_neighbours(
            model.filled[:80], model.filled, model.weights
        ),
        "rank_sensitivity": lambda: toxpi.rank_sensitivity(model),
        "12 profiles, drawn": lambda: drawing.as_png(plots.ranked_profiles(model.filled, model.weights)),
    }
    for step, work in steps.items():
        report(f"{step}, {size}", best(work, 2))


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    large = write_table(folder / "large.csv", 700_000)
    memory = peak_mb(lambda: toxpi.read_model(large))
    seconds, bare = best(lambda: toxpi.read_model(large), 1), best(lambda: pd.read_csv(large), 1)
    report("read_model, 700,000 x 40", seconds, bare, "pandas.read_csv", "2 x, 1.5 GB", memory)

    model = toxpi.read_model(write_table(folder / "medium.csv", 20_000))
    seconds = best(lambda: toxpi.write_gui(model, folder / "gui.csv", overwrite=True), 1)
    report("write_gui, 20,000 x 40", seconds, best(model.filled.to_csv, 1), "DataFrame.to_csv")

    for size, scored in (
        ("80 x 40", toxpi.read_model(write_table(folder / "small.csv", 80))),
        ("20,000 x 40", model),
    ):
        time_results(size, scored, folder)

    table = write_table(folder / "table.csv", 3000, references=120)
    times = []
    command = ["-m", "rankwise", "report", "your_toxpi", "-p", "data", table, "--out", folder]
    memory = peak_mb(lambda: times.append(best(lambda: python(*command), 1)))
    report("Report your_toxpi, 3,000 x 40, 120 references", times[0], target="11.5 s, 1 GB", memory=memory)

    command = [
        "-m",
        "rankwise",
        "score",
        folder / "your_toxpi_model.json",
        write_table(folder / "one.csv", 1),
    ]
    seconds, bare = best(lambda: python(*command), 3), best(lambda: python("-c", "import pandas"), 3)
    report("rankwise score, one sample with that model", seconds, bare, "importing pandas", "2 x")
