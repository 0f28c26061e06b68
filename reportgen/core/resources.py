"""Where the shipped templates and fonts are."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]

# A wheel carries the templates inside the package; a checkout keeps them beside it.
TEMPLATES = PACKAGE / "templates" if (PACKAGE / "templates").is_dir() else PACKAGE.parent / "templates"
FONTS = TEMPLATES / "fonts"
GENERATOR = '<meta name="generator" content="reportgen">'
"""By which a page, and the PDF that is printed from it, is known to be ours."""
