"""Sentences from the templates under `wording/`, in which each macro is one piece of prose."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any

import yaml

from reportgen.core.resources import TEMPLATES
from reportgen.document.templating import environment
from reportgen.document.theme import GLOSSARY, Theme, current_theme


def _traced(call: Callable[..., Any], *arguments: Any) -> Any:
    """Jinja traces a failure to its template only when it renders a whole one."""
    try:
        return call(*arguments)
    except Exception:
        environment().handle_exception()


class Wording:
    def __init__(self, template: str, context: Mapping[str, Any]) -> None:
        self._module = _traced(environment().get_template(f"wording/{template}.j2").make_module, dict(context))

    def has(self, macro: str) -> bool:
        return hasattr(self._module, macro)

    def paragraphs(self, macro: str, **values: Any) -> list[str]:
        """A line that holds only ¶ ends a paragraph. Other line breaks and indentation are the template's own."""
        pieces = re.split(r"\n *¶ *(?=\n)", _traced(partial(getattr(self._module, macro), **values)))
        # Punctuation that follows a condition has to start a line of its own.
        joined = (re.sub(r"[ \n]+", " ", re.sub(r" *\n[ \n]*(?=[,.;:][ \n])", "", f"{piece}\n")) for piece in pieces)
        return [text.strip() for text in joined if text.strip()]

    def say(self, macro: str, **values: Any) -> str:
        return " ".join(self.paragraphs(macro, **values))


@lru_cache(maxsize=8)
def _glossary(theme: Theme) -> dict[str, str]:
    texts = (TEMPLATES / GLOSSARY).read_text(encoding="utf-8"), dict(theme.templates).get(GLOSSARY, "")
    built_in, own = (yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)) or {} for text in texts)
    return built_in | own


def term(key: str, **values: object) -> str:
    """A heading or other short label."""
    label = _glossary(current_theme())[key]
    return re.sub(r"\{(\w+)\}", lambda match: str(values.get(match[1], match[0])), label) if values else label


def check_title(name: str) -> str:
    """Another package's check is called by its name."""
    return _glossary(current_theme()).get(f"check_{name}") or name.replace("_", " ").capitalize()
