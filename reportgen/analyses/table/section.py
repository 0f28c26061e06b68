from typing import Any

from reportgen.analyses.composer import Composer, Parts
from reportgen.analyses.table.options import Options
from reportgen.document.cells import DASH, cell, column_cells
from reportgen.text import numerals


def parts(composer: Composer[Options]) -> Parts:
    shown = composer.facts["shown"]
    headings = [composer.variables[column["name"]].axis for column in shown]
    text_columns = [place for place, column in enumerate(shown) if column["kind"] != "number"]
    table = composer.table("rows", headings, zip(*map(_cells, shown), strict=True), text_columns)
    return Parts(tables=[table], is_finding=False)


def _cells(column: dict[str, Any]) -> list[str]:
    if column["kind"] == "number":
        return column_cells(column["values"])
    return [cell(numerals.date, value) if column["kind"] == "date" else value or DASH for value in column["values"]]
