import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from reportgen.analyses.logistic.checks import checks_of, probability_bins
from reportgen.analyses.logistic.model import Logistic, fit_logistic
from reportgen.analyses.logistic.options import Options
from reportgen.analyses.logistic.plots import plots_of
from reportgen.analyses.modelling.checks import collinearity_check, inflation_estimates
from reportgen.analyses.modelling.effects import key_estimates, model_facts
from reportgen.analyses.modelling.model import design_of, exponentiated, predictor_values
from reportgen.analyses.modelling.questions import (
    answer_or_nan,
    extrapolation_check,
    mark_extrapolation,
    points_of,
    questions_of,
)
from reportgen.analyses.sample import Streams, complete_rows
from reportgen.core.table import Table
from reportgen.numeric.arrays import Floats
from reportgen.numeric.inference import chi_square_p_value
from reportgen.numeric.logistic import Roc, deviance, fit_logit, null_log_odds, roc
from reportgen.result import Estimate, Result, Test


def compute(options: Options, table: Table, streams: Streams) -> Result:
    sample = complete_rows(table, [*options.x, options.y])
    levels, values = predictor_values(options, sample)
    if sample.n < (needed := len(design_of(options, levels).columns) + 2):
        return Result.undefined(sample.rows, "too_few_rows", needed=needed)
    outcome = sample.column(options.y)
    if len(outcome.levels) == 1:
        return Result.undefined(sample.rows, "constant", column=options.y, value=outcome.levels[0])
    event = options.event_among(outcome.levels) or ""
    model = fit_logistic(options, levels, values, outcome.values == outcome.levels.index(event))
    if not model.fit.df_model:
        name = options.x[0]
        return Result.undefined(
            sample.rows, "constant", column=name, value=next(iter(levels[name]), None) or float(values[name][0])
        )

    facts: dict[str, Any] = model_facts(model, [], exponentiated, steps_by_spread=True)
    facts |= {
        "event": event,
        "other": outcome.levels[1 - outcome.levels.index(event)],
        "events": int(model.events.sum()),
    }
    facts |= {"separation": model.likelihood.separation, "predictions": questions_of(options, "predict", table, model)}
    ranking, bins = roc(model.events, model.log_odds), probability_bins(model)
    estimates = [*model.coefficients, *(exponentiated(each, "odds_ratio") for each in model.slopes)]
    estimates += [*_fit_statistics(model, ranking), *inflation_estimates(model), *facts.pop("conditional")]
    estimates += [*_probability_effects(model, facts), *_predictions(model, facts["predictions"])]
    tests = [*model.coefficient_tests("z", model.method), *_likelihood_ratios(model)]
    if not model.is_separated and not math.isnan((calibration := bins.hosmer_lemeshow())[2]):
        tests.append(
            Test("hosmer_lemeshow", "", calibration[0], (calibration[1],), calibration[2], "bins of fitted probability")
        )
    checks = (
        *checks_of(model, bins, sample, streams("checks")),
        collinearity_check(model, not model.is_separated),
        extrapolation_check(facts["predictions"]),
    )
    plots, keys = plots_of(model, facts, ranking, bins), key_estimates(model, {})
    keys = tuple(replace(key, basis=(*key.basis, event)) for key in keys)
    chances = special.expit(model.log_odds)
    by_row = {"position": sample.positions, "fitted_probability": chances, "residual": model.events - chances}
    return Result(sample.rows, tuple(estimates), tuple(tests), checks, facts, plots, keys=keys, by_row=by_row)


def _as_probability(estimate: Estimate) -> Estimate:
    value, low, high = special.expit([estimate.value, estimate.low, estimate.high]).tolist()
    return replace(estimate, value=value, se=estimate.se * value * (1 - value), low=low, high=high)


def _fit_statistics(model: Logistic, ranking: Roc) -> list[Estimate]:
    null, auc = deviance(model.events, null_log_odds(model.events)), Estimate("auc", "", ranking.auc)
    if 0 < ranking.auc < 1 and ranking.se > 0:
        # On the scale of log odds, so that the interval stays between 0 and 1.
        se = ranking.se / (ranking.auc * (1 - ranking.auc))
        auc = replace(
            _as_probability(model.estimate("auc", "", special.logit(ranking.auc), se)),
            value=ranking.auc,
            method="DeLong",
        )
    sizes = {"deviance": model.likelihood.deviance, "null_deviance": null, "events": int(model.events.sum())}
    return [*(Estimate(name, "", value) for name, value in sizes.items()), auc]


def _likelihood_ratios(model: Logistic) -> Iterator[Test]:
    """Of the model, and of each term of several columns."""

    def against(term: str, reduced: float, df: int) -> Test:
        statistic = max(reduced - model.likelihood.deviance, 0)
        statistic *= statistic > 1e-10 * reduced
        return Test("likelihood_ratio", term, statistic, (df,), chi_square_p_value(statistic, df), "chi-square")

    yield against("", deviance(model.events, null_log_odds(model.events)), model.fit.df_model)
    for term, places in model.terms.items():
        if len(places) > 1:
            yield against(
                term, fit_logit(model.matrix[np.delete(model.fit.kept, places)], model.events).deviance, len(places)
            )


def _probability_effects(model: Logistic, facts: dict[str, Any]) -> Iterator[Estimate]:
    """The average probability if every row had one value and then another, with its other predictors as they are."""
    kept, averaged = model.fit.kept, dict[tuple[Any, ...], tuple[float, Floats]]()

    def average(setting: dict[str, float]) -> tuple[float, Floats]:
        """And its gradient, for the intercept and then the slopes."""
        if (key := tuple(setting.items())) not in averaged:
            places = sorted({place for name in setting for place in model.places_of(name)})
            fixed = {name: np.broadcast_to(value, model.fit.n) for name, value in setting.items()}
            change = model.design.matrix({**model.values, **fixed}, kept[places]) - model.matrix[kept[places]]
            chances = special.expit(model.log_odds + model.fit.slopes[places] @ change)
            rates = chances * (1 - chances) / model.fit.n
            gradient = np.append(rates.sum(), (model.matrix @ rates)[kept] - model.fit.centres * rates.sum())
            gradient[1:][places] += change @ rates
            averaged[key] = float(chances.mean()), gradient
        return averaged[key]

    lead = facts["lead"]
    for entry, effect in [*facts["drawn"], *((lead, effect) for effect in (lead["effects"] if lead else ()))]:
        if "points" not in effect:
            (first, before), (second, after) = (
                average({entry["name"]: effect[end], **effect["setting"]}) for end in ("from", "to")
            )
            gradient = after - before
            se = math.hypot(
                gradient[0] * model.fit.total**-0.5, model.uncertainty.of_combinations(gradient[1:, None])[0]
            )
            found = model.estimate(
                "probability_difference", effect["span"].term, second - first if effect["span"].value else 0, se
            )
            effect["ratio"] = exponentiated(effect["span"])
            effect |= {
                "chances": (first, second),
                "points": replace(found, low=max(found.low, -1), high=min(found.high, 1)),
            }
            yield effect["points"]


def _predictions(model: Logistic, questions: list[dict[str, Any]]) -> list[Estimate]:
    if not questions:
        return []
    mark_extrapolation(questions, model)
    found = model.at(points_of(questions, model))
    return [
        _as_probability(model.estimate("fitted", question["term"], answer_or_nan(question, value), se))
        for question, value, se in zip(questions, found.value, found.mean_se, strict=True)
    ]
