"""The content of a results file, with types."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import Any, Generic, TypeVar

from reportgen.core.problems import quoted, suggestion
from reportgen.document.templating import environment
from reportgen.render.results_file import findings_of
from reportgen.result import Status, Verdict


@dataclass(frozen=True)
class Estimate:
    """None is undefined or, for an interval's end, open."""

    analysis: str
    name: str
    term: str
    value: float | None
    se: float | None
    low: float | None
    high: float | None
    method: str | None


@dataclass(frozen=True)
class Test:
    analysis: str
    name: str
    term: str
    statistic: float | None
    df: list[float]
    p: float | None
    p_adjusted: float | None
    critical: float | None
    method: str


@dataclass(frozen=True)
class Check:
    analysis: str
    name: str
    verdict: Verdict
    message: str
    rows: list[int | str]


_Record = TypeVar("_Record", Estimate, Test, Check)


def _library(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        raise ImportError(f"`to_{name}` needs {name}. Install it with: pip install {name}", name=name) from error


class Records(tuple[_Record, ...], Generic[_Record]):
    """A tuple that converts to a data frame, with a row for each record."""

    _names: list[str]
    _numbers: list[str]
    """Declared, since a column that is all None does not show its type."""

    @classmethod
    def of(cls, kind: type[_Record], records: Iterable[_Record]) -> "Records[_Record]":
        found = cls(records)
        found._names = [each.name for each in fields(kind)]
        found._numbers = [each.name for each in fields(kind) if each.type == float | None]
        return found

    def to_dict(self) -> dict[str, list[Any]]:
        """By column."""
        return {name: [getattr(each, name) for each in self] for name in self._names}

    def to_pandas(self) -> Any:
        """Raises ImportError without pandas."""
        return _library("pandas").DataFrame(self.to_dict()).astype(dict.fromkeys(self._numbers, float))

    def to_polars(self) -> Any:
        """Raises ImportError without Polars."""
        types = dict.fromkeys(self._numbers, float)
        return _library("polars").DataFrame(self.to_dict(), schema_overrides=types, strict=False)


def _one(records: Records[_Record], name: str, term: str, headline: str) -> _Record:
    if not records:
        raise KeyError(f"There is no {quoted(name)}. {headline}")
    named = {getattr(each, "term", ""): each for each in records if each.name == name}
    if not named:
        raise KeyError(f"There is no {quoted(name)}. {suggestion(name, dict.fromkeys(each.name for each in records))}")
    if term not in named:
        raise KeyError(f"There is no {quoted(name)} for the term {quoted(term)}. {suggestion(term, named)}")
    return named[term]


@dataclass(frozen=True, repr=False)
class AnalysisResult:
    type: str
    title: str
    status: Status
    verdict: Verdict | None
    headline: str
    text: str
    rows_used: int
    rows_total: int
    estimates: Records[Estimate]
    tests: Records[Test]
    checks: Records[Check]

    def estimate(self, name: str, term: str = "") -> Estimate:
        """Raises KeyError, naming what there is, if there is none. So do `test` and `check`."""
        return _one(self.estimates, name, term, self.headline)

    def test(self, name: str, term: str = "") -> Test:
        return _one(self.tests, name, term, self.headline)

    def check(self, name: str) -> Check:
        return _one(self.checks, name, "", self.headline)

    def __repr__(self) -> str:
        return f"<{self.type}, {self.verdict or self.status}: {self.headline}>"


def _records(kind: type[_Record], analysis: str, rows: Iterable[Mapping[str, Any]]) -> Records[_Record]:
    """Keys that a later release adds to the file are passed over."""
    _, *names = (each.name for each in fields(kind))
    return Records.of(kind, (kind(analysis, *(row[name] for name in names)) for row in rows))


def _typed(name: str, entry: Mapping[str, Any]) -> AnalysisResult:
    return AnalysisResult(
        entry["type"],
        entry["title"],
        entry["status"],
        entry["verdict"],
        entry["headline"],
        entry["text"],
        entry["rows"]["used"],
        entry["rows"]["total"],
        _records(Estimate, name, entry["estimates"]),
        _records(Test, name, entry["tests"]),
        _records(Check, name, entry["checks"]),
    )


class Results:
    """One report's. `results` is the file as it stands."""

    def __init__(self, results: dict[str, Any]) -> None:
        self._results = results

    @property
    def results(self) -> dict[str, Any]:
        return self._results

    @cached_property
    def analyses(self) -> dict[str, AnalysisResult]:
        return {name: _typed(name, entry) for name, entry in self.results.get("analyses", {}).items()}

    @cached_property
    def comparisons(self) -> dict[str, AnalysisResult]:
        """In a batch's overview, each key estimate across the groups."""
        return {name: _typed(name, entry) for name, entry in self.results.get("comparisons", {}).items()}

    def __iter__(self) -> Iterator[str]:
        return iter(self.analyses)

    def __getitem__(self, analysis: str) -> AnalysisResult:
        if analysis not in self.analyses:
            raise KeyError(f"There is no analysis {quoted(analysis)}. {suggestion(str(analysis), self.analyses)}")
        return self.analyses[analysis]

    @property
    def estimates(self) -> Records[Estimate]:
        return Records.of(Estimate, (row for each in self.analyses.values() for row in each.estimates))

    @property
    def tests(self) -> Records[Test]:
        return Records.of(Test, (row for each in self.analyses.values() for row in each.tests))

    @property
    def checks(self) -> Records[Check]:
        return Records.of(Check, (row for each in self.analyses.values() for row in each.checks))

    def __repr__(self) -> str:
        lines = (f"[{each['mark']}] {each['title']}: {each['headline']}" for each in findings_of(self.results))
        return "\n".join([self.results.get("title", ""), *lines])

    def _repr_html_(self) -> str:
        return (
            environment()
            .get_template("findings.html.j2")
            .render(title=self.results.get("title", ""), paragraphs=[], findings=findings_of(self.results))
        )
