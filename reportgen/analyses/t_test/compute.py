import math
from dataclasses import replace

import numpy as np

from reportgen.analyses.conclusion_checks import practical_importance, sample_size_check
from reportgen.analyses.sample import Streams
from reportgen.analyses.sample_checks import (
    stray_rows,
)
from reportgen.analyses.t_test.checks import outliers_check, refit_check, skewness_check
from reportgen.analyses.t_test.options import Options
from reportgen.analyses.t_test.plots import MOST_PAIRS, plots_of
from reportgen.analyses.t_test.samples import Arm, arms_of, contrast_of, effect_of
from reportgen.charts.geometry import MOST_STRIP_POINTS
from reportgen.core.table import Table
from reportgen.numeric.descriptive import moments
from reportgen.numeric.inference import Inference
from reportgen.numeric.rank_tests import rank_sum, signed_rank
from reportgen.numeric.rounding import magnitude
from reportgen.numeric.t_tests import cohens_d_interval
from reportgen.result import Estimate, KeyEstimate, Result, Test


def compute(options: Options, table: Table, streams: Streams) -> Result:
    arms, rows = arms_of(options, table)
    if options.group and len(arms) == 1:
        return Result.undefined(rows, "one_group", column=options.group, level=arms[0].term)
    if not arms or min(len(arm.values) for arm in arms) < 2:
        return Result.undefined(rows, "too_few_rows", needed=2, unit=options.design)
    paired = options.design == "paired"
    tested = [Arm("", arms[1].values - arms[0].values, arms[1].positions)] if paired else arms
    size = max(magnitude(arm.values) for arm in arms) if paired else None
    if not (contrast := contrast_of(options, [arm.values for arm in tested], size)):
        reason = "constant_difference" if paired else "constant_in_groups" if options.group else "constant"
        return Result.undefined(rows, reason, column=options.y[0], value=moments(tested[0].values, size).mean)

    inference = Inference(options.confidence, options.alternative)
    effect = effect_of(options, contrast, inference)
    d = Estimate("cohens_d", "", contrast.cohens_d, math.nan, *cohens_d_interval(contrast, inference), "noncentral t")
    summaries = [each for arm in arms for each in _summary(arm, options.confidence)]
    method = {"one_sample": "one sample", "paired": "paired"}.get(options.design)
    method = method or ("pooled" if options.equal_variance else "Welch")
    critical = inference.signed_critical(contrast.df)
    t = Test("t", "", contrast.t, (contrast.df,), inference.p_value(contrast.t, contrast.df), method, critical)

    apart = [stray_rows(arm.values) for arm in tested]
    rest = [np.delete(arm.values, places) for arm, places in zip(tested, apart, strict=True)]
    checks = (
        skewness_check(rest),
        outliers_check(options, table, tested, apart, contrast_of(options, rest, size), contrast),
    )
    matters, ranks = practical_importance(effect, options.matters, options.mu), _rank_test(options, arms, inference)
    unit = {"one_sample": "rows", "paired": "pairs", "independent": "rows in the smaller group"}[options.design]
    size_check = sample_size_check(
        min(len(arm.values) for arm in tested), sum(len(arm.values) - 1 for arm in tested), unit, matters
    )
    robustness = refit_check(options, table, tested, apart, size, t, ranks)
    basis = tuple(arm.term for arm in arms) if options.group else ()
    key = KeyEstimate(effect.name, "", contrast.df, basis, matters["class"] if matters else None, options.mu)
    result = Result(rows, (effect, d, *summaries), (t, ranks), (*checks, size_check, robustness), keys=(key,))
    facts = {
        "matters": matters,
        "design": options.design,
        "arms": [arm.term for arm in arms],
        "excess": contrast.excess,
    }
    facts["thinned"] = max(len(arm.values) for arm in arms) > MOST_STRIP_POINTS
    facts["pairs_thinned"] = len(arms[0].values) > MOST_PAIRS
    return replace(result, facts=facts, plots=plots_of(options, table, result, arms, tested, apart))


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
