import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geo_files import dataset, family, matrix
from rankwise import geo
from rankwise.geo import layout
from rankwise.tables import body

VALUES = [[1.5, 2.5, 3.5], [4.0, 5.0, 6.0]]
FILES = {
    "matrix": matrix(VALUES, [("characteristics_ch1", ["sex: f", "sex: m", "sex: f"])]),
    "dataset": dataset(VALUES, ["ill", "well", "ill"]),
    "family": family([[("p0_at", a), ("p1_at", b)] for a, b in zip(*VALUES, strict=True)]),
    "old": dataset(VALUES, ["ill", "well", "ill"])
    .replace(b"!dataset_table_begin", b"!dataset_maximum_probes = 2")
    .replace(b"!dataset_table_end\n", b""),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("geo") / "study.txt"

    def read(content):
        path.write_bytes(content)
        return geo.read_geo(path)

    return read


def described(read, *rows, key="characteristics_ch1"):
    study = read(matrix(VALUES, [(key, row) for row in rows]))
    assert study.expression.T.to_numpy().tolist() == VALUES
    return study.samples.drop(columns=["geo_accession", "platform_id"]).fillna("-").to_dict("list")


def test_real_files_give_the_reference_tables(shared):
    for row in pd.read_csv(shared / "expected" / "geo_tables.csv", keep_default_na=False).itertuples():
        study = geo.read_geo(shared / "data" / "geo" / row.file, row.platform)
        assert study.expression.shape == (row.samples, row.probes)
        assert study.expression.isna().to_numpy().sum() == row.missing
        assert np.nansum(study.expression) == pytest.approx(row.sum, rel=1e-8, abs=1e-4)
        assert study.samples.index.equals(study.expression.index)


def test_real_subsets_characteristics_and_symbols(shared, server):
    folder = shared / "data" / "geo"
    kidney = geo.read_geo(folder / "GDS507.soft.gz")
    assert kidney.samples.loc["GSM11810", ["disease state", "individual"]].tolist() == ["normal", "035"]
    assert kidney.symbols["200000_s_at"] == "PRPF8"
    assert geo.read_geo(folder / "GSE1623_family.soft.gz").symbols["100001_at"] == "Cd3g"
    mouse = geo.read_geo(folder / "GSE25302_series_matrix.txt").samples.iloc[0]
    assert "Cre+" in mouse["genotype/variation"] and "Cre-" in mouse["genotype/variation (ch2)"]
    assert not server.asked


def test_real_files_that_need_a_choice_or_have_no_table(shared, server, monkeypatch):
    monkeypatch.setenv("RANKWISE_DATA", str(shared / "data"))
    with pytest.raises(ValueError, match="several platforms.*GPL91.*GPL96.*GPL97.*GPL875"):
        geo.read_geo("GSE1299")
    with pytest.raises(ValueError, match="no platform GPL5"):
        geo.read_geo("GSE1299", platform="GPL5")
    with pytest.raises(ValueError, match="several platforms.*GPL571.*GPL3921"):
        geo.read_geo("GSE14520")
    with pytest.raises(ValueError, match="supplementary files"):
        geo.read_geo("gse52778")
    assert geo.read_geo("GSE14520", "gpl571").samples["Tissue"].iloc[0] == "Liver Tumor Tissue"
    assert not server.asked


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize(
    "saved", [bytes, gzip.compress, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")]
)
def test_each_format_plain_gzipped_and_from_windows(read, kind, saved):
    assert read(saved(FILES[kind])).expression.to_dict("list") == {"p0_at": VALUES[0], "p1_at": VALUES[1]}


def test_characteristics_go_by_key_when_a_sample_lacks_one(read):
    found = described(read, ["age: 1", "sex: m", "Age: 3"], ["sex: f", "", "sex: f"])
    assert found == {"age": ["1", "-", "3"], "sex": ["f", "m", "f"]}


def test_repeated_key_keeps_every_value(read):
    found = described(read, ["drug: a", "drug: b", "drug: NA"], ["drug: c", "", ""])
    assert found == {"drug": ["a; c", "b", "NA"]}


def test_colons_in_values_and_values_with_no_key(read):
    found = described(read, ["time: 10:30", "time:11:00", "time: a: b"], ["well", "10:30", "http://x"])
    assert found == {"time": ["10:30", "11:00", "a: b"], "characteristics_ch1": ["well", "10:30", "http://x"]}


def test_characteristic_and_geo_field_of_one_name(read):
    fields = [("status", ["Public"] * 3), ("characteristics_ch1", ["status: ill"] * 3)]
    first = read(matrix(VALUES, fields)).samples.iloc[0]
    assert (first["status"], first["Sample_status"]) == ("ill", "Public")


@pytest.mark.parametrize("odd", ["two\nlines", "a\n\n!b", '5" tall', 'tall 5"', "a\rb", "a\tb", 'a "b" c'])
@pytest.mark.parametrize("at", range(3))
def test_awkward_text_stays_in_its_field(read, odd, at):
    row = [odd if i == at else f"text {i}" for i in range(3)]
    assert described(read, row, key="description") == {"description": row}


def test_awkward_text_in_soft_files(read):
    notes = '!Sample_description = 5" a\rb\nand more\n!Sample_characteristics_ch1 = dose: x = 2\n'
    sample = read(family([[("a", 1)]], notes)).samples.iloc[0]
    assert (sample["description"], sample["dose"]) == ('5" a\rb\nand more', "x = 2")
    study = read(dataset(VALUES, "aba", probes=['p\t"5 end', "q\ta\rb"]))
    assert study.expression.to_dict("list") == {"p": VALUES[0], "q": VALUES[1]}


def test_latin_1_byte_is_kept_and_harms_no_other_text(read):
    content = matrix(VALUES, [("description", ["5 ?g", "é", "c"])]).replace(b"?", b"\xb5")
    assert read(content).samples["description"].tolist() == ["5 µg", "é", "c"]


@pytest.mark.parametrize("kind", ["matrix", "dataset", "family"])
def test_odd_probe_names_keep_their_rows(read, kind):
    probes = ["", "NA", "007", "a", "a", "a#2", "", "null"]
    column = [[float(i)] for i in range(8)]
    content = {
        "matrix": matrix(column, probes=probes),
        "dataset": dataset(column, "a", probes=[f"{probe}\tx" for probe in probes]),
        "family": family([list(zip(probes, range(8), strict=True))]),
    }[kind]
    names = ["(blank)", "NA", "007", "a", "a#3", "a#2", "(blank)#2", "null"]
    study = read(content)
    assert study.expression.iloc[0].to_dict() == dict(zip(names, range(8), strict=True))
    assert "'(blank)', 'a#3', '(blank)#2'" in study.notes[0]


@pytest.mark.parametrize("block", [2**24, 1000])
def test_sample_that_starts_with_1500_gaps(read, monkeypatch, block):
    monkeypatch.setattr(body, "BLOCK_CELLS", block)
    table = np.arange(4000).reshape(2000, 2) / 4
    table[:1500, 1] = np.nan
    np.testing.assert_array_equal(read(matrix(table)).expression.T, table)


def test_family_tables_join_by_probe(read):
    study = read(family([[("a", 1), ("b", 2)], [("c", 5), ("b", 4), ("a", 3)], [("b", "null")]]))
    assert study.expression.fillna(0).to_dict("list") == {"a": [1, 3, 0], "b": [2, 4, 0], "c": [0, 5, 0]}


def test_table_columns_join_samples_by_name(read):
    swapped = FILES["matrix"].replace(b'"ID_REF"\t"GSM0"\t"GSM1"', b'"ID_REF"\t"GSM1"\t"GSM0"')
    assert read(swapped).expression["p0_at"].to_dict() == {"GSM0": 2.5, "GSM1": 1.5, "GSM2": 3.5}


def test_quoted_numbers(read):
    assert read(FILES["matrix"].replace(b"2.5", b'"2.5"')).expression.iloc[1, 0] == 2.5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"5.0", b"5,0", "'5,0' is not a number .probe 'p1_at', column 'GSM1'"),
        (b"3.5", b"3.5\t9", "fields than the 4"),
        (b"6.0", b"6.0\t9", "fields than the 4"),
        (b"\t2.5", b"", "fields than the 4"),
        (b"2.5", b"2\x00.5", "zero bytes"),
        (b'\t"sex: m"', b"", "2 fields for 3 samples"),
        (b'"GSM1"', b'"GSM0"', "more than once"),
        (b"!Series_title", b"<html>", "web page"),
    ],
)
def test_damage_is_named(read, old, new, message):
    with pytest.raises(ValueError, match=f"study.txt: .*{message}"):
        read(FILES["matrix"].replace(old, new))


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("saved", [bytes, gzip.compress])
def test_a_cut_at_any_byte_is_refused(read, kind, saved):
    whole = saved(FILES[kind])
    for length in range(len(whole) - 1):
        with pytest.raises(ValueError, match="cut short" if length > 8 else "study.txt"):
            read(whole[:length])


