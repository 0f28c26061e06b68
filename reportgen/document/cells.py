"""Estimates and tests as the cells of a table, which keep one digit more than the prose."""

import math
from collections.abc import Callable, Sequence

from reportgen.document.wording import term
from reportgen.result import Estimate, Test
from reportgen.text import numerals

DASH = "–"


def cell(form: Callable[..., str], value: float, *arguments: float) -> str:
    return form(value, *arguments) if math.isfinite(value) else DASH


def estimate_cells(estimate: Estimate) -> list[str]:
    """The value, its standard error and the interval's two ends."""
    uncertainty = estimate.se if estimate.se > 0 else estimate.margin / 2
    values = (estimate.value, estimate.se, estimate.low, estimate.high)
    return [_open_end(value) or cell(numerals.within, value, uncertainty, 3) for value in values]


def correlation_cells(estimate: Estimate) -> list[str]:
    """The value and the interval's two ends."""
    decimals = max(numerals.decimals_for(estimate.margin, 2), 3) if estimate.margin > 0 else 3
    return [cell(numerals.bounded, value, decimals) for value in (estimate.value, estimate.low, estimate.high)]


def _open_end(value: float) -> str:
    return "" if not math.isinf(value) else "∞" if value > 0 else f"{numerals.MINUS}∞"


def interval_headings(confidence: float) -> tuple[str, str]:
    level = numerals.exact(100 * confidence)
    return term("lower", level=level), term("upper", level=level)


def statistic_cell(value: float) -> str:
    if 2 * value % 1 == 0:
        return numerals.exact(value, 15)
    return cell(numerals.significant, value, 4) if abs(value) >= 100 else cell(numerals.fixed, value, 3)


def p_cell(test: Test | None) -> str:
    return cell(numerals.p_value, test.p) if test else DASH


def column_cells(values: Sequence[float]) -> list[str]:
    """Values from the data with common decimals: as the data have them, up to seven digits of their spread."""
    sizes = [abs(value) for value in values if math.isfinite(value) and value]
    if not sizes:
        return [cell(numerals.exact, value) for value in values]
    spread = max(sizes) - min(sizes) or max(sizes)
    decimals = min(max(map(numerals.decimals_needed, sizes)), max(numerals.decimals_for(spread, 7), 2))
    grouped = not all(map(numerals.may_be_year, sizes))
    return [cell(numerals.fixed, value, decimals, grouped) for value in values]
