"""What another package needs to add a type of analysis. These names are public; the modules behind them are not."""

from reportgen.analyses.sample import Sample, Streams, complete_rows
from reportgen.core.table import Column, Table
from reportgen.result import Check, Estimate, KeyEstimate, Result, Test
from reportgen.spec.analysis import Analysis, ColumnUse
from reportgen.spec.fields import Objection

__all__ = [
    "Analysis",
    "Check",
    "Column",
    "ColumnUse",
    "Estimate",
    "KeyEstimate",
    "Objection",
    "Result",
    "Sample",
    "Streams",
    "Table",
    "Test",
    "complete_rows",
]
