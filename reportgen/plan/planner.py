"""Splits the data once, and makes each report's plan when it is asked for, so that memory does not grow with groups."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.data.expectations import shortfalls
from reportgen.data.isolation import is_divided
from reportgen.data.loading import Loaded, load_query
from reportgen.data.names import folded
from reportgen.data.periods import Timeline, cut
from reportgen.data.selection import Positions, Split, kept_count, select, split
from reportgen.data.stored import Stored, View
from reportgen.data.suspicions import suspicions_of_groups
from reportgen.document.theme import Theme
from reportgen.period import sql_params
from reportgen.plan.arrivals import Shortage, overview_notices, shortages_of, vanished
from reportgen.plan.discretion import Discretion
from reportgen.plan.file_names import file_names
from reportgen.plan.past import period_words, revised_periods, span_of
from reportgen.plan.tasks import Heading, Past, Plan, Task
from reportgen.problems import InputError, Problem, quoted, suggestion
from reportgen.spec.analysis import Analysis
from reportgen.spec.fields import Format
from reportgen.spec.model import MAX_REPORTS, Spec, companion_key, group_key
from reportgen.spec.placeholders import filled
from reportgen.table import Table
from reportgen.variable import Variable

Earlier = Mapping[str, Sequence[Mapping[str, Any]]]
"""By the group's key: what was reported in earlier periods, the oldest first."""


@dataclass(frozen=True)
class Group:
    values: Mapping[str, str] = field(default_factory=dict)
    """Empty for the one report of a spec without a batch, and for a batch's overview."""
    params: Mapping[str, str] = field(default_factory=dict)
    rows: int = 0
    """In the dataset that has most of them."""
    file: str = ""

    @property
    def name(self) -> str:
        return ", ".join(self.values.values())

    @property
    def key(self) -> str:
        return group_key(self.values)


