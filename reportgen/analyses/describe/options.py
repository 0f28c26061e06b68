import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar

from reportgen.analyses.grouping import too_many_groups
from reportgen.spec.analysis import Analysis, ColumnUse
from reportgen.spec.fields import Distinct, Name, Objection

if TYPE_CHECKING:
    from reportgen.core.table import Table

# Whole words of a column's name that mark it as an identifier or free text rather than a measurement.
_IDENTIFYING = re.compile(
    r"\b(id|uuid|guid|ssn|iban|e ?mail|address|street|url|ip|phone|telephone|zip|zipcode|post(al)? ?code|password"
    r"|comments?|notes?|remarks?"
    r"|(first|last|full|sur|given|family|user|customer|patient|employee) ?name)$",
    re.IGNORECASE,
)


def names_an_identifier(name: str) -> bool:
    return bool(_IDENTIFYING.search(re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).strip()))


class Options(Analysis):
    """Summaries and distributions of columns."""

    example: ClassVar[str] = "columns: [mpg, gearbox]"

    columns: Distinct[Name] = ()
    """Numbers are summarised, categories counted and dates given their span. Left out, it is all but identifiers,
    contact details and free text."""
    group: Name | None = None
    """Also summarise each level of this column."""

    def uses(self, offered: Sequence[str]) -> list[ColumnUse]:
        group = self.named("group", "category")
        if self.columns:
            return self.named("columns", "any") + group
        grouping = (self.group or "").casefold()
        names = dict.fromkeys(name for name in offered if not names_an_identifier(name) and name.casefold() != grouping)
        return [ColumnUse(name, "any", ("columns", index)) for index, name in enumerate(names)] + group

    def objections(self, table: "Table") -> Iterator[Objection]:
        return too_many_groups(table, self.group)
