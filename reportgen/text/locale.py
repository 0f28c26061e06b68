"""How a locale writes numbers and dates. The one in force belongs to the report that is being built."""

import datetime
import re
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, cached_property

_OWN_DATES = {"MMMd": "{day} %b", "yMMMd": "{day} %b %Y", "yMMM": "%b %Y", "y": "%Y"}


@dataclass(frozen=True)
class Conventions:
    locale: str | None = None
    decimal: str = "."
    group: str = ","
    groups_by_twos: bool = False
    """Beyond the thousands, as in India."""

    @cached_property
    def _marks(self) -> dict[int, str]:
        return str.maketrans({".": self.decimal, ",": self.group})

    def marked(self, numeral: str) -> str:
        """Of one written as Python does."""
        if not self.locale:
            return numeral
        if self.groups_by_twos and "," in numeral:
            thousands, _, rest = numeral.rpartition(",")
            numeral = re.sub(r"(?<=\d)(?=(\d\d)+$)", ",", thousands.replace(",", "")) + f",{rest}"
        return numeral.translate(self._marks)

    def date(self, day: datetime.date, fields: str) -> str:
        """`fields` are a CLDR skeleton."""
        if not self.locale:
            return day.strftime(_OWN_DATES[fields].format(day=day.day))
        from babel.dates import format_skeleton

        return format_skeleton(fields, datetime.datetime(day.year, day.month, day.day), locale=self.locale)

    def _styled(self, day: datetime.date, style: str) -> str:
        from babel.dates import format_date

        return format_date(day, style, self.locale)

    def long_date(self, day: datetime.date) -> str:
        return self._styled(day, "long") if self.locale else f"{day.day} {day:%B %Y}"

    def short_date(self, day: datetime.date) -> str:
        return self._styled(day, "medium") if self.locale else day.isoformat()[:10]


_PLAIN = Conventions()
IN_FORCE = ContextVar("conventions", default=_PLAIN)
conventions = IN_FORCE.get


@cache
def conventions_of(locale: str | None) -> Conventions:
    """Raises ValueError for a locale that is not known."""
    if not locale:
        return _PLAIN
    from babel import Locale, UnknownLocaleError, numbers

    try:
        found = Locale.parse(locale.replace("-", "_"))
    except (UnknownLocaleError, TypeError):
        raise ValueError(locale) from None
    marks = numbers.get_decimal_symbol(found), numbers.get_group_symbol(found)
    return Conventions(str(found), *marks, found.decimal_formats[None].grouping == (3, 2))
