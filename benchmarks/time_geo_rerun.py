"""The rerun of the EvoTSP paper's Table 2 from an empty cache, on eight simulated files of the real sizes.

A local server stands in for GEO. The signal is weak, as in most of the real studies, because EvoTSP searches
for longer when it keeps finding small gains. Give a number of repeats below the paper's 20 for a quick trial.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from http.server import ThreadingHTTPServer
from pathlib import Path

import pandas as pd

from timing import peak_mb, report

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import paper_files  # noqa: E402
from data_server import Handler  # noqa: E402

REPEATS = sys.argv[1] if sys.argv[1:] else "20"


def rerun(label, folder, target=""):
    command = [sys.executable, "-m", "rankwise", "report", "microarray", "--out", folder]
    command += ["-p", "studies", "paper", "-p", "protocol", "paper", "-p", "repeats", REPEATS]
    started, before = time.perf_counter(), os.times()
    memory = peak_mb(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))
    cpu = f"{sum(os.times()[2:4]) - sum(before[2:4]):.0f} s of CPU"
    report(label, time.perf_counter() - started, against=cpu, target=target, memory=memory)
    return pd.read_csv(folder / "microarray_beside_paper.csv")


with tempfile.TemporaryDirectory() as scratch, ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
    server.answers, server.asked = paper_files.answers(shift=0.6), []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ.update(
        RANKWISE_GEO_URL=f"http://127.0.0.1:{server.server_port}/geo",
        RANKWISE_CACHE=str(Path(scratch, "cache")),
        RANKWISE_DATA=str(Path(scratch, "nothing")),
        no_proxy="127.0.0.1",
    )
    first = rerun(f"Table 2 from nothing, {REPEATS} repeats (simulated)", Path(scratch, "first"), "600 s")
    second = rerun("The same command again, from its stored folds", Path(scratch, "second"))
    server.shutdown()
    if len(first) != 32 or not first.equals(second) or len(server.asked) != 9:
        sys.exit("The rerun did not give all 32 cells twice, from one download of each file.")
