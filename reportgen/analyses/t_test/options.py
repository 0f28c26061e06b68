from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import Field

from reportgen.analyses.grouping import undeclared_order
from reportgen.core.problems import listed, quoted
from reportgen.spec.analysis import Analysis, ColumnUse
from reportgen.spec.fields import Alternative, Distinct, Name, Number, Objection, Size

if TYPE_CHECKING:
    from reportgen.core.table import Table


class Options(Analysis):
    """One mean against a value, two groups, or pairs."""

    example: ClassVar[str] = "y: mpg, group: gearbox"

    y: Annotated[Distinct[Name], Field(min_length=1)]
    """The outcome, or `[before, after]` for pairs in columns."""
    mu: Number = 0.0
    """The mean, or the difference, under the null hypothesis."""
    group: Name | None = None
    """A column of two levels. The difference is the later minus the earlier."""
    subject: Name | None = None
    """With `group`, the column that pairs the rows."""
    equal_variance: bool = False
    """Pool the groups' variances, in place of Welch's test."""
    alternative: Alternative = "two-sided"
    """It governs intervals too. Text levels must then be declared."""
    matters: Size | None = None
    """The smallest distance from `mu` worth acting on. The headline says whether the interval lies beyond it,
    within it, or across it."""

    @property
    def design(self) -> Literal["one_sample", "independent", "paired"]:
        if self.subject or len(self.y) == 2:
            return "paired"
        return "independent" if self.group else "one_sample"

    def conflicts(self) -> Iterator[Objection]:
        if len(self.y) > 2:
            yield Objection(("y",), "A t-test takes one column, or two paired ones.", "Make a test of each pair.")
        elif len(self.y) == 2 and (self.group or self.subject):
            key = "group" if self.group else "subject"
            yield Objection((key,), "Two `y` columns are paired by their row.", f"Remove `{key}`, or name one `y`.")
        elif self.subject and not self.group:
            yield Objection(("subject",), "`subject` pairs rows across a `group`.", "Add `group`, or remove `subject`.")
        if self.equal_variance and self.design != "independent":
            yield Objection(("equal_variance",), "`equal_variance` is for two independent groups.", "Remove it.")

    def uses(self, offered: Sequence[str]) -> list[ColumnUse]:
        return self.named("y", "number") + self.named("group", "category") + self.named("subject", "category")

    def objections(self, table: "Table") -> Iterator[Objection]:
        if not self.group:
            return
        if len(levels := table[self.group].levels_in_use()) > 2:
            message = f"A t-test compares two groups, but {quoted(self.group)} has {len(levels):,}: {listed(levels)}."
            yield Objection(("group",), message, "Name a column with two levels.")
        elif self.subject or self.alternative != "two-sided" or self.mu:
            purpose = "A paired test" if self.subject else "A test against `mu`" if self.mu else "A one-sided test"
            yield from undeclared_order(table, self.group, purpose)
        if self.subject and len(levels) <= 2 and (twins := table.first_repeat([self.subject, self.group], self.y)):
            subject, level = (table[name].levels[table[name].values[twins[0]]] for name in (self.subject, self.group))
            first, second = map(table.number_of, twins)
            message = f"The subject {quoted(subject)} has {quoted(level)} twice: data rows {first} and {second}."
            yield Objection(("subject",), message, "Keep one row for each subject and level.")
