"""Holds one part of a spec against its model, and words what pydantic finds."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from reportgen.core.problems import Problem, nearest, quoted, suggestion
from reportgen.spec.fields import Options
from reportgen.spec.source import KeyPath, Source

Model = TypeVar("Model", bound=Options)

_EXPECTED = {
    "float": "a number",
    "finite": "a number",
    "int": "a whole number",
    "bool": "true or false",
    "string": "a single name or text",
    "dict": "a set of `key: value` entries",
    "model": "a set of `key: value` entries",
}
_REMEDIES = {
    "string_type": "Put quotes around text that holds ': ' or starts with a bracket.",
    "float_parsing": "Write it as in 0.95 or -1500, with no comma, unit or percent sign.",
    "int_parsing": "Write it as in 1500, with digits only.",
}
_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}


def validate(model: type[Model], content: Any, source: Source, keys: KeyPath) -> tuple[Model | None, list[Problem]]:
    """The problems, and as much of the options as can still be checked further.

    A misspelt key is read as the nearest valid one and a bad value is left out, so that later stages can add their
    problems to the same list without echoing these.
    """
    problems: list[Problem] = []
    content = _respelt(model, content, source, keys, problems)
    try:
        options = model.model_validate(content)
    except ValidationError as error:
        errors = error.errors(include_url=False)
        problems += [source.problem((*keys, *details["loc"]), *_worded(details, keys)) for details in errors]
        if not isinstance(content, Mapping):
            return None, problems
        faulty = {details["loc"][0] for details in errors if details["loc"]}
        try:
            return model.model_validate({key: content[key] for key in content if key not in faulty}), problems
        except ValidationError:
            return None, problems
    problems += [source.problem((*keys, *each.keys), each.message, each.remedy) for each in options.conflicts()]
    return options, problems


def _respelt(model: type[Options], content: Any, source: Source, keys: KeyPath, problems: list[Problem]) -> Any:
    if not isinstance(content, Mapping):
        return content
    respelt, fields = {}, {field.alias or name: field for name, field in model.model_fields.items()}
    for written, value in content.items():
        key = str(written)
        if key not in fields:
            remedy = suggestion(key, fields)
            if ":" in key:
                remedy = "Put a space after the colon."
            problems.append(source.problem((*keys, key), f"Unknown key {quoted(key)}.", remedy))
            key = nearest(key, fields) or ""
            if not key or key in content:
                continue
        annotation, inner_keys = fields[key].annotation, (*keys, written)
        for inner in models_in(annotation):
            if dict in (getattr(annotation, "__origin__", None), annotation) and isinstance(value, Mapping):
                value = {
                    name: _respelt(inner, entry or {}, source, (*inner_keys, name), problems)
                    for name, entry in value.items()
                }
            elif isinstance(value, list):
                value = [
                    _respelt(inner, entry, source, (*inner_keys, place), problems) for place, entry in enumerate(value)
                ]
            else:
                value = _respelt(inner, value, source, inner_keys, problems)
        respelt[key] = value
    return respelt


def models_in(annotation: Any) -> Iterator[type[Options]]:
    if isinstance(annotation, type) and issubclass(annotation, Options):
        yield annotation
    for argument in get_args(annotation):
        yield from models_in(argument)


def _worded(details: ErrorDetails, keys: KeyPath) -> tuple[str, str]:
    kind, given, context = details["type"], details["input"], details.get("ctx", {})
    key = next((part for part in reversed((*keys, *details["loc"])) if isinstance(part, str)), "spec")
    shown = "a list" if isinstance(given, list) else "a set of entries" if isinstance(given, dict) else quoted(given)
    if kind == "missing":
        return f"`{key}` is required here.", f"Add `{key}:` with its value."
    if kind == "value_error":
        return f"`{key}` {context['error']}.", ""
    if kind == "literal_error":
        choices = context["expected"].replace(" or ", ", ")[1:-1].split("', '")
        is_list = "," in str(given) and {each.strip() for each in str(given).split(",")} <= set(choices)
        remedy = "Give one of them or, where a list is allowed, put brackets around it."
        return f"`{key}` cannot be {shown}.", remedy if is_list else suggestion(str(given), choices)
    if kind.endswith("too_short"):
        return f"`{key}` is empty.", "Give it a value."
    if bound := next((name for name in _BOUNDS if name in context), None):
        remedy = "Write it as a share, such as 0.95." if key == "confidence" else "Change the value."
        return f"`{key}` must be {_BOUNDS[bound]} {context[bound]:,}, not {shown}.", remedy
    if expected := _EXPECTED.get(kind.split("_")[0]):
        remedy = _REMEDIES.get(kind, "Change the value.")
        return f"`{key}` must be {expected}, not {'empty' if given is None else shown}.", remedy
    return f"`{key}`: {details['msg']}.", "Change the value."
