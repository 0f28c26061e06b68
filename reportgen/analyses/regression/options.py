from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field

from reportgen.analyses.modelling.options import Formula, Questions
from reportgen.analyses.roles import second_use
from reportgen.core.problems import quoted, suggestion
from reportgen.spec.analysis import ColumnUse
from reportgen.spec.fields import Name, Objection, Size

if TYPE_CHECKING:
    from reportgen.core.table import Table


def _by_term(value: Any) -> Any:
    return value if isinstance(value, Mapping) else {"": value}


class Options(Formula):
    """A numeric outcome, fitted by least squares."""

    example: ClassVar[str] = "y: mpg, x: [wt, gearbox]"

    logs_outcome: ClassVar[bool] = True

    intercept: bool = True
    """Without one, the fit passes through zero."""
    weights: Name | None = None
    """A column of precision weights: a row's variance is in inverse proportion to it."""
    standard_errors: Literal["classical", "hc3", "hac", "clustered"] = "classical"
    """The last three allow for uneven scatter, rows in time, and rows in clusters."""
    lags: Annotated[int, Field(ge=0, le=1000)] | None = None
    """With `hac`. Left out, it is the whole part of 4 (n/100)^(2/9)."""
    cluster: Name | None = None
    """With `clustered`, the column of clusters."""
    order_by: Name | None = None
    """The rows' order in time, for the `independence` check. Left out, it is the dataset's `time`."""
    solve: Questions = ()
    """Rows such as `[{y: 50}]`, or a dataset's name: the lowest value of the one predictor left out that gives this
    outcome, within its observed range."""
    matters: Annotated[dict[str, Size], BeforeValidator(_by_term, Size | dict[str, Size])] = Field(default_factory=dict)
    """By term, the smallest coefficient worth acting on. With one predictor, just the number."""

    def asks(self) -> dict[str, tuple[tuple[str, ...], tuple[str, ...]]]:
        weights = tuple(filter(None, [self.weights]))
        return {"predict": (self.x, weights), "solve": ((self.y,), (*self.x, *weights))}

    def conflicts(self) -> Iterator[Objection]:
        yield from super().conflicts()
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
        if "" in self.matters and len(self.x) > 1:
            yield Objection(("matters",), "`matters` does not say for which term.", f"Write {{{self.x[0]}: SIZE}}.")
        for name in self.matters:
            if self.degree_of(self.spelt(name or self.x[0])) > 1:
                yield Objection(
                    ("matters",), "A curve has no single slope to hold against `matters`.", "Remove it or `degree`."
                )

    def uses(self, offered: Sequence[str]) -> list[ColumnUse]:
        uses = self.named("y", "number") + self.predictor_uses()
        uses += second_use("weights", self.weights, "number", uses)
        uses += second_use("cluster", self.cluster, "category", uses)
        return uses + second_use("order_by", self.order_by, "any", uses)

    def objections(self, table: "Table") -> Iterator[Objection]:
        yield from super().objections(table)
        if self.standard_errors == "hac" and not self.order_by:
            yield Objection(
                ("standard_errors",), "HAC standard errors need the rows' order.", "Add `order_by: COLUMN`."
            )
        if self.weights and (weights := table[table.spelling(self.weights)]).kind != "number":
            yield Objection(("weights",), f"The weights {quoted(self.weights)} are not numbers.", "Name other ones.")
        elif self.weights and len(rows := (weights.values < 0).nonzero()[0]):
            message = f"The weight in data row {table.number_of(rows[0])} is below zero."
            yield Objection(("weights",), message, "Correct it, or add it to `missing` if it is a code.")
        for index, row in enumerate(self.asked("solve", table)[: 1 if "solve" in table.companions else None]):
            unknown = [name for name in self.x if name not in row]
            if len(unknown) != 1 or table[unknown[0]].kind != "number":
                message = "`solve` needs every predictor but one, which must be a number."
                yield Objection(("solve", index), message, "Leave out just the one to solve for.")
        for name in self.matters:
            terms = self._terms(table)
            if name and not table.is_part and not all(part.casefold() in terms for part in self._parts(name, terms)):
                yield Objection(
                    ("matters", name), f"There is no term {quoted(name)}.", suggestion(name, terms.values())
                )

    def _terms(self, table: "Table") -> dict[str, str]:
        names = [*self.x, *(f"log({name})" for name in self.x if self.is_logged(name))]
        names += [f"{name}[{level}]" for name in self.x for level in table[name].levels[self.intercept :]]
        return {name.casefold(): name for name in names}

    def _parts(self, term: str, known: Mapping[str, str]) -> list[str]:
        return [term] if term.casefold() in known or not self.interactions else term.split(":")
