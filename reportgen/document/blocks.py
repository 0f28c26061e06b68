"""The closed set of things that a report is made of. All text in them is plain, except where a type says Markdown."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from reportgen.charts.plot import Chart
from reportgen.result import Verdict

Trust = Literal["ok", "unknown", "caution", "problem", "undefined", "failed", "unchecked"]
TRUST_BEST_FIRST: tuple[Trust, ...] = ("unchecked", "ok", "unknown", "caution", "undefined", "problem", "failed")


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Markdown:
    source: str


@dataclass(frozen=True)
class Notice:
    text: str


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class PageTable:
    """The first column names the rows."""

    caption: str
    headings: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    text_columns: frozenset[int] = frozenset({0})
    """The others hold numbers."""
    note: str = ""


@dataclass(frozen=True)
class Figure:
    chart: Chart
    title: str
    """What it shows, which also serves as its alternative text."""
    guidance: str


@dataclass(frozen=True)
class Figures:
    """One row of them."""

    figures: tuple[Figure, ...]


@dataclass(frozen=True)
class CheckLine:
    title: str
    verdict: Verdict
    message: str


@dataclass(frozen=True)
class Checks:
    lines: tuple[CheckLine, ...]


@dataclass(frozen=True)
class Details:
    """Short entries, each under a name."""

    entries: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class GroupRow:
    name: str
    links: Mapping[str, str]
    """To its files, by format."""
    trust: Trust
    concerns: tuple[str, ...]
    cells: tuple[tuple[str, float | None], ...]
    """Each as shown and as sorted."""


@dataclass(frozen=True)
class GroupTable:
    """A batch's reports. On a screen it can be sorted and searched."""

    caption: str
    headings: tuple[str, ...]
    rows: tuple[GroupRow, ...]


Textual = Paragraph | Markdown | Notice | Heading | PageTable | Checks | Details
Block = Textual | Figures | GroupTable


@dataclass(frozen=True)
class Section:
    title: str
    headline: str
    trust: Trust
    blocks: tuple[Block, ...]
    is_finding: bool
    """Whether the headline is a conclusion, which the findings page repeats."""
    concerns: tuple[str, ...] = ()
    """The titles of the checks that earned a caution or a problem."""
    method: str = ""
    row_account: str = ""
    brief: tuple[Block, ...] | None = None
    """What a brief report keeps, if that is less."""


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    author: str
    group: str
    date: str
    paper: str
    sections: tuple[Section, ...]
    appendix: tuple[Block, ...]
    notices: tuple[str, ...]
    """What looks wrong in the data, for the first page."""
    footer: str
    period: str
    changes: Section | None
    """What a period's report opens with."""

    @property
    def figures(self) -> list[Figure]:
        """In the order of their numbers."""
        rows = (block for section in filter(None, (self.changes, *self.sections)) for block in section.blocks)
        return [figure for row in rows if isinstance(row, Figures) for figure in row.figures]
