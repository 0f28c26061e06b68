"""The Python interface. Its names are public as attributes of `reportgen`."""

from reportgen.api.report import GroupReport, Report, load
from reportgen.api.results import AnalysisResult, Check, Estimate, Records, Results, Test
from reportgen.api.running import run

__all__ = ["AnalysisResult", "Check", "Estimate", "GroupReport", "Records", "Report", "Results", "Test", "load", "run"]
