"""The checks of any regression, given what its residuals show."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reportgen.analyses import thresholds
from reportgen.analyses.conclusion_checks import Refit, robustness_check, sample_size_check
from reportgen.analyses.line_checks import all_but
from reportgen.analyses.modelling.checks import rare_levels
from reportgen.analyses.order_checks import NO_ORDER, residual_independence
from reportgen.analyses.regression.model import Regression
from reportgen.analyses.sample import Sample
from reportgen.analyses.sample_checks import normality_check
from reportgen.numeric import standard_errors
from reportgen.numeric.arrays import Floats, Integers, Mask
from reportgen.numeric.correlation import RankedColumn, pair, product_moment
from reportgen.numeric.residuals import Influence
from reportgen.result import Check


@dataclass(frozen=True)
class Diagnosis:
    linearity: Check
    outliers: Check
    spread: Check
    evened: Floats
    """The examined rows' residuals, with any curve and unequal spread taken out."""
    apart: Integers
    examined: Integers
    leftovers_at: Callable[[Mask], Floats]
    smoother: Callable[[], tuple[Floats, Floats] | None] = lambda: None


def checks_of(
    model: Regression, found: Diagnosis, rows: Influence, sample: Sample, times: Floats | None, facts: dict[str, Any]
) -> list[Check]:
    options, size = model.options, _sample_size(model, sample, facts["matters"])
    if found.linearity.verdict == "problem":
        masked = [
            Check(name, "unknown", "masked") for name in ("equal_variance", "normality", "independence", "robustness")
        ]
        return [found.linearity, found.outliers, *masked[:2], NO_ORDER if times is None else masked[2], size, masked[3]]
    spread, independence = found.spread, NO_ORDER
    if spread.finding == "uneven" and options.standard_errors != "classical":
        spread = replace(spread, verdict="caution" if options.predict or options.solve else "ok", finding="allowed")
    if times is not None:
        rest, allowed = all_but(found.apart, sample.n), options.standard_errors in ("hac", "clustered")
        independence = residual_independence(times[rest], found.leftovers_at(rest), allowed)
    normality = normality_check(
        found.evened, sample.n, predicts=model.is_line or bool(options.predict or options.solve)
    )
    normality = replace(normality, facts={**normality.facts, "sampled": spread.facts.get("sampled", 0)})
    robustness = _robustness(model, found.apart, rows, sample, facts["lead"])
    return [found.linearity, found.outliers, spread, normality, independence, size, robustness]


def _sample_size(model: Regression, sample: Sample, matters: dict[str, Any] | None) -> Check:
    if cluster := model.options.cluster:
        return sample_size_check(len(np.unique(sample[sample.table.spelling(cluster)])), model.df, "clusters", matters)
    check = sample_size_check(sample.n, model.df, "rows", matters)
    if check.verdict != "problem" and not model.is_line:
        if sample.n < thresholds.ROWS_PER_COEFFICIENT * model.fit.df_model:
            return Check("sample_size", "caution", "crowded", {"coefficients": model.fit.df_model})
        if rare := rare_levels(model):
            return Check("sample_size", "caution", "rare", {"levels": rare})
    return check


def _robustness(
    model: Regression, apart: Integers, rows: Influence, sample: Sample, lead: dict[str, Any] | None
) -> Check:
    """Of what the headline says: about the leading predictor or, of a curve through a scatter, its highest power."""
    fit, kind, refits = model.fit, model.options.standard_errors, []
    about = lead["name"] if lead else None
    columns = model.columns[-1:] if model.is_line else [each for each in model.columns if about in (None, *each.names)]

    def of(name: str, other: Regression) -> Refit:
        places = [place for place, column in enumerate(other.columns) if column in columns]
        direction = float(other.fit.slopes[places[0]]) if len(places) == len(columns) == 1 else 0.0
        certain = other.exact and other.df > 0 and other.fit.slopes[places].any()
        every_level = len(places) == len(model.design[about].levels) if about else False
        return Refit(name, direction, 0.0 if certain else other.wald("", places, of_equality=every_level).p)

    if kind == "classical" and (robust := standard_errors.hc3(fit)):
        refits.append(of("hc3", replace(model, uncertainty=robust)))
    left_out = apart if len(apart) else np.flatnonzero(rows.cooks_distance == np.fmax.reduce(rows.cooks_distance))[:1]
    # These two assume independent rows, so they are no check on standard errors that do not.
    if fit.df_error > 2 and fit.n <= thresholds.REFITTED_ROWS and kind in ("classical", "hc3"):
        refits.append(of("without", model.refit(all_but(left_out, fit.n))))
        is_straight = model.is_line and fit.df_model == 1
        if is_straight and (directions := pair("spearman", RankedColumn(model.matrix[0]), RankedColumn(model.y))):
            ranks = product_moment("spearman", directions)
            refits.append(Refit("ranks", ranks.r, ranks.p_value(model.inference)))
    elif kind != "classical":
        refits.append(of("classical", model.classical()))
    facts = {"left_out": sample.names(left_out[:5]), "left_out_count": len(left_out)}
    about_facts = {"about": about} if len(model.options.x) > 1 else {}
    return robustness_check(of("", model), refits, model.inference.alpha, **facts, **about_facts)
