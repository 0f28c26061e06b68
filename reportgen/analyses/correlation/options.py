from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import Field

from reportgen.analyses.grouping import too_many_groups, undeclared_order
from reportgen.analyses.roles import second_use
from reportgen.spec.analysis import Analysis, ColumnUse
from reportgen.spec.fields import Alternative, Distinct, Name, Objection

if TYPE_CHECKING:
    from reportgen.core.table import Table

Method = Literal["pearson", "spearman", "kendall"]

MAX_RESAMPLES = 1_000_000
MAX_COLUMNS = 300
MAX_CONTROLS = 30


class Options(Analysis):
    """The correlation of a pair of columns, or a matrix of them."""

    example: ClassVar[str] = "x: wt, y: mpg"

    x: Name | None = None
    """The first of one pair."""
    y: Name | None = None
    """The second."""
    columns: Distinct[Name] = ()
    """In place of `x` and `y`: a matrix, each pair on the rows that have both values."""
    adjust: Literal["holm", "fdr", "none"] = "holm"
    """For a matrix, or for several comparisons of groups."""
    method: Annotated[Distinct[Method], Field(min_length=1)] = ("pearson", "spearman")
    """The first leads the text. `rho0` and `group` use Pearson's if it is listed."""
    alternative: Alternative = "two-sided"
    """It governs intervals too."""
    rho0: Annotated[float, Field(gt=-1, lt=1)] | None = None
    """Also test against this value."""
    group: Name | None = None
    """Measure each level, and compare them."""
    control: Distinct[Name] = ()
    """Columns to hold fixed. Not with `kendall`, whose partial form has no valid test."""
    resamples: Annotated[int, Field(ge=0, le=MAX_RESAMPLES)] | None = None
    """For the bootstrap and the permutation test. Left out, it is 9,999 for one pair of up to 20,000 rows, and
    otherwise none."""
    bootstrap: Literal["percentile", "bca"] = "percentile"
    """The kind of interval."""
    order_by: Name | None = None
    """The rows' order in time, for the `independence` check. Left out, it is the dataset's `time`."""
    matters: Annotated[float, Field(gt=0, lt=1)] | None = None
    """The smallest correlation worth acting on. The headline says whether the interval lies beyond it, within it,
    or across it."""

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
