"""What a spec says, apart from the options of each type of analysis."""

import codecs
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from reportgen.period import SQL_NAMES
from reportgen.spec.fields import Confidence, Distinct, Format, Line, Many, Name, Objection, Options, Seed
from reportgen.spec.placeholders import PERIOD_WORDS, placeholder_mistakes
from reportgen.spec.scheduling import Delivery, Schedule
from reportgen.spec.source import KeyPath, Source

if TYPE_CHECKING:
    from reportgen.table import Table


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


def _path(value: Any) -> Any:
    """Forward slashes work on every system, so a spec written on Windows runs anywhere."""
    if "\0" in str(value):
        raise ValueError("holds a null character")
    return str(value).replace("\\", "/") if isinstance(value, str | Path) else value


RelativePath = Annotated[str, BeforeValidator(_path), Field(min_length=1)]
Sql = Annotated[str, Field(min_length=1)]
Param = Annotated[
    str, BeforeValidator(lambda value: value if value is None or isinstance(value, Mapping | list) else str(value))
]
NO_HEADER = 0
MAX_REPORTS = 20_000


class ColumnOptions(Options):
    label: Line = ""
    unit: Line = ""
    type: Literal["number", "category", "date"] | None = None
    levels: Distinct[Name] = ()
    missing: Many[Line] = ()

    def conflicts(self) -> Iterator[Objection]:
        if self.levels and self.type not in (None, "category"):
            yield Objection(("levels",), f"A {self.type} column has no levels.", "Remove `levels` or `type`.")


class Stack(Options):
    columns: Annotated[Distinct[Name], Field(min_length=1)]
    names: Name = "name"
    values: Name = "value"


def _seconds(value: Any) -> float:
    match = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?(h|hours?|d|days?|w|weeks?)?", str(value).strip().lower())
    if not match:
        raise ValueError("must be a length of time, such as 36h, 7d or 2 weeks")
    return float(match[1]) * 3600 * {"h": 1, "d": 24, "w": 168}[(match[2] or "d")[0]]


def _share(value: Any) -> Any:
    return float(value[:-1]) / 100 if isinstance(value, str) and re.fullmatch(r"[0-9]+(\.[0-9]+)? ?%", value) else value


class Expect(Options):
    min_rows: Annotated[int, Field(ge=0)] = 0
    max_age: Annotated[float, BeforeValidator(_seconds)] | None = None
    max_missing: Annotated[float, Field(ge=0, le=1), BeforeValidator(_share)] | None = None


class Dataset(Options):
    path: RelativePath | None = None
    sql: Sql | None = None
    database: Annotated[str, Field(min_length=1)] | None = None
    query: Sql | None = None
    sheet: Name | None = None
    stack: Stack | None = None
    expect: Expect = Field(default_factory=Expect)
    delimiter: Annotated[str, AfterValidator(_delimiter)] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    header: Annotated[int, BeforeValidator(_header)] | None = None
    names: Distinct[Name] = ()
    date_format: str | None = None
    missing: Many[Line] = ()
    id: Distinct[Name] = ()
    time: Name | None = None
    window: Annotated[int, Field(ge=1, le=500)] = 1
    columns: dict[Name, ColumnOptions] = Field(default_factory=dict)
    derive: dict[Name, Sql] = Field(default_factory=dict)
    where: Sql | None = None
    shared: bool = False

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


class Output(Options):
    formats: Annotated[Distinct[Format], Field(min_length=1)] = ("html", "pdf")
    detail: Literal["full", "brief"] = "full"
    dir: RelativePath = "reports"
    paper: Annotated[
        Literal["A4", "letter"], BeforeValidator(lambda v: {"a4": "A4", "Letter": "letter"}.get(str(v), v))
    ] = "A4"


class Batch(Options):
    by: Distinct[Name] = ()
    each: dict[Name, dict[Name, Param] | None] = Field(default_factory=dict)
    skip_below: Annotated[int, Field(ge=0)] = 0

    @property
    def keys(self) -> tuple[str, ...]:
        """What a group's values are called in titles, results and `--only`."""
        return self.by or ("name",)

    def conflicts(self) -> Iterator[Objection]:
        if bool(self.by) == bool(self.each):
            yield Objection((), "A batch needs either `by` or `each`.", "Give exactly one of them.")
        if len(self.each) > MAX_REPORTS:
            yield Objection(("each",), f"A batch makes at most {MAX_REPORTS:,} reports.", "Split it.")


