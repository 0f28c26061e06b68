"""What is written, and how it looks."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from reportgen.core.colours import DEFAULT_ACCENT
from reportgen.spec.fields import Distinct, Format, Line, Options, RelativePath
from reportgen.text.locale import conventions_of


def _colour(text: str) -> str:
    from PIL import ImageColor

    try:
        return "#" + bytes(ImageColor.getrgb(f"#{text}" if re.fullmatch("[0-9a-fA-F]{6}", text) else text)[:3]).hex()
    except ValueError:
        raise ValueError('is not a colour. Write one such as "#0b6e4f" or teal') from None


def _locale(name: str) -> str | None:
    try:
        return conventions_of(name).locale
    except ValueError:
        raise ValueError("is not a known locale. Write one such as de_DE or en_US") from None


class ThemeOptions(Options):
    """A report's appearance. Paths are relative to the spec."""

    accent: Annotated[Line, AfterValidator(_colour)] = DEFAULT_ACCENT
    """For headings, rules and figures. One that is too light to read is darkened."""
    logo: RelativePath | None = None
    """A PNG, JPEG or SVG file for the first page."""
    footer: Line = ""
    """At the foot of every page. It can quote what a title can."""
    css: RelativePath | None = None
    """A style sheet that is added to the HTML and the PDF."""
    templates: RelativePath | None = None
    """A folder of templates that override the built-in ones."""

    @model_validator(mode="before")
    @classmethod
    def _accent_is_not_a_comment(cls, content: Any) -> Any:
        if isinstance(content, dict) and content.get("accent", "") is None:
            raise ValueError(
                'has an empty `accent`. Put quotes around a colour such as "#0b6e4f", since # starts a comment'
            )
        return content


def _paper(name: Any) -> Any:
    return {"a4": "A4", "Letter": "letter"}.get(str(name), name)


class Output(Options):
    """What is written, and how it looks."""

    formats: Annotated[Distinct[Format], Field(min_length=1)] = ("html", "pdf")
    """Beside these, the results are always written as JSON."""
    dir: RelativePath = "reports"
    """Relative to the spec."""
    paper: Annotated[Literal["A4", "letter"], BeforeValidator(_paper)] = "A4"
    """Of the PDF and the Word document."""
    detail: Literal["full", "brief"] = "full"
    """`brief` keeps the findings, the main figures, the checks that are not ok, and the appendix."""
    locale: Annotated[Line, AfterValidator(_locale)] | None = None
    """Such as `de_DE`, for numbers and dates. The words stay English."""
    identify: bool = True
    """If false, no row is named or numbered, and no values are listed by row, except by a `table`."""
    theme: ThemeOptions = Field(default_factory=ThemeOptions)
    """Colour, logo, footer, style sheet and templates."""
