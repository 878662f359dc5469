"""The command line. Each command imports what it needs, so that `--help` answers at once."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from rankwise.reports import notebooks, parameters

FOLDER = click.Path(file_okay=False, path_type=Path)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (ValueError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands)
@click.version_option(package_name="rankwise")
def main() -> None:
    """Notebooks on two methods that learn from order: ToxPi weights and gene pairs."""


@main.command()
@click.argument("names", nargs=-1)
@click.option("-p", "given", nargs=2, multiple=True, metavar="KEY VALUE", help="Set a parameter.")
@click.option("--out", type=FOLDER, default="reports/latest", show_default=True, help="Where to write.")
def report(names: tuple[str, ...], given: tuple[tuple[str, str], ...], out: Path) -> None:
    """Run notebooks into HTML reports.

    A name is one from `rankwise list`, or the path of your own .ipynb file. With no name, all are run.
    """
    chosen = [notebooks.find(name) for name in names] or list(notebooks.course().values())
    values = {key.replace("-", "_"): value for key, value in given}
    if len(values) < len(given):
        raise ValueError("a parameter is given twice; write a list as a,b,c")
    # A parameter goes to each notebook that has it, and all are checked before any notebook runs.
    known = {key: parameter for notebook in chosen for key, parameter in notebook.parameters.items()}
    parameters.checked({key: value for key, value in values.items() if key not in known}, known)
    jobs = {
        notebook: parameters.checked({key: values[key] for key in values if key in own}, own)
        for notebook in chosen
        for own in [notebook.parameters]
    }
    from rankwise.reports.run import NotebookFailed, build_index, build_report

    failures = 0
    for notebook, own_values in jobs.items():
        try:
            click.echo(build_report(notebook, own_values, out))
        except NotebookFailed as error:
            click.echo(f"Error: {error}", err=True)
            failures += 1
    if failures < len(jobs):
        click.echo(build_index(out))
    sys.exit(1 if failures else 0)


@main.command("list")
def list_notebooks() -> None:
    """List the notebooks and their parameters."""
    for name, notebook in notebooks.course().items():
        click.echo(f"{click.style(name, bold=True)}: {notebook.title}")
        for key, parameter in notebook.parameters.items():
            setting = f"{key} = {parameters.as_text(parameter.default) or repr('')}"
            click.echo(f"    {setting:<32} {parameter.help}".rstrip())


@main.command()
@click.argument("names", nargs=-1, required=True)
def fetch(names: tuple[str, ...]) -> None:
    """Download data sets, by catalogue name or GEO accession."""
    from rankwise import datasets

    for name in names:
        for path in datasets.fetch(name):
            click.echo(path)


@main.command()
@click.argument("folder", type=FOLDER, default="rankwise-notebooks")
@click.option("--port", type=click.IntRange(0, 65535), default=8888, show_default=True)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def lab(folder: Path, port: int, no_browser: bool) -> None:
    """Open the notebooks in JupyterLab.

    Those that FOLDER lacks are copied there first; your edits are kept.
    """
    from jupyterlab.labapp import LabApp

    notebooks.copy_course(folder)
    if data := os.environ.get("RANKWISE_DATA"):  # kernels start in the notebooks' folder
        os.environ["RANKWISE_DATA"] = str(Path(data).expanduser().absolute())
    options = [
        "--ip=127.0.0.1",
        f"--port={port}",
        f"--ServerApp.root_dir={folder.absolute()}",
        "--ServerApp.kernel_spec_manager_class=rankwise.reports.kernel.OwnSpecs",
        "--allow-root",  # containers often have no other user
    ]
    LabApp.launch_instance(argv=options + ["--no-browser"] * no_browser)
