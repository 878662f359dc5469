"""What is data and what is not, and which column names the samples."""

import pandas as pd
import pytest

from rankwise import tables


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "t.csv").write_text(text.replace("/", "\n") + "\n", encoding="utf-8")
        return tables.read(tmp_path / "t.csv")

    return read


@pytest.mark.parametrize(
    ("text", "measurements"),
    [
        ("name,NO,CO/q,1,2/r,2,3", ["NO", "CO"]),
        ("name,NO (ppb),No./q,1,1/r,2,2", ["NO (ppb)"]),
        ("NO,CO,name/1,2,q/2,3,r", ["NO", "CO"]),
        ("No.,name,NO/1,q,5/2,r,7", ["NO"]),
        ("name,x,y/q,1,2/r,2,1", ["x", "y"]),
        (",Unnamed: 0,name,a/0,5,q,1/1,3,r,2", ["a"]),
        ("...1,Chemical Name,a/1,q,1/2,r,2", ["a"]),
        ("name,0.1,1,10/q,1,2,3/r,2,3,4", ["0.1", "1", "10"]),
        ("name,EC number,PubChemCID,CAS#,Cell number,ID/q,1,2,3,4,0.5/r,2,3,4,5,0.6", ["Cell number"]),
        ("name,Rat,Mouse,Fish,Drug,Genes/q,3,9,1,1,2/r,5,0,2,2,3", ["Rat", "Mouse", "Fish", "Drug", "Genes"]),
        ("name,Lipid,Acid,TubeID,Tube_id/q,1,2,3,4/r,2,3,4,5", ["Lipid", "Acid"]),
        ("name,a,Total,mean dose/q,1,2,3/r,2,3,4", ["a", "mean dose"]),
        ("name,a,chid,ToxPi Score/q,1,20637,0.2/r,2,20584,0.7", ["a"]),
        ("name,a,weight/q,1 ± 0.1,2/r,2 +- 1,3", ["a", "weight"]),
        ("name,a,level/q,1,average/r,2,high", ["a"]),
        ("name,a,call/q,ND,N.D./r,<LOD,sensitiser", ["a"]),
        ("name,active/q,active/r,inactive", []),
    ],
)
def test_measurements_are_told_from_labels(read, text, measurements):
    table = read(text)
    names = table.name_column()
    assert table.text(names).tolist() == ["q", "r"] and table.measurements([names]) == measurements
    for column in set(table.columns) - {names, *measurements}:
        assert repr(column) in table.notes[-1]


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ("Min,1,2/Max,3,4", []),
        ("count,2,2/mean,2,3/std,1,1/25%,1,1", []),
        ("Subtotal,4,6/s,5,5/t,1,1/Grand total,10,12", ["s", "t"]),
        ("SD,1.41,1.41/Mean,2,3", []),
        ("Control total,4,6/s,5,5/t,1,1/Treated total,6,6", ["s", "t"]),
        ("SD,1.41,1.41", []),
        ("Max,3,4/n,2,2", []),
        ("s,5,ND/Mean of all,3,3", ["s"]),
        ("Xylenes total,4,7", ["Xylenes total"]),
        ("Weight,2,1", []),
        ("SD,7,8", ["SD"]),
        ("Total PCBs,7,8", ["Total PCBs"]),
        ("nothing measured,,", ["nothing measured"]),
        ("Source: our lab,2024,", []),
    ],
)
def test_summaries_are_told_from_samples(read, rows, kept):
    assert read(f"name,a,b/q,1,2/r,3,4/{rows}").text("name").tolist() == ["q", "r", *kept]


def test_no_response_is_told_from_a_gap(read):
    numbers = read("name,a/p,ND/q,<0.1/r,Inf/s,> 100/t,NA/u,/v,0").numbers(["a"])["a"]
    assert numbers.map(str).tolist() == ["-inf", "-inf", "inf", "inf", "nan", "nan", "0.0"]


def test_a_column_of_numbers_can_be_had_as_it_was_typed(read):
    table = read("name,a/p,007//Total,8/q,1.0")
    assert table.text("a").tolist() == ["007", "1.0"] and table.where(1, "a") == "t.csv, line 5, column 'a'"


