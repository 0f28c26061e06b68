import math

import numpy as np

from reportgen.analyses import thresholds
from reportgen.analyses.conclusion_checks import Refit, robustness_check
from reportgen.analyses.sample_checks import (
    MOST_FLAGGED,
    no_outliers,
    normality_check,
    outlier_check,
    outlier_verdict,
)
from reportgen.analyses.t_test.options import Options
from reportgen.analyses.t_test.samples import Arm, contrast_of, effect_of
from reportgen.core.table import Table
from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.descriptive import moments
from reportgen.numeric.inference import Inference
from reportgen.numeric.t_tests import Contrast
from reportgen.result import Check, Estimate, Test


def skewness_check(samples: list[Floats]) -> Check:
    """What upsets t is the skewness of the estimate, in which two groups' skewness can cancel."""
    found = [moments(values) for values in samples]
    varying = [(values, each) for values, each in zip(samples, found, strict=True) if each.sd > 0]
    n = sum(each.n for each in found)
    if not varying:
        return Check("normality", "unknown", "few")
    se = math.hypot(*(each.se for each in found))
    parts = [np.nan_to_num(each.skewness) * (each.se / se) ** 3 / math.sqrt(each.n) for each in found]
    scores = np.concatenate([(values - each.mean) / each.sd for values, each in varying])
    return normality_check(scores, n, abs(parts[-1] - sum(parts[:-1])))


def outliers_check(
    options: Options, table: Table, tested: list[Arm], apart: list[Integers], rest: Contrast | None, contrast: Contrast
) -> Check:
    positions = np.concatenate([arm.positions[places] for arm, places in zip(tested, apart, strict=True)])
    if not len(positions):
        return no_outliers(sum(len(arm.values) for arm in tested))
    inference = Inference(options.confidence, options.alternative)
    reported = effect_of(options, contrast, inference)
    without = effect_of(options, rest, inference) if rest else Estimate(reported.name, "", math.nan)
    verdict = outlier_verdict(reported, without, contrast.se / rest.se if rest else math.inf, options.mu)
    names = table.row_names(positions[:MOST_FLAGGED])
    return outlier_check(verdict, "stray", names, len(positions), reported=reported, without=without)


def refit_check(
    options: Options, table: Table, tested: list[Arm], apart: list[Integers], size: float | None, t: Test, ranks: Test
) -> Check:
    inference, samples, refits = Inference(options.confidence, options.alternative), [arm.values for arm in tested], []

    def refit(name: str, variant: Options, values: list[Floats]) -> None:
        if min(map(len, values)) > 1 and (found := contrast_of(variant, values, size)):
            refits.append(Refit(name, found.t, inference.p_value(found.t, found.df)))

    # In very small samples the rank test cannot reach the level whatever the data, so its silence says nothing.
    counts = list(map(len, samples))
    if (
        2 / (math.comb(min(sum(counts), 60), min(*counts, 30)) if len(counts) == 2 else 2.0 ** min(counts[0], 60))
        < inference.alpha / 2
    ):
        n = counts[0] if len(counts) == 2 else np.count_nonzero(samples[0] != options.mu)
        middle = n * counts[1] / 2 if len(counts) == 2 else n * (n + 1) / 4
        refits.append(Refit("rank_test", ranks.statistic - middle, ranks.p))
    if options.equal_variance:
        refit("welch", options.model_copy(update={"equal_variance": False}), samples)
    if not any(map(len, apart)):
        distances = [np.abs(values - values.mean()) / len(values) for values in samples]
        farthest = int(np.argmax([each.max() for each in distances]))
        apart = [
            np.array([each.argmax()] if arm == farthest else [], dtype=np.intp) for arm, each in enumerate(distances)
        ]
    if sum(counts) >= thresholds.FEW_ROWS:
        refit("without", options, [np.delete(values, places) for values, places in zip(samples, apart, strict=True)])
    positions = np.concatenate([arm.positions[places] for arm, places in zip(tested, apart, strict=True)])
    facts = {"left_out": table.row_names(positions[:5]), "left_out_count": len(positions)}
    return robustness_check(Refit("", t.statistic, t.p), refits, inference.alpha, **facts)
