"""The correlation of x and y, overall and in each group."""

import math
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from reportgen.analyses.conclusion_checks import practical_importance
from reportgen.analyses.correlation.checks import PairRows, examine_pair
from reportgen.analyses.correlation.measuring import (
    DEFAULT_RESAMPLED_ROWS,
    DEFAULT_RESAMPLES,
    Measured,
    Measurer,
    correlation_estimate,
)
from reportgen.analyses.correlation.options import Options
from reportgen.analyses.line_checks import Scatter
from reportgen.analyses.order_checks import times_of
from reportgen.analyses.sample import Sample, Streams, complete_rows, split_by
from reportgen.charts import geometry
from reportgen.charts.plot import Layer, Line, Plot, Points, Rule, Scale
from reportgen.core.colours import SERIES_COLOURS
from reportgen.core.table import Table
from reportgen.numeric.arrays import Integers
from reportgen.numeric.correlation import Correlation, difference_interval, difference_z
from reportgen.numeric.inference import NORMAL, Inference, adjusted_p_values
from reportgen.numeric.permutation import EXACT_ROWS
from reportgen.numeric.rounding import is_constant
from reportgen.result import VERDICTS_BEST_FIRST, Check, Estimate, KeyEstimate, Result, Test


def compute_pair(options: Options, table: Table, streams: Streams) -> Result:
    names = [options.x or "", options.y or "", *options.control]
    sample = complete_rows(table, names + ([options.group] if options.group else []))
    default = DEFAULT_RESAMPLES if sample.n <= DEFAULT_RESAMPLED_ROWS else 0
    measurer = Measurer(options, streams, default if options.resamples is None else options.resamples, permutes=True)
    rows = PairRows([sample[name] for name in names], times_of(sample, options.order_by), sample.names)
    whole = measurer.measure("", *rows.variables(), draws=True)
    if whole.obstacle == "constant":
        culprit = 0 if is_constant(rows.columns[0]) else 1
        return Result.undefined(sample.rows, "constant", column=names[culprit], value=float(rows.columns[culprit][0]))
    if whole.obstacle:
        return Result.undefined(sample.rows, whole.obstacle, needed=3 + len(options.control))

    estimates, tests, plots = [*whole.estimates], [*whole.tests], dict(whole.plots)
    inference, fisher = measurer.inference, whole.correlations[options.fisher_method]
    if options.rho0 is not None and not math.isnan(z := fisher.fisher_z(options.rho0)):
        critical = inference.signed_critical(NORMAL)
        tests.append(Test("fisher_z", "", z, (), inference.p_value(z, NORMAL), fisher.method, critical))
    reported = correlation_estimate(whole.correlations[options.method[0]], "", inference)
    scatter, checks = examine_pair(measurer, whole, rows)
    facts: dict[str, Any] = {"resamples": measurer.resamples, "degenerate": whole.degenerate, "groups": []}
    facts |= {"fisher_method": fisher.method, "comparisons": [], "unmeasured": []}
    facts["matters"] = practical_importance(reported, options.matters)
    facts |= {"dense": sample.n > geometry.MOST_POINTS, "arrangements": math.factorial(min(sample.n, EXACT_ROWS))}

    groups = split_by(sample[options.group], table[options.group].levels) if options.group else {}
    if groups:
        measured = []
        for level, places in groups.items():
            measured.append(measurer.measure(level, *rows.only(places).variables()))
            estimates += measured[-1].estimates or [Estimate("n", level, len(places))]
            tests += measured[-1].tests
        facts["degenerate"] += sum(each.degenerate for each in measured)
        facts["groups"], facts["unmeasured"] = list(groups), [each.term for each in measured if each.obstacle]
        within = [each.correlations[fisher.method].r for each in measured if not each.obstacle]
        facts["reversed"] = len(within) > 1 and all(r * fisher.r < 0 for r in within) and _is_clear(measurer, fisher)
        differences, comparisons, facts["comparisons"] = _comparisons(measurer, measured)
        estimates, tests = estimates + differences, tests + comparisons
        plots["groups"] = _groups_plot(measurer, measured)
        if comparisons:
            checks = _checks_within(measurer, measured, groups, rows)
        if facts["reversed"]:
            reversal = Check(
                "robustness", "problem", "simpson", {"pooled": fisher.r, "within": (min(within), max(within))}
            )
            checks = [reversal if check.name == reversal.name else check for check in checks]
    facts["coloured"] = 0 < len(groups) <= len(SERIES_COLOURS) and sample.n <= geometry.MOST_POINTS
    plots["scatter"] = _scatter_plot(scatter, sample, groups if facts["coloured"] else {})
    facts["smoothed"] = any(isinstance(layer, Line) for layer in plots["scatter"].layers)
    key = KeyEstimate(options.method[0], matters=facts["matters"] and facts["matters"]["class"])
    return Result(sample.rows, tuple(estimates), tuple(tests), tuple(checks), facts, plots, keys=(key,))


