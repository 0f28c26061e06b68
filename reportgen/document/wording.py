"""Sentences from the templates under `wording/`, in which each macro is one piece of prose."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import yaml

from reportgen.document.templating import environment
from reportgen.resources import TEMPLATES


@dataclass(frozen=True)
class Variable:
    """A column as the prose names it."""

    name: str
    declared_label: str = ""
    unit: str = ""

    @property
    def label(self) -> str:
        return self.declared_label or self.name

    @property
    def heading(self) -> str:
        """Capitalised, unless that could change its meaning, as in pH or a column's own name."""
        first_word = self.declared_label.partition(" ")[0]
        plain = len(first_word) > 2 and first_word.isalpha() and first_word.islower() and first_word[0] < "Ā"
        return self.label[0].upper() + self.label[1:] if plain else self.label

    def level(self, name: str) -> str:
        """A level such as 2 or "yes" means nothing without its column."""
        bare = name[0].isdigit() or len(name) == 1 or name.lower() in ("yes", "no", "true", "false")
        return f"{self.label} {name}" if bare else name

    @property
    def axis(self) -> str:
        return f"{self.heading} ({self.unit})" if self.unit else self.heading


class Wording:
    def __init__(self, template: str, context: Mapping[str, Any]) -> None:
        self._module = environment().get_template(f"wording/{template}.j2").make_module(dict(context))

    def has(self, macro: str) -> bool:
        return hasattr(self._module, macro)

    def paragraphs(self, macro: str, **values: Any) -> list[str]:
        """A line that holds only ¶ ends a paragraph. Other line breaks and indentation are the template's own."""
        pieces = re.split(r"\n *¶ *(?=\n)", getattr(self._module, macro)(**values))
        # Punctuation that follows a condition has to start a line of its own.
        joined = (re.sub(r"[ \n]+", " ", re.sub(r" *\n[ \n]*(?=[,.;:][ \n])", "", f"{piece}\n")) for piece in pieces)
        return [text.strip() for text in joined if text.strip()]

    def say(self, macro: str, **values: Any) -> str:
        return " ".join(self.paragraphs(macro, **values))


@cache
def glossary() -> dict[str, str]:
    text = (TEMPLATES / "wording" / "glossary.yaml").read_text(encoding="utf-8")
    return yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))


def term(key: str, **values: object) -> str:
    """A heading or other short label."""
    return glossary()[key].format(**values)
