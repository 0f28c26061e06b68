"""Fills the page templates. The result is one file that refers to nothing outside itself."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from reportgen.core.resources import GENERATOR, TEMPLATES
from reportgen.document import blocks, markdown, paging
from reportgen.document.templating import environment
from reportgen.document.theme import Theme, current_theme
from reportgen.document.wording import term
from reportgen.render.pictures import Pictures
from reportgen.render.styles import page_styles

_PIXELS_PER_MM = 96 / 25.4
_HALF_PAGE = 85


def render_page(document: blocks.Document, bodies: Sequence[str], form: str, changes: str) -> str:
    """The HTML to save, or to print as PDF. `bodies` and `changes` are the sections' blocks, rendered for that."""
    theme = current_theme()
    sortable = any(isinstance(block, blocks.GroupTable) for each in document.sections for block in each.blocks)
    sections = [
        {
            "number": number,
            "title": each.title,
            "headline": each.headline,
            "trust": each.trust,
            "concerns": each.concerns,
            "body": Markup(body),
        }
        for number, (each, body) in enumerate(zip(document.sections, bodies, strict=True), 1)
    ]
    page = (
        environment()
        .get_template("report.html.j2")
        .render(
            title=document.title,
            subtitle=document.subtitle,
            author=document.author,
            group=document.group,
            script=_script() if form == "html" and sortable else None,
            notices=document.notices,
            date=document.date,
            period=document.period,
            changes=document.changes
            and {"headline": document.changes.headline, "trust": document.changes.trust, "body": Markup(changes)},
            paper=document.paper,
            sections=sections,
            findings=[entry for entry, each in zip(sections, document.sections, strict=True) if each.is_finding],
            appendix=Markup(render_blocks(document.appendix, [form], Pictures(()))[form]),
            styles={name: Markup(text) for name, text in page_styles(theme).items()} if form == "html" else None,
            logo=theme.logo
            and Markup(f"data:{theme.logo.media_type};base64,{base64.b64encode(theme.logo.content).decode()}"),
            footer=document.footer,
            term=term,
        )
    )
    # A theme may have a page of its own.
    return page if GENERATOR in page else page + GENERATOR


def render_blocks(content: Iterable[blocks.Block], forms: Sequence[str], pictures: Pictures) -> dict[str, str]:
    """For each format, since they differ in how pictures are encoded."""
    pieces: dict[str, list[str]] = {form: [] for form in forms}
    for block in content if forms else ():
        if isinstance(block, blocks.Figures):
            for form in forms:
                pieces[form].append(
                    _macros().figures([_figure(each, pictures.source(each.chart, form)) for each in block.figures])
                )
        elif isinstance(block, blocks.GroupTable):
            for form in forms:
                pieces[form].append(_render_groups(block, form))
        else:
            html = _render_block(block)
            for form in forms:
                pieces[form].append(html)
    return {form: "\n".join(pieces[form]) for form in forms}


def _macros() -> Any:
    return _macros_of(current_theme())


@lru_cache(maxsize=8)
def _macros_of(theme: Theme) -> Any:
    return environment().get_template("blocks.html.j2").make_module({"term": term})


def _render_block(block: blocks.Textual) -> str:
    macros = _macros()
    match block:
        case blocks.Paragraph():
            return macros.paragraph(block.text)
        case blocks.Markdown():
            return macros.markdown(Markup(markdown.to_html(block.source)))
        case blocks.Notice():
            return macros.notice(block.text)
        case blocks.Heading():
            return macros.heading(block.text)
        case blocks.PageTable():
            return "\n".join(map(_render_table, paging.parts_of(block)))
        case blocks.Checks():
            return macros.checks(block.lines)
        case blocks.Details():
            return macros.details(block.entries)


def _render_table(table: blocks.PageTable) -> str:
    columns = []
    for place, cells in enumerate(map(list, zip(*table.rows, strict=True))):
        if place in table.text_columns:
            columns.append([(text, "long" if paging.has_long_word(text) else True, "") for text in cells])
        else:
            columns.append([(text, False, pad) for text, pad in zip(cells, paging.padding(cells), strict=True)])
    # A theme's own type may be of any width.
    shares = None if current_theme().css else paging.column_shares(table)
    headings = [
        {"text": text, "is_text": place in table.text_columns, "share": shares and shares[place]}
        for place, text in enumerate(table.headings)
    ]
    short = len(table.rows) <= paging.LONGEST_UNBROKEN
    return _macros().table(table.caption, headings, list(zip(*columns, strict=True)), table.note, short)


def _render_groups(table: blocks.GroupTable, form: str) -> str:
    pads = zip(
        *(
            paging.padding([text for text, _ in column])
            for column in zip(*(row.cells for row in table.rows), strict=True)
        ),
        strict=True,
    )
    rows = [
        {
            "group": row,
            "link": quote(row.links.get(form, "")),
            "rank": blocks.TRUST_BEST_FIRST.index(row.trust),
            "pads": own,
        }
        for row, own in zip(table.rows, pads, strict=True)
    ]
    return _macros().groups(table.caption, table.headings, rows, form == "html")


@cache
def _script() -> dict[str, str]:
    """With the digest by which the page's policy allows this script and no other."""
    text = (TEMPLATES / "groups.js").read_text(encoding="utf-8")
    return {"text": Markup(text), "digest": base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}


def _figure(figure: blocks.Figure, source: str) -> dict[str, Any]:
    chart = figure.chart
    return {
        "source": Markup(source),
        "title": figure.title,
        "guidance": figure.guidance,
        "width": round(chart.width * _PIXELS_PER_MM),
        "height": round(chart.height * _PIXELS_PER_MM),
        "half": chart.width <= _HALF_PAGE,
    }
