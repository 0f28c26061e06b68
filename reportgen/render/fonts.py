"""The report's typeface, as CSS that carries it."""

import base64

from reportgen.core.resources import FONTS

_FACES = (("Regular", 400, "normal"), ("SemiBold", 600, "normal"), ("Italic", 400, "italic"))


def font_faces(italic: bool) -> str:
    return "".join(
        f'@font-face {{ font-family: "Report"; font-weight: {weight}; font-style: {style}; '
        f"src: url(data:font/woff;base64,{base64.b64encode((FONTS / f'Inter-{name}.woff').read_bytes()).decode()}) }}\n"
        for name, weight, style in _FACES
        if italic or style == "normal"
    )
