"""A spec's text as nested plain values, with the line that each came from."""

import os
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from reportgen.encoding import detect_encoding
from reportgen.problems import InputError, Problem, quoted

MAX_BYTES = 1_000_000
MAX_VALUES = 100_000
MAX_DEPTH = 30

KeyPath = tuple[str | int, ...]


@dataclass(frozen=True)
class Source:
    content: Mapping[str, Any]
    path: Path | None = None
    """None for a spec given as a dict."""
    places: Mapping[KeyPath, tuple[str, int]] = field(default_factory=dict)
    """The file and line of each key."""
    problems: tuple[Problem, ...] = ()
    bases: tuple[Path, ...] = ()
    """The specs that it extends."""

    @property
    def folder(self) -> Path:
        return self.path.parent if self.path else Path()

    @property
    def name(self) -> str:
        return self.path.stem if self.path else "report"

    @property
    def state(self) -> Path | None:
        """Where the cache and the history are kept. A dict has no folder of its own for them."""
        chosen = os.environ.get("REPORTGEN_STATE")
        return Path(chosen) if chosen else self.path and self.folder / ".reportgen"

    def problem(self, keys: KeyPath, message: str, remedy: str = "") -> Problem:
        """Placed at the deepest of these keys that the spec has."""
        if self.path is None:
            return Problem(message, remedy, ".".join(map(str, ("spec", *keys))))
        known = next(keys[:length] for length in range(len(keys), -1, -1) if keys[:length] in self.places)
        return Problem(message, remedy, *self.places[known])


def read_source(path: Path) -> Source:
    """Every scalar stays text, so that the schema and not YAML decides what `NO` or `010` is."""
    root = _compose(_read_text(path), str(path))
    if not isinstance(root, yaml.MappingNode):
        remedy = "A spec has the keys `datasets:` and `analyses:`, each at the start of a line."
        raise InputError(Problem("This is not a report spec." if root else "The spec is empty.", remedy, str(path), 1))
    walk = _Walk(str(path))
    content = walk.value(root, ())
    return Source(content, path, {keys: (str(path), line) for keys, line in walk.lines.items()}, tuple(walk.problems))


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(Problem(f"Cannot read the spec: {error.strerror}.", "Check the path.", str(path))) from None
    if len(content) > MAX_BYTES:
        raise InputError(Problem(f"The spec is larger than {MAX_BYTES:,} bytes.", "Split it into several.", str(path)))
    if not (encoding := detect_encoding(content)):
        raise InputError(Problem("The spec is not text.", "Save it as plain text in UTF-8.", str(path)))
    return unicodedata.normalize("NFC", content.decode(encoding, errors="replace"))


def _compose(text: str, file: str) -> yaml.Node | None:
    try:
        # The C parser recurses without limit, so nesting is measured on the event stream first.
        loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        depth = 0
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise _too_deep(file, event.start_mark.line + 1 if event.start_mark else 1)
        return yaml.compose(text, loader)
    except yaml.MarkedYAMLError as error:
        raise InputError(_syntax_problem(error, text, file)) from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise InputError(Problem("The spec holds a control character.", "Delete it.", file, line)) from None


def _syntax_problem(error: yaml.MarkedYAMLError, text: str, file: str) -> Problem:
    unclosed = any(word in (error.context or "") for word in ("flow", "quoted", "simple key"))
    mark = error.context_mark if unclosed else error.problem_mark
    number = mark.line if mark else 0
    line = "".join(text.splitlines()[number : number + 1])
    if line.lstrip(" ").startswith(("\t", "\u00a0")):
        remedy = "Indent with ordinary spaces; this line has a tab or a no-break space."
    elif ":\u00a0" in text:
        remedy = "A no-break space follows a colon on or above this line; use an ordinary space."
    elif "\\" in line and '"' in line:
        remedy = "Inside double quotes a backslash is special: use single quotes or forward slashes."
    else:
        remedy = "Check the indentation, brackets and quotes, and put quotes around text that holds ': ' or '{'."
    return Problem(f"This is not valid YAML: {error.problem}.", remedy, file, number + 1)


def _too_deep(file: str, line: int) -> InputError:
    return InputError(Problem(f"The spec is nested more than {MAX_DEPTH} deep.", "Flatten it.", file, line))


class _Walk:
    def __init__(self, file: str) -> None:
        self.file = file
        self.lines: dict[KeyPath, int] = {(): 1}
        self.problems: list[Problem] = []
        self._count = 0

    def value(self, node: yaml.Node, keys: KeyPath) -> Any:
        # Aliases can make a short text unfold without end.
        self._count += 1
        if self._count > MAX_VALUES:
            message = f"The spec unfolds to more than {MAX_VALUES:,} values."
            raise InputError(Problem(message, "Use fewer aliases.", self.file, node.start_mark.line + 1))
        if len(keys) > MAX_DEPTH:
            raise _too_deep(self.file, node.start_mark.line + 1)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, keys, 0)
        if isinstance(node, yaml.SequenceNode):
            self.lines.update({(*keys, index): item.start_mark.line + 1 for index, item in enumerate(node.value)})
            return [self.value(item, (*keys, index)) for index, item in enumerate(node.value)]
        return None if node.tag.endswith(":null") and isinstance(keys[-1], str) else node.value

    def _mapping(self, node: yaml.MappingNode, keys: KeyPath, merges: int) -> dict[str, Any]:
        if merges > MAX_DEPTH:
            raise _too_deep(self.file, node.start_mark.line + 1)
        found: dict[str, Any] = {}
        own: dict[str, int] = {}
        for key, value in sorted(node.value, key=lambda entry: not entry[0].tag.endswith(":merge")):
            line = key.start_mark.line + 1
            merged = value.value if isinstance(value, yaml.SequenceNode) else [value]
            if key.tag.endswith(":merge") and all(isinstance(base, yaml.MappingNode) for base in merged):
                for base in reversed(merged):
                    self.value(key, (*keys, "<<"))
                    found.update(self._mapping(base, keys, merges + 1))
            elif not isinstance(key, yaml.ScalarNode):
                remedy = "Put quotes around text that starts with '{{'."
                self.problems.append(Problem("A key must be a plain name.", remedy, self.file, line))
            elif key.value in own:
                message = f"The key {quoted(key.value)} is repeated; it is also on line {own[key.value]}."
                self.problems.append(Problem(message, "Keep one of them.", self.file, line))
            else:
                own[key.value] = self.lines[(*keys, key.value)] = line
                found[key.value] = self.value(value, (*keys, key.value))
        return found
