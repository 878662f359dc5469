"""What lies past the head of a file or across its blocks, and the limits."""

import gzip
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankwise import tables
from rankwise.tables import body, layout, reading, source

ROWS = "".join(f"s{n}\t{n % 900}\t7\n" for n in range(1200))  # more than a head


def read(folder, last_rows, encoding="utf-8"):
    (folder / "t.tsv").write_bytes(f"name\ta\tb\n{ROWS}{last_rows}".encode(encoding))
    table = tables.read(folder / "t.tsv")
    return table.numbers(["a", "b"]).set_axis(table.text("name"))


@pytest.mark.parametrize("block", [1, 2**20])
@pytest.mark.parametrize(
    ("last_rows", "cause"),
    [
        ("x\t1\tfive\n", "line 1202, column 'b': 'five'"),
        ("x\t1\t2\t3\n", "line 1202 has more cells"),
        ("x\t1\t2\t\t\t3\n", "line 1202 has more cells"),
        ('"x\t1\t2\ny\t1\t2\n', "line 1202.*quote"),
        ("x\t1", "line 1202 with 2 of 3 cells"),
        ("x\t2.298\t1\n", "cannot tell whether '2.298'"),
    ],
)
def test_a_late_fault_is_found(tmp_path, monkeypatch, block, last_rows, cause):
    monkeypatch.setattr(body, "BLOCK_BYTES", block)
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, last_rows)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_late_accent(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(source, "BLOCK", 1000)
    assert read(tmp_path, "café\t0.5\tND\n", encoding).loc["café"].tolist() == [0.5, -np.inf]


@given(
    st.lists(st.text('ab,"\n é', min_size=1).map(lambda text: f"<{text}>"), min_size=4, max_size=12),
    st.integers(1, 40),
    st.sampled_from([1, 500]),
)
def test_blocks_may_end_anywhere(tmp_path, monkeypatch, names, block, very_wide):
    for name, value in {"BLOCK_BYTES": block, "BLOCK_ROWS": 0, "VERY_WIDE": very_wide}.items():
        monkeypatch.setattr(body, name, value)
    monkeypatch.setattr(layout, "HEAD_ROWS", 3)
    frame = pd.DataFrame({"name": names, "a": np.arange(len(names)) / 4, "b": 2.0})
    frame.to_csv(tmp_path / "t.csv", index=False)
    table = tables.read(tmp_path / "t.csv")
    assert table.text("name").tolist() == names and table.numbers(["a", "b"]).equals(frame[["a", "b"]])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("line.csv.gz", gzip.compress(b"1" * 10**6) * 800, "has a line past the limit"),
        ("rows.csv.gz", gzip.compress(b"1,2,3,4,5\n" * 10**5) * 800, "limit of 1,000,000 cells"),
        ("rows.csv", b"name,a,b,c,d\n" + b"x,2,3,4,5\n" * 210_000, "limit of 1,000,000 cells"),
    ],
    ids=["one long line", "packed", "plain"],
)
def test_limits_act_before_the_memory_is_spent(tmp_path, monkeypatch, name, content, cause):
    monkeypatch.setattr(reading, "MAX_CELLS", 10**6)
    monkeypatch.setattr(source, "MAX_LINE_BYTES", 2 * 10**6)
    (tmp_path / name).write_bytes(content)
    tracemalloc.start()
    with pytest.raises(ValueError, match=cause):
        tables.read(tmp_path / name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 7 * 10**6
