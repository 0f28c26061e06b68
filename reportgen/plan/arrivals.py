"""Which of a period's data have not come: from a report's datasets, and from a batch's groups."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.core.period import Period, seconds_of
from reportgen.core.problems import listed, quoted
from reportgen.core.withheld import comparable
from reportgen.data.completeness import Gap, Hours, gap_in, unpacked
from reportgen.plan.grouping import Group, Grouping
from reportgen.spec.model import Spec
from reportgen.text import numerals

Reports = Sequence[Mapping[str, Any]]
"""One group's, of earlier periods, the oldest first."""
Earlier = Mapping[str, Reports]
"""By the group's key."""


@dataclass(frozen=True)
class Shortage:
    text: str
    is_open: bool
    """Whether the rows may yet come."""


class Arrivals:
    def __init__(self, grouping: Grouping, earlier: Earlier) -> None:
        self._grouping, self._period, self._earlier = grouping, grouping.period, earlier
        self._known: dict[str, dict[str, Shortage]] = {}

    def _shortages(self, group: Group) -> dict[str, Shortage]:
        if self._period and group.key not in self._known:
            hours = {name: each.hours(self._period) for name, each in self._grouping.timelines(group).items()}
            earlier = self._earlier.get(group.key, ())
            # Where all the rows together end too soon, no group's silence is a matter of chance.
            groups = len(self._grouping.groups) if group.values and not self.awaited(self._grouping.whole) else 1
            self._known[group.key] = _shortages_of(self._grouping.spec, hours, self._period, earlier, groups)
        return self._known.get(group.key, {})

    def awaited(self, group: Group) -> list[str]:
        """What it lacks that may yet come."""
        return [each.text for each in self._shortages(group).values() if each.is_open]

    @cached_property
    def missing(self) -> list[tuple[Group, bool]]:
        """The groups that were expected but have no row in the period, and whether those may yet come."""
        grouping, batch = self._grouping, self._grouping.batch
        if not (self._period and batch and batch.by):
            return []
        absent = dict.fromkeys(values for each in grouping.splits.values() for values in each.absent)
        gone = [values for values in _vanished(grouping.spec, self._period, self._earlier) if values not in absent]
        present, found = {tuple(group.values.values()) for group in grouping.groups}, []
        for values in (values for values in (*absent, *gone) if values not in present):
            group = Group(dict(zip(batch.by, values, strict=True)), grouping.whole.params)
            own = [each.is_open for name, each in self._shortages(group).items() if name in grouping.splits]
            if own or values not in absent:
                found.append((group, any(own) or not own))
        return found

    def account(self, group: Group) -> tuple[tuple[str, ...], bool]:
        """What its report says is lacking, and whether it is incomplete. An overview speaks for every group."""
        notices, is_incomplete = [each.text for each in self._shortages(group).values()], bool(self.awaited(group))
        if self._period and not group.values:
            if missing := listed(each.name for each, _ in self.missing):
                notices.append(f"There are no rows from {self._period.name} for {missing}, unlike in earlier periods.")
            if late := listed(each.name for each in self._grouping.groups if self.awaited(each)):
                notices.append(f"The data are incomplete for {late}.")
            is_incomplete |= bool(late) or any(is_open for _, is_open in self.missing)
        return tuple(notices), is_incomplete


def _shortages_of(
    spec: Spec, hours: Mapping[str, Hours], period: Period, earlier: Reports, groups: int
) -> dict[str, Shortage]:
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
        if gap := gap_in(np.unique(np.concatenate([own, *known])), period, groups):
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


def _vanished(spec: Spec, period: Period, earlier: Earlier) -> list[tuple[str, ...]]:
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
