"""What any analysis asks of a column that it groups by."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from reportgen.core.problems import quoted
from reportgen.spec.fields import Objection

if TYPE_CHECKING:
    from reportgen.core.table import Table

MAX_GROUPS = 200


def too_many_groups(
    table: "Table", group: str | None, most: int = MAX_GROUPS, key: str = "group"
) -> Iterator[Objection]:
    if group and (count := len(table[group].levels_in_use())) > most:
        message = f"The column {quoted(group)} has {count:,} levels; `{key}` takes at most {most} here."
        yield Objection((key,), message, "Name a column with fewer.")


def undeclared_order(table: "Table", group: str, purpose: str) -> Iterator[Objection]:
    levels = table[group].levels_in_use()
    if not table[group].ordered and len(levels) > 1:
        message = f"{purpose} needs to know which level of {quoted(group)} comes first."
        example = f"`columns: {{{group}: {{levels: [{', '.join(map(quoted, levels[:5]))}]}}}}`"
        yield Objection(("group",), message, f"Declare them in the dataset, the earlier one first, as in {example}.")
