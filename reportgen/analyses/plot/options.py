from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar

from reportgen.analyses.grouping import MAX_GROUPS, too_many_groups
from reportgen.core.problems import quoted
from reportgen.spec.analysis import Analysis, ColumnUse
from reportgen.spec.fields import Name, Objection

if TYPE_CHECKING:
    from reportgen.core.table import Table

MAX_SERIES = 24
"""More could not be told apart."""


class Options(Analysis):
    """One column against another."""

    example: ClassVar[str] = "x: wt, y: mpg, group: gearbox"

    x: Name
    """Dates give lines, if no series has a date twice."""
    y: Name
    """A column of numbers."""
    group: Name | None = None
    """A series for each level."""

    def uses(self, offered: Sequence[str]) -> list[ColumnUse]:
        return self.named("x", "any") + self.named("y", "number") + self.named("group", "category")

    def objections(self, table: "Table") -> Iterator[Objection]:
        yield from too_many_groups(table, self.group, MAX_SERIES)
        if len(table[self.x].levels) > MAX_GROUPS:
            message = f"The column {quoted(self.x)} holds text with more than {MAX_GROUPS} levels."
            yield Objection(("x",), message, "If these are dates, give the dataset their `date_format`.")
