import json
from datetime import date
from itertools import pairwise

import numpy as np
import pytest
from scipy import stats

import reportgen
from reportgen.compare.changes import batch_has_changed, changes_between
from reportgen.core.period import Period

ANALYSES = {
    "model": {"type": "regression", "y": "y", "x": "x"},
    "all": {"type": "describe", "columns": ["x", "y"]},
    "gap": {"type": "t_test", "y": "y", "group": "g"},
}


@pytest.fixture
def week(tmp_path):
    def results(number, x, y, dataset=None, analyses=ANALYSES):
        period = Period(date(2026, 1, 5), "week").shifted(number)
        data = {"x": x, "y": y, "g": np.arange(len(x)) % 2, "t": [str(period.start)] * len(x)}
        spec = {"datasets": {"d": {"time": "t"} if dataset is None else dataset}, "analyses": analyses}
        return reportgen.run(spec, data={"d": data}, out=tmp_path, formats="json", period=period.name).results

    return results


def sample(rng, slope=1.0, n=60):
    x = rng.uniform(-2, 2, n)
    return x, slope * x + rng.normal(size=n)


def test_an_unchanged_population_seldom_counts_as_changed_alone_or_in_a_batch(week, rng):
    weeks = [week(number, *sample(rng)) for number in range(120)]
    last, fired = weeks[0], 0
    for now in weeks[1:]:
        if changes_between(last, now)["changed"]:
            last, fired = now, fired + 1
    assert fired <= 0.1 * len(weeks)

    batches = [dict(enumerate(weeks[start : start + 10])) for start in range(0, 120, 10)]
    assert sum(batch_has_changed(then, now) for then, now in pairwise(batches)) <= 1


def test_a_doubled_slope_is_a_change_and_its_test_is_the_usual_one(week, rng):
    samples = sample(rng, n=400), sample(rng, 2, n=400)
    found = changes_between(*(week(number, *each) for number, each in enumerate(samples)))
    assert (found["changed"], found["estimates"][0]["change"]) == (True, "difference")
    assert found["differs"] == {"data": True, "spec": False, "software": False}
    assert found["estimates"][1]["p"] == pytest.approx(
        stats.ttest_ind(samples[0][0], samples[1][0], equal_var=False).pvalue, rel=0.01
    )


def test_a_step_across_the_significance_level_is_no_change(week, rng):
    x, noise = sample(rng, 0)
    noise -= np.polyval(np.polyfit(x, noise, 1), x)
    then, now = (week(number, x, slope * x + noise) for number, slope in enumerate((0.15, 0.4)))
    p = [each["analyses"]["model"]["tests"][1]["p"] for each in (then, now)]
    assert p[1] < 0.05 < p[0]
    assert not changes_between(then, now)["changed"]


@pytest.mark.parametrize("dataset", [{}, {"time": "t", "window": 2}])
def test_reports_that_may_share_rows_are_not_tested_but_a_reversal_counts(week, rng, dataset):
    then, doubled, reversed_ = (
        week(min(number, 1), *sample(rng, slope), dataset) for number, slope in enumerate((1, 3, -1))
    )
    first = changes_between(then, doubled)["estimates"][0]
    assert (first["p"], first["untested"], first["change"]) == (None, "shared_rows", None)
    assert changes_between(then, reversed_)["estimates"][0]["change"] == "direction"


def test_diff_tells_of_verdicts_and_of_a_different_spec(week, rng, cli, tmp_path):
    x, y = sample(rng)
    week(0, x, y), week(1, x, y + 3 * x**2, analyses={"model": ANALYSES["model"] | {"confidence": 0.9}})
    done = cli("diff", "2026-W02/report.json", "2026-W03/report.json")
    assert "“y against x” passed its checks then, and has a problem now (linearity)" in done.stdout
    assert "What differs is the data and the spec, and not the software" in done.stdout
    assert json.loads(cli("diff", "2026-W02/report.json", "2026-W02/report.json", "--json").stdout)["changed"] is False
    (tmp_path / "other.json").write_text("[1]")
    assert cli("diff", "2026-W02/report.json", "other.json").returncode == 2


@pytest.mark.parametrize(("edit", "compared"), [({"log": "y"}, 0), ({"log": "Y"}, 0), ({"x": ["x", "g"]}, 1)])
def test_a_slope_is_set_beside_an_earlier_one_only_on_the_same_scale(week, rng, edit, compared):
    x, y = rng.normal(50, 5, (2, 40))
    then, now = (week(n, x, y, analyses={"m": ANALYSES["model"] | own}) for n, own in enumerate(({}, edit)))
    assert len(changes_between(then, now)["estimates"]) == compared
