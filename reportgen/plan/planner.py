"""Makes each report's plan when it is asked for, so that memory does not grow with groups."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from reportgen.core.problems import InputError, Problem
from reportgen.core.table import Table
from reportgen.data.loading import Loaded, load_query
from reportgen.data.names import folded
from reportgen.data.selection import select
from reportgen.data.suspicions import suspicions_of_groups
from reportgen.document.theme import Theme
from reportgen.plan.arrivals import Arrivals, Earlier
from reportgen.plan.discretion import Discretion
from reportgen.plan.grouping import Group, Grouping
from reportgen.plan.past import period_words, revised_periods, span_of
from reportgen.plan.tasks import Masthead, Past, Plan, Task
from reportgen.spec.analysis import Analysis
from reportgen.spec.fields import Format
from reportgen.spec.model import Spec, companion_key
from reportgen.spec.placeholders import filled
from reportgen.text.labels import Variable


class Planner(Grouping):
    def __init__(
        self,
        spec: Spec,
        loaded: Loaded,
        overrides: Mapping[str, str],
        formats: tuple[Format, ...],
        theme: Theme,
        earlier: Earlier,
    ) -> None:
        super().__init__(spec, loaded, overrides)
        self.formats, self._theme, self._identifies = formats, theme, spec.settings.output.identify
        self._earlier, self._discretion, self.arrivals = earlier, Discretion(spec), Arrivals(self, earlier)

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
        revised = revised_periods(timelines, earlier, group.params)
        return Past(self.period, spans, earlier, revised, *self.arrivals.account(group))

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
            rows = self.rows_of(name, group, view := self.view(name, group.params))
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

    def _heading(self, group: Group) -> Masthead:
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
        return Masthead(title or words[:1].upper() + words[1:], subtitle, author, footer, described, values)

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
