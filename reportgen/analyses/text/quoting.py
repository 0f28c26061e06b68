"""What a text sees of another analysis: numbers that print as the report's own prose would."""

import math
from dataclasses import dataclass

from reportgen.analyses.composer import Composed
from reportgen.core.problems import quoted, suggestion
from reportgen.document.wording import term
from reportgen.result import Estimate, Test
from reportgen.text import numerals


class NoAnswer(Exception):
    """The quoted number exists in principle, but these data do not give it."""


class Quantity(float):
    """Calculates in full and prints rounded."""

    _text: str

    def __new__(cls, value: float, text: str) -> "Quantity":
        quantity = super().__new__(cls, value)
        quantity._text = text
        return quantity

    def __str__(self) -> str:
        return self._text


@dataclass(frozen=True)
class QuotedEstimate:
    _source: str
    _found: Estimate

    def _quantity(self, value: float) -> Quantity:
        if not math.isfinite(value):
            raise NoAnswer(self._source)
        if self._found.margin > 0:
            return Quantity(value, numerals.within(value, self._found.margin))
        whole = value == round(value)
        return Quantity(value, numerals.exact(value) if whole else numerals.significant(value, 3))

    @property
    def value(self) -> Quantity:
        return self._quantity(self._found.value)

    @property
    def se(self) -> Quantity:
        return self._quantity(self._found.se)

    @property
    def low(self) -> Quantity:
        return self._quantity(self._found.low)

    @property
    def high(self) -> Quantity:
        return self._quantity(self._found.high)

    @property
    def interval(self) -> str:
        if math.isinf(self._found.low) or math.isinf(self._found.high):
            return term("at_most", end=self.high) if math.isinf(self._found.low) else term("at_least", end=self.low)
        return term("from_to", low=self.low, high=self.high)

    def __float__(self) -> float:
        return float(self.value)

    def __abs__(self) -> Quantity:
        return self._quantity(abs(self.value))

    def __str__(self) -> str:
        return str(self.value)


@dataclass(frozen=True)
class QuotedTest:
    _found: Test

    @property
    def statistic(self) -> Quantity:
        return Quantity(self._found.statistic, numerals.fixed(self._found.statistic, 2))

    @property
    def df(self) -> str:
        return numerals.both_dfs(self._found.df)

    @property
    def p(self) -> Quantity:
        return Quantity(self._found.p, numerals.p_value(self._found.p, floor=0.001))

    def __str__(self) -> str:
        return numerals.p_statement(self._found.p)


@dataclass(frozen=True)
class QuotedAnalysis:
    _name: str
    _composed: Composed

    @property
    def headline(self) -> str:
        return self._composed.headline

    @property
    def status(self) -> str:
        return self._composed.result.status

    @property
    def rows(self) -> Quantity:
        used = self._composed.result.rows.used
        return Quantity(used, numerals.count(used))

    def estimate(self, name: str, term: object = "") -> QuotedEstimate:
        self._require(self._composed.result.estimates, "estimate", name, str(term))
        return QuotedEstimate(self._name, self._composed.result.estimate(name, str(term)))

    def test(self, name: str, term: object = "") -> QuotedTest:
        tests = self._composed.result.tests
        self._require(tests, "test", name, str(term))
        return QuotedTest(next(each for each in tests if (each.name, each.term) == (name, str(term))))

    def _require(self, entries: tuple[Estimate | Test, ...], kind: str, name: str, term: str) -> None:
        if not entries:
            raise NoAnswer(self._name)
        if not (terms := [each.term for each in entries if each.name == name]):
            names = dict.fromkeys(each.name for each in entries)
            raise ValueError(f"{self._name} has no {kind} {quoted(name)}. {suggestion(str(name), names)}")
        if term not in terms:
            raise ValueError(
                f"{self._name} has no {quoted(name)} for the term {quoted(term)}. {suggestion(term, terms)}"
            )

    def __str__(self) -> str:
        return self.headline
