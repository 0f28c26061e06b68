"""How a period's data have changed since it was built, and so whether to build it again."""

import json
from typing import Any

from reportgen.core.period import Period
from reportgen.core.problems import InputError
from reportgen.execution.preparation import Prepared, Request, prepare_source
from reportgen.schedule.history import History, Row
from reportgen.schedule.routing import is_undelivered, routes
from reportgen.schedule.scheduled import Scheduled

_GROWTH = 1.05
"""Fewer late rows are left to the next period's note on revised data."""


def reason_to_rebuild(history: History, spec: Scheduled, run: Row) -> str | None:
    """The trigger. If the spec or the data have become unusable, the report that went out stands."""
    period = Period.named(run["period"])
    try:
        prepared = prepare_source(spec.source, Request(period=period))
        if _has_grown(prepared, period, history.reports(run["id"])):
            return "addition"
        return "address" if _has_new_address(prepared, history, run) else None
    except InputError:
        return None


def has_rolled_over(prepared: Prepared, reports: list[Row]) -> bool:
    """Built again from a file that has moved on, the period would lose rows, and be sent as a correction."""
    then, planner = _sources(reports), prepared.planner
    groups = planner.groups if planner.batch and planner.batch.each else [planner.whole]
    return any(
        timeline.has_rolled_over(before)
        for group in groups
        for name, timeline in planner.timelines(group).items()
        if (before := then.get(group.key, {}).get(name, {}).get("period"))
    )


def _sources(reports: list[Row]) -> dict[str, Any]:
    return {
        each["batch"]: json.loads(each["keynotes"])["provenance"]["sources"] for each in reports if each["keynotes"]
    }


def _has_grown(prepared: Prepared, period: Period, reports: list[Row]) -> bool:
    then = _sources(reports)
    for group in prepared.reported:
        if group.key not in then:
            return True
        for name, timeline in prepared.planner.timelines(group).items():
            before = then[group.key].get(name, {}).get("period")
            if before and timeline.count(period) > _GROWTH * before["rows"]:
                return True
    return False


def _has_new_address(prepared: Prepared, history: History, run: Row) -> bool:
    """For a report that could not be delivered."""
    runs = [each["id"] for each in history.runs() if each["period"] == run["period"]]
    rows = [row for number in runs for row in history.deliveries(run=number)]
    lost, tried = (
        {row["batch"] for row in rows if is_undelivered(row)},
        {(row["batch"], row["recipient"]) for row in rows},
    )
    addresses = {group.key: prepared.planner.addresses(group) for group in prepared.reported if group.key in lost}
    return any(
        route.batch in lost and not route.obstacle and (route.batch, route.recipient) not in tried
        for delivery in prepared.spec.settings.deliver
        if set(delivery.when) != {"failed"}
        for route in routes(delivery, addresses)
    )