class Planner:
    def __init__(
        self,
        spec: Spec,
        loaded: Loaded,
        overrides: Mapping[str, str],
        formats: tuple[Format, ...],
        theme: Theme,
        earlier: Earlier,
    ) -> None:
        self.spec, self._loaded, self.stored, self.formats = spec, loaded, loaded.stored, formats
        self.batch, self.period, self._earlier = spec.settings.batch, loaded.period, earlier
        self.whole = Group(params={**spec.settings.params, **overrides})
        self._theme, self._identifies = theme, spec.settings.output.identify
        self._discretion = Discretion(spec)
        self._shortages: dict[str, dict[str, Shortage]] = {}
        self._views: dict[str, tuple[dict[str, str], View]] = {}
        self._splits: dict[str, Split] = {}
        self._times_used: dict[str, NDArray[np.int32]] = {}
        self.groups = self._groups(overrides) if self.batch else []

    @property
    def ungrouped(self) -> dict[str, int]:
        return {name: each.ungrouped for name, each in self._splits.items() if each.ungrouped}

    def is_too_small(self, group: Group) -> bool:
        return bool(self.batch and group.rows < self.batch.skip_below)

    def _view(self, name: str, params: Mapping[str, str]) -> View:
        stored, params = self.stored[name], self._with_period(name, params)
        used = {param for expression in stored.expressions.values() for param in expression.params}
        self._require(name, used, params)
        relevant = {param: params[param] for param in used}
        if name not in self._views or self._views[name][0] != relevant:
            self._views[name] = relevant, self._checked_view(stored, params)
        return self._views[name][1]

    def _with_period(self, name: str, params: Mapping[str, str]) -> dict[str, str]:
        return {**params, **sql_params(self.period, self.spec.datasets[name].window)}

    def _require(self, name: str, used: Collection[str], params: Mapping[str, str]) -> None:
        if lacking := sorted(set(used) - params.keys()):
            message = f"The overview has no value for the parameter {lacking[0]!r}."
            raise InputError(self.spec.source.problem(("datasets", name), message, "Give it a default under `params`."))

    def _checked_view(self, stored: Stored, params: Mapping[str, str], cuts: bool = True) -> View:
        view, keys = stored.view(params, self.spec.source), ("datasets", stored.name)
        if cuts and self.period and view.time and view.time.kind != "date":
            message, remedy = (
                "The dataset cannot be cut to a period, because its `time` holds no dates.",
                "Name or `derive` a column of dates.",
            )
            raise InputError(self.spec.source.problem((*keys, "time"), message, remedy))
        return cut(view, self.period if cuts else None, stored.dataset.window)

    def _expect(self, stored: Stored, view: View, rows: Positions | None = None) -> None:
        is_split = rows is None and stored.name in self._splits
        if found := list(shortfalls(stored, view, self.period, rows, is_split)):
            keys = ("datasets", stored.name, "expect")
            raise InputError(
                *(self.spec.source.problem((*keys, *each.keys), each.message, each.remedy) for each in found)
            )

    def _rows_of(self, name: str, group: Group, view: View) -> Positions | None:
        """None for all of them."""
        if group.values and (found := self._splits.get(name)):
            values = tuple(group.values.values())
            return found.rows.get(values, found.absent.get(values, np.empty(0, dtype=np.intp)))
        own = view.kept_in_any_period if view.is_cut else view.kept
        return np.flatnonzero(own) if group.values and self.batch and self.batch.each and own is not None else None

    def _has_own_rows(self, name: str) -> bool:
        return name in self._splits or is_divided(self.spec, name)

    def addresses(self, group: Group) -> dict[str, list[str]]:
        """By address column: the different cells in the group's own rows."""
        found: dict[str, list[str]] = {}
        for name in filter(self._has_own_rows, self.stored) if group.values else ():
            if columns := (view := self._view(name, group.params)).columns.get(companion_key("", name)):
                rows = self._rows_of(name, group, view)
                rows = np.arange(self.stored[name].row_count) if rows is None else rows
                for key, column in columns.items():
                    found[key] = [
                        *found.get(key, ()),
                        *column.take(rows if view.kept is None else rows[view.kept[rows]]).levels,
                    ]
        return found

    def unknown_address_columns(self) -> Iterator[Problem]:
        holders = {key: list[str]() for key in self.spec.settings.address_columns if not self._loaded.problems}
        for name, stored in self.stored.items() if holders else ():
            for column in stored.columns.get(companion_key("", name), ()):
                holders[column].append(name)
        for column, names in holders.items():
            if not names:
                remedy = suggestion(column, (name for stored in self.stored.values() for name in stored.header))
                yield self.spec.source.problem(
                    ("deliver",), f"No dataset of the batch has a column {quoted(column)}.", remedy
                )
            elif not any(map(self._has_own_rows, names)):
                message = (
                    f"Every report sees all of {quoted(names[0])}, so no {quoted(column)} in it is a report's own."
                )
                remedy = "Give it a `where` that picks the report's rows with a parameter of `each`."
                yield self.spec.source.problem(("datasets", names[0]), message, remedy)

    def timelines(self, group: Group) -> dict[str, Timeline]:
        """Of the datasets that are cut to the period."""
        timed = (name for name, stored in self.stored.items() if stored.time and self._serves(name, group))
        views = {name: self._view(name, group.params) for name in timed}
        return {
            name: Timeline(self.stored[name], view, self._rows_of(name, group, view))
            for name, view in views.items()
            if view.is_cut
        }

    def shortages(self, group: Group) -> dict[str, Shortage]:
        """By dataset."""
        if self.period and group.key not in self._shortages:
            hours = {name: each.hours(self.period) for name, each in self.timelines(group).items()}
            self._shortages[group.key] = shortages_of(self.spec, hours, self.period, self._earlier.get(group.key, ()))
        return self._shortages.get(group.key, {})

    @cached_property
    def missing(self) -> list[tuple[Group, bool]]:
        """The groups that were expected but have no row in the period, and whether those may yet come."""
        if not (self.period and self.batch and self.batch.by):
            return []
        absent = dict.fromkeys(values for each in self._splits.values() for values in each.absent)
        gone = [values for values in vanished(self.spec, self.period, self._earlier) if values not in absent]
        present, found = {tuple(group.values.values()) for group in self.groups}, []
        for values in (values for values in (*absent, *gone) if values not in present):
            group = Group(dict(zip(self.batch.by, values, strict=True)), self.whole.params)
            own = [each.is_open for name, each in self.shortages(group).items() if name in self._splits]
            if own or values in gone:
                found.append((group, any(own) or not own))
        return found

    def incomplete(self, group: Group) -> list[str]:
        return [each.text for each in self.shortages(group).values() if each.is_open]

    def _past(self, group: Group, sources: dict[str, dict[str, Any]], analyses: Mapping[str, Analysis]) -> Past | None:
        if not self.period:
            return None
        timelines = {name: each for name, each in self.timelines(group).items() if name in sources}
        for name, timeline in timelines.items():
            start = self.period.window_start(self.stored[name].dataset.window)
            sources[name]["period"] = {
                "start": str(start),
                "last": str(self.period.last),
                **timeline.fingerprint(self.period),
            }
        earlier = tuple(self._earlier.get(group.key, ()))
        spans = {
            name: span_of(self.spec, self._loaded, each.data) for name, each in analyses.items() if each.reads_data
        }
        revised, own = revised_periods(timelines, earlier, group.params), self.shortages(group).values()
        notices, is_incomplete = [each.text for each in own], any(each.is_open for each in own)
        if self.batch and not group.values:
            late = [each.name for each in self.groups if not self.is_too_small(each) and self.incomplete(each)]
            notices += overview_notices(late, [each.name for each, _ in self.missing], self.period)
            is_incomplete |= bool(late) or any(is_open for _, is_open in self.missing)
        return Past(self.period, spans, earlier, revised, tuple(notices), is_incomplete)

    def _groups(self, overrides: Mapping[str, str]) -> list[Group]:
        assert self.batch is not None
        found: dict[tuple[str, ...], tuple[Mapping[str, str], int]] = {}
        for name, own in self.batch.each.items():
            params = {**self.spec.settings.params, **(own or {}), **overrides}
            counts = {
                key: kept_count(self._view(key, params), np.arange(each.row_count)) for key, each in self.stored.items()
            }
            self._count_uses(params)
            for key in (key for key in self.stored if not self._has_own_rows(key)):
                self._expect(self.stored[key], self._view(key, params))
            filtered = [count for key, count in counts.items() if self.stored[key].dataset.where]
            found[(name,)] = params, max(filtered or counts.values(), default=0)
        for name in (name for name, stored in self.stored.items() if stored.by):
            view = self._view(name, self.whole.params)
            self._splits[name] = split(view)
            for values, rows in self._splits[name].rows.items():
                found[values] = self.whole.params, max(kept_count(view, rows), found.get(values, ({}, 0))[1])
        if len(found) > MAX_REPORTS:
            message = f"These columns make {len(found):,} groups; a batch takes at most {MAX_REPORTS:,}."
            raise InputError(self.spec.source.problem(("batch", "by"), message, "Split by a coarser column."))
        return [
            Group(dict(zip(self.batch.keys, values, strict=True)), params, rows, file)
            for (values, (params, rows)), file in zip(found.items(), file_names(list(found)), strict=True)
        ]

    def _count_uses(self, params: Mapping[str, str]) -> None:
        for name, stored in self.stored.items():
            view = self._view(name, params)
            for analysis in view.columns:
                masks = [mask for mask in (view.kept, view.kept_by_analysis.get(analysis)) if mask is not None]
                used = self._times_used.setdefault(analysis, np.zeros(stored.row_count, dtype=np.int32))
                used += np.logical_and.reduce(masks) if masks else 1

    @property
    def overlapping(self) -> list[str]:
        """The analyses in which reports share rows, so that their estimates are not independent."""
        return [name for name, each in self.spec.analyses.items() if not self._is_partitioned(name, each)]

    def _is_partitioned(self, key: str, options: Analysis) -> bool:
        if query := self._loaded.queries.get(options.data or ""):
            return any(self._is_partitioned(*each) for each in query.inputs.items())
        return options.data in self._splits or (key in self._times_used and self._times_used[key].max(initial=0) <= 1)

    def analyses_for(self, group: Group) -> dict[str, Analysis]:
        elsewhere = ("overview" if group.values else "groups") if self.batch else None
        return {name: options for name, options in self.spec.analyses.items() if options.scope != elsewhere}

    def _readers(self, group: Group) -> dict[str, Analysis]:
        """The report's analyses and their companions, and the inputs of the queries that those read."""
        analyses = self.analyses_for(group)
        keys = {*analyses, *(companion_key(name, key) for name, each in analyses.items() for key in each.companions())}
        wanted = {name: each for name, each in self.spec.readers.items() if name in keys and each.reads_data}
        for name, query in reversed(self._loaded.queries.items()):
            wanted |= query.inputs if any(each.data == name for each in wanted.values()) else {}
        return wanted

    def _serves(self, name: str, group: Group) -> bool:
        """A single report and the overview of `by` account for every dataset."""
        is_choosy = group.values or (self.batch and self.batch.each)
        return not is_choosy or any(each.data == name for each in self._readers(group).values())

    def plan(self, group: Group, overview: Mapping[str, Any] | None = None) -> Plan:
        analyses, values, wanted = self.analyses_for(group), tuple(group.values.values()), self._readers(group)
        companions = {
            name: {key: companion_key(name, key) for key in each.companions()} for name, each in analyses.items()
        }
        tables: dict[str, Table] = {}
        sources = {}
        for name, stored in self.stored.items():
            if not self._serves(name, group):
                continue
            rows = self._rows_of(name, group, view := self._view(name, group.params))
            self._expect(stored, view, rows)
            own, sources[name] = select(stored, view, rows, wanted, self._identifies)
            tables |= own
            if not group.values and self.batch:
                doubts = suspicions_of_groups(dict(zip(self.batch.by, view.by, strict=False)))
                sources[name]["notices"] = list(dict.fromkeys(sources[name]["notices"] + doubts))
        for name, query in self._loaded.queries.items():
            if any(each.data == name for each in wanted.values()) and query.inputs.keys() <= tables.keys():
                self._require(name, query.params, params := self._with_period(name, group.params))
                stored = load_query(self.spec, self._loaded, name, tables, params)
                self._expect(stored, view := self._checked_view(stored, params, cuts=False))
                own, sources[name] = select(stored, view, None, wanted, self._identifies)
                tables |= own
        for name, own_keys in companions.items():
            # Where a companion could not be read, that problem has been reported, and the analysis is not run.
            if (table := tables.pop(name, None)) and tables.keys() >= set(own_keys.values()):
                tables[name] = replace(table, companions={option: tables[key] for option, key in own_keys.items()})
        tasks = tuple(
            Task(
                name,
                options,
                tables.get(name, Table()),
                values,
                "xlsx" in self.formats and (self._identifies or options.type == "table"),
            )
            for name, options in analyses.items()
            if name in tables or not options.reads_data
        )
        epoch, settings = os.environ.get("SOURCE_DATE_EPOCH", ""), self.spec.settings
        stamp = int(epoch) if epoch.isdecimal() and len(epoch) < 12 else None
        batch = dict(group.values) or None
        plan = Plan(
            self._heading(group),
            tasks,
            sources,
            batch,
            group.params,
            self.formats,
            self._theme,
            settings.output.paper,
            settings.output.detail == "brief",
            stamp,
            overview,
            self._past(group, sources, analyses),
        )
        return self._discretion.applied(plan)

    def label(self, key: str, capital: bool = True) -> str:
        """Of one of the batch's columns."""
        declared = (
            column.label
            for dataset in self.spec.datasets.values()
            for name, column in dataset.columns.items()
            if folded(name) == folded(key)
        )
        variable = Variable(key, next(filter(None, declared), ""))
        return variable.heading if capital else variable.label

    def _heading(self, group: Group) -> Heading:
        settings, keys = self.spec.settings, self.batch.keys if self.batch else ()
        values = {
            "batch": group.values or {key: f"each {self.label(key, capital=False)}" for key in keys},
            "params": {name: f"each {name}" for name in sorted(settings.param_names)} | dict(group.params),
            "period": period_words(self.period),
        }
        texts = settings.title, settings.subtitle, settings.author, settings.output.theme.footer
        title, subtitle, author, footer = (filled(text, values) for text in texts)
        words = self.spec.name.replace("_", " ")
        named = self.batch and self.batch.by
        described = (
            ", ".join(f"{self.label(key)}: {value}" for key, value in group.values.items()) if named else group.name
        )
        return Heading(title or words[:1].upper() + words[1:], subtitle, author, footer, described, values)

    def objections(self, group: Group) -> Iterator[Problem]:
        try:
            tasks = self.plan(group).tasks
        except InputError as error:
            if not group.values:
                raise
            yield from error.problems
            return
        for task in tasks:
            for each in task.options.objections(task.table):
                yield self.spec.source.problem(("analyses", task.name, *each.keys), each.message, each.remedy)
