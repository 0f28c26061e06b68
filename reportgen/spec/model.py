"""A whole spec, and its top level."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from reportgen.core.period import SQL_NAMES
from reportgen.core.problems import quoted, suggestion
from reportgen.spec.analysis import AddressColumns, Analysis
from reportgen.spec.dataset import Dataset
from reportgen.spec.fields import Confidence, Distinct, Line, Many, Name, Objection, Options, Param, RelativePath, Seed
from reportgen.spec.output import Output
from reportgen.spec.placeholders import PERIOD_WORDS, placeholder_mistakes
from reportgen.spec.scheduling import Delivery, Schedule, Zone
from reportgen.spec.source import KeyPath, Source

MAX_REPORTS = 20_000


class Batch(Options):
    """A report for each group, and an overview."""

    by: Distinct[Name] = ()
    """Each combination of values in these columns gets a report."""
    each: dict[Name, dict[Name, Param] | None] = Field(default_factory=dict)
    """In place of `by`: each report's name, with its `params`."""
    skip_below: Annotated[int, Field(ge=0)] = 0
    """Groups with fewer rows are listed and get no report."""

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
    """The top level of a spec."""

    title: Line = ""
    """Left out, it is the file's name. It can quote `{{ batch.region }}`, `{{ params.year }}` and `{{ period.name
    }}`."""
    subtitle: Line = ""
    """Under the title, and can quote the same."""
    author: Line = ""
    """Beside the date."""
    confidence: Confidence = 0.95
    """The level of intervals. Tests use its complement."""
    seed: Seed = 0
    """For resampling."""
    timezone: Zone | None = None
    """Times with an offset are read on this zone's clocks. Left out, it is the schedule's, or else UTC."""
    # Datasets and analyses are validated one by one, so that one's mistake hides no other's.
    datasets: dict[Name, Any] = Field(default_factory=dict)
    """By name: a path, or the options of a dataset."""
    analyses: dict[Name, Any] = Field(default_factory=dict)
    """By id, in the report's order."""
    extends: RelativePath | None = None
    """A spec to merge underneath this one. An empty value here removes one of its entries."""
    params: dict[Name, Param] = Field(default_factory=dict)
    """Named values for SQL, titles and texts, which `--set` overrides."""
    batch: Batch | None = None
    """A report for each group, and an overview."""
    output: Output = Field(default_factory=Output)
    """Formats and appearance."""
    schedule: Schedule | None = None
    """When the report runs by itself."""
    deliver: Many[Delivery] = ()
    """Who is sent what."""

    @property
    def zone(self) -> str:
        return self.schedule.timezone if self.schedule else self.timezone or "UTC"

    @property
    def sql_params(self) -> set[str]:
        return self.param_names | set(SQL_NAMES)

    @property
    def address_columns(self) -> list[str]:
        recipients = (recipient for each in self.deliver if each.email for recipient in each.email.to)
        return list(dict.fromkeys(each.column for each in recipients if each.column))

    @property
    def own_params(self) -> set[str]:
        """Those that some report of `each` sets for itself."""
        return {name for entry in (self.batch.each.values() if self.batch else ()) for name in entry or ()}

    @property
    def param_names(self) -> set[str]:
        """Those that every report has a value for."""
        entries = [set(entry or ()) for entry in self.batch.each.values()] if self.batch else []
        return set(self.params) | (set.intersection(*entries) if entries else set())

    def conflicts(self) -> Iterator[Objection]:
        for conflict in self.batch.conflicts() if self.batch else ():
            yield Objection(("batch", *conflict.keys), conflict.message, conflict.remedy)
        yield from self._delivery_conflicts()
        yield from self._misspelt_params()
        if self.timezone not in (None, self.zone):
            message = f"The schedule's periods are in the time zone {self.zone}."
            yield Objection(("timezone",), message, "Move `timezone` into the `schedule`.")
        for name in self.param_names.intersection(SQL_NAMES):
            yield Objection(
                ("params", name), f"`{name}` is set by the period.", "Choose another name, or use --period."
            )
        known = {
            "params": self.param_names,
            "batch": set(self.batch.keys if self.batch else ()),
            "period": PERIOD_WORDS,
        }
        texts: dict[KeyPath, str] = {(key,): getattr(self, key) for key in ("title", "subtitle", "author")}
        texts["output", "theme", "footer"] = self.output.theme.footer
        for keys, text in texts.items():
            yield from (Objection(keys, *mistake) for mistake in placeholder_mistakes(text, known))

    def _misspelt_params(self) -> Iterator[Objection]:
        """The default would take its place, and with it perhaps another report's rows."""
        entries = self.batch.each if self.batch else {}
        texts = (
            repr((self.title, self.subtitle, self.author, self.output, self.datasets, self.analyses)) if entries else ""
        )
        used = {*self.params, *re.findall(r"(?:\$|params\W{1,3})(\w+)", texts)}
        for report, entry in entries.items():
            unset = sorted(self.params.keys() - set(entry or ()))
            for name in (name for name in entry or () if unset and name not in used):
                remedy = f"{suggestion(name, unset)} Otherwise declare it under `params`."
                yield Objection(("batch", "each", report, name), f"Nothing uses the parameter {quoted(name)}.", remedy)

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
    def sql_texts(self) -> set[str]:
        texts = (
            text
            for each in self.datasets.values()
            for text in (each.where, each.query, each.sql, *each.derive.values())
        )
        return set(filter(None, (*texts, *(each.where for each in self.analyses.values()))))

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
