"""`reportgen check` and `reportgen plan`, which look at everything and write nothing."""

import os

from reportgen.cli.arguments import Arguments
from reportgen.cli.terminal import counted, say
from reportgen.core.problems import listed
from reportgen.execution.preparation import Prepared
from reportgen.execution.reporting import current_overview_inputs
from reportgen.execution.reuse import Reuse
from reportgen.plan.grouping import Group
from reportgen.plan.tasks import Plan
from reportgen.spec.model import group_name


def check_specs(arguments: Arguments) -> None:
    for prepared in arguments.prepared(every_group=True):
        planner, facts = prepared.planner, [counted(len(prepared.spec.analyses), "analysis", "analyses")]
        facts += [f"{name}: {counted(stored.row_count, 'row')}" for name, stored in planner.stored.items()]
        if planner.batch:
            facts.append(counted(len(prepared.reported), "report"))
            facts += [f"{counted(count, 'row')} of {name} in no group" for name, count in planner.ungrouped.items()]
        if small := [group.name for group in planner.groups if planner.is_too_small(group)]:
            facts.append(f"too few rows in {listed(small)}")
        for group in (planner.whole, *(prepared.reported if planner.batch else ())):
            plan = planner.plan(group)
            notices = (text for source in plan.sources.values() for text in source["notices"])
            for text in (*(plan.past.shortages if plan.past else ()), *notices):
                say(f"{group.name}: {text}" if group.values else text, trouble=True, colour="yellow", lead="note:")
        for problem in prepared.files_in_the_way():
            say(str(problem), trouble=True, colour="yellow", lead="note:")
        if prepared.spec.settings.deliver:
            _show_deliveries(prepared)
        say(f"{prepared.spec.source.path}: {'; '.join(facts)}", colour="green", lead="ok")


def _show_deliveries(prepared: Prepared) -> None:
    from reportgen.schedule.routing import routes
    from reportgen.schedule.scheduled import needed_variables

    settings, planner = prepared.spec.settings, prepared.planner
    addresses = {group.key: planner.addresses(group) for group in prepared.reported}
    for delivery in settings.deliver:
        files = delivery.email.attached(settings.output.formats) if delivery.email else ()
        for route in dict.fromkeys(routes(delivery, addresses)):
            what = group_name(route.batch) or ("the overview" if planner.batch else "the report")
            if route.obstacle:
                say(
                    f"The mail for {what} would be held back: {route.obstacle}.",
                    trouble=True,
                    colour="yellow",
                    lead="note:",
                )
            elif delivery.when == ("failed",):
                say(f"{route.recipient}: notice of failure{f' in {what}' * bool(route.batch)}", lead="to")
            else:
                say(
                    f"{route.recipient}: {what} ({', '.join(('findings', *files))}), when {' or '.join(delivery.when)}",
                    lead="to",
                )
    notes = [f"${name} is not set here." for name in needed_variables(settings) if not os.environ.get(name)]
    if settings.schedule and not any("failed" in each.when for each in settings.deliver):
        notes.append("Nobody would be told of a failure. Add a delivery with `when: failed`.")
    for note in notes:
        say(note, trouble=True, colour="yellow", lead="note:")


def show_plans(arguments: Arguments) -> None:
    for prepared in arguments.prepared():
        planner = prepared.planner
        say(str(prepared.spec.source.path))
        for name, stored in planner.stored.items():
            _step("read", name, f"{stored.how_read['path']}, {counted(stored.row_count, 'row')}")
        waiting = [
            _show(prepared, group, planner.plan(group)) for group in filter(prepared.is_selected, prepared.reported)
        ]
        if planner.batch:
            say(f"{counted(waiting.count(False), 'group')} of {len(waiting):,} cached")
            say("overview")
            inputs = current_overview_inputs(prepared)
            _show(
                prepared,
                planner.whole,
                planner.plan(planner.whole, inputs),
                "a group will run" if any(waiting) else None,
            )


def _show(prepared: Prepared, group: Group, plan: Plan, forced: str | None = None) -> bool:
    """Whether it will run. A batch's cached groups are only counted."""
    reuse = Reuse.of(prepared, plan)
    reason = forced or reuse.why_render()
    if group.values and not reason:
        return False
    if group.values:
        say(plan.heading.group)
    for task in plan.in_running_order():
        _step("compute", f"{task.name} ({task.options.type})", _state(reason and reuse.why_compute(task.name)))
    _step("write", ", ".join(map(str, prepared.files(group).values())), _state(reason))
    return bool(reason)


def _state(reason: str | None) -> str:
    return f"will run: {reason}" if reason else "cached"


def _step(verb: str, name: str, detail: str) -> None:
    say(f"  {verb:8}{name:28}  {detail}")
