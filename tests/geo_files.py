"""Simulated files in GEO's formats, for tests and timings."""

import numpy as np


def rows(values, probes=None, quote=""):
    probes = probes or [f"p{i}_at" for i in range(len(values))]
    cells = ("\t".join("" if x != x else repr(x) for x in row) for row in np.asarray(values).tolist())
    return "".join(f"{quote}{probe}{quote}\t{row}\n" for probe, row in zip(probes, cells, strict=True))


def quoted(key, values):
    return key + "".join(f'\t"{value}"' for value in values) + "\n"


def matrix(values, fields=(), probes=None, accession="GSE1", platform="GPL1"):
    """A series matrix; `values` is probes by samples, and `fields` has (key, a value for each sample)."""
    samples = [f"GSM{i}" for i in range(len(values[0]))]
    return (
        f'!Series_title\t"A study"\n!Series_geo_accession\t"{accession}"\n\n'
        + quoted("!Sample_geo_accession", samples)
        + quoted("!Sample_platform_id", [platform] * len(samples))
        + "".join(quoted(f"!Sample_{key}", row) for key, row in fields)
        + "!series_matrix_table_begin\n"
        + quoted('"ID_REF"', samples)
        + rows(values, probes, '"')
        + "!series_matrix_table_end\n"
    ).encode()


def dataset(values, classes, accession="GDS1", field="disease state", probes=None):
    samples = [f"GSM{i}" for i in range(len(classes))]
    subsets = "".join(
        f"^SUBSET = {accession}_{n}\n!subset_description = {label}\n!subset_type = {field}\n"
        f"!subset_sample_id = {','.join(s for s, c in zip(samples, classes, strict=True) if c == label)}\n"
        for n, label in enumerate(dict.fromkeys(classes))
    )
    return (
        f"^DATASET = {accession}\n!dataset_title = A study\n!dataset_platform = GPL1\n{subsets}"
        f"^DATASET = {accession}\n!dataset_table_begin\n"
        + "\t".join(["ID_REF", "IDENTIFIER", *samples])
        + "\n"
        + rows(values, probes or [f"p{i}_at\tGENE{i}" for i in range(len(values))])
        + "!dataset_table_end\n"
    ).encode()


def family(tables, notes=""):
    """A family file; each table is a list of (probe, value)."""
    return (
        "^SERIES = GSE1\n"
        + "".join(f"!Series_sample_id = GSM{i}\n" for i in range(len(tables)))
        + "".join(
            f"^SAMPLE = GSM{i}\n!Sample_platform_id = GPL1\n{notes}!sample_table_begin\nID_REF\tCALL\tVALUE\n"
            + "".join(f"{probe}\tP\t{value}\n" for probe, value in table)
            + "!sample_table_end\n"
            for i, table in enumerate(tables)
        )
    ).encode()


def annotation(n_probes):
    table = "".join(f'p{i}_at\t5" end\tSYM{i}\n' for i in range(n_probes))
    table = "ID\tGene title\tGene symbol\n" + table
    return f"^Annotation\n!platform_table_begin\n{table}!platform_table_end\n".encode()


def shaped_like(entry, n_probes, seed=0, shift=1.5):
    """Values, and each sample's class field, with a catalogue entry's counts; 20 probes differ by class."""
    members = [
        (code, value)
        for code, own in enumerate(entry["classes"].values())
        for value, n in own.items()
        for _ in range(n)
    ]
    random = np.random.default_rng(seed)
    codes, labels = zip(*(members[i] for i in random.permutation(len(members))), strict=True)
    values = random.normal(8, 1, (n_probes, len(codes))) + random.normal(0, 1, (n_probes, 1))
    values[:20] += shift * np.outer(np.resize([1, -1], 20), codes)
    return values.round(3), list(labels)
