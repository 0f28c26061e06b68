"""Which encoding a file was saved in."""

import chardet

# Unrestricted, chardet takes a lone degree sign for Chinese.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1250", "cp1251", "cp932")


def detect_encoding(content: bytes) -> str | None:
    """None for bytes that are not text. All of them are examined: the first accent may come late."""
    return chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)["encoding"]
