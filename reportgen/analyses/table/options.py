from collections.abc import Sequence
from typing import Annotated, ClassVar

from pydantic import Field

from reportgen.spec.analysis import Analysis, ColumnUse
from reportgen.spec.fields import Distinct, Name

MAX_LIMIT = 5000


class Options(Analysis):
    """Rows as they are."""

    example: ClassVar[str] = "columns: [mpg, wt], order_by: mpg, limit: 5"

    columns: Distinct[Name] = ()
    """Left out, it is all but those of `id`."""
    order_by: Distinct[Name] = ()
    """Missing values sort last."""
    descending: bool = False
    """Largest first."""
    limit: Annotated[int, Field(ge=1, le=MAX_LIMIT)] = 100
    """The most rows to show."""

    def uses(self, offered: Sequence[str]) -> list[ColumnUse]:
        shown = self.columns or tuple(dict.fromkeys(offered))
        spelt = {name.casefold() for name in shown}
        ordering = [use for use in self.named("order_by", "any") if use.name.casefold() not in spelt]
        # A column with a typo could be shown as text, but would then sort 10 before 9.
        strict = {name.casefold() for name in self.order_by}
        needs = (
            ColumnUse(name, "any" if name.casefold() in strict else "as written", ("columns", i))
            for i, name in enumerate(shown)
        )
        return [*needs, *ordering]
