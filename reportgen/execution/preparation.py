"""From a spec to a plan and a place for its files, or else to every reason why not."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from reportgen.analyses.catalogue import OPTION_MODELS
from reportgen.data.loading import load_data, source_path
from reportgen.plan.tasks import Plan, make_plan
from reportgen.problems import InputError, Problem, quoted, suggestion
from reportgen.spec.assembly import assemble
from reportgen.spec.model import Format, Spec
from reportgen.spec.source import Source, read_source

SpecLike = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Prepared:
    spec: Spec
    plan: Plan
    folder: Path

    @property
    def files(self) -> dict[str, Path]:
        return {form: self.folder / f"{self.plan.name}.{form}" for form in (*self.plan.formats, "json")}


def prepare(
    spec: SpecLike, frames: Mapping[str, Any], out: Path | None = None, formats: tuple[Format, ...] | None = None
) -> Prepared:
    source = Source(spec) if isinstance(spec, Mapping) else read_source(Path(spec))
    assembled, problems = assemble(source, OPTION_MODELS, frames)
    loaded = load_data(assembled, frames)
    if problems := problems + loaded.problems:
        own_file = str(source.path)
        raise InputError(*sorted(problems, key=lambda each: (each.file != own_file, each.file, each.line or 0)))
    folder = out or source.folder / Path(assembled.settings.output.dir).expanduser()
    prepared = Prepared(assembled, make_plan(assembled, loaded, formats), folder)
    _refuse_to_overwrite_inputs(prepared)
    return prepared


def _refuse_to_overwrite_inputs(prepared: Prepared) -> None:
    spec = prepared.spec
    inputs = [source_path(spec, name) for name, dataset in spec.datasets.items() if dataset.path]
    resolved = {path.resolve() for path in (*inputs, spec.source.path) if path}
    for file in prepared.files.values():
        if file.resolve() in resolved:
            raise InputError(Problem("The report would overwrite its own input.", "Choose another folder.", str(file)))


def prepare_all(
    places: Sequence[Path], out: Path | None = None, formats: tuple[Format, ...] | None = None
) -> list[Prepared]:
    """Each place is a spec or a folder of them. One unusable spec stops them all, before anything is written."""
    prepared: dict[Path, Prepared] = {}
    problems: list[Problem] = []
    for path in _specs_in(places, problems):
        try:
            found = prepare(path, {}, out, formats)
        except InputError as error:
            problems += error.problems
            continue
        other = prepared.setdefault(Path(str(found.files["json"].resolve()).casefold()), found)
        if other is not found:
            message = f"Its report would overwrite that of {other.spec.source.path}."
            problems.append(Problem(message, "Rename one of the specs.", str(path)))
    if problems:
        raise InputError(*problems)
    return list(prepared.values())


def _specs_in(places: Sequence[Path], problems: list[Problem]) -> list[Path]:
    specs = []
    for place in places:
        found = [place]
        if place.is_dir():
            found = sorted(path for path in place.glob("[!.]*") if path.suffix.lower() in (".yaml", ".yml"))
        if not found:
            problems.append(Problem("This folder holds no specs.", "A spec's name ends in .yaml.", str(place)))
        specs += found
    return list({path.resolve(): path for path in specs}.values())


def parse_formats(formats: str | Sequence[str] | None) -> tuple[Format, ...] | None:
    """The results file is always written, so `json` asks for nothing more."""
    if formats is None:
        return None
    names = [name.strip().lower() for name in (formats.split(",") if isinstance(formats, str) else formats)]
    known: tuple[Format, ...] = get_args(Format)
    if unknown := [name for name in names if name not in (*known, "json")]:
        raise InputError(*(Problem(f"Unknown format {quoted(name)}.", suggestion(name, known)) for name in unknown))
    return tuple(name for name in known if name in names)
