"""The values of a dataset's `derive` and `where`."""

from collections.abc import Callable, Mapping
from typing import Self

import numpy as np
from numpy.typing import NDArray

from reportgen.core.table import Column
from reportgen.data.cells import Cells, connect
from reportgen.data.names import folded
from reportgen.data.sandbox import bound_params, lock, register, run_with_fitting_types
from reportgen.data.syntax import BadExpression, Expression
from reportgen.data.typed import TypedSource

_ROW = '"reportgen row"'


class Calculator:
    """Holds the columns that a dataset's expressions name."""

    def __init__(self, columns: Mapping[str, Column], row_count: int, params: Mapping[str, str], zone: str) -> None:
        self._columns, self._row_count, self._params = dict(columns), row_count, params
        self._connection = connect(zone)

    def __enter__(self) -> Self:
        lock(self._connection)
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def add(self, name: str, column: Column) -> None:
        self._columns[name] = column

    def condition(self, expression: Expression) -> NDArray[np.bool_]:
        """A row for which it is unknown is left out."""
        self._evaluate(expression)
        if (kind := self._connection.execute("DESCRIBE answers").fetchall()[0][1]) != "BOOLEAN":
            raise BadExpression(f"it gives a {kind.lower()}, not true or false")
        kept = np.zeros(self._row_count, dtype=bool)
        kept[self._connection.sql("SELECT rowid AS row FROM answers WHERE v").fetchnumpy()["row"]] = True
        return kept

    def values(self, expression: Expression, name: str) -> Cells:
        self._evaluate(expression)
        return TypedSource(self._connection, "answers", name, "derived").load([0])

    def _evaluate(self, expression: Expression) -> None:
        named = set(map(folded, expression.columns))
        columns = {name: each for name, each in self._columns.items() if expression.takes_all or folded(name) in named}

        if expression.takes_all and "rowid" in map(folded, columns):
            raise BadExpression("`*` cannot be used beside a column called rowid; name the columns instead")

        def run(type_of: Callable[[Column], str]) -> None:
            selected = register(self._connection, "inputs", columns, self._row_count, type_of)
            rows = f"(SELECT {', '.join([f'row AS {_ROW}', *selected])} FROM inputs) ORDER BY {_ROW}"
            if expression.takes_all and selected:
                # As a column, the row's number would be among those that `*` stands for.
                query = f"CREATE OR REPLACE TABLE own AS SELECT {', '.join(selected)} FROM inputs ORDER BY inputs.row"
                self._connection.execute(query)
                rows = "own ORDER BY rowid"
            self._connection.execute(
                f"CREATE OR REPLACE TABLE answers AS SELECT (\n{expression.text}\n) AS v FROM {rows}",
                bound_params(expression.params, self._params, columns, type_of),
            )

        run_with_fitting_types(run, columns.values())
        answers = self._connection.table("answers")
        if answers.shape != (self._row_count, 1):
            raise BadExpression("it must give exactly one value for each row")
