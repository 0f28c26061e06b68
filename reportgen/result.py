"""What an analysis found: one shape for every type, with numbers and no sentences."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from reportgen.charts.plot import Plot
from reportgen.core.table import RowName, Table

Status = Literal["ok", "undefined", "failed"]
Verdict = Literal["ok", "unknown", "caution", "problem"]
MOST_KEY_ESTIMATES = 6
VERDICTS_BEST_FIRST: tuple[Verdict, ...] = ("ok", "unknown", "caution", "problem")


@dataclass(frozen=True)
class Estimate:
    """NaN is undefined; an infinite end is open."""

    name: str
    term: str
    value: float
    se: float = math.nan
    low: float = math.nan
    high: float = math.nan
    method: str | None = None

    @property
    def defined(self) -> bool:
        return math.isfinite(self.value)

    @property
    def has_interval(self) -> bool:
        return not math.isnan(self.low)

    @property
    def margin(self) -> float:
        """The interval's shorter arm, which sets how many digits the estimate deserves."""
        arms = [arm for arm in (self.value - self.low, self.high - self.value) if 0 < arm < math.inf]
        return min(arms, default=2 * self.se)

    @property
    def log_margin(self) -> float:
        """The same for a ratio, as a share of it."""
        return math.log(self.high / self.low) / 2


@dataclass(frozen=True)
class Test:
    name: str
    term: str
    statistic: float
    df: tuple[float, ...]
    p: float
    method: str
    critical: float = math.nan
    p_adjusted: float = math.nan


@dataclass(frozen=True)
class Check:
    name: str
    verdict: Verdict
    finding: str
    """Which of the check's sentences applies."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    rows: tuple[RowName, ...] = ()
    applies: bool = True
    """False if the spec gives it nothing to check. It is then in the results, but not on the page or in the verdict."""


@dataclass(frozen=True)
class KeyEstimate:
    """Points at an estimate by which reports are compared, across groups and over time."""

    name: str
    term: str = ""
    df: float = math.inf
    """Of its standard error."""
    basis: tuple[str, ...] = ()
    """Levels that its meaning rests on and its term does not show. It is comparable only where they are the same."""
    matters: str | None = None
    null: float | None = 0.0
    """The value of no effect, if there is one."""


@dataclass(frozen=True)
class Dropped:
    cause: Literal["missing", "unpaired", "all_missing", "no_pair", "limit", "where", "incomplete", "zero_weight"]
    count: int
    column: str = ""


@dataclass(frozen=True)
class Rows:
    total: int = 0
    dropped: tuple[Dropped, ...] = ()

    @classmethod
    def of(cls, table: Table) -> "Rows":
        return cls(table.row_count + table.filtered).without(Dropped("where", table.filtered))

    @property
    def used(self) -> int:
        return self.total - sum(each.count for each in self.dropped)

    def without(self, dropped: Dropped) -> "Rows":
        return Rows(self.total, (*self.dropped, dropped)) if dropped.count else self


@dataclass(frozen=True)
class Result:
    rows: Rows = Rows()
    estimates: tuple[Estimate, ...] = ()
    tests: tuple[Test, ...] = ()
    checks: tuple[Check, ...] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)
    """Plain values that the wording needs beyond estimates and tests."""
    plots: Mapping[str, Plot] = field(default_factory=dict)
    status: Status = "ok"
    reason: str = ""
    """Which explanation applies when the status is not ok."""
    keys: tuple[KeyEstimate, ...] = ()
    by_row: Mapping[str, Any] = field(default_factory=dict)
    """For a workbook: each used row's `position` in the table (None for all), and arrays by their glossary keys."""

    @classmethod
    def undefined(cls, rows: Rows, reason: str, **facts: Any) -> "Result":
        return cls(rows, facts=facts, status="undefined", reason=reason)

    @classmethod
    def failed(cls, rows: Rows, error: str) -> "Result":
        return cls(rows, facts={"error": error}, status="failed", reason="error")

    @cached_property
    def _by_name(self) -> dict[tuple[type, str, str], Any]:
        entries: tuple[Estimate | Test, ...] = (*self.estimates, *self.tests)
        return {(type(each), each.name, each.term): each for each in entries}

    def estimate(self, name: str, term: str = "") -> Estimate:
        """One that was not computed is undefined."""
        return self._by_name.get((Estimate, name, term)) or Estimate(name, term, math.nan)

    def test(self, name: str, term: str = "") -> Test | None:
        return self._by_name.get((Test, name, term))

    def check(self, name: str) -> Check | None:
        return next((each for each in self.checks if each.name == name), None)

    @property
    def verdict(self) -> Verdict | None:
        """The worst of the checks'."""
        return max((each.verdict for each in self.checks if each.applies), key=VERDICTS_BEST_FIRST.index, default=None)
