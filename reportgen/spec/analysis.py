"""What every type of analysis takes, and how it asks for its columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

from reportgen.spec.fields import Confidence, Line, Name, Objection, Options, Seed, Sql
from reportgen.spec.source import KeyPath

if TYPE_CHECKING:
    from reportgen.core.table import Table

Need = Literal["number", "category", "any", "as written", "group"]
"""`any` is whatever the column is; `as written` is the same, except that a column of mixed content passes as text.
`group` is a category in which NA is a name."""


@dataclass(frozen=True)
class ColumnUse:
    name: str
    need: Need
    keys: KeyPath


class Analysis(Options):
    """What every type of analysis takes."""

    reads_data: ClassVar[bool] = True
    example: ClassVar[str] = ""

    type: str
    """The kind of analysis."""
    title: Line = ""
    """Left out, it is made from the columns' labels."""
    data: Name | None = None
    """The dataset. It may be left out when there is one."""
    where: Sql | None = None
    """A SQL condition for the rows to use."""
    scope: Literal["groups", "overview", "both"] = "groups"
    """In a batch, whether it runs in each group, once on all rows, or both."""
    note: str = ""
    """Markdown, shown under the headline."""
    confidence: Confidence = 0.95
    """In place of the spec's."""
    seed: Seed = 0
    """In place of the spec's."""

    def uses(self, offered: Sequence[str]) -> list[ColumnUse]:
        """The columns that it reads. `offered` are the dataset's, for an analysis that takes all by default."""
        return []

    def objections(self, table: "Table") -> Iterator[Objection]:
        """Why it cannot be asked of these data at all."""
        return iter(())

    def quotes(self) -> set[str]:
        """The ids of the analyses whose results it needs."""
        return set()

    def companions(self) -> dict[str, "Analysis"]:
        """What it reads of further datasets, by the option that names each."""
        return {}

    def named(self, key: str, need: Need) -> list[ColumnUse]:
        """The use of the column or columns that an option names."""
        names = getattr(self, key) or ()
        if isinstance(names, str):
            return [ColumnUse(names, need, (key,))]
        return [ColumnUse(name, need, (key, index)) for index, name in enumerate(names)]


class AddressColumns(Analysis):
    columns: tuple[str, ...]

    def uses(self, offered: Sequence[str]) -> list[ColumnUse]:
        present = set(map(str.casefold, offered))
        return [ColumnUse(name, "category", (name,)) for name in self.columns if name.casefold() in present]
