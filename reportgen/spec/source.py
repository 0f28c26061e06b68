"""A spec's text as nested plain values, with the line that each came from."""

import os
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from reportgen.core.encoding import detect_encoding
from reportgen.core.problems import InputError, Problem, quoted

MAX_BYTES = 1_000_000
MAX_VALUES = 100_000
MAX_DEPTH = 30
_PLAIN_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "seq", "map")}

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


def relative_path(path: Path, start: Path) -> str:
    """With forward slashes. Between two drives of Windows there is none, and then it is the whole path."""
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:
        return path.absolute().as_posix()


def read_source(path: Path) -> Source:
    """Every scalar stays text, so that the schema and not YAML decides what `NO` or `010` is."""
    root = _compose(text := read_text(path), str(path))
    if not isinstance(root, yaml.MappingNode):
        remedy = "A spec has the keys `datasets:` and `analyses:`, each at the start of a line."
        raise InputError(Problem("This is not a report spec." if root else "The spec is empty.", remedy, str(path), 1))
    walk = _Walk(str(path), text)
    content = walk.value(root, ())
    return Source(content, path, {keys: (str(path), line) for keys, line in walk.lines.items()}, tuple(walk.problems))


def read_text(path: Path) -> str:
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
            line = event.start_mark.line + 1 if event.start_mark else 1
            if depth > MAX_DEPTH:
                raise _too_deep(file, line)
            # Left to YAML, `where: ! (x > 2)` would lose its first word and keep the opposite rows.
            if (tag := getattr(event, "tag", None)) and tag not in _PLAIN_TAGS:
                message = "YAML takes a value that starts with '!' for a tag, and a spec has none."
                raise InputError(Problem(message, "Put quotes around the value. In SQL, write NOT.", file, line))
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
    elif line.startswith("```"):
        remedy = "Delete the lines of backticks, which were copied with the spec."
    elif line.startswith("---"):
        remedy = "A file holds one spec. Delete this line, or move what follows it to a file of its own."
    elif ":\u00a0" in text:
        remedy = "A no-break space follows a colon on or above this line; use an ordinary space."
    elif "\\" in line and '"' in line:
        remedy = "Inside double quotes a backslash is special: use single quotes or forward slashes."
    elif special := re.search(r"(?:: |\[|, )([%*@`])", line):
        remedy = f"Put quotes around a value that starts with {quoted(special[1])}."
    elif re.search(r""": "[^"]*" *[^\s,#}\]]""", line):
        remedy = "A value that starts with a quote ends at the next one. Put brackets ( ) around SQL, or quote it all."
    else:
        remedy = "Check the indentation, brackets and quotes, and put quotes around text that holds ': ' or '{'."
    return Problem(f"This is not valid YAML: {error.problem}.", remedy, file, number + 1)


def _too_deep(file: str, line: int) -> InputError:
    return InputError(Problem(f"The spec is nested more than {MAX_DEPTH} deep.", "Flatten it.", file, line))


def _is_plain(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style and bool(node.value)


class _Walk:
    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self._text = text.splitlines()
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
            if keys[-1] == "missing" and node.flow_style:
                self._refuse_decimal_commas(node)
            self.lines.update({(*keys, index): item.start_mark.line + 1 for index, item in enumerate(node.value)})
            return [self.value(item, (*keys, index)) for index, item in enumerate(node.value)]
        return None if node.tag.endswith(":null") and isinstance(keys[-1], str) else node.value

    def _refuse_decimal_commas(self, codes: yaml.SequenceNode) -> None:
        """Read as two codes, `[-200,0]` would drop every zero."""
        for first, second in pairwise(codes.value):
            touch = (first.end_mark.line, first.end_mark.column + 1) == (
                second.start_mark.line,
                second.start_mark.column,
            )
            if touch and _is_plain(first) and _is_plain(second):
                written = f"{first.value},{second.value}"
                if re.fullmatch(r"(-\d+|\d{2,}),(\d|0+)", written):
                    remedy = f"Write {first.value}.{second.value} for one, or put a space after the comma for two."
                    message = f"{quoted(written)} could be one code or two."
                    self.problems.append(Problem(message, remedy, self.file, first.start_mark.line + 1))

    def _without_strays(self, node: yaml.MappingNode) -> list[tuple[yaml.Node, yaml.Node]]:
        """In `{unit: 1,000 lb}`, YAML ends the value at the comma and takes the rest for a key."""
        kept: list[tuple[yaml.Node, yaml.Node]] = node.value[:1]
        for key, value in node.value[1:]:
            before, is_bare = kept[-1][1], _is_plain(key) and ":" not in key.value and not value.value
            if is_bare and _is_plain(before) and not self._colon_follows(key):
                message = f"The comma after {quoted(before.value)} ends that value, and cuts off {quoted(key.value)}."
                remedy = "Put quotes around text with a comma and brackets around a list. Write numbers as 1500 or 1.5."
                self.problems.append(Problem(message, remedy, self.file, key.start_mark.line + 1))
            else:
                kept.append((key, value))
        return kept

    def _colon_follows(self, key: yaml.Node) -> bool:
        return self._text[key.end_mark.line][key.end_mark.column :].lstrip().startswith(":")

    def _mapping(self, node: yaml.MappingNode, keys: KeyPath, merges: int) -> dict[str, Any]:
        if merges > MAX_DEPTH:
            raise _too_deep(self.file, node.start_mark.line + 1)
        found: dict[str, Any] = {}
        own: dict[str, int] = {}
        entries = self._without_strays(node) if node.flow_style else node.value
        for key, value in sorted(entries, key=lambda entry: not entry[0].tag.endswith(":merge")):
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
