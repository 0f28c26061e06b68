from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from reportgen.spec.fields import Distinct, Name
from reportgen.spec.model import Analysis, ColumnUse

MAX_LIMIT = 5000


class Options(Analysis):
    columns: Distinct[Name] = ()
    order_by: Distinct[Name] = ()
    descending: bool = False
    limit: Annotated[int, Field(ge=1, le=MAX_LIMIT)] = 100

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
