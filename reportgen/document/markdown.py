"""A user's Markdown, as safe HTML and as plain text."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# Section titles are level 2, so a user's headings start below them.
_HEADING_SHIFT = 2


@cache
def _parser() -> "MarkdownIt":
    """Raw HTML stays text, and so do images, since a report fetches nothing."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")
    parser.validateLink = lambda url: bool(re.match("https?://|mailto:", url, re.IGNORECASE))  # type: ignore[method-assign]
    return parser


def to_html(source: str) -> str:
    parser = _parser()
    tokens = parser.parse(source)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + _HEADING_SHIFT, 6)}"
    return parser.renderer.render(tokens, parser.options, {})


def tokens_of(source: str) -> list["Token"]:
    return _parser().parse(source)


def plain_paragraphs(source: str) -> list[str]:
    paragraphs = []
    for token in _parser().parse(source):
        parts = [" " if child.type.endswith("break") else child.content for child in token.children or [token]]
        paragraphs.append("".join(parts).strip())
    return [text for text in paragraphs if text]
