"""The options that say which columns a model has, and where it is to be read."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import BeforeValidator, ConfigDict, Field, PlainSerializer, PlainValidator, TypeAdapter

from reportgen.analyses.grouping import too_many_groups
from reportgen.core.problems import listed, quoted, suggestion
from reportgen.spec.analysis import Analysis, ColumnUse
from reportgen.spec.fields import Distinct, Many, Name, Objection, Param
from reportgen.spec.source import KeyPath

if TYPE_CHECKING:
    from reportgen.core.table import Column, Table

MAX_DEGREE = 10
MAX_COEFFICIENTS = 500
MAX_MATRIX_CELLS = 500_000_000
MAX_ASKED_ROWS = {"predict": 10_000, "solve": 1000}
INTERCEPT = "(intercept)"
_Rows = Many[dict[Name, Param]]


@cache
def _rows_adapter() -> TypeAdapter[Any]:
    return TypeAdapter(_Rows, config=ConfigDict(coerce_numbers_to_str=True))


def _rows_or_dataset(value: Any) -> Any:
    return value if isinstance(value, str) else _rows_adapter().validate_python(value)


def _one_or_more(value: Any) -> Any:
    return [value] if isinstance(value, list | tuple) and value and isinstance(value[0], str) else value


Questions = Annotated[
    str | tuple[dict[str, str], ...],
    PlainValidator(_rows_or_dataset, str | _Rows),
    PlainSerializer(lambda value: value),
]
"""Rows, or the name of a dataset that has them."""


class AskedRows(Analysis):
    """Asks the dataset that `predict` or `solve` names for its columns."""

    required: tuple[str, ...]
    optional: tuple[str, ...]

    def uses(self, offered: Sequence[str]) -> list[ColumnUse]:
        present = set(map(str.casefold, offered))
        names = [*self.required, *(name for name in self.optional if name.casefold() in present)]
        return [ColumnUse(name, "any", (self.type, place)) for place, name in enumerate(names)]


def _as_written(column: "Column") -> list[str]:
    if column.kind == "category":
        return [column.levels[code] if code >= 0 else "" for code in column.values.tolist()]
    return ["" if math.isnan(value) else repr(value).removesuffix(".0") for value in column.values.tolist()]


def level_named(text: str, levels: Sequence[str]) -> int | None:
    """Letter case counts only where it settles the matter."""
    if text in levels:
        return levels.index(text)
    alike = [place for place, level in enumerate(levels) if level.casefold() == text.casefold().removesuffix(".0")]
    return alike[0] if len(alike) == 1 else None


class Formula(Analysis):
    logs_outcome: ClassVar[bool] = False

    y: Name
    """The outcome."""
    x: Annotated[Distinct[Name], Field(min_length=1)]
    """The predictors: numbers or categories."""
    interactions: Annotated[Many[Distinct[Name]], BeforeValidator(_one_or_more, Many[Distinct[Name]])] = ()
    """Such as `[[a, b]]`: predictors whose links depend on each other."""
    degree: dict[Name, Annotated[int, Field(ge=1, le=MAX_DEGREE)]] = Field(default_factory=dict)
    """Such as `{x: 2}`: raw powers, up to the tenth."""
    log: Distinct[Name] = ()
    """Columns to take the natural logarithm of. Effects are then told as percentages."""
    predict: Questions = ()
    """Rows such as `[{x: 15}]`, or a dataset's name: the fitted value for each, with intervals."""

    def spelt(self, name: str) -> str:
        """As `x` or `y` has it."""
        own = (*self.x, self.y)
        return name if name in own else next((each for each in own if each.casefold() == name.casefold()), name)

    def is_logged(self, name: str) -> bool:
        return name in map(self.spelt, self.log)

    def degree_of(self, name: str) -> int:
        return next((power for key, power in self.degree.items() if self.spelt(key) == name), 1)

    def asks(self) -> dict[str, tuple[tuple[str, ...], tuple[str, ...]]]:
        """By option: the columns that each of its rows must give, and those that it may."""
        return {"predict": (self.x, ())}

    def companions(self) -> dict[str, Analysis]:
        return {
            key: AskedRows(type=key, data=name, required=required, optional=optional)
            for key, (required, optional) in self.asks().items()
            if isinstance(name := getattr(self, key), str)
        }

    def asked(self, key: str, table: "Table") -> list[dict[str, str]]:
        """The rows under `predict` or `solve`, by the spec's names."""
        if isinstance(rows := getattr(self, key), str):
            columns = {name: _as_written(column) for name, column in table.companions[key].columns.items()}
            return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        known = {name.casefold(): name for names in self.asks()[key] for name in names}
        return [{known.get(name.casefold(), name): value for name, value in row.items()} for row in rows]

    def conflicts(self) -> Iterator[Objection]:
        named: list[tuple[KeyPath, str, Sequence[str]]] = [(("degree", name), name, self.x) for name in self.degree]
        loggable = (*self.x, *[self.y] * self.logs_outcome)
        named += [(("log", index), name, loggable) for index, name in enumerate(self.log)]
        for index, names in enumerate(self.interactions):
            named += [(("interactions", index), name, self.x) for name in names]
            if not 2 <= len(set(map(self.spelt, names))) == len(names) <= 4:
                yield Objection(("interactions", index), "An interaction has two to four predictors.", "Write [a, b].")
        for key, (required, optional) in self.asks().items():
            for index, row in enumerate(() if isinstance(rows := getattr(self, key), str) else rows):
                named += [((key, index, name), name, (*required, *optional)) for name in row]
                given, valid = set(map(str.casefold, row)), set(map(str.casefold, (*required, *optional)))
                if (lacking := [name for name in required if name.casefold() not in given]) and given <= valid:
                    yield Objection((key, index), f"This `{key}` entry lacks {listed(lacking)}.", "Give each a value.")
                elif len(given) < len(row):
                    yield Objection((key, index), f"This `{key}` entry names a column twice.", "Keep one.")
        for keys, name, choices in named:
            if name.casefold() not in map(str.casefold, choices):
                yield Objection(keys, f"`{keys[0]}` cannot name {quoted(name)} here.", suggestion(name, choices))

    def predictor_uses(self) -> list[ColumnUse]:
        return [
            ColumnUse(name, "number" if self.is_logged(name) or self.degree_of(name) > 1 else "any", ("x", index))
            for index, name in enumerate(self.x)
        ]

    def objections(self, table: "Table") -> Iterator[Objection]:
        widths = {name: max(len(table[name].levels) - 1, self.degree_of(name)) for name in self.x}
        for index, name in enumerate(self.x):
            if table[name].kind == "date":
                remedy = f"Use a number made from it, such as `derive: {{days: 'epoch(\"{name}\") / 86400'}}`."
                yield Objection(("x", index), f"The predictor {quoted(name)} holds dates.", remedy)
            elif table[name].kind == "category" and (found := next(too_many_groups(table, name, key="x"), None)):
                yield found
                return
        products = (math.prod(widths.get(self.spelt(name), 1) for name in names) for names in self.interactions)
        count = sum(widths.values()) + sum(products)
        if count > MAX_COEFFICIENTS or count * table.row_count > MAX_MATRIX_CELLS:
            message = f"The model would have {count:,} coefficients for {table.row_count:,} rows."
            limits = f"at most {MAX_COEFFICIENTS}, and rows times coefficients to {MAX_MATRIX_CELLS:,}"
            yield Objection(("x",), message, f"Leave out predictors, or combine levels: keep them to {limits}.")
        yield from self._without_logarithm(table)
        for key in self.asks():
            count = table.companions[key].row_count if key in table.companions else len(getattr(self, key))
            if count > MAX_ASKED_ROWS[key]:
                yield Objection((key,), f"`{key}` takes at most {MAX_ASKED_ROWS[key]:,} rows.", "Ask for fewer.")
            else:
                yield from dict.fromkeys(self._unusable_values(key, table))

    def _without_logarithm(self, table: "Table") -> Iterator[Objection]:
        for name in filter(self.is_logged, (*self.x, *[self.y] * self.logs_outcome)):
            faulty = table[name].values <= 0
            for other in (*self.x, self.y):
                faulty &= table[other].present
            if len(rows := faulty.nonzero()[0]):
                first = table.number_of(rows[0])
                message = f"{quoted(name)} is zero or less in {len(rows):,} of the rows, first in data row {first}."
                yield Objection(
                    ("log",), message, "These have no logarithm: leave them out with `where`, or drop `log`."
                )

    def _unusable_values(self, key: str, table: "Table") -> Iterator[Objection]:
        for index, row in enumerate(self.asked(key, table)):
            for name, text in ((name, text) for name, text in row.items() if text and name in table.columns):
                keys: KeyPath = (key,) if key in table.companions else (key, index)
                if levels := table[name].levels:
                    # One group may lack a level that others have. That costs it only this answer.
                    if level_named(text, levels) is None and not table.is_part:
                        yield Objection(keys, f"{quoted(name)} has no level {quoted(text)}.", suggestion(text, levels))
                elif not abs(value := number_in(text)) <= 1e30:
                    yield Objection(
                        keys, f"`{key}` needs a number for {quoted(name)}, not {quoted(text)}.", "Correct it."
                    )
                elif value <= 0 and (self.is_logged(name) or name not in (*self.x, self.y)):
                    what = "has no logarithm" if self.is_logged(name) else "is no weight"
                    yield Objection(keys, f"{value:g} {what}.", f"Give {quoted(name)} a value above zero.")


def number_in(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
