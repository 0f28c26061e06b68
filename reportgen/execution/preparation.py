"""From specs to planners and places for their files, or else to every reason why not."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

from reportgen.analyses.catalogue import OPTION_MODELS
from reportgen.core.period import Period
from reportgen.core.problems import InputError, Problem, quoted, suggestion
from reportgen.data.loading import load_data
from reportgen.data.names import folded, tidy
from reportgen.execution.cache import Cache
from reportgen.execution.files import ENDINGS
from reportgen.execution.ownership import in_the_way
from reportgen.plan.arrivals import Earlier
from reportgen.plan.grouping import Group
from reportgen.plan.planner import Planner
from reportgen.plan.themes import read_theme
from reportgen.spec.assembly import assemble
from reportgen.spec.fields import Format
from reportgen.spec.locating import SpecLike, clashes, find_sources, located, matching_files
from reportgen.spec.model import Spec
from reportgen.spec.source import Source


@dataclass(frozen=True)
class Request:
    """What a call adds to its specs."""

    out: Path | None = None
    formats: tuple[Format, ...] | None = None
    params: Mapping[str, str] = field(default_factory=dict)
    only: Mapping[str, Sequence[str]] = field(default_factory=dict)
    frames: Mapping[str, Any] = field(default_factory=dict)
    cache: bool = True
    every_group: bool = False
    """Whether a problem in some groups makes the spec unusable, and not only one in all of them."""
    period: Period | None = None
    earlier: Callable[[Source, Period], Earlier] | None = None
    """Looks up what was reported before the period."""


@dataclass(frozen=True)
class Prepared:
    spec: Spec
    planner: Planner
    folder: Path
    request: Request

    @property
    def group_folder(self) -> Path:
        return self.folder / self.spec.name

    def files(self, group: Group) -> dict[str, Path]:
        stem = self.group_folder / group.file if group.values else self.group_folder
        return {form: Path(f"{stem}.{ENDINGS.get(form, form)}") for form in (*self.planner.formats, "json")}

    def is_selected(self, group: Group) -> bool:
        values = {folded(key): value for key, value in group.values.items()}
        wanted = ((values.get(folded(key)), texts) for key, texts in self.request.only.items())
        return all(value is None or value in map(tidy, texts) for value, texts in wanted)

    @cached_property
    def reported(self) -> list[Group]:
        """The groups that are large enough to have a report; without a batch, the one that is all the data."""
        planner = self.planner
        return [each for each in planner.groups if not planner.is_too_small(each)] if planner.batch else [planner.whole]

    def files_in_the_way(self) -> list[Problem]:
        groups = [*filter(self.is_selected, self.reported), *[self.planner.whole] * bool(self.planner.batch)]
        return list(in_the_way(path for group in groups for path in self.files(group).values()))

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.spec.source.state if self.request.cache else None)


def prepare(spec: SpecLike, request: Request) -> Prepared:
    return prepare_all([spec], request)[0]


def prepare_all(specs: Sequence[SpecLike], request: Request) -> list[Prepared]:
    """A path may be a folder of specs. One unusable spec stops them all, before anything is written."""
    problems: list[Problem] = []
    prepared: list[Prepared] = []
    for source in find_sources(specs, problems):
        try:
            found = prepare_source(source, request)
        except InputError as error:
            problems += sorted(
                error.problems, key=lambda each: (each.file != str(source.path), each.file, each.line or 0)
            )
            continue
        prepared.append(found)
    problems += clashes([(each.spec.source, each.folder) for each in prepared]).values()
    if problems := problems or list(_unmatched(prepared, request)):
        raise InputError(*problems)
    return prepared


def prepare_source(source: Source, request: Request) -> Prepared:
    spec, problems = assemble(source, OPTION_MODELS, request.frames)
    settings = spec.settings
    declared = {*settings.params, *settings.own_params}
    overrides = {name: value for name, value in request.params.items() if name in declared}
    loaded = load_data(spec, request.frames, {**settings.params, **overrides}, request.period)
    problems += loaded.problems
    theme = read_theme(spec, problems)
    try:
        formats, period = settings.output.formats if request.formats is None else request.formats, request.period
        planner = Planner(
            spec,
            loaded,
            overrides,
            formats,
            theme,
            request.earlier(source, period) if request.earlier and period else {},
        )
        prepared = Prepared(spec, planner, _folder(spec, request, bool(overrides)), request)
        problems += _objections(prepared)
    except InputError as error:
        raise InputError(*problems, *error.problems) from None
    if problems := problems + list(_overwritten_inputs(prepared)):
        raise InputError(*problems)
    return prepared


def _folder(spec: Spec, request: Request, has_overrides: bool) -> Path:
    """A trial of a period must not replace the files that were delivered for it, or that wait to be."""
    usual = located(spec.source.folder, spec.settings.output.dir)
    folder = request.out or usual
    if not request.period:
        return folder
    replaced = (spec.datasets.get(name) for name in request.frames)
    is_trial = has_overrides or any(each and (each.path or each.database or each.sql) for each in replaced)
    is_apart = is_trial and spec.source.path and folder.resolve() == usual.resolve()
    return folder / (f"{request.period.name}-trial" if is_apart else request.period.name)


def _objections(prepared: Prepared) -> list[Problem]:
    """One that only some groups raise costs only those groups their analysis."""
    planner = prepared.planner
    problems = [*planner.objections(planner.whole), *planner.unknown_address_columns()]
    everywhere: dict[int | None, Problem] | None = None
    for group in prepared.reported if planner.batch else ():
        found = {
            each.line: replace(each, message=f"For {quoted(group.name)}: {each.message}")
            for each in planner.objections(group)
        }
        if prepared.request.every_group:
            problems += found.values()
        elif not (
            everywhere := found
            if everywhere is None
            else {line: each for line, each in everywhere.items() if line in found}
        ):
            break
    return problems + list((everywhere or {}).values())


def _overwritten_inputs(prepared: Prepared) -> Iterator[Problem]:
    spec = prepared.spec
    inputs = [
        path for each in spec.datasets.values() if each.path for path in matching_files(spec.source.folder, each.path)
    ]
    resolved = {path.resolve() for path in (*inputs, spec.source.path, *spec.source.bases) if path}
    names = {path.name for path in resolved}
    for group in (prepared.planner.whole, *prepared.planner.groups):
        for file in prepared.files(group).values():
            if file.name in names and file.resolve() in resolved:
                yield Problem("The report would overwrite its own input.", "Choose another folder.", str(file))


def _unmatched(prepared: list[Prepared], request: Request) -> Iterator[Problem]:
    """A parameter or group that the call names, but no spec has."""
    groups = [group for each in prepared for group in (each.planner.whole, *each.planner.groups)]
    params = sorted({name for group in groups for name in group.params})
    for name in sorted(request.params.keys() - set(params)):
        yield Problem(
            f"There is no parameter {quoted(name)}.", suggestion(name, params) or "Declare it under `params`."
        )
    keys = sorted({key for group in groups for key in group.values})
    for key, wanted in request.only.items():
        values = dict.fromkeys(
            value for group in groups for own, value in group.values.items() if folded(own) == folded(key)
        )
        if not values:
            yield Problem(f"No batch is split by {quoted(key)}.", suggestion(key, keys) or "Add a `batch` to the spec.")
        for value in (value for value in wanted if values and tidy(value) not in values):
            yield Problem(f"No group has {quoted(value)} as its {quoted(key)}.", suggestion(value, values))


def parse_period(name: str | None) -> Period | None:
    try:
        return None if name is None else Period.named(name)
    except ValueError:
        remedy = "Write it as in 2026-04-07, 2026-W14, 2026-04, 2026-Q2 or 2026."
        raise InputError(Problem(f"There is no period {quoted(name)}.", remedy)) from None


def parse_formats(formats: str | Sequence[str] | None) -> tuple[Format, ...] | None:
    """The results file is always written, so `json` asks for nothing more."""
    if formats is None:
        return None
    names = [name.strip().lower() for name in (formats.split(",") if isinstance(formats, str) else formats)]
    known: tuple[Format, ...] = get_args(Format)
    if unknown := [name for name in names if name not in (*known, "json")]:
        raise InputError(*(Problem(f"Unknown format {quoted(name)}.", suggestion(name, known)) for name in unknown))
    return tuple(name for name in known if name in names)
