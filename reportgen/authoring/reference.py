"""The options of a spec as their models document them, for `help`, the schema and the manual."""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from reportgen.analyses.catalogue import OPTION_MODELS, loadable_models
from reportgen.core.problems import InputError, Problem, quoted, suggestion
from reportgen.spec.analysis import Analysis
from reportgen.spec.dataset import Dataset
from reportgen.spec.fields import Options
from reportgen.spec.model import Batch, Settings
from reportgen.spec.output import Output, ThemeOptions
from reportgen.spec.scheduling import Delivery, Schedule
from reportgen.spec.validation import models_in

_PARTS: dict[str, type[Options]] = {
    "spec": Settings,
    "dataset": Dataset,
    "batch": Batch,
    "output": Output,
    "theme": ThemeOptions,
    "schedule": Schedule,
    "deliver": Delivery,
    "analysis": Analysis,
}
_AS_IN_A_SPEC = {"datasets": "dataset", "analyses": "analysis"}
_WIDTH = 100


@cache
def descriptions(model: type[Options]) -> dict[str, str]:
    """The text under each field. pydantic can read it too, but would do so on every start."""
    found = {}
    for base in (base for base in reversed(model.__mro__) if issubclass(base, Options)):
        try:
            (definition,) = ast.parse(textwrap.dedent(inspect.getsource(base))).body
        except OSError:
            # Another package may come without its source.
            continue
        assert isinstance(definition, ast.ClassDef)
        for field, following in pairwise(definition.body):
            match field, following:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                    found[name] = " ".join(text.split())
    return {field.alias or name: field.description or found.get(name, "") for name, field in model.model_fields.items()}


@dataclass(frozen=True)
class Option:
    name: str
    meaning: str
    default: str


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for argument in get_args(annotation) for choice in _choices(argument)]


def _as_yaml(value: Any) -> str:
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_as_yaml, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    return "" if field.default_factory or field.default in (None, "", ()) else _as_yaml(field.default)


def options_of(model: type[Options], prefix: str = "") -> Iterator[Option]:
    """With those of the parts that have no topic of their own."""
    shared = Analysis.model_fields if issubclass(model, Analysis) and model is not Analysis else {}
    for name, field in (
        (field.alias or name, field) for name, field in model.model_fields.items() if name not in shared
    ):
        choices = " or ".join(f"`{choice}`" for choice in _choices(field.annotation))
        choices = choices.replace(" or ", ", ", choices.count(" or ") - 1)
        default = "" if model is Analysis and name in Settings.model_fields else _default(field)
        yield Option(prefix + name, f"{choices + '. ' if choices else ''}{descriptions(model)[name]}", default)
        for inner in (each for each in models_in(field.annotation) if each not in _PARTS.values()):
            yield from options_of(inner, f"{prefix}{name}.{'NAME.' * (get_origin(field.annotation) is dict)}")


def topics() -> dict[str, type[Options]]:
    return {**_PARTS, **loadable_models()[0]}


def _summary(model: type[Options]) -> str:
    return " ".join((model.__doc__ or "").split())


def example_of(kind: str) -> str:
    return f"{{type: {', '.join(filter(None, (kind, OPTION_MODELS[kind].example)))}}}"


def help_text(topic: str | None) -> str:
    known = topics()
    if topic is None:
        lines = [f"  {name:13}{_summary(model)}" for name, model in known.items()]
        parts, types = lines[: len(_PARTS)], lines[len(_PARTS) :]
        return "\n".join(
            [
                "Parts of a spec:",
                *parts,
                "",
                "Types of analysis:",
                *types,
                "",
                "For the options of one: reportgen help NAME",
            ]
        )
    topic = topic if topic in OPTION_MODELS else topic.lower().replace("-", "_")
    if not (model := known.get(topic := _AS_IN_A_SPEC.get(topic, topic))):
        raise InputError(Problem(f"There is no help on {quoted(topic)}.", suggestion(topic, known)))
    options = list(options_of(model))
    lines, indent = [f"{topic}: {_summary(model)}", ""], max((len(each.name) for each in options), default=0) + 4
    for each in options:
        default = " Required." if each.default == "required" else f" Default: {each.default}." if each.default else ""
        lines += textwrap.wrap(
            each.meaning + default or "-",
            _WIDTH,
            initial_indent=f"  {each.name}".ljust(indent),
            subsequent_indent=" " * indent,
        )
    if topic in OPTION_MODELS:
        lines += [
            "",
            "It also takes what `reportgen help analysis` lists. For example:",
            "",
            "  analyses:",
            f"    first: {example_of(topic)}",
        ]
    return "\n".join(lines)


def manual_page() -> str:
    lines = [
        "# Options",
        "",
        "This page is the output of `reportgen help --markdown`. The examples fit `configs/data/motors.csv`.",
    ]
    for topic, model in topics().items():
        example = f" For example, `{example_of(topic)}`." if topic in OPTION_MODELS else ""
        lines += ["", f"## {topic}", "", _summary(model) + example, "", "| Key | Meaning | Default |", "|---|---|---|"]
        for each in options_of(model):
            meaning = each.meaning.replace("|", "\\|")
            default = each.default if each.default in ("", "required") else f"`{each.default}`"
            lines.append(f"| `{each.name}` | {meaning} | {default} |")
    return "\n".join(lines)
