"""Simulated files with the formats, fields and class sizes of the EvoTSP paper's eight GEO studies."""

import gzip

from geo_files import annotation, dataset, matrix, shaped_like
from rankwise import datasets


def file_of(name, values, labels):
    """The address and the text of a study's file. `values` is probes by samples."""
    if name.startswith("GDS"):
        return f"/geo/datasets/{name[:-3]}nnn/{name}/soft/{name}.soft.gz", dataset(values, labels, name)
    field, people = datasets.catalogue()[name]["field"], [at // 2 for at in range(len(labels))]
    keyed = ("characteristics_ch1", [f"{field}: {label}" for label in labels])
    fields = [
        (field, labels) if field.endswith("_ch1") else keyed,
        ("title", [f"Lung_GT{who}" if name == "GSE10072" else f"Lung {who}T" for who in people]),
    ]
    if name == "GSE27272":
        fields.append(("characteristics_ch1", [f"individual: {who}" for who in people]))
    address = f"/geo/series/{name[:-3]}nnn/{name}/matrix/{name}_series_matrix.txt.gz"
    return address, matrix(values, fields, accession=name)


def answers(probes=None, shift=1.5, spoilt=""):
    """What a local server should answer. By default the files have their real numbers of probes.

    Twenty probes differ between the classes by `shift` deviations. The `spoilt` study has an unknown class.
    """
    found = {"/geo/platforms/GPLnnn/GPL1/annot/GPL1.annot.gz": [gzip.compress(annotation(probes or 54675))]}
    for seed, name in enumerate(datasets.expand(["paper"])):
        entry = datasets.catalogue()[name]
        values, labels = shaped_like(entry, probes or entry["probes"], seed, shift)
        labels[0] = "something new" if name == spoilt else labels[0]
        address, text = file_of(name, values, labels)
        found[address] = [gzip.compress(text, compresslevel=1)]
    return found
