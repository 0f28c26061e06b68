"""The column that gives the rows' order in time."""

from collections.abc import Sequence

from reportgen.spec.model import ColumnUse


def order_use(name: str | None, others: Sequence[ColumnUse]) -> list[ColumnUse]:
    """It may be one of the other columns, as when the predictor is the year."""
    taken = {use.name.casefold() for use in others}
    return [ColumnUse(name, "any", ("order_by",))] if name and name.casefold() not in taken else []
