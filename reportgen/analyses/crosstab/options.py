from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar

from reportgen.analyses.grouping import too_many_groups
from reportgen.spec.analysis import Analysis, ColumnUse
from reportgen.spec.fields import Name, Objection

if TYPE_CHECKING:
    from reportgen.core.table import Table


class Options(Analysis):
    """Two categories, counted against each other."""

    example: ClassVar[str] = "x: gearbox, y: engine"

    x: Name
    """The groups, which make the lines of the table."""
    y: Name
    """The outcome, whose shares are compared."""

    def uses(self, offered: Sequence[str]) -> list[ColumnUse]:
        return self.named("x", "category") + self.named("y", "category")

    def objections(self, table: "Table") -> Iterator[Objection]:
        yield from too_many_groups(table, self.x, key="x")
        yield from too_many_groups(table, self.y, key="y")
