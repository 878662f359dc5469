import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankwise.expression import read_samples

SAMPLES, GENES = ["007", "NA", "=1+1", "<b>x</b>"], ["1-Mar", "50-00-0", "TP53"]
VALUES = pd.DataFrame([[1.5, 2, 3], [4, 5.25, 6], [7, 8, 9.5], [3, 2.5, 1]], SAMPLES, GENES)
KINDS = ["ill", "ill", "well", "well"]
SHEET = "kind,sample\nwell,<b>x</b>\nill,007\nwell,=1+1\nill,NA\n"


def write(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def check(study, kinds=KINDS):
    assert study.expression.index.tolist() == SAMPLES and study.expression.columns.tolist() == GENES
    assert study.expression.to_numpy().tolist() == VALUES.to_numpy().tolist()
    assert study.classes.to_dict() == dict(zip(SAMPLES, kinds, strict=True))


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("form", [{}, {"sep": "\t"}, {"sep": ";", "decimal": ","}])
def test_a_matrix_either_way_round_is_joined_to_its_sheet_by_name(tmp_path, turned, form):
    matrix = write(tmp_path, "matrix.txt", (VALUES.T if turned else VALUES).to_csv(**form))
    check(read_samples(matrix, write(tmp_path, "sheet.csv", SHEET)).study(" Kind"))


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("kinds", [KINDS, ["0", "0", "01", "01"]])
def test_classes_inside_the_table_are_no_gene(tmp_path, turned, kinds):
    table = VALUES.assign(kind=kinds, age=[50, 60, 70, 80])
    path = write(tmp_path, "table.csv", (table.T if turned else table).to_csv())
    check(read_samples(path, not_genes=["kind", "Age"]).study("kind"), kinds)


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("fact", ["Age (years)", "BMI", "RIN", "Library size", "Total reads", "OS_months"])
def test_numbers_about_the_samples_are_no_genes(tmp_path, turned, fact):
    table = VALUES.assign(kind=KINDS, **{fact: [50.5, 60, 70, 80]})
    check(read_samples(write(tmp_path, "table.csv", (table.T if turned else table).to_csv())).study("kind"))


def test_two_header_rows_as_pandas_writes_them(tmp_path):
    table = VALUES.set_axis(pd.MultiIndex.from_arrays([SAMPLES, KINDS], names=["sample", "kind"]))
    check(read_samples(write(tmp_path, "table.csv", table.T.rename_axis("gene").to_csv())).study("kind"))


def test_a_long_table_is_not_taken_for_one_sample(tmp_path):
    rows = VALUES.set_axis(["s1", "s2", "s3", "s4"]).T.rename_axis(index="gene", columns="sample").stack()
    with pytest.raises(ValueError, match="a row for each gene and sample"):
        read_samples(write(tmp_path, "long.csv", rows.rename("reads").to_csv()))


def test_excel_with_symbols_beside_the_genes(tmp_path):
    table = VALUES.rename(index={"=1+1": "'=1+1"}).T
    table.insert(0, "Gene Symbol", ["a", "b", "c"])
    table.to_excel(tmp_path / "matrix.xlsx", index_label="probe")
    study = read_samples(tmp_path / "matrix.xlsx", write(tmp_path, "sheet.csv", SHEET)).study("kind")
    check(study)
    assert study.symbols["TP53"] == "c"


def test_row_numbers_are_not_taken_for_gene_names(tmp_path):
    matrix = write(tmp_path, "matrix.csv", VALUES.T.reset_index(names="gene").to_csv())
    check(read_samples(matrix, write(tmp_path, "sheet.csv", SHEET)).study("kind"))


@pytest.mark.parametrize("turned", [False, True])
def test_a_single_sample_is_turned_by_the_genes_of_the_rules(tmp_path, turned):
    path = write(tmp_path, "one.csv", (VALUES[:1].T if turned else VALUES[:1]).to_csv(index_label="name"))
    assert read_samples(path, genes=GENES).expression.to_dict("index") == VALUES[:1].to_dict("index")


def test_candidates_are_listed_when_no_class_column_is_given(tmp_path):
    path = write(
        tmp_path, "table.csv", VALUES.assign(kind=["ill", "ILL", "well", "well"], code=[*"abcd"]).to_csv()
    )
    with pytest.raises(ValueError, match=r"candidates are:\s+kind: ill \(2\), well \(2\)$"):
        read_samples(path).study()


def test_people_are_grouped_unless_refused(tmp_path):
    table = VALUES.assign(kind=KINDS, **{"Patient ID": ["p", "", "P", ""]})
    found = read_samples(write(tmp_path, "table.csv", table.to_csv()))
    assert pd.factorize(found.study("kind").groups)[0].tolist() == [0, 1, 0, 2]
    assert found.study("kind", "none").groups is None


def test_numbered_people_are_no_gene(tmp_path):
    table = VALUES.assign(kind=KINDS, patient_id=[1, 2, 1, 2])
    study = read_samples(write(tmp_path, "table.csv", table.to_csv())).study("kind")
    check(study)
    assert study.groups.tolist() == ["1", "2", "1", "2"]


def test_a_sample_without_a_class_is_left_out_and_named(tmp_path):
    matrix, sheet = (
        write(tmp_path, "m.csv", VALUES.to_csv()),
        write(tmp_path, "s.csv", SHEET.replace("ill,007\n", "")),
    )
    study = read_samples(matrix, sheet).study("kind")
    assert study.classes.index.tolist() == study.expression.index.tolist() == SAMPLES[1:]
    assert "'007'" in study.caveat


@pytest.mark.parametrize(
    ("matrix", "sheet", "cause"),
    [
        (VALUES.to_csv(), SHEET.replace("007", "7"), "lists '7'.*does not list '007'"),
        (VALUES.to_csv(), SHEET + "well,007\n", "repeats the sample '007'"),
        (VALUES.to_csv(), "sample,kind\na,ill\nb,ill\nc,well\nd,well\n", "never by position"),
        (VALUES.to_csv(), SHEET.partition("\n")[2], "header"),
        (VALUES.T.to_csv().replace("NA", "007"), SHEET, "repeats the sample name '007'"),
        (VALUES.to_csv().replace("5.25", "high"), SHEET, "line 3, column '50-00-0'"),
        (VALUES.to_csv(index=False), SHEET, "add a column of names"),
        (VALUES.to_csv(), SHEET.replace("well", "ILL"), "Two classes"),
    ],
)
def test_faults_are_named(tmp_path, matrix, sheet, cause):
    with pytest.raises(ValueError, match=cause):
        read_samples(write(tmp_path, "m.csv", matrix), write(tmp_path, "s.csv", sheet)).study("kind")


def test_another_column_of_a_catalogue_study_has_all_its_samples():
    found = read_samples("all")
    assert found.study().classes.value_counts().to_dict() == {"NEG": 42, "BCR/ABL": 37}
    assert found.study("lineage").classes.value_counts().to_dict() == {"B": 95, "T": 33}
    assert set(found.study("stage", classes=["b1", "B2"]).classes) == {"B1", "B2"}


def test_geo_by_accession_and_by_file(shared):
    for source in ("GDS507", next((shared / "data" / "geo").glob("GDS507*"))):
        study = read_samples(source).study("disease state")
        assert study.classes.value_counts().to_dict() == {"RCC": 9, "normal": 8}
        assert study.groups.nunique() < 17


@given(st.lists(st.lists(st.sampled_from(["", "1", "2,5", "a", "b", "kind", "NA"]), max_size=4), max_size=6))
def test_any_table_gives_a_study_or_a_value_error(tmp_path_factory, rows):
    path = write(tmp_path_factory.mktemp("any"), "table.csv", "\n".join(map(";".join, rows)))
    try:
        study = read_samples(path).study("kind")
    except ValueError as error:
        assert any(word in str(error) for word in ("table.csv", "column", "class"))
    else:
        assert study.classes.index.equals(study.expression.index)


@pytest.mark.parametrize(
    "text",
    [
        "gene,S1,S2\nN_unmapped,9,9\nGC,1,2\nMAX,3,4\nB,7,0\n",
        "gene,S1,S2,Total,gene_length,EntrezID\nGC,1,2,3,90,11\nMAX,3,4,7,80,12\nB,7,0,7,70,13\nSum,11,6,17,,\n",
        "gene,S1/Aligned.out.bam,/data/S2.sorted.bam\nGC,1,2\nMAX,3,4\nB,7,0\n",
        ",gene,S1,S2\n0,GC,1,2\n1,MAX,3,0\n2,B,7,0\n3,MAX,2,4\n",
        "sample,GC,MAX,B,MAX,age\nS1,1,3,7,0,50\nS2,2,1,0,4,60\n",
        "patient,sample,GC,MAX,B\np,S1,1,3,7\np,S2,2,4,0\n",
        "GC,MAX,B,sample\n1,3,7,S1\n2,4,0,S2\n",
    ],
)
def test_what_is_no_gene_and_no_sample_is_set_aside(tmp_path, text):
    found = read_samples(write(tmp_path, "m.csv", text), write(tmp_path, "s.csv", "id,kind\nS1,a\nS2,b\n"))
    assert found.expression.to_dict("split") == {
        "index": ["S1", "S2"],
        "columns": ["GC", "MAX", "B"],
        "data": [[1, 3, 7], [2, 4, 0]],
    }


def test_a_sample_that_mostly_failed_does_not_vanish(tmp_path):
    with pytest.raises(ValueError, match="line 2, column 'S2': 'failed'"):
        read_samples(write(tmp_path, "m.csv", "gene,S1,S2\nA,1,failed\nB,2,failed\nC,3,4\n"))


@pytest.mark.parametrize(
    "text",
    [
        "name,p,q,r\nENSG1.5,1,2,3\nENSG2.1,4,5,6\n",
        ",p,q,r\ntp53,1,2,3\nmyc,4,5,6\n",
        "gene,p,q,r\na,1,2,3\nb,4,5,6\n",
    ],
)
def test_fewer_genes_than_samples_are_known_by_their_names(tmp_path, text):
    found = read_samples(write(tmp_path, "m.csv", text), genes=["ENSG1", "TP53"])
    assert found.expression.index.tolist() == ["p", "q", "r"]


def test_a_gene_is_not_taken_for_the_names_of_samples(tmp_path):
    with pytest.raises(ValueError, match="the first column, 'A', holds numbers"):
        read_samples(write(tmp_path, "m.csv", "A,B,C\n1,2,3\n"), genes=["A", "B"])


def test_an_old_geo_file_is_known_by_its_content(shared):
    assert read_samples(shared / "data" / "geo" / "GDS100.soft.gz").name == "GDS100"


def test_a_column_with_the_other_decimal_mark_does_not_vanish(tmp_path):
    with pytest.raises(ValueError, match="column 'S2': '0,5' does not use '.'"):
        read_samples(write(tmp_path, "m.csv", "gene;S1;S2\nA;1.5;0,5\nB;2.5;1,5\nC;3.5;2,5\n"))
