"""The command line. Each command imports its own work, so that `--help` loads no numeric library."""

from pathlib import Path
from typing import Annotated

import typer

from reportgen.cli.arguments import Arguments
from reportgen.cli.terminal import exit_status
from reportgen.execution.process import collect_garbage_rarely
from reportgen.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

Specs = Annotated[list[Path], typer.Argument(metavar="SPEC...", help="YAML specs, or folders of them.")]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="Where to write, instead of the spec's output.dir.")]
Formats = Annotated[str | None, typer.Option("--format", metavar="LIST", help="html, pdf or both, with a comma.")]
Settings = Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Override a parameter.")]
Only = Annotated[list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Build only these groups of a batch.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the cache.")]


def _show_version(asked: bool) -> None:
    if asked:
        print(f"reportgen {__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Statistical reports in HTML and PDF from a short YAML spec.

    Exit status: 0 done; 1 something failed and the rest was written; 2 the call, spec or data is unusable and
    nothing was written.
    """
    collect_garbage_rarely()


@app.command()
def run(
    specs: Specs,
    out: Out = None,
    formats: Formats = None,
    settings: Settings = None,
    only: Only = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Worker processes; one per core by default.")
    ] = None,
    dask: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Build on this Dask scheduler's workers.")] = None,
    no_cache: NoCache = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 if the data cannot answer an analysis.")
    ] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only what went wrong.")] = False,
) -> None:
    """Build reports."""
    from reportgen.cli.run import run_specs

    with exit_status():
        raise typer.Exit(run_specs(Arguments(specs, out, formats, settings, only, no_cache), jobs, dask, strict, quiet))


@app.command()
def check(specs: Specs, settings: Settings = None) -> None:
    """Hold specs against their data, in every group, and list all problems. Writes nothing."""
    from reportgen.cli.inspection import check_specs

    with exit_status():
        check_specs(Arguments(specs, settings=settings))


@app.command()
def plan(
    specs: Specs,
    out: Out = None,
    formats: Formats = None,
    settings: Settings = None,
    only: Only = None,
    no_cache: NoCache = False,
) -> None:
    """Show which tasks are cached, and why each of the others will run. Writes nothing."""
    from reportgen.cli.inspection import show_plans

    with exit_status():
        show_plans(Arguments(specs, out, formats, settings, only, no_cache))
