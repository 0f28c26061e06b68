import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from reportgen.analyses import thresholds
from reportgen.analyses.crosstab.options import Options
from reportgen.analyses.sample import Streams, complete_rows
from reportgen.charts.plot import Plot, Rectangles, Scale
from reportgen.core.colours import SERIES_COLOURS
from reportgen.core.table import Table
from reportgen.numeric import contingency
from reportgen.numeric.arrays import Integers
from reportgen.numeric.inference import NORMAL, Inference, adjusted_p_values, chi_square_critical, chi_square_p_value
from reportgen.result import Check, Estimate, KeyEstimate, Result, Test

RESAMPLES = 9999
_MOST_SAMPLED_CELLS = 1000
_MOST_BARS = 40
_MOST_STANDOUTS = 12


def compute(options: Options, table: Table, streams: Streams) -> Result:
    sample = complete_rows(table, [options.x, options.y], sorted_by=())
    if sample.n < 2:
        return Result.undefined(sample.rows, "too_few_rows", needed=2)
    x, y = sample.column(options.x), sample.column(options.y)
    for name, column in ((options.x, x), (options.y, y)):
        if len(column.levels) == 1:
            return Result.undefined(sample.rows, "constant", column=name, value=column.levels[0])
    shape, inference = (len(x.levels), len(y.levels)), Inference(options.confidence)
    counts = np.bincount(x.values * shape[1] + y.values, minlength=math.prod(shape)).reshape(shape)
    terms = [[f"{options.x}[{row}]:{options.y}[{column}]" for column in y.levels] for row in x.levels]

    expected, (least, enough) = contingency.expected_counts(counts), thresholds.EXPECTED_COUNTS
    is_sparse = bool(expected.min() < least or (expected < enough).mean() > 0.2)
    tests = list(_tests(counts, is_sparse, options.confidence, streams))
    decisive = tests[-1] if is_sparse else tests[0]
    cells = _cell_tests(counts, terms)
    value, low, high = contingency.cramers_v(counts, options.confidence)
    estimates = [Estimate("cramers_v", "", value, math.nan, low, high, "noncentral chi-square")]
    estimates += [*_cells(counts, terms, inference), *_odds_ratio(counts, inference)]

    def difference(first: int, second: int, column: int) -> dict[str, Any]:
        pair = ((int(counts[row, column]), int(counts[row].sum())) for row in (first, second))
        found = contingency.share_difference(next(pair), next(pair), inference.critical(NORMAL))
        term = f"{options.y}[{y.levels[column]}] | {x.levels[second]} - {x.levels[first]}"
        levels = {"level": y.levels[column], "earlier": x.levels[first], "later": x.levels[second]}
        shares = [float(counts[row, column] / counts[row].sum()) for row in (first, second)]
        return {"estimate": Estimate("difference", term, *found, "Newcombe"), "shares": shares, **levels}

    differences = [
        difference(0, row, column)
        for column in range(shape[1] == 2, min(shape[1], 12))
        for row in range(1, min(shape[0], 12))
    ]
    standouts = sorted(
        (pair for pair in cells.items() if pair[1].p_adjusted < inference.alpha),
        key=lambda pair: (pair[1].p, -pair[1].statistic),
    )
    facts = {
        "x_levels": x.levels,
        "y_levels": y.levels,
        "counts": counts.tolist(),
        "decisive": decisive,
        "told": difference(*_most_telling(counts)),
        "differences": differences,
        "standing_out": len(standouts),
        "standouts": [
            {
                "x": x.levels[i],
                "y": y.levels[j],
                "count": int(counts[i, j]),
                "expected": float(expected[i, j]),
                "test": test,
            }
            for (i, j), test in standouts[:_MOST_STANDOUTS]
        ],
    }
    plot, facts["stacked"] = _stacked_bars(counts)
    small = {"small": int((expected < enough).sum()), "cells": counts.size, "least": float(expected.min())}
    check = _size_check(is_sparse, tests, inference.alpha, sample.n, small)
    keys = tuple(KeyEstimate("difference", each["estimate"].term) for each in differences)
    estimates += [each["estimate"] for each in differences]
    return Result(
        sample.rows, tuple(estimates), (*tests, *cells.values()), (check,), facts, {"shares": plot}, keys=keys
    )


