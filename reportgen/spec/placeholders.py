"""`{{ batch.region }}`, `{{ params.year }}` and `{{ period.name }}` in a title. Any other braces are text."""

import re
from collections.abc import Collection, Iterator, Mapping

from reportgen.core.problems import quoted, suggestion

PERIOD_WORDS = {"name", "start", "last"}
_PLACEHOLDER = re.compile(r"""\{\{\s*(batch|params|period)(?:\.(\w+)|\[(["'])(.+?)\3\])\s*\}\}""")


def placeholder_mistakes(text: str, known: Mapping[str, Collection[str]]) -> Iterator[tuple[str, str]]:
    for match in _PLACEHOLDER.finditer(text):
        kind, name = match[1], match[2] or match[4]
        if name not in known[kind]:
            yield f"`{kind}` has no {quoted(name)}.", suggestion(name, sorted(known[kind])) or f"Add it under `{kind}`."
    if re.search(r"\{\{\s*(batch|params|period)\b", _PLACEHOLDER.sub("", text)):
        yield "A title can quote a value, but not calculate with it.", "Write it as in {{ batch.region }}."


def filled(text: str, values: Mapping[str, Mapping[str, str]]) -> str:
    return _PLACEHOLDER.sub(lambda match: values[match[1]].get(match[2] or match[4], match[0]), text)
