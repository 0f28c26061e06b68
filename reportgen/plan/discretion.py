"""Keeps out of a group's report the parts of a spec that may speak of other groups.

It goes by the spec alone. Looking for the other groups' names would miss patterns and codes, and would itself tell.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from reportgen.core.withheld import withheld
from reportgen.data.cells import connect
from reportgen.data.isolation import dividing_columns, params_of
from reportgen.data.names import folded
from reportgen.data.sandbox import typed_param
from reportgen.data.syntax import tokens_of, words_in
from reportgen.plan.tasks import Plan, Task
from reportgen.spec.model import Spec

_CHOICES = {"case", "if", "iif", "values"}


class Discretion:
    def __init__(self, spec: Spec) -> None:
        self._spec, self._texts = spec, spec.sql_texts

    @cached_property
    def _keys(self) -> set[str]:
        """The columns that tell the groups apart."""
        batch = self._spec.settings.batch
        if batch and batch.by:
            return set(map(folded, batch.by))
        with connect() as connection:
            return {key for name in self._spec.datasets for key in dividing_columns(connection, self._spec, name) or ()}

    def _is_telling(self, sql: str) -> bool:
        """Text, comments and choices may name a group, and so may any number beside the groups' own column."""
        kinds, words = {kind for kind, _ in tokens_of(sql)}, words_in(sql)
        return bool(
            kinds & {"string_const", "comment"} or words & _CHOICES or ("numeric_const" in kinds and words & self._keys)
        )

    @cached_property
    def _telling_params(self) -> set[str]:
        return params_of(*(each for each in self._texts if words_in(each) & self._keys))

    def applied(self, plan: Plan) -> Plan:
        if not plan.batch or (not self._texts and not any(each.stack for each in self._spec.datasets.values())):
            return plan
        batch, bound = self._spec.settings.batch, params_of(*self._texts)
        own = (batch and batch.each.get(plan.batch.get("name", ""))) or {}
        params = {
            name: withheld(value)
            if name in bound - own.keys() and (isinstance(typed_param(value), str) or name in self._telling_params)
            else value
            for name, value in plan.params.items()
        }
        sources = {name: self._account(name, account) for name, account in plan.sources.items()}
        return replace(plan, tasks=tuple(map(self._task, plan.tasks)), sources=sources, params=params)

    def _shown(self, sql: str | None) -> str | None:
        return withheld(sql) if sql and self._is_telling(sql) else sql

    def _task(self, task: Task) -> Task:
        if (shown := self._shown(task.options.where)) == task.options.where:
            return task
        return replace(task, options=task.options.model_copy(update={"where": shown}))

    def _account(self, name: str, account: Mapping[str, Any]) -> dict[str, Any]:
        shown: dict[str, Any] = {key: self._shown(account[key]) for key in ("where", "query")}
        shown["derive"] = {key: self._shown(sql) for key, sql in account["derive"].items()}
        # A wide table may have had a column for each group.
        return {
            **account,
            **shown,
            "stacked": None if account["own_rows"] and self._stacks_groups(name) else account["stacked"],
        }

    def _stacks_groups(self, name: str) -> bool:
        dataset = self._spec.datasets[name]
        sources = {word for sql in dataset.derive.values() for word in words_in(sql)}
        return bool(dataset.stack and folded(dataset.stack.names) in self._keys | sources)
