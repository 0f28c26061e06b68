"""Finds the mistakes in a theme's template that show without running it."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from jinja2 import TemplateSyntaxError, nodes

from reportgen.core.problems import quoted, suggestion
from reportgen.core.resources import TEMPLATES
from reportgen.document.templating import environment
from reportgen.document.theme import BUILT_IN

Mistake = tuple[int, str, str]
"""Its line, its cause and the remedy."""

_JINJA_NAMES = {"loop", "super", "self", "caller", "varargs", "kwargs"}
_WORDING_NAMES = {"options", "facts", "rows", "columns", "estimate", "test", "check"}
# A section uses these where its wording has them.
_OPTIONAL_MACROS = re.compile(r"body|method|quantity|(check|reason)_\w+")


def mistakes_in(name: str, theme: Mapping[str, str], original: str) -> Iterator[Mistake]:
    """`theme` has all of the theme's sources by name, and `original` is the one that this overrides, if any."""
    try:
        environment().compile(theme[name])
    except TemplateSyntaxError as error:
        cause = f"This is not a valid template: {str(error.message).rstrip('.')}."
        yield error.lineno, cause, "Correct the Jinja syntax on this line or just before it."
        return
    own, built_in = environment().parse(theme[name]), environment().parse(original)
    yield from _missing_templates(name, own, theme)
    if original:
        yield from _unknown_names(own, built_in, _WORDING_NAMES if name.startswith("wording/") else ())
        yield from _unknown_blocks(own, built_in)
        yield from _unused_macros(own, built_in, "\n".join(theme.values()))


def _missing_templates(name: str, own: nodes.Template, theme: Collection[str]) -> Iterator[Mistake]:
    node: Any
    for node in own.find_all((nodes.Extends, nodes.Include, nodes.Import, nodes.FromImport)):
        wanted = getattr(node.template, "value", None)
        if not isinstance(wanted, str) or getattr(node, "ignore_missing", False):
            continue
        if wanted == name:
            yield node.lineno, "This template refers to itself.", f'Write "{BUILT_IN}{name}" for the built-in one.'
        elif wanted not in theme and not (TEMPLATES / wanted.removeprefix(BUILT_IN)).is_file():
            yield node.lineno, f"There is no template {quoted(wanted)}.", suggestion(wanted, [*theme, BUILT_IN + name])


def _defined(tree: nodes.Template) -> set[str]:
    """Anywhere in it, whatever the scope."""
    names = {each.name for each in tree.find_all(nodes.Name) if each.ctx != "load"}
    names |= {each.name for each in tree.find_all(nodes.Macro)} | {each.target for each in tree.find_all(nodes.Import)}
    imported = (name for each in tree.find_all(nodes.FromImport) for name in each.names)
    return names | {name if isinstance(name, str) else name[1] for name in imported}


def _unknown_names(own: nodes.Template, built_in: nodes.Template, given: Collection[str]) -> Iterator[Mistake]:
    offered = {*given, *_defined(own), *_defined(built_in), *(each.name for each in built_in.find_all(nodes.Name))}
    known = {*offered, *_JINJA_NAMES, *environment().globals}
    for node in own.find_all(nodes.Name):
        if node.name not in known:
            yield node.lineno, f"{quoted(node.name)} is undefined.", suggestion(node.name, sorted(offered))


def _unknown_blocks(own: nodes.Template, built_in: nodes.Template) -> Iterator[Mistake]:
    known = [each.name for each in built_in.find_all(nodes.Block)]
    for node in own.body if own.find(nodes.Extends) else ():
        if isinstance(node, nodes.Block) and node.name not in known:
            yield node.lineno, f"There is no block {quoted(node.name)}.", suggestion(node.name, known)


def _unused_macros(own: nodes.Template, built_in: nodes.Template, whole_theme: str) -> Iterator[Mistake]:
    known = _defined(built_in)
    for node in own.find_all(nodes.Macro):
        is_called = len(re.findall(rf"\b{node.name}\b", whole_theme)) > 1
        if not (node.name in known or is_called or _OPTIONAL_MACROS.fullmatch(node.name)):
            yield node.lineno, f"Nothing uses a macro {quoted(node.name)}.", suggestion(node.name, sorted(known))
