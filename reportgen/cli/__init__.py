"""The command line. Each command imports its own work, so that `--help` loads no numeric library."""

from pathlib import Path
from typing import Annotated

import typer

from reportgen.cli.arguments import Arguments
from reportgen.cli.terminal import exit_status
from reportgen.execution.process import collect_garbage_rarely, start_no_blas_threads
from reportgen.version import __version__

app = typer.Typer(
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

schedule_commands = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Run specs on their schedules.")
app.add_typer(schedule_commands, name="schedule")

Specs = Annotated[list[Path], typer.Argument(metavar="SPEC...", help="YAML specs, or folders of them.")]
OneSpec = Annotated[Path, typer.Argument(metavar="SPEC", help="A YAML spec.")]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="Where to write, instead of the spec's output.dir.")]
Formats = Annotated[
    str | None, typer.Option("--format", metavar="LIST", help="Of html, pdf, docx, xlsx and svg, with commas.")
]
Settings = Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Override a parameter.")]
Only = Annotated[list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Build only these groups of a batch.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the cache.")]

PeriodName = Annotated[
    str | None, typer.Option("--period", metavar="PERIOD", help="Report on 2026-W14, 2026-04 or the like.")
]
Jobs = Annotated[int | None, typer.Option(min=1, metavar="N", help="Worker processes; one per core by default.")]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print only what went wrong.")]
Now = Annotated[
    str | None, typer.Option(metavar="TIME", help="Act as if it were 2026-04-06T07:00, in the spec's zone.")
]
Opens = Annotated[bool, typer.Option("--open", help="Open the report in the browser.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def _show_version(asked: bool) -> None:
    if asked:
        print(f"reportgen {__version__}")
        raise typer.Exit


def _help_topics() -> list[str]:
    from reportgen.authoring.reference import topics

    return list(topics())


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Statistical reports in HTML and PDF from a short YAML spec.

    Exit status: 0 done; 1 something failed and the rest was written; 2 the call, spec or data is unusable and
    nothing was written.
    """
    collect_garbage_rarely()
    start_no_blas_threads()


@app.command()
def init(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A data file of any kind that a spec can read.")],
    y: Annotated[str | None, typer.Option("--y", metavar="COLUMN", help="The outcome to model.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The spec; sales.yaml for sales.csv by default.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="Of a workbook that has several.")] = None,
) -> None:
    """Write a first spec for a data file. Never overwrites."""
    from reportgen.cli.authoring import draft_spec

    with exit_status():
        draft_spec(data, y, out, sheet)


@app.command()
def run(
    specs: Specs,
    out: Out = None,
    formats: Formats = None,
    settings: Settings = None,
    only: Only = None,
    period: PeriodName = None,
    deliver: Annotated[bool, typer.Option("--deliver", help="Also send the reports, as `deliver` says.")] = False,
    jobs: Jobs = None,
    dask: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Build on this Dask scheduler's workers.")] = None,
    no_cache: NoCache = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 if the data cannot answer an analysis.")
    ] = False,
    quiet: Quiet = False,
    opens: Opens = False,
) -> None:
    """Build reports."""
    from reportgen.cli.run import run_specs

    with exit_status():
        raise typer.Exit(
            run_specs(
                Arguments(specs, out, formats, settings, only, no_cache, period),
                jobs,
                dask,
                strict,
                quiet,
                deliver,
                opens,
            )
        )


@app.command()
def check(specs: Specs, settings: Settings = None, period: PeriodName = None) -> None:
    """List all problems of specs and their data. It looks at every group of a batch, and writes nothing."""
    from reportgen.cli.inspection import check_specs

    with exit_status():
        check_specs(Arguments(specs, settings=settings, period=period))


@app.command()
def plan(
    specs: Specs,
    out: Out = None,
    formats: Formats = None,
    settings: Settings = None,
    only: Only = None,
    period: PeriodName = None,
    no_cache: NoCache = False,
) -> None:
    """Show which tasks are cached, and why the others will run. Writes nothing."""
    from reportgen.cli.inspection import show_plans

    with exit_status():
        show_plans(Arguments(specs, out, formats, settings, only, no_cache, period))


@app.command()
def preview(
    spec: OneSpec,
    port: Annotated[
        int,
        typer.Option(min=0, max=65535, metavar="N", show_default=False, help="On 127.0.0.1; a free one by default."),
    ] = 0,
    settings: Settings = None,
    only: Only = None,
    period: PeriodName = None,
    opens: Opens = False,
) -> None:
    """Serve the report on this machine, and rebuild it on every save."""
    from reportgen.cli.authoring import preview_spec

    with exit_status(writes=False):
        preview_spec(Arguments([spec], settings=settings, only=only, period=period), port, opens)


@app.command("help")
def explain(
    topic: Annotated[
        str | None,
        typer.Argument(metavar="[TYPE]", help="A type of analysis, or a part of a spec.", autocompletion=_help_topics),
    ] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print every topic as Markdown.")] = False,
) -> None:
    """Show the options of a type of analysis, with an example."""
    from reportgen.cli.authoring import show_help

    with exit_status(writes=False):
        show_help(topic, markdown)


@app.command()
def schema() -> None:
    """Print the JSON Schema of a spec, for editors."""
    from reportgen.cli.authoring import show_schema

    show_schema()


@schedule_commands.command()
def tick(specs: Specs, now: Now = None, jobs: Jobs = None, quiet: Quiet = False) -> None:
    """Build and send what is due, then exit."""
    from reportgen.cli.schedule import tick_specs

    with exit_status():
        raise typer.Exit(tick_specs(specs, now, jobs, quiet))


@schedule_commands.command()
def serve(specs: Specs, jobs: Jobs = None, quiet: Quiet = False) -> None:
    """Tick every minute, until stopped."""
    from reportgen.cli.schedule import serve_specs

    with exit_status():
        serve_specs(specs, jobs, quiet)


@schedule_commands.command("next")
def coming(
    specs: Specs,
    now: Now = None,
    count: Annotated[int, typer.Option("--count", "-n", min=1, max=1000, help="How many.")] = 5,
) -> None:
    """List the coming runs and their periods."""
    from reportgen.cli.schedule import show_coming

    with exit_status():
        show_coming(specs, now, count)


@schedule_commands.command()
def install(
    specs: Specs, systemd: Annotated[bool, typer.Option("--systemd", help="A systemd unit instead.")] = False
) -> None:
    """Print a crontab line, or on Windows a task, that runs the schedule. Installs nothing itself."""
    from reportgen.cli.schedule import show_installation

    with exit_status():
        show_installation(specs, systemd)


@app.command()
def history(
    spec: OneSpec,
    last: Annotated[int, typer.Option(min=1, metavar="N", help="How many runs.")] = 100,
    as_json: AsJson = False,
) -> None:
    """List a spec's past runs and their deliveries."""
    from reportgen.cli.schedule import show_history

    with exit_status():
        show_history(spec, last, as_json)


@app.command()
def diff(earlier: Path, later: Path, as_json: AsJson = False) -> None:
    """Say what changed between two results files."""
    from reportgen.cli.diff import show_diff

    with exit_status():
        show_diff(earlier, later, as_json)
