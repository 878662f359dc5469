import gzip
import io
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from rankwise import tables
from rankwise.expression import read_samples
from rankwise.tables import body, reading

NAMES = ["007", "NA", "1-Mar", "50-00-0"]
VALUES = [[0.5, 1234.5], [np.nan, -2], [3e-4, 7], [1, 0.125]]
CLEAN = "name,a,b\n007,0.5,1234.5\nNA,NA,-2\n1-Mar,3e-4,7\n50-00-0,1,0.125\n"
FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16, big end first": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "Windows-1252": ("Doses in µM\n" + CLEAN).encode("cp1252"),
    "bars": CLEAN.replace(",", "|"),
    "spaces between cells": CLEAN.replace(",", " "),
    "comments": "Title\n# made by x, y, z\n#a,b,c\n" + CLEAN,
    "header after #": "# made by x\n#" + CLEAN,
    "rows end in a separator": CLEAN.replace("\n", ",\n").replace("b,", "b"),
    "row numbers": pd.read_csv(io.StringIO(CLEAN), dtype=str, keep_default_na=False).to_csv(),
    "summary rows": CLEAN.replace("\n007", "\nTotal:,4,5\n007").replace(
        "\n1-", "\nMean (n=2),1,1\nSD,2,2\n1-"
    ),
    "notes under it": CLEAN + "\nSource: our lab\n* measured twice,,\n",
    "the header again": CLEAN.replace("\n1-", "\nname,a,b\n1-"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "My assays\nExported,2024-01-01\n\n" + CLEAN,
    "title as wide as the table": "Exported,2024-01-01,by us\n" + CLEAN,
    "padded title": "My assays,,\n,,\n" + CLEAN,
    "title with commas": "Assays, May, 2024\n" + CLEAN.replace(",", ";").replace(".", ","),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "spaces": CLEAN.replace(",", " , "),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "no corner": CLEAN.replace("name,", ","),
    "R row names": CLEAN.replace("name,", ""),
    "units": CLEAN.replace("b\n", "b\n,mg/kg,1/s\n"),
    "units with a label": CLEAN.replace("b\n", "b\nUnit,(µM),-\n"),
    "groups of columns": ",Liver,Liver\n" + CLEAN,
    "a code fence": f"```csv\n{CLEAN}```\n",
    "other gap and minus": CLEAN.replace("NA,NA,-", "NA,#N/A,\u2212"),
}


def read_numbers(path):
    table = tables.read(path)
    names = table.name_column()
    return table.numbers(table.measurements([names])).set_axis(table.text(names))


