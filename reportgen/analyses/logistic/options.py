from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar

from reportgen.analyses.modelling.options import Formula, level_named
from reportgen.core.problems import listed, quoted, suggestion
from reportgen.spec.analysis import ColumnUse
from reportgen.spec.fields import Objection, Param

if TYPE_CHECKING:
    from reportgen.core.table import Table

_CODINGS = (("0", "1"), ("false", "true"))


class Options(Formula):
    """The odds of an event."""

    example: ClassVar[str] = "y: engine, event: straight, x: mpg"

    event: Param | None = None
    """The value of `y` that is modelled. It may be left out if `y` is 0 or 1, or true or false."""

    def uses(self, offered: Sequence[str]) -> list[ColumnUse]:
        return self.named("y", "category") + self.predictor_uses()

    def event_among(self, levels: Sequence[str]) -> str | None:
        """None if it is neither declared nor plain from the coding."""
        spelt = set(map(str.casefold, levels))
        event = self.event or next((coding[1] for coding in _CODINGS if spelt <= set(coding)), None)
        return event if event is None or (place := level_named(event, levels)) is None else levels[place]

    def objections(self, table: "Table") -> Iterator[Objection]:
        yield from super().objections(table)
        levels, y = table[self.y].levels_in_use(), quoted(self.y)
        if len(levels) > 2:
            message = f"The outcome must have two values, but {y} has {len(levels):,}: {listed(levels)}."
            yield Objection(
                ("y",), message, "Make a yes-or-no column with `derive`, or list the others under `missing`."
            )
        elif (event := self.event_among(levels)) is None:
            yield Objection(
                ("y",),
                f"It is not clear which value of {y} is the event.",
                f"Add `event:` with one of {listed(levels)}.",
            )
        elif event not in levels and len(levels) == 2:
            yield Objection(("event",), f"{y} never has the value {quoted(event)}.", suggestion(event, levels))
