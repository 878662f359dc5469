"""Rebuild data/microarray/ALL from three Bioconductor packages. See README.md in this folder."""

import sqlite3
import sys
from pathlib import Path
from typing import Any

import pandas as pd
from rdata.conversion import convert
from rdata.parser import parse_file


def members(pairlist: Any) -> dict[str, Any]:
    """The unconverted members of an R pair list. Converted whole, ALL holds code that rdata cannot read."""
    found = {}
    while pairlist.tag is not None:
        found[str(convert(pairlist.tag))] = pairlist.value[0]
        pairlist = pairlist.value[1]
    return found


def variables(environment: Any) -> dict[str, Any]:
    """The variables of an R environment, without those of the environments around it."""
    buckets = [environment.value.frame, *(environment.value.hash_table.value or [])]
    return {name: convert(value) for bucket in buckets for name, value in members(bucket).items()}


def saved(path: Path) -> Any:
    """The one object in an .rda file."""
    (only,) = members(parse_file(path).object).values()
    return only


def main(library: Path, out: Path) -> None:
    slots = members(saved(library / "ALL/data/ALL.rda").attributes)
    expression = variables(slots["assayData"])["exprs"].to_pandas().rename_axis("probe")
    expression.to_csv(
        out / "expression.csv.gz",
        float_format="%.3f",
        lineterminator="\n",
        compression={"method": "gzip", "mtime": 0},
    )

    patients = convert(members(slots["phenoData"].attributes)["data"])
    samples = pd.DataFrame(
        {
            "lineage": patients["BT"].astype(str).str[0],
            "stage": patients["BT"],
            "molecular type": patients["mol.biol"],
            "sex": patients["sex"],
            "age": patients["age"],
        }
    ).rename_axis("sample")
    in_task = (samples["lineage"] == "B") & samples["molecular type"].isin(["BCR/ABL", "NEG"])
    samples.insert(0, "class", samples["molecular type"].where(in_task))
    samples.to_csv(out / "samples.csv", lineterminator="\n")

    # The probes' Entrez numbers are old but stable; the symbols that go with them are current.
    entrez = pd.Series({k: v[0] for k, v in variables(saved(library / "annotate/data/hgu95All.rda")).items()})
    entrez = pd.to_numeric(entrez, errors="coerce").reindex(expression.index).dropna().astype(int).astype(str)
    database = sqlite3.connect(library / "org.Hs.eg.db/extdata/org.Hs.eg.sqlite")
    symbol_of = dict(database.execute("SELECT gene_id, symbol FROM genes JOIN gene_info USING (_id)"))
    entrez.map(symbol_of).dropna().rename("symbol").to_csv(out / "symbols.csv", lineterminator="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(__file__).parent / "microarray" / "ALL")
