"""Holds the sentences to the numbers, on random data. Holes in them are the contract test's concern."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

NUMBER = r"(−?[\d,]+(?:\.\d+)?)"
UP = {"rise": 1, "fall": -1, "higher": 1, "lower": -1, "above": 1, "below": -1}
samples = given(
    seed=st.integers(0, 2**32),
    effect=st.sampled_from([-3, -0.3, 0, 0.3, 3]),
    scale=st.sampled_from([0.01, 1, 5000]),
    level=st.sampled_from([0.9, 0.95, 0.99]),
)


def sample(seed, effect, scale):
    """Bounded noise, so that the headline is the plain one and not about an outlier."""
    rng = np.random.default_rng(seed)
    x = np.linspace(0, 10, 24)
    return {
        "x": x,
        "y": scale * (effect * x / 5 + rng.permutation(np.linspace(-1, 1, 24))),
        "g": np.where(x > 5, "late", "early"),
    }


def quoted(pattern, text):
    match = re.search(pattern.replace("#", NUMBER), text.replace("\u00a0", " "))
    assert match, (pattern, text)
    return match.groups()


def assert_rounds(texts, values):
    for text, value in zip(texts, values, strict=True):
        last_place = 10.0 ** -len(text.partition(".")[2])
        assert float(text.replace("−", "-").replace(",", "")) == pytest.approx(value, abs=0.501 * last_place)


def assert_tells(word, numbers, estimate):
    """A size told with a direction word, and its interval turned the same way."""
    sign = UP[word]
    assert sign * estimate["value"] > 0
    assert_rounds(numbers, [sign * estimate["value"], *sorted([sign * estimate["low"], sign * estimate["high"]])])


def assert_quotes_test(text, test):
    statistic, relation, p = quoted(r"t\(.+?\) = #, p (.) #", text)
    assert_rounds([statistic], [test["statistic"]])
    if relation == "=":
        assert_rounds([p], [test["p"]])
    else:
        assert (test["p"] < float(p)) == (relation == "<")


@samples
def test_regression(analyse, seed, effect, scale, level):
    found = analyse(sample(seed, effect, scale), type="regression", y="y", x="x", confidence=level)
    slope, test = found.estimate("coefficient", "x"), found.test("t", "x")
    assert_rounds(
        quoted(r"is y = # [+−] # × x", found["text"]), [found.value("coefficient", "(intercept)"), abs(slope["value"])]
    )
    if "problem" in (found.check("linearity")["verdict"], found.check("outliers")["verdict"]):
        assert "goes with" not in found["headline"]
        return
    assert_quotes_test(found["text"], test)
    if test["p"] < 1 - level:
        word, *numbers = quoted(rf"goes with a (\w+) of # in y \({level:.0%} CI # to #\)", found["headline"])
        assert_tells(word, numbers, slope)
    else:
        numbers = quoted(r"no clear .* change in y of # \(.* CI # to #\)", found["headline"])
        assert_rounds(numbers, [slope["value"], slope["low"], slope["high"]])
        assert_rounds(
            quoted(r"fall of more than # or a rise of more than #", found["text"]), [-slope["low"], slope["high"]]
        )


@samples
def test_two_groups(analyse, seed, effect, scale, level):
    found = analyse(sample(seed, effect, scale), type="t_test", y="y", group="g", confidence=level)
    assert ("no clear" in found["headline"]) == (found.test("t")["p"] >= 1 - level)
    if found.value("difference"):
        size, word, *ends = quoted(r"is # (\w+) for late than for early \(.* CI # to #\)", found["headline"])
        assert_tells(word, [size, *ends], found.estimate("difference"))
    means = quoted(r"mean is # for early .* and # for late", found["text"])
    assert_rounds(means, [found.value("group_mean", "early"), found.value("group_mean", "late")])
    assert_rounds(
        quoted(r"d = #, .*? CI # to #", found["text"]), [found.value("cohens_d"), *found.interval("cohens_d")]
    )
    assert_quotes_test(found["text"], found.test("t"))


@samples
def test_one_sample(analyse, seed, effect, scale, level):
    found = analyse(sample(seed, effect, scale), type="t_test", y="y", mu=scale / 8, confidence=level)
    assert_rounds(quoted(r"is # \(.* CI # to #\)", found["headline"]), [found.value("mean"), *found.interval("mean")])
    if found.test("t")["p"] < 1 - level:
        size, word = quoted(r"which is # (\w+)", found["headline"])
        assert_rounds([size], [UP[word] * (found.value("mean") - scale / 8)])
    else:
        assert "not clearly" in found["headline"]


@samples
def test_correlation(analyse, seed, effect, scale, level):
    found = analyse(sample(seed, effect, scale), type="correlation", x="x", y="y", confidence=level, resamples=0)
    assert_rounds(
        quoted(r"Pearson's r is # .* Spearman's ρ is #", found["text"]),
        [found.value("pearson"), found.value("spearman")],
    )
    assert_quotes_test(found["text"], found.test("pearson"))
    if "CI" in found["headline"]:
        assert_rounds(
            quoted(r"r = #, .* CI # to #", found["headline"]), [found.value("pearson"), *found.interval("pearson")]
        )
        assert ("no clear" in found["headline"]) == (found.test("pearson")["p"] >= 1 - level)
    if "go with" in found["headline"]:
        assert UP[quoted(r"higher values of x go with (\w+)", found["headline"])[0]] * found.value("pearson") > 0
