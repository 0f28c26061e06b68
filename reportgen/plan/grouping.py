"""Which reports a spec makes, and which rows are each one's."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from reportgen.core.period import sql_params
from reportgen.core.problems import InputError, Problem, quoted, suggestion
from reportgen.data.expectations import shortfalls
from reportgen.data.isolation import is_divided
from reportgen.data.loading import Loaded
from reportgen.data.periods import Timeline, cut
from reportgen.data.selection import Positions, Split, kept_count, split
from reportgen.data.stored import Stored, View
from reportgen.plan.file_names import file_names
from reportgen.spec.analysis import Analysis
from reportgen.spec.model import MAX_REPORTS, Spec, companion_key, group_key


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


class Grouping:
    def __init__(self, spec: Spec, loaded: Loaded, overrides: Mapping[str, str]) -> None:
        self.spec, self._loaded, self.stored = spec, loaded, loaded.stored
        self.batch, self.period, self.query_inputs = spec.settings.batch, loaded.period, loaded.query_inputs
        self.whole = Group(params={**spec.settings.params, **overrides})
        self._views: dict[str, tuple[dict[str, str], View]] = {}
        self.splits: dict[str, Split] = {}
        self._times_used: dict[str, NDArray[np.int32]] = {}
        self.groups = self._groups(overrides) if self.batch else []

    @property
    def ungrouped(self) -> dict[str, int]:
        return {name: each.ungrouped for name, each in self.splits.items() if each.ungrouped}

    def is_too_small(self, group: Group) -> bool:
        return bool(self.batch and group.rows < self.batch.skip_below)

    def view(self, name: str, params: Mapping[str, str]) -> View:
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
        is_split = (
            rows is None
            and stored.name in self.splits
            and any(self._serves(stored.name, each) for each in self.groups[:1])
        )
        if found := list(shortfalls(stored, view, self.period, rows, is_split)):
            keys = ("datasets", stored.name, "expect")
            raise InputError(
                *(self.spec.source.problem((*keys, *each.keys), each.message, each.remedy) for each in found)
            )

    def rows_of(self, name: str, group: Group, view: View) -> Positions | None:
        """None for all of them."""
        if group.values and (found := self.splits.get(name)):
            values = tuple(group.values.values())
            return found.rows.get(values, found.absent.get(values, np.empty(0, dtype=np.intp)))
        own = view.kept_in_any_period if view.is_cut else view.kept
        return np.flatnonzero(own) if group.values and self.batch and self.batch.each and own is not None else None

    def _has_own_rows(self, name: str) -> bool:
        return name in self.splits or is_divided(self.spec, name)

    def addresses(self, group: Group) -> dict[str, list[str]]:
        """By address column: the different cells in the group's own rows."""
        found: dict[str, list[str]] = {}
        for name in filter(self._has_own_rows, self.stored) if group.values else ():
            if columns := (view := self.view(name, group.params)).columns.get(companion_key("", name)):
                rows = self.rows_of(name, group, view)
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
        views = {name: self.view(name, group.params) for name in timed}
        return {
            name: Timeline(self.stored[name], view, self.rows_of(name, group, view))
            for name, view in views.items()
            if view.is_cut
        }

    def _groups(self, overrides: Mapping[str, str]) -> list[Group]:
        assert self.batch is not None
        found: dict[tuple[str, ...], tuple[Mapping[str, str], int]] = {}
        for name, own in self.batch.each.items():
            params = {**self.spec.settings.params, **(own or {}), **overrides}
            counts = {
                key: kept_count(self.view(key, params), np.arange(each.row_count)) for key, each in self.stored.items()
            }
            self._count_uses(params)
            for key in (key for key in self.stored if not self._has_own_rows(key)):
                self._expect(self.stored[key], self.view(key, params))
            filtered = [count for key, count in counts.items() if self.stored[key].dataset.where]
            found[(name,)] = params, max(filtered or counts.values(), default=0)
        for name in (name for name, stored in self.stored.items() if stored.by):
            view = self.view(name, self.whole.params)
            self.splits[name] = split(view)
            for values, rows in self.splits[name].rows.items():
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
            view = self.view(name, params)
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
        return options.data in self.splits or (key in self._times_used and self._times_used[key].max(initial=0) <= 1)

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
