import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reportgen.analyses import thresholds
from reportgen.analyses.describe.options import Options
from reportgen.analyses.describe.selection import is_identifier_or_text
from reportgen.analyses.sample import Sample, Streams, complete_rows, split_by
from reportgen.analyses.sample_checks import MOST_FLAGGED, no_outliers, qq_plot, shapiro_wilk_tests, stray_rows
from reportgen.charts import geometry
from reportgen.charts.plot import Layer, Plot, Rectangles, Scale
from reportgen.core.table import Table
from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.descriptive import Moments, mode, moments, quantile
from reportgen.numeric.inference import Inference
from reportgen.result import Check, Dropped, Estimate, KeyEstimate, Result, Test, Verdict

MOST_LEVELS_SHOWN = 40
_MOST_LEVELS_COUNTED = 1000
_MOST_QQ_PLOTS = 6


def compute(options: Options, table: Table, streams: Streams) -> Result:
    names = [name for name in table.columns if name != options.group]
    names = [name for name in names if options.columns or not is_identifier_or_text(table[name])]
    sample = complete_rows(table, [options.group] if options.group else [], sorted_by=())
    if not names:
        return Result.undefined(sample.rows, "nothing_to_describe")
    any_value = np.logical_or.reduce([table[name].present for name in names])
    filled = int(np.count_nonzero(any_value if sample.positions is None else any_value[sample.positions]))
    rows = sample.rows.without(Dropped("all_missing", sample.n - filled))
    if not rows.used:
        return Result.undefined(rows, "too_few_rows", needed=1)

    kinds = {kind: [name for name in names if table[name].kind == kind] for kind in ("number", "category", "date")}
    groups = split_by(sample[options.group], table[options.group].levels) if options.group else {}
    found = _Description(sample, groups, Inference(options.confidence), len(kinds["number"]) <= _MOST_QQ_PLOTS)
    for name in names:
        {"number": found.add_numbers, "category": found.add_categories, "date": found.add_dates}[table[name].kind](name)
    left_out = [] if options.columns else [name for name in table.header if name and name not in names]
    facts = {
        "numbers": kinds["number"],
        "filled_numbers": [name for name in kinds["number"] if found.missing[name] < sample.n],
        "categories": kinds["category"],
        "dates": kinds["date"],
        "groups": list(groups),
        "levels": found.levels,
        "spans": found.spans,
        "several_modes": found.several_modes,
        "left_out": [name for name in left_out if name.casefold() != (options.group or "").casefold()],
    }
    checks = [*([found.outliers_check()] if kinds["number"] else []), found.missing_check()]
    keys = tuple(KeyEstimate("mean", name, sample.n - found.missing[name] - 1, null=None) for name in kinds["number"])
    return Result(rows, tuple(found.estimates), tuple(found.tests), tuple(checks), facts, found.plots, keys=keys)


