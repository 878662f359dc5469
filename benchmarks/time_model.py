"""Times of the posterior, its summaries, GUI files, and the report on a large table."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rankwise import drawing, files, toxpi
from rankwise.toxpi import plots, posterior_plots
from rankwise.toxpi.simulation import simulate
from timing import best, peak_mb, report, shared_data


def once(name, function, target=""):
    start = time.perf_counter()
    memory = peak_mb(function)
    report(name, time.perf_counter() - start, target=target, memory=memory)


def refit_widget():
    model = toxpi.read_model(files.shipped("data") / "toxpi_example.csv")
    result = toxpi.assess(model, toxpi.read_references(model))
    drawing.as_png(posterior_plots.overview(result, result.suggestions()))


report("Widget: read, refit, suggest and draw the example", best(refit_widget), target="300 ms")
six = toxpi.Model.from_slices(simulate(3).slices.head(6))
seconds = best(lambda: drawing.as_png(plots.profiles_and_ranks(six, six.ranks), "Simulated data"))
report("Widget: weight sliders", seconds, target="300 ms")

truth = simulate(15, 5, 70_000, distribution="mixed", true_weights="dirichlet")
slices, known = truth.slices, truth.references()
once("Posterior, 70,000 x 15, 75 references", lambda: toxpi.fit_weights(slices, known, truth.shares))
fit = toxpi.fit_weights(slices, known, truth.shares)
once("  rank intervals", fit.rank_interval)
once("  suggestions", lambda: toxpi.suggest_references(fit))
with tempfile.TemporaryDirectory() as folder:
    gui, table = Path(folder, "model.csv"), Path(folder, "table.csv")
    once("  write_gui", lambda: toxpi.write_gui(toxpi.Model.from_slices(slices, fit.weights), gui))
    once("  read_gui", lambda: toxpi.read_gui(gui))
    slices.assign(level=known).rename_axis("name").to_csv(table)
    command = [
        Path(sys.executable).with_name("rankwise"),
        "report",
        "your_toxpi",
        "-p",
        "data",
        table,
        "--out",
        folder,
    ]
    fresh = {**os.environ, "RANKWISE_CACHE": str(Path(folder, "cache"))}
    once(
        "  report", lambda: subprocess.run(command, check=True, capture_output=True, env=fresh), "60 s, 2 GB"
    )
    print(f"  the report's page takes {Path(folder, 'your_toxpi.html').stat().st_size / 1e6:.1f} MB of 10")

county = toxpi.read_gui(shared_data() / "pvi" / "PracticeData_Full.csv")
levels = 1 + (county.ranks > 0.2 * 3142) + (county.ranks > 0.5 * 3142).astype(int)
for count, target in (60, "0.3 s"), (600, ""):
    known = levels.sample(count, random_state=0)
    seconds = best(lambda known=known: toxpi.fit_weights(county.slices, known, (0.2, 0.3, 0.5)), 3)
    report(f"Posterior, county model, {count} references", seconds, target=target)
