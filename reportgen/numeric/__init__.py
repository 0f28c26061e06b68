"""Arrays in, numbers out. What the data leave undefined is NaN.

Distributions come from scipy.special, because importing scipy.stats takes longer than a whole small report's sums.
"""
