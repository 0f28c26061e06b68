"""The data-and-methods appendix."""

from collections.abc import Mapping, Sequence
from typing import Any

from reportgen.document.blocks import Block, Details, Heading, Section
from reportgen.document.wording import Wording, term


def appendix(sections: Sequence[Section], provenance: Mapping[str, Any]) -> tuple[Block, ...]:
    words = Wording("appendix", {})
    sources = tuple((name, words.say("source", read=read)) for name, read in provenance["sources"].items())
    if provenance["params"]:
        sources += ((term("parameters"), words.say("parameters", params=provenance["params"])),)
    methods = tuple(
        (f"{number} {each.title.rstrip('.')}", f"{each.row_account} {each.method}".strip())
        for number, each in enumerate(sections, 1)
        if each.row_account or each.method
    )
    software = words.say("software", versions=provenance["versions"], generated=provenance["generated"])
    parts = {"sources": sources, "methods": (*methods, (term("software"), software))}
    return tuple(block for key, entries in parts.items() if entries for block in (Heading(term(key)), Details(entries)))
