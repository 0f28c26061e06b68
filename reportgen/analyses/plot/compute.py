import numpy as np

from reportgen.analyses.plot.options import Options
from reportgen.analyses.sample import Streams, complete_rows, split_by
from reportgen.charts import geometry
from reportgen.charts.plot import Layer, Line, Plot, Points, Scale
from reportgen.core.table import Table
from reportgen.result import Result

_MOST_MARKED_ON_A_LINE = 60


def compute(options: Options, table: Table, streams: Streams) -> Result:
    sample = complete_rows(table, [options.x, options.y, *filter(None, [options.group])])
    if not sample.n:
        return Result.undefined(sample.rows, "too_few_rows", needed=1)
    x, y, across = sample[options.x], sample[options.y], table[options.x]
    groups = (
        split_by(sample[options.group], table[options.group].levels) if options.group else {"": np.arange(sample.n)}
    )
    if across.kind == "date":
        groups = {level: places[np.argsort(x[places], kind="stable")] for level, places in groups.items()}
    # Joining several values of one date would draw a saw, not a series.
    lines = across.kind == "date" and all(np.diff(x[places]).all() for places in groups.values())
    most, thinned = geometry.MOST_POINTS // len(groups), False
    layers: list[Layer] = []
    for number, places in enumerate(groups.values()):
        series = number if options.group else None
        if lines:
            layers.append(Line(*geometry.envelope(x[places], y[places]), "estimate", series))
            layers += [Points(x[places], y[places], series=series)] if len(places) <= _MOST_MARKED_ON_A_LINE else []
        elif not options.group and across.kind != "category":
            layers += geometry.cloud(x, y)
        else:
            thinned |= len(places) > most
            places = places[np.argsort(y[places], kind="stable")[geometry.evenly(len(places), most)]]
            if across.kind == "category":
                staggered = geometry.stagger(len(places)) * 0.5 + number + 0.5
                layers.append(Points(y[places], x[places] + 0.7 * (staggered / len(groups) - 0.5), series=series))
            else:
                layers.append(Points(x[places], y[places], series=series))
    if across.kind == "category":
        plot = Plot(tuple(layers), y=Scale("category", across.levels))
    else:
        plot = Plot(tuple(layers), Scale(across.kind))
    facts = {"lines": lines, "thinned": thinned, "sideways": across.kind == "category", "dense": sample.n > most}
    return Result(sample.rows, facts=facts | {"groups": list(groups) if options.group else []}, plots={"plot": plot})
