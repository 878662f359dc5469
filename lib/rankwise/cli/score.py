"""`rankwise score`. It imports pandas and little else, so that one sample is scored at once."""

import warnings

import click


@click.command()
@click.argument("model", type=click.Path(exists=True, dir_okay=False))
@click.argument("table")
@click.option("--name-column", default="", help="The column of names, if it is not the model's.")
@click.option("--decimal", default="", metavar="MARK", help="The decimal mark, if it is unclear.")
@click.option("--out", type=click.Path(dir_okay=False), help="A new CSV file to write.")
@click.option("--overwrite", is_flag=True, help="Replace that file if it exists.")
def score(model: str, table: str, name_column: str, decimal: str, out: str | None, overwrite: bool) -> None:
    """Score the samples of TABLE with a saved ToxPi MODEL.

    The result is CSV, with one row per sample. Notes go to the standard error.
    """
    from rankwise.files import write_whole
    from rankwise.tables import csv_text
    from rankwise.toxpi import load_model

    with warnings.catch_warnings(action="ignore"):  # the notes say the same
        scores = load_model(model).score(table, name_column, decimal=decimal)
    for note in scores.attrs["notes"]:
        click.echo(f"Note: {note}", err=True)
    if out:
        write_whole(out, csv_text(scores), overwrite)
    else:
        click.echo(csv_text(scores).encode(), nl=False)
