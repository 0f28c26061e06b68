"""Columns that an analysis may use in a second role."""

from collections.abc import Sequence

from reportgen.spec.analysis import ColumnUse, Need


def second_use(key: str, name: str | None, need: Need, others: Sequence[ColumnUse]) -> list[ColumnUse]:
    """It may be one of the other columns, as when the predictor is also the time or the cluster."""
    taken = {use.name.casefold() for use in others}
    return [ColumnUse(name, need, (key,))] if name and name.casefold() not in taken else []
