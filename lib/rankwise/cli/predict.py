"""`rankwise predict`: saved rules on a file of new samples. It starts without scikit-learn or numba."""

import atexit
import gc
from pathlib import Path
from typing import Any

import click


@click.command()
@click.argument("rules", type=click.Path(exists=True, dir_okay=False))
@click.argument("samples")
@click.option("--unit", default="", metavar="UNIT", help="What the values are: ct, counts, tpm or array.")
@click.option("--decimal", default="", metavar="MARK", help="The decimal mark, if the file is unclear.")
@click.option("--name-column", default="", metavar="NAME", help="The column that names the samples.")
@click.option("--sheet", default="", metavar="FILE", help="A table about the samples, joined by name.")
@click.option("--class-column", default="", metavar="NAME", help="True classes, to validate the rules.")
@click.option("--group-column", default="", metavar="NAME", help="People, if some gave several samples.")
@click.option("--positive", metavar="CLASS", help="The class that counts as positive.  [default: each]")
@click.option("--prevalence", type=float, help="The positive class's share where the rules will be used.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="A CSV file to write.")
@click.option("--overwrite", is_flag=True, help="Replace that file if it exists.")
def predict(
    rules: str,
    samples: str,
    class_column: str,
    group_column: str,
    positive: str | None,
    prevalence: float | None,
    out: Path | None,
    overwrite: bool,
    **reading: Any,
) -> None:
    """Classify new samples with saved rules.

    RULES is a saved rules file, or a CSV of pairs with the columns higher, lower, votes and otherwise.
    SAMPLES is a matrix either way round, a GEO file or accession, or a study of the catalogue. The table
    goes to the screen or to --out, and notes go to standard error.
    """
    from rankwise.expression import read_samples
    from rankwise.files import write_whole
    from rankwise.pairs.rules.saved import read_rules
    from rankwise.reports.applying import apply_rules
    from rankwise.tables import csv_text

    atexit.register(gc.freeze)  # Python's last search for garbage would take a sixth of a short run
    if (positive or prevalence is not None) and not class_column:
        raise ValueError("--positive and --prevalence describe a validation, which needs --class-column.")
    saved = read_rules(rules)
    genes = [*saved.genes_, *saved.symbols_.values()]
    found = read_samples(samples, not_genes=[class_column, group_column], genes=genes, **reading)
    applied = apply_rules(saved, found, class_column, group_column, positive=positive, prevalence=prevalence)
    if out:
        write_whole(out, csv_text(applied.table), overwrite)
    else:  # as bytes, since Windows would write a pipe in its own code page
        click.echo(csv_text(applied.table).encode(), nl=False)
    for note in [*applied.notes, *applied.warnings]:
        click.echo(note.replace("`unit`", "--unit"), err=True)
    if applied.performance is not None:
        click.echo(
            f"In percent, with 95 % intervals:\n{applied.performance.round(1).to_string()}", err=not out
        )