def _tests(counts: Integers, is_sparse: bool, confidence: float, streams: Streams) -> Iterator[Test]:
    statistic, df = contingency.chi_square(counts), (counts.shape[0] - 1) * (counts.shape[1] - 1)
    yield Test(
        "chi_square",
        "",
        statistic,
        (df,),
        chi_square_p_value(statistic, df),
        "Pearson",
        chi_square_critical(confidence, df),
    )
    if df == 1:
        yield Test("fisher", "", math.nan, (), contingency.fisher_p_value(counts), "exact")
    elif is_sparse and counts.size <= _MOST_SAMPLED_CELLS:
        p = contingency.sampled_p_value(counts, RESAMPLES, streams("tables"))
        yield Test("chi_square_permutation", "", statistic, (), p, f"{RESAMPLES} random tables")


def _cell_tests(counts: Integers, terms: list[list[str]]) -> dict[tuple[int, int], Test]:
    """With two rows or columns, the second only mirrors the first and is no further test."""
    residuals, p = contingency.adjusted_residuals(counts), contingency.cell_p_values(counts)
    distinct = p[int(p.shape[0] == 2) :, int(p.shape[1] == 2) :]
    adjusted = np.broadcast_to(adjusted_p_values(distinct.ravel(), "holm").reshape(distinct.shape), p.shape)
    return {
        (i, j): Test(
            "cell",
            terms[i][j],
            float(residuals[i, j]),
            (),
            float(p[i, j]),
            "adjusted residual",
            p_adjusted=float(adjusted[i, j]),
        )
        for i, j in np.ndindex(counts.shape)
    }


def _cells(counts: Integers, terms: list[list[str]], inference: Inference) -> Iterator[Estimate]:
    totals, expected = counts.sum(axis=1, keepdims=True), contingency.expected_counts(counts)
    shares, (low, high) = counts / totals, contingency.wilson(counts, totals, inference.critical(NORMAL))
    for i, j in np.ndindex(counts.shape):
        yield Estimate("count", terms[i][j], int(counts[i, j]))
        yield Estimate("expected", terms[i][j], float(expected[i, j]))
        yield Estimate(
            "share", terms[i][j], float(shares[i, j]), math.nan, float(low[i, j]), float(high[i, j]), "Wilson"
        )


def _odds_ratio(counts: Integers, inference: Inference) -> Iterator[Estimate]:
    if counts.shape == (2, 2) and counts.all():
        logarithm, se = float(np.log(counts).ravel() @ [1, -1, -1, 1]), math.sqrt((1 / counts).sum())
        low, high = map(math.exp, inference.interval(logarithm, se, NORMAL))
        yield Estimate("odds_ratio", "", math.exp(logarithm), math.nan, low, high, "Woolf")


def _most_telling(counts: Integers) -> tuple[int, int, int]:
    """The two rows and the column whose shares differ most clearly."""
    residuals = contingency.adjusted_residuals(counts)
    column = 1 if counts.shape[1] == 2 else int(np.abs(residuals).max(axis=0).argmax())
    order = np.argsort(residuals[:, column], kind="stable")
    return int(min(order[0], order[-1])), int(max(order[0], order[-1])), column


def _size_check(is_sparse: bool, tests: list[Test], alpha: float, n: int, facts: dict[str, Any]) -> Check:
    if not is_sparse:
        return Check("sample_size", "ok", "enough", facts)
    disagree = (tests[0].p < alpha) != (tests[-1].p < alpha)
    unsupported = len(tests) == 1 or n < thresholds.FEW_ROWS
    return Check("sample_size", "problem" if unsupported else "caution", "disagree" if disagree else "sparse", facts)


def _stacked_bars(counts: Integers) -> tuple[Plot, list[int]]:
    """Also the columns that have a colour of their own; any others share the last one."""
    room = len(SERIES_COLOURS)
    own = sorted(
        np.argsort(-counts.sum(axis=0), kind="stable")[: room if counts.shape[1] <= room else room - 1].tolist()
    )
    shares = 100 * (counts / counts.sum(axis=1, keepdims=True))[:_MOST_BARS]
    parts = np.column_stack([shares[:, own], *[100 - shares[:, own].sum(axis=1)] * (len(own) < counts.shape[1])])
    ends, at = np.cumsum(parts, axis=1), np.arange(len(shares), dtype=float)
    bars = (
        Rectangles(ends[:, i] - parts[:, i], ends[:, i], at - 0.36, at + 0.36, "bar", i) for i in range(parts.shape[1])
    )
    return Plot(tuple(bars), Scale(limits=(0, 100))), own
