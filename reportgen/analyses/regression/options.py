from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field

from reportgen.problems import quoted, suggestion
from reportgen.spec.fields import Distinct, Many, Name, Number, Objection
from reportgen.spec.model import Analysis, ColumnUse


class Options(Analysis):
    y: Name
    x: Annotated[Distinct[Name], Field(min_length=1)]
    predict: Many[dict[Name, Number]] = ()
    solve: Many[dict[Name, Number]] = ()

    def conflicts(self) -> Iterator[Objection]:
        if len(self.x) > 1:
            yield Objection(("x",), "A regression takes one predictor.", "Make a regression on each.")
            return
        for key, wanted in (("predict", self.x[0]), ("solve", self.y)):
            for index, row in enumerate(getattr(self, key)):
                if not row:
                    yield Objection(
                        (key, index), f"This `{key}` entry is empty.", f"Give a value for {quoted(wanted)}."
                    )
                for name in row:
                    if name.casefold() != wanted.casefold() or (len(row) > 1 and name != wanted):
                        message = f"`{key}` takes a value of {quoted(wanted)}, not of {quoted(name)}."
                        yield Objection((key, index, name), message, suggestion(name, [wanted]))

    def is_key(self, name: str, term: str) -> bool:
        return name == "coefficient" and term != "(intercept)"

    def uses(self, offered: Sequence[str]) -> list[ColumnUse]:
        return self.named("y", "number") + self.named("x", "number")

    def targets(self, key: str) -> list[float]:
        """The values listed under `predict` or `solve`."""
        return [next(iter(row.values())) for row in getattr(self, key)]
