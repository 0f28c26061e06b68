"""Every pair among several columns, each on the rows that have both."""

import math
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from reportgen.analyses.correlation.checks import PairRows, examine_pair
from reportgen.analyses.correlation.measuring import Measured, Measurer
from reportgen.analyses.correlation.options import Options
from reportgen.analyses.order_checks import times_of
from reportgen.analyses.sample import Streams, complete_rows
from reportgen.analyses.sample_checks import MOST_FLAGGED
from reportgen.charts.plot import Heat, Plot, Scale
from reportgen.core.table import Table
from reportgen.numeric.correlation import RankedColumn
from reportgen.numeric.inference import adjusted_p_values
from reportgen.result import VERDICTS_BEST_FIRST, Check, Dropped, KeyEstimate, Result, Test

MOST_PAIRS_SHOWN = 45


def compute_matrix(options: Options, table: Table, streams: Streams) -> Result:
    names, lead = options.columns, options.method[0]
    sample = complete_rows(table, options.control, sorted_by=[*names, *options.control])
    data = [sample[name] for name in (*names, *options.control)]
    present = [~np.isnan(values) for values in data[: len(names)]]
    rows = sample.rows.without(Dropped("no_pair", int(np.count_nonzero(np.sum(present, axis=0, dtype=np.int16) < 2))))
    whole = [RankedColumn(values) for values in data]
    measurer = Measurer(options, streams, options.resamples or 0, permutes=False)

    measured: dict[tuple[int, int], Measured] = {}
    for i, j in combinations(range(len(names)), 2):
        both, variables = present[i] & present[j], [whole[i], whole[j], *whole[len(names) :]]
        x, y, *controls = variables if both.all() else (RankedColumn(each.values[both]) for each in variables)
        measured[i, j] = measurer.measure(f"{names[i]} ~ {names[j]}", x, y, controls)
    defined = {key: each for key, each in measured.items() if not each.obstacle}
    if not defined:
        return Result.undefined(rows, "no_pairs", needed=3 + len(options.control))

    tests = _adjusted([test for each in defined.values() for test in each.tests], options)
    strongest = sorted(defined, key=lambda key: -round(abs(defined[key].correlations[lead].r), 12))[:MOST_PAIRS_SHOWN]
    times, examined = times_of(sample, options.order_by), []
    for i, j in strongest:
        everything = PairRows([data[i], data[j], *data[len(names) :]], times, sample.names)
        examined.append(
            examine_pair(measurer, defined[i, j], everything.only(np.flatnonzero(present[i] & present[j])))[1]
        )
    pairs = [{"term": defined[i, j].term, "x": names[i], "y": names[j]} for i, j in strongest]
    checks = [_worst([found[place] for found in examined], pairs) for place in range(len(examined[0]))]
    lead_tests = [test for test in tests if test.name == lead]
    perfect = sum(
        math.isnan(found.statistic) and found.p_value(measurer.inference) * len(defined) < measurer.inference.alpha
        for found in (each.correlations[lead] for each in defined.values())
    )
    facts = {
        "pairs": pairs,
        "doubted": [
            pair["term"]
            for pair, found in zip(pairs, examined, strict=True)
            if any(c.verdict == "problem" for c in found)
        ],
        "measured": len(defined),
        "unmeasured": [{"x": names[i], "y": names[j]} for i, j in measured if (i, j) not in defined],
        "clear_pairs": sum(test.p_adjusted < measurer.inference.alpha for test in lead_tests) + perfect,
        "fewest": min(each.n for each in defined.values()),
        "most": max(each.n for each in defined.values()),
        "resamples": measurer.resamples,
        "degenerate": sum(each.degenerate for each in defined.values()),
    }
    heat = np.full((len(names) - 1, len(names) - 1), np.nan)
    for (i, j), each in defined.items():
        heat[j - 1, i] = each.correlations[lead].r
    plot = Plot((Heat(heat),), Scale("category", names[:-1]), Scale("category", names[1:]))
    estimates = tuple(estimate for each in defined.values() for estimate in each.estimates)
    keys = tuple(KeyEstimate(lead, each.term) for each in defined.values())
    return Result(rows, estimates, tuple(tests), tuple(checks), facts, {"heat": plot}, keys=keys)


def _adjusted(tests: list[Test], options: Options) -> list[Test]:
    """Each kind of test is a family of its own."""
    for name in {test.name for test in tests}:
        family = [place for place, test in enumerate(tests) if test.name == name]
        adjusted = adjusted_p_values(np.array([tests[place].p for place in family]), options.adjust)
        for place, p in zip(family, adjusted, strict=True):
            tests[place] = replace(tests[place], p_adjusted=float(p))
    return tests


def _worst(checks: list[Check], pairs: list[dict[str, Any]]) -> Check:
    """One check over all pairs, which names those that earned its verdict."""
    verdict = max((check.verdict for check in checks), key=VERDICTS_BEST_FIRST.index)
    culprits = [(check, pair) for check, pair in zip(checks, pairs, strict=True) if check.verdict == verdict]
    rows = dict.fromkeys(row for check, _ in culprits for row in check.rows if verdict != "ok")
    facts = {"pairs": [pair for _, pair in culprits], "examined": len(checks)}
    facts["sampled"] = max(check.facts.get("sampled", 0) for check in checks)
    return Check(checks[0].name, verdict, "pairs", facts, tuple(rows)[:MOST_FLAGGED], checks[0].applies)
