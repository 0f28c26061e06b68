"""What a period's report needs to know of itself and of those before it."""

from collections.abc import Mapping, Sequence
from typing import Any

from reportgen.core.period import Period
from reportgen.core.withheld import comparable
from reportgen.data.loading import Loaded
from reportgen.data.periods import Timeline, period_params_of
from reportgen.spec.model import Spec


def period_words(period: Period | None) -> dict[str, str]:
    """For a title or a text."""
    if not period:
        return {"name": "all periods", "start": "the start", "last": "the end"}
    return {"name": period.name, "start": str(period.start), "last": str(period.last)}


def span_of(spec: Spec, loaded: Loaded, name: str | None) -> tuple[str, str] | None:
    """The dates that a dataset's rows keep to, if they do. A query keeps to those of the inputs that have any."""
    if not (period := loaded.period) or not (dataset := spec.datasets.get(name or "")):
        return None
    query, bounds = loaded.queries.get(name or ""), period_params_of(dataset)
    if (dataset.time and not query) or ("period_end" in bounds and len(bounds) > 1):
        return str(period.window_start(dataset.window)), str(period.end)
    spans = (span_of(spec, loaded, each.data) for each in (query.inputs.values() if query else ()))
    return min(filter(None, spans), default=None)


def revised_periods(
    timelines: Mapping[str, Timeline], earlier: Sequence[Mapping[str, Any]], params: Mapping[str, str]
) -> tuple[str, ...]:
    def was_revised(report: Mapping[str, Any]) -> bool:
        period, sources = Period.named(report["period"]["name"]), report["provenance"]["sources"]
        fingerprints = {name: sources.get(name, {}).get("period") for name in timelines}
        return any(then and timelines[name].was_revised(period, then) for name, then in fingerprints.items())

    return tuple(
        each["period"]["name"]
        for each in earlier
        if comparable(each["provenance"]["params"]) == comparable(params) and was_revised(each)
    )
