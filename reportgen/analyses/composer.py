"""Puts a Result into words, tables and figures, in the order that every section shares."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from reportgen.analyses.catalogue import part
from reportgen.charts.plot import Chart, Key, Scale
from reportgen.document.blocks import (
    Block,
    CheckLine,
    Checks,
    Figure,
    Figures,
    Heading,
    Markdown,
    Notice,
    PageTable,
    Paragraph,
    Section,
)
from reportgen.document.cells import DASH, cell, estimate_cells, interval_headings, p_cell, statistic_cell
from reportgen.document.wording import Wording, check_title, term
from reportgen.result import MOST_KEY_ESTIMATES, VERDICTS_BEST_FIRST, Estimate, KeyEstimate, Result, Test
from reportgen.spec.analysis import Analysis
from reportgen.text import numerals
from reportgen.text.labels import Variable

# In millimetres. The text block is 170 wide on both papers.
FULL_WIDTH = 170.0
HALF_WIDTH = 82.0
MAIN_HEIGHT = 64.0
SMALL_HEIGHT = 49.0

_Options = TypeVar("_Options", bound=Analysis)


@dataclass(frozen=True)
class Parts:
    """What a type of analysis adds to its wording."""

    main: Sequence[Block] = ()
    tables: Sequence[Block] = ()
    diagnostics: Sequence[Block] = ()
    is_finding: bool = True
    headline: str | None = None
    """For a section whose words are the user's and not a template's."""


@dataclass(frozen=True)
class Composed:
    result: Result
    section: Section
    headline: str
    check_messages: Mapping[str, str] = field(default_factory=dict)
    quantities: Mapping[KeyEstimate, Sequence[str]] = field(default_factory=dict)
    """What each key estimate is called, and then its unit if it has one."""


class Unanswerable(Exception):
    """Raised while composing, when a section turns out to have nothing to stand on."""

    def __init__(self, result: Result) -> None:
        self.result = result


@dataclass(frozen=True)
class Context:
    variables: Mapping[str, Variable]
    quotable: Mapping[str, Composed] = field(default_factory=dict)
    values: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """The report's `batch` and `params`."""


class Composer(Generic[_Options]):
    def __init__(self, options: _Options, result: Result, context: Context) -> None:
        self.options, self.result, self.context, self.variables = options, result, context, context.variables
        self.facts = result.facts
        self._context = {
            "options": options.model_dump(),
            "facts": result.facts,
            "rows": result.rows,
            "columns": context.variables,
            "estimate": result.estimate,
            "test": result.test,
            "check": result.check,
        }
        self.words = self.wording(options.type)

    def wording(self, template: str) -> Wording:
        return Wording(template, self._context)

    def figure(
        self,
        name: str,
        x_label: str,
        y_label: str,
        size: tuple[float, float] = (HALF_WIDTH, SMALL_HEIGHT),
        legend: Iterable[Key] = (),
        of: str = "",
        x_levels: Sequence[str] = (),
        y_levels: Sequence[str] = (),
        **values: Any,
    ) -> Figure:
        """The plot `name`, or `name:of`, captioned by the macro `figure_name`. Levels name the places on an axis."""
        title, *guidance = self.words.paragraphs(f"figure_{name}", **values)
        plot = self.result.plots[f"{name}:{of}" if of else name]
        plot = replace(plot, x=Scale("category", tuple(x_levels))) if x_levels else plot
        plot = replace(plot, y=Scale("category", tuple(y_levels))) if y_levels else plot
        return Figure(Chart(plot, x_label, y_label, *size, tuple(legend)), title, " ".join(guidance))

    def table(
        self,
        name: str,
        headings: Iterable[str],
        rows: Iterable[Iterable[str]],
        text_columns: Iterable[int] = (0,),
        **values: Any,
    ) -> PageTable:
        """Captioned by the macro `table_name`, whose further paragraphs become the note."""
        caption, *note = self.words.paragraphs(f"table_{name}", **values)
        return PageTable(caption, tuple(headings), tuple(map(tuple, rows)), frozenset(text_columns), " ".join(note))

    def tests_table(self, entries: Iterable[tuple[str, str, str, Test]]) -> PageTable:
        """Each entry has the test's title, the parameter and the parameter's value under the null hypothesis."""
        rows = []
        for title, parameter, null, test in entries:
            side = getattr(self.options, "alternative", "two-sided")
            relation = {"two-sided": "≠", "greater": ">", "less": "<"}[side]
            hypotheses = (numerals.NO_BREAK.join((parameter, sign, null)) for sign in ("=", relation))
            df = numerals.both_dfs(test.df) or DASH
            critical = cell(numerals.fixed, test.critical, 3)
            critical = f"±{critical}" if side == "two-sided" and critical != DASH else critical
            rows.append((title, *hypotheses, statistic_cell(test.statistic), df, critical, p_cell(test)))
        headings = map(term, ("test", "null", "alternative", "statistic", "df", "critical", "p"))
        return self.table("tests", headings, rows, (0, 1, 2))


