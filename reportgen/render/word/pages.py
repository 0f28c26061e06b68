"""An empty Word file with the paper, header and footer, and the styles that hold the report's whole look."""

from dataclasses import dataclass
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.shared import Mm, Pt

from reportgen.core.colours import INK, MUTED, PANELS, tint
from reportgen.document.blocks import Document
from reportgen.document.theme import Theme
from reportgen.document.wording import term
from reportgen.render.word.markup import element, field, logo_picture, rgb, write

TEXT_WIDTH = 170
"""In millimetres, on both papers."""
_PAPERS = {"A4": (210, 297), "letter": (215.9, 279.4)}
_FONT = "Calibri"


@dataclass(frozen=True)
class _Look:
    """Lengths are in points."""

    size: float
    before: float
    after: float
    colour: str = INK
    bold: bool = False
    panel: tuple[str, str] | None = None
    """The colours of a bar on its left and of its background."""


def _looks(accent: str) -> dict[str, _Look]:
    return {
        "Normal": _Look(10.5, 0, 6),
        "Title": _Look(24, 0, 4, accent, bold=True),
        "Subtitle": _Look(13, 0, 3, MUTED),
        "Byline": _Look(10, 0, 10, MUTED),
        "Heading 1": _Look(15, 18, 6, accent, bold=True),
        "Heading 2": _Look(11.5, 10, 3, accent, bold=True),
        "Heading 3": _Look(10.5, 8, 3, accent, bold=True),
        "Headline": _Look(11.5, 0, 9, panel=(accent, tint(accent, 0.07))),
        "Headline Caution": _Look(11.5, 0, 9, panel=PANELS["caution"]),
        "Headline Problem": _Look(11.5, 0, 9, panel=PANELS["problem"]),
        "Headline Undefined": _Look(11.5, 0, 9, panel=PANELS["undefined"]),
        "Caption": _Look(9, 5, 8, bold=True),
        "Figure": _Look(9, 4, 0),
        "Table Heading": _Look(9, 2, 2, bold=True),
        "Table Text": _Look(9, 1, 1),
        "Verdict": _Look(10, 3, 3),
        "Note": _Look(8.5, 3, 8, MUTED),
        "Details": _Look(9.5, 0, 4),
        "Gap": _Look(2, 0, 4),
        "Header": _Look(8.5, 0, 0, MUTED),
        "Footer": _Look(8.5, 0, 0, MUTED),
    }


def style_id(name: str) -> str:
    return name.replace(" ", "")


def add_paragraph(holder: Any, style: str, text: str = "") -> Any:
    paragraph = holder.add_paragraph()
    # python-docx's own setter searches all the styles for each paragraph.
    paragraph._p.style = style_id(style)
    if text:
        write(paragraph, text)
    return paragraph


def blank_file(document: Document, theme: Theme) -> Any:
    file = docx.Document()
    _modernise(file)
    _define_styles(file.styles, theme.accent)
    page, (width, height) = file.sections[0], _PAPERS[document.paper]
    page.page_width, page.page_height = Mm(width), Mm(height)
    page.left_margin = page.right_margin = Mm((width - TEXT_WIDTH) / 2)
    page.top_margin = page.bottom_margin = Mm(21)
    page.header_distance = page.footer_distance = Mm(11)
    page.different_first_page_header_footer = True
    write(page.header.paragraphs[0], " · ".join(filter(None, (document.title, document.group))))
    if theme.logo:
        (opening := page.first_page_header.paragraphs[0]).alignment = WD_ALIGN_PARAGRAPH.RIGHT
        logo_picture(opening, theme.logo, term("logo"))
    for footer in (page.first_page_footer, page.footer):
        write(line := footer.paragraphs[0], f"{document.footer}\t")
        field(line, "PAGE", "1")
    return file


def _modernise(file: Any) -> None:
    """python-docx's template opens in compatibility mode, and has the thumbnail of another document."""
    settings, uri = file.settings.element.find(qn("w:compat")), "http://schemas.microsoft.com/office/word"
    settings[:] = [element("compatSetting", name="compatibilityMode", uri=uri, val="15")]
    related = file.part.package.rels
    for key in [key for key, each in related.items() if each.reltype == RELATIONSHIP_TYPE.THUMBNAIL]:
        del related[key]


def _define_styles(styles: Any, accent: str) -> None:
    for name, look in _looks(accent).items():
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style = None if name == "Normal" else styles["Normal"]
        style.element._remove_rPr()
        style.font.name, style.font.size, style.font.bold = _FONT, Pt(look.size), look.bold
        style.font.color.rgb = rgb(look.colour)
        layout = style.paragraph_format
        layout.space_before, layout.space_after, layout.line_spacing = Pt(look.before), Pt(look.after), 1.05
        if look.panel:
            layout.keep_with_next = layout.keep_together = True
            layout.left_indent = Pt(9)
            _panel(style.element.pPr, *look.panel)
    styles["Normal"].element.rPr.append(element("lang", val="en-GB"))
    styles["Normal"].paragraph_format.widow_control = True
    styles["Figure"].paragraph_format.keep_with_next = styles["Caption"].paragraph_format.keep_together = True
    styles["Footer"].paragraph_format.tab_stops.clear_all()
    styles["Footer"].paragraph_format.tab_stops.add_tab_stop(Mm(TEXT_WIDTH), WD_TAB_ALIGNMENT.RIGHT)
    styles.add_style("Hyperlink", WD_STYLE_TYPE.CHARACTER, builtin=True).font.color.rgb = rgb(accent)
    title, byline = styles["Title"].element.pPr, styles["Byline"].element.pPr
    title.remove(title.find(qn("w:pBdr")))
    rule = element("bottom", val="single", sz="12", space="6", color=accent[1:])
    byline.spacing.addprevious(element("pBdr", rule))


def _panel(properties: Any, bar: str, background: str) -> None:
    # Word pads a paragraph only up to its borders.
    top, bottom = (element(side, val="single", sz="2", space="4", color=background[1:]) for side in ("top", "bottom"))
    left = element("left", val="single", sz="18", space="7", color=bar[1:])
    properties.spacing.addprevious(element("pBdr", top, left, bottom))
    properties.spacing.addprevious(element("shd", val="clear", color="auto", fill=background[1:]))