def saved(folder, content, name="table.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def assert_clean(path):
    for found in read_numbers(path), read_samples(path, genes=["a", "b"]).expression:
        assert list(found.index) == NAMES and list(found.columns) == ["a", "b"]
        np.testing.assert_array_equal(found, VALUES)


@pytest.fixture(params=[1, 300], ids=["many blocks", "one block"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(body, "BLOCK_CELLS", 0)
    monkeypatch.setattr(body, "BLOCK_ROWS", request.param)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_file(tmp_path, either_way, form):
    assert_clean(saved(tmp_path, FORMS[form]))


def test_gzip(tmp_path):
    packed = gzip.compress(CLEAN.encode())
    assert_clean(saved(tmp_path, packed, "table.csv.gz"))
    with pytest.raises(ValueError, match="cut short"):
        tables.read(saved(tmp_path, packed[:-12], "table.csv.gz"))


def test_excel_names_come_back_as_they_were_typed(tmp_path):
    book = Workbook()
    book.active.append(["Notes on this workbook"])
    sheet = book.create_sheet("data")
    for row in [["Title"], [], ["name", "a", "b"]]:
        sheet.append(row)
    for name, values in zip([7, "NA", datetime(2024, 3, 1), "50-00-0"], VALUES, strict=True):
        sheet.append([name, *(None if np.isnan(value) else value for value in values)])
    sheet["A4"].number_format, sheet["A6"].number_format = "000", "d-mmm"
    book.save(tmp_path / "book.xlsx")
    assert_clean(tmp_path / "book.xlsx")
    book.copy_worksheet(sheet)
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(ValueError, match="several sheets.*'data'"):
        tables.read(tmp_path / "book.xlsx")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no table"),
        ("name,a\n", "no rows"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0", "not a text table"),
        ('name,a\nx,1\n"y,2\nz,3\n', "line 3.*quote"),
        ("name,a,b\nx,1,2\ny,1,5,2\nz,1,2\n", "line 3 has more cells"),
        ("name,a,b\nx,1,2\ny,3,4\nz,1", "cut short"),
        ("x,0.5,1.5\ny,1,2\n", "add a header"),
        ("x,0.5,1\ny,1,2\nz,0.1,0.2\n", "add a header"),
        ("name,a\n\nx,1\ny,5 mg\n", "line 4, column 'a': '5 mg'"),
        ("name,a\nx,1_0\ny,2\n", "'1_0' is not"),
        ('name,a\nx,"1,234"\ny,"5,678"\n', "cannot tell whether '1,234'"),
        ("name;a\nx;1.234\ny;950\n", "cannot tell whether '1.234'"),
        ("name;a\nx;0,5\ny;0.5\n", "decimal mark"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, content, message):
    path = saved(tmp_path, content)
    with pytest.raises(ValueError, match=message):
        read_samples(path)
    with pytest.raises(ValueError, match=message):
        table = tables.read(path)
        table.numbers(table.columns[1:])


def test_text_tables_need_a_header_with_distinct_names(tmp_path):
    with pytest.raises(ValueError, match="add a header"):
        tables.read(saved(tmp_path, "x,high,0.5,1.5\ny,low,1,2\n"))
    with pytest.raises(ValueError, match="repeats the column name 'a'"):
        tables.read(saved(tmp_path, "name,a,a\nx,1,2\n"))


def test_a_missing_file_names_its_neighbour(tmp_path):
    saved(tmp_path, CLEAN)
    with pytest.raises(FileNotFoundError, match="Did you mean 'table.csv'"):
        tables.read(tmp_path / "tabel.csv")


def test_size_limits(tmp_path, monkeypatch):
    for limit in (1, 10):  # by the file's size, then by counting cells
        monkeypatch.setattr(reading, "MAX_CELLS", limit)
        with pytest.raises(ValueError, match="past the limit of"):
            tables.read(saved(tmp_path, CLEAN))


def test_labels_ignore_case_and_spaces():
    assert tables.unify_case(pd.Series(["M\u00fcller", "Mu\u0308ller"])).nunique() == 1
    assert list(tables.unify_case(pd.Series(["HIGH", "high.", "high", "high", "Low"]))) == ["high"] * 4 + [
        "Low"
    ]


def test_formulas_are_saved_as_text_and_read_back(tmp_path):
    names = ["=1+1", "@x", "-y", "'=z", "-5", "it's"]
    text = tables.csv_text(pd.DataFrame({"+a": range(6)}, index=pd.Index(names, name="=n")))
    assert text.splitlines()[:4] == ["'=n,'+a", "'=1+1,0", "'@x,1", "'-y,2"]
    back = read_numbers(saved(tmp_path, text))
    assert (list(back.index), list(back.columns)) == (names, ["+a"])


@given(
    st.lists(st.floats(-1e300, 1e300, allow_subnormal=False) | st.just(np.nan), min_size=2, max_size=8),
    st.sampled_from([(",", "."), (";", ","), ("\t", ","), ("\t", ".")]),
)
def test_numbers_survive_any_separator(tmp_path, values, marks):
    frame = pd.DataFrame({"a": [0.25, *values], "b": 1.5}, index=[f"s{n}" for n in range(len(values) + 1)])
    path = saved(tmp_path, frame.to_csv(sep=marks[0], decimal=marks[1]))
    rounding = 1e-12 * pd.__version__.startswith("2")  # before version 3, pandas rounds the last digits
    np.testing.assert_allclose(read_numbers(path), frame, rtol=rounding)


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.xlsx"])
@given(st.binary() | st.text("a1,;.\t\n\r\"' =-").map(str.encode))
def test_any_bytes_give_a_table_or_our_own_error(tmp_path, name, content):
    for read in (tables.read_head, tables.read, lambda path: read_samples(path).expression):
        try:
            assert len(read(saved(tmp_path, content, name)))
        except ValueError as error:
            assert str(error).startswith(name)


def test_a_worksheet_stops_at_the_limit(tmp_path, monkeypatch):
    book = Workbook()
    for row in range(1, 50):
        book.active.cell(row, 1000, 1)
    book.save(tmp_path / "book.xlsx")
    monkeypatch.setattr(reading, "MAX_CELLS", 10_000)
    with pytest.raises(ValueError, match="limit of 10,000 cells"):
        tables.read(tmp_path / "book.xlsx")


def test_the_decimal_mark_does_not_change_the_true_numbers_of_a_worksheet(tmp_path):
    pd.DataFrame({"name": ["p", "q"], "a": [2.298, 738]}).to_excel(tmp_path / "book.xlsx", index=False)
    for decimal in ("", ","):
        assert tables.read(tmp_path / "book.xlsx", decimal=decimal).numbers(["a"])["a"].tolist() == [
            2.298,
            738,
        ]


@pytest.mark.parametrize("first", ["2.5", "2"])
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_column_of_text_does_not_turn_decimals_into_thousands(tmp_path, first, suffix):
    table = pd.DataFrame(
        {"C": [float(first), 1, 3], "A": [1.125, 3.375, 5.125], "places": ["2,4", "2,6", "-"]}
    )
    table, path = table.set_axis(pd.Index(list("xyz"), name="name")), tmp_path / f"table.{suffix}"
    save = table.to_csv if suffix == "csv" else table.to_excel
    save(path, float_format="%g")
    assert tables.read(path).numbers(["A"])["A"].tolist() == [1.125, 3.375, 5.125]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("x\t1,234\t2.500\ny\t738\t12345\n", [[1234, 2.5], [738, 12345]]),
        ("x\t1.234\t2,5\ny\t738\t3\n", [[1234, 2.5], [738, 3]]),
    ],
)
def test_thousands_are_told_by_the_whole_numbers_of_their_own_column(tmp_path, rows, expected):
    assert read_numbers(saved(tmp_path, "name\ta\tb\n" + rows)).to_numpy().tolist() == expected


@pytest.mark.parametrize("again", ["name,10,20,", "name, 10, 20"])
def test_a_repeated_header_is_left_out_however_it_is_spaced(tmp_path, again):
    found = read_numbers(saved(tmp_path, f"name,10,20\nx,1,2\ny,3,4\n{again}\nz,5,6\n"))
    assert found.to_dict("index") == {
        "x": {"10": 1, "20": 2},
        "y": {"10": 3, "20": 4},
        "z": {"10": 5, "20": 6},
    }


def test_all_the_empty_columns_of_a_spreadsheet_are_left_out(tmp_path):
    assert_clean(saved(tmp_path, CLEAN.replace("\n", "," * 16_380 + "\n")))


def test_text_after_a_closing_quote_is_refused(tmp_path):
    with pytest.raises(ValueError, match="line 2: look for an open quote"):
        tables.read(saved(tmp_path, 'name,a,b\nx,"1"5,2\ny,3,4\n'))
