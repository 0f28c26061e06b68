"""Writes a first spec for a data file."""

import json
import os
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from reportgen.authoring.schema import json_schema
from reportgen.authoring.suggestions import Suggestion, outcome_of, suggest
from reportgen.authoring.survey import Survey, survey
from reportgen.core.problems import InputError, Problem, listed
from reportgen.spec.source import relative_path

SCHEMA_FILE = "reportgen.schema.json"
_WIDTH = 110
_MOST_NAMED = 5
_UNIT = re.compile(
    r"(.+?) ?[(\[]([%‰]|°[CF]?|[kcmµn]?[mgsl][²³23]?|h|min|t|lbs?|ft|in|mph|mpg|k?Wh?"
    r"|[€$£]|EUR|USD|GBP|years|days|\w{1,3}/\w{1,3}[²³]?)[)\]]"
)
_REASONS = {
    "header": "The file has no header. Give the columns real names, here and below.",
    "missing": "This looks like a code for no value.",
    "where": "These look like totals, and not rows of their own.",
    "id": "How the report names a row.",
    "time": "The rows' order in time.",
}


def _comment(text: str, indent: int) -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent=f"{' ' * indent}# ", subsequent_indent=f"{' ' * indent}# ")


def _scalar(value: Any) -> str:
    """Written inside a list, so that it is quoted enough to stand in one."""
    text = yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, width=10**9, sort_keys=False)
    return text.strip()[1:-1]


def _entry(key: str, value: Any, indent: int) -> list[str]:
    """A long list breaks between its items."""
    start = f"{' ' * indent}{_scalar(key)}:"
    if not isinstance(value, list):
        return [f"{start} {_scalar(value)}"]
    first, *rest = map(_scalar, value)
    lines = [f"{start} [{first}"]
    for item in rest:
        if len(lines[-1]) + len(item) + 3 > _WIDTH:
            lines[-1] += ","
            lines.append(f"{' ' * len(start)}  {item}")
        else:
            lines[-1] += f", {item}"
    return [*lines[:-1], f"{lines[-1]}]"]


def _dataset(found: Survey, path: str, used: set[str]) -> Iterator[str]:
    options = found.options | {"path": path, "id": found.id, "time": found.time}
    for key, value in ((key, value) for key, value in options.items() if value is not None):
        yield from _comment(_REASONS.get(key, "") if key != "header" or value is False else "", 4)
        # In YAML's quotes, each of SQL's own would have to be doubled.
        yield from ("    where: >-", f"      {value}") if key == "where" else _entry(key, value, 4)
    units = {
        name: {"label": match[1], "unit": match[2]}
        for name in found.columns
        if name in used and (match := _UNIT.fullmatch(name))
    }
    labels = [each["label"] for each in units.values()]
    units = {name: each for name, each in units.items() if labels.count(each["label"]) == 1}
    if units:
        yield "    columns:"
        yield from (line for name, each in units.items() for line in _entry(name, each, 6))
    else:
        yield from _comment("Labels and units make the sentences read well:", 4)
        example = (found.of_kind("number") or list(found.columns))[0]
        yield f"    # columns: {{{_scalar(example)}: {{label: its name in words, unit: kg}}}}"


def _text(found: Survey, suggestions: list[Suggestion], name: str, path: str, y: str | None) -> str:
    values = (value for each in suggestions for value in each.options.values())
    used = {name for value in values for name in (value if isinstance(value, list) else [value])}
    title = re.sub(r"[-_\s]+|(?<=[a-z]{2})(?=[A-Z])", " ", name).replace("{{", "{ {")
    lines = [
        f"# yaml-language-server: $schema={SCHEMA_FILE}",
        "# A first draft. `reportgen help` lists what else a spec can say.",
    ]
    lines += [
        *_entry("title", title[:1].upper() + title[1:], 0),
        "",
        "datasets:",
        "  data:",
        *_dataset(found, path, used),
        "",
    ]
    left_out = found.skipped | {"for brevity": [name for name in found.columns if name not in used]}
    for reason, names in ((reason, names) for reason, names in left_out.items() if names):
        lines += _comment(f"Left out {'as ' * (reason != 'for brevity')}{reason}: {listed(names, _MOST_NAMED)}", 0)
    for problem in found.unreadable[:_MOST_NAMED]:
        lines += _comment(f"{problem.message} {problem.remedy}", 0)
    lines.append("analyses:")
    for each in suggestions:
        lines += [
            *_comment(each.comment, 2),
            f"  {each.name}:",
            *(line for option in each.options.items() for line in _entry(*option, 4)),
        ]
    if y is None and len(found.columns) > 1:
        lines += _comment("To model an outcome, draft again with --y COLUMN, or add one such as:", 2)
        lines.append("  # model: {type: regression, y: OUTCOME, x: [FIRST, SECOND]}")
    return "\n".join([*lines, "", "output:", "  formats: [html, pdf]  # also docx, xlsx and svg", ""])


def write_draft(data: Path, y: str | None, out: Path | None, sheet: str | None = None) -> tuple[Path, list[Problem]]:
    """With the schema beside it, unless one is there; it overwrites nothing. Also says why columns are unreadable."""
    name = re.sub(r"[*?]", "", Path(data.name.removesuffix(".gz")).stem).strip(" -_.") or "report"
    spec = out or Path(f"{name}.yaml")
    if spec.is_dir() and out:
        spec /= f"{name}.yaml"
    if os.path.lexists(spec):
        raise InputError(
            Problem("This file exists already.", "Move it away, or choose another name with --out.", str(spec))
        )
    found = survey(data, y, sheet)
    y = outcome_of(found, y)
    path = (
        data
        if data.is_absolute() and not data.is_relative_to(spec.absolute().parent)
        else relative_path(data, spec.parent)
    )
    text = _text(found, list(suggest(found, y)), name, Path(path).as_posix(), y)
    try:
        spec.parent.mkdir(parents=True, exist_ok=True)
        with spec.open("x", encoding="utf-8") as file:
            file.write(text)
        if not os.path.lexists(schema := spec.with_name(SCHEMA_FILE)):
            schema.write_text(json.dumps(json_schema(), indent=1) + "\n", encoding="utf-8")
    except OSError as error:
        raise InputError(
            Problem(f"Cannot write here: {error.strerror}.", "Choose another place with --out.", str(spec))
        ) from None
    return spec, found.unreadable
