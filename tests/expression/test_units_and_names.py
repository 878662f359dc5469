"""Units, non-detects and the other names of genes, on the files of tests/meaning."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankwise.expression import read_samples
from rankwise.tables.headings import kind

MEANING = Path(__file__).parents[1] / "meaning"
NEW = pd.read_csv(MEANING / "new.csv", index_col=0).T


def ranks(file, **settings):
    return read_samples(MEANING / file, **settings).expression.rank(axis=1).to_numpy().tolist()


@pytest.fixture
def read(tmp_path):
    def read(text, **settings):
        (tmp_path / "m.csv").write_text(text.replace("/", "\n") + "\n", encoding="utf-8")
        return read_samples(tmp_path / "m.csv", **settings)

    return read


@pytest.mark.parametrize("file", ["ct_new.csv", "ct_undetermined.csv"])
def test_ct_values_stop_until_their_unit_is_given(file):
    with pytest.raises(ValueError, match="look like Ct values.*`unit`"):
        read_samples(MEANING / file)
    assert read_samples(MEANING / file, unit="array").expression.max(axis=None) > 25


def test_ct_values_are_turned_so_that_higher_means_more():
    turned = read_samples(MEANING / "ct_new.csv", unit="Ct").expression
    measured = turned > turned.min(axis=None)  # the others are Undetermined
    assert (turned + 34 - NEW)[measured].abs().max(axis=None) < 1e-9 and 0.9 < measured.mean(axis=None) < 1
    assert read_samples(MEANING / "ct_undetermined.csv", unit="ct").study().unit == "ct"
    with pytest.raises(ValueError, match="`unit` must be one of"):
        read_samples(MEANING / "new.csv", unit="cycles")


def test_headings_can_show_that_values_are_ct(read):
    with pytest.raises(ValueError, match="`unit`"):
        read("sample,A dCt,B dCt/m1,2.5,-1.1/m2,3.5,0.1")


def test_non_detects_are_the_lowest_value():
    assert ranks("amount_nd.csv") == ranks("amount_0.csv") == ranks("ct_undetermined.csv", unit="ct")


@pytest.mark.parametrize("no_reaction", ["Undetermined", "No Ct", "ND", ">40", "0", "999"])
def test_a_reaction_that_failed_is_the_lowest_value(read, no_reaction):
    text = f"gene,S1/A,22.5/B,{no_reaction}/C,35.5/D,"
    with pytest.raises(ValueError, match="`unit`"):
        read(text)
    values = read(text, unit="ct").expression.iloc[0]
    assert values["A"] > values["C"] > values["B"] > -np.inf and np.isnan(values["D"])


def test_of_repeated_ct_values_the_lowest_is_kept(read):
    assert read("gene,S1/A,22.5/A,Undetermined/A,24/B,30", unit="ct").expression["A"].tolist() == [-22.5]


@given(st.lists(st.floats(-1e6, 1e6).map(lambda x: round(x, 2)), min_size=1, max_size=5))
def test_cells_beyond_a_limit_lie_beyond_every_measured_value(tmp_path, measured):
    rows = [f"g{at},{cell}" for at, cell in enumerate(["<LOD", "Inf", *measured])]
    (tmp_path / "m.csv").write_text("\n".join(["gene,S1", *rows]), encoding="utf-8")
    low, high, *rest = read_samples(tmp_path / "m.csv", unit="array").expression.iloc[0]
    assert rest == measured and np.isfinite([low, high]).all() and high > max(measured)
    assert low < min(measured) or low == min(measured) == 0


@pytest.mark.parametrize("file", ["depmap.csv", "firehose.tsv", "cbio.txt"])
def test_both_names_of_a_gene_are_kept(file):
    found = read_samples(MEANING / file, genes=["1000"])
    first = found.expression.columns[0]
    assert found.expression.to_numpy().tolist() == NEW.to_numpy().tolist()
    assert {first, *found.aliases[[first]]} >= {"ESR1", "1000"} and found.symbols.get(first, first) == "ESR1"


def test_a_part_of_a_name_tells_which_way_round_a_matrix_is(read):
    found = read(",A (1),B (2)/s1,1,2/s2,3,4/s3,5,6", genes=["A"])
    assert found.expression.index.tolist() == ["s1", "s2", "s3"]


@pytest.mark.parametrize(("unit", "esr1"), [("", 307), ("counts", 307), ("tpm", 42.0548)])
def test_one_sample_in_several_units_is_one_sample(unit, esr1):
    found = read_samples(MEANING / "gdc_star.tsv", unit=unit)
    assert found.expression.rename(columns=found.symbols)["ESR1"].to_dict() == {"gdc_star": esr1}
    assert found.unit == (unit or "counts") and found.expression.shape == (1, 24)


def test_salmon_and_kallisto_files_are_one_sample(read):
    for header in ("Name,Length,EffectiveLength,NumReads,TPM", "target_id,length,eff_length,est_counts,tpm"):
        assert read(f"{header}/a,9,8,20,1.5/b,9,8,7,0.5").expression.to_numpy().tolist() == [[20, 7]]


@pytest.mark.parametrize("with_sheet", [False, True])
def test_the_class_group_and_cohort_are_never_genes(read, tmp_path, with_sheet):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("sample,er\ns1,no\ns2,yes\ns3,no\ns4,yes\n", encoding="utf-8")
    text = "sample,ER,cage,site,A,B,C/s1,0,1,1,5,6,7/s2,1,2,1,6,5,7/s3,0,3,2,5,7,6/s4,1,4,2,7,5,6"
    study = read(text, sheet=sheet if with_sheet else "").study("er", "cage", cohort_column="site")
    assert study.expression.columns.tolist() == ["A", "B", "C"] and study.cohorts.tolist() == [*"1122"]
    assert study.classes.tolist() == (["no", "yes"] if with_sheet else ["0", "1"]) * 2


@pytest.mark.parametrize("turned", [False, True])
def test_any_row_or_column_can_be_named_as_data_or_not(read, turned):
    table = pd.DataFrame([[1, 2, 3, 4, 5]] * 2, ["s1", "s2"], ["A", "B", "Total", "age", "dose"])
    text = (table.T if turned else table).to_csv(lineterminator="/")
    assert read(text).expression.columns.tolist() == ["A", "B", "dose"]
    found = read(text, not_genes=["dose", "absent"], also_genes=["total", "Age"])
    assert found.expression.columns.tolist() == ["A", "B", "Total", "age"]


def test_the_names_of_the_samples_can_be_in_another_column_or_row(read, tmp_path):
    for text in ("name,tube,A,B,C/x,007,1,2,3/x,008,4,5,6", "gene,x,y/tube,007,008/A,1,4/B,2,5/C,3,6"):
        found = read(text, name_column="Tube").expression
        assert found.index.tolist() == ["007", "008"] and found.columns.tolist() == ["A", "B", "C"]
    (tmp_path / "s.csv").write_text("sample,array,class\nx,y,a\ny,x,b\n", encoding="utf-8")
    found = read("gene,x,y/A,1,4/B,2,5/C,3,6", sheet=tmp_path / "s.csv", name_column="array")
    assert found.study().classes.to_dict() == {"x": "b", "y": "a"}


def test_the_decimal_mark_can_be_given():
    path = MEANING.parent / "awkward" / "thousands_points.txt"
    assert read_samples(path, decimal=",").expression["TP53"]["S1"] == 2298
    assert read_samples(path, decimal=".").expression["TP53"]["S1"] == 2.298


@pytest.mark.slow
def test_no_real_study_is_stopped_or_loses_a_gene(shared):
    for matrix in (shared / "data").rglob("expression.csv.gz"):
        genes = pd.read_csv(matrix, usecols=[0], dtype=str, keep_default_na=False).iloc[:, 0]
        assert read_samples(matrix.parent).expression.shape[1] == len(genes), matrix
        assert not {kind(gene.capitalize()) for gene in genes} - {"", "statistic"}, matrix


def plate(tmp_path, values):
    pd.DataFrame(values).add_prefix("G").add_prefix("S", axis=0).to_csv(tmp_path / "plate.csv")
    return tmp_path / "plate.csv"


@pytest.mark.parametrize("shape", [(1, 12), (12, 1), (6, 384), (96, 8)])
@pytest.mark.parametrize(("lowest", "highest"), [(12, 40), (6, 26)])
@pytest.mark.parametrize("no_reaction", ["Undetermined", -1, 0, 50, 999])
def test_plates_of_any_shape_stop_until_the_unit_is_given(tmp_path, shape, lowest, highest, no_reaction):
    values = np.linspace(lowest, highest, np.prod(shape)).round(2).astype(object)
    values[1::5] = no_reaction
    path = plate(tmp_path, values.reshape(shape))
    with pytest.raises(ValueError, match="`unit`"):
        read_samples(path)
    amounts = read_samples(path, unit="ct").expression.to_numpy()
    assert amounts.max() == -lowest and (amounts == amounts.min()).sum() == len(values[1::5])


def test_log_values_and_counts_are_not_taken_for_ct(tmp_path):
    random = np.random.default_rng(0)
    tpm = random.lognormal(3, 2, (4, 96))
    for values in (random.uniform(6, 16, (4, 96)), tpm, np.log2(1 + tpm), random.poisson(25, (4, 96))):
        np.testing.assert_allclose(read_samples(plate(tmp_path, values)).expression, values)


def test_reference_may_be_a_sample_or_a_column_of_stringtie(tmp_path):
    path = tmp_path / "s.csv"
    path.write_text("gene,Reference,Tumour\nA,1,2\nB,3,4\nC,5,6\n")
    assert read_samples(path).expression.index.tolist() == ["Reference", "Tumour"]
    path.write_text("Gene ID,Reference,Start,Coverage,FPKM,TPM\nA,1,9,1.5,2,3\nB,X,9,3,4,5\n")
    assert read_samples(path).expression.to_dict("index") == {"s": {"A": 3, "B": 5}}
