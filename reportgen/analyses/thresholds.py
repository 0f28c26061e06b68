"""Every threshold that decides a verdict.

A departure must be both clear (a small p) and large (a size that would change a decision). Evidence alone would flag
every large sample, and size alone every small one.
"""

from dataclasses import dataclass

from reportgen.result import Verdict

ENOUGH_ROWS = 20
"""With fewer, even gross departures often go unseen, so seeing none is `unknown`."""

EXAMINED_ROWS = 50_000
"""The shape of a larger cloud is judged on a seeded sample of this size, which already pins it down."""


@dataclass(frozen=True)
class Scale:
    caution_p: float
    caution_size: float
    problem_p: float
    problem_size: float

    def verdict(self, p: float, size: float, n: int) -> Verdict:
        if p < self.problem_p and size >= self.problem_size:
            return "problem"
        if p < self.caution_p and size >= self.caution_size:
            return "caution"
        return nothing_seen(n)


def nothing_seen(n: int) -> Verdict:
    return "ok" if n >= ENOUGH_ROWS else "unknown"


# Size: the share of the line's residual variance that a curve accounts for.
CURVE = Scale(0.02, 0.03, 0.003, 0.10)

# A curve that adds less than this to R squared leaves the line a fair summary, however clear it is.
CURVE_GAIN = 0.01

# Size: the widest band's standard deviation over the narrowest's. At 2, a nominal 95% prediction interval covers
# about 87% at the wide end.
SPREAD = Scale(0.01, 1.5, 0.001, 2.2)

# Size: skewness over the root of n, which is what upsets a t interval. At 0.1 one tail errs about 3.5% of the time
# and not 2.5%; at 0.3, about 6%.
SKEW = Scale(0.01, 0.12, 0.001, 0.3)

# A prediction interval rests on the shape itself, which no number of rows makes normal.
PREDICTION_SKEWNESS = 1.0
PREDICTION_KURTOSIS = 4.0

# An outlier is a row that normal errors would produce in one data set of 100, half again as far out as all the rest.
OUTLIER_ALPHA = 0.01
OUTLIER_GAP = 1.5

# How far outliers move the estimate, in standard errors. In huge samples they must also move it by this share.
SHIFT_CAUTION = 0.5
SHIFT_PROBLEM = 1.0
SHIFT_SHARE = 0.03

# By what factor outliers widen the scatter, and with it every interval.
INFLATION_CAUTION = 1.15
INFLATION_PROBLEM = 2.0

# The weight of a row's own value in its fitted value. Near 1, the line goes wherever that row is.
LEVERAGE_CAUTION = 0.6
LEVERAGE_PROBLEM = 0.9

# A row with this many times the average leverage, and this Cook's distance, pulls the line without looking odd.
LEVERAGE_MULTIPLE = 3.0
COOKS_DISTANCE = 1.0

# The share of a column that is missing. Beyond a half, the summary describes a minority.
MISSING_CAUTION = 0.10
MISSING_PROBLEM = 0.50
