"""Arranges a table into the one or two samples that a t-test is about, and contrasts them."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyses.sample import complete_rows, split_by
from reportgen.analyses.t_test.options import Options
from reportgen.core.table import Table
from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.descriptive import moments
from reportgen.numeric.inference import Inference
from reportgen.numeric.t_tests import Contrast, one_sample, two_samples
from reportgen.result import Dropped, Estimate, Rows


@dataclass(frozen=True)
class Arm:
    """A group, one side of the pairs, or their differences."""

    term: str
    values: Floats
    positions: Integers
    """In the table."""


def arms_of(options: Options, table: Table) -> tuple[list[Arm], Rows]:
    """Paired arms are aligned. With a group column that lacks a second level, there are fewer than two."""
    sample = complete_rows(table, [*options.y, *filter(None, (options.group, options.subject))])
    everyone = sample.in_table(np.arange(sample.n))
    if not options.group:
        return [Arm(name, sample[name], everyone) for name in options.y], sample.rows
    y, groups = sample[options.y[0]], split_by(sample[options.group], table[options.group].levels)
    rows = sample.rows
    if options.subject and len(groups) == 2:
        first, second = groups.values()
        subjects = sample[options.subject]
        _, in_first, in_second = np.intersect1d(subjects[first], subjects[second], True, return_indices=True)
        groups = dict(zip(groups, (first[in_first], second[in_second]), strict=True))
        rows = rows.without(Dropped("unpaired", sample.n - 2 * len(in_first), options.subject))
    return [Arm(level, y[places], everyone[places]) for level, places in groups.items()], rows


def contrast_of(options: Options, samples: list[Floats], size: float | None) -> Contrast | None:
    """None if nothing varies."""
    found = [moments(values, size) for values in samples]
    if not any(each.variance > 0 for each in found):
        return None
    if len(found) == 1:
        return one_sample(found[0], options.mu)
    return replace(two_samples(found[0], found[1], options.equal_variance), null=options.mu)


def effect_of(options: Options, contrast: Contrast, inference: Inference) -> Estimate:
    name = "mean" if options.design == "one_sample" else "difference"
    return Estimate(
        name, "", contrast.value, contrast.se, *inference.interval(contrast.value, contrast.se, contrast.df), "t"
    )