def plain_parts(composer: Composer[Any]) -> Parts:
    """For a type that arranges nothing itself: its estimates and its tests, each as a table."""

    def title(row: Estimate | Test) -> str:
        return " ".join(filter(None, (row.name.replace("_", " ").capitalize(), row.term)))

    estimates = tuple((title(each), *estimate_cells(each)) for each in composer.result.estimates)
    tests = tuple(
        (title(each), statistic_cell(each.statistic), numerals.both_dfs(each.df) or DASH, p_cell(each))
        for each in composer.result.tests
    )
    tables = (
        PageTable(
            term("estimates"),
            ("", term("estimate"), term("se"), *interval_headings(composer.options.confidence)),
            estimates,
        ),
        PageTable(term("tests"), tuple(map(term, ("test", "statistic", "df", "p"))), tests),
    )
    return Parts(tables=[each for each in tables if each.rows])


def paired_off(figures: Sequence[Figure]) -> list[Figures]:
    return [Figures(tuple(figures[start : start + 2])) for start in range(0, len(figures), 2)]


def height_for(levels: int, least: float = SMALL_HEIGHT) -> float:
    """Of a figure with a row for each level."""
    return min(max(least, 16 + 4.2 * levels), 200)


def height_for_names(names: Sequence[str], least: float) -> float:
    """Of a full-width figure with a row for each, where long ones take two lines."""
    return height_for(round(len(names) * (2 if max(map(len, names)) > 38 else 1.1)), least)


def compose(options: Analysis, result: Result, context: Context) -> Composed:
    composer = Composer(options, result, context)
    common = composer.wording("outcomes")
    title = options.title or composer.words.say("title")
    note = [Markdown(options.note)] if options.note.strip() else []
    account = common.say("row_account") if options.reads_data else ""
    if result.status != "ok":
        own = f"reason_{result.reason}"
        headline, remedy = (
            composer.words.paragraphs(own) if composer.words.has(own) else common.paragraphs(result.reason)
        )
        return Composed(
            result,
            Section(title, headline, result.status, (Notice(remedy), *note), True, row_account=account),
            headline,
        )
    try:
        parts: Parts = getattr(part(options.type, "section"), "parts", plain_parts)(composer)
    except Unanswerable as outcome:
        return compose(options, outcome.result, context)
    return assembled(composer, title, replace(parts, main=[*note, *parts.main]), account)


def assembled(composer: Composer[Any], title: str, parts: Parts, row_account: str = "") -> Composed:
    result, words = composer.result, composer.words
    check_words = composer.wording("checks") if result.checks else words
    messages = {
        each.name: words.say(own, found=each)
        if words.has(own := f"check_{each.name}")
        else check_words.say("message", found=each)
        for each in result.checks
    }
    keys = [key for key in result.keys if result.estimate(key.name, key.term).defined][:MOST_KEY_ESTIMATES]
    lines = [
        CheckLine(check_title(each.name), each.verdict, messages[each.name]) for each in result.checks if each.applies
    ]
    lines.sort(key=lambda line: -VERDICTS_BEST_FIRST.index(line.verdict) * (line.verdict in ("caution", "problem")))

    def listed(shown: list[CheckLine]) -> list[Block]:
        return [Heading(term("checks")), Checks(tuple(shown))] if shown else []

    body = map(Paragraph, words.paragraphs("body")) if words.has("body") else ()
    blocks = (*parts.main, *body, *parts.tables, *listed(lines), *parts.diagnostics)
    brief = (*parts.main, *listed([line for line in lines if line.verdict != "ok"])) if parts.is_finding else None
    headline = words.say("headline") if parts.headline is None else parts.headline
    method = words.say("method") if words.has("method") else ""
    doubts = (each for each in result.checks if each.verdict == result.verdict in ("caution", "problem"))
    concerns = tuple(check_title(each.name) for each in doubts)
    shown = headline if parts.is_finding else ""
    return Composed(
        result,
        Section(
            title, shown, result.verdict or "unchecked", blocks, parts.is_finding, concerns, method, row_account, brief
        ),
        headline,
        messages,
        {key: words.paragraphs("quantity", key=key) for key in keys},
    )
