"""The command line. Each command imports what it needs, so that `--help` answers at once."""

import signal
import sys
from pathlib import Path
from typing import Any

import click

from rankwise.cli.new_samples import FILE, predict, score

FOLDER = click.Path(file_okay=False, path_type=Path)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (ValueError, OSError) as error:
            # The library names a setting in backticks. Here it may have an option of its own.
            message = str(error)
            for option in self.commands[str(ctx.invoked_subcommand)].params:
                if option.opts[0].startswith("--"):
                    message = message.replace(f"`{option.name}`", option.opts[0])
            raise click.ClickException(message) from None


@click.group(cls=_Commands, commands=[predict, score])
@click.version_option(package_name="rankwise")
def main() -> None:
    """Notebooks on two methods that learn from order: ToxPi weights and gene pairs."""
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]  # Windows would write a pipe in its code page


@main.command()
@click.argument("names", nargs=-1)
@click.option("-p", "given", nargs=2, multiple=True, metavar="KEY VALUE", help="Set a parameter.")
@click.option("-f", "file", type=FILE, help="Take parameters from a YAML file; -p overrides them.")
@click.option("--out", type=FOLDER, help="Where to write.  [default: the folder of -f, or reports/latest]")
@click.option("--figures", type=click.Choice(["svg", "pdf"]), help="Also save each figure as such a file.")
def report(
    names: tuple[str, ...],
    given: tuple[tuple[str, str], ...],
    file: Path | None,
    out: Path | None,
    figures: str | None,
) -> None:
    """Run notebooks into HTML reports.

    A name is one from `rankwise list`, or the path of your own .ipynb file. With no name, all are run.
    """
    from rankwise.reports import notebooks, parameters

    chosen = [notebooks.find(name) for name in names] or list(notebooks.course().values())
    values = {key.replace("-", "_"): value for key, value in given}
    if len(values) < len(given):
        raise ValueError("A parameter is given twice. Write a list as a,b,c.")
    if file:
        entries = parameters.from_file(file).items()
        values = {key: parameters.beside(file.parent, value) for key, value in entries} | values
    # A parameter goes to each notebook that has it, and all are checked before any notebook runs.
    parameters.check_names(values, sorted({key for notebook in chosen for key in notebook.parameters}))
    jobs = {
        notebook: parameters.checked(
            {key: values[key] for key in values if key in notebook.parameters}, notebook.settings
        )
        for notebook in chosen
    }
    from rankwise.reports.run import build_reports

    for stop in (signal.SIGINT, signal.SIGTERM):  # either ends the kernels and removes their drafts
        signal.signal(stop, signal.default_int_handler)
    failed, folder = False, out or (file.parent if file else Path("reports/latest"))
    for result in build_reports(jobs, folder, figures or ""):
        if isinstance(result, Path):
            click.echo(result)
        else:
            click.echo(f"Error: {result}", err=True)
            failed = True
    sys.exit(failed)


@main.command("list")
def list_notebooks() -> None:
    """List the notebooks and their parameters."""
    from rankwise.reports import notebooks, parameters

    for name, notebook in notebooks.course().items():
        click.echo(f"{click.style(name, bold=True)}: {notebook.title}")
        for key, parameter in notebook.parameters.items():
            setting = f"{key} = {parameters.as_text(parameter.default) or repr('')}"
            click.echo(f"    {setting:<32} {parameter.description}".rstrip())


@main.command()
@click.argument("names", nargs=-1, required=True)
def fetch(names: tuple[str, ...]) -> None:
    """Download data sets, by catalogue name or GEO accession.

    `published` means all that the published reports use, and `paper` the EvoTSP paper's eight studies.
    """
    from rankwise import datasets

    datasets.fetch_all(names, click.echo)


@main.command()
@click.argument("folder", type=FOLDER)
def handout(folder: Path) -> None:
    """Write the notebooks for students, without their solutions."""
    from rankwise.cli.lab import write_handout

    write_handout(folder)
    click.echo(f"The notebooks are in {folder}. Students open them with: rankwise lab {folder.name}")


@main.command()
@click.argument("folder", type=FOLDER, default="rankwise-notebooks")
@click.option("--port", type=click.IntRange(0, 65535), default=8888, show_default=True)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def lab(folder: Path, port: int, no_browser: bool) -> None:
    """Open the notebooks in JupyterLab.

    Those that FOLDER lacks are copied there first; your edits are kept.
    """
    from rankwise.cli.lab import copy_course, launch

    for message in copy_course(folder):
        click.echo(message)
    launch(folder, port, browser=not no_browser)
