"""`rankwise score` and `rankwise predict`: saved work on new samples. Neither loads scikit-learn or numba."""

import atexit
import gc
import warnings
from pathlib import Path
from typing import Any

import click

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _table_options(command: Any) -> Any:
    """How both commands read their table, and where they write their result."""
    for option in (
        click.option("--overwrite", is_flag=True, help="Replace that file if it exists."),
        click.option("--out", type=click.Path(dir_okay=False), help="A CSV file to write."),
        click.option("--decimal", default="", metavar="MARK", help="The decimal mark, if it is unclear."),
        click.option("--name-column", default="", metavar="NAME", help="The column that names the samples."),
    ):
        command = option(command)
    return command


def _write(table: Any, out: str | None, overwrite: bool) -> None:
    from rankwise.files import write_whole
    from rankwise.tables import csv_text

    if out:
        write_whole(out, csv_text(table), overwrite)
    else:  # as bytes, since Windows would write a pipe in its own code page
        click.echo(csv_text(table).encode(), nl=False)


@click.command()
@click.argument("model", type=FILE)
@click.argument("table")
@_table_options
def score(model: Path, table: str, out: str | None, overwrite: bool, **reading: str) -> None:
    """Score the samples of TABLE with a saved ToxPi MODEL.

    The result is CSV, with one row per sample. Notes go to standard error.
    """
    from rankwise.toxpi import load_model

    with warnings.catch_warnings(action="ignore"):  # the notes say the same
        scores = load_model(model).score(table, **reading)
    for note in scores.attrs["notes"]:
        click.echo(f"Note: {note}", err=True)
    _write(scores, out, overwrite)


@click.command()
@click.argument("rules", type=FILE)
@click.argument("samples")
@click.option("--unit", default="", metavar="UNIT", help="What the values are: ct, counts, tpm or array.")
@click.option("--sheet", default="", metavar="FILE", help="A table about the samples, joined by name.")
@click.option("--class-column", default="", metavar="NAME", help="True classes, to validate the rules.")
@click.option("--group-column", default="", metavar="NAME", help="People, if some gave several samples.")
@click.option("--positive", metavar="CLASS", help="The class that counts as positive.  [default: each]")
@click.option("--prevalence", type=float, help="The positive class's share where the rules will be used.")
@_table_options
def predict(
    rules: Path,
    samples: str,
    class_column: str,
    group_column: str,
    positive: str | None,
    prevalence: float | None,
    out: str | None,
    overwrite: bool,
    **reading: Any,
) -> None:
    """Classify new samples with saved rules.

    RULES is a saved rules file, or a CSV of pairs with the columns higher, lower, votes and otherwise.
    SAMPLES is a matrix either way round, a GEO file or accession, or a study of the catalogue. The table
    goes to the screen or to --out, and notes go to standard error.
    """
    from rankwise.expression import read_samples
    from rankwise.pairs.rules.performance import check_prevalence
    from rankwise.pairs.rules.saved import read_rules
    from rankwise.reports.applying import apply_rules

    atexit.register(gc.freeze)  # Python's last search for garbage would take a sixth of a short run
    if (positive or prevalence is not None) and not class_column:
        raise ValueError("--positive and --prevalence describe a validation, which needs --class-column.")
    saved = read_rules(rules)
    check_prevalence(prevalence, positive, saved.classes_)
    genes = [*saved.genes_, *saved.symbols_.values()]
    found = read_samples(samples, not_genes=[class_column, group_column], genes=genes, **reading)
    applied = apply_rules(saved, found, class_column, group_column, positive=positive, prevalence=prevalence)
    _write(applied.table, out, overwrite)
    for note in [*applied.notes, *applied.warnings]:
        click.echo(note.replace("`unit`", "--unit"), err=True)
    if applied.performance is not None:
        click.echo(
            f"In percent, with 95 % intervals:\n{applied.performance.round(1).to_string()}", err=not out
        )
