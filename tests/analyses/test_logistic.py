import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import optimize, stats
from scipy.special import expit

from reportgen import InputError
from reportgen.numeric.logistic import fit_logit


def sample(seed, n=300):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        {"a": rng.normal(size=n), "b": rng.lognormal(size=n), "g": rng.choice(list("pqr"), n, p=[0.2, 0.5, 0.3])}
    )
    return data.assign(y=(rng.uniform(size=n) < expit(data.a - 0.5 * (data.g == "q"))) * 1)


@pytest.mark.parametrize("seed", range(4))
def test_random_designs_agree_with_statsmodels(analyse, seed):
    data, new = sample(seed), {"a": 0.5, "b": 2.0, "g": "r"}
    found = analyse(data, type="logistic", y="y", x=["a", "b", "g"], log="b", interactions=["a", "g"], predict=new)
    fit = smf.logit("y ~ a * g + np.log(b)", data).fit(disp=0)
    for ours, theirs in {
        "(intercept)": "Intercept",
        "log(b)": "np.log(b)",
        "g[q]": "g[T.q]",
        "a:g[r]": "a:g[T.r]",
    }.items():
        assert found.interval("coefficient", ours) == pytest.approx(tuple(fit.conf_int().loc[theirs]), rel=1e-5)
    assert found.value("odds_ratio", "a") == pytest.approx(np.exp(fit.params["a"]))
    assert found.test("likelihood_ratio")["p"] == pytest.approx(fit.llr_pvalue)
    reduced = smf.logit("y ~ a + g + np.log(b)", data).fit(disp=0)
    assert found.test("likelihood_ratio", "a:g")["statistic"] == pytest.approx(2 * (fit.llf - reduced.llf))
    assert found.interval("fitted", "1") == pytest.approx(tuple(fit.get_prediction(pd.DataFrame([new])).conf_int()[0]))
    fitted = fit.predict()
    u = stats.mannwhitneyu(fitted[data.y == 1], fitted[data.y == 0]).statistic
    assert found.value("auc") == pytest.approx(u / data.y.sum() / (1 - data.y).sum())


def test_a_difference_in_probability_is_the_average_marginal_effect(analyse):
    data = sample(4).assign(k=lambda rows: (rows.g == "q") * 1)
    found = analyse(data, type="logistic", y="y", x=["a", "k"]).estimate("probability_difference", "k")
    expected = smf.logit("y ~ a + k", data).fit(disp=0).get_margeff(dummy=True)
    assert (found["value"], found["se"]) == pytest.approx((expected.margeff[1], expected.margeff_se[1]), rel=1e-5)


def test_separation_is_found_exactly_when_a_linear_programme_finds_it(rng):
    seen = set()
    for _ in range(300):
        x = rng.integers(0, 4, (2, n := int(rng.integers(6, 25)))) * 1.0
        events = rng.uniform(size=n) < expit(2 * x[0] - 3)
        if 0 < events.sum() < n:
            signed = np.vstack([np.ones(n), x]).T * np.where(events, 1, -1)[:, None]
            best = optimize.linprog(-signed.sum(axis=0), -signed, np.zeros(n), bounds=(-1, 1))
            seen.add(found := fit_logit(x, events).separation)
            assert (found != "none") == (best.fun < -1e-7)
    assert seen == {"none", "partial", "complete"}


def test_under_separation_the_fit_is_firths_and_says_so(analyse):
    data = {"x": np.arange(1, 11), "y": np.arange(10) // 5, "z": [1, 3, 2, 5, 1, 2, 4, 1, 3, 3]}
    found = analyse(data, type="logistic", y="y", x=["z", "x"])
    slope = found.estimate("coefficient", "x")
    assert (slope["value"], slope["se"]) == pytest.approx((0.8458291317, 0.4986207747), rel=1e-5)  # R's brglm2
    assert "Firth" in slope["method"]
    assert "x separates the two outcomes completely" in found["headline"]


def test_a_level_without_events_is_named(analyse):
    data = sample(5).assign(y=lambda rows: rows.y * (rows.g != "p"))
    assert (
        "y never occurs for g p" in analyse(data, type="logistic", y="y", x=["a", "g"]).check("separation")["message"]
    )


def test_the_event_is_the_declared_one_and_is_stated(analyse):
    data = sample(6).assign(word=lambda rows: np.where(rows.y, "left", "stayed"), flag=lambda rows: rows.y == 1)
    slope = analyse(data, type="logistic", y="flag", x="a").value("coefficient", "a")
    found = analyse(data, type="logistic", y="word", event="Stayed", x="a")
    assert found.value("coefficient", "a") == pytest.approx(-slope)
    assert "word being “stayed” rather than “left”" in found["text"]
    for options, says in (
        ({"y": "word"}, "Add `event:`"),
        ({"y": "word", "event": "lft"}, "Did you mean 'left'"),
        ({"y": "g"}, "has 3"),
    ):
        with pytest.raises(InputError, match=says):
            analyse(data, type="logistic", x="a", **options)
