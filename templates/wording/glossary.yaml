# Headings and other short labels.

# The page
findings: Findings
contents: Contents
appendix: Data and methods
sources: Data
methods: Methods
software: Software
checks: Checks
parameters: Parameters
incomplete_period: "{period} (incomplete)"
data_doubts: Check the data first
more_doubts: "The results file lists {count} more."
logo: Logo
figure: Figure
table: Table
continued: "{caption} (continued)"

# How far a finding can be trusted
trust_ok: Checks passed
trust_unknown: Few rows
trust_caution: Caution
trust_problem: Problem
trust_undefined: No answer
trust_failed: Failed
trust_unchecked: Not checked
trust_ok_means: no check found a fault.
trust_unknown_means: no fault was seen, but there is too little data to rule one out.
trust_caution_means: usable, but something is worth a look.
trust_problem_means: a check found a fault large enough to mislead.
trust_undefined_means: the data cannot answer the question.
trust_failed_means: the analysis could not be completed.
trust_unchecked_means: no check applies.
verdict_ok: OK
verdict_unknown: Cannot tell
verdict_caution: Caution
verdict_problem: Problem

# Checks
check_linearity: Linearity
check_outliers: Outliers
check_equal_variance: Scatter
check_normality: Normality
check_extrapolation: Range
check_hidden_dependence: Hidden pattern
check_independence: Independence
check_collinearity: Distinct terms
check_sample_size: Sample size
check_robustness: Robustness
check_comparability: Coverage
check_missing: Missing values

# Estimates
estimates: Estimates
tests: Tests
estimate: Estimate
se: Std. error
lower: "{level}% CI lower"
upper: "{level}% CI upper"
from_to: "{low} to {high}"
at_least: "{end} or more"
at_most: "{end} or less"
with_unit: "{label} ({unit})"

# Tests
test: Test
null: H₀
alternative: H₁
statistic: Statistic
df: df
critical: Critical value
p: p
p_adjusted: Adjusted p
t: t
z: z
f: F

# Batches
groups: The groups
group: Group
trust: Verdict
search: Search the groups
median_of_groups: Median of the groups
stands_out: Stands out
groups_in_order: Groups, from lowest to highest

# Descriptives
column: Column
within: "{column}: {level}"
rows: Rows
percent: Percent
n: n
missing: Missing
mean: Mean
sd: Std. deviation
variance: Variance
min: Minimum
q1: Lower quartile
median: Median
q3: Upper quartile
max: Maximum
range: Range
mode: Mode
skewness: Skewness
kurtosis: Excess kurtosis
shapiro_wilk_p: Shapiro–Wilk p
earliest: Earliest
latest: Latest
normal_quantile: Normal quantile

# t-tests
mean_of: "Mean: {label}"
difference_of: "Difference: {later} − {earlier}"
cohens_d: Cohen's d
t_one_sample: One-sample t
t_paired: Paired t
t_pooled: Pooled t
t_welch: Welch's t
signed_rank: Wilcoxon signed-rank V
rank_sum: Mann–Whitney U
parameter_one_sample: μ
parameter_paired: mean difference
parameter_independent: μ₂ − μ₁
centre: centre
shift: shift
standardised_deviation: Deviation (standard deviations)

# Correlation
measure: Measure
interval: Interval
interval_fisher: Fisher z
interval_percentile: Percentile bootstrap
interval_bca: BCa bootstrap
pearson: Pearson's r
spearman: Spearman's ρ
kendall: Kendall's τ
name_pearson: Pearson
name_spearman: Spearman
name_kendall: Kendall
parameter_pearson: ρ
parameter_spearman: ρ
parameter_kendall: τ
test_pearson: Pearson, t
test_spearman: Spearman, t
test_kendall: Kendall, z
test_permutation: "{method}, permutation"
test_exact_permutation: "{method}, exact permutation"
test_fisher_z: "{method}, Fisher z"
adjusted_axis: "{axis}, adjusted"
bootstrap_share: "% of resamples"
permutation_share: "% of pairings"
bootstrap_lower: Bootstrap lower
bootstrap_upper: Bootstrap upper
permutation_p: Permutation p
comparison: Comparison
difference: Difference
levels_difference: "{later} − {earlier}"
columns: Columns
pair: "{x} with {y}"

# Regression
term: Term
logarithm: "log({label})"
source: Source
model: Model
residual: Residual
total: Total
ss: Sum of squares
ms: Mean square
row: Row
fitted: Fitted value
standardised_residual: Standardised residual
studentised_residual: Studentised residual
root_residual: √|standardised residual|
leverage: Leverage
cooks_distance: Cook's distance
fitted_curve: Fitted curve
fitted_line: Fitted line
confidence_band: "{level}% confidence band"
prediction_band: "{level}% prediction band"
smooth_curve: Best-fitting curve
mean_lower: Mean, lower
mean_upper: Mean, upper
median_lower: Median, lower
median_upper: Median, upper
row_lower: One row, lower
row_upper: One row, upper
standardised: Std. coef.
vif: VIF
solution: Solution
log_residual: Residual of the logarithm
weighted_residual: Weighted residual

# Analysis of variance
check_sphericity: Sphericity
partial_eta_squared: Partial η²
epsilon: ε
p_corrected: Corrected p
mauchly: Mauchly's W
mauchly_p: Mauchly's p
level: Level
effect: Effect

# Logistic regression
check_separation: Separation
check_calibration: Calibration
odds_ratio: Odds ratio
chi_square: χ²
probability: Probability
fitted_probability: Fitted probability
observed_share: Observed share
false_alarms: Share of the other rows flagged
hits: Share of the events flagged
binned_residual: Observed less fitted share
percentage_points: Change, in points
ci: "{level}% CI"

# Cross-tables
other_levels: All others
share_of_rows: Share of the rows (%)
test_chi_square: Pearson's χ²
test_fisher: Fisher's exact test
test_chi_square_permutation: χ², among random tables
observed: Observed
expected: Expected
adjusted_residual: Adjusted residual
cell: Cell

# Periods
period: "{name}: {first} to {last}"
changes: What changed
then: Then
now: Now
change: Change
change_none: None clear
change_untested: Not tested
change_difference: Differs
change_direction: Reversed
change_matters: Matters differently

# Workbooks
analysis: Analysis
title: Title
headline: Finding
name: Name
message: Message
method: Method
low: Lower
high: Upper
row_id: Id
df_error: Error df
confidence: Confidence
no_report: "No report: {reason}"
about: About
value: Value
period_covered: Period
generated: Generated
checksum: "{name}, SHA-256"
