"""The simulation study: the authors' solver, a trial, two workers, and a very large scenario."""

import time

from rankwise import toxpi
from timing import best, peak_mb, report

AUTHORS_SECONDS = 1.444  # the mean of a trial in their result files
R_SECONDS = 0.44  # one fit of ordinalNet in R, on 9 slices and 81 references


def grid(n_jobs=-1, trials=500, **factors):
    return toxpi.run_benchmark(**factors, trials=trials, n_jobs=n_jobs, cache=False)


grid(trials=50)
data = toxpi.simulate(slices=9, references_per_slice=9)
slices, draws = data.slices, [data.references(trial) for trial in range(50)]
seconds = best(
    lambda: [toxpi.fit_weights(slices, draw, method="ordinal", solver="ordinalNet") for draw in draws]
)
report("ordinal fit by ordinalNet, 9 slices and 81 references", seconds / 50, R_SECONDS, "R", "0.005")

for solver in "newton", "ordinalNet":
    started = time.process_time()
    trials = grid(n_jobs=1, trials=20, solver=solver, **toxpi.GRID)
    each = (time.process_time() - started) / len(trials)
    report(f"benchmark, CPU per trial: whole grid, {solver}", each, AUTHORS_SECONDS, "the authors")

part = {"slices": [6, 9, 12], "references_per_slice": [6, 12], "samples": [1000, 5000], "levels": [2, 4]}
one = best(lambda: grid(n_jobs=1, **part), 2)
two = best(lambda: grid(n_jobs=2, **part), 2)
report("benchmark, two workers: 24 scenarios of 500 trials", two, one, "one worker")

usual = best(lambda: grid(slices=15, references_per_slice=15, samples=10_000, trials=100), 1)
large = {"slices": 15, "references_per_slice": 15, "samples": 100_000, "trials": 100}
seconds, memory = best(lambda: grid(**large), 1), peak_mb(lambda: grid(**large))
report("benchmark, 100 trials of 100,000 x 15", seconds, usual, "10,000 x 15", memory=memory)
