from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from reportgen.analyses.grouping import too_many_groups
from reportgen.spec.fields import Name, Objection
from reportgen.spec.model import Analysis, ColumnUse

if TYPE_CHECKING:
    from reportgen.table import Table


class Options(Analysis):
    x: Name
    y: Name

    def uses(self, offered: Sequence[str]) -> list[ColumnUse]:
        return self.named("x", "category") + self.named("y", "category")

    def objections(self, table: "Table") -> Iterator[Objection]:
        yield from too_many_groups(table, self.x, key="x")
        yield from too_many_groups(table, self.y, key="y")
