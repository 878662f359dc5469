"""What the timing scripts share. A ratio compares two times from the same run, since machines are noisy."""

import os
import sys
import threading
import time
from pathlib import Path

import psutil


def shared_data():
    """The folder of real data; a script that needs it stops here without it."""
    folder = Path(os.environ.get("RANKWISE_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not folder.is_dir():
        print(f"{Path(sys.argv[0]).name}: skipped the rest, which needs RANKWISE_DATA")
        sys.exit(0)
    os.environ["RANKWISE_DATA"] = str(folder)
    return folder


def best(function, repeats=5):
    """The shortest of several calls, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_mb(function):
    """Peak resident memory during a call: of the processes that it starts, or else of this one."""
    me, done, own, children = psutil.Process(), threading.Event(), [0], [0]

    def watch():
        while True:
            try:
                own.append(me.memory_info().rss)
                children.append(sum(child.memory_info().rss for child in me.children(recursive=True)))
            except psutil.Error:
                pass
            if done.wait(0.02):
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        function()
    finally:
        done.set()
        watcher.join()
    return (max(children) or max(own)) / 1e6


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def report(name, seconds, baseline=None, against="", target="", memory=None):
    """A row of `make speed`. Its ratio is our time over the baseline's, so under 1 is faster."""
    ratio = f"{seconds / baseline:.3g} x {against} ({duration(baseline)})" if baseline else against
    notes = [ratio, f"peak {memory:,.0f} MB" if memory else "", f"target: {target}" if target else ""]
    print(f"{name:<62} {duration(seconds):>9}  {'; '.join(filter(None, notes))}", flush=True)