def test_size_limit_and_absent_file(read, monkeypatch):
    monkeypatch.setattr(layout, "MAX_BYTES", 200)
    with pytest.raises(ValueError, match="limit"):
        read(gzip.compress(FILES["matrix"]))
    with pytest.raises(FileNotFoundError, match="neither a file nor a GEO accession"):
        geo.read_geo("GSM12")


def result_or_own_error(read, content):
    try:
        study = read(content)
        assert study.expression.columns.is_unique and study.symbols.index.is_unique
        assert study.samples.index.equals(study.expression.index)
    except ValueError as error:
        raised_at = error.__traceback__
        while raised_at.tb_next:
            raised_at = raised_at.tb_next
        assert raised_at.tb_frame.f_globals["__name__"].startswith("rankwise.")


@given(st.sampled_from([b"", b"^", b"!Series_", b"\x1f\x8b"]), st.binary())
def test_any_bytes(read, start, rest):
    result_or_own_error(read, start + rest)


PIECES = st.sampled_from([b"", b"\t", b"\n", b'"', b"\r", b"^", b"!", b" ", b"True", b"9" * 30]) | st.binary(
    max_size=3
)


@settings(max_examples=150)
@given(
    st.sampled_from(list(FILES.values())),
    st.lists(st.tuples(st.integers(0, 400), st.integers(0, 30), PIECES), max_size=3),
)
def test_any_damage_to_a_good_file(read, content, edits):
    for back, length, piece in edits:
        at = max(len(content) - back, 0)
        content = content[:at] + piece + content[at + length :]
    result_or_own_error(read, content)


def test_a_short_row_does_not_hide_a_long_one(read):
    with pytest.raises(ValueError, match="fields than the 4"):
        read(FILES["matrix"].replace(b"3.5", b"3.5\t9").replace(b"\t6.0", b""))


def test_a_marker_inside_a_field_and_spaces_after_the_samples_change_nothing(read):
    content = matrix(VALUES).replace(b"A study", b"See !sample_table_begin").replace(b'"\n!S', b'" \n!S')
    study = read(content)
    assert study.title == "See !sample_table_begin" and study.expression.T.to_numpy().tolist() == VALUES
