"""Which columns are worth describing when the spec names none. What is left out never appears in the report."""

import re

import numpy as np

from reportgen.charts.geometry import evenly
from reportgen.core.table import Column

_CONTACT = re.compile(r"\S@\S+\.\S|://|^\+?[\d ()/-]{9,}$|^\d+(\.\d+){3}$")
_FREE_TEXT_LENGTH = 50
_PLAUSIBLE_LEVELS = 100


def is_identifier_or_text(column: Column) -> bool:
    values = column.values
    if column.kind == "number":
        # A row counter, wherever the rows have since been moved to.
        counts_rows = len(values) >= 20 and values.min() in (0, 1) and np.ptp(values) == len(values) - 1
        return bool(counts_rows and np.array_equal(np.sort(values), values.min() + np.arange(len(values))))
    if column.kind == "date" or column.ordered:
        return False
    levels, filled = column.levels_in_use(), int(np.count_nonzero(column.present))
    examples = [levels[place] for place in evenly(len(levels), 50)]
    return (
        (len(levels) > 2 and len(levels) > 0.8 * filled)
        or (len(levels) > _PLAUSIBLE_LEVELS and len(levels) > 0.05 * filled)
        or 2 * sum(len(text) > _FREE_TEXT_LENGTH or bool(_CONTACT.search(text)) for text in examples) > len(examples)
    )
