from reportgen.analyses.composer import FULL_WIDTH, MAIN_HEIGHT, Composer, Parts, height_for
from reportgen.analyses.plot.options import Options
from reportgen.charts.plot import Key
from reportgen.document.blocks import Figures


def parts(composer: Composer[Options]) -> Parts:
    facts = composer.facts
    x, y = (composer.variables[name].axis for name in (composer.options.x, composer.options.y))
    x, y = (y, x) if facts["sideways"] else (x, y)
    levels = [composer.variables[composer.options.group or ""].level(level) for level in facts["groups"]]
    legend = [
        Key(level, "line", "estimate", series) if facts["lines"] else Key(level, "point", "data", series)
        for series, level in enumerate(levels)
    ]
    height = height_for(len(composer.result.plots["plot"].y.levels), MAIN_HEIGHT) + len(legend)
    return Parts([Figures((composer.figure("plot", x, y, (FULL_WIDTH, height), legend),))], is_finding=False)