class Settings(Options):
    """The top level. Datasets and analyses are validated one by one, so that one's mistake hides no other's."""

    title: Line = ""
    subtitle: Line = ""
    author: Line = ""
    confidence: Confidence = 0.95
    seed: Seed = 0
    datasets: dict[Name, Any] = Field(default_factory=dict)
    analyses: dict[Name, Any] = Field(default_factory=dict)
    extends: RelativePath | None = None
    params: dict[Name, Param] = Field(default_factory=dict)
    batch: Batch | None = None
    output: Output = Field(default_factory=Output)
    schedule: Schedule | None = None
    deliver: Many[Delivery] = ()

    @property
    def sql_params(self) -> set[str]:
        return self.param_names | set(SQL_NAMES)

    @property
    def address_columns(self) -> list[str]:
        recipients = (recipient for each in self.deliver if each.email for recipient in each.email.to)
        return list(dict.fromkeys(each.column for each in recipients if each.column))

    @property
    def param_names(self) -> set[str]:
        """Those that every report has a value for."""
        entries = [set(entry or ()) for entry in self.batch.each.values()] if self.batch else []
        return set(self.params) | (set.intersection(*entries) if entries else set())

    def conflicts(self) -> Iterator[Objection]:
        for conflict in self.batch.conflicts() if self.batch else ():
            yield Objection(("batch", *conflict.keys), conflict.message, conflict.remedy)
        yield from self._delivery_conflicts()
        for name in self.param_names.intersection(SQL_NAMES):
            yield Objection(
                ("params", name), f"`{name}` is set by the period.", "Choose another name, or use --period."
            )
        known = {
            "params": self.param_names,
            "batch": set(self.batch.keys if self.batch else ()),
            "period": PERIOD_WORDS,
        }
        for key in ("title", "subtitle", "author"):
            for message, remedy in placeholder_mistakes(getattr(self, key), known):
                yield Objection((key,), message, remedy)

    def _delivery_conflicts(self) -> Iterator[Objection]:
        for index, each in enumerate(self.deliver):
            keys: KeyPath = ("deliver", index)
            yield from (Objection((*keys, *own.keys), own.message, own.remedy) for own in each.conflicts())
            for form in set(each.email.attach or () if each.email else ()) - {*self.output.formats, "json"}:
                yield Objection((*keys, "email", "attach"), f"No {form} is written.", "Add it to `output.formats`.")
            if each.email and not self.batch and any(recipient.column for recipient in each.email.to):
                yield Objection(
                    (*keys, "email", "to"), "Only a batch has addresses in a column.", "List the addresses."
                )


Need = Literal["number", "category", "any", "as written", "group"]
"""`any` is whatever the column is; `as written` is the same, except that a column of mixed content passes as text.
`group` is a category in which NA is a name."""


@dataclass(frozen=True)
class ColumnUse:
    name: str
    need: Need
    keys: KeyPath


class Analysis(Options):
    """What every type of analysis takes."""

    reads_data: ClassVar[bool] = True

    type: str
    title: Line = ""
    data: Name | None = None
    where: Sql | None = None
    scope: Literal["groups", "overview", "both"] = "groups"
    note: str = ""
    confidence: Confidence = 0.95
    seed: Seed = 0

    def uses(self, offered: Sequence[str]) -> list[ColumnUse]:
        """The columns that it reads. `offered` are the dataset's, for an analysis that takes all by default."""
        return []

    def objections(self, table: "Table") -> Iterator[Objection]:
        """Why it cannot be asked of these data at all."""
        return iter(())

    def quotes(self) -> set[str]:
        """The ids of the analyses whose results it needs."""
        return set()

    def companions(self) -> dict[str, "Analysis"]:
        """What it reads of further datasets, by the option that names each."""
        return {}

    def named(self, key: str, need: Need) -> list[ColumnUse]:
        """The use of the column or columns that an option names."""
        names = getattr(self, key) or ()
        if isinstance(names, str):
            return [ColumnUse(names, need, (key,))]
        return [ColumnUse(name, need, (key, index)) for index, name in enumerate(names)]


class AddressColumns(Analysis):
    columns: tuple[str, ...]

    def uses(self, offered: Sequence[str]) -> list[ColumnUse]:
        present = set(map(str.casefold, offered))
        return [ColumnUse(name, "category", (name,)) for name in self.columns if name.casefold() in present]


@dataclass(frozen=True)
class Spec:
    source: Source
    settings: Settings
    datasets: Mapping[str, Dataset]
    analyses: Mapping[str, Analysis]
    """In report order, each with its `data`, `confidence` and `seed` filled in."""

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def readers(self) -> dict[str, Analysis]:
        """The analyses, their companions, and whatever looks for the groups' addresses."""
        columns = tuple(self.settings.address_columns)
        addresses = {
            companion_key("", name): AddressColumns(type="addresses", data=name, columns=columns)
            for name, dataset in self.datasets.items()
            if columns and not dataset.shared and not dataset.sql
        }
        return (
            dict(self.analyses)
            | addresses
            | {
                companion_key(name, option): companion
                for name, analysis in self.analyses.items()
                for option, companion in analysis.companions().items()
            }
        )


def group_key(values: Mapping[str, str]) -> str:
    """Names a group in the history; empty for a single report or an overview."""
    return json.dumps(dict(values), ensure_ascii=False) if values else ""


def group_name(key: str) -> str:
    return ", ".join(json.loads(key or "{}").values())


def companion_key(analysis: str, option: str) -> str:
    """One that no analysis can have."""
    return f"{analysis}\n\n{option}"
