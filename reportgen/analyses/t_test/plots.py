import numpy as np

from reportgen.analyses.sample_checks import qq_plot
from reportgen.analyses.t_test.options import Options
from reportgen.analyses.t_test.samples import Arm
from reportgen.charts import geometry
from reportgen.charts.plot import Layer, Line, Plot, Points, Rule, Scale
from reportgen.core.table import Table
from reportgen.numeric.arrays import Integers
from reportgen.result import Estimate, Result

MOST_PAIRS = 200


def plots_of(
    options: Options, table: Table, result: Result, arms: list[Arm], tested: list[Arm], apart: list[Integers]
) -> dict[str, Plot]:
    effect = result.estimates[0]
    means = [result.estimate("group_mean", arm.term) for arm in tested] if len(tested) == 2 else [effect]
    names = [
        table.row_names(arm.positions[places[: geometry.MOST_LABELS]])
        for arm, places in zip(tested, apart, strict=True)
    ]
    layers: list[Layer] = [] if len(tested) == 2 else [Rule("x", options.mu)]
    for at, (arm, mean, places) in enumerate(zip(tested, means, apart, strict=True)):
        layers.append(geometry.strip(np.sort(np.delete(arm.values, places)), at - 0.12, 0.4))
        layers += geometry.named_points(arm.values[places], np.full(len(places), at - 0.12), names[at])
        layers += geometry.interval_mark(mean.value, mean.low, mean.high, at + 0.27)
    levels = tuple(arm.term for arm in tested) if len(tested) == 2 else ("",)
    plots = {"values": Plot(tuple(layers), y=Scale("category", levels))}
    if options.design == "paired":
        plots["pairs"] = _pairs(arms, [result.estimate("group_mean", arm.term) for arm in arms])
    elif options.design == "independent":
        mark = geometry.interval_mark(effect.value, effect.low, effect.high, 0)
        plots["difference"] = Plot((Rule("x", options.mu), *mark), y=Scale("category", ("",)))

    centres = [mean.value if len(tested) == 2 else 0 for mean in means]
    deviations = [arm.values - centre for arm, centre in zip(tested, centres, strict=True)]
    if len(tested) == 2:
        deviations = [
            each / (result.estimate("sd", arm.term).value or 1) for each, arm in zip(deviations, tested, strict=True)
        ]
    ordered = np.sort(np.concatenate(deviations))
    flagged = np.concatenate(
        [each[places[: geometry.MOST_LABELS]] for each, places in zip(deviations, apart, strict=True)]
    )
    plots["histogram"] = Plot((geometry.histogram(ordered),), y=Scale("count"))
    plots["qq"] = qq_plot(
        ordered, ordered.mean(), ordered.std(ddof=1), flagged, [name for each in names for name in each]
    )
    return plots


def _pairs(arms: list[Arm], means: list[Estimate]) -> Plot:
    before, after = (arm.values for arm in arms)
    shown = np.lexsort((after, before))[geometry.evenly(len(before), MOST_PAIRS)]
    left, right, ends = np.zeros(len(shown)), np.ones(len(shown)), np.array([0.0, 1.0])
    centres = np.array([mean.value for mean in means])
    layers = (
        Line(*geometry.segments(left, before[shown], right, after[shown]), "faint"),
        Points(np.append(left, right), np.append(before[shown], after[shown])),
        Line(ends, centres, "estimate"),
        Points(ends, centres, "estimate"),
    )
    return Plot(layers, x=Scale("category", tuple(arm.term for arm in arms)))
