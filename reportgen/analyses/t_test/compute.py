import math
from dataclasses import replace

import numpy as np

from reportgen.analyses import thresholds
from reportgen.analyses.sample import Streams
from reportgen.analyses.sample_checks import (
    MOST_FLAGGED,
    no_outliers,
    normality_check,
    outlier_check,
    outlier_verdict,
    stray_rows,
)
from reportgen.analyses.t_test.options import Options
from reportgen.analyses.t_test.plots import MOST_PAIRS, plots_of
from reportgen.analyses.t_test.samples import Arm, arms_of
from reportgen.charts.geometry import MOST_STRIP_POINTS
from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.descriptive import moments
from reportgen.numeric.inference import Inference
from reportgen.numeric.rank_tests import rank_sum, signed_rank
from reportgen.numeric.rounding import magnitude
from reportgen.numeric.t_tests import Contrast, cohens_d_interval, one_sample, two_samples
from reportgen.result import Check, Estimate, Result, Test
from reportgen.table import Table


def compute(options: Options, table: Table, streams: Streams) -> Result:
    arms, rows = arms_of(options, table)
    if options.group and len(arms) == 1:
        return Result.undefined(rows, "one_group", column=options.group, level=arms[0].term)
    if not arms or min(len(arm.values) for arm in arms) < 2:
        return Result.undefined(rows, "too_few_rows", needed=2, unit=options.design)
    paired = options.design == "paired"
    tested = [Arm("", arms[1].values - arms[0].values, arms[1].positions)] if paired else arms
    size = max(magnitude(arm.values) for arm in arms) if paired else None
    if not (contrast := _contrast(options, [arm.values for arm in tested], size)):
        reason = "constant_difference" if paired else "constant_in_groups" if options.group else "constant"
        return Result.undefined(rows, reason, column=options.y[0], value=moments(tested[0].values, size).mean)

    inference = Inference(options.confidence, options.alternative)
    effect = _effect(options, contrast, inference)
    d = Estimate("cohens_d", "", contrast.cohens_d, math.nan, *cohens_d_interval(contrast, inference), "noncentral t")
    summaries = [each for arm in arms for each in _summary(arm, options.confidence)]
    method = {"one_sample": "one sample", "paired": "paired"}.get(options.design)
    method = method or ("pooled" if options.equal_variance else "Welch")
    critical = inference.critical(contrast.df) * (-1 if options.alternative == "less" else 1)
    t = Test("t", "", contrast.t, (contrast.df,), inference.p_value(contrast.t, contrast.df), method, critical)

    apart = [stray_rows(arm.values) for arm in tested]
    rest = [np.delete(arm.values, places) for arm, places in zip(tested, apart, strict=True)]
    checks = (_normality(rest), _outliers(options, table, tested, apart, _contrast(options, rest, size), contrast))
    result = Result(rows, (effect, d, *summaries), (t, _rank_test(options, arms, inference)), checks)
    facts = {"design": options.design, "arms": [arm.term for arm in arms], "excess": contrast.excess}
    facts["thinned"] = max(len(arm.values) for arm in arms) > MOST_STRIP_POINTS
    facts["pairs_thinned"] = len(arms[0].values) > MOST_PAIRS
    return replace(result, facts=facts, plots=plots_of(options, table, result, arms, tested, apart))


def _contrast(options: Options, samples: list[Floats], size: float | None) -> Contrast | None:
    """None if nothing varies."""
    found = [moments(values, size) for values in samples]
    if not any(each.variance > 0 for each in found):
        return None
    if len(found) == 1:
        return one_sample(found[0], options.mu)
    return replace(two_samples(found[0], found[1], options.equal_variance), null=options.mu)


def _effect(options: Options, contrast: Contrast, inference: Inference) -> Estimate:
    name = "mean" if options.design == "one_sample" else "difference"
    return Estimate(
        name, "", contrast.value, contrast.se, *inference.interval(contrast.value, contrast.se, contrast.df), "t"
    )


def _summary(arm: Arm, confidence: float) -> list[Estimate]:
    found = moments(arm.values)
    interval = Inference(confidence).interval(found.mean, found.se, found.n - 1) if found.sd else (math.nan, math.nan)
    return [
        Estimate("n", arm.term, found.n),
        Estimate("group_mean", arm.term, found.mean, found.se, *interval, "t"),
        Estimate("sd", arm.term, found.sd),
    ]


def _rank_test(options: Options, arms: list[Arm], inference: Inference) -> Test:
    if options.design == "independent":
        name, found = "rank_sum", rank_sum(arms[0].values + options.mu, arms[1].values, inference)
    else:
        reference = arms[0].values + options.mu if options.design == "paired" else options.mu
        name, found = "signed_rank", signed_rank(arms[-1].values, reference, inference)
    return Test(name, "", found.statistic, (), found.p, "exact" if found.exact else "normal")


def _normality(samples: list[Floats]) -> Check:
    """What upsets t is the skewness of the estimate, in which two groups' skewness can cancel."""
    found = [moments(values) for values in samples]
    varying = [(values, each) for values, each in zip(samples, found, strict=True) if each.sd > 0]
    n = sum(each.n for each in found)
    if not varying:
        return Check("normality", "unknown", "few")
    se = math.hypot(*(each.se for each in found))
    parts = [np.nan_to_num(each.skewness) * (each.se / se) ** 3 / math.sqrt(each.n) for each in found]
    step = -(-n // thresholds.EXAMINED_ROWS)
    scores = np.concatenate([(np.sort(values)[step // 2 :: step] - each.mean) / each.sd for values, each in varying])
    return normality_check(scores, n, abs(parts[-1] - sum(parts[:-1])))


def _outliers(
    options: Options, table: Table, tested: list[Arm], apart: list[Integers], rest: Contrast | None, contrast: Contrast
) -> Check:
    positions = np.concatenate([arm.positions[places] for arm, places in zip(tested, apart, strict=True)])
    if not len(positions):
        return no_outliers(sum(len(arm.values) for arm in tested))
    inference = Inference(options.confidence, options.alternative)
    reported = _effect(options, contrast, inference)
    without = _effect(options, rest, inference) if rest else Estimate(reported.name, "", math.nan)
    verdict = outlier_verdict(reported, without, contrast.se / rest.se if rest else math.inf, options.mu)
    names = table.row_names(positions[:MOST_FLAGGED])
    return outlier_check(verdict, "stray", names, len(positions), reported=reported, without=without)
