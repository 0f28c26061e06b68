"""Which encoding a file was saved in."""

import chardet

# Unrestricted, chardet takes a lone degree sign for Chinese.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1250", "cp1251", "cp932")
_WINDOW = 200_000


def detect_encoding(content: bytes) -> str | None:
    """None for bytes that are not text. The window reaches past the first accent, however late that comes."""
    plain = next(
        (
            at
            for at in range(0, 0 if content.isascii() else len(content), _WINDOW)
            if not content[at : at + _WINDOW].isascii()
        ),
        0,
    )
    return chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=plain + 2 * _WINDOW)["encoding"]
