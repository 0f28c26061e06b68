from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from reportgen.analyses.ordering import order_use
from reportgen.problems import quoted, suggestion
from reportgen.spec.fields import Distinct, Many, Name, Number, Objection, Size
from reportgen.spec.model import Analysis, ColumnUse

if TYPE_CHECKING:
    from reportgen.table import Table

MAX_DEGREE = 10
INTERCEPT = "(intercept)"


def _by_term(value: Any) -> Any:
    return value if isinstance(value, Mapping) else {"": value}


class Options(Analysis):
    y: Name
    x: Annotated[Distinct[Name], Field(min_length=1)]
    degree: dict[Name, Annotated[int, Field(ge=1, le=MAX_DEGREE)]] = Field(default_factory=dict)
    log: Distinct[Name] = ()
    standard_errors: Literal["classical", "hc3", "hac", "clustered"] = "classical"
    lags: Annotated[int, Field(ge=0, le=1000)] | None = None
    cluster: Name | None = None
    order_by: Name | None = None
    predict: Many[dict[Name, Number]] = ()
    solve: Many[dict[Name, Number]] = ()
    matters: Annotated[dict[str, Size], BeforeValidator(_by_term)] = Field(default_factory=dict)

    @property
    def power(self) -> int:
        return next(iter(self.degree.values()), 1)

    def is_logged(self, name: str) -> bool:
        return name.casefold() in map(str.casefold, self.log)

    @property
    def terms(self) -> list[str]:
        base = f"log({self.x[0]})" if self.is_logged(self.x[0]) else self.x[0]
        return [base, *(f"{base}^{power}" for power in range(2, self.power + 1))]

    def conflicts(self) -> Iterator[Objection]:
        if len(self.x) > 1:
            yield Objection(("x",), "A regression takes one predictor.", "Make a regression on each.")
            return
        yield from self._unknown_names()
        kind = self.standard_errors
        for key, owner in (("lags", "hac"), ("cluster", "clustered")):
            if getattr(self, key) is not None and kind != owner:
                yield Objection(
                    (key,), f"`{key}` has no effect on {kind} standard errors.", f"Add `standard_errors: {owner}`."
                )
        if kind == "clustered" and not self.cluster:
            yield Objection(
                ("standard_errors",), "Clustered standard errors need their clusters.", "Add `cluster: COLUMN`."
            )
        if self.matters and self.power > 1:
            yield Objection(
                ("matters",), "A curve has no single slope to hold against `matters`.", "Remove it or `degree`."
            )

    def _unknown_names(self) -> Iterator[Objection]:
        x = self.x[0]
        named = [(("degree", name), name, [x]) for name in self.degree]
        named += [(("log", str(index)), name, [self.y, x]) for index, name in enumerate(self.log)]
        named += [(("matters", name), name, [self.terms[0], x]) for name in self.matters if name]
        for keys, name, valid in named:
            if name.casefold() not in map(str.casefold, valid):
                yield Objection(keys, f"`{keys[0]}` cannot name {quoted(name)} here.", suggestion(name, valid))
        for key, wanted in (("predict", x), ("solve", self.y)):
            for index, row in enumerate(getattr(self, key)):
                if not row:
                    yield Objection(
                        (key, index), f"This `{key}` entry is empty.", f"Give a value for {quoted(wanted)}."
                    )
                for name, value in row.items():
                    if name.casefold() != wanted.casefold() or (len(row) > 1 and name != wanted):
                        message = f"`{key}` takes a value of {quoted(wanted)}, not of {quoted(name)}."
                        yield Objection((key, index, name), message, suggestion(name, [wanted]))
                    elif self.is_logged(name) and value <= 0:
                        yield Objection((key, index, name), f"{value:g} has no logarithm.", "Give a value above zero.")

    def is_key(self, name: str, term: str) -> bool:
        return name == "coefficient" and term == self.terms[-1]

    def uses(self, offered: Sequence[str]) -> list[ColumnUse]:
        uses = self.named("y", "number") + self.named("x", "number") + self.named("cluster", "category")
        return uses + order_use(self.order_by, uses)

    def objections(self, table: "Table") -> Iterator[Objection]:
        if self.standard_errors == "hac" and not self.order_by:
            yield Objection(
                ("standard_errors",), "HAC standard errors need the rows' order.", "Add `order_by: COLUMN`."
            )
        for name in filter(self.is_logged, (self.x[0], self.y)):
            complete = table[self.x[0]].present & table[self.y].present
            if len(rows := ((table[name].values <= 0) & complete).nonzero()[0]):
                first = table.number_of(rows[0])
                message = f"{quoted(name)} is zero or less in {len(rows):,} of the rows, first in data row {first}."
                yield Objection(
                    ("log",), message, "These have no logarithm: leave them out with `where`, or drop `log`."
                )

    def targets(self, key: str) -> list[float]:
        """The values listed under `predict` or `solve`."""
        return [next(iter(row.values())) for row in getattr(self, key)]
