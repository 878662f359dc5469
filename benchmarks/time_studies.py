"""Reading GEO files against a bare pandas.read_csv, and the comparison at the paper's sizes and beyond."""

import gzip
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import measure_comparison  # also puts geo_files on the path
from rankwise import datasets, geo
from rankwise.pairs import comparison
from timing import best, peak_mb, report, shared_data


def against_pandas(label, path, repeats=5):
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        skip = next(at for at, line in enumerate(file) if line.lstrip(b'"').startswith(b"ID_REF"))
    bare = best(lambda: pd.read_csv(path, sep="\t", skiprows=skip, index_col=0, low_memory=False), repeats)
    ours = best(lambda: geo.read_geo(path), repeats)
    memory = peak_mb(lambda: geo.read_geo(path)) if repeats < 5 else None
    report(f"read_geo, {label}", ours, bare, "read_csv", "at least 0.67x", memory)


def series_matrix(samples):
    """55,000 probes: one block of 1,000 under 55 sets of names."""
    text = measure_comparison.geo_files.matrix(
        np.random.default_rng(0).normal(8, 2, (1000, samples)).round(4)
    )
    start, end = text.index(b'"p0_at'), text.index(b"!series_matrix_table_end")
    return (
        text[:start] + b"".join(text[start:end].replace(b'"p', b'"%d_' % n) for n in range(55)) + text[end:]
    )


with tempfile.TemporaryDirectory() as folder:
    for name, samples in (("plain.txt", 200), ("zipped.gz", 200), ("large.txt", 1000)):
        path = Path(folder, name)
        path.write_bytes(
            gzip.compress(series_matrix(samples), 1) if ".gz" in name else series_matrix(samples)
        )
        against_pandas(f"55,000 x {samples:,}, {path.stem}", path, repeats=2 if samples == 200 else 1)

report("load_study, ALL", best(lambda: datasets.load_study("ALL"), 3))
measure_comparison.time_protocol(repeats=1)

values = np.random.default_rng(0).normal(size=(1200, 10_000))
classes = pd.Series(values[:, 0] > values[:, 1])
large = datasets.Study("large", pd.DataFrame(values), classes, None, pd.Series(), pd.DataFrame(), [])
times = []
memory = peak_mb(
    lambda: times.append(
        best(lambda: comparison.compare([large], comparison.PAPER, repeats=1, cache=False), 1)
    )
)
report("compare, 4 methods, 1,200 samples x 10,000, 10 folds", times[0], memory=memory)

for path in sorted((shared_data() / "geo").glob("G[DS]*")):
    if "family" not in path.name and "GSE52778" not in path.name:
        against_pandas(path.name, path)
