"""Reading a user's matrix and GEO's files, against a bare pandas.read_csv."""

import gzip
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from rankwise import datasets, geo
from rankwise.expression import read_samples
from timing import best, report

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import geo_files  # noqa: E402

RANDOM = np.random.default_rng(0)


def repeated(text, start, end, copies):
    """The rows between two marks, several times over under new names, which is quick to write."""
    start, end = text.index(start), text.index(end) if end else len(text)
    rows = [text[start:end].replace(b"p", b"p%d_" % n) for n in range(copies)]
    return b"".join([text[:start], *rows, text[end:]])


def against_pandas(label, path, read, **options):
    bare = best(lambda: pd.read_csv(path, index_col=0, **options), 3)
    report(label, best(lambda: read(path), 3), bare, "read_csv")


with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "matrix.csv")
    kinds = {"decimals": RANDOM.normal(8, 2, (1000, 300)).round(4), "counts": RANDOM.poisson(30, (1000, 300))}
    for kind, values in kinds.items():
        text = (
            pd.DataFrame(values).add_prefix("S").add_prefix("p", axis=0).to_csv(index_label="gene").encode()
        )
        path.write_bytes(repeated(text, b"p0,", None, 20))
        against_pandas(f"read_samples, 20,000 x 300 {kind}", path, read_samples)

    above, _, rows = path.read_bytes().partition(b"\n")
    path.write_bytes(above + b"\nclass" + b",ill,well" * 150 + b"\n" + rows)
    against_pandas("read_samples, the counts under a row of classes", path, read_samples, skiprows=[1])

    wide = pd.DataFrame(RANDOM.normal(8, 2, (100, 20_000)).round(4)).add_prefix("p").add_prefix("S", axis=0)
    wide.to_csv(path)
    against_pandas("read_samples, 100 samples as rows x 20,000", path, read_samples)

    text = geo_files.matrix(RANDOM.normal(8, 2, (1000, 200)).round(4))
    above = text[: text.index(b'"ID_REF"')].count(b"\n")
    text = repeated(text, b'"p0_at', b"!series_matrix_table_end", 55)
    for name, content in {"plain.txt": text, "zipped.gz": gzip.compress(text, 1)}.items():
        path = Path(folder, name)
        path.write_bytes(content)
        against_pandas(f"read_geo, 55,000 x 200, {path.stem}", path, geo.read_geo, sep="\t", skiprows=above)

matrix = datasets.files("ALL")[0]
against_pandas("load_study, ALL", matrix, lambda _: datasets.load_study("ALL"))
