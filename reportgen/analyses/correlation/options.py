from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from reportgen.analyses.grouping import too_many_groups, undeclared_order
from reportgen.analyses.roles import second_use
from reportgen.spec.fields import Alternative, Distinct, Name, Objection
from reportgen.spec.model import Analysis, ColumnUse

if TYPE_CHECKING:
    from reportgen.table import Table

Method = Literal["pearson", "spearman", "kendall"]

MAX_RESAMPLES = 1_000_000
MAX_COLUMNS = 300
MAX_CONTROLS = 30


class Options(Analysis):
    x: Name | None = None
    y: Name | None = None
    columns: Distinct[Name] = ()
    adjust: Literal["holm", "fdr", "none"] = "holm"
    method: Annotated[Distinct[Method], Field(min_length=1)] = ("pearson", "spearman")
    alternative: Alternative = "two-sided"
    rho0: Annotated[float, Field(gt=-1, lt=1)] | None = None
    group: Name | None = None
    control: Distinct[Name] = ()
    resamples: Annotated[int, Field(ge=0, le=MAX_RESAMPLES)] | None = None
    bootstrap: Literal["percentile", "bca"] = "percentile"
    order_by: Name | None = None
    matters: Annotated[float, Field(gt=0, lt=1)] | None = None

    @property
    def fisher_method(self) -> Method:
        """The one that `rho0` and `group` are about."""
        return "pearson" if "pearson" in self.method else self.method[0]

    def conflicts(self) -> Iterator[Objection]:
        if not self.columns:
            for key in ("x", "y"):
                if getattr(self, key) is None:
                    yield Objection((), f"`{key}` is required here.", "Name `x` and `y`, or `columns` for a matrix.")
        elif not 2 <= len(self.columns) <= MAX_COLUMNS:
            yield Objection(("columns",), f"A matrix takes 2 to {MAX_COLUMNS} columns.", "Change the list.")
        for key in ("x", "y", "group", "rho0", "matters") if self.columns else ():
            if getattr(self, key) is not None:
                yield Objection((key,), f"`{key}` is for one pair, and `columns` for a matrix.", "Remove one of them.")
        if len(self.control) > MAX_CONTROLS:
            yield Objection(("control",), f"There are more than {MAX_CONTROLS} controls.", "Keep those that matter.")
        if self.control and "kendall" in self.method:
            message = (
                "Kendall's partial tau has no valid test: it is not zero even when the controls explain everything."
            )
            yield Objection(("method",), message, "Use `spearman` with `control`.")

    def uses(self, offered: Sequence[str]) -> list[ColumnUse]:
        numbers = [use for key in ("x", "y", "columns", "control") for use in self.named(key, "number")]
        uses = numbers + self.named("group", "category")
        return uses + second_use("order_by", self.order_by, "any", uses)

    def objections(self, table: "Table") -> Iterator[Objection]:
        yield from too_many_groups(table, self.group)
        if self.group and self.alternative != "two-sided":
            yield from undeclared_order(table, self.group, "A one-sided comparison")