@dataclass
class _Description:
    sample: Sample
    groups: dict[str, Integers]
    inference: Inference
    draws_qq: bool
    estimates: list[Estimate] = field(default_factory=list)
    tests: list[Test] = field(default_factory=list)
    plots: dict[str, Plot] = field(default_factory=dict)
    levels: dict[str, dict[str, Any]] = field(default_factory=dict)
    spans: dict[str, tuple[float, float]] = field(default_factory=dict)
    several_modes: list[str] = field(default_factory=list)
    strays: list[dict[str, Any]] = field(default_factory=list)
    missing: dict[str, int] = field(default_factory=dict)
    longest: int = 0

    def _count(self, term: str, n: int, total: int) -> None:
        self.estimates += [Estimate("n", term, n), Estimate("missing", term, total - n)]

    def add_numbers(self, name: str) -> None:
        values = self.sample[name]
        ordered = _sorted_values(values)
        self.missing[name] = len(values) - len(ordered)
        self.longest = max(self.longest, len(ordered))
        if not (summary := self._summarise(name, ordered, len(values))):
            for level, members in self.groups.items():
                self._count(f"{name} | {level}", 0, len(members))
            return
        whole, quartiles = summary
        bars = geometry.histogram(ordered)
        peak = float(bars.top.max())
        box = geometry.box(ordered, quartiles, 1.14 * peak, 0.12 * peak)
        self.plots[f"histogram:{name}"] = Plot((bars, *box), y=Scale("count", last_tick=peak * 1.02))

        boxes: list[Layer] = []
        apart = [] if self.groups else [_stray_places(values)]
        for place, (level, members) in enumerate(self.groups.items()):
            own = _sorted_values(values[members])
            if summary := self._summarise(f"{name} | {level}", own, len(members)):
                boxes += geometry.box(own, summary[1], place, 0.55)
                apart.append(members[_stray_places(values[members])])
        if self.groups:
            self.plots[f"boxes:{name}"] = Plot(tuple(boxes), y=Scale("category", tuple(self.groups)))
        flagged = np.concatenate(apart)
        row_names = self.sample.names(flagged[:MOST_FLAGGED])
        if len(flagged):
            rest = moments(_sorted_values(np.delete(values, flagged)))
            inflation = whole.sd / rest.sd if rest.sd else math.inf
            entry = {"column": name, "rows": row_names, "count": len(flagged), "value": float(values[flagged[0]])}
            self.strays.append(entry | {"without": rest.mean, "without_se": rest.se, "inflation": inflation})
        if self.draws_qq and not self.groups and len(ordered) > 2 and whole.sd > 0:
            self.plots[f"qq:{name}"] = qq_plot(ordered, whole.mean, whole.sd, values[flagged], row_names)

    def _summarise(self, term: str, ordered: Floats, total: int) -> tuple[Moments, list[float]] | None:
        self._count(term, len(ordered), total)
        if not len(ordered):
            return None
        found, commonest = moments(ordered), mode(ordered)
        interval = self.inference.interval(found.mean, found.se, found.n - 1) if found.sd > 0 else (math.nan, math.nan)
        q1, median, q3 = quartiles = [quantile(ordered, share) for share in (0.25, 0.5, 0.75)]
        low, high = float(ordered[0]), float(ordered[-1])
        plain = {"sd": found.sd, "variance": found.variance, "median": median, "q1": q1, "q3": q3, "min": low}
        plain |= {"max": high, "range": high - low if found.sd > 0 else 0.0, "mode": commonest.value}
        plain |= {"skewness": found.skewness, "kurtosis": found.kurtosis}
        self.estimates.append(Estimate("mean", term, found.mean, found.se, *interval, "t"))
        self.estimates += [Estimate(name, term, value) for name, value in plain.items()]
        self.tests += shapiro_wilk_tests(ordered, term)
        self.several_modes += [term] if commonest.rivals else []
        return found, quartiles

    def add_categories(self, name: str) -> None:
        codes, column = self.sample[name], self.sample.table[name]
        counts = np.bincount(codes + 1, minlength=len(column.levels) + 1)[1:]
        self.missing[name] = len(codes) - int(counts.sum())
        commonest = np.argsort(-counts, kind="stable")
        counted = np.sort(commonest[:_MOST_LEVELS_COUNTED])
        for suffix, members in [
            ("", codes),
            *((f" | {level}", codes[places]) for level, places in self.groups.items()),
        ]:
            own = np.bincount(members + 1, minlength=len(counts) + 1)[1:]
            self._count(name + suffix, int(own.sum()), len(members))
            self.estimates += [Estimate("count", f"{name}[{column.levels[i]}]{suffix}", int(own[i])) for i in counted]
        shown = counted if len(counts) <= MOST_LEVELS_SHOWN else commonest[:MOST_LEVELS_SHOWN]
        labels = tuple(column.levels[code] for code in shown)
        leaders = [column.levels[code] for code in commonest[:2] if counts[code] == counts.max() > 0]
        self.levels[name] = {"shown": labels, "total": len(counts), "commonest": leaders}
        if counts.any():
            at = np.arange(len(shown))
            bars = Rectangles(0 * at, counts[shown], at - 0.35, at + 0.35, "bar")
            self.plots[f"bars:{name}"] = Plot((bars,), Scale("count"), Scale("category", labels))

    def add_dates(self, name: str) -> None:
        values = self.sample[name]
        self.missing[name] = int(np.count_nonzero(np.isnan(values)))
        self._count(name, len(values) - self.missing[name], len(values))
        self.spans[name] = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))

    def outliers_check(self) -> Check:
        if not self.strays:
            return no_outliers(self.longest)
        strays = sorted(self.strays, key=lambda entry: -entry["inflation"])
        worst = strays[0]["inflation"]
        verdict: Verdict = "caution" if worst >= thresholds.INFLATION_CAUTION else "ok"
        verdict = "problem" if worst >= thresholds.INFLATION_PROBLEM else verdict
        rows = tuple(dict.fromkeys(row for entry in strays for row in entry["rows"]))
        return Check("outliers", verdict, "columns", {"columns": strays}, rows[:MOST_FLAGGED])

    def missing_check(self) -> Check:
        worst = max(self.missing, key=self.missing.__getitem__)
        share = self.missing[worst] / self.sample.n
        verdict: Verdict = "caution" if share >= thresholds.MISSING_CAUTION else "ok"
        verdict = "problem" if share > thresholds.MISSING_PROBLEM else verdict
        facts = {"column": worst, "count": self.missing[worst], "share": share}
        facts["others"] = sum(count > 0 for count in self.missing.values()) - 1
        return Check("missing", verdict, "some" if share else "none", facts)


def _sorted_values(values: Floats) -> Floats:
    ordered = np.sort(values)
    return ordered[: ordered.searchsorted(np.nan)]


def _stray_places(values: Floats) -> Integers:
    present = ~np.isnan(values)
    return stray_rows(values) if present.all() else np.flatnonzero(present)[stray_rows(values[present])]
