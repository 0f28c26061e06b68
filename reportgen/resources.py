"""Where the shipped templates and fonts are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent

# A wheel carries the templates inside the package; a checkout keeps them beside it.
TEMPLATES = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"
FONTS = TEMPLATES / "fonts"
