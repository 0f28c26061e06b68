"""The pieces of WordprocessingML that python-docx has no call for."""

import io
import re
from typing import Any

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.part import Part
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm, RGBColor
from PIL import Image

from reportgen.document.theme import SVG, Logo

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LOGO_WIDTH, _LOGO_HEIGHT = 50, 12


def storable(text: str) -> str:
    return _NOT_XML.sub(" ", text)


def element(tag: str, *children: Any, **attributes: str) -> Any:
    made = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})
    made.extend(children)
    return made


def rgb(colour: str) -> RGBColor:
    return RGBColor.from_string(colour[1:])


def write(paragraph: Any, text: str, bold: bool | None = None, colour: str | None = None) -> Any:
    run = paragraph.add_run(storable(text))
    run.bold = bold
    if colour:
        run.font.color.rgb = rgb(colour)
    return run


def field(paragraph: Any, instruction: str, shown: str) -> None:
    """Word keeps it up to date."""
    code = element("instrText")
    code.text = instruction
    for part in (element("fldChar", fldCharType="begin"), code, element("fldChar", fldCharType="separate")):
        paragraph.add_run()._r.append(part)
    write(paragraph, shown)
    paragraph.add_run()._r.append(element("fldChar", fldCharType="end"))


def bookmark(paragraph: Any, number: int) -> None:
    paragraph.runs[0]._r.addprevious(element("bookmarkStart", id=str(number), name=f"section_{number}"))
    paragraph._p.append(element("bookmarkEnd", id=str(number)))


def link(run: Any, target: int | str) -> None:
    """To a bookmark's number, or to an address."""
    holder = element("hyperlink")
    if isinstance(target, int):
        holder.set(qn("w:anchor"), f"section_{target}")
    else:
        holder.set(qn("r:id"), run.part.relate_to(target, RELATIONSHIP_TYPE.HYPERLINK, is_external=True))
    run._r.style = "Hyperlink"
    run._r.addprevious(holder)
    holder.append(run._r)


def picture(paragraph: Any, png: bytes, width: float, height: float, description: str) -> Any:
    inline = paragraph.add_run().add_picture(io.BytesIO(png), Mm(width), Mm(height))._inline
    # Left out, these are taken by LibreOffice to be 3 mm, which pushes a figure into the margin.
    inline.attrib.update(dict.fromkeys(("distT", "distB", "distL", "distR"), "0"))
    inline.docPr.set("descr", storable(description))
    return inline


def logo_picture(paragraph: Any, logo: Logo, description: str) -> None:
    width = min(_LOGO_WIDTH, _LOGO_HEIGHT * logo.aspect)
    if logo.media_type != SVG:
        picture(paragraph, logo.content, width, width / logo.aspect, description)
        return
    # Word stores an SVG as an extension to a PNG, which is all that older readers show.
    Image.new("RGBA", (1, 1)).save(blank := io.BytesIO(), "PNG")
    inline = picture(paragraph, blank.getvalue(), width, width / logo.aspect, description)
    package = paragraph.part.package
    drawing = Part(package.next_partname("/word/media/logo%d.svg"), SVG, logo.content, package)
    next(inline.iter(qn("a:blip"))).append(
        parse_xml(
            f'<a:extLst {nsdecls("a", "r")}><a:ext uri="{{96DAC541-7B7A-43D3-8B79-37D633B846F1}}">'
            '<asvg:svgBlip xmlns:asvg="http://schemas.microsoft.com/office/drawing/2016/SVG/main" '
            f'r:embed="{paragraph.part.relate_to(drawing, RELATIONSHIP_TYPE.IMAGE)}"/></a:ext></a:extLst>'
        )
    )