@pytest.mark.parametrize(
    ("text", "column"),
    [
        (",sample,kind/1,3,a/2,1,b/3,2,b", "sample"),
        ("id,sample,kind/1,3,a/2,1,b/3,2,b", "sample"),
        ("patient,Sample ID,kind/1,3,a/2,1,b/3,2,b", "Sample ID"),
        ("level,id/1,3/2,1/3,2", "id"),
        ("mouse,dose/3,1/1,1/2,7", "mouse"),
    ],
)
def test_the_heading_decides_a_join(read, text, column):
    found, names = tables.join(read(text), pd.Index(["1", "2", "3"]))
    assert (found, names.tolist()) == (column, ["3", "1", "2"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("mouse,cage/3,1/1,2/2,3", "both 'mouse' and 'cage'"),
        (",array/1,3/2,1/3,2", "they disagree"),
        ("Sample No,Sample ID/1,3/2,1/3,2", "they disagree"),
        (",sample/1,S3/2,S1/3,S2", "never by row number"),
        (",patient/1,P3/2,P1/3,P2", "never by row number"),
        ("sample,kind/p,a/q,b", "never by position"),
        ("1,ill/2,ill/3,well", "add a header"),
    ],
)
def test_a_join_that_would_be_a_guess_is_refused(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        tables.join(read(text), pd.Index(["1", "2", "3"]))


def test_names_match_only_where_that_leaves_no_doubt():
    samples = ["T.1", "X2", "a b", "Aa", "aA", "(-)-limonene", "S1"]
    names = ["T-1", "2", "A  B", "aa", "(+)-limonene", "out/S1.bam"]
    assert tables.match_names(names, samples) == ["T.1", "X2", "a b", "aa", "(+)-limonene", "S1"]


def test_a_censored_cell_keeps_its_own_limit(read):
    table = read('name,a,b/p,ND,1/q,<0.1,2/r,Inf,3/s,"> 1,000 µM",4/t,<LOD,5/u,7,6/v,Undetermined,7')
    limits = table.limits(["a", "b"])
    assert limits["a"].dropna().to_dict() == {1: 0.1, 3: 1000} and limits["b"].isna().all()
    assert table.numbers(["a"])["a"].map(str).tolist() == ["-inf", "-inf", "inf", "inf", "-inf", "7.0", "nan"]


def test_a_laboratory_report(read):
    table = read("Client: A,,/Site,Lead,Zinc/[-],ppm,%/LOD,0.1,1/A1,12.5,130/A2,ND,15/,,/ND = not detected,,")
    assert table.text("Site").tolist() == ["A1", "A2"] and table.units["Lead"] == "ppm"


@pytest.mark.parametrize("separator", [",", "\t"])
def test_three_decimals_stop_only_beside_numbers_that_hint_at_thousands(read, separator):
    text = "name,a/p,1.125/q,2/r,3.250".replace(",", separator)
    assert read(text).numbers(["a"])["a"].tolist() == [1.125, 2, 3.25]
    table = read(text.replace("2/r", "738/r"))
    assert table.text("name").tolist() == ["p", "q", "r"]
    with pytest.raises(ValueError, match="'1.125'.*`decimal`"):
        table.numbers(["a"])


@pytest.mark.parametrize("name", ["(+)-limonene", "[6]-gingerol", "(E)-2-hexenal (trans)"])
def test_a_name_that_starts_with_a_bracket_is_not_a_row_of_units(read, name):
    assert read(f"name,level/{name},high/b,low").text("name").tolist() == [name, "b"]


def test_non_detects_are_not_units(read):
    assert read("name,a,b/(control),ND,<0.1/q,1,2").text("name").tolist() == ["(control)", "q"]


def test_a_first_row_of_rising_numbers_is_not_a_header(read):
    with pytest.raises(ValueError, match="add a header"):
        read("q,1,2/r,3,4/s,5,7")


def test_a_second_header_in_another_order_is_refused(read):
    with pytest.raises(ValueError, match="line 3, column 'a'"):
        read("name,a,b/q,1,2/name,b,a/r,3,4").numbers(["a", "b"])


def test_a_row_that_is_a_total_only_in_its_first_columns_is_data(read):
    table = read("name,a,b,c,d,e,f/q,1,0,1,0,1,0/r,0,1,0,0,0,0/Total PCBs,1,1,1,0,1,1")
    assert table.text("name").tolist() == ["q", "r", "Total PCBs"]


def test_a_cas_number_that_became_a_date_is_named(read):
    (note,) = read("name,CASRN,a/captan,6.2.0133,1/benzene,71-43-2,2").notes
    assert "'6.2.0133'" in note and "71-43-2" not in note
