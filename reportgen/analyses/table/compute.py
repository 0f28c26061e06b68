import numpy as np

from reportgen.analyses.sample import Streams
from reportgen.analyses.table.options import Options
from reportgen.core.table import Table
from reportgen.result import Dropped, Result, Rows


def compute(options: Options, table: Table, streams: Streams) -> Result:
    rows = Rows.of(table).without(Dropped("limit", max(table.row_count - options.limit, 0)))
    if not rows.used:
        return Result.undefined(rows, "too_few_rows", needed=1)
    ordering = list(map(table.spelling, options.order_by))
    # As NaN, missing values sort last in both directions.
    keys = [np.where(table[name].present, table[name].values, np.nan) for name in reversed(ordering)]
    order = np.lexsort([-key if options.descending else key for key in keys]) if keys else np.arange(rows.used)
    shown = []
    for name in options.columns or table.columns:
        column = table[name]
        values = column.values[order[: options.limit]].tolist()
        if column.kind == "category":
            values = [column.levels[code] if code >= 0 else "" for code in values]
        shown.append({"name": name, "kind": column.kind, "values": values})
    return Result(rows, facts={"shown": shown, "ordering": ordering}, by_row={"position": order[: options.limit]})
