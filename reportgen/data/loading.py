"""Reads each source once, and runs the queries over them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Any

from reportgen.core.period import Period, sql_params
from reportgen.core.problems import InputError, Problem, quoted
from reportgen.core.table import Table
from reportgen.data.cells import connect
from reportgen.data.dataset_loader import DatasetLoader
from reportgen.data.isolation import leaks
from reportgen.data.opening import open_source
from reportgen.data.queries import Query, parse_query, query_source
from reportgen.data.stored import Stored
from reportgen.data.syntax import BadExpression
from reportgen.spec.analysis import Analysis
from reportgen.spec.model import Spec


@dataclass
class Loaded:
    """Where there are problems, what is stored lacks the datasets and analyses that have them."""

    period: Period | None
    stored: dict[str, Stored] = field(default_factory=dict)
    queries: dict[str, Query] = field(default_factory=dict)
    """The `sql` datasets, which wait for a report's rows, each after those that it reads."""
    problems: list[Problem] = field(default_factory=list)

    @property
    def query_inputs(self) -> dict[str, Analysis]:
        return {key: wanted for query in self.queries.values() for key, wanted in query.inputs.items()}


def load_data(spec: Spec, frames: Mapping[str, Any], params: Mapping[str, str], period: Period | None) -> Loaded:
    loaded = Loaded(period)
    waiting = [name for name, dataset in spec.datasets.items() if dataset.sql and name not in frames]
    if spec.settings.batch and spec.sql_texts:
        with connect() as connection:
            loaded.problems += leaks(connection, spec)
    if waiting:
        loaded.queries = _parsed_queries(spec, waiting, loaded.problems)
    for name in (name for name in spec.datasets if name not in waiting):
        try:
            with connect(spec.settings.zone) as connection:
                loader = DatasetLoader(spec, name, loaded.query_inputs, loaded.problems, cuts=bool(period))
                own = {**params, **sql_params(period, spec.datasets[name].window)}
                opened = partial(open_source, connection, spec, name, frames.get(name), params=own)
                loaded.stored[name] = loader.load(connection, opened)
        except InputError as error:
            loaded.problems += error.problems
    return loaded


def _parsed_queries(spec: Spec, names: list[str], problems: list[Problem]) -> dict[str, Query]:
    queries = {}
    with connect() as connection:
        for name in names:
            keys, others = (
                ("datasets", name, "sql"),
                [other for other in {**spec.settings.datasets, **spec.datasets} if other != name],
            )
            try:
                queries[name] = parse_query(connection, name, spec.datasets[name].sql or "", others)
            except BadExpression as error:
                problems.append(spec.source.problem(keys, f"This is not a valid query: {error}.", "Correct it."))
                continue
            if lacking := sorted(queries[name].params.keys() - spec.settings.sql_params):
                problems.append(
                    spec.source.problem(
                        keys, f"The parameter {quoted(lacking[0])} has no value.", "Add it to `params`."
                    )
                )
                del queries[name]
    needs = {
        name: [each.data for each in query.inputs.values() if each.data in queries] for name, query in queries.items()
    }
    try:
        return {str(name): queries[str(name)] for name in TopologicalSorter(needs).static_order()}
    except CycleError as error:
        problems.append(
            spec.source.problem(
                ("datasets", error.args[1][0], "sql"), "These queries read each other.", "Break the circle."
            )
        )
        return {}


def load_query(spec: Spec, loaded: Loaded, name: str, tables: Mapping[str, Table], params: Mapping[str, str]) -> Stored:
    """`tables` hold one report's rows, so nothing that the query sums can mix groups."""
    problems: list[Problem] = []
    try:
        with connect(spec.settings.zone) as connection:
            loader = DatasetLoader(spec, name, loaded.query_inputs, problems, splits=False)
            stored = loader.load(
                connection, lambda _: query_source(connection, name, loaded.queries[name], tables, params)
            )
    except BadExpression as error:
        remedy = "It can read the other datasets by their names, and nothing else."
        raise InputError(
            spec.source.problem(("datasets", name, "sql"), f"The query failed: {error}.", remedy)
        ) from None
    except InputError as error:
        raise InputError(*problems, *error.problems) from None
    if problems:
        raise InputError(*problems)
    return stored
