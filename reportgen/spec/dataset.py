"""Where a dataset comes from, and how it is read."""

import codecs
import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from reportgen.spec.fields import (
    Distinct,
    Duration,
    Line,
    Many,
    Name,
    Objection,
    Options,
    RelativePath,
    Sql,
)

NO_HEADER = 0


def _delimiter(text: str) -> str:
    text = "\t" if text in ("tab", "\\t") else text
    if len(text) != 1 or not text.isascii() or text in '"\r\n\0':
        raise ValueError("must be one character, or `tab`")
    return text


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise ValueError("is not a known encoding. Try utf-8, utf-16 or cp1252") from None
    return codecs.lookup(name).name


def _header(value: Any) -> int:
    text = str(value).lower()
    if text in ("false", "no", "true", "yes"):
        return int(text in ("true", "yes"))
    if not text.isdecimal() or int(text) < 1:
        raise ValueError("must be a line number from 1, or false")
    return int(text)


def _codes(value: Any) -> Any:
    """Taken as one code, `-99, -999` would match nothing, and both would count as data."""
    if isinstance(value, str) and re.search(r"\d([,;] |,-)|[,;] -?\d", value):
        raise ValueError("lists several codes without brackets. Write them as in [-99, -999]")
    return value


Codes = Annotated[Many[Line], BeforeValidator(_codes)]


class ColumnOptions(Options):
    label: Line = ""
    """Its name inside sentences, so start it in lower case unless it is a proper name."""
    unit: Line = ""
    """Shown after its values and on axes."""
    type: Literal["number", "category", "date"] | None = None
    """Left out, the whole column decides."""
    levels: Distinct[Name] = ()
    """The order of its levels, the reference first. Any other value is an error."""
    missing: Codes = ()
    """More codes for no value, in this column."""
    latest_year: Annotated[int, Field(ge=1100, le=9999)] | None = None
    """Settles the century of two-digit years: each is the last such year up to this one."""

    def conflicts(self) -> Iterator[Objection]:
        if self.levels and self.type not in (None, "category"):
            yield Objection(("levels",), f"A {self.type} column has no levels.", "Remove `levels` or `type`.")


class Stack(Options):
    columns: Annotated[Distinct[Name], Field(min_length=1)]
    """The wide columns. Their order is that of the levels."""
    names: Name = "name"
    """What to call the column of their names."""
    values: Name = "value"
    """What to call the column of their values."""


def _share(value: Any) -> Any:
    return float(value[:-1]) / 100 if isinstance(value, str) and re.fullmatch(r"[0-9]+(\.[0-9]+)? ?%", value) else value


class Expect(Options):
    min_rows: Annotated[int, Field(ge=0)] = 0
    """The fewest rows to accept."""
    max_age: Duration | None = None
    """Such as `36h`, `7d` or `2 weeks`: how far the newest `time` may lie before the period's end, or now."""
    max_missing: Annotated[float, Field(ge=0, le=1), BeforeValidator(_share, str)] | None = None
    """The largest share of any used column that may be missing."""


class Dataset(Options):
    """A source of rows: a `path`, a `sql` query, or a `database` with a `query`."""

    path: RelativePath | None = None
    """Relative to the spec. A pattern stacks its files by column name, in natural order."""
    sql: Sql | None = None
    """A SELECT over the other datasets."""
    database: Annotated[str, Field(min_length=1)] | None = None
    """`sqlite:///FILE` or a PostgreSQL URL. `${NAME}` comes from the environment."""
    query: Sql | None = None
    """In the database's own dialect. It runs read-only."""
    sheet: Name | None = None
    """A name, or a number from 1. Left out, it is the one with most of the spec's columns."""
    stack: Stack | None = None
    """Turns wide into long."""
    expect: Expect = Field(default_factory=Expect)
    """Stops the report if its rows fall short. In a batch, each group is held to it."""
    delimiter: Annotated[str, AfterValidator(_delimiter)] | None = None
    """One character, `tab`, or a space for aligned text. Detected if left out."""
    decimal: Literal[".", ","] | None = None
    """Detected if left out."""
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    """Left out, UTF-8, UTF-16, cp1252, cp1250, cp1251 and cp932 are detected."""
    header: Annotated[int, BeforeValidator(_header, int | bool)] | None = None
    """The header's line or row, or `false`. Detected if left out."""
    names: Distinct[Name] = ()
    """The columns' names, with `header: false` or in place of the header's."""
    date_format: str | None = None
    """Such as `%d/%m/%Y`. Detected if left out."""
    missing: Codes = ()
    """More codes for no value. A number matches by value: `-200` is also `-200,0`."""
    id: Distinct[Name] = ()
    """The columns by which the report names a row. Left out, it gives its number among the data rows."""
    time: Name | None = None
    """The column of dates. It orders the rows, and cuts them to a run's period."""
    window: Annotated[int, Field(ge=1, le=500)] = 1
    """How many periods a scheduled run looks back."""
    columns: dict[Name, ColumnOptions] = Field(default_factory=dict)
    """By name: labels, units, types and levels."""
    derive: dict[Name, Sql] = Field(default_factory=dict)
    """New columns, each a SQL expression that may use the earlier ones."""
    where: Sql | None = None
    """A SQL condition for the rows to keep."""
    shared: bool = False
    """In a batch, every group may see all of this dataset."""

    def conflicts(self) -> Iterator[Objection]:
        if len(origins := [key for key in ("path", "sql", "database") if getattr(self, key)]) > 1:
            yield Objection(
                (origins[1],), f"A dataset cannot have both `{origins[0]}` and `{origins[1]}`.", "Keep one."
            )
        if bool(self.database) != bool(self.query):
            yield Objection((), "`database` and `query` go together.", "Give both, or neither.")
        if self.expect.max_age is not None and not self.time:
            yield Objection(("expect", "max_age"), "`max_age` needs the rows' dates.", "Add `time: COLUMN`.")
        if self.header == NO_HEADER and not self.names:
            yield Objection(("header",), "A file without a header needs column names.", "Add `names: [first, second]`.")
        if self.names and self.header is None:
            remedy = "Add `header: false` if the file has none, or `header: 1` to replace the names on line 1."
            yield Objection(("names",), "`names` does not say whether the first line holds data.", remedy)
        for name, column in self.columns.items():
            for conflict in column.conflicts():
                yield Objection(("columns", name, *conflict.keys), conflict.message, conflict.remedy)
