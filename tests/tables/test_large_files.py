"""What lies past the head of a large file or across its blocks, and the limits."""

import gzip
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankwise import tables
from rankwise.tables import body, reading, source

ROWS = "".join(f"{n}\t{n % 900}\t7.5\n" for n in range(1200))


@pytest.fixture(autouse=True, params=[0, 2**20], ids=["many blocks", "one block"])
def large(request, monkeypatch):
    monkeypatch.setattr(body, "BLOCK_CELLS", request.param)


def read(folder, last_rows, encoding="utf-8"):
    (folder / "t.tsv").write_bytes(f"name\ta\tb\n{ROWS}{last_rows}".encode(encoding))
    return tables.read(folder / "t.tsv")


@pytest.mark.parametrize(
    ("last_rows", "cause"),
    [
        ("x\t1\tfive\n", "line 1202, column 'b': 'five'"),
        ("x\t1\tTrue\n", "line 1202, column 'b': 'True'"),
        ("x\t1\t2\t3\n", "line 1202 has more cells"),
        ("x\t1\t2\t\t\t3\n", "line 1202 has more cells"),
        ('"x\t1\t2\ny\t1\t2\n', "line 1202.*quote"),
        ("x\t1", "line 1202 with 2 of 3 cells"),
        ("x\t2,5\t1\n", "'2,5' does not use '.' as its decimal mark"),
    ],
)
def test_a_late_fault_is_found(tmp_path, last_rows, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, last_rows).numbers(["a", "b"])


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_late_accents_limits_and_totals(tmp_path, encoding):
    table = read(tmp_path, "café\t<0.5\tND\n\nNA\t3\t\nTotal\t9\t9\n", encoding)
    assert table.text("name").tolist()[-3:] == ["1199", "café", "NA"]
    np.testing.assert_array_equal(table.numbers(["a", "b"])[-3:], [[299, 7.5], [-np.inf] * 2, [3, np.nan]])
    assert table.limits(["a", "b"]).stack().dropna().to_dict() == {(1200, "a"): 0.5}
    assert table.text("a").tolist()[-3:] == ["299", "<0.5", "3"] and table.line(1201) == 1204


@given(st.lists(st.text('ab,"\n é', min_size=1).map(lambda text: f"<{text}>"), min_size=4, max_size=8))
def test_a_cell_may_hold_quotes_separators_and_line_breaks(tmp_path, monkeypatch, names):
    monkeypatch.setattr(body, "BLOCK_ROWS", 1)
    frame = pd.DataFrame({"name": names, "a": np.arange(len(names)) / 4, "b": 2.0})
    frame.to_csv(tmp_path / "t.csv", index=False)
    table = tables.read(tmp_path / "t.csv")
    assert table.text("name").tolist() == names and table.numbers(["a", "b"]).equals(frame[["a", "b"]])


def test_a_quick_look_reads_only_the_first_rows(tmp_path):
    (tmp_path / "t.tsv").write_text(f'name\ta\tb\n{ROWS}"open', encoding="utf-8")
    table = tables.read(tmp_path / "t.tsv", max_rows=100)
    assert len(table) == 99 and table.measurements() == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("line.csv.gz", gzip.compress(b"1" * 10**6) * 800, "limit of 2 MB"),
        ("rows.csv", b"name,a,b,c,d\n" + b"x,2,3,4,5\n" * 21_000, "limit of 100,000 cells"),
        ("line.csv", b"1," * 900_000, "has a line past the limit"),
        ("wide.csv", b"name" + b",a" * 1000 + b"\nx,1" * 21_000, "limit of 100,000 cells"),
    ],
    ids=["packed", "plain", "one line", "short rows"],
)
def test_limits_act_before_the_memory_is_spent(tmp_path, monkeypatch, name, content, cause):
    monkeypatch.setattr(reading, "MAX_CELLS", 10**5)
    monkeypatch.setattr(source, "MAX_COLUMNS", 10**4)
    (tmp_path / name).write_bytes(content)
    tracemalloc.start()
    with pytest.raises(ValueError, match=cause):
        tables.read(tmp_path / name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 7 * 10**6


@pytest.mark.parametrize("separator", ",;\t")
def test_a_late_number_may_leave_the_mark_in_doubt(tmp_path, separator):
    rows = ROWS.replace("7.5", "7") * 3
    path = tmp_path / "t.txt"
    path.write_text(f"name\ta\tb\n{rows}x\t2.298\t1\n{rows}".replace("\t", separator))
    with pytest.raises(ValueError, match="cannot tell whether '2.298'"):
        tables.read(path).numbers(["a"])
    assert tables.read(path, decimal=",").numbers(["a"])["a"][3600] == 2298


def test_late_whole_numbers_may_leave_the_mark_in_doubt(tmp_path):
    rows = "".join(f"s{n},{n:_}\n" for n in range(1500, 0, -1)).replace("_", ".")
    (tmp_path / "t.csv").write_text(f"name,a\n{rows}")
    with pytest.raises(ValueError, match="cannot tell whether '1.500'"):
        tables.read(tmp_path / "t.csv").numbers(["a"])


def test_rows_of_words_above_the_numbers(tmp_path):
    (tmp_path / "t.tsv").write_text(f'name\ta\tb\n\t"mg\nkg"\t%\n\nclass\till\tNA\n{ROWS}')
    table = tables.read(tmp_path / "t.tsv")
    assert table.parsed(["a"])[0][-1] == 299 and table.units == {"a": "mg\nkg", "b": "%"}
    assert table.texts(table.columns)[:2].to_numpy().tolist() == [["class", "ill", "NA"], ["0", "0", "7.5"]]
    assert table.line(1) == 6
    with pytest.raises(ValueError, match="line 5, column 'a': 'ill'"):
        table.numbers(["a", "b"])


def test_late_cells_keep_their_spelling_and_their_lines(tmp_path):
    table = read(tmp_path, '"two\nlines"\t007\t1.0\nx\t1\t2\n')
    assert table.cells[-2:].T.to_dict("list") == {1202: ["two\nlines", "007", "1.0"], 1204: ["x", "1", "2"]}
