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
class Grading:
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
CURVE = Grading(0.025, 0.03, 0.006, 0.10)

# A curve that adds less than this to R squared leaves the line a fair summary, however clear it is.
CURVE_GAIN = 0.01

# Size: the widest band's standard deviation over the narrowest's. At 2, a nominal 95% prediction interval covers
# about 87% at the wide end.
SPREAD = Grading(0.01, 1.5, 0.003, 2.2)

# Size: skewness over the root of n, which is what upsets a t interval. At 0.1 one tail errs about 3.5% of the time
# and not 2.5%; at 0.3, about 6%.
SKEW = Grading(0.01, 0.12, 0.001, 0.3)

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

# Size: the residuals' correlation with their predecessors. At 0.3, a trend's standard error is a quarter too small.
AUTOCORRELATION = Grading(0.01, 0.15, 0.001, 0.3)

# From here residuals wander without returning, and no standard error repairs the fit.
WANDERING = 0.9

# Size: the product of two series' autocorrelations. At 0.25, they hold only 60% of the information that n suggests.
SHARED_DRIFT = Grading(0.05, 0.1, 0.01, 0.25)

# Size: dependence of any shape, on the scale of a correlation. It is hidden only behind a weak correlation.
DEPENDENCE = Grading(0.01, 0.3, 0.001, 0.4)
WEAK_CORRELATION = 0.3

# Patterns too fine for a grid are looked for up to this many rows. Their size is unknown, so they only earn a caution.
HUDDLING_ROWS = 300
HUDDLING_P = 0.005

# Size: by what factor the Fisher interval is too narrow for data of this shape.
NARROW_INTERVAL = Grading(0.01, 1.3, 0.001, 1.8)

# With fewer rows, a result rests on assumptions that cannot be seen; with fewer df, the scatter is a guess.
FEW_ROWS = 10
FEWEST_DF = 3

# Clustered standard errors run small below the first number of clusters, and badly so below the second.
CLUSTERS = (30, 10)

# A refit changes the conclusion outright if its p-value is this many times past the level; it collapses beyond this p.
MARGINAL_FACTOR = 2.0
COLLAPSED_P = 0.3

# Above this many rows, no single row can change a conclusion without being an outlier, so none is left out on trial.
REFITTED_ROWS = 100_000

# A variance inflation of 10 makes an interval three times as wide as unrelated predictors would. From the lower
# figure, it is worth naming where it leaves a coefficient unclear.
INFLATED = (5.0, 10.0)
# With fewer rows for each coefficient, a fit follows their noise.
ROWS_PER_COEFFICIENT = 5
FEWEST_IN_LEVEL = 3
FEW_IN_CELL = 5
# Rows of the rarer outcome for each coefficient: a caution below the first number, a problem below the second.
EVENTS_PER_COEFFICIENT = (10, 4)
# Size: the share of a logistic model's deviance that a curve or an interaction removes, beyond chance.
LOGIT_CURVE = Grading(0.02, 0.01, 0.005, 0.03)
# Size: how far observed shares lie from the fitted ones beyond chance, in standard deviations of the outcome.
CALIBRATION = Grading(0.01, 0.08, 0.001, 0.15)
# Below this epsilon, an uncorrected test of repeated measures errs clearly too often.
SPHERICAL = 0.75
# Cochran's rule: chi-square needs every expected count above the first number, and four fifths above the second.
EXPECTED_COUNTS = (1, 5)
