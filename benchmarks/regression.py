"""Times a regression of 1,000,000 rows on 20 predictors beside statsmodels, alternating, from the same data frame.

python benchmarks/regression.py
"""

import statistics
import tempfile
import time

import numpy as np
import pandas as pd
import statsmodels.api as sm
from statsmodels.stats.diagnostic import het_breuschpagan, linear_reset
from statsmodels.stats.stattools import jarque_bera

import reportgen

ROWS, PREDICTORS = 1_000_000, [f"x{number}" for number in range(20)]


def theirs(frame: pd.DataFrame) -> None:
    fit = sm.OLS(frame.y, sm.add_constant(frame[PREDICTORS])).fit()
    influence = fit.get_influence()
    _ = (
        fit.conf_int(),
        fit.pvalues,
        fit.f_pvalue,
        fit.HC3_se,
        influence.resid_studentized_internal,
        influence.cooks_distance,
    )
    _ = het_breuschpagan(fit.resid, fit.model.exog), jarque_bera(fit.resid), linear_reset(fit, power=2)


def ours(frame: pd.DataFrame) -> None:
    """Everything but drawing: loading, the fit, every check, the figures' data, the prose and the results file."""
    spec = {"analyses": {"model": {"type": "regression", "y": "y", "x": PREDICTORS}}}
    with tempfile.TemporaryDirectory() as out:
        assert not reportgen.run(spec, data={"d": frame}, out=out, formats="json").failures


def main() -> None:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(ROWS, len(PREDICTORS))) + rng.normal(size=(ROWS, 1)), columns=PREDICTORS)
    frame["y"] = frame.to_numpy() @ rng.normal(size=len(PREDICTORS)) + rng.normal(size=ROWS)
    seconds: dict[str, list[float]] = {"statsmodels": [], "reportgen": []}
    for _ in range(5):
        for name, work in (("statsmodels", theirs), ("reportgen", ours)):
            start = time.perf_counter()
            work(frame)
            seconds[name].append(time.perf_counter() - start)
    slow, fast = map(statistics.median, seconds.values())
    print(f"statsmodels {slow:.2f} s, reportgen {fast:.2f} s, ratio {slow / fast:.1f}")


if __name__ == "__main__":
    main()
