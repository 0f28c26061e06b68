import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen.document.paging import padding
from reportgen.text import numerals


def parsed(text):
    text = re.sub(r"\s×\s10", "e", text).translate(str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ","))
    return float(text)


@pytest.mark.parametrize(
    ("value", "uncertainty", "text"),
    [
        (299852.4, 15.7, "299,852"),
        (-0.93863, 0.242, "−0.94"),
        (0.00003, 0.5, "0.00003"),
        (-0.0, 0.5, "0.00"),
        (4.1e-10, 2e-10, "4.1 × 10⁻¹⁰"),
        (1.142857e8, 1.2e9, "100,000,000"),
        (2.0000000000000004, math.nan, "2"),
    ],
)
def test_rounding_follows_the_uncertainty(value, uncertainty, text):
    assert numerals.within(value, uncertainty).replace("\u00a0", " ") == text


@pytest.mark.parametrize(
    ("p", "text"),
    [(0, "p < 0.001"), (0.02675, "p = 0.027"), (0.04996, "p = 0.04996"), (0.05, "p = 0.050"), (0.999, "p > 0.99")],
)
def test_p_values(p, text):
    assert numerals.p_statement(p).replace("\u00a0", " ") == text


def test_only_one_prints_as_one():
    assert [numerals.bounded(r) for r in (1, 0.9996, -0.996)] == ["1.00", "0.9996", "−0.996"]
    assert numerals.percent(0.9999).startswith("more than")


@given(st.floats(-1e100, 1e100, allow_subnormal=False), st.floats(1e-100, 1e100))
def test_a_numeral_keeps_its_sign_and_is_well_within_the_uncertainty(value, uncertainty):
    shown = parsed(numerals.within(value, uncertainty))
    assert (shown > 0, shown < 0) == (value > 0, value < 0)
    assert shown == pytest.approx(value, rel=1e-14, abs=0.06 * uncertainty)


def test_padding_lines_up_decimal_points():
    assert padding(["10,724", "−0.939", "1.5", "–"]) == [".000", "", "00", ""]
