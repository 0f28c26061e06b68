"""A user's Markdown as Word's own paragraphs, lists, links and tables."""

from collections.abc import Iterable
from typing import Any

from markdown_it.tree import SyntaxTreeNode

from reportgen.document.blocks import PageTable
from reportgen.document.markdown import tokens_of
from reportgen.render.word.markup import link, write
from reportgen.render.word.pages import add_paragraph
from reportgen.render.word.tables import add_table

_CODE_FONT = "Consolas"
_BREAKS = {"softbreak": " ", "hardbreak": "\n"}
_LIST_LEVELS = ("", " 2", " 3")


def add_markdown(file: Any, source: str) -> None:
    _add_blocks(file, SyntaxTreeNode(tokens_of(source)).children, "Normal", 0)


def _add_blocks(file: Any, nodes: Iterable[SyntaxTreeNode], style: str, depth: int) -> None:
    for node in nodes:
        match node.type:
            case "paragraph":
                _add_text(add_paragraph(file, style), node)
            case "heading":
                _add_text(add_paragraph(file, "Heading 2" if node.tag == "h1" else "Heading 3"), node)
            case "blockquote":
                _add_blocks(file, node.children, "Quote", depth)
            case "bullet_list" | "ordered_list":
                _add_list(file, node, depth)
            case "table":
                add_table(file, _table(node))
                add_paragraph(file, "Gap")
            case "fence" | "code_block":
                write(add_paragraph(file, style), node.content.rstrip()).font.name = _CODE_FONT


def _add_list(file: Any, node: SyntaxTreeNode, depth: int) -> None:
    level, is_ordered = _LIST_LEVELS[min(depth, len(_LIST_LEVELS) - 1)], node.type == "ordered_list"
    style = f"List {'Number' if is_ordered else 'Bullet'}{level}"
    count = _fresh_count(file, style, int(node.attrs.get("start", 1))) if is_ordered else None
    for item in node.children:
        paragraph, rest = add_paragraph(file, style), item.children
        if count:
            numbering = paragraph._p.pPr.get_or_add_numPr()
            numbering.get_or_add_ilvl().val, numbering.get_or_add_numId().val = 0, count
        if rest and rest[0].type == "paragraph":
            _add_text(paragraph, rest[0])
            rest = rest[1:]
        _add_blocks(file, rest, f"List Continue{level}", depth + 1)


def _fresh_count(file: Any, style: str, start: int) -> int:
    """Without one, each numbered list would go on from the last."""
    counts = file.part.numbering_part.element
    shared = counts.num_having_numId(file.styles[style].element.pPr.numPr.numId.val)
    own = counts.add_num(shared.abstractNumId.val)
    own.add_lvlOverride(0).add_startOverride(start)
    return own.numId


def _table(node: SyntaxTreeNode) -> PageTable:
    lines = [row.children for part in node.children for row in part.children]
    headings, *rows = (
        tuple("".join(leaf.content for leaf in cell.walk() if leaf.type in ("text", "code_inline")) for cell in line)
        for line in lines
    )
    texts = (place for place, cell in enumerate(lines[0]) if cell.attrs.get("style") != "text-align:right")
    return PageTable("", headings, tuple(rows), frozenset(texts))


def _add_text(paragraph: Any, node: SyntaxTreeNode, marks: frozenset[str] = frozenset(), address: str = "") -> None:
    for child in node.children:
        if child.children:
            _add_text(paragraph, child, marks | {child.type}, str(child.attrs.get("href", address)))
        elif child.content or child.type in _BREAKS:
            run = write(paragraph, _BREAKS.get(child.type, child.content), "strong" in marks or None)
            run.italic, run.font.strike = "em" in marks or None, "s" in marks or None
            if child.type == "code_inline":
                run.font.name = _CODE_FONT
            if address:
                link(run, address)
