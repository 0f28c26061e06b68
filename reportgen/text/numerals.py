"""Numbers as a report prints them. A value that is not finite has no numeral: it raises, and tables show a dash."""

import math
from collections.abc import Iterable
from datetime import datetime, timedelta

from reportgen.text.locale import conventions

MINUS = "−"
NO_BREAK = "\u00a0"

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_PLAIN_POWERS = range(-5, 12)
_USUAL_LEVELS = (0.1, 0.05, 0.01, 0.001)
_MOST_DIGITS = 15


def power_of(value: float) -> int:
    return math.floor(math.log10(abs(value))) if value else 0


def decimals_for(value: float, digits: int) -> int:
    """The decimal place of the value's last significant digit; negative left of the point."""
    return digits - 1 - power_of(float(f"{value:.{digits - 1}e}"))


def fixed(value: float, decimals: int, grouped: bool = True) -> str:
    """Rounded at this decimal place, except that what is not zero never prints as zero."""
    if not math.isfinite(value):
        raise ValueError(f"{value} has no numeral")
    if value == 0:
        return conventions().marked(f"{0:.{decimals if 0 <= decimals <= 6 else 0}f}")
    if round(value, decimals) == 0:
        asked, decimals = decimals, decimals_for(value, 1)
        # Beside neighbours that are written out, such as its interval's other end, it is written out too.
        if 0 <= asked <= 6 and decimals <= 8:
            return conventions().marked(f"{value:.{decimals}f}".replace("-", MINUS))
    decimals = min(decimals, decimals_for(value, _MOST_DIGITS))
    value = round(value, decimals)
    digits = power_of(value) + decimals + 1
    # A power of ten pays only where it saves a run of zeros.
    if power_of(value) not in _PLAIN_POWERS and not 0 <= decimals <= digits:
        mantissa, exponent = f"{value:.{max(digits - 1, 0)}e}".split("e")
        text = f"{mantissa}{NO_BREAK}×{NO_BREAK}10{str(int(exponent)).translate(_SUPERSCRIPTS)}"
    else:
        text = f"{value:{',' if grouped else ''}.{max(decimals, 0)}f}"
    return conventions().marked(text.replace("-", MINUS))


def significant(value: float, digits: int = 3) -> str:
    """At least this many digits. Below a million, the whole part is never rounded."""
    return fixed(value, _keeping_whole(decimals_for(value, digits), value)) if value else "0"


def within(value: float, uncertainty: float, digits: int = 2) -> str:
    """To the place of the uncertainty's first digits; in full if there is no uncertainty."""
    if not 0 < uncertainty < math.inf:
        return exact(value)
    return fixed(value, _keeping_whole(decimals_for(uncertainty, digits), uncertainty))


def _keeping_whole(decimals: int, size: float) -> int:
    return max(decimals, 0) if abs(size) < 1e6 else decimals


def decimals_needed(value: float, digits: int = 12) -> int:
    """The fewest that show the value to this many digits."""
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    return len(mantissa.partition(".")[2].rstrip("0")) - int(exponent)


def may_be_year(value: float) -> bool:
    return 1500 <= value <= 2200 and value % 1 == 0


def exact(value: float, digits: int = 12) -> str:
    """As someone typed it: no trailing zeros, and no separator in what may be a year."""
    return fixed(value, decimals_needed(value, digits), grouped=not may_be_year(value))


def trimmed(value: float, spread: float) -> str:
    """A value from the data: as it is, unless it has more digits than their spread makes worth reading."""
    if not spread > 0:
        return exact(value)
    return fixed(
        value, min(decimals_needed(value), _keeping_whole(decimals_for(spread, 4), spread)), not may_be_year(value)
    )


def count(value: float) -> str:
    return conventions().marked(f"{round(value):,}")


def bounded(value: float, decimals: int = 2) -> str:
    """A correlation or share, with enough digits that it prints as 1 only if it is 1."""
    while abs(value) < 1 and abs(round(value, decimals)) == 1 and decimals < _MOST_DIGITS:
        decimals += 1
    return fixed(value, decimals)


def ratio(value: float, log_margin: float) -> str:
    """Two digits, and more where its interval is narrow."""
    digits = max(1 - power_of(log_margin), 2) if log_margin > 0 else 3
    return fixed(value, decimals_for(value, digits))


def percent(share: float, brief: bool = False) -> str:
    if 0 < share < 0.001:
        return f"{'<' if brief else 'less than'}{NO_BREAK}{fixed(0.1, 1)}%"
    if 0.999 < share < 1:
        return f"{'>' if brief else 'more than'}{NO_BREAK}{fixed(99.9, 1)}%"
    return fixed(100 * share, int(0 < share < 0.01 or 0.99 < share < 1)) + "%"


def p_value(p: float, floor: float = 0.0001) -> str:
    """Two digits, and more where rounding would land on a usual level and hide which side of it p is."""
    if p < floor:
        return f"<{NO_BREAK}{exact(floor)}"
    if 0.99 < p < 1 - 1e-9:
        return f">{NO_BREAK}{fixed(0.99, 2)}"
    decimals = max(min(decimals_for(p, 2), decimals_needed(floor)), 2)
    while round(p, decimals) in _USUAL_LEVELS and not math.isclose(p, round(p, decimals)) and decimals < 6:
        decimals += 1
    return fixed(p, decimals)


def p_statement(p: float) -> str:
    text = p_value(p, floor=0.001)
    return f"p{NO_BREAK}{text}" if text[0] in "<>" else f"p{NO_BREAK}={NO_BREAK}{text}"


def degrees_of_freedom(df: float) -> str:
    return count(df) if math.isclose(df, round(df)) else fixed(df, 1)


def comma() -> str:
    """What stands between two numbers."""
    return ";" if conventions().decimal == "," else ","


def both_dfs(dfs: Iterable[float]) -> str:
    return f"{comma()} ".join(map(degrees_of_freedom, dfs))


def date(seconds: float) -> str:
    moment = datetime(1970, 1, 1) + timedelta(seconds=seconds)
    return conventions().short_date(moment) + f" {moment:%H:%M:%S}".removesuffix(":00").removesuffix(" 00:00")


def day(iso_date: str) -> str:
    return conventions().short_date(datetime.fromisoformat(iso_date))
