"""Everything that is estimated and tested for one pair of columns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from reportgen.analyses.correlation.options import Method, Options
from reportgen.analyses.sample import Streams
from reportgen.charts.geometry import round_width
from reportgen.charts.plot import Layer, Plot, Rectangles, Rule, Scale
from reportgen.numeric import bootstrap, permutation
from reportgen.numeric.arrays import Floats
from reportgen.numeric.correlation import Correlation, Pair, RankedColumn, kendalls_tau, pair, product_moment
from reportgen.numeric.inference import NORMAL, Inference
from reportgen.numeric.threads import side_by_side
from reportgen.result import Estimate, Test

DEFAULT_RESAMPLES = 9999
DEFAULT_RESAMPLED_ROWS = 20_000


@dataclass
class Measured:
    term: str
    n: int
    obstacle: str = ""
    """Why there is no correlation: `too_few_rows`, `constant` or `explained`."""
    correlations: dict[Method, Correlation] = field(default_factory=dict)
    estimates: list[Estimate] = field(default_factory=list)
    tests: list[Test] = field(default_factory=list)
    plots: dict[str, Plot] = field(default_factory=dict)
    degenerate: int = 0


def correlation_estimate(found: Correlation, term: str, inference: Inference) -> Estimate:
    se = found.z_se * found.unexplained if not found.perfect else math.nan
    return Estimate(found.method, term, found.r, se, *found.interval(inference), "Fisher z")


@dataclass(frozen=True)
class Measurer:
    options: Options
    streams: Streams
    resamples: int
    permutes: bool
    """Whether to run the exact test on small samples even without resamples."""

    @property
    def inference(self) -> Inference:
        return Inference(self.options.confidence, self.options.alternative)

    def measure(
        self, term: str, x: RankedColumn, y: RankedColumn, controls: Sequence[RankedColumn], draws: bool = False
    ) -> Measured:
        n, methods = len(x.values), self.options.method
        if n < 3 + len(controls):
            return Measured(term, n, "too_few_rows")
        if x.constant or y.constant:
            return Measured(term, n, "constant")
        pairs: dict[Method, Pair] = {}
        linear: tuple[Method, ...] = ("pearson", "spearman") if "spearman" in methods else ("pearson",)
        if "spearman" in methods:
            side_by_side(lambda each: each.codes if controls else each.direction("spearman"), [x, y, *controls], n)
        for method in linear:
            if not (directions := pair(method, x, y, controls)):
                return Measured(term, n, "explained")
            pairs[method] = directions

        found, inference = Measured(term, n), self.inference
        found.estimates += [Estimate("n", term, n), Estimate("covariance", term, pairs["pearson"].covariance)]
        for method in methods:
            r = found.correlations[method] = (
                product_moment(method, pairs[method]) if method in pairs else kendalls_tau(x, y)
            )
            found.estimates.append(correlation_estimate(r, term, inference))
            if not math.isnan(r.statistic):
                df, how = ((), "normal, corrected for ties") if r.df == NORMAL else ((r.df,), "t")
                p = r.p_value(inference)
                found.tests.append(Test(method, term, r.statistic, df, p, how, inference.signed_critical(r.df)))
        if self.resamples:
            self._bootstrap(found, x, y, controls, pairs, draws)
        if self.resamples or (self.permutes and n <= permutation.EXACT_ROWS):
            self._permute(found, x, y, pairs, draws)
        return found

    def _bootstrap(
        self,
        found: Measured,
        x: RankedColumn,
        y: RankedColumn,
        controls: Sequence[RankedColumn],
        pairs: dict[Method, Pair],
        draws: bool,
    ) -> None:
        subjects: dict[Method, bootstrap.Resampleable] = {}
        # Every resample of a perfect correlation is perfect too, which would pass for certainty.
        for method in (method for method, r in found.correlations.items() if not r.perfect):
            if method == "pearson":
                subjects[method] = bootstrap.Pearson(pairs[method])
            else:
                subjects[method] = (
                    bootstrap.Kendall(x, y) if method == "kendall" else bootstrap.Spearman([*controls, x, y])
                )
        if not subjects:
            return
        rng = self.streams("bootstrap", found.term)
        resampled = bootstrap.resample(list(subjects.values()), found.n, self.resamples, rng)
        for (method, subject), statistics in zip(subjects.items(), resampled, strict=True):
            r, usable = found.correlations[method].r, statistics[~np.isnan(statistics)]
            if self.options.bootstrap == "bca":
                low, high = bootstrap.bca_interval(r, usable, subject.leave_one_out(), self.inference)
            else:
                low, high = bootstrap.percentile_interval(r, usable, self.inference)
            se = float(usable.std(ddof=1)) if len(usable) > 1 else math.nan
            degenerate = self.resamples - len(usable)
            found.degenerate = max(found.degenerate, degenerate)
            found.estimates.append(
                Estimate(f"{method}_bootstrap", found.term, r, se, low, high, self.options.bootstrap)
            )
            found.estimates.append(Estimate(f"{method}_degenerate_resamples", found.term, degenerate))
            if draws and method == self.options.method[0] and not math.isnan(low):
                rules = [
                    Rule("x", end) for end in (low, high) if abs(end) < 1 or self.options.alternative == "two-sided"
                ]
                found.plots["bootstrap"] = _distribution(usable, [*rules, Rule("x", r, "estimate")])

    def _permute(
        self, found: Measured, x: RankedColumn, y: RankedColumn, pairs: dict[Method, Pair], draws: bool
    ) -> None:
        subjects = [
            permutation.permutable_product_moment(pairs[method])
            if method in pairs
            else permutation.permutable_kendall(x, y)
            for method in found.correlations
        ]
        rng = self.streams("permutation", found.term)
        tests = permutation.permutation_tests(subjects, found.n, self.resamples, self.options.alternative, rng)
        for (method, r), test in zip(found.correlations.items(), tests, strict=True):
            how = ("exact" if test.exact else "sampled") if not self.options.control else "Freedman-Lane"
            found.tests.append(Test(f"{method}_permutation", found.term, r.r, (), test.p, how))
            if draws and method == self.options.method[0]:
                found.plots["permutation"] = _distribution(test.statistics, [Rule("x", r.r, "estimate")])


def _distribution(statistics: Floats, rules: list[Layer]) -> Plot:
    """As percentages. The bins are narrow enough to show it, if the statistic takes only a few values."""
    low, high = float(statistics.min()), float(statistics.max())
    width = round_width(max(high - low, 1e-9) / 30)
    distinct = np.unique(statistics[:: max(len(statistics) // 5003, 1)].round(9))
    step = float(np.diff(distinct).min()) if len(distinct) > 1 else width
    # Bins that are no multiple of a rank statistic's step would hold now two of its values and now three.
    width = step * max(round(width / step), 1) if step > width / 20 else width
    start = low - min(step, width) / 2
    counts = np.bincount(((statistics - start) / width).astype(np.intp))
    edges = start + width * np.arange(len(counts) + 1)
    bars = Rectangles(edges[:-1], edges[1:], 0 * counts, 100 * counts / len(statistics), "bar")
    return Plot((bars, *rules), y=Scale("count"))
