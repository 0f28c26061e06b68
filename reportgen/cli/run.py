"""`reportgen run`."""

from contextlib import ExitStack

from reportgen.cli.arguments import Arguments
from reportgen.cli.terminal import say
from reportgen.core.problems import InputError
from reportgen.execution.cluster import Cluster
from reportgen.execution.jobs import Executor
from reportgen.execution.workers import Workers, available_cores


def run_specs(
    arguments: Arguments, jobs: int | None, dask: str | None, strict: bool, quiet: bool, deliver: bool, opens: bool
) -> int:
    jobs = jobs or available_cores()
    with ExitStack() as stack:
        workers = stack.enter_context(Workers(jobs))
        if jobs > 1 and not dask and "pdf" in (arguments.formats or "pdf").lower():
            # Before the imports below, so that the two processes load their libraries side by side.
            workers.start_printer()
        from reportgen.cli.progress import Progress
        from reportgen.execution.reporting import count_reports, make_reports

        everything = arguments.prepared()
        if deliver:
            from reportgen.schedule.by_hand import require_deliveries

            require_deliveries(everything)
        executor: Executor = stack.enter_context(Cluster(dask)) if dask else workers
        progress = Progress(count_reports(everything), strict, quiet)
        try:
            with progress:
                reports = make_reports(everything, executor, progress.tell)
        except InputError as error:
            if not progress.states:
                raise
            say(f"{error} The reports written so far are whole.", trouble=True, colour="red", lead="error:")
            return 1
        except KeyboardInterrupt:
            say("Stopped. The reports written so far are whole, and the next run carries on from them.", trouble=True)
            return 130
        progress.sum_up(everything, reports)
    troubled = bool(progress.errors)
    if opens:
        import webbrowser

        for report in (report for report in reports if report.files):
            webbrowser.open(report.files.get("html", next(iter(report.files.values()))).absolute().as_uri())
    if deliver or arguments.period:
        from reportgen.cli.schedule import tell
        from reportgen.schedule.by_hand import finish_by_hand

        for prepared, report in zip(everything, reports, strict=True):
            troubled |= tell(finish_by_hand(prepared, report, progress.seconds, deliver), quiet)
    return int(troubled)
