"""`reportgen run`."""

from contextlib import ExitStack
from pathlib import Path

from reportgen.cli.terminal import say
from reportgen.execution.background_printer import BackgroundPrinter
from reportgen.problems import InputError
from reportgen.render.pdf import print_pdf


def run_specs(specs: list[Path], out: Path | None, formats: str | None, strict: bool, quiet: bool) -> int:
    with ExitStack() as stack:
        # Started before the imports below, so that the two processes load their libraries side by side.
        printer = stack.enter_context(BackgroundPrinter()) if "pdf" in (formats or "pdf").lower() else print_pdf
        from reportgen.execution.preparation import parse_formats, prepare_all

        everything = prepare_all(specs, out, parse_formats(formats))
        from reportgen.execution.reporting import make_report

        failed = False
        for number, prepared in enumerate(everything):
            try:
                report = make_report(prepared, printer)
            except InputError as error:
                if not number:
                    raise
                say(str(error), trouble=True, colour="red", lead="error:")
                failed = True
                continue
            for problem in report.failures + (report.unanswered if strict else ()):
                say(str(problem), trouble=True, colour="red", lead="error:")
                failed = True
            if not quiet:
                for problem in () if strict else report.unanswered:
                    say(str(problem), trouble=True, colour="yellow", lead="note:")
                say(", ".join(map(str, report.files.values())), colour="green", lead="wrote")
    return int(failed)
