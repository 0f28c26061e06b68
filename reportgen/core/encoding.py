"""Which encoding a file was saved in."""

import re

import chardet

# Unrestricted, chardet takes a lone degree sign for Chinese.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1250", "cp1251", "cp932")
_WINDOW = 200_000
_IN_WORDS = bytes(range(ord("@"), 256))
_WORD = re.compile(b"[%b]{2,}" % re.escape(_IN_WORDS))


def detect_encoding(content: bytes) -> str | None:
    """None for bytes that are not text. It goes by the words that have accents, however late and few they are."""
    starts = range(0, 0 if content.isascii() else len(content), _WINDOW)
    start = next((at for at in starts if not content[at : at + _WINDOW].isascii()), 0)
    window = content[start : start + 2 * _WINDOW]
    return chardet.detect(
        window if b"\0" in window else _accented_words(window, is_cut=start + len(window) < len(content)),
        include_encodings=_ENCODINGS,
        max_bytes=_WINDOW,
        empty_input_encoding="ascii" if window.isascii() else "cp1252",
    )["encoding"]


def _accented_words(window: bytes, is_cut: bool) -> bytes:
    """Among thousands of numbers, or repeated row after row, words lose what chardet knows them by.

    A lone sign, such as £, says nothing of the language.
    """
    if window.isascii():
        return b""
    words = _WORD.findall(window.rstrip(_IN_WORDS) if is_cut else window)
    return b" ".join(word for word in dict.fromkeys(words) if not word.isascii())
