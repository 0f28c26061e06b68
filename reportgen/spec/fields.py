"""The building blocks of every option model."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from reportgen.core.problems import quoted
from reportgen.spec.source import KeyPath

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Objection:
    """A problem at keys that are relative to the options that raise it."""

    keys: KeyPath
    message: str
    remedy: str


class Options(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _empty_means_left_out(cls, content: Any) -> Any:
        if not isinstance(content, Mapping):
            return content
        return {key: value for key, value in content.items() if value is not None or key not in cls.model_fields}

    def conflicts(self) -> Iterator[Objection]:
        """Options that are each valid but do not go together."""
        return iter(())


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _distinct(items: tuple[_Item, ...]) -> tuple[_Item, ...]:
    seen = set()
    for item in items:
        if item in seen:
            raise ValueError(f"lists {quoted(item)} twice. Keep one")
        seen.add(item)
    return items


def one_line(text: str) -> str:
    return " ".join(text.split())


def _path(value: Any) -> Any:
    """Forward slashes work on every system, so a spec written on Windows runs anywhere."""
    if "\0" in str(value):
        raise ValueError("holds a null character")
    return str(value).replace("\\", "/") if isinstance(value, str | Path) else value


def _seconds(value: Any) -> float:
    match = re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]+)?) ?(h|hours?|d|days?|w|weeks?)?", str(value).strip().lower())
    if not match:
        raise ValueError("must be a length of time, such as 36h, 7d or 2 weeks")
    return float(match[1]) * 3600 * {"h": 1, "d": 24, "w": 168}[(match[2] or "d")[0]]


Duration = Annotated[float, BeforeValidator(_seconds, str)]
RelativePath = Annotated[str, BeforeValidator(_path), Field(min_length=1)]
Sql = Annotated[str, Field(min_length=1)]
Param = Annotated[
    str, BeforeValidator(lambda value: value if value is None or isinstance(value, Mapping | list) else str(value))
]
Line = Annotated[str, AfterValidator(one_line)]
Name = Annotated[str, AfterValidator(one_line), Field(min_length=1)]
Many = Annotated[tuple[_Item, ...], BeforeValidator(_as_list)]
Distinct = Annotated[tuple[_Item, ...], BeforeValidator(_as_list), AfterValidator(_distinct)]
Number = Annotated[float, Field(ge=-1e100, le=1e100)]
Size = Annotated[float, Field(gt=0, le=1e100)]
Confidence = Annotated[float, Field(gt=0.5, lt=1)]
Seed = Annotated[int, Field(ge=0)]
Format = Literal["html", "pdf", "docx", "xlsx", "svg"]
Alternative = Literal["two-sided", "greater", "less"]