def _comparisons(
    measurer: Measurer, measured: list[Measured]
) -> tuple[list[Estimate], list[Test], list[dict[str, str]]]:
    """Each later level against each earlier one. The last list names them, the clearest difference first."""
    inference, method = measurer.inference, measurer.options.fisher_method
    estimates, tests, named = [], [], []
    for earlier, later in combinations((each for each in measured if not each.obstacle), 2):
        first, second = earlier.correlations[method], later.correlations[method]
        if not math.isnan(z := difference_z(first, second)):
            term, interval = f"{later.term} - {earlier.term}", difference_interval(first, second, inference)
            estimates.append(Estimate("difference", term, second.r - first.r, math.nan, *interval, "Zou"))
            critical = inference.signed_critical(NORMAL)
            tests.append(Test("difference", term, z, (), inference.p_value(z, NORMAL), method, critical))
            named.append({"term": term, "earlier": earlier.term, "later": later.term})
    p = np.array([test.p for test in tests])
    adjusted = adjusted_p_values(p, measurer.options.adjust)
    tests = [replace(test, p_adjusted=float(each)) for test, each in zip(tests, adjusted, strict=True)]
    return estimates, tests, [named[place] for place in np.argsort(p, kind="stable")]


def _is_clear(measurer: Measurer, found: Correlation) -> bool:
    low, high = found.interval(Inference(measurer.options.confidence))
    return low * high > 0


def _checks_within(
    measurer: Measurer, measured: list[Measured], groups: dict[str, Integers], rows: PairRows
) -> list[Check]:
    """Each check's worst group. Pooled, groups that merely differ would look like a curve."""

    def examined(found: Measured) -> list[Check]:
        _, checks = examine_pair(measurer, found, rows.only(groups[found.term]))
        return [replace(check, facts={**check.facts, "level": found.term}) for check in checks]

    by_check = zip(*(examined(each) for each in measured if not each.obstacle), strict=True)
    return [max(checks, key=lambda check: VERDICTS_BEST_FIRST.index(check.verdict)) for checks in by_check]


def _groups_plot(measurer: Measurer, measured: list[Measured]) -> Plot:
    layers: list[Layer] = [Rule("x", 0)]
    for at, each in enumerate(measured):
        if not each.obstacle:
            found = each.correlations[measurer.options.fisher_method]
            layers += geometry.interval_mark(found.r, *found.interval(measurer.inference), at)
    return Plot(tuple(layers), y=Scale("category", tuple(each.term for each in measured)))


def _scatter_plot(scatter: Scatter, sample: Sample, groups: dict[str, Integers]) -> Plot:
    x, y, apart = scatter.x, scatter.y, scatter.apart
    layers: list[Layer] = [Points(x[places], y[places], series=i) for i, places in enumerate(groups.values())]
    layers = layers or geometry.cloud(x, y)
    if not groups and (smoother := scatter.smoother()):
        layers.append(Line(*smoother, "smooth"))
    return Plot((*layers, *geometry.named_points(x[apart], y[apart], sample.names(apart[: geometry.MOST_LABELS]))))
