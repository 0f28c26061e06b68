"""Which of a period's data have not come: from a report's datasets, and from a batch's groups."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen import numerals
from reportgen.data.completeness import Gap, Hours, gap_in, unpacked
from reportgen.period import Period, seconds_of
from reportgen.problems import listed, quoted
from reportgen.spec.model import Spec
from reportgen.withheld import comparable

Reports = Sequence[Mapping[str, Any]]
"""One group's, of earlier periods, the oldest first."""


@dataclass(frozen=True)
class Shortage:
    text: str
    is_open: bool
    """Whether the rows may yet come."""


def shortages_of(spec: Spec, hours: Mapping[str, Hours], period: Period, earlier: Reports) -> dict[str, Shortage]:
    """By dataset. The history knows the periods that a file no longer holds."""
    found = {}
    for name, own in hours.items():
        expect = spec.datasets[name].expect
        is_empty = not ((own >= np.datetime64(period.start)) & (own < np.datetime64(period.end))).any()
        if is_empty and "min_rows" in expect.model_fields_set and not expect.min_rows:
            continue
        known = (
            unpacked(then["hours"], Period.named(report["period"]["name"]))
            for report in earlier
            if "hours" in (then := report["provenance"]["sources"].get(name, {}).get("period", {}))
        )
        if gap := gap_in(np.unique(np.concatenate([own, *known])), period):
            found[name] = Shortage(_told(name, gap, period), gap.is_open)
    return found


def _told(name: str, gap: Gap, period: Period) -> str:
    if not gap.is_open:
        return (
            f"The dataset {quoted(name)} has no rows on {gap.empty_days} days of {period.name} that usually have some."
        )
    day = numerals.date(seconds_of(gap.last.date()))
    last = f"{day}, in the hour from {gap.last:%H:%M}" if gap.last.hour else day
    return f"The data are incomplete: the last row of {quoted(name)} is from {last}, and earlier periods ran on longer."


def vanished(spec: Spec, period: Period, earlier: Mapping[str, Reports]) -> list[tuple[str, ...]]:
    """The groups that had a report in every period so far, under the conditions that still hold."""
    by, periods = spec.settings.batch.by if spec.settings.batch else (), len(earlier.get("", ()))
    conditions = comparable({name: dataset.where for name, dataset in spec.datasets.items()})

    def is_expected(reports: Reports) -> bool:
        sources = reports[-1]["provenance"]["sources"]
        return (
            len(reports) >= periods
            and reports[-1]["period"]["name"] == period.shifted(-1).name
            and all(conditions.get(name) == comparable(source["where"]) for name, source in sources.items())
        )

    groups = ((json.loads(key), reports) for key, reports in earlier.items() if key)
    return [tuple(values.values()) for values, reports in groups if tuple(values) == by and is_expected(reports)]


def overview_notices(incomplete: Sequence[str], missing: Sequence[str], period: Period) -> list[str]:
    return [
        *[f"There are no rows from {period.name} for {listed(missing)}, unlike in earlier periods."] * bool(missing),
        *[f"The data are incomplete for {listed(incomplete)}."] * bool(incomplete),
    ]
