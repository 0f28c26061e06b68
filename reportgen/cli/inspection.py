"""`reportgen check` and `reportgen plan`, which look at everything and write nothing."""

from collections.abc import Iterator
from pathlib import Path

from reportgen.cli.terminal import counted, say
from reportgen.execution.preparation import Prepared, parse_formats, prepare_all


def check_specs(specs: list[Path]) -> None:
    for prepared in prepare_all(specs):
        plan = prepared.plan
        data = "".join(f"; {name}: {counted(read['rows'], 'row')}" for name, read in plan.sources.items())
        say(
            f"{prepared.spec.source.path}: {counted(len(plan.tasks), 'analysis', 'analyses')}{data}",
            colour="green",
            lead="ok",
        )


def show_plans(specs: list[Path], out: Path | None, formats: str | None) -> None:
    for prepared in prepare_all(specs, out, parse_formats(formats)):
        say(str(prepared.spec.source.path))
        steps = list(_steps(prepared))
        width = max(len(name) for _, name, _ in steps)
        for verb, name, detail in steps:
            say(f"  {verb:8}{name:{width}}  {detail}")


def _steps(prepared: Prepared) -> Iterator[tuple[str, str, str]]:
    for name, read in prepared.plan.sources.items():
        yield "read", name, f"{read['path']}, {counted(read['rows'], 'row')}"
    for task in prepared.plan.in_running_order():
        inputs = f" of {', '.join(task.table.columns)} from {task.options.data}" if task.table.columns else ""
        yield (
            "compute",
            task.name,
            task.options.type + inputs + (f", after {', '.join(sorted(task.needs))}" if task.needs else ""),
        )
    for form, path in prepared.files.items():
        yield "write", form, str(path)
